#include "core/base/text.h"
#include "core/engine/run_state.h"
#include "core/ops/keras/feeding/arrays.h"
#include "core/ops/keras/feeding/python_batches.h"
#include "core/ops/keras/feeding/stage_calls.h"
#include "core/ops/keras/models/session.h"
#include "core/stages/generator_source.h"
#include "core/stages/keras/keras_sources.h"
#include "core/trace/interpreter.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/plugins/questions/questions.h"

// The batches of a Python generator, or of a subclass of PyDataset.

namespace shapescope::sources {
namespace {

/// With tuples where `structure` has them, and without the Nones that stand for no labels or weights.
Value nestedLike(const Value& batch, const Structure& structure) {
    if (structure.kind != Structure::Kind::Tuple)
        return batch;
    Values items = batch.isSequence() ? batch.items() : Values{batch};
    while (items.size() > structure.items.size() && items.back().isNone())
        items.pop_back();
    for (std::size_t i = 0; i < items.size() && i < structure.items.size(); ++i)
        items[i] = nestedLike(items[i], structure.items[i]);
    return Value::tuple(std::move(items));
}

/// A bounded run gets the batches that tracing has seen. Any other gets all, if the code can run again.
class PeekedIterator : public ElementIterator {
public:
    PeekedIterator(Run& run, const StepPtr& step, std::vector<std::vector<Tensor>> first, bool isWhole,
                   const DatasetPtr& all)
        : ElementIterator(run, step), m_first(std::move(first)), m_isWhole(isWhole),
          m_sourceId(run.sourceId(step->stage, "", RecordPlace::Unit::Row)) {
        if (all && !isWhole && !run.isBounded)
            m_all = all->iterate(run);
    }

private:
    bool next(Element& element) override {
        if (Chunk pulled; m_all) {
            m_all->pull(pulled, 1);
            if (pulled.empty())
                return false;
            const FaultPtr& failure = pulled[0].failure;
            if (!failure || failure->code != code::Unsupported || m_position > 0) {
                element = std::move(pulled[0]);
                return ++m_position > 0;
            }
            m_refusal = failure;
            m_all.reset();
        }
        element.lineage.record = {m_sourceId, static_cast<Index>(m_position)};
        if (m_position < m_first.size()) {
            element.components = m_first[m_position++];
            return true;
        }
        run().state().wasCutShort |= !m_isWhole && run().isBounded;
        if (m_isWhole || run().isBounded || m_position++ > m_first.size())
            return false;
        if (m_refusal)
            throw Fault(*m_refusal);
        throw unsupported("Going on past the first batches of this generator");
    }

    std::vector<std::vector<Tensor>> m_first;
    bool m_isWhole;
    int m_sourceId;
    IteratorPtr m_all;
    FaultPtr m_refusal;
    std::size_t m_position = 0;
};

class GeneratorBatches {
public:
    explicit GeneratorBatches(Call& call)
        : m_call(call), m_seen(keras::peekAt(call, call["batches"])),
          m_isKeras3(keras::Session::of(call).version() == keras::KerasVersion::Three) {}

    Value emit() {
        if (m_seen.first.empty())
            giveUp(m_seen.doubt.value_or(
                Opaque{m_call.site().span, "The generator gives no batch, as when its files are not there"}));
        std::vector<Symbol> inputs;
        Index count = 0;
        for (const Value& batch : m_seen.first) {
            if ((count > 0 && batch.findOpaque()) || !add(flatten(elementOf(batch), Lists::AreTuples), inputs))
                break;
            ++count;
        }
        setBatchAxes();
        if (const std::optional<Value> doubt = m_unknownLabels ? m_unknownLabels : m_seen.doubt)
            ask(*doubt);
        for (const Symbol& input : inputs)
            if (const std::optional<Value> taint = questions().unknownIn(input))
                ask(*taint);
        const std::optional<GeneratorSource> all = m_seen.restart.isNone() ? std::nullopt : std::optional(restarted());
        const auto build = [all, width = std::ssize(m_type.components), isWhole = count == m_seen.count.expected,
                            step = m_call.step()](Frame& in) {
            std::vector<std::vector<Tensor>> first;
            for (int i = 0; i < in.size(); ++i)
                (i % width == 0 ? first.emplace_back() : first.back()).push_back(in[i]);
            return datasetOf([=, rest = all ? all->dataset(in, in.size()) : nullptr](Run& run) {
                return std::make_unique<PeekedIterator>(run, step, first, isWhole, rest);
            });
        };
        return emitDataset(m_call, inputs, {m_type, m_seen.count, 0, 1}, build);
    }

private:
    python::Questions& questions() const { return m_call.tracer().interpreter().questions(); }

    void ask(const Value& cause) {
        if (std::exchange(m_hasAsked, true))
            return;
        questions().ask(m_call.argument("batches").span, cause, m_call.tracer().stage());
        doubtStage(m_call, cause.opaque());
    }

    [[noreturn]] void giveUp(const Value& cause) {
        if (m_call.tracer().stage() != 0)
            questions().ask(m_call.argument("batches").span, cause, m_call.tracer().stage());
        throw NeedsOpaque(cause);
    }

    [[noreturn]] void refuse(Error error) const {
        Step step = *m_call.step();
        step.operands.push_back({.name = "python", .span = m_seen.place, .text = "gives it"});
        throw Fault(std::move(error), std::make_shared<Step>(std::move(step)));
    }

    /// The nest of the batch's tensors.
    Value elementOf(const Value& batch) {
        const bool isGenerator = m_seen.source.as<python::Iterator>() != nullptr, isList = batch.is(Value::Kind::List);
        const bool predicts = m_call.flag("for_prediction");
        if (isList && isGenerator && !predicts && m_isKeras3 &&
            !m_call.tracer().interpreter().kerasDialect().isStandalone())
            refuse(Error(code::ModelInput,
                         "A generator must yield a tuple of features and labels, but this one yields a list")
                       .helping("Write round brackets in place of the square ones"));
        Values parts =
            batch.isSequence() && !(isList && predicts && (isGenerator || !m_isKeras3)) ? batch.items() : Values{batch};
        while (parts.size() > 1 && parts.back().isNone())
            parts.pop_back();
        if (parts.empty() || parts.size() > 3)
            refuse(Error(code::ModelInput, "A batch is features, labels and weights at most, but this one is {}",
                         batch.description()));
        for (std::size_t i = 0; i < parts.size(); ++i) {
            if (const Value* opaque = parts[i].findOpaque(); opaque && i == 0) {
                giveUp(*opaque);
            } else if (opaque) {
                keras::noteUnknownLabels(m_call, *(m_unknownLabels = *opaque));
                parts.resize(1);
            } else if (parts[i].isNumber() || (parts[i].hasSymbol() && parts[i].symbol().rank() == 0)) {
                refuse(Error(code::ModelInput, "Keras needs whole batches, but gets a single number as the {}",
                             i == 0   ? "features"
                             : i == 1 ? "labels"
                                      : "weights")
                           .helping("Give arrays whose first axis counts the examples"));
            } else {
                parts[i] = keras::asArrays(m_call, parts[i], "batches");
            }
        }
        return parts.size() == 1 && !parts[0].isSequence() ? parts[0] : Value::tuple(std::move(parts));
    }

    /// False for a batch of another sort than the first.
    bool add(const Flattened& batch, std::vector<Symbol>& inputs) {
        std::vector<TensorType> types;
        for (const Value& leaf : batch.leaves)
            types.push_back(leaf.symbol().type());
        const auto isEmpty = [](const TensorType& type) { return type.shape.count() == 0; };
        const auto isAlike = [](const TensorType& a, const TensorType& b) {
            return a.dtype == b.dtype && a.rank() == b.rank() && a.kind == b.kind;
        };
        if (inputs.empty() && std::ranges::any_of(types, isEmpty))
            giveUp(Opaque{m_seen.place, "The first batch is empty, as when its files are not there"});
        if (inputs.empty())
            m_type = {batch.structure, types};
        else if (batch.structure != m_type.structure || !std::ranges::equal(types, m_type.components, isAlike))
            return false;
        for (std::size_t i = 0; i < types.size(); ++i) {
            for (int axis = 1; axis < types[i].rank(); ++axis)
                if (Dim& dim = m_type.components[i].shape.dims()[axis]; dim.size != types[i].shape[axis].size)
                    dim = Dim::unknown("It differs from batch to batch");
            inputs.push_back(batch.leaves[i].symbol());
        }
        return true;
    }

    /// Arrays that differ in length keep their lengths, for the model and the loss to object to.
    void setBatchAxes() {
        std::vector<TensorType>& types = m_type.components;
        const auto fitsFirst = [&](const TensorType& type) { return type.shape[0].compatibleWith(types[0].shape[0]); };
        if (!std::ranges::all_of(types, fitsFirst))
            return;
        const Dim axis =
            m_call.stamped({DType::Int64, {Dim::unknown("Keras lets batches differ in size", 1)}}).shape[0];
        for (TensorType& type : types)
            if (type.rank() > 0)
                type.shape.dims()[0] = axis;
    }

    GeneratorSource restarted() const {
        const auto read = [reader = python::elementReader(m_type), structure = m_type.structure,
                           isStrict = m_isKeras3](Interpreter& interpreter, const Value& batch) {
            const bool isWrapped =
                structure.kind != Structure::Kind::Tuple && batch.isSequence() && !batch.items().empty();
            try {
                return reader(interpreter, nestedLike(isWrapped ? batch.items()[0] : batch, structure));
            } catch (Error& error) {
                // Keras 3 fixes the shapes by the first batches.
                if (!isStrict || error.code != code::ShapeMismatch)
                    error.code = code::Unsupported;
                throw;
            }
        };
        return {m_call, m_seen.restart, {}, read};
    }

    Call& m_call;
    const keras::PythonBatches& m_seen;
    bool m_isKeras3;
    ElementType m_type;
    std::optional<Value> m_unknownLabels;
    bool m_hasAsked = false;
};

Value traceKerasGenerator(Call& call) {
    const Value* answer = call.tracer().interpreter().questions().answerFor(call.argument("batches").span);
    if (answer || call["batches"].isDataset())
        return call.use("shapescope.dataset", {answer ? *answer : call["batches"]});
    if (const Value* opaque = call["batches"].findOpaque())
        throw NeedsOpaque(*opaque);
    if (!keras::givesBatches(call["batches"]))
        throw unsupported("Taking batches from " + call["batches"].description());
    return GeneratorBatches(call).emit();
}

} // namespace

void registerKerasGenerator(Registry& registry) {
    addKerasSource(registry,
                   {"keras_generator",
                    "Python batches",
                    StageInfo::Group::Source,
                    "batches, for_prediction=False",
                    "The batches of a generator, a Sequence or a PyDataset, as Keras's fit takes them.",
                    {{"batches", Field::Kind::Expression, "It gives tuples of features and labels.",
                      "iter([([[1., 2.]], [0])])"}}},
                   traceKerasGenerator);
}

} // namespace shapescope::sources
