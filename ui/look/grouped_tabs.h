#pragma once

#include <QIcon>
#include <QWidget>

#include <vector>

class QBoxLayout;
class QStackedWidget;
class QTabBar;

namespace shapescope::ui {

/// Pages under two rows of titles: those of the groups, and those of the current group's pages. Where there is room,
/// the two share a line. Pages are numbered in the order in which they were added.
class GroupedTabs : public QWidget {
    Q_OBJECT

public:
    GroupedTabs();

    /// Without `group`, the page is a group of its own.
    int addTab(QWidget* page, const QString& title, const QString& group = {});
    void setTabText(int index, const QString& title);
    /// The tab of its group shows it too.
    void setTabIcon(int index, const QIcon& icon);
    void setTabVisible(QWidget* page, bool visible);
    /// The page is not deleted.
    void removeTab(int index);

    int count() const { return static_cast<int>(m_pages.size()); }
    /// -1 if it is no page.
    int indexOf(QWidget* page) const;
    bool isTabVisible(int index) const { return m_pages[index].isVisible; }
    QString tabText(int index) const { return m_pages[index].title; }
    QString groupOf(int index) const { return m_pages[index].group; }
    int currentIndex() const;
    QWidget* currentWidget() const;
    void setCurrentIndex(int index);
    void setCurrentWidget(QWidget* page) { setCurrentIndex(indexOf(page)); }

signals:
    void currentChanged(int index);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Entry {
        QString title;
        QString group;
        QIcon icon;
        bool isVisible = true;
        /// Greater for a page that was shown more lately.
        int shownAt = 0;
    };

    void showGroup(const QString& group);
    void fillBars();
    void arrangeBars();

    std::vector<Entry> m_pages;
    int m_showings = 0;
    QTabBar* m_groupBar;
    QTabBar* m_pageBar;
    QBoxLayout* m_bars;
    QStackedWidget* m_stack;
};

} // namespace shapescope::ui
