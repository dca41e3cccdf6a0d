#include "core/engine/run_state.h"
#include "core/engine/wrappers.h"
#include "core/stages/holding.h"
#include "core/stages/support.h"

#include <limits>

// The stages that give the same elements in another order, or again.

namespace shapescope {
namespace {

using enum Field::Kind;
using enum StageInfo::Group;

/// A small part of one of the blocks that files are read in. Larger blocks are data in memory, which stays anyway.
bool pinsBlock(const Bytes& part) {
    const std::size_t block = part.owner().size();
    return block >= (4 << 10) && block <= (128 << 10) && part.size() <= block / 4;
}

/// For an element that is held for long, and should not keep the records around it in memory.
Element detached(Element element) {
    for (Tensor& component : element.components) {
        if (component.dtype() == DType::String && component.rank() == 0 && pinsBlock(*component.data<Bytes>()))
            component = Tensor::string(component.stringAt());
        else if (isPlain(component.dtype()) && pinsBlock(component.bytes()))
            component = Tensor::over(component.dtype(), component.shape(), Bytes(component.bytes().view()));
    }
    return element;
}

class ShuffleIterator : public Iterator {
public:
    ShuffleIterator(IteratorPtr input, std::size_t capacity, Random random)
        : m_input(std::move(input)), m_capacity(capacity), m_random(random) {}

    void pull(Chunk& out, std::size_t wanted) override {
        Element element;
        // What leaves was in memory already, so a pull weighs what takes its place.
        for (std::size_t weight = 0; wanted > 0 && weight < chunkWeight; --wanted) {
            while (m_buffer.size() < m_capacity && !m_inputEnded) {
                m_inputEnded = !m_input.next(element, m_capacity - m_buffer.size() + wanted - 1);
                // A failure surfaces as soon as it is read, before the elements that wait in the buffer.
                if (element.failure)
                    return out.push_back(std::move(element));
                if (m_inputEnded)
                    break;
                weight += weightOf(element.components);
                m_buffer.push_back(detached(std::move(element)));
            }
            if (m_buffer.empty())
                return;
            std::swap(m_buffer[m_random.below(m_buffer.size())], m_buffer.back());
            // The place of the next draw is likely to be outside the processor's cache.
            __builtin_prefetch(&m_buffer[Random(m_random).below(m_buffer.size())]);
            out.push_back(std::move(m_buffer.back()));
            m_buffer.pop_back();
        }
    }

private:
    Cursor m_input;
    std::size_t m_capacity;
    Random m_random;
    Chunk m_buffer;
    bool m_inputEnded = false;
};

Value shuffle(Call& call) {
    const StageInput input(call);
    const bool reshuffles = !call.has("reshuffle_each_iteration") || call.flag("reshuffle_each_iteration");
    return emitDataset(
        call, {input.symbol, countArgument(call, "buffer_size"), seedArgument(call, "seed")}, input.type,
        [reshuffles, isInner = isBuiltPerElement(call), length = input.type.cardinality.expected,
         step = call.step()](Frame& in) {
            const bool holdsAll = in[1].size() == 1 && in[1].integerAt() == Cardinality::unknown;
            const Index capacity =
                checkedHolding(holdsAll ? std::numeric_limits<Index>::max() : checkedCount(in[1], "buffer_size", 1),
                               length, "buffer_size");
            return datasetOf([source = datasetIn(in[0]), seed = in[2].integerAt(), capacity, reshuffles,
                              ownPasses = isInner ? std::make_shared<std::uint64_t>() : nullptr, step](Run& run) {
                // A dataset that is made for one element belongs to one run, and starts its passes anew.
                const std::uint64_t pass = ownPasses ? (*ownPasses)++ : run.state().nextPass(step);
                const Random random = streamOf(run, seed, reshuffles ? pass : 0);
                return std::make_unique<ShuffleIterator>(source->iterate(run), capacity, random);
            });
        });
}

/// A negative `count` repeats without end.
IteratorPtr repeated(Run& run, const DatasetPtr& source, Index count, const StepPtr& step) {
    return chunkIteratorOf(
        [&run, source, step, left = count, pass = IteratorPtr()](Chunk& out, std::size_t wanted) mutable {
            for (const std::size_t before = out.size(); left != 0;) {
                run.cancel.check();
                const bool isFresh = !pass;
                if (isFresh)
                    pass = source->iterate(run);
                pass->pull(out, wanted);
                if (out.size() > before)
                    return;
                pass.reset();
                // Without this an empty dataset would be tried for ever.
                left = isFresh && (left < 0 || run.wasCutShort()) ? 0 : left - (left > 0);
                // Passes count against the record budget too: those over a window or over nothing read no source.
                if (left != 0 && run.state().allowance(step, 1) == 0) {
                    run.state().wasCutShort = true;
                    left = 0;
                }
                run.state().spend(step, left != 0);
            }
        });
}

Value repeat(Call& call) {
    StageInput input(call);
    const Symbol count = countArgument(call, "count", -1);
    const std::optional<Index> times = knownValue(count);
    const auto total = [&](Index length) {
        Index product = 0;
        if (!times || *times == 0 || length == 0)
            return !times && length != 0 ? Cardinality::unknown : 0;
        if (*times < 0 || length < 0)
            return *times < 0 ? Cardinality::infinite : length;
        return __builtin_mul_overflow(length, *times, &product) ? Cardinality::unknown : product;
    };
    input.type.cardinality = {total(input.type.cardinality.declared), total(input.type.cardinality.expected)};
    return emitDataset(call, {input.symbol, count}, input.type, [step = call.step()](Frame& in) {
        const Index passes = checkedCount(in[1], "count", std::numeric_limits<Index>::min());
        return datasetOf([source = datasetIn(in[0]), passes, step](Run& run) {
            const bool endsEarly = passes < 0 && std::ranges::count(run.state().settings.singlePasses, step->stage) > 0;
            return repeated(run, source, endsEarly ? 1 : passes, step);
        });
    });
}

/// Passes the elements on, and leaves them with the run once it has seen them all.
IteratorPtr remembering(Run& run, const DatasetPtr& source, const DatasetPtr& key) {
    const std::uint64_t epoch = std::exchange(run.state().epoch, 0);
    IteratorPtr input = source->iterate(run);
    run.state().epoch = epoch;
    return chunkIteratorOf([&run, key, epoch, input = std::move(input),
                            seen = std::make_shared<Chunk>()](Chunk& out, std::size_t wanted) mutable {
        const auto before = std::ssize(out);
        run.state().epoch = 0;
        input->pull(out, wanted);
        run.state().epoch = epoch;
        if (!seen)
            return;
        for (const Element& element : std::span(out).subspan(before))
            if (!element.failure)
                seen->push_back(detached(element));
        if (std::ssize(out) > before)
            return;
        // Those of inner datasets that have ended can never be asked for again.
        std::erase_if(run.state().caches, [](const auto& cache) { return cache.first.use_count() == 1; });
        run.state().caches.emplace(key, std::move(seen));
    });
}

Value cache(Call& call) {
    const StageInput input(call);
    call.tensor("filename", DType::String);
    return emitDataset(call, {input.symbol}, input.type, [step = call.step()](Frame& in) {
        // Two caches of one dataset are two caches, so each has a key of its own.
        return datasetOf([source = datasetIn(in[0]), key = StoredDataset::make({}), step](Run& run) {
            const auto found = run.state().caches.find(key);
            if (found == run.state().caches.end())
                return remembering(run, source, key);
            return budgeted(run, StoredDataset(found->second).iterate(run), step);
        });
    });
}

} // namespace

void registerOrdering(Registry& registry) {
    addStage(registry, OpKind::Shuffle,
             {"shuffle",
              "Shuffle",
              Order,
              "self, buffer_size, seed=None, reshuffle_each_iteration=True, name=None",
              "Fills a buffer with elements, and gives a random one of them each time.",
              {{"buffer_size", Integer, "How many elements mix. Only a buffer as large as the data mixes all of it.",
                "1000"},
               {"seed", Integer, "Shuffles with the same seed and buffer give the same order."},
               {"reshuffle_each_iteration", Flag, "Each pass over the data has another order."}}},
             shuffle);
    addStage(registry, OpKind::Repeat,
             {"repeat",
              "Repeat",
              Order,
              "self, count=None, name=None",
              "Goes through the elements several times.",
              {{"count", Integer, "How many passes; without a number there is no end.", "2"}}},
             repeat);
    addStage(registry, OpKind::Cache,
             {"cache", "Cache", Performance, "self, filename='', name=None",
              "Remembers the first whole pass and replays it, so that the stages above run only once."},
             cache);
}

} // namespace shapescope
