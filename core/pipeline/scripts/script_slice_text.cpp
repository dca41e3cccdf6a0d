#include "core/base/text.h"
#include "core/pipeline/scripts/script_slice.h"
#include "core/syntax/walk.h"
#include "core/trace/plugins/libraries/library_names.h"

#include <algorithm>
#include <filesystem>

namespace shapescope {
namespace {

namespace fs = std::filesystem;
using python::JournalEntry;

/// Takes from each later line as much indentation as the line on which the span starts has.
std::string dedented(std::string_view text, const Span& span) {
    const std::size_t depth = span.source->lineText(span.begin).find_first_not_of(" \t");
    std::vector<std::string> lines;
    for (std::string_view line : split(text, '\n')) {
        if (line.ends_with('\r'))
            line.remove_suffix(1);
        lines.emplace_back(lines.empty() ? line
                                         : line.substr(std::min({depth, line.find_first_not_of(" \t"), line.size()})));
    }
    return joined(lines, "\n");
}

/// Where the variables and parameters in some code are named.
struct NamePlaces {
    std::vector<Span> spans;

    void add(const syntax::Function& function) {
        for (const syntax::Parameter& parameter : function.parameters)
            spans.push_back(parameter.span);
    }
    void operator()(const syntax::Expression& expression) {
        if (expression.as<syntax::Name>())
            spans.push_back(expression.span);
        else if (const auto* lambda = expression.as<syntax::Lambda>())
            add(lambda->function);
    }
    void add(const syntax::Statement& statement) {
        syntax::forEachExpression(statement, std::ref(*this));
        if (const auto* definition = statement.as<syntax::FunctionDefinition>()) {
            spans.push_back(definition->nameSpan);
            add(definition->function);
        }
    }
};

std::string moduleName(const python::Namespace& module, const std::vector<std::string>& folders) {
    fs::path file = fs::path(module.variables.at("__file__").text()).replace_extension();
    if (file.filename() == "__init__")
        file = file.parent_path();
    for (const std::string& folder : folders) {
        std::string name = file.lexically_normal().lexically_relative(fs::path(folder).lexically_normal());
        std::ranges::replace(name, '/', '.');
        if (!name.empty() && !name.starts_with('.'))
            return name;
    }
    return file.filename();
}

/// The import that gives a library's module or function this name; empty if a pipeline has it anyway.
std::string libraryImport(const std::string& path, const std::string& name) {
    if (path == name && (name == "tf" || name == "np"))
        return {};
    std::vector<std::string> parts;
    for (const std::string_view part : split(path, '.'))
        parts.emplace_back(part);
    constexpr std::pair<std::string_view, std::string_view> packages[] = {
        {"tf", "tensorflow"}, {"np", "numpy"}, {"pd", "pandas"}, {"tfds", "tensorflow_datasets"}};
    for (const auto& package : packages)
        if (parts[0] == package.first)
            parts[0] = package.second;
    const std::string last = parts.back();
    parts.pop_back();
    return (parts.empty() ? "" : "from " + joined(parts, ".") + " ") + "import " + last +
           (last == name ? "" : " as " + name);
}

} // namespace

std::string ScriptSlice::rewritten(const Span& span, const python::Namespace* scope,
                                   const syntax::Statement* statement) const {
    NamePlaces places;
    syntax::NameUse use;
    if (statement) {
        places.add(*statement);
        use = syntax::nameUse(*statement);
    } else if (const syntax::ExpressionPtr expression = syntax::parseExpression(span).expression) {
        syntax::forEachExpression(*expression, std::ref(places));
        use = syntax::nameUse(*expression);
    }
    std::ranges::sort(places.spans, std::greater(), &Span::begin);
    places.spans.erase(std::unique(places.spans.begin(), places.spans.end()), places.spans.end());
    std::string text(span.text());
    for (const Span& place : places.spans) {
        const std::string name(place.text());
        if (span.contains(place) && (syntax::contains(use.read, name) || syntax::contains(use.bound, name)))
            text.replace(place.begin - span.begin, name.size(), nameOf(m_index.resolve(scope, name)));
    }
    return dedented(text, span);
}

std::string ScriptSlice::text(const Code& code) const {
    std::string own = code.span ? rewritten(code.span, code.scope, nullptr) : "";
    // The brackets that let an expression run over several lines may lie outside its span.
    const bool needsBrackets =
        own.find('\n') != std::string::npos && !syntax::parseModule(std::make_shared<Source>(own)).errors.empty();
    return code.before + (needsBrackets ? "(" + own + ")" : own) + code.after;
}

std::string ScriptSlice::entryText(std::size_t position) const {
    const JournalEntry& entry = m_index.entries()[position];
    if (entry.statement && entry.turn < 0) {
        const std::string code = rewritten(entry.statement->span, entry.scope.get(), entry.statement);
        return entry.statement->as<syntax::If>() && code.starts_with("elif") ? code.substr(2) : code;
    }
    if (entry.statement)
        return rewritten(entry.statement->to<syntax::For>().target->span, entry.scope.get(), nullptr) + " = " +
               text(m_index.valueOf(position));
    const Code code = m_index.valueOf(position);
    const auto instance = entry.value.as<python::Instance>();
    // A constructor's own statements follow, and fill the object in.
    const bool isBlank = instance && code.span == instance->type->nameSpan;
    return nameOf({entry.scope.get(), entry.parameter}) + " = " +
           (isBlank ? fmt::format("{0}.__new__({0})", text(code)) : text(code));
}

/// What lets the definitions reach the project's other files.
std::string ScriptSlice::preamble() const {
    std::vector<std::string> lines;
    bool usesProject = std::ranges::any_of(m_included, [&](std::size_t entry) {
        const syntax::Statement* statement = m_index.entries()[entry].statement;
        const auto* import = statement ? statement->as<syntax::Import>() : nullptr;
        return import &&
               !python::isLibrary(split(import->isFrom ? import->module : import->items[0].name, '.').front());
    });
    for (const Variable& variable : m_needed) {
        const auto found = variable.scope->variables.find(variable.name);
        if (!m_defined.contains(variable) || variable.scope->parent || found == variable.scope->variables.end())
            continue;
        const std::string name = nameOf(variable);
        std::string line;
        if (variable.name == "__file__")
            line = name + " = " + pythonQuoted(fs::absolute(found->second.text()).string());
        else if (m_index.isGlobal(variable))
            continue;
        else if (found->second.is(Value::Kind::Name))
            line = libraryImport(found->second.text(), name);
        else {
            line = fmt::format("from {} import {}{}", moduleName(*variable.scope, m_interpreter.moduleFolders()),
                               variable.name, name == variable.name ? "" : " as " + name);
            usesProject = true;
        }
        if (!line.empty() && !syntax::contains(lines, line))
            lines.push_back(line);
    }
    std::string text;
    if (usesProject && !m_interpreter.moduleFolders().empty()) {
        text = "import sys\n";
        for (const std::string& folder : m_interpreter.moduleFolders())
            text +=
                fmt::format("sys.path.append({})\n", pythonQuoted(fs::absolute(folder).lexically_normal().string()));
    }
    return lines.empty() ? text : text + joined(lines, "\n") + "\n";
}

std::string ScriptSlice::definitions() const {
    std::string result = preamble();
    bool wasBlock = !result.empty();
    for (const std::size_t position : m_included) {
        std::string code;
        if (const auto kept = m_kept.find(position); kept != m_kept.end())
            for (const auto& copy : kept->second)
                code += copy.second + " = " + nameOf(copy.first) + "\n";
        code += trimmed(entryText(position));
        if (code == "import tensorflow as tf" || code == "import numpy as np")
            continue;
        const syntax::Statement* statement = m_index.entries()[position].statement;
        const bool isBlock =
            statement && (statement->as<syntax::FunctionDefinition>() || statement->as<syntax::ClassDefinition>());
        result += (!result.empty() && (isBlock || wasBlock) ? "\n" : "") + code + "\n";
        wasBlock = isBlock;
    }
    return result;
}

} // namespace shapescope
