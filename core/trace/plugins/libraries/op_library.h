#pragma once

#include "core/trace/python/plugins.h"
#include "core/trace/registry.h"

namespace shapescope::python {

struct Runtime;
class Stages;
class Version1;

/// The libraries as the registry's ops stand for them.
class OpLibrary : public Library {
public:
    OpLibrary(Runtime& runtime, Version1& version1, Stages& stages)
        : m_runtime(runtime), m_version1(version1), m_stages(stages) {}

    bool provides(std::string_view module) const override;
    bool predefines(std::string_view name) const override;
    bool knows(std::string_view path) const override;
    bool exports(const std::string& path) const override;
    Value named(const std::string& path, const CallSite& site) override;
    Value call(std::string_view path, const Arguments& arguments, const CallSite& site) override;
    bool hasMember(const Value& object, std::string_view name) const override;
    std::optional<Value> member(const Argument& object, std::string_view name, const CallSite& site) override;
    std::optional<Value> callMember(const Value& owner, std::string_view name, const Arguments& arguments,
                                    const CallSite& site) override;
    std::optional<Error> lacking(const Value& object, std::string_view name) const override;
    std::optional<Value> baseOf(const Value& instance, const CallSite& site) override;
    void within(const Value& manager, const Action& body) override;
    Conduct conductOf(const UnfollowedCall& call) const override;
    bool isImmutable(const Value& object) const override;

    /// What libraries keep between calls, such as the flags that have been defined.
    Variables state;

private:
    const Op* findMember(const Value& object, std::string_view name) const;
    /// `path` is the name that it was called by.
    Value callOp(const Op& op, std::string_view path, Arguments arguments, const CallSite& site);
    Value traceOp(const Op& op, std::string_view path, const Arguments& arguments, const CallSite& site);
    Value unfollowed(const Op& op, std::string_view path, const Arguments& arguments, const CallSite& site,
                     Value opaque);
    const Opaque* taintIn(const Arguments& arguments);
    Value uncertainResult(const Value& result, const Value& cause, bool keepsShapes);

    Runtime& m_runtime;
    Version1& m_version1;
    Stages& m_stages;
};

} // namespace shapescope::python
