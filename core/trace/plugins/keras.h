#pragma once

#include "core/trace/python/plugins.h"

// What the interpreter knows of Keras's models, which it does not follow.

namespace shapescope::python {

struct Runtime;

/// A call that says something about a Keras model.
struct ModelCall {
    std::string name;
    Arguments arguments;
};

/// Notes what a script says of its models.
class KerasModels : public Observer {
public:
    explicit KerasModels(Runtime& runtime) : m_runtime(runtime) {}

    const std::vector<ModelCall>& calls() const { return m_calls; }

    void calling(std::string_view name, const Arguments& arguments) override;
    void unfollowed(const UnfollowedCall& call, const Conduct& conduct, const Value& result) override;

private:
    Runtime& m_runtime;
    std::vector<ModelCall> m_calls;
};

/// As Library::callMethodOf.
std::string_view kerasCallMethodOf(const UserClass& type);
/// The function or class at this canonical path makes a whole model.
bool makesModel(std::string_view path);
/// It makes a model, or a part of one or of its training.
bool belongsToModel(std::string_view path);

} // namespace shapescope::python
