#pragma once

#include "core/engine/dataset.h"
#include "core/trace/call.h"

namespace shapescope {

/// Makes the immutable Dataset from the values of the inputs. It opens no file: iterators do.
using DatasetBuilder = std::function<DatasetPtr(Frame&)>;

/// The result of a source or a transformation. It is built at once at the top of a script, and for each element inside
/// a function such as flat_map's.
Value emitDataset(Call& call, const std::vector<Symbol>& inputs, DatasetType type, DatasetBuilder build);

/// The argument, which must be one dataset.
Symbol datasetArgument(Call& call, const ParameterRef& parameter);
/// For a dataset whose elements have no components.
Error holdsOnlyNone(const ParameterRef& parameter);

/// For Tracer::finishStage: numbers a stage's dataset and lets runs observe what leaves it.
Symbol observedStage(Call& call, const Symbol& dataset);

} // namespace shapescope
