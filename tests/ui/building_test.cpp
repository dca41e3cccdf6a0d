#include "tests/ui/driver.h"
#include "ui/document/commands.h"
#include "ui/editor/code_editor.h"
#include "ui/flow/palette/entries.h"

#include <QClipboard>
#include <QComboBox>
#include <QListWidget>
#include <QTest>
#include <QTextDocumentFragment>
#include <QToolTip>

using namespace shapescope;
using namespace shapescope::testing;
using namespace shapescope::ui;

/// Building a pipeline: the palette, the cards, the forms and the editor.
class BuildingTest : public QObject {
    Q_OBJECT

    QString firstOffers(int count) {
        auto& list = m_user->find<QListWidget>();
        QStringList titles;
        for (int row = 0; row < std::min(count, list.count()); ++row)
            titles << list.item(row)->text();
        return titles.join(", ");
    }

    QString tipAt(QWidget& widget, const QPoint& point) {
        QHelpEvent event(QEvent::ToolTip, point, widget.mapToGlobal(point));
        QApplication::sendEvent(&widget, &event);
        m_user->settle();
        return QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText();
    }

    QString tipOver(CodeEditor& editor, const QString& word) {
        QTextCursor cursor(editor.document());
        cursor.setPosition(static_cast<int>(editor.toPlainText().lastIndexOf(word)));
        return tipAt(*editor.viewport(), editor.cursorRect(cursor).center() + QPoint(4, 0));
    }

    std::optional<Driver> m_user;

private slots:
    void init() {
        m_user.emplace();
        m_user->openText("start.toml", "[[stage]]\nop = 'sample'\n[[stage]]\nop = 'take'\ncount = 20\n");
    }
    void cleanup() { m_user.reset(); }

    void thePaletteOffersWhatFitsAndInsertsAnywhere() {
        m_user->press("Ctrl+K");
        QCOMPARE(firstOffers(5), "Fits here, Map, Filter, Batch, Shuffle");
        m_user->press("Down");
        m_user->press("Down");
        m_user->press("Return");
        m_user->click(m_user->flow(), m_user->flow().appendButton().center());
        QCOMPARE(firstOffers(4), "Fits here, Map, Filter, Unbatch");
        m_user->type("padded_b");
        QCOMPARE(firstOffers(1), "Padded batch");
        m_user->type("zzz");
        m_user->press("Return");
        m_user->press("Esc");
        m_user->click(m_user->flow(), m_user->flow().placeOf(1).insertButton().center());
        m_user->type("skip");
        m_user->press("Return");
        QCOMPARE(m_user->titles(), "Drawn sample, Skip, Take, Batch");
    }

    void everythingWorksByKeyboard() {
        m_user->press("Ctrl+K");
        m_user->type("batch");
        m_user->press("Return");
        m_user->press("Return");
        m_user->type("8");
        m_user->press("Down");
        VERIFY_SAYS(m_user->card(3), "batch_size=7");
        m_user->press("F6");
        m_user->press("?");
        m_user->press("?");
        VERIFY_SAYS(m_user->text("Why a size is unknown"), "axis 0 of label");
        m_user->press("Alt+Up");
        QCOMPARE(m_user->titles(), "Drawn sample, Batch, Take");
        m_user->press("Ctrl+D");
        VERIFY_SAYS(m_user->card(3), "label int64 [?, ?]");
        m_user->press("Ctrl+B");
        VERIFY_SAYS(m_user->card(3), "bypassed");
        m_user->press("Del");
        m_user->press("Ctrl+X");
        QCOMPARE(m_user->titles(), "Drawn sample, Batch");
        m_user->press("Home");
        m_user->press("Ctrl+V");
        QCOMPARE(m_user->titles(), "Drawn sample, Take, Batch");
        VERIFY_SAYS(m_user->flow().accessibleDescription(), "count=20");
    }

    void typingIsOneUndoStepAndNotesStayText() {
        m_user->fill("Note", "<b>twenty</b> & no more");
        VERIFY_SAYS(tipAt(m_user->flow(), m_user->flow().placeOf(2).box.center()), "<b>twenty</b> & no more");
        m_user->fill("count", "123");
        m_user->press("Ctrl+Z");
        VERIFY_SAYS(m_user->card(2), "count=20\n<b>twenty</b>");
        m_user->press("Ctrl+Z");
        QVERIFY(!m_user->window().isWindowModified());
    }

    void aSecondSourceIsASideLane() {
        m_user->addStage("range");
        m_user->addStage("");
        QCOMPARE(m_user->titles(), "Drawn sample, Take, Range, Zip");
        const FlowView& flow = m_user->flow();
        QVERIFY(flow.placeOf(3).box.left() > flow.placeOf(2).railX());
        QCOMPARE(flow.placeOf(4).box.left(), flow.placeOf(2).box.left());
        QCOMPARE(flow.cards()[3].components.size(), 3);
        m_user->choose("input 2", "2 Take");
        QCOMPARE(flow.cards()[3].components.size(), 4);
        m_user->clickCard(3);
        m_user->chooseMenu("Stage/Make it the output");
        VERIFY_SAYS(m_user->card(3), "output");
    }

    void everyChoiceWorksOnEveryKindOfElement_data() {
        QTest::addColumn<QString>("function");
        QTest::addColumn<bool>("isBatched");
        QTest::newRow("pair") << "lambda a, b: (a, b)" << false;
        QTest::newRow("batched dict") << "lambda a, b: {'my image': a, 'label': b}" << true;
        QTest::newRow("nested") << "lambda a, b: ({'words': 'a b', 'row': tf.ones([3])}, b)" << false;
    }
    void everyChoiceWorksOnEveryKindOfElement() {
        QFETCH(QString, function);
        QFETCH(bool, isBatched);
        m_user->addStage("map");
        m_user->fill("map_func", function);
        if (isBatched)
            m_user->addStage("batch");
        for (const QString& stage : isBatched ? QStringList{"map"} : QStringList{"map", "filter"}) {
            m_user->addStage(stage);
            const auto& choices = m_user->find<QComboBox>("Ready-made choices");
            QVERIFY(choices.count() > 3);
            for (int i = choices.count() - 1; i >= 0; --i) {
                const QString choice = choices.itemText(i);
                if (choice.startsWith("Load the image"))
                    continue;
                m_user->choose("Ready-made choices", choice);
                QCOMPARE(choices.currentText(), choice);
                QVERIFY2(m_user->window().inspection().report().count(Severity::Error) == 0 &&
                             m_user->window().inspection().canRunAll(),
                         qUtf8Printable(choice + ": " + m_user->text("Problems")));
            }
        }
    }

    void optionsWriteTheCode() {
        m_user->addStage("pad image");
        m_user->fill("border", "10");
        VERIFY_SAYS(m_user->card(3), "[[10, 10], [10, 10], [0, 0]]");
        VERIFY_SAYS(m_user->card(3), "[52, 52, 3]");
        m_user->fill("map_func", "lambda image, label: image");
        QCOMPARE(m_user->find<QComboBox>("Ready-made choices").currentIndex(), -1);
        QVERIFY(!m_user->look("border"));
    }

    void theEditorCompletesHelpsAndUnderlines() {
        m_user->addStage("map");
        auto& editor = m_user->find<CodeEditor>("map_func");
        m_user->fill("map_func", "lambda image, label: tf.resh");
        m_user->press("Return");
        m_user->type("(image, ");
        QCOMPARE(editor.toPlainText(), "lambda image, label: tf.reshape(image, ");
        VERIFY_SAYS(m_user->text("Selected stage"), "tf.reshape(tensor, shape, name=None)");
        VERIFY_SAYS(m_user->text("Selected stage"), "never closed");
        VERIFY_SAYS(m_user->text("Problems"), "syntax-error");
        m_user->type("[7, 7])");
        QCOMPARE(editor.extraSelections().value(0).cursor.selectedText(), "tf.reshape(image, [7, 7])");
        m_user->click("Explain");
        VERIFY_SAYS(m_user->find("Search the explanations").property("text").toString(), "reshape-mismatch");
    }

    void pointingAtAnExpressionShowsItsTypeAndValue() {
        m_user->addStage("map");
        m_user->fill("map_func", "lambda image, label: tf.shape(image)[0] * 3 + 0 * tf.size(label)");
        auto& editor = m_user->find<CodeEditor>("map_func");
        VERIFY_SAYS(tipOver(editor, "image"), "uint8 [32, 32, 3]");
        VERIFY_SAYS(tipOver(editor, "image, label:"), "uint8 [32, 32, 3]");
        VERIFY_SAYS(tipOver(editor, "shape"), "int32 [3]");
        VERIFY_SAYS(tipOver(editor, "* 3"), "96");
        QVERIFY(tipOver(editor, "label").contains(QRegularExpression(R"(\n\d+ [a-z]+$)")));
    }

    void aModelIsCheckedAndAFixShowsItsEffect() {
        m_user->addStage("scale");
        m_user->addStage("batch");
        m_user->addStage("model");
        VERIFY_SAYS(m_user->card(5), "input_shape=[None, 32, 32, 3]");
        VERIFY_SAYS(m_user->card(5), "num_classes=24");
        QCOMPARE(m_user->window().inspection().report().count(Severity::Error), 0);
        m_user->choose("loss", "categorical_crossentropy");
        VERIFY_SAYS(m_user->text("Problems"), "one-hot");
        VERIFY_SAYS(m_user->text("Problems").replace(QChar::Nbsp, ' '), "[?, 24]");
        m_user->press("Ctrl+.");
        VERIFY_SAYS(m_user->flow().cards().back().spoken(), "float32 [?, 24]");
        m_user->press("Ctrl+Z");
        VERIFY_SAYS(m_user->card(5), "label int64 [?]");
    }

    void aFixMayBringAnotherErrorToLight() {
        m_user->addStage("model");
        m_user->fill("num_classes", "3");
        m_user->choose("loss", "categorical_crossentropy");
        VERIFY_SAYS(m_user->text("Problems"), "the batch axis is missing");
        QCOMPARE(m_user->window().inspection().failure(), "");
    }

    void aFunctionOfTheWrongKindIsExplained() {
        m_user->addStage("flat_map");
        m_user->fill("map_func", "lambda x: x");
        QCOMPARE(m_user->window().inspection().failure(), "");
        VERIFY_SAYS(m_user->text("Problems"), "function-arguments");
    }

    void everyStageOfThePaletteCanBeCopiedAndPasted() {
        for (const PaletteEntry& entry : paletteEntriesAfter(m_user->window().inspection(), 2)) {
            Document document;
            document.open(Pipeline{.stages = {entry.stage}}, {});
            copyStage(document, 1);
            QVERIFY(pasteStages(document, 0, QApplication::clipboard()->text()));
            QCOMPARE(document.stage(1)->op, entry.stage.op);
            QCOMPARE(document.stage(1)->arguments.size(), entry.stage.arguments.size());
        }
    }

    void aLateKeyDoesNotReachTheNextStage() {
        QWidget& count = m_user->find("count");
        moveStage(m_user->window().document(), 2, 1);
        QTest::keyClicks(&count, "7");
        m_user->settle();
        QVERIFY2(!m_user->card(2).contains("count"), qUtf8Printable(m_user->card(2)));
    }

    void aWarningCanBeSilenced() {
        m_user->addStage("batch");
        m_user->fill("batch_size", "4");
        m_user->addStage("shuffle");
        QCOMPARE(m_user->window().inspection().report().count(Severity::Warning), 1);
        m_user->click("Silence this warning");
        VERIFY_SAYS(m_user->text("Problems"), "No problems");
    }
};

QTEST_MAIN(BuildingTest)
#include "building_test.moc"
