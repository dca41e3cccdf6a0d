#include "core/engine/columns.h"
#include "core/engine/run_state.h"
#include "core/ops/python/bodies/crossing.h"
#include "core/ops/python/support.h"
#include "core/stages/declared.h"
#include "core/stages/functions.h"
#include "core/stages/generator_source.h"
#include "core/stages/rows.h"
#include "core/stages/support.h"
#include "core/trace/tracer.h"

#include <limits>

// The sources that read no file.

namespace shapescope {
namespace {

using enum Field::Kind;
constexpr auto source = StageInfo::Group::Source;
constexpr Index largest = std::numeric_limits<Index>::max();

/// Numbers the rows of a source in memory. Those made inside a function belong to the element that it was called for.
class RowNumbers {
public:
    explicit RowNumbers(const Call& call) : m_step(call.step()), m_isInner(call.tracer().inFunction()) {}

    /// `fill` gives the components of a row. `count` may be Cardinality::infinite.
    template <typename Fill>
    IteratorPtr iterate(Run& run, Index count, Fill fill) const {
        const int id = sourceId(run);
        return iteratorOf(run, m_step, [=, next = Index{0}](Element& element, std::size_t) mutable {
            if (next == count)
                return false;
            element.lineage.record = {id, next};
            fill(next++, element.components);
            return true;
        });
    }

    IteratorPtr iterate(Run& run, const std::vector<Tensor>& dense) const {
        return overRows(run, dense, [id = sourceId(run)](Index row) { return Lineage{{id, row}}; });
    }

private:
    int sourceId(Run& run) const { return m_isInner ? -1 : run.sourceId(m_step->stage, "", RecordPlace::Unit::Row); }

    StepPtr m_step;
    bool m_isInner;
};

Value fromTensors(Call& call) {
    const Components data = componentsOf(call, call["tensors"], "tensors");
    return emitDataset(
        call, data.symbols, {data.type(), Cardinality::exactly(1)}, [numbers = RowNumbers(call)](Frame& in) {
            return datasetOf([numbers, components = in.rest()](Run& run) {
                return numbers.iterate(run, 1, [components](Index, std::vector<Tensor>& row) { row = components; });
            });
        });
}

/// From a list of datasets, for interleave or flat_map to open.
Value fromDatasets(Call& call) {
    std::vector<Symbol> datasets;
    for (const Value& item : call["tensors"].items()) {
        const ElementType& own = datasets.emplace_back(item.symbol()).type().dataset->element;
        const ElementType& first = datasets[0].type().dataset->element;
        const auto isAlike = [](const TensorType& a, const TensorType& b) {
            return a.kind == b.kind && a.dtype == b.dtype && a.shape == b.shape;
        };
        if (own.structure != first.structure || !std::ranges::equal(own.components, first.components, isAlike))
            throw unsupported("a list of datasets whose elements differ in type");
    }
    const DatasetType row{datasets[0].type().dataset->element, {}, 0, datasets[0].type().dataset->batchAxes};
    return emitDataset(
        call, datasets, {ElementType::single(TensorType::of(row)), Cardinality::exactly(std::ssize(datasets))},
        [numbers = RowNumbers(call)](Frame& in) {
            return datasetOf([numbers, all = in.rest()](Run& run) {
                return numbers.iterate(run, std::ssize(all),
                                       [all](Index i, std::vector<Tensor>& element) { element = {all[i]}; });
            });
        });
}

Value fromTensorSlices(Call& call) {
    if (const Value& given = call["tensors"];
        given.is(Value::Kind::List) && !given.items().empty() && std::ranges::all_of(given.items(), &Value::isDataset))
        return fromDatasets(call);
    const Components data = componentsOf(call, call["tensors"], "tensors");
    const RowsType rows = rowsTypeOf(call, data.type(), "tensors");
    const Index count = rows.count.known() ? rows.count.size : Cardinality::unknown;
    return emitDataset(
        call, data.symbols, {rows.row, Cardinality::exactly(count)}, [numbers = RowNumbers(call)](Frame& in) {
            return datasetOf(
                [numbers, components = in.rest(), all = std::make_shared<const Rows>(in.rest(), "tensors")](Run& run) {
                    if (all->count() > 0 && std::ranges::count(components, DType::Variant, &Tensor::dtype) == 0)
                        return numbers.iterate(run, components);
                    return numbers.iterate(run, all->count(),
                                           [all](Index i, std::vector<Tensor>& row) { all->copyRow(i, row); });
                });
        });
}

Index rangeLength(Index start, Index stop, Index step) {
    if (step == 0)
        throw Error(code::InvalidArgument, "The step of a range cannot be 0").blaming(valueOf("step"));
    if (step > 0 ? start >= stop : start <= stop)
        return 0;
    if (stop == largest || stop == -largest - 1)
        return Cardinality::infinite;
    const __int128_t length = (__int128_t{stop} - start - (step > 0 ? 1 : -1)) / step + 1;
    return static_cast<Index>(std::min<__int128_t>(length, largest));
}

/// `bounds` are start and step, and then the stop if there is one.
Value emitCounting(Call& call, const std::vector<Symbol>& bounds, DType dtype, const ParameterRef& dtypeParameter) {
    if (!isReal(dtype))
        throw Error(code::DTypeNotAllowed, "{} gives numbers, and cannot give {}", call.title(), nameOf(dtype))
            .blaming(valueOf(dtypeParameter));
    Index count = Cardinality::infinite;
    if (bounds.size() == 3)
        count = std::ranges::all_of(bounds, &Symbol::constant) && knownValue(bounds[1]) != 0
                    ? rangeLength(*knownValue(bounds[0]), *knownValue(bounds[2]), *knownValue(bounds[1]))
                    : Cardinality::unknown;
    const DatasetType type{ElementType::single({dtype, {}}), Cardinality::exactly(count)};
    return emitDataset(call, bounds, type, [numbers = RowNumbers(call), dtype](Frame& in) {
        const Index start = checkedCount(in[0], "start", -largest), step = checkedCount(in[1], "step", -largest);
        const Index length = in.size() == 3 ? rangeLength(start, checkedCount(in[2], "stop", -largest - 1), step)
                                            : Cardinality::infinite;
        return datasetOf([=](Run& run) {
            return numbers.iterate(run, length, [=](Index i, std::vector<Tensor>& row) {
                row.push_back(castTo(Tensor::scalar(static_cast<Index>(start + __int128_t{i} * step)), dtype));
            });
        });
    });
}

Value range(Call& call) {
    if (!call.wasPassed("start") && !call.wasPassed("stop"))
        throw Error(code::WrongArguments, "range needs a value for stop");
    // A lone number is where the range stops.
    const bool isLone = !call.wasPassed("stop");
    if (TracedStage* stage = ownStage(call); stage && isLone)
        stage->arguments[0].keyword = "stop";
    const Symbol start = isLone ? Symbol::of(Tensor::scalar(Index{0})) : countArgument(call, "start");
    return emitCounting(call, {start, countArgument(call, "step"), countArgument(call, isLone ? "start" : "stop")},
                        call.dtype("output_type"), "output_type");
}

Value counter(Call& call) {
    return emitCounting(call, {countArgument(call, "start"), countArgument(call, "step")}, call.dtype("dtype"),
                        "dtype");
}

Value randomNumbers(Call& call) {
    const DatasetType type{ElementType::single({DType::Int64, {}}), Cardinality::exactly(Cardinality::infinite)};
    const bool changes = call.flag("rerandomize_each_iteration");
    return emitDataset(
        call, {seedArgument(call, "seed")}, type, [numbers = RowNumbers(call), step = call.step(), changes](Frame& in) {
            return datasetOf([=, seed = in[0].integerAt()](Run& run) {
                Random random = streamOf(run, seed, changes ? run.state().nextPass(step) : 0);
                return numbers.iterate(run, Cardinality::infinite, [random](Index, std::vector<Tensor>& row) mutable {
                    row.push_back(Tensor::scalar(static_cast<Index>(random.bits() >> 32)));
                });
            });
        });
}

Value fromGenerator(Call& call) {
    if (call.has("output_signature") == call.has("output_types"))
        throw Error(code::WrongArguments, "from_generator needs either output_signature or output_types");
    // An answer stands in for the generator: a dataset, or the type of its elements.
    if (const Value& given = call["generator"]; given.isDataset() || given.typeName().ends_with("Spec") ||
                                                given.is(Value::Kind::Tuple) || given.is(Value::Kind::Dict))
        return call.use("shapescope.dataset", {given});
    const ElementType element = declaredElement(call, call.has("output_types") ? "output_types" : "output_signature");
    if (call["args"].findOpaque())
        return emitDataset(call, {}, {element}, [](Frame&) -> DatasetPtr {
            throw unsupported("Running a generator whose args are not known");
        });
    std::vector<Symbol> inputs;
    for (const Value& item : call.has("args") ? python::itemsOf(call, call["args"]) : Values())
        inputs.push_back(call.convert(item, "args"));
    const GeneratorSource generator(call, call["generator"], call.argument("generator").span,
                                    python::elementReader(element));
    return emitDataset(call, inputs, {element}, [generator](Frame& in) { return generator.dataset(in); });
}

} // namespace

void registerMemorySources(Registry& registry) {
    addStage(registry, OpKind::FromSlices,
             {"from_tensor_slices",
              "Tensor slices",
              source,
              "tensors, name=None",
              "Gives the rows of arrays in memory, one element for each place along their first axis.",
              {{"tensors", Expression, "An array, or a tuple or dict of arrays with the same number of rows.",
                "([[1, 2], [3, 4], [5, 6]], [0, 1, 0])"}}},
             fromTensorSlices);
    addStage(registry, OpKind::FromTensors,
             {"from_tensors",
              "One element",
              source,
              "tensors, name=None",
              "Gives a single element, as it is written.",
              {{"tensors", Expression, "An array, or a tuple or dict of arrays.", "[[1, 2], [3, 4]]"}}},
             fromTensors);
    addStage(registry, OpKind::Counter,
             {"range",
              "Range",
              source,
              "start=0, stop=None, step=1, *, output_type=tf.int64, name=None",
              "Counts from a start up to a stop, which is left out.",
              {{"start", Integer, "The first number."},
               {"stop", Integer, "The number at which counting stops.", "10"},
               {"step", Integer, "What is added each time."}}},
             range);
    addStage(registry, OpKind::Counter,
             {"counter",
              "Counter",
              source,
              "start=0, step=1, dtype=tf.int64, name=None",
              "Counts without end.",
              {{"start", Integer, "The first number."}, {"step", Integer, "What is added each time."}},
              "tf.data.experimental.Counter tf.contrib.data.Counter"},
             counter);
    addStage(registry, OpKind::Counter,
             {"random",
              "Random numbers",
              source,
              "seed=None, rerandomize_each_iteration=None, name=None",
              "Gives random whole numbers without end.",
              {{"seed", Integer, "Stages with the same seed give the same numbers."}},
              "tf.data.experimental.RandomDataset"},
             randomNumbers);
    addStage(registry, OpKind::Other,
             {"from_generator",
              "Generator",
              source,
              "generator, output_types=None, output_shapes=None, args=None, output_signature=None, name=None",
              "What a Python generator yields, with the declared shapes, and with values if its code can be followed.",
              {{"generator", Field::Kind::Function, "The function that yields the elements.", "lambda: []"},
               {"output_signature", Expression, "A tf.TensorSpec, or a tuple or dict of them.",
                "tf.TensorSpec([None], tf.float32)"}}},
             fromGenerator);
}

} // namespace shapescope
