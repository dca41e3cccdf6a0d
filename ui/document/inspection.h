#pragma once

#include "ui/document/live_runs.h"

namespace shapescope::ui {

using PreviewPtr = std::shared_ptr<const Preview>;

/// What a run saw of a stage.
struct Observed {
    const StageObservation* observation = nullptr;
    /// The stage was read to its end, so this is no sample.
    bool isComplete = false;
    /// Some elements failed in it or above it, and are not counted.
    bool hasFailures = false;

    explicit operator bool() const { return observation != nullptr; }
    const StageObservation* operator->() const { return observation; }
};

/// Call the result for each element. It tells `report` now and again, on the GUI thread, how many there have been.
std::function<void()> progressTo(const Job::Context& job, std::function<void(Index)> report);

/// Everything that is computed from a Document. The work runs on other threads and an edit cancels it; until new
/// results come, the old ones stay.
class Inspection : public QObject {
    Q_OBJECT

public:
    /// How far the report has come since the last edit.
    enum class Depth { Stale, Shapes, Checked, Sampled, FullRun };
    /// How much a student has asked for. Until it is Shown, the report has no fixes.
    enum class Help { Hidden, Hinted, Shown };

    /// Why only a live run can tell about the script.
    enum class LiveNeed { None, PyTorch, Questions };

    explicit Inspection(Document& document);

    Document& document() const { return m_document; }
    LiveRuns& live() { return m_live; }
    const LiveRuns& live() const { return m_live; }
    LiveNeed liveNeed() const;
    /// Stages can be added and moved. Those of a PyTorch script are changed in its code.
    bool takesStages() const { return liveNeed() != LiveNeed::PyTorch || !m_document.stages().empty(); }
    /// The stages are those of a live run of earlier code. The depth is Stale until the next run, and their data can
    /// still be looked at.
    bool isOutdated() const { return m_isOutdated; }
    /// For another thread: records each step of that record, several times over, in another live run. Empty if the
    /// stages are not recorded ones, or that is not possible.
    std::function<Counterpart(const Cancel&)> redrawing(const RecordPlace& record, int stage) const;
    /// For another thread: the document, with all elements to be had. For recorded stages that takes another live
    /// run, of the loader that `stage` leads to, or for 0 of every loader.
    std::function<OpenFile(const Cancel&)> withAllData(int stage) const;
    /// The revision that the report is of, which has been traced: the document's, unless the depth is Stale.
    const OpenFile& inspected() const { return m_inspected; }
    const Report& report() const { return m_report; }
    /// The output never ends, or reads a stage that never does and has no known length itself.
    bool mayNeverEnd() const;
    Depth depth() const { return m_depth; }
    /// Null if there is no such stage.
    const StageReport* stage(int number) const { return m_report.stage(number); }
    /// Null if there is no such stage, or its type cannot be worked out.
    const DatasetSpec* typeOf(int number) const { return m_report.typeOf(number); }
    Observed seen(int stage) const;
    /// The origin of the `?` that was clicked; null if none was.
    UnknownOriginPtr markedOrigin() const;

    /// Opening a lesson makes it Hidden, and opening anything else Shown.
    Help help() const { return m_help; }
    void setHelp(Help help);
    /// The diagnostic at that position has fixes that are not shown yet.
    bool withholdsFixes(int diagnostic) const;

    const PreviewPtr& preview() const { return m_preview; }
    bool isPreviewStale() const;
    void setComparing(bool withBefore);
    /// For PreviewOptions::views: those that are remembered for a script. A pipeline holds its own.
    const Settings& views() const { return m_views; }
    /// `choice` is the text of a ViewChoice, or empty for the automatic one.
    void chooseView(const std::string& component, const std::string& choice);
    /// Null until the element under the cursor has been fetched.
    const ElementDetail* current() const { return m_current ? &*m_current : nullptr; }

    /// Computes every element, and goes on past failures. An endless pipeline is cut off. Recorded stages are
    /// scanned by another live run.
    void runAll();
    void cancelRun();
    bool canRunAll() const;
    /// The output cannot run, and some of the code was not followed.
    bool isUnfollowed() const;
    bool isRunningAll() const;
    /// The report has its diagnostics, and their fixes are yet to come.
    bool isTryingFixes() const { return m_depth >= Depth::Sampled && m_checking.isRunning(); }
    bool isIdle() const;
    /// Why the last piece of work broke off, if it did.
    const QString& failure() const { return m_failure; }

signals:
    void reportChanged();
    void previewChanged();
    void currentChanged();
    void viewsChanged();
    /// `total` is negative if it is not known.
    void progressed(qint64 elements, qint64 total);
    void activityChanged();
    void helpChanged();

private:
    void startCheck();
    /// False if there are no recorded stages to keep.
    bool keepOutdated();
    void startPreview();
    void startFetch();
    void recallViews();
    void receive(const OpenFile& file, Report report, Depth depth);
    void withholdFixes();
    void finish(const QString& failure);

    Document& m_document;
    LiveRuns m_live{m_document};
    bool m_isOutdated = false;
    OpenFile m_inspected;
    Report m_report;
    Depth m_depth = Depth::Stale;
    Help m_help = Help::Shown;
    /// For each diagnostic.
    std::vector<std::vector<Fix>> m_withheld;
    PreviewPtr m_preview;
    bool m_comparing = false;
    Settings m_views;
    std::optional<ElementDetail> m_current;
    QString m_failure;
    Job m_checking{[this](const QString& failure) { finish(failure); }};
    Job m_previewing{[this](const QString& failure) { finish(failure); }};
    Job m_fetching{[this](const QString& failure) { finish(failure); }};
    Job m_running{[this](const QString& failure) { finish(failure); }};
};

} // namespace shapescope::ui
