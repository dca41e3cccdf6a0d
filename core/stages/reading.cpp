#include "core/stages/reading.h"

#include "core/base/text.h"
#include "core/engine/run_state.h"
#include "core/stages/functions.h"
#include "core/trace/convert.h"
#include "core/trace/tracer.h"

namespace shapescope {
namespace {

// What a check or a preview reads of each source for one op. docs/limits.md states them.
constexpr Index recordsOfFiniteData = 1'000'000;
constexpr Index recordsOfVastData = 10'000;

/// The stage that gave the dataset, and those that it reads.
std::vector<const TracedStage*> stagesOf(Call& call, const DatasetType& type) {
    std::vector<const TracedStage*> found;
    std::vector<bool> isRead(call.tracer().trace().stages.size() + 1);
    isRead[type.stage] = true;
    // An op such as `adapt` reads a dataset that it has derived from the user's.
    for (const Operand& operand : call.step()->written().operands)
        if (operand.type && operand.type->dataset)
            isRead[operand.type->dataset->stage] = true;
    for (std::size_t number = isRead.size() - 1; number > 0; --number)
        if (isRead[number])
            for (const int input : found.emplace_back(&call.tracer().trace().stages[number - 1])->inputs)
                isRead[input] = true;
    return found;
}

bool isVast(const DatasetType& type) {
    return type.cardinality.expected == Cardinality::infinite || type.cardinality.expected > recordsOfFiniteData;
}

Index boundedRecords(Call& call, const DatasetType& type) {
    const auto givesVastData = [](const TracedStage* stage) {
        return stage->dataset && isVast(*stage->dataset.type().dataset);
    };
    const bool mayBeVast =
        type.cardinality.expected == Cardinality::unknown && std::ranges::any_of(stagesOf(call, type), givesVastData);
    // A function may read its dataset again for each element.
    return isVast(type) || mayBeVast || call.tracer().inFunction() ? recordsOfVastData : recordsOfFiniteData;
}

/// Unless it is empty. A count can be wrong where it was only asserted, and a mixture may end with its shortest part.
bool isSurelyEndless(Call& call, const DatasetType& type) {
    const auto mayMiscount = [](const TracedStage* stage) {
        return stage->op->stage->group == StageInfo::Group::Combine ||
               stage->op->stage->group == StageInfo::Group::Check;
    };
    return type.cardinality.expected == Cardinality::infinite && type.stage != 0 &&
           std::ranges::none_of(stagesOf(call, type), mayMiscount);
}

} // namespace

void DatasetReader::read(const Tensor& dataset, std::optional<Index> limit,
                         const std::function<void(Element&)>& consume) {
    const auto requireWhole = [&] {
        if (m_run.wasCutShort())
            throw Error(code::Unsupported, "This reads more than {} of a dataset, which may have no end",
                        counted(*m_run.state().settings.recordBudget, "record"))
                .helping("A check stops there. A run reads on for as long as it takes");
    };
    m_run.drain(*datasetIn(dataset), limit, [&](Element& element) {
        requireWhole();
        if (element.failure)
            throw Fault(*element.failure);
        m_meter.countTurn(element.components);
        consume(element);
        return true;
    });
    requireWhole();
}

std::uint64_t nextReading(Call& call, const DatasetType& type) {
    std::vector<std::string> drawing;
    for (const TracedStage* stage : stagesOf(call, type))
        if (stage->mayDraw)
            drawing.push_back(fmt::format("stage {}", stage->number));
    return call.tracer().seeds.nextTurn(drawing);
}

Value emitReading(Call& call, Reading reading, const std::vector<Symbol>& inputs, const ElementType& result,
                  std::function<std::vector<Tensor>(DatasetReader&, Frame&)> compute) {
    const DatasetType& type = *inputs[0].type().dataset;
    const bool neverEnds = reading == Reading::AllElements && isSurelyEndless(call, type);
    const auto isTracing = std::make_shared<bool>(true);
    const auto kernel = [isTracing, neverEnds, records = boundedRecords(call, type), title = call.title(),
                         turn = nextReading(call, type), compute = std::move(compute)](Frame& in) {
        Environment environment = in.environment();
        environment.seed = mixed(environment.seed, in.execution().iteration(turn).key);
        const std::optional<Index> budget = *isTracing              ? std::optional(recordsWhileTracing)
                                            : environment.isBounded ? std::optional(records)
                                                                    : std::nullopt;
        DatasetReader reader(environment, budget);
        if (neverEnds && !reader.run().drain(*datasetIn(in[0]), 1, [](Element&) { return true; }))
            throw Error(code::InvalidArgument, "{} would never end on this endless dataset", title)
                .helping("Call it before repeat, or after take")
                .blaming(valueOf(0));
        std::vector<Tensor> values = compute(reader, in);
        for (int i = 0; i < std::ssize(values); ++i)
            in.set(i, std::move(values[i]));
    };
    std::vector<TensorType> types;
    std::ranges::transform(result.components, std::back_inserter(types), asTensorType);
    const std::vector<Symbol> outputs =
        call.emitMany(inputs, types, kernel, {.effect = Effect::Deferred, .keepsHalves = true});
    *isTracing = false;
    return pack(result.structure, Values(outputs.begin(), outputs.end()));
}

} // namespace shapescope
