#include "core/base/files.h"
#include "core/base/text.h"
#include "core/checks/codes.h"
#include "core/checks/lessons.h"
#include "core/formats/table/formula_guard.h"
#include "core/inspect/lesson.h"
#include "core/inspect/open_file.h"
#include "core/inspect/printing/terminal.h"

#include <algorithm>

namespace shapescope {
namespace {

std::string_view outcomeText(Grade::Outcome outcome) {
    constexpr std::string_view words[] = {"solved", "not solved", "unreadable"};
    return words[static_cast<int>(outcome)];
}

/// Answers are collected in other folders than they were saved in, and a student can change their [lesson].
Pipeline answerTo(const Pipeline& lesson, const std::string& path, const PlanOptions& options) {
    if (!isAmong(extensionOf(path), ".toml .py .ipynb"))
        throw Error(code::InvalidArgument, "An answer is a pipeline, a script or a notebook");
    Subject subject = openSubject(path);
    std::visit([&](auto& written) { written.base = lesson.base; }, subject);
    Pipeline answer = toPipeline(subject, options);
    answer.lesson = lesson.lesson;
    return answer;
}

} // namespace

Pipeline readLesson(const std::string& path) {
    const Subject subject = extensionOf(path) == ".toml" ? openSubject(path) : Subject();
    const auto* pipeline = std::get_if<Pipeline>(&subject);
    if (!pipeline || !pipeline->lesson)
        throw Error(code::InvalidArgument, "{} is no lesson", path)
            .helping("A lesson is a pipeline file with a [lesson] table");
    if (const auto mistakes = checks::mistakesIn(*pipeline->lesson); !mistakes.empty())
        throw Error(code::LessonMistake, "{}:{}: {}", path, mistakes[0].place.line, mistakes[0].message)
            .helping(mistakes[0].help);
    return *pipeline;
}

Grade grade(const Pipeline& lesson, const std::string& answer, const Cancel& cancel) {
    try {
        const PlanOptions options{.cancel = cancel};
        const Pipeline pipeline = answerTo(lesson, answer, options);
        const Report report = OpenFile(pipeline, options).sample(cancel);
        std::string reason = whatIsMissing(pipeline, report);
        if (reason.empty())
            return {answer};
        if (!report.diagnostics.empty() && report.diagnostics[0].severity != Severity::Note)
            reason += " " + report.diagnostics[0].message + ".";
        return {answer, Grade::Outcome::Unsolved, reason};
    } catch (const Error& error) {
        return {answer, Grade::Outcome::Unreadable, error.message + "."};
    }
}

std::string gradesText(const std::vector<Grade>& grades) {
    std::size_t width = 6;
    for (const Grade& one : grades)
        width = std::max(width, one.answer.size());
    std::string text = fmt::format("{:{}}  {:10}  reason\n", "answer", width, "result");
    for (const Grade& one : grades)
        text += terminal::printable(
                    trimmed(fmt::format("{:{}}  {:10}  {}", one.answer, width, outcomeText(one.outcome), one.reason))) +
                "\n";
    return text + fmt::format("\n{} of {} solved\n",
                              std::ranges::count(grades, Grade::Outcome::Solved, &Grade::outcome), grades.size());
}

std::string gradesCsv(const std::vector<Grade>& grades) {
    std::string text = "answer,result,reason\n";
    for (const Grade& one : grades)
        text += fmt::format("{},{},{}\n", csvTextCell(one.answer), outcomeText(one.outcome), csvTextCell(one.reason));
    return text;
}

} // namespace shapescope
