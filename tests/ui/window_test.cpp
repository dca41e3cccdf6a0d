#include "core/base/files.h"
#include "core/formats/npy.h"
#include "tests/support/web_server.h"
#include "tests/ui/driver.h"
#include "tests/ui/keras_scripts.h"
#include "ui/editor/code_editor.h"
#include "ui/look/text.h"

#include <QClipboard>
#include <QDir>
#include <QDropEvent>
#include <QMessageBox>
#include <QMimeData>
#include <QProcess>
#include <QProgressBar>
#include <QSplitter>
#include <QStandardPaths>
#include <QTest>
#include <QTimer>

using namespace shapescope;
using namespace shapescope::testing;
using namespace shapescope::ui;

namespace {

std::string numbers(int count) {
    return fmt::format("format = 1\n[[stage]]\nop = 'range'\nstop = {}\n", count);
}

const std::string brokenScript = R"(import tensorflow as tf
ds = tf.data.Dataset.range(10)
ds = ds.batch(4)
ds = ds.filter(lambda x: x > 2)
)";

} // namespace

/// The window as a whole: files, scripts, runs and exports.
class WindowTest : public QObject {
    Q_OBJECT

    QString path(const char* name) { return qs(m_user->scratch().path(name)); }

    std::optional<Driver> m_user;

private slots:
    void init() { m_user.emplace(); }
    void cleanup() { m_user.reset(); }

    void namesTheCauseOfABadFile_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        QTest::newRow("empty") << "test.bin"
                               << ""
                               << "empty";
        QTest::newRow("cut off") << "test.bin" << QString(4000, QChar(1)) << "cut off: record 1";
        QTest::newRow("malformed") << "a.toml"
                                   << "format = 1\n[[stage]]\nop = 'bach'\n"
                                   << "Line 3";
        QTest::newRow("markup") << "a.toml"
                                << "[[stage]]\nop = '<b>x</b>'\n"
                                << "'<b>x</b>'";
    }
    void namesTheCauseOfABadFile() {
        QFETCH(QString, name);
        QFETCH(QString, text);
        QFETCH(QString, cause);
        m_user->openText(name.toStdString(), text.toStdString());
        VERIFY_SAYS(m_user->text(), cause);
    }

    void opensADroppedFileAndARecentOne() {
        QMimeData dropped;
        dropped.setUrls({QUrl::fromLocalFile(qs(m_user->scratch().write("dropped.toml", numbers(7))))});
        QDragEnterEvent enter({400, 300}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QDropEvent drop({400, 300}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QApplication::sendEvent(&m_user->window(), &enter);
        QApplication::sendEvent(&m_user->window(), &drop);
        m_user->settle();
        VERIFY_SAYS(m_user->card(1), "7 records");

        m_user->press("Ctrl+N");
        QCOMPARE(m_user->titles(), "");
        VERIFY_SAYS(m_user->text("Selected stage"), "Add a source");
        m_user->chooseMenu("File/Open recent/dropped.toml");
        VERIFY_SAYS(m_user->card(1), "7 records");
    }

    void guardsUnsavedWork() {
        const QString file = m_user->openText("a.toml", numbers(7));
        m_user->addStage("batch");
        m_user->press("Ctrl+N");
        m_user->click("Cancel");
        QCOMPARE(m_user->titles(), "Range, Batch");
        m_user->press("Ctrl+N");
        m_user->click("Save");
        QCOMPARE(m_user->titles(), "");
        VERIFY_SAYS(qs(readFile(file.toStdString())), "batch_size");

        m_user->addStage("range");
        m_user->press("Ctrl+Q");
        QVERIFY(m_user->window().isVisible());
        QTest::mouseClick(&m_user->findButton("Discard"), Qt::LeftButton);
        QVERIFY(!m_user->window().isVisible());
    }

    void recoversWorkAfterACrash() {
        m_user->openText("a.toml", numbers(7));
        m_user->addStage("shuffle");
        const QDir copies(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery");
        QTRY_COMPARE_WITH_TIMEOUT(copies.entryList({"*.ini"}).size(), 1, 60'000);
        // What a crash leaves: the copy, with nobody to hold it.
        QVERIFY(QFile::copy(copies.entryInfoList({"*.ini"}).front().filePath(), copies.filePath("crashed.ini")));
        m_user.emplace();
        m_user->window().offerRecovery();
        m_user->settle();
        VERIFY_SAYS(m_user->text(), "unsaved work on a.toml");
        m_user->click("Restore it");
        QCOMPARE(m_user->titles(), "Range, Shuffle");
        QVERIFY(m_user->window().isWindowModified());
        m_user.reset();
        QCOMPARE(copies.entryList({"*.ini"}), QStringList());
    }

    void followsTheFileOnDisk() {
        const std::string file = m_user->openText("a.toml", numbers(7)).toStdString();
        writeFile(file, numbers(8));
        QTRY_VERIFY_WITH_TIMEOUT(m_user->card(1).contains("8 records"), 60'000);
        QVERIFY(!m_user->window().isWindowModified());

        m_user->addStage("batch");
        writeFile(file, numbers(9));
        QTRY_VERIFY_WITH_TIMEOUT(m_user->text().contains("changed on disk"), 60'000);
        QCOMPARE(m_user->titles(), "Range, Batch");
        m_user->click("Reload it");
        VERIFY_SAYS(m_user->card(1), "9 records");
        m_user->click("Undo");
        QCOMPARE(m_user->titles(), "Range, Batch");
    }

    void keptEditsStayUnsavedWhenUndone() {
        const std::string file = m_user->openText("a.toml", numbers(7)).toStdString();
        m_user->addStage("batch");
        writeFile(file, numbers(9));
        QTRY_VERIFY_WITH_TIMEOUT(m_user->text().contains("changed on disk"), 60'000);
        m_user->click("Keep my edits");
        m_user->click("Undo");
        QCOMPARE(m_user->titles(), "Range");
        QVERIFY(m_user->window().isWindowModified());
    }

    void remembersItsLook() {
        m_user->press("Ctrl+Shift+D");
        const int height = m_user->flow().placeOf(1).box.height();
        m_user->press("Ctrl+=");
        QVERIFY(m_user->flow().placeOf(1).box.height() > height);
        QVERIFY(m_user->flow().grab().toImage().pixelColor(2, 2).lightness() < 60);
        m_user->press("Ctrl+0");
        m_user->press("Ctrl+Shift+D");
        QVERIFY(m_user->flow().grab().toImage().pixelColor(2, 2).lightness() > 200);

        QWidget& handle = *m_user->window().centralWidget()->findChild<QSplitter*>()->handle(1);
        const int before = m_user->flow().width();
        m_user->drag(handle, handle.rect().center(), handle.rect().center() - QPoint(30, 0));
        const int width = m_user->flow().width();
        QVERIFY(width < before);
        m_user->window().close();
        m_user.emplace(true);
        QCOMPARE(m_user->flow().width(), width);
    }

    void aFixKeepsAScriptAScript() {
        const QString file = m_user->openText("input.py", brokenScript);
        QCOMPARE(m_user->titles(), "Range, Batch, Filter");
        QVERIFY(!m_user->findButton("Move Filter before Batch").accessibleDescription().isEmpty());
        m_user->click("Show the line");
        QCOMPARE(m_user->find<CodeEditor>("Script").textCursor().block().text(), "ds = ds.batch(4)");
        m_user->click(m_user->flow(), m_user->flow().placeOf(3).fixButton.center());
        QCOMPARE(m_user->titles(), "Range, Filter, Batch");
        VERIFY_SAYS(m_user->find<CodeEditor>("Script").toPlainText(), "x > 2)\nds = ds.batch(4)");

        m_user->clickCard(3);
        m_user->fill("batch_size", "2");
        VERIFY_SAYS(m_user->card(3), "7 → 4 batches");
        m_user->click("Save");
        VERIFY_SAYS(qs(readFile(file.toStdString())), "x > 2)\nds = ds.batch(2)\n");
        m_user->choose("Which code", "tf.data code");
        VERIFY_SAYS(m_user->find<CodeEditor>("tf.data code").toPlainText(), ".batch(2)");
    }

    void typingIsUndoneLineByLine() {
        const std::string code = "import tensorflow as tf\nds = tf.data.Dataset.from_tensors('a\u00a0b')\n";
        m_user->openText("input.py", code);
        m_user->click(m_user->find<CodeEditor>("Script"));
        m_user->press("Ctrl+End");
        m_user->type("# one");
        m_user->press("Return");
        m_user->type("# two");
        m_user->press("Ctrl+Z");
        QCOMPARE(m_user->find<CodeEditor>("Script").code(), qs(code) + "# one\n");
        m_user->press("Ctrl+Z");
        QVERIFY(!m_user->window().isWindowModified());
    }

    void exportingOverTheOpenScriptIsNoConflict() {
        const QString file = m_user->openText("input.py", brokenScript);
        m_user->click("Move Filter before Batch");
        writeFile(file.toStdString(), m_user->find<CodeEditor>("Script").code().toStdString());
        QTRY_VERIFY_WITH_TIMEOUT(!m_user->window().isWindowModified(), 60'000);
        QVERIFY(!m_user->text().contains("changed on disk"));
    }

    void forgetsAChosenPipelineThatIsGone() {
        const std::string second = "import tensorflow as tf\nb = tf.data.Dataset.range(5).take(2)\n";
        const QString file = m_user->openText("two.py", second + "a = tf.data.Dataset.range(3)\nc = a.skip(1)\n");
        m_user->choose("Pipeline", "a, line 3");
        writeFile(file.toStdString(), second);
        QTRY_COMPARE_WITH_TIMEOUT(m_user->titles(), "Range, Take", 60'000);
        m_user->settle();
        VERIFY_SAYS(m_user->text("Problems"), "No problems");
    }

    void recipesFollowComponentsThatChangePlaces() {
        const auto pipeline = [](const char* result) {
            return numbers(3) + fmt::format("[[stage]]\nop = 'map'\nmap_func = 'lambda i: {}'\n", result) +
                   "[[stage]]\nop = 'filter'\npredicate = 'lambda features: True'\n";
        };
        const QString file = m_user->openText("a.toml", pipeline("dict(a=tf.ragged.constant([[1]]), n=i)"));
        writeFile(file.toStdString(), pipeline("dict(n=i)"));
        QTRY_VERIFY_WITH_TIMEOUT(!m_user->card(2).contains("ragged"), 60'000);
        m_user->choose("Ready-made choices", "n is below");
        VERIFY_SAYS(m_user->card(3), "features[\"n\"] < 10");
    }

    void picksAmongPipelinesAndAsksForWhatIsMissing() {
        m_user->openText("two.py", R"(import tensorflow as tf
import somewhere
def train_input():
    return tf.data.Dataset.from_tensor_slices(somewhere.table()).batch(2)
test_ds = tf.data.Dataset.range(5)
)");
        QCOMPARE(m_user->titles(), "Range");
        m_user->choose("Pipeline", "train_input, line 3");
        m_user->fill("Answer for somewhere.table()", "tf.TensorSpec([None, 4], tf.float32)");
        m_user->press("Return");
        VERIFY_SAYS(m_user->flow().cards().back().spoken(), "float32 [?, 4]");
        QVERIFY(!m_user->look("Answer for somewhere.table()"));

        m_user->fill("Change somewhere.table()", "np.zeros([6, 5])");
        m_user->press("Return");
        VERIFY_SAYS(m_user->flow().cards().back().spoken(), "float64 [?, 5]");
        m_user->fill("Change somewhere.table()", "");
        m_user->press("Return");
        QVERIFY(m_user->look("Answer for somewhere.table()"));
    }

    void offersAScriptsModelAndItsDownload() {
        m_user->openText("train.py", R"(import tensorflow as tf
(x, y), _ = tf.keras.datasets.mnist.load_data()
ds = tf.data.Dataset.from_tensor_slices((x / 255.0, y)).batch(32)
model = tf.keras.Sequential([tf.keras.Input((28, 28, 1)), tf.keras.layers.Flatten(), tf.keras.layers.Dense(10)])
model.compile(optimizer='adam', loss='categorical_crossentropy')
)");
        VERIFY_SAYS(m_user->text(), "MNIST is not on this computer");
        VERIFY_SAYS(m_user->text("Problems"), "No problems found in the shapes");
        m_user->click("Download it");
        QVERIFY(m_user->findButton("Download MNIST").isEnabled());
        m_user->click("Close");
        m_user->click("Check a copy of this dataset against it");
        QCOMPARE(m_user->flow().cards().back().title, "Model expects");
        VERIFY_SAYS(m_user->text("Problems"), "one-hot");
    }

    void showsTheProblemsOfEveryDataset() {
        m_user->openText("two.py", brokenScript + "other = tf.data.Dataset.range(1, 4).map(tf.range).batch(2)\n"
                                                  "last = tf.data.Dataset.range(3)\n");
        QCOMPARE(m_user->window().inspection().report().count(Severity::Error), 2);
        for (const char* place : {"stage 3", "stage 6"})
            VERIFY_SAYS(m_user->text("Problems"), place);
    }

    void aLongProblemDoesNotHideTheNext() {
        m_user->openText("train.py", trainingScript("(6, 6, 1)", "categorical_crossentropy") +
                                         "other = tf.data.Dataset.range(9).batch(3).filter(lambda x: x > 2)\n");
        for (const char* message : {"needs one-hot labels", "must return one True or False"}) {
            const auto isShown = [&](const QLabel* line) {
                return line->text().contains(message) && line->visibleRegion().boundingRect() == line->rect();
            };
            QVERIFY2(std::ranges::any_of(m_user->find("Problems").findChildren<QLabel*>(), isShown), message);
        }
    }

    void followsAScriptOnDisk() {
        const std::string file = m_user->openText("input.py", brokenScript).toStdString();
        writeFile(file, brokenScript + "ds = ds.take(1)\n");
        QTRY_COMPARE_WITH_TIMEOUT(m_user->titles(), "Range, Batch, Filter, Take", 60'000);
        QVERIFY(!m_user->window().isWindowModified());
    }

    void everyControlHasAName() {
        m_user->click("All parameters");
        for (const QWidget* widget : m_user->window().findChildren<QWidget*>()) {
            const bool isPart = widget->focusProxy() || widget->parentWidget()->focusProxy() == widget;
            if (widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) && !isPart)
                QVERIFY2(!widget->accessibleName().isEmpty() || !widget->property("text").toString().isEmpty(),
                         widget->metaObject()->className());
        }
    }

    void readsPastedCode_data() {
        QTest::addColumn<QString>("code");
        QTest::newRow("indented") << "    ds = tf.data.Dataset.range(6)\r\n\r\n    ds = ds.batch(3)";
        QTest::newRow("fenced") << "```python\nds = tf.data.Dataset.range(6).batch(3)\n```";
        QTest::newRow("session") << ">>> ds = tf.data.Dataset.range(6).batch(\n...     3)\n>>> len(ds)\n2 batches";
    }
    void readsPastedCode() {
        QFETCH(QString, code);
        QApplication::clipboard()->setText(code);
        m_user->click("Paste tf.data code");
        m_user->click("Inspect");
        QCOMPARE(m_user->titles(), "Range, Batch");
        VERIFY_SAYS(m_user->card(2), "6 → 2 batches");
        VERIFY_SAYS(m_user->text("Problems"), "No problems");
    }

    void aFullRunCanBeCancelled() {
        m_user->openText("long.toml", "[[stage]]\nop = 'range'\nstop = 1_000_000_000_000\n");
        VERIFY_SAYS(m_user->text(), "Sample: the first");
        QTest::mouseClick(&m_user->findButton("Run all"), Qt::LeftButton);
        QTRY_VERIFY_WITH_TIMEOUT(m_user->text().contains(QRegularExpression("Running: [1-9].* of 1,000,000,000,000")),
                                 60'000);
        QVERIFY(m_user->look<QProgressBar>());
        m_user->click("Cancel");
        QVERIFY(!m_user->look<QProgressBar>());
        VERIFY_SAYS(m_user->text(), "Sample: the first");
    }

    void outlivesWhatNeverEnds_data() {
        QTest::addColumn<QString>("stage");
        QTest::addColumn<QString>("outcome");
        QTest::newRow("huge") << "map(lambda x: tf.zeros([10**6, 10**6]))"
                              << "limit-exceeded";
        QTest::newRow("no match") << "repeat().filter(lambda x: x < 0)"
                                  << "Sample: the first 0";
    }
    void outlivesWhatNeverEnds() {
        QFETCH(QString, stage);
        QFETCH(QString, outcome);
        m_user->openText("a.py", "import tensorflow as tf\nds = tf.data.Dataset.range(5)." + stage.toStdString());
        VERIFY_SAYS(m_user->text(), outcome);
        m_user->clickCard(1);
        m_user->addStage("take");
        VERIFY_SAYS(m_user->titles(), "Range, Take, ");
    }

    void outlivesADataFileThatIsCutShort() {
        const QString file = m_user->openText("test.bin", std::string(3074 * 50, '\x0b'));
        m_user->addStage("batch");
        QVERIFY(QFile::resize(file, 4000));
        m_user->press("F10");
        m_user->press("F5");
        m_user->fill("batch_size", "4");
        VERIFY_SAYS(m_user->text("Problems"), "cut off");
        QCOMPARE(m_user->titles(), "CIFAR, Batch");
    }

    void anExportThatStopsAtSomethingUnsupportedSaysSo() {
        m_user->openText(
            "a.toml",
            numbers(3) + "[[stage]]\nop = 'map'\n"
                         "map_func = 'lambda i: tf.nn.conv1d(tf.fill([1, 4, 1], float(i)), [[[1.0]]], 1, \"SAME\")'\n");
        m_user->press("Ctrl+E");
        m_user->click("Choose a name and export…");
        m_user->chooseFile(path("none"));
        VERIFY_SAYS(m_user->text(), "Nothing was written");
    }

    void refusesToExportWhatIsUncertain() {
        m_user->openText("a.py",
                         "import other\nx = np.ones(3)\nother.scale(x)\nds = tf.data.Dataset.from_tensors(x)\n");
        m_user->press("Ctrl+E");
        VERIFY_SAYS(m_user->text(), "The dataset depends on line 3");
    }

    void saysWhatAnAllClearCovers() {
        m_user->openText("a.py", "ds = tf.data.Dataset.range(3)\nmodel = tf.keras.Model()\n");
        VERIFY_SAYS(m_user->text("Problems"), "1 dataset checked; the model on line 2 was not");
        m_user->openText("b.py", brokenScript + "model = tf.keras.Model()\n");
        VERIFY_SAYS(m_user->text("Problems"), "the model on line 5 was not");
    }

    void exportsDataCodeAndTheFlow() {
        m_user->openText("a.toml", numbers(3) + "[[stage]]\nop = 'repeat'\n");
        m_user->press("Ctrl+E");
        VERIFY_SAYS(m_user->text(), "endless");
        m_user->fill("Number of elements", "5");
        m_user->click("Choose a name and export…");
        m_user->chooseFile(path("five"));
        VERIFY_SAYS(m_user->text(), "Wrote 5 elements");
        QCOMPARE(readNpz(path("five.npz").toStdString()).at(0).second.integers(), (std::vector<Index>{0, 1, 2, 0, 1}));
        m_user->choose("Format", "CIFAR binary (*.bin)");
        m_user->click("Choose a name and export…");
        m_user->chooseFile(path("five"));
        VERIFY_SAYS(m_user->text(), "Nothing was written");
        QVERIFY(!QFile::exists(path("five.bin")));
        m_user->click("Close");

        m_user->chooseMenu("File/Export/A tf.data script…");
        m_user->chooseFile(path("code"));
        VERIFY_SAYS(qs(readFile(path("code.py").toStdString())), "tf.data.Dataset.range(3)");
        for (const auto& [name, mark] :
             {std::pair("f.png", "PNG"), std::pair("f.svg", ">Repeat<"), std::pair("f.pdf", "%PDF")}) {
            m_user->chooseMenu("File/Export/An image of the flow…");
            m_user->chooseFile(path(name));
            QVERIFY2(readFile(path(name).toStdString()).find(mark) != std::string::npos, name);
        }
    }

    void doesNotPutGeneratedCodeOverItsScript() {
        const QString script = m_user->openText("train.py", brokenScript + "model = None\n");
        m_user->addStage("take");
        m_user->chooseMenu("File/Export/A tf.data script…");
        // The file dialog asks whether to replace the file, and waits for the answer.
        QTimer::singleShot(0, [] {
            qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->button(QMessageBox::Yes)->click();
        });
        m_user->chooseFile(script);
        VERIFY_SAYS(m_user->text(), "which is an input");
        QCOMPARE(readFile(script.toStdString()), brokenScript + "model = None\n");
    }

    void aFailedDownloadSaysWhereToGetTheFile() {
        const WebServer server([](const WebRequest&) { return WebServer::response("404 Not Found", "<html>"); });
        qputenv("SHAPESCOPE_MIRROR", server.address().c_str());
        m_user->click("Download CIFAR or MNIST");
        m_user->click("Download MNIST");
        VERIFY_SAYS(m_user->text(), "404");
        VERIFY_SAYS(m_user->text(), "train-images-idx3-ubyte.gz");
        QVERIFY(m_user->findButton("Download MNIST").isEnabled());
    }

    // Stays last: ThreadSanitizer ends a program that starts a thread after it has forked.
    void takesAScreenshotFromTheCommandLine() {
        const auto start = [this](const QStringList& arguments) {
            return QProcess::execute(SHAPESCOPE_BIN_DIR "/shapescope-gui",
                                     arguments + QStringList{"--screenshot", path("window.png")});
        };
        QCOMPARE(start({path("missing.bin")}), 2);
        const QString file = qs(m_user->scratch().write("a.toml", numbers(7)));
        QCOMPARE(start({file, "--stage", "2"}), 2);
        QVERIFY(!QFile::exists(path("window.png")));
        QCOMPARE(start({file, "--stage", "1"}), 0);
        QVERIFY(QImage(path("window.png")).width() >= 1280);
    }
};

QTEST_MAIN(WindowTest)
#include "window_test.moc"
