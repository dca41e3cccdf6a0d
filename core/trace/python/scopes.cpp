#include "core/trace/python/scopes.h"

#include "core/base/text.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

namespace shapescope::python {

bool Exits::interrupts() const {
    const auto isSet = [](const Value& flag) { return flag.is(Kind::Bool) && flag.integer() != 0; };
    return isSet(returned) || isSet(broke) || isSet(continued);
}

Scopes::Scopes(Runtime& runtime) : m_runtime(runtime) {
    m_outermost.names = tracked(m_main);
    m_main->variables["__name__"] = "__main__";
}

Scopes::~Scopes() {
    // All are held while they are emptied, so that a long chain of objects is not freed by recursion.
    std::vector<NamespacePtr> alive;
    for (const auto& names : m_tracked)
        if (NamespacePtr held = names.lock())
            alive.push_back(std::move(held));
    for (const NamespacePtr& names : alive)
        names->variables.clear();
}

NamespacePtr Scopes::tracked(NamespacePtr names) {
    if (m_tracked.empty() || m_tracked.back().lock() != names)
        m_tracked.push_back(names);
    return names;
}

void Scopes::release(std::size_t kept) {
    for (; m_tracked.size() > kept; m_tracked.pop_back()) {
        const NamespacePtr names = m_tracked.back().lock();
        const auto isIt = [&](const std::weak_ptr<Namespace>& older) { return older.lock() == names; };
        if (names && names->kind == Namespace::Kind::Function &&
            std::none_of(m_tracked.begin(), m_tracked.end() - 1, isIt))
            names->variables.clear();
    }
}

Value Scopes::load(const std::string& name, const Span& span) {
    Faults& faults = m_runtime.faults;
    const Namespace* names = active->names.get();
    for (;; names = names->parent.get()) {
        if (const auto found = names->variables.find(name); found != names->variables.end())
            return found->second;
        if (names->facts && names->facts->locals.contains(name))
            return faults.undefined(span, Error(code::UnknownName, "{} is read before it is given a value", name));
        if (!names->parent)
            break;
    }
    if (m_runtime.library().predefines(name))
        return Value::name(name);
    for (auto module = names->starred.rbegin(); module != names->starred.rend(); ++module)
        if (const std::string path = *module + "." + name; m_runtime.library().exports(path))
            return m_runtime.library().named(path, {span, span});
    if (names->isOpenEnded || m_declaredGlobal.contains(name))
        return faults.unknown(span, "The value of " + name + " is not known");

    std::vector<std::string> candidates;
    for (names = active->names.get(); names; names = names->parent.get())
        for (const auto& variable : names->variables)
            candidates.push_back(variable.first);
    Error error(code::UnknownName, "{} is not defined", name);
    if (const auto meant = closestSpelling(name, candidates))
        error.help = "Did you mean " + *meant + "?";
    return faults.undefined(span, std::move(error));
}

NamespacePtr Scopes::homeOf(std::string_view name) const {
    NamespacePtr names = active->names;
    if (!names->facts || !names->facts->declared.contains(name))
        return names;
    while (names->parent && !(names->facts && names->facts->locals.contains(name)))
        names = names->parent;
    return names;
}

void Scopes::set(const NamespacePtr& home, const std::string& name, Value value) {
    if (home == m_main) {
        if (const auto found = m_pinned.find(name); found != m_pinned.end())
            value = found->second;
        m_assignments.push_back({name, value, m_runtime.tracer.statement});
    }
    for (Observer* observer : m_runtime.plugins.observers)
        observer->assigning(home, name, value);
    home->variables.insert_or_assign(name, std::move(value));
}

void Scopes::pin(const std::string& name, const Value& value) {
    m_main->variables[name] = m_pinned[name] = value;
}

} // namespace shapescope::python
