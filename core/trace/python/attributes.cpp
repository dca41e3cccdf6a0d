#include "core/trace/arrays/array.h"
#include "core/trace/python/library_names.h"
#include "core/trace/python/state.h"

#include <algorithm>

namespace shapescope {

using namespace python;

namespace {

std::optional<Value> variableOf(const Namespace& names, std::string_view name) {
    const auto found = names.variables.find(name);
    return found == names.variables.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

Value Interpreter::State::attribute(const Argument& object, std::string_view name, const CallSite& site) {
    if (std::optional<Value> found = findAttribute(object, name, site))
        return *found;
    const Value& value = object.value;
    const auto instance = value.as<Instance>();
    if (const auto type = instance ? instance->type : value.as<UserClass>()) {
        if (type->foreignBase.empty() && !name.starts_with("_") && m_isCertain)
            return undefined(site.span, Error(code::PythonError, "{} has no attribute {}", type->name, name));
        return unknown(site.span, fmt::format("{}.{} is not known", type->name, name));
    }
    const bool lacksValue = name == "numpy" && value.hasSymbol() && !value.isDataset();
    if (!surelyLacks(value, name) && !lacksValue)
        return unknown(site.span, fmt::format("{}.{} is not supported", value.typeName(), name));
    const bool isTensor = value.is(Kind::Tensor) && !value.isDataset();
    Error error(isTensor ? code::TensorAsPythonValue : code::PythonError, "This is {}, which has no attribute {}",
                value.description(), name);
    if (isTensor)
        error.help = tensorAttributeHelp(name);
    else
        error.suspects.push_back(structureOf("object"));
    if (value.typeName() == "RaggedTensor" || value.typeName() == "SparseTensor" ||
        (isTensor && (name == "to_tensor" || name == "values" || name == "flat_values"))) {
        error.code = code::KindMismatch;
        error.suspects.push_back(structureOf("object"));
    }
    fail(site.span, std::move(error), {{"object", value, object.span}});
}

std::optional<Value> Interpreter::State::findAttribute(const Argument& object, std::string_view name,
                                                       const CallSite& site) {
    const Value& value = object.value;
    if (value.is(Kind::Opaque)) {
        // The stages after one that failed, or is not known, are still listed.
        const Op* op = m_tracer.registry().find("Dataset." + std::string(name));
        const bool isStage = op && makesStage(*op) && seemsDataset(object, name);
        return isStage ? BoundFunction::make(Value::name(op->name), {{value, object.span}}) : value;
    }
    if (value.is(Kind::Name))
        return libraryName(canonicalPath(value.text() + "." + std::string(name)), site);
    if (value.is(Kind::Tuple))
        if (const auto field = std::ranges::find(value.fields(), name); field != value.fields().end())
            return value.items()[field - value.fields().begin()];
    if (value.is(Kind::Object))
        if (std::optional<Value> member = objectMember(object, name, site))
            return member;
    return libraryMember(object, name, site);
}

std::optional<Value> Interpreter::State::objectMember(const Argument& object, std::string_view name,
                                                      const CallSite& site) {
    const Value& value = object.value;
    if (const auto instance = value.as<Instance>()) {
        if (auto own = variableOf(*instance->members, name))
            return own;
        if (name == "__class__")
            return Value::object(instance->type);
        if (name == "__dict__")
            return Fields::make("InstanceDict", {{"instance", value}});
        if (auto member = classMember(value, nullptr, name, site)) {
            if (const auto method = member->as<BoundFunction>();
                method && !method->arguments.empty() && method->arguments[0].value.identical(value))
                method->arguments[0].span = object.span;
            return member;
        }
        if (instance->missing)
            return instance->missing;
        return callMethod(object, "__getattr__", {std::string(name)}, site);
    }
    if (const auto type = value.as<UserClass>(); type && name == "__new__")
        return NativeFunction::make([this, type](auto&&...) { return blankInstance(type); });
    if (const auto type = value.as<UserClass>())
        return name == "__name__" ? Value(type->name) : classMember(value, nullptr, name, site);
    if (const auto super = value.as<Super>()) {
        auto member = classMember(super->self, super->after.get(), name, site);
        if (!member && name == "__init__")
            return NativeFunction::make([](auto&&...) { return Value(); });
        return member;
    }
    if (const auto module = value.as<UserModule>()) {
        if (auto own = variableOf(*module->members, name))
            return own;
        return loadModule(module->path + "/" + std::string(name));
    }
    if (const auto function = value.as<UserFunction>(); function && name == "__name__")
        return function->name;
    return value.as()->attribute(name);
}

const Op* Interpreter::State::findMember(const Value& object, std::string_view name) const {
    const std::string suffix = "." + std::string(name);
    const Op* op = m_tracer.registry().find(object.typeName() + suffix);
    if (!op && object.is(Kind::Tensor) && !object.isDataset() && name.starts_with("__"))
        return m_tracer.registry().find("Tensor" + suffix);
    return op;
}

std::optional<Value> Interpreter::State::libraryMember(const Argument& object, std::string_view name,
                                                       const CallSite& site) {
    const Op* op = findMember(object.value, name);
    if (!op)
        return std::nullopt;
    const Arguments self{{object.value, object.span}};
    return op->use == Op::Use::Property ? callOp(*op, self, site) : BoundFunction::make(Value::name(op->name), self);
}

void Interpreter::State::setAttribute(const Value& object, const std::string& name, const Value& value,
                                      const CallSite& site) {
    const Value kept = bounded(value, site.span);
    if (const auto instance = object.as<Instance>()) {
        const Value* member = instance->type->find(name);
        const auto property = member ? member->as<UserFunction>() : nullptr;
        if (property && property->setter)
            call(*property->setter, {object, kept}, site);
        else
            instance->members->variables[name] = kept;
    } else if (const auto type = object.as<UserClass>()) {
        type->members->variables[name] = kept;
    } else if (const auto module = object.as<UserModule>()) {
        module->members->variables[name] = kept;
    } else if (object.is(Kind::Array)) {
        if (const Value result = *callMethod(object, "__setattr__", {kept, name}, site); result.is(Kind::Opaque))
            object.array().invalidate(m_tracer, result.opaque());
    } else if (const auto other = object.as(); !other || !other->setAttribute(name, kept)) {
        loseCertainty();
    }
}

} // namespace shapescope
