#include "core/base/text.h"
#include "core/ops/keras/layers/layer_call.h"
#include "core/ops/keras/models/model.h"
#include "core/trace/control_flow.h"
#include "core/trace/interpreter.h"

#include <algorithm>

// Layers that make one tensor of several.

namespace shapescope::keras {
namespace {

/// `axis` and `otherAxis` are -1 if the ranks are at fault.
Error mismatch(const LayerCall& use, const std::vector<Symbol>& all, std::string_view need, int item, int axis,
               int other, int otherAxis) {
    return use
        .error(fmt::format("needs {}, but gets {} and {}", need, all[other].shape().text(), all[item].shape().text()))
        .blaming(axis < 0 ? rankOf(1, item) : axisOf(1, axis, item))
        .blaming(axis < 0 ? rankOf(1, other) : axisOf(1, otherAxis, other));
}

Symbol merged(const LayerCall& use, const std::vector<Symbol>& all, StaticShape shape) {
    const bool isShared = std::ranges::count(all, all[0].dtype(), &Symbol::dtype) == std::ssize(all);
    return isShared ? use.moved(all, std::move(shape)) : use.result(all, std::move(shape));
}

/// The batch axes meet, and the others broadcast from the end.
Value mergeItems(const LayerCall& use) {
    const std::vector<Symbol> all = use.inputs();
    if (use.layer.className == "Subtract" && all.size() != 2)
        throw use.error(fmt::format("needs 2 tensors, but gets {}", all.size())).blaming(structureOf(1));
    const int rank = std::ranges::max(all, {}, &Symbol::rank).rank();
    std::vector<Dim> dims;
    for (int axis = 0; axis < rank; ++axis) {
        const auto axisIn = [&](int item) { return axis == 0 ? 0 : axis - rank + all[item].rank(); };
        const auto sizeIn = [&](int item) { return all[item].shape()[axisIn(item)]; };
        const auto weightOf = [&](int item) { return sizeIn(item).is(1) ? 0 : sizeIn(item).known() ? 2 : 1; };
        int chosen = -1;
        for (int item = 0; item < std::ssize(all); ++item) {
            if (all[item].rank() == 0 || (axis > 0 && axisIn(item) < 1))
                continue;
            if (chosen >= 0 && weightOf(chosen) == 2 && weightOf(item) == 2 && !sizeIn(item).sameAs(sizeIn(chosen)))
                throw mismatch(use, all, "tensors of one shape", item, axisIn(item), chosen, axisIn(chosen));
            if (chosen < 0 || weightOf(item) > weightOf(chosen))
                chosen = item;
        }
        dims.push_back(sizeIn(chosen));
    }
    return merged(use, all, dims);
}

ShapeRule concatenating(Index along) {
    return [along](const LayerCall& use) {
        const std::vector<Symbol> all = use.inputs();
        const int joined = use.axis(all[0], along);
        StaticShape shape = all[0].shape();
        std::vector<int> sources(shape.rank());
        std::vector<Dim> lengths;
        for (int item = 0; item < std::ssize(all); ++item) {
            if (all[item].rank() != shape.rank())
                throw mismatch(use, all, "tensors of one rank", item, -1, 0, -1);
            lengths.push_back(all[item].shape()[joined]);
            for (int axis = 0; axis < shape.rank(); ++axis) {
                const Dim size = all[item].shape()[axis];
                if (axis != joined && !size.compatibleWith(shape[axis]))
                    throw mismatch(use, all, fmt::format("shapes that differ only along axis {}", joined), item, axis,
                                   sources[axis], axis);
                if (!shape[axis].known() && size.known()) {
                    shape.dims()[axis] = size;
                    sources[axis] = item;
                }
            }
        }
        return merged(use, all, shape.replaced(joined, sumOf(lengths)));
    };
}

ShapeRule dotting(const std::vector<Index>& axes) {
    if (axes.empty() || axes.size() > 2)
        throw Error(code::ModelSetup, "Dot needs one axis, or one for each of its two tensors");
    return [axes](const LayerCall& use) {
        const std::vector<Symbol> all = use.inputs();
        if (all.size() != 2)
            throw use.error(fmt::format("needs 2 tensors, but gets {}", all.size())).blaming(structureOf(1));
        const int first = use.axis(all[0], axes.front()), second = use.axis(all[1], axes.back());
        if (first == 0 || second == 0)
            throw use.error("cannot sum over the batch axis").blaming(rankOf(1, first == 0 ? 0 : 1));
        if (!all[0].shape()[first].compatibleWith(all[1].shape()[second]))
            throw mismatch(use, all, fmt::format("equal sizes along axes {} and {}", first, second), 1, second, 0,
                           first);
        const StaticShape shape = all[0].shape().removed(first) + all[1].shape().removed(second).slice(1);
        return merged(use, all, shape.rank() == 1 ? shape.inserted(1, 1) : shape);
    };
}

/// Makes the layer of that class from all but the first argument, and calls it on that.
Value mergeAtOnce(Call& call, const std::string& type) {
    Arguments options;
    for (const Argument& argument : call.arguments())
        if (argument.keyword != "inputs" && argument.keyword != "kwargs")
            options.push_back(argument);
    for (const auto& [key, value] : call["kwargs"].entries())
        options.emplace_back(key.text(), value);
    Tracer& tracer = call.tracer();
    const Value layer = tracer.call(*tracer.registry().find("tf.keras.layers." + type), options, call.site());
    return tracer.interpreter().call(layer, {{call["inputs"], call.argument("inputs").span}}, call.site());
}

/// The layer that stands for the `mode` of a merge in Keras 1.
Value oldMergeLayer(Call& call) {
    constexpr std::pair<const char*, const char*> classes[] = {
        {"sum", "Add"},     {"mul", "Multiply"},       {"ave", "Average"},
        {"max", "Maximum"}, {"concat", "Concatenate"}, {"dot", "Dot"}};
    const auto found = std::ranges::find_if(classes, [&](const auto& one) { return call["mode"].equals(one.first); });
    if (found == std::end(classes))
        throw unsupported("A merge of Keras 1 by " + call["mode"].repr());
    Arguments options{{"name", call["name"]}};
    if (call["mode"].equals("concat") || call["mode"].equals("dot"))
        options.insert(options.begin(), call[call["mode"].equals("dot") ? "dot_axes" : "concat_axis"]);
    Tracer& tracer = call.tracer();
    return tracer.call(*tracer.registry().find(std::string("tf.keras.layers.") + found->second), options, call.site());
}

/// Given models, it is one whose inputs are all of theirs.
Value mergeModels(Call& call) {
    const Value layer = oldMergeLayer(call);
    if (!call.has("layers"))
        return layer;
    Values inputs, outputs;
    for (const Value& branch : leavesOf(call["layers"])) {
        const ModelPtr model = modelOf(branch);
        if (!model || model->flaw || model->outputs.isNone())
            throw unsupported("A Merge of models whose inputs are not known");
        for (const Value& input : leavesOf(model->inputs))
            if (std::ranges::none_of(inputs, [&](const Value& one) { return one.identical(input); }))
                inputs.push_back(input);
        outputs.push_back(model->outputs);
    }
    const Value output = call.tracer().interpreter().call(layer, {Value::list(outputs)}, call.site());
    return makeFunctional(call, Value::list(inputs), output);
}

void defineMerge(const Definer& define, const std::string& type, const std::string& parameters, std::string_view help,
                 std::function<ShapeRule(Call&)> construct) {
    defineRule(define.as(OpKind::Layer), type, parameters, help, std::move(construct));
    define.modelling("tf.keras.layers." + lowered(type),
                     fmt::format("inputs, {}{}**kwargs", parameters, parameters.empty() ? "" : ", "), help,
                     [type](Call& call) { return mergeAtOnce(call, type); });
}

} // namespace

void defineMerging(const Definer& define) {
    for (const char* type : {"Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum"})
        defineMerge(define, type, "", "Merges a list of tensors item by item.", [](Call&) { return mergeItems; });
    defineMerge(define, "Concatenate", "axis=-1", "Joins a list of tensors along an axis.", [](Call& call) {
        if (call["axis"].isSequence())
            throw Error(code::ModelSetup, "Concatenate takes an axis, and its tensors only when it is called")
                .helping("Write Concatenate()([a, b]), or concatenate([a, b])")
                .blaming(valueOf("axis"));
        return concatenating(call.integer("axis"));
    });
    defineMerge(define, "Dot", "axes, normalize=False", "The dot products of the examples of two tensors.",
                [](Call& call) { return dotting(call.integers("axes")); });
    const std::string old = "mode='sum', concat_axis=-1, dot_axes=-1, output_shape=None, name=None";
    define.modelling("tf.keras.layers.Merge", "layers=None, " + old, "Merges models, as Keras 1 did.", mergeModels);
    define.modelling("tf.keras.layers.merge", "inputs, " + old, "Merges tensors, as Keras 1 did.", [](Call& call) {
        return call.tracer().interpreter().call(oldMergeLayer(call), {{call[0], call.argument(0).span}}, call.site());
    });
}

} // namespace shapescope::keras
