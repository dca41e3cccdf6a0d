#include "core/trace/definer.h"

#include "core/base/text.h"

namespace shapescope {

Definer Definer::like(std::string_view name) const {
    const Op* op = m_registry.find(name);
    return Definer(m_registry, op ? op->semantics : Semantics());
}

void Definer::add(std::string_view names, Op op) const {
    const std::vector<std::string_view> all = split(names, ' ');
    op.name = all.front();
    op.aliases.assign(all.begin() + 1, all.end());
    op.semantics = m_semantics;
    m_registry.add(std::move(op));
}

void Definer::function(std::string_view names, std::string parameters, std::string_view help,
                       TraceFunction trace) const {
    add(names, {.parameters = std::move(parameters), .help = help, .trace = std::move(trace)});
}

void Definer::elementwise(std::string_view names, std::string parameters, std::string_view help,
                          TraceFunction trace) const {
    with(Trait::Elementwise)
        .add(names,
             {.parameters = std::move(parameters), .help = help, .trace = std::move(trace), .takesFlatValues = true});
}

void Definer::tolerant(std::string_view names, std::string parameters, std::string_view help,
                       TraceFunction trace) const {
    add(names, {.parameters = std::move(parameters), .help = help, .trace = std::move(trace), .takesOpaque = true});
}

void Definer::modelling(std::string_view names, std::string parameters, std::string_view help,
                        TraceFunction trace) const {
    add(names, {.parameters = std::move(parameters),
                .help = help,
                .trace = std::move(trace),
                .takesOpaque = true,
                .buildsModel = true});
}

void Definer::property(std::string_view names, std::string_view help, TraceFunction trace) const {
    add(names, {.parameters = "self", .help = help, .trace = std::move(trace), .use = Op::Use::Property});
}

void Definer::constant(std::string_view names, std::string_view help, TraceFunction trace) const {
    add(names, {.help = help, .trace = std::move(trace), .use = Op::Use::Property});
}

void Definer::ignored(std::string_view names, std::string_view help) const {
    tolerant(names, "*args, **kwargs", help, [](Call&) { return Value(); });
}

std::string namesUnder(std::string_view prefixes, std::string_view names) {
    std::vector<std::string> all;
    for (const std::string_view prefix : split(prefixes, ' '))
        for (const std::string_view name : split(names, ' '))
            all.push_back(std::string(prefix) + std::string(name));
    return joined(all, " ");
}

} // namespace shapescope
