#include "core/pipeline/edits.h"

#include "core/base/text.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/library.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace shapescope {
namespace {

bool joinsLanes(const Stage& stage) {
    const Op* op = library().findStage(stage.op);
    return op && joinsLanes(*op);
}

/// A pipeline with every connection spelled out, so that stages can change places without changing what they read.
/// A stage keeps its handle, which is its position before the edit.
class Wiring {
public:
    explicit Wiring(Pipeline pipeline) : m_pipeline(std::move(pipeline)), m_order(m_pipeline.stages.size()) {
        std::iota(m_order.begin(), m_order.end(), 0);
        for (const int position : m_order)
            m_inputs.push_back(inputsOf(m_pipeline, position));
        m_output = m_pipeline.output.empty() ? -1 : m_pipeline.outputPosition();
    }

    /// The handle of a stage that has no place yet.
    int add(Stage stage) {
        if (isTaken(stage.id))
            stage.id.clear();
        m_inputs.emplace_back();
        for (const std::string& id : stage.inputs.ids) {
            const auto found = std::ranges::find(m_pipeline.stages, id, &Stage::id);
            m_inputs.back().push_back(
                found == m_pipeline.stages.end() ? -1 : static_cast<int>(found - m_pipeline.stages.begin()));
        }
        m_pipeline.stages.push_back(std::move(stage));
        return static_cast<int>(m_inputs.size()) - 1;
    }

    void connect(int handle, std::vector<int> inputs) { m_inputs[handle] = std::move(inputs); }

    void splice(int handle, int position) {
        const Stage& stage = m_pipeline.stages[handle];
        if (isSource(stage)) {
            if (position < static_cast<int>(m_order.size()))
                adopt(m_order[position], handle);
        } else if (position > 0) {
            const int above = m_order[position - 1];
            std::vector<int> inputs = m_inputs[handle];
            if (inputs.empty() && joinsLanes(stage))
                inputs = {looseEndBefore(position - 1), above};
            else if (inputs.empty())
                inputs = {above};
            if (std::ranges::count(inputs, above) > 0)
                redirect(above, handle);
            m_inputs[handle] = std::move(inputs);
        } else if (!m_order.empty()) {
            adopt(m_order.front(), handle);
        }
        m_order.insert(m_order.begin() + position, handle);
    }

    void unsplice(int handle) {
        const std::vector<int> inputs = std::exchange(m_inputs[handle], {});
        std::erase(m_order, handle);
        if (!inputs.empty() && inputs.front() >= 0)
            return redirect(handle, inputs.front());
        for (std::vector<int>& others : m_inputs)
            std::erase(others, handle);
        if (m_output == handle) {
            m_output = -1;
            m_pipeline.output.clear();
        }
    }

    /// Changes its place, and no connection.
    void shift(int handle, int position) {
        std::erase(m_order, handle);
        m_order.insert(m_order.begin() + position, handle);
    }

    Pipeline finish() && {
        for (std::size_t position = 0; position < m_order.size(); ++position)
            writeInputs(m_order[position], position == 0 ? -1 : m_order[position - 1]);
        if (m_output >= 0)
            m_pipeline.output = idOf(m_output);
        std::vector<Stage> stages;
        for (const int handle : m_order)
            stages.push_back(std::move(m_pipeline.stages[handle]));
        m_pipeline.stages = std::move(stages);
        return std::move(m_pipeline);
    }

private:
    bool isTaken(const std::string& id) const { return std::ranges::count(m_pipeline.stages, id, &Stage::id) > 0; }

    const std::string& idOf(int handle) {
        Stage& stage = m_pipeline.stages[handle];
        for (int number = 1; stage.id.empty(); ++number) {
            std::string id = number == 1 ? stage.op : stage.op + "_" + std::to_string(number);
            if (!isTaken(id))
                stage.id = std::move(id);
        }
        return stage.id;
    }

    /// Gives a stage that lost its input a new one.
    void adopt(int orphan, int input) {
        if (m_inputs[orphan].empty() && !isSource(m_pipeline.stages[orphan]))
            m_inputs[orphan] = {input};
    }

    void redirect(int from, int to) {
        for (std::vector<int>& inputs : m_inputs)
            std::ranges::replace(inputs, from, to);
        if (m_output == from)
            m_output = to;
    }

    /// The nearest stage above `position` that nothing reads, or else the one at `position`.
    int looseEndBefore(int position) const {
        for (int other = position - 1; other >= 0; --other) {
            const auto reads = [&](const std::vector<int>& inputs) {
                return std::ranges::count(inputs, m_order[other]);
            };
            if (std::ranges::none_of(m_inputs, reads))
                return m_order[other];
        }
        return m_order[position];
    }

    void writeInputs(int handle, int above) {
        const std::vector<int>& inputs = m_inputs[handle];
        Stage& stage = m_pipeline.stages[handle];
        if (inputs.empty() || (above >= 0 && inputs == std::vector{above} && !joinsLanes(stage))) {
            stage.inputs = {};
            return;
        }
        if (stage.inputs.ids.size() != inputs.size())
            stage.inputs = StageInputs::list(std::vector<std::string>(inputs.size()));
        for (std::size_t i = 0; i < inputs.size(); ++i)
            if (inputs[i] >= 0)
                stage.inputs.ids[i] = idOf(inputs[i]);
    }

    Pipeline m_pipeline;
    std::vector<int> m_order;
    /// By handle; -1 for an id that names no earlier stage, which is kept as it was written.
    std::vector<std::vector<int>> m_inputs;
    int m_output = -1;
};

bool isOneLane(const Pipeline& pipeline) {
    return std::ranges::count_if(pipeline.stages, isSource) <= 1 && pipeline.output.empty() &&
           std::ranges::all_of(pipeline.stages, [](const Stage& stage) { return stage.inputs.ids.empty(); });
}

} // namespace

Stage newStage(const Op& op) {
    Stage stage{.op = std::string(op.stage->op)};
    for (const Field& field : op.stage->fields)
        if (!field.initial.empty())
            stage.arguments.set(field.parameter, std::string(field.initial));
    return stage;
}

bool joinsLanes(const Op& op) {
    const std::vector<Field>& fields = op.stage->fields;
    return std::ranges::any_of(fields, [](const Field& field) {
        return field.kind == Field::Kind::Inputs || (field.kind == Field::Kind::Input && field.parameter != "self");
    });
}

Pipeline withStageInserted(Pipeline pipeline, int position, Stage stage) {
    Wiring wiring(std::move(pipeline));
    wiring.splice(wiring.add(std::move(stage)), position);
    return std::move(wiring).finish();
}

Pipeline withStageRemoved(Pipeline pipeline, int position) {
    Wiring wiring(std::move(pipeline));
    wiring.unsplice(position);
    return std::move(wiring).finish();
}

Pipeline withStageRemovedKeepingComments(Pipeline pipeline, int position) {
    std::vector<std::string> lines = textsOf(pipeline.stages.at(position).comments);
    std::string note = pipeline.stages[position].note;
    std::ranges::replace_if(
        note, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7F; }, ' ');
    for (const std::string_view line : split(note, '\n'))
        if (!trimmed(line).empty())
            lines.push_back("# " + std::string(trimmed(line)));
    pipeline = withStageRemoved(std::move(pipeline), position);
    if (lines.empty())
        return pipeline;
    lines.emplace_back();
    if (position == std::ssize(pipeline.stages)) {
        pipeline.comments.insert(pipeline.comments.begin(), {.below = lines});
    } else {
        Comments& next = pipeline.stages[position].comments;
        next.insert(next.begin(), {.above = lines});
    }
    return pipeline;
}

Pipeline withStageMoved(Pipeline pipeline, int from, int to) {
    if (from == to)
        return pipeline;
    if (isOneLane(pipeline)) {
        Stage stage = std::move(pipeline.stages.at(from));
        pipeline.stages.erase(pipeline.stages.begin() + from);
        pipeline.stages.insert(pipeline.stages.begin() + to, std::move(stage));
        return pipeline;
    }
    const bool isLink = inputsOf(pipeline, from).size() <= 1 && !isSource(pipeline.stages[from]);
    Wiring wiring(std::move(pipeline));
    if (isLink) {
        wiring.unsplice(from);
        wiring.splice(from, to);
    } else {
        wiring.shift(from, to);
    }
    return std::move(wiring).finish();
}

Pipeline withArgument(Pipeline pipeline, int position, std::string_view name, std::string code) {
    Settings& arguments = pipeline.stages.at(position).arguments;
    if (code.empty())
        arguments.remove(name);
    else
        arguments.set(name, std::move(code));
    return pipeline;
}

Pipeline withInputs(Pipeline pipeline, int position, const std::vector<int>& inputs) {
    Wiring wiring(std::move(pipeline));
    wiring.connect(position, inputs);
    return std::move(wiring).finish();
}

Pipeline withTextReplaced(Pipeline pipeline, const Span& span, std::string_view text) {
    const SourcePlace& place = span.source->place();
    std::string code = span.source->text();
    code.replace(span.begin, span.end - span.begin, text);
    if (place.kind == SourcePlace::Kind::Definitions)
        pipeline.definitions = std::move(code);
    else if (place.stage < 0)
        (pipeline.answers.find(place.key) ? pipeline.answers : pipeline.parameters).set(place.key, std::move(code));
    else if (place.kind == SourcePlace::Kind::Binding)
        pipeline.stages.at(place.stage).bindings.set(place.key, std::move(code));
    else
        pipeline.stages.at(place.stage).arguments.set(place.key, std::move(code));
    return pipeline;
}

} // namespace shapescope
