#pragma once

#include "core/base/source.h"
#include "core/graph/graph.h"

#include <variant>

namespace shapescope {

class Array;
class Interpreter;
class Mutable;
class MutableTensor;
class PythonObject;
class Value;
struct Argument;
struct CallSite;

using Values = std::vector<Value>;
/// In the order of insertion.
using DictEntries = std::vector<std::pair<Value, Value>>;
using Arguments = std::vector<Argument>;

/// Something that Shapescope cannot follow. Whatever is computed from it is the same Opaque.
struct Opaque {
    Span span;
    /// What it is: "pandas.read_csv is not supported".
    std::string reason;
    /// It stands for an error that has been reported, so nothing more is said about it.
    bool reported = false;
    /// The dotted path in a library that it comes from; empty if there is none.
    std::string origin;
};

/// A Python value while tracing. Lists, dicts, arrays and objects are shared between copies, as in Python.
class Value {
public:
    enum class Kind {
        None,
        Ellipsis,
        Bool,
        Int,
        Float,
        Str,
        Bytes,
        Tuple,
        List,
        Dict,
        Slice, ///< Its items are start, stop and step.
        DType,
        Shape,  ///< tf.TensorShape
        Tensor, ///< Dense, ragged or sparse, or a dataset.
        Array,  ///< A NumPy array or scalar. It has no constant where only its shape is known.
        Name,   ///< A library's module, class or function, by dotted path: "tf.image", "np.load", "len".
        Object,
        Opaque
    };

    Value() = default;
    Value(bool value) : m_kind(Kind::Bool), m_payload(Index{value}) {}
    Value(int value) : Value(Index{value}) {}
    Value(Index value) : m_kind(Kind::Int), m_payload(value) {}
    Value(double value) : m_kind(Kind::Float), m_payload(value) {}
    Value(const char* text) : Value(std::string(text)) {}
    Value(std::string text);
    Value(DType dtype) : m_kind(Kind::DType), m_payload(static_cast<Index>(dtype)) {}
    Value(StaticShape shape);
    Value(Symbol symbol);
    Value(Opaque opaque);
    // Out of line, for they would be compiled into every op.
    Value(const Value& other);
    Value(Value&& other) noexcept;
    Value& operator=(const Value& other);
    Value& operator=(Value&& other) noexcept;
    ~Value();
    static Value ellipsis();
    static Value bytes(std::string bytes);
    static Value tuple(Values items);
    /// A named tuple.
    static Value tuple(Values items, std::vector<std::string> fields);
    static Value list(Values items);
    static Value list(const std::vector<Symbol>& items);
    static Value list(const std::vector<Index>& items);
    /// A list that Python code made with `range`.
    static Value range(Values items);
    static Value dict(DictEntries entries = {});
    static Value slice(Value start, Value stop, Value step);
    /// A new array with those items; without axes, a NumPy scalar.
    static Value array(Symbol symbol);
    /// An Array, or a variable as a Tensor.
    static Value ofMutable(Kind kind, std::shared_ptr<MutableTensor> object);
    static Value name(std::string path);
    static Value object(std::shared_ptr<PythonObject> object);
    /// A size read from a static shape: an int or None that remembers the axis.
    static Value size(const Dim& dim);

    Kind kind() const { return m_kind; }
    bool is(Kind kind) const { return m_kind == kind; }
    bool isNone() const { return is(Kind::None); }
    bool isInteger() const { return is(Kind::Int) || is(Kind::Bool); }
    bool isNumber() const { return isInteger() || is(Kind::Float); }
    bool isText() const { return is(Kind::Str) || is(Kind::Bytes); }
    bool isSequence() const { return is(Kind::Tuple) || is(Kind::List); }
    bool isRange() const;
    bool hasSymbol() const { return is(Kind::Tensor) || is(Kind::Array); }
    bool isDataset() const { return is(Kind::Tensor) && symbol().kind() == TensorKind::Dataset; }

    // Each of these is for the kinds that it names; the caller has checked.
    Index integer() const { return std::get<Index>(m_payload); }
    double real() const { return isInteger() ? static_cast<double>(integer()) : std::get<double>(m_payload); }
    /// Str, Bytes and Name.
    const std::string& text() const;
    /// Tuple, List and Slice.
    Values& items() const;
    /// Of a Tuple: its field names, if it is a named one.
    const std::vector<std::string>& fields() const;
    DictEntries& entries() const;
    DType dtype() const { return static_cast<DType>(integer()); }
    const StaticShape& shape() const;
    /// Of an array or a variable: its present value, which later changes do not reach.
    const Symbol& symbol() const;
    Array& array() const;
    const Opaque& opaque() const;
    /// Null unless this is an Object of that class.
    template <typename T = PythonObject>
    std::shared_ptr<T> as() const {
        return is(Kind::Object) ? std::dynamic_pointer_cast<T>(std::static_pointer_cast<PythonObject>(shared()))
                                : nullptr;
    }

    /// Null unless this is an array, a variable or a random generator.
    Mutable* asMutable() const;

    /// Of a Dict: the value under an equal key, or null.
    Value* find(const Value& key) const;
    void set(Value key, Value value) const;

    /// Python's `==` for plain values and containers; identity for tensors and objects.
    bool equals(const Value& other) const;
    /// Python's `is`.
    bool identical(const Value& other) const;
    /// "int", "str", "list", "Tensor", "RaggedTensor", "SparseTensor", "Dataset", "ndarray", "TensorShape", "DType"...
    /// Methods and properties are registered under it: "Tensor.set_shape".
    std::string typeName() const;
    /// Python's repr; a tensor shows its type.
    std::string repr() const;
    /// For messages: "a list of 3", "float32 [2]", "None".
    std::string description() const;
    /// The first Opaque or taint in it, at any depth of lists, tuples and dicts.
    const Value* findOpaque() const;
    /// Of a list, a dict or an object that unfollowed code may have changed: the Opaque that stands for it. Else null.
    const Value* taint() const;
    void setTaint(Value opaque) const;
    /// The same for all that are one Python object; null for None, numbers and immutable tensors.
    const void* identity() const;

    /// Where it was written or computed. Names and calls pass it on unchanged.
    Span made;
    /// The axis that it was read from, for a size of a static shape.
    OriginPtr sizeOrigin;

private:
    Value(Kind kind, std::shared_ptr<void> payload) : m_kind(kind), m_payload(std::move(payload)) {}
    const std::shared_ptr<void>& shared() const { return std::get<std::shared_ptr<void>>(m_payload); }
    std::optional<Value>* taintSlot() const;

    Kind m_kind = Kind::None;
    std::variant<Index, double, Symbol, std::shared_ptr<void>, std::shared_ptr<MutableTensor>> m_payload;
};

struct Argument {
    Value value;
    std::string keyword; ///< Empty if positional.
    Span span;

    template <typename T>
    requires std::is_constructible_v<Value, T> Argument(T value, Span span = {})
        : value(std::move(value)), span(std::move(span)) {}
    Argument(std::string keyword, Value value, Span span = {})
        : value(std::move(value)), keyword(std::move(keyword)), span(std::move(span)) {}
};

/// Where a call is written.
struct CallSite {
    Span span; ///< All of it.
    Span name; ///< The function's or method's name, or the operator.
    /// The code reached the library through tensorflow.compat.v1.
    bool viaVersion1 = false;
};

/// Any other Python object: functions, classes and their instances, feature specs, tables, layers.
/// An attribute that it does not answer itself is looked up in the registry, as "typeName.attribute".
class PythonObject {
public:
    virtual ~PythonObject() = default;

    virtual std::string typeName() const = 0;
    /// The registry is asked under these too, in turn.
    virtual std::vector<std::string_view> baseTypeNames() const { return {}; }
    /// The call that made it, where blame and fixes need that.
    virtual StepPtr construction() const { return nullptr; }
    virtual std::string repr() const { return "<" + typeName() + ">"; }
    virtual std::optional<Value> attribute(std::string_view /*name*/) const { return std::nullopt; }
    /// False if it has no such attribute to set.
    virtual bool setAttribute(std::string_view /*name*/, const Value& /*value*/) { return false; }
    /// By default the registry's "typeName.__call__".
    virtual std::optional<Value> call(Interpreter& /*interpreter*/, const Arguments& /*arguments*/,
                                      const CallSite& /*site*/) {
        return std::nullopt;
    }

private:
    friend class Value;
    std::optional<Value> m_taint;
};

/// An object that is nothing but named values, such as a FixedLenFeature or a TensorSpec.
class Fields : public PythonObject {
public:
    using Entries = std::vector<std::pair<std::string, Value>>;

    Fields(std::string typeName, Entries entries) : m_typeName(std::move(typeName)), m_entries(std::move(entries)) {}
    static Value make(std::string typeName, Entries entries);

    const Entries& entries() const { return m_entries; }
    /// None if there is no such field.
    Value operator[](std::string_view name) const { return attribute(name).value_or(Value()); }

    std::string typeName() const override { return m_typeName; }
    std::string repr() const override;
    std::optional<Value> attribute(std::string_view name) const override;
    bool setAttribute(std::string_view name, const Value& value) override;
    /// Sets the field, be it a new one.
    void set(std::string_view name, const Value& value);

private:
    std::string m_typeName;
    Entries m_entries;
};

} // namespace shapescope
