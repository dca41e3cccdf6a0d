#pragma once

#include "core/inspect/live.h"
#include "core/inspect/recorded.h"
#include "ui/document/document.h"

namespace shapescope::ui {

/// Core's advice names flags, where the window has the options of a LiveDialog.
QString withOptionNames(QString advice);

/// The live runs of the open script. Only `start` executes anything. Opening another file forgets that the person asked
/// for a run and which limits they lifted; the Python, the folder and the script's arguments are remembered.
class LiveRuns : public QObject {
    Q_OBJECT

public:
    using Mode = LiveRequest::Mode;
    /// A run, with the script as it was then.
    struct Result {
        Script script;
        LiveRun run;
        /// The file of a module that it imported has changed since.
        bool hasChangedModule = false;
    };

    explicit LiveRuns(Document& document);
    ~LiveRuns() override;

    /// Their `python` is the one that would run; empty if none is found.
    const LiveSettings& settings() const { return m_settings; }
    /// The open script, with the folder that it would run in as its base.
    Script script() const;
    /// They hold from the next `start` on. An empty folder is the working folder.
    void setSettings(LiveSettings settings, std::string folder);
    /// Those that the person has chosen before, the latest first.
    static QStringList recentPythons();

    /// For a button that names the Python, and for anything else only if `wasAllowed`.
    void start(Mode mode = Mode::Look);
    /// What has been seen so far becomes the result.
    void cancel() { m_stop.request(); }
    /// The person has started a run of this file with these settings.
    bool wasAllowed() const { return m_session.has_value(); }
    bool isRunning() const { return m_running.isRunning(); }
    /// And no run can change their files, so further ones need no asking.
    bool mayRunUnasked() const { return m_session && !m_settings.allowsWrites && !m_settings.isUnconfined; }
    /// Of the run under way.
    Mode mode() const { return m_mode; }
    /// Why the last run could not start; empty if it did.
    const QString& failure() const { return m_failure; }

    /// Makes it the latest result.
    void adopt(Result result);
    /// That of the script as it is now, or else the latest; null if there is none.
    const Result* result() const;
    /// The script has changed since `result`.
    bool isStale() const;
    /// Looks whether the modules that `result` imported are still as they were.
    void compareModules();
    /// For another thread: runs the script of `file` once more, and gives it with that recording. It throws Error
    /// unless a run `wasAllowed`.
    std::function<OpenFile(const LiveRequest&)> rerunOf(const OpenFile& file) const;

signals:
    /// Anything but the output and the progress.
    void changed();
    void started();
    void printed(const QString& text);
    void progressed(qint64 records);

private:
    void recall();
    void endSession();
    const Result* resultFor(const Script& script) const;
    void addOptions(const Script& script, PlanOptions& options) const;

    Document& m_document;
    LiveSettings m_settings;
    std::string m_folder;
    std::optional<LiveSession> m_session;
    /// The last few, so that undo brings their results back.
    std::vector<Result> m_results;
    Mode m_mode = Mode::Look;
    QString m_failure;
    Cancel m_stop;
    Job m_running;
};

} // namespace shapescope::ui
