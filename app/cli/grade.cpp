#include "app/cli/commands.h"
#include "core/inspect/lesson.h"

#include <algorithm>

namespace shapescope::cli {

Status gradeCommand(const GradeRequest& request, const Cancel& cancel) {
    const Pipeline lesson = readLesson(request.lesson);
    std::vector<Grade> grades;
    for (const std::string& answer : request.answers)
        grades.push_back(grade(lesson, answer, cancel));
    fmt::print("{}", request.isCsv ? gradesCsv(grades) : gradesText(grades));
    const auto isSolved = [](const Grade& one) { return one.outcome == Grade::Outcome::Solved; };
    return std::ranges::all_of(grades, isSolved) ? Status::Fine : Status::Faulty;
}

} // namespace shapescope::cli
