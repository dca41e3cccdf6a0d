#pragma once

#include "core/trace/interpreter.h"
#include "core/trace/plugins/version1.h"

#include <map>

namespace shapescope::version1 {

/// The kernel of a placeholder. A dataset that is built on one reads what its iterator was initialised with.
struct PlaceholderKernel {
    std::shared_ptr<std::optional<Tensor>> lasting = std::make_shared<std::optional<Tensor>>();

    void operator()(Frame& in) const;
};

struct Placeholder {
    Symbol tensor;
    /// With those of the scopes around it; empty if it is not known.
    std::string name;
    /// The entry of the last feed_dict that fed it.
    Span lastKey;
    Span lastValue;
};

/// An open variable_scope.
struct VariableScope {
    enum class Reuse { No, Yes, IfThere };

    /// "rnn/cell/"
    std::string prefix;
    Reuse reuse = Reuse::No;
};

/// What TensorFlow 1 keeps of a script's graphs.
class GraphState : public PythonObject {
public:
    static GraphState& of(Tracer& tracer);
    static GraphState& of(const Call& call) { return of(call.tracer()); }
    std::string typeName() const override { return "GraphState"; }

    /// Counts a variable of that shape among the graph's parameters.
    void addWeight(const Call& call, const StaticShape& shape);
    /// The first reason is kept.
    void doubt(const Opaque& cause);

    /// By slot.
    std::map<int, Placeholder> placeholders;
    std::vector<VariableScope> scopes{{}};
    /// Those that get_variable and named layers have made, by their full names.
    std::map<std::string, Value> variables;
    /// Something has made variables that are not among those.
    bool hasOtherVariables = false;
    /// Empty if they cannot be counted.
    std::optional<Index> parameters = 0;
    /// Where the first variable is made.
    Span firstWeight;
    /// What trainable_variables lists, what merge_all merges, and what get_total_loss adds up.
    Values trainables;
    Values summaries;
    Values losses;
    Value session;
    /// What gradients have last been taken of.
    Value differentiated;
    /// An optimizer or a checkpoint may have changed the variables.
    bool isTrained = false;

    /// Calls that have built the graph are being traced again, and make nothing new.
    bool isReplaying = false;
    /// A session has run more than initializers, and has been given feeds.
    bool hasRun = false;
    bool isFed = false;
    /// The shapes of the results of each run that has worked, by what it fetched and was fed.
    std::map<std::string, std::vector<TensorType>> checkedRuns;
    /// Where the ops that have failed in a run are written, and where that run is.
    std::vector<std::pair<Span, Span>> failures;
    /// Why the graph is not wholly checked; empty if it is.
    std::string flaw;
};

inline python::Version1& dialectOf(const Call& call) {
    return call.tracer().interpreter().version1();
}

/// Adds the script's graph to the models of the trace, once the script has ended.
void describeGraph(Tracer& tracer);

} // namespace shapescope::version1
