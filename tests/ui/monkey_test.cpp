#include "core/base/files.h"
#include "core/pipeline/pipeline_file.h"
#include "tests/ui/driver.h"
#include "ui/document/commands.h"
#include "ui/editor/script_editor.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QRandomGenerator>
#include <QSignalSpy>
#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;
using namespace shapescope::ui;

/// Random edits, undos, runs and cancels, most of them while earlier work is still under way.
/// SHAPESCOPE_MONKEY_STEPS and SHAPESCOPE_MONKEY_SEED make it longer or different.
class MonkeyTest : public QObject {
    Q_OBJECT

    int below(qsizetype bound) { return m_random.bounded(static_cast<int>(bound)); }
    QString oneOf(const QStringList& items) { return items[below(items.size())]; }
    void press(const QString& keys) {
        // Without a window manager, nobody hands the keyboard back when a popup closes.
        if (QApplication::activeWindow() != &m_user.window()) {
            m_user.window().activateWindow();
            QTRY_COMPARE_WITH_TIMEOUT(QApplication::activeWindow(), &m_user.window(), 60'000);
        }
        m_user.flow().setFocus();
        QTest::keySequence(&m_user.flow(), QKeySequence(keys));
    }

    void addStage() {
        press("Ctrl+K");
        QWidget* palette = QApplication::activePopupWidget();
        QVERIFY(palette);
        for (int row = below(2) ? below(8) : below(90); row > 0; --row)
            QTest::keyClick(palette->focusWidget(), Qt::Key_Down);
        QTest::keyClick(palette->focusWidget(), Qt::Key_Return);
    }

    void useFlow() {
        FlowView& flow = m_user.flow();
        const auto point = [&] { return QPoint(below(flow.width()), below(flow.minimumHeight())); };
        QTest::mousePress(&flow, Qt::LeftButton, {}, point());
        const QPoint to = point();
        QMouseEvent move(QEvent::MouseMove, to, flow.mapToGlobal(to), Qt::NoButton, Qt::LeftButton, {});
        if (below(2))
            QApplication::sendEvent(&flow, &move);
        QCoreApplication::processEvents();
        QTest::mouseRelease(&flow, Qt::LeftButton, {}, to);
    }

    void useForm() {
        const QWidget* form = m_user.look("Selected stage");
        QWidgetList fields = form ? form->findChildren<QWidget*>() : QWidgetList();
        fields.removeIf([](QWidget* field) {
            return !field->isVisible() || !field->isEnabled() || field->accessibleName().isEmpty();
        });
        if (fields.isEmpty())
            return;
        QWidget* field = fields[below(fields.size())];
        field->setFocus();
        if (qobject_cast<QCheckBox*>(field)) {
            QTest::keyClick(field, Qt::Key_Space);
        } else if (qobject_cast<QComboBox*>(field)) {
            QTest::keyClick(field, below(3) ? Qt::Key_Down : Qt::Key_End);
        } else if (qobject_cast<QLineEdit*>(field) || qobject_cast<QPlainTextEdit*>(field)) {
            QTest::keySequence(field, QKeySequence(oneOf({"Ctrl+A", "Ctrl+A", "End", "Home", "Backspace"})));
            QTest::keyClicks(field, oneOf({"0", "1", "3", "16", "-1", "None", "(", "'", "tf.", "<b>", "[2, 2]",
                                           "lambda x, y: x", "lambda *a: a", "lambda x: [x][x]"}));
        }
    }

    void useCode() {
        ScriptEditor& editor = m_user.find<ScriptEditor>();
        editor.setFocus();
        editor.goToLine(1 + below(editor.blockCount()));
        QTest::keyClick(&editor, Qt::Key_End);
        if (below(2))
            QTest::keyClicks(&editor, oneOf({"  # x", " ", ".take(5)", "("}));
    }

    void step() {
        const bool isScript = m_user.window().document().script() != nullptr;
        const int roll = below(isScript ? 112 : 100);
        if (roll >= 108)
            press("Ctrl+S");
        else if (roll >= 100)
            useCode();
        else if (roll < 16)
            m_user.window().document().stages().size() < 9 ? addStage() : press("Del");
        else if (roll < 28)
            useFlow();
        else if (roll < 48)
            useForm();
        else if (roll < 53)
            press("Ctrl+PgDown");
        else
            press(oneOf({"Up",     "Down",   "End",    "End",    "?",        "Alt+Up", "Alt+Down",
                         "Ctrl+B", "Del",    "Ctrl+D", "Ctrl+X", "Ctrl+V",   "Ctrl+Z", "Ctrl+Z",
                         "Ctrl+Z", "Ctrl+Y", "F5",     "F5",     "Shift+F5", "F10",    "Ctrl+."}));
        // Many steps follow at once, before the panes have caught up.
        if (below(3) == 0)
            QTest::qWait(below(2) ? below(6) : 0);
        while (QWidget* popup = QApplication::activePopupWidget())
            popup->close();
        QVERIFY2(!QApplication::activeModalWidget(), qUtf8Printable(m_user.text()));
    }

    /// What the window shows once it has settled is what a fresh look at the document gives.
    void verifyNothingIsStale() {
        press("Shift+F5");
        m_user.settle();
        const Inspection& inspection = m_user.window().inspection();
        const Document& document = m_user.window().document();
        const std::string text = document.script() ? codeAt(document, {}) : pipelineText(*document.pipeline(), {});
        QVERIFY2(inspection.failure().isEmpty(),
                 qUtf8Printable(inspection.failure() + "\n" + QString::fromStdString(text)));
        QVERIFY(inspection.inspected().subject() == document.subject());
        QVERIFY(!inspection.isPreviewStale());
        if (document.script())
            QCOMPARE(m_user.find<ScriptEditor>().code().toStdString(), text);
        const Report fresh = outline(document.subject(), document.contents().options());
        const std::vector<Card>& cards = m_user.flow().cards();
        QCOMPARE(std::ranges::count_if(cards, &Card::isStage), std::ssize(fresh.stages));
        QCOMPARE(document.stages().size(), fresh.stages.size());
        for (const StageReport& stage : fresh.stages) {
            const Card& card = cards[stage.number - 1];
            QVERIFY(!card.isStale);
            QCOMPARE(card.components.size(), stage.type ? stage.type->element.components.size() : 0);
            for (std::size_t i = 0; i < card.components.size(); ++i)
                QCOMPARE(card.components[i].shape.text(), stage.type->element.components[i].shape.text());
        }
    }

    Driver m_user;
    QRandomGenerator m_random{static_cast<quint32>(qEnvironmentVariableIntValue("SHAPESCOPE_MONKEY_SEED"))};

private slots:
    /// In one window. Random edits end in a pipeline that no longer runs, so each round ends by undoing them.
    void survives_data() {
        QTest::addColumn<int>("steps");
        QTest::addColumn<bool>("isScript");
        const int steps = qEnvironmentVariable("SHAPESCOPE_MONKEY_STEPS", "400").toInt();
        for (int done = 0; done < steps; done += 100)
            QTest::addRow("a pipeline from step %d", done + 1) << std::min(steps - done, 100) << false;
        for (int done = 0; done < steps / 2; done += 50)
            QTest::addRow("a script from step %d", done + 1) << std::min(steps / 2 - done, 50) << true;
    }
    void survives() {
        QFETCH(int, steps);
        QFETCH(bool, isScript);
        const std::string start = isScript ? readFile(SHAPESCOPE_SOURCE_DIR "/tests/ui/scripts/train.py")
                                           : "[[stage]]\nop = 'sample'\n[[stage]]\nop = 'take'\ncount = 40\n";
        const std::string name = isScript ? "train.py" : "start.toml";
        if (!m_user.window().document().file().endsWith(name.c_str()))
            m_user.openText(name, start);
        const QSignalSpy edits(&m_user.window().document(), &Document::subjectChanged);
        for (int done = 1; done <= steps && !QTest::currentTestFailed(); ++done) {
            step();
            if (done % 50 == 0)
                verifyNothingIsStale();
        }
        QVERIFY(edits.size() >= steps / 20);
        m_user.settle();
        for (int undos = m_user.window().document().history().index(); undos > 0; --undos)
            press("Ctrl+Z");
        m_user.settle();
        if (!isScript) {
            QCOMPARE(m_user.titles(), "Drawn sample, Take");
            return;
        }
        press("Ctrl+S");
        m_user.settle();
        QCOMPARE(readFile(m_user.scratch().path(name)), start);
    }
};

QTEST_MAIN(MonkeyTest)
#include "monkey_test.moc"
