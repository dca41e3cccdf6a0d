#include "core/formats/byte_reader.h"
#include "core/ops/python/support.h"
#include "core/trace/python/unfollowed/written_files.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

// os.path, pathlib and glob. Folders are listed in sorted order, so that a run repeats.

namespace shapescope::python {
namespace {

namespace fs = std::filesystem;

constexpr Index maxListed = 1'000'000;

fs::path onDisk(Call& call, const std::string& path) {
    return call.environment().locate(path.empty() ? "." : path);
}

fs::file_status statusOf(Call& call, const std::string& path) {
    std::error_code ignored;
    return fs::status(onDisk(call, path), ignored);
}

/// What the file system says of this path or pattern is uncertain if code that was passed over writes there.
void consult(Call& call, const std::string& path) {
    interpreterOf(call).writtenFiles()->noteReading(onDisk(call, path));
}

/// Writing into a folder does not change that it is there.
fs::file_status consultedStatusOf(Call& call, const std::string& path) {
    const fs::file_status status = statusOf(call, path);
    if (!fs::is_directory(status))
        consult(call, path);
    return status;
}

/// A script's data often lies on another machine, which is no fault of the script's.
void requireFolder(Call& call, const std::string& folder) {
    if (!fs::is_directory(statusOf(call, folder)))
        throw Error(code::Unsupported, "The folder {} is not here", excerpt(folder));
}

std::vector<std::string> namesIn(Call& call, const std::string& folder) {
    call.environment().cancel.check();
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(onDisk(call, folder), error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        names.push_back(entry->path().filename());
    std::ranges::sort(names);
    return names;
}

/// Of patterns. For `glob`, wildcards pass over hidden names, and a final `**` matches files as well as folders.
enum class Dialect { Glob, Pathlib };

struct Globber {
    Call& call;
    bool isRecursive;
    Dialect dialect;
    Values found{};
    Index listed = 0;

    void walk(const fs::path& folder, fs::path::iterator part, const fs::path::iterator& end) {
        if (part == end)
            return found.push_back(folder.string());
        const bool isDeep = isRecursive && *part == "**";
        if (isDeep)
            walk(folder, std::next(part), end);
        for (const std::string& name : namesIn(call, folder)) {
            if (++listed > maxListed)
                throw unsupported("A pattern that goes through more than " + counted(maxListed, "file"));
            std::error_code ignored;
            if (fnmatch(part->c_str(), name.c_str(), dialect == Dialect::Glob ? FNM_PERIOD : 0) != 0)
                continue;
            if (!isDeep || fs::is_directory(fs::symlink_status(onDisk(call, folder / name), ignored)))
                walk(folder / name, isDeep ? part : std::next(part), end);
            else if (dialect == Dialect::Glob && std::next(part) == end)
                found.push_back((folder / name).string());
        }
    }
};

Values pathsMatching(Call& call, const fs::path& pattern, bool isRecursive, Dialect dialect) {
    fs::path folder;
    auto part = pattern.begin();
    for (; part != pattern.end() && std::next(part) != pattern.end() &&
           part->native().find_first_of("*?[") == std::string::npos;
         ++part)
        folder /= *part;
    consult(call, pattern);
    requireFolder(call, folder);
    Globber globber{call, isRecursive, dialect};
    globber.walk(folder, part, pattern.end());
    if (globber.found.empty())
        throw Error(code::Unsupported, "No file here matches {}", excerpt(pattern.string()));
    return std::move(globber.found);
}

void walkInto(Call& call, const fs::path& folder, Values& found) {
    if (found.size() > maxYields)
        throw unsupported("Walking through more than " + counted(maxYields, "folder"));
    Values folders, files;
    for (const std::string& name : namesIn(call, folder))
        (fs::is_directory(statusOf(call, folder / name)) ? folders : files).emplace_back(name);
    found.push_back(Value::tuple({folder.string(), Value::list(folders), Value::list(std::move(files))}));
    std::error_code ignored;
    for (const Value& name : folders)
        if (!fs::is_symlink(onDisk(call, folder / name.text()), ignored))
            walkInto(call, folder / name.text(), found);
}

std::string joinedPath(Call& call, const Values& parts) {
    fs::path path;
    for (const Value& part : parts)
        path /= pythonText(call, part);
    return path;
}

Value pathObject(const fs::path& given) {
    fs::path path;
    for (const fs::path& part : given)
        if (part != "." && !part.empty())
            path /= part;
    Values parts;
    for (const fs::path& part : path)
        parts.emplace_back(part.string());
    return Fields::make("Path", {{"_text", path.empty() ? "." : path.string()},
                                 {"name", path.filename().string()},
                                 {"stem", path.stem().string()},
                                 {"suffix", path.extension().string()},
                                 {"parts", Value::tuple(std::move(parts))}});
}

Value pathObjects(Values paths) {
    for (Value& path : paths)
        path = pathObject(path.text());
    return Iterator::make({std::move(paths)});
}

fs::path first(Call& call) {
    return pythonText(call, call[0]);
}

fs::path absolute(Call& call) {
    return fs::absolute(onDisk(call, first(call))).lexically_normal();
}

fs::path expanded(const std::string& path) {
    const char* home = std::getenv("HOME");
    if (!path.starts_with('~'))
        return path;
    if (!home || (path.size() > 1 && path[1] != '/'))
        throw unsupported("The home folder in " + excerpt(path));
    return home + path.substr(1);
}

Value cachedFile(Call& call) {
    // Whether the file is there, and where an archive is unpacked, depends on Keras.
    interpreterOf(call).loseCertainty();
    const fs::path name =
        call.has("fname") ? pythonText(call, call["fname"]) : fs::path(call.text("origin")).filename().string();
    const fs::path cache = expanded(call.has("cache_dir") ? pythonText(call, call["cache_dir"]) : "~/.keras");
    const fs::path path = cache / call.text("cache_subdir") / name;
    if (!fs::exists(statusOf(call, path)))
        throw Error(code::Unsupported, "Keras has not downloaded {} to this computer", excerpt(name.string()));
    return path.string();
}

void definePathlib(const Definer& define) {
    define.function("pathlib.Path pathlib.PurePath pathlib.PosixPath Path.joinpath Path.__truediv__", "*parts",
                    "A path from its parts.", [](Call& call) { return pathObject(joinedPath(call, call[0].items())); });
    define.function("Path.__rtruediv__", "self, other", "A path below another.", [](Call& call) {
        return pathObject(joinedPath(call, {call[1], call[0]}));
    });
    define.function("Path.__str__ Path.as_posix os.fspath", "self", "A path as text.",
                    [](Call& call) { return first(call).string(); });
    define.function("Path.__lt__", "self, other", "Orders paths.",
                    [](Call& call) { return first(call) < pythonText(call, call[1]); });
    define.function("Path.__eq__", "self, other", "Compares paths.", [](Call& call) {
        return call[1].typeName() == "Path" && first(call) == pythonText(call, call[1]);
    });
    define.property("Path.parent", "The folder that it lies in.",
                    [](Call& call) { return pathObject(first(call).parent_path()); });
    define.function("Path.with_suffix", "self, suffix", "With another ending.",
                    [](Call& call) { return pathObject(first(call).replace_extension(call.text(1))); });
    define.function("Path.resolve Path.absolute", "self", "The path from the root.",
                    [](Call& call) { return pathObject(absolute(call)); });
    define.function("Path.glob", "self, pattern", "The paths below it that match.", [](Call& call) {
        return pathObjects(pathsMatching(call, first(call) / call.text(1), true, Dialect::Pathlib));
    });
    define.function("Path.rglob", "self, pattern", "The paths at any depth that match.", [](Call& call) {
        return pathObjects(pathsMatching(call, first(call) / "**" / call.text(1), true, Dialect::Pathlib));
    });
    define.function("Path.iterdir", "self", "The paths in a folder.", [](Call& call) {
        return pathObjects(pathsMatching(call, first(call) / "*", false, Dialect::Pathlib));
    });
}

} // namespace

void definePaths(const Definer& define) {
    definePathlib(define);
    const auto withGfile = [](const std::string& names, std::string_view current, std::string_view old) {
        return fmt::format("{} tf.io.gfile.{} tf.compat.v1.gfile.{}", names, current, old);
    };
    define.constant("os.sep os.path.sep", "What separates the parts of a path.", [](Call&) { return "/"; });
    define.function("os.path.join tf.io.gfile.join", "*paths", "A path from its parts.",
                    [](Call& call) { return joinedPath(call, call[0].items()); });
    define.function("os.path.basename", "p", "The last part of a path.",
                    [](Call& call) { return first(call).filename().string(); });
    define.function("os.path.dirname", "p", "A path without its last part.",
                    [](Call& call) { return first(call).parent_path().string(); });
    define.function("os.path.split", "p", "The folder and the name.", [](Call& call) {
        return Value::tuple({first(call).parent_path().string(), first(call).filename().string()});
    });
    define.function("os.path.splitext", "p", "A path and its ending.", [](Call& call) {
        return Value::tuple({first(call).replace_extension().string(), first(call).extension().string()});
    });
    define.function("os.path.abspath os.path.realpath", "path", "The path from the root.",
                    [](Call& call) { return absolute(call).string(); });
    define.function("os.path.normpath", "path", "A path without needless parts.",
                    [](Call& call) { return call.use("Path.__str__", {pathObject(first(call).lexically_normal())}); });
    define.function("os.path.expanduser", "path", "A path with the home folder in place of ~.",
                    [](Call& call) { return expanded(first(call)).string(); });
    define.function("Path.expanduser", "self", "A path with the home folder in place of ~.",
                    [](Call& call) { return pathObject(expanded(first(call))); });
    define.function("pathlib.Path.home", "", "The home folder.", [](Call&) { return pathObject(expanded("~")); });
    define.function("tf.keras.utils.get_file",
                    "fname=None, origin=None, untar=False, md5_hash=None, file_hash=None, cache_subdir='datasets', "
                    "hash_algorithm='auto', extract=False, archive_format='auto', cache_dir=None, force_download=False",
                    "Where Keras keeps a file that it has downloaded. Nothing is fetched.", cachedFile);
    define.function("os.walk tf.io.gfile.walk", "top", "Each folder with the folders and the files in it.",
                    [](Call& call) {
                        consult(call, first(call));
                        requireFolder(call, first(call));
                        Values folders;
                        walkInto(call, first(call), folders);
                        return Iterator::make({std::move(folders)});
                    });
    define.ignored("os.makedirs os.mkdir Path.mkdir tf.io.gfile.makedirs", "Shapescope makes no folders for a script.");
    define.function("os.chdir", "path", "Sets the folder for relative paths.", [](Call& call) {
        requireFolder(call, first(call));
        call.tracer().setBase(absolute(call));
        return Value();
    });
    define.function("os.getcwd", "", "The folder for relative paths.",
                    [](Call& call) { return fs::weakly_canonical(fs::absolute(onDisk(call, ""))).string(); });
    define.function(withGfile("os.path.exists Path.exists", "exists", "Exists"), "path",
                    "Whether a file or folder is there.",
                    [](Call& call) { return fs::exists(consultedStatusOf(call, first(call))); });
    define.function(withGfile("os.path.isdir Path.is_dir", "isdir", "IsDirectory"), "path", "Whether it is a folder.",
                    [](Call& call) { return fs::is_directory(consultedStatusOf(call, first(call))); });
    define.function("os.path.isfile Path.is_file", "path", "Whether it is a file.",
                    [](Call& call) { return fs::is_regular_file(consultedStatusOf(call, first(call))); });
    define.function("os.path.getsize", "filename", "The bytes in a file.", [](Call& call) {
        if (!fs::is_regular_file(consultedStatusOf(call, first(call))))
            throw Error(code::Unsupported, "The file {} is not here", excerpt(first(call).string()));
        return fileSize(onDisk(call, first(call)));
    });
    define.function(withGfile("os.listdir", "listdir", "ListDirectory"), "path='.'", "The names in a folder.",
                    [](Call& call) {
                        consult(call, first(call));
                        requireFolder(call, first(call));
                        const std::vector<std::string> names = namesIn(call, first(call));
                        return Value::list(Values(names.begin(), names.end()));
                    });
    define.function(withGfile("glob.glob glob.iglob", "glob", "Glob"), "pathname, recursive=False",
                    "The paths that match a pattern.", [](Call& call) {
                        return Value::list(pathsMatching(call, first(call), call.flag(1), Dialect::Glob));
                    });
}

} // namespace shapescope::python
