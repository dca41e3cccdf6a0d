#include "core/inspect/changes.h"

#include "core/base/files.h"
#include "core/base/line_diff.h"
#include "core/formats/python_file.h"
#include "core/inspect/editing/script_files.h"
#include "core/inspect/inspect.h"
#include "core/inspect/save.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/scripts/notebook.h"

#include <algorithm>
#include <filesystem>

namespace shapescope {
namespace {

class ChangeFinder {
public:
    explicit ChangeFinder(int context) : m_context(std::max(context, 0)) {}

    void compare(const std::string& file, std::string_view before, std::string_view after, int cell = 0) {
        if (before == after)
            return;
        using enum ChangedLine::Kind;
        const Lines old = linesWithEnds(before), now = linesWithEnds(after);
        const std::vector<LineChange> changes = lineChanges(old, now);
        std::vector<Hunk>& hunks = found.emplace_back(FileChanges{file, cell}).hunks;
        const auto add = [&](ChangedLine::Kind kind, const Lines& lines, std::size_t begin, std::size_t end) {
            for (std::size_t i = begin; i < end; ++i)
                hunks.back().lines.push_back({kind, static_cast<int>(i + 1), std::string(lines[i])});
        };
        std::size_t done = 0;
        for (std::size_t i = 0; i < changes.size(); ++i) {
            const LineChange& change = changes[i];
            const std::size_t lead = std::min(m_context, change.newBegin - done);
            if (hunks.empty() || change.newBegin - lead > done)
                hunks.push_back(
                    {static_cast<int>(change.oldBegin - lead + 1), static_cast<int>(change.newBegin - lead + 1)});
            add(Kept, now, change.newBegin - lead, change.newBegin);
            add(Removed, old, change.oldBegin, change.oldEnd);
            add(Added, now, change.newBegin, change.newEnd);
            done = std::min(change.newEnd + m_context, i + 1 < changes.size() ? changes[i + 1].newBegin : now.size());
            add(Kept, now, change.newEnd, done);
        }
    }

    /// A cell's last line has no end, which is no change to point out.
    void compareCells(const std::string& file, const std::vector<std::string>& before,
                      const std::vector<std::string>& after) {
        const auto ended = [](const std::vector<std::string>& cells, std::size_t i) {
            return i < cells.size() && !cells[i].empty() ? cells[i] + "\n" : "";
        };
        for (std::size_t i = 0; i < std::max(before.size(), after.size()); ++i)
            compare(file, ended(before, i), ended(after, i), static_cast<int>(i + 1));
    }

    void compareScripts(const Script& before, const Script& after) {
        if (before.notebook && after.notebook)
            compareCells(after.file, cellSources(*before.notebook, before.text),
                         cellSources(*after.notebook, after.text));
        else
            compare(after.file, before.text, after.text);
        for (const EditedModule& module : revertedTo(after, before).modules) {
            const EditedModule* earlier = before.module(module.file);
            compare(module.file, earlier ? earlier->text : module.original, module.text);
        }
    }

    std::vector<FileChanges> found;

private:
    std::size_t m_context;
};

std::string comparedText(const Subject& subject) {
    const auto* pipeline = std::get_if<Pipeline>(&subject);
    return pipeline ? pipelineText(*pipeline, pipeline->file) : std::get<Script>(subject).text;
}

std::vector<std::string> cellsOfFile(const std::optional<std::string>& json) {
    return json ? cellSources(*json, notebookCode(*json)) : std::vector<std::string>();
}

/// Relative to the working folder, if it lies in it.
std::string shownPath(const std::string& file) {
    std::error_code ignored;
    const std::string near = std::filesystem::path(file).lexically_relative(std::filesystem::current_path(ignored));
    return near.empty() || near.starts_with("..") ? file : near;
}

/// An empty range is named by the line before it.
std::string hunkRange(const Hunk& hunk, int first, ChangedLine::Kind absent) {
    const auto count = std::ssize(hunk.lines) - std::ranges::count(hunk.lines, absent, &ChangedLine::kind);
    return count == 1 ? std::to_string(first) : fmt::format("{},{}", first - (count == 0), count);
}

} // namespace

std::vector<FileChanges> changesBetween(const Subject& before, const Subject& after, int context) {
    ChangeFinder finder(context);
    if (std::holds_alternative<Script>(before) && std::holds_alternative<Script>(after))
        finder.compareScripts(std::get<Script>(before), std::get<Script>(after));
    else
        finder.compare(std::visit([](const auto& what) { return what.file; }, after), comparedText(before),
                       comparedText(after));
    return std::move(finder.found);
}

std::vector<FileChanges> changesOnSaving(const Subject& subject, const std::string& file, int context) {
    ChangeFinder finder(context);
    const auto* script = std::get_if<Script>(&subject);
    if (!script || extensionOf(file) == ".toml") {
        std::error_code ignored;
        finder.compare(file, std::filesystem::exists(file, ignored) ? readFile(file) : "",
                       pipelineText(toPipeline(subject), file));
        return std::move(finder.found);
    }
    for (const auto& [name, bytes, earlier] : filesOf(*script, file))
        if (extensionOf(name) == ".ipynb")
            finder.compareCells(name, cellsOfFile(earlier), cellsOfFile(bytes));
        else
            finder.compare(name, decodedPython(earlier.value_or("")), decodedPython(bytes));
    return std::move(finder.found);
}

std::string unifiedText(const std::vector<FileChanges>& changes) {
    using enum ChangedLine::Kind;
    std::string text;
    for (const auto& [file, cell, hunks] : changes) {
        const std::string name = file.empty() ? "pipeline" : shownPath(file);
        text += fmt::format("--- {0}\n+++ {0}\n", cell == 0 ? name : fmt::format("{}:cell {}", name, cell));
        for (const Hunk& hunk : hunks) {
            text += fmt::format("@@ -{} +{} @@\n", hunkRange(hunk, hunk.oldLine, Added),
                                hunkRange(hunk, hunk.newLine, Removed));
            for (const ChangedLine& line : hunk.lines)
                text += " -+"[static_cast<int>(line.kind)] + line.text +
                        (line.text.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
        }
    }
    return text;
}

} // namespace shapescope
