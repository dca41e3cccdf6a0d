#include "core/checks/lessons.h"

#include "core/base/text.h"
#include "core/checks/codes.h"
#include "core/pipeline/library.h"

#include <re2/re2.h>

#include <cmath>

namespace shapescope::checks {
namespace {

std::string suggestionFor(const std::string& word, const std::vector<std::string>& known,
                          const std::string& otherwise) {
    const std::optional<std::string> meant = closestSpelling(word, known);
    return meant ? fmt::format("Did you mean {}?", *meant) : otherwise;
}

void requireStageOp(const std::string& name) {
    if (library().findStage(lowered(name)))
        return;
    std::vector<std::string> known;
    for (const Op& op : library().ops())
        if (op.stage)
            known.emplace_back(op.stage->op);
    throw Error(code::LessonMistake, "The lesson keeps {}, but no stage has that op", excerpt(name))
        .helping(suggestionFor(lowered(name), known, "`shapescope reference` lists the stages"));
}

} // namespace

std::string yieldedType(const std::string& written) {
    const std::string text = lowered(trimmed(written));
    if (text.starts_with("dataset of "))
        return text;
    std::string kind, name, sizes;
    if (!RE2::FullMatch(text, R"((?:(ragged|sparse)\s+)?(?:tf\.|np\.)?(\w+)\s*[\[(](.*)[\])])", &kind, &name, &sizes) ||
        !RE2::FullMatch(sizes, R"(\s*(\.\.\.|((\d+|\?|none)\s*(,\s*|$))*)\s*)"))
        throw Error(code::LessonMistake, "The lesson yields {}, which is no type", excerpt(written))
            .helping("Write a dtype and a shape, such as uint8 [?, 32, 32, 3]");
    const std::optional<DType> dtype = dtypeNamed(name);
    if (!dtype)
        throw Error(code::LessonMistake, "The lesson yields {}, but {} is no dtype", excerpt(written), name)
            .helping(suggestionFor(name, {"bool", "string", "uint8", "int32", "int64", "float16", "float32", "float64"},
                                   "Write a dtype such as uint8, int64 or float32"));
    std::vector<std::string> axes;
    for (const std::string_view part : split(sizes, ','))
        if (const std::string_view size = trimmed(part); !size.empty())
            axes.emplace_back(size == "none" ? "?" : size);
    return fmt::format("{}{} [{}]", kind.empty() ? "" : kind + " ", nameOf(*dtype), joined(axes));
}

std::vector<Diagnostic> mistakesIn(const Lesson& lesson) {
    std::vector<Diagnostic> mistakes;
    const auto add = [&](const std::string& key, const Error& error) {
        const auto line = lesson.lines.find(key);
        mistakes.push_back({.code = error.code,
                            .message = error.message,
                            .help = error.help,
                            .place = {.line = line == lesson.lines.end() ? 0 : line->second}});
    };
    const auto tryEach = [&](const std::string& key, const std::vector<std::string>& items, const auto& require) {
        for (const std::string& item : items) {
            try {
                require(item);
            } catch (const Error& error) {
                add(key, error);
            }
        }
    };
    tryEach("keeps", lesson.keeps, requireStageOp);
    tryEach("yields", lesson.yields, yieldedType);
    if (lesson.elements && *lesson.elements < 0)
        add("elements", Error(code::LessonMistake, "The lesson asks for {} elements", *lesson.elements));
    if (lesson.elements == 0 && !lesson.startsWith.empty())
        add("starts_with",
            Error(code::LessonMistake, "The lesson asks for no elements, and for the values of the first"));
    if (!std::ranges::all_of(lesson.startsWith, [](double value) { return std::isfinite(value); }))
        add("starts_with", Error(code::LessonMistake, "starts_with can hold only finite numbers"));
    return mistakes;
}

} // namespace shapescope::checks
