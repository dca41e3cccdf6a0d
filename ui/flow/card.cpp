#include "ui/flow/card.h"

#include "core/base/text.h"
#include "core/inspect/catalogue.h"
#include "core/inspect/python_text.h"
#include "ui/document/commands.h"
#include "ui/flow/models/model_cards.h"
#include "ui/look/text.h"

#include <QRegularExpression>

#include <algorithm>
#include <set>

namespace shapescope::ui {
namespace {

ParameterInfo::Kind kindOf(const StageEntry* entry, std::string_view name) {
    const ParameterInfo* parameter = entry ? entry->parameter(name) : nullptr;
    return parameter ? parameter->kind : ParameterInfo::Kind::Expression;
}

/// Empty for an argument that says nothing.
QString argumentText(const StageEntry* entry, std::string_view name, std::string_view code) {
    static const QRegularExpression lambdaHead(R"(^lambda\b[^:]*:\s*)");
    constexpr std::size_t longest = 400;
    QString text = qs(code.substr(0, longest)).simplified();
    switch (kindOf(entry, name)) {
    case ParameterInfo::Kind::Input: return {};
    case ParameterInfo::Kind::Function: return text.remove(lambdaHead);
    case ParameterInfo::Kind::Path:
        if (const auto path = literalIn(code).text)
            return qs(*path).section('/', -2, -1, QString::SectionSkipEmpty);
        break;
    default: break;
    }
    return text.isEmpty() || name.empty() ? text : qs(name) + "=" + text;
}

QString argumentsText(const std::string& op, const Settings& arguments) {
    const StageEntry* entry = findStageEntry(op);
    QStringList texts;
    for (const Setting& argument : arguments)
        texts << argumentText(entry, argument.name, argument.code);
    texts.removeAll(QString());
    return texts.join(", ");
}

Card cardOf(const Document& document, int number) {
    const Stage& stage = *document.stage(number);
    return {.number = number,
            .title = titleOf(stage),
            .code = argumentsText(stage.op, stage.arguments),
            .note = qs(stage.note),
            .inputs = document.contents().inputsOf(number),
            .isBypassed = !stage.enabled};
}

Card cardOf(const StageReport& stage) {
    return {.number = stage.number,
            .title = qs(stage.title),
            .code = argumentsText(stage.op, stage.arguments),
            .inputs = stage.inputs,
            .isBypassed = !stage.enabled};
}

/// Where a script ends in several datasets, each last card says which variable holds it.
void addVariables(std::vector<Card>& cards, const Report& report) {
    std::set<int> ends;
    for (const Card& card : cards) {
        ends.insert(card.number);
        for (const int input : card.inputs)
            ends.erase(input);
    }
    for (const int end : ends)
        if (const std::string& variable = report.stage(end)->variable; ends.size() > 1 && !variable.empty())
            cards[end - 1].note = "This is " + qs(variable);
}

/// The length of one pass; negative as in Cardinality.
Index lengthOf(const Inspection& inspection, int stage) {
    if (const Observed seen = inspection.seen(stage); seen.isComplete)
        return *seen->passLength;
    const DatasetSpec* type = inspection.typeOf(stage);
    return type ? type->cardinality.expected : Cardinality::unknown;
}

void addCount(Card& card, const Inspection& inspection) {
    const DatasetSpec* type = inspection.typeOf(card.number);
    const auto counted = [&](Index count) {
        if (type->batchAxes > 0)
            return amount(count, "batch", "batches");
        if (type->holdsWindows)
            return amount(count, "window");
        return card.inputs.empty() ? amount(count, "record") : number(count);
    };
    const Observed seen = inspection.seen(card.number);
    const Index length = lengthOf(inspection, card.number);
    if (card.isBypassed) {
        card.count = "bypassed";
    } else if (!card.isReached) {
        card.count = "not reached";
    } else if (!type || !inspection.stage(card.number)->canRun) {
        return;
    } else if (length == Cardinality::infinite) {
        card.count = "endless";
        card.countSource = "This stage never ends, so every run of it is cut off.";
    } else if (length >= 0) {
        const Index before = card.inputs.size() == 1 ? lengthOf(inspection, card.inputs.front()) : length;
        card.count = (before >= 0 && before != length ? number(before) + " → " : "") + counted(length);
        card.countSource = seen.isComplete ? "Counted in a run that read this stage to its end."
                                           : "Worked out from the size of the source, without a run.";
    } else if (seen) {
        card.count = counted(seen->elements) + " in a sample";
        card.countSource = "From a sample. Run all counts every element.";
    }
}

void addMarks(std::vector<Card>& cards, std::vector<Diagnostic> diagnostics) {
    const auto cardAt = [&](const Place& place, const ModelPart& part) -> Card* {
        if (const int number = cardOf(cards, part))
            return &cards[number - 1];
        const bool isStage = place.stage >= 1 && place.stage <= std::ssize(cards) && cards[place.stage - 1].isStage();
        return isStage ? &cards[place.stage - 1] : nullptr;
    };
    std::ranges::stable_sort(diagnostics, {}, &Diagnostic::severity);
    for (const Diagnostic& diagnostic : diagnostics) {
        Card* card = cardAt(diagnostic.place, diagnostic.part);
        if (!card || diagnostic.severity == Severity::Note)
            continue;
        if (card->marks.empty() && !diagnostic.fixes.empty())
            card->fix = diagnostic.fixes.front();
        card->marks.push_back({toneOf(diagnostic.severity), proseText(diagnostic.summary)});
    }
    for (const Diagnostic& diagnostic : diagnostics) {
        Card* surface = cardAt(diagnostic.place, diagnostic.part);
        Card* cause = diagnostic.cause ? cardAt(diagnostic.cause->place, diagnostic.cause->part) : nullptr;
        if (!cause || cause == surface || diagnostic.severity > Severity::Warning)
            continue;
        cause->marks.push_back({causeTone, "Cause: " + proseText(diagnostic.cause->summary)});
        if (surface)
            surface->causes.push_back(cause->number);
    }
}

/// A model that is not checked says why, unless a diagnostic does.
void addDoubts(std::vector<Card>& cards, const Report& report) {
    for (const ModelReport& model : report.models) {
        const auto isMarked = [&](const Card& card) { return card.part.model == model.number && !card.marks.empty(); };
        const int number = cardOf(cards, {model.number});
        if (number != 0 && !model.doubt.empty() && std::ranges::none_of(cards, isMarked))
            cards[number - 1].marks.push_back(
                {toneOf(Severity::Unsupported), "Not checked: " + proseText(model.doubt)});
    }
}

void addShapes(Card& card, const DatasetSpec& type) {
    const std::vector<std::string> names = type.element.displayNames();
    for (const TensorSpec& component : type.element.components)
        card.components.push_back({qs(names[card.components.size()]), dtypeText(component), component.shape});
}

} // namespace

QString Card::purposesText() const {
    if (purposes.isEmpty())
        return {};
    const QString others = purposes.first(purposes.size() - 1).join(", ");
    const QString text = (others.isEmpty() ? "" : others + " and ") + purposes.back() + " data";
    return text.front().toUpper() + text.mid(1);
}

QString Card::spoken() const {
    QStringList lines{(isStage() ? QString::number(number) + " " : "") + title, name, count, code, classes, note};
    if (fold != Fold::None)
        lines << (fold == Fold::Folded ? "folded" : "unfolded");
    for (const Mark& mark : marks)
        lines << mark.text;
    constexpr std::size_t mostSpoken = 30;
    for (const Component& component : std::span(components).first(std::min(components.size(), mostSpoken)))
        lines << (component.name + " " + component.dtype + " " + qs(component.shape.text())).trimmed();
    if (components.size() > mostSpoken)
        lines << QString("and %1 more").arg(components.size() - mostSpoken);
    lines << purposesText();
    lines.removeAll(QString());
    return lines.join('\n');
}

std::vector<Card> cardsOf(const Inspection& inspection, const Folds& folds) {
    const Report& report = inspection.report();
    const bool isStale = inspection.depth() == Inspection::Depth::Stale;
    const auto* pipeline = std::get_if<Pipeline>(&inspection.document().subject());
    std::vector<Card> cards;
    if (pipeline) {
        for (int number = 1; number <= std::ssize(pipeline->stages); ++number)
            cards.push_back(cardOf(inspection.document(), number));
    } else {
        for (const StageReport& stage : report.stages)
            cards.push_back(cardOf(stage));
    }
    for (Card& card : cards) {
        std::erase_if(card.inputs, [&](int input) { return input < 1 || input >= card.number; });
        const StageReport* stage = inspection.stage(card.number);
        if (!stage || (isStale && qs(stage->title) != card.title))
            continue;
        card.isReached = stage->type || std::ranges::all_of(card.inputs, [&](int i) { return inspection.typeOf(i); });
        addCount(card, inspection);
        if (card.number == report.output && card.number != std::ssize(cards) && !report.feedsModel(card.number))
            card.title += " (output)";
        if (!isStale)
            card.classes = qs(joined(stage->comparedClasses));
        if (stage->type)
            addShapes(card, *stage->type);
    }
    if (!isStale && !pipeline)
        addVariables(cards, report);
    addModelCards(cards, report, folds);
    for (Card& card : cards)
        card.isStale = isStale;
    if (!isStale) {
        addMarks(cards, report.diagnostics);
        addDoubts(cards, report);
    }
    return cards;
}

} // namespace shapescope::ui
