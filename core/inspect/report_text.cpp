#include "core/inspect/report_text.h"

#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/pipeline/questions.h"
#include "core/tensor/composite.h"

#include <fmt/color.h>

#include <algorithm>
#include <map>

namespace shapescope {
namespace {

using Colour = fmt::terminal_color;

constexpr std::size_t mostListed = 20;

std::string painted(std::string_view text, fmt::text_style look, TextStyle style) {
    return style.isColoured ? fmt::format(look, "{}", text) : std::string(text);
}

fmt::text_style lookOf(Severity severity) {
    switch (severity) {
    case Severity::Error: return fmt::fg(Colour::red) | fmt::emphasis::bold;
    case Severity::Warning: return fmt::fg(Colour::yellow) | fmt::emphasis::bold;
    case Severity::Note: return fmt::fg(Colour::cyan) | fmt::emphasis::bold;
    case Severity::Unsupported: break;
    }
    return fmt::fg(Colour::magenta) | fmt::emphasis::bold;
}

/// A file's text must not steer the terminal.
std::string printable(std::string_view text) {
    std::string safe(text);
    std::ranges::replace_if(
        safe, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
    return safe;
}

/// "train.py:12:5", with as much as is known.
std::string whereText(const Place& place, std::string_view file) {
    const Span& span = place.span;
    if (span && !span.source->place().file.empty())
        file = span.source->place().file;
    const int line = span && span.line() > 0 ? span.line() : place.line;
    if (line <= 0)
        return place.stage > 0 ? fmt::format("{}: stage {}", file, place.stage) : std::string(file);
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
    const std::string number = span.line() > 0 ? std::to_string(span.line()) : "";
    return fmt::format("{:>5} | {}\n      | {:{}}{}\n", number, printable(line), "",
                       characterCount(line.substr(0, begin)), painted("^" + std::string(width - 1, '~'), look, style));
}

std::string valueText(const Tensor& tensor) {
    const Tensor& stored = storedValues(tensor);
    if (stored.dtype() == DType::Variant)
        return "a dataset";
    return fmt::format("{} {} {}", nameOf(stored.dtype()), outerShape(tensor).text(), valuesText(stored));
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

std::string typeText(const ElementType& element) {
    const std::vector<std::string> names = element.names();
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const bool isNamed = element.components[i].meaning && element.components[i].meaning->name == names[i] &&
                             element.structure.kind != Structure::Kind::Dict;
        parts.push_back((isNamed ? names[i] + " " : "") + element.components[i].text());
    }
    return element.structure.text(parts);
}

std::string sizeText(const Report& report, const StageReport& stage) {
    const Index count = stage.type ? stage.type->cardinality.expected : Cardinality::unknown;
    const auto seen = report.evidence.observations.find(stage.number);
    if (seen != report.evidence.observations.end() && seen->second.passLength)
        return grouped(*seen->second.passLength);
    return count >= 0 ? grouped(count) : count == Cardinality::infinite ? "endless" : "?";
}

/// Rows of cells in aligned columns, under a heading.
std::string table(const std::vector<std::vector<std::string>>& rows, TextStyle style) {
    if (rows.size() < 2)
        return {};
    std::vector<int> widths(rows[0].size());
    for (const auto& row : rows)
        for (std::size_t i = 0; i + 1 < row.size(); ++i)
            widths[i] = std::max(widths[i], characterCount(row[i]) + 2);
    std::string text;
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t i = 0; i < row.size(); ++i)
            line += fmt::format("{:{}}", printable(row[i]), widths[i]);
        text += (text.empty() ? painted(line, fmt::emphasis::faint, style) : line) + "\n";
    }
    return text + "\n";
}

std::string shapesText(const Report& report, TextStyle style) {
    std::vector<std::vector<std::string>> stages{{"#", "line", "stage", "elements", "type"}};
    for (const StageReport& stage : report.stages)
        stages.push_back({std::to_string(stage.number), stage.line > 0 ? std::to_string(stage.line) : "-", stage.op,
                          sizeText(report, stage), stage.type ? typeText(stage.type->element) : "not known"});
    std::vector<std::vector<std::string>> tensors{{"line", "tensor", "type"}};
    for (const TensorReport& tensor : report.tensors)
        tensors.push_back({std::to_string(tensor.line), tensor.name,
                           tensor.type.text() + (tensor.runShape ? ", " + tensor.runShape->text() + " when run" : "")});
    return table(stages, style) + table(tensors, style);
}

std::string samplesText(const Report& report) {
    std::string text;
    for (std::size_t i = 0; i < report.samples.size(); ++i) {
        const std::vector<std::string> names = report.plan->typeOf(report.evidence.stage)->element.names();
        text += fmt::format("element {}\n", i);
        for (std::size_t c = 0; c < names.size(); ++c)
            text += "  " +
                    printable(names[c] + (names[c].empty() ? "" : ": ") + valueText(report.samples[i].components[c])) +
                    "\n";
    }
    return text.empty() ? text : text + "\n";
}

/// What can be answered, chosen or added.
std::string offersText(const Plan& plan) {
    std::string text;
    for (const Question& question : questionsOf(plan))
        text += fmt::format("Stage {} needs a value for {}\n", question.stage, printable(question.name));
    if (!text.empty())
        text += "Give a value with --set 'NAME=VALUE', or just a type with --set 'NAME=tf.TensorSpec([None, 4], "
                "tf.float32)'\n";
    std::vector<std::string> names;
    for (const FoundPipeline& found : pipelinesIn(plan))
        if (found.stage != plan.output() || found.stage == 0)
            names.push_back(found.name);
    if (!names.empty())
        text += "Other pipelines, for --pipeline: " + printable(joined(names)) + "\n";
    if (const std::optional<Stage> model = proposedModelStage(plan)) {
        std::vector<std::string> arguments;
        for (const Setting& argument : model->arguments)
            arguments.push_back(argument.name + " = " + argument.code);
        text += "A model_expects stage can check what the model states: " + joined(arguments) + "\n";
    }
    return text;
}

std::string summary(const Report& report) {
    std::vector<std::string> parts;
    if (report.elements)
        parts.push_back(fmt::format("{} in {:.2f} s", counted(*report.elements, "element"), report.seconds));
    if (const int count = report.count(Severity::Error))
        parts.push_back(counted(count, "error"));
    if (const int count = report.count(Severity::Warning))
        parts.push_back(counted(count, "warning"));
    if (const int count = report.count(Severity::Unsupported))
        parts.push_back(counted(count, "thing") + " that Shapescope cannot follow");
    if (parts.empty())
        return report.stages.empty() && report.tensors.empty() ? "No datasets or tensors found" : "No problems found";
    return joined(parts);
}

} // namespace

std::string diagnosticText(const Diagnostic& diagnostic, std::string_view file, TextStyle style) {
    const fmt::text_style look = lookOf(diagnostic.severity);
    const auto labelled = [&](std::string_view label, std::string_view what) {
        return fmt::format("      {} {}\n", painted(std::string(label) + ":", fmt::emphasis::bold, style),
                           printable(what));
    };
    std::string text =
        fmt::format("{}: {} {} [{}]\n", printable(whereText(diagnostic.place, file)),
                    painted(std::string(nameOf(diagnostic.severity)) + ":", look, style),
                    painted(printable(diagnostic.message), fmt::emphasis::bold, style), diagnostic.code.name);
    text += snippet(diagnostic.place.span, look, style);
    for (const auto& [label, what] : details(diagnostic))
        text += labelled(label, what);
    if (const std::optional<Cause>& cause = diagnostic.cause) {
        const fmt::text_style causeLook = fmt::fg(Colour::blue) | fmt::emphasis::bold;
        text += fmt::format("{}: {} {}\n", printable(whereText(cause->place, file)),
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

std::string reportText(const Report& report, TextStyle style) {
    const std::string file = std::visit([](const auto& subject) { return subject.file; }, report.plan->subject());
    std::string text = shapesText(report, style) + samplesText(report);
    // A loop, or a function that is called twice, makes the same finding again for each of its stages.
    std::vector<std::string> findings;
    std::map<std::string, int> times;
    for (const Diagnostic& diagnostic : report.diagnostics)
        if (std::string finding = diagnosticText(diagnostic, file.empty() ? "pipeline" : file, style);
            ++times[finding] == 1)
            findings.push_back(std::move(finding));
    for (const std::string& finding : findings)
        text += finding + (times[finding] > 1 ? fmt::format("      ({} times)\n\n", times[finding]) : "\n");
    return text + offersText(*report.plan) + summary(report) + "\n";
}

} // namespace shapescope
