#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

// What every tab is built on: when it is renewed, and what it says when its data is missing or partial.

namespace shapescope::ui {

/// A tab that scrolls, and is built anew whenever the report, the preview or the selection changes.
class Page : public LazyPane {
public:
    explicit Page(Inspection& inspection);

protected:
    virtual void build(QVBoxLayout& layout) = 0;
    Inspection& inspection() const { return m_inspection; }
    /// Stays above the part that scrolls.
    void setHeader(QWidget* header);
    void refresh() override;

private:
    Inspection& m_inspection;
    QVBoxLayout* m_outer;
    QVBoxLayout* m_layout;
};

/// Invalidates the pane a moment after an edit, if its results have not come by then. Most come sooner, and marking
/// the old ones as stale first would only flicker and hold the new ones up.
void markStaleIfSlow(LazyPane& pane, const Inspection& inspection);
/// That, and whenever the report, the selection or the marked `?` changes, and when a preview starts or ends.
void invalidateOnChange(LazyPane& pane, const Inspection& inspection);

/// What a pane says when it has nothing to show. The text is prose; `action` may be null.
QWidget* emptyHint(const QString& title, const QString& text, QWidget* action = nullptr);
/// For a selected stage that gives no data at all.
QWidget* noDataHint(const Inspection& inspection);
/// Starts a full run, or cancels the one under way.
QPushButton* runAllButton(Inspection& inspection, const QString& text);

/// How much of the data some figures cover.
enum class Completeness { Stale, Running, Sample, Readable, Complete };
Completeness completenessOf(const Inspection& inspection, const Observed& seen);
Completeness previewCompleteness(const Inspection& inspection);
QString badgeHtml(Completeness completeness);

} // namespace shapescope::ui
