#include "ui/learn/bundled.h"

#include "core/inspect/open_file.h"
#include "ui/base/preferences.h"
#include "ui/look/text.h"

#include <QDir>

namespace shapescope::ui {
namespace {

constexpr auto solvedKey = "lessons/solved";

/// An example starts with two comments: its title and its summary.
std::vector<BundledPipeline> itemsIn(const QDir& folder) {
    std::vector<BundledPipeline> items;
    for (const QString& name : folder.entryList({"*.toml"}, QDir::Files, QDir::Name)) {
        const QString text = resourceText(folder.filePath(name));
        Pipeline pipeline = OpenFile::fromPipelineText(text.toStdString()).pipeline();
        const auto comment = [&](int line) { return text.section('\n', line, line).mid(2); };
        const std::optional<Lesson> lesson = pipeline.lesson;
        items.push_back(
            {lesson ? qs(lesson->title) : comment(0), lesson ? qs(lesson->text) : comment(1), std::move(pipeline)});
    }
    return items;
}

} // namespace

const std::vector<BundledPipeline>& lessons() {
    static const std::vector<BundledPipeline> items = itemsIn(QDir(":/lessons"));
    return items;
}

const std::vector<BundledPipeline>& examplePipelines() {
    static const std::vector<BundledPipeline> items = itemsIn(QDir(":/examples"));
    return items;
}

bool wasSolved(const QString& title) {
    return preference(solvedKey).toStringList().contains(title);
}

void rememberSolved(const QString& title) {
    updatePreference(solvedKey,
                     [title](QStringList solved) { return solved.contains(title) ? solved : solved << title; });
}

} // namespace shapescope::ui
