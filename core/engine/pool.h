#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace shapescope {

/// Work that runs once, on whichever thread comes to it first.
class Task {
public:
    explicit Task(std::function<void()> work) : m_work(std::move(work)) {}

    /// Runs it here, unless another thread has taken it.
    void tryRun();
    bool isTaken() const { return m_isTaken.load(std::memory_order_relaxed); }
    bool isDone() const { return m_isDone.load(std::memory_order_acquire); }
    /// Runs it or waits for it, and throws what it threw.
    void finish();
    /// After this it is not running, and never will.
    void abandon();

private:
    std::function<void()> m_work;
    std::exception_ptr m_exception;
    std::atomic<bool> m_isTaken = false;
    std::atomic<bool> m_isDone = false;
};

/// The threads of one run. The thread that pulls is one of them.
class Pool {
public:
    /// 0 for as many as there are cores.
    explicit Pool(int threads);
    ~Pool();

    int threads() const { return m_threads; }
    /// Lets the other threads take it. Any of them may offer.
    void offer(std::shared_ptr<Task> task);
    /// As Task::finish, for the thread that pulls: it runs other tasks sooner than wait.
    void finish(Task& task);

private:
    struct Arena;

    std::shared_ptr<Task> newestOpenOffer();

    int m_threads;
    std::mutex m_mutex;
    std::unique_ptr<Arena> m_arena;
    std::vector<std::shared_ptr<Task>> m_offers;
};

} // namespace shapescope
