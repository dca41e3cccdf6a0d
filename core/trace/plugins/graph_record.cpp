#include "core/trace/plugins/graph_record.h"

#include "core/base/text.h"
#include "core/syntax/walk.h"
#include "core/trace/control_flow.h"

#include <algorithm>

namespace shapescope::python {
namespace {

constexpr std::size_t mostGraphCalls = 50'000;

/// It waits for the end of the data, or for the person.
bool onlyEndsLoop(const syntax::Expression* exception) {
    const std::string name = exception ? syntax::dottedName(*exception) : "";
    return isAmong(name.substr(name.rfind('.') + 1), "OutOfRangeError CancelledError KeyboardInterrupt StopIteration");
}

} // namespace

bool runsGraph(const Op& op) {
    return op.name == "Session.run" || op.name == "Tensor.eval" || op.name == "Operation.run";
}

void GraphRecord::add(const Op& op, const Arguments& arguments, const CallSite& site, const Value& result) {
    const bool isTensorFlows =
        op.name.starts_with("tf.") || op.name.starts_with("Tensor.") || op.name.ends_with(".__call__");
    if (m_tracer.isEager() || m_tracer.inFunction() || !isTensorFlows || m_calls.size() == mostGraphCalls)
        return;
    GraphCall call{&op, {}, site, leavesOf(result)};
    if (std::ranges::none_of(call.results, [](const Value& leaf) { return leaf.is(Value::Kind::Tensor); }))
        return;
    // Lists may change after the call.
    for (const Argument& argument : arguments) {
        Value copy = withLeaves(argument.value, leavesOf(argument.value));
        copy.made = argument.value.made;
        call.arguments.emplace_back(argument.keyword, std::move(copy), argument.span);
    }
    m_calls.push_back(std::move(call));
}

void GraphRecord::keepHiddenFault(const Fault& fault, bool isReached) {
    const auto guards = [&](const Span& body) {
        return body.contains(fault.span) ||
               std::ranges::any_of(m_tracer.callers, [&](const Span& caller) { return body.contains(caller); });
    };
    const auto isSame = [&](const Finding& other) { return other.fault.span == fault.span; };
    if (fault.code != code::Unsupported && fault.code != code::FileMissing && std::ranges::none_of(m_hidden, isSame)) {
        const bool isProven = isReached && std::ranges::none_of(m_guarded, guards);
        m_hidden.push_back({isProven ? Finding::Kind::Error : Finding::Kind::Warning, fault, m_tracer.statement});
    }
}

void GraphRecord::reportHiddenFaults() {
    std::vector<Finding>& findings = m_tracer.trace().findings;
    for (Finding& hidden : std::exchange(m_hidden, {})) {
        const auto isSame = [&](const Finding& other) { return other.fault.span == hidden.fault.span; };
        if (std::ranges::none_of(findings, isSame))
            findings.push_back(std::move(hidden));
    }
}

bool GraphRecord::covers(const Span& loop) const {
    return std::ranges::count(m_coveredLoops, loop) > 0;
}

void GraphRecord::loaded(const syntax::Module& module) {
    syntax::forEachStatement(module.body, [&](const syntax::Statement& statement) {
        const auto* attempt = statement.as<syntax::Try>();
        const auto letsPass = [](const auto& handler) { return onlyEndsLoop(handler.type.get()); };
        if (attempt && !std::ranges::all_of(attempt->handlers, letsPass))
            for (const syntax::StatementPtr& inner : attempt->body)
                m_guarded.push_back(inner->span);
    });
}

void GraphRecord::finished(const syntax::Statement& statement) {
    const auto* counted = statement.as<syntax::For>();
    const auto* open = statement.as<syntax::While>();
    if ((!counted && !open) || covers(statement.span))
        return;
    bool isCovered = true;
    syntax::forEachStatement(counted ? counted->body : open->body, [&](const syntax::Statement& inner) {
        isCovered &= m_started.contains(&inner) || inner.as<syntax::Jump>();
    });
    if (isCovered)
        m_coveredLoops.push_back(statement.span);
}

} // namespace shapescope::python
