#pragma once

#include "core/facts/axes.h"
#include "core/facts/value_range.h"

namespace shapescope {

enum class Role { Other, Image, Mask, Boxes, Label, Tokens };

/// The scalings that a value has been through. Each is the last op of its sort, or null.
struct Scaling {
    /// It multiplied or divided by a constant.
    const FlowValue* last = nullptr;
    /// It brought levels from 0 to 255 into a range of about 1.
    const FlowValue* toUnit = nullptr;
    /// It subtracted a mean.
    const FlowValue* centring = nullptr;
};

/// One change of where an image's pixels lie, for one of the draws that decide it.
struct Move {
    const FlowValue* op = nullptr;
    /// Equal for draws that give the same numbers; 0 if the change is always the same.
    std::uint64_t draw = 0;

    bool operator==(const Move&) const = default;
};

/// Which of another stage's elements a stage gives, by their positions there.
struct Records {
    /// The last stage after which a position means something new, such as a source or a shuffle.
    const FlowStage* of = nullptr;
    /// A count that is not constant makes either unknown.
    std::optional<Index> begin = 0;
    std::optional<Index> end;
    /// How many of those elements make one of this stage's.
    Index stride = 1;
    /// Nothing in between has dropped elements by other rules than their position.
    bool isExact = true;
};

/// How a stage's elements come. Each stage is the last of its sort, be it the stage itself, or null.
struct Ordering {
    /// It put them in a random order.
    const FlowStage* shuffle = nullptr;
    /// It deals anew on every pass, and no cache has fixed its order since.
    const FlowStage* reshuffle = nullptr;
    const FlowStage* cache = nullptr;
    /// It strings passes together, whose elements have not been mixed with others since.
    const FlowStage* repeat = nullptr;
    /// The elements are its batches.
    const FlowStage* batch = nullptr;
    /// It made elements of another sort than its input's, by stacking, splitting or joining them.
    const FlowStage* grouping = nullptr;
    /// The length of a pass, from the types or from the run.
    std::optional<Index> count;
    Records records;
};

/// What forward analyses of a dataflow say of its values and stages. What needs samples is worked out when it is first
/// asked for, so only one thread may ask.
class Facts {
public:
    explicit Facts(const Dataflow& flow);

    const Dataflow& flow;

    // The graph

    FlowValues values(const OpPattern& pattern) const;
    /// Only those that are built.
    FlowStages stages(const OpPattern& pattern) const;
    /// The output, and the other stages that are built and that nothing reads.
    FlowStages ends() const;
    /// The values that have it as an operand or an attribute.
    const FlowValues& usersOf(const FlowValue& value) const { return m_values[value.id].users; }
    /// Itself and all that it is computed from, nearest first.
    FlowValues historyOf(const FlowValue& value) const;
    /// The values that are later forms of it, in order.
    FlowValues formsOf(const FlowValue& value) const;
    /// The components that hold its very numbers: the one that it is read from, and then those that it becomes.
    FlowValues componentsOf(const FlowValue& value) const;
    /// It counts only for the elements that a test of their data picks, so their samples say nothing about it.
    bool isGuarded(const FlowValue& value) const { return m_values[value.id].isGuarded; }
    /// The last value of the call that made an axis; null if there is none.
    const FlowValue* makerOf(const OriginPtr& origin) const;

    // Samples and ranges

    /// Something of it has been run.
    bool hasSamples() const { return !flow.run.observations.empty(); }
    /// Null if nothing was seen of it.
    const StageObservation* observationOf(const FlowStage& stage) const;
    /// What the whole run saw of a value that enters or leaves its stage as a component; null for any other.
    const ComponentObservation* observationOf(const FlowValue& value) const;
    /// What it is for the first few elements; outside any stage, all of it. Empty if that cannot be told.
    const std::vector<Tensor>& samplesOf(const FlowValue& value) const;
    /// The same from a short run, of that many records but no more than have been read so far.
    std::vector<Tensor> samplesOf(const FlowValue& value, Index records) const;
    /// The same one at a time, for a caller that need not hold them all. False if there is none.
    bool forEachSample(const FlowValue& value, Index records, const std::function<void(const Tensor&)>& see) const;
    /// Gives each element of a short run. True if it reached the end.
    bool read(const FlowStage& stage, Index records, const std::function<void(const Element&)>& see) const;
    /// Of its samples.
    const ValueRange& rangeOf(const FlowValue& value) const;
    const Scaling& scalingOf(const FlowValue& value) const { return m_values[value.id].scaling; }

    // Roles

    Role roleOf(const FlowValue& value) const;
    /// An image or a mask. This reads no samples.
    bool hasPixels(const FlowValue& value) const { return m_values[value.id].hasPixels; }
    /// It is a form of what a source gives, and is not made up on the way.
    bool isFromSource(const FlowValue& value) const { return m_values[value.id].isFromSource; }

    // Randomness

    /// The first few of the random ops that it depends on.
    const FlowValues& drawsOf(const FlowValue& value) const { return m_values[value.id].draws; }
    /// Those behind a stage's elements that draw anew for each element and pass.
    FlowValues freshDrawsOf(const FlowStage& stage) const;
    /// Of a random op: equal for ops that draw the same numbers.
    std::uint64_t streamOf(const FlowValue& draw) const;
    const std::vector<Move>& movesOf(const FlowValue& value) const { return m_values[value.id].moves; }
    /// The random ops that have put the rows of an array in another order.
    FlowValues permutationsOf(const FlowValue& value) const;
    /// Equal for values that are computed alike from equal constants and from the same components.
    std::uint64_t fingerprintOf(const FlowValue& value) const { return m_values[value.id].fingerprint; }

    // Order

    const Ordering& orderOf(const FlowStage& stage) const { return m_orders[stage.id - 1]; }
    std::optional<Index> countOf(const FlowStage& stage) const { return orderOf(stage).count; }
    /// It is known to give as many elements as it gets.
    bool keepsAll(const FlowStage& stage) const;
    /// Both stem from one source, or from two that read the same data.
    bool haveSameRecords(const FlowStage& first, const FlowStage& second) const;
    /// The class of each of a stage's elements, in the order of their records. Empty unless the first few have one.
    std::vector<std::string> classesOf(const FlowStage& stage, Index records) const;
    /// A component of its first elements could be their class.
    bool showsClasses(const FlowStage& stage) const;

private:
    struct ValueFacts {
        FlowValues users;
        bool isGuarded = false;
        Scaling scaling;
        bool hasPixels = false;
        bool isFromSource = false;
        FlowValues draws;
        std::vector<Move> moves;
        std::uint64_t fingerprint = 0;
        mutable std::optional<std::vector<Tensor>> samples;
        mutable std::optional<ValueRange> range;
        mutable std::optional<bool> isMask;
    };

    // Each follows from the facts of the arguments or inputs.
    void inferScaling(const FlowValue& value);
    void inferPixels(const FlowValue& value);
    void inferDraws(const FlowValue& value);
    void inferMoves(const FlowValue& value);
    Ordering inferOrder(const FlowStage& stage) const;

    bool isMask(const FlowValue& value) const;
    bool startsMask(const FlowValue& value) const;

    std::vector<ValueFacts> m_values;
    std::vector<Ordering> m_orders;
};

/// The earliest value with the same numbers: what it was before casts, reshapes and stages handed it on.
const FlowValue& unwrapped(const FlowValue& value);
/// The constant that an op multiplies its data by, if it is one number throughout.
std::optional<double> factorOf(const FlowValue& value);
/// The constant that an op adds to its data, which is negative for a subtraction.
ValueRange offsetOf(const FlowValue& value);
/// The operand of an op on two that is not its data; null if that is no constant.
const FlowValue* constantOf(const FlowValue& value);
/// It divides by about 255 or 127.5.
bool scalesToUnit(const FlowValue& value);
/// The stage gives its elements in a random order.
bool shuffles(const FlowStage& stage);
/// That order is another one on each pass.
bool reshuffles(const FlowStage& stage);
/// Its first order is the same in every run of the program.
bool isSeeded(const FlowStage& stage);
/// Two stages that shuffle put inputs of one length in the same order.
bool shuffleAlike(const FlowStage& first, const FlowStage& second);

} // namespace shapescope
