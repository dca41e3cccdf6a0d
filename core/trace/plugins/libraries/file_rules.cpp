#include "core/base/text.h"
#include "core/trace/plugins/libraries/conduct_rules.h"
#include "core/trace/plugins/libraries/library_names.h"

#include <algorithm>

// The files that a call may write when it is not followed.

namespace shapescope::python {
namespace {

/// They write or remove the data file at their first argument, whether or not its name is known.
constexpr std::string_view dataWriters =
    "savez savez_compressed savetxt tofile to_csv to_json to_pickle to_parquet to_excel imwrite imsave save_img "
    "write_text write_bytes write_file TFRecordWriter remove unlink rmtree rmdir removedirs truncate Remove "
    "DeleteRecursively";
/// They write at their second argument.
constexpr std::string_view copiers = "copy copy2 copyfile copytree urlretrieve symlink link unpack_archive Copy";
constexpr std::string_view movers = "move rename replace Rename";
constexpr std::string_view openers = "open Open GFile FastGFile File ZipFile GzipFile memmap open_memmap";
constexpr std::string_view shells = "system popen run call check_call check_output Popen";
constexpr std::string_view readingCommands =
    "ls cat head tail wc du df file stat tree find grep echo pwd nvidia-smi pip pip3 conda apt apt-get mkdir cd";

std::vector<std::string> wordsOfCommand(const UnfollowedCall& call) {
    const Values& given = call.arguments[0].values;
    std::string command;
    for (const Value& part : given.size() == 1 && given[0].isSequence() ? given[0].items() : Values())
        command += call.patternOf({part}) + " ";
    if (command.empty())
        command = call.patternOf(given);
    const bool isSimple = command.find_first_of(">;&|") == std::string::npos;
    std::ranges::replace_if(
        command, [](char sign) { return std::string_view("<>;&|='\"\n\t").find(sign) != std::string_view::npos; }, ' ');
    const std::vector<std::string_view> words = split(trimmed(command), ' ');
    std::vector<std::string> paths;
    for (std::size_t i = 1; i < words.size() && !(isSimple && isAmong(words[0], readingCommands)); ++i)
        if (!words[i].starts_with('-'))
            paths.emplace_back(words[i]);
    return paths;
}

} // namespace

std::vector<std::string> filesWrittenBy(const UnfollowedCall& call, bool isForeign) {
    const std::string path = canonicalPath(call.path);
    const std::string_view name = call.name, root = std::string_view(path).substr(0, path.find('.'));
    // A Path's methods have it as their first argument.
    std::vector<Given> arguments = call.arguments;
    if (root == "Path" || root == "pathlib")
        if (!call.receivers.empty())
            arguments.insert(arguments.begin(), {"", call.receivers});
    if (root == "ndarray" && call.receivers.empty() && !arguments.empty())
        arguments.erase(arguments.begin());
    const auto at = [&](std::size_t position, std::string_view keyword = {}) {
        const auto named = keyword.empty() ? arguments.end() : std::ranges::find(arguments, keyword, &Given::keyword);
        return named != arguments.end()      ? call.patternOf(named->values)
               : position < arguments.size() ? call.patternOf(arguments[position].values)
                                             : std::string();
    };
    const bool isOfFiles = isAmong(root, "os shutil Path pathlib urllib") || path.find("gfile.") != std::string::npos;

    if (isAmong(name, openers)) {
        const std::string mode =
            arguments.size() > 1 && !arguments[1].keyword.empty() ? at(SIZE_MAX, "mode") : at(1, "mode");
        const bool writes = mode.find_first_of("wax+*") != std::string::npos || (name == "memmap" && mode.empty());
        return writes ? std::vector{at(0, "file")} : std::vector<std::string>();
    }
    if (isOfFiles && isAmong(name, copiers))
        return {at(1, "dst")};
    if (isOfFiles && isAmong(name, movers))
        return {at(0), at(1)};
    if ((isAmong(name, dataWriters) && (isOfFiles || !isAmong(name, "remove truncate"))) || path == "np.save")
        return {at(0)};
    if (isAmong(name, "extractall extract") && isAmong(root, "zipfile tarfile"))
        return {at(name == "extract", "path").empty() ? "." : at(name == "extract", "path")};

    // Of other calls, only an argument that shows some of its name counts as a path.
    std::vector<std::string> paths;
    const std::string_view verb = name.substr(0, name.find('_'));
    if (isAmong(root, "os subprocess") && isAmong(name, shells) && !call.arguments.empty())
        paths = wordsOfCommand(call);
    else if (isAmong(verb, "save savefig savemat dump export") ||
             (name == "write" && isAmong(root, "scipy soundfile")) ||
             (isForeign && !isAmong(verb, "read load imread get list parse count from is exists")))
        for (std::size_t i = 0; i < arguments.size(); ++i)
            paths.push_back(at(i));
    std::erase_if(paths,
                  [](const std::string& pattern) { return pattern.find_first_not_of("*/") == std::string::npos; });
    return paths;
}

} // namespace shapescope::python
