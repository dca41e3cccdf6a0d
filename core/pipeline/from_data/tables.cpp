#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/listing.h"
#include "core/formats/table_survey.h"
#include "core/pipeline/from_data/proposals.h"

#include <map>
#include <set>

namespace shapescope::proposals {
namespace {

constexpr Index surveyedFields = 1'000'000;
constexpr Index mostListedImages = 2'000'000;
constexpr std::size_t mostClasses = 25'000;

void requireUtf8(const Path& file, const TableLayout& layout) {
    TableRows rows(file, {.delimiter = layout.delimiter, .hasHeader = false, .usesQuotes = layout.usesQuotes});
    for (Index fields = 0; fields < surveyedFields && rows.nextOfAnyWidth(); fields += std::ssize(rows.fields()))
        for (const CsvField& field : rows.fields())
            if (!isUtf8(field.text))
                throw Error(code::FileCorrupt, "Line {} of {} is not in UTF-8: it has {}", grouped(rows.line()),
                            file.string(), excerpt(field.text))
                    .helping("Save it as CSV UTF-8");
}

void addLayout(const TableLayout& layout, Settings& arguments) {
    if (layout.delimiter != ',')
        arguments.set("field_delim", pythonQuoted({&layout.delimiter, 1}));
    if (!layout.hasHeader)
        arguments.set("header", "False");
    if (layout.skip > 0)
        arguments.set("skip", std::to_string(layout.skip));
    if (layout.hasDecimalComma)
        arguments.set("decimal", "','");
    if (!layout.usesQuotes)
        arguments.set("use_quote_delim", "False");
}

/// What the rows of a list of images say.
struct ImageList {
    std::string firstPath;
    /// The folders in which the images of each label lie.
    std::map<std::string, std::set<std::string>> foldersByLabel;
    bool isWhole = false;

    ImageList(const Path& file, const TableLayout& layout, Index pathColumn, Index labelColumn) {
        TableRows rows(file, layout);
        for (Index row = 0; row < mostListedImages && foldersByLabel.size() <= mostClasses; ++row) {
            if ((isWhole = !rows.nextOfAnyWidth()))
                break;
            if (std::ssize(rows.fields()) <= std::max(pathColumn, labelColumn))
                continue;
            std::string path = rows.fields()[pathColumn].unescaped();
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

bool isTabular(const Path& file) try {
    if (const Bytes first = ByteReader(file, compressionOf(file)).take(1); first.view() == "{" || first.view() == "[")
        return false;
    const TableLayout layout = guessTableLayout(file);
    const TableSurvey survey = surveyTable(file, layout, surveyedFields / 100);
    const auto isTelling = [](const ColumnSurvey& column) {
        return column.dtype != DType::String || column.images > 0;
    };
    return survey.columns.size() > 1 && survey.rows > 1 && !survey.flaw && layout.skip < survey.rows / 4 + 1 &&
           (layout.delimiter == '\t' || std::ranges::any_of(survey.columns, isTelling));
} catch (const Error&) {
    return false;
}

Pipeline forTable(const Path& file) {
    const TableLayout layout = guessTableLayout(file);
    requireUtf8(file, layout);
    const TableSurvey survey = surveyTable(file, layout, surveyedFields);
    std::vector<std::string> entries;
    std::vector<Index> kept;
    Index label = -1, path = -1;
    for (Index i = 0; i < std::ssize(survey.columns); ++i) {
        const ColumnSurvey& column = survey.columns[i];
        if (column.isEmpty() && survey.rows > 0 && column.name == fmt::format("column_{}", i + 1))
            continue;
        kept.push_back(i);
        entries.push_back(fmt::format("{}: tf.{}", pythonQuoted(column.name), nameOf(column.dtype)));
        if (path < 0 && column.images * 2 > survey.rows)
            path = i;
        else if (label < 0 && isLabelName(column.name))
            label = i;
    }
    if (label < 0 && path >= 0 && kept.size() == 2 && survey.columns[kept[kept[0] == path]].images == 0)
        label = kept[kept[0] == path];
    Stage source{.op = "table", .arguments = {{"path", nameCode(file)}, {"columns", "{" + joined(entries) + "}"}}};
    if (label >= 0 && kept.size() > 1)
        source.arguments.set("label", pythonQuoted(survey.columns[label].name));
    addLayout(layout, source.arguments);
    Pipeline pipeline{.base = file.parent_path(), .stages = {source}};
    if (path < 0)
        return pipeline;
    const ImageList list(file, layout, path, label);
    if (const auto names = list.classNames(label < 0 ? DType::Int64 : survey.columns[label].dtype); !names.empty())
        pipeline.stages[0].arguments.set("class_names", listCode(names));
    addLoading(pipeline, "row", list.pathCode(file, survey.columns[path].name), label >= 0);
    return pipeline;
}

} // namespace shapescope::proposals
