#pragma once

#include "core/ops/keras/public_datasets.h"

namespace shapescope::keras {

/// What the catalogue of TensorFlow Datasets says of one dataset.
struct TfdsSpec {
    /// "glue/sst2" for one configuration; a plain name stands for all.
    std::string name;
    /// The first two are the input and the target of as_supervised.
    std::vector<Feature> features;
    /// With their sizes; -1 where a configuration decides.
    std::vector<std::pair<std::string, Index>> splits;
};

/// `name` may end in a configuration and a version. Throws code::Unsupported.
const TfdsSpec& tfdsSpecNamed(std::string_view name);

} // namespace shapescope::keras
