#pragma once

#include "core/checks/blame.h"

// In a TensorFlow 1 graph, most sizes are written out by hand. This finds where.

namespace shapescope::checks {

/// It states a placeholder's type.
bool isPlaceholder(const StepPtr& step);
/// An entry of a feed_dict, given or lacking, whose `target` is the tensor.
bool isFeedEntry(const StepPtr& step);
/// The call lies outside any stage, and reads what a placeholder, a variable or a feed has a part in.
bool isInGraph(const StepPtr& step);

struct WrittenSize {
    /// The call that it is given to.
    StepPtr step;
    /// The expression in the argument list or the shape.
    Span use;
    /// Where the number is computed, if `use` only names it.
    Span source;
    /// `source` is the value of a plain assignment, and no argument of a helper.
    bool isNamedConstant = false;

    /// The likelier of the two to be wrong.
    const Span& place() const;
};
/// Of that axis of a value; nothing if the size follows from others.
std::optional<WrittenSize> writtenSizeOf(const TensorType& type, int axis);
/// Of an item of the shape that a call is given.
std::optional<WrittenSize> writtenItemOf(const StepPtr& step, const Operand& shape, std::size_t position);

/// A reshape whose rows are not the examples that it gets.
struct Regrouping {
    StepPtr step;
    StaticShape input;
    std::vector<Index> stated;
    /// How many items an example has, and how many a row.
    Index perExample = 0;
    Index perRow = 0;
};
/// The one that has failed, or that has made a size on which another call fails.
std::optional<Regrouping> regroupingBehind(const StepPtr& failed, const std::vector<SuspectOperand>& suspects);

/// The first dense layer behind a loss whose predictions have more axes than any labels could. Null if there is none.
StepPtr unflattenedDense(const Step& loss);

/// Of an array, or of nested lists.
std::optional<StaticShape> shapeOfFed(const Operand& value);
/// One way to give fed data the shape of its placeholder, with NumPy.
struct Refitting {
    std::string reason;
    std::string title;
    /// Python, with `$` for the data.
    std::string pattern;
    bool changesLabels = false;
};
/// The likeliest comes first.
std::vector<Refitting> refittingsOf(const Operand& value, const StaticShape& wanted);

} // namespace shapescope::checks
