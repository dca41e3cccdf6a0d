#include "tests/support/data_files.h"

#include "core/base/files.h"
#include "core/formats/image.h"
#include "core/pipeline/plan.h"
#include "core/pipeline/propose.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>

namespace shapescope::testing {

QString elementsOf(const Scratch& folder, const QString& file) {
    const Outcome outcome = runProgram(folder, {"run", file, "--json", "--show", "9"});
    if (outcome.status != 0)
        return outcome.out + outcome.errors;
    const QJsonValue report = outcome.json();
    const auto text = [](const QJsonArray& list) {
        return QJsonDocument(list).toJson(QJsonDocument::Compact).replace('"', "");
    };
    QStringList parts;
    for (const QJsonValue component : report["stages"].toArray().last()[u"components"].toArray()) {
        QJsonArray firsts;
        for (const QJsonValue sample : report["samples"].toArray())
            firsts.append(sample[parts.size()]["values"][0]);
        parts.append(QString("%1 %2 %3 = %4")
                         .arg(component["path"].toString(), component["dtype"].toString(),
                              text(component["shape"].toArray()), text(firsts))
                         .trimmed());
    }
    return QString("%1 of %2").arg(report["elements"].toInt()).arg(parts.join("; "));
}

QString elementsAsScript(const Scratch& folder, const QString& file) {
    const Outcome outcome = runProgram(folder, {"convert", file, "--output", "converted.py"});
    return outcome.status == 0 ? elementsOf(folder, "converted.py") : outcome.errors;
}

std::string classNamesOf(const std::string& path) {
    const Plan plan(proposePipeline(path), {});
    std::string names;
    if (const auto meaning = plan.stages().back().dataset.type().dataset->element.components.back().meaning;
        meaning && meaning->classNames)
        for (const std::string& name : *meaning->classNames)
            names += name + " ";
    return names;
}

void shell(const Scratch& folder, const QString& command) {
    QProcess process;
    process.setWorkingDirectory(QString::fromStdString(folder.folder()));
    process.start("sh", {"-c", command});
    QVERIFY(process.waitForFinished() && process.exitCode() == 0);
}

std::string greyImage(Index side, std::uint8_t shade) {
    return encodePng(filled({side, side, 3}, Tensor::scalar(shade)));
}

Reading readingOf(const Scratch& folder, const QString& file) {
    const Scratch written;
    const std::string output = written.path("rows.jsonl");
    const Outcome outcome = runProgram(folder, {"run", file, "--json", "--output", QString::fromStdString(output)});
    Reading reading{.said = outcome.errors};
    if (outcome.status == 0)
        reading.rows = QString::fromStdString(readFile(output)).trimmed().replace('"', '\'').replace('\n', ' ');
    for (const QJsonValue diagnostic : outcome.json()["diagnostics"].toArray())
        reading.said += QString("%1: %2. %3\n")
                            .arg(diagnostic["severity"].toString(), diagnostic["message"].toString(),
                                 diagnostic["help"].toString());
    return reading;
}

} // namespace shapescope::testing
