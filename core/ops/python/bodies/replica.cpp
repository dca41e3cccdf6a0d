#include "core/ops/python/bodies/replica.h"

#include <utility>

namespace shapescope::python {

Replica::~Replica() {
    if (!m_thread.joinable())
        return;
    abandon();
    {
        const std::scoped_lock lock(m_mutex);
        m_isClosing = m_hasTurn = true;
    }
    m_turnChanged.notify_all();
    m_thread.join();
}

void Replica::start(Task task, const Cancel& cancel) {
    m_task = std::move(task);
    m_isAbandoned = false;
    if (!m_thread.joinable())
        m_thread = std::thread([this] { serve(); });
    resume(cancel);
}

void Replica::resume(const Cancel& cancel) {
    std::unique_lock lock(m_mutex);
    m_hasTurn = true;
    m_turnChanged.notify_all();
    while (!m_turnChanged.wait_for(lock, std::chrono::milliseconds(20), [&] { return !m_hasTurn; }))
        if (cancel.requested())
            m_cancel.request();
    if (m_failure)
        std::rethrow_exception(std::exchange(m_failure, nullptr));
    m_cancel.check();
}

void Replica::abandon() {
    m_isAbandoned = true;
    try {
        if (m_isPaused)
            resume({});
    } catch (...) { // Nobody waits for what it does on its way out.
        m_cancel.request();
    }
}

bool Replica::pause() {
    if (m_isAbandoned)
        return false;
    m_isPaused = true;
    handBack();
    m_isPaused = false;
    return !m_isAbandoned;
}

void Replica::handBack() {
    std::unique_lock lock(m_mutex);
    m_hasTurn = false;
    m_turnChanged.notify_all();
    m_turnChanged.wait(lock, [&] { return m_hasTurn; });
}

void Replica::serve() {
    {
        std::unique_lock lock(m_mutex);
        m_turnChanged.wait(lock, [&] { return m_hasTurn; });
    }
    for (std::shared_ptr<Interpreter> interpreter; !m_isClosing; handBack()) {
        try {
            if (!interpreter)
                interpreter = m_replicate(m_cancel);
            std::exchange(m_task, nullptr)(*interpreter);
        } catch (...) {
            m_failure = std::current_exception();
        }
    }
}

} // namespace shapescope::python
