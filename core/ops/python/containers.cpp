#include "core/ops/python/support.h"

#include <algorithm>

// Lists, tuples, dicts and sets.

namespace shapescope::python {
namespace {

/// The argument, fit to be stored in the container that is the first.
Value stored(Call& call, const Value& value) {
    return stateOf(call).bounded(value, call.site().span, &call[0]);
}

Value keyAt(Call& call, int parameter) {
    return known(call, stateOf(call).hashable(call.argument(parameter)));
}

Values::iterator findItem(Call& call) {
    Values& items = call[0].items();
    const auto found = std::ranges::find_if(items, [&](const Value& item) {
        return holds(call, stateOf(call).compare(syntax::ComparisonOperator::Equal, item, call[1], call.site()));
    });
    if (found == items.end())
        throw Error(code::PythonError, "{} is not in the list", call[1].repr()).blaming(valueOf(1));
    return found;
}

void update(Call& call, const Value& dict) {
    const Value& source = known(call, call["other"]);
    if (source.is(Kind::Dict)) {
        for (const auto& [key, value] : DictEntries(source.entries()))
            dict.set(key, stateOf(call).bounded(value, call.site().span, &dict));
    } else if (!source.isNone()) {
        for (const Value& pair : itemsOf(call, source)) {
            const Values parts = itemsOf(call, pair);
            if (parts.size() != 2)
                throw Error(code::PythonError, "A dict is made of pairs, but gets {}", pair.description());
            stateOf(call).setItem(dict, known(call, parts[0]), parts[1], call.site());
        }
    }
    for (const auto& [key, value] : call["kwargs"].entries())
        stateOf(call).setItem(dict, key, value, call.site());
}

template <typename Pick>
TraceFunction view(Pick pick) {
    return [pick](Call& call) {
        Values items;
        for (const auto& [key, value] : call[0].entries())
            items.push_back(pick(key, value));
        return Value::list(std::move(items));
    };
}

void defineLists(const Definer& define) {
    define.tolerant("list", "iterable=()", "The items as a list.",
                    [](Call& call) { return Value::list(itemsOf(call, call[0])); });
    define.tolerant("tuple", "iterable=()", "The items as a tuple.",
                    [](Call& call) { return Value::tuple(itemsOf(call, call[0])); });
    define.tolerant("list.append", "self, item", "Adds an item at the end.", [](Call& call) {
        call[0].items().push_back(stored(call, call[1]));
        return Value();
    });
    define.tolerant("list.extend", "self, iterable", "Adds items at the end.", [](Call& call) {
        const Value more = known(call, stored(call, Value::list(itemsOf(call, call[1]))));
        call[0].items().insert(call[0].items().end(), more.items().begin(), more.items().end());
        return Value();
    });
    define.tolerant("list.insert", "self, index, item", "Adds an item at a position.", [](Call& call) {
        Values& items = call[0].items();
        known(call, call[1]);
        const Index at = call.integer(1);
        items.insert(items.begin() + std::clamp<Index>(at < 0 ? at + std::ssize(items) : at, 0, std::ssize(items)),
                     stored(call, call[2]));
        return Value();
    });
    define.tolerant("list.pop", "self, index=-1", "Takes an item out.", [](Call& call) {
        Value item = stateOf(call).item(call.argument(0), call.argument(1), call.site());
        stateOf(call).deleteItem(call.argument(0), call.argument(1), call.site());
        return item;
    });
    define.function("list.remove", "self, value", "Takes the first equal item out.", [](Call& call) {
        call[0].items().erase(findItem(call));
        return Value();
    });
    define.function("list.index tuple.index", "self, value", "The position of the first equal item.",
                    [](Call& call) { return Index{findItem(call) - call[0].items().begin()}; });
    define.function("list.count tuple.count", "self, value", "How many items are equal to a value.", [](Call& call) {
        return Index{std::ranges::count_if(call[0].items(), [&](const Value& item) { return item.equals(call[1]); })};
    });
    define.tolerant("list.reverse", "self", "Turns a list round.", [](Call& call) {
        std::ranges::reverse(call[0].items());
        return Value();
    });
    define.tolerant("list.copy", "self", "A list of the same items.",
                    [](Call& call) { return Value::list(call[0].items()); });
    define.tolerant("list.clear dict.clear", "self", "Takes everything out.", [](Call& call) {
        call[0].is(Kind::Dict) ? call[0].entries().clear() : call[0].items().clear();
        return Value();
    });
}

void defineDicts(const Definer& define) {
    define.tolerant("dict collections.OrderedDict", "other=None, **kwargs", "A dict from pairs or keywords.",
                    [](Call& call) {
                        Value dict = Value::dict();
                        update(call, dict);
                        return dict;
                    });
    define.tolerant("dict.update", "self, other=None, **kwargs", "Sets several keys, or adds to a Counter.",
                    [](Call& call) {
                        if (!stateOf(call).isCounter(call[0])) {
                            update(call, call[0]);
                            return Value();
                        }
                        for (const Value& more : {call["other"], call["kwargs"]})
                            if (!more.isNone())
                                countInto(call, call[0], more);
                        return Value();
                    });
    define.tolerant("dict.keys", "self", "The keys.", view([](const Value& key, const Value&) { return key; }));
    define.tolerant("dict.values", "self", "The values, as a view that is no list.", [](Call& call) {
        return Fields::make("dict_values",
                            {{"_items", view([](const Value&, const Value& value) { return value; })(call)}});
    });
    define.function("dict_values.__iter__", "self", "The values, one by one.",
                    [](Call& call) { return Iterator::make({(*call[0].as<Fields>())["_items"].items()}); });
    define.tolerant("dict.items six.iteritems", "self", "The pairs of key and value.", [](Call& call) {
        if (!known(call, call[0]).is(Kind::Dict))
            throw unsupported("The items of " + call[0].description());
        return view([](const Value& key, const Value& value) { return Value::tuple({key, value}); })(call);
    });
    define.tolerant("dict.copy", "self", "A dict of the same entries.",
                    [](Call& call) { return Value::dict(call[0].entries()); });
    define.tolerant("dict.get", "self, key, default=None", "The value of a key, or a default.", [](Call& call) {
        const Value* found = call[0].find(keyAt(call, 1));
        return found ? *found : call[2];
    });
    define.tolerant("dict.setdefault", "self, key, default=None", "The value of a key, which is set if it is missing.",
                    [](Call& call) {
                        const Value key = keyAt(call, 1);
                        if (!call[0].find(key))
                            call[0].set(key, stored(call, call[2]));
                        return *call[0].find(key);
                    });
    define.tolerant("dict.pop", "self, key, default=None", "Takes a key's value out.", [](Call& call) {
        if (call.wasPassed(2) && !call[0].find(keyAt(call, 1)))
            return call[2];
        Value item = stateOf(call).item(call.argument(0), call.argument(1), call.site());
        stateOf(call).deleteItem(call.argument(0), call.argument(1), call.site());
        return item;
    });
    define.function("dict.fromkeys", "iterable, value=None", "A dict with one value for all keys.", [](Call& call) {
        Value dict = Value::dict();
        for (const Value& key : itemsOf(call, call[0]))
            stateOf(call).setItem(dict, key, call[1], call.site());
        return dict;
    });
}

void defineSets(const Definer& define) {
    for (const bool isFrozen : {false, true})
        define.function(isFrozen ? "frozenset" : "set", "iterable=()", "The different items.", [isFrozen](Call& call) {
            const auto set = std::make_shared<Set>();
            for (const Value& item : itemsOf(call, call[0]))
                stateOf(call).setItem(set->table, known(call, item), {}, call.site());
            set->isFrozen = isFrozen;
            return Value::object(set);
        });
    define.function("set.add", "self, item", "Adds a member.", [](Call& call) {
        call[0].as<Set>()->table.set(keyAt(call, 1), {});
        return Value();
    });
    define.function("set.update", "self, iterable", "Adds members.", [](Call& call) {
        for (const Value& item : itemsOf(call, call[1]))
            call.use("set.add", {call[0], item});
        return Value();
    });
    using enum syntax::BinaryOperator;
    for (const auto& [name, operation] :
         {std::pair("set.union", BitOr), {"set.intersection", BitAnd}, {"set.difference", Subtract}})
        define.function(name, "self, other", "Combines the members of two sets.", [operation = operation](Call& call) {
            return stateOf(call).binary(operation, call[0], call.use("set", {call[1]}), call.site());
        });
}

void defineNamedTuples(const Definer& define) {
    define.function(
        "collections.namedtuple", "typename, field_names", "A class of tuples with named fields.", [](Call& call) {
            const auto type = std::make_shared<UserClass>();
            type->name = call.text(0);
            type->form = UserClass::Form::NamedTuple;
            const Value names =
                call[1].isText() ? call.use("str.split", {call.use("str.replace", {call[1], ",", " "})}) : call[1];
            for (const Value& name : itemsOf(call, names))
                type->fields.push_back(pythonText(call, name));
            return Value::object(type);
        });
    define.property("tuple._fields", "The names of a named tuple's fields.",
                    [](Call& call) { return Value::tuple(Values(call[0].fields().begin(), call[0].fields().end())); });
    define.tolerant("tuple._asdict", "self", "A named tuple as a dict.", [](Call& call) {
        DictEntries entries;
        for (const std::string& field : call[0].fields())
            entries.emplace_back(field, call[0].items()[entries.size()]);
        return Value::dict(std::move(entries));
    });
    define.tolerant("tuple._replace", "self, **kwargs", "A named tuple with other values for some fields.",
                    [](Call& call) {
                        Values items = call[0].items();
                        const std::vector<std::string>& fields = call[0].fields();
                        for (const auto& [key, value] : call[1].entries()) {
                            const auto field = std::ranges::find(fields, key.text());
                            if (field == fields.end())
                                throw Error(code::PythonError, "The tuple has no field {}", key.text());
                            items[field - fields.begin()] = value;
                        }
                        return Value::tuple(std::move(items), fields);
                    });
}

} // namespace

void defineContainers(const Definer& define) {
    defineLists(define);
    defineDicts(define);
    defineSets(define);
    defineNamedTuples(define);
}

} // namespace shapescope::python
