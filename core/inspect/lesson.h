#pragma once

#include "core/inspect/report.h"

namespace shapescope {

/// What still stands between a pipeline and its lesson's goal, as prose; empty once it is solved.
/// The report is that of a run that kept its first element.
std::string whatIsMissing(const Pipeline& pipeline, const Report& report);

/// The goal and the conditions that a working pipeline meets, from such a report. Throws Error if it does not work.
Lesson lessonSolvedBy(const Pipeline& pipeline, const Report& report);

struct Grade {
    enum class Outcome { Solved, Unsolved, Unreadable };

    std::string answer;
    Outcome outcome = Outcome::Solved;
    /// Why it is not solved.
    std::string reason;
};

/// The teacher's copy. Throws Error if the file is no lesson, or has a mistake.
Pipeline readLesson(const std::string& path);
/// Marks a pipeline or a script by the conditions of the teacher's copy, on that copy's data.
Grade grade(const Pipeline& lesson, const std::string& answer, const Cancel& cancel = {});
std::string gradesText(const std::vector<Grade>& grades);
std::string gradesCsv(const std::vector<Grade>& grades);

} // namespace shapescope
