#include "ui/views/common/stepper.h"

#include "ui/look/text.h"
#include "ui/views/common/view_text.h"

#include <QSpinBox>

namespace shapescope::ui {
namespace {

constexpr int farthestElement = 999'999'999;

} // namespace

Stepper::Stepper(Inspection& inspection, bool choosesExample)
    : m_inspection(inspection), m_choosesExample(choosesExample), m_element(new QSpinBox), m_example(new QSpinBox),
      m_previous(iconButton("previous", "Previous element", [this] { m_element->stepDown(); })),
      m_next(iconButton("next", "Next element", [this] { m_element->stepUp(); })), m_status(richLabel({}, "muted")) {
    m_element->setAccessibleName("Element");
    m_element->setRange(1, farthestElement);
    m_element->setButtonSymbols(QSpinBox::NoButtons);
    m_element->setAlignment(Qt::AlignCenter);
    m_example->setAccessibleName("Position in the batch");
    m_example->setPrefix("at index ");
    Document& document = inspection.document();
    for (QSpinBox* box : {m_element, m_example})
        box->setKeyboardTracking(false);
    connect(m_element, &QSpinBox::valueChanged, this, [&document](int value) { document.moveCursor({value - 1}); });
    connect(m_example, &QSpinBox::valueChanged, this, [&document](int value) {
        document.moveCursor({document.cursor().element, value});
    });

    QHBoxLayout* line = row({m_previous, m_element, m_next, m_example, m_status}, 4);
    line->setStretch(4, 1);
    m_status->setIndent(6);
    column(this, 0, 0)->addLayout(line);
    invalidateOnChange(*this, inspection);
    connect(&inspection, &Inspection::currentChanged, this, &LazyPane::invalidate);
    connect(&document, &Document::cursorChanged, this, &LazyPane::invalidate);
}

void Stepper::refresh() {
    const ElementDetail* current = m_inspection.current();
    const PreviewPtr& preview = m_inspection.preview();
    const ExampleIndex& cursor = m_inspection.document().cursor();
    const DatasetSpec* type = current && preview ? &current->type : nullptr;
    const bool isFound = type && current->state == ElementDetail::State::Found;
    const bool isBatch = type && type->batchAxes > 0;
    const QSignalBlocker quietElement(m_element);
    const QSignalBlocker quietExample(m_example);
    if (const QString prefix = isBatch ? "Batch " : "Element "; m_element->prefix() != prefix)
        m_element->setPrefix(prefix);
    if (m_element->value() != cursor.element + 1)
        m_element->setValue(static_cast<int>(cursor.element) + 1);
    m_element->setEnabled(type != nullptr);
    m_example->setVisible(m_choosesExample && isBatch && isFound);
    if (isFound) {
        m_example->setMaximum(static_cast<int>(Examples(*type, current->element).count()) - 1);
        m_example->setValue(static_cast<int>(cursor.position));
    }
    const bool isCounted = type && !m_inspection.isPreviewStale() && preview->evidence.complete;
    const bool isLast = isCounted && cursor.element + 1 >= preview->elementCount + preview->evidence.failureCount;
    m_previous->setEnabled(type && cursor.element > 0);
    m_next->setEnabled(type && current->state != ElementDetail::State::PastTheEnd && !isLast);
    const bool isStale = type && (m_inspection.isPreviewStale() || current->revision != preview->revision ||
                                  current->stage != preview->stage);
    m_status->setText(!type ? ""
                            : (isCounted ? elementCount(preview->elementCount, type) + " " : "") +
                                  leavingHtml(m_inspection) + (isStale ? " " + badgeHtml(Completeness::Stale) : ""));
}

void goToFailure(Inspection& inspection) {
    const std::vector<FaultPtr>& failures = inspection.report().evidence.failures;
    if (!failures.empty() && inspection.stage(failures.front()->stage))
        inspection.document().select(failures.front()->stage);
    inspection.document().moveCursor({ExampleIndex::firstFailure});
}

} // namespace shapescope::ui
