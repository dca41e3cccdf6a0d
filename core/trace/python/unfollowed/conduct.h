#pragma once

#include "core/trace/value.h"

#include <functional>

namespace shapescope::python {

/// An argument of a call that is not followed.
struct Given {
    std::string keyword; ///< Empty if positional.
    /// All that it may be. There is just one, unless the call lies in code that is only read.
    Values values;
    Span span;
};

/// A call into a library, whose work is not done here.
struct UnfollowedCall {
    /// Of the function, or of the one that made the object whose method it is. Empty if that is not known.
    std::string path;
    /// The last word of what is called.
    std::string name;
    /// Of a method: what its object may be.
    Values receivers;
    std::vector<Given> arguments;
    /// Nowhere if the call lies in code that is only read.
    Span span;
    /// The path or other text that these values stand for, with `*` for each part that is not known.
    std::function<std::string(const Values&)> patternOf;
};

/// What such a call may do.
struct Conduct {
    /// They may change, but not the objects that they hold.
    Values changed;
    /// They may change, and so may all that they hold.
    Values handed;
    /// Patterns for the files and folders that may be written or removed.
    std::vector<std::string> files;
    /// The result may be a view of an argument, or hold it.
    bool sharesArguments = false;
    bool changesGlobals = false;
    /// The result gives access to the module's variables.
    bool sharesGlobals = false;
    /// What is known of the library does not hold for the methods of the result.
    bool losesOrigin = false;
    /// Nothing is known of what is called.
    bool isForeign = false;
};

} // namespace shapescope::python
