#pragma once

#include <atomic>
#include <memory>

namespace shapescope {

/// Thrown by work that was told to stop. It is no Error, so that nothing reports it as the user's fault.
struct Cancelled {};

/// A flag that its copies share, for stopping work on another thread.
class Cancel {
public:
    void request() const { m_flag->store(true, std::memory_order_relaxed); }
    bool requested() const { return m_flag->load(std::memory_order_relaxed); }
    void check() const {
        if (requested())
            throw Cancelled{};
    }

private:
    std::shared_ptr<std::atomic<bool>> m_flag = std::make_shared<std::atomic<bool>>(false);
};

} // namespace shapescope
