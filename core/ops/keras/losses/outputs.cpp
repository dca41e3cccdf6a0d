#include "core/ops/keras/losses/outputs.h"

#include "core/base/text.h"
#include "core/ops/keras/losses/objective.h"
#include "core/trace/control_flow.h"

#include <algorithm>

namespace shapescope::keras {
namespace {

bool isNest(const Value& value) {
    return value.isSequence() || value.is(Value::Kind::Dict);
}

/// "dense" of "dense_2".
std::string_view stemOfName(std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789_") + 1);
}

} // namespace

Outputs::Outputs(Call& call, const Model& model, const Value& predictions)
    : m_call(call), m_nest(predictions), m_predictions(leavesOf(predictions)),
      m_names(model.outputNames(Session::of(call))) {
    if (predictions.is(Value::Kind::Dict) && predictions.entries().size() == size()) {
        m_names.clear();
        for (const auto& entry : predictions.entries())
            m_names.push_back(entry.first.isText() ? entry.first.text() : entry.first.repr());
        std::ranges::sort(m_names);
    } else if (m_names.size() != size()) {
        m_names.clear();
        for (std::size_t i = 1; i <= size(); ++i)
            m_names.push_back(fmt::format("output_{}", i));
    }
}

std::optional<Values> Outputs::byName(const Value& dict) const {
    Values items(size());
    for (const auto& [key, item] : dict.entries()) {
        const auto name = key.isText() ? std::ranges::find(m_names, key.text()) : m_names.end();
        if (name == m_names.end())
            return std::nullopt;
        items[name - m_names.begin()] = item;
    }
    return items;
}

Error Outputs::strangeKeys(Code code, std::string_view what, const Value& dict) const {
    std::vector<std::string> keys;
    for (const auto& entry : dict.entries()) {
        const std::string& key = keys.emplace_back(entry.first.isText() ? entry.first.text() : entry.first.repr());
        // The numbers in made-up names differ between versions, and with what else the process has made.
        const auto isLike = [&](const std::string& name) {
            return name.empty() || stemOfName(name) == stemOfName(key);
        };
        if (std::ranges::count(m_names, key) == 0 && std::ranges::any_of(m_names, isLike))
            return unsupported("Finding the output " + pythonQuoted(key));
    }
    if (m_nest.is(Value::Kind::Dict) && lossRulesOf(m_call) != LossRules::Keras3)
        return unsupported("Finding outputs by the names of their layers");
    return Error(code, "The {} are named {}, but the model's outputs are named {}", what, joined(keys), joined(m_names))
        .helping("An output has the name of the layer that gives it");
}

Values Outputs::losses(const Value& given) const {
    if (!isNest(given))
        return Values(size(), given);
    if (given.is(Value::Kind::Dict) && !sameNest(given, m_nest)) {
        const std::optional<Values> named = byName(given);
        if (named && std::ranges::any_of(*named, isNest))
            throw unsupported("Several losses for one output");
        return named ? *named : throw strangeKeys(code::ModelSetup, "losses", given);
    }
    if (given.is(Value::Kind::Dict))
        if (const std::optional<Values> named = byName(given); !named && given.entries().size() == size())
            throw strangeKeys(code::ModelSetup, "losses", given);
    const Values all = leavesOf(given);
    if (all.size() == size())
        return all;
    // Of several losses for a single output, the first one counts.
    if (!all.empty() && lossRulesOf(m_call) != LossRules::CheckedTargets && size() == 1)
        return {all[0]};
    if (all.size() < size() && lossRulesOf(m_call) != LossRules::CheckedTargets)
        throw unsupported("A list of losses that is shorter than that of the outputs");
    throw Error(code::ModelSetup, "The model has {}, but is compiled with {}",
                counted(std::ssize(m_predictions), "output"), counted(std::ssize(all), "loss", "losses"));
}

Values Outputs::metrics(const Value& given) const {
    if (size() == 1 || given.isNone() || leavesOf(given).empty())
        return Values(size(), given);
    if (given.is(Value::Kind::Dict)) {
        const std::optional<Values> named = byName(given);
        return named ? *named : throw strangeKeys(code::ModelSetup, "metrics", given);
    }
    const bool isKeras3 = lossRulesOf(m_call) == LossRules::Keras3;
    if (given.isSequence() && given.items().size() == size() &&
        (isKeras3 || std::ranges::any_of(given.items(), isNest)))
        return given.items();
    if (isKeras3)
        m_call.note(code::ModelSetup,
                    "Keras 2 applies these metrics to every output, but Keras 3 needs an entry for each");
    return Values(size(), given);
}

Values Outputs::labels(const Value& given, const Values& losses) const {
    const Values all = leavesOf(given);
    const LossRules rules = lossRulesOf(m_call);
    if (given.is(Value::Kind::Dict)) {
        std::optional<Values> named = byName(given);
        for (std::size_t i = 0; named && i < size(); ++i)
            if ((*named)[i].isNone() && !losses[i].isNone() && rules != LossRules::Keras2)
                named.reset();
        if (named && std::ranges::none_of(*named, isNest))
            return *named;
        if (named || rules == LossRules::Keras2)
            throw unsupported("Labels that are nested or named otherwise than the outputs");
        if (all.size() != 1 || size() != 1)
            if (given.entries().size() == all.size())
                throw strangeKeys(code::ModelLabels, "labels", given);
    }
    if (all.size() == size())
        return all;
    // Outputs without a loss need no labels.
    if (std::ssize(all) == std::ssize(losses) - std::ranges::count_if(losses, &Value::isNone)) {
        Values spread(size());
        for (std::size_t i = 0, next = 0; i < size(); ++i)
            spread[i] = losses[i].isNone() ? Value() : all[next++];
        return spread;
    }
    if (rules == LossRules::Keras2)
        return all.size() == 1 ? Values(size(), all[0]) : throw unsupported("More or fewer labels than outputs");
    throw Error(code::ModelLabels, "The model has {}, but the labels are {}",
                counted(std::ssize(m_predictions), "output"), counted(std::ssize(all), "tensor"))
        .helping("An element is a pair of features and labels, with a tensor of labels for each output");
}

Values Outputs::weights(const Value& given) const {
    if (!isNest(given))
        return Values(size(), given);
    if (const std::optional<Values> named = given.is(Value::Kind::Dict) ? byName(given) : std::nullopt)
        return *named;
    return leavesOf(given).size() == size() ? leavesOf(given) : throw unsupported("Weights that match no outputs");
}

} // namespace shapescope::keras
