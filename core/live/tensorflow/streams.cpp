#include "core/live/tensorflow/streams.h"

#include "core/engine/run_state.h"
#include "core/engine/wrappers.h"
#include "core/live/tensorflow/failures.h"
#include "core/live/tensorflow/run.h"
#include "core/stages/support.h"

namespace shapescope::live {
namespace {

std::vector<Tensor> tensorsOfTypes(const nlohmann::json& items, const Bytes& data,
                                   const std::vector<TensorType>& types) {
    if (!items.is_array() || items.size() != types.size())
        throw unreadableAnswer();
    std::vector<Tensor> tensors;
    for (const TensorType& type : types)
        if (!type.admits(tensors.emplace_back(tensorFrom(items[tensors.size()], data))))
            throw Error(code::Unsupported, "The live run gives {} where {} is expected",
                        TensorType::of(tensors.back()).text(), type.text());
    return tensors;
}

class StreamPass : public ElementIterator {
public:
    StreamPass(Run& run, const StepPtr& step, RecordingPtr recording, int dataset, std::vector<TensorType> types,
               StreamSteps earlier)
        : ElementIterator(run, step), m_recording(std::move(recording)), m_types(std::move(types)),
          m_earlier(std::move(earlier)), m_dataset(dataset), m_pass(run.state().nextPass(step)),
          m_source(run.sourceId(step->stage, "", RecordPlace::Unit::Row)) {}

private:
    bool next(Element& element) override {
        element.lineage.record = {m_source, m_position++};
        return readingAnswer([&] {
            while (m_elements.empty() && !m_failure && !m_hasEnded)
                fetch();
            if (m_elements.empty() && m_failure) {
                element.lineage.record = {m_source, m_failedPosition.value_or(m_position - 1)};
                throw Fault(*std::exchange(m_failure, std::nullopt));
            }
            if (m_elements.empty() && std::exchange(m_isCut, false))
                endEarly();
            if (m_elements.empty())
                return false;
            element.components = std::move(m_elements.front());
            m_elements.pop_front();
            return true;
        });
    }

    /// A snapshot has only the first elements. That will do for a preview, but not for an export.
    void endEarly() {
        run().state().wasCutShort = true;
        if (!run().state().settings.recordBudget)
            throw Error(code::Unsupported, "Only the first elements of this dataset were recorded")
                .helping("To get them all, open its script and run that live");
    }

    void fetch() {
        // A scan goes on past a refusal, and what has come so far must not pass for the whole.
        if (m_isBroken)
            run().state().wasCutShort = m_hasEnded = true;
        if (std::exchange(m_isBroken, true))
            return;
        if (run().state().settings.shard.count > 1)
            throw unsupported("Sharding what TensorFlow computes in a live run");
        const Reply reply = m_recording->tensorFlow->ask(
            {{"ask", "elements"}, {"dataset", m_dataset}, {"pass", m_pass}, {"chunk", m_chunk++}}, run().cancel);
        for (const std::string& path : reply.read)
            run().noteReading(path);
        for (const nlohmann::json& items : reply.fields.at("elements"))
            m_elements.push_back(tensorsOfTypes(items, reply.data, m_types));
        if (const auto failure = reply.fields.find("failure"); failure != reply.fields.end()) {
            const auto origin = m_earlier.find(failure->value("dataset", -1));
            m_failure = faultFrom(*failure, origin == m_earlier.end() ? step() : origin->second, *m_recording);
            if (failure->contains("position"))
                m_failedPosition = failure->at("position").get<Index>();
        }
        m_isCut = reply.fields.value("cut", false);
        m_hasEnded = reply.fields.contains("ended");
        m_isBroken = false;
    }

    RecordingPtr m_recording;
    std::vector<TensorType> m_types;
    StreamSteps m_earlier;
    int m_dataset;
    std::uint64_t m_pass;
    int m_source;
    Index m_chunk = 0;
    Index m_position = 0;
    std::deque<std::vector<Tensor>> m_elements;
    /// It comes after those.
    std::optional<Fault> m_failure;
    std::optional<Index> m_failedPosition;
    bool m_isCut = false;
    bool m_hasEnded = false;
    bool m_isBroken = false;
};

} // namespace

Value emitStream(Call& call, const RecordingPtr& recording, int dataset, DatasetType type, StreamSteps& steps) {
    steps[dataset] = call.step();
    const bool isSource = call.op().stage->group == StageInfo::Group::Source;
    const auto iterate = [=, step = call.step(), types = type.element.components](Run& run) {
        IteratorPtr pass = std::make_unique<StreamPass>(run, step, recording, dataset, types, steps);
        return isSource ? std::move(pass) : budgeted(run, std::move(pass), step);
    };
    return emitDataset(call, {}, std::move(type), [iterate](Frame&) { return datasetOf(iterate); });
}

MultiKernel resultsKernel(Call& call, const RecordingPtr& recording, int realCall, int function,
                          std::vector<TensorType> results) {
    return [=, step = call.step(), results = std::move(results)](Frame& in) {
        std::string data;
        // The key tells equal values at two places apart, for the function may draw or count.
        nlohmann::json question{{"ask", "results"},
                                {"call", realCall},
                                {"function", function},
                                {"key", in.execution().key},
                                {"values", nlohmann::json::array()}};
        for (const Tensor& value : in.rest())
            question["values"].push_back(itemFor(value, data));
        const Reply reply = recording->tensorFlow->ask(std::move(question), in.environment().cancel, data);
        for (const std::string& path : reply.read)
            in.environment().noteReading(path);
        std::vector<Tensor> tensors = readingAnswer([&] {
            if (reply.fields.contains("failure"))
                throw faultFrom(reply.fields["failure"], step, *recording);
            return tensorsOfTypes(reply.fields.at("results"), reply.data, results);
        });
        for (int i = 0; i < std::ssize(tensors); ++i)
            in.set(i, std::move(tensors[i]));
    };
}

} // namespace shapescope::live
