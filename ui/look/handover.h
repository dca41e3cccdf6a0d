#pragma once

#include <deque>
#include <functional>
#include <mutex>

namespace shapescope::ui {

/// Work on its way to another thread, which Qt is only asked to wake. ThreadSanitizer cannot see the locks inside Qt,
/// and would report everything that travelled through Qt's own queues.
class Handover {
public:
    Handover() = default;
    Handover(const Handover&) = delete;
    Handover& operator=(const Handover&) = delete;
    /// The lock shows the sanitizer that the other threads have finished with it.
    ~Handover() { const std::scoped_lock lock(m_mutex); }

    void put(std::function<void()> work) {
        const std::scoped_lock lock(m_mutex);
        m_waiting.push_back(std::move(work));
    }

    /// Call it once for each `put`.
    void runOldest() {
        std::unique_lock lock(m_mutex);
        const std::function<void()> work = std::move(m_waiting.front());
        m_waiting.pop_front();
        lock.unlock();
        work();
    }

private:
    std::mutex m_mutex;
    std::deque<std::function<void()>> m_waiting;
};

} // namespace shapescope::ui
