#include "tests/support/program.h"

#include <QJsonDocument>
#include <QProcess>

namespace shapescope::testing {

QJsonObject Outcome::json() const {
    return QJsonDocument::fromJson(out.toUtf8()).object();
}

Outcome runProgram(const Scratch& folder, const QStringList& arguments) {
    QProcess program;
    program.setWorkingDirectory(QString::fromStdString(folder.folder()));
    program.start(SHAPESCOPE_BIN_DIR "/shapescope", arguments);
    const bool ended = program.waitForFinished(120'000) && program.exitStatus() == QProcess::NormalExit;
    return {ended ? program.exitCode() : -1, QString::fromUtf8(program.readAllStandardOutput()),
            QString::fromUtf8(program.readAllStandardError())};
}

} // namespace shapescope::testing
