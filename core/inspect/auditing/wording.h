#pragma once

#include "core/inspect/audit.h"

// What the forms of an audit share.

namespace shapescope::auditing {

/// "cat (85), dog (44) and 1 more"
std::string sharesText(const Shares& shares, std::size_t most);
std::string auditCsv(const Audit& audit);
std::string auditHtml(const Audit& audit);

} // namespace shapescope::auditing
