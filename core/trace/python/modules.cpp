#include "core/trace/python/modules.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/python_file.h"
#include "core/syntax/walk.h"
#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"

#include <algorithm>
#include <filesystem>

namespace shapescope::python {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t maxModuleBytes = 2 << 20;
/// How many folders above a script may be the root of its project.
constexpr int maxProjectDepth = 4;

Fault faultOf(const syntax::SyntaxError& error, int stage) {
    std::string message = error.message;
    if (message.ends_with('.'))
        message.pop_back();
    return {Error(code::SyntaxError, std::move(message)), error.span, stage};
}

} // namespace

void Modules::runMain(const SourcePtr& source) {
    run(source, m_runtime.scopes.main());
}

void Modules::run(const SourcePtr& source, const NamespacePtr& names) {
    const syntax::Module& module = m_parsed.emplace_back(syntax::parseModule(source));
    Tracer& tracer = m_runtime.tracer;
    const bool isMain = names == m_runtime.scopes.main();
    for (const syntax::SyntaxError& error : module.errors) {
        names->isOpenEnded = true;
        m_runtime.faults.loseCertainty();
        if (isMain) {
            const Temporarily statement(tracer.statement, error.span);
            tracer.report(Finding::Kind::Error, faultOf(error, 0));
        }
    }
    syntax::forEachStatement(module.body, [&](const syntax::Statement& statement) {
        if (const auto* declaration = statement.as<syntax::Declaration>(); declaration && declaration->isGlobal)
            for (const std::string& name : declaration->names)
                m_runtime.scopes.declareGlobal(name);
    });
    names->variables["__file__"] = source->place().file;
    for (Observer* observer : m_runtime.plugins.observers)
        observer->loaded(module);

    Activation activation{names};
    const Temporarily active(m_runtime.scopes.active, &activation);
    for (const syntax::StatementPtr& statement : module.body) {
        if (isMain) {
            m_runtime.budget.topUp();
            m_mainStatement = statement->span;
        }
        activation.exits = {};
        execute(m_runtime, *statement);
    }
}

Value Modules::evaluate(const SourcePtr& expression, const Bindings& bindings) {
    syntax::ParsedExpression parsed = syntax::parseExpression(expression);
    if (!parsed.expression)
        throw faultOf(parsed.errors.front(), m_runtime.tracer.stage());
    Activation activation{
        std::make_shared<Namespace>(Namespace{Namespace::Kind::Comprehension, m_runtime.scopes.main()})};
    activation.names->variables.insert(bindings.rbegin(), bindings.rend());
    const Temporarily active(m_runtime.scopes.active, &activation);
    const Temporarily handlers(m_runtime.faults.handlers, m_runtime.faults.handlers + 1);
    m_runtime.budget.topUp();
    return python::evaluate(m_runtime, *m_expressions.emplace_back(std::move(parsed.expression)));
}

const Span& Modules::placeInMain(const Span& span) const {
    const bool isElsewhere = !span || span.source->place().kind == SourcePlace::Kind::ImportedModule;
    return isElsewhere ? m_mainStatement : span;
}

void Modules::import(const syntax::Import& import) {
    Scopes& scopes = m_runtime.scopes;
    if (!import.isFrom) {
        for (const syntax::Import::Item& item : import.items)
            scopes.store(item.boundName(), find(item.alias.empty() ? item.boundName() : item.name, 0, item.span));
        return;
    }
    if (import.module == "__future__")
        return;
    const Value module = find(import.module, import.level, import.span);
    for (const syntax::Import::Item& item : import.items) {
        if (item.name != "*") {
            scopes.store(item.boundName(), m_runtime.operations.attribute(module, item.name, {item.span, item.span}));
            continue;
        }
        const auto own = module.as<UserModule>();
        Namespace& names = *scopes.active->names;
        names.isOpenEnded |= !own || own->members->isOpenEnded;
        if (module.is(Kind::Name))
            names.starred.push_back(module.text());
        if (!own || own->members.get() == &names)
            continue;
        names.starred.insert(names.starred.end(), own->members->starred.begin(), own->members->starred.end());
        for (const auto& [name, value] : own->members->variables)
            if (!name.starts_with('_'))
                names.variables[name] = value;
    }
}

/// A module of the project, or a library's name.
Value Modules::find(const std::string& dotted, int level, const Span& span) {
    const std::string& file = span.source->place().file;
    const bool isProvided = level == 0 && m_runtime.library().provides(split(dotted, '.').front());
    if (!isProvided) {
        std::vector<std::string> searched = level > 0 ? std::vector<std::string>() : folders;
        std::error_code ignored;
        fs::path above = fs::absolute(file, ignored).lexically_normal();
        for (int up = 1; !file.empty() && up <= (level > 0 ? level : maxProjectDepth); ++up) {
            above = above.parent_path();
            if (up >= level)
                searched.push_back(above);
        }
        std::string relative = dotted;
        std::ranges::replace(relative, '.', '/');
        for (const std::string& folder : searched) {
            const auto module = load(relative.empty() ? folder : (fs::path(folder) / relative).string());
            if (module && level == 0 && !syntax::contains(folders, folder))
                folders.push_back(folder);
            if (module)
                return *module;
        }
    }
    if (level > 0)
        return m_runtime.faults.unknown(span, "The module " + std::string(level, '.') + dotted + " is not there");
    if (std::ranges::count(m_libraryImports, dotted, &LibraryImport::path) == 0)
        m_libraryImports.push_back({dotted, placeInMain(span)});
    Value library = m_runtime.library().named(dotted, {span, span});
    if (!isProvided && library.is(Kind::Name) && !m_runtime.library().knows(library.text()))
        m_runtime.faults.meet(Opaque{span, dotted + " may not be installed"});
    return library;
}

std::optional<Value> Modules::load(const std::string& path) {
    const auto [known, isNew] = m_imported.try_emplace(path);
    if (!isNew)
        return known->second;
    std::error_code ignored;
    const std::string file = fs::is_regular_file(path + ".py", ignored) ? path + ".py" : path + "/__init__.py";
    const bool hasCode = fs::is_regular_file(file, ignored);
    if (!hasCode && !fs::is_directory(path, ignored))
        return std::nullopt;
    const auto module = std::make_shared<UserModule>();
    module->path = path;
    m_runtime.scopes.tracked(module->members)->variables["__name__"] = fs::path(path).filename().string();
    known->second = Value::object(module);
    if (hasCode && fs::file_size(file, ignored) <= maxModuleBytes) {
        // What goes wrong in another file is not this script's error.
        Faults& faults = m_runtime.faults;
        const Temporarily doubts(faults.doubts, faults.doubts + 1);
        const Temporarily handlers(faults.handlers, 0);
        const Temporarily records(m_runtime.tracer.recordsStages, false);
        m_runtime.tracer.environment().noteReading(file);
        try {
            run(std::make_shared<Source>(read ? read(file) : decodedPython(readFile(file)),
                                         SourcePlace{SourcePlace::Kind::ImportedModule, file}),
                module->members);
        } catch (const Error& error) {
            known->second = faults.unknown(m_runtime.tracer.statement, error.message);
        }
    }
    return known->second;
}

} // namespace shapescope::python
