#include "core/base/cells.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/inspect/printing/terminal.h"

namespace shapescope {
namespace {

using namespace terminal;
using Colour = fmt::terminal_color;

constexpr std::size_t mostListed = 20;

fmt::text_style lookOf(Severity severity) {
    switch (severity) {
    case Severity::Error: return fmt::fg(Colour::red) | fmt::emphasis::bold;
    case Severity::Warning: return fmt::fg(Colour::yellow) | fmt::emphasis::bold;
    case Severity::Note: return fmt::fg(Colour::cyan) | fmt::emphasis::bold;
    case Severity::Unsupported: break;
    }
    return fmt::fg(Colour::magenta) | fmt::emphasis::bold;
}

/// "train.py:12:5" or "train.ipynb:cell 3:2:5", with as much as is known.
std::string whereText(const Place& place, std::string_view file, const Source* script) {
    const Span& span = place.span;
    if (span && !span.source->place().file.empty())
        file = span.source->place().file;
    const int line = span && span.line() > 0 ? span.line() : place.line;
    if (line <= 0)
        return place.stage > 0 ? fmt::format("{}: stage {}", file, place.stage) : std::string(file);
    if (const auto cell = span ? cellLineOf(span) : script ? cellLineOf(*script, line) : std::nullopt)
        return fmt::format("{}:cell {}:{}{}", file, cell->cell, cell->line,
                           span ? fmt::format(":{}", span.column()) : "");
    using enum SourcePlace::Kind;
    const bool hasColumn = span && span.source->place().kind != Argument && span.source->place().kind != Binding;
    return hasColumn ? fmt::format("{}:{}:{}", file, line, span.column()) : fmt::format("{}:{}", file, line);
}

/// The span's first line, underlined.
std::string snippet(const Span& span, fmt::text_style look, TextStyle style) {
    // A stage of a pipeline has a place, but no text of its own.
    if (!span || (span.source->place().kind == SourcePlace::Kind::Argument && span.source->place().key.empty()))
        return {};
    constexpr std::size_t context = 80;
    std::string_view line = span.source->lineText(span.begin);
    std::size_t begin = std::min<std::size_t>(span.begin - span.source->lineStart(span.begin), line.size());
    if (line.size() > 3 * context && begin > context) {
        line.remove_prefix(begin);
        begin = 0;
    }
    line = line.substr(0, 3 * context);
    const int width = std::max(1, characterCount(line.substr(begin, span.end - span.begin)));
    const std::string number =
        span.line() > 0 ? std::to_string(cellLineOf(span).value_or(CellLine{0, span.line()}).line) : "";
    return fmt::format("{:>5} | {}\n      | {:{}}{}\n", number, printable(line), "",
                       characterCount(line.substr(0, begin)), painted("^" + std::string(width - 1, '~'), look, style));
}

std::string recordsText(const std::vector<RecordPlace>& records, Index total) {
    std::vector<std::string> texts;
    for (std::size_t i = 0; i < std::min(records.size(), mostListed); ++i)
        texts.push_back(records[i].text());
    if (total > std::ssize(texts))
        texts.push_back(fmt::format("and {} more", grouped(total - std::ssize(texts))));
    return joined(texts);
}

/// The lines under a diagnostic's place, each with its label.
std::vector<std::pair<std::string_view, std::string>> details(const Diagnostic& diagnostic) {
    std::vector<std::pair<std::string_view, std::string>> lines;
    std::vector<std::string> parts;
    for (const NamedOperand& operand : diagnostic.operands)
        parts.push_back(operand.name + " is " + operand.description);
    if (!parts.empty())
        lines.emplace_back("where", joined(parts, "; "));
    for (const Witness& witness : diagnostic.witnesses) {
        parts.clear();
        std::ranges::transform(witness.components, std::back_inserter(parts), valueText);
        // Of a batch, only the first few records are kept.
        const std::string records =
            witness.records.size() > 4
                ? recordsText({witness.records.begin(), witness.records.begin() + 3}, 0) + ", ..."
                : recordsText(witness.records, 0);
        lines.emplace_back("record", records + (records.empty() || parts.empty() ? "" : ": ") + joined(parts, "; "));
    }
    parts.clear();
    for (const auto& [shape, count] : diagnostic.shapeCounts)
        if (parts.size() < mostListed)
            parts.push_back(fmt::format("{} of {}", grouped(count), shape.text()));
    if (!parts.empty())
        lines.emplace_back("shapes", joined(parts));
    if (!diagnostic.badRecords.empty())
        lines.emplace_back("records", recordsText(diagnostic.badRecords, diagnostic.badCount));
    return lines;
}

} // namespace

std::string diagnosticText(const Diagnostic& diagnostic, std::string_view file, TextStyle style, const Source* script) {
    const fmt::text_style look = lookOf(diagnostic.severity);
    const auto labelled = [&](std::string_view label, std::string_view what) {
        return fmt::format("      {} {}\n", painted(std::string(label) + ":", fmt::emphasis::bold, style),
                           printable(what));
    };
    std::string text =
        fmt::format("{}: {} {} [{}]\n", printable(whereText(diagnostic.place, file, script)),
                    painted(std::string(nameOf(diagnostic.severity)) + ":", look, style),
                    painted(printable(diagnostic.message), fmt::emphasis::bold, style), diagnostic.code.name);
    text += snippet(diagnostic.place.span, look, style);
    for (const auto& [label, what] : details(diagnostic))
        text += labelled(label, what);
    if (const std::optional<Cause>& cause = diagnostic.cause) {
        const fmt::text_style causeLook = fmt::fg(Colour::blue) | fmt::emphasis::bold;
        text += fmt::format("{}: {} {}\n", printable(whereText(cause->place, file, script)),
                            painted("cause:", causeLook, style), printable(cause->message));
        if (cause->place.span != diagnostic.place.span)
            text += snippet(cause->place.span, causeLook, style);
    }
    if (!diagnostic.help.empty())
        text += labelled("help", diagnostic.help);
    for (const Fix& fix : diagnostic.fixes)
        text += labelled("fix", fix.effect.empty() ? fix.title : fmt::format("{} ({})", fix.title, fix.effect));
    return text;
}

} // namespace shapescope
