// The tables of faulty PyTorch scripts: all of them live where there is a PyTorch, and some from their recordings.

#include "core/base/files.h"
#include "core/checks/checks.h"
#include "core/inspect/explain.h"
#include "core/inspect/inspect.h"
#include "core/inspect/live.h"
#include "core/inspect/report_text.h"
#include "core/live/recording_reader.h"
#include "tests/support/fault_tables.h"
#include "tests/support/live_fixtures.h"
#include "tests/support/scratch.h"

#include <QFile>
#include <QProcess>
#include <QRegularExpression>
#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

Q_DECLARE_METATYPE(FaultCase)

namespace {

const QString tables = SHAPESCOPE_SOURCE_DIR "/tests/core/checks/torch/";

/// By name. The script is train.py, and follows the prelude.
std::map<QString, std::string> filesOf(const QStringList& lines) {
    std::map<QString, std::string> files{{"train.py", readFile((tables + "prelude.py").toStdString())}};
    QString name = "train.py";
    for (const QString& line : lines)
        if (line.startsWith("@ "))
            name = line.section(' ', 1);
        else
            files[name] += line.toStdString() + "\n";
    return files;
}

QString textOf(const Report& report) {
    QString text;
    for (const Diagnostic& diagnostic : report.diagnostics)
        text += QString::fromStdString(diagnosticText(diagnostic, "train.py", {}));
    return text;
}

/// As tests/recordings/renew_faults.py names it.
std::string fixtureOf(const FaultCase& entry, const char* version) {
    return ("faults/" + QString(entry.name).replace(QRegularExpression("\\W+"), "_") + version).toStdString();
}

bool isRecorded(const std::string& fixture) {
    return QFile::exists(QString::fromStdString(SHAPESCOPE_SOURCE_DIR "/tests/recordings/" + fixture + ".rec.gz"));
}

Report recordedReport(const QString& name) {
    const auto entries = faultCases("torch/");
    const FaultCase& entry = *std::ranges::find(entries, name, &FaultCase::name);
    const Script script{"/project/train.py", filesOf(entry.faulty).at("train.py")};
    return check(script, {.recording = live::readRecording(fixtureBytes(fixtureOf(entry, "")), script)});
}

/// The first diagnostic is the expected one, and blames a marked line.
void verifyVerdict(const Report& report, const FaultCase& entry) {
    QVERIFY(!report.diagnostics.empty());
    const Diagnostic& first = report.diagnostics[0];
    const QString verdict = QString::fromStdString(fmt::format("=> {} {}", nameOf(first.severity), first.code.name));
    QVERIFY2(verdict == entry.expected[0], qPrintable(textOf(report)));
    const Span& blamed = (first.cause ? first.cause->place : first.place).span;
    QVERIFY2(blamed && blamed.source->lineText(blamed.begin).ends_with("# cause"), qPrintable(textOf(report)));
    QVERIFY2(!textOf(report).contains("tf."), qPrintable(textOf(report)));
}

} // namespace

class TorchFaultsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        if (m_python.isEmpty())
            return;
        QProcess maker;
        maker.setWorkingDirectory(QString::fromStdString(m_data.folder()));
        maker.start(m_python, {"-B", tables + "make_data.py"});
        QVERIFY2(maker.waitForFinished(-1) && maker.exitCode() == 0, maker.readAllStandardError());
    }

    void recorded_data() {
        QTest::addColumn<FaultCase>("entry");
        QTest::addColumn<bool>("isFaulty");
        for (const FaultCase& entry : faultCases("torch/"))
            for (const bool isFaulty : {true, false})
                if (isRecorded(fixtureOf(entry, isFaulty ? "" : ".corrected")))
                    QTest::newRow(qPrintable(entry.name + (isFaulty ? "" : ", corrected"))) << entry << isFaulty;
    }

    void recorded() {
        QFETCH(FaultCase, entry);
        QFETCH(bool, isFaulty);
        const Script script{"/project/train.py", filesOf(isFaulty ? entry.faulty : entry.corrected).at("train.py")};
        const PlanOptions options{
            .recording = live::readRecording(fixtureBytes(fixtureOf(entry, isFaulty ? "" : ".corrected")), script)};
        const Report report = check(script, options);
        if (!isFaulty) {
            QCOMPARE(textOf(report), "");
            return;
        }
        verifyVerdict(report, entry);
        // Only a live run can try a fix, but the one that it finds must be among those that are proposed.
        const auto isExpected = [&](const auto& proposal) {
            return entry.expected[1].startsWith("fix: " + QString::fromStdString(proposal.title));
        };
        if (!QTest::currentTestFailed() && entry.expected.size() > 1)
            QVERIFY(std::ranges::any_of(checks::diagnose(Plan(script, options), {}).at(0).proposals, isExpected));
    }

    void theWitnessesAreTheRecordsThatPyTorchNames_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"photos never resized", "token lists of unequal length", "grey stray in folder"})
            QTest::newRow(name) << name;
    }

    void theWitnessesAreTheRecordsThatPyTorchNames() {
        QFETCH(QString, name);
        const Diagnostic error = recordedReport(name).diagnostics.at(0);
        QCOMPARE(error.witnesses.size(), 2);
        for (const Witness& witness : error.witnesses)
            QVERIFY2(error.message.find(specOf(witness.components.at(0)).shape.text()) != std::string::npos,
                     error.message.c_str());
    }

    void batchesThatFailToStackHaveNoFixedSize() {
        // The first two batches happen to stack, and the third holds the grey image.
        const Report report = recordedReport("grey stray in folder");
        QCOMPARE(report.stages.back().type->element.components.at(0).shape.text(), "[4, ?, 28, 28]");
    }

    void live_data() {
        if (m_python.isEmpty())
            QSKIP("SHAPESCOPE_TORCH_PYTHON names no Python");
        QTest::addColumn<FaultCase>("entry");
        for (const FaultCase& entry : faultCases("torch/"))
            QTest::newRow(qPrintable(entry.name)) << entry;
    }

    void live() {
        QFETCH(FaultCase, entry);
        const Scratch correct, faulty;
        QCOMPARE(textOf(looked(correct, filesOf(entry.corrected))), "");
        if (entry.expected.isEmpty())
            return;
        Report report = looked(faulty, filesOf(entry.faulty));
        addFixes(report, {});
        if (qEnvironmentVariableIsSet("SHAPESCOPE_VERBOSE"))
            qInfo().noquote() << textOf(report);
        verifyVerdict(report, entry);
        if (QTest::currentTestFailed())
            return;
        const std::vector<Fix>& fixes = report.diagnostics[0].fixes;
        QCOMPARE(fixes.empty() ? "" : "fix: " + QString::fromStdString(fixes[0].title), entry.expected.value(1));
        QVERIFY(fixes.empty() || fixes[0].effect.find("Another error") == std::string::npos);
    }

    void explained_data() {
        if (m_python.isEmpty())
            QSKIP("SHAPESCOPE_TORCH_PYTHON names no Python");
        QTest::addColumn<int>("index");
        for (int i = 0; i < std::ssize(torchExplanations()); ++i)
            QTest::newRow(std::string(torchExplanations()[i].code.name).c_str()) << i;
    }

    void explained() {
        QFETCH(int, index);
        const Explanation& explanation = torchExplanations()[index];
        const Scratch folder;
        const Report failing = looked(folder, {{"train.py", explanation.failing}});
        QVERIFY2(!failing.diagnostics.empty() && failing.diagnostics[0].code == explanation.code,
                 qPrintable(textOf(failing)));
        QCOMPARE(textOf(looked(folder, {{"train.py", explanation.corrected}})), "");
    }

private:
    Report looked(const Script& script) const { return check(script, m_session.optionsWith(m_session.run(script))); }

    Report looked(const Scratch& folder, const std::map<QString, std::string>& files) const {
        for (const auto& [name, text] : files)
            folder.write(name.toStdString(), text);
        return looked({folder.path("train.py"), files.at("train.py"), m_data.folder()});
    }

    QString m_python = qEnvironmentVariable("SHAPESCOPE_TORCH_PYTHON");
    Scratch m_data;
    LiveSession m_session{{.python = m_python.toStdString()}};
};

QTEST_GUILESS_MAIN(TorchFaultsTest)
#include "torch_faults_test.moc"
