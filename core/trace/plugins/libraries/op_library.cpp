#include "core/trace/plugins/libraries/op_library.h"

#include "core/base/text.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/keras.h"
#include "core/trace/plugins/libraries/conduct_rules.h"
#include "core/trace/plugins/libraries/library_names.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/plugins/version1.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

// From names and attributes to ops. Calling those is in op_calls.cpp.

namespace shapescope::python {
namespace {

/// A method that is called through its class, as in `map(str.lower, words)`, may get anything as its object.
bool suitsAsSelf(const Op& op, std::string_view owner, const Arguments& arguments) {
    return !isAmong(owner, "str bytes list tuple dict set") || arguments.empty() ||
           !op.parameters.starts_with("self") || arguments[0].value.typeName() == owner;
}

Value exceptionOf(std::string_view path, const Arguments& arguments) {
    Values given;
    for (const Argument& argument : arguments)
        given.push_back(argument.value);
    return Fields::make(std::string(path), {{"args", Value::tuple(std::move(given))}});
}

} // namespace

bool OpLibrary::provides(std::string_view module) const {
    return isLibrary(module);
}

bool OpLibrary::predefines(std::string_view name) const {
    // Pasted code often leaves out its imports.
    return name == "tf" || name == "np" || m_runtime.tracer.registry().find(name) || isBuiltinName(name);
}

bool OpLibrary::knows(std::string_view path) const {
    return m_version1.findOp(path) || m_version1.hasPrefix(path) || isBuiltinName(path) ||
           isInstanceOf({}, path).has_value();
}

bool OpLibrary::exports(const std::string& path) const {
    // Other libraries have names that would hide Python's own, or that many modules share.
    const std::string canonical = canonicalPath(path);
    return canonical.starts_with("tf.keras.") && (knows(canonical) || canonical == "tf.keras.layers.Layer");
}

Value OpLibrary::named(const std::string& path, const CallSite& site) {
    std::string canonical = canonicalPath(path);
    const Op* op = m_version1.findOp(canonical);
    return op && op->use == Op::Use::Property ? call(canonical, {}, site) : Value::name(std::move(canonical));
}

Value OpLibrary::call(std::string_view path, const Arguments& arguments, const CallSite& site) {
    const Op* op = m_version1.findOp(path);
    if (!op && (path.ends_with("Error") || path.ends_with("Exception") || path == "StopIteration"))
        return exceptionOf(path, arguments);
    Faults& faults = m_runtime.faults;
    if (!op) {
        const Value opaque = faults.unknown(site.span, std::string(path) + " is not supported", std::string(path));
        return m_runtime.taint.callLibrary(path, arguments, site, opaque);
    }
    if (!suitsAsSelf(*op, path.substr(0, path.find('.')), arguments)) {
        const Value& self = arguments[0].value;
        const std::string reason = fmt::format("{} on {} is not supported", path, self.description());
        return m_runtime.taint.callLibrary(path, arguments, site,
                                           self.is(Kind::Opaque) ? self : faults.unknown(site.span, reason));
    }
    CallSite adaptedSite = site;
    Arguments adapted = m_version1.adapt(path, *op, arguments, adaptedSite);
    m_runtime.tracer.interpreter().kerasDialect().respell(path, adapted);
    return callOp(*op, path, std::move(adapted), adaptedSite);
}

const Op* OpLibrary::findMember(const Value& object, std::string_view name) const {
    const Registry& registry = m_runtime.tracer.registry();
    const std::string suffix = "." + std::string(name);
    const Op* op = registry.find(object.typeName() + suffix);
    if (!op && object.is(Kind::Tensor) && !object.isDataset() && name.starts_with("__"))
        return registry.find("Tensor" + suffix);
    if (const auto native = object.as())
        for (const std::string_view base : native->baseTypeNames())
            op = op ? op : registry.find(std::string(base) + suffix);
    return op;
}

bool OpLibrary::hasMember(const Value& object, std::string_view name) const {
    return findMember(object, name) != nullptr;
}

std::optional<Value> OpLibrary::member(const Argument& object, std::string_view name, const CallSite& site) {
    const Op* op = object.value.is(Kind::Opaque) || object.value.isNone() ? m_stages.methodOf(object, name)
                                                                          : findMember(object.value, name);
    if (!op)
        return std::nullopt;
    const Arguments self{{object.value, object.span}};
    // An op goes by its first name, and bytes share theirs with str.
    const std::string path = object.value.is(Kind::Bytes) ? "bytes." + std::string(name) : op->name;
    return op->use == Op::Use::Property ? callOp(*op, op->name, self, site)
                                        : BoundFunction::make(Value::name(path), self);
}

std::optional<Value> OpLibrary::callMember(const Value& owner, std::string_view name, const Arguments& arguments,
                                           const CallSite& site) {
    const Op* op = findMember(owner, name);
    if (!op)
        return std::nullopt;
    return callOp(*op, owner.typeName() + "." + std::string(name), arguments, site);
}

std::optional<Error> OpLibrary::lacking(const Value& object, std::string_view name) const {
    const bool lacksValue = name == "numpy" && object.hasSymbol() && !object.isDataset();
    if (!surelyLacks(object, name) && !lacksValue)
        return std::nullopt;
    const bool isTensor = object.is(Kind::Tensor) && !object.isDataset();
    Error error(isTensor ? code::TensorAsPythonValue : code::PythonError, "This is {}, which has no attribute {}",
                object.description(), name);
    if (isTensor)
        error.help = tensorAttributeHelp(name);
    else
        error.suspects.push_back(structureOf("object"));
    if (isAmong(object.typeName(), "RaggedTensor SparseTensor") ||
        (isTensor && isAmong(name, "to_tensor values flat_values"))) {
        error.code = code::KindMismatch;
        error.suspects.push_back(structureOf("object"));
    }
    return error;
}

std::optional<Value> OpLibrary::baseOf(const Value& instance, const CallSite& site) {
    const Op* op = m_runtime.tracer.registry().find(kerasBaseOf(*instance.as<Instance>()->type));
    return op ? std::optional(m_runtime.tracer.call(*op, {instance}, site)) : std::nullopt;
}

void OpLibrary::within(const Value& manager, const Action& body) {
    if (manager.typeName() != "DefaultGraph")
        return body();
    const auto scope = Tracer::Scope::graphMode(m_runtime.tracer);
    body();
}

Conduct OpLibrary::conductOf(const UnfollowedCall& call) const {
    return conductByRules(call, state);
}

bool OpLibrary::isImmutable(const Value& object) const {
    const std::string type = object.typeName();
    return type.ends_with("Spec") || type.ends_with("Feature") || type.ends_with("Error") ||
           isAmong(type, "Path Session Graph DefaultGraph Iterator Settings Pattern Match super Operation "
                         "GraphOptimizer Saver Coordinator SummaryWriter VariableScope DataSet Datasets");
}

} // namespace shapescope::python
