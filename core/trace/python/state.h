#pragma once

#include "core/syntax/parse.h"
#include "core/trace/interpreter.h"
#include "core/trace/python/facts.h"
#include "core/trace/python/journal.h"
#include "core/trace/python/limits.h"
#include "core/trace/python/objects.h"
#include "core/trace/tracer.h"

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace shapescope {
namespace python {

using Kind = Value::Kind;

/// Gives a variable another value for as long as it lives.
template <typename T>
class Temporarily {
public:
    Temporarily(T& variable, std::type_identity_t<T> value)
        : m_variable(variable), m_outer(std::exchange(variable, std::move(value))) {}
    Temporarily(const Temporarily&) = delete;
    ~Temporarily() { m_variable = std::move(m_outer); }

private:
    T& m_variable;
    T m_outer;
};

/// How control has left the statements run so far. A flag is a bool, or a tensor where a tensor decided.
struct Exits {
    Value returned = false;
    Value broke = false;
    Value continued = false;
    std::optional<Value> result;

    bool interrupts() const;
};

/// One running function, class body or module.
struct Activation {
    NamespacePtr names;
    const UserFunction* function = nullptr;
    const Activation* caller = nullptr;
    /// AutoGraph converts this code.
    bool isConverted = false;
    Exits exits;
    /// What it may have returned already, each with the unknown condition that decides.
    std::vector<std::pair<Value, Value>> possibleResults;
    /// An unknown condition that may have ended the current turn of a loop.
    std::optional<Value> possibleJump;
    Iterator::Contents* yielded = nullptr;
    /// State::m_doubts when it started.
    int outerDoubts = 0;
};

/// Thrown to stop a generator whose further items are not known.
struct GeneratorStopped {};

/// A fault from `raise`.
struct Raised : Fault {
    Raised(Fault fault, Value raised) : Fault(std::move(fault)), exception(std::move(raised)) {}
    Value exception;
};

/// An expression that a stage needs, and whose value is not known.
struct Unanswered {
    Span span;
    Value opaque;
    int stage = 0;
    /// It decides whether that stage is there.
    bool isCondition = false;
};
/// The key of an expression among the answers: its text on one line.
std::string questionName(std::string_view code);
/// "add" for `+`, as in `__add__`.
std::string methodOf(syntax::BinaryOperator operation);
/// A TensorSpec or the like, or a nest of them.
bool isSpec(const Value& value);

/// A call that says something about a Keras model.
struct ModelCall {
    std::string name;
    Arguments arguments;
};

} // namespace python

/// The interpreter's workings, for this folder, the builtins in core/ops, and tracing and lifting in core/pipeline.
class Interpreter::State {
public:
    State(Interpreter& owner, Tracer& tracer);
    ~State();

    Tracer& tracer() const { return m_tracer; }

    // Running code

    void run(const SourcePtr& source);
    Value evaluate(const SourcePtr& source, const Bindings& bindings);
    python::Variables& globals() const { return m_main->variables; }
    python::Variables pinned;
    std::vector<Assignment> assignments;
    python::Journal journal;
    /// By python::questionName.
    python::Variables answers;
    std::vector<python::Unanswered> questions;
    std::vector<python::ModelCall> modelCalls;
    /// The places of errors outside any stage that were met after something unknown.
    std::vector<Span> lateErrors;
    /// As sys.path: where modules are looked for, besides the folders above the importing file.
    std::vector<std::string> moduleFolders;
    /// What libraries keep between calls, such as the flags that have been defined.
    python::Variables libraryState;
    /// What a defaultdict calls for a key that it lacks, or the number that a Counter gives.
    DictEntries dictDefaults;
    /// It was made by collections.Counter.
    bool isCounter(const Value& dict) const;
    /// Off after TensorFlow 1's disable_v2_behavior, where `==` on tensors asks whether they are one object.
    bool comparesTensors = true;
    /// The code has shown that it was written for TensorFlow 1 itself.
    bool isVersion1 = false;

    // Python's operations. What cannot be followed gives an Opaque; what Python refuses throws Fault.

    enum class AutoGraph { Off, On };
    Value call(const Value& callee, const Arguments& arguments, const CallSite& site, AutoGraph autoGraph);
    /// As the running code would call it.
    Value call(const Value& callee, const Arguments& arguments, const CallSite& site);
    Value callLibrary(std::string_view path, const Arguments& arguments, CallSite site);
    /// Traces a stage, with answers in place of the arguments that are not known.
    Value callStage(const Op& op, Arguments arguments, const CallSite& site);
    /// A tensor or array of that type, whose data is not at hand.
    Value withoutData(const TensorType& type, const Span& span);
    /// Nothing if the object has no such method.
    std::optional<Value> callMethod(const Argument& object, std::string_view name, const Arguments& arguments,
                                    const CallSite& site);
    bool isCallable(const Value& value) const;
    Value attribute(const Argument& object, std::string_view name, const CallSite& site);
    std::optional<Value> findAttribute(const Argument& object, std::string_view name, const CallSite& site);
    void setAttribute(const Value& object, const std::string& name, const Value& value, const CallSite& site);
    Value item(const Argument& object, const Argument& key, const CallSite& site);
    /// Gives the object's replacement, if it cannot be changed in place.
    std::optional<Value> setItem(const Argument& object, const Argument& key, const Value& value, const CallSite& site);
    void deleteItem(const Argument& object, const Argument& key, const CallSite& site);
    Value unary(syntax::UnaryOperator operation, const Argument& operand, const CallSite& site);
    Value binary(syntax::BinaryOperator operation, const Argument& left, const Argument& right, const CallSite& site);
    Value compare(syntax::ComparisonOperator operation, const Argument& left, const Argument& right,
                  const CallSite& site);
    /// A bool, or an Opaque.
    Value truth(const Value& value, const Span& span);
    python::Iterator::Contents contents(const Value& iterable, const Span& span, std::size_t most = SIZE_MAX);
    /// Throws code::Unsupported unless all the items are known.
    Values iterate(const Value& iterable, const Span& span);
    /// `str(value)`, or an Opaque.
    Value text(const Value& value, const Span& span);
    /// `format(value, specification)` after a conversion such as `!r`, or an Opaque.
    Value formatted(const Value& value, char conversion, std::string_view specification, const Span& span);
    /// The key as a dict holds it. Throws for one that Python cannot hash.
    Value hashable(const Argument& key);
    Value makeSuper(const Span& span) const;

    /// A tensor whose value Python code cannot see.
    bool isSymbolic(const Value& value) const { return value.is(python::Kind::Tensor) && !m_tracer.isEager(); }
    /// AutoGraph gives Python's control flow and builtins another meaning for this value.
    bool isConverted(const Value& value) const { return isSymbolic(value) && m_active->isConverted; }

    // Faults and unknowns

    [[noreturn]] void fail(const Span& span, Error error, const Arguments& operands = {}) const;
    Value unknown(const Span& span, std::string reason);
    /// From here on, a fault in plain Python may come from what Shapescope does not know, and is not the user's error.
    void loseCertainty() { m_isCertain = false; }
    bool isCertain() const { return m_isCertain; }
    void spend(std::int64_t steps);
    /// The value, or an Opaque if it is too large, is nested too deeply, or holds `container`.
    Value bounded(Value value, const Span& span, const Value* container = nullptr);

    /// The op for a dotted path, which may lead through compat.v1; null if there is none.
    const Op* findOp(std::string_view path) const;
    /// A module of the project, or a library's name.
    Value importModule(const std::string& dotted, int level, const Span& span);
    /// Lets the destructor break the cycles that the namespace takes part in.
    python::NamespacePtr tracked(python::NamespacePtr names);

private:
    using Expression = syntax::Expression;
    using Statement = syntax::Statement;
    using Action = std::function<void()>;

    // Faults
    bool recovers(const Fault& fault) const;
    Value recover(const Fault& fault);
    Value guarded(const Expression& expression);
    Value undefined(const Span& span, Error error);
    bool isExhausted() const { return m_steps > m_stepLimit; }
    void softenFindings(std::size_t first);

    // The journal
    struct Progress {
        std::size_t entries;
        std::size_t stages;
        std::size_t assignments;
    };
    bool isJournaling() const;
    Progress progress() const;
    void noteStatement(const Statement& statement, const Progress& before);
    void noteParameters(const python::UserFunction& function, const python::NamespacePtr& names,
                        const Arguments& arguments);
    void noteStage(int number);

    // Questions and answers
    bool makesStage(const Op& op) const;
    bool seemsDataset(const Argument& object, std::string_view method) const;
    const Value* answerFor(const Span& span) const;
    void ask(const Span& span, const Value& opaque, int stage);
    Value askedInStage(const Expression& expression, Value opaque, bool hasUnknownPart);
    Value standIn(const Value& answer, const Span& span);
    Value byPart(const Value& value, const Span& span, const std::function<Value(const Value&, const Span&)>& change);
    Value sourced(const Value& value, const Span& span);
    std::optional<Value> neutralFor(std::string_view parameter, const Argument& argument, bool dropsRemainder);
    /// As `evaluate`, but `...` stands for a value that its author left out.
    Value given(const Expression& expression, std::string_view name);

    // Variables
    Value load(const std::string& name, const Span& span);
    python::Namespace& homeOf(std::string_view name) const;
    void store(const std::string& name, Value value);
    void assign(const Expression& target, const Value& value);
    void unpack(const syntax::Collection& targets, const Value& value);
    void remove(const Expression& target);
    std::optional<Value> read(const python::Place& place);
    void write(const python::Place& place, const std::optional<Value>& value);
    void forget(const python::Changes& changes, const Value& opaque);
    void forgetContainers(const python::Changes& changes, const Value& opaque);

    // Expressions
    Value evaluate(const Expression& expression);
    Argument operand(const Expression& expression) { return {evaluate(expression), expression.span}; }
    Value reference(const Expression& expression);
    Value resolved(Value value, const Span& span);
    Value compute(const Expression& expression);
    Value literal(const Expression& expression);
    Value formattedString(const syntax::FormattedString& string);
    Value collection(const syntax::Collection& collection);
    Value dictionary(const syntax::Dictionary& dictionary);
    Value comprehension(const syntax::Comprehension& comprehension);
    Value comparison(const syntax::Comparison& comparison, std::size_t index, const Argument& left);
    Value logical(bool isAnd, const Argument& left, const std::function<Value()>& right, const Span& span);
    Value conditional(const syntax::Conditional& conditional);
    Value yield(const syntax::Yield& yield);
    Value contains(const Argument& container, const Argument& member, const CallSite& site);
    Value order(syntax::ComparisonOperator operation, const Argument& left, const Argument& right,
                const CallSite& site);
    std::optional<Value> overloaded(std::string_view method, std::string_view mirrored, const Argument& left,
                                    const Argument& right, const CallSite& site);
    [[noreturn]] void refuseOperands(std::string_view symbol, const Argument& left, const Argument& right,
                                     const Span& span) const;
    Value arithmetic(syntax::BinaryOperator operation, const Value& left, const Value& right, const Span& span);
    std::optional<Value> combined(syntax::BinaryOperator operation, const Value& left, const Value& right,
                                  const Span& span);
    python::Iterator::Contents rowsOf(const Value& tensor, const Span& span, std::size_t most);
    Value percentFormatted(const Value& format, const Value& values, const Span& span);
    Index position(const Argument& key, const Argument& object);
    std::vector<Index> positions(const Argument& slice, const Argument& object, Index length);
    Value dictItem(const Argument& object, const Argument& key, const CallSite& site);

    // Calls, classes and modules
    Value callExpression(const syntax::Call& call);
    Value callOp(const Op& op, const Arguments& arguments, const CallSite& site);
    Value callFunction(const std::shared_ptr<python::UserFunction>& function, const Arguments& arguments,
                       const CallSite& site, AutoGraph autoGraph);
    Value runFunction(const python::UserFunction& function, python::NamespacePtr names, bool isConverted,
                      const Span& site, python::Iterator::Contents* yielded);
    void bind(const python::UserFunction& function, const Arguments& arguments, const Span& site,
              python::Variables& variables) const;
    Value makeFunction(const syntax::Function& code, const Span& definition);
    Value decorated(Value value, const syntax::Expressions& decorators);
    void defineClass(const syntax::ClassDefinition& definition);
    Value blankInstance(const std::shared_ptr<python::UserClass>& type);
    Value construct(const std::shared_ptr<python::UserClass>& type, const Arguments& arguments, const CallSite& site);
    Value callInstance(const Value& instance, const Arguments& arguments, const CallSite& site, AutoGraph autoGraph);
    std::optional<Value> classMember(const Value& receiver, const python::UserClass* after, std::string_view name,
                                     const CallSite& site);
    std::optional<Value> libraryMember(const Argument& object, std::string_view name, const CallSite& site);
    std::optional<Value> objectMember(const Argument& object, std::string_view name, const CallSite& site);
    const Op* findMember(const Value& object, std::string_view name) const;
    void noteVersion1(std::string_view path, const Span& span);
    Value libraryName(std::string path, const CallSite& site);
    bool isKnown(std::string_view path) const;
    void import(const syntax::Import& import);
    std::optional<Value> loadModule(const std::string& path);
    void runModule(const SourcePtr& source, const python::NamespacePtr& names);

    // Statements
    void execute(const syntax::Block& block, std::size_t from = 0);
    void execute(const Statement& statement);
    void perform(const Statement& statement);
    void update(const syntax::AugmentedAssignment& statement);
    Value inPlace(syntax::BinaryOperator operation, const Argument& left, const Argument& right, const CallSite& site);
    void raise(const syntax::Raise& statement);
    void check(const syntax::Assert& statement);
    void attempt(const syntax::Try& statement);
    void enter(const syntax::With& statement, std::size_t item);
    void match(const syntax::Match& statement);
    Value matches(const Expression& pattern, const Value& subject);
    void branch(const syntax::If& statement);
    void repeat(const syntax::While& statement);
    void repeat(const syntax::For& statement);
    /// Runs turns for as long as `begin` gives true; an Opaque means that any number of turns may follow.
    void loop(const Statement& statement, const syntax::Block& body, const syntax::Block& otherwise,
              std::size_t expectedTurns, const std::function<Value()>& begin);

    // Unknown conditions
    void tryBoth(const Value& opaque, const python::Changes& changes, const Action& first, const Action& second);
    Value either(const Value& first, const Value& second, const Value& opaque);

    // AutoGraph
    Value traceConstruct(std::string name, std::string parameters, const Arguments& arguments, const Span& span,
                         TraceFunction trace);
    Value tensorCondition(const Value& condition, const Span& span);
    Value chooseByTensor(const Argument& condition, const std::function<Value()>& first,
                         const std::function<Value()>& second, const Span& span);
    void branchOnTensor(const Argument& condition, const python::Statements& statements, const Action& first,
                        const Action& second);
    void guardRest(const syntax::Block& block, std::size_t from);
    void loopOnTensor(const Statement& statement, const syntax::Block& body, const std::optional<Argument>& sequence);
    const python::Liveness& liveness();

    Interpreter& m_owner;
    Tracer& m_tracer;
    python::NamespacePtr m_main;
    python::Activation m_outermost;
    python::Activation* m_active = &m_outermost;

    std::deque<syntax::Module> m_modules;
    syntax::Expressions m_expressions;
    std::map<const syntax::Function*, python::FunctionFacts> m_facts;
    std::map<const syntax::Function*, python::Liveness> m_liveness;
    std::map<std::string, std::optional<Value>> m_imported;
    /// Names that some function declares global, and so may define.
    python::NameSet m_declaredGlobal;
    std::vector<std::weak_ptr<python::Namespace>> m_tracked;

    std::int64_t m_steps = 0;
    std::int64_t m_stepLimit = python::maxSteps;
    /// Of the ops that have given tensors or arrays, in items.
    std::int64_t m_work = 0;
    std::int64_t m_unknownCalls = 0;
    /// How many expressions have given an Opaque.
    std::int64_t m_unknownValues = 0;
    int m_depth = 0;
    /// How many unknown conditions the running code stands under.
    int m_doubts = 0;
    /// How many `try` statements with handlers it stands in.
    int m_handlers = 0;
    /// It is being run as one of two alternatives.
    bool m_isTrial = false;
    bool m_isCertain = true;
};

} // namespace shapescope
