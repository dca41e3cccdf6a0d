#include "core/pipeline/pipeline_file.h"
#include "tests/ui/driver.h"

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
        const auto point = [&] { return QPoint(below(flow.width()), below(flow.appendButton().bottom())); };
        QTest::mousePress(&flow, Qt::LeftButton, {}, point());
        const QPoint to = point();
        QMouseEvent move(QEvent::MouseMove, to, flow.mapToGlobal(to), Qt::NoButton, Qt::LeftButton, {});
        if (below(2))
            QApplication::sendEvent(&flow, &move);
        QCoreApplication::processEvents();
        QTest::mouseRelease(&flow, Qt::LeftButton, {}, to);
    }

    void useForm() {
        QWidgetList fields = m_user.find("Selected stage").findChildren<QWidget*>();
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

    void step() {
        const int roll = below(100);
        if (roll < 16)
            m_user.flow().cards().size() < 9 ? addStage() : press("Del");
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
        const Pipeline& pipeline = *m_user.window().document().pipeline();
        QVERIFY2(inspection.failure().isEmpty(),
                 qUtf8Printable(inspection.failure() + "\n" + QString::fromStdString(pipelineText(pipeline, {}))));
        QVERIFY(std::get<Pipeline>(inspection.inspected().subject()) == pipeline);
        QVERIFY(!inspection.isPreviewStale());
        const Report fresh = outline(pipeline);
        const std::vector<Card>& cards = m_user.flow().cards();
        QCOMPARE(cards.size(), fresh.stages.size());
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
    void initTestCase() {
        m_user.openText("start.toml", "[[stage]]\nop = 'sample'\n[[stage]]\nop = 'take'\ncount = 40\n");
    }

    /// In one window. Random edits end in a pipeline that no longer runs, so each round ends by undoing them.
    void survives_data() {
        QTest::addColumn<int>("steps");
        const int steps = qEnvironmentVariable("SHAPESCOPE_MONKEY_STEPS", "400").toInt();
        for (int done = 0; done < steps; done += 100)
            QTest::addRow("from step %d", done + 1) << std::min(steps - done, 100);
    }
    void survives() {
        QFETCH(int, steps);
        const QSignalSpy edits(&m_user.window().document(), &Document::subjectChanged);
        for (int done = 1; done <= steps && !QTest::currentTestFailed(); ++done) {
            step();
            if (done % 50 == 0)
                verifyNothingIsStale();
        }
        QVERIFY(edits.size() >= steps / 20);
        for (int undos = m_user.window().document().history().index(); undos > 0; --undos)
            press("Ctrl+Z");
        m_user.settle();
        QCOMPARE(m_user.titles(), "Drawn sample, Take");
    }
};

QTEST_MAIN(MonkeyTest)
#include "monkey_test.moc"
