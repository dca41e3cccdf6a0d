#include "ui/views/records/bad_records_page.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/record_card.h"
#include "ui/views/common/shape_counts.h"
#include "ui/views/common/view_text.h"

#include <QListWidget>

#include <algorithm>

namespace shapescope::ui {
namespace {

bool dropsRecords(const Observed& seen) {
    return seen && seen->droppedCount > 0;
}

/// Of two records that clash, the second is the odd one.
QString placeOf(const Fault& fault) {
    const bool isKnown = !fault.witnesses.empty() && !fault.witnesses.back().records.empty();
    return isKnown ? recordName(fault.witnesses.back().records.front()) : "an element";
}

} // namespace

bool BadRecordsPage::hasRecords(const Inspection& inspection) {
    const Report& report = inspection.report();
    return std::ranges::any_of(report.diagnostics, &Diagnostic::hasRecords) ||
           (report.recorded && report.evidence.failureCount > 0) ||
           std::ranges::any_of(report.stages,
                               [&](const StageReport& stage) { return dropsRecords(inspection.seen(stage.number)); });
}

void BadRecordsPage::build(QVBoxLayout& layout) {
    const Report& report = inspection().report();
    const bool isScanned =
        (inspection().depth() == Inspection::Depth::FullRun && !report.recorded) || report.evidence.complete;
    std::vector<OddRecords> odd = report.recorded ? oddRecordsOf(report) : std::vector<OddRecords>();
    std::erase_if(odd, [&](const OddRecords& some) {
        return std::ranges::any_of(report.diagnostics, [&](const Diagnostic& each) {
            return !each.shapeCounts.empty() && !each.badRecords.empty() &&
                   report.inputOf(each.place.stage) == some.stage;
        });
    });
    if (!hasRecords(inspection()) && (odd.empty() || !isScanned)) {
        if (inspection().isOutdated())
            layout.addWidget(emptyHint("The last live run met no bad record", "The code has changed since."));
        else if (inspection().depth() < Inspection::Depth::Sampled)
            layout.addWidget(emptyHint("Looking for bad records…", "A sample of the data is being run."));
        else if (report.recorded ? report.recorded->recordsSeen == 0 : !inspection().canRunAll())
            layout.addWidget(
                emptyHint("No record has been tried", "Records that fail are listed here once the pipeline can run."));
        else if (report.evidence.complete)
            layout.addWidget(emptyHint("No bad records", report.recorded
                                                             ? "Every record was read without an error."
                                                             : "Every record went through the whole pipeline."));
        else
            layout.addWidget(emptyHint("No bad records in the sample", "Only the first part of the data has been run.",
                                       runAllButton(inspection(), "Scan all records")));
        return;
    }
    for (const Diagnostic& diagnostic : report.diagnostics)
        if (diagnostic.hasRecords())
            addDiagnostic(layout, diagnostic);
    // The script may have caught them.
    if (report.recorded && report.evidence.failureCount > 0 &&
        std::ranges::none_of(report.diagnostics, &Diagnostic::hasRecords)) {
        std::vector<BadRecord> records;
        for (const FaultPtr& fault : report.evidence.failures)
            records.push_back({placeOf(*fault), fault});
        layout.addWidget(label(amount(report.evidence.failureCount, "failure"), "heading"));
        addList(layout, records, report.evidence.failureCount);
    }
    for (const OddRecords& some : odd)
        addOdd(layout, some);
    for (const StageReport& stage : report.stages)
        if (const Observed seen = inspection().seen(stage.number); dropsRecords(seen))
            addDropped(layout, seen, stage.number);
    if (!isScanned && inspection().canRunAll()) {
        layout.addWidget(
            label("The check stops at the first failure. A scan goes on, and lists every bad record.", "muted"));
        layout.addWidget(runAllButton(inspection(), "Scan all records"), 0, Qt::AlignLeft);
    }
}

void BadRecordsPage::addDiagnostic(QVBoxLayout& layout, const Diagnostic& diagnostic) {
    const int stage = diagnostic.place.stage;
    layout.addWidget(
        linkedLabel(inspection().document(),
                    (stage > 0 ? "<b>In " + stageLinkHtml(stage, stageName(inspection(), stage)) + ":</b> " : "") +
                        proseHtml(qs(diagnostic.message))));
    layout.addWidget(witnessCards(inspection(), diagnostic.witnesses, stage));
    if (!diagnostic.shapeCounts.empty()) {
        Index total = 0;
        for (const auto& [shape, count] : diagnostic.shapeCounts)
            total += count;
        layout.addWidget(label("Shapes of " + amount(total, "record"), "heading"));
        auto* chart = new BarChart(Qt::Horizontal);
        chart->setAccessibleName("Records per shape");
        chart->setBars(shapeBars(diagnostic.shapeCounts, [](Index count) { return amount(count, "record"); }));
        layout.addWidget(chart);
    }
    if (!diagnostic.badRecords.empty()) {
        std::map<QString, FaultPtr> faults;
        for (const FaultPtr& fault : inspection().report().evidence.failures)
            faults.emplace(placeOf(*fault), fault);
        std::vector<BadRecord> records;
        std::map<QString, QString> shapes;
        if (inspection().report().recorded && !diagnostic.shapeCounts.empty())
            for (const OddRecords& some : oddRecordsOf(inspection().report()))
                for (const auto& [record, text] : some.records)
                    shapes.emplace(recordName(record), qs(text));
        for (const RecordPlace& record : diagnostic.badRecords)
            records.push_back({recordName(record), faults[recordName(record)], shapes[recordName(record)]});
        const Index total = std::max<Index>(diagnostic.badCount, std::ssize(records));
        layout.addWidget(label(amount(total, "bad record"), "heading"));
        addList(layout, records, total);
    }
    layout.addSpacing(8);
}

void BadRecordsPage::addOdd(QVBoxLayout& layout, const OddRecords& odd) {
    layout.addWidget(linkedLabel(
        inspection().document(),
        "<b>" + amount(odd.count, "record") + " of another shape in " +
            stageLinkHtml(odd.stage, stageName(inspection(), odd.stage)) + ".</b> " +
            (odd.usual.empty() ? QString() : "The commonest is " + codeHtml(qs(odd.usual).left(200)) + ". ") +
            "That is no fault if the batches are padded or not stacked."));
    std::vector<BadRecord> records;
    for (const auto& [record, shapes] : odd.records)
        records.push_back({recordName(record), nullptr, qs(shapes)});
    if (!records.empty())
        addList(layout, records, odd.count);
    layout.addSpacing(8);
}

void BadRecordsPage::addDropped(QVBoxLayout& layout, const Observed& seen, int stage) {
    layout.addWidget(
        linkedLabel(inspection().document(), "<b>" + amount(seen->droppedCount, "element") + " dropped by " +
                                                 stageLinkHtml(stage, stageName(inspection(), stage)) + "</b>&nbsp; " +
                                                 badgeHtml(completenessOf(inspection(), seen))));
    std::vector<BadRecord> records;
    for (const FaultPtr& fault : seen->dropped)
        records.push_back({placeOf(*fault), fault});
    addList(layout, records, seen->droppedCount);
    layout.addSpacing(8);
}

void BadRecordsPage::addList(QVBoxLayout& layout, const std::vector<BadRecord>& records, Index total) {
    auto* list = new QListWidget;
    list->setAccessibleName("Bad records");
    list->setUniformItemSizes(true);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    for (const BadRecord& record : records)
        list->addItem(record.place + (!record.remark.isEmpty() ? ":  " + record.remark
                                      : record.fault           ? ":  " + qs(record.fault->message).simplified()
                                                               : ""));
    layout.addWidget(list);
    list->ensurePolished();
    list->setFixedHeight(list->sizeHintForRow(0) * std::min(list->count(), 6) + 4);
    if (total > list->count())
        layout.addWidget(label("The first " + number(list->count()) + " are listed.", "muted"));
    auto* chosen = new QWidget;
    QVBoxLayout* place = column(chosen, 0, 6);
    layout.addWidget(chosen);
    connect(list, &QListWidget::currentRowChanged, chosen, [this, place, records](int row) {
        clear(place);
        if (const FaultPtr fault = row >= 0 ? records[row].fault : nullptr) {
            place->addWidget(witnessCards(inspection(), fault->witnesses, fault->stage));
            place->addWidget(richLabel(proseHtml(qs(fault->message)), "muted"));
        }
    });
}

} // namespace shapescope::ui
