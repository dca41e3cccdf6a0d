#include "core/base/files.h"
#include "tests/ui/script_fixture.h"
#include "ui/editor/line_notes.h"
#include "ui/editor/script_editor.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/inspector.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QStandardPaths>
#include <QTest>
#include <QTextBrowser>

using namespace shapescope;
using namespace shapescope::testing;
using namespace shapescope::ui;

namespace {

const QString importer = R"(import tensorflow as tf
from loading import load
ds = load().prefetch(1)
)";

const QString loading = R"(import tensorflow as tf
def load():
	ds = tf.data.Dataset.range(10)
	return ds.batch(4)
)";

QByteArray notebookWith(const QString& printed) {
    const auto code = [&](const QJsonArray& source) {
        return QJsonObject{
            {"cell_type", "code"},
            {"metadata", QJsonObject()},
            {"execution_count", 1},
            {"outputs", QJsonArray{QJsonObject{{"output_type", "stream"}, {"name", "stdout"}, {"text", printed}}}},
            {"source", source}};
    };
    const QJsonArray cells{
        code({"%matplotlib inline\n", "import tensorflow as tf"}),
        QJsonObject{{"cell_type", "markdown"}, {"metadata", QJsonObject()}, {"source", "Prose"}},
        code({"ds = tf.data.Dataset.range(10)\n", "ds = ds.batch(4)\n", "ds = ds.filter(lambda x: x > 2)"})};
    return QJsonDocument(
               QJsonObject{{"cells", cells}, {"metadata", QJsonObject()}, {"nbformat", 4}, {"nbformat_minor", 4}})
        .toJson();
}

} // namespace

/// Saving, reloading and recovering scripts, their modules and notebooks.
class ScriptFilesTest : public ScriptFixture {
    Q_OBJECT

private slots:
    void init() { m_user.emplace(); }
    void cleanup() {
        Theme::instance().setTextSize(100);
        m_user.reset();
    }

    void savesACopyAndAPipeline() {
        const QString file = open("a.py", chain);
        typeAtEnd("# more");
        m_user->chooseMenu("File/Save as pipeline…");
        m_user->chooseFile(path("stages"));
        VERIFY_SAYS(contentsOf(path("stages.toml")), "batch_size = 4");
        QVERIFY(isModified() && m_user->window().document().script());
        QCOMPARE(m_user->window().document().file(), file);

        m_user->press("Ctrl+Shift+S");
        m_user->chooseFile(path("b"));
        QCOMPARE(contentsOf(path("b.py")), chain + "# more");
        m_user->press("Ctrl+Z");
        m_user->press("Ctrl+S");
        QCOMPARE(contentsOf(path("b.py")), chain);
        QCOMPARE(contentsOf(file), chain);
    }

    void asksBeforeOverwritingAnotherProgramsChange() {
        const QString file = open("a.py", chain);
        typeAtEnd("# mine");
        writeFile(file.toStdString(), (chain + "# theirs").toStdString());
        m_user->press("Ctrl+S");
        m_user->click("Cancel");
        QCOMPARE(contentsOf(file), chain + "# theirs");
        QCOMPARE(editor().code(), chain + "# mine");
        m_user->press("Ctrl+S");
        m_user->click("Overwrite");
        QCOMPARE(contentsOf(file), chain + "# mine");

        QFile::remove(file);
        QTRY_VERIFY_WITH_TIMEOUT(isModified(), 60'000);
        m_user->press("Ctrl+S");
        QCOMPARE(contentsOf(file), chain + "# mine");
    }

    void aReadOnlyFileLosesNothing() {
        const QString file = open("a.py", chain);
        typeAtEnd("# mine");
        QFile::setPermissions(file, QFile::ReadOwner);
        // Permissions do not stop root.
        if (QFileInfo(file).isWritable())
            QVERIFY(QFile::remove(file) && QDir().mkdir(file));
        m_user->press("Ctrl+N");
        m_user->click("Save");
        VERIFY_SAYS(m_user->text(), "was not saved");
        m_user->click("Save as…");
        m_user->chooseFile(path("b.py"));
        QCOMPARE(contentsOf(path("b.py")), chain + "# mine");
        QCOMPARE(m_user->titles(), "");
    }

    void editsAndFollowsAModule() {
        const QString module = qs(m_user->scratch().write("loading.py", loading.toStdString()));
        const QString file = open("a.py", importer);
        writeFile(module.toStdString(), QString(loading).replace("10", "40").toStdString());
        QTRY_VERIFY_WITH_TIMEOUT(m_user->card(1).contains("40 records"), 60'000);
        m_user->clickCard(2);
        m_user->fill("batch_size", "5");
        VERIFY_SAYS(editor("loading.py").code(), "batch(5)");
        clickCode("range", "loading.py");
        QCOMPARE(m_user->window().document().selected(), 1);
        m_user->press("Ctrl+S");
        QCOMPARE(contentsOf(module), QString(loading).replace("10", "40").replace("(4)", "(5)"));
        QCOMPARE(contentsOf(file), importer);

        writeFile(module.toStdString(), loading.toStdString());
        QTRY_VERIFY_WITH_TIMEOUT(m_user->card(1).contains("10 records"), 60'000);
        QVERIFY(!isModified());
    }

    void aNotebookStaysOne() {
        const QString file = open("a.ipynb", notebookWith("first"));
        VERIFY_SAYS(m_user->text("Problems"), "cell 2, line 3");
        m_user->press("Ctrl+G");
        m_user->type("2:2");
        m_user->press("Return");
        QCOMPARE(editor().textCursor().block().text(), "ds = ds.batch(4)");
        const QString code = editor().code();
        m_user->press("Ctrl+A");
        m_user->press("Backspace");
        QCOMPARE(editor().code(), code);
        VERIFY_SAYS(m_user->text(), "Not done");

        m_user->click("Move Filter before Batch");
        writeFile(file.toStdString(), notebookWith("run again").toStdString());
        m_user->press("Ctrl+S");
        const QJsonArray cells = QJsonDocument::fromJson(contentsOf(file).toUtf8())["cells"].toArray();
        const QJsonArray before = QJsonDocument::fromJson(notebookWith("run again"))["cells"].toArray();
        QCOMPARE(cells[0], before[0]);
        QCOMPARE(cells[1], before[1]);
        QCOMPARE(cells[2][u"source"][2], "ds = ds.batch(4)");
    }

    void recoversAScriptAndItsModule() {
        const QString module = qs(m_user->scratch().write("loading.py", loading.toStdString()));
        const QString file = open("a.py", QString(importer).replace("\n", "\r\n"));
        typeAtEnd("# mine");
        m_user->clickCard(2);
        m_user->fill("batch_size", "5");
        const QDir copies(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery");
        const auto kept = [&] { return copies.entryInfoList({"*.ini"}).value(0).filePath(); };
        QTRY_VERIFY_WITH_TIMEOUT(!kept().isEmpty() && contentsOf(kept()).contains("batch(5)"), 60'000);
        QVERIFY(QFile::copy(kept(), copies.filePath("crashed.ini")));
        m_user->press("Ctrl+N");
        m_user->click("Discard");
        m_user->window().offerRecovery();
        m_user->settle();
        m_user->click("Restore it");
        QVERIFY(isModified());
        m_user->press("Ctrl+S");
        QCOMPARE(contentsOf(file), QString(importer).replace("\n", "\r\n") + "# mine");
        VERIFY_SAYS(contentsOf(module), "batch(5)");
    }

    void answersOutliveTheWindow() {
        const Scratch folder;
        const std::string asking =
            "import tensorflow as tf, other\nds = tf.data.Dataset.from_tensor_slices(other.rows())\n";
        const QString file = qs(folder.write("a.py", asking));
        m_user->open(file);
        m_user->fill("Answer for other.rows()", "tf.ones([6, 5])");
        m_user->press("Return");
        QVERIFY(!isModified());
        writeFile(file.toStdString(), asking + "ds = ds.batch(2)\n");
        QTRY_COMPARE_WITH_TIMEOUT(m_user->titles(), "Tensor slices, Batch", 60'000);

        m_user.emplace(true);
        m_user->open(file);
        VERIFY_SAYS(m_user->card(2), "float32 [?, 5]");
        m_user->open(qs(folder.write("b.py", asking)));
        QVERIFY(m_user->look("Answer for other.rows()"));
    }
};

QTEST_MAIN(ScriptFilesTest)
#include "script_files_test.moc"
