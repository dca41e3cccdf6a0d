#pragma once

#include "core/trace/value.h"
#include "core/types/op_kind.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <unordered_map>

namespace shapescope {

class Call;

/// Converts the arguments, applies the shape rule and emits the kernel.
using TraceFunction = std::function<Value(Call&)>;

/// How a stage's parameter is shown in a form and written in a pipeline file.
struct Field {
    enum class Kind {
        Expression, ///< Any Python. Parameters without a Field are these, and are not offered at first.
        Integer,
        Flag,
        Text,
        Path,
        Choice,
        Function, ///< Python text that is written as a plain string.
        Input,    ///< One dataset, from the stage's `inputs`. The parameter `self` is always one.
        Inputs    ///< A list, tuple or dict of datasets: all of the stage's `inputs`.
    };

    std::string_view parameter;
    Kind kind = Kind::Expression;
    std::string_view help;
    /// The Python text that a new stage starts with; empty to leave it out.
    std::string_view initial;
    std::vector<std::string_view> choices;
};

/// What makes an op a stage.
struct StageInfo {
    enum class Group { Source, Transform, Select, Batch, Order, Combine, Performance, Check };

    std::string_view op;    ///< In a pipeline file: "padded_batch".
    std::string_view title; ///< On a card: "Padded batch".
    Group group = Group::Transform;
    std::vector<Field> fields;

    /// Null if the parameter has none.
    const Field* field(std::string_view parameter) const {
        const auto found = std::ranges::find(fields, parameter, &Field::parameter);
        return found == fields.end() ? nullptr : &*found;
    }
};

/// One function, method, property or constant of a library. The tracer, the palette, forms, completion, the file
/// reader and the reference all read this record.
struct Op {
    enum class Use {
        Function, ///< Also methods, "Tensor.set_shape", whose first parameter is the object.
        Property, ///< Traced as soon as it is read: "Tensor.shape" with the object, "tf.float32" with nothing.
    };

    /// "tf.reshape", "np.load", "len", "str.split", "Dataset.map", "Tensor.__add__". A name under "tf.compat.v1."
    /// is registered only where TensorFlow 1 differs or alone has it; other names fall back to "tf.".
    std::string name;
    std::vector<std::string> aliases;
    /// As Python writes them: "tensor, shape, name=None". `*args` binds a tuple and `**kwargs` a dict.
    std::string parameters;
    /// One sentence.
    std::string_view help;
    TraceFunction trace;
    Use use = Use::Function;
    /// Given a ragged tensor, it is traced on the flat values.
    bool takesFlatValues = false;
    /// Is traced even with an Opaque among its arguments. Any other op then gives that Opaque.
    bool takesOpaque = false;
    /// It makes or changes a model, and is no part of one even if it is given the model's tensors.
    bool buildsModel = false;
    std::optional<StageInfo> stage;
    Semantics semantics;
};

struct Parameter {
    enum class Kind { Ordinary, KeywordOnly, ExtraPositional, ExtraKeywords };

    std::string_view name;
    std::string_view defaultText; ///< Empty if it is required.
    Kind kind = Kind::Ordinary;
};
/// Views into `op.parameters`.
std::vector<Parameter> parametersOf(const Op& op);

/// Filled once by explicit calls, then only read.
class Registry {
public:
    void add(Op op);
    /// Traced in place of the op, with its parameters, when an argument is or lists a tensor of that kind.
    void addOverload(std::string_view name, TensorKind kind, TraceFunction trace);

    /// By name or alias; null if there is none.
    const Op* find(std::string_view name) const;
    /// By StageInfo::op.
    const Op* findStage(std::string_view op) const;
    const TraceFunction* findOverload(const Op& op, TensorKind kind) const;
    /// Some name or alias starts with `path` and a dot.
    bool hasPrefix(std::string_view path) const;
    const std::deque<Op>& ops() const { return m_ops; }

private:
    std::deque<Op> m_ops;
    std::unordered_map<std::string_view, const Op*> m_byName;
    std::unordered_map<std::string_view, const Op*> m_byStage;
    std::unordered_map<std::string_view, bool> m_prefixes;
    std::unordered_map<std::string, std::vector<std::pair<TensorKind, TraceFunction>>> m_overloads;
};

} // namespace shapescope
