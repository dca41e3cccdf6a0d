// The C functions that the package calls through ctypes, which lets go of the GIL for them. What they return is valid
// until the next call on the same handle.
#include "app/python/native/arrays.h"
#include "app/python/native/feed.h"
#include "app/python/native/messages.h"

using namespace shapescope;
using namespace shapescope::binding;

namespace {

struct Handle {
    Cancel cancel;
    std::unique_ptr<Feed> feed;
    std::string answer;
    std::vector<std::int64_t> words;
};

/// In place of a count of words.
enum Taken : std::int8_t { NothingYet = -1, Ended = -2, Failed = -3 };

void setAnswer(Handle& handle, const Json& answer) {
    handle.answer = answer.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json loaded(Handle& handle, const Json& request) {
    const OpenFile file = openRequested(request, Inference::Whole, handle.cancel);
    handle.feed = std::make_unique<Feed>(file, StreamOptions{.threads = request["threads"],
                                                             .shard = {request["shard"][0], request["shard"][1]},
                                                             .cancel = handle.cancel,
                                                             .hasEqualSteps = request["equal_steps"]});
    return {{"spec", specJson(handle.feed->type().element)}, {"length", handle.feed->length()}};
}

template <typename Work>
const char* answered(Handle& handle, Work work) {
    try {
        setAnswer(handle, work());
    } catch (...) {
        setAnswer(handle, {{"failure", failureJson()}});
    }
    return handle.answer.c_str();
}

} // namespace

extern "C" {

void* shapescopeOpen() {
    return new Handle;
}

void shapescopeClose(void* handle) {
    delete static_cast<Handle*>(handle);
}

/// From any thread.
void shapescopeCancel(void* handle) {
    static_cast<Handle*>(handle)->cancel.request();
}

const char* shapescopeCheck(void* opened, const char* request) {
    Handle& handle = *static_cast<Handle*>(opened);
    return answered(handle, [&] { return checkedJson(Json::parse(request), handle.cancel); });
}

const char* shapescopeLoad(void* opened, const char* request) {
    Handle& handle = *static_cast<Handle*>(opened);
    return answered(handle, [&] { return loaded(handle, Json::parse(request)); });
}

void shapescopeStart(void* handle, std::int64_t epoch, std::int64_t first, std::int64_t stride) {
    static_cast<Handle*>(handle)->feed->start({epoch, first, stride});
}

/// The number of words that `appendArrays` has written, or a Taken. After Failed, `shapescopeAnswer` says why.
std::int64_t shapescopeTake(void* opened, const std::int64_t** words) {
    Handle& handle = *static_cast<Handle*>(opened);
    try {
        // Python looks at its signals between two calls.
        std::optional<Feed::Item> item = handle.feed->take(std::chrono::milliseconds(50));
        if (item && item->failure)
            std::rethrow_exception(item->failure);
        if (!item || !item->element)
            return item ? Ended : NothingYet;
        handle.words.clear();
        appendArrays(std::move(*item->element), handle.words);
        *words = handle.words.data();
        return std::ssize(handle.words);
    } catch (...) {
        setAnswer(handle, {{"failure", failureJson()}});
        return Failed;
    }
}

const char* shapescopeAnswer(void* handle) {
    return static_cast<Handle*>(handle)->answer.c_str();
}

void shapescopeRelease(void* array) {
    delete static_cast<OwnArray*>(array);
}
}
