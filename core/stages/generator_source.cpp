#include "core/stages/generator_source.h"

#include "core/engine/run_state.h"
#include "core/ops/python/bodies/host.h"
#include "core/ops/python/support.h"
#include "core/stages/support.h"
#include "core/trace/plugins/bodies.h"

namespace shapescope {
/// What one run knows of a generator.
struct GeneratorState {
    /// It has changed the script's variables, or may.
    bool isStateful = false;
    /// Between its passes: the replica that holds those changes.
    std::shared_ptr<python::Replica> replica;
};
using GeneratorStates = std::map<const python::Body*, GeneratorState>;

namespace {

using python::Body;
using python::Replica;

std::shared_ptr<GeneratorStates> generatorStatesOf(Run& run) {
    std::shared_ptr<void>& kept = run.state().generators;
    if (!kept)
        kept = std::make_shared<GeneratorStates>();
    return std::static_pointer_cast<GeneratorStates>(kept);
}

} // namespace

class GeneratorPass : public ElementIterator {
public:
    GeneratorPass(Run& run, const GeneratorSource& source, std::vector<Tensor> arguments, std::uint64_t key)
        : ElementIterator(run, source.m_step), m_source(source), m_arguments(std::move(arguments)), m_key(key) {
        if (source.m_isInner)
            return;
        m_states = generatorStatesOf(run);
        m_sourceId = run.sourceId(source.m_step->stage, "", RecordPlace::Unit::Row);
        m_key = run.state().nextPass(source.m_step);
    }

    ~GeneratorPass() override {
        if (m_replica)
            close();
    }

private:
    bool next(Element& element) override {
        element.lineage.record = {m_sourceId, m_position};
        if (m_yielded.empty() && (m_position == 0 || m_replica))
            advance();
        ++m_position;
        if (m_yielded.empty() && m_failure)
            throw Fault(*std::exchange(m_failure, std::nullopt));
        if (m_yielded.empty())
            return false;
        element.components = std::move(m_yielded.front());
        m_yielded.pop_front();
        return true;
    }

    /// Lets the generator run until it has yielded what is wanted, has ended or has failed.
    void advance() {
        m_weight = 0;
        try {
            body().attempt([&] { m_position == 0 ? start() : m_replica->resume(run().cancel); });
        } catch (const Fault& fault) {
            m_failure = fault;
            // What was not followed may have tainted the replica's variables.
            if (fault.code == code::Unsupported)
                m_replica.reset();
        }
        if (m_replica && !m_replica->isPaused())
            close();
    }

    Body& body() const { return *m_source.m_body; }

    void start() {
        GeneratorState* state = m_states ? &(*m_states)[&body()] : nullptr;
        if (state && state->isStateful && !state->replica)
            throw Error(code::Unsupported, "it changes what its other passes see");
        m_isStateful = state && state->isStateful;
        m_replica = m_isStateful ? std::move(state->replica) : body().lease();
        m_replica->start(body().task(mixed(run().seed, m_key), std::bind_front(&GeneratorPass::pour, this)),
                         run().cancel);
    }

    void close() {
        m_replica->abandon();
        if (!m_isStateful)
            body().giveBack(std::move(m_replica));
        else if (m_states && !m_replica->isSpoilt())
            (*m_states)[&body()].replica = std::move(m_replica);
        m_replica.reset();
    }

    /// Each generator has a replica of its own, so what one changes must concern no other code.
    void checkSharing(bool changesVariables) {
        if (m_isStateful && (!m_states || (changesVariables && body().isBesideFunctions())))
            throw Error(code::Unsupported, "it may change what other Python code of the pipeline sees");
        if (!m_states)
            return;
        (*m_states)[&body()].isStateful = m_isStateful;
        const auto isStateful = [](const auto& entry) { return entry.second.isStateful; };
        if (m_states->size() > 1 && std::ranges::any_of(*m_states, isStateful))
            throw Error(code::Unsupported, "two generators may change what the other sees");
    }

    /// On the replica's thread.
    void pour(Interpreter& interpreter, const Value& function, const python::BodyNature& nature) {
        python::Bodies& bodies = interpreter.bodies();
        m_isStateful |= nature.isStateful;
        checkSharing(nature.isStateful);
        // The interpreter would take an exception from the sink for the generator's own.
        std::exception_ptr failure;
        bool isAbandoned = false;
        const python::Iterator::Sink sink = [&](const python::Iterator::Yielded& yielded) {
            try {
                bodies.confirm();
                m_isStateful |= bodies.hasDrawnElsewhere();
                checkSharing(nature.isStateful);
                if (!yielded.isCertain)
                    return false;
                read(interpreter, yielded);
            } catch (const Error&) {
                failure = std::current_exception();
                return false;
            }
            const bool isEnough = m_isStateful || m_yielded.size() >= wanted() || m_weight >= chunkWeight;
            isAbandoned = isEnough && !m_replica->pause();
            return !isAbandoned;
        };
        Value items = interpreter.call(function, python::asArrayArguments(m_arguments), {});
        if (!items.as<python::Iterator>())
            items = python::Iterator::make(interpreter.operations().contents(items, {}));
        const std::optional<Value> rest = items.as<python::Iterator>()->pour(sink);
        if (failure)
            std::rethrow_exception(failure);
        if (rest && !isAbandoned)
            throw Error(code::Unsupported, rest->opaque().reason);
    }

    void read(Interpreter& interpreter, const python::Iterator::Yielded& yielded) {
        try {
            m_weight += weightOf(m_yielded.emplace_back(m_source.m_read(interpreter, yielded.item)));
        } catch (const Error& error) {
            throw python::Misfit(error, yielded.place);
        }
    }

    GeneratorSource m_source;
    std::vector<Tensor> m_arguments;
    std::uint64_t m_key;
    /// Null for an inner generator.
    std::shared_ptr<GeneratorStates> m_states;
    int m_sourceId = -1;
    Index m_position = 0;
    bool m_isStateful = false;
    std::deque<std::vector<Tensor>> m_yielded;
    std::size_t m_weight = 0;
    /// It comes after those.
    std::optional<Fault> m_failure;
    std::shared_ptr<Replica> m_replica;
};

GeneratorSource::GeneratorSource(Call& call, const Value& function, const Span& question, python::ElementReader read)
    : m_body(python::BodyHost::add(call, function, python::BodyHost::Use::Iterated, question)), m_read(std::move(read)),
      m_step(call.step()), m_isInner(call.tracer().inFunction()) {}

DatasetPtr GeneratorSource::dataset(const Frame& in, int first) const {
    return datasetOf([source = *this, arguments = in.rest(first), key = in.execution().key](Run& run) {
        return std::make_unique<GeneratorPass>(run, source, arguments, key);
    });
}

} // namespace shapescope
