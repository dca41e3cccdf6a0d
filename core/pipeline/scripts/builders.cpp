#include "core/pipeline/scripts/builders.h"

#include "core/base/text.h"
#include "core/syntax/names.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

#include <algorithm>
#include <map>
#include <set>

namespace shapescope {
namespace {

struct Candidate {
    const syntax::FunctionDefinition* definition;
    const syntax::ClassDefinition* owner;
    /// The variables and attributes that it names.
    std::set<std::string> mentions;
    bool builds = false;

    bool isConstructor() const { return owner && definition->function.name == "__init__"; }
    const std::string& word() const { return isConstructor() ? owner->name : definition->function.name; }
};

/// What the top of a module has given another name: "Dataset" for "tf.data.Dataset".
using Aliases = std::map<std::string, std::string>;

Aliases aliasesIn(const syntax::Module& module) {
    Aliases aliases;
    for (const syntax::StatementPtr& statement : module.body)
        if (const auto* assignment = statement->as<syntax::Assignment>(); assignment && assignment->value)
            if (const auto* name = assignment->targets[0]->as<syntax::Name>();
                name && assignment->value->as<syntax::Attribute>())
                aliases[name->name] = syntax::dottedName(*assignment->value);
    return aliases;
}

bool isStageCall(const syntax::Call& call, const Aliases& aliases) {
    const auto* member = call.function->as<syntax::Attribute>();
    std::string dotted = syntax::dottedName(*call.function);
    if (const auto alias = aliases.find(dotted.substr(0, dotted.find('.'))); alias != aliases.end())
        dotted.replace(0, alias->first.size(), alias->second);
    const std::string name = member ? member->name : dotted.substr(dotted.rfind('.') + 1);
    return dotted.find("data.Dataset.") != std::string::npos || dotted == "tfds.load" ||
           name.ends_with("_dataset_from_directory") ||
           isAmong(name, "from_tensor_slices TFRecordDataset TextLineDataset FixedLengthRecordDataset "
                         "CsvDataset make_csv_dataset as_dataset timeseries_dataset_from_array") ||
           (member && !dotted.ends_with("train.batch") && isAmong(name, "batch padded_batch prefetch"));
}

Candidate candidateOf(const syntax::FunctionDefinition& definition, const syntax::ClassDefinition* owner,
                      const Aliases& aliases) {
    Candidate candidate{&definition, owner};
    syntax::forEachExpression(definition, [&](const syntax::Expression& expression) {
        if (const auto* call = expression.as<syntax::Call>())
            candidate.builds |= isStageCall(*call, aliases);
        else if (const auto* name = expression.as<syntax::Name>())
            candidate.mentions.insert(name->name);
        else if (const auto* member = expression.as<syntax::Attribute>(); member && member->object->as<syntax::Name>())
            if (isAmong(member->object->span.text(), "self cls"))
                candidate.mentions.insert(member->name);
    });
    return candidate;
}

std::string argumentsFor(const syntax::Function& function, bool hasObject, const Settings& given) {
    using enum syntax::Parameter::Kind;
    std::vector<std::string> arguments;
    for (std::size_t i = hasObject; i < function.parameters.size(); ++i) {
        const syntax::Parameter& parameter = function.parameters[i];
        const bool isGiven = given.find(parameter.name) != nullptr;
        if (parameter.kind == ExtraPositional || parameter.kind == ExtraKeywords ||
            (parameter.defaultValue && !isGiven))
            continue;
        arguments.push_back((parameter.kind == PositionalOnly ? "" : parameter.name + "=") +
                            (isGiven ? parameter.name : "..."));
    }
    return "(" + joined(arguments) + ")";
}

std::string callOf(const Candidate& candidate, const std::vector<Candidate>& all, const Settings& given) {
    const syntax::Function& function = candidate.definition->function;
    const auto isMarked = [&](std::string_view mark) {
        return std::ranges::any_of(candidate.definition->decorators,
                                   [&](const auto& decorator) { return decorator->span.text() == mark; });
    };
    const std::string arguments = argumentsFor(function, candidate.owner && !isMarked("staticmethod"), given);
    if (!candidate.owner || candidate.isConstructor())
        return candidate.word() + arguments;
    std::string object = candidate.owner->name;
    if (!isMarked("staticmethod") && !isMarked("classmethod")) {
        const auto constructor = std::ranges::find_if(
            all, [&](const Candidate& other) { return other.owner == candidate.owner && other.isConstructor(); });
        object += constructor == all.end() ? "()" : argumentsFor(constructor->definition->function, true, given);
    }
    return object + "." + function.name + (isMarked("property") ? "" : arguments);
}

bool liesInBuilder(const Span& span, const Builder& builder) {
    return span && span.source->place().kind == SourcePlace::Kind::Script && span.begin >= builder.definition.begin &&
           span.end <= builder.definition.end;
}

} // namespace

bool Builder::servesStage(const Trace& trace) const {
    return std::ranges::any_of(
        trace.calls, [&](const TracedCall& call) { return call.inFunction && liesInBuilder(call.step->span, *this); });
}

int Builder::lastStage(const Trace& trace) const {
    const auto isInside = [&](const Span& span) { return liesInBuilder(span, *this); };
    for (auto stage = trace.stages.rbegin(); stage != trace.stages.rend(); ++stage)
        if (isInside(stage->site.span) || std::ranges::any_of(stage->callers, isInside))
            return stage->number;
    return 0;
}

std::vector<Builder> buildersIn(const std::string& script, const Settings& given) {
    const syntax::Module module = syntax::parseModule(std::make_shared<Source>(script));
    const Aliases aliases = aliasesIn(module);
    std::vector<Candidate> candidates;
    for (const syntax::StatementPtr& statement : module.body) {
        if (const auto* function = statement->as<syntax::FunctionDefinition>())
            candidates.push_back(candidateOf(*function, nullptr, aliases));
        if (const auto* type = statement->as<syntax::ClassDefinition>())
            for (const syntax::StatementPtr& member : type->body)
                if (const auto* method = member->as<syntax::FunctionDefinition>())
                    candidates.push_back(candidateOf(*method, type, aliases));
    }
    // Whatever mentions a builder is one.
    std::vector<const Candidate*> waiting;
    for (const Candidate& candidate : candidates)
        if (candidate.builds)
            waiting.push_back(&candidate);
    std::set<const Candidate*> helpers;
    for (std::size_t i = 0; i < waiting.size(); ++i) {
        for (Candidate& user : candidates) {
            if (user.word() == waiting[i]->word() || !user.mentions.contains(waiting[i]->word()))
                continue;
            helpers.insert(waiting[i]);
            if (!std::exchange(user.builds, true))
                waiting.push_back(&user);
        }
    }

    std::vector<Builder> builders;
    for (const Candidate& candidate : candidates)
        if (candidate.builds)
            builders.push_back(
                {(candidate.owner && !candidate.isConstructor() ? candidate.owner->name + "." : "") + candidate.word(),
                 candidate.definition->span, callOf(candidate, candidates, given), helpers.contains(&candidate)});
    return builders;
}

} // namespace shapescope
