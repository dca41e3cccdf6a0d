#include "core/engine/pool.h"

#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <thread>

namespace shapescope {

void Task::tryRun() {
    if (m_isTaken.exchange(true))
        return;
    try {
        m_work();
    } catch (...) {
        m_exception = std::current_exception();
    }
    m_isDone.store(true, std::memory_order_release);
    m_isDone.notify_all();
}

void Task::finish() {
    tryRun();
    m_isDone.wait(false);
    if (m_exception)
        std::rethrow_exception(m_exception);
}

void Task::abandon() {
    if (m_isTaken.exchange(true))
        m_isDone.wait(false);
}

struct Pool::Arena : tbb::task_arena {
    using task_arena::task_arena;
};

Pool::Pool(int threads)
    : m_threads(threads == 1  ? 1
                : threads > 0 ? std::min(threads, tbb::info::default_concurrency())
                              : tbb::info::default_concurrency()) {}

Pool::~Pool() = default;

void Pool::offer(std::shared_ptr<Task> task) {
    if (m_threads == 1)
        return;
    std::unique_lock lock(m_mutex);
    std::erase_if(m_offers, std::mem_fn(&Task::isTaken));
    m_offers.push_back(task);
    auto work = [task = std::move(task)] { task->tryRun(); };
#ifdef SHAPESCOPE_SANITIZED
    // Sanitizers cannot see into the system's TBB: they take its queue for a leak, and all that it passes for a race.
    std::thread(std::move(work)).detach();
#else
    if (!m_arena)
        m_arena = std::make_unique<Arena>(m_threads);
    lock.unlock();
    m_arena->enqueue(std::move(work));
#endif
}

void Pool::finish(Task& task) {
    task.tryRun();
    for (std::shared_ptr<Task> other; !task.isDone() && (other = newestOpenOffer());)
        other->tryRun();
    task.finish();
}

std::shared_ptr<Task> Pool::newestOpenOffer() {
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_offers, std::mem_fn(&Task::isTaken));
    return m_offers.empty() ? nullptr : m_offers.back();
}

} // namespace shapescope
