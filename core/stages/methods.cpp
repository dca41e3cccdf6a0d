#include "core/facts/axes.h"
#include "core/graph/first_rows.h"
#include "core/ops/python/support.h"
#include "core/stages/declared.h"
#include "core/stages/fold.h"
#include "core/stages/reading.h"
#include "core/trace/convert.h"
#include "core/trace/definer.h"
#include "core/trace/mutable.h"
#include "core/trace/python/objects.h"
#include "core/trace/tracer.h"

// What can be asked of a dataset, other than another dataset.

namespace shapescope {
namespace {

/// Python sees no more of a dataset's elements than this.
constexpr Index elementsWhileTracing = 16;
/// Reading counts against the steps of a script, so that a loop which reads again and again ends.
constexpr std::size_t bytesPerStep = 1024;

Value reduce(Call& call) {
    const StageInput input(call);
    const Components initial = componentsOf(call, call["initial_state"], "initial_state");
    Fold fold = tracedFold(call, "reduce_func", initial.type(), input.type.element, false);
    std::vector<Symbol> inputs{input.symbol};
    inputs.insert(inputs.end(), initial.symbols.begin(), initial.symbols.end());
    const auto bind = fold.function.compile(fold.results.symbols, inputs);
    return emitReading(call, Reading::AllElements, inputs, fold.state,
                       [bind, count = initial.symbols.size(), step = call.step()](DatasetReader& reader, Frame& in) {
                           std::vector<Tensor> state = in.rest(1);
                           state.resize(count);
                           Caller advance(reader.run(), bind(in), step);
                           reader.read(in[0], {}, [&](Element& element) {
                               std::ranges::move(element.components, std::back_inserter(state));
                               state = advance(std::move(state));
                           });
                           return state;
                       });
}

/// The first element of a dataset that, unless `allowsMore`, has no other.
Value emitFirst(Call& call, const Symbol& dataset, bool allowsMore) {
    return emitReading(call, Reading::FirstElements, {dataset}, dataset.type().dataset->element,
                       [allowsMore](DatasetReader& reader, Frame& in) {
                           Chunk elements;
                           reader.read(in[0], allowsMore ? 1 : 2,
                                       [&](Element& element) { elements.push_back(std::move(element)); });
                           if (elements.size() != 1)
                               throw Error(code::InvalidArgument, "One element is needed, but the dataset has {}",
                                           elements.empty() ? "none" : "more")
                                   .blaming(valueOf(0));
                           return elements[0].components;
                       });
}

Value cardinality(Call& call) {
    const Symbol dataset = datasetArgument(call, 0);
    const Index declared = dataset.type().dataset->cardinality.declared;
    const bool isSettled = declared != Cardinality::unknown || dataset.isConstant() || !call.tracer().inFunction();
    return call.emit(isSettled ? std::vector<Symbol>() : std::vector{dataset}, {DType::Int64, {}},
                     [declared](Frame& in) {
                         const auto* window = in.size() > 0 ? in[0].object<StoredDataset>() : nullptr;
                         if (in.size() > 0 && !window)
                             throw unsupported("The cardinality of a dataset that a function makes from its arguments");
                         return Tensor::scalar(window ? window->size() : declared);
                     });
}

/// As much of the dataset as is read while checking.
Tensor startOf(const Symbol& dataset, const Environment& environment) {
    try {
        if (const std::optional<Tensor> start = withFirstRows(dataset, recordsWhileTracing + 1, environment))
            return *start;
    } catch (const Error&) { // The script may use the values, so they are worth their cost.
    }
    return *dataset.constant();
}

/// With the sizes of a value, so that they still lead back to the stages that made them.
TensorType withSizes(TensorType declared, const Shape& sizes) {
    if (declared.rank() != sizes.rank())
        declared.shape = sizes;
    for (int axis = 0; axis < sizes.rank(); ++axis)
        declared.shape.dims()[axis].size = sizes[axis];
    return declared;
}

/// An element of which only the type is known. Eager code sees every size, so there is none unless those are known.
Values elementWithoutData(Tracer& tracer, const DatasetType& type, const Opaque& cause, bool isEager,
                          bool givesArrays) {
    Values leaves;
    for (TensorType component : type.element.components) {
        for (Dim& dim : component.shape.dims())
            if (isEager && isBatchAxis(dim) && !dim.known() && dim.origin->most && type.cardinality.expected != 1)
                dim.size = *dim.origin->most;
        if (!component.isDense() || (isEager && !component.shape.isFull()) || type.cardinality.expected == 0)
            return {};
        const Symbol symbol = unknownTensor(tracer, component, cause).withType(component);
        leaves.push_back(givesArrays ? Value::array(symbol) : Value(symbol));
    }
    return {pack(type.element.structure, leaves)};
}

/// The first few elements, read when Python first asks for one.
Value iterate(Call& call, bool givesArrays) {
    const Symbol dataset = datasetArgument(call, 0);
    const Value rest = Opaque{call.site().span, "Only the first elements of a dataset can be gone through in Python"};
    const auto standIn = [&tracer = call.tracer(), dataset, rest, isEager = call.isEager(), givesArrays] {
        return tracer.stage() != 0
                   ? Values()
                   : elementWithoutData(tracer, *dataset.type().dataset, rest.opaque(), isEager, givesArrays);
    };
    if (!dataset.isConstant() || !call.isEager())
        return python::Iterator::make({standIn(), rest});
    Environment environment = call.environment();
    if (const std::uint64_t turn = nextReading(call, *dataset.type().dataset); turn > 0)
        environment.seed = mixed(environment.seed, turn);
    return python::Iterator::makeLazy([dataset, rest, givesArrays, standIn, environment,
                                       &state = python::stateOf(call)](const python::Iterator::Sink*) {
        const ElementType& type = dataset.type().dataset->element;
        python::Iterator::Contents contents{{}, rest};
        const auto keep = [&](Element& element) {
            state.spend(static_cast<std::int64_t>(weightOf(element.components) / bytesPerStep));
            Values leaves;
            for (const Tensor& value : element.components) {
                const TensorType& declared = type.components[leaves.size()];
                const Symbol symbol = declared.dataset ? Symbol({.type = declared, .constant = value})
                                      : declared.isDense()
                                          ? Symbol::of(value).withType(withSizes(declared, value.shape()))
                                          : Symbol::of(value);
                leaves.push_back(givesArrays && declared.isDense() ? Value::array(symbol) : Value(symbol));
            }
            contents.items.push_back(pack(type.structure, leaves));
        };
        try {
            DatasetReader(environment, recordsWhileTracing)
                .read(startOf(dataset, environment), elementsWhileTracing, keep);
            if (std::ssize(contents.items) < elementsWhileTracing)
                contents.rest.reset();
        } catch (const Error&) { // The run reports a failure, with its cause and its record.
            state.spend(recordsWhileTracing * 8);
            if (contents.items.empty())
                contents.items = standIn();
        }
        return contents;
    });
}

/// Of a dataset, or of one of TensorFlow 1's iterators.
Symbol datasetBehind(Call& call) {
    const auto iterator = call[0].as<Fields>();
    return iterator && (*iterator)["dataset"].isDataset() ? (*iterator)["dataset"].symbol() : datasetArgument(call, 0);
}

Value iteratorOver(const Value& dataset) {
    return Fields::make("Iterator", {{"dataset", dataset}, {"initializer", Fields::make("Operation", {})}});
}

/// An iterator that is told its datasets later.
Value unboundIterator(Call& call) {
    return iteratorOver(emitDataset(call, {}, {declaredElement(call, "output_types")}, [](Frame&) -> DatasetPtr {
        throw unsupported("Reading an iterator that is switched between datasets");
    }));
}

template <typename Describe>
TraceFunction describing(Describe describe) {
    return [describe](Call& call) {
        const Symbol dataset = datasetBehind(call);
        const ElementType& element = dataset.type().dataset->element;
        Values leaves;
        for (const TensorType& component : element.components)
            leaves.emplace_back(describe(component));
        return pack(element.structure, leaves);
    };
}

} // namespace

void registerDatasetMethods(Registry& registry) {
    const Definer define(registry);
    const TraceFunction specs = describing([](const TensorType& type) { return toSpec(type); });
    const TraceFunction shapes = describing([](const TensorType& type) { return type.shape; });
    const TraceFunction dtypes = describing([](const TensorType& type) { return type.dtype; });
    define.property("Dataset.element_spec Iterator.element_spec", "The spec of each component.", specs);
    define.property("Dataset.output_shapes Iterator.output_shapes", "The static shape of each component.", shapes);
    define.property("Dataset.output_types Iterator.output_types", "The dtype of each component.", dtypes);
    define.function("tf.data.experimental.get_structure", "dataset_or_iterator", "The spec of each component.", specs);
    define.function("tf.compat.v1.data.get_output_shapes", "dataset_or_iterator", "The static shape of each component.",
                    shapes);
    define.function("tf.compat.v1.data.get_output_types", "dataset_or_iterator", "The dtype of each component.",
                    dtypes);

    define.function("Dataset.cardinality tf.data.Dataset.cardinality", "self",
                    "The number of elements: -1 if there is no end, -2 if it is not known.", cardinality);
    define.function("tf.data.experimental.cardinality", "dataset", "The same as Dataset.cardinality.", cardinality);
    define.function("Dataset.reduce", "self, initial_state, reduce_func, name=None",
                    "Folds all elements into one state.", reduce);
    define.function(
        "Dataset.get_single_element tf.data.Dataset.get_single_element tf.data.experimental.get_single_element",
        "dataset, name=None", "The element of a dataset that has just one.",
        [](Call& call) { return emitFirst(call, datasetArgument(call, 0), false); });
    define.function("Dataset.__iter__", "self", "The elements, as tensors.",
                    [](Call& call) { return iterate(call, false); });
    define.function("Dataset.as_numpy_iterator tfds.as_numpy", "self", "The elements, as NumPy arrays.",
                    [](Call& call) { return iterate(call, true); });
    define.function("iterator.get_next iterator.next", "self", "The next element.",
                    [](Call& call) { return call.use("next", {call[0]}); });

    define.function(namesUnder("Dataset. tf.compat.v1.data.", "make_one_shot_iterator make_initializable_iterator"),
                    "dataset, shared_name=None", "TensorFlow 1's iterator over a dataset.",
                    [](Call& call) { return iteratorOver(datasetArgument(call, 0)); });
    define.function("tf.compat.v1.data.Iterator.from_structure",
                    "output_types, output_shapes=None, shared_name=None, output_classes=None",
                    "TensorFlow 1's iterator over any dataset of this type.", unboundIterator);
    define.function("tf.compat.v1.data.Iterator.from_string_handle",
                    "string_handle, output_types, output_shapes=None, output_classes=None",
                    "TensorFlow 1's iterator that stands for another one.", unboundIterator);
    define.tolerant("Iterator.make_initializer", "*args, **kwargs", "Would point an iterator at a dataset.",
                    [](Call&) { return Fields::make("Operation", {}); });
    define.function("Iterator.get_next", "self, name=None", "Tensors for an element; in a session they hold the first.",
                    [](Call& call) {
                        const auto scope = Tracer::Scope::graphMode(call.tracer());
                        return emitFirst(call, datasetBehind(call), true);
                    });
}

} // namespace shapescope
