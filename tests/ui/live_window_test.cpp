// Live runs in the window. PyTorch's side comes from recordings; the runs that are made need only a plain Python.
#include "tests/support/live_fixtures.h"
#include "tests/ui/driver.h"
#include "ui/base/core_text.h"
#include "ui/live/output_view.h"
#include "ui/views/images/image_grid.h"

#include <QListWidget>
#include <QSaveFile>
#include <QTest>

using namespace shapescope;
using namespace shapescope::ui;
using testing::Driver;

namespace {

const std::string writer = "import sys\nprint('gets', sys.argv[1:])\nopen('made.txt', 'w').close()\n";

/// As if its live run had just ended.
void openRecorded(Driver& driver, const std::string& name) {
    driver.open(qs(testing::fixtureScript(name).file));
    driver.window().inspection().live().adopt(
        {*driver.window().document().script(), {testing::fixtureRecording(name)}});
    driver.settle();
}

void openWithTorch(Driver& driver, const std::string& code) {
    driver.openText("train.py", "try:\n    import torch\nexcept ImportError:\n    pass\n" + code);
}

QAbstractButton& runButton(Driver& driver) {
    return *driver.find("Live run").findChild<QAbstractButton*>();
}

QString outputOf(Driver& driver) {
    return driver.window().findChild<QPlainTextEdit*>("output")->toPlainText();
}

} // namespace

class LiveWindowTest : public QObject {
    Q_OBJECT

private slots:
    void runsOnlyByTheButtonThatNamesThePython() {
        Driver driver;
        QVERIFY(!driver.look("Live run"));
        openWithTorch(driver, writer);
        LiveRuns& runs = driver.window().inspection().live();
        const QString python = qs(runs.settings().python);
        VERIFY_SAYS(driver.text("Live run"), python + " runs train.py");
        VERIFY_SAYS(driver.text("Live run"), "What it writes is thrown away, and it has no network");
        VERIFY_SAYS(runButton(driver).text(), python.section('/', -1));
        driver.press("F5");
        QVERIFY(!runs.wasAllowed());
        runs.setSettings(runs.settings(), driver.scratch().path(""));
        driver.click(runButton(driver));
        QTRY_COMPARE(outputOf(driver), "gets []\n");
        QVERIFY(!QFile::exists(qs(driver.scratch().path("made.txt"))));
    }

    void remembersTheArgumentsButNoLiftedLimit() {
        Driver driver;
        openWithTorch(driver, writer);
        driver.press("Ctrl+F5");
        driver.fill("Arguments", "--data \"my photos\"");
        driver.click("The script's");
        driver.click("Allow writes to your files; fixes are not tried then");
        VERIFY_SAYS(driver.text(), "It can change and delete them");
        driver.press("Return");
        QTRY_COMPARE(outputOf(driver), "gets ['--data', 'my photos']\n");
        QVERIFY(QFile::remove(qs(driver.scratch().path("made.txt"))));
        const LiveRuns& runs = driver.window().inspection().live();
        QVERIFY(!driver.window().document().contents().options().record);

        openWithTorch(driver, writer);
        QVERIFY(!runs.wasAllowed() && !runs.result() && !runs.settings().allowsWrites);
        VERIFY_SAYS(driver.text("Live run"),
                    "train.py --data \"my photos\" in " + QFileInfo(driver.window().document().file()).path());
    }

    void cancelEndsAScriptThatNeverDoes() {
        Driver driver;
        openWithTorch(driver, "import time\nprint('started', flush=True)\nwhile time.time():\n    time.sleep(0.1)\n");
        QTest::mouseClick(&runButton(driver), Qt::LeftButton);
        QTRY_COMPARE_WITH_TIMEOUT(outputOf(driver), "started\n", 60'000);
        driver.click("Cancel");
        QCOMPARE(driver.window().inspection().live().result()->run.ending.reason, LiveEnding::Reason::Cancelled);
        QVERIFY(!driver.look("All clear"));
    }

    void seesEachSaveOfAnEditorThatReplacesTheFile() {
        Driver driver;
        openWithTorch(driver, "");
        const Document& document = driver.window().document();
        // As the throwaway layer of a live run does.
        QFile held(document.file());
        QVERIFY(held.open(QIODevice::ReadOnly));
        for (const std::string text : {"import torch\nfirst = 1\n", "import torch\nsecond = 2\n"}) {
            QSaveFile saved(document.file());
            QVERIFY(saved.open(QIODevice::WriteOnly) && saved.write(text.c_str()) > 0 && saved.commit());
            QTRY_COMPARE(document.script()->text, text);
        }
        QVERIFY(!driver.window().inspection().live().wasAllowed());
    }

    void pythonThatIsNotThereIsNamedAndCannotRun() {
        Driver driver;
        openWithTorch(driver, "");
        driver.click("Options…");
        driver.fill("Python", "/no/such/python");
        VERIFY_SAYS(driver.text(), "/no/such/python");
        QVERIFY(!driver.findButton("Run live").isEnabled());
        QCOMPARE(withOptionNames("Give it longer with --time-limit"), "Give it longer with the option “Time limit”");
    }

    void outputIsShownAsATerminalLeavesIt() {
        OutputView view;
        view.add("<b>a</b>\r\n 10%\r\x1b[32m 50%");
        QTRY_COMPARE(view.toPlainText(), "<b>a</b>\n 50%");
        view.add("\x1b[0m\r100%\ndone");
        QTRY_COMPARE(view.toPlainText(), "<b>a</b>\n100%\ndone");
    }

    void flowShowsStagesModulesAndTheLoss() {
        Driver driver;
        openRecorded(driver, "train");
        VERIFY_SAYS(driver.titles(), "Blobs, Image.open, convert, Resize, GaussianBlur, ToTensor, Normalize");
        VERIFY_SAYS(driver.titles(), "model, Conv2d, Flatten, Linear, Loss");
        VERIFY_SAYS(driver.card(2), "PIL RGB [16, ?, 3]");
        VERIFY_SAYS(driver.text("Live run"), "on all 12 records");
        driver.clickCard(2);
        VERIFY_SAYS(driver.text("Code of the stage").remove(QChar(0x200B)), "Image.open(self.files[index])");
        VERIFY_SAYS(driver.text("Selected stage"), "blobs.py, line 17");
        QVERIFY(!driver.window().findChild<QAction*>("add")->isEnabled());
    }

    void tabsShowTheRecordedData() {
        Driver driver;
        openRecorded(driver, "train");
        QCOMPARE(driver.window().inspection().preview()->thumbnails.size(), 10);
        QVERIFY(driver.look<ImageGrid>());
        driver.showTab("Follow");
        VERIFY_SAYS(driver.text(), "What becomes of ");
        VERIFY_SAYS(driver.text(), "7 Normalize");
        VERIFY_SAYS(driver.text(), "In the 1st batch, at index 0");
        driver.showTab("Timing");
        VERIFY_SAYS(driver.text(), "5 GaussianBlur");
        QVERIFY(!driver.text().contains("TensorFlow") && !driver.text().contains("SequentialSampler"));
    }

    void badRecordsHaveTheirFilesNames() {
        Driver driver;
        openRecorded(driver, "broken.scan");
        driver.showTab("Bad records");
        const QListWidget& list = driver.find<QListWidget>("Bad records");
        QCOMPARE(list.count(), 2);
        VERIFY_SAYS(list.item(1)->text(), "red/3.png");
        VERIFY_SAYS(list.item(1)->text(), "UnidentifiedImageError");
    }

    void badRecordsListThoseOfAnotherShape() {
        Driver driver;
        openRecorded(driver, "odd.scan");
        driver.showTab("Bad records");
        VERIFY_SAYS(driver.find<QListWidget>("Bad records").item(1)->text(), "34:  ([3, 4], [])");
        VERIFY_SAYS(driver.text(), "4 records of another shape");
    }

    void editMarksTheResultsStaleUntilItIsUndone() {
        Driver driver;
        openRecorded(driver, "train");
        const Inspection& inspection = driver.window().inspection();
        Script edited = *driver.window().document().script();
        edited.text.insert(0, "# A remark\n");
        driver.window().document().edit("Type", edit::Replace{edited});
        driver.settle();
        VERIFY_SAYS(driver.text("Live run"), "The code has changed since the last live run");
        QVERIFY(driver.flow().cards().front().isStale);
        QVERIFY(!driver.look("All clear"));
        QVERIFY(!inspection.live().wasAllowed());
        driver.clickCard(4);
        QCOMPARE(inspection.preview()->stage, 4);
        driver.window().document().history().undo();
        driver.settle();
        QVERIFY(!inspection.isOutdated() && !driver.flow().cards().front().isStale);
    }
};

QTEST_MAIN(LiveWindowTest)
#include "live_window_test.moc"
