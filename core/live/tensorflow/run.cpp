#include "core/live/tensorflow/run.h"

#include "core/trace/convert.h"

#include <sys/stat.h>

#include <algorithm>

namespace shapescope::live {
namespace {

/// So many results of py_functions are kept. Later ones are computed whenever they are asked for.
constexpr std::size_t mostKeptResults = 20'000;

bool isAsHere(const nlohmann::json& file) {
    struct stat status {};
    return stat(file.at("path").get<std::string>().c_str(), &status) == 0 && file.at("size") == status.st_size &&
           file.at("modified") == status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

RealCall realCallFrom(const nlohmann::json& facts) {
    return {.end = facts.at("end"),
            .stack = facts.at("stack"),
            .inputs = facts.at("inputs"),
            .dataset = facts.value("dataset", -1),
            .functions = facts.at("functions"),
            .readsOwnFiles = !std::ranges::all_of(facts.at("files"), isAsHere),
            .followsIteration = facts.at("follows_iteration"),
            .endsScript = facts.at("ends_script")};
}

RealDataset realDatasetFrom(const nlohmann::json& facts) {
    RealDataset dataset{facts.at("stack"), facts.at("names"), facts.at("last_names")};
    try {
        const std::optional<TensorType> type = fromSpec(
            Fields::make("DatasetSpec", {{"element_spec", valueFrom(facts.value("spec", nlohmann::json()), {})}}));
        if (type && !type->dataset->element.components.empty()) {
            dataset.type = *type->dataset;
            dataset.type->cardinality = Cardinality::exactly(std::max(facts.at("cardinality").get<Index>(), Index{-2}));
        }
    } catch (const Error&) { // Its elements are of a kind that the engine does not have.
    }
    return dataset;
}

} // namespace

TensorFlowRun::TensorFlowRun(Script script, std::unique_ptr<Dialogue> dialogue, const Cancel& cancel)
    : script(std::move(script)), m_dialogue(std::move(dialogue)) {
    const Reply reply = ask({{"ask", "overview"}}, cancel);
    const nlohmann::json& overview = reply.fields;
    pathsRead = reply.read;
    readingAnswer([&] {
        std::ranges::transform(overview.at("calls"), std::back_inserter(calls), realCallFrom);
        std::ranges::transform(overview.at("datasets"), std::back_inserter(datasets), realDatasetFrom);
        outcomes = overview.at("conditions");
        flags = overview.at("flags");
        needsTraining = overview.at("needs_training");
        wasInterrupted = overview.at("interrupted");
        isSnapshot = overview.value("is_snapshot", false);
    });
}

Reply TensorFlowRun::ask(nlohmann::json question, const Cancel& cancel, std::string_view data) {
    question["bytes"] = data.size();
    const std::string text = question.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n" += data;
    const std::size_t key = std::hash<std::string>()(text);
    std::unique_lock lock(m_turn, std::defer_lock);
    while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(25)))
        cancel.check();
    Bytes whole;
    if (const auto kept = m_replies.find(key); kept != m_replies.end()) {
        whole = m_spool.read(kept->second.first, kept->second.second);
    } else {
        whole = Bytes(m_dialogue->exchange(text, cancel));
        if (question["ask"] != "results" || m_replies.size() < mostKeptResults) {
            m_spool.append(whole.view());
            m_replies[key] = {m_spool.size() - std::ssize(whole.view()), std::ssize(whole.view())};
        }
    }
    lock.unlock();

    const std::size_t end = whole.view().find('\n');
    Reply reply{nlohmann::json::parse(whole.view().substr(0, end), nullptr, false),
                whole.part(whole.view().substr(end + 1))};
    if (!reply.fields.is_object())
        throw unreadableAnswer();
    if (const auto refusal = reply.fields.find("refusal"); refusal != reply.fields.end() && refusal->is_string())
        throw Error(code::Unsupported, "The live run's Python cannot give this: {}", refusal->get<std::string>());
    reply.read = readingAnswer([&] { return reply.fields.value("read", std::vector<std::string>()); });
    return reply;
}

} // namespace shapescope::live
