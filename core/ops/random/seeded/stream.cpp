#include "core/ops/random/seeded/stream.h"

#include "core/ops/python/support.h"
#include "core/trace/needs_opaque.h"

namespace shapescope::seeded {
namespace {

/// What `bit_generator.state` gives. A script can keep it, and set it again.
struct SavedState : PythonObject {
    explicit SavedState(Symbol saved) : state(std::move(saved)) {}
    std::string typeName() const override { return "generator state"; }

    Symbol state;
};

class BitGeneratorHandle : public PythonObject, public Mutable {
public:
    BitGeneratorHandle(Tracer& tracer, std::shared_ptr<Stream> stream)
        : m_tracer(tracer), m_stream(std::move(stream)) {}

    std::string typeName() const override { return "PCG64"; }
    void invalidate(Tracer& tracer, const Opaque& cause) override { m_stream->invalidate(tracer, cause); }

    std::optional<Value> attribute(std::string_view name) const override {
        if (name != "state")
            return std::nullopt;
        return Value::object(std::make_shared<SavedState>(m_stream->saveState()));
    }

    bool setAttribute(std::string_view name, const Value& value) override {
        if (name != "state")
            return false;
        const auto saved = value.as<SavedState>();
        m_stream->restoreState(saved ? saved->state : m_stream->saveState());
        if (!saved)
            invalidate(m_tracer, {m_tracer.statement, "This state of a generator is not known"});
        return true;
    }

private:
    Tracer& m_tracer;
    std::shared_ptr<Stream> m_stream;
};

Symbol stateHolding(std::shared_ptr<const BitGenerator> generator) {
    return Symbol({.type = {DType::Variant, {}}, .constant = Tensor::holding(std::move(generator))});
}

/// Null for a seed that the library takes, or may take, in a way that is not followed here.
std::shared_ptr<BitGenerator> seededWith(Flavour flavour, const Value& seed) {
    if (flavour == Flavour::Python) {
        if (!seed.isInteger())
            return nullptr;
        const auto bits = static_cast<std::uint64_t>(seed.integer());
        return std::make_shared<MersenneTwister>(wordsOf(seed.integer() < 0 ? -bits : bits));
    }
    const Value plain = plainValue(seed);
    const Values items = plain.isSequence() ? plain.items() : Values{plain};
    std::vector<std::uint32_t> words;
    for (const Value& item : items) {
        const Value number = plainValue(item);
        if (!number.isInteger())
            return nullptr;
        if (number.integer() < 0 || (flavour == Flavour::RandomState && number.integer() >> 32 != 0))
            throw Error(code::InvalidArgument, "NumPy does not take {} as a seed", number.integer());
        std::ranges::copy(wordsOf(number.integer()), std::back_inserter(words));
    }
    if (flavour == Flavour::Generator)
        return std::make_shared<Pcg64>(words);
    // NumPy takes an array of one item for that number, but not a list of one.
    if (words.size() == 1 && !seed.isSequence())
        return std::make_shared<MersenneTwister>(words[0]);
    return words.empty() ? nullptr : std::make_shared<MersenneTwister>(words);
}

} // namespace

std::shared_ptr<Stream> Stream::make(Call& call, Flavour flavour, const Value& seed) {
    auto stream = std::make_shared<Stream>(call.tracer(), flavour);
    stream->seed(call, seed);
    return stream;
}

std::shared_ptr<Stream> Stream::global(Call& call, Flavour flavour) {
    Value& kept = python::interpreterOf(call).libraryState()[flavour == Flavour::Python ? "random" : "np.random"];
    if (kept.isNone())
        kept = Value::object(make(call, flavour, {}));
    return kept.as<Stream>();
}

std::shared_ptr<Stream> Stream::of(Call& call, Flavour flavour) {
    if (!call.op().parameters.starts_with("self"))
        return global(call, flavour);
    auto stream = python::known(call, call["self"]).as<Stream>();
    if (!stream)
        throw unsupported(call.title() + " of " + call["self"].description());
    return stream;
}

std::string Stream::typeName() const {
    return m_flavour == Flavour::Python ? "Random" : m_flavour == Flavour::Generator ? "Generator" : "RandomState";
}

std::optional<Value> Stream::attribute(std::string_view name) const {
    if (m_flavour != Flavour::Generator || name != "bit_generator")
        return std::nullopt;
    return Value::object(
        std::make_shared<BitGeneratorHandle>(m_tracer, std::const_pointer_cast<Stream>(shared_from_this())));
}

void Stream::seed(Call& call, const Value& seed) {
    if (seed.isNone()) {
        announceChange();
        m_isReproducible = false;
        return startAnew();
    }
    restart(call, seededWith(m_flavour, seed), seed);
}

void Stream::restart(Call& call, std::shared_ptr<const BitGenerator> generator, const Value& given) {
    const bool isKnown = generator != nullptr;
    restoreState(stateHolding(std::move(generator)));
    if (const Value* opaque = given.findOpaque())
        invalidate(m_tracer, opaque->opaque());
    else if (!isKnown)
        invalidate(m_tracer,
                   {call.site().span, "Starting a generator from " + given.description() + " is not supported"});
}

void Stream::startAnew() {
    const auto words = wordsOf(mixed(m_tracer.environment().seed, m_tracer.nextRandomIdentity()));
    m_state = m_flavour == Flavour::Generator ? stateHolding(std::make_shared<Pcg64>(words))
                                              : stateHolding(std::make_shared<MersenneTwister>(words));
    m_cause.reset();
}

void Stream::announceChange() {
    // A stream that is being made is nobody else's yet.
    if (m_state)
        m_tracer.beforeMutation(Value::object(shared_from_this()));
}

const Symbol& Stream::saveState() {
    announceChange();
    m_isReproducible = true;
    return m_state;
}

void Stream::restoreState(Symbol state) {
    announceChange();
    m_state = std::move(state);
    m_isReproducible = true;
    m_cause.reset();
}

void Stream::invalidate(Tracer& tracer, const Opaque& cause) {
    if (!m_isReproducible || m_cause)
        return;
    m_state = unknownTensor(tracer, {DType::Variant, {}}, cause);
    m_cause = cause;
}

std::vector<Symbol> Stream::draw(Call& call, std::vector<Symbol> inputs, std::vector<TensorType> types, Kernel kernel) {
    announceChange();
    inputs.push_back(m_state);
    types.push_back({DType::Variant, {}});
    const auto advance = [kernel = std::move(kernel)](Frame& in) {
        const std::shared_ptr<BitGenerator> generator = in[in.size() - 1].object<BitGenerator>()->clone();
        int output = 0;
        for (Tensor& value : kernel(in, *generator))
            in.set(output++, std::move(value));
        in.set(output, Tensor::holding(generator));
    };
    std::vector<Symbol> results = call.emitMany(inputs, std::move(types), advance, {.keepsHalves = true});
    // Without its origins, the state passes none of this call's on to the next draw.
    m_state = results.back().withType({DType::Variant, {}});
    results.pop_back();
    if (!m_isReproducible && !m_state.computed())
        startAnew();
    else if (isLocalToFunction(m_state))
        m_state =
            unknownTensor(m_tracer, m_state.type(),
                          m_cause.value_or(Opaque{call.site().span, "This draw depends on data that is not at hand"}));
    return results;
}

std::shared_ptr<BitGenerator> Stream::drawNow() {
    if (m_cause)
        throw NeedsOpaque(*m_cause);
    if (!m_state.isConstant())
        throw unsupported("A draw after one that depends on data which is not at hand");
    announceChange();
    std::shared_ptr<BitGenerator> generator = m_state.constant()->object<BitGenerator>()->clone();
    m_state = stateHolding(generator);
    return generator;
}

} // namespace shapescope::seeded
