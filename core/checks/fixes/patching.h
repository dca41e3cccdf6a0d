#pragma once

#include "core/base/source.h"

namespace shapescope::checks {

/// New text for a span of Python.
struct Patch {
    Span span;
    std::string text;
    /// Comments from elsewhere in the source that move to this text: above it, or to the end of its line, as they
    /// stood.
    std::vector<Span> comments;
    /// A person has typed it over the span, so the comments that it lacks are meant to go.
    bool isTyped = false;

    bool operator==(const Patch&) const = default;
};

/// The source's text with the patches, in its own kind of line break. No comment is lost: one that a patch covers stays
/// at the place of that patch. Throws Error if patches overlap.
std::string patched(const SourcePtr& source, std::vector<Patch> patches);

} // namespace shapescope::checks
