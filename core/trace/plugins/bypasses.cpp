#include "core/trace/plugins/bypasses.h"

#include "core/base/temporarily.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/targets.h"

namespace shapescope::python {

const Op& bypassOp() {
    static const Op op{.name = "Dataset.bypass",
                       .parameters = "self",
                       .trace = [](Call& call) { return call["self"]; },
                       .stage = StageInfo{"bypass", "Disabled", StageInfo::Group::Performance},
                       .semantics = OpKind::Prefetch};
    return op;
}

void Bypasses::loaded(const syntax::Module& module) {
    // The stages of a pipeline file are those that it lists.
    if (module.source->place().kind == SourcePlace::Kind::Definitions ||
        !syntax::mayHaveBypasses(module.source->text()))
        return;
    for (syntax::Bypass& found : syntax::bypassesIn(syntax::CodeIndex(module))) {
        const syntax::Bypass& bypass = m_bypasses.emplace_back(std::move(found));
        if (bypass.receiver)
            m_links.emplace(bypass.receiver, &bypass);
        else if (bypass.next)
            m_first.before.emplace(bypass.next, &bypass);
        else
            m_last.after.emplace(bypass.previous, &bypass);
    }
    if (m_links.empty() || m_runtime.plugins.amend)
        return;
    m_runtime.plugins.amend = [this](const syntax::Expression& expression, Value& value) {
        for (auto [link, end] = m_links.equal_range(&expression); link != end; ++link)
            value = passed(*link->second, {value, expression.span});
    };
}

void Bypasses::passStatements(const std::multimap<const syntax::Statement*, const syntax::Bypass*>& bypasses,
                              const syntax::Statement& neighbour) {
    for (auto [entry, end] = bypasses.equal_range(&neighbour); entry != end; ++entry) {
        const syntax::Bypass& bypass = *entry->second;
        const syntax::Expression& target = *bypass.target;
        const Place place{std::string(target.span.text()), target.as<syntax::Name>() ? nullptr : &target};
        const Temporarily statement(m_runtime.tracer.statement, bypass.call);
        if (const std::optional<Value> dataset = read(m_runtime, place);
            dataset && !m_runtime.scopes.active->exits.interrupts())
            write(m_runtime, place, passed(bypass, {*dataset, target.span}));
    }
}

Value Bypasses::passed(const syntax::Bypass& bypass, const Argument& dataset) {
    const Op* op = m_runtime.tracer.registry().find("Dataset." + std::string(bypass.name.text()));
    const bool isStage =
        op && m_stages.makesStage(*op) && (dataset.value.isDataset() || m_stages.methodOf(dataset, bypass.name.text()));
    return isStage ? m_stages.call(bypassOp(), {dataset}, {bypass.call, bypass.name}) : dataset.value;
}

} // namespace shapescope::python
