#include "core/checks/fixes/loss_edits.h"

#include "core/checks/fixes/links.h"
#include "core/checks/steps.h"
#include "core/syntax/comments.h"
#include "core/syntax/parse.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

using keras::Formula;

[[noreturn]] void refuseEdit() {
    throw unsupported("This edit");
}

bool isLiteral(std::string_view code) {
    return code.starts_with('\'') || code.starts_with('"');
}

/// In the quotes of `like`, if that has any.
std::string quotedLike(std::string_view like, std::string_view text) {
    return fmt::format("{0}{1}{0}", isLiteral(like) ? like[0] : '"', text);
}

/// `written` is a string, a function, a class or a call of one.
void respell(Rewrite& edit, const Span& written, const Formula& formula, bool isLoss) {
    const std::string_view text = written.text(), callee = text.substr(0, text.find('('));
    if (isLiteral(text))
        return edit.replace(written, quotedLike(text, formula.name()));
    const std::string_view name = callee.substr(callee.rfind('.') + 1);
    const Formula* old = keras::formulaNamed(name);
    if (!old)
        refuseEdit();
    const std::string_view module = name != callee ? callee.substr(0, callee.size() - name.size())
                                    : isLoss       ? "tf.keras.losses."
                                                   : "tf.keras.metrics.";
    const std::string_view other = isAmong(name, old->names) ? formula.name()
                                   : isLoss                  ? formula.lossClasses
                                                             : formula.metricClasses;
    edit.replace(spanIn(written, written.begin, written.begin + callee.size()), fmt::format("{}{}", module, other));
}

/// Where a loss or a metric that `compile` is given is named.
Span namingOf(const Operand& given) {
    if (given.construction)
        return given.construction->span;
    return given.constant && isLiteral(given.made.text()) ? given.made : spanOf(given);
}

/// Gives the metrics for class numbers one-hot labels, or the other way round.
void followWithMetrics(Rewrite& edit, const Operand& given, const Formula& loss) {
    for (const Operand& item : given.isObject ? std::span<const Operand>() : given.items)
        followWithMetrics(edit, item, loss);
    const Span written = given.isObject || given.items.empty() ? namingOf(given) : Span();
    std::string callee(written.text().substr(0, written.text().find('(')));
    std::erase_if(callee, [](char c) { return c == '\'' || c == '"'; });
    const Formula* metric = keras::formulaNamed(callee.substr(callee.rfind('.') + 1));
    if (!metric)
        return;
    std::string name(metric->name().substr(metric->name().starts_with("sparse_") ? 7 : 0));
    if (isAmong(name, "categorical_accuracy binary_accuracy"))
        name = loss.pairing == keras::Pairing::Binary ? "binary_accuracy" : "categorical_accuracy";
    const Formula* twin = keras::formulaNamed((loss.pairing == keras::Pairing::Sparse ? "sparse_" : "") + name);
    if (twin && twin != metric)
        respell(edit, written, *twin, false);
}

/// The other cross-entropies may lack its options.
void requireUsualOptions(const StepPtr& call) {
    for (const Operand& operand : call ? call->operands : std::vector<Operand>())
        if (operand.span && !isAmong(operand.name, "y_true y_pred from_logits reduction k args kwargs"))
            refuseEdit();
}

void followCompilation(Rewrite& edit, const StepPtr& compilation, const Formula& loss) {
    // Each of several outputs may have metrics of its own.
    if (!compilation || (!compilation->operand("loss")->isObject && compilation->operand("loss")->items.size() > 1))
        return;
    for (const char* parameter : {"metrics", "weighted_metrics", "loss_weights"})
        followWithMetrics(edit, *compilation->operand(parameter), loss);
}

} // namespace

Edit argumentEdit(const StepPtr& call, std::string parameter, std::string code) {
    return [call, parameter = std::move(parameter), code = std::move(code)](Rewrite& edit) {
        if (!call || !call->span.text().ends_with(')'))
            refuseEdit();
        if (call->operand(parameter))
            return edit.setArgument(*call, parameter, code);
        const syntax::ExpressionPtr written = syntax::parseExpression(call->span).expression;
        const auto* arguments =
            written && written->as<syntax::Call>() ? &written->as<syntax::Call>()->arguments : nullptr;
        if (!arguments)
            refuseEdit();
        if (const auto given = std::ranges::find(*arguments, parameter, &syntax::Argument::name);
            given != arguments->end())
            return edit.replace(given->value->span, code);
        const std::size_t end = syntax::CommentIndex(call->span.source).codeEndBefore(call->span.end - 1);
        const char last = call->span.source->text()[end - 1];
        edit.replace(spanIn(call->span, end, end), fmt::format("{}{}={}",
                                                               last == '('   ? ""
                                                               : last == ',' ? " "
                                                                             : ", ",
                                                               parameter, code));
    };
}

Edit formulaEdit(const LossCall& call, std::string_view name) {
    return [call, &formula = *keras::formulaNamed(name)](Rewrite& edit) {
        requireUsualOptions(call.step->operand("self") ? call.construction : call.step);
        respell(edit, call.place(), formula, call.isLoss());
        if (call.isLoss())
            followCompilation(edit, call.compilation, formula);
    };
}

Edit compiledLossEdit(const LossCall& metric, std::string_view name) {
    return [compilation = metric.compilation, &formula = *keras::formulaNamed(name)](Rewrite& edit) {
        if (!compilation)
            refuseEdit();
        requireUsualOptions(compilation->operand("loss")->construction);
        respell(edit, namingOf(*compilation->operand("loss")), formula, true);
        followCompilation(edit, compilation, formula);
    };
}

Edit logitsEdit(const LossCall& call, bool takesLogits) {
    if (call.formula && (call.construction || !call.step->operand("self")))
        return argumentEdit(call.construction ? call.construction : call.step, "from_logits",
                            takesLogits ? "True" : "False");
    return [call, takesLogits](Rewrite& edit) {
        if (!call.formula || !call.compilation || !takesLogits)
            refuseEdit();
        edit.replace(call.place(), fmt::format("tf.keras.losses.{}(from_logits=True)", call.formula->lossClasses));
    };
}

Edit unitsEdit(const TensorType& predictions, Index units) {
    const StepPtr layer = constructionOf(lastLayerOf(predictions));
    return argumentEdit(layer && (layer->operand("units") || layer->operand("filters")) ? layer : nullptr,
                        layer && layer->operand("filters") ? "filters" : "units", std::to_string(units));
}

Edit activationEdit(const TensorType& predictions, std::string_view activation) {
    const StepPtr layer = constructionOf(lastActivationOf(predictions));
    const Operand* given = layer ? layer->operand("activation") : nullptr;
    return argumentEdit(given ? layer : nullptr, "activation", quotedLike(given ? given->span.text() : "", activation));
}

Edit dataEdit(const Dataflow& flow, const LossCall& call, const Operand& operand, const std::string& pattern,
              const std::string& arrayPattern) {
    const std::optional<FedComponent> component = fedComponentOf(flow, *operand.type);
    if (!component || (operand.span && component->type().rank() != operand.type->rank()))
        return [step = call.step, operand, pattern](Rewrite& edit) { edit.wrap(*step, operand, pattern); };
    const bool hasNumPy = call.step->span && call.step->span.source->text().find("numpy as np") != std::string::npos;
    return changeOfFeeds(flow, *component, pattern,
                         hasNumPy || arrayPattern.find("np.") == std::string::npos ? arrayPattern : "");
}

std::vector<TensorType> labelsLike(const Dataflow& flow, const LossCall& call) {
    const std::optional<FedComponent> component = fedComponentOf(flow, *call.labels->type);
    std::vector<TensorType> types;
    for (const FedComponent& one : component ? withItsLikes(flow, *component) : std::vector<FedComponent>())
        types.push_back(one.type());
    return component ? types : std::vector{*call.labels->type};
}

Edit labelModeEdit(const Dataflow& flow, const LossCall& call, std::string_view mode) {
    std::vector<Edit> edits;
    const std::optional<FedComponent> component = fedComponentOf(flow, *call.labels->type);
    for (const FedComponent& one : component ? withItsLikes(flow, *component) : std::vector<FedComponent>()) {
        StepPtr source = one.feed->stage->source().step;
        const auto modeOf = [](const StepPtr& step) {
            return !step                         ? nullptr
                   : step->operand("label_mode") ? step->operand("label_mode")
                                                 : step->operand("class_mode");
        };
        if (!modeOf(source))
            source = madeBy(one.type().dtypeOrigin);
        const Operand* given = modeOf(source);
        const std::string_view word = given && given->name == "class_mode" && mode == "int" ? "sparse" : mode;
        edits.push_back(argumentEdit(given ? source : nullptr, given ? given->name : "",
                                     quotedLike(given ? given->span.text() : "", word)));
    }
    return edits.empty() ? argumentEdit(nullptr, "", "") : inTurn(std::move(edits));
}

} // namespace shapescope::checks
