#include "core/ops/random/seeding.h"

#include "core/ops/common/term.h"
#include "core/trace/tracer.h"

// Seeds, and the generators that keep one.

namespace shapescope {
namespace {

std::optional<Index> seedIn(const Call& call) {
    // A seed that is not known still equals itself.
    if (const Value* opaque = call["seed"].findOpaque())
        return static_cast<Index>(mixed(opaque->opaque().span.begin, opaque->opaque().span.end));
    return call.optionalInteger("seed");
}

Value setSeed(Call& call) {
    call.tracer().seeds.setGlobal(seedIn(call));
    return {};
}

Value setEverySeed(Call& call) {
    const Value seed = seedIn(call).value_or(0);
    call.use("random.seed", {call["seed"].findOpaque() ? Value() : seed});
    call.use("np.random.seed", {call["seed"].findOpaque() ? Value() : seed});
    return setSeed(call);
}

Value generatorFrom(std::optional<Index> seed) {
    return Value::object(std::make_shared<SeedGenerator>(seed));
}

Value makeSeeds(Call& call) {
    const Term keys(call, call.use("tf.random.uniform",
                                   {Value::list(Values{call["count"]}), 0, Index{INT64_MAX}, DType::Int64, call[0]}));
    return call.use("tf.stack", {Value::list(Values{keys, keys.apply("tf.zeros_like")})});
}

} // namespace

std::shared_ptr<SeedGenerator> SeedGenerator::ofLayer(Call& call) {
    const Value seed = call.has("seed") ? call.integer("seed") : call.use("random.randint", {1, 1'000'000'000});
    return std::make_shared<SeedGenerator>(seed.isInteger() ? std::optional(seed.integer()) : std::nullopt);
}

Value SeedGenerator::ofKerasCall(const Call& call) {
    if (call["seed"].as<SeedGenerator>())
        return call["seed"];
    const auto generator = std::make_shared<SeedGenerator>(call.optionalInteger("seed"));
    generator->m_isStateless = call.has("seed");
    return Value::object(generator);
}

std::optional<Tensor> SeedGenerator::nextStateless() {
    if (!m_isStateless)
        return std::nullopt;
    return Tensor::vector<Index>({m_seed.value_or(0), static_cast<Index>(m_uses++)});
}

std::optional<Index> SeedGenerator::next(const Call& call) {
    call.tracer().seeds.noteStatefulDraw();
    if (!m_seed)
        return std::nullopt;
    return static_cast<Index>(mixed(mixed(*m_seed, 1), m_uses++));
}

std::optional<Index> streamFor(Call& call, std::string_view kernel, DType dtype) {
    if (const auto generator = call["seed"].as<SeedGenerator>())
        return generator->next(call);
    Seeds& seeds = call.tracer().seeds;
    const std::optional<Index> own = call.optionalInteger("seed"), stream = seeds.nextStream(own);
    if (!own || !call.isEager())
        return stream;
    const std::uint64_t turn = seeds.nextTurn({fmt::format("{} {} {}", kernel, nameOf(dtype), *own)});
    return turn == 0 ? *stream : static_cast<Index>(mixed(*stream, turn));
}

void defineSeeding(const Definer& define) {
    define.as(OpKind::Reseed)
        .tolerant("tf.random.set_seed tf.compat.v1.set_random_seed tf.compat.v1.random.set_random_seed", "seed",
                  "Starts the random ops and stages that follow on the numbers of this seed.", setSeed);
    define.as(OpKind::Reseed)
        .tolerant("tf.keras.utils.set_random_seed", "seed", "Seeds Python, NumPy and TensorFlow.", setEverySeed);

    constexpr auto help = "A source of random numbers with a state of its own.";
    define.function("tf.random.Generator.from_seed tf.random.experimental.Generator.from_seed", "seed, alg=None", help,
                    [](Call& call) { return generatorFrom(seedIn(call)); });
    define.function("tf.random.Generator.from_non_deterministic_state tf.random.get_global_generator", "alg=None", help,
                    [](Call&) { return generatorFrom(std::nullopt); });
    define.function("tf.keras.random.SeedGenerator", "seed=None, name=None", help,
                    [](Call& call) { return Value::object(SeedGenerator::ofLayer(call)); });
    define.function("RandomGenerator.reset_from_seed", "self, seed", "Starts again from a seed.", [](Call& call) {
        const auto generator = call[0].as<SeedGenerator>();
        if (!generator || !call.isEager())
            throw unsupported("Resetting a generator inside a traced function");
        *generator = SeedGenerator(seedIn(call));
        return Value();
    });
    for (const std::string name : {"uniform", "normal", "truncated_normal"})
        define.function("RandomGenerator." + name,
                        fmt::format("self, shape, {}, dtype=tf.float32, name=None",
                                    name == "uniform" ? "minval=0, maxval=None" : "mean=0.0, stddev=1.0"),
                        "As the function of tf.random with that name.", [name](Call& call) {
                            return call.use("tf.random." + name, {call[1], call[2], call[3], call[4], call[0]});
                        });
    define.function("RandomGenerator.make_seeds", "self, count=1", "Seeds for stateless ops, one in each column.",
                    makeSeeds);
}

} // namespace shapescope
