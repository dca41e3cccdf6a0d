#include "core/pipeline/questions.h"

#include "core/ops/python/bodies/host.h"
#include "core/pipeline/scripts/builders.h"
#include "core/trace/plugins/questions/questions.h"

#include <algorithm>

namespace shapescope {

std::vector<Question> questionsOf(const Plan& plan) {
    std::vector<Question> questions;
    for (const python::Unanswered& asked : plan.interpreter().questions().asked) {
        std::string name = python::questionName(asked.span.text());
        const bool isNeeded = asked.isCondition ? !python::BodyHost::hasFollowed(plan.interpreter(), asked.span)
                                                : !plan.stage(asked.stage).isBuilt;
        if (isNeeded && std::ranges::count(questions, name, &Question::name) == 0)
            questions.push_back({std::move(name), asked.span, asked.stage, asked.opaque.opaque().reason});
    }
    std::ranges::stable_sort(questions, {}, &Question::stage);
    return questions;
}

std::vector<FoundPipeline> pipelinesIn(const Plan& plan) {
    const auto* script = std::get_if<Script>(&plan.subject());
    if (!script)
        return {};
    std::vector<FoundPipeline> found;
    for (const Assignment& assignment : plan.interpreter().assignments()) {
        const int stage = plan.interpreter().tracer().stageOf(assignment.value);
        if (stage == 0 || assignment.name == "_")
            continue;
        std::erase_if(found, [&](const FoundPipeline& earlier) { return earlier.name == assignment.name; });
        found.push_back({assignment.name, assignment.span.line(), stage});
    }
    for (const Builder& builder : buildersIn(script->text))
        if (const int stage = builder.lastStage(plan.trace()); stage > 0 || !builder.servesStage(plan.trace()))
            found.push_back({builder.name, builder.definition.line(), stage});
    std::ranges::stable_sort(found, {}, &FoundPipeline::line);
    return found;
}

} // namespace shapescope
