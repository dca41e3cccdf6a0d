#pragma once

#include "core/trace/value.h"
#include "core/types/step.h"

namespace shapescope::python {

/// Tells the values that are not the script's own, but come from how and where Shapescope runs it: a None or an empty
/// container that the real caller would have filled, or that is what is left when the data is not on this computer.
class SuppliedValues {
public:
    /// Of the expression that is written there.
    bool holds(const Value& value, const Span& written) const;
    /// Where the failed call was given such a value; nothing if it was not.
    std::optional<Span> blamedBy(const Fault& fault) const;
    /// Python raises it for want of data, as in `assert os.path.exists(path)`.
    bool followsFromAbsence(const Fault& fault) const;
    std::string reasonFor(const Span& written) const;

    /// The running function was called by Shapescope, and not by the script.
    bool isCaller = false;
    /// The script has looked for a file or folder that is not there.
    bool lacksData = false;

private:
    bool holds(bool isNone, bool isEmpty, const Span& written, const Span& made) const;
};

} // namespace shapescope::python
