#include "ui/document/inspection.h"

#include "core/inspect/export.h"
#include "ui/base/core_text.h"

#include <QElapsedTimer>
#include <QThreadPool>

#include <algorithm>

namespace shapescope::ui {
namespace {

/// The GUI thread is the last to let go of a preview, and giving that much memory back would hold it up.
void releaseInBackground(const Preview* preview) {
    // There is no pool while the program ends and drops the previews that it never showed.
    if (QThreadPool::globalInstance())
        runInBackground([preview] { delete preview; });
    else
        delete preview;
}

Observed seenIn(const RunEvidence& evidence, int stage) {
    const auto found = evidence.observations.find(stage);
    if (found == evidence.observations.end())
        return {};
    const auto failsBefore = [stage](const FaultPtr& fault) { return fault->stage <= stage; };
    return {&found->second, evidence.complete && found->second.passLength,
            std::ranges::any_of(evidence.failures, failsBefore)};
}

} // namespace

std::function<void()> progressTo(const Job::Context& job, std::function<void(Index)> report) {
    QElapsedTimer clock;
    clock.start();
    return [job, report = std::move(report), clock, done = Index{0}]() mutable {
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
    connect(&document, &Document::opened, this, &Inspection::recallViews);
    connect(&document, &Document::cursorChanged, this, &Inspection::startFetch);
    connect(&m_live, &LiveRuns::changed, this, &Inspection::activityChanged);
    connect(&document, &Document::opened, this, [this] {
        const auto* pipeline = std::get_if<Pipeline>(&m_document.subject());
        setHelp(pipeline && pipeline->lesson ? Help::Hidden : Help::Shown);
    });
}

void Inspection::setHelp(Help help) {
    if (std::exchange(m_help, help) == help)
        return;
    for (std::size_t i = 0; i < m_withheld.size(); ++i)
        m_report.diagnostics[i].fixes = std::move(m_withheld[i]);
    withholdFixes();
    helpChanged();
    if (m_depth >= Depth::Checked) {
        reportChanged();
        activityChanged();
    }
}

bool Inspection::withholdsFixes(int diagnostic) const {
    return diagnostic < std::ssize(m_withheld) && !m_withheld[diagnostic].empty();
}

void Inspection::withholdFixes() {
    m_withheld.clear();
    if (m_help != Help::Shown)
        for (Diagnostic& diagnostic : m_report.diagnostics)
            m_withheld.push_back(std::exchange(diagnostic.fixes, {}));
}

Observed Inspection::seen(int stage) const {
    const Observed inRun = seenIn(m_report.evidence, stage);
    const Observed inPreview =
        m_preview && m_preview->revision == m_inspected.revision() ? seenIn(m_preview->evidence, stage) : Observed();
    const bool isOnePass = inPreview.isComplete && inPreview->passes == 1;
    return inRun && !isOnePass && (inRun.isComplete || !inPreview.isComplete) ? inRun : inPreview;
}

UnknownOriginPtr Inspection::markedOrigin() const {
    const std::optional<AxisPlace>& place = m_document.markedAxis();
    const DatasetSpec* type = place ? typeOf(place->stage) : nullptr;
    if (!type || place->component >= std::ssize(type->element.components))
        return nullptr;
    const ShapeSpec& shape = type->element.components[place->component].shape;
    if (!shape.hasRank)
        return shape.rankOrigin;
    return place->axis < shape.rank() ? shape.axes[place->axis].origin : nullptr;
}

bool Inspection::isPreviewStale() const {
    return !m_preview || (m_depth == Depth::Stale && !m_isOutdated) || m_preview->revision != m_inspected.revision() ||
           m_preview->requestedStage != m_document.selected();
}

void Inspection::setComparing(bool withBefore) {
    m_comparing = withBefore;
    startPreview();
}

bool Inspection::isRunningAll() const {
    return m_running.isRunning() || (m_live.isRunning() && m_live.mode() == LiveRuns::Mode::Scan);
}

bool Inspection::canRunAll() const {
    if (m_report.recorded)
        return m_depth >= Depth::Checked && m_live.wasAllowed() && m_report.output > 0;
    return m_depth >= Depth::Checked && m_report.canRun(m_report.output);
}

bool Inspection::isUnfollowed() const {
    return m_depth >= Depth::Checked && m_report.output > 0 && !m_report.recorded && !canRunAll() &&
           m_report.count(Severity::Unsupported) > 0;
}

bool Inspection::mayNeverEnd() const {
    return m_report.canRun(m_report.output) && shapescope::mayNeverEnd(m_report, m_report.output);
}

bool Inspection::isIdle() const {
    return !m_checking.isRunning() && !m_previewing.isRunning() && !m_fetching.isRunning() && !m_running.isRunning() &&
           !m_live.isRunning() && !m_document.isBusy();
}

void Inspection::startCheck() {
    m_depth = Depth::Stale;
    m_failure.clear();
    m_live.compareModules();
    if (keepOutdated())
        return;
    m_isOutdated = false;
    OpenFile file = m_document.contents();
    if (const LiveRuns::Result* result = m_live.result(); m_live.isStale() && givesStages(result->run)) {
        PlanOptions options = file.options();
        options.recording = result->run.recording;
        file = OpenFile(result->script, std::move(options));
    }
    m_previewing.cancel();
    m_fetching.cancel();
    m_running.cancel();
    m_checking.start([this, file](const Job::Context& job) {
        const auto publish = [&](const Report& report, Depth depth) {
            job.deliver([this, file, report, depth] { receive(file, report, depth); });
        };
        publish(file.outline(), Depth::Shapes);
        publish(file.check(), Depth::Checked);
        Report sampled = file.sample(job.cancel);
        const Depth depth = sampled.recorded && sampled.recorded->isScan ? Depth::FullRun : Depth::Sampled;
        publish(sampled, depth);
        if (!sampled.diagnostics.empty()) {
            addFixes(sampled, job.cancel);
            publish(sampled, depth);
        }
    });
    activityChanged();
}

void Inspection::receive(const OpenFile& file, Report report, Depth depth) {
    if (depth < m_depth)
        return;
    // The same code may have another number in another live run.
    const bool isRerun = depth == Depth::Shapes && m_report.recorded && report.recorded;
    const int selected = isRerun ? likeStageIn(report, m_report, m_document.selected()) : m_document.selected();
    // Freeing a plan takes a millisecond, which can wait until the new shapes have been drawn.
    const OpenFile earlierFile = std::exchange(m_inspected, file);
    const Report earlierReport = std::exchange(m_report, std::move(report));
    m_depth = depth;
    if (file.options().recording)
        for (Diagnostic& diagnostic : m_report.diagnostics)
            diagnostic.help = withOptionNames(qs(diagnostic.help)).toStdString();
    withholdFixes();
    const int wanted = stage(selected) || m_report.stages.empty() ? selected : std::max(m_report.output, 1);
    const bool keepsSelection = wanted == m_document.selected();
    if (depth == Depth::Shapes && !keepsSelection)
        m_document.select(wanted);
    // The script may have been edited while it ran.
    if (depth >= Depth::Checked && m_report.recorded && m_live.isStale()) {
        m_depth = Depth::Stale;
        keepOutdated();
        return;
    }
    reportChanged();
    // Only now, so that its threads do not slow the drawing of the shapes.
    if (depth == Depth::Shapes && keepsSelection)
        startPreview();
    activityChanged();
}

void Inspection::startPreview() {
    if (m_depth == Depth::Stale && !m_isOutdated)
        return;
    if (m_depth >= Depth::Sampled)
        m_failure.clear();
    m_fetching.cancel();
    m_previewing.start([this, file = m_inspected, stage = m_document.selected(), withBefore = m_comparing,
                        views = m_views](const Job::Context& job) {
        const auto publish = [&](Preview made) {
            job.deliver([this, preview = PreviewPtr(new Preview(std::move(made)), releaseInBackground)] {
                m_preview = preview;
                if (preview->isFirst || preview->isFinished)
                    startFetch();
                previewChanged();
            });
        };
        publish(file.preview({stage, withBefore, job.cancel, views}, publish));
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
    if (m_current && m_current->revision == m_preview->revision && m_current->stage == m_preview->stage &&
        m_current->example == m_document.cursor())
        return m_fetching.cancel();
    m_fetching.start(
        [this, file = m_inspected, stage = m_preview->stage, cursor = m_document.cursor()](const Job::Context& job) {
            job.deliver([this, current = file.element(stage, cursor, job.cancel)] {
                m_current = current;
                if (current.example.element == ExampleIndex::firstFailure) {
                    const bool isPast = current.state == ElementDetail::State::PastTheEnd;
                    m_current->example.element = std::max<Index>(0, current.index - isPast);
                    const ExampleIndex reached = m_current->example;
                    // Without a failure it stops on the last element.
                    if (isPast && current.index > 0)
                        m_current.reset();
                    m_document.moveCursor(reached);
                }
                currentChanged();
            });
        });
}

void Inspection::runAll() {
    if (!canRunAll())
        return;
    if (m_report.recorded)
        return m_live.start(LiveRuns::Mode::Scan);
    const Index total = typeOf(m_report.output)->cardinality.expected;
    // Files may have come or gone since they were listed.
    m_document.inspectAgain();
    m_running.start([this, file = m_document.contents(), total](const Job::Context& job) {
        job.deliver([this, file, outline = file.outline()] {
            if (m_depth == Depth::Stale)
                receive(file, outline, Depth::Shapes);
        });
        Report report = file.scan(progressTo(job, [this, total](Index done) { progressed(done, total); }), job.cancel);
        addFixes(report, job.cancel);
        job.deliver([this, file, report] { receive(file, report, Depth::FullRun); });
    });
    progressed(0, -1);
    activityChanged();
}

void Inspection::cancelRun() {
    m_live.cancel();
    m_running.cancel();
    activityChanged();
}

void Inspection::finish(const QString& failure) {
    if (!failure.isEmpty())
        m_failure = failure;
    activityChanged();
}

} // namespace shapescope::ui
