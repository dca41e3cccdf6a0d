#pragma once

#include "core/tensor/fault.h"
#include "core/types/attribute.h"
#include "core/types/op_kind.h"
#include "core/types/tensor_type.h"

namespace shapescope {

/// An argument of a Step, as it was when the call was traced.
struct Operand {
    std::string name;                    ///< The parameter; for an item, "record_defaults[0]".
    Span span;                           ///< Where it was passed. Nowhere for a default.
    Span made;                           ///< Where a Python value was written or computed.
    std::optional<TensorType> type;      ///< Of a tensor, an array or a dataset.
    std::optional<Tensor> constant;      ///< Of a constant tensor, or of plain numbers or strings and lists of them.
    std::string text;                    ///< Of a Python value: as Python prints it, cut short.
    OriginPtr size;                      ///< Of a number or None that was read from a static shape: that axis.
    std::vector<Operand> items;          ///< Of a list, a tuple or a dict: the first few.
    std::optional<std::size_t> position; ///< Of an item of a list, a tuple or a shape.
    std::optional<std::string> key;      ///< Of an item of a dict whose key is a string.
    std::optional<Attr> attribute;       ///< What it sets, if it is an attribute of the op.
    bool isObject = false;               ///< Its items are the fields of a layer or a spec.
    StepPtr construction;                ///< Of a layer or a loss: the call that made it.
};

/// One call in the user's code. Types point to the steps that made them, and steps to their operands' types:
/// blame is a walk along this record.
struct Step {
    std::string op; ///< The spelling, for messages: "tf.reshape", "Dataset.batch", "Tensor.__add__".
    Span span;      ///< The whole call.
    Span name;      ///< The function's or method's name.
    int stage = 0;  ///< The number of the stage that it is or lies in; 0 outside any.
    std::vector<Operand> operands;
    /// Where an op is made of other ops: the call that the user wrote.
    StepPtr outer;
    /// The length of the longest chain of steps behind this one.
    int depth = 0;
    Semantics semantics;

    const Step& written() const { return outer ? *outer : *this; }
    bool is(const OpPattern& pattern) const { return semantics.is(pattern); }
    const Operand* operand(const ParameterRef& parameter) const;
    /// The argument that sets it, or else that of the layer which is called. Null if there is none, or it is None.
    const Operand* attribute(Attr attribute) const;
};

} // namespace shapescope
