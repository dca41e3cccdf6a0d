#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

#include <algorithm>

// Repairs of Python that asks a traced tensor for what only a value has.

namespace shapescope::checks {
namespace {

/// Visits every expression of the text that the span lies in, parents first.
void forEachAround(const Span& span, const syntax::ExpressionVisitor& visit) {
    if (!span)
        return;
    const SourcePlace::Kind kind = span.source->place().kind;
    if (kind == SourcePlace::Kind::Argument || kind == SourcePlace::Kind::Binding) {
        if (const syntax::ExpressionPtr whole = syntax::parseExpression(span.source).expression)
            syntax::forEachExpression(*whole, visit);
        return;
    }
    for (const syntax::StatementPtr& statement : syntax::parseModule(span.source).body)
        if (statement->span.contains(span))
            syntax::forEachExpression(*statement, visit);
}

/// `x` of `x.name` and of `x.name()`; null for anything else.
const syntax::Expression* ownerOf(const syntax::Expression& expression, std::string_view names) {
    const auto* call = expression.as<syntax::Call>();
    const auto* attribute = (call && call->arguments.empty() ? *call->function : expression).as<syntax::Attribute>();
    return attribute && isAmong(attribute->name, names) ? attribute->object.get() : nullptr;
}

void staticSizes(FixContext& context) {
    if (!context.is({code::StaticSizeUnknown}))
        return;
    const Span read = context.diagnostic.cause ? context.diagnostic.cause->place.span : context.fault.span;
    std::vector<std::pair<Span, std::string>> reads;
    forEachAround(read, [&](const syntax::Expression& expression) {
        const syntax::Expression* listed = ownerOf(expression, "as_list");
        const syntax::Expression* tensor = ownerOf(listed ? *listed : expression, "shape get_shape");
        const bool isInner = !reads.empty() && reads.back().first.contains(expression.span);
        if (tensor && !isInner && (read.contains(expression.span) || expression.span.contains(read)))
            reads.emplace_back(expression.span, tensor->span.text());
    });
    for (const std::string_view pattern : {"tf.shape($)", "tf.unstack(tf.shape($))"})
        if (!reads.empty())
            context.propose("Read the size while running, with tf.shape", [=](Rewrite& edit) {
                for (const auto& [span, tensor] : reads)
                    edit.replace(span, filledIn(pattern, tensor));
            });
    if (context.stage)
        for (const FlowStage* stage : context.stage->lane())
            if (stage->is(Trait::Batches))
                context.proposeArgument(stage->step, "drop_remainder", "True",
                                        "The examples of the last, short batch are dropped");
}

void subscripts(FixContext& context) {
    if (!context.is({code::TensorAsIndex, code::TensorAsKey}))
        return;
    const Span& place = context.fault.span;
    forEachAround(place, [&](const syntax::Expression& expression) {
        const auto* subscript = expression.as<syntax::Subscript>();
        if (!subscript || (subscript->index->span != place && expression.span != place))
            return;
        const std::string_view object = subscript->object->span.text();
        const std::string_view index = subscript->index->span.text();
        if (context.is({code::TensorAsIndex})) {
            context.proposeText("Pick the item with tf.gather", expression.span,
                                fmt::format("tf.gather({}, {})", object, index));
            return;
        }
        const std::string values = filledIn("list($.values())", object);
        context.proposeText("Compare the tensor with the keys", expression.span,
                            fmt::format("tf.boolean_mask({}, tf.equal({}, list({})))[0]", values, index, object));
    });
}

/// `ds[:n]` and `ds[n:]`
void slicedDatasets(FixContext& context) {
    if (!context.is({code::PythonError}) || context.stage)
        return;
    forEachAround(context.fault.span, [&](const syntax::Expression& expression) {
        const auto* subscript = expression.span == context.fault.span ? expression.as<syntax::Subscript>() : nullptr;
        const auto* slice = subscript ? subscript->index->as<syntax::Slice>() : nullptr;
        if (slice && !slice->step && (slice->start || slice->stop))
            context.proposeText("Cut it with take and skip", expression.span,
                                fmt::format("{}{}{}", subscript->object->span.text(),
                                            slice->stop ? fmt::format(".take({})", slice->stop->span.text()) : "",
                                            slice->start ? fmt::format(".skip({})", slice->start->span.text()) : ""));
    });
}

/// A list inside what a function returns is made one tensor.
void returnedLists(FixContext& context) {
    if (!context.is({code::DTypeMismatch, code::ShapeMismatch, code::RankMismatch}) || !context.atStage(OpKind::Map))
        return;
    const Span& function = context.call->operand(1)->made;
    forEachAround(function, [&](const syntax::Expression& expression) {
        const auto* tuple = function.contains(expression.span) ? expression.as<syntax::Collection>() : nullptr;
        for (std::size_t i = 0; tuple && i < tuple->items.size(); ++i)
            if (const std::string_view text = tuple->items[i]->span.text();
                tuple->items[i]->as<syntax::Collection>() && text.starts_with('['))
                context.proposeText("Make the list a tuple of components", tuple->items[i]->span,
                                    fmt::format("({})", text.substr(1, text.size() - 2)));
    });
}

/// `a, b = tensor`
void unpacking(FixContext& context) {
    const Span& place = context.fault.span;
    const syntax::Module module = syntax::parseModule(place.source);
    syntax::forEachStatement(module.body, [&](const syntax::Statement& statement) {
        const auto* assignment = statement.as<syntax::Assignment>();
        const auto* targets =
            assignment && assignment->value ? assignment->targets[0]->as<syntax::Collection>() : nullptr;
        if (targets && statement.span.contains(place))
            context.proposeText(
                "Split it with tf.unstack", assignment->value->span,
                fmt::format("tf.unstack({}, {})", assignment->value->span.text(), targets->items.size()));
    });
}

/// `ds.map(f(...))`
void calledFunctions(FixContext& context) {
    const Operand* given = context.stage && context.stage->step ? context.stage->step->operand(1) : nullptr;
    if (!context.is({code::PythonError}) || !given || !given->span ||
        !context.stage->is({OpKind::Map, OpKind::Filter, OpKind::FlatMap}))
        return;
    const syntax::ExpressionPtr expression = syntax::parseExpression(given->span).expression;
    if (const auto* call = expression ? expression->as<syntax::Call>() : nullptr)
        context.proposeText("Pass the function itself", given->span, std::string(call->function->span.text()));
}

/// Python's own ways with numbers and text, in TensorFlow's words.
void pythonOnTensors(FixContext& context) {
    if (!context.is({code::TensorAsPythonValue, code::TensorAsBool, code::PythonError}))
        return;
    const Span& place = context.fault.span;
    if (calls(context.call, OpKind::AssertShape) && context.call->operand("self") && context.call->operand(1)) {
        const std::string_view tensor = context.call->operand(0)->span.text();
        context.proposeText("Use tf.reshape", context.call->span,
                            fmt::format("{0} = tf.reshape({0}, {1})", tensor, context.call->operand(1)->span.text()));
    }
    forEachAround(place, [&](const syntax::Expression& expression) {
        if (const auto* test = expression.as<syntax::Comparison>();
            test && expression.span.contains(place) &&
            (test->operations[0] == syntax::ComparisonOperator::In ||
             test->operations[0] == syntax::ComparisonOperator::NotIn))
            context.proposeText("Compare the tensor with each item", expression.span,
                                fmt::format(test->operations[0] == syntax::ComparisonOperator::In
                                                ? fmt::runtime("tf.reduce_any(tf.equal({}, list({})))")
                                                : fmt::runtime("tf.reduce_all(tf.not_equal({}, list({})))"),
                                            test->operands[0]->span.text(), test->operands[1]->span.text()));
        const auto* call = expression.as<syntax::Call>();
        if (!call || !(expression.span == place || call->function->span.contains(place) ||
                       (!call->arguments.empty() && call->arguments[0].span == place)))
            return;
        const std::string name = syntax::dottedName(*call->function);
        const auto* method = call->function->as<syntax::Attribute>();
        std::vector<std::string> arguments;
        for (const syntax::Argument& argument : call->arguments)
            arguments.emplace_back(argument.span.text());
        const auto replace = [&](std::string_view function, std::string given) {
            context.proposeText(fmt::format("Use {}", function), expression.span,
                                fmt::format("{}({})", function, given));
        };
        const std::string all = joined(arguments);
        if (method && isAmong(method->name, "numpy decode item"))
            context.proposeText(fmt::format("Leave out {}()", method->name), expression.span,
                                std::string(method->object->span.text()));
        else if (method && isAmong(method->name, "split lower upper strip") && !name.starts_with("os."))
            replace("tf.strings." + method->name,
                    std::string(method->object->span.text()) + (all.empty() ? "" : ", " + all));
        else if (method && isAmong(method->name, "reshape astype transpose") && !name.starts_with("np."))
            replace(method->name == "astype" ? "tf.cast" : "tf." + method->name,
                    fmt::format("{}, {}", method->object->span.text(), arguments.size() > 1 ? "[" + all + "]" : all));
        else if (name == "os.path.join")
            replace("tf.strings.join", fmt::format("[{}], separator=\"/\"", all));
        else if (name == "os.path.dirname")
            replace("tf.strings.regex_replace", all + R"(, "/[^/]*$", "")");
        else if (name == "os.path.basename")
            context.proposeText("Use tf.strings.split", expression.span,
                                fmt::format("tf.strings.split({}, \"/\")[-1]", all));
        else if (isAmong(name, "np.array np.asarray tf.constant"))
            replace("tf.convert_to_tensor", all);
        else if (name.starts_with("np.") && method)
            for (const std::string_view prefix : {"tf.", "tf.reduce_", "tf.math."})
                replace(std::string(prefix) + (method->name == "concatenate" ? "concat"
                                               : method->name == "clip"      ? "clip_by_value"
                                                                             : method->name),
                        all);
    });
    const Operand* tensor = context.call ? dataOperand(*context.call) : nullptr;
    if (tensor && context.is({code::TensorAsPythonValue}) && context.call->op == "python")
        unpacking(context);
    if (tensor && context.is({code::TensorAsBool}) && tensor->span && !isBatched(*tensor->type))
        context.proposeText(tensor->type->dtype == DType::Bool ? "Require it of all items" : "Test that it is not zero",
                            tensor->span,
                            filledIn(tensor->type->dtype == DType::Bool ? "tf.reduce_all($)" : "tf.cast($, tf.bool)",
                                     tensor->span.text()));
}

/// Where the error's help names the word that was probably meant.
void misspellings(FixContext& context) {
    constexpr std::string_view lead = "Did you mean ";
    const std::string& help = context.fault.help;
    if (!help.starts_with(lead) || !context.fault.span || context.flow.stageAt(context.culprit))
        return;
    std::string meant = help.substr(lead.size(), help.find('?') - lead.size());
    std::erase_if(meant, [](char c) { return c == '\'' || c == '"' || c == '`'; });
    if (context.is({code::PipelineFile}) && context.stage) {
        context.propose("Write " + meant,
                        [own = context.stage->id, meant](Rewrite& edit) { edit.renameStage(own, meant); });
        return;
    }
    const Span& place = context.fault.span;
    const auto isInWord = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
    const std::string_view text = place.text();
    for (auto start = text.begin(); (start = std::find_if(start, text.end(), isInWord)) != text.end();) {
        const auto end = std::find_if_not(start, text.end(), isInWord);
        if (closestSpelling(std::string_view(start, end), {meant}))
            context.proposeText("Write " + meant,
                                {place.source, place.begin + static_cast<std::uint32_t>(start - text.begin()),
                                 place.begin + static_cast<std::uint32_t>(end - text.begin())},
                                meant);
        start = end;
    }
}

} // namespace

void proposeForPython(FixContext& context) {
    staticSizes(context);
    subscripts(context);
    pythonOnTensors(context);
    slicedDatasets(context);
    returnedLists(context);
    calledFunctions(context);
    misspellings(context);
}

} // namespace shapescope::checks
