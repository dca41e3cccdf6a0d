#include "core/trace/registry.h"

#include "core/base/text.h"

namespace shapescope {
namespace {

/// Splits at the commas that stand outside brackets and quotes.
std::vector<std::string_view> listedItems(std::string_view text) {
    std::vector<std::string_view> items;
    std::size_t start = 0;
    int depth = 0;
    char quote = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (quote) {
            i += c == '\\';
            quote = c == quote ? '\0' : quote;
        } else if (c == '\'' || c == '"') {
            quote = c;
        } else if (c == ',' && depth == 0) {
            items.push_back(trimmed(text.substr(start, i - start)));
            start = i + 1;
        } else {
            depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
        }
    }
    if (const std::string_view last = trimmed(text.substr(start)); !last.empty())
        items.push_back(last);
    return items;
}

} // namespace

std::vector<Parameter> parametersOf(const Op& op) {
    std::vector<Parameter> parameters;
    auto kind = Parameter::Kind::Ordinary;
    for (const std::string_view item : listedItems(op.parameters)) {
        if (item.starts_with("**")) {
            parameters.push_back({item.substr(2), {}, Parameter::Kind::ExtraKeywords});
        } else if (item.starts_with('*')) {
            if (item.size() > 1)
                parameters.push_back({item.substr(1), {}, Parameter::Kind::ExtraPositional});
            kind = Parameter::Kind::KeywordOnly;
        } else if (item != "/") {
            const std::size_t equals = item.find('=');
            parameters.push_back(
                {item.substr(0, equals), equals == std::string_view::npos ? "" : item.substr(equals + 1), kind});
        }
    }
    return parameters;
}

void Registry::add(Op op) {
    const Op& stored = m_ops.emplace_back(std::move(op));
    const auto index = [&](std::string_view name) {
        m_byName.emplace(name, &stored);
        for (std::size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1))
            m_prefixes.emplace(name.substr(0, dot), true);
    };
    index(stored.name);
    for (const std::string& alias : stored.aliases)
        index(alias);
    if (stored.stage)
        m_byStage.emplace(stored.stage->op, &stored);
}

void Registry::addOverload(std::string_view name, TensorKind kind, TraceFunction trace) {
    const Op* op = find(name);
    m_overloads[op ? op->name : std::string(name)].emplace_back(kind, std::move(trace));
}

const Op* Registry::find(std::string_view name) const {
    const auto found = m_byName.find(name);
    return found == m_byName.end() ? nullptr : found->second;
}

const Op* Registry::findStage(std::string_view op) const {
    const auto found = m_byStage.find(op);
    return found == m_byStage.end() ? nullptr : found->second;
}

const TraceFunction* Registry::findOverload(const Op& op, TensorKind kind) const {
    if (const auto found = m_overloads.find(op.name); found != m_overloads.end())
        for (const auto& overload : found->second)
            if (overload.first == kind)
                return &overload.second;
    return nullptr;
}

bool Registry::hasPrefix(std::string_view path) const {
    return m_prefixes.contains(path);
}

} // namespace shapescope
