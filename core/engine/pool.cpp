#include "core/engine/pool.h"

#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>

namespace shapescope {

struct Pool::Arena : tbb::task_arena {
    using task_arena::task_arena;
};

Pool::Pool(int threads)
    : m_threads(threads == 1  ? 1
                : threads > 0 ? std::min(threads, tbb::info::default_concurrency())
                              : tbb::info::default_concurrency()) {}

Pool::~Pool() = default;

void Pool::overlap(const std::function<void(const Spawn& spawn)>& produce) {
    if (m_threads == 1) {
        produce([](const std::function<void()>& task) { task(); });
        return;
    }
    if (!m_arena)
        m_arena = std::make_unique<Arena>(m_threads);
    m_arena->execute([&] {
        // If `produce` throws, the group's destructor cancels the tasks and waits for those that have started.
        tbb::task_group tasks;
        produce([&](std::function<void()> task) { tasks.run(std::move(task)); });
        tasks.wait();
    });
}

} // namespace shapescope
