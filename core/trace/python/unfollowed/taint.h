#pragma once

#include "core/trace/python/unfollowed/conduct.h"
#include "core/trace/python/unfollowed/effects.h"
#include "core/trace/python/unfollowed/written_files.h"

namespace shapescope::python {

struct Runtime;

/// What was not followed taints what it touches. Every call, statement or branch that is not run, or that may not run,
/// comes here: its Effects are found, and each thing among them becomes uncertain under all its names. An array keeps
/// its type, any other value gives an Opaque when it is next read, and a file is refused when it is next opened.
class Taint {
public:
    explicit Taint(Runtime& runtime);

    // Calls that are not followed. Each gives the Opaque that stands for the result.

    Value callUnknown(const Value& opaque, const Arguments& arguments, const CallSite& site);
    /// A method has its object as the first argument.
    Value callLibrary(std::string_view path, const Arguments& arguments, const CallSite& site, const Value& opaque);
    /// Of any callee, when not even the number of arguments is known.
    Value callWithUnknownArguments(const Value& callee, const Arguments& arguments, const CallSite& site,
                                   const Value& opaque);
    std::int64_t callCount() const { return m_callCount; }

    // Code in the running scope that is not run, or not to its end, because of `opaque`.

    void skip(const Statements& statements, const Value& opaque);
    void skip(const syntax::Expression& expression, const Value& opaque);
    void skipCall(const Value& callee, const Arguments& arguments, const Value& opaque);
    Effects effectsOf(const Statements& statements, OwnPlaces own);
    Effects effectsOf(const syntax::Expression& expression);
    void apply(const Effects& effects, const Value& cause);
    /// The same Opaque, saying that it makes the running statement uncertain.
    Value causeHere(const Value& opaque) const;

    // Single values

    /// The value may have changed, but not the objects that it holds. For an Opaque, that goes for what it shares.
    void change(const Value& value, const Value& cause);
    /// The value may have changed, and so may all that it holds.
    void touch(const Value& value, const Value& cause);
    /// What is known of a variable that may hold this value or another.
    Value doubted(const Value& value, const Value& cause);
    /// Of a library's callable object that may have changed. It can still be called, for the types of its results.
    const Value* causeOf(const Value& object) const;
    /// A person has given this value, so nothing taints it.
    void vouch(const Value& value);

    /// An Opaque like this one that may be, or hold, any of these values.
    Value sharing(const Value& opaque, const Values& values);
    /// For a new value that is computed from it: an Opaque without what it shares, and anything else as it is.
    Value detached(const Value& value) const;

    const std::shared_ptr<WrittenFiles>& files() const { return m_files; }
    /// While it is set, each array, variable or generator that changes is added to it.
    Values* mutations = nullptr;
    /// How many steps all reading of code has taken.
    std::int64_t readingSteps = 0;

private:
    struct Share {
        Value opaque;
        Value base;
        Values values;
    };

    Value call(UnfollowedCall call, const CallSite& site, const Value& opaque);
    void assignUnknown(const Effects& effects, const Value& opaque);
    void applyToObjects(const Effects& effects, const Value& cause);
    Values sharedBy(const Value& opaque) const;
    bool isVouched(const Value& value) const;

    Runtime& m_runtime;
    std::shared_ptr<WrittenFiles> m_files = std::make_shared<WrittenFiles>();
    /// By the identity of the Opaque.
    std::map<const void*, Share> m_shares;
    /// By identity, each with its cause.
    std::map<const void*, std::pair<Value, Value>> m_changedObjects;
    Values m_vouched;
    Values m_callbacks;
    /// Where the callbacks were last taken to be called.
    Span m_lastCallback;
    std::int64_t m_callCount = 0;
};

} // namespace shapescope::python
