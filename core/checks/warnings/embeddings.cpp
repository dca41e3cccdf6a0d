#include "core/checks/blame.h"
#include "core/checks/fixes/model_edits.h"
#include "core/checks/warnings/warnings.h"
#include "core/facts/extent.h"
#include "core/syntax/lexer.h"

// Ids for which an Embedding has no row.

namespace shapescope::checks {
namespace {

/// Keras's text datasets number their words by frequency, so each id below `num_words` occurs.
std::optional<Extent> statedByLoader(const FlowValue& ids) {
    const StepPtr loader = findInHistory(ids.type, OpKind::Load);
    const std::optional<double> count = loader ? numberOf(loader->operand("num_words")) : std::nullopt;
    const auto changesIds = [](const StepPtr& step) {
        return calls(step, {Trait::Elementwise, OpKind::Lookup}) && !calls(step, Trait::KeepsValues);
    };
    constexpr double smallestVocabulary = 30'000;
    if (!count || *count > smallestVocabulary || std::ranges::any_of(historyOf(ids.type), changesIds))
        return std::nullopt;
    return Extent{0, *count - 1, true};
}

/// The variable of the layer that numbers the words; empty if there is none.
std::string vocabularyBehind(const FlowValue& ids) {
    for (const StepPtr& step : historyOf(ids.type))
        if (const StepPtr made = constructionOf(step); made && made->operand("vocabulary"))
            if (const std::string name(step->span.text().substr(0, step->span.text().find('(')));
                syntax::isIdentifier(name))
                return name;
    return {};
}

/// `extent` is that of all the ids that the layer gets, and `op` is the first use that it has no row for.
void report(const Facts& facts, Warnings& warnings, const FlowValue& op, const Extent& extent) {
    const StepPtr made = constructionOf(op.step);
    const Operand* stated = made->operand("input_dim");
    const double rows = *numberOf(stated);
    const double most = std::floor(extent.most);
    Warning error =
        warnings.add(code::LayerInput, op,
                     fmt::format("The Embedding has rows for the ids 0 to {:.0f}, but gets {:.0f}", rows - 1, most));
    error->severity = Severity::Error;
    error->foreseen = true;
    if (op.feed)
        error->place = {0, op.feed->step->span.line(), op.feed->step->span};
    if (made->span.line() != error->place.line)
        error.causedBy(made, fmt::format("{} has input_dim {:.0f}", whereIs(facts.flow, made), rows),
                       "has too few rows");
    error.helping("input_dim is one more than the greatest id. A vocabulary also numbers padding and unknown words");
    const auto propose = [&](const std::string& code) {
        error.fixedBy("Set input_dim to " + code,
                      [made, code](Rewrite& edit) { edit.setArgument(*made, "input_dim", code); });
    };
    if (const std::string layer = vocabularyBehind(*op.operands[0]); !layer.empty())
        propose(layer + ".vocabulary_size()");
    if (most == rows && stated->span && stated->span.text() != stated->text)
        propose(filledIn("$ + 1", stated->span.text()));
    if (extent.isWhole)
        propose(fmt::format("{:.0f}", most + 1));
}

} // namespace

void checkEmbeddings(const Facts& facts, Warnings& warnings) {
    std::map<StepPtr, Extent> extents;
    FlowValues failing;
    for (const FlowValue* op : facts.values(OpKind::Embedding)) {
        const StepPtr made = constructionOf(op->step);
        const std::optional<double> rows = made ? numberOf(made->operand("input_dim")) : std::nullopt;
        if (!rows || op->operands.empty() || facts.isGuarded(*op))
            continue;
        const std::optional<Extent> seen = extentOf(facts, *op->operands[0]);
        const Extent own = seen ? *seen : statedByLoader(*op->operands[0]).value_or(Extent());
        Extent& all = extents.try_emplace(made, Extent{.isWhole = true}).first->second;
        if (all.most < *rows && own.most >= *rows)
            failing.push_back(op);
        all = {0, std::max(all.most, own.most), all.isWhole && own.isWhole};
    }
    for (const FlowValue* op : failing)
        report(facts, warnings, *op, extents.at(constructionOf(op->step)));
}

} // namespace shapescope::checks
