#pragma once

#include "core/trace/call.h"

namespace shapescope::sources {

/// Files in one folder for each class, as Keras finds them.
struct LabelledFiles {
    struct Entry {
        std::string path;
        Index label = 0;
    };

    std::vector<Entry> entries;
    /// Empty without labels.
    std::vector<std::string> classNames;
    /// The files with other endings.
    std::vector<std::string> strays;

    /// From the parameters directory, labels, class_names and follow_links. Throws Error.
    static LabelledFiles find(Call& call, std::span<const std::string_view> endings, bool isLabelled);
    /// In the order that NumPy's RandomState gives, since that decides which files are kept for validation.
    void shuffle(std::uint32_t seed);
    /// The last `share` of the entries for validation, the others for training.
    LabelledFiles subset(double share, bool isValidation) const;
};

} // namespace shapescope::sources
