#include "core/ops/keras/models/model.h"
#include "core/ops/python/support.h"
#include "core/trace/control_flow.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/python/objects.h"

#include <algorithm>

// Layers and models that the user writes as classes.

namespace shapescope::keras {
namespace {

using Kind = Value::Kind;

/// Keras's part of an instance of such a class.
class Subclass : public Model {
public:
    Subclass(Call& call, bool isModel) : Model(call, call[0].as<python::Instance>()->type->name), m_isModel(isModel) {
        owner = call[0];
    }

    std::string typeName() const override { return m_isModel ? "Model" : "Layer"; }
    std::vector<std::string_view> baseTypeNames() const override {
        return m_isModel ? Model::baseTypeNames() : std::vector<std::string_view>{"Layer"};
    }

    Values parts() const override {
        Values found = layers;
        for (const auto& [name, member] : owner.as<python::Instance>()->members->variables)
            for (const Value& leaf : name == "__base__" || !layers.empty() ? Values() : leavesOf(member))
                if (layerOf(leaf) && std::ranges::none_of(found, [&](const Value& one) { return one.identical(leaf); }))
                    found.push_back(leaf);
        if (layers.empty())
            std::ranges::sort(found, {}, [](const Value& layer) { return layerOf(layer)->number; });
        return found;
    }

    /// The user's own method, bound to the instance; None if the class has none.
    Value method(Call& call, std::string_view name) const {
        const bool isOwn = owner.as<python::Instance>()->type->find(name) != nullptr;
        return isOwn ? call.tracer().interpreter().attribute(owner, name, call.site()) : Value();
    }

private:
    bool m_isModel;
};

Subclass& subclassOf(const Call& call) {
    const auto layer = std::dynamic_pointer_cast<Subclass>(layerOf(call[0]));
    return layer ? *layer : throw unsupported(fmt::format("{} on {}", call.title(), call[0].description()));
}

TraceFunction newSubclass(bool isModel) {
    return [isModel](Call& call) {
        if (!call[0].as<python::Instance>())
            throw unsupported("A layer without a class");
        const auto layer = std::make_shared<Subclass>(call, isModel);
        layer->set("built", false);
        layer->set("dtype", "float32");
        layer->set("compute_dtype", "float32");
        Session::of(call).hasMasks |= call[0].as<python::Instance>()->type->find("compute_mask") != nullptr;
        if (isModel)
            Session::of(call).models.push_back(layer);
        return Value::object(layer);
    };
}

Value initialise(Call& call) {
    Subclass& layer = subclassOf(call);
    const Value& options = call["kwargs"];
    for (const char* name : {"name", "trainable"})
        if (const Value* given = options.find(name); given && !given->isNone())
            layer.set(name, *given);
    layer.set("kwargs", options);
    const Values& given = call["args"].items();
    const Value *inputs = given.size() > 1 ? given.data() : options.find("inputs"),
                *outputs = given.size() > 1 ? &given[1] : options.find("outputs");
    if (inputs && outputs && layer.typeName() == "Model")
        connect(call, layer, *inputs, *outputs);
    return {};
}

/// Arrays become tensors, and floats those of the layer.
Value autocast(Call& call, const Value& nest) {
    Values leaves = leavesOf(nest);
    if (std::ranges::none_of(leaves, &Value::hasSymbol))
        return nest;
    for (Value& leaf : leaves) {
        if (leaf.is(Kind::Array))
            leaf = toSymbol(call, leaf);
        if (leaf.hasSymbol() && leaf.symbol().dtype() == DType::Float64 && !subclassOf(call)["kwargs"].isNone() &&
            !subclassOf(call)["kwargs"].find("dtype"))
            leaf = call.use("tf.cast", {leaf, DType::Float32});
    }
    return withLeaves(nest, leaves);
}

/// Keras 3 gives `build` tuples, and Keras 2 gave it shapes, which can do all that those can.
Value shapesOf(const Value& nest) {
    Values leaves = leavesOf(nest);
    for (Value& leaf : leaves)
        leaf = leaf.hasSymbol() ? Value(leaf.symbol().shape()) : Value();
    return withLeaves(nest, leaves);
}

void buildOnce(Call& call, Subclass& layer, const Arguments& arguments) {
    const Value build = layer.method(call, "build");
    const auto& own = layer.owner.as<python::Instance>()->members->variables;
    const bool saysBuilt = own.contains("built") ? own.at("built").equals(true) : layer["built"].equals(true);
    if (!layer.isBuilt && !saysBuilt && !build.isNone() && !arguments.empty()) {
        const std::optional<FunctionInfo> info = call.tracer().interpreter().describeFunction(build);
        const std::size_t count = info ? std::min(info->parameters.size() - 1, arguments.size()) : 1;
        Arguments shapes;
        for (std::size_t i = 0; i < count && (i == 0 || arguments[i].keyword.empty()); ++i)
            shapes.emplace_back(shapesOf(arguments[i].value));
        const auto scope = Tracer::Scope::initialising(call.tracer());
        call.invoke(build, shapes);
    }
    layer.set("built", true);
}

Value applySubclass(Call& call) {
    Subclass& layer = subclassOf(call);
    if (layer.flaw)
        return *layer.flaw;
    layer.isUsed = true;
    Arguments arguments = python::forwarded(call);
    for (Argument& argument : arguments)
        argument.value = autocast(call, argument.value);
    const Value body = layer.method(call, "call");
    if (body.isNone() && (!layer.behaviour.apply || arguments.empty()))
        throw unsupported("A layer without a method call");
    if (body.isNone())
        return layer.behaviour.apply(call, {call, arguments[0].value});
    buildOnce(call, layer, arguments);
    // Keras passes `training` and `mask` to those that take them.
    const std::optional<FunctionInfo> info = call.tracer().interpreter().describeFunction(body);
    const std::vector<std::string> parameters = info ? info->parameters : std::vector<std::string>();
    const auto positional = std::ranges::count(arguments, "", &Argument::keyword);
    for (const char* name : {"training", "mask"}) {
        const auto parameter = std::ranges::find(parameters, name);
        const bool isPassed = std::ranges::count(arguments, name, &Argument::keyword) > 0;
        if (parameter == parameters.end() && std::ranges::count(parameters, "kwargs") == 0)
            std::erase_if(arguments, [&](const Argument& argument) { return argument.keyword == name; });
        else if (parameter != parameters.end() && parameter - parameters.begin() > positional && !isPassed)
            arguments.emplace_back(name, name == std::string_view("training") ? Value(true) : Value());
    }
    return call.invoke(body, arguments);
}

Value addWeight(Call& call) {
    Layer& layer = selfOf(call);
    // The name came first until Keras 3.
    Value shape = call["kwargs"].find("shape") ? *call["kwargs"].find("shape") : Value::tuple({});
    for (const Value& given : call["args"].items())
        if (given.isSequence() || given.is(Kind::Shape) || given.is(Kind::Opaque))
            shape = given;
    if (const Value* opaque = shape.findOpaque())
        throw NeedsOpaque(*opaque);
    const TensorType type{layerDType(call), shape.isNone() ? StaticShape() : toStaticShape(shape)};
    const Value* trainable = call["kwargs"].find("trainable");
    layer.weights.push_back({"weight", type.shape, !trainable || !trainable->equals(false)});
    const auto scope = Tracer::Scope::initialising(call.tracer());
    return emitWithoutValues(call, {}, {type})[0];
}

Value buildLayer(Call& call) {
    const auto layer = std::dynamic_pointer_cast<Subclass>(layerOf(call[0]));
    if (layer)
        layer->set("built", true);
    return {};
}

} // namespace

void defineSubclasses(const Definer& define) {
    define.modelling("Layer.__new__", "instance", "Keras's part of an instance of a subclass.", newSubclass(false));
    define.modelling("Model.__new__", "instance", "Keras's part of an instance of a subclass.", newSubclass(true));
    define.modelling("Layer.__init__", "self, *args, **kwargs", "Takes the name and the other options.", initialise);
    define.function("Layer.__call__", "self, *args, **kwargs", "Builds the layer if need be, and applies its call.",
                    [](Call& call) { return tracking(call, [&] { return applySubclass(call); }); });
    define.modelling("Layer.build", "self, input_shape=None", "Marks the layer as built.", buildLayer);
    define.as(OpKind::Weight)
        .modelling("Layer.add_weight Layer.add_variable", "self, *args, **kwargs", "A weight of that shape.",
                   addWeight);
    define.modelling("Layer.add_loss", "self, loss, **kwargs", "Adds to the loss of the model.", [](Call& call) {
        Session::of(call).hasAddedLoss = true;
        return Value();
    });
}

} // namespace shapescope::keras
