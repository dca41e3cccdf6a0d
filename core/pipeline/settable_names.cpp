#include "core/pipeline/settable_names.h"

#include "core/pipeline/questions.h"
#include "core/pipeline/scripts/builders.h"
#include "core/syntax/names.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"
#include "core/trace/plugins/questions/questions.h"

namespace shapescope {
namespace {

std::set<std::string> globalsIn(const std::string& module) {
    const syntax::Module parsed = syntax::parseModule(std::make_shared<Source>(module));
    const syntax::NameUse use = syntax::nameUse(parsed.body);
    std::set<std::string> names(use.bound.begin(), use.bound.end());
    names.insert(use.read.begin(), use.read.end());
    return names;
}

syntax::Names namesReadBy(const std::string& code) {
    const syntax::ExpressionPtr expression = syntax::expressionIn(code);
    return expression ? syntax::freeNames(*expression) : syntax::Names();
}

/// The function ran because Shapescope called it, or did not run where it might have been chosen.
bool isLeftUncalled(const Builder& builder, const Plan& plan) {
    const int stage = builder.lastStage(plan.trace());
    if (stage == 0)
        return plan.stages().empty() || plan.options().output == builder.name;
    const std::vector<Span>& callers = plan.stage(stage).callers;
    return !callers.empty() && callers.front().source->place().kind != SourcePlace::Kind::Script;
}

syntax::Names builderParameters(const Script& script, const Plan& plan) {
    // With a value for every parameter of the script, a builder's call reads just its own.
    Settings all;
    const syntax::Module parsed = syntax::parseModule(std::make_shared<Source>(script.text));
    syntax::forEachStatement(parsed.body, [&](const syntax::Statement& statement) {
        if (const auto* definition = statement.as<syntax::FunctionDefinition>())
            for (const syntax::Parameter& parameter : definition->function.parameters)
                all.push_back({parameter.name});
    });
    syntax::Names names;
    for (const Builder& builder : buildersIn(script.text, all))
        if (isLeftUncalled(builder, plan))
            std::ranges::move(namesReadBy(builder.call), std::back_inserter(names));
    return names;
}

} // namespace

std::set<std::string> variablesOf(const Subject& subject) {
    const auto* pipeline = std::get_if<Pipeline>(&subject);
    if (!pipeline)
        return globalsIn(std::get<Script>(subject).text);
    std::set<std::string> names = globalsIn(pipeline->definitions);
    const auto addNamesRead = [&](const Settings& settings, const Settings& hiding) {
        for (const Setting& setting : settings)
            for (const std::string& name : namesReadBy(setting.code))
                if (!hiding.find(name))
                    names.insert(name);
    };
    for (const Settings* settings : {&pipeline->parameters, &pipeline->answers}) {
        for (const Setting& setting : *settings)
            names.insert(setting.name);
        addNamesRead(*settings, {});
    }
    for (const Stage& stage : pipeline->stages) {
        addNamesRead(stage.bindings, {});
        addNamesRead(stage.arguments, stage.bindings);
    }
    return names;
}

std::set<std::string> namesFoundByTracing(const Subject& subject, PlanOptions options) {
    options.keepsExpressions = true;
    const Plan plan(subject, std::move(options));
    std::set<std::string> names(plan.trace().flags.begin(), plan.trace().flags.end());
    for (const Question& question : questionsOf(plan))
        names.insert(question.name);
    for (const auto& [span, value] : plan.trace().expressions)
        if (value.findOpaque())
            names.insert(python::questionName(span.text()));
    if (const auto* script = std::get_if<Script>(&subject))
        for (std::string& name : builderParameters(*script, plan))
            names.insert(std::move(name));
    return names;
}

} // namespace shapescope
