#pragma once

#include "core/trace/python/facts.h"
#include "core/trace/python/objects.h"

namespace shapescope::python {

/// All that some code may change among the things that exist now.
struct Effects {
    /// A variable, or an attribute of an instance, a class or a module.
    struct Variable {
        NamespacePtr home;
        std::string name;
    };

    std::vector<Variable> variables;
    /// Dicts with one of their keys, and a library's objects with the name of one of their attributes.
    DictEntries entries;
    /// As in Conduct.
    Values changed;
    Values handed;
    std::vector<std::string> files;
    /// The functions and objects that unknown code has been given, and may call at any later time.
    Values callbacks;
};

/// The variables and members that code assigns by name, and for which its caller looks after itself.
struct OwnPlaces {
    syntax::Names names;
    std::vector<const syntax::Expression*> members;
};

} // namespace shapescope::python
