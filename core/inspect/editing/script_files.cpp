#include "core/inspect/editing/script_files.h"

#include "core/base/files.h"
#include "core/formats/python_file.h"
#include "core/inspect/save.h"
#include "core/pipeline/scripts/notebook.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace shapescope {
namespace {

std::optional<std::string> bytesOnDisk(const std::string& file) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(file, ignored) ? std::optional(readFile(file)) : std::nullopt;
}

FileContents pythonContents(const std::string& file, const std::string& text) {
    std::optional<std::string> earlier = bytesOnDisk(file);
    return {file, encodedPython(text, earlier.value_or(""), file), std::move(earlier)};
}

FileContents notebookContents(const Script& script, const std::string& file) {
    if (!script.notebook)
        throw cannotWrite(file, "only a notebook can be saved as one").helping("End the name in .py");
    std::optional<std::string> earlier = bytesOnDisk(file);
    std::error_code ignored;
    try {
        // Jupyter may have saved new outputs and text since it was read.
        if (earlier && std::filesystem::equivalent(file, script.file, ignored)) {
            notebookCode(*earlier);
            return {file, notebookWith(*earlier, script.text), earlier};
        }
    } catch (const Error&) {
        // Its cells are no longer those of the script.
    }
    return {file, notebookWith(*script.notebook, script.text), std::move(earlier)};
}

/// A new file in its place would have no other names, or another owner.
bool mustBeWrittenInPlace(const std::string& file) {
    struct stat status {};
    return stat(file.c_str(), &status) == 0 &&
           (status.st_nlink > 1 || status.st_uid != geteuid() || status.st_gid != getegid());
}

void writeInPlace(const std::string& path, const std::string& bytes) {
    const FilePtr file(std::fopen(path.c_str(), "r+b"));
    const auto size = static_cast<off_t>(bytes.size());
    // The room is claimed first, so that a full disk leaves the file as it was.
    if (!file || (size > 0 && (errno = posix_fallocate(fileno(file.get()), 0, size)) != 0) ||
        std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() || std::fflush(file.get()) != 0 ||
        ftruncate(fileno(file.get()), size) != 0 || fsync(fileno(file.get())) != 0)
        throw cannotWrite(path);
}

} // namespace

std::vector<FileContents> filesOf(const Script& script, const std::string& file) {
    std::vector files{extensionOf(file) == ".ipynb" ? notebookContents(script, file)
                                                    : pythonContents(file, script.text)};
    for (const EditedModule& module : script.modules)
        files.push_back(pythonContents(module.file, module.text));
    return files;
}

void writeScriptFiles(const std::vector<FileContents>& files) {
    for (const auto& [file, bytes, earlier] : files)
        if (earlier && earlier != bytes && access(file.c_str(), W_OK) != 0)
            throw cannotWrite(file);
    for (const auto& [file, bytes, earlier] : files)
        if (earlier != bytes)
            earlier&& mustBeWrittenInPlace(file) ? writeInPlace(file, bytes) : writeFile(file, bytes);
}

std::vector<std::string> modulesChangedOnDisk(const Script& script, const Script& saved) {
    std::vector<std::string> files;
    for (const EditedModule& module : script.modules) {
        const EditedModule* known = saved.module(module.file);
        const std::string now = decodedPython(bytesOnDisk(module.file).value_or(module.text));
        if (now != module.text && now != (known ? known->text : module.original))
            files.push_back(module.file);
    }
    return files;
}

Script revertedTo(Script other, const Script& current) {
    for (const EditedModule& module : current.modules)
        if (!other.module(module.file))
            other.modules.push_back({module.file, module.original, module.original});
    return other;
}

} // namespace shapescope
