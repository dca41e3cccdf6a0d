#include "ui/window/workspace.h"

#include "ui/base/preferences.h"
#include "ui/document/document.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/views/inspector.h"

#include <QScrollArea>

namespace shapescope::ui {
namespace {

constexpr std::array codeChoiceKeys{"window/codeBesidePipeline", "window/codeBesideScript"};

} // namespace

Workspace::Workspace(const Document& document, const Panes& panes)
    : m_document(document), m_panes(panes), m_middle(column(new QWidget, 0, 0)) {
    column(m_codeTab, 0, 0)->addWidget(panes.code);
    panes.data->addTab(m_codeTab, "Code");
    m_middle->addWidget(panes.data, 1);
    m_middle->addWidget(panes.problems);
    m_right->addWidget(scrolling(panes.form));
    m_right->widget(0)->setMinimumSize(260, 120);
    addWidget(scrolling(panes.flow));
    addWidget(m_middle->parentWidget());
    addWidget(m_right);
    widget(0)->setObjectName("flowScroll");
    widget(0)->setMinimumWidth(260);
    widget(1)->setMinimumWidth(400);
    setStretchFactor(1, 1);
    for (QSplitter* splitter : {static_cast<QSplitter*>(this), m_right}) {
        splitter->setChildrenCollapsible(false);
        splitter->setHandleWidth(1);
        connect(splitter, &QSplitter::splitterMoved, this, [this] { m_hasOwnSizes = true; });
    }
    for (const int isScript : {0, 1})
        if (const QVariant chosen = preference(codeChoiceKeys[isScript]); chosen.isValid())
            m_choices[isScript] = chosen.toBool();
    connect(&document, &Document::subjectChanged, this, &Workspace::arrange);
    connect(&Theme::instance(), &Theme::changed, this, [this, size = Theme::instance().textSize()]() mutable {
        if (std::exchange(size, Theme::instance().textSize()) == Theme::instance().textSize())
            return;
        arrange();
        m_hasOwnSizes = false;
        setUsualSizes();
    });
}

void Workspace::setCodeBeside(bool isBeside) {
    const bool isScript = m_document.script() != nullptr;
    m_choices[isScript] = isBeside;
    setPreference(codeChoiceKeys[isScript], isBeside);
    arrange();
}

void Workspace::showCode() {
    if (!m_isBeside)
        m_panes.data->setCurrentWidget(m_codeTab);
}

void Workspace::rememberSizes() const {
    if (m_hasOwnSizes)
        setPreference(m_arrangement, QVariantList{Theme::instance().textSize(), saveState(), m_right->saveState()});
}

void Workspace::resizeEvent(QResizeEvent* event) {
    QSplitter::resizeEvent(event);
    arrange();
    if (!m_hasOwnSizes)
        setUsualSizes();
}

bool Workspace::hasRoomForCode() const {
    return width() >= px(1150);
}

void Workspace::arrange() {
    const bool isScript = m_document.script() != nullptr;
    const bool isBeside = m_choices[isScript].value_or(isScript && hasRoomForCode());
    const bool isWide = width() >= px(1800);
    const QString arrangement = !isBeside ? "window/threePanes" : isWide ? "window/fourPanes" : "window/stackedPanes";
    if (arrangement == m_arrangement || !testAttribute(Qt::WA_Resized))
        return;
    rememberSizes();
    m_arrangement = arrangement;
    if (std::exchange(m_isBeside, isBeside) != isBeside) {
        const QPointer focused = window()->focusWidget();
        const bool isInCode = m_panes.code->isAncestorOf(focused);
        isBeside ? m_right->insertWidget(0, m_panes.data) : m_codeTab->layout()->addWidget(m_panes.code);
        m_middle->insertWidget(0, isBeside ? m_panes.code : m_panes.data, 1);
        m_panes.data->setTabVisible(m_codeTab, !isBeside);
        m_panes.code->show();
        m_panes.data->show();
        if (isInCode)
            showCode();
        if (focused && focused->isVisible())
            focused->setFocus();
    }
    m_right->setOrientation(isWide ? Qt::Horizontal : Qt::Vertical);
    setUsualSizes();
    const QVariantList kept = preference(arrangement).toList();
    m_hasOwnSizes = kept.value(0) == Theme::instance().textSize();
    if (m_hasOwnSizes) {
        restoreState(kept.value(1).toByteArray());
        m_right->restoreState(kept.value(2).toByteArray());
    }
    rearranged();
}

void Workspace::setUsualSizes() {
    const int form = std::min(px(320), width() / 4);
    const bool isStacked = m_isBeside && m_right->orientation() == Qt::Vertical;
    const int left = isStacked ? std::min(px(330), width() * 23 / 100) : std::min(px(356), width() * 3 / 10);
    const int right = !m_isBeside ? form : isStacked ? width() * 32 / 100 : form + width() * 28 / 100;
    setSizes({left, width() - left - right, right});
    if (m_isBeside)
        m_right->setSizes(isStacked ? QList{height() * 64 / 100, height() * 36 / 100} : QList{right - form, form});
}

} // namespace shapescope::ui
