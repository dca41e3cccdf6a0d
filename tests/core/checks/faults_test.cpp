// Faulty scripts beside their corrected twins, their diagnostics and their repairs. README.md has the tables' format.

#include "core/base/text.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/repair.h"
#include "core/inspect/report_text.h"
#include "tests/support/fault_files.h"
#include "tests/support/fault_tables.h"

#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

/// The lines of the whole script.
QStringList withPrelude(const QStringList& lines) {
    return faultPrelude().split('\n') + lines + QStringList{""};
}

/// What the tables write after `=>`: the code, the best fix, and the lines that it takes out and puts in.
QStringList outcomeOf(const Diagnostic& diagnostic, const QStringList& before) {
    QStringList lines{"=> " + QString::fromStdString(std::string(diagnostic.code.name))};
    if (diagnostic.fixes.empty())
        return lines;
    lines << "fix: " + QString::fromStdString(diagnostic.fixes[0].title);
    const QStringList after = QString::fromStdString(std::get<Script>(diagnostic.fixes[0].result).text).split('\n');
    const auto [firstOld, firstNew] = std::ranges::mismatch(before, after);
    const auto [lastOld, lastNew] = std::mismatch(before.rbegin(), std::reverse_iterator(firstOld), after.rbegin(),
                                                  std::reverse_iterator(firstNew));
    for (QString line : QStringList(firstOld, lastOld.base()))
        lines << "< " + line.remove("  # cause");
    for (QString line : QStringList(firstNew, lastNew.base()))
        // The mark of a line that was removed stays behind, as any comment does.
        if (line.trimmed() != "# cause")
            lines << "> " + line.remove("  # cause");
    return lines;
}

} // namespace

class FaultsTest : public QObject {
    Q_OBJECT

    Report ran(const std::string& text, const RunOptions& options = {}) const {
        Report report = checkForRun(Script{"s.py", text, m_folder.folder()});
        if (!stopsBeforeRunning(report))
            report = run(std::move(report), options);
        std::erase_if(report.diagnostics, [](const Diagnostic& one) { return one.severity == Severity::Note; });
        return report;
    }

    Report ran(const QStringList& lines) const { return ran(lines.join('\n').toStdString()); }

    /// After the prelude.
    Report ranScript(const std::string& text, const RunOptions& options = {}) const {
        return ran(faultPrelude().toStdString() + text, options);
    }

    Report checked(const QStringList& lines) const {
        Report report = check(Script{"s.py", lines.join('\n').toStdString(), m_folder.folder()});
        std::erase_if(report.diagnostics, [](const Diagnostic& one) { return one.severity == Severity::Note; });
        return report;
    }

    static void addRows(const QList<FaultCase>& entries) {
        QTest::addColumn<QStringList>("faultyLines");
        QTest::addColumn<QStringList>("correctedLines");
        QTest::addColumn<QStringList>("expected");
        for (const FaultCase& entry : entries)
            QTest::newRow(qPrintable(entry.name))
                << withPrelude(entry.faulty) << withPrelude(entry.corrected) << entry.expected;
    }

    static void verifyFault(Report faulty, const QStringList& faultyLines, const QStringList& expected) {
        QVERIFY(!faulty.diagnostics.empty());
        Diagnostic& first = faulty.diagnostics[0];
        const auto isMarked = [&](int line) { return faultyLines.value(line - 1).endsWith("# cause"); };
        QVERIFY2(first.cause ? isMarked(first.cause->place.line)
                             : isMarked(first.place.span.line()) || isMarked(first.place.line),
                 reportText(faulty, {}).c_str());
        first.fixes = findFixes(planOf(faulty), faulty.analysis->diagnostics[0], {});
        const QStringList outcome = outcomeOf(first, faultyLines);
        QVERIFY2(outcome == expected, qPrintable("\n" + outcome.join('\n') + "\n"));
    }

private slots:
    void initTestCase() { writeFaultFiles(m_folder); }

    void cases_data() { addRows(faultCases()); }

    void cases() {
        QFETCH(QStringList, faultyLines);
        QFETCH(QStringList, correctedLines);
        QFETCH(QStringList, expected);
        const Report corrected = ran(correctedLines);
        QVERIFY2(corrected.diagnostics.empty(), reportText(corrected, {}).c_str());
        QVERIFY(corrected.elements > 0);
        if (faultyLines == correctedLines)
            return;

        verifyFault(ran(faultyLines), faultyLines, expected);
    }

    void graphs_data() { addRows(faultCases("graphs/")); }

    void graphs() {
        QFETCH(QStringList, faultyLines);
        QFETCH(QStringList, correctedLines);
        QFETCH(QStringList, expected);
        const Report corrected = checked(correctedLines);
        QVERIFY2(corrected.diagnostics.empty(), reportText(corrected, {}).c_str());
        if (faultyLines != correctedLines)
            verifyFault(checked(faultyLines), faultyLines, expected);
    }

    void saysWhetherAGraphWasChecked() {
        const auto coverageOf = [&](const QString& ending) {
            return checked(withPrelude({"x = tf.placeholder(tf.float32, [None, 3])", "y = tf.layers.dense(x, 1)",
                                        "sess = tf.Session()", ending}))
                .coverage;
        };
        const Coverage trained =
            coverageOf("for i in range(100000): print('%g' % sess.run(y, {x: np.ones((2, 3))})[0, 0])");
        QVERIFY2(trained.isComplete() && trained.models == 1, trained.text().c_str());
        for (const char* ending :
             {"pass", "sess.run(y, {x: os.unknown()})", "sess.run(tf.unknown(y), {x: [[1, 2, 3]]})"}) {
            const Coverage coverage = coverageOf(ending);
            QCOMPARE(coverage.models, 0);
            QVERIFY(coverage.unchecked.at(0).kind == Unchecked::Kind::Model);
        }
        QVERIFY(!coverageOf("for i in range(99):\n  sess.run(y, {x: [[1, 2, 3]]})\n  if i == 50: sess.run(y)")
                     .isComplete());
    }

    void showsBothClashingRecordsAndTheChoices() {
        Report report = ranScript("ds = files().map(lambda p: tf.io.decode_png(tf.io.read_file(p), 3)).batch(4)");
        addFixes(report, {});
        const Diagnostic& error = report.diagnostics.at(0);
        QCOMPARE(error.witnesses.size(), 2U);
        QCOMPARE(error.witnesses[0].components.at(0).shape(), Shape({24, 36, 3}));
        QVERIFY(error.witnesses[1].records.at(0).text().ends_with("photos/bottle/1.png"));
        QCOMPARE(error.shapeCounts.size(), 6U);
        QCOMPARE(error.shapeCounts[0].second, 4);
        QCOMPARE(error.fixes.size(), 3U);
        QVERIFY(error.fixes[0].title.starts_with("Resize") && error.fixes[1].title.starts_with("Pad"));
        QCOMPARE(error.fixes[2].title, "Make ragged batches");
    }

    void listsAllBadRecords() {
        m_folder.write("some_bad.txt", "1\nx\n3\n4\n5\n6\ny\n8\n9\n10\n");
        const std::string script = "ds = tf.data.TextLineDataset('some_bad.txt').map(tf.strings.to_number)";
        const Report scanned = ranScript(script, {.scansAll = true});
        QCOMPARE(scanned.elements, 8);
        const Diagnostic dropped =
            run(checkForRun(
                    Script{"s.py", "import tensorflow as tf\n" + script + ".ignore_errors()", m_folder.folder()}),
                {})
                .diagnostics.at(0);
        QCOMPARE(dropped.code.name, "errors-ignored");
        for (const Diagnostic& diagnostic : {scanned.diagnostics.at(0), dropped}) {
            QCOMPARE(diagnostic.badCount, 2);
            QCOMPARE(diagnostic.badRecords.at(0).text(), "line 2 of some_bad.txt");
            QCOMPARE(diagnostic.badRecords.at(1).text(), "line 7 of some_bad.txt");
        }
    }

    void foreseesTheShortLastBatch() {
        const std::string script = "import tensorflow as tf\n"
                                   "ds = tf.data.Dataset.range(100003).batch(10).map(lambda x: tf.reshape(x, [10, 1]))";
        const Diagnostic certain = check(Script{"s.py", script}).diagnostics.at(0);
        QVERIFY(certain.foreseen && certain.severity == Severity::Error);
        QCOMPARE(certain.cause.value().place.stage, 2);
        QCOMPARE(check(Script{"s.py", script + ".take(2000)"}).count(Severity::Error), 0);
    }

    void theGlobalSeedKeepsDrawsInStep() {
        const std::string flips = "ds = Dataset.from_tensor_slices((images, images[..., :1] // 64))\n"
                                  "ds = ds.map(lambda x, m: (tf.image.random_flip_left_right(x), m))\n"
                                  "ds = ds.map(lambda x, m: (x, tf.image.random_flip_left_right(m)))";
        QCOMPARE(ranScript(flips).diagnostics.at(0).code.name, "random-pair-differs");
        QCOMPARE(ranScript("tf.random.set_seed(1)\n" + flips).diagnostics.size(), 0U);
    }

    void doubtsLabelsAndLossesThatUnknownCodeMayChange() {
        const std::string model = "import other\n"
                                  "y = np.arange(6)\n"
                                  "model = tf.keras.Sequential([tf.keras.layers.Dense(2, activation='softmax')])\n"
                                  "model.compile(loss='sparse_categorical_crossentropy')\n";
        const auto errorsAfter = [&](const std::string& line) {
            return ranScript(model + line + "\nmodel.fit(np.ones((6, 2)), y)").count(Severity::Error);
        };
        QCOMPARE(errorsAfter("pass"), 1);
        QCOMPARE(errorsAfter("other.renumber(y)"), 0);
        QCOMPARE(errorsAfter("y %= 2\nif other.flag: model.compile(loss='categorical_crossentropy')"), 0);
    }

    void aCommentSilencesAWarning() {
        const std::string script = "ds = pairs().batch(10).shuffle(10)";
        QCOMPARE(ranScript(script).diagnostics.size(), 1U);
        QCOMPARE(ranScript(script + "  # shapescope: silence shuffle-after-batch").diagnostics.size(), 0U);
    }

private:
    Scratch m_folder;
};

QTEST_GUILESS_MAIN(FaultsTest)
#include "faults_test.moc"
