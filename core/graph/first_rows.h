#pragma once

#include "core/graph/graph.h"

namespace shapescope {

/// For a look at the first records of a dataset that rests on large tensors which are yet to be computed: the dataset
/// with only the first `rows` of each source in memory. Those rows have their true values, and the other rows are not
/// computed. Nothing if the whole dataset is cheap to build.
///
/// Throws code::NeedsInput if even those rows need too much, as after a mean over all rows; and Fault as building does.
std::optional<Tensor> withFirstRows(const Symbol& dataset, Index rows, const Environment& environment);

} // namespace shapescope
