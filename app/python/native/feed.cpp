#include "app/python/native/feed.h"

#include "core/tensor/composite.h"

namespace shapescope::binding {
namespace {

constexpr std::size_t mostReadyBytes = std::size_t{12} << 20;
constexpr std::size_t leastReady = 2;
constexpr std::size_t mostReady = 1024;

std::size_t bytesOf(const Feed::Item& item) {
    std::size_t bytes = 0;
    if (!item.element)
        return bytes;
    for (const Tensor& component : item.element->components) {
        const Tensor& values = storedValues(component);
        bytes += values.byteSize();
        if (values.dtype() == DType::String)
            for (const Bytes& text : values.values<Bytes>())
                bytes += text.size();
    }
    return bytes;
}

} // namespace

Feed::Feed(const OpenFile& file, const StreamOptions& options)
    : m_cancel(options.cancel), m_stream(file.iterate(options)), m_worker([this] { work(); }) {}

Feed::~Feed() {
    {
        const std::scoped_lock lock(m_mutex);
        m_cancel.request();
    }
    m_workerWakes.notify_one();
    m_worker.join();
}

void Feed::start(Course course) {
    const std::scoped_lock lock(m_mutex);
    m_nextCourse = course;
    m_ready.clear();
    m_readyBytes = 0;
    m_workerWakes.notify_one();
}

std::optional<Feed::Item> Feed::take(std::chrono::milliseconds patience) {
    std::unique_lock lock(m_mutex);
    if (!m_takerWakes.wait_for(lock, patience, [this] { return !m_ready.empty(); }))
        return std::nullopt;
    Item item = std::move(m_ready.front());
    m_ready.pop_front();
    m_readyBytes -= bytesOf(item);
    lock.unlock();
    m_workerWakes.notify_one();
    return item;
}

bool Feed::offer(Item item) {
    const std::size_t bytes = bytesOf(item);
    const auto isDropped = [this] { return m_nextCourse || m_cancel.requested(); };
    std::unique_lock lock(m_mutex);
    m_workerWakes.wait(
        lock, [&] { return isDropped() || m_ready.size() < (m_readyBytes < mostReadyBytes ? mostReady : leastReady); });
    if (isDropped())
        return false;
    m_readyBytes += bytes;
    m_ready.push_back(std::move(item));
    lock.unlock();
    m_takerWakes.notify_one();
    return true;
}

void Feed::follow(Course course) {
    m_stream.startEpoch(course.epoch);
    for (Index position = 0, wanted = course.first;; ++position) {
        Item item;
        try {
            item.element = m_stream.next();
        } catch (const PipelineError&) {
            item.failure = std::current_exception();
        }
        const bool hasEnded = !item.element && !item.failure;
        if (position < wanted && !hasEnded)
            continue;
        wanted += course.stride;
        if (!offer(std::move(item)) || hasEnded)
            return;
    }
}

void Feed::work() {
    while (true) {
        std::unique_lock lock(m_mutex);
        m_workerWakes.wait(lock, [this] { return m_nextCourse || m_cancel.requested(); });
        if (m_cancel.requested())
            return;
        const Course course = std::exchange(m_nextCourse, std::nullopt).value_or(Course());
        lock.unlock();
        try {
            follow(course);
        } catch (...) {
            if (offer({.failure = std::current_exception()}))
                offer({});
        }
    }
}

} // namespace shapescope::binding
