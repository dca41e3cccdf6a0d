#include "core/ops/python/support.h"

#include <algorithm>
#include <cmath>

// The builtins that go through items, and itertools.

namespace shapescope::python {
namespace {

using Contents = Iterator::Contents;

Contents contentsOf(Call& call, const Value& iterable, std::size_t most = SIZE_MAX) {
    return stateOf(call).contents(iterable, call.site().span, most);
}

Value range(Call& call) {
    const bool hasStart = call.has("stop");
    const Value start = hasStart ? call[0] : Value(0);
    const Value& stop = call[hasStart ? 1 : 0];
    if (std::ranges::any_of(call.arguments(),
                            [&](const Argument& each) { return interpreterOf(call).isConverted(each.value); })) {
        // Unlike tf.range, Python's is empty where it would run backwards.
        const Value limit = call.wasPassed("step") ? stop : call.use("tf.maximum", {stop, start});
        return call.use("tf.range", {start, limit, call["step"]});
    }
    const Index step = call.integer("step");
    if (step == 0)
        throw Error(code::PythonError, "The step of a range cannot be zero").blaming(valueOf("step"));
    const Index first = hasStart ? call.integer(0) : 0;
    const double count = std::ceil((static_cast<double>(call.integer(hasStart ? 1 : 0)) - static_cast<double>(first)) /
                                   static_cast<double>(step));
    if (count > maxItems)
        throw unsupported("A range of more than " + counted(maxItems, "number"));
    Values numbers;
    for (Index i = 0; i < static_cast<Index>(count); ++i)
        numbers.emplace_back(first + i * step);
    stateOf(call).spend(std::ssize(numbers) / 8);
    return Value::range(std::move(numbers));
}

/// Tuples of the iterables' items, as far as the shortest goes. An iterator loses only the items that are read.
Contents zipped(Call& call, Values iterables) {
    for (Value& iterable : iterables)
        if (!iterable.as<Iterator>())
            iterable = Iterator::make(contentsOf(call, iterable));
    Contents rows;
    while (!iterables.empty()) {
        Values cells;
        for (const Value& iterable : iterables) {
            const auto [items, rest] = contentsOf(call, iterable, 1);
            if (!items.empty())
                cells.push_back(items[0]);
            else if (!rest)
                return {std::move(rows.items)};
            else if (!rows.rest)
                rows.rest = rest;
        }
        if (rows.rest)
            break;
        rows.items.push_back(Value::tuple(std::move(cells)));
    }
    return rows;
}

bool isLess(Call& call, const Value& left, const Value& right) {
    return holds(call, stateOf(call).compare(syntax::ComparisonOperator::Less, left, right, call.site()));
}

Value keyOf(Call& call, const Value& item) {
    return call.has("key") ? call.invoke(call["key"], {item}) : item;
}

Values sorted(Call& call, const Values& items) {
    std::vector<std::pair<Value, Value>> keyed;
    for (const Value& item : items)
        keyed.emplace_back(keyOf(call, item), item);
    const bool isReversed = call.flag("reverse");
    std::ranges::stable_sort(keyed, [&](const auto& a, const auto& b) {
        return isReversed ? isLess(call, b.first, a.first) : isLess(call, a.first, b.first);
    });
    Values result;
    for (auto& entry : keyed)
        result.push_back(std::move(entry.second));
    stateOf(call).spend(std::ssize(result));
    return result;
}

TraceFunction extreme(bool isMost) {
    return [isMost](Call& call) {
        const Values& given = call["args"].items();
        const Values items = given.size() == 1 ? itemsOf(call, given[0]) : given;
        if (items.empty() && !call.wasPassed("default"))
            throw Error(code::EmptyInput, "{} gets no items", call.title()).blaming(valueOf("args"));
        std::optional<std::pair<Value, Value>> best;
        for (const Value& item : items) {
            const Value key = keyOf(call, item);
            if (!best || (isMost ? isLess(call, best->first, key) : isLess(call, key, best->first)))
                best = {key, item};
        }
        return best ? best->second : call["default"];
    };
}

Value next(Call& call) {
    const Value& iterator = known(call, call[0]);
    if (auto own = stateOf(call).callMethod(call.argument(0), "__next__", {}, call.site()))
        return *own;
    if (!iterator.as<Iterator>())
        throw unsupported("next of " + iterator.description());
    const auto [items, rest] = contentsOf(call, iterator, 1);
    if (items.empty() && !rest && !call.wasPassed("default"))
        throw Error(code::PythonError, "next is called when no item is left");
    return items.empty() ? rest.value_or(call["default"]) : items[0];
}

Value chained(Call& call, const Values& iterables) {
    Contents all;
    for (auto iterable = iterables.begin(); iterable != iterables.end() && !all.rest; ++iterable) {
        const auto [items, rest] = contentsOf(call, *iterable);
        all.items.insert(all.items.end(), items.begin(), items.end());
        all.rest = rest;
        if (all.items.size() > 5 * maxItems)
            throw unsupported("A chain of more than " + counted(5 * maxItems, "item"));
    }
    return Iterator::make(std::move(all));
}

Value product(Call& call) {
    Values rows{Value::tuple({})};
    for (const Value& iterable : call[0].items()) {
        const Values items = itemsOf(call, iterable);
        if (rows.size() * items.size() > maxItems)
            throw unsupported("A product of more than " + counted(maxItems, "item"));
        Values longer;
        for (const Value& row : rows)
            for (const Value& item : items)
                longer.emplace_back(Value::tuple(row.items())).items().push_back(item);
        rows = std::move(longer);
    }
    return Iterator::make({std::move(rows)});
}

void defineMappings(const Definer& define) {
    define.tolerant("enumerate", "iterable, start=0", "Pairs of a count and an item.", [](Call& call) {
        Contents all = contentsOf(call, call[0]);
        Index count = call.integer("start");
        for (Value& item : all.items)
            item = Value::tuple({count++, item});
        return Iterator::make(std::move(all));
    });
    define.tolerant("zip", "*iterables, strict=False", "Tuples of the items at one position.",
                    [](Call& call) { return Iterator::make(zipped(call, call[0].items())); });
    define.tolerant("map", "function, *iterables", "A function's result for each item.", [](Call& call) {
        Contents all = zipped(call, call[1].items());
        for (Value& item : all.items)
            item = call.invoke(call[0], Arguments(item.items().begin(), item.items().end()));
        return Iterator::make(std::move(all));
    });
    define.tolerant("filter", "function, iterable", "The items that pass a test.", [](Call& call) {
        Contents all = contentsOf(call, call[1]);
        std::erase_if(all.items, [&](const Value& item) {
            return !holds(call, call.has(0) ? call.invoke(call[0], {item}) : item);
        });
        return Iterator::make(std::move(all));
    });
    define.tolerant("reversed", "sequence", "The items, last first.", [](Call& call) {
        Values items = itemsOf(call, call[0]);
        std::ranges::reverse(items);
        return Iterator::make({std::move(items)});
    });
    define.tolerant("itertools.chain", "*iterables", "The items of one after another.",
                    [](Call& call) { return chained(call, call[0].items()); });
    define.tolerant("itertools.chain.from_iterable", "iterable", "The items of the items.",
                    [](Call& call) { return chained(call, itemsOf(call, call[0])); });
    define.function("itertools.product", "*iterables", "Every combination of one item from each.", product);
    define.function(
        "itertools.islice", "iterable, start, stop=None, step=None", "Some of the items, by position.", [](Call& call) {
            const bool hasStart = call.wasPassed("stop");
            const auto count = static_cast<std::size_t>(call.optionalInteger(hasStart ? "stop" : "start").value_or(-1));
            Contents all = contentsOf(call, call[0], count);
            if (all.items.size() >= count)
                all = {Values(all.items.begin(), all.items.begin() + static_cast<Index>(count))};
            if (hasStart)
                all.items =
                    stateOf(call)
                        .item(Value::list(all.items), Value::slice(call["start"], {}, call["step"]), call.site())
                        .items();
            return Iterator::make(std::move(all));
        });
}

} // namespace

void defineIteration(const Definer& define) {
    defineMappings(define);
    define.function("range xrange", "start, stop=None, step=1", "Evenly spaced integers.", range);
    define.tolerant("iter", "iterable", "An iterator over the items.", [](Call& call) {
        if (auto own = stateOf(call).callMethod(call.argument(0), "__iter__", {}, call.site()))
            return *own;
        return call[0].as<Iterator>() ? call[0] : Iterator::make(contentsOf(call, call[0]));
    });
    define.tolerant("next", "iterator, default=None", "An iterator's next item.", next);
    define.function("sorted", "iterable, key=None, reverse=False", "The items in order, as a list.",
                    [](Call& call) { return Value::list(sorted(call, itemsOf(call, call[0]))); });
    define.function("list.sort", "self, key=None, reverse=False", "Puts a list in order.", [](Call& call) {
        call[0].items() = sorted(call, Values(call[0].items()));
        return Value();
    });
    define.function("min", "*args, key=None, default=None", "The least item.", extreme(false));
    define.function("max", "*args, key=None, default=None", "The greatest item.", extreme(true));
    define.function("sum", "iterable, start=0", "The items added up.", [](Call& call) {
        Value total = call["start"];
        for (const Value& item : itemsOf(call, call[0]))
            total = stateOf(call).binary(syntax::BinaryOperator::Add, total, item, call.site());
        return total;
    });
    define.function("any", "iterable", "Whether some item is true.", [](Call& call) {
        return std::ranges::any_of(itemsOf(call, call[0]), [&](const Value& item) { return holds(call, item); });
    });
    define.function("all", "iterable", "Whether every item is true.", [](Call& call) {
        return std::ranges::all_of(itemsOf(call, call[0]), [&](const Value& item) { return holds(call, item); });
    });
    define.tolerant(
        "functools.reduce", "function, iterable, initial=None", "Folds the items with a function.", [](Call& call) {
            std::optional<Value> total = call.wasPassed("initial") ? std::optional(call["initial"]) : std::nullopt;
            for (const Value& item : itemsOf(call, call[1]))
                total = total ? call.invoke(call[0], {*total, item}) : item;
            if (!total)
                throw Error(code::EmptyInput, "reduce gets no items").blaming(valueOf(1));
            return *total;
        });
}

} // namespace shapescope::python
