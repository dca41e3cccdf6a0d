#include "core/base/files.h"
#include "core/base/text.h"
#include "core/trace/python/library_names.h"
#include "core/trace/python/state.h"

#include <algorithm>
#include <filesystem>

// The names of libraries, and the modules of the user's project.

namespace shapescope {

using namespace python;
namespace fs = std::filesystem;

namespace {

constexpr std::string_view version1 = "tf.compat.v1.";
constexpr std::uintmax_t maxModuleBytes = 2 << 20;
/// How many folders above a script may be the root of its project.
constexpr int maxProjectDepth = 4;

/// The same name in the other version of TensorFlow; empty if it is none of TensorFlow's.
std::string otherSpelling(std::string_view path) {
    if (path.starts_with(version1))
        return "tf." + std::string(path.substr(version1.size()));
    return path.starts_with("tf.") ? std::string(version1) + std::string(path.substr(3)) : "";
}

} // namespace

const Op* Interpreter::State::findOp(std::string_view path) const {
    const Op* op = m_tracer.registry().find(path);
    return op ? op : m_tracer.registry().find(otherSpelling(path));
}

bool Interpreter::State::isKnown(std::string_view path) const {
    const Registry& registry = m_tracer.registry();
    return findOp(path) || registry.hasPrefix(path) || registry.hasPrefix(otherSpelling(path)) || isBuiltinName(path) ||
           isInstanceOf({}, path).has_value();
}

void Interpreter::State::noteVersion1(std::string_view path, const Span& span) {
    if (path.starts_with(version1) || m_tracer.registry().find(path))
        return;
    isVersion1 = true;
    m_tracer.report(Finding::Kind::Note,
                    m_tracer.faultAt(span, Error(code::TensorFlow1Name, "Only TensorFlow 1 has {}", path)
                                               .helping("In TensorFlow 2, write " + otherSpelling(path))));
}

Value Interpreter::State::libraryName(std::string path, const CallSite& site) {
    const Op* op = findOp(path);
    return op && op->use == Op::Use::Property ? callLibrary(path, {}, site) : Value::name(std::move(path));
}

void Interpreter::State::import(const syntax::Import& import) {
    if (!import.isFrom) {
        for (const syntax::Import::Item& item : import.items)
            store(item.boundName(), importModule(item.alias.empty() ? item.boundName() : item.name, 0, item.span));
        return;
    }
    if (import.module == "__future__")
        return;
    const Value module = importModule(import.module, import.level, import.span);
    for (const syntax::Import::Item& item : import.items) {
        if (item.name != "*") {
            store(item.boundName(), attribute(module, item.name, {item.span, item.span}));
            continue;
        }
        const auto own = module.as<UserModule>();
        m_active->names->isOpenEnded |= !own || own->members->isOpenEnded;
        if (own && own->members != m_active->names)
            for (const auto& [name, value] : own->members->variables)
                if (!name.starts_with('_'))
                    m_active->names->variables[name] = value;
    }
}

Value Interpreter::State::importModule(const std::string& dotted, int level, const Span& span) {
    const std::string& file = span.source->place().file;
    if (level > 0 || !isLibrary(split(dotted, '.').front())) {
        std::vector<std::string> folders = level > 0 ? std::vector<std::string>() : moduleFolders;
        std::error_code ignored;
        fs::path above = fs::absolute(file, ignored).lexically_normal();
        for (int up = 1; !file.empty() && up <= (level > 0 ? level : maxProjectDepth); ++up) {
            above = above.parent_path();
            if (up >= level)
                folders.push_back(above);
        }
        std::string relative = dotted;
        std::ranges::replace(relative, '.', '/');
        for (const std::string& folder : folders) {
            const auto module = loadModule(relative.empty() ? folder : (fs::path(folder) / relative).string());
            if (module && level == 0 && !syntax::contains(moduleFolders, folder))
                moduleFolders.push_back(folder);
            if (module)
                return *module;
        }
    }
    if (level > 0)
        return unknown(span, "The module " + std::string(level, '.') + dotted + " is not there");
    return libraryName(canonicalPath(dotted), {span, span});
}

std::optional<Value> Interpreter::State::loadModule(const std::string& path) {
    const auto [known, isNew] = m_imported.try_emplace(path);
    if (!isNew)
        return known->second;
    std::error_code ignored;
    const std::string file = fs::is_regular_file(path + ".py", ignored) ? path + ".py" : path + "/__init__.py";
    const bool hasCode = fs::is_regular_file(file, ignored);
    if (!hasCode && !fs::is_directory(path, ignored))
        return std::nullopt;
    m_tracer.environment().noteReading(file);
    const auto module = std::make_shared<UserModule>();
    module->path = path;
    tracked(module->members)->variables["__name__"] = fs::path(path).filename().string();
    known->second = Value::object(module);
    if (hasCode && fs::file_size(file, ignored) <= maxModuleBytes) {
        // What goes wrong in another file is not this script's error.
        const Temporarily doubts(m_doubts, m_doubts + 1);
        const Temporarily handlers(m_handlers, 0);
        const Temporarily records(m_tracer.recordsStages, false);
        try {
            runModule(std::make_shared<Source>(readFile(file), SourcePlace{SourcePlace::Kind::ImportedModule, file}),
                      module->members);
        } catch (const Error& error) {
            known->second = unknown(m_tracer.statement, error.message);
        }
    }
    return known->second;
}

} // namespace shapescope
