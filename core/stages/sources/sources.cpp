#include "core/stages/sources/sources.h"

#include "core/base/text.h"
#include "core/trace/call.h"
#include "core/trace/convert.h"
#include "core/trace/tracer.h"

namespace shapescope::sources {
namespace {

/// Findings without a span are told apart by their messages.
void reportOnData(Call& call, Finding::Kind kind, Error error) {
    Fault fault(std::move(error), call.step());
    fault.span = {};
    call.tracer().report(kind, std::move(fault));
}

} // namespace

TensorType asImage(TensorType type, std::string name) {
    type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Image, std::move(name)});
    return type;
}

TensorType asLabel(TensorType type, std::vector<std::string> classNames, std::string name) {
    const ClassNames names =
        classNames.empty() ? nullptr : std::make_shared<std::vector<std::string>>(std::move(classNames));
    type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Label, std::move(name), names});
    return type;
}

ElementType cifarElement(std::vector<std::string> classNames) {
    return ElementType::tuple(
        {asImage({DType::UInt8, {32, 32, 3}}), asLabel({DType::Int64, {}}, std::move(classNames))});
}

std::string choiceOf(const Call& call, std::string_view parameter, const std::vector<std::string>& choices) {
    std::string chosen = call.text(parameter);
    if (std::ranges::count(choices, chosen) > 0)
        return chosen;
    std::vector<std::string> quoted;
    for (const std::string& choice : choices)
        quoted.push_back(pythonQuoted(choice));
    throw Error(code::InvalidArgument, "{} must be one of {}, but is {}", parameter, joined(quoted), excerpt(chosen))
        .blaming(valueOf(parameter));
}

std::vector<std::string> textsOf(const Call& call, std::string_view parameter) {
    if (!call.has(parameter))
        return {};
    const Value written = plainValue(call[parameter]);
    std::vector<std::string> texts;
    for (const Value& item : written.isSequence() ? written.items() : Values{written}) {
        if (!item.isText())
            throw Error(code::InvalidArgument, "{} needs names, but has {}", parameter, item.description())
                .blaming(valueOf(parameter));
        texts.push_back(item.text());
    }
    return texts;
}

Index positionOf(const std::vector<std::string>& names, const std::string& name, std::string_view noun,
                 const char* parameter) {
    const auto found = std::ranges::find(names, name);
    if (found != names.end())
        return found - names.begin();
    std::vector<std::string> quoted;
    for (const std::string& other : names)
        quoted.push_back(excerpt(other));
    const std::optional<std::string> meant = closestSpelling(name, names);
    throw Error(code::InvalidArgument, "There is no {} {} among {}", noun, excerpt(name), joined(quoted))
        .blaming(valueOf(parameter))
        .helping(meant ? fmt::format("Did you mean {}?", excerpt(*meant)) : "");
}

void noteOnData(Call& call, Error note) {
    reportOnData(call, Finding::Kind::Note, std::move(note));
}

void warnOfData(Call& call, Error warning) {
    reportOnData(call, Finding::Kind::Warning, std::move(warning));
}

Error noMatch(const Tensor& patterns) {
    return Error(code::FileMissing, "No file matches {}", valuesText(patterns)).blaming(valueOf("file_pattern"));
}

Value shuffledBatches(Call& call, Value records, bool shuffles, bool dropsLast) {
    if (shuffles)
        records = call.use("Dataset.shuffle", {records, call["shuffle_buffer_size"], call["shuffle_seed"]});
    if (!call["num_epochs"].equals(1))
        records = call.use("Dataset.repeat", {records, call["num_epochs"]});
    return call.use("Dataset.batch", {records, call["batch_size"], dropsLast || !call.has("num_epochs")});
}

std::string chosenPath(const Call& call) {
    std::string path = call.text("path");
    if (path.empty())
        throw Error(code::FileMissing, "No path has been chosen yet").blaming(valueOf("path"));
    return path;
}

} // namespace shapescope::sources
