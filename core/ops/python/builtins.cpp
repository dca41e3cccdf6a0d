#include "core/base/utf8.h"
#include "core/ops/python/support.h"
#include "core/trace/plugins/libraries/library_names.h"
#include "core/trace/plugins/version1.h"

#include <algorithm>

// The builtins that ask about objects, and those that make classes work.

namespace shapescope::python {
namespace {

Value tensorLength(Call& call, const Value& value) {
    const Symbol& symbol = value.symbol();
    if (symbol.rank() == 0)
        throw Error(code::RankMismatch, "A scalar has no length").blaming(rankOf(0));
    if (call.tracer().isSymbolic(value) && !symbol.isEager() && !interpreterOf(call).isConverted(value))
        throw Error(code::TensorAsPythonValue, "len does not work on a traced tensor here")
            .helping("Use tf.shape(x)[0]");
    if (symbol.shape()[0].known())
        return Value::size(symbol.shape()[0]);
    if (!call.tracer().isSymbolic(value))
        throw unsupported("The length of data that is not at hand");
    if (symbol.kind() == TensorKind::Ragged)
        return call.use("RaggedTensor.nrows", {value, {"out_type", DType::Int32}});
    return call.use("Tensor.__getitem__", {call.use("tf.shape", {value}), 0});
}

Value datasetLength(Call& call, const Value& dataset) {
    if (interpreterOf(call).isConverted(dataset))
        return call.use("Dataset.cardinality", {dataset});
    const Index count = dataset.symbol().type().dataset->cardinality.declared;
    if (count < 0)
        throw Error(code::PythonError, "len needs a dataset of known length, but this one's is {}",
                    count == Cardinality::infinite ? "infinite" : "unknown");
    return count;
}

Value length(Call& call) {
    const Value& value = known(call, call[0]);
    if (value.isSequence())
        return Index{std::ssize(value.items())};
    if (value.isText())
        return value.is(Kind::Str) ? Index{characterCount(value.text())} : Index{std::ssize(value.text())};
    if (const auto set = value.as<Set>(); set || value.is(Kind::Dict))
        return Index{std::ssize((set ? set->table : value).entries())};
    if (value.hasSymbol())
        return value.isDataset() ? datasetLength(call, value) : tensorLength(call, value);
    if (auto own = stateOf(call).callMethod(call.argument(0), "__len__", {}, call.site()))
        return *own;
    if (value.is(Kind::Object) || value.is(Kind::Name))
        throw unsupported("The length of " + value.description());
    throw Error(code::PythonError, "This is {}, which has no length", value.description()).blaming(structureOf(0));
}

bool isInstance(Call& call, const Value& value, const Value& type) {
    if (type.isSequence())
        return std::ranges::any_of(type.items(), [&](const Value& each) { return isInstance(call, value, each); });
    const auto instance = value.as<Instance>();
    if (const auto own = known(call, type).as<UserClass>())
        return instance ? instance->type->derivesFrom(*own)
                        : value.is(Kind::Tuple) && !own->fields.empty() && value.fields() == own->fields;
    const bool isForeign = instance && !instance->type->foreignBase.empty();
    if (const auto answer = type.is(Kind::Name) && !isForeign ? isInstanceOf(value, type.text()) : std::nullopt)
        return *answer;
    throw unsupported("isinstance with " + type.repr());
}

/// Nothing if the object surely has no such attribute.
std::optional<Value> attributeIfAny(Call& call) {
    const Value& object = known(call, call[0]);
    const std::string name = known(call, call[1]).isText() ? call[1].text() : call.text(1);
    const std::optional<Value> found = stateOf(call).findAttribute(call.argument(0), name, call.site());
    const auto instance = object.as<Instance>();
    const bool isSure =
        instance ? instance->type->foreignBase.empty() : object.as<Fields>() || surelyLacks(object, name);
    if (found ? found->is(Kind::Name) && !interpreterOf(call).version1().findOp(found->text()) : !isSure)
        throw unsupported("Asking " + object.description() + " for " + name);
    return found;
}

TraceFunction binding(UserFunction::Binding binding) {
    return [binding](Call& call) {
        const auto function = call[0].as<UserFunction>();
        if (!function)
            throw unsupported(call.title() + " of " + call[0].description());
        const auto copy = std::make_shared<UserFunction>(*function);
        copy->binding = binding;
        return Value::object(copy);
    };
}

} // namespace

void defineBuiltins(const Definer& define) {
    define.tolerant("len", "obj", "The number of items, or a tensor's first size.", length);
    define.ignored("print pprint.pprint tf.print", "Prints nothing in Shapescope.");
    define.tolerant("isinstance", "obj, class_or_tuple", "Whether a value is of a class.",
                    [](Call& call) { return isInstance(call, known(call, call[0]), call[1]); });
    define.function("callable", "obj", "Whether a value can be called.",
                    [](Call& call) { return stateOf(call).isCallable(call[0]); });
    define.tolerant("type", "obj", "The class of a value.", [](Call& call) {
        if (const auto instance = known(call, call[0]).as<Instance>())
            return Value::object(instance->type);
        if (!isInstanceOf(call[0], call[0].typeName()))
            throw unsupported("The class of " + call[0].description());
        return Value::name(call[0].typeName());
    });
    define.tolerant("hasattr", "obj, name", "Whether an object has an attribute.",
                    [](Call& call) { return attributeIfAny(call).has_value(); });
    define.tolerant("getattr", "obj, name, default=None", "An attribute, by name.", [](Call& call) {
        if (call.wasPassed("default"))
            return attributeIfAny(call).value_or(call["default"]);
        known(call, call[1]);
        return stateOf(call).attribute(call.argument(0), call.text(1), call.site());
    });
    define.tolerant("setattr", "obj, name, value", "Sets an attribute, by name.", [](Call& call) {
        known(call, call[1]);
        stateOf(call).setAttribute(call[0], call.text(1), call[2], call.site());
        return Value();
    });
    define.function("super", "*args", "The parent class's side of an object.",
                    [](Call& call) { return stateOf(call).makeSuper(call.site().span); });
    define.function("staticmethod", "function", "A method without the object.", binding(UserFunction::Binding::Static));
    define.function("classmethod", "function", "A method of the class.", binding(UserFunction::Binding::Class));
    define.function("property functools.cached_property abc.abstractproperty", "fget",
                    "A method that reads as an attribute.", binding(UserFunction::Binding::Property));
    define.function("function.setter", "self, fset", "Gives a property its setter.", [](Call& call) {
        call[0].as<UserFunction>()->setter = call[1];
        return call[0];
    });
    define.function("bool", "x=False", "Python's truth of a value.",
                    [](Call& call) { return stateOf(call).truth(call[0], call.site().span); });
    define.function("str", "object='', encoding=None", "A value as text.", [](Call& call) {
        return call.has(1) && call[0].isText() ? Value(call[0].text()) : stateOf(call).text(call[0], call.site().span);
    });
    define.function("repr", "obj", "A value as Python writes it.",
                    [](Call& call) { return stateOf(call).formatted(call[0], 'r', "", call.site().span); });
    define.function("format", "value, format_spec=''", "A value as text, by a format.",
                    [](Call& call) { return stateOf(call).formatted(call[0], 0, call.text(1), call.site().span); });
    define.function("bytes", "source=b'', encoding=None", "Text or small numbers as bytes.", [](Call& call) {
        if (!call[0].isSequence() && !call[0].isText())
            throw unsupported("bytes of " + call[0].description());
        const std::vector<Index> numbers = call[0].isText() ? std::vector<Index>() : call.integers(0);
        return Value::bytes(call[0].isText() ? call[0].text() : std::string(numbers.begin(), numbers.end()));
    });
    define.function("slice", "start, stop=None, step=None", "What `start:stop:step` stands for.", [](Call& call) {
        return call.wasPassed(1) ? Value::slice(call[0], call[1], call[2]) : Value::slice({}, call[0], {});
    });
}

} // namespace shapescope::python
