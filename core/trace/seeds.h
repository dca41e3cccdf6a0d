#pragma once

#include "core/graph/graph.h"

#include <map>

namespace shapescope {

class Tracer;

/// TensorFlow's rules for which random ops draw alike. An op's stream follows from the global seed and its own. Without
/// one of its own it is numbered: among the eager ops since `set_seed`, or among the ops of its graph.
class Seeds {
public:
    explicit Seeds(const Tracer& tracer) : m_tracer(tracer) {}

    /// As tf.random.set_seed. In a graph it holds for that graph and those within it, and restarts nothing.
    void setGlobal(std::optional<Index> seed);
    std::optional<Index> global() const;
    /// The stream of an op whose own seed is `own`.
    static Index combined(std::optional<Index> global, Index own);
    /// The stream of the next op that draws; nothing if it has no seed of either kind.
    std::optional<Index> nextStream(std::optional<Index> own);
    /// A kernel that runs again goes on in its stream. This is the first turn that none of these has had since the
    /// global seed was set.
    std::uint64_t nextTurn(const std::vector<std::string>& kernels);

    /// For an op that draws from an object with a state, such as a Keras layer.
    void noteStatefulDraw() { ++m_unrepeatableDraws; }
    /// How many ops so far draw other numbers in each copy of their function.
    std::uint64_t unrepeatableDraws() const { return m_unrepeatableDraws; }

    struct StageStream {
        int stage = 0;
        Index stream = 0;
    };
    /// What `nextStream` has given within stages, in order.
    const std::vector<StageStream>& stageStreams() const { return m_stageStreams; }

    /// While one lives, ops are numbered as in a graph of their own. For a tf.function that is traced into its caller.
    class Restart {
    public:
        explicit Restart(Seeds& seeds) : m_count(seeds.scope().count), m_outer(std::exchange(m_count, 0)) {}
        Restart(const Restart&) = delete;
        Restart& operator=(const Restart&) = delete;
        ~Restart() { m_count = m_outer; }

    private:
        Index& m_count;
        Index m_outer;
    };

private:
    struct Scope {
        bool isSet = false;
        std::optional<Index> seed;
        Index count = 0;
    };
    /// Null while eager.
    std::shared_ptr<Graph> currentGraph() const;
    Scope& scope() { return m_scopes[currentGraph()]; }

    const Tracer& m_tracer;
    std::map<std::shared_ptr<Graph>, Scope> m_scopes;
    std::map<std::string, std::uint64_t> m_turns;
    std::vector<StageStream> m_stageStreams;
    std::uint64_t m_unrepeatableDraws = 0;
};

} // namespace shapescope
