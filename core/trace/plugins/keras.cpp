#include "core/trace/plugins/keras.h"

#include "core/base/text.h"
#include "core/trace/plugins/libraries/library_names.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

namespace shapescope::python {

void KerasModels::calling(std::string_view name, const Arguments& arguments) {
    const bool describesModel = isAmong(name, "Input InputLayer Dense compile") ||
                                std::ranges::count(arguments, "input_shape", &Argument::keyword) > 0;
    if (describesModel && m_runtime.tracer.stage() == 0 && !m_runtime.tracer.inFunction())
        m_calls.push_back({std::string(name), arguments});
}

/// A model is listed as not followed where it is made, even if it is its layers that are not known.
void KerasModels::unfollowed(const UnfollowedCall& call, const Conduct& /*conduct*/, const Value& result) {
    if (call.receivers.empty() && makesModel(canonicalPath(call.path)))
        m_runtime.faults.note({call.span, result.opaque().reason, false, call.path});
}

std::string_view kerasCallMethodOf(const UserClass& type) {
    // A layer without weights is its `call`.
    const bool isLayer = type.foreignBase.starts_with("tf.keras.") && type.foreignBase.ends_with(".Layer");
    return isLayer && !type.find("build") ? "call" : "";
}

bool makesModel(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('.') + 1);
    return path.starts_with("tf.") &&
           isAmong(name, "Sequential Model load_model model_from_json clone_model Estimator");
}

bool belongsToModel(std::string_view path) {
    const std::vector<std::string_view> words = split(path, '.');
    if (words.front() == "Sequential" || words.front() == "tensorflow_hub" || makesModel(path))
        return true;
    if (words.front() != "tf" || words.size() < 2)
        return false;
    constexpr std::string_view parts = "layers models applications optimizers losses metrics callbacks regularizers "
                                       "initializers activations Input plot_model estimator GradientTape saved_model";
    return std::ranges::any_of(words, [&](std::string_view word) { return isAmong(word, parts); });
}

} // namespace shapescope::python
