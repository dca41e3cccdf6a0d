#include "core/inspect/report_text.h"

#include "core/base/cells.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/inspect/printing/terminal.h"

#include <algorithm>
#include <set>

namespace shapescope {
namespace {

using namespace terminal;

std::string typeText(const ElementSpec& element) {
    std::vector<std::string> parts;
    for (const TensorSpec& component : element.components) {
        const bool isNamed = component.isNamedBySource && element.structure.kind != Structure::Kind::Dict;
        parts.push_back((isNamed ? component.name + " " : "") + component.text());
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

/// "12", in a notebook "3:2" for the cell and the line in it, and in a module "data.py:7".
std::string lineCell(const Source* source, int line) {
    if (const auto cell = source ? cellLineOf(*source, line) : std::nullopt)
        return fmt::format("{}:{}", cell->cell, cell->line);
    if (source && source->place().kind == SourcePlace::Kind::ImportedModule)
        return fmt::format("{}:{}", source->place().file.substr(source->place().file.rfind('/') + 1), line);
    return line > 0 ? std::to_string(line) : "-";
}

std::string lineHeading(const Report& report) {
    return report.source && cellLineOf(*report.source, 1) ? "cell:line" : "line";
}

/// A long model shows its ends, and a layer that fails.
std::string layersText(const Report& report, const ModelReport& model, TextStyle style) {
    constexpr Index shownAtEachEnd = 12;
    std::vector<std::vector<std::string>> rows{{lineHeading(report), "layer of " + model.name, "parameters", "shape"}};
    Index hidden = 0;
    for (Index i = 0; i < std::ssize(model.layers); ++i) {
        const LayerReport& layer = model.layers[i];
        const bool isInner = i >= shownAtEachEnd && i + shownAtEachEnd < std::ssize(model.layers);
        if (isInner && !layer.hasFailed && std::ssize(model.layers) > 3 * shownAtEachEnd) {
            ++hidden;
            continue;
        }
        if (hidden > 0)
            rows.push_back({"", counted(std::exchange(hidden, 0), "more layer"), "", "..."});
        std::vector<std::string> shapes;
        for (const TensorSpec& output : layer.outputs)
            shapes.push_back(output.shape.text());
        rows.push_back({lineCell(layer.span.source.get(), layer.span.line()), layer.className,
                        layer.parameters ? grouped(*layer.parameters) : "?",
                        !shapes.empty()   ? joined(shapes)
                        : layer.hasFailed ? "fails"
                                          : "not known"});
    }
    return table(rows, style);
}

/// Of a live run: why each size that varies does, where it first does.
std::string variationsText(const Report& report) {
    std::string text;
    std::set<UnknownOriginPtr> told;
    for (const StageReport& stage : report.stages) {
        for (const TensorSpec& component : stage.type ? stage.type->element.components : std::vector<TensorSpec>()) {
            const auto tell = [&](const UnknownOriginPtr& origin, const std::string& what) {
                if (origin && !component.seen.empty() && told.insert(origin).second)
                    text += printable(fmt::format("? from stage {}, {}{}. {}", stage.number, what,
                                                  component.name.empty() ? "" : " of component " + component.name,
                                                  origin->reason)) +
                            "\n";
            };
            tell(component.shape.rankOrigin, "the rank");
            for (int axis = 0; axis < component.rank(); ++axis)
                tell(component.shape.axes[axis].origin, fmt::format("axis {}", axis));
        }
    }
    return text.empty() ? text : text + "\n";
}

std::string shapesText(const Report& report, TextStyle style) {
    std::vector<std::vector<std::string>> stages{{"#", lineHeading(report), "stage", "elements", "type"}};
    for (const StageReport& stage : report.stages)
        stages.push_back({std::to_string(stage.number), lineCell(stage.span.source.get(), stage.line),
                          stage.enabled ? stage.op : stage.op + " (bypassed)", sizeText(report, stage),
                          stage.type ? typeText(stage.type->element) : "not known"});
    for (const StageReport& stage : report.stages)
        if (report.recorded && !stage.variable.empty())
            stages[stage.number][2] += " " + stage.variable;
    std::vector<std::vector<std::string>> tensors{{lineHeading(report), "tensor", "type"}};
    for (const TensorReport& tensor : report.tensors)
        tensors.push_back({lineCell(report.source.get(), tensor.line), tensor.name,
                           tensor.type.text() + (tensor.runShape ? ", " + tensor.runShape->text() + " when run" : "")});
    std::string text = table(stages, style) + variationsText(report);
    for (const ModelReport& model : report.models)
        text += model.parameters == 0 ? "" : layersText(report, model, style);
    return text + table(tensors, style);
}

std::string samplesText(const Report& report) {
    std::string text;
    for (std::size_t i = 0; i < report.samples.size(); ++i) {
        const std::vector<std::string> names = report.typeOf(report.evidence.stage)->element.names();
        text += fmt::format("element {}\n", i);
        for (std::size_t c = 0; c < names.size(); ++c)
            text += "  " +
                    printable(names[c] + (names[c].empty() ? "" : ": ") + valueText(report.samples[i].components[c])) +
                    "\n";
    }
    return text.empty() ? text : text + "\n";
}

/// What can be answered, chosen or added.
std::string offersText(const Report& report) {
    std::string text;
    for (const Question& question : report.questions)
        text += fmt::format("{} needs a value for {}\n",
                            question.stage > 0 ? fmt::format("Stage {}", question.stage) : "The model",
                            printable(question.name));
    const auto ofModels = std::ranges::count(report.questions, 0, &Question::stage);
    if (ofModels < std::ssize(report.questions))
        text += "Give a value with --set 'NAME=VALUE', or just a type with --set 'NAME=tf.TensorSpec([None, 4], "
                "tf.float32)'\n";
    if (ofModels > 0)
        text += "Give what a layer returns with --set 'NAME=tf.TensorSpec([None, 10])', or for a whole model a pair of "
                "them: what it takes, and what it returns\n";
    std::vector<std::string> names;
    for (const FoundPipeline& found : report.pipelines)
        if (found.stage != report.output || found.stage == 0)
            names.push_back(found.name);
    if (!names.empty())
        text += "Other pipelines, for --pipeline: " + printable(joined(names)) + "\n";
    return text;
}

std::string summary(const Report& report) {
    std::vector<std::string> parts;
    if (report.elements && !report.recorded)
        parts.push_back(fmt::format("{} in {:.2f} s", counted(*report.elements, "element"), report.seconds));
    if (const int count = report.count(Severity::Error))
        parts.push_back(counted(count, "error"));
    if (const int count = report.count(Severity::Warning))
        parts.push_back(counted(count, "warning"));
    if (const int count = report.count(Severity::Unsupported))
        parts.push_back(counted(count, "thing") + " that Shapescope cannot follow");
    const Coverage& coverage = report.coverage;
    if (!parts.empty())
        return joined(parts) + (coverage.isComplete() && !report.recorded ? "" : "\n" + printable(coverage.text()));
    const std::string verdict = report.stages.empty() && report.tensors.empty() && report.models.empty()
                                    ? "No datasets or tensors found"
                                    : "No problems found";
    return coverage.text().empty() ? verdict : verdict + ": " + printable(coverage.text());
}

} // namespace

std::string reportText(const Report& report, TextStyle style) {
    std::string text = shapesText(report, style) + samplesText(report);
    for (const Diagnostic& diagnostic : report.diagnostics)
        text += diagnosticText(diagnostic, report.file.empty() ? "pipeline" : report.file, style, report.source.get()) +
                "\n";
    return text + offersText(report) + summary(report) + "\n";
}

} // namespace shapescope
