#include "core/trace/plugins/libraries/tensor_values.h"

#include "core/trace/arrays/array.h"
#include "core/trace/convert.h"
#include "core/trace/plugins/libraries/described_tensor.h"
#include "core/trace/python/runtime.h"

namespace shapescope::python {
namespace {

/// Of two arrays of like rows, such as those for training and for testing, the type of a row is known.
TensorType withAnyRows(const TensorType& type) {
    return type.withShape(type.shape.slice(1).inserted(0, Dim::unknown("It depends on an unknown condition")));
}

} // namespace

Value TensorValues::truth(const Value& tensor, const Span& span) {
    const Symbol& symbol = tensor.symbol();
    const Arguments operands{{"condition", tensor, span}};
    if (m_runtime.tracer.isSymbolic(tensor) && !symbol.isEager() && !taintOf(tensor))
        m_runtime.faults.fail(
            span,
            Error(code::TensorAsBool, "Python needs true or false here, but a traced tensor has no value yet")
                .helping("Use tf.cond, tf.where or tf.logical_and, which decide while running"),
            operands);
    if (symbol.shape().count().value_or(1) > 1)
        m_runtime.faults.fail(span,
                              Error(code::TensorAsBool,
                                    "A condition must be one true or false, but this one has the shape {}",
                                    symbol.shape().text())
                                  .blaming(rankOf("condition")),
                              operands);
    const Tensor* constant = symbol.constant();
    if (!constant || constant->dtype() == DType::Variant)
        return absent(tensor, span, "This depends on data that is not at hand");
    return constant->size() == 1 && m_runtime.operations.truth(toPython(constant->reshaped({})), span).equals(true);
}

Iterator::Contents TensorValues::rows(const Value& tensor, const Span& span, std::size_t most) {
    // A copy, for an array makes its snapshot anew.
    const auto symbol = Symbol(tensor.symbol());
    const Arguments operands{{"value", tensor, span}};
    const bool isSymbolic = m_runtime.tracer.isSymbolic(tensor);
    if (isSymbolic && symbol.kind() == TensorKind::Dense)
        m_runtime.faults.fail(span,
                              Error(code::TensorAsPythonValue,
                                    "Python cannot unpack or go through a traced tensor, here {}", symbol.type().text())
                                  .helping("Take its items by index, or use tf.unstack")
                                  .blaming(structureOf("value")),
                              operands);
    // An item of an array of objects, such as a list of word numbers.
    if (symbol.dtype() == DType::Variant && tensor.is(Kind::Array) && symbol.rank() == 0)
        return {{}, absent(tensor, span, "This depends on data that is not at hand")};
    if (symbol.rank() == 0)
        m_runtime.faults.fail(
            span, Error(code::RankMismatch, "A scalar has no items to go through").blaming(rankOf("value")), operands);
    const Index length = symbol.shape()[0].size;
    const bool hasValues = symbol.kind() == TensorKind::Dense && symbol.isConstant();
    if (length < 0 || isSymbolic || length > static_cast<Index>(hasValues ? maxItems : maxTurnsWithUnknownCalls)) {
        const Value rest =
            absent(tensor, span, "Going through " + tensor.description() + " in Python is not supported");
        return {{}, m_runtime.taint.sharing(rest, symbol.rank() == 1 ? Values() : Values{tensor})};
    }
    Values items;
    for (Index i = 0; i < length && items.size() < most; ++i) {
        if (!hasValues)
            items.push_back(m_runtime.operations.item({tensor, span}, i, {span, span}));
        else if (tensor.is(Kind::Tensor))
            items.emplace_back(Symbol::of(symbol.constant()->row(i)));
        else
            items.push_back(tensor.array().row(i));
    }
    m_runtime.budget.spend(std::ssize(items));
    return {std::move(items)};
}

Value TensorValues::key(const Argument& tensor) {
    const Value& value = tensor.value;
    if (value.is(Kind::Array))
        return value.symbol().constant() ? plainValue(value)
                                         : absent(value, tensor.span, "This depends on data that is not at hand");
    // In TensorFlow 1's graph mode a tensor is a key by its identity, as in a feed_dict.
    if (m_runtime.tracer.isEager() || m_runtime.tracer.inFunction())
        m_runtime.faults.fail(
            tensor.span,
            Error(code::TensorAsKey, "A tensor cannot be the key of a Python dict, since it has no value while tracing")
                .helping("Look it up in a tf.lookup.StaticHashTable"),
            {{"key", value, tensor.span}});
    return value;
}

Value TensorValues::index(const Argument& tensor, const Argument& object) {
    const Value& value = tensor.value;
    if (const Opaque* cause = taintOf(value))
        m_runtime.faults.giveUp(*cause);
    if (m_runtime.tracer.isSymbolic(value) && !value.symbol().isEager())
        m_runtime.faults.fail(tensor.span,
                              Error(code::TensorAsIndex,
                                    "A tensor cannot index {}, since it has no value while tracing",
                                    object.value.description())
                                  .helping("Make the items one tensor and use tf.gather, or index with Python integers")
                                  .blaming(valueOf("index")),
                              {{"index", value, tensor.span}, {"object", object.value, object.span}});
    if (!value.symbol().constant())
        m_runtime.faults.fail(tensor.span, unsupported("Indexing by data that is not at hand"));
    return plainValue(value);
}

Error TensorValues::itemAssignmentError() const {
    return Error(code::TensorAsPythonValue, "A tensor cannot be changed by assigning to its items")
        .helping("Make a new one with tf.where, tf.concat or tf.tensor_scatter_nd_update");
}

Error TensorValues::unknownSizeError(std::string_view symbol) const {
    return Error(code::StaticSizeUnknown, "This size is not known before running, so it is None, and {} cannot use it",
                 symbol)
        .helping("tf.shape(x)[i] gives the size as a tensor while running");
}

Value TensorValues::description(const Span& span) const {
    return Opaque{span, std::string(describedTensor)};
}

Value TensorValues::either(const Value& first, const Value& second, const Value& cause) {
    TensorType type = first.symbol().type();
    const TensorType other = second.symbol().type();
    const bool isArray = first.is(Kind::Array);
    if (type.text() != other.text()) {
        if (!isArray || type.rank() < 1 || other.rank() < 1 || withAnyRows(type).text() != withAnyRows(other).text())
            return m_runtime.taint.sharing(cause, {first, second});
        type = withAnyRows(type);
    }
    const Symbol unknown = unknownTensor(m_runtime.tracer, std::move(type), cause.opaque());
    Value result = isArray ? Value::array(unknown) : Value(unknown);
    result.made = first.made;
    if (isArray && !first.array().isScalar && !second.array().isScalar) {
        first.array().storage().mayOverlap(result.array().storage());
        result.array().storage().mayOverlap(second.array().storage());
    }
    return result;
}

const Opaque* TensorValues::taintOf(const Value& tensor) {
    const Symbol::Data data = tensor.symbol().data();
    if (!data.graph || data.graph->parent() || data.slot < 0)
        return nullptr;
    for (const std::vector<Node>& nodes = data.graph->nodes(); m_nodesSeen < nodes.size(); ++m_nodesSeen) {
        const Node& node = nodes[m_nodesSeen];
        const auto* source = node.kernel.target<UnknownValues>();
        std::shared_ptr<const Opaque> cause = source ? std::make_shared<const Opaque>(source->cause) : nullptr;
        for (const int input : node.inputs)
            if (const auto found = m_taints.find(input); !cause && found != m_taints.end())
                cause = found->second;
        for (int output = 0; cause && output < node.outputCount; ++output)
            m_taints[node.firstOutput + output] = cause;
    }
    const auto found = m_taints.find(data.slot);
    return found == m_taints.end() ? nullptr : found->second.get();
}

Value TensorValues::absent(const Value& tensor, const Span& span, std::string reason) {
    const Opaque* cause = taintOf(tensor);
    return cause ? *cause : m_runtime.faults.unknown(span, std::move(reason));
}

} // namespace shapescope::python
