#pragma once

#include "core/inspect/spec.h"
#include "core/types/element_type.h"

#include <map>

namespace shapescope {

/// Turns the tracer's types into specs. Unknown sizes that are the same get one origin, in all specs from one maker.
class SpecMaker {
public:
    TensorSpec operator()(const TensorType& type);
    DatasetSpec operator()(const DatasetType& type);

private:
    UnknownOriginPtr originOf(const OriginPtr& origin);

    std::map<OriginPtr, UnknownOriginPtr> m_origins;
};

} // namespace shapescope
