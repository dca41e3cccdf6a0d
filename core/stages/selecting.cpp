#include "core/engine/columns.h"
#include "core/engine/run_state.h"
#include "core/engine/wrappers.h"
#include "core/stages/support.h"
#include "core/trace/tracer.h"

#include <limits>
#include <unordered_set>

// The stages that drop elements without calling a function.

namespace shapescope {
namespace {

using enum Field::Kind;
using enum StageInfo::Group;

constexpr Index anyCount = std::numeric_limits<Index>::min();
constexpr std::size_t mostListedFailures = 1000;

class TakeIterator : public Iterator, public ColumnSource {
public:
    TakeIterator(IteratorPtr input, Index count)
        : m_input(std::move(input)), m_columns(columnsOf(*m_input)), m_left(count) {}

    void pull(Chunk& out, std::size_t wanted) override {
        const auto before = std::ssize(out);
        if (m_left > 0)
            m_input->pull(out, std::min<std::size_t>(wanted, m_left));
        m_left -= std::ranges::count(out.begin() + before, out.end(), nullptr, &Element::failure);
    }

    bool hasColumns() const override { return m_columns != nullptr; }
    Columns pullColumns(Index wanted) override {
        Columns columns = m_left > 0 ? m_columns->pullColumns(std::min(wanted, m_left)) : Columns();
        m_left -= columns.count();
        return columns;
    }

private:
    IteratorPtr m_input;
    ColumnSource* m_columns;
    Index m_left;
};

class SkipIterator : public ElementIterator, public ColumnSource {
public:
    SkipIterator(Run& run, StepPtr step, IteratorPtr input, Index count)
        : ElementIterator(run, std::move(step)), m_input(std::move(input)), m_columns(columnsOf(m_input.iterator())),
          m_count(count), m_left(count) {}

    bool hasColumns() const override { return m_columns != nullptr; }
    Columns pullColumns(Index wanted) override {
        return m_left == 0 && m_input.isLevel() ? m_columns->pullColumns(wanted) : Columns();
    }

private:
    bool next(Element& element) override {
        for (; m_input.next(element, m_left < 0 ? chunkLength : wanted() + m_left); m_left -= m_left > 0) {
            // After a failure TensorFlow counts from the start again. An audit loses no record so.
            if (m_left != 0 && element.failure && !run().state().settings.setAside)
                m_left = m_count;
            if (m_left == 0 || element.failure)
                return true;
            run().cancel.check();
        }
        return false;
    }

    Cursor m_input;
    ColumnSource* m_columns;
    Index m_count;
    Index m_left;
};

Value take(Call& call) {
    StageInput input(call);
    const Symbol count = countArgument(call, "count");
    const std::optional<Index> known = knownValue(count);
    input.type.cardinality = recounted(known ? input.type.cardinality : Cardinality(), [&](Index length) {
        return *known < 0 ? length : length == Cardinality::infinite ? *known : std::min(length, *known);
    });
    return emitDataset(call, {input.symbol, count}, input.type, [](Frame& in) {
        const DatasetPtr source = datasetIn(in[0]);
        const Index most = checkedCount(in[1], "count", anyCount);
        return most < 0 ? source : datasetOf([source, most](Run& run) {
            run.state().stopsEarly = true;
            return std::make_unique<TakeIterator>(source->iterate(run), most);
        });
    });
}

Value skip(Call& call) {
    StageInput input(call);
    const Symbol count = countArgument(call, "count");
    const std::optional<Index> known = knownValue(count);
    input.type.cardinality = recounted(known ? input.type.cardinality : Cardinality(), [&](Index length) {
        return length == Cardinality::infinite ? length : *known < 0 ? 0 : std::max<Index>(0, length - *known);
    });
    return emitDataset(call, {input.symbol, count}, input.type, [step = call.step()](Frame& in) {
        return datasetOf([source = datasetIn(in[0]), skips = checkedCount(in[1], "count", anyCount), step](Run& run) {
            return std::make_unique<SkipIterator>(run, step, source->iterate(run), skips);
        });
    });
}

Value shard(Call& call) {
    StageInput input(call);
    const Symbol count = countArgument(call, "num_shards"), index = countArgument(call, "index");
    const Index parts = knownValue(count).value_or(0), part = knownValue(index).value_or(-1);
    input.type.cardinality =
        recounted(parts > 0 && part >= 0 ? input.type.cardinality : Cardinality(), [&](Index length) {
            return length == Cardinality::infinite ? length : length / parts + (part < length % parts);
        });
    return emitDataset(call, {input.symbol, count, index}, input.type, [](Frame& in) {
        const Shard chosen{checkedCount(in[2], "index", 0), checkedCount(in[1], "num_shards", 1)};
        if (chosen.index >= chosen.count)
            throw Error(code::InvalidArgument, "Of {} shards the last has the index {}, so there is no shard {}",
                        chosen.count, chosen.count - 1, chosen.index)
                .blaming(valueOf("index"));
        return datasetOf([source = datasetIn(in[0]), chosen](Run& run) {
            return strided(run, source->iterate(run), chosen.index, chosen.count);
        });
    });
}

Value unique(Call& call) {
    StageInput input(call);
    const ElementType& element = input.type.element;
    const DType dtype = element.components[0].dtype;
    if (element.structure.kind != Structure::Kind::Leaf || !element.components[0].isDense() ||
        (dtype != DType::Int32 && dtype != DType::Int64 && dtype != DType::String))
        throw Error(code::DTypeNotAllowed, "unique needs single int32, int64 or string tensors, but gets {}",
                    element.text())
            .blaming(element.components.size() == 1 ? dtypeOf("self", 0) : structureOf("self"));
    input.type.cardinality = {};
    const auto keyOf = [](const Tensor& value) {
        std::string key = value.shape().text();
        for (Index i = 0; i < value.size(); ++i)
            key += value.dtype() == DType::String ? fmt::format("{}:{}", value.stringAt(i).size(), value.stringAt(i))
                                                  : fmt::format("{},", value.integerAt(i));
        return key;
    };
    return emitDataset(call, {input.symbol}, input.type, [keyOf, step = call.step()](Frame& in) {
        return datasetOf([source = datasetIn(in[0]), keyOf, step](Run& run) {
            return iteratorOf(run, step,
                              [keyOf, cursor = Cursor(source->iterate(run)),
                               seen = std::unordered_set<std::string>()](Element& element, std::size_t wanted) mutable {
                                  while (cursor.next(element, wanted))
                                      if (element.failure || seen.insert(keyOf(element.components[0])).second)
                                          return true;
                                  return false;
                              });
        });
    });
}

/// What Shapescope cannot do is no error of the data, and must not pass for a bad record.
bool isIgnorable(const Fault& fault) {
    return fault.code != code::Unsupported && fault.code != code::NeedsInput && fault.code != code::LimitExceeded;
}

Value ignoreErrors(Call& call) {
    StageInput input(call);
    input.type.cardinality = {};
    return emitDataset(call, {input.symbol}, input.type, [step = call.step()](Frame& in) {
        return datasetOf([source = datasetIn(in[0]), step](Run& run) {
            return iteratorOf(run, step,
                              [&run, stage = step->stage,
                               cursor = Cursor(source->iterate(run))](Element& element, std::size_t wanted) mutable {
                                  while (cursor.next(element, wanted)) {
                                      if (!element.failure || !isIgnorable(*element.failure))
                                          return true;
                                      run.cancel.check();
                                      if (run.state().settings.setAside)
                                          run.state().settings.setAside(element);
                                      StageObservation& observation = run.state().observations[stage];
                                      ++observation.droppedCount;
                                      if (observation.dropped.size() < mostListedFailures)
                                          observation.dropped.push_back(element.failure);
                                  }
                                  return false;
                              });
        });
    });
}

} // namespace

void registerSelecting(Registry& registry) {
    addStage(registry, OpKind::Take,
             {"take",
              "Take",
              Select,
              "self, count, name=None",
              "Keeps the first elements and drops the rest.",
              {{"count", Integer, "How many to keep; -1 keeps all.", "100"}}},
             take);
    addStage(registry, OpKind::Skip,
             {"skip",
              "Skip",
              Select,
              "self, count, name=None",
              "Drops the first elements and keeps the rest.",
              {{"count", Integer, "How many to drop; -1 drops all.", "1"}}},
             skip);
    addStage(registry, OpKind::Shard,
             {"shard",
              "Shard",
              Select,
              "self, num_shards, index, name=None",
              "Deals the elements out in turn to several parts, and keeps one part.",
              {{"num_shards", Integer, "How many parts there are.", "2"},
               {"index", Integer, "The part to keep, counted from 0.", "0"}}},
             shard);
    addStage(registry, OpKind::Unique,
             {"unique", "Unique", Select, "self, name=None", "Drops each element that has come before."}, unique);
    addStage(registry, OpKind::IgnoreErrors,
             {"ignore_errors", "Ignore errors", Select, "self, log_warning=False, name=None",
              "Drops the elements that fail in any stage above, and lists them."},
             ignoreErrors);
}

} // namespace shapescope
