#include "core/checks/fixes/scalings.h"

#include "core/checks/fixes/links.h"
#include "core/checks/steps.h"
#include "core/syntax/comments.h"

namespace shapescope::checks {
namespace {

/// A layer among those of a Sequential.
Edit withoutListedLayer(const StepPtr& made, const std::string& pattern) {
    return [made, pattern](Rewrite& edit) {
        const std::string_view text = made->span.text(), line = trimmed(made->span.source->lineText(made->span.begin));
        const std::string_view lead = trimmed(syntax::leadOf(made->span));
        const bool hasOwnLine = lead.empty() ? line.starts_with(fmt::format("{},", text)) : lead.ends_with(".add(");
        if (pattern != "$") {
            edit.replace(made->span, fmt::format("tf.keras.layers.Lambda(lambda x: {})", filledIn(pattern, "x")));
        } else if (hasOwnLine && line.size() <= lead.size() + text.size() + 1 && !passed(*made, "kwargs")) {
            edit.replace(syntax::linesOf(made->span), "");
        } else {
            edit.setArgument(*made, "scale", "1.0");
            edit.setArgument(*made, "offset", "");
        }
    };
}

/// From `first` to the call that is written around it, or is it.
Edit withoutFormula(const FlowValue& first, const Span& whole, const std::string& pattern) {
    const Operand* data = first.placeOf(first.data);
    const StepPtr made = settingOf(first);
    if (isSetting(first) && first.is(OpKind::Multiply))
        return [span = first.step->span, pattern](Rewrite& edit) {
            const std::string function = pattern.ends_with("($)") ? pattern.substr(0, pattern.size() - 3)
                                                                  : "lambda x: " + filledIn(pattern, "x");
            edit.replace(span, pattern == "$" ? "None" : "None, preprocessing_function=" + function);
        };
    if (!data || !first.step->span.contains(data->span))
        return made != first.step ? withoutListedLayer(made, pattern)
                                  : [](Rewrite&) { throw unsupported("This edit"); };
    const std::string given(data->span.text());
    const bool needsCast = data->type && isInteger(data->type->dtype) && (first.inFunction || first.feed);
    const std::string code = filledIn(pattern, needsCast ? filledIn("tf.cast($, tf.float32)", given) : given);
    const std::string_view rest = trimmed(whole.text().substr(std::min(given.size(), whole.text().size())));
    const bool isAugmented = data->span.begin == whole.begin && rest.size() > 1 && rest[1] == '=';
    return [=](Rewrite& edit) {
        if (isAugmented && code == given && syntax::startsLine(whole) && syntax::endsLine(whole))
            edit.replace(syntax::linesOf(whole), "");
        else
            edit.replace(whole, isAugmented ? fmt::format("{} = {}", given, code) : code);
    };
}

} // namespace

bool isSetting(const FlowValue& scaling) {
    const Step& step = *scaling.step;
    return step.operands.size() == 2 && step.span && step.operands[1].span == step.span && !step.operands[1].type;
}

StepPtr settingOf(const FlowValue& scaling) {
    const Operand* object = scaling.step->operand(0);
    return object && object->construction && object->construction->span ? object->construction : scaling.step;
}

Edit withoutScalings(const std::vector<FlowValues>& lists, const std::string& pattern) {
    std::vector<Edit> edits;
    for (const FlowValues& scalings : lists) {
        for (auto first = scalings.begin(), last = first; first != scalings.end(); first = ++last) {
            while (last + 1 != scalings.end() && last[1]->step->span.contains((*last)->step->span))
                ++last;
            edits.push_back(withoutFormula(**first, (*last)->step->span, last + 1 == scalings.end() ? pattern : "$"));
        }
    }
    return inTurn(std::move(edits));
}

} // namespace shapescope::checks
