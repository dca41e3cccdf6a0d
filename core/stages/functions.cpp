#include "core/stages/functions.h"

#include "core/engine/run_state.h"
#include "core/stages/support.h"
#include "core/trace/convert.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/tracer.h"

namespace shapescope {
namespace {

/// Where the trace keeps the function that has this graph; null if it is not a stage's own.
StageFunction* recordOf(Tracer& tracer, const std::shared_ptr<Graph>& graph) {
    if (tracer.stage() == 0)
        return nullptr;
    std::vector<StageFunction>& functions = tracer.trace().stages[tracer.stage() - 1].functions;
    const auto found = std::ranges::find(functions, graph, &StageFunction::graph);
    return found == functions.end() ? nullptr : &*found;
}

bool isPlainTuple(const Structure& structure) {
    return structure.kind == Structure::Kind::Tuple && structure.keys.empty();
}

/// As a component, a list of like arrays keeps their dtype, which it would lose on its way to a tensor otherwise.
std::optional<DType> dtypeOfArrays(const Value& value) {
    if (!value.is(Value::Kind::List) || value.items().empty())
        return std::nullopt;
    const auto dtypeOfItem = [](const Value& item) {
        return item.is(Value::Kind::Array) && item.symbol().rank() > 0 ? item.symbol().dtype() : dtypeOfArrays(item);
    };
    const std::optional<DType> dtype = dtypeOfItem(value.items()[0]);
    return dtype && std::ranges::all_of(value.items(), [&](const Value& item) { return dtypeOfItem(item) == dtype; })
               ? dtype
               : std::nullopt;
}

/// A stronger effect may hide a draw, and a dataset from outside the function may draw when it is read.
bool mayDraw(const TracedFunction& traced) {
    const auto isDataset = [](const auto& constant) { return constant.first.template object<Dataset>() != nullptr; };
    return traced.function->effect() >= Effect::Random || std::ranges::any_of(traced.function->constants, isDataset) ||
           std::ranges::count(traced.captures, TensorKind::Dataset, &Symbol::kind) > 0;
}

} // namespace

ElementType Components::type() const {
    ElementType type{structure};
    for (const Symbol& symbol : symbols)
        type.components.push_back(symbol.type());
    return type;
}

Components componentsOf(Call& call, const Value& nest, const ParameterRef& parameter) {
    if (const Value* opaque = nest.findOpaque())
        throw NeedsOpaque(*opaque);
    Flattened flat = flatten(nest, Lists::AreLeaves);
    if (flat.leaves.empty())
        throw Error(code::StructureMismatch, "An element needs at least one tensor, but {} gives {}",
                    call.argument(parameter).keyword, nest.description())
            .blaming(structureOf(parameter));
    Components components{std::move(flat.structure)};
    for (const Value& leaf : flat.leaves)
        components.symbols.push_back(leaf.is(Value::Kind::Tensor) ? leaf.symbol()
                                                                  : call.convert(leaf, parameter, dtypeOfArrays(leaf)));
    return components;
}

TensorType asTensorType(TensorType component) {
    if (component.kind == TensorKind::Ragged && component.raggedRank == 0)
        component.kind = TensorKind::Dense;
    return component;
}

FunctionTrace::FunctionTrace(Call& call, std::string parameter, const ElementType& arguments)
    : m_call(call), m_parameter(std::move(parameter)), m_graph(std::make_shared<Graph>(call.tracer().graph())) {
    Tracer& tracer = call.tracer();
    std::vector<Symbol> parameters;
    for (const TensorType& component : arguments.components)
        parameters.push_back(m_graph->addParameter(asTensorType(component)));
    if (tracer.stage() != 0 && !tracer.inFunction())
        tracer.trace().stages[tracer.stage() - 1].functions.push_back({m_parameter, m_graph, parameters});

    const Value element = pack(arguments.structure, Values(parameters.begin(), parameters.end()));
    const Values given = isPlainTuple(arguments.structure) ? element.items() : Values{element};
    const auto scope = Tracer::Scope::function(tracer, m_graph);
    try {
        const std::uint64_t unrepeatable = tracer.seeds.unrepeatableDraws();
        m_result = call.invoke(call[m_parameter], Arguments(given.begin(), given.end()));
        m_isRepeatable = tracer.seeds.unrepeatableDraws() == unrepeatable;
    } catch (const Fault& fault) {
        if (fault.code != code::WrongArguments || fault.step || fault.span != call.site().span)
            throw;
        Error error(code::FunctionArguments, "{}: each element is {}", fault.message, arguments.text());
        if (!isPlainTuple(arguments.structure))
            error.help = "Only a tuple is spread over a function's parameters";
        error.suspects = {valueOf(m_parameter), structureOf(0)};
        throw Fault(std::move(error), call.step());
    }
    if (const Value* opaque = m_result.findOpaque())
        throw NeedsOpaque(*opaque);
}

Components FunctionTrace::components() {
    const auto scope = Tracer::Scope::function(m_call.tracer(), m_graph);
    return componentsOf(m_call, m_result.is(Value::Kind::List) ? Value::tuple(m_result.items()) : m_result,
                        m_parameter);
}

Symbol FunctionTrace::scalar(DType dtype, Code code, std::string_view wanted) {
    const auto scope = Tracer::Scope::function(m_call.tracer(), m_graph);
    const std::string rule = fmt::format("The function of {} must return {}", m_call.title(), wanted);
    const auto refuse = [&](Suspect suspect) {
        return faultOf(Error(code, "{}, but returns {}", rule, m_result.description()).blaming(std::move(suspect)));
    };
    if (!m_result.isNumber() && !(m_result.hasSymbol() && m_result.symbol().type().isDense()))
        throw refuse(structureOf("result"));
    Symbol symbol = toSymbol(m_call, m_result, {dtype, true});
    if (symbol.rank() > 0)
        throw refuse(rankOf("result"));
    if (symbol.dtype() != dtype && code == code::PredicateNotScalar)
        code = code::PredicateNotBool;
    if (symbol.dtype() != dtype)
        throw refuse(dtypeOf("result"));
    if (symbol.rank() == 0)
        return symbol;
    const StepPtr step = faultOf(Error(code, rule)).step;
    return m_call.emit({symbol}, {dtype, {}}, [rule, code, step](Frame& in) {
        if (in[0].size() != 1)
            throw Fault(
                Error(code, "{}, but returns the shape {}", rule, in[0].shape().text()).blaming(rankOf("result")),
                step);
        return in[0];
    });
}

Symbol FunctionTrace::predicate() {
    return scalar(DType::Bool, code::PredicateNotScalar, "one True or False");
}

Symbol FunctionTrace::dataset() {
    if (!m_result.isDataset() || m_result.symbol().rank() != 0)
        throw faultOf(Error(code::NotADataset, "The function of {} must return a dataset, but returns {}",
                            m_call.title(), m_result.description())
                          .helping("Make one with tf.data.Dataset.from_tensor_slices, or use map")
                          .blaming(structureOf("result")));
    if (m_result.symbol().type().dataset->element.components.empty())
        throw faultOf(holdsOnlyNone("result"));
    return m_result.symbol();
}

Fault FunctionTrace::faultOf(Error error) const {
    Step step = *m_call.step();
    step.operands.push_back(operandOf("result", m_result, m_result.made));
    return {std::move(error), std::make_shared<Step>(std::move(step))};
}

FunctionTrace::Binder FunctionTrace::compile(const std::vector<Symbol>& results, std::vector<Symbol>& inputs) {
    if (StageFunction* record = recordOf(m_call.tracer(), m_graph))
        record->results = results;
    const TracedFunction traced = m_graph->compile(results);
    if (mayDraw(traced))
        noteDrawing(m_call);
    const int first = static_cast<int>(inputs.size());
    inputs.insert(inputs.end(), traced.captures.begin(), traced.captures.end());
    return [function = traced.function, first, end = static_cast<int>(inputs.size())](const Frame& in) {
        BoundFunction bound{function};
        for (int input = first; input < end; ++input)
            bound.captures.push_back(in[input]);
        return bound;
    };
}

Caller::Caller(Run& run, const BoundFunction& function, const StepPtr& stage)
    : m_runner(function.runner()), m_pass{&run, mixed(run.state().nextPass(stage), 0)} {}

std::vector<Tensor> Caller::operator()(std::vector<Tensor> arguments) {
    m_pass.environment->cancel.check();
    m_runner.run(arguments, m_pass.iteration(m_calls++));
    return arguments;
}

} // namespace shapescope
