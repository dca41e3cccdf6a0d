#include "core/inspect/catalogue.h"

#include "core/pipeline/edits.h"
#include "core/pipeline/library.h"

#include <algorithm>
#include <set>

namespace shapescope {
namespace {

ParameterInfo::Kind parameterKindOf(Field::Kind kind) {
    using enum ParameterInfo::Kind;
    switch (kind) {
    case Field::Kind::Integer: return Integer;
    case Field::Kind::Flag: return Flag;
    case Field::Kind::Text: return Text;
    case Field::Kind::Path: return Path;
    case Field::Kind::Choice: return Choice;
    case Field::Kind::Function: return Function;
    case Field::Kind::Input:
    case Field::Kind::Inputs: return Input;
    case Field::Kind::Expression: break;
    }
    return Expression;
}

ParameterInfo infoOf(const Parameter& parameter) {
    return {.name = std::string(parameter.name),
            .kind = parameter.name == "self" ? ParameterInfo::Kind::Input : ParameterInfo::Kind::Expression,
            .fallback = std::string(parameter.defaultText)};
}

StageEntry stageEntryOf(const Op& op) {
    const StageInfo& stage = *op.stage;
    StageEntry entry{.op = std::string(stage.op),
                     .title = std::string(stage.title),
                     .help = std::string(op.help),
                     .role = stage.group == StageInfo::Group::Source  ? StageEntry::Role::Source
                             : stage.group == StageInfo::Group::Check ? StageEntry::Role::Check
                                                                      : StageEntry::Role::Other,
                     .joinsLanes = joinsLanes(op),
                     .takesAnyInputs = std::ranges::count(stage.fields, Field::Kind::Inputs, &Field::kind) > 0,
                     .initial = newStage(op)};
    const std::vector<Parameter> parameters = parametersOf(op);
    for (const Field& field : stage.fields) {
        const auto parameter = std::ranges::find(parameters, field.parameter, &Parameter::name);
        entry.parameters.push_back(
            {.name = std::string(field.parameter),
             .kind = parameterKindOf(field.kind),
             .fallback = std::string(parameter == parameters.end() ? "" : parameter->defaultText),
             .help = std::string(field.help),
             .choices = std::vector<std::string>(field.choices.begin(), field.choices.end()),
             .isCommon = true});
    }
    for (const Parameter& parameter : parameters)
        if (parameter.kind <= Parameter::Kind::KeywordOnly && !stage.field(parameter.name))
            entry.parameters.push_back(infoOf(parameter));
    return entry;
}

/// The library has the methods of a dataset under "Dataset", and its constructors under their full names.
std::string asMethodPath(std::string_view path) {
    constexpr std::string_view module = "tf.data.";
    const bool isDataset = path == "tf.data.Dataset" || path.starts_with("tf.data.Dataset.");
    return std::string(path.substr(isDataset ? module.size() : 0));
}

} // namespace

const ParameterInfo* StageEntry::parameter(std::string_view name) const {
    const auto found = std::ranges::find(parameters, name, &ParameterInfo::name);
    return found == parameters.end() ? nullptr : &*found;
}

const std::vector<StageEntry>& stageCatalogue() {
    static const std::vector<StageEntry> all = [] {
        std::vector<StageEntry> made;
        for (const Op& op : library().ops())
            if (op.stage && library().findStage(op.stage->op) == &op)
                made.push_back(stageEntryOf(op));
        return made;
    }();
    return all;
}

const StageEntry* findStageEntry(std::string_view op) {
    const auto found = std::ranges::find(stageCatalogue(), op, &StageEntry::op);
    return found == stageCatalogue().end() ? nullptr : &*found;
}

std::optional<FunctionEntry> findFunctionEntry(std::string_view name) {
    const Op* op = library().find(name);
    if (!op)
        op = library().find(asMethodPath(name));
    if (!op)
        return {};
    FunctionEntry entry{.help = std::string(op->help)};
    std::ranges::transform(parametersOf(*op), std::back_inserter(entry.parameters), infoOf);
    return entry;
}

std::vector<std::string> namesAfter(std::string_view path) {
    std::vector<std::string> starts{std::string(path) + ".", asMethodPath(path) + "."};
    if (!library().hasPrefix(path))
        starts = {"Tensor."};
    std::set<std::string> names;
    const auto offer = [&](const std::string& name) {
        for (const std::string& start : starts)
            if (name.starts_with(start))
                names.insert(name.substr(start.size(), name.find('.', start.size()) - start.size()));
    };
    for (const Op& op : library().ops()) {
        offer(op.name);
        std::ranges::for_each(op.aliases, offer);
    }
    return {names.begin(), names.end()};
}

} // namespace shapescope
