#include "ui/flow/card.h"

#include "core/pipeline/inputs.h"
#include "core/pipeline/library.h"
#include "core/pipeline/literal.h"
#include "ui/document/commands.h"
#include "ui/look/text.h"

#include <QRegularExpression>

#include <algorithm>
#include <set>

namespace shapescope::ui {
namespace {

Field::Kind kindOf(const Op* op, std::string_view parameter) {
    const Field* field = op && op->stage ? op->stage->field(parameter) : nullptr;
    return field ? field->kind : Field::Kind::Expression;
}

/// Empty for an argument that says nothing.
QString argumentText(const Op* op, std::string_view name, std::string_view code) {
    static const QRegularExpression lambdaHead(R"(^lambda\b[^:]*:\s*)");
    constexpr std::size_t longest = 400;
    QString text = qs(code.substr(0, longest)).simplified();
    switch (kindOf(op, name)) {
    case Field::Kind::Input:
    case Field::Kind::Inputs: return {};
    case Field::Kind::Function: return text.remove(lambdaHead);
    case Field::Kind::Path:
        if (const auto path = textLiteral(code))
            return qs(*path).section('/', -2, -1, QString::SectionSkipEmpty);
        break;
    default: break;
    }
    return name == "self" || text.isEmpty() ? QString() : qs(name) + "=" + text;
}

QString joinedArguments(QStringList arguments) {
    arguments.removeAll(QString());
    return arguments.join(", ");
}

Card cardOf(const Pipeline& pipeline, int position) {
    const Stage& stage = pipeline.stages[position];
    Card card{.number = position + 1, .title = titleOf(stage), .note = qs(stage.note), .isBypassed = !stage.enabled};
    QStringList arguments;
    for (const Setting& argument : stage.arguments)
        arguments << argumentText(library().findStage(stage.op), argument.name, argument.code);
    card.code = joinedArguments(arguments);
    for (const int input : inputsOf(pipeline, position))
        card.inputs.push_back(input + 1);
    return card;
}

Card cardOf(const StageReport& report, const TracedStage& stage) {
    Card card{.number = report.number, .title = qs(report.title), .inputs = report.inputs};
    QStringList arguments;
    for (const Argument& argument : stage.arguments)
        arguments << argumentText(stage.op, argument.keyword, argument.span ? argument.span.text() : "");
    card.code = joinedArguments(arguments);
    return card;
}

void addClassNames(std::vector<Card>& cards, const Plan& plan) {
    static const QRegularExpression comparison(R"((equal|__eq__|__ne__)$)");
    for (const TracedCall& call : plan.trace().calls) {
        const Step& step = *call.step;
        if (step.stage < 1 || step.stage > std::ssize(cards) || step.operands.size() < 2 ||
            !comparison.match(qs(step.op)).hasMatch())
            continue;
        for (const int side : {0, 1}) {
            const std::optional<TensorType>& label = step.operands[side].type;
            const std::optional<Tensor>& numbers = step.operands[1 - side].constant;
            if (!label || !label->meaning || !label->meaning->classNames || !numbers || !isInteger(numbers->dtype()))
                continue;
            QString& classes = cards[step.stage - 1].classes;
            for (const Index number : numbers->integers())
                if (number >= 0 && number < std::ssize(*label->meaning->classNames))
                    classes += (classes.isEmpty() ? "" : ", ") + qs((*label->meaning->classNames)[number]);
        }
    }
}

/// Where a script ends in several datasets, each last card says which variable holds it.
void addVariables(std::vector<Card>& cards, const Plan& plan) {
    std::set<int> ends;
    for (const Card& card : cards) {
        ends.insert(card.number);
        for (const int input : card.inputs)
            ends.erase(input);
    }
    for (const Assignment& assignment : plan.interpreter().assignments())
        if (const int stage = plan.interpreter().tracer().stageOf(assignment.value);
            ends.size() > 1 && ends.contains(stage))
            cards[stage - 1].note = "This is " + qs(assignment.name);
}

/// The length of one pass; negative as in Cardinality.
Index lengthOf(const Inspection& inspection, int stage) {
    if (const Seen seen = inspection.seen(stage); seen.isComplete)
        return *seen->passLength;
    const DatasetType* type = inspection.typeOf(stage);
    return type ? type->cardinality.expected : Cardinality::unknown;
}

void addCount(Card& card, const Inspection& inspection) {
    const DatasetType* type = inspection.typeOf(card.number);
    const auto counted = [&](Index count) {
        if (type->batchAxes > 0)
            return amount(count, "batch", "batches");
        return card.inputs.empty() ? amount(count, "record") : number(count);
    };
    const Seen seen = inspection.seen(card.number);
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
    const auto cardAt = [&](int stage) {
        return stage >= 1 && stage <= std::ssize(cards) ? &cards[stage - 1] : nullptr;
    };
    std::ranges::stable_sort(diagnostics, {}, &Diagnostic::severity);
    for (const Diagnostic& diagnostic : diagnostics) {
        Card* card = cardAt(diagnostic.place.stage);
        if (!card || diagnostic.severity == Severity::Note)
            continue;
        if (card->marks.empty() && !diagnostic.fixes.empty())
            card->fix = diagnostic.fixes.front();
        card->marks.push_back({toneOf(diagnostic.severity), proseText(diagnostic.shortText())});
    }
    for (const Diagnostic& diagnostic : diagnostics) {
        Card* surface = cardAt(diagnostic.place.stage);
        Card* cause = diagnostic.cause ? cardAt(diagnostic.cause->place.stage) : nullptr;
        if (!cause || cause == surface || diagnostic.severity > Severity::Warning)
            continue;
        cause->marks.push_back({causeTone, "Cause: " + proseText(diagnostic.cause->shortText())});
        if (surface)
            surface->causes.push_back(cause->number);
    }
}

void addShapes(Card& card, const DatasetType& type) {
    const std::vector<std::string> names = type.element.names();
    for (std::size_t i = 0; i < names.size(); ++i) {
        const TensorType& component = type.element.components[i];
        card.components.push_back({qs(names[i]), dtypeText(component), component.shape});
    }
}

} // namespace

QString Card::spoken() const {
    QStringList lines{QString::number(number) + " " + title, count, code, classes, note};
    for (const Mark& mark : marks)
        lines << mark.text;
    constexpr std::size_t mostSpoken = 30;
    for (const Component& component : std::span(components).first(std::min(components.size(), mostSpoken)))
        lines << (component.name + " " + component.dtype + " " + qs(component.shape.text())).trimmed();
    if (components.size() > mostSpoken)
        lines << QString("and %1 more").arg(components.size() - mostSpoken);
    lines.removeAll(QString());
    return lines.join('\n');
}

std::vector<Card> cardsOf(const Inspection& inspection) {
    const Report& report = inspection.report();
    const bool isStale = inspection.depth() == Inspection::Depth::Stale;
    const auto* pipeline = std::get_if<Pipeline>(&inspection.document().subject());
    std::vector<Card> cards;
    if (pipeline) {
        for (int position = 0; position < std::ssize(pipeline->stages); ++position)
            cards.push_back(cardOf(*pipeline, position));
    } else {
        for (const StageReport& stage : report.stages)
            cards.push_back(cardOf(stage, report.plan->stage(stage.number)));
    }
    for (Card& card : cards) {
        std::erase_if(card.inputs, [&](int input) { return input < 1 || input >= card.number; });
        card.isStale = isStale;
        const StageReport* stage = inspection.stage(card.number);
        if (!stage || (isStale && qs(stage->title) != card.title))
            continue;
        card.isReached = stage->type || std::ranges::all_of(card.inputs, [&](int i) { return inspection.typeOf(i); });
        addCount(card, inspection);
        if (card.number == report.plan->output() && card.number != std::ssize(cards))
            card.title += " (output)";
        if (stage->type)
            addShapes(card, *stage->type);
    }
    if (report.plan && !isStale) {
        addClassNames(cards, *report.plan);
        if (!pipeline)
            addVariables(cards, *report.plan);
        addMarks(cards, report.diagnostics);
    }
    return cards;
}

} // namespace shapescope::ui
