#include "core/engine/run_state.h"
#include "core/stages/fold.h"
#include "core/stages/functions.h"
#include "core/stages/support.h"
#include "core/trace/tracer.h"

// The stages that call a function on each element.

namespace shapescope {
namespace {

using enum Field::Kind;
using enum StageInfo::Group;

Value emitLink(Call& call, Chain::Link::Kind kind, const StageInput& input, FunctionTrace& function,
               const std::vector<Symbol>& results) {
    std::vector<Symbol> inputs{input.symbol};
    const auto bind = function.compile(results, inputs);
    return emitDataset(
        call, inputs, input.type, [bind, kind, repeats = function.isRepeatable(), step = call.step()](Frame& in) {
            return datasetOf([source = datasetIn(in[0]), bound = bind(in), kind, repeats, step](Run& run) {
                // TensorFlow copies the function for each place where the stage occurs, as on both sides of a zip.
                const std::uint64_t pass = repeats ? run.state().nextPassOfBranch(step) : run.state().nextPass(step);
                return linked(run, source->iterate(run), {kind, bound, pass});
            });
        });
}

Value map(Call& call) {
    StageInput input(call);
    requireParallelism(call, "num_parallel_calls");
    FunctionTrace function(call, "map_func", input.type.element);
    const Components results = function.components();
    input.type.element = results.type();
    return emitLink(call, Chain::Link::Kind::Map, input, function, results.symbols);
}

Value filter(Call& call) {
    StageInput input(call);
    FunctionTrace function(call, "predicate", input.type.element);
    input.type.cardinality = {};
    return emitLink(call, Chain::Link::Kind::Filter, input, function, {function.predicate()});
}

Value takeWhile(Call& call) {
    StageInput input(call);
    FunctionTrace function(call, "predicate", input.type.element);
    std::vector<Symbol> inputs{input.symbol};
    const auto bind = function.compile({function.predicate()}, inputs);
    input.type.cardinality = {};
    return emitDataset(call, inputs, input.type, [bind, step = call.step()](Frame& in) {
        return datasetOf([source = datasetIn(in[0]), bound = bind(in), step](Run& run) {
            run.state().stopsEarly = true;
            return iteratorOf(run, step,
                              [cursor = Cursor(source->iterate(run)),
                               test = Caller(run, bound, step)](Element& element, std::size_t) mutable {
                                  return cursor.next(element) &&
                                         (element.failure || *test(element.components)[0].data<bool>());
                              });
        });
    });
}

Value scan(Call& call) {
    StageInput input(call);
    const Components initial = componentsOf(call, call["initial_state"], "initial_state");
    Fold fold = tracedFold(call, "scan_func", initial.type(), input.type.element, true);
    std::vector<Symbol> inputs{input.symbol};
    inputs.insert(inputs.end(), initial.symbols.begin(), initial.symbols.end());
    const auto bind = fold.function.compile(fold.results.symbols, inputs);
    const auto stateCount = std::ssize(initial.symbols);
    input.type.element = fold.results.type();
    input.type.element.structure = fold.results.structure.items[1];
    auto& components = input.type.element.components;
    components.erase(components.begin(), components.begin() + stateCount);
    return emitDataset(call, inputs, input.type, [bind, stateCount, step = call.step()](Frame& in) {
        std::vector<Tensor> start = in.rest(1);
        start.resize(stateCount);
        return datasetOf([source = datasetIn(in[0]), bound = bind(in), start, step](Run& run) {
            return iteratorOf(run, step,
                              [cursor = Cursor(source->iterate(run)), advance = Caller(run, bound, step),
                               state = start](Element& element, std::size_t wanted) mutable {
                                  if (!cursor.next(element, wanted))
                                      return false;
                                  if (element.failure)
                                      return true;
                                  std::vector<Tensor> values = state;
                                  values.insert(values.end(), element.components.begin(), element.components.end());
                                  values = advance(std::move(values));
                                  std::copy_n(values.begin(), state.size(), state.begin());
                                  element.components.assign(values.begin() + std::ssize(state), values.end());
                                  return true;
                              });
        });
    });
}

} // namespace

void registerMapping(Registry& registry) {
    addStage(registry, OpKind::Map,
             {"map",
              "Map",
              Transform,
              "self, map_func, num_parallel_calls=None, deterministic=None, synchronous=None, "
              "use_unbounded_threadpool=False, name=None",
              "Replaces each element by what a function returns for it.",
              {{"map_func", Field::Kind::Function,
                "Gets the parts of a tuple as its arguments, and any other element whole.", "lambda *parts: parts"}},
              "Dataset.map_with_legacy_function"},
             map);
    addStage(registry, OpKind::Filter,
             {"filter",
              "Filter",
              Select,
              "self, predicate, name=None",
              "Keeps the elements for which a function returns True.",
              {{"predicate", Field::Kind::Function, "Returns one True or False for the whole element.",
                "lambda *parts: True"}},
              "Dataset.filter_with_legacy_function"},
             filter);
    addStage(registry, OpKind::TakeWhile,
             {"take_while",
              "Take while",
              Select,
              "self, predicate, name=None",
              "Ends at the first element for which a function returns False.",
              {{"predicate", Field::Kind::Function, "Returns one True or False for the whole element.",
                "lambda *parts: True"}}},
             takeWhile);
    addStage(registry, {OpKind::Other, {Trait::KeepsOrder, Trait::OneToOne}},
             {"scan",
              "Scan",
              Transform,
              "self, initial_state, scan_func, name=None",
              "Maps each element while carrying a state from one to the next.",
              {{"initial_state", Expression, "The state that the first element meets.", "0"},
               {"scan_func", Field::Kind::Function,
                "Gets the state and an element, and returns the next state and the result.",
                "lambda count, element: (count + 1, element)"}}},
             scan);
}

} // namespace shapescope
