#include "core/base/text.h"
#include "core/trace/arrays/array.h"
#include "core/trace/control_flow.h"
#include "core/trace/plugins/keras.h"
#include "core/trace/plugins/libraries/described_tensor.h"
#include "core/trace/plugins/libraries/op_library.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/plugins/version1.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

// Calling an op for the user's code.

namespace shapescope::python {
namespace {

/// It does with `dict.values()` what it does with a list.
bool takesDictViews(const Op& op) {
    return !op.name.starts_with("dict_values.") &&
           !isAmong(op.name, "isinstance type tf.concat tf.stack tf.constant tf.convert_to_tensor tf.io.decode_csv "
                             "tf.data.Dataset.from_tensor_slices");
}

/// Roughly what an op that gave this result has cost.
Index workOf(const Op& op, const Arguments& arguments, const Value& result) {
    // A session computes its whole graph again each time, and a model is traced again, however small the result.
    if (runsGraph(op) || op.semantics.is(OpKind::Feed))
        return maxLoopWork / 16;
    // NumPy's draws are made of several ops each, and may give a Python number.
    const Index fixed = op.name.starts_with("np.random.") || op.name.starts_with("RandomState.") ? 5 * opWork : 0;
    if (!result.hasSymbol())
        return fixed;
    const Index items = result.symbol().isConstant() ? result.symbol().shape().count().value_or(1) : 0;
    // Each item of a product is a sum along the last axis of the first factor.
    const bool isProduct = op.name.find("matmul") != std::string::npos || op.name.ends_with(".dot");
    const bool hasAxis = isProduct && arguments[0].value.hasSymbol() && arguments[0].value.symbol().rank() > 0;
    const Index terms = hasAxis ? arguments[0].value.symbol().shape()[-1].size : 1;
    return fixed + opWork + items * std::max<Index>(terms / 16, 1);
}

/// The keywords that the op does not have.
std::string strangeArgumentsOf(const Op& op, const Arguments& arguments) {
    const std::vector<Parameter> parameters = parametersOf(op);
    std::vector<std::string> keywords;
    for (const Argument& argument : arguments)
        if (!argument.keyword.empty() && std::ranges::count(parameters, argument.keyword, &Parameter::name) == 0)
            keywords.push_back(argument.keyword);
    return keywords.empty() ? "these arguments" : joined(keywords, " and ");
}

/// Its work is done even where its result is an Opaque, which it then only passes on.
bool onlyPassesOn(const Op& op) {
    return isAmong(op.name, "list.pop dict.pop dict.get dict.setdefault next getattr tqdm.tqdm");
}

} // namespace

Value OpLibrary::callOp(const Op& op, std::string_view path, Arguments arguments, const CallSite& site) {
    m_runtime.budget.spend(4);
    for (Argument& argument : arguments)
        if (argument.value.is(Kind::Object) && argument.value.typeName() == "dict_values" && takesDictViews(op))
            argument.value = (*argument.value.as<Fields>())["_items"];
    if (m_stages.makesStage(op))
        return m_stages.call(op, std::move(arguments), site);

    // Code that is not followed may have given a model other layers.
    if (const Value* cause =
            op.buildsModel && !arguments.empty() ? m_runtime.taint.causeOf(arguments[0].value) : nullptr)
        return *cause;
    m_stages.prepare(path, arguments);
    const std::int64_t callsBefore = m_runtime.taint.callCount();
    m_runtime.budget.graphRuns += runsGraph(op);
    Value result = traceOp(op, path, arguments, site);
    m_version1.graphs.add(op, arguments, site, result);
    m_runtime.budget.addWork(workOf(op, arguments, result));
    if (const Value* cause = arguments.empty() ? nullptr : m_runtime.taint.causeOf(arguments[0].value))
        result = uncertainResult(result, *cause, true);
    // The length of a dataset is no part of its type.
    if (isAmong(op.name, "len Dataset.cardinality tf.data.experimental.cardinality") && arguments[0].value.isDataset())
        if (const Opaque* cause = m_runtime.tensors().taintOf(arguments[0].value))
            result = *cause;
    result = m_stages.finish(path, result, site);
    // An op that has no more to give than a model's values has been followed.
    const bool isOfModel = !arguments.empty() && arguments[0].value.is(Kind::Object);
    if (!result.is(Kind::Opaque) ||
        (isOfModel && result.opaque().reason == modelValues && result.opaque().span == site.span))
        return result;
    // An op that calls the user's code may hand on what that has given.
    const bool isHandedOn =
        m_runtime.tracer.stageOf(result) != 0 || (op.takesOpaque && m_runtime.taint.callCount() > callsBefore);
    return isHandedOn ? result : unfollowed(op, path, arguments, site, std::move(result));
}

Value OpLibrary::traceOp(const Op& op, std::string_view path, const Arguments& arguments, const CallSite& site) {
    // Within a stage, it is the stage that rests on the file.
    const auto staleRead = [&] {
        return m_runtime.tracer.stage() == 0 ? m_runtime.taint.files()->takeStaleRead() : std::nullopt;
    };
    try {
        const Value result = m_runtime.tracer.call(op, arguments, site);
        const std::optional<Opaque> cause = staleRead();
        return cause ? uncertainResult(result, *cause, false) : result;
    } catch (const Fault& fault) {
        if (std::optional<Opaque> cause = staleRead())
            return std::move(*cause);
        if (m_runtime.faults.handlers == 0 && m_runtime.answers().excuses(fault))
            return m_runtime.answers().excuse(fault);
        if (const Faults& faults = m_runtime.faults; runsGraph(op) && faults.doubts + faults.handlers > 0)
            m_version1.graphs.keepHiddenFault(fault, faults.doubts == faults.doubtfulLoops);
        if (const Opaque* cause =
                fault.code == code::TensorAsPythonValue && m_runtime.tracer.isEager() ? taintIn(arguments) : nullptr)
            return *cause;
        // An array of objects, such as lists of word numbers, may hold items of any shape.
        const auto holdsObjects = [](const Argument& argument) {
            return argument.value.is(Kind::Array) && argument.value.array().type().dtype == DType::Variant;
        };
        if (m_runtime.tracer.stage() == 0 && !op.buildsModel && std::ranges::any_of(arguments, holdsObjects))
            return Opaque{site.span, "This depends on data that is not at hand"};
        // Eager code sees the values of every tensor, and it is Shapescope that lacks them.
        const auto lacksValues = [](const Argument& argument) {
            return std::ranges::any_of(leavesOf(argument.value), [](const Value& leaf) {
                return leaf.hasSymbol() && !leaf.symbol().isConstant();
            });
        };
        if (fault.code == code::TensorAsPythonValue && m_runtime.tracer.isEager() && !m_runtime.tracer.inFunction() &&
            std::ranges::any_of(arguments, lacksValues))
            return Opaque{site.span, std::string(m_runtime.tracer.trace().feeds.empty()
                                                     ? "This depends on data that is not at hand"
                                                     : modelValues)};
        // Keras's functions take more dtypes and forms of arguments than TensorFlow's, whose rules they have here.
        if (path.starts_with("tf.keras.ops.") &&
            (fault.code == code::DTypeNotAllowed || fault.code == code::InvalidArgument))
            return Opaque{site.span, fmt::format("{} on these arguments is not supported", path)};
        // Only of TensorFlow's own ops are all the parameters known.
        const bool isComplete = (op.name.starts_with("tf.") && !op.name.starts_with("tf.keras.")) ||
                                op.name.starts_with("Dataset.") || op.name.starts_with("Tensor.");
        if (fault.code != code::WrongArguments || isComplete || fault.span != site.span)
            throw;
        return Opaque{site.span,
                      fmt::format("{} with {} is not supported", op.name, strangeArgumentsOf(op, arguments))};
    }
}

const Opaque* OpLibrary::taintIn(const Arguments& arguments) {
    for (const Argument& argument : arguments)
        if (const Opaque* cause = argument.value.hasSymbol() ? m_runtime.tensors().taintOf(argument.value) : nullptr)
            return cause;
    return nullptr;
}

/// The elements of a dataset keep their type in any case, and other tensors if `keepsShapes`.
Value OpLibrary::uncertainResult(const Value& result, const Value& cause, bool keepsShapes) {
    m_runtime.faults.loseCertainty();
    Values leaves = leavesOf(result);
    const auto keepsType = [&](const Value& leaf) { return leaf.isDataset() || (keepsShapes && leaf.hasSymbol()); };
    if (leaves.empty() || !std::ranges::all_of(leaves, keepsType))
        return cause;
    for (Value& leaf : leaves)
        leaf = m_runtime.taint.doubted(leaf, cause);
    return withLeaves(result, leaves);
}

Value OpLibrary::unfollowed(const Op& op, std::string_view path, const Arguments& arguments, const CallSite& site,
                            Value opaque) {
    const auto isUnknown = [](const Argument& argument) { return argument.value.findOpaque() != nullptr; };
    const bool hasUnknown = std::ranges::any_of(arguments, isUnknown);
    if (onlyPassesOn(op) && hasUnknown && (arguments.size() < 2 || !isUnknown(arguments[1])))
        return opaque;
    if (const Opaque& fresh = opaque.opaque();
        !hasUnknown && !fresh.reported && fresh.reason != describedTensor && site.span.contains(fresh.span)) {
        // Values that are not at hand because they are tainted say why.
        const Opaque* cause = taintIn(arguments);
        opaque = cause ? *cause : m_runtime.faults.unknown(fresh.span, fresh.reason, std::string(path));
    }
    return m_runtime.taint.callLibrary(path, arguments, site, opaque);
}

} // namespace shapescope::python
