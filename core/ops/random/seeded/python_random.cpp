#include "core/ops/python/support.h"
#include "core/ops/random/seeded/samplers.h"
#include "core/trace/arrays/array.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <unordered_set>

// Python's module random, as CPython 3.11 draws.

namespace shapescope::seeded {
namespace {

using PythonDraw = std::function<Value(Call&, BitGenerator&)>;

/// From 1 to 63 bits.
Index randomBits(BitGenerator& bits, int count) {
    if (count <= 32)
        return bits.next32() >> (32 - count);
    const Index lower = bits.next32();
    return lower | randomBits(bits, count - 32) << 32;
}

Index randomBelow(const Call& call, BitGenerator& bits, Index limit) {
    if (limit <= 0)
        throw Error(code::EmptyInput, "{} has nothing to choose from", call.title()).blaming(valueOf(0));
    while (true)
        if (const Index drawn = randomBits(bits, std::bit_width(static_cast<std::uint64_t>(limit))); drawn < limit)
            return drawn;
}

Value fromRange(Call& call, BitGenerator& bits, Index start, __int128_t stop, Index step) {
    const __int128_t count = step == 0 ? 0 : (stop - start + step - (step > 0 ? 1 : -1)) / step;
    if (count > std::numeric_limits<Index>::max())
        throw unsupported("A range of more than 63 bits");
    return start + step * randomBelow(call, bits, static_cast<Index>(std::max<__int128_t>(count, 0)));
}

Value randomOfRange(Call& call, BitGenerator& bits) {
    return call.has("stop") ? fromRange(call, bits, call.integer("start"), call.integer("stop"), call.integer("step"))
                            : fromRange(call, bits, 0, call.integer("start"), 1);
}

/// The order of a set's members follows from their hashes.
Values populationIn(Call& call, const ParameterRef& parameter) {
    if (call[parameter].as<python::Set>() || call[parameter].is(Value::Kind::Dict))
        throw unsupported("Drawing from " + call[parameter].description());
    return python::itemsOf(call, call[parameter]);
}

/// A small population is drawn from a pool that shrinks, and a large one until a new position comes up.
Value sampleOf(Call& call, BitGenerator& bits) {
    Values pool = populationIn(call, "population"), chosen;
    const Index count = std::ssize(pool), wanted = call.integer("k");
    if (wanted < 0 || wanted > count)
        throw Error(code::PythonError, "A sample of {} cannot be taken from {}", wanted, counted(count, "item"))
            .blaming(valueOf("k"));
    const double setSize =
        21 + (wanted > 5 ? std::pow(4, std::ceil(std::log(3 * static_cast<double>(wanted)) / std::log(4))) : 0);
    for (std::unordered_set<Index> taken; std::ssize(chosen) < wanted;) {
        if (const Index left = count - std::ssize(chosen); static_cast<double>(count) <= setSize)
            chosen.push_back(std::exchange(pool[randomBelow(call, bits, left)], Value(pool[left - 1])));
        else if (const Index position = randomBelow(call, bits, count); taken.insert(position).second)
            chosen.push_back(pool[position]);
    }
    return Value::list(std::move(chosen));
}

Value choicesOf(Call& call, BitGenerator& bits) {
    const Values items = populationIn(call, "population");
    std::vector<double> sums;
    for (const Value& given : call.has("weights") ? python::itemsOf(call, call["weights"]) : Values()) {
        const Value weight = plainValue(given);
        if (!weight.isNumber() || (given.hasSymbol() && given.symbol().dtype() == DType::Float32))
            throw unsupported("A weight that is " + given.description());
        sums.push_back((sums.empty() ? 0 : sums.back()) + weight.real());
    }
    if (items.empty() || (call.has("weights") && (sums.size() != items.size() || !(sums.back() > 0))))
        throw Error(code::PythonError, "choices needs items, and for each a weight if any, not all of them 0")
            .blaming(valueOf(call.has("weights") ? "weights" : "population"));
    if (call.integer("k") > static_cast<Index>(python::maxItems))
        throw unsupported("Choosing more than " + counted(python::maxItems, "item"));
    Values chosen;
    for (Index i = call.integer("k"); i > 0; --i) {
        const double place = bits.nextUnit() * (sums.empty() ? static_cast<double>(items.size()) : sums.back());
        chosen.push_back(items[sums.empty() ? static_cast<Index>(place)
                                            : std::upper_bound(sums.begin(), sums.end() - 1, place) - sums.begin()]);
    }
    return Value::list(std::move(chosen));
}

Value shuffleSequence(Call& call, BitGenerator& bits) {
    const Value& items = call["x"];
    const bool isArray = items.is(Value::Kind::Array);
    if (!isArray && !items.is(Value::Kind::List))
        throw unsupported("Shuffling " + items.description());
    std::vector<Index> order(call.use("len", {items}).integer());
    std::iota(order.begin(), order.end(), 0);
    // The rows of an array are views, so Python's exchange of two leaves both with the values of the second.
    const bool losesRows = isArray && items.symbol().rank() > 1;
    for (Index i = std::ssize(order) - 1; i > 0; --i) {
        Index& other = order[randomBelow(call, bits, i + 1)];
        const Index replaced = std::exchange(order[i], Index{other});
        other = losesRows ? other : replaced;
    }
    const auto eager = Tracer::Scope::eager(call.tracer());
    const Value shuffled = rowsAt(call, items, call.constant(Tensor::vector(order)));
    if (isArray)
        items.array().assign(call, shuffled.symbol());
    else
        items.items() = shuffled.items();
    return {};
}

/// Box and Muller (1958)
double boxMullerNormal(BitGenerator& bits) {
    if (bits.spareNormal)
        return *std::exchange(bits.spareNormal, std::nullopt);
    const double angle = bits.nextUnit() * (2 * std::numbers::pi),
                 radius = std::sqrt(-2 * std::log(1 - bits.nextUnit()));
    bits.spareNormal = std::sin(angle) * radius;
    return std::cos(angle) * radius;
}

/// Kinderman and Monahan (1977)
double ratioNormal(BitGenerator& bits) {
    while (true) {
        const double u = bits.nextUnit(), v = 1 - bits.nextUnit(),
                     z = 4 * std::exp(-0.5) / std::sqrt(2) * (u - 0.5) / v;
        if (z * z / 4 <= -std::log(v))
            return z;
    }
}

Value getPythonState(Call& call) {
    const auto stream = Stream::of(call, Flavour::Python);
    const auto twister = dynamic_cast<const MersenneTwister&>(*stream->drawNow());
    stream->saveState();
    Values words;
    for (const std::uint32_t word : twister.words)
        words.emplace_back(Index{word});
    words.emplace_back(twister.position);
    return Value::tuple(
        {3, Value::tuple(std::move(words)), twister.spareNormal ? Value(*twister.spareNormal) : Value()});
}

/// Null unless it is a tuple as `getstate` gives.
std::shared_ptr<MersenneTwister> twisterFromPython(const Value& state) {
    if (!state.isSequence() || state.items().size() != 3 || !state.items()[1].isSequence() || state.findOpaque())
        return nullptr;
    const Values& words = state.items()[1].items();
    if (words.size() != MersenneTwister::wordCount + 1 || !std::ranges::all_of(words, &Value::isInteger) ||
        words.back().integer() < 0 || words.back().integer() > MersenneTwister::wordCount)
        return nullptr;
    auto twister = std::make_shared<MersenneTwister>(0);
    std::transform(words.begin(), words.end() - 1, twister->words.begin(), std::mem_fn(&Value::integer));
    twister->position = static_cast<int>(words.back().integer());
    if (state.items()[2].isNumber())
        twister->spareNormal = state.items()[2].real();
    return twister->isStuck() ? nullptr : twister;
}

void definePythonStreams(const Definer& define) {
    const auto add = [&](const std::string& name, const std::string& parameters, std::string_view help,
                         const TraceFunction& trace) {
        define.tolerant("random." + name, parameters, help, trace);
        define.tolerant("Random." + name, parameters.empty() ? "self" : "self, " + parameters, help, trace);
    };
    add("seed", "a=None", "From here on the numbers are Python's own; for None, the run's seed decides.",
        [](Call& call) {
            Stream::of(call, Flavour::Python)->seed(call, call["a"]);
            return Value();
        });
    add("getstate", "", "The generator's state, as a tuple.", getPythonState);
    add("setstate", "state", "Goes back to a state.", [](Call& call) {
        Stream::of(call, Flavour::Python)->restart(call, twisterFromPython(call["state"]), call["state"]);
        return Value();
    });
    define.tolerant("random.Random", "x=None", "A generator with the functions of random.",
                    [](Call& call) { return Value::object(Stream::make(call, Flavour::Python, call["x"])); });
}

} // namespace

void definePythonRandom(const Definer& define) {
    definePythonStreams(define.as(OpKind::Reseed));
    const auto add = [&](OpKind kind, const std::string& name, const std::string& parameters, std::string_view help,
                         const PythonDraw& draw) {
        const auto trace = [draw](Call& call) { return draw(call, *Stream::of(call, Flavour::Python)->drawNow()); };
        const Definer drawing = define.as(kind, Trait::Eager);
        drawing.function("random." + name, parameters, help, trace);
        drawing.function("Random." + name, parameters.empty() ? "self" : "self, " + parameters, help, trace);
    };
    using enum OpKind;
    add(Uniform, "random", "", "A number from 0 to 1.", [](Call&, BitGenerator& bits) { return bits.nextUnit(); });
    add(Uniform, "uniform", "a, b", "A number between two.", [](Call& call, BitGenerator& bits) {
        return call.real("a") + (call.real("b") - call.real("a")) * bits.nextUnit();
    });
    for (const auto& [name, normal] : {std::pair("gauss", &boxMullerNormal), {"normalvariate", &ratioNormal}})
        add(Normal, name, "mu=0.0, sigma=1.0", "A normally distributed number.",
            [normal = normal](Call& call, BitGenerator& bits) {
                return call.real("mu") + normal(bits) * call.real("sigma");
            });
    add(Uniform, "randint", "a, b", "An integer from a to b, both included.", [](Call& call, BitGenerator& bits) {
        return fromRange(call, bits, call.integer("a"), __int128_t{call.integer("b")} + 1, 1);
    });
    add(Uniform, "randrange", "start, stop=None, step=1", "An integer of a range.", randomOfRange);
    add(Draw, "choice", "seq", "One of the items.", [](Call& call, BitGenerator& bits) {
        const Values items = populationIn(call, "seq");
        return items[randomBelow(call, bits, std::ssize(items))];
    });
    add(Draw, "choices", "population, weights=None, *, k=1", "Some of the items, with replacement.", choicesOf);
    add(Permute, "sample", "population, k", "Some of the items.", sampleOf);
    add(Permute, "shuffle", "x", "Puts a list in a random order.", shuffleSequence);
}

} // namespace shapescope::seeded
