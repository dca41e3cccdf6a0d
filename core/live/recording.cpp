#include "core/live/recording.h"

#include <algorithm>
#include <filesystem>

namespace shapescope::live {
namespace {

template <typename Key, typename Entry>
const Entry* entryAt(const std::map<Key, Entry>& entries, const Key& key) {
    const auto found = entries.find(key);
    return found == entries.end() ? nullptr : &found->second;
}

template <typename Entry>
const Entry* entryAt(const std::vector<Entry>& entries, Id id) {
    const auto found = std::ranges::find(entries, id, &Entry::id);
    return found == entries.end() ? nullptr : &*found;
}

} // namespace

std::string_view shortNameOf(std::string_view qualified) {
    return qualified.substr(qualified.rfind('.') + 1);
}

const Item* RecordedObject::attribute(const std::string& key) const {
    return entryAt(attributes, key);
}

bool RecordedObject::isA(std::string_view shortName) const {
    return shortNameOf(className) == shortName || std::ranges::count(bases, shortName, shortNameOf) > 0;
}

Span RecordedError::place() const {
    const auto found = std::find_if(frames.rbegin(), frames.rend(), [](const Frame& frame) { return !!frame.at; });
    return found == frames.rend() ? Span() : found->at;
}

const RecordedObject* Recording::object(Id id) const {
    return entryAt(objects, id);
}

const RecordedValue* Recording::value(Id id) const {
    return entryAt(values, id);
}

const RecordedStep* Recording::step(Id id) const {
    return entryAt(steps, id);
}

const RecordedRecord* Recording::record(Id id) const {
    return entryAt(records, id);
}

const RecordedBatch* Recording::batch(Id id) const {
    return entryAt(batches, id);
}

const RecordedLoader* Recording::loader(Id id) const {
    return entryAt(loaders, id);
}

const RecordedPass* Recording::pass(Id id) const {
    return entryAt(passes, id);
}

bool Recording::isOfPyTorch() const {
    return !tensorFlow && (!loaders.empty() || !loops.empty() || !libraries.contains("tensorflow"));
}

std::set<std::string> Recording::pathsRead() const {
    std::set<std::string> paths;
    const auto add = [&](std::string_view path) { paths.insert(std::filesystem::path(folder) / path); };
    const auto addTexts = [&](const RecordedArguments& arguments) {
        for (const RecordedArgument& argument : arguments)
            if (const std::optional<Tensor>& text = argument.constant;
                text && text->dtype() == DType::String && text->rank() == 0 && !text->stringAt().empty())
                add(text->stringAt());
    };
    for (const auto& [id, source] : files)
        add(source->place().file);
    for (const auto& [id, read] : records)
        std::ranges::for_each(read.files, add);
    for (const RecordedTrace& setup : setups)
        for (const RecordedStep* call : setup.steps)
            addTexts(call->arguments);
    for (const auto& [id, made] : objects)
        if (made.role == RecordedObject::Role::Dataset)
            addTexts(made.arguments);
    return paths;
}

std::string Recording::whyStopped() const {
    if (!ending.message.empty())
        return ending.message;
    return reason == Reason::CutOff ? "The run was cut off" : "";
}

} // namespace shapescope::live
