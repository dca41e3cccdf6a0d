#include "core/trace/plugins/questions/unknown_datasets.h"

#include "core/base/text.h"
#include "core/syntax/walk.h"
#include "core/trace/plugins/keras.h"
#include "core/trace/plugins/libraries/conduct_rules.h"
#include "core/trace/plugins/libraries/library_names.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

namespace shapescope::python {
namespace {

/// Where the statement names that variable or attribute; nowhere if it does not.
Span mentionIn(const syntax::Statement& statement, const std::string& name, bool isAttribute) {
    Span found;
    syntax::forEachExpression(statement, [&](const syntax::Expression& expression) {
        const auto* member = expression.as<syntax::Attribute>();
        const auto* variable = expression.as<syntax::Name>();
        if (!found && (isAttribute ? member && member->name == name : variable && variable->name == name))
            found = expression.span;
    });
    return found;
}

} // namespace

bool makesDataset(std::string_view path) {
    const std::string name = lowered(path.substr(path.rfind('.') + 1));
    if (path.starts_with("Dataset.") || path.find(".data.Dataset.") != std::string_view::npos)
        return !name.starts_with('_') && !name.ends_with("iterator") && !name.starts_with("output_") &&
               !isAmong(name, "save reduce cardinality options element_spec get_single_element fingerprint");
    const bool isOfTensorFlow = isAmong(path.substr(0, path.find('.')), "tf tfds tensorflow_io");
    return path == "tfds.load" ||
           (isOfTensorFlow && (name.ends_with("dataset") || name.find("dataset_from") != std::string::npos));
}

bool makesNoDataset(std::string_view path) {
    return isForOutput(path) || belongsToModel(path) || isPyTorch(path) ||
           isAmong(path.substr(0, path.find('.')), "np pd scipy sklearn PIL cv2 json");
}

bool isNamedAsDataset(std::string_view name) {
    const std::string word = lowered(name);
    return word.ends_with("dataset") || word == "ds" || word.ends_with("_ds") || word.starts_with("ds_");
}

bool isUsedAsDataset(const Tracer& tracer, const Argument& object, std::string_view method) {
    if (tracer.stageOf(object.value) != 0)
        return true;
    if ((object.value.is(Kind::Opaque) && object.value.opaque().reported) || !object.span)
        return false;
    if (isAmong(method, "batch padded_batch ragged_batch unbatch prefetch interleave flat_map"))
        return true;
    const auto has = [&](std::string_view piece) {
        return tracer.statement.text().find(piece) != std::string_view::npos;
    };
    return isAmong(method, "map filter shuffle repeat cache take skip") &&
           (isNamedAsDataset(object.span.text()) || has(".batch(") || has(".prefetch(") || has("num_parallel_calls"));
}

bool UnknownDatasets::holdsDataset(const Value& value) const {
    return value.isDataset() || m_runtime.tracer.stageOf(value) != 0;
}

void UnknownDatasets::unfollowed(const UnfollowedCall& call, const Conduct& conduct, const Value& result) {
    const bool isKnownMaker = makesDataset(canonicalPath(call.path));
    Candidate candidate{result, call.span};
    bool getsDataset = false;
    for (const Given& argument : call.arguments) {
        const Value& value = argument.values[0];
        getsDataset |=
            holdsDataset(value) || (value.isSequence() && !value.items().empty() && holdsDataset(value.items()[0]));
        if (isKnownMaker && value.findOpaque() && m_runtime.library().knows(call.path))
            candidate.unknownArguments.push_back(argument.span);
    }
    // These words say that the call uses the dataset up.
    const std::string_view verb = std::string_view(call.name).substr(0, call.name.find('_'));
    const bool mayTransform = conduct.isForeign && (!isAmong(verb, "train test eval run search count describe") ||
                                                    call.name.ends_with("split"));
    const bool isOther = makesNoDataset(canonicalPath(call.path)) || isAmong(call.name, "fit evaluate predict");
    m_lastOther = isOther && !(getsDataset && conduct.sharesArguments) ? result : Value();
    if (isKnownMaker || (getsDataset && mayTransform))
        m_candidate = std::move(candidate);
    else if (m_candidate && m_candidate->result.identical(result))
        m_candidate.reset();
}

void UnknownDatasets::assigning(const NamespacePtr& home, const std::string& name, const Value& value) {
    const int stages = static_cast<int>(m_runtime.tracer.trace().stages.size());
    if (m_runtime.tracer.stage() != 0)
        return;
    if (const Opaque* cause = value.isDataset() ? m_runtime.tensors().taintOf(value) : nullptr)
        m_lastChoice = {stages, *cause};
    if (!value.is(Kind::Opaque) || value.opaque().reported)
        return;
    const auto old = home->variables.find(name);
    const bool replacesDataset =
        old != home->variables.end() && holdsDataset(old->second) && !value.identical(m_lastOther);
    if (replacesDataset && m_runtime.taint.detached(value).identical(m_lastCondition))
        lose(value);
    else if (replacesDataset || (m_candidate && m_candidate->result.identical(value)))
        m_assigned.emplace_back(home, name);
}

void UnknownDatasets::finished(const syntax::Statement& statement) {
    // What a function returns is assigned by the statement that calls it.
    if (m_runtime.tracer.stage() != 0 || statement.as<syntax::Return>())
        return;
    for (const auto& [home, name] : std::exchange(m_assigned, {}))
        source(home, name, statement);
    m_candidate.reset();
    m_lastOther = {};
}

void UnknownDatasets::lose(const Value& opaque) {
    m_lastChoice = {static_cast<int>(m_runtime.tracer.trace().stages.size()), opaque.opaque()};
    m_lost.push_back(opaque);
}

void UnknownDatasets::source(const NamespacePtr& home, const std::string& name, const syntax::Statement& statement) {
    const auto found = home->variables.find(name);
    if (found == home->variables.end() || !found->second.is(Kind::Opaque))
        return;
    const Value opaque = found->second;
    const bool isCandidate = m_candidate && m_candidate->result.identical(opaque);
    const bool isVariable = home == m_runtime.scopes.homeOf(name);
    // Shapescope's own call of a function assigns to `_`.
    const bool isOurs = name == "_" && m_questions.supplied.isCaller && isCandidate;
    const Span span = isOurs ? m_candidate->call : mentionIn(statement, name, !isVariable);
    if (!span || (name == "_" && !isOurs)) {
        if (name != "_")
            lose(opaque);
        return;
    }
    const std::size_t firstQuestion = m_questions.asked.size();
    const Value dataset = m_stages.sourced(opaque, span);
    if (dataset.identical(opaque))
        return;
    if (isCandidate && !m_candidate->unknownArguments.empty() && m_questions.asked.size() > firstQuestion) {
        m_questions.asked.resize(firstQuestion);
        for (const Span& argument : m_candidate->unknownArguments)
            m_questions.ask(argument, opaque, m_runtime.tracer.stageOf(dataset));
    }
    m_runtime.scopes.set(home, name, dataset);
}

void UnknownDatasets::undecided(const Span& /*condition*/, const Value& cause, std::size_t stagesBefore) {
    m_lastCondition = cause;
    for (std::size_t stage = stagesBefore; stage < m_runtime.tracer.trace().stages.size(); ++stage)
        m_conditional.try_emplace(static_cast<int>(stage) + 1, cause.opaque());
}

std::optional<Opaque> UnknownDatasets::doubtOf(int stage, const Value& value) const {
    if (const Opaque* cause = value.isDataset() ? m_runtime.tensors().taintOf(value) : nullptr)
        return *cause;
    if (std::ranges::any_of(m_lost, [&](const Value& lost) { return lost.identical(value); }))
        return value.opaque();
    if (const auto condition = m_conditional.find(stage); condition != m_conditional.end())
        return condition->second;
    if (value.isNone() && m_lastChoice && m_lastChoice->first == stage)
        return m_lastChoice->second;
    return std::nullopt;
}

} // namespace shapescope::python
