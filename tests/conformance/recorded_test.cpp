// Replays what TensorFlow did through the `shapescope` program. Arguments name areas or recordings; see README.md.
#include "tests/support/recording.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>
#include <QTest>
#include <QThreadPool>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

using namespace shapescope::testing;

namespace {

/// What differs from TensorFlow; empty if nothing does.
using Problem = QString;

QString text(const QJsonValue& value) {
    const QByteArray list = QJsonDocument(QJsonArray{value}).toJson(QJsonDocument::Compact);
    return QString::fromUtf8(list.sliced(1, list.size() - 2)).left(160);
}

/// The notation of oracle.py.
QString specText(const QJsonValue& components) {
    if (!components.isArray())
        return "no type";
    QStringList parts;
    for (const QJsonValue component : components.toArray()) {
        const QString kind = component["kind"].toString();
        QStringList sizes;
        for (const QJsonValue size : component["shape"].toArray())
            sizes.append(size.isNull() ? "?" : QString::number(size.toInteger()));
        const QString type = (kind == "dense" ? QString() : kind + "-") + component["dtype"].toString() + "[" +
                             (component["shape"].isArray() ? sizes.join(",") : "*") + "]";
        parts.append(component["path"].toString() + ":" + (kind == "dataset" ? kind : type));
    }
    parts.sort();
    return parts.join(" ");
}

QJsonObject lastWith(const QJsonValue& objects, const char* key, const QJsonValue& value) {
    QJsonObject found;
    for (const QJsonValue object : objects.toArray())
        if (object[key] == value)
            found = object.toObject();
    return found;
}

QJsonObject firstDiagnostic(const QJsonObject& report, const char* severity) {
    for (const QJsonValue diagnostic : report["diagnostics"].toArray())
        if (diagnostic["severity"] == severity)
            return diagnostic.toObject();
    return {};
}

Problem compareOutcome(const QJsonObject& want, const QJsonObject& report) {
    if (const QJsonObject gap = firstDiagnostic(report, "unsupported"); !gap.isEmpty())
        return QString("line %1: unsupported: %2").arg(text(gap["line"]), gap["message"].toString());
    const QJsonObject error = firstDiagnostic(report, "error");
    if (error["line"] == want["line"] && error.isEmpty() == (want["outcome"] == "ok"))
        return {};
    const QString theirs = want["outcome"] == "ok"
                               ? "no error"
                               : QString("a %1 at line %2: %3")
                                     .arg(want["outcome"].toString(), text(want["line"]), want["reason"].toString());
    if (error.isEmpty())
        return QString("line %1: no error; TensorFlow has %2").arg(text(want["line"]), theirs);
    return QString("line %1: error: %2; TensorFlow has %3")
        .arg(text(error["line"]), error["message"].toString(), theirs);
}

Problem compareSpecs(const QJsonObject& want, const QJsonObject& report) {
    const QJsonObject specs = want["specs"].toObject();
    QStringList lines = specs.keys();
    std::ranges::sort(lines, {}, [](const QString& line) { return line.toInt(); });
    for (const QString& line : lines) {
        const bool wasBuilt = want["outcome"] == "ok" || want["outcome"] == "run_error" || want["line"] != line.toInt();
        const QString got = specText(lastWith(report["stages"], "line", line.toInt()).value("components"));
        if (wasBuilt && got != specs[line].toString())
            return QString("line %1: spec %2; TensorFlow has %3").arg(line, got, specs[line].toString());
    }
    return {};
}

/// The relative error that rounding explains, given the dtype of the component at `path`.
double toleranceOf(const QJsonObject& report, const QString& path) {
    const QJsonValue components = report["stages"].toArray().last().toObject().value("components");
    const QString dtype = lastWith(components, "path", path).value("dtype").toString();
    if (dtype == "float16" || dtype == "bfloat16")
        return dtype == "float16" ? 4e-3 : 3e-2;
    return dtype.startsWith("float") ? 1e-4 : 0;
}

bool sameValue(const QJsonValue& want, const QJsonValue& got, double tolerance) {
    if (got.isBool())
        return want == static_cast<int>(got.toBool());
    if (tolerance == 0 || !want.isDouble() || !got.isDouble())
        return want == got;
    return std::abs(want.toDouble() - got.toDouble()) <= tolerance * std::max(0.1, std::abs(want.toDouble()));
}

Problem compareComponent(const QJsonArray& want, const QJsonObject& got, double tolerance, int valuesKept) {
    if (want[0] != got["shape"])
        return QString("shape %1; TensorFlow has %2").arg(text(got["shape"]), text(want[0]));
    if (want.size() == 1)
        return {};
    const QJsonArray all = got["values"].toArray();
    const QJsonArray wanted = want[1].toArray();
    QJsonArray kept;
    for (qsizetype index = 0; index < all.size(); index += (all.size() + valuesKept - 1) / valuesKept)
        kept.append(all[index]);
    if (kept.size() != wanted.size())
        return QString("values %1; TensorFlow has %2").arg(text(kept), text(wanted));
    for (qsizetype index = 0; index < kept.size(); ++index)
        if (!sameValue(wanted[index], kept.at(index), tolerance))
            return QString("value %1 is %2, not %3, in %4; TensorFlow has %5")
                .arg(QString::number(index), text(kept.at(index)), text(wanted[index]), text(kept), text(wanted));
    return {};
}

Problem compareElements(const QJsonObject& want, const QJsonObject& report, int valuesKept) {
    if (report["elements"] != want["elements"])
        return QString("%1 elements; TensorFlow has %2").arg(text(report["elements"]), text(want["elements"]));
    const QJsonArray samples = want["samples"].toArray();
    for (qsizetype index = 0; index < samples.size(); ++index) {
        const QJsonObject sample = samples[index].toObject();
        for (const QString& path : sample.keys()) {
            const QJsonObject got = lastWith(report["samples"][index], "path", path);
            const Problem problem =
                compareComponent(sample[path].toArray(), got, toleranceOf(report, path), valuesKept);
            if (!problem.isEmpty())
                return QString("element %1 '%2': %3").arg(QString::number(index), path, problem);
        }
    }
    return {};
}

Problem compareWithTensorFlow(const QJsonObject& want, const QJsonObject& report, int valuesKept) {
    if (Problem problem = compareOutcome(want, report); !problem.isEmpty())
        return problem;
    if (Problem problem = compareSpecs(want, report); !problem.isEmpty())
        return problem;
    return want["outcome"] == "ok" ? compareElements(want, report, valuesKept) : Problem();
}

/// For a case that states how the program departs from TensorFlow.
Problem compareWithStated(const QJsonObject& stated, const QJsonObject& report) {
    QJsonObject problem = firstDiagnostic(report, "error");
    if (problem.isEmpty())
        problem = firstDiagnostic(report, "unsupported");
    if (problem.value("code") != stated["reports"])
        return QString("reports %1; the case states %2").arg(text(problem.value("code")), text(stated));
    QJsonArray elements;
    for (const QJsonValue sample : report["samples"].toArray()) {
        QJsonArray values;
        for (const QJsonValue component : sample.toArray())
            for (const QJsonValue value : component["values"].toArray())
                values.append(value);
        elements.append(values);
    }
    if (stated.contains("gives") && (stated["gives"] != elements || report["elements"] != elements.size()))
        return QString("gives %1; the case states %2").arg(text(elements), text(stated["gives"]));
    return {};
}

Problem replay(const Recording& recording, size_t number) {
    const RecordedCase& recorded = recording.cases()[number];
    const QJsonObject& want = recorded.tensorflow;
    const std::string script =
        recording.folder().write(".scripts/" + std::to_string(number) + ".py", recorded.script.toStdString());
    // With no elements asked for, only an error of building is an error.
    const int limit = want["outcome"] == "build_error" && recorded.differs.isEmpty() ? 0 : recording.limit();
    QProcess program;
    program.setWorkingDirectory(QString::fromStdString(recording.folder().folder()));
    program.start(SHAPESCOPE_BIN_DIR "/shapescope",
                  {"run", QString::fromStdString(script), "--json", "--limit", QString::number(limit), "--show",
                   QString::number(recording.shown())});
    // A pipeline on which TensorFlow hangs, such as `unique` after an endless `repeat`, has no end here either.
    const bool mayHang = want["outcome"] == "no_answer";
    if (!program.waitForFinished(mayHang ? 3'000 : 60'000))
        return mayHang ? Problem() : "no report: " + program.errorString();
    const QJsonObject report = QJsonDocument::fromJson(program.readAllStandardOutput()).object();
    if (report.isEmpty() || program.exitStatus() == QProcess::CrashExit)
        return "no report: " + QString::fromUtf8(program.readAllStandardError()).simplified().left(200);

    // Where TensorFlow gives no answer or lacks a kernel for the dtype, the program only has to survive.
    if (want["outcome"] == "no_answer" || want["outcome"] == "no_kernel")
        return {};
    const Problem problem = compareWithTensorFlow(want, report, recording.valuesKept());
    if (recorded.differs.isEmpty())
        return problem;
    return problem.isEmpty() ? "is marked as differing, but agrees" : compareWithStated(recorded.differs, report);
}

} // namespace

class RecordedTest : public QObject {
    Q_OBJECT

public:
    explicit RecordedTest(QStringList paths) : m_paths(std::move(paths)) {}

private slots:
    void agreesWithTensorFlow_data() {
        QTest::addColumn<QString>("path");
        for (const QString& path : m_paths)
            QTest::newRow(qPrintable(QFileInfo(path).baseName())) << path;
    }

    void agreesWithTensorFlow() {
        QFETCH(QString, path);
        const Recording recording(path);
        const std::vector<RecordedCase>& cases = recording.cases();
        QVERIFY2(!cases.empty(), qPrintable("no cases in " + path));

        std::vector<Problem> problems(cases.size());
        QThreadPool pool;
        for (size_t number = 0; number < cases.size(); ++number)
            pool.start([&, number] { problems[number] = replay(recording, number); });
        pool.waitForDone();

        int disagreements = 0;
        for (size_t number = 0; number < cases.size(); ++number) {
            if (problems[number].isEmpty())
                continue;
            ++disagreements;
            std::printf("DIFFERS %s\n    %s\n", qUtf8Printable(cases[number].name),
                        qUtf8Printable(problems[number].replace('\n', ' ')));
        }
        QVERIFY2(disagreements == 0, qPrintable(QString("%1 of %2 cases differ").arg(disagreements).arg(cases.size())));
    }

private:
    QStringList m_paths;
};

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    QStringList paths;
    for (const QString& name : QCoreApplication::arguments().mid(1))
        paths.append(name.endsWith(".jsonl") ? name
                                             : SHAPESCOPE_SOURCE_DIR "/tests/conformance/tables/" + name + ".jsonl");
    RecordedTest test(paths.isEmpty() ? Recording::committed() : paths);
    return QTest::qExec(&test, 1, argv);
}

#include "recorded_test.moc"
