#include "core/base/temporarily.h"
#include "core/ops/keras/models/model.h"
#include "core/trace/control_flow.h"
#include "core/trace/interpreter.h"
#include "core/trace/python/objects.h"

#include <algorithm>

// What every layer has: a name, weights, and a record of its calls.

namespace shapescope::keras {
namespace {

/// As a parameter, or among the keywords; None if it was not passed.
Value optionOf(const Call& call, const char* name) {
    for (const Argument& argument : call.arguments()) {
        if (argument.keyword == name)
            return argument.value;
        if (const Value* found = argument.keyword == "kwargs" ? argument.value.find(name) : nullptr)
            return *found;
    }
    return {};
}

void noteCall(Call& call, const Value& result, std::optional<Fault> failure) {
    constexpr std::size_t mostCalls = 10'000;
    std::vector<EndedCall>& calls = Session::of(call).calls;
    if (calls.size() >= mostCalls && !failure)
        return;
    calls.push_back({layerOf(call[0]), call.step(), {}, std::move(failure)});
    for (const Value& leaf : leavesOf(result))
        if (leaf.is(Value::Kind::Tensor) && leaf.symbol().type().maker)
            calls.back().makers.push_back(leaf.symbol().type().maker);
}

/// Throws `unsupported` for a fault that may only show what is not modelled.
void requireProof(const Session& session, const Fault& fault) {
    const auto mentions = [&](const char* word) { return fault.message.find(word) != std::string::npos; };
    if (session.hasMasks && mentions("None"))
        throw unsupported("Code that needs the mask of a layer");
    if (session.hasOtherFloats && mentions("float32") && (mentions("float16") || mentions("float64")))
        throw unsupported("Code that needs the floats of a dtype policy");
}

} // namespace

Layer::Layer(Call& call, const std::string& type)
    : Fields(type, {}), number(Session::of(call).nextNumber()), className(type), m_construction(call.step()) {
    const Value name = optionOf(call, "name"), trainable = optionOf(call, "trainable");
    set("name", name.isText() ? name : Value(Session::of(call).nameFor(type)));
    set("trainable", trainable.isNone() ? Value(true) : trainable);
}

bool Layer::setAttribute(std::string_view name, const Value& value) {
    set(name == "_name" ? "name" : name, value);
    return true;
}

std::string Layer::name() const {
    const Value given = (*this)["name"];
    return given.isText() ? given.text() : className;
}

void Layer::addWeight(std::string name, StaticShape shape, bool isTrainable) {
    if (!isBuilt && std::ranges::count(weights, name, &Weight::name) == 0)
        weights.push_back({std::move(name), std::move(shape), isTrainable});
}

Dim Layer::builtSize(const ParameterRef& parameter, const Symbol& input, int axis, int item) {
    const Dim given = input.shape()[axis];
    Dim& built = m_builtSizes[fmt::format("{} {} {} {}", parameter.name, parameter.position, axis, item)];
    if (!built.known())
        built = given;
    if (built.compatibleWith(given))
        return built;
    throw Error(code::LayerInput, "{} was built for {} along {}, but gets {}", className, built.size,
                axis == -1 ? "its last axis" : fmt::format("axis {}", axis), input.shape().text())
        .blaming(axisOf(parameter, axis < 0 ? axis + input.rank() : axis, item));
}

LayerPtr layerOf(const Value& value) {
    const auto instance = value.as<python::Instance>();
    return instance && instance->base() ? instance->base()->as<Layer>() : value.as<Layer>();
}

ModelPtr modelOf(const Value& value) {
    const LayerPtr layer = layerOf(value);
    return layer && layer->baseTypeNames().front() == "Model" ? std::static_pointer_cast<Model>(layer) : nullptr;
}

Layer& selfOf(const Call& call) {
    const LayerPtr layer = layerOf(call[0]);
    if (!layer)
        throw unsupported(fmt::format("{} on {}", call.title(), call[0].description()));
    return *layer;
}

Value callLayer(Call& call, const Value& layer, Arguments arguments) {
    const LayerPtr own = layerOf(layer);
    const CallSite site = own && own->site().span ? own->site() : call.site();
    for (Argument& argument : arguments)
        argument.span = {};
    return call.tracer().interpreter().call(layer, arguments, site);
}

Value tracking(Call& call, const std::function<Value()>& body) {
    Layer& layer = selfOf(call);
    const auto note = [&](const Error& error, const Span& span) {
        if (error.code == code::Unsupported || error.code == code::PythonError || error.code == code::UnknownName)
            return;
        layer.hasFailed = true;
        Session::of(call).failures.push_back(span);
    };
    Session& session = Session::of(call);
    if (session.depth == 0 && call.tracer().stage() == 0 && modelOf(call[0]))
        noteDirectFeed(call);
    const Temporarily nested(session.depth, session.depth + 1);
    try {
        Value result = body();
        if (!std::exchange(layer.isBuilt, true) || layer.firstResult.findOpaque())
            layer.firstResult = result;
        noteCall(call, result, std::nullopt);
        return result;
    } catch (const Fault& fault) {
        requireProof(session, fault);
        note(fault, fault.span);
        noteCall(call, {}, fault);
        throw;
    } catch (const Error& error) {
        note(error, call.site().span);
        noteCall(call, {}, Fault(error, call.step()));
        throw;
    }
}

void defineModels(const Definer& define) {
    defineInputs(define);
    defineFunctional(define);
    defineSequential(define);
    defineSubclasses(define);
    defineMembers(define);
    defineStoredModels(define);
    defineTraining(define);
}

} // namespace shapescope::keras
