#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"
#include "core/syntax/parse.h"

#include <algorithm>

// Repairs of what a stage is given: its function, its data and its other inputs.

namespace shapescope::checks {
namespace {

/// The stage that is blamed dropped what this one asks for.
void droppedComponents(FixContext& context) {
    const FlowStage* blamed = context.flow.stageAt(context.culprit);
    if (!blamed || !blamed->is(OpKind::Map))
        return;
    const auto wrap = [&](std::string title, std::string pattern) {
        context.propose(std::move(title), [step = blamed->step, pattern = std::move(pattern)](Rewrite& edit) {
            edit.wrap(*step, *step->operand(1), pattern);
        });
    };
    if (context.is({code::FunctionArguments}))
        wrap("Pass the other components on", "lambda *x: ($(*x), *x[1:])");
    else if (context.is({code::PythonError}))
        wrap("Pass the other keys on", "lambda x: {**x, **$(x)}");
}

void functionArguments(FixContext& context) {
    if (!context.is({code::WrongArguments, code::FunctionArguments}) ||
        !context.atStage(
            {OpKind::Map, OpKind::Filter, OpKind::FlatMap, OpKind::TakeWhile, OpKind::Bucket, OpKind::Group}) ||
        !context.input())
        return;
    const Operand& function = *context.call->operand(1);
    const Structure& structure = context.input()->structure;
    const std::vector<std::string>& parameters = context.stage->parameters;
    if (structure.kind == Structure::Kind::Dict && !structure.integerKeys) {
        std::vector<std::string> items;
        for (std::size_t i = 0; i < std::min(parameters.size(), structure.keys.size()); ++i) {
            const std::string& written = structure.keys[structure.writtenOrder.empty() ? i : structure.writtenOrder[i]];
            items.push_back(fmt::format(
                "x[{}]", pythonQuoted(std::ranges::count(structure.keys, parameters[i]) ? parameters[i] : written)));
        }
        context.proposeWrap("Pass the dict's values to the function", function,
                            fmt::format("lambda x: $({})", joined(items)));
    }
    if (structure.kind != Structure::Kind::Tuple)
        return;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < structure.items.size(); ++i)
        names.push_back(structure.items.size() <= 3 ? std::string(1, "xyz"[i]) : fmt::format("x{}", i));
    const std::string all = joined(names);
    if (const TensorType& first = context.input()->components[0]; first.dataset && parameters.size() == 1) {
        context.proposeWrap("Zip the components' windows", function, "lambda *x: $(tf.data.Dataset.zip(x))");
        return;
    }
    if (parameters.size() == 1 && names.size() > 3)
        context.proposeWrap("Pass the element as one tuple", function, "lambda *x: $(x)");
    for (std::size_t i = 0; parameters.size() == 1 && names.size() <= 3 && i < names.size(); ++i) {
        const std::size_t chosen = calls(context.call, {OpKind::Map, OpKind::Bucket}) ? i : names.size() - 1 - i;
        std::vector<std::string> results = names;
        results[chosen] = "$(" + names[chosen] + ")";
        context.proposeWrap(
            fmt::format("Apply the function to component {}", chosen), function,
            fmt::format("lambda {}: {}", all,
                        calls(context.call, OpKind::Map) ? "(" + joined(results) + ")" : results[chosen]));
    }
    if (parameters.size() == 1)
        context.proposeWrap("Pass the element as one tuple", function, "lambda *x: $(x)");
    if (parameters.size() > 1 && parameters.size() < names.size() && calls(context.call, OpKind::Map))
        context.proposeWrap("Pass the other components by", function,
                            fmt::format("lambda *x: (*$(*x[:{0}]), *x[{0}:])", parameters.size()));
    if (parameters.size() > names.size() && structure.leafCount() == std::ssize(parameters))
        context.proposeWrap("Flatten the element for the function", function, "lambda *x: $(*tf.nest.flatten(x))");
}

void functionResults(FixContext& context) {
    const Operand* result = context.call ? context.call->operand("result") : nullptr;
    if (!result)
        return;
    if (context.is({code::NotADataset}) && context.atStage(OpKind::FlatMap)) {
        const auto slice = [&] {
            context.proposeText("Make each row of the result an element", result->span,
                                filledIn("tf.data.Dataset.from_tensor_slices($)", result->span.text()));
        };
        if (!result->items.empty() && result->items[0].type && result->items[0].type->dataset) {
            context.proposeText("Zip the datasets", result->span,
                                filledIn("tf.data.Dataset.zip($)", result->span.text()));
            return;
        }
        if (!context.call->operand("cycle_length"))
            slice();
        context.propose("Use Map", [own = context.stage->id](Rewrite& edit) {
            edit.changeStage(own, "map", "map_func num_parallel_calls deterministic");
        });
        slice();
    }
    if (!context.is({code::PredicateNotScalar, code::PredicateNotBool}) || !result->type || isBatched(*result->type))
        return;
    const auto rewrite = [&](std::string title, std::string_view pattern) {
        context.proposeText(std::move(title), result->span, filledIn(pattern, result->span.text()));
    };
    if (result->type->dtype != DType::Bool) {
        rewrite("Keep what is not zero", "tf.cast($, tf.bool)");
    } else if (const StepPtr test = result->type->maker;
               calls(context.culprit, OpKind::OneHot) && test && dataOperand(*test)) {
        context.propose("Compare the class number",
                        [test](Rewrite& edit) { edit.wrap(*test, *dataOperand(*test), "tf.argmax($, -1)"); });
    } else if (result->type->shape.count() == 1) {
        rewrite("Take the single value", "tf.squeeze($)");
    } else {
        const auto all = [&] { rewrite("Require it of all items", "tf.reduce_all($)"); };
        // One value that is compared with several can equal only one of them.
        const bool isAmongSeveral =
            calls(result->type->maker, OpKind::Equal) && dataOperand(*result->type->maker)->type->rank() == 0;
        if (!isAmongSeveral)
            all();
        rewrite("Require it of any item", "tf.reduce_any($)");
    }
}

void nestedDatasets(FixContext& context) {
    const auto isNested = [](const TensorType& type) { return type.kind == TensorKind::Dataset; };
    if (!context.input() || std::ranges::none_of(context.input()->components, isNested))
        return;
    if (const FlowStage* map = calls(context.culprit, OpKind::Map) ? context.flow.stageAt(context.culprit) : nullptr)
        context.propose("Use Flat map", [=](Rewrite& edit) { edit.changeStage(map->id, "flat_map", "map_func"); });
    for (const FlowStage* stage = context.stage->input(); stage; stage = stage->input()) {
        const DatasetType* before = stage->input() ? stage->input()->type.get() : nullptr;
        if (!before || std::ranges::any_of(before->element.components, isNested))
            continue;
        if (stage->is(OpKind::Map) && stage->step != context.culprit)
            context.propose("Use Flat map",
                            [=](Rewrite& edit) { edit.changeStage(stage->id, "flat_map", "map_func"); });
        if (const Operand* size = stage->is(OpKind::Window) ? passed(*stage->step, "size") : nullptr) {
            const bool isLone = before->element.structure.kind == Structure::Kind::Leaf;
            const bool isTuple = before->element.structure.kind == Structure::Kind::Tuple;
            const std::string code =
                fmt::format("lambda {}window: {}.batch({}, drop_remainder=True)", isTuple ? "*" : "",
                            isLone ? "window" : "tf.data.Dataset.zip(window)", size->span.text());
            context.propose(
                "Turn each window into a tensor",
                [=](Rewrite& edit) {
                    edit.insertAfter(stage->id, "flat_map", {{"map_func", code}});
                },
                numberOf(stage->step->operand("drop_remainder")) == 1.0 ? ""
                                                                        : "The short windows at the end are dropped");
        }
        return;
    }
}

/// The same items between other brackets.
std::string bracketed(const Operand& operand, std::string_view constructor) {
    const std::string_view text = operand.span.text();
    const syntax::ExpressionPtr expression = syntax::parseExpression(operand.span).expression;
    if (!expression || !expression->as<syntax::Collection>() || operand.items.size() < 2 ||
        (text[0] != '[' && text[0] != '('))
        return fmt::format("{}({})", constructor, text);
    return fmt::format("{}{}{}", constructor == "list" ? '[' : '(', text.substr(1, text.size() - 2),
                       constructor == "list" ? ']' : ')');
}

/// Arguments that the stage's call lacks, or that are meant for its function.
void callArguments(FixContext& context) {
    const FlowStage& stage = *context.stage;
    const Span& call = stage.span;
    if (!stage.step && call.text().ends_with("()") && isAmong(stage.name.text(), "shuffle batch")) {
        const DatasetType* input = stage.input() ? stage.input()->type.get() : nullptr;
        const Index size = stage.name.text() == "batch"               ? 32
                           : input && input->cardinality.expected > 0 ? input->cardinality.expected
                                                                      : 1000;
        context.proposeText(fmt::format("Give it the size {}", grouped(size)),
                            {call.source, call.end - 1, call.end - 1}, std::to_string(size));
    }
    const Operand* extra = stage.is(OpKind::Map) ? passed(*stage.step, "num_parallel_calls") : nullptr;
    if (extra && context.is({code::FunctionArguments, code::DTypeMismatch}) &&
        call.text().find("num_parallel_calls") == std::string_view::npos)
        context.propose("Pass the argument to the function", [step = stage.step, extra](Rewrite& edit) {
            edit.wrap(*step, *step->operand(1), fmt::format("lambda *x: $(*x, {})", extra->span.text()));
            edit.setArgument(*step, extra->name, "");
        });
    const ElementType* input = context.input();
    if (input && input->structure.kind == Structure::Kind::Dict && input->components[0].dataset &&
        stage.is({OpKind::FlatMap, OpKind::Map}))
        context.propose("Zip the components' windows", [step = stage.step](Rewrite& edit) {
            edit.wrap(*step, *step->operand(1), "lambda x: $(tf.data.Dataset.zip(x))");
        });
}

void unbatching(FixContext& context) {
    if (!context.atStage(OpKind::Unbatch) || !context.is({code::RankMismatch}) || !context.input())
        return;
    const ElementType& element = *context.input();
    if (context.culprit && element.structure == Structure::flatTuple(2) && element.components[0].rank() > 0)
        context.proposeMap("Repeat the label for each row", "lambda x, y: (x, tf.repeat(y, tf.shape(x)[0]))");
    context.propose("Remove Unbatch", [own = context.stage->id](Rewrite& edit) { edit.remove(own); });
}

void slicedData(FixContext& context) {
    if (const StepPtr& source = context.culprit;
        calls(source, {OpKind::FromSlices, OpKind::FromTensors}) && context.is({code::FunctionArguments}))
        context.proposeText("Make the list a tuple of components", source->operand(0)->span,
                            bracketed(*source->operand(0), "tuple"));
    if (!context.atStage({OpKind::FromSlices, OpKind::Zip, OpKind::FromTensors}) || !context.call->operand(0))
        return;
    const Operand* data = passed(*context.call, calls(context.call, OpKind::Zip) ? "datasets" : "tensors");
    if (!data && calls(context.call, OpKind::Zip) && context.call->operand(0)->items.size() == 1)
        data = &context.call->operand(0)->items[0];
    if (!data || !data->span)
        return;
    const bool isList = data->text.starts_with('[') || data->text.find("list") != std::string::npos;
    const auto isScalar = [](const Operand& item) { return item.constant && item.constant->rank() == 0; };
    if (!isList && !data->items.empty() && std::ranges::all_of(data->items, isScalar))
        context.proposeText("Make the tuple a list", data->span, bracketed(*data, "list"));
    if (isList && data->items.size() <= 4 && std::ranges::all_of(data->items, [](const Operand& item) {
            return item.type || item.items.size() > 4 || item.text.starts_with('{');
        }))
        context.proposeText("Make the list a tuple of components", data->span, bracketed(*data, "tuple"));
    proposeForRows(context, *data);
    if (isList && data->items.size() <= 4)
        context.proposeText("Make the list a tuple of components", data->span, bracketed(*data, "tuple"));
    if (isList && !data->items.empty() && data->items[0].text.starts_with('{'))
        context.proposeWrap("Turn the rows into columns", *data, "{key: [row[key] for row in $] for key in $[0]}");
    for (const Operand& item : data->items)
        if (!isList && item.span != data->span && item.span.text().starts_with('[') && item.items.size() > 1 &&
            item.items[0].type)
            context.proposeText("Make the list a tuple of components", item.span, bracketed(item, "tuple"));
    if (isList && !data->items.empty() && data->items[0].text.starts_with('('))
        context.proposeWrap("Turn the rows into columns", *data, "tuple(map(list, zip(*$)))");
    const auto isDataset = [](const Operand& item) { return item.type && item.type->dataset; };
    if (std::ranges::any_of(data->items, isDataset) && !std::ranges::all_of(data->items, isDataset) &&
        !itemTexts(*data).empty())
        context.propose("Slice the arrays, and zip the datasets",
                        [data, stage = context.stage, isDataset](Rewrite& edit) {
                            std::vector<std::string> sides;
                            for (const std::string& side : itemTexts(*data))
                                sides.push_back(isDataset(data->items[sides.size()])
                                                    ? side
                                                    : filledIn("tf.data.Dataset.from_tensor_slices($)", side));
                            edit.replace(stage->name, "zip");
                            edit.replace(data->span, "(" + joined(sides) + ")");
                        });
    if (isScalar(*data))
        context.proposeWrap("Make it a list of one", *data, "[$]");
    for (std::size_t i = 0; i < data->items.size() && context.is({code::SliceSizesDiffer}); ++i)
        if (data->items[i].type && data->items[i].type->rank() == 2 && !itemTexts(*data).empty())
            context.propose(fmt::format("Transpose component {}", i), [data, i](Rewrite& edit) {
                std::vector<std::string> items = itemTexts(*data);
                items[i] = filledIn("tf.transpose($)", items[i]);
                edit.replace(data->span, "(" + joined(items) + ")");
            });
}

void joinedLanes(FixContext& context) {
    if (!context.atStage(Trait::Joins) || context.stage->inputs.size() < 2)
        return;
    const DatasetType* first = context.stage->inputs[0]->type.get();
    const DatasetType* second = context.stage->inputs[1]->type.get();
    if (!first || !second || first->element.structure != second->element.structure)
        return;
    for (const bool changesSecond : {true, false}) {
        const ElementType& own = (changesSecond ? second : first)->element;
        const ElementType& other = (changesSecond ? first : second)->element;
        std::vector<std::string> casts;
        bool loses = false;
        for (std::size_t i = 0; i < own.components.size(); ++i) {
            const DType from = own.components[i].dtype;
            const DType to = other.components[i].dtype;
            loses = loses || (isFloating(from) && !isFloating(to)) ||
                    (isInteger(from) && isInteger(to) && itemSize(to) < itemSize(from));
            casts.push_back(from == to ? "" : fmt::format("tf.cast($, {})", codeOf(to)));
        }
        if (!loses)
            context.propose(
                fmt::format("Cast the {} dataset to the dtypes of the other", changesSecond ? "second" : "first"),
                [stage = context.stage->inputs[changesSecond]->id, code = mappingOf(own, casts)](Rewrite& edit) {
                    edit.insertAfter(stage, "map", {{"map_func", code}});
                });
    }
}

} // namespace

void proposeForStages(FixContext& context) {
    if (context.call && context.call->operand("transformation_func"))
        context.propose("Use map, which calls the function for each element", [step = context.call](Rewrite& edit) {
            const Operand& function = *step->operand("transformation_func");
            edit.replace({step->span.source, step->name.begin, function.span.end},
                         fmt::format("map({}", function.span.text()));
        });
    if (!context.stage)
        return;
    droppedComponents(context);
    functionArguments(context);
    functionResults(context);
    nestedDatasets(context);
    slicedData(context);
    joinedLanes(context);
    callArguments(context);
    unbatching(context);
}

} // namespace shapescope::checks
