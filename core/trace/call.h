#pragma once

#include "core/base/error.h"
#include "core/trace/registry.h"

namespace shapescope {

class Tracer;

struct EmitOptions {
    Effect effect = Effect::Pure;
    /// Effect::Random: the op's stream, if a seed decides it. Ops with one stream draw the same numbers for an element.
    std::optional<Index> seed;
    /// TensorFlow's Python code sees through this op to constants, as it does for cast, stack, concat, range, shape.
    bool keepsStaticValue = false;
    /// Without this a kernel gets float32 for 16-bit floats, and its float32 results are narrowed again.
    bool keepsHalves = false;
    /// Of a node that only prepares or finishes what its op does; by default that of the op.
    std::optional<OpKind> kind;
};

/// One call of an op while tracing: its arguments, and the means to give a result.
///
///     registry.add({.name = "tf.io.read_file", .parameters = "filename, name=None", .help = "Reads a whole file.",
///                   .trace = [](Call& call) -> Value {
///         const Symbol filename = call.tensor("filename", DType::String);
///         call.requireRank("filename", filename, 0);
///         return call.emit({filename}, {DType::String, {}}, [](Frame& in) { return ...; }, {Effect::Deferred});
///     }});
///
/// An Error thrown here is one that TensorFlow raises while building; one from the kernel, while running.
/// Readers and `require` methods throw the right Error, with its suspect.
class Call {
public:
    Call(Tracer& tracer, const Op& op, const Arguments& arguments, CallSite site, Call* outer);

    Tracer& tracer() const { return m_tracer; }
    const Environment& environment() const;
    const Op& op() const { return m_op; }
    const CallSite& site() const { return m_site; }
    /// For messages: the last part of the name of the op that the user called, "reshape", or its operator, "+".
    std::string title() const;
    /// Tensors are computed at once, as at the top of a script, and not traced into a graph.
    bool isEager() const;
    const StepPtr& step() const;
    /// It is a part of a call that states a kind, which then stands for all of it.
    bool isPartOfPrimitive() const;

    // Arguments

    /// One for each parameter, with its name as the keyword. Defaults have no span.
    const Arguments& arguments() const { return m_arguments; }
    const Value& operator[](const ParameterRef& parameter) const { return argument(parameter).value; }
    const Argument& argument(const ParameterRef& parameter) const;
    /// The argument is not None.
    bool has(const ParameterRef& parameter) const { return !(*this)[parameter].isNone(); }
    /// The caller passed it, be it the default's value.
    bool wasPassed(const ParameterRef& parameter) const;

    /// As tf.convert_to_tensor: a dense tensor, of `dtype` if that is given.
    Symbol tensor(const ParameterRef& parameter, std::optional<DType> dtype = {});
    /// Python values become `hint` if they can; tensors keep their dtype.
    Symbol tensorLike(const ParameterRef& parameter, DType hint);
    /// int32 or int64.
    Symbol indexTensor(const ParameterRef& parameter);
    /// As `tensor`, but ragged and sparse tensors and datasets pass as they are.
    Symbol anyTensor(const ParameterRef& parameter);
    /// Two dense tensors of one dtype: a Python value takes that of the other.
    std::pair<Symbol, Symbol> matchedTensors(const ParameterRef& first, const ParameterRef& second);
    /// The items of a list or tuple, as dense tensors of one dtype.
    std::vector<Symbol> tensors(const ParameterRef& parameter);
    /// Converts a part of an argument, such as an item of a list. Errors blame `suspect`.
    Symbol convert(const Value& value, const ParameterRef& suspect, std::optional<DType> dtype = {});

    // These need a Python value, a NumPy scalar or an eager tensor.
    Index integer(const ParameterRef& parameter) const;
    std::optional<Index> optionalInteger(const ParameterRef& parameter) const;
    /// A list of integers, or a single one.
    std::vector<Index> integers(const ParameterRef& parameter) const;
    double real(const ParameterRef& parameter) const;
    /// None is false.
    bool flag(const ParameterRef& parameter) const;
    std::string text(const ParameterRef& parameter) const;
    DType dtype(const ParameterRef& parameter) const;
    std::optional<DType> optionalDType(const ParameterRef& parameter) const {
        return has(parameter) ? std::optional(dtype(parameter)) : std::nullopt;
    }
    /// As tf.TensorShape(argument): None is an unknown rank, and None in a list an unknown size.
    StaticShape shape(const ParameterRef& parameter) const;

    // Shape rules. An unknown rank passes.

    void requireRank(const ParameterRef& parameter, const Symbol& symbol, int rank) const;
    /// `most` is -1 for no limit.
    void requireRank(const ParameterRef& parameter, const Symbol& symbol, int least, int most) const;
    /// `wanted` completes "needs ...": "floating-point numbers".
    void requireDType(const ParameterRef& parameter, const Symbol& symbol, bool allowed, std::string_view wanted) const;

    // Results

    /// Computes the value now, if eager or if it follows from constants, or else adds a node to the graph.
    /// Axes, ranks and dtypes that have no origin yet get this call as theirs.
    Symbol emit(const std::vector<Symbol>& inputs, TensorType type, Kernel kernel, const EmitOptions& options = {});
    std::vector<Symbol> emitMany(const std::vector<Symbol>& inputs, std::vector<TensorType> types, MultiKernel kernel,
                                 const EmitOptions& options = {});
    /// For an op that only rearranges or casts the items of its first input, so that neighbours of that kind are fused.
    Symbol emitSelection(const std::vector<Symbol>& inputs, TensorType type, Selector selector,
                         const EmitOptions& options = {});
    /// A constant that this call makes.
    Symbol constant(Tensor value);
    /// Gives whatever has no origin yet this call as its origin, for results that are not emitted.
    TensorType stamped(TensorType type, const std::vector<Symbol>& inputs = {}) const;

    /// Traces another op as a part of this one: `call.use("tf.cast", {x, DType::Float32})`.
    Value use(std::string_view name, const Arguments& arguments);
    /// `use`, for an op that gives one tensor.
    Symbol apply(std::string_view name, const Arguments& arguments) { return use(name, arguments).symbol(); }
    /// Traces this op's own record again, with other values for its parameters. For overloads.
    Value retrace(Values values);
    /// Calls a function of the user's. What it calls counts as written by the user.
    Value invoke(const Value& function, const Arguments& arguments);

    /// This is certain to fail once it runs, though TensorFlow builds it.
    void foresee(Error error);
    void note(Code code, std::string message);

private:
    void bind(const Arguments& arguments);
    std::vector<Symbol> emitNode(Node node, const std::vector<Symbol>& inputs, std::vector<TensorType> types,
                                 const EmitOptions& options);
    Symbol named(Symbol symbol, const ParameterRef& parameter);

    Tracer& m_tracer;
    const Op& m_op;
    CallSite m_site;
    Call* m_outer;
    Arguments m_arguments;
    std::vector<bool> m_passed;
    std::vector<std::pair<Symbol, std::string>> m_converted;
    mutable StepPtr m_step;
};

// For kernels and shape rules alike.

/// Counts a negative axis from the end. Throws code::AxisOutOfRange; `tensor` is the parameter whose rank it is.
int checkedAxis(Index axis, int rank, const ParameterRef& parameter, const ParameterRef& tensor);
/// The kernel's side of Call::requireRank.
void requireRank(const ParameterRef& parameter, const Tensor& tensor, int rank);
void requireRank(const ParameterRef& parameter, const Tensor& tensor, int least, int most);

} // namespace shapescope
