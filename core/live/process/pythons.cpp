#include "core/live/process/pythons.h"

#include "core/base/text.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace shapescope::live {
namespace {

bool isProgram(const std::filesystem::path& path) {
    std::error_code absent;
    return std::filesystem::is_regular_file(path, absent) && access(path.c_str(), X_OK) == 0;
}

/// Links stay as they are: a virtual environment's Python is one, and finds its packages by that name.
std::string pythonIn(const std::filesystem::path& environment) {
    for (const char* name : {"bin/python", "bin/python3"})
        if (isProgram(environment / name))
            return std::filesystem::absolute(environment / name).lexically_normal();
    return {};
}

} // namespace

std::string programOnPath(std::string_view name) {
    const char* folders = secure_getenv("PATH");
    for (const std::filesystem::path folder : split(folders ? folders : "", ':'))
        if (folder.is_absolute() && isProgram(folder / name))
            return folder / name;
    return {};
}

std::vector<FoundPython> pythonsFor(const Script& script) {
    std::vector<FoundPython> found;
    const auto add = [&](const std::string& path, const char* origin) {
        const auto isBeside = [&](const FoundPython& other) {
            return std::filesystem::path(other.path).parent_path() == std::filesystem::path(path).parent_path();
        };
        if (!path.empty() && std::ranges::none_of(found, isBeside))
            found.push_back({path, origin});
    };
    if (const char* folder = secure_getenv("VIRTUAL_ENV"); folder && *folder)
        add(pythonIn(folder), "the active virtual environment");
    if (const char* folder = secure_getenv("CONDA_PREFIX"); folder && *folder)
        add(pythonIn(folder), "the active conda environment");
    add(pythonIn(std::filesystem::path(script.file).parent_path() / ".venv"), ".venv");
    add(programOnPath("python3"), "PATH");
    add(programOnPath("python"), "PATH");
    return found;
}

std::string chosenPython(const Script& script, const LiveSettings& settings) {
    const std::string& name = settings.python;
    const char* help = "Name the Python that runs this script with --python";
    if (name.empty()) {
        const std::vector<FoundPython> found = pythonsFor(script);
        if (found.empty())
            throw Error(code::FileMissing, "No Python is active, beside the script in .venv, or on PATH").helping(help);
        return found[0].path;
    }
    std::string path = name.find('/') == std::string::npos ? programOnPath(name) : "";
    if (path.empty())
        path = isProgram(name) ? std::filesystem::absolute(name).lexically_normal().string() : pythonIn(name);
    if (path.empty())
        throw Error(code::FileMissing, "There is no Python at {}", excerpt(name, 300)).helping(help);
    return path;
}

} // namespace shapescope::live
