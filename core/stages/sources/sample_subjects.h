#pragma once

#include "core/stages/sources/canvas.h"

namespace shapescope::sources {

/// One class of the built-in sample.
struct SampleSubject {
    std::string_view name;
    std::string_view group;
    void (*paint)(Canvas& canvas);
};

/// In the order of their labels.
std::span<const SampleSubject> sampleSubjects();

} // namespace shapescope::sources
