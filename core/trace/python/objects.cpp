#include "core/trace/python/objects.h"

#include <algorithm>
#include <utility>

namespace shapescope::python {

Value BoundFunction::make(Value function, Arguments arguments) {
    auto bound = std::make_shared<BoundFunction>();
    bound->function = std::move(function);
    bound->arguments = std::move(arguments);
    return Value::object(std::move(bound));
}

Value NativeFunction::make(Body body, Value wrapped) {
    auto function = std::make_shared<NativeFunction>();
    function->body = std::move(body);
    function->wrapped = std::move(wrapped);
    return Value::object(std::move(function));
}

const Value* UserClass::find(std::string_view member, const UserClass* after) const {
    bool isSearching = after == nullptr;
    for (std::size_t i = 0; i <= ancestors.size(); ++i) {
        const UserClass& type = i == 0 ? *this : *ancestors[i - 1];
        const Variables& variables = type.members->variables;
        if (const auto found = variables.find(member); isSearching && found != variables.end())
            return &found->second;
        isSearching |= &type == after;
    }
    return nullptr;
}

bool UserClass::derivesFrom(const UserClass& other) const {
    return this == &other || std::ranges::any_of(ancestors, [&](const auto& type) { return type.get() == &other; });
}

Value Iterator::make(Contents contents) {
    auto iterator = std::make_shared<Iterator>();
    iterator->m_contents = std::move(contents);
    return Value::object(std::move(iterator));
}

Value Iterator::makeLazy(Producer producer, Value origin) {
    auto iterator = std::make_shared<Iterator>();
    iterator->m_producer = std::move(producer);
    iterator->m_origin = std::move(origin);
    return Value::object(std::move(iterator));
}

Iterator::Contents Iterator::take(std::size_t count) {
    if (m_producer)
        m_contents = std::exchange(m_producer, nullptr)(nullptr);
    Contents taken;
    while (taken.items.size() < count && m_next < m_contents.items.size())
        taken.items.push_back(std::move(m_contents.items[m_next++]));
    if (taken.items.size() < count)
        taken.rest = m_contents.rest;
    return taken;
}

std::optional<Value> Iterator::pour(const Sink& sink) {
    if (m_producer)
        m_contents = std::exchange(m_producer, nullptr)(&sink);
    while (m_next < m_contents.items.size()) {
        const Value item = m_contents.items[m_next++];
        if (!sink({item, item.made}))
            m_contents = {{}, Opaque{item.made, std::string(notPoured)}};
    }
    m_next = std::min(m_next, m_contents.items.size());
    return m_contents.rest;
}

Values Iterator::pending() const {
    return {m_contents.items.begin() + static_cast<Index>(m_next), m_contents.items.end()};
}

Value Set::make(const Values& items) {
    auto set = std::make_shared<Set>();
    for (const Value& item : items) {
        if (const Value* opaque = item.findOpaque())
            return *opaque;
        set->table.set(item, {});
    }
    return Value::object(std::move(set));
}

Values Set::items() const {
    Values keys;
    for (const auto& entry : table.entries())
        keys.push_back(entry.first);
    // Python's order is arbitrary, but for small integers it is the ascending one.
    if (std::ranges::all_of(keys, &Value::isInteger))
        std::ranges::sort(keys, {}, &Value::integer);
    return keys;
}

std::string Set::repr() const {
    const std::string listed = Value::list(items()).repr();
    return table.entries().empty() ? "set()" : "{" + listed.substr(1, listed.size() - 2) + "}";
}

NamespacePtr membersOf(const Value& object) {
    if (const auto instance = object.as<Instance>())
        return instance->members;
    if (const auto type = object.as<UserClass>())
        return type->members;
    const auto module = object.as<UserModule>();
    return module ? module->members : nullptr;
}

Value moduleOf(NamespacePtr scope) {
    while (scope->parent)
        scope = scope->parent;
    const auto module = std::make_shared<UserModule>();
    module->members = std::move(scope);
    return Value::object(module);
}

Values partsOf(const Value& value) {
    if (value.isSequence())
        return value.items();
    if (const auto iterator = value.as<Iterator>())
        return iterator->pending();
    Values parts;
    if (value.is(Kind::Dict))
        for (const auto& entry : value.entries())
            parts.push_back(entry.second);
    if (const auto fields = value.as<Fields>(); fields && value.typeName() != "Path")
        for (const auto& entry : fields->entries())
            parts.push_back(entry.second);
    if (const auto bound = value.as<BoundFunction>())
        for (const Argument& argument : bound->arguments)
            parts.push_back(argument.value);
    return parts;
}

} // namespace shapescope::python
