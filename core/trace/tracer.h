#pragma once

#include "core/trace/call.h"
#include "core/trace/definitions.h"
#include "core/trace/models.h"
#include "core/trace/seeds.h"
#include "core/types/element_type.h"
#include "core/types/step.h"

namespace shapescope {

/// Something to tell the user, before blame and fixes are worked out.
struct Finding {
    enum class Kind {
        Error,    ///< TensorFlow raises it while building.
        Foreseen, ///< Fails if a run reaches it.
        Warning,
        Note,
        Unsupported
    };

    Kind kind = Kind::Error;
    Fault fault;
    /// Outside any stage: the innermost statement that was being run.
    Span statement;
};

/// A call of the user's that took or gave tensors.
struct TracedCall {
    StepPtr step;
    std::vector<Symbol> results;
    /// It was traced into a function, and not computed at once.
    bool inFunction = false;
};

/// A function that a stage traced, with the element's components as its parameters.
struct StageFunction {
    std::string parameter; ///< "map_func"
    std::shared_ptr<Graph> graph;
    std::vector<Symbol> parameters;
    std::vector<Symbol> results;
};

/// A call that returns a dataset, outside any traced function.
struct TracedStage {
    int number = 0; ///< From 1.
    const Op* op = nullptr;
    CallSite site;
    StepPtr step;        ///< Null if the arguments did not fit the parameters.
    Arguments arguments; ///< Those that were passed, by parameter name.
    std::vector<int> inputs;
    /// Null if its type cannot be worked out.
    Symbol dataset;
    /// False after an error or something unsupported. A stage that cannot change its elements still has their type.
    bool isBuilt = true;
    std::vector<StageFunction> functions;
    /// It draws random numbers, or its functions do, or they read a dataset that may.
    bool mayDraw = false;
    /// The calls of the user's own functions that it lies in, outermost first.
    std::vector<Span> callers;
};

/// A call of the user's, for tracing it again.
struct TapedCall {
    const Op* op = nullptr;
    Arguments arguments;
    Value result;
    std::shared_ptr<Graph> graph;
};

/// All that tracing leaves behind.
struct Trace {
    std::vector<TracedStage> stages;
    std::vector<Finding> findings;
    std::vector<TracedCall> calls;
    /// Those that are no part of another.
    std::vector<TracedLayer> models;
    std::vector<TracedFeed> feeds;
    /// The names of the command-line flags that were defined.
    std::vector<std::string> flags;
    /// In an order in which each comes after its inputs.
    std::vector<Definition> definitions;
    /// The value of every expression, in order of evaluation; only if Tracer::keepsExpressions.
    std::vector<std::pair<Span, Value>> expressions;
};

/// Turns calls of library ops into graph nodes, stages and findings. The Interpreter drives it.
class Tracer {
public:
    Tracer(const Registry& registry, const Environment& environment);

    const Registry& registry() const { return m_registry; }
    const Environment& environment() const { return m_environment; }
    Trace& trace() { return m_trace; }
    Interpreter& interpreter() const { return *m_interpreter; }
    void setInterpreter(Interpreter* interpreter) { m_interpreter = interpreter; }

    /// Traces a call that the user wrote. Throws Fault. Something unsupported gives an Opaque, silently.
    /// A stage never throws: its fault is reported, and it gives an Opaque that stands for that stage.
    Value call(const Op& op, const Arguments& arguments, const CallSite& site);
    /// As a part of `outer`. Throws Fault, for something unsupported too.
    Value callWithin(Call& outer, const Op& op, const Arguments& arguments);

    /// An Error of Python's own, with named values for its suspects to refer to.
    Fault faultAt(const Span& span, Error error, const Arguments& operands = {}) const;
    /// The same thing at the same place is reported once.
    void report(Finding::Kind kind, Fault fault);
    /// Reports an error, or something unsupported, and gives the Opaque that stands for its result.
    Value recover(const Fault& fault);
    /// Reports that a pipeline needs this value, unless that has been said.
    void reportNeeded(const Opaque& opaque);

    /// The number of the stage that gave this dataset, or that this Opaque stands for; 0 for any other value.
    /// Such an Opaque still has the methods of a Dataset, so that the stages after a failed one are listed.
    int stageOf(const Value& value) const;

    /// The number of the stage being traced; 0 outside any.
    int stage() const { return m_stage; }
    const std::shared_ptr<Graph>& graph() const { return m_graph; }
    /// The graph of the top of the script, whose tensors every function can read.
    const std::shared_ptr<Graph>& rootGraph() const { return m_root; }
    bool isEager() const { return m_eager; }
    /// A tensor whose value Python code cannot see.
    bool isSymbolic(const Value& value) const { return value.is(Value::Kind::Tensor) && !m_eager; }
    bool inFunction() const { return m_graph->parent() != nullptr; }
    /// Within a branch or a loop's body, which may never run.
    bool isConditional() const { return m_conditional; }
    /// Another number at each call, for an op that draws without a seed.
    std::uint64_t nextRandomIdentity();
    Seeds seeds{*this};

    /// Gives a stage's dataset its number and lets a run observe it.
    std::function<Symbol(Call&, const Symbol&)> finishStage;
    /// May trace a call in its own way. Keras's functional models are recorded so.
    std::function<std::optional<Value>(const Op&, const Arguments&, const CallSite&)> intercept;
    /// Is told of each array, variable or random generator that is about to change.
    std::function<void(const Value&)> beforeMutation = [](const Value&) {};
    /// The interpreter keeps these two up to date.
    Span statement;
    std::vector<Span> callers;
    bool keepsExpressions = false;
    /// Gets each call for as long as it lives.
    std::weak_ptr<std::vector<TapedCall>> tape;
    /// Off while a pipeline's definitions and arguments are evaluated: datasets made there are no stages of it.
    bool recordsStages = true;

    /// While one lives, ops go to another graph, or are computed at once.
    class Scope {
    public:
        /// Into `graph`, which is usually `std::make_shared<Graph>(tracer.graph())`.
        static Scope function(Tracer& tracer, std::shared_ptr<Graph> graph) {
            return {tracer, std::move(graph), false, tracer.m_conditional};
        }
        static Scope branch(Tracer& tracer, std::shared_ptr<Graph> graph) {
            return {tracer, std::move(graph), false, true};
        }
        /// TensorFlow 1's graph mode, at the top of a script.
        static Scope graphMode(Tracer& tracer) { return {tracer, tracer.m_graph, false, tracer.m_conditional}; }
        /// As tf.init_scope: out of any function, and at once.
        static Scope initialising(Tracer& tracer) { return {tracer, tracer.m_root, true, tracer.m_conditional}; }
        /// For NumPy, which computes at once even inside a traced function.
        static Scope eager(Tracer& tracer) { return {tracer, tracer.m_graph, true, tracer.m_conditional}; }

        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope();

    private:
        Scope(Tracer& tracer, std::shared_ptr<Graph> graph, bool eager, bool conditional);

        Tracer& m_tracer;
        std::shared_ptr<Graph> m_graph;
        bool m_eager;
        bool m_conditional;
    };
    /// As tf.compat.v1.disable_eager_execution.
    void disableEager() { m_eager = false; }
    /// As os.chdir.
    void setBase(std::string folder) { m_environment.base = std::move(folder); }

private:
    Value dispatch(Call& call);
    /// By the overload that suits the arguments, or else by the op's own function.
    Value traceOp(Call& call) const;
    Value callOp(const Op& op, const Arguments& arguments, const CallSite& site);
    Value callStage(const Op& op, const Arguments& arguments, const CallSite& site);
    Value failedStage(const Value& opaque);
    void record(Call& call, const Value& result);

    const Registry& m_registry;
    Environment m_environment;
    Interpreter* m_interpreter = nullptr;
    Trace m_trace;
    std::shared_ptr<Graph> m_root = std::make_shared<Graph>();
    std::shared_ptr<Graph> m_graph = m_root;
    bool m_eager = true;
    bool m_conditional = false;
    int m_stage = 0;
    std::uint64_t m_randomOps = 0;
    /// The stages whose results are opaque, by the Opaque that stands for each.
    std::vector<std::pair<Value, int>> m_opaqueStages;
};

/// The Operand that records `value` as the argument `name`.
Operand operandOf(std::string name, const Value& value, const Span& span);

} // namespace shapescope
