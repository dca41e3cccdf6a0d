#include "core/live/tensorflow/stage_answers.h"

#include "core/live/tensorflow/failures.h"
#include "core/live/tensorflow/streams.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/questions/questions.h"

#include <algorithm>

namespace shapescope::live {
namespace {

using Way = Decision::Way;

/// Without blanks, which a formatter may change.
std::string keyOf(const Op& op, const CallSite& site) {
    const bool hasName = site.name && site.span.contains(site.name);
    std::string text(Span{site.span.source, hasName ? site.name.begin : site.span.begin, site.span.end}.text());
    std::erase_if(text, [](unsigned char c) { return std::isspace(c); });
    return fmt::format("{} {}", op.stage->op, text);
}

} // namespace

std::string argumentName(const Arguments& arguments, std::size_t position) {
    return arguments[position].keyword.empty() ? std::to_string(position) : arguments[position].keyword;
}

std::optional<Value> StageAnswers::asked(const char* kind, int call, const std::string& name) const {
    try {
        const Reply reply = run().ask({{"ask", kind}, {"call", call}, {"name", name}}, m_tracer.environment().cancel);
        return reply.fields.contains("value") ? std::optional(valueFrom(reply.fields["value"], reply.data))
                                              : std::nullopt;
    } catch (const Error&) { // The question then stays open.
        return std::nullopt;
    }
}

std::optional<Value> StageAnswers::realArgument(int call, const std::string& name) const {
    return asked("argument", call, name);
}

const Op& StageAnswers::open(const Op& op, Arguments& arguments, const CallSite& site) {
    const std::string key = keyOf(op, site);
    AnsweredStage& stage =
        m_open.emplace_back(AnsweredStage{fmt::format("{} {}", m_counts[key]++, key), arguments, m_tracer.statement,
                                          m_tracer.interpreter().questions().supplied.isCaller});
    const auto found = run().decisions.find(stage.key);
    if (found == run().decisions.end())
        return op;
    const Decision& decision = *(stage.decision = &found->second);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const std::string name = argumentName(arguments, i);
        if (std::optional<Value> real =
                decision.arguments.contains(name) ? realArgument(decision.call, name) : std::nullopt) {
            real->made = arguments[i].span;
            arguments[i].value = std::move(*real);
            stage.usesAnswer = true;
        }
    }
    if (decision.way == Way::Traced)
        return op;

    stage.usesAnswer = true;
    Op& own = m_ops.emplace_back(op);
    own.trace = [this, &op, &decision](Call& call) {
        if (decision.way == Way::Refuted)
            refute(call, m_open.back());
        const Value traced = decision.way == Way::Streamed ? op.trace(call) : Value();
        return emitStream(call, m_recording, decision.dataset,
                          traced.isDataset() ? *traced.symbol().type().dataset : *run().datasets[decision.dataset].type,
                          m_streams);
    };
    if (decision.way != Way::Streamed) {
        own.takesOpaque = true;
        // Nothing is known of what it does to the elements.
        own.semantics = {};
    }
    return own;
}

void StageAnswers::refute(Call& call, const AnsweredStage& stage) const {
    for (std::size_t i = 0; i < stage.arguments.size(); ++i) {
        const nlohmann::json reply =
            run()
                .ask({{"ask", "argument"}, {"call", stage.decision->call}, {"name", argumentName(stage.arguments, i)}},
                     m_tracer.environment().cancel)
                .fields;
        if (reply.contains("path") && stage.arguments[i].span)
            throw readingAnswer([&] { return mixtureFault(call, stage.arguments[i].span, reply); });
    }
    throw errorFrom(*m_recording->failure);
}

void StageAnswers::close(TracedStage& stage) {
    if (const Decision* decision = m_open.back().decision; decision && decision->dropsInputs)
        stage.inputs.clear();
    stages[stage.number] = std::move(m_open.back());
    m_open.pop_back();
}

bool StageAnswers::streams() const {
    return !m_open.empty() && m_open.back().decision && m_open.back().decision->way != Way::Traced;
}

std::optional<Value> StageAnswers::variable(const std::string& name) {
    const Decision* decision = m_open.empty() ? nullptr : m_open.back().decision;
    std::optional<Value> value =
        decision && decision->call >= 0 ? asked("variable", decision->call, name) : std::nullopt;
    if (value)
        m_open.back().usesAnswer = true;
    return value;
}

MultiKernel StageAnswers::pythonKernel(Call& call, const std::vector<TensorType>& results) {
    if (m_open.empty())
        return {};
    AnsweredStage& stage = m_open.back();
    const int position = static_cast<int>(stage.functions.size());
    stage.lacksFunction |= !stage.decision || stage.decision->call < 0 || call["inp"].findOpaque() ||
                           position >= std::ssize(run().calls[stage.decision->call].functions);
    if (stage.lacksFunction)
        return {};
    stage.usesAnswer = true;
    stage.functions.push_back(call.site().span);
    return resultsKernel(call, m_recording, stage.decision->call, position, results);
}

bool StageAnswers::runsPython(const Span& call) const {
    return streams() || (!m_open.empty() && std::ranges::count(m_open.back().functions, call) > 0);
}

std::optional<bool> StageAnswers::outcome(const Span& condition) {
    const auto found = condition ? run().outcomes.find(python::questionName(condition.text())) : run().outcomes.end();
    if (found == run().outcomes.end())
        return std::nullopt;
    if (std::ranges::count(conditions, condition, &DecidedCondition::span) == 0)
        conditions.push_back({condition, m_tracer.callers, static_cast<int>(m_tracer.trace().stages.size()) + 1});
    return found->second;
}

std::optional<Value> StageAnswers::flag(const std::string& name) const {
    return run().flags.contains(name) ? std::optional(valueFrom(run().flags[name], {})) : std::nullopt;
}

} // namespace shapescope::live
