#include "core/ops/array/support.h"
#include "core/ops/control/control_ops.h"
#include "core/ops/python/support.h"
#include "core/trace/mutable.h"

#include <map>

// tf.Variable: a tensor that can be given new values.

namespace shapescope::control {
namespace {

/// Eager code reads the present value. A graph reads the one that the variable has when the graph runs, which for a
/// pipeline is the last that the script assigns.
class Variable : public MutableTensor {
public:
    Variable(Tracer& tracer, Symbol value) : m_tracer(tracer), m_value(std::move(value)) {}

    const Symbol& snapshot() override {
        if (m_tracer.isEager() && !m_tracer.inFunction())
            return m_value;
        const std::lock_guard lock(m_reading);
        Symbol& read = m_reads[m_tracer.graph()];
        if (!read) {
            const auto kernel = [latest = m_latest](Frame& in) {
                if (latest->refusal)
                    throw *latest->refusal;
                in.set(0, latest->value ? *latest->value : in[0]);
            };
            read = m_tracer.graph()->add(
                {.kernel = kernel, .kind = OpKind::Weight, .effect = Effect::Deferred, .step = m_step},
                std::span(&m_value, 1), {m_value.type()})[0];
        }
        return read;
    }

    void invalidate(Tracer& tracer, const Opaque& cause) override {
        m_value = unknownTensor(tracer, m_value.type(), cause);
        *m_latest = {.refusal = Fault(Error(code::Unsupported, cause.reason), cause.span, 0)};
    }

    /// `value` is eager, and has the variable's type.
    void assign(const Symbol& value) {
        *m_latest = {.value = *value.constant()};
        m_value = value;
    }

private:
    /// What graphs read in place of the first value. It changes only while tracing.
    struct Latest {
        std::optional<Tensor> value;
        std::optional<Fault> refusal;
    };

    Tracer& m_tracer;
    Symbol m_value;
    StepPtr m_step = m_value.type().maker;
    std::shared_ptr<Latest> m_latest = std::make_shared<Latest>();
    std::mutex m_reading;
    std::map<std::shared_ptr<Graph>, Symbol> m_reads;
};

Values& allVariables(const Call& call) {
    return python::interpreterOf(call)
        .libraryState()
        .try_emplace("tf.Variable", Value::list(Values()))
        .first->second.items();
}

Value makeVariable(Call& call) {
    if (call.tracer().inFunction() && call.tracer().stage() != 0)
        throw Error(code::InvalidArgument, "A variable cannot be made inside a function of a pipeline")
            .helping("Make it outside the function, or use a plain tensor");
    const Value& given = call["initial_value"];
    const bool isMade = call.tracer().interpreter().isCallable(given);
    const Symbol value =
        call.convert(isMade ? call.invoke(given, {}) : given, "initial_value", call.optionalDType("dtype"));
    const Symbol first = call.apply("tf.identity", {value});
    if (call.tracer().inFunction())
        return first;
    return allVariables(call).emplace_back(
        Value::ofMutable(Value::Kind::Tensor, std::make_shared<Variable>(call.tracer(), first)));
}

/// `combine` is the op that gives the new value from the old one and the argument; empty if the argument is that value.
Value assignVariable(Call& call, std::string_view combine) {
    auto* variable = dynamic_cast<Variable*>(python::known(call, call[0]).asMutable());
    const Span& place = call.site().span;
    if (!variable) {
        // It may be a slice of any of them.
        for (const Value& other : allVariables(call))
            other.asMutable()->invalidate(call.tracer(), {place, "Assigning to a part of a variable is not supported"});
        throw unsupported("Assigning to " + call[0].description());
    }
    call.tracer().beforeMutation(call[0]);
    if (const Value* opaque = call[1].findOpaque()) {
        variable->invalidate(call.tracer(), opaque->opaque());
        return call[0];
    }
    const Symbol old = variable->snapshot();
    Symbol value = call.tensor(1, old.dtype());
    if (!value.shape().compatibleWith(old.shape()))
        throw array::shapesDiffer("A variable keeps its shape", old.shape(), valueOf(0), value.shape(), valueOf(1));
    if (!call.isEager() || call.tracer().inFunction()) {
        variable->invalidate(call.tracer(), {place, "Assigning to a variable inside a graph is not supported"});
        return call[0];
    }
    value = combine.empty() ? call.apply("tf.identity", {value}) : call.apply(combine, {old, value});
    if (value.isConstant())
        variable->assign(value);
    else
        variable->invalidate(call.tracer(), {place, "A variable is given data that is not at hand"});
    return call[0];
}

} // namespace

void defineVariables(const Definer& define) {
    define.function("tf.Variable",
                    "initial_value=None, trainable=None, validate_shape=True, caching_device=None, name=None, "
                    "variable_def=None, dtype=None, **kwargs",
                    "A tensor that can be given new values.", makeVariable);
    const auto add = [&](std::string_view names, std::string_view help, std::string_view combine) {
        define.tolerant(names, "self, value, use_locking=None, name=None, read_value=True", help,
                        [combine](Call& call) { return assignVariable(call, combine); });
    };
    add("Tensor.assign tf.keras.backend.set_value", "Gives a variable a new value.", "");
    define.tolerant("tf.compat.v1.assign", "ref, value, validate_shape=True, use_locking=None, name=None",
                    "Gives a variable a new value.", [](Call& call) {
                        if (call["validate_shape"].equals(false))
                            throw unsupported("Giving a variable another shape");
                        return assignVariable(call, "");
                    });
    add("Tensor.assign_add tf.compat.v1.assign_add", "Adds to a variable.", "tf.add");
    add("Tensor.assign_sub tf.compat.v1.assign_sub", "Subtracts from a variable.", "tf.subtract");
    define.function("Tensor.read_value Tensor.value Tensor.initialized_value", "self",
                    "The present value of a variable.", [](Call& call) { return call.use("tf.identity", {call[0]}); });
}

} // namespace shapescope::control
