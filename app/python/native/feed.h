#pragma once

#include "core/inspect/open_file.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace shapescope::binding {

/// Which elements of which epoch.
struct Course {
    Index epoch = 0;
    /// The position of the first, and the step from one to the next.
    Index first = 0;
    Index stride = 1;
};

/// An ElementStream on a thread of its own, which works ahead of whoever takes the elements.
class Feed {
public:
    /// An element, or what the stream threw in its place. With neither, the epoch has ended.
    struct Item {
        std::optional<Element> element;
        std::exception_ptr failure;
    };

    /// Throws as ElementStream does.
    Feed(const OpenFile& file, const StreamOptions& options);
    ~Feed();

    const DatasetSpec& type() const { return m_stream.type(); }
    Index length() const { return m_stream.length(); }
    /// Drops what was computed ahead for an earlier course.
    void start(Course course);
    /// Nothing if none came in that time.
    std::optional<Item> take(std::chrono::milliseconds patience);

private:
    void work();
    void follow(Course course);
    /// Waits for room. False if the item is no longer wanted.
    bool offer(Item item);

    Cancel m_cancel;
    ElementStream m_stream;
    std::mutex m_mutex;
    std::condition_variable m_workerWakes;
    std::condition_variable m_takerWakes;
    std::optional<Course> m_nextCourse;
    std::deque<Item> m_ready;
    std::size_t m_readyBytes = 0;
    std::thread m_worker;
};

} // namespace shapescope::binding
