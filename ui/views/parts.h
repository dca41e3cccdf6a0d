#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

// What the tabs have in common.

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
/// Also whenever the report, the selection or the marked `?` changes, and when a preview starts or ends.
void follow(LazyPane& pane, const Inspection& inspection);

/// What a pane says when it has nothing to show. The text is prose; `action` may be null.
QWidget* emptyHint(const QString& title, const QString& text, QWidget* action = nullptr);
/// For a selected stage that gives no data at all.
QWidget* noDataHint(const Inspection& inspection);
/// Starts a full run, or cancels the one under way.
QPushButton* runAllButton(Inspection& inspection, const QString& text);

/// Where figures come from.
enum class Basis { Stale, Running, Sample, Complete };
Basis basisOf(const Inspection& inspection, const Seen& seen);
Basis previewBasis(const Inspection& inspection);
QString basisHtml(Basis basis);

/// "stage 3, Batch"
QString stageName(const Inspection& inspection, int stage);
/// "record 2 of cifar/test.bin": of a path, only the file and its folder.
QString recordName(RecordPlace record);
/// "79 batches", "3 elements"
QString elementCount(Index count, const DatasetType* type);
/// "leaving stage 3, Batch", and why, if that is not the selected one.
QString leavingHtml(const Inspection& inspection);
QString mutedHtml(const QString& html);
/// The name of each component; "element" for a lone tensor that has none.
QStringList componentNames(const ElementType& type);
/// The first few values, or the class name of a single label, one-hot or not.
QString briefValues(const Tensor& tensor, const ClassNames& names = {});

/// A table with a line under each row. Its cells are rich text.
QString tableHtml(const QStringList& header, const std::vector<QStringList>& rows);
/// A component's static shape, in which each `?` is a link, lit up if it is the same size as the marked one.
QString linkedShapeHtml(const Inspection& inspection, int stage, int component);
QString stageLinkHtml(int stage, const QString& text);
/// Marks the `?`, or selects the stage, that one of those links stands for.
void openLink(Document& document, const QString& link);
QLabel* linkedLabel(Document& document, const QString& html);

} // namespace shapescope::ui
