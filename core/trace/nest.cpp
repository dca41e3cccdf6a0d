#include "core/trace/control_flow.h"
#include "core/trace/convert.h"

#include <algorithm>

namespace shapescope {
namespace {

std::vector<std::pair<Value, Value>*> sortedEntries(const Value& dict) {
    std::vector<std::pair<Value, Value>*> entries;
    for (auto& entry : dict.entries())
        entries.push_back(&entry);
    const auto rank = [](const std::pair<Value, Value>* entry) {
        const Value& key = entry->first;
        return std::pair(key.isNumber() ? key.real() : 0.0, key.isText() ? std::string_view(key.text()) : "");
    };
    std::ranges::stable_sort(entries, {}, rank);
    return entries;
}

void appendLeaves(const Value& nest, Values& leaves) {
    if (nest.isSequence()) {
        for (const Value& item : nest.items())
            appendLeaves(item, leaves);
    } else if (nest.is(Value::Kind::Dict)) {
        for (const auto* entry : sortedEntries(nest))
            appendLeaves(entry->second, leaves);
    } else {
        leaves.push_back(nest);
    }
}

Value withTaintOf(const Value& original, Value copy) {
    if (const Value* opaque = original.taint())
        copy.setTaint(*opaque);
    return copy;
}

Value rebuilt(const Value& nest, Values::const_iterator& next) {
    if (nest.is(Value::Kind::Dict)) {
        Value copy = Value::dict(nest.entries());
        for (auto* entry : sortedEntries(copy))
            entry->second = rebuilt(entry->second, next);
        return withTaintOf(nest, copy);
    }
    if (!nest.isSequence())
        return *next++;
    Values items;
    for (const Value& item : nest.items())
        items.push_back(rebuilt(item, next));
    return nest.is(Value::Kind::List) ? withTaintOf(nest, Value::list(std::move(items)))
                                      : Value::tuple(std::move(items), nest.fields());
}

Structure collectLeaves(const Value& nest, Lists lists, Values& leaves) {
    Structure structure;
    if (nest.isNone()) {
        structure.kind = Structure::Kind::None;
    } else if (nest.is(Value::Kind::Tuple) || (nest.is(Value::Kind::List) && lists == Lists::AreTuples)) {
        structure.kind = Structure::Kind::Tuple;
        if (nest.is(Value::Kind::Tuple))
            structure.keys = nest.fields();
        for (const Value& item : nest.items())
            structure.items.push_back(collectLeaves(item, lists, leaves));
    } else if (nest.is(Value::Kind::Dict)) {
        structure.kind = Structure::Kind::Dict;
        structure.integerKeys = !nest.entries().empty() && nest.entries().front().first.isInteger();
        structure.writtenOrder.resize(nest.entries().size());
        for (const auto* entry : sortedEntries(nest)) {
            const Value& key = entry->first;
            if (structure.integerKeys ? !key.isInteger() : !key.isText())
                throw unsupported("A dict whose keys are not all strings or all integers");
            structure.writtenOrder[entry - nest.entries().data()] = static_cast<int>(structure.keys.size());
            structure.keys.push_back(key.isText() ? key.text() : std::to_string(key.integer()));
            structure.items.push_back(collectLeaves(entry->second, lists, leaves));
        }
    } else {
        leaves.push_back(nest);
    }
    return structure;
}

Value packed(const Structure& structure, const Value*& next) {
    if (structure.kind == Structure::Kind::None)
        return {};
    if (structure.kind == Structure::Kind::Leaf)
        return *next++;
    Values items;
    for (const Structure& item : structure.items)
        items.push_back(packed(item, next));
    if (structure.kind == Structure::Kind::Tuple)
        return Value::tuple(std::move(items), structure.keys);
    DictEntries entries;
    for (std::size_t i = 0; i < items.size(); ++i) {
        const std::size_t at = structure.writtenOrder.empty() ? i : structure.writtenOrder[i];
        const std::string& key = structure.keys[at];
        entries.emplace_back(structure.integerKeys ? Value(Index{std::stoll(key)}) : Value(key), items[at]);
    }
    return Value::dict(std::move(entries));
}

} // namespace

Flattened flatten(const Value& nest, Lists lists) {
    Flattened flat;
    flat.structure = collectLeaves(nest, lists, flat.leaves);
    return flat;
}

Value pack(const Structure& structure, std::span<const Value> leaves) {
    const Value* next = leaves.data();
    return packed(structure, next);
}

Values leavesOf(const Value& nest) {
    Values leaves;
    appendLeaves(nest, leaves);
    return leaves;
}

Value withLeaves(const Value& nest, const Values& leaves) {
    auto next = leaves.begin();
    return rebuilt(nest, next);
}

bool sameNest(const Value& first, const Value& second) {
    if (first.isSequence() || second.isSequence())
        return first.isSequence() && second.isSequence() && std::ranges::equal(first.items(), second.items(), sameNest);
    if (!first.is(Value::Kind::Dict) && !second.is(Value::Kind::Dict))
        return true;
    return first.kind() == second.kind() && first.entries().size() == second.entries().size() &&
           std::ranges::all_of(first.entries(), [&](const auto& entry) {
               const Value* other = second.find(entry.first);
               return other && sameNest(entry.second, *other);
           });
}

} // namespace shapescope
