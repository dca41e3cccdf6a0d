#pragma once

#include "core/ops/keras/losses/objectives.h"

// Giving each output of a model its labels, weights, loss and metrics.

namespace shapescope::keras {

class Outputs {
public:
    Outputs(Call& call, const Model& model, const Value& predictions);

    std::size_t size() const { return m_predictions.size(); }
    const Value& operator[](std::size_t output) const { return m_predictions[output]; }

    const std::vector<std::string>& names() const { return m_names; }

    // Each gives an item for every output, which is None if that has none. They throw code::ModelSetup and
    // code::ModelLabels.

    Values losses(const Value& given) const;
    /// Each item may be a list.
    Values metrics(const Value& given) const;
    Values labels(const Value& given, const Values& losses) const;
    Values weights(const Value& given) const;

private:
    /// Empty if a key is no output's name.
    std::optional<Values> byName(const Value& dict) const;
    Error strangeKeys(Code code, std::string_view what, const Value& dict) const;

    Call& m_call;
    Value m_nest;
    Values m_predictions;
    std::vector<std::string> m_names;
};

} // namespace shapescope::keras
