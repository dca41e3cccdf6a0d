#include "core/base/text.h"
#include "core/trace/python/characters.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

// Subscripts.

namespace shapescope::python {

/// The key as an integer, which may be negative.
Index Operations::position(const Argument& key, const Argument& object) {
    const Value& value = key.value;
    const Arguments operands{{"index", value, key.span}, {"object", object.value, object.span}};
    const Value plain = value.hasSymbol() ? m_runtime.tensors().index(key, object) : value;
    if (!plain.isInteger())
        fail(key.span,
             Error(code::PythonError, "This is {}, whose index must be an integer and not {}",
                   object.value.description(), value.isText() ? value.repr() : value.description())
                 .blaming(value.isText() ? structureOf("object") : valueOf("index")),
             operands);
    return plain.integer();
}

/// Those that an integer or a slice picks out of `length`.
std::vector<Index> Operations::positions(const Argument& slice, const Argument& object, Index length) {
    if (!slice.value.is(Kind::Slice)) {
        const Index index = position(slice, object);
        if (index >= -length && index < length)
            return {index < 0 ? index + length : index};
        const bool isShape = object.value.is(Kind::Shape);
        fail(slice.span,
             Error(code::IndexOutOfRange, "There is no item {} in {}", index,
                   isShape ? "the shape " + object.value.shape().text() : object.value.description())
                 .blaming(isShape ? rankOf("object") : valueOf("index")),
             {{"index", slice.value, slice.span}, {"object", object.value, object.span}});
    }
    const Values& parts = slice.value.items();
    const Index step =
        parts[2].isNone() ? 1 : std::clamp(position({parts[2], slice.span}, object), -length - 1, length + 1);
    if (step == 0)
        fail(slice.span, Error(code::PythonError, "The step of a slice cannot be zero"));
    const Index lowest = step < 0 ? -1 : 0;
    const auto bound = [&](const Value& part, bool isLow) {
        if (part.isNone())
            return isLow ? lowest : length + lowest;
        const Index index = position({part, slice.span}, object);
        return std::clamp(index < 0 ? index + length : index, lowest, length + lowest);
    };
    std::vector<Index> picked;
    const Index stop = bound(parts[1], step < 0);
    for (Index i = bound(parts[0], step > 0); step > 0 ? i < stop : i > stop; i += step)
        picked.push_back(i);
    spend(std::ssize(picked) / 8);
    return picked;
}

Value Operations::item(const Argument& object, const Argument& key, const CallSite& site) {
    const Value& whole = object.value;
    if (whole.is(Kind::Opaque))
        return whole;
    if (key.value.is(Kind::Opaque))
        return m_runtime.taint.sharing(m_runtime.taint.detached(key.value),
                                       whole.is(Kind::Array) ? Values{whole} : partsOf(whole));
    if (whole.is(Kind::Dict))
        return dictItem(object, key, site);
    const bool isSlice = key.value.is(Kind::Slice);
    if (whole.isSequence() || whole.isText()) {
        const Value source = whole.isText() ? Value::list(charactersOf(whole)) : whole;
        spend(whole.isText() ? std::ssize(whole.text()) / 8 : 0);
        Values picked;
        for (const Index at : positions(key, object, std::ssize(source.items())))
            picked.push_back(source.items()[at]);
        if (!isSlice)
            return picked[0];
        if (whole.isSequence())
            return whole.is(Kind::List) ? Value::list(std::move(picked)) : Value::tuple(std::move(picked));
        std::string text;
        for (const Value& character : picked)
            text += character.isText() ? character.text() : std::string(1, static_cast<char>(character.integer()));
        return textLike(whole, std::move(text));
    }
    if (whole.is(Kind::Shape)) {
        const StaticShape& shape = whole.shape();
        if (!shape.hasRank())
            return isSlice ? whole : Value::size(shape[0]);
        std::vector<Dim> picked;
        for (const Index at : positions(key, object, shape.rank()))
            picked.push_back(shape.dims()[at]);
        return isSlice ? Value(StaticShape(picked)) : Value::size(picked[0]);
    }
    if (auto result = callMethod(object, "__getitem__", {key}, site))
        return *result;
    if (whole.is(Kind::Name) || whole.is(Kind::Object) || (whole.hasSymbol() && !whole.isDataset()))
        return unknown(site.span, "Indexing " + whole.description() + " is not supported");
    fail(site.span,
         Error(code::PythonError, "This is {}, which cannot be indexed", whole.description())
             .blaming(structureOf("object")),
         {{"object", whole, object.span}});
}

Value Operations::dictItem(const Argument& object, const Argument& key, const CallSite& site) {
    Value wanted = hashable(key);
    if (wanted.is(Kind::Opaque))
        return wanted;
    const DictEntries& entries = object.value.entries();
    spend(std::ssize(entries) / 16);
    if (const Value* found = object.value.find(wanted))
        return *found;
    for (const auto& [dict, fallback] : DictEntries(m_dictDefaults)) {
        if (!dict.identical(object.value))
            continue;
        if (fallback.isNumber())
            return fallback;
        Value made = m_runtime.calls.call(fallback, {}, site);
        dict.set(wanted, made);
        return made;
    }
    std::vector<std::string> keys;
    for (std::size_t i = 0; i < entries.size() && i < 12; ++i)
        keys.push_back(entries[i].first.repr());
    Error error(code::PythonError, "The dict has no key {}", wanted.repr());
    const auto meant = closestSpelling(wanted.repr(), keys);
    error.help = meant          ? "Did you mean " + *meant + "?"
                 : keys.empty() ? "It is empty"
                                : "It has " + joined(keys) + (entries.size() > keys.size() ? " and more" : "");
    error.suspects = {valueOf("key"), structureOf("object")};
    fail(site.span, std::move(error), {{"key", wanted, key.span}, {"object", object.value, object.span}});
}

bool Operations::isCounter(const Value& dict) const {
    return std::ranges::any_of(
        m_dictDefaults, [&](const auto& entry) { return entry.first.identical(dict) && entry.second.isNumber(); });
}

void Operations::setItem(const Argument& object, const Argument& key, const Value& value, const CallSite& site) {
    const Value& whole = object.value;
    Taint& taint = m_runtime.taint;
    const auto loseTrack = [&](const Value& opaque) { taint.change(whole, taint.causeHere(opaque)); };
    if (whole.is(Kind::Opaque))
        return taint.touch(whole, taint.causeHere(whole));
    if (whole.is(Kind::Name))
        return;
    if (whole.is(Kind::Dict)) {
        Value name = hashable(key);
        if (name.is(Kind::Opaque))
            return loseTrack(name);
        spend(std::ssize(whole.entries()) / 16);
        whole.set(std::move(name), bounded(value, site.span, &whole));
        return;
    }
    if (whole.is(Kind::List)) {
        if (key.value.is(Kind::Opaque))
            return loseTrack(key.value);
        const std::vector<Index> picked = positions(key, object, std::ssize(whole.items()));
        const Value kept = bounded(value, site.span, &whole);
        const Values items = key.value.is(Kind::Slice) ? iterate(kept, site.span) : Values{kept};
        if (items.size() != picked.size()) {
            if (!key.value.items()[2].isNone())
                fail(site.span, Error(code::PythonError, "A slice with a step cannot change the length of a list"));
            const Argument before{Value::slice({}, key.value.items()[0].isNone() ? 0 : key.value.items()[0], {})};
            const Index start = std::ssize(positions(before, object, std::ssize(whole.items())));
            Values& all = whole.items();
            all.insert(all.erase(all.begin() + start, all.begin() + start + std::ssize(picked)), items.begin(),
                       items.end());
            return;
        }
        for (std::size_t i = 0; i < picked.size(); ++i)
            whole.items()[picked[i]] = items[i];
        return;
    }
    if (const auto result = callMethod(object, "__setitem__", {key, value}, site))
        return whole.is(Kind::Array) && result->is(Kind::Opaque) ? loseTrack(*result) : void();
    if (whole.is(Kind::Object))
        return taint.touch(whole, taint.causeHere(unknown(site.span, "Assigning to an item of " + whole.description() +
                                                                         " is not supported")));
    if (whole.is(Kind::Tensor))
        fail(site.span, m_runtime.tensors().itemAssignmentError(), {{"object", whole, object.span}});
    fail(site.span, Error(code::PythonError, "This is {}, whose items cannot be assigned", whole.description()));
}

void Operations::deleteItem(const Argument& object, const Argument& key, const CallSite& site) {
    const Value& whole = object.value;
    if (key.value.findOpaque())
        fail(key.span, unsupported("Deleting an item that is not known"));
    if (whole.is(Kind::Dict)) {
        dictItem(object, key, site);
        const Value name = hashable(key);
        std::erase_if(whole.entries(), [&](const auto& entry) { return entry.first.equals(name); });
    } else if (whole.is(Kind::List)) {
        std::vector<Index> picked = positions(key, object, std::ssize(whole.items()));
        std::ranges::sort(picked, std::greater());
        for (const Index at : picked)
            whole.items().erase(whole.items().begin() + at);
    }
}

} // namespace shapescope::python
