#include "core/trace/plugins/questions/arguments.h"

#include "core/base/text.h"
#include "core/syntax/parse.h"
#include "core/trace/construct.h"
#include "core/trace/python/objects.h"
#include "core/trace/tracer.h"

#include <algorithm>

namespace shapescope::python {

std::vector<Span> itemSpans(const Value& nest, const Span& span) {
    const syntax::ExpressionPtr written = span ? syntax::parseExpression(span).expression : nullptr;
    std::vector<Span> spans;
    if (const auto* collection = written && nest.isSequence() ? written->as<syntax::Collection>() : nullptr)
        for (const auto& item : collection->items)
            spans.push_back(item->span);
    if (const auto* dictionary = written && nest.is(Kind::Dict) ? written->as<syntax::Dictionary>() : nullptr)
        for (const auto& entry : dictionary->entries)
            spans.push_back(entry.value->span);
    const std::size_t count = nest.isSequence() ? nest.items().size() : nest.is(Kind::Dict) ? nest.entries().size() : 0;
    return spans.size() == count ? spans : std::vector<Span>();
}

std::vector<std::string> parameterNames(const Op& op, const Arguments& arguments) {
    const std::vector<Parameter> parameters = parametersOf(op);
    std::vector<std::string> names;
    std::size_t next = 0;
    for (const Argument& argument : arguments) {
        if (!argument.keyword.empty() || next == parameters.size()) {
            names.push_back(argument.keyword);
            continue;
        }
        names.emplace_back(parameters[next].name);
        next += parameters[next].kind != Parameter::Kind::ExtraPositional;
    }
    return names;
}

bool takesDatasets(const Op& op, std::string_view parameter) {
    return parameter == "self" || (parameter == "args" && op.stage->op == "zip") ||
           std::ranges::any_of(op.stage->fields, [&](const Field& field) {
               return field.parameter == parameter &&
                      (field.kind == Field::Kind::Input || field.kind == Field::Kind::Inputs);
           });
}

bool isRequired(const Op& op, std::string_view parameter) {
    return std::ranges::any_of(
        parametersOf(op), [&](const Parameter& each) { return each.name == parameter && each.defaultText.empty(); });
}

Value byPart(const Value& value, const Span& span, const std::function<Value(const Value&, const Span&)>& change) {
    const std::vector<Span> spans = itemSpans(value, span);
    if (spans.empty())
        return change(value, span);
    Value changed = value.is(Kind::Dict)   ? Value::dict(value.entries())
                    : value.is(Kind::List) ? Value::list(value.items())
                                           : Value::tuple(value.items());
    changed.made = value.made;
    for (std::size_t i = 0; i < spans.size(); ++i) {
        Value& item = value.is(Kind::Dict) ? changed.entries()[i].second : changed.items()[i];
        item = byPart(item, spans[i], change);
    }
    return changed;
}

std::optional<Value> neutralFor(Tracer& tracer, std::string_view parameter, const Argument& argument,
                                bool dropsRemainder) {
    const Span span = argument.span ? argument.span : tracer.statement;
    if (isAmong(parameter, "num_parallel_calls num_parallel_reads deterministic cycle_length block_length seed name "
                           "buffer_size compression_type"))
        return isAmong(parameter, "buffer_size seed") ? Value(1) : Value();
    if (parameter == "directory")
        return withoutData(tracer, {DType::String, {}}, span);
    if (isAmong(parameter, "filenames file_pattern"))
        return withoutData(tracer, {DType::String, StaticShape::unknownRank()}, span);
    if (isAmong(parameter, "record_bytes header_bytes footer_bytes size shift stride") ||
        (parameter == "batch_size" && !dropsRemainder))
        return withoutData(tracer, {DType::Int64, {}}, span);
    return std::nullopt;
}

} // namespace shapescope::python
