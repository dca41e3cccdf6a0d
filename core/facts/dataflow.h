#pragma once

#include "core/base/feed_purpose.h"
#include "core/facts/value_range.h"
#include "core/tensor/element.h"
#include "core/tensor/observations.h"
#include "core/types/element_type.h"
#include "core/types/step.h"

#include <deque>
#include <functional>
#include <map>

// A pipeline as plain data. The tracer fills it in, and so can a recording of any other framework.

namespace shapescope {

enum class Framework { TensorFlow, PyTorch };

struct FlowValue;
struct FlowStage;
struct FlowFeed;
using FlowValues = std::vector<const FlowValue*>;
using FlowStages = std::vector<const FlowStage*>;

/// What values and stages have in common: the op that makes them.
struct FlowOp {
    Semantics semantics;
    /// What it works on, in the order of its parameters. Those of a Branch are the condition and then the choices.
    FlowValues operands;
    std::map<Attr, const FlowValue*> attributes;
    /// The call that the user wrote, for places, names and fixes. The op may be only a part of it.
    StepPtr step;
    /// Of a random op, where the framework's rules say so: equal for ops that draw the same numbers. Without it, ops
    /// with equal seeds do.
    std::optional<std::uint64_t> stream;

    bool is(const OpPattern& pattern) const { return semantics.is(pattern); }
    /// Null if it has none.
    const FlowValue* attribute(Attr attribute) const;
    /// Of an attribute that is one constant number or bool.
    std::optional<double> number(Attr attribute) const;
    /// Of an attribute that is a constant list of integers.
    std::vector<Index> integers(Attr attribute) const;
    /// The user gave the attribute, and did not leave it to its default.
    bool states(Attr attribute) const;
    /// The operands, and then the attributes.
    FlowValues arguments() const;
};

/// One tensor, or one number that Python draws.
struct FlowValue : FlowOp {
    /// Its position among all values. It comes after its arguments.
    int id = 0;
    /// The number of the stage that it is a component of, or is computed in; 0 outside any.
    int stage = 0;
    /// Its position among the results of its call.
    int output = 0;
    TensorType type;
    std::optional<Tensor> constant;
    /// What it was for the first few elements, if that was recorded.
    std::vector<Tensor> samples;
    /// What a recording says of its numbers, also where it has no samples.
    ValueRange range;

    /// It lies in a function that a stage calls for each element.
    bool inFunction = false;
    /// The elements that it is computed from on their way through a model; null if it is not.
    const FlowFeed* feed = nullptr;
    /// Its op is the one that the user wrote, and no part of another.
    bool isWritten = true;
    /// Of a constant: it is a parameter's default.
    bool isDefault = false;
    /// Where each operand is written; null or missing for one that is written nowhere.
    std::vector<const Operand*> written;

    /// The operand that it is a form of: the image of a resize, the larger side of a sum. Null if there is none.
    const FlowValue* data = nullptr;
    /// Where following `data` ends.
    const FlowValue* origin = this;

    /// Null if the operand is written nowhere.
    const Operand* placeOf(const FlowValue* operand) const;
};

struct FlowStage : FlowOp {
    /// Its number, from 1. It comes after its inputs.
    int id = 0;
    std::string title;
    int line = 0;
    /// Its whole call, and the name in it.
    Span span;
    Span name;
    FlowStages inputs;

    /// Null if it cannot be worked out.
    std::shared_ptr<const DatasetType> type;
    /// One for each of those in `type`. The operands of each are the values that it is made of.
    FlowValues components;
    /// It and all that it reads are free of errors, and can be followed.
    bool isBuilt = true;

    bool callsFunction = false;
    /// Of the user's function: its parameters, and where it is defined.
    std::vector<std::string> parameters;
    Span function;
    /// Of a filter: what the function returns.
    const FlowValue* predicate = nullptr;
    /// Of a source: the path to open for the first file that it names.
    std::string file;

    /// The stage that it reads first; null for a source.
    const FlowStage* input() const { return inputs.empty() ? nullptr : inputs.front(); }
    /// Itself, its first input, and so on to a source.
    FlowStages lane() const;
    const FlowStage& source() const { return *lane().back(); }
    /// It is that stage, or reads it, directly or not.
    bool reads(const FlowStage& other) const;
};

/// The elements of a stage on their way through a model.
struct FlowFeed {
    FeedPurpose purpose = FeedPurpose::Training;
    /// Equal for the feeds of one model.
    int model = 0;
    const FlowStage* stage = nullptr;
    /// The call of `fit` or its like.
    StepPtr step;
    /// The latest major version of Keras that the program can be meant for.
    int keras = 3;
    /// Of a recorded loop: what the model's first layer gets, which may be a later form of a component.
    const FlowValue* input = nullptr;
    /// False for a loop in which no optimizer steps.
    bool changesWeights = true;
};

/// The script's own code goes through the elements of a stage.
struct FlowPass {
    const FlowStage* stage = nullptr;
    /// What it iterates over.
    Span span;
};

class Dataflow {
public:
    Dataflow() = default;
    Dataflow(Dataflow&&) = default;
    Dataflow& operator=(Dataflow&&) = default;

    /// It lies in the stage that `step` names, and then in that stage's function.
    FlowValue& add(Semantics semantics, FlowValues operands, TensorType type, StepPtr step);
    FlowValue& addConstant(Tensor value);
    /// Without components; `addComponent` gives it these.
    FlowStage& addStage(Semantics semantics, FlowStages inputs, std::shared_ptr<const DatasetType> type, StepPtr step);
    /// The next of the components in the stage's type.
    FlowValue& addComponent(FlowStage& stage, FlowValues from);

    /// For what is learnt of a value only later.
    FlowValue& at(const FlowValue& value) { return m_values[value.id]; }

    const std::deque<FlowValue>& values() const { return m_values; }
    const std::deque<FlowStage>& stages() const { return m_stages; }
    const FlowStage& stage(int number) const { return m_stages.at(number - 1); }
    /// The stage that this call is; null for a call within or outside stages.
    const FlowStage* stageAt(const StepPtr& step) const;
    /// The stages that read this one, directly or not, in order.
    FlowStages downstreamOf(const FlowStage& stage) const;

    bool isOfPyTorch() const { return framework == Framework::PyTorch; }

    Framework framework = Framework::TensorFlow;
    std::deque<FlowFeed> feeds;
    std::vector<FlowPass> passes;
    /// The number of the stage that runs; 0 if there is none.
    int output = 0;
    /// Its calls are told apart by their lines, and not by their stages.
    bool isScript = true;
    /// What has been seen of it so far.
    RunEvidence run;

    // Ways to see more than `run` and the values' samples hold. Either may be missing.

    /// Gives each element of a short run of the stage, on at most that many records. True if it reached the end.
    std::function<bool(const FlowStage&, Index records, const std::function<void(const Element&)>&)> read;
    /// What a value in a function is for the components of one element after another, up to the first that fails.
    using ValueReplay = std::function<std::optional<Tensor>(const std::vector<Tensor>&)>;
    /// Empty for a value that cannot be computed again.
    std::function<ValueReplay(const FlowValue&)> replay;

private:
    std::deque<FlowValue> m_values;
    std::deque<FlowStage> m_stages;
};

/// Those that match.
FlowStages matching(const FlowStages& stages, const OpPattern& pattern);
/// The first that matches; null if there is none.
const FlowStage* firstMatching(const FlowStages& stages, const OpPattern& pattern);

} // namespace shapescope
