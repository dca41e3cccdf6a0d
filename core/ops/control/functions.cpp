#include "core/graph/function.h"
#include "core/ops/array/support.h"
#include "core/ops/control/control_ops.h"
#include "core/ops/python/bodies/crossing.h"
#include "core/ops/python/support.h"
#include "core/trace/control_flow.h"
#include "core/trace/plugins/questions/live_answers.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/types/step.h"

// tf.function, and Python code that runs inside a graph.

namespace shapescope::control {
namespace {

using python::NativeFunction;
using python::UserFunction;

Value withAutoGraph(const Value& function, bool converts) {
    const auto own = function.as<UserFunction>();
    if (!own)
        return function;
    const auto copy = std::make_shared<UserFunction>(*own);
    copy->conversion = converts ? UserFunction::Conversion::Always : UserFunction::Conversion::Never;
    return Value::object(copy);
}

/// TensorFlow traces a function once for each set of argument types, and each trace has kernels of its own.
std::uint64_t turnOf(Call& call, const std::vector<Symbol>& inputs) {
    std::string trace = fmt::format("function {}", call.integer("identity"));
    for (const Symbol& input : inputs)
        trace += " " + input.type().text();
    return call.tracer().seeds.nextTurn({trace});
}

Value callTraced(Call& call) {
    if (!call.isEager())
        return invokedWithSignature(call);
    Arguments arguments = declaredArguments(call);
    const auto graph = std::make_shared<Graph>(call.tracer().graph());
    std::vector<Symbol> inputs, results;
    for (Argument& argument : arguments) {
        Values leaves = leavesOf(argument.value);
        for (Value& leaf : leaves)
            if (leaf.hasSymbol())
                leaf = graph->addParameter(inputs.emplace_back(leaf.symbol()).type());
        argument.value = withLeaves(argument.value, leaves);
    }
    Value result;
    Values leaves;
    std::vector<TensorType> types;
    {
        const auto scope = Tracer::Scope::function(call.tracer(), graph);
        result = invokedAtCall(call, call["function"], arguments);
        leaves = leavesOf(result);
        for (Value& leaf : leaves) {
            if (leaf.isNumber() || leaf.isText() || leaf.is(Value::Kind::Array))
                leaf = toSymbol(call, leaf);
            if (leaf.hasSymbol())
                types.push_back(results.emplace_back(leaf.symbol()).type());
        }
    }
    const TracedFunction traced = graph->compile(results);
    const int count = static_cast<int>(inputs.size());
    const std::uint64_t turn = turnOf(call, inputs);
    inputs.insert(inputs.end(), traced.captures.begin(), traced.captures.end());
    const std::vector<Symbol> outputs =
        call.emitMany(inputs, types,
                      [function = traced.function, count, turn](Frame& in) {
                          std::vector<Tensor> values = in.rest();
                          Runner(function, in.rest(count)).run(values, {&in.environment(), turn});
                          for (int i = 0; i < std::ssize(values); ++i)
                              in.set(i, values[i]);
                      },
                      {.effect = effectOf({traced.function}), .keepsHalves = true});
    auto next = outputs.begin();
    for (Value& leaf : leaves)
        if (leaf.hasSymbol())
            leaf = *next++;
    return withLeaves(result, leaves);
}

/// A call without its function gives a decorator, which makes that call again with the function.
Value decorator(const Call& call) {
    Arguments options;
    for (const Argument& argument : call.arguments())
        if (call.wasPassed(argument.keyword) && argument.keyword != "func" && argument.keyword != "kwargs")
            options.push_back(argument);
    return python::BoundFunction::make(Value::name(call.op().name), options);
}

Value function(Call& call) {
    if (!call.has("func"))
        return decorator(call);
    static const Op traced{.name = "tf.function",
                           .parameters = "function, signature, identity, *args, **kwargs",
                           .trace = callTraced,
                           .takesOpaque = true};
    const Arguments leading{withAutoGraph(call["func"], call.flag("autograph")), call["input_signature"],
                            static_cast<Index>(call.tracer().nextRandomIdentity())};
    return NativeFunction::make(
        [leading](Interpreter& interpreter, Arguments arguments, const CallSite& site) {
            std::optional<Seeds::Restart> numbering;
            if (!interpreter.tracer().isEager())
                numbering.emplace(interpreter.tracer().seeds);
            if (!interpreter.tracer().isEager() && leading[1].value.isNone())
                return interpreter.call(leading[0].value, arguments, site);
            arguments.insert(arguments.begin(), leading.begin(), leading.end());
            return interpreter.tracer().call(traced, arguments, site);
        },
        call["func"]);
}

Value pythonFunction(Call& call) {
    if (!call.has("func"))
        return decorator(call);
    if (!call.has("inp"))
        return NativeFunction::make(
            [&op = call.op(), function = call["func"],
             types = call["Tout"]](Interpreter& interpreter, const Arguments& arguments, const CallSite& site) {
                Values inputs;
                for (const Argument& argument : arguments)
                    inputs.push_back(argument.value);
                return interpreter.tracer().call(op, {function, Value::list(inputs), types}, site);
            },
            call["func"]);
    if (!call["inp"].isSequence())
        throw Error(code::InvalidArgument, "{} needs a list for inp, but gets {}", call.title(),
                    call["inp"].description())
            .blaming(structureOf("inp"));
    std::vector<Symbol> inputs;
    for (const Value& item : call["inp"].items())
        if (!item.findOpaque())
            inputs.push_back(item.is(Value::Kind::Tensor) ? item.symbol() : call.convert(item, "inp"));
    const Value& stated = python::known(call, call["Tout"]);
    std::vector<TensorType> types;
    for (const Value& spec : stated.isSequence() ? stated.items() : Values{stated}) {
        const std::optional<TensorType> type = fromSpec(python::known(call, spec));
        if (!type)
            throw Error(code::InvalidArgument, "Tout needs dtypes, but holds {}", spec.description())
                .blaming(valueOf("Tout"));
        types.push_back(*type);
        if (type->isDense())
            types.back().shape =
                StaticShape::unknownRank("TensorFlow cannot look into the Python code that " + call.title() + " runs");
    }
    MultiKernel kernel = [name = call.op().name](Frame&) { throw unsupported("Running Python code through " + name); };
    const auto& live = call.tracer().interpreter().questions().live;
    if (MultiKernel real = live && call.tracer().inFunction() ? live->pythonKernel(call, types) : MultiKernel())
        kernel = std::move(real);
    // Outside a function it runs at once, among variables that later lines may change.
    else if (inputs.size() == call["inp"].items().size() && call.tracer().inFunction())
        kernel = python::callingKernel(call, call["func"], types,
                                       call.op().name == "tf.py_function" ? python::Passing::Tensors
                                                                          : python::Passing::Arrays);
    const std::vector<Symbol> results =
        call.emitMany(inputs, types, std::move(kernel), {.effect = Effect::Deferred, .keepsHalves = true});
    return stated.isSequence() ? Value::list(results) : results[0];
}

} // namespace

Value invokedAtCall(Call& call, const Value& function, const Arguments& arguments) {
    try {
        return call.invoke(function, arguments);
    } catch (Fault& fault) {
        if (fault.stage == 0 && fault.code != code::Unsupported)
            fault.span = call.site().span;
        throw;
    }
}

void defineFunctions(const Definer& define) {
    define.tolerant("tf.function", "func=None, input_signature=None, autograph=True, **kwargs",
                    "Traces a function into a graph when it is called.", function);
    define.tolerant("tf.autograph.experimental.do_not_convert", "func=None",
                    "Leaves a function's if, while and for to Python.",
                    [](Call& call) { return call.has("func") ? withAutoGraph(call["func"], false) : decorator(call); });
    const std::string_view help = "Results of unknown rank, with values if the Python code can be followed.";
    define.with(Trait::SizedByData)
        .tolerant("tf.py_function", "func=None, inp=None, Tout=None, name=None", help, pythonFunction);
    define.with(Trait::SizedByData)
        .tolerant("tf.numpy_function tf.compat.v1.py_func", "func=None, inp=None, Tout=None, stateful=True, name=None",
                  help, pythonFunction);
}

} // namespace shapescope::control
