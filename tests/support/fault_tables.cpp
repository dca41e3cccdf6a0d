#include "tests/support/fault_tables.h"

#include "core/base/files.h"

#include <QDir>

namespace shapescope::testing {
namespace {

constexpr const char* tableFolder = SHAPESCOPE_SOURCE_DIR "/tests/core/checks/";

QString tableText(const QString& name) {
    return QString::fromStdString(readFile(tableFolder + name.toStdString()));
}

FaultCase caseOf(const QStringList& lines) {
    FaultCase parts{.name = lines.first()};
    for (const QString& line : lines.mid(1)) {
        if (line.startsWith("=> ") || !parts.expected.isEmpty()) {
            parts.expected << line;
            continue;
        }
        const bool isMarked = line[0] == '-' || line[0] == '+';
        if (line[0] != '+')
            parts.faulty << line.mid(isMarked);
        if (line[0] != '-')
            parts.corrected << line.mid(isMarked);
    }
    return parts;
}

} // namespace

QList<FaultCase> faultCases(const QString& folder) {
    QList<FaultCase> cases;
    for (const QString& table : QDir(tableFolder + folder).entryList({"*.txt"}))
        for (const QString& entry : tableText(folder + table).split("## ", Qt::SkipEmptyParts))
            cases << caseOf(entry.split('\n', Qt::SkipEmptyParts));
    return cases;
}

QString faultPrelude() {
    return tableText("prelude.py");
}

} // namespace shapescope::testing
