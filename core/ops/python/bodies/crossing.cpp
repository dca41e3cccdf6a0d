#include "core/ops/python/bodies/crossing.h"

#include "core/ops/python/bodies/host.h"
#include "core/ops/python/support.h"
#include "core/trace/plugins/bodies.h"

namespace shapescope::python {
namespace {

Symbol symbolOf(const Value& value) {
    if (const Value* opaque = value.findOpaque())
        throw Error(code::Unsupported, opaque->opaque().reason);
    return value.symbol();
}

/// As np.asarray reads it.
Symbol asArraySymbol(Interpreter& interpreter, const Value& value) {
    return symbolOf(value.hasSymbol() ? value : interpreter.call(Value::name("np.asarray"), {value}, {}));
}

Tensor tensorOf(const Symbol& symbol) {
    if (!symbol.constant())
        throw Error(code::Unsupported, "the values that it gives are not known");
    return *symbol.constant();
}

/// An error of `read` is one about the value at `place`.
std::vector<Tensor> readAt(const Span& place, const std::function<std::vector<Tensor>()>& read) {
    try {
        return read();
    } catch (const Error& error) {
        throw Misfit(error, place);
    }
}

std::vector<Tensor> resultsOf(Interpreter& interpreter, const Value& returned, const std::vector<TensorType>& types,
                              Passing passing) {
    if (const Value* opaque = returned.findOpaque())
        throw Error(code::Unsupported, opaque->opaque().reason);
    Values values = returned.isSequence() ? returned.items() : returned.isNone() ? Values() : Values{returned};
    if (passing == Passing::Tensors && values.size() > types.size())
        values.resize(types.size());
    if (values.size() != types.size() && !types.empty())
        throw Error(code::StructureMismatch, "The function returns {}, but Tout declares {}",
                    counted(std::ssize(values), "value"), types.size());
    std::vector<Tensor> tensors;
    for (std::size_t i = 0; i < types.size(); ++i) {
        const Value& value = values[i];
        const Symbol symbol =
            passing == Passing::Arrays ? asArraySymbol(interpreter, value)
            : value.is(Kind::Tensor)
                ? value.symbol()
                : symbolOf(interpreter.call(Value::name("tf.convert_to_tensor"), {value, types[i].dtype}, {}));
        if (symbol.kind() != types[i].kind || (!types[i].isDense() && !types[i].admits(tensorOf(symbol))))
            throw unsupported("Returning " + value.description() + " for " + types[i].text());
        if (symbol.dtype() != types[i].dtype)
            throw Error(code::DTypeMismatch, "The function returns {} where Tout declares {}", nameOf(symbol.dtype()),
                        nameOf(types[i].dtype))
                .helping("Convert the result before it is returned, or declare the dtype that it has");
        tensors.push_back(tensorOf(symbol));
    }
    return tensors;
}

/// False unless the item is nested as `structure` is, as far as that goes.
bool collectYielded(const Structure& structure, const Value& item, Values& leaves) {
    if (structure.kind == Structure::Kind::Leaf) {
        leaves.push_back(item);
        return true;
    }
    const bool isDict = structure.kind == Structure::Kind::Dict;
    if (!isDict && structure.kind != Structure::Kind::Tuple)
        throw unsupported("A generator that declares None");
    if (!item.is(isDict ? Kind::Dict : Kind::Tuple) ||
        (isDict ? item.entries().size() : item.items().size()) != structure.items.size())
        return false;
    for (std::size_t i = 0; i < structure.items.size(); ++i) {
        const Value* part = !isDict                 ? &item.items()[i]
                            : structure.integerKeys ? item.find(Index{std::stoll(structure.keys[i])})
                                                    : item.find(structure.keys[i]);
        if (!part || !collectYielded(structure.items[i], *part, leaves))
            return false;
    }
    return true;
}

Tensor yieldedTensor(Interpreter& interpreter, const Value& leaf, const TensorType& type) {
    if (leaf.is(Kind::Dict))
        throw Error(code::StructureMismatch, "The generator yields a dict where it declares {}", type.text());
    const Symbol symbol = asArraySymbol(interpreter, leaf);
    const bool isText = symbol.dtype() == DType::String;
    if (symbol.kind() != type.kind || (!type.isDense() && !type.admits(tensorOf(symbol))) ||
        (isText != (type.dtype == DType::String) && symbol.shape().count() != 0))
        throw unsupported("Yielding " + leaf.description() + " for " + type.text());
    if (!type.isDense())
        return tensorOf(symbol);
    if (!type.shape.compatibleWith(symbol.shape()))
        throw Error(code::ShapeMismatch, "The generator yields the shape {} where it declares {}",
                    symbol.shape().text(), type.shape.text());
    const Tensor tensor = tensorOf(symbol);
    return tensor.size() == 0 ? Tensor::allocate(type.dtype, tensor.shape()) : castTo(tensor, type.dtype);
}

} // namespace

Arguments asArrayArguments(std::span<const Tensor> tensors) {
    Arguments arguments;
    for (const Tensor& tensor : tensors) {
        if (tensor.dtype() == DType::Variant || (tensor.dtype() == DType::String && tensor.rank() > 0))
            throw unsupported("An array of bytes or of objects as an argument");
        arguments.emplace_back(tensor.dtype() == DType::String ? Value::bytes(std::string(tensor.stringAt()))
                                                               : Value::array(Symbol::of(tensor)));
    }
    return arguments;
}

ElementReader elementReader(ElementType type) {
    return [type = std::move(type)](Interpreter& interpreter, const Value& item) {
        if (const Value* opaque = item.findOpaque())
            throw Error(code::Unsupported, opaque->opaque().reason);
        Values leaves;
        if (!collectYielded(type.structure, item, leaves))
            throw Error(code::StructureMismatch, "The generator yields {}, but declares {}", item.description(),
                        type.text())
                .helping(item.is(Kind::List) ? "A list counts as one value here: yield a tuple" : "");
        std::vector<Tensor> components;
        for (std::size_t i = 0; i < leaves.size(); ++i)
            components.push_back(yieldedTensor(interpreter, leaves[i], type.components[i]));
        return components;
    };
}

MultiKernel callingKernel(Call& call, const Value& function, std::vector<TensorType> results, Passing passing) {
    const BodyPtr body = BodyHost::add(call, function, BodyHost::Use::Called, call.site().span);
    return [body, results = std::move(results), passing](Frame& in) {
        const std::vector<Tensor> given = in.rest();
        std::vector<Tensor> outputs;
        const auto work = [&](Interpreter& interpreter, const Value& own, const BodyNature& nature) {
            if (nature.isStateful)
                throw Error(code::Unsupported, "it may change what its later calls see, or draws seeded numbers");
            Arguments arguments = passing == Passing::Arrays ? asArrayArguments(given) : Arguments();
            for (std::size_t i = arguments.size(); i < given.size(); ++i)
                arguments.emplace_back(Symbol::of(given[i]));
            const Value returned = interpreter.call(own, arguments, {});
            interpreter.bodies().confirm();
            if (interpreter.bodies().hasDrawnElsewhere())
                throw Error(code::Unsupported, "it draws from other generators than np.random and random");
            const Span place =
                returned.made ? returned.made : interpreter.describeFunction(own).value_or(FunctionInfo()).definition;
            outputs = readAt(place, [&] { return resultsOf(interpreter, returned, results, passing); });
        };
        const std::scoped_lock lock(body->turn);
        body->attempt([&] {
            const std::shared_ptr<Replica> replica = body->lease();
            try {
                replica->start(body->task(mixed(in.environment().seed, in.execution().key), work),
                               in.environment().cancel);
            } catch (const Error& error) {
                // What was not followed may have tainted the replica's variables.
                if (error.code != code::Unsupported)
                    body->giveBack(replica);
                throw;
            }
            body->giveBack(replica);
        });
        for (int i = 0; i < std::ssize(outputs); ++i)
            in.set(i, std::move(outputs[i]));
    };
}

} // namespace shapescope::python
