#pragma once

#include "core/ops/random/seeded/bit_generators.h"
#include "core/trace/definer.h"
#include "core/trace/mutable.h"

namespace shapescope::seeded {

/// Whose algorithms turn the bits into numbers.
enum class Flavour {
    RandomState, ///< Also the functions of np.random.
    Generator,
    Python
};

/// A random generator of NumPy's or Python's. Its state is a tensor that each draw takes and gives, so a draw may wait
/// for data like any other op, and all that follows an unknown draw is unknown.
class Stream : public PythonObject, public Mutable, public std::enable_shared_from_this<Stream> {
public:
    /// Gives the outputs of a draw. The frame holds the draw's own inputs first.
    using Kernel = std::function<std::vector<Tensor>(Frame&, BitGenerator&)>;

    /// None as the seed takes one from the run's seed.
    static std::shared_ptr<Stream> make(Call& call, Flavour flavour, const Value& seed);
    /// The one behind the functions of np.random, or of Python's random.
    static std::shared_ptr<Stream> global(Call& call, Flavour flavour);
    /// The call's `self` if it is a method; else the global one of that flavour.
    static std::shared_ptr<Stream> of(Call& call, Flavour flavour);

    Stream(Tracer& tracer, Flavour flavour) : m_tracer(tracer), m_flavour(flavour) {}

    Flavour flavour() const { return m_flavour; }
    /// The script can tell which numbers it draws.
    bool isReproducible() const { return m_isReproducible; }
    std::string typeName() const override;
    /// A Generator has `bit_generator`, whose `state` can be read and set.
    std::optional<Value> attribute(std::string_view name) const override;

    void seed(Call& call, const Value& seed);
    /// Goes on from `generator`, which was read from `given`; if that could not be done, from an unknown state.
    void restart(Call& call, std::shared_ptr<const BitGenerator> generator, const Value& given);
    /// From here on the script can tell which numbers are drawn, as it can after seeding.
    const Symbol& saveState();
    void restoreState(Symbol state);
    /// Changes nothing unless the script can tell which numbers are drawn: until then, any will do.
    void invalidate(Tracer& tracer, const Opaque& cause) override;

    std::vector<Symbol> draw(Call& call, std::vector<Symbol> inputs, std::vector<TensorType> types, Kernel kernel);
    /// For a draw that gives Python values. Throws code::Unsupported unless the state is known.
    std::shared_ptr<BitGenerator> drawNow();

private:
    void startAnew();
    void announceChange();

    Tracer& m_tracer;
    Flavour m_flavour;
    Symbol m_state;
    bool m_isReproducible = false;
    /// Why the state is not known.
    std::optional<Opaque> m_cause;
};

void defineNumPyStreams(const Definer& define);
void defineNumPyDraws(const Definer& define);
void definePythonRandom(const Definer& define);
void defineSplits(const Definer& define);

} // namespace shapescope::seeded
