#include "ui/document/inspection.h"

#include "core/inspect/export.h"

#include <QElapsedTimer>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr Index endlessRecords = 1'000'000;

bool outputRuns(const Report& report) {
    return report.plan && report.plan->output() > 0 && report.plan->canRun(report.plan->output());
}

bool lacksData(const Report& ran) {
    return ran.elements == 0 && std::ranges::any_of(ran.diagnostics, [](const Diagnostic& diagnostic) {
               return diagnostic.severity == Severity::Error && diagnostic.code == code::NeedsInput;
           });
}

Seen seenIn(const RunEvidence& evidence, int stage) {
    const auto found = evidence.observations.find(stage);
    if (found == evidence.observations.end())
        return {};
    return {&found->second, evidence.complete && found->second.passLength};
}

} // namespace

std::function<void(const Element&, const Run&)> progressTo(const Job::Context& job, std::function<void(Index)> report) {
    QElapsedTimer clock;
    clock.start();
    return [job, report = std::move(report), clock, done = Index{0}](const Element&, const Run&) mutable {
        ++done;
        if (clock.hasExpired(50)) {
            clock.restart();
            job.deliver([report, done] { report(done); });
        }
    };
}

Inspection::Inspection(Document& document) : m_document(document) {
    connect(&document, &Document::subjectChanged, this, &Inspection::startCheck);
    connect(&document, &Document::selectionChanged, this, &Inspection::startPreview);
    connect(&document, &Document::cursorChanged, this, &Inspection::startFetch);
}

const StageReport* Inspection::stage(int number) const {
    return number >= 1 && number <= std::ssize(m_report.stages) ? &m_report.stages[number - 1] : nullptr;
}

const DatasetType* Inspection::typeOf(int number) const {
    const StageReport* report = stage(number);
    return report && report->type ? &*report->type : nullptr;
}

Seen Inspection::seen(int stage) const {
    const Seen inRun = seenIn(m_report.evidence, stage);
    const Seen inPreview = m_preview && m_preview->plan == m_report.plan ? seenIn(m_preview->evidence, stage) : Seen();
    const bool isOnePass = inPreview.isComplete && inPreview->passes == 1;
    return inRun && !isOnePass && (inRun.isComplete || !inPreview.isComplete) ? inRun : inPreview;
}

OriginPtr Inspection::markedOrigin() const {
    const std::optional<AxisPlace>& place = m_document.markedAxis();
    const DatasetType* type = place ? typeOf(place->stage) : nullptr;
    if (!type || place->component >= std::ssize(type->element.components))
        return nullptr;
    const StaticShape& shape = type->element.components[place->component].shape;
    if (!shape.hasRank())
        return shape.rankOrigin;
    return place->axis < shape.rank() ? shape[place->axis].origin : nullptr;
}

bool Inspection::isPreviewStale() const {
    return !m_preview || m_depth == Depth::Stale || m_preview->plan != m_report.plan ||
           m_preview->requestedStage != m_document.selected();
}

void Inspection::setComparing(bool withBefore) {
    m_comparing = withBefore;
    startPreview();
}

bool Inspection::canRunAll() const {
    return m_depth >= Depth::Checked && outputRuns(m_report);
}

bool Inspection::mayNeverEnd() const {
    return outputRuns(m_report) && shapescope::mayNeverEnd(*m_report.plan, m_report.plan->output());
}

bool Inspection::isIdle() const {
    return !m_checking.isRunning() && !m_previewing.isRunning() && !m_fetching.isRunning() && !m_running.isRunning() &&
           !m_document.isConverting();
}

void Inspection::startCheck() {
    m_depth = Depth::Stale;
    m_failure.clear();
    m_previewing.cancel();
    m_fetching.cancel();
    m_running.cancel();
    m_checking.start(
        [this, subject = m_document.subject(), options = m_document.options()](const Job::Context& job) mutable {
            options.cancel = job.cancel;
            Report report = outline(std::move(subject), options);
            const auto publish = [&](Depth depth) { job.deliver([this, report, depth] { receive(report, depth); }); };
            publish(Depth::Shapes);
            report = check(std::move(report));
            publish(Depth::Checked);
            if (outputRuns(report)) {
                RunOptions sample = sampleRun(0, job.cancel);
                sample.show = 1;
                // Data that is not there is no fault of the pipeline.
                if (Report ran = run(report, sample); !lacksData(ran))
                    report = std::move(ran);
            }
            publish(Depth::Sampled);
            if (!report.diagnostics.empty()) {
                addFixes(report, job.cancel);
                publish(Depth::Sampled);
            }
        });
    activityChanged();
}

void Inspection::receive(Report report, Depth depth) {
    if (depth < m_depth)
        return;
    m_report = std::move(report);
    m_depth = depth;
    if (depth <= Depth::Checked)
        m_unrun = m_report;
    if (depth == Depth::Shapes && !stage(m_document.selected()) && !m_report.stages.empty())
        m_document.select(std::max(m_report.plan->output(), 1));
    else if (depth == Depth::Shapes)
        startPreview();
    reportChanged();
    activityChanged();
}

void Inspection::startPreview() {
    if (m_depth == Depth::Stale)
        return;
    if (m_depth >= Depth::Sampled)
        m_failure.clear();
    m_fetching.cancel();
    m_previewing.start(
        [this, report = m_unrun, stage = m_document.selected(), withBefore = m_comparing](const Job::Context& job) {
            computePreview(report, stage, withBefore, job.cancel, [&](const PreviewPtr& preview) {
                job.deliver([this, preview] {
                    m_preview = preview;
                    if (preview->isFirst || preview->isFinished)
                        startFetch();
                    previewChanged();
                });
            });
        });
    activityChanged();
}

void Inspection::startFetch() {
    if (isPreviewStale())
        return;
    if (m_preview->stage == 0) {
        m_current.reset();
        return currentChanged();
    }
    if (m_current && m_current->plan == m_preview->plan && m_current->stage == m_preview->stage &&
        m_current->cursor == m_document.cursor())
        return m_fetching.cancel();
    m_fetching.start([this, plan = m_preview->plan, stage = m_preview->stage,
                      cursor = m_document.cursor()](const Job::Context& job) {
        job.deliver([this, current = fetchElement(plan, stage, cursor, job.cancel)] {
            m_current = current;
            currentChanged();
        });
    });
}

void Inspection::runAll() {
    if (!canRunAll())
        return;
    m_failure.clear();
    m_running.start([this, checked = m_unrun, isEndless = mayNeverEnd()](const Job::Context& job) {
        const Index total = checked.plan->typeOf(checked.plan->output())->cardinality.expected;
        RunOptions options{.show = 1, .scansAll = true, .cancel = job.cancel};
        if (isEndless)
            options.limit = options.settings.recordBudget = endlessRecords;
        options.consume = progressTo(job, [this, total](Index done) { progressed(done, total); });
        Report report = run(checked, options);
        addFixes(report, job.cancel);
        job.deliver([this, report] { receive(report, Depth::FullRun); });
    });
    progressed(0, -1);
    activityChanged();
}

void Inspection::cancelRun() {
    m_running.cancel();
    activityChanged();
}

void Inspection::finish(const QString& failure) {
    if (!failure.isEmpty())
        m_failure = failure;
    activityChanged();
}

} // namespace shapescope::ui
