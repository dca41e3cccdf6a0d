#include "core/trace/plugins/questions/questions.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

// Stages that have a type, and yet rest on something uncertain.

namespace shapescope::python {

void Stages::doubt(int number, const Opaque& cause) {
    Tracer& tracer = m_runtime.tracer;
    tracer.trace().stages[number - 1].isBuilt = false;
    m_questions.askCondition(cause, number);
    m_runtime.faults.loseCertainty();
    if (!cause.reported)
        tracer.report(Finding::Kind::Unsupported, {{code::Unsupported, cause.reason}, cause.span, number});
}

/// Of a stage's errors, those that come from a supplied value are questions.
void Stages::excuseErrors(std::size_t firstFinding) {
    std::vector<Finding>& findings = m_runtime.tracer.trace().findings;
    for (Finding& finding : std::span(findings).subspan(firstFinding)) {
        m_questions.supplied.lacksData |= finding.fault.code == code::FileMissing;
        if (finding.kind > Finding::Kind::Warning || !m_questions.supplied.blamedBy(finding.fault))
            continue;
        const Opaque why = m_questions.excuse(finding.fault).opaque();
        finding.kind = Finding::Kind::Unsupported;
        finding.fault = {{code::Unsupported, why.reason}, why.span, finding.fault.stage};
        m_runtime.tracer.trace().stages.back().isBuilt = false;
    }
}

void Stages::doubtFile(int number, const Opaque& cause, std::size_t firstFinding) {
    Trace& trace = m_runtime.tracer.trace();
    const TracedStage& stage = trace.stages[number - 1];
    if (stage.op->stage->group == StageInfo::Group::Source && !stage.arguments.empty()) {
        // What is wrong with the file as it is now says nothing of the script.
        const auto stale =
            std::remove_if(trace.findings.begin() + static_cast<Index>(firstFinding), trace.findings.end(),
                           [](const Finding& finding) {
                               return finding.kind == Finding::Kind::Foreseen || finding.kind == Finding::Kind::Warning;
                           });
        trace.findings.erase(stale, trace.findings.end());
        m_questions.ask(stage.arguments[0].span, cause, number);
    }
    doubt(number, cause);
}

/// Finds the new stages that tainted values reach. The dataset of a stage that is not followed is tainted in its turn.
Value Stages::settle(const Value& result) {
    Tracer& tracer = m_runtime.tracer;
    const std::vector<TracedStage>& stages = tracer.trace().stages;
    if (tracer.stage() != 0 || m_isBlocked.size() == stages.size())
        return result;
    while (m_isBlocked.size() < stages.size()) {
        const TracedStage& stage = stages[m_isBlocked.size()];
        const bool readsBlocked =
            std::ranges::any_of(stage.inputs, [&](int input) -> bool { return m_isBlocked[input - 1]; });
        const bool isOpen = stage.dataset && stage.isBuilt && !readsBlocked;
        if (const Opaque* cause = isOpen ? m_runtime.tensors().taintOf(stage.dataset) : nullptr)
            doubt(stage.number, *cause);
        if (!stage.isBuilt)
            m_runtime.faults.loseCertainty();
        m_isBlocked.push_back(readsBlocked || !stage.isBuilt);
    }

    const Value dataset = result.isSequence() && !result.items().empty() ? result.items()[0] : result;
    const std::vector<Finding>& findings = tracer.trace().findings;
    const auto unsupported = std::ranges::find_if(findings, [&](const Finding& finding) {
        return finding.kind == Finding::Kind::Unsupported && finding.fault.stage == stages.back().number;
    });
    if (!dataset.isDataset() || stages.back().isBuilt || unsupported == findings.end())
        return result;
    const Value tainted = m_runtime.taint.doubted(dataset, Opaque{unsupported->fault.span, unsupported->fault.message});
    if (!result.isSequence())
        return tainted;
    result.items()[0] = tainted;
    return result;
}

} // namespace shapescope::python
