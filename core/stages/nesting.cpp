#include "core/engine/pool.h"
#include "core/stages/functions.h"
#include "core/stages/inner_cursor.h"
#include "core/stages/support.h"

#include <deque>

// The stages that make a dataset of each element, and join those.

namespace shapescope {
namespace {

using enum StageInfo::Group;

class InterleaveIterator : public ElementIterator {
public:
    InterleaveIterator(Run& run, const StepPtr& step, const Dataset& source, const BoundFunction& function,
                       std::size_t cycleLength, Index blockLength)
        : ElementIterator(run, step), m_input(source.iterate(run)), m_function(run, function, step),
          m_cycleLength(cycleLength), m_blockLength(blockLength) {}

private:
    bool next(Element& element) override {
        while (!m_inputEnded || m_openCount > 0) {
            if (m_position == m_cycle.size())
                m_cycle.emplace_back();
            std::optional<InnerCursor>& inner = m_cycle[m_position];
            if (inner && inner->next(element, wanted() / m_cycleLength)) {
                if (!element.failure && ++m_taken == m_blockLength)
                    moveOn();
                return true;
            }
            if (inner || m_inputEnded) {
                m_openCount -= inner.has_value();
                inner.reset();
                moveOn();
            } else if (!m_input.next(element)) {
                m_inputEnded = true;
            } else if (element.failure) {
                return true;
            } else {
                inner.emplace(run(), datasetIn(m_function(element.components)[0]), element.lineage);
                ++m_openCount;
            }
        }
        return false;
    }

    void moveOn() {
        m_taken = 0;
        m_position = (m_position + 1) % (m_inputEnded ? m_cycle.size() : m_cycleLength);
    }

    Cursor m_input;
    Caller m_function;
    std::size_t m_cycleLength;
    Index m_blockLength;
    std::deque<std::optional<InnerCursor>> m_cycle;
    std::size_t m_position = 0;
    std::size_t m_openCount = 0;
    Index m_taken = 0;
    bool m_inputEnded = false;
};

/// A cycle length of -1 stands for `automaticCycle`.
Value emitInterleave(Call& call, const Symbol& cycle, const Symbol& block, Index automaticCycle) {
    const StageInput input(call);
    FunctionTrace function(call, "map_func", input.type.element);
    const Symbol inner = function.dataset();
    std::vector<Symbol> inputs{input.symbol, cycle, block};
    const auto bind = function.compile({inner}, inputs);
    DatasetType type = *inner.type().dataset;
    type.cardinality = {};
    return emitDataset(call, inputs, type, [bind, automaticCycle, step = call.step()](Frame& in) {
        const Index cycleLength =
            checkedCount(in[1], "cycle_length", -1) == -1 ? automaticCycle : checkedCount(in[1], "cycle_length", 1);
        return datasetOf([source = datasetIn(in[0]), bound = bind(in), cycleLength,
                          blockLength = checkedCount(in[2], "block_length", 1), step](Run& run) {
            return std::make_unique<InterleaveIterator>(run, step, *source, bound, cycleLength, blockLength);
        });
    });
}

Value flatMap(Call& call) {
    const Symbol one = Symbol::of(Tensor::scalar(Index{1}));
    return emitInterleave(call, one, one, 1);
}

Value interleave(Call& call) {
    requireParallelism(call, "num_parallel_calls");
    // TensorFlow takes the cycle length from the number of cores.
    const Index cores = Pool(0).threads();
    const Index calls = knownValue(countArgument(call, "num_parallel_calls", cores)).value_or(cores);
    return emitInterleave(call, countArgument(call, "cycle_length", -1), countArgument(call, "block_length", 1),
                          calls < 0 ? (cores + 2) / 3 : std::min(calls, cores));
}

} // namespace

void registerNesting(Registry& registry) {
    const Field function{"map_func", Field::Kind::Function, "Returns a dataset for an element.",
                         "lambda *parts: tf.data.Dataset.from_tensors(parts)"};
    addStage(registry, OpKind::FlatMap,
             {"flat_map",
              "Flat map",
              Transform,
              "self, map_func, name=None",
              "Makes a dataset of each element, and gives the elements of one after another.",
              {function}},
             flatMap);
    addStage(
        registry, OpKind::FlatMap,
        {"interleave",
         "Interleave",
         Transform,
         "self, map_func, cycle_length=None, block_length=None, num_parallel_calls=None, deterministic=None, name=None",
         "Makes a dataset of each element, and takes from several of those in turn.",
         {function,
          {"cycle_length", Field::Kind::Integer, "How many datasets are open at once; by default, one for each core.",
           "4"},
          {"block_length", Field::Kind::Integer, "How many elements to take from one before turning to the next."}}},
        interleave);
}

} // namespace shapescope
