#pragma once

#include "core/base/cancel.h"

#include <QString>

#include <functional>

namespace shapescope::ui {

/// For work that has no result, and that nothing cancels.
void runInBackground(std::function<void()> work);

/// A slot for work on another thread. Starting new work cancels the old, whose results are then never delivered.
class Job {
public:
    /// What the work holds. It outlives the Job, so the work itself must touch nothing but its own copies.
    struct Context {
        Cancel cancel;

        /// Calls `receive` on the GUI thread, unless the work has been cancelled by then.
        void deliver(std::function<void()> receive) const;
    };

    /// `finished` is called on the GUI thread, with the message of whatever the work threw.
    explicit Job(std::function<void(const QString& failure)> finished = {}) : m_finished(std::move(finished)) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() { cancel(); }

    void start(std::function<void(const Context&)> work);
    void cancel();
    bool isRunning() const { return m_running; }

private:
    std::function<void(const QString&)> m_finished;
    Cancel m_cancel;
    bool m_running = false;
};

} // namespace shapescope::ui
