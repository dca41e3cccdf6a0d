#include "core/pipeline/live/real_calls.h"

#include "core/live/tensorflow/failures.h"
#include "core/pipeline/live/answering.h"
#include "core/trace/convert.h"

#include <algorithm>
#include <filesystem>

namespace shapescope {
namespace {

bool isSameLiveFile(const std::string& real, const Span& span) {
    std::error_code absent;
    return std::filesystem::weakly_canonical(real, absent) == live::pathOf(span);
}

bool liesWithin(const live::LineStack::value_type& line, const Span& span) {
    return span && line.second >= span.line() && line.second <= span.source->lineOf(span.end - 1) &&
           isSameLiveFile(line.first, span);
}

/// The real stack may have further calls between them, of comprehensions and decorators.
bool passesThrough(const live::LineStack& stack, const std::vector<Span>& callers) {
    auto next = stack.begin();
    for (const Span& caller : callers) {
        // Shapescope's own call of a function.
        if (!caller || caller.source->text().starts_with("_ = "))
            continue;
        next = std::find_if(next, stack.end(), [&](const auto& line) { return liesWithin(line, caller); });
        if (next == stack.end())
            return false;
    }
    return true;
}

bool hasSameItems(const Tensor& own, const Tensor& real) {
    if (own.dtype() != real.dtype() || own.shape() != real.shape())
        return false;
    for (Index i = 0; own.dtype() != DType::Variant && i < own.size(); ++i)
        if (own.keyAt(i) != real.keyAt(i) &&
            !(isFloating(own.dtype()) && std::abs(own.realAt(i) - real.realAt(i)) <= 1e-6 * std::abs(real.realAt(i))))
            return false;
    return true;
}

} // namespace

std::tuple<std::string, int, int> endOfCall(const Span& call) {
    const std::uint32_t start = call.source->lineStart(call.end - 1);
    const int mark = start == 0 && call.source->text().starts_with("\xEF\xBB\xBF") ? 3 : 0;
    return {live::pathOf(call), call.source->lineOf(call.end - 1), static_cast<int>(call.end - start) - mark};
}

std::map<int, int> realCallsOf(const Plan& plan, const live::TensorFlowRun& run) {
    std::map<int, int> found;
    std::vector<bool> isTaken(run.calls.size());
    for (const auto& [number, answered] : answersOf(plan.interpreter())->stages) {
        const TracedStage& stage = plan.stage(number);
        if (!stage.site.span || stage.op->stage->op == "dataset")
            continue;
        const auto [path, line, column] = endOfCall(stage.site.span);
        for (std::size_t i = 0; i < run.calls.size() && !found.contains(number); ++i) {
            const live::RealCall& call = run.calls[i];
            if (!isTaken[i] && get<1>(call.end) == line && get<2>(call.end) == column &&
                isSameLiveFile(get<0>(call.end), stage.site.span) && passesThrough(call.stack, stage.callers)) {
                found[number] = static_cast<int>(i);
                isTaken[i] = true;
            }
        }
    }
    return found;
}

int realDatasetOf(const Plan& plan, int number, const live::TensorFlowRun& run) {
    const std::map<int, live::AnsweredStage>& stages = answersOf(plan.interpreter())->stages;
    for (const auto& [later, answered] : stages) {
        const std::vector<int>& inputs = plan.stage(later).inputs;
        if (inputs.size() != 1 || inputs[0] != number || !answered.decision || answered.decision->call < 0)
            continue;
        for (const auto& [name, datasets] : run.calls[answered.decision->call].inputs)
            if (datasets.size() == 1)
                return datasets[0];
    }
    const TracedStage& stage = plan.stage(number);
    const std::string_view written = stage.site.span.text();
    const std::string name(written.substr(written.rfind('.') + 1));
    const Span& statement = stages.at(number).statement;
    std::vector<int> named, lasting;
    for (int id = 0; id < std::ssize(run.datasets); ++id) {
        const live::RealDataset& dataset = run.datasets[id];
        const auto isHere = [&](const auto& line) {
            return liesWithin(line, statement) || liesWithin(line, stage.site.span);
        };
        if (dataset.names.contains(name) && std::ranges::any_of(dataset.stack, isHere) &&
            passesThrough(dataset.stack, stage.callers))
            named.push_back(id);
        if (dataset.lastNames.contains(name) && number == std::ssize(plan.stages()) && stage.callers.empty())
            lasting.push_back(id);
    }
    return named.size() == 1 ? named[0] : lasting.size() == 1 ? lasting[0] : -1;
}

bool agreesWithReal(const Value& own, const Value& real) try {
    if (own.isNone() || real.isNone())
        return own.isNone() == real.isNone();
    const Flattened ours = flatten(own, Lists::AreLeaves), theirs = flatten(real, Lists::AreLeaves);
    const auto isAlike = [](const Value& first, const Value& second) {
        if (first.hasSymbol() && !first.symbol().isConstant())
            return false;
        return first.equals(second) || hasSameItems(toTensor(first), toTensor(second));
    };
    return ours.structure == theirs.structure && std::ranges::equal(ours.leaves, theirs.leaves, isAlike);
} catch (const Error&) {
    return true;
}

bool agreesWithReal(const ElementType& own, const ElementType& real) {
    const auto isAlike = [](const TensorType& first, const TensorType& second) {
        return first.kind == second.kind &&
               (first.kind == TensorKind::Dataset || (first.dtype == second.dtype && first.shape == second.shape));
    };
    return own.structure == real.structure && std::ranges::equal(own.components, real.components, isAlike);
}

} // namespace shapescope
