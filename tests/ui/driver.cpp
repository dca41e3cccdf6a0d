#include "tests/ui/driver.h"

#include "ui/base/preferences.h"
#include "ui/look/theme.h"
#include "ui/views/inspector.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QDialog>
#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QScrollArea>
#include <QSettings>
#include <QTabBar>
#include <QTest>
#include <QTextDocumentFragment>
#include <QThreadPool>

namespace shapescope::testing {
namespace {

[[noreturn]] void fail(const QString& why) {
    throw std::runtime_error(why.toStdString());
}

void useOwnHome(bool remembers) {
    static const QTemporaryDir home;
    for (const char* variable : {"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"})
        qputenv(variable, home.path().toUtf8());
    QApplication::setOrganizationName("Shapescope");
    ui::finishWriting();
    if (!remembers)
        QSettings().clear();
    ui::rereadPreferences();
}

/// The offscreen platform warns at every popup of what it cannot do.
void hidePlatformWarnings() {
    static const QtMessageHandler next =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& message) {
            if (!message.startsWith("This plugin does not support"))
                next(type, context, message);
        });
}

void scrollTo(QWidget& widget, const QPoint& point) {
    for (QWidget* parent = widget.parentWidget(); parent; parent = parent->parentWidget())
        if (auto* area = qobject_cast<QScrollArea*>(parent); area && area->widget()->window() == widget.window()) {
            const QPoint target = widget.mapTo(area->widget(), point);
            area->ensureVisible(target.x(), target.y());
        }
}

} // namespace

Driver::Driver(bool remembers) {
    useOwnHome(remembers);
    ui::Theme::instance();
    m_window = std::make_unique<ui::MainWindow>();
    m_window->resize(1280, 720);
    m_window->show();
    settle();
}

Driver::~Driver() {
    m_window.reset();
    QThreadPool::globalInstance()->waitForDone();
}

void Driver::settle() {
    const QDeadlineTimer deadline(120'000);
    for (int calm = 0; calm < 3;) {
        if (deadline.hasExpired())
            fail("The window does not settle");
        const bool isIdle = m_window->isIdle() && QThreadPool::globalInstance()->activeThreadCount() == 0;
        calm = isIdle ? calm + 1 : 0;
        QTest::qWait(isIdle ? 0 : 2);
    }
    // Without a window manager, nobody else hands the keyboard back when a dialog closes.
    if (QWidget* top = front(); !QApplication::activePopupWidget() && !top->isActiveWindow()) {
        top->activateWindow();
        std::ignore = QTest::qWaitForWindowActive(top);
    }
}

QWidget* Driver::front() {
    if (QWidget* popup = QApplication::activePopupWidget())
        return popup;
    if (QWidget* modal = QApplication::activeModalWidget())
        return modal;
    for (QDialog* dialog : m_window->findChildren<QDialog*>())
        if (dialog->isVisible())
            return dialog;
    return m_window.get();
}

QWidgetList Driver::visibleWidgets() {
    QWidgetList widgets = QWidgetList{front()} + front()->findChildren<QWidget*>();
    widgets.removeIf([](const QWidget* widget) { return !widget->isVisible(); });
    return widgets;
}

QString Driver::text(const QString& name) {
    const QWidget& owner = find(name);
    QStringList lines;
    for (const QWidget* widget : visibleWidgets()) {
        const auto* label = qobject_cast<const QLabel*>(widget);
        if (!owner.isAncestorOf(widget))
            continue;
        if (label && label->textFormat() != Qt::PlainText)
            lines << QTextDocumentFragment::fromHtml(label->text()).toPlainText().remove(QChar(0x202f));
        else if (label || qobject_cast<const QAbstractButton*>(widget))
            lines << widget->property("text").toString();
    }
    return lines.join('\n');
}

QAbstractButton& Driver::findButton(const QString& button) {
    for (QWidget* widget : visibleWidgets()) {
        auto* found = qobject_cast<QAbstractButton*>(widget);
        if (found && (found->text().remove('&') == button || found->accessibleName() == button))
            return *found;
    }
    fail("There is no button " + button + " among: " + text());
}

void Driver::click(const QString& button) {
    QAbstractButton& found = findButton(button);
    click(found, {8, found.height() / 2});
}

void Driver::click(QWidget& widget, QPoint point) {
    hidePlatformWarnings();
    scrollTo(widget, point);
    if (widget.focusPolicy() & Qt::ClickFocus)
        widget.setFocus(Qt::MouseFocusReason);
    QTest::mouseClick(&widget, Qt::LeftButton, {}, point);
    settle();
}

void Driver::drag(QWidget& widget, QPoint from, QPoint to) {
    QTest::mousePress(&widget, Qt::LeftButton, {}, from);
    for (const QPoint& point : {(from + to) / 2, to}) {
        QMouseEvent move(QEvent::MouseMove, point, widget.mapToGlobal(point), Qt::NoButton, Qt::LeftButton, {});
        QApplication::sendEvent(&widget, &move);
        widget.repaint();
    }
    QTest::mouseRelease(&widget, Qt::LeftButton, {}, to);
    settle();
}

void Driver::press(const QString& keys) {
    QTest::keySequence(front()->focusWidget() ? front()->focusWidget() : front(), QKeySequence(keys));
    settle();
}

void Driver::fill(const QString& field, const QString& text) {
    click(find(field));
    press("Ctrl+A");
    text.isEmpty() ? press("Backspace") : type(text);
}

void Driver::type(const QString& text) {
    for (const QChar character : text)
        QTest::keyClicks(front()->focusWidget() ? front()->focusWidget() : front(), character);
    settle();
}

void Driver::choose(const QString& box, const QString& item) {
    auto& combo = find<QComboBox>(box);
    const QModelIndex index = combo.model()->index(combo.findText(item), 0);
    if (!index.isValid())
        fail(box + " has no item " + item);
    click(combo, {combo.width() - 10, combo.height() / 2});
    combo.view()->setCurrentIndex(index);
    QTest::keyClick(combo.view(), Qt::Key_Return);
    settle();
}

void Driver::showTab(const QString& title) {
    const auto& tabs = find<ui::Inspector>();
    const auto clickTitle = [this](const QString& name, const QString& text) {
        auto* bar = look<QTabBar>(name);
        for (int tab = 0; bar && tab < bar->count(); ++tab)
            if (bar->tabText(tab) == text)
                click(*bar, bar->tabRect(tab).center());
    };
    for (int page = 0; page < tabs.count(); ++page) {
        if (tabs.isTabVisible(page) && (tabs.tabText(page).startsWith(title) || tabs.groupOf(page) == title)) {
            clickTitle("Tabs", tabs.groupOf(page));
            return clickTitle("Pages of the tab", tabs.tabText(page));
        }
    }
    fail("There is no tab " + title);
}

void Driver::chooseMenu(const QString& path) {
    QWidget* menu = m_window->menuBar();
    for (const QString& title : path.split('/', Qt::SkipEmptyParts)) {
        const QList<QAction*> actions = menu->actions();
        const auto action =
            std::ranges::find_if(actions, [&](QAction* a) { return a->text().remove('&').endsWith(title); });
        if (action == actions.end() || !(*action)->isEnabled())
            fail("The menu does not offer " + title);
        auto* bar = qobject_cast<QMenuBar*>(menu);
        click(*menu,
              (bar ? bar->actionGeometry(*action) : static_cast<QMenu*>(menu)->actionGeometry(*action)).center());
        menu = (*action)->menu();
        if (menu && !QTest::qWaitFor([menu] { return menu->isVisible(); }, 60'000))
            fail("The menu " + title + " does not open");
    }
}

void Driver::chooseFile(const QString& path) {
    auto* name = front()->findChild<QLineEdit*>("fileNameEdit");
    if (!name)
        fail("No file is asked for: " + text());
    name->setText(path);
    QTest::keyClick(name, Qt::Key_Return);
    settle();
}

void Driver::open(const QString& path) {
    click("Open");
    chooseFile(path);
}

QString Driver::openText(const std::string& name, const std::string& text) {
    const QString path = QString::fromStdString(m_scratch.write(name, text));
    open(path);
    return path;
}

void Driver::addStage(const QString& search) {
    click("Add stage");
    type(search);
    press("Return");
}

void Driver::clickCard(int stage) {
    click(flow(), flow().placeOf(stage).box.topLeft() + QPoint(40, 14));
}

int Driver::cardTitled(const QString& title) {
    for (const ui::Card& card : flow().cards())
        if (card.title == title)
            return card.number;
    throw std::runtime_error("There is no card " + title.toStdString() + " among " + titles().toStdString());
}

QString Driver::titles() {
    QStringList titles;
    for (const ui::Card& card : flow().cards())
        titles << card.title;
    return titles.join(", ");
}

} // namespace shapescope::testing
