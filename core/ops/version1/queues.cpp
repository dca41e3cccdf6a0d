#include "core/ops/version1/support.h"
#include "core/trace/control_flow.h"
#include "core/trace/plugins/keras.h"

// The queues and readers that fed graphs before tf.data. They have shapes only.

namespace shapescope::version1 {
namespace {

/// Each tensor of the first parameter, with the shape that `change` gives for it and its position.
Value dequeued(Call& call, const std::function<StaticShape(const Symbol&, int)>& change) {
    Values leaves = leavesOf(call[0]);
    if (call[0].isSequence())
        leaves = call[0].items();
    else if (!call[0].is(Kind::Dict))
        throw unsupported(call.title() + " of " + call[0].description());
    int position = 0;
    for (Value& leaf : leaves) {
        const Symbol tensor = call.convert(leaf, 0);
        leaf = shaped(call, {}, tensor.dtype(), change(tensor, position++));
    }
    return call[0].isSequence() ? Value::list(std::move(leaves)) : withLeaves(call[0], leaves);
}

Value queuedBatch(Call& call) {
    if (!settingOf(call, "shapes").isNone() || !call["args"].items().empty())
        throw unsupported(call.title() + " with these arguments");
    const bool mayBeShort =
        settingOf(call, "allow_smaller_final_batch").equals(true) || call["batch_size"].is(Kind::Tensor);
    const Dim size = mayBeShort ? Dim() : sizeArgument(call, "batch_size");
    const Value batch = dequeued(call, [&](const Symbol& tensor, int position) {
        const StaticShape one =
            tensor.shape().slice(settingOf(call, "enqueue_many").equals(true) && tensor.rank() != 0);
        if (!one.isFull() && !settingOf(call, "dynamic_pad").equals(true))
            throw Error(code::StaticSizeUnknown, "{} needs to know all the sizes of an example, but gets {}",
                        call.title(), one.text())
                .helping("State them with set_shape or tf.reshape")
                .blaming(axisOf(0, -1, position));
        return one.inserted(0, size);
    });
    return batch.isSequence() && batch.items().size() == 1 ? batch.items()[0] : batch;
}

Value queuedRows(Call& call) {
    return dequeued(call, [&](const Symbol& tensor, int) {
        call.requireRank(0, tensor, 1, -1);
        return tensor.shape().slice(1);
    });
}

} // namespace

void defineQueues(const Definer& define) {
    constexpr auto any = "*args, **kwargs";
    define.tolerant(inVersion1("train.string_input_producer"), any, "A queue of file names.",
                    [](Call&) { return Fields::make("NameQueue", {}); });
    define.tolerant(inVersion1("TFRecordReader TextLineReader WholeFileReader FixedLengthRecordReader"), any,
                    "Reads records from a queue of file names.", [](Call&) { return Fields::make("QueueReader", {}); });
    define.tolerant("QueueReader.read", "self, queue, name=None", "A key and a record (shape only).", [](Call& call) {
        return Value::tuple({shaped(call, {}, DType::String, {}), shaped(call, {}, DType::String, {})});
    });
    define.function(inVersion1("train.slice_input_producer"), "tensor_list, *args, **kwargs",
                    "One row of each tensor (shape only).", queuedRows);
    constexpr auto help = "A batch from a queue (shape only).";
    define.function(inVersion1("train.batch"), "tensors, batch_size, num_threads=1, capacity=32, *args, **kwargs", help,
                    queuedBatch);
    define.function(inVersion1("train.shuffle_batch"),
                    "tensors, batch_size, capacity, min_after_dequeue, num_threads=1, *args, **kwargs", help,
                    queuedBatch);
    define.tolerant("tf.train.Coordinator", any, "Stops the threads of queues.",
                    [](Call&) { return Fields::make("Coordinator", {}); });
    define.tolerant("Coordinator.should_stop " + inVersion1("train.start_queue_runners"), any,
                    "Depends on threads, which are not run.", [](Call& call) -> Value {
                        return Opaque{call.site().span, std::string(python::modelValues)};
                    });
    define.ignored("Coordinator.request_stop Coordinator.join", "No thread is run.");
}

} // namespace shapescope::version1
