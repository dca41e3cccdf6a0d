#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <utility>

namespace shapescope::ui {

/// Work on its way to another thread, which Qt is only asked to wake. ThreadSanitizer cannot see the locks inside Qt,
/// and would report everything that travelled through Qt's own queues.
class WorkQueue {
public:
    WorkQueue() = default;
    WorkQueue(const WorkQueue&) = delete;
    WorkQueue& operator=(const WorkQueue&) = delete;
    ~WorkQueue() { catchUp(); }

    /// After Qt has waited for the other threads, this shows the sanitizer that their work is over.
    void catchUp() { const std::scoped_lock lock(m_mutex); }

    void put(std::function<void()> work) {
        const std::scoped_lock lock(m_mutex);
        m_waiting.push_back(std::move(work));
    }

    /// Call it once for each `put`.
    void runOldest() {
        std::unique_lock lock(m_mutex);
        std::function<void()> work = std::move(m_waiting.front());
        m_waiting.pop_front();
        lock.unlock();
        std::exchange(work, nullptr)();
        catchUp();
    }

private:
    std::mutex m_mutex;
    std::deque<std::function<void()>> m_waiting;
};

} // namespace shapescope::ui
