#include "core/base/files.h"
#include "tests/ui/script_fixture.h"
#include "ui/editor/line_notes.h"
#include "ui/editor/script_editor.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/inspector.h"

#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QStandardPaths>
#include <QTest>
#include <QTextBrowser>

using namespace shapescope;
using namespace shapescope::testing;
using namespace shapescope::ui;

/// A script is opened and mended, and stays its author's.
class ScriptTest : public ScriptFixture {
    Q_OBJECT

private slots:
    void init() { m_user.emplace(); }
    void cleanup() {
        Theme::instance().setTextSize(100);
        m_user.reset();
    }

    void mendsCommentedCode_data() {
        QTest::addColumn<QString>("lineEnd");
        QTest::newRow("LF") << "\n";
        QTest::newRow("CRLF") << "\r\n";
    }
    void mendsCommentedCode() {
        QFETCH(const QString, lineEnd);
        const QString before = fixture("comments.py").replace("\n", lineEnd);
        const QString file = open("comments.py", before);
        VERIFY_SAYS(m_user->text("Problems"), "+\nds = ds.");
        QVERIFY(isWhollyShown(m_user->find("What Move Filter before Batch changes")));
        m_user->click("Move Filter before Batch");
        m_user->clickCard(m_user->cardTitled("Batch"));
        m_user->fill("BATCH", "10");
        VERIFY_SAYS(m_user->card(4), "32 → 4 batches");
        m_user->press("Ctrl+S");
        QVERIFY(!isModified());

        const QString after = contentsOf(file);
        QVERIFY(after.indexOf("ds.filter") < after.indexOf("ds.batch"));
        QStringList expected = QString(before).replace("BATCH = 16", "BATCH = 10").split('\n'),
                    saved = after.split('\n');
        expected.sort();
        saved.sort();
        QCOMPARE(saved, expected);
        while (m_user->window().document().history().canUndo())
            m_user->press("Ctrl+Z");
        m_user->press("Ctrl+S");
        QCOMPARE(contentsOf(file), before);
    }

    void mendsTraining() {
        const QString file = open("train.py", fixture("train.py"));
        m_user->press("F7");
        m_user->press("Space");
        // Those of the validation data, although the training data is shown.
        VERIFY_SAYS(m_user->text("Problems"), "The elements become (float32");
        m_user->press("Ctrl+.");
        QVERIFY(m_user->look("All clear"));
        m_user->clickCard(m_user->cardTitled("Shuffle"));
        m_user->fill("buffer_size", "100");
        m_user->click("Unsaved changes");
        VERIFY_SAYS(m_user->find<QTextBrowser>("Changes").toPlainText(), "shuffle(100)");
        m_user->click("Save");
        QCOMPARE(contentsOf(file), fixture("train.py")
                                       .replace("\"categorical", "\"sparse_categorical")
                                       .replace("skip(64)", "skip(64).map(scale)")
                                       .replace("shuffle(64)", "shuffle(100)"));
        QVERIFY(m_user->titles().endsWith("Loss"));
    }

    void mendsTheSharedScripts_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<int>("fixes");
        QTest::addColumn<QStringList>("replacements");
        const QString batch = "ds = ds.batch(BATCH)\n";
        QTest::newRow("comments") << "comments.py" << 1 << QStringList{batch, "", "classes\n", "classes\n" + batch};
        QTest::newRow("train") << "train.py" << 2
                               << QStringList{"\"categorical", "\"sparse_categorical", "y_val)).",
                                              "y_val)).map(prepare)."};
    }
    void mendsTheSharedScripts() {
        QFETCH(const QString, name);
        QFETCH(const int, fixes);
        QFETCH(const QStringList, replacements);
        const QString shared = SHAPESCOPE_SOURCE_DIR "/../shared/";
        if (!QFile::exists(shared + "views/" + name))
            QSKIP("The shared material is not here");
        QString text = contentsOf(shared + "views/" + name).replace("../data", shared + "data");
        const QString file = open(name, text);
        for (int i = 0; i < fixes; ++i)
            m_user->press("Ctrl+.");
        m_user->clickCard(m_user->cardTitled("Batch"));
        m_user->fill("BATCH", "16");
        QVERIFY(m_user->look("All clear"));
        m_user->press("Ctrl+S");
        for (int i = 0; i < replacements.size(); i += 2)
            text.replace(replacements[i], replacements[i + 1]);
        QCOMPARE(contentsOf(file), text.replace("BATCH = 32", "BATCH = 16"));
    }

    void theDiffOfAMoveShowsWhatItPasses() {
        open("a.py", "import tensorflow as tf\nds = tf.data.Dataset.range(9)\nds = ds.batch(4)\n"
                     "ds = ds.filter(lambda x: x > 2)\nprint(ds)\n");
        const QString diff = m_user->find<QLabel>("What Move Filter before Batch changes").text();
        QVERIFY(diff.contains("batch") && diff.contains("filter") && !diff.contains("range") &&
                !diff.contains("print"));
    }

    void cardsNameComponentsAsTheCodeDoes() {
        open("a.py", "import tensorflow as tf\nds = tf.data.Dataset.from_tensor_slices(([1.0], [2]))\n"
                     "ds = ds.map(lambda image, mask: (image / 2, mask))\n");
        for (const int stage : {1, 2})
            VERIFY_SAYS(m_user->card(stage), "image float32 []\nmask int32 []");
    }

    void aBrokenFileIsNamedAndReloadForgetsIt() {
        QVERIFY(QDir().mkpath(path("pictures")));
        QImage picture(4, 4, QImage::Format_RGB888);
        picture.fill(Qt::red);
        QVERIFY(picture.save(path("pictures/good.png")));
        m_user->scratch().write("pictures/broken.png", std::string(300, '\x01'));
        open("a.py", "import tensorflow as tf\nds = tf.data.Dataset.list_files('" + path("pictures/*") +
                         "', shuffle=False)\nds = ds.map(lambda f: tf.io.decode_png(tf.io.read_file(f)))\n");
        VERIFY_SAYS(m_user->text("Problems"), "broken.png.");
        QVERIFY(QFile::remove(path("pictures/broken.png")));
        m_user->chooseMenu("File/Reload");
        QVERIFY(m_user->look("All clear"));
        QVERIFY(!isModified());
    }

    void aFileAnswersOnlyWithWhatItHolds() {
        const QString table = qs(m_user->scratch().write("t.csv", "a,b\n1,2\n"));
        open("a.py", "import tensorflow as tf, pandas\n"
                     "ds = tf.data.Dataset.from_tensor_slices(pandas.read_csv('t.csv').values)\n");
        m_user->click("Choose a file");
        m_user->chooseFile(table);
        VERIFY_SAYS(m_user->text(), "does not answer the question");
        m_user->click("OK");
        QVERIFY(m_user->look("Answer for pandas.read_csv('t.csv').values"));
    }

    void everyEditIsAPatch() {
        open("a.py", chain);
        m_user->clickCard(2);
        m_user->press("Ctrl+B");
        VERIFY_SAYS(m_user->card(2), "bypassed");
        m_user->press("Ctrl+B");
        QCOMPARE(editor().code(), chain);
        m_user->drag(m_user->flow(), m_user->flow().placeOf(2).box.center(), m_user->flow().placeOf(3).below.center());
        QCOMPARE(m_user->titles(), "Range, Take, Skip, Batch");
        QCOMPARE(m_user->window().document().selected(), 3);
        m_user->press("Ctrl+X");
        QCOMPARE(m_user->titles(), "Range, Take, Batch");
        m_user->press("Ctrl+V");
        QCOMPARE(m_user->titles(), "Range, Take, Batch, Skip");
        m_user->press("Del");
        m_user->addStage("batch");
        m_user->type("2");
        VERIFY_SAYS(editor().code(), "batch(2)");
        QCOMPARE(m_user->titles(), "Range, Take, Batch, Batch");
    }

    void aRefusalGivesItsReason() {
        open("a.py", chain);
        m_user->fill("batch_size", "(2 +");
        VERIFY_SAYS(m_user->text("Selected stage"), "Not in the script yet");
        m_user->type(" 1)");
        QVERIFY(!m_user->text("Selected stage").contains("Not in the script"));
        VERIFY_SAYS(m_user->card(4), "3 batches");
        m_user->press("Ctrl+Z");
        QCOMPARE(editor().code(), chain);
        m_user->clickCard(1);
        m_user->press("Alt+Down");
        VERIFY_SAYS(m_user->text(), "Not done: Move Range. ");
        QVERIFY(!isModified());
    }

    void saveWaitsForWhatWasTyped() {
        const QString file = open("a.py", chain);
        m_user->click(m_user->find("batch_size"));
        m_user->press("Ctrl+A");
        QTest::keyClicks(&m_user->find("batch_size"), "128");
        m_user->press("Ctrl+S");
        QCOMPARE(contentsOf(file), QString(chain).replace("batch(4)", "batch(128)"));
    }

    void typingKeepsOddCharacters() {
        const QString odd = chain + "# a\u2028b\u2029c\u00a0d \U0001F42A\n";
        const QString file = open("a.py", odd);
        typeAtEnd("x = 1");
        m_user->press("Ctrl+S");
        QCOMPARE(contentsOf(file), odd + "x = 1");
    }

    void codeAndCardsFollowEachOther() {
        open("train.py", fixture("train.py"));
        QVERIFY(m_user->look<Inspector>() && m_user->look("Selected stage"));
        for (const auto& [word, stage] : {std::pair("skip", 6), std::pair("shuffle", 4), std::pair("tf.cast", 3)}) {
            clickCode(word);
            QCOMPARE(m_user->window().document().selected(), stage);
        }
        clickCode("Flatten");
        QCOMPARE(m_user->flow().selectedPart()->title, "Flatten");
        m_user->press("Down");
        QCOMPARE(m_user->flow().selectedPart()->title, "Dense");
        m_user->press("Ctrl+End");
        m_user->clickCard(1);
        QVERIFY(editor().viewport()->rect().contains(editor().cursorRect(editor().document()->find("rows ="))));

        VERIFY_SAYS(shapeAfter("val ="), "uint8 [?, 8, 8, 3]");
        VERIFY_SAYS(shapeAfter("Conv2D"), "[?, 6, 6, 4]");
        VERIFY_SAYS(shapeAfter("return"), "float32 [8, 8, 3]");
        m_user->chooseMenu("View/Shapes at the ends of lines");
        QCOMPARE(shapeAfter("Conv2D"), "");

        m_user->press("Ctrl+Shift+C");
        QVERIFY(!m_user->look<ScriptEditor>());
        m_user->showTab("Code");
        QVERIFY(m_user->look<ScriptEditor>());
    }

    void findsReplacesAndGoesToALine() {
        open("a.py", chain);
        m_user->press("Ctrl+H");
        m_user->type("DS");
        VERIFY_SAYS(m_user->text("Find and replace"), "1 of 5");
        m_user->press("Shift+F3");
        VERIFY_SAYS(m_user->text("Find and replace"), "5 of 5");
        m_user->fill("Replace with", "odds");
        m_user->click("Replace all");
        QCOMPARE(editor().code(), QString(chain).replace("ds", "odds"));
        m_user->click("Undo");
        QCOMPARE(editor().code(), chain);
        m_user->click("Match case");
        VERIFY_SAYS(m_user->text("Find and replace"), "No matches");

        m_user->press("Ctrl+G");
        m_user->type("99");
        m_user->press("Return");
        VERIFY_SAYS(m_user->text("Find and replace"), "No such line");
        m_user->fill("Go to line", "3");
        m_user->press("Return");
        QVERIFY(editor().hasFocus());
        QCOMPARE(m_user->window().document().selected(), 2);
    }

    void generatedCodeSaysWhatItImports() {
        open("a.py", "import tensorflow as tf\nimport pandas as pd\nds = "
                     "tf.data.Dataset.from_tensor_slices(pd.read_csv('a').values)\n");
        m_user->choose("Which code", "tf.data code");
        VERIFY_SAYS(m_user->text("Code"), "also imports pandas");
    }

    void largeTextClipsNoFix() {
        for (int step = 0; step < 3; ++step)
            m_user->press("Ctrl+=");
        open("train.py", fixture("train.py"));
        QCOMPARE(m_user->window().size(), QSize(1280, 720));
        for (const char* fix : {"Use sparse_categorical_crossentropy", "Apply the training data's map to it too"}) {
            const QAbstractButton& apply = m_user->findButton(fix);
            QVERIFY2(isWhollyShown(apply) && apply.height() >= apply.heightForWidth(apply.width()), fix);
            m_user->click(fix);
        }
    }

    void largeTextKeepsDialogsWithinTheWindow() {
        for (int step = 0; step < 3; ++step)
            m_user->press("Ctrl+=");
        for (const char* keys : {"Ctrl+L", "F1", "Ctrl+Shift+V", "Ctrl+O"}) {
            m_user->press(keys);
            QWidget& dialog = *m_user->find<QAbstractButton>().window();
            QVERIFY(&dialog != &m_user->window());
            QVERIFY2(dialog.width() < 1280 && dialog.height() < 720, keys);
            if (const auto* list = dialog.findChild<QListWidget*>())
                for (int row = 1; row < list->count(); ++row)
                    QVERIFY2(list->visualItemRect(list->item(row - 1)).bottom() <
                                 list->visualItemRect(list->item(row)).top(),
                             keys);
            dialog.close();
            m_user->settle();
        }
    }

    void namesAnOperatorInWords() {
        open("train.py", fixture("train.py").replace("\"categorical", "\"sparse_categorical"));
        VERIFY_SAYS(m_user->text("Problems"), "scaled by the division on line 16");
    }
};

QTEST_MAIN(ScriptTest)
#include "script_test.moc"
