#include "core/trace/python/classes.h"

#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"

#include <algorithm>

namespace shapescope::python {
namespace {

void inherit(UserClass& type, const Value& base) {
    if (const auto parent = base.as<UserClass>()) {
        auto line = parent->ancestors;
        line.insert(line.begin(), parent);
        // A shared ancestor is searched after all that derive from it.
        for (const auto& ancestor : line) {
            std::erase(type.ancestors, ancestor);
            type.ancestors.push_back(ancestor);
        }
        type.fields.insert(type.fields.end(), parent->fields.begin(), parent->fields.end());
        type.form = std::max(type.form, parent->form);
        if (type.foreignBase.empty())
            type.foreignBase = parent->foreignBase;
        return;
    }
    const std::string name = base.is(Kind::Name) ? base.text() : "a class that is not known";
    if (name == "typing.NamedTuple")
        type.form = UserClass::Form::NamedTuple;
    else if (name != "object" && name != "abc.ABC")
        type.foreignBase = name;
}

} // namespace

std::shared_ptr<UserFunction> functionIn(const Value& member) {
    const auto native = member.as<NativeFunction>();
    return native ? functionIn(native->wrapped) : member.as<UserFunction>();
}

void defineClass(Runtime& runtime, const syntax::ClassDefinition& definition) {
    const auto type = std::make_shared<UserClass>();
    type->name = definition.name;
    const std::string_view text = definition.span.text();
    const std::size_t header =
        definition.decorators.empty() ? 0 : definition.decorators.back()->span.end - definition.span.begin;
    const auto begin =
        static_cast<std::uint32_t>(definition.span.begin + text.find(type->name, text.find("class", header) + 5));
    type->nameSpan = {definition.span.source, begin, static_cast<std::uint32_t>(begin + type->name.size())};
    for (const syntax::Argument& base : definition.bases)
        if (base.name.empty())
            inherit(*type, reference(runtime, *base.value));
    type->members = runtime.scopes.tracked(
        std::make_shared<Namespace>(Namespace{Namespace::Kind::Class, runtime.scopes.active->names}));
    for (const auto& statement : definition.body) {
        const auto* assignment = statement->as<syntax::Assignment>();
        const auto* field =
            assignment && assignment->isAnnotated ? assignment->targets[0]->as<syntax::Name>() : nullptr;
        if (field && !syntax::contains(type->fields, field->name))
            type->fields.push_back(field->name);
    }
    {
        Activation activation{
            .names = type->members, .caller = runtime.scopes.active, .outerDoubts = runtime.faults.doubts};
        const Temporarily active(runtime.scopes.active, &activation);
        execute(runtime, definition.body);
    }
    for (auto& [name, member] : type->members->variables) {
        if (const auto function = functionIn(member))
            function->owner = type;
        else if (type->foreignBase == "enum.Enum")
            member = Fields::make(type->name, {{"name", name}, {"value", member}});
    }
    runtime.scopes.store(definition.name, runtime.calls.decorated(Value::object(type), definition.decorators));
}

Value blankInstance(Runtime& runtime, const std::shared_ptr<UserClass>& type) {
    const auto instance = std::make_shared<Instance>();
    instance->type = type;
    runtime.scopes.tracked(instance->members);
    return Value::object(instance);
}

Value construct(Runtime& runtime, const std::shared_ptr<UserClass>& type, const Arguments& arguments,
                const CallSite& site) {
    if (type->find("__new__") || type->foreignBase.starts_with("enum."))
        return runtime.calls.call(
            runtime.faults.unknown(site.span, "Making an instance of " + type->name + " is not supported"), arguments,
            site);
    const Value self = blankInstance(runtime, type);
    const auto instance = self.as<Instance>();
    if (std::optional<Value> base = runtime.library().baseOf(self, site))
        instance->members->variables["__base__"] = std::move(*base);
    else if (!type->foreignBase.empty())
        runtime.faults.note(
            {site.span, "A subclass of " + type->foreignBase + " is not followed", false, type->foreignBase});
    if (runtime.operations.callMethod(self, "__init__", arguments, site))
        return self;
    if (const Value* base = instance->base())
        runtime.operations.callMethod(*base, "__init__", arguments, site);
    if (type->form == UserClass::Form::Plain)
        return self;

    syntax::Function code;
    UserFunction initialiser;
    initialiser.name = type->name;
    initialiser.code = &code;
    for (const std::string& field : type->fields) {
        code.parameters.push_back({.name = field});
        const Value* fallback = type->find(field);
        initialiser.defaults.push_back(fallback ? std::optional(*fallback) : std::nullopt);
    }
    runtime.calls.bind(initialiser, arguments, site.span, instance->members->variables);
    if (type->form == UserClass::Form::Dataclass) {
        for (const std::string& field : type->fields)
            if (Value& value = instance->members->variables[field]; value.typeName() == "Field" && value.as<Fields>())
                value = runtime.calls.call((*value.as<Fields>())["default_factory"], {}, site);
        runtime.operations.callMethod(self, "__post_init__", {}, site);
        return self;
    }
    Values items;
    for (const std::string& field : type->fields)
        items.push_back(instance->members->variables[field]);
    return Value::tuple(std::move(items), type->fields);
}

Value callInstance(Runtime& runtime, const Value& instance, const Arguments& arguments, const CallSite& site,
                   Calls::Conversion conversion) {
    if (const auto method = classMember(runtime, instance, nullptr, "__call__", site))
        return runtime.calls.call(*method, arguments, site, conversion);
    const UserClass& type = *instance.as<Instance>()->type;
    if (const Value* base = instance.as<Instance>()->base())
        return runtime.calls.call(*base, arguments, site, conversion);
    if (type.foreignBase.empty())
        runtime.faults.fail(site.span, Error(code::PythonError, "An instance of {} cannot be called", type.name));
    const Value method = runtime.faults.unknown(
        site.span, "Calling a subclass of " + type.foreignBase + " is not supported", type.foreignBase);
    return runtime.calls.call(runtime.taint.sharing(method, {instance}), arguments, site);
}

std::optional<Value> classMember(Runtime& runtime, const Value& receiver, const UserClass* after, std::string_view name,
                                 const CallSite& site) {
    const auto instance = receiver.as<Instance>();
    const auto type = instance ? instance->type : receiver.as<UserClass>();
    const Value* member = type ? type->find(name, after) : nullptr;
    if (!member)
        return std::nullopt;
    const auto function = functionIn(*member);
    if (!function || function->binding == UserFunction::Binding::Static)
        return *member;
    if (function->binding == UserFunction::Binding::Class)
        return BoundFunction::make(*member, {Value::object(type)});
    if (!instance)
        return *member;
    if (function->binding == UserFunction::Binding::Property)
        return runtime.calls.call(*member, {receiver}, site);
    return BoundFunction::make(*member, {receiver});
}

Value makeSuper(const Runtime& runtime, const Span& span) {
    const UserFunction* method = runtime.scopes.active->function;
    if (!method || method->owner.expired() || method->code->parameters.empty())
        return Opaque{span, "super() outside a method is not supported"};
    const auto super = std::make_shared<Super>();
    super->after = method->owner.lock();
    super->self = runtime.scopes.active->names->variables[method->code->parameters[0].name];
    return Value::object(super);
}

} // namespace shapescope::python
