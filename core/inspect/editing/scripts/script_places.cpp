#include "core/base/text.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/specs.h"
#include "core/inspect/editing/scripts/script_editor.h"
#include "core/inspect/recorded/recorded_report.h"

#include <algorithm>

// What the code view needs to know of a script's text.

namespace shapescope {
namespace {

/// Of each line, the thing that ends last on it; of two that end together, the first.
class LineShapeFinder {
public:
    explicit LineShapeFinder(const SourcePlace& place) : m_place(place) {}

    bool isHere(const Span& span) const { return span && span.source->place().isSameText(m_place); }

    void add(const Span& span, LineShape::Kind kind, std::vector<TensorSpec> types, int number = 0,
             std::string text = {}) {
        if (!isHere(span) || types.empty())
            return;
        std::vector<std::string> parts;
        std::ranges::transform(types, std::back_inserter(parts), &TensorSpec::text);
        if (text.empty())
            text = parts.size() == 1 ? parts[0] : "(" + joined(parts) + ")";
        const int line = span.source->lineOf(span.end);
        auto& [end, shape] = m_lines[line];
        // What a layer gives is assigned a little further on.
        if (shape.line == 0 || (span.end > end && kind != LineShape::Kind::Tensor)) {
            end = span.end;
            shape = {line, kind, std::move(types), std::move(text), number};
        }
    }

    void add(const Span& span, const StageReport& stage) {
        if (stage.type && stage.enabled)
            add(span, LineShape::Kind::Dataset, stage.type->element.components, stage.number,
                stage.type->element.text());
    }

    void add(const LayerReport& layer) {
        for (const LayerReport& inner : layer.layers)
            add(inner);
        const auto taken = m_lines.find(layer.span ? layer.span.source->lineOf(layer.span.end) : 0);
        if (layer.isWritten && (taken == m_lines.end() || taken->second.second.kind == LineShape::Kind::Layer))
            add(layer.span, LineShape::Kind::Layer, layer.outputs, layer.number);
    }

    /// What statements assign or return, the first time that they run.
    void addValues(const Report& report, const SourcePtr& source) {
        const Plan& plan = planOf(report);
        std::map<std::pair<std::uint32_t, std::uint32_t>, const Value*> values;
        for (const auto& [span, value] : plan.trace().expressions)
            if (span.source == source)
                values.try_emplace({span.begin, span.end}, &value);
        const syntax::CodeIndex code(source);
        SpecMaker specs;
        for (const syntax::Expression* expression : code.expressions()) {
            const syntax::Statement& statement = code.statementOf(*expression);
            const auto found = values.find({expression->span.begin, expression->span.end});
            if (code.parentOf(*expression) || found == values.end() ||
                !(statement.as<syntax::Assignment>() || statement.as<syntax::Return>()))
                continue;
            const Value& value = *found->second;
            if (const StageReport* stage = report.stage(plan.interpreter().tracer().stageOf(value))) {
                if (!m_lines.contains(source->lineOf(expression->span.end)))
                    add(statement.span, *stage);
                continue;
            }
            constexpr std::size_t mostShown = 8;
            std::vector<TensorSpec> types;
            const Values parts =
                value.isSequence() && value.items().size() <= mostShown ? value.items() : Values{value};
            if (std::ranges::all_of(parts, &Value::hasSymbol))
                for (const Value& part : parts)
                    types.push_back(specs(part.symbol().type()));
            add(expression->span, LineShape::Kind::Tensor, std::move(types));
        }
        for (const TensorReport& tensor : report.tensors)
            for (const syntax::Statement* statement : code.statements())
                if (statement->span.line() == tensor.line && m_place.kind == SourcePlace::Kind::Script &&
                    (statement->as<syntax::Assignment>() || statement->as<syntax::AugmentedAssignment>()))
                    add(statement->span, LineShape::Kind::Tensor, {tensor.type});
    }

    std::vector<LineShape> shapes() const {
        std::vector<LineShape> all;
        for (const auto& line : m_lines)
            all.push_back(line.second.second);
        return all;
    }

private:
    const SourcePlace& m_place;
    std::map<int, std::pair<std::uint32_t, LineShape>> m_lines;
};

const WrittenArgument* argumentAt(const ScriptCode& code, const SourcePlace& place) {
    if (place.stage < 0 || place.stage >= std::ssize(code.stages()))
        return nullptr;
    const WrittenStage& stage = code.stage(place.stage + 1);
    if (place.kind == SourcePlace::Kind::Argument)
        return stage.argument(place.key);
    const auto found = std::ranges::find(stage.arguments, place.key, &WrittenArgument::code);
    return place.kind == SourcePlace::Kind::Binding && found != stage.arguments.end() ? &*found : nullptr;
}

} // namespace

std::optional<std::string> definitionCode(const OpenFile& file, const SourcePlace& binding) {
    const ScriptCode code(planOf(file.outline()));
    const WrittenArgument* argument = argumentAt(code, binding);
    const std::optional<WrittenDefinition> definition = argument ? code.definitionOf(*argument) : std::nullopt;
    return definition ? std::optional(shownCode(*definition)) : std::nullopt;
}

Span OpenFile::spanAt(const SourcePlace& place) const {
    if (!script())
        return {};
    if (place.kind == SourcePlace::Kind::Binding)
        return definitionAt(place).value_or(NamedCode()).span;
    const ScriptCode code(planOf(outline()));
    const WrittenArgument* argument = argumentAt(code, place);
    return argument && argument->written ? argument->file->writtenSpan(valueSpanOf(*argument->written)) : Span();
}

std::optional<NamedCode> OpenFile::definitionAt(const SourcePlace& place) const {
    if (!script())
        return std::nullopt;
    const ScriptCode code(planOf(outline()));
    const WrittenArgument* argument = argumentAt(code, place);
    const std::optional<WrittenDefinition> definition = argument ? code.definitionOf(*argument) : std::nullopt;
    if (!definition)
        return std::nullopt;
    return NamedCode{argument->code,
                     definition->isFunction,
                     definition->file->writtenSpan(definition->span),
                     {.kind = SourcePlace::Kind::Binding, .stage = place.stage, .key = argument->code}};
}

std::vector<SourcePlace> OpenFile::modules() const {
    std::vector<SourcePlace> places;
    const auto add = [&](const SourcePtr& source) {
        if (source && source->place().kind == SourcePlace::Kind::ImportedModule &&
            source->place().file != script()->file && std::ranges::count(places, source->place()) == 0)
            places.push_back(source->place());
    };
    if (!script())
        return places;
    std::ranges::for_each(filesRun(planOf(outline())), add);
    if (const live::RecordedStages* recorded = planOf(outline()).recorded())
        for (const auto& file : recorded->recording->files)
            add(file.second);
    for (const StageReport& stage : outline().stages)
        add(stage.span.source);
    for (const ModelReport& model : outline().models)
        for (const LayerReport& layer : model.layers)
            add(layer.span.source);
    return places;
}

std::vector<LineShape> OpenFile::lineShapes(const SourcePlace& place) const {
    if (!script())
        return {};
    LineShapeFinder finder(place);
    if (const live::RecordedStages* recorded = planOf(outline()).recorded()) {
        for (auto& [span, shape] : recordedShapes(outline(), *recorded, place))
            finder.add(span, shape.kind, std::move(shape.types), shape.number, std::move(shape.text));
        for (const ModelReport& model : outline().models)
            for (const LayerReport& layer : model.layers)
                finder.add(layer);
        return finder.shapes();
    }
    for (const StageReport& stage : outline().stages)
        finder.add(stage.span, stage);
    for (const ModelReport& model : outline().models)
        finder.add(model);
    for (const SourcePtr& source : filesRun(planOf(outline())))
        if (finder.isHere({source}))
            finder.addValues(outline(), source);
    return finder.shapes();
}

} // namespace shapescope
