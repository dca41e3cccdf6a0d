#include "core/stages/batching/batcher.h"

#include "core/base/text.h"
#include "core/engine/chain.h"
#include "core/engine/columns.h"
#include "core/engine/run_state.h"
#include "core/stages/holding.h"
#include "core/stages/rows.h"
#include "core/trace/tracer.h"

#include <deque>

namespace shapescope {
namespace {

/// Makes one batch from elements of a job.
class BatchMaker {
public:
    BatchMaker(const Batching& batching, Index count)
        : m_batching(batching), m_count(count), m_stacks(batching.joiners.size()), m_parts(batching.joiners.size()) {}

    /// The example's place in each stack, once the first example has decided their shapes. Empty unless one is worth
    /// it. They lie in `rooms`. Any thread may ask.
    std::span<const Tensor> roomsFor(Index example, std::vector<Tensor>& rooms) const {
        if (example == 0 || m_error)
            return {};
        for (std::size_t i = 0; i < m_stacks.size(); ++i) {
            const Tensor& stack = m_stacks[i];
            if (m_batching.joiners[i] || !isPlain(stack.dtype()) || stack.byteSize() < leastDestination * m_count)
                continue;
            rooms.resize(m_stacks.size());
            rooms[i] = stack.row(example);
        }
        return rooms;
    }

    void add(std::vector<Tensor>& components, Index example) {
        forEachComponent([&](std::size_t i) { place(i, std::move(components[i]), example); });
    }

    /// Empty after an error.
    std::vector<Tensor> finish() {
        forEachComponent([&](std::size_t i) {
            if (const Joiner& join = m_batching.joiners[i])
                m_stacks[i] = join(m_parts[i]);
        });
        return m_error ? std::vector<Tensor>() : std::move(m_stacks);
    }

    const std::optional<Clash>& error() const { return m_error; }

private:
    /// Fewer bytes are copied faster than a destination is made.
    static constexpr std::size_t leastDestination = 1 << 10;

    template <typename Action>
    void forEachComponent(Action action) {
        std::size_t i = 0;
        try {
            for (; !m_error && i < m_stacks.size(); ++i)
                action(i);
            return;
        } catch (const Clash& clash) {
            m_error = clash;
        } catch (const Error& error) {
            m_error.emplace(error, std::vector<std::size_t>{0});
        }
        for (Suspect& suspect : m_error->suspects)
            if (suspect.parameter.name == "self")
                suspect.item = static_cast<int>(i);
    }

    void place(std::size_t i, Tensor part, Index example) {
        if (m_batching.joiners[i]) {
            m_parts[i].reserve(m_count);
            return m_parts[i].push_back(std::move(part));
        }
        Tensor& stack = m_stacks[i];
        if (m_count == 1) {
            stack = part.reshaped(part.shape().inserted(0, 1));
            return;
        }
        if (example == 0)
            stack = Tensor::allocate(part.dtype(), part.shape().inserted(0, m_count));
        else if (!std::equal(part.shape().begin(), part.shape().end(), stack.shape().begin() + 1,
                             stack.shape().end()) &&
                 !(m_batching.isFused && part.size() == 0 && stack.size() == 0)) // Fused, TensorFlow only counts items.
            throw shapesDiffer(stack.shape().slice(1), part.shape(), example);
        const Index size = part.size();
        if (part.data<char>() != stack.data<char>() + example * part.byteSize())
            copyItems(stack, example * size, part, 0, size);
    }

    const Batching& m_batching;
    Index m_count;
    std::vector<Tensor> m_stacks;
    std::vector<std::vector<Tensor>> m_parts;
    std::optional<Clash> m_error;
};

/// Gives each failure as it comes, and the other elements in unbroken runs of `size`.
IteratorPtr withFailuresApart(IteratorPtr input, Index size) {
    return chunkIteratorOf([input = std::move(input), size, group = Chunk(), ready = std::deque<Element>(),
                            hasEnded = false](Chunk& out, std::size_t wanted) mutable {
        const auto release = [&] {
            std::ranges::move(group, std::back_inserter(ready));
            group.clear();
        };
        while (ready.empty() && !hasEnded) {
            Chunk chunk;
            input->pull(chunk, wanted);
            for (Element& element : chunk) {
                element.failure ? ready.push_back(std::move(element)) : group.push_back(std::move(element));
                if (std::ssize(group) == size)
                    release();
            }
            if (hasEnded = chunk.empty(); hasEnded)
                release();
        }
        for (; wanted > 0 && !ready.empty(); --wanted, ready.pop_front())
            out.push_back(std::move(ready.front()));
    });
}

/// The examples of a job that is one large batch, but for its first, made on all threads and put in their places.
/// They end at a failure. Empty if the batch is not worth it.
Chunk examplesSharedOut(Chain::Job& job, const BatchMaker& maker, std::size_t exampleWeight) {
    constexpr std::size_t leastBatchWeight = 3 << 20, partWeight = 512 << 10;
    if (exampleWeight * job.elements.size() < leastBatchWeight)
        return {};
    return job.shareOut(1, partWeight / exampleWeight + 1, [&](Chain::Job& part, std::size_t first) {
        std::vector<Tensor> memory;
        for (std::size_t i = 0; i < part.elements.size(); ++i) {
            const std::span<const Tensor> rooms = maker.roomsFor(static_cast<Index>(first + i), memory);
            if (part.process(i, rooms) == Chain::Job::Outcome::Failed)
                return part.results.push_back({.failure = std::move(part.failure)});
            for (std::size_t k = 0; k < rooms.size(); ++k) {
                Tensor& value = part.values[k];
                if (!fits(&rooms[k], value.dtype(), value.shape()))
                    continue;
                if (value.data<char>() != rooms[k].data<char>())
                    copyItems(memory[k], 0, value, 0, value.size());
                value = rooms[k];
            }
            part.results.push_back({std::move(part.values)});
        }
    });
}

void makeBatches(const Batching& batching, const Run& run, Chain::Job& job) {
    const Index total = std::ssize(job.elements);
    for (Index from = 0, count = 0; from < total; from += count) {
        count = std::min(batching.size, total - from);
        BatchMaker maker(batching, count);
        std::vector<Lineage> lineages;
        lineages.reserve(count);
        std::vector<Tensor> rooms;
        Chunk shared;
        for (Index i = from; i < from + count; ++i) {
            if (shared.empty()) {
                job.process(i, maker.roomsFor(i - from, rooms));
            } else {
                job.values = std::move(shared[i - 1].components);
                job.failure = std::move(shared[i - 1].failure);
            }
            if (job.failure) {
                job.results.push_back({{}, job.elements[i].lineage, std::move(job.failure)});
                if (batching.isFused && !run.state().settings.batchesPastFailures)
                    break;
                // The examples before it are lost with it, and the next batch starts after it.
                job.regroupsFrom = i + 1;
                return;
            }
            const std::size_t weight = i == 0 && count == total ? weightOf(job.values) : 0;
            maker.add(job.values, i - from);
            if (weight > 0)
                shared = examplesSharedOut(job, maker, weight);
            lineages.push_back(job.elements[i].lineage);
        }
        if (std::ssize(lineages) < count)
            continue;
        if (count < batching.size && batching.dropsRemainder)
            return;
        Element& batch = job.results.emplace_back(Element{maker.finish(), joinedLineage(std::move(lineages), true)});
        if (const std::optional<Clash>& clash = maker.error()) {
            Fault fault(*clash, batching.step);
            for (const std::size_t example : clash->examples)
                fault.witnesses.push_back(witnessOf(run, job.replay(from + example)));
            batch.failure = std::make_shared<Fault>(std::move(fault));
        }
    }
}

} // namespace

std::vector<Joiner> joinersFor(const ElementType& element) {
    std::vector<Joiner> joiners;
    for (const TensorType& type : element.components)
        joiners.emplace_back(type.kind == TensorKind::Ragged   ? stackedRagged
                             : type.kind == TensorKind::Sparse ? stackedSparse
                                                               : nullptr);
    return joiners;
}

DatasetPtr batched(DatasetPtr source, Batching batching) {
    return datasetOf(
        [source = std::move(source), shared = std::make_shared<const Batching>(std::move(batching))](Run& run) {
            IteratorPtr examples = source->iterate(run);
            if (run.state().settings.batchesPastFailures)
                examples = withFailuresApart(std::move(examples), shared->size);
            if (columnsOf(*examples) && std::ranges::all_of(shared->joiners, std::logical_not()))
                return batchedColumns(run, shared->step, std::move(examples), shared->size, shared->dropsRemainder);
            return inGroups(run, std::move(examples), shared->size,
                            [shared, &run](Chain::Job& job) { makeBatches(*shared, run, job); });
        });
}

std::string_view opAbove(const Call& call, const Symbol& dataset) {
    const int stage = dataset.type().dataset->stage;
    const Op* op = stage > 0 ? call.tracer().trace().stages[stage - 1].op : nullptr;
    return op && op->stage ? op->stage->op : "";
}

BatchCall::BatchCall(Call& call)
    : input(call), m_call(call), m_size(countArgument(call, "batch_size")),
      m_dropsRemainder(std::ranges::count(call.arguments(), "drop_remainder", &Argument::keyword) > 0
                           ? flagArgument(call, "drop_remainder")
                           : Symbol::of(Tensor::scalar(false))) {}

Dim BatchCall::batchAxis() const {
    const Index size = m_size.staticValue() ? *knownValue(m_size) : 0;
    if (size <= 0)
        return Dim::unknown("The batch size is not known before running", 1);
    if (m_dropsRemainder.staticValue() && knownValue(m_dropsRemainder) == 1)
        return size;
    const Index length = input.type.cardinality.expected;
    if (length == Cardinality::unknown)
        return Dim::unknown(fmt::format("The last batch may hold fewer than {}", grouped(size)), 1, size);
    if (length == Cardinality::infinite || length % size == 0)
        return Dim::unknown(fmt::format("Every batch holds {}, but only drop_remainder promises that", grouped(size)),
                            size, size);
    return Dim::unknown(fmt::format("The last batch holds {}, not {}", grouped(length % size), grouped(size)),
                        length % size, std::min(size, length));
}

Value BatchCall::emit(ElementType examples, const std::vector<Symbol>& extras, MakeJoiners makeJoiners) {
    const Dim axis = batchAxis();
    for (TensorType& component : examples.components)
        component = batchedType(std::move(component), axis);
    const Index size = knownValue(m_size).value_or(0);
    const std::optional<Index> drops = knownValue(m_dropsRemainder);
    const Cardinality cardinality =
        recounted(size > 0 && drops ? input.type.cardinality : Cardinality(), [&](Index length) {
            return length == Cardinality::infinite ? length : length / size + (length % size != 0 && *drops == 0);
        });
    const bool isFused = m_call.op().name == "Dataset.batch" && !m_call.has("num_parallel_calls") &&
                         opAbove(m_call, input.symbol) == "map";
    std::vector<Symbol> inputs{input.symbol, m_size, m_dropsRemainder};
    inputs.insert(inputs.end(), extras.begin(), extras.end());
    return emitDataset(m_call, inputs, {std::move(examples), cardinality, 0, input.type.batchAxes + 1},
                       [makeJoiners = std::move(makeJoiners), isFused, length = input.type.cardinality.expected,
                        step = m_call.step()](Frame& in) {
                           return batched(datasetIn(in[0]),
                                          {step, makeJoiners(in.rest(3)),
                                           checkedHolding(checkedCount(in[1], "batch_size", 1), length, "batch_size"),
                                           in[2].integerAt() != 0, isFused});
                       });
}

Field batchSizeField() {
    return {"batch_size", Field::Kind::Integer, "How many examples go into each batch.", "32"};
}

Field dropRemainderField() {
    return {"drop_remainder", Field::Kind::Flag, "Drops a last batch that is short, so that the batch axis is known."};
}

} // namespace shapescope
