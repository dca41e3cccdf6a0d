#pragma once

#include "core/inspect/auditing/targets.h"

#include <set>

namespace shapescope {

/// What lies behind an Audit.
struct AuditTrail {
    OpenFile file;
    /// By split.
    std::vector<auditing::Target> targets;
    /// By position in Audit::records: the record of a source, and the path in it as the pipeline spells that.
    std::vector<std::optional<RecordPlace>> places;
    std::vector<std::string> paths;
    /// Every file that was opened.
    std::set<std::string> files;
};

} // namespace shapescope
