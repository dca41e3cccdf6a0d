#include "core/ops/numpy/numpy_ops.h"
#include "core/ops/random/seeded/stream.h"

// Making and seeding NumPy's generators, and saving their states.

namespace shapescope::seeded {
namespace {

Value getNumPyState(Call& call) {
    const auto stream = Stream::of(call, Flavour::RandomState);
    const auto twister = dynamic_cast<const MersenneTwister&>(*stream->drawNow());
    stream->saveState();
    const Tensor words = Tensor::vector(std::vector(twister.words.begin(), twister.words.end()));
    return Value::tuple({"MT19937", Value::array(call.constant(words)), twister.position,
                         int{twister.spareNormal.has_value()}, twister.spareNormal.value_or(0)});
}

/// Null unless it is a tuple as `get_state` gives.
std::shared_ptr<MersenneTwister> twisterFromNumPy(const Value& state) {
    if (!state.isSequence() || state.items().size() != 5 || !state.items()[0].equals("MT19937"))
        return nullptr;
    const Values& parts = state.items();
    const Tensor* words = parts[1].hasSymbol() ? parts[1].symbol().constant() : nullptr;
    if (!words || words->dtype() != DType::UInt32 || words->size() != MersenneTwister::wordCount ||
        !parts[2].isInteger() || parts[2].integer() < 0 || parts[2].integer() > MersenneTwister::wordCount ||
        !parts[3].isInteger() || !parts[4].isNumber())
        return nullptr;
    auto twister = std::make_shared<MersenneTwister>(0);
    std::ranges::copy(words->values<std::uint32_t>(), twister->words.begin());
    twister->position = static_cast<int>(parts[2].integer());
    if (parts[3].integer() != 0)
        twister->spareNormal = parts[4].real();
    return twister->isStuck() ? nullptr : twister;
}

Value setNumPyState(Call& call) {
    Stream::of(call, Flavour::RandomState)->restart(call, twisterFromNumPy(call["state"]), call["state"]);
    return {};
}

Value seedNumPy(Call& call) {
    Stream::of(call, Flavour::RandomState)->seed(call, call["seed"]);
    return {};
}

Value defaultGenerator(Call& call) {
    const auto given = call["seed"].as<Stream>();
    const bool isGenerator = given && given->flavour() == Flavour::Generator;
    return isGenerator ? call["seed"] : Value::object(Stream::make(call, Flavour::Generator, call["seed"]));
}

} // namespace

void defineNumPyStreams(const Definer& define) {
    const Definer reseeding = define.as(OpKind::Reseed);
    const auto add = [&](const std::string& name, const std::string& parameters, std::string_view help,
                         const TraceFunction& trace) {
        reseeding.tolerant("np.random." + name, parameters, help, trace);
        reseeding.tolerant("RandomState." + name, parameters.empty() ? "self" : "self, " + parameters, help, trace);
    };
    add("seed", "seed=None", "From here on the numbers are NumPy's own; for None, the run's seed decides.", seedNumPy);
    add("get_state", "", "The generator's state, as a tuple.", getNumPyState);
    add("set_state", "state", "Goes back to a state.", setNumPyState);
    reseeding.tolerant(
        "np.random.RandomState", "seed=None", "A generator with the functions of np.random.",
        [](Call& call) { return Value::object(Stream::make(call, Flavour::RandomState, call["seed"])); });
    reseeding.tolerant("np.random.default_rng", "seed=None", "A Generator.", defaultGenerator);
}

} // namespace shapescope::seeded
