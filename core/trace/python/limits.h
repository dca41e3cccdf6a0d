#pragma once

#include <cstddef>
#include <cstdint>

// What goes past one of these becomes an opaque value. docs/limits.md states them.

namespace shapescope::python {

/// A step is one expression or statement.
constexpr std::int64_t maxLoopSteps = 1'000'000;
constexpr std::int64_t maxSteps = 4'000'000;
/// Once `maxSteps` are spent, each further statement of the module may take this many.
constexpr std::int64_t spareSteps = 20'000;
/// An op that gives a tensor or an array counts as the items that it computes, and as `opWork` more.
constexpr std::int64_t opWork = 2'000;
constexpr std::int64_t maxLoopWork = 30'000'000;
/// Expressions, blocks and calls within one another.
constexpr int maxDepth = 500;
constexpr int maxContainerDepth = 50;
constexpr std::size_t maxItems = 200'000;
constexpr std::size_t maxTextBytes = 16 << 20;
constexpr std::size_t maxYields = 10'000;
constexpr std::size_t maxStagesInLoop = 200;
/// No more places are listed as not followed.
constexpr std::size_t maxUnknowns = 2'000;
/// Code that is read, and not run, may change anything if reading it takes more steps.
constexpr std::int64_t maxReadingSteps = 200'000;
/// Once a script has taken that many in all, each further reading may take this many.
constexpr std::int64_t spareReadingSteps = 1'000;
/// A longer loop is passed over as soon as it calls something unknown, as training loops do.
constexpr std::size_t maxTurnsWithUnknownCalls = 16;
/// The reason of the Opaque that stands for the turns which a loop around a session skips.
constexpr const char* skippedSteps = "Only some turns of this training loop are followed";

} // namespace shapescope::python
