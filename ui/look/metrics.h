#pragma once

#include <QCache>
#include <QFont>

// Shaping text is most of the work of laying the window out, and an edit leaves most texts as they were.

namespace shapescope::ui {

/// What `measure` gives, which must depend on the other arguments alone. Each caller has a cache of its own.
template <typename Measure>
auto cachedMeasure(const QString& text, const QFont& font, QList<int> numbers, const Measure& measure) {
    using Result = decltype(measure());
    thread_local QCache<std::pair<QString, QList<int>>, Result> results(4'000);
    numbers << font.pixelSize() << font.weight() << font.italic() << font.styleHint();
    if (const Result* known = results.object({text, numbers}))
        return *known;
    const Result result = measure();
    results.insert({text, numbers}, new Result(result));
    return result;
}

int widthOf(const QString& text, const QFont& font);
QString elided(const QString& text, const QFont& font, int width);
/// It may break after a bracket or a dot, and so need not within a name.
QString breakableCode(QString text);
/// Lines that may break within code. The last is elided if more would be needed.
QStringList wrapped(QString text, const QFont& font, int width, int mostLines);

} // namespace shapescope::ui
