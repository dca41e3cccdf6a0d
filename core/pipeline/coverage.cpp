#include "core/pipeline/coverage.h"

#include "core/base/cells.h"
#include "core/base/text.h"
#include "core/live/snapshot.h"
#include "core/ops/python/bodies/host.h"
#include "core/pipeline/live/answering.h"
#include "core/pipeline/questions.h"
#include "core/pipeline/scripts/trace_script.h"
#include "core/trace/plugins/keras.h"
#include "core/trace/plugins/libraries/conduct_rules.h"
#include "core/trace/plugins/libraries/library_names.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/trace/plugins/version1.h"
#include "core/trace/python/limits.h"

#include <algorithm>

namespace shapescope {
namespace {

class CoverageFinder {
public:
    explicit CoverageFinder(const Plan& plan) : m_plan(plan), m_pipelines(pipelinesIn(plan)) {}

    Coverage find() && {
        addDatasets();
        for (const FoundPipeline& found : m_pipelines)
            if (found.stage == 0 && m_plan.options().output.empty())
                add({Unchecked::Kind::Function, found.line, "the function " + found.name, "Nothing calls it"});
        addPyTorch();
        addModels();
        if (!wasRunLive(m_plan))
            addCode();
        if (const RecordingPtr& recording = m_plan.options().recording)
            live::addSnapshotLimits(m_coverage, *recording);
        std::ranges::stable_sort(m_coverage.unchecked, {},
                                 [](const Unchecked& part) { return std::pair(part.kind, part.line); });
        if (const auto* script = std::get_if<Script>(&m_plan.subject()); script && script->notebook) {
            const Source source(script->text, {.file = script->file});
            for (Unchecked& part : m_coverage.unchecked)
                part.cellWords = placeWords(source, part.line);
        }
        return std::move(m_coverage);
    }

private:
    /// One for each line.
    void add(Unchecked part) {
        if (part.line == 0 || std::ranges::count(m_coverage.unchecked, part.line, &Unchecked::line) == 0)
            m_coverage.unchecked.push_back(std::move(part));
    }

    void addDatasets() {
        const std::vector<int>& ends = m_plan.ends();
        for (const int end : ends) {
            const std::vector<int> read = m_plan.ancestry(end);
            const auto named = std::ranges::find(m_pipelines, end, &FoundPipeline::stage);
            // What a script takes from a dataset only to look at it is no dataset of its own.
            const auto isItsSource = [&](int other) { return other != end && std::ranges::count(read, other) > 0; };
            if (end != m_plan.output() && named == m_pipelines.end() && std::ranges::any_of(ends, isItsSource))
                continue;
            const std::vector<Finding>& findings = m_plan.trace().findings;
            const auto unfollowed = std::ranges::find_if(findings, [&](const Finding& finding) {
                return finding.kind == Finding::Kind::Unsupported && std::ranges::count(read, finding.fault.stage) > 0;
            });
            if (unfollowed == findings.end())
                ++m_coverage.datasets;
            else
                add({Unchecked::Kind::Dataset, m_plan.lineOf(end),
                     named == m_pipelines.end() ? "the dataset" : "the dataset " + named->name,
                     unfollowed->fault.message});
        }
    }

    void addPyTorch() {
        if (const std::optional<Span> import = pyTorchImportOf(m_plan.interpreter()))
            add({Unchecked::Kind::PyTorch, import->line(), "the PyTorch code that starts", "PyTorch is not followed"});
    }

    /// A model is named where it is made, or else where its first part is.
    void addModels() {
        const std::vector<TracedLayer>& models = m_plan.trace().models;
        for (const TracedLayer& model : models) {
            if (!model.doubt.empty())
                add({Unchecked::Kind::Model, model.span.line(), "the model", model.doubt});
            else if (model.parameters != 0)
                ++m_coverage.models;
        }
        const Opaque* firstPart = nullptr;
        bool isNamed = !models.empty();
        for (const Opaque& unknown : m_plan.interpreter().unknowns()) {
            const std::string path = python::canonicalPath(unknown.origin);
            if (python::makesModel(path))
                add({Unchecked::Kind::Model, unknown.span.line(), "the model", unknown.reason});
            isNamed |= python::makesModel(path);
            if (!firstPart && python::belongsToModel(path))
                firstPart = &unknown;
        }
        if (firstPart && !isNamed)
            add({Unchecked::Kind::Model, firstPart->span.line(), "the model", firstPart->reason});
    }

    /// Its first turns have given a model batches, which is as much as `fit` checks.
    bool isTrainingLoop(const Opaque& unknown) const {
        return unknown.reason.starts_with("This loop is passed over") &&
               std::ranges::any_of(m_plan.trace().feeds,
                                   [&](const TracedFeed& feed) { return unknown.span.contains(feed.step->span); });
    }

    /// Each line of that training loop has been checked, though not in each turn.
    bool standsForCheckedSteps(const Opaque& unknown) const {
        const python::GraphRecord& graphs = m_plan.interpreter().version1().graphs;
        return unknown.reason == python::skippedSteps ? graphs.covers(unknown.span)
                                                      : unknown.reason.find(python::skippedSteps) != std::string::npos;
    }

    void addCode() {
        for (const Opaque& unknown : m_plan.interpreter().unknowns()) {
            const std::string path = python::canonicalPath(unknown.origin);
            if (!python::belongsToModel(path) && !python::isPyTorch(path) && !python::isForOutput(path) &&
                !isTrainingLoop(unknown) && unknown.reason != python::modelValues && !standsForCheckedSteps(unknown))
                add({Unchecked::Kind::Code, unknown.span.line(), path.empty() ? "the code" : path, unknown.reason});
        }
        for (const python::Unanswered& question : m_plan.interpreter().questions().asked)
            if (question.isCondition && !python::BodyHost::hasFollowed(m_plan.interpreter(), question.span))
                add({Unchecked::Kind::Code, question.span.line(), "the code", question.opaque.opaque().reason});
    }

    const Plan& m_plan;
    std::vector<FoundPipeline> m_pipelines;
    Coverage m_coverage;
};

} // namespace

Coverage coverageOf(const Plan& plan) {
    return CoverageFinder(plan).find();
}

} // namespace shapescope
