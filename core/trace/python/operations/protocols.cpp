#include "core/base/text.h"
#include "core/trace/python/characters.h"
#include "core/trace/python/runtime.h"

// Truth, iteration and hashing.

namespace shapescope::python {

Value Operations::truth(const Value& value, const Span& span) {
    if (value.is(Kind::Opaque) || value.taint())
        return value.taint() ? *value.taint() : value;
    if (value.isNumber())
        return value.real() != 0;
    if (value.isText())
        return !value.text().empty();
    if (value.isSequence())
        return !value.items().empty();
    if (value.is(Kind::Dict))
        return !value.entries().empty();
    if (value.is(Kind::Shape))
        return value.shape().hasRank();
    if (const auto set = value.as<Set>())
        return truth(set->table, span);
    if (value.as<Instance>())
        for (const std::string_view method : {"__bool__", "__len__"})
            if (const auto answer = callMethod(value, method, {}, {span, span}))
                return truth(*answer, span);
    if (!value.hasSymbol() || value.isDataset() || value.symbol().kind() == TensorKind::Sparse)
        return !value.isNone();
    return m_runtime.tensors().truth(value, span);
}

Iterator::Contents Operations::contents(const Value& iterable, const Span& span, std::size_t most) {
    const CallSite site{span, span};
    if (iterable.is(Kind::Opaque) || iterable.taint())
        return {{}, iterable.taint() ? *iterable.taint() : iterable};
    if (const auto iterator = iterable.as<Iterator>())
        return iterator->take(most);
    if (iterable.hasSymbol() && !iterable.isDataset())
        return m_runtime.tensors().rows(iterable, span, most);
    Values items;
    if (iterable.isSequence()) {
        items = iterable.items();
    } else if (iterable.is(Kind::Dict)) {
        for (const auto& entry : iterable.entries())
            items.push_back(entry.first);
    } else if (const auto set = iterable.as<Set>()) {
        items = set->items();
    } else if (iterable.isText()) {
        if (iterable.text().size() > 5 * maxItems)
            return {{}, unknown(span, "This text is too long to go through")};
        items = charactersOf(iterable);
    } else if (const auto iterator = callMethod({iterable, span}, "__iter__", {}, site);
               iterator && !iterator->as<Instance>()) {
        return contents(*iterator, span, most);
    } else if (iterable.is(Kind::Object) || iterable.is(Kind::Name) || iterable.isDataset()) {
        return {{},
                m_runtime.taint.sharing(
                    unknown(span, "Going through " + iterable.description() + " in Python is not supported"),
                    partsOf(iterable))};
    } else {
        fail(span,
             Error(code::PythonError, "This is {}, which has no items", iterable.description())
                 .blaming(structureOf("value")),
             {{"value", iterable, span}});
    }
    spend(std::ssize(items) / 8);
    return {std::move(items)};
}

Values Operations::iterate(const Value& iterable, const Span& span) {
    auto [items, rest] = contents(iterable, span);
    if (rest)
        m_runtime.faults.giveUp(*rest);
    return std::move(items);
}

Value Operations::hashable(const Argument& key) {
    const Value& value = key.value;
    if (const Value* opaque = value.findOpaque())
        return *opaque;
    const Arguments operands{{"key", value, key.span}};
    if (value.is(Kind::Tensor) || (value.is(Kind::Array) && value.symbol().rank() == 0))
        return m_runtime.tensors().key(key);
    if (value.is(Kind::List) || value.is(Kind::Dict) || value.is(Kind::Array))
        fail(key.span, Error(code::PythonError, "A key cannot be {}", value.description()).blaming(structureOf("key")),
             operands);
    return value;
}

} // namespace shapescope::python
