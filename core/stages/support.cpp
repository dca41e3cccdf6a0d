#include "core/stages/support.h"

#include "core/base/text.h"
#include "core/engine/columns.h"
#include "core/engine/wrappers.h"
#include "core/trace/tracer.h"

namespace shapescope {
namespace {

class FunctionDataset : public Dataset {
public:
    explicit FunctionDataset(std::function<IteratorPtr(Run&)> iterate) : m_iterate(std::move(iterate)) {}
    IteratorPtr iterate(Run& run) const override { return m_iterate(run); }

private:
    std::function<IteratorPtr(Run&)> m_iterate;
};

Symbol scalarArgument(Call& call, const ParameterRef& parameter, DType dtype) {
    Symbol scalar = call.tensor(parameter, dtype);
    call.requireRank(parameter, scalar, 0);
    return scalar;
}

} // namespace

DatasetPtr datasetOf(std::function<IteratorPtr(Run&)> iterate) {
    return std::make_shared<FunctionDataset>(std::move(iterate));
}

DatasetPtr datasetIn(const Tensor& value) {
    DatasetPtr dataset = value.rank() == 0 ? value.sharedObject<Dataset>() : nullptr;
    if (!dataset)
        throw Error(code::NotADataset, "One dataset is needed here, but this has the shape {}", value.shape().text());
    return dataset;
}

std::vector<DatasetPtr> datasetsIn(const std::vector<Tensor>& values) {
    std::vector<DatasetPtr> datasets;
    std::ranges::transform(values, std::back_inserter(datasets), datasetIn);
    return datasets;
}

std::vector<Cursor> cursorsOver(Run& run, const std::vector<DatasetPtr>& datasets) {
    std::vector<Cursor> cursors;
    for (const DatasetPtr& dataset : datasets)
        cursors.emplace_back(asBranch(run, *dataset, cursors.size()));
    return cursors;
}

DatasetPtr StoredDataset::make(Chunk elements) {
    return std::make_shared<StoredDataset>(std::make_shared<const Chunk>(std::move(elements)));
}

IteratorPtr StoredDataset::iterate(Run& run) const {
    if (!m_elements)
        return overRows(run, {m_rows}, [lineages = m_lineages](Index row) { return (*lineages)[row]; });
    return chunkIteratorOf([elements = m_elements, next = std::size_t{0}](Chunk& out, std::size_t wanted) mutable {
        for (; wanted > 0 && next < elements->size(); --wanted)
            out.push_back((*elements)[next++]);
    });
}

TracedStage* ownStage(Call& call) {
    std::vector<TracedStage>& stages = call.tracer().trace().stages;
    return !stages.empty() && stages.back().step == call.step() ? &stages.back() : nullptr;
}

Symbol countArgument(Call& call, const ParameterRef& parameter, std::optional<Index> fallback) {
    if (fallback && !call.has(parameter))
        return Symbol::of(Tensor::scalar(*fallback));
    return scalarArgument(call, parameter, DType::Int64);
}

Symbol flagArgument(Call& call, const ParameterRef& parameter) {
    return scalarArgument(call, parameter, DType::Bool);
}

std::optional<Index> knownValue(const Symbol& scalar) {
    return scalar.constant() ? std::optional(scalar.constant()->integerAt()) : std::nullopt;
}

Index checkedCount(const Tensor& scalar, std::string_view parameter, Index least) {
    requireRank(parameter, scalar, 0);
    const Index count = scalar.integerAt();
    if (count < least)
        throw Error(code::InvalidArgument, "{} must be at least {}, but is {}", parameter, least, count)
            .blaming(valueOf(parameter));
    return count;
}

void requireParallelism(Call& call, const ParameterRef& parameter) {
    if (const std::optional<Index> count = knownValue(countArgument(call, parameter, 1)); count && count != -1)
        checkedCount(Tensor::scalar(*count), parameter.name, 1);
}

Cardinality recounted(const Cardinality& input, const std::function<Index(Index)>& rule) {
    const auto apply = [&](Index count) { return count == Cardinality::unknown ? count : rule(count); };
    return {apply(input.declared), apply(input.expected)};
}

void noteDrawing(Call& call) {
    if (const int stage = call.tracer().stage())
        call.tracer().trace().stages[stage - 1].mayDraw = true;
}

Symbol seedArgument(Call& call, const ParameterRef& parameter) {
    noteDrawing(call);
    Tracer& tracer = call.tracer();
    Symbol own;
    if (call.has(parameter))
        own = call[parameter].hasSymbol() ? call.indexTensor(parameter) : countArgument(call, parameter);
    if (own && (!own.constant() || own.constant()->size() != 1))
        return call.emit({own}, {DType::Int64, {}},
                         [global = tracer.seeds.global(), parameter](Frame& in) {
                             requireRank(parameter, in[0], 0);
                             return Tensor::scalar(Seeds::combined(global, in[0].integerAt()));
                         },
                         {isBuiltPerElement(call) ? Effect::Deferred : Effect::Pure});
    const std::optional<Index> stream = tracer.seeds.nextStream(own ? knownValue(own) : std::nullopt);
    if (!isBuiltPerElement(call))
        return Symbol::of(Tensor::scalar(stream ? *stream : static_cast<Index>(mixed(tracer.nextRandomIdentity(), 0))));
    const auto kernel = [stream](Frame& in) {
        return Tensor::scalar(stream ? *stream : static_cast<Index>(in.random().bits()));
    };
    return call.emit({}, {DType::Int64, {}}, kernel, {stream ? Effect::Deferred : Effect::Random});
}

bool isBuiltPerElement(const Call& call) {
    return call.tracer().stage() != 0 && call.tracer().inFunction() && !call.isEager();
}

Random streamOf(const Run& run, Index seed, std::uint64_t pass) {
    return Random(mixed(mixed(run.seed, seed), pass));
}

void addStage(Registry& registry, Semantics semantics, StageRecord record, TraceFunction trace) {
    const std::string name(record.op);
    const bool isMethod = record.parameters.starts_with("self");
    Op op{.name = (isMethod ? "Dataset." : "tf.data.Dataset.") + name,
          .parameters = std::string(record.parameters),
          .help = record.help,
          .trace = std::move(trace),
          // A generator declares its type, so it need not be understood.
          .takesOpaque = record.op == "from_generator",
          .stage = StageInfo{record.op, record.title, record.group, std::move(record.fields)},
          .semantics = semantics};
    if (isMethod)
        op.aliases.push_back("tf.data.Dataset." + name);
    if (!record.aliases.empty())
        for (const std::string_view alias : split(record.aliases, ' '))
            op.aliases.emplace_back(alias);
    registry.add(std::move(op));
}

} // namespace shapescope
