#pragma once

#include "core/base/cancel.h"

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace shapescope {
class Interpreter;
}

namespace shapescope::python {

/// Traces a subject once more, and gives the interpreter that has done so.
using Replicate = std::function<std::shared_ptr<Interpreter>(const Cancel&)>;

/// A private copy of the interpreter, as the script has left it. It has a thread of its own, on whose stack a generator
/// can wait between its items. That thread and the caller's take turns, and never run at once.
class Replica {
public:
    using Task = std::function<void(Interpreter&)>;

    explicit Replica(Replicate replicate) : m_replicate(std::move(replicate)) {}
    ~Replica();
    Replica(const Replica&) = delete;
    Replica& operator=(const Replica&) = delete;

    /// Waits until the task ends or pauses, and throws what it throws. After Cancelled the replica is of no use.
    void start(Task task, const Cancel& cancel);
    /// The same for a task that has paused.
    void resume(const Cancel& cancel);
    /// Lets a task that has paused end.
    void abandon();
    bool isPaused() const { return m_isPaused; }
    bool isSpoilt() const { return m_cancel.requested(); }

    /// For the task: lets the caller go on. False if the task is to end.
    bool pause();

private:
    void serve();
    void handBack();

    Replicate m_replicate;
    Cancel m_cancel;
    Task m_task;
    std::exception_ptr m_failure;
    bool m_hasTurn = false;
    bool m_isPaused = false;
    bool m_isAbandoned = false;
    bool m_isClosing = false;
    std::mutex m_mutex;
    std::condition_variable m_turnChanged;
    std::thread m_thread;
};

} // namespace shapescope::python
