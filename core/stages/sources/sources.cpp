#include "core/stages/sources/sources.h"

#include "core/base/text.h"
#include "core/trace/call.h"

namespace shapescope::sources {

TensorType asImage(TensorType type) {
    type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Image, "image"});
    return type;
}

TensorType asLabel(TensorType type, std::vector<std::string> classNames) {
    const ClassNames names =
        classNames.empty() ? nullptr : std::make_shared<std::vector<std::string>>(std::move(classNames));
    type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Label, "label", names});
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

} // namespace shapescope::sources
