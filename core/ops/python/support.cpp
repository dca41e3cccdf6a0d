#include "core/ops/python/support.h"

namespace shapescope::python {

const Value& known(const Call& call, const Value& value) {
    if (value.is(Kind::Opaque))
        stateOf(call).fail(value.opaque().span, Error(code::Unsupported, value.opaque().reason));
    return value;
}

Values itemsOf(const Call& call, const Value& iterable) {
    return stateOf(call).iterate(iterable, call.site().span);
}

bool holds(const Call& call, const Value& condition) {
    return known(call, stateOf(call).truth(condition, call.site().span)).equals(true);
}

void countInto(const Call& call, const Value& counts, const Value& items) {
    for (const Value& item : itemsOf(call, items)) {
        const Value key = known(call, stateOf(call).hashable(item));
        const Value more = items.is(Kind::Dict) ? *items.find(key) : Value(1);
        const Value* count = counts.find(key);
        counts.set(key, count ? stateOf(call).binary(syntax::BinaryOperator::Add, *count, more, call.site()) : more);
        stateOf(call).spend(std::ssize(counts.entries()) / 256);
        if (counts.entries().size() > maxYields)
            throw unsupported("Counting more than " + counted(maxYields, "different item"));
    }
}

std::string pythonText(const Call& call, const Value& path) {
    if (path.typeName() == "Path")
        return (*path.as<Fields>())["_text"].text();
    if (path.is(Kind::Tensor))
        throw Error(code::TensorAsPythonValue, "{} needs Python text, but gets a tensor, {}", call.title(),
                    path.description())
            .helping("Use tf.strings and tf.io on tensors, or move this code into tf.py_function");
    const Value plain = plainValue(known(call, path));
    if (!plain.isText())
        throw Error(code::PythonError, "{} needs text, but gets {}", call.title(), path.description());
    return plain.text();
}

Arguments forwarded(const Call& call) {
    Arguments arguments(call["args"].items().begin(), call["args"].items().end());
    for (const auto& [key, value] : call["kwargs"].entries())
        arguments.emplace_back(key.text(), value);
    return arguments;
}

} // namespace shapescope::python
