#pragma once

#include <functional>
#include <memory>

namespace shapescope {

/// The threads of one run. The thread that waits is one of them.
class Pool {
public:
    /// 0 for as many as there are cores.
    explicit Pool(int threads);
    ~Pool();

    int threads() const { return m_threads; }

    /// Calls `produce`, which hands tasks to `spawn` while the other threads already work on them, and waits for them
    /// all. What a task throws is thrown here.
    using Spawn = std::function<void(std::function<void()>)>;
    void overlap(const std::function<void(const Spawn& spawn)>& produce);

private:
    struct Arena;

    int m_threads;
    std::unique_ptr<Arena> m_arena;
};

} // namespace shapescope
