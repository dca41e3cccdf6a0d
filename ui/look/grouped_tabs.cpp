#include "ui/look/grouped_tabs.h"

#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QStackedWidget>
#include <QTabBar>

#include <algorithm>

namespace shapescope::ui {
namespace {

using TabTitles = std::vector<std::pair<QString, QIcon>>;

QTabBar* plainTabBar(const char* id, const QString& name) {
    auto* bar = new QTabBar;
    bar->setObjectName(id);
    bar->setAccessibleName(name);
    bar->setDrawBase(false);
    bar->setExpanding(false);
    bar->setUsesScrollButtons(false);
    bar->setElideMode(Qt::ElideRight);
    bar->setFocusPolicy(Qt::StrongFocus);
    return bar;
}

/// Tabs that are there already stay, for this may be called from a click on one.
void setTitles(QTabBar& bar, const TabTitles& titles, const QString& current) {
    const QSignalBlocker quiet(bar);
    while (bar.count() > std::ssize(titles))
        bar.removeTab(bar.count() - 1);
    for (int i = 0; i < std::ssize(titles); ++i) {
        i < bar.count() ? bar.setTabText(i, titles[i].first) : void(bar.addTab(titles[i].first));
        bar.setTabIcon(i, titles[i].second);
        if (titles[i].first == current)
            bar.setCurrentIndex(i);
    }
    bar.setIconSize({px(13), px(13)});
}

} // namespace

GroupedTabs::GroupedTabs()
    : m_groupBar(plainTabBar("groupTabs", "Tabs")), m_pageBar(plainTabBar("pageTabs", "Pages of the tab")),
      m_stack(new QStackedWidget) {
    QFrame* header = frame("tabs");
    m_bars = new QBoxLayout(QBoxLayout::LeftToRight, header);
    m_bars->setSpacing(4);
    m_bars->setSizeConstraint(QLayout::SetNoConstraint);
    m_bars->addWidget(m_groupBar);
    m_bars->addWidget(m_pageBar);
    header->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QVBoxLayout* layout = column(this, 0, 0);
    layout->addWidget(header);
    layout->addWidget(m_stack, 1);

    connect(m_groupBar, &QTabBar::currentChanged, this, [this](int tab) { showGroup(m_groupBar->tabText(tab)); });
    connect(m_pageBar, &QTabBar::currentChanged, this, [this](int tab) {
        const auto found = std::ranges::find(m_pages, m_pageBar->tabText(tab), &Entry::title);
        setCurrentIndex(static_cast<int>(found - m_pages.begin()));
    });
    connect(&Theme::instance(), &Theme::changed, this, &GroupedTabs::fillBars, Qt::QueuedConnection);
}

int GroupedTabs::addTab(QWidget* page, const QString& title, const QString& group) {
    m_pages.push_back({title, group.isEmpty() ? title : group});
    m_stack->addWidget(page);
    fillBars();
    return count() - 1;
}

void GroupedTabs::removeTab(int index) {
    if (index < 0 || index >= count())
        return;
    setTabVisible(m_stack->widget(index), false);
    m_stack->removeWidget(m_stack->widget(index));
    m_pages.erase(m_pages.begin() + index);
}

void GroupedTabs::setTabText(int index, const QString& title) {
    if (std::exchange(m_pages[index].title, title) != title)
        fillBars();
}

void GroupedTabs::setTabIcon(int index, const QIcon& icon) {
    if (!std::exchange(m_pages[index].icon, icon).isNull() || !icon.isNull())
        fillBars();
}

void GroupedTabs::setTabVisible(QWidget* page, bool visible) {
    m_pages.at(indexOf(page)).isVisible = visible;
    if (!visible && page == currentWidget())
        showGroup({});
    fillBars();
}

int GroupedTabs::indexOf(QWidget* page) const {
    return m_stack->indexOf(page);
}

int GroupedTabs::currentIndex() const {
    return m_stack->currentIndex();
}

QWidget* GroupedTabs::currentWidget() const {
    return m_stack->currentWidget();
}

void GroupedTabs::setCurrentIndex(int index) {
    if (index < 0 || index >= count() || index == currentIndex())
        return;
    m_pages[index].shownAt = ++m_showings;
    m_stack->setCurrentIndex(index);
    fillBars();
    currentChanged(index);
}

/// Its page that was shown last. No name stands for any group.
void GroupedTabs::showGroup(const QString& group) {
    const auto last = std::ranges::max_element(m_pages, {}, [&](const Entry& page) {
        return page.isVisible && (group.isEmpty() || page.group == group) ? page.shownAt : -1;
    });
    setCurrentIndex(static_cast<int>(last - m_pages.begin()));
}

void GroupedTabs::fillBars() {
    if (m_pages.empty())
        return;
    const Entry& current = m_pages[currentIndex()];
    TabTitles groups;
    TabTitles pages;
    for (const Entry& page : m_pages) {
        if (!page.isVisible)
            continue;
        auto group = std::ranges::find(groups, page.group, &TabTitles::value_type::first);
        if (group == groups.end())
            group = groups.insert(group, {page.group, {}});
        if (page.group == current.group)
            pages.emplace_back(page.title, page.icon);
        else if (!page.icon.isNull())
            group->second = page.icon;
    }
    setTitles(*m_groupBar, groups, current.group);
    setTitles(*m_pageBar, pages, current.title);
    m_pageBar->setVisible(pages.size() > 1);
    arrangeBars();
}

void GroupedTabs::arrangeBars() {
    constexpr int margin = 6;
    const int needed = m_groupBar->sizeHint().width() + m_pageBar->sizeHint().width() + 2 * margin + m_bars->spacing();
    const bool sharesLine = m_pageBar->isHidden() || needed <= width();
    m_bars->setDirection(sharesLine ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    m_bars->setContentsMargins(margin, 0, margin, sharesLine ? 0 : 4);
    m_bars->setAlignment(m_groupBar, Qt::AlignLeft);
    m_bars->setAlignment(m_pageBar, Qt::AlignVCenter | (sharesLine ? Qt::AlignRight : Qt::AlignLeft));
}

void GroupedTabs::resizeEvent(QResizeEvent*) {
    arrangeBars();
}

} // namespace shapescope::ui
