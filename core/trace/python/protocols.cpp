#include "core/base/text.h"
#include "core/trace/arrays/array.h"
#include "core/trace/convert.h"
#include "core/trace/python/characters.h"
#include "core/trace/python/state.h"

// Truth, iteration and hashing.

namespace shapescope {

using namespace python;

Value Interpreter::State::truth(const Value& value, const Span& span) {
    if (value.is(Kind::Opaque))
        return value;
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

    const Symbol& symbol = value.symbol();
    const Arguments operands{{"condition", value, span}};
    if (isSymbolic(value) && !symbol.isEager())
        fail(span,
             Error(code::TensorAsBool, "Python needs true or false here, but a traced tensor has no value yet")
                 .helping("Use tf.cond, tf.where or tf.logical_and, which decide while running"),
             operands);
    if (symbol.shape().count().value_or(1) > 1)
        fail(span,
             Error(code::TensorAsBool, "A condition must be one true or false, but this one has the shape {}",
                   symbol.shape().text())
                 .blaming(rankOf("condition")),
             operands);
    const Tensor* constant = symbol.constant();
    if (!constant || constant->dtype() == DType::Variant)
        return unknown(span, "This depends on data that is not at hand");
    return constant->size() == 1 && truth(toPython(constant->reshaped({})), span).equals(true);
}

Iterator::Contents Interpreter::State::contents(const Value& iterable, const Span& span, std::size_t most) {
    const CallSite site{span, span};
    if (iterable.is(Kind::Opaque))
        return {{}, iterable};
    if (const auto iterator = iterable.as<Iterator>())
        return iterator->take(most);
    if (iterable.hasSymbol() && !iterable.isDataset())
        return rowsOf(iterable, span, most);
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
        return {{}, unknown(span, "Going through " + iterable.description() + " in Python is not supported")};
    } else {
        fail(span,
             Error(code::PythonError, "This is {}, which has no items", iterable.description())
                 .blaming(structureOf("value")),
             {{"value", iterable, span}});
    }
    spend(std::ssize(items) / 8);
    return {std::move(items)};
}

Iterator::Contents Interpreter::State::rowsOf(const Value& tensor, const Span& span, std::size_t most) {
    const Symbol& symbol = tensor.symbol();
    const Arguments operands{{"value", tensor, span}};
    if (isSymbolic(tensor) && symbol.kind() == TensorKind::Dense)
        fail(span,
             Error(code::TensorAsPythonValue, "Python cannot unpack or go through a traced tensor, here {}",
                   symbol.type().text())
                 .helping("Take its items by index, or use tf.unstack")
                 .blaming(structureOf("value")),
             operands);
    if (symbol.rank() == 0)
        fail(span, Error(code::RankMismatch, "A scalar has no items to go through").blaming(rankOf("value")), operands);
    const Index length = symbol.shape()[0].size;
    const bool hasValues = symbol.kind() == TensorKind::Dense && symbol.isConstant();
    if (length < 0 || isSymbolic(tensor) ||
        length > static_cast<Index>(hasValues ? maxItems : maxTurnsWithUnknownCalls))
        return {{}, unknown(span, "Going through " + tensor.description() + " in Python is not supported")};
    Values rows;
    for (Index i = 0; i < length && rows.size() < most; ++i) {
        if (!hasValues)
            rows.push_back(item({tensor, span}, i, {span, span}));
        else if (tensor.is(Kind::Tensor))
            rows.emplace_back(Symbol::of(symbol.constant()->row(i)));
        else
            rows.push_back(tensor.array().row(i));
    }
    spend(std::ssize(rows));
    return {std::move(rows)};
}

Values Interpreter::State::iterate(const Value& iterable, const Span& span) {
    auto [items, rest] = contents(iterable, span);
    if (rest)
        fail(rest->opaque().span, Error(code::Unsupported, rest->opaque().reason));
    return std::move(items);
}

Value Interpreter::State::hashable(const Argument& key) {
    const Value& value = key.value;
    if (const Value* opaque = value.findOpaque())
        return *opaque;
    const Arguments operands{{"key", value, key.span}};
    if (value.is(Kind::Tensor) && comparesTensors && (m_tracer.isEager() || m_tracer.inFunction()))
        fail(
            key.span,
            Error(code::TensorAsKey, "A tensor cannot be the key of a Python dict, since it has no value while tracing")
                .helping("Look it up in a tf.lookup.StaticHashTable"),
            operands);
    if (value.is(Kind::Array) && value.symbol().rank() == 0)
        return value.symbol().constant() ? plainValue(value)
                                         : unknown(key.span, "This depends on data that is not at hand");
    if (value.is(Kind::List) || value.is(Kind::Dict) || value.is(Kind::Array))
        fail(key.span, Error(code::PythonError, "A key cannot be {}", value.description()).blaming(structureOf("key")),
             operands);
    return value;
}

} // namespace shapescope
