#include "core/trace/python/classes.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

namespace shapescope::python {
namespace {

std::optional<Value> variableOf(const Namespace& names, std::string_view name) {
    const auto found = names.variables.find(name);
    return found == names.variables.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

Value Operations::attribute(const Argument& object, std::string_view name, const CallSite& site) {
    if (std::optional<Value> found = findAttribute(object, name, site))
        return *found;
    const Value& value = object.value;
    const auto instance = value.as<Instance>();
    const auto type = instance ? instance->type : value.as<UserClass>();
    Faults& faults = m_runtime.faults;
    if (type && type->foreignBase.empty() && !name.starts_with("_") && faults.isCertain())
        return faults.undefined(site.span, Error(code::PythonError, "{} has no attribute {}", type->name, name));
    if (std::optional<Error> error = type ? std::nullopt : m_runtime.library().lacking(value, name))
        fail(site.span, std::move(*error), {{"object", value, object.span}});
    // It may be a method that changes the object, or a view of it.
    const std::string path = fmt::format("{}.{}", type ? type->name : value.typeName(), name);
    return m_runtime.taint.sharing(type ? faults.unknown(site.span, path + " is not known", type->foreignBase)
                                        : faults.unknown(site.span, path + " is not supported", path),
                                   {value});
}

std::optional<Value> Operations::findAttribute(const Argument& object, std::string_view name, const CallSite& site) {
    const Value& value = object.value;
    Library& library = m_runtime.library();
    if (value.is(Kind::Opaque))
        return library.member(object, name, site).value_or(value);
    if (value.is(Kind::Name))
        return library.named(value.text() + "." + std::string(name), site);
    if (value.is(Kind::Tuple))
        if (const auto field = std::ranges::find(value.fields(), name); field != value.fields().end())
            return value.items()[field - value.fields().begin()];
    if (value.is(Kind::Object))
        if (std::optional<Value> member = objectMember(object, name, site))
            return member;
    return library.member(object, name, site);
}

std::optional<Value> Operations::objectMember(const Argument& object, std::string_view name, const CallSite& site) {
    const Value& value = object.value;
    if (const auto instance = value.as<Instance>()) {
        if (auto own = variableOf(*instance->members, name))
            return own;
        if (name == "__class__")
            return Value::object(instance->type);
        if (name == "__dict__")
            return Fields::make("InstanceDict", {{"instance", value}});
        if (auto member = classMember(m_runtime, value, nullptr, name, site)) {
            if (const auto method = member->as<BoundFunction>();
                method && !method->arguments.empty() && method->arguments[0].value.identical(value))
                method->arguments[0].span = object.span;
            return member;
        }
        if (instance->missing)
            return instance->missing;
        if (auto inherited =
                instance->base() ? findAttribute({*instance->base(), object.span}, name, site) : std::nullopt)
            return inherited;
        return callMethod(object, "__getattr__", {std::string(name)}, site);
    }
    if (const auto type = value.as<UserClass>(); type && name == "__new__")
        return NativeFunction::make([this, type](auto&&...) { return blankInstance(m_runtime, type); });
    if (const auto type = value.as<UserClass>())
        return name == "__name__" ? Value(type->name) : classMember(m_runtime, value, nullptr, name, site);
    if (const auto super = value.as<Super>()) {
        auto member = classMember(m_runtime, super->self, super->after.get(), name, site);
        if (const auto self = super->self.as<Instance>(); !member && self && self->base())
            member = findAttribute({*self->base(), object.span}, name, site);
        if (!member && name == "__init__")
            return NativeFunction::make([](auto&&...) { return Value(); });
        return member;
    }
    if (const auto module = value.as<UserModule>()) {
        if (auto own = variableOf(*module->members, name))
            return own;
        return m_runtime.modules.load(module->path + "/" + std::string(name));
    }
    if (const auto function = value.as<UserFunction>(); function && name == "__name__")
        return function->name;
    return value.as()->attribute(name);
}

std::optional<Value> Operations::callMethod(const Argument& object, std::string_view name, const Arguments& arguments,
                                            const CallSite& site) {
    if (object.value.as<Instance>()) {
        const std::optional<Value> method = classMember(m_runtime, object.value, nullptr, name, site);
        return method ? std::optional(m_runtime.calls.call(*method, arguments, site)) : std::nullopt;
    }
    Arguments all{{object.value, object.span}};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return m_runtime.library().callMember(object.value, name, all, site);
}

void Operations::setAttribute(const Value& object, const std::string& name, const Value& value, const CallSite& site) {
    const Value kept = bounded(value, site.span);
    const auto instance = object.as<Instance>();
    const Value* member = instance ? instance->type->find(name) : nullptr;
    if (const auto property = member ? member->as<UserFunction>() : nullptr; property && property->setter) {
        m_runtime.calls.call(*property->setter, {object, kept}, site);
    } else if (const NamespacePtr members = membersOf(object)) {
        m_runtime.scopes.set(members, name, kept);
    } else if (object.is(Kind::Array)) {
        if (const Value result = *callMethod(object, "__setattr__", {kept, name}, site); result.is(Kind::Opaque))
            m_runtime.taint.change(object, m_runtime.taint.causeHere(result));
    } else if (const auto other = object.as(); !other || !other->setAttribute(name, kept)) {
        m_runtime.faults.loseCertainty();
    }
}

} // namespace shapescope::python
