#include "core/base/text.h"
#include "core/formats/listing.h"
#include "core/formats/table/schema.h"
#include "core/pipeline/from_data/proposals.h"

#include <map>
#include <set>

// Tables that list the paths of images.

namespace shapescope::proposals {
namespace {

constexpr Index mostListedImages = 2'000'000;
constexpr std::size_t mostClasses = 25'000;

/// What the rows of a list of images say.
struct ImageList {
    std::string firstPath;
    /// The folders in which the images of each label lie.
    std::map<std::string, std::set<std::string>> foldersByLabel;
    bool isWhole = false;
    bool hasOtherFormats = false;

    ImageList(const Path& file, const TableDialect& dialect, Index pathColumn, Index labelColumn) {
        TableRows rows(file, dialect);
        for (Index row = 0; row < mostListedImages && foldersByLabel.size() <= mostClasses; ++row) {
            if ((isWhole = !rows.nextOfAnyWidth()))
                break;
            if (std::ssize(rows.fields()) <= std::max(pathColumn, labelColumn))
                continue;
            std::string path = rows.fields()[pathColumn].unescaped();
            hasOtherFormats |= hasEnding(path, otherImageEndings);
            firstPath = firstPath.empty() ? path : firstPath;
            std::ranges::replace(path, '\\', '/');
            if (labelColumn >= 0)
                if (auto& folders = foldersByLabel[rows.fields()[labelColumn].unescaped()]; folders.size() < 2)
                    folders.insert(Path(path).parent_path().filename());
        }
    }

    /// The labels if they are texts; if they count from 0 and each has a folder of its own, those folders.
    std::vector<std::string> classNames(DType dtype) const {
        std::vector<std::string> names;
        for (const auto& entry : foldersByLabel) {
            const auto numbered = foldersByLabel.find(std::to_string(names.size()));
            if (dtype == DType::String)
                names.push_back(entry.first);
            else if (numbered != foldersByLabel.end() && numbered->second.size() == 1)
                names.push_back(*numbered->second.begin());
        }
        const bool areAll =
            isWhole && names.size() > 1 && std::set(names.begin(), names.end()).size() == foldersByLabel.size();
        return areAll ? names : std::vector<std::string>();
    }

    /// Python for the path on disk. Lists often name only the file, and the images lie in a folder beside them.
    std::string pathCode(const Path& file, const std::string& column) const {
        std::string code = fmt::format("row[{}]", pythonQuoted(column)), path = firstPath;
        if (path.find('\\') != std::string::npos) {
            code = fmt::format(R"(tf.strings.regex_replace({}, r'\\', '/'))", code);
            std::ranges::replace(path, '\\', '/');
        }
        std::error_code ignored;
        if (std::filesystem::exists(file.parent_path() / path, ignored))
            return code;
        std::vector<std::string> folders = subfoldersOf(file.parent_path());
        folders.insert(folders.begin(), file.stem());
        folders.emplace_back("..");
        for (const std::string& folder : folders)
            if (std::filesystem::exists(file.parent_path() / folder / path, ignored))
                return fmt::format("{} + {}", pythonQuoted(folder + "/"), code);
        return code;
    }
};

} // namespace

void addListedImages(Pipeline& pipeline, const Path& file, const TableDialect& dialect, const TableSchema& schema,
                     Index path, Index label) {
    const ImageList list(file, dialect, path, label);
    if (const auto names = list.classNames(label < 0 ? DType::Int64 : schema.columns[label].dtype); !names.empty())
        pipeline.stages[0].arguments.set("class_names", listCode(names));
    addLoading(pipeline, "row", list.pathCode(file, schema.columns[path].name), label >= 0, list.hasOtherFormats);
}

} // namespace shapescope::proposals
