#include "core/inspect/report_json.h"

#include "core/base/cells.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/inspect/printing/json_values.h"
#include "core/tensor/composite.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace shapescope {
namespace {

using Json = nlohmann::ordered_json;

Json numberOrNull(Index number, bool isKnown) {
    return isKnown ? Json(number) : Json();
}

Json toJson(const Shape& shape) {
    return std::vector<Index>(shape.begin(), shape.end());
}

Json toJson(const ShapeSpec& shape) {
    Json sizes = shape.hasRank ? Json::array() : Json();
    for (const AxisSpec& axis : shape.axes)
        sizes.push_back(numberOrNull(axis.size, axis.known()));
    return sizes;
}

Json toJson(const ElementSpec& element);

void addType(Json& object, const TensorSpec& type) {
    object["kind"] = nameOf(type.kind);
    object["dtype"] = nameOf(type.dtype);
    object["shape"] = toJson(type.shape);
    for (const auto& [shape, count] : type.seen) {
        object["seen"].push_back(toJson(shape));
        object["seen_counts"].push_back(count);
    }
    if (!type.holder.empty())
        object["holder"] = type.holder;
    for (int axis = 0; axis < type.rank() && !type.seen.empty(); ++axis)
        if (const UnknownOriginPtr& origin = type.shape.axes[axis].origin)
            object["varies"].push_back({{"axis", axis}, {"stage", origin->stage}, {"reason", origin->reason}});
    if (type.dataset)
        object["components"] = toJson(type.dataset->element);
}

Json toJson(const ElementSpec& element) {
    const std::vector<std::string> paths = element.structure.paths();
    const std::vector<std::string> names = element.names();
    Json components = Json::array();
    for (std::size_t i = 0; i < paths.size(); ++i)
        addType(components.emplace_back(Json{{"path", paths[i]}, {"name", names[i]}}), element.components[i]);
    return components;
}

Json cardinalityJson(Index count) {
    return count >= 0 ? Json(count) : Json(count == Cardinality::infinite ? "infinite" : "unknown");
}

/// Only for a place in a module that the script imports.
void addFile(Json& object, const Span& span) {
    if (span && span.source->place().kind == SourcePlace::Kind::ImportedModule)
        object["file"] = span.source->place().file;
}

Json toJson(const StageReport& stage) {
    Json object{{"op", stage.op},
                {"line", numberOrNull(stage.line, stage.line > 0)},
                {"inputs", stage.inputs},
                {"components", stage.type ? toJson(stage.type->element) : Json()},
                {"cardinality", cardinalityJson(stage.type ? stage.type->cardinality.declared : Cardinality::unknown)}};
    addFile(object, stage.span);
    if (!stage.enabled)
        object["enabled"] = false;
    return object;
}

Json toJson(const TensorReport& tensor) {
    Json object{{"name", tensor.name}, {"line", tensor.line}};
    addType(object, tensor.type);
    if (tensor.runShape)
        object["run_shape"] = toJson(*tensor.runShape);
    return object;
}

Json toJson(const RecordPlace& record) {
    return {{"file", record.file}, {"index", record.index}, {"text", record.text()}};
}

template <typename Item>
Json listOf(const std::vector<Item>& items);

Json toJson(const LayerReport& layer) {
    Json shapes = Json::array();
    for (const TensorSpec& output : layer.outputs)
        shapes.push_back(toJson(output.shape));
    Json object{{"name", layer.name},
                {"class", layer.className},
                {"line", numberOrNull(layer.span.line(), layer.span.line() > 0)},
                {"shape", shapes.size() > 1 ? shapes
                          : shapes.empty()  ? Json()
                                            : shapes[0]},
                {"parameters", numberOrNull(layer.parameters.value_or(0), layer.parameters.has_value())}};
    addFile(object, layer.span);
    if (!layer.layers.empty())
        object["layers"] = listOf(layer.layers);
    return object;
}

Json toJson(const FeedReport& feed) {
    constexpr const char* purposes[] = {"training", "validation", "evaluation", "prediction"};
    return {{"purpose", purposes[static_cast<int>(feed.purpose)]},
            {"stage", numberOrNull(feed.stage, feed.stage > 0)},
            {"line", numberOrNull(feed.span.line(), feed.span.line() > 0)}};
}

Json toJson(const ModelReport& model) {
    Json object = toJson(static_cast<const LayerReport&>(model));
    object["layers"] = listOf(model.layers);
    object["feeds"] = listOf(model.feeds);
    return object;
}

void addPlace(Json& object, const Place& place) {
    object["stage"] = numberOrNull(place.stage, place.stage > 0);
    object["line"] = numberOrNull(place.line, place.line > 0);
    addFile(object, place.span);
    if (place.span)
        object["span"] = {{"line", place.span.line()}, {"column", place.span.column()}, {"text", place.span.text()}};
}

Json toJson(const Witness& witness) {
    Json components = Json::array();
    for (const Tensor& component : witness.components)
        components.push_back({{"shape", toJson(outerShape(component))}, {"text", valuesText(storedValues(component))}});
    return {{"records", listOf(witness.records)}, {"components", components}};
}

Json toJson(const NamedOperand& operand) {
    return {{"name", operand.name}, {"description", operand.description}};
}

Json toJson(const Fix& fix) {
    return {{"title", fix.title}, {"effect", fix.effect}};
}

Json toJson(const Diagnostic& diagnostic) {
    Json object{
        {"severity", nameOf(diagnostic.severity)}, {"code", diagnostic.code.name}, {"message", diagnostic.message}};
    addPlace(object, diagnostic.place);
    if (diagnostic.cause) {
        addPlace(object["cause"], diagnostic.cause->place);
        object["cause"]["message"] = diagnostic.cause->message;
    } else if (const Place& place = diagnostic.place;
               place.span && place.span.line() > 0 && place.span.line() != place.line) {
        // What is reported is the thing to change, and it stands on another line than its stage.
        addPlace(object["cause"], {place.stage, place.span.line(), place.span});
        object["cause"]["message"] = diagnostic.message;
    }
    object["help"] = diagnostic.help;
    object["foreseen"] = diagnostic.foreseen;
    object["operands"] = listOf(diagnostic.operands);
    object["witnesses"] = listOf(diagnostic.witnesses);
    if (diagnostic.badCount > 0) {
        object["bad_count"] = diagnostic.badCount;
        object["bad_records"] = listOf(diagnostic.badRecords);
    }
    for (const auto& [shape, count] : diagnostic.shapeCounts)
        object["shape_counts"].push_back({{"shape", toJson(shape)}, {"count", count}});
    object["fixes"] = listOf(diagnostic.fixes);
    return object;
}

template <typename Item>
Json listOf(const std::vector<Item>& items) {
    Json list = Json::array();
    for (const Item& item : items)
        list.push_back(toJson(item));
    return list;
}

Json stringJson(std::string_view bytes) {
    if (isUtf8(bytes))
        return bytes;
    return {{"base64", base64(bytes)}};
}

Json itemJson(const Tensor& tensor, Index i) {
    const DType dtype = tensor.dtype();
    if (dtype == DType::String)
        return stringJson(tensor.stringAt(i));
    if (dtype == DType::Bool)
        return tensor.integerAt(i) != 0;
    if (dtype == DType::UInt64)
        return tensor.data<std::uint64_t>()[i];
    if (isInteger(dtype))
        return tensor.integerAt(i);
    if (!isFloating(dtype))
        return itemText(tensor, i);
    const double real = tensor.realAt(i);
    if (std::isfinite(real))
        return real;
    return nonFiniteName(real);
}

Json sampleJson(const Element& element, const std::vector<std::string>& paths) {
    Json components = Json::array();
    for (std::size_t i = 0; i < paths.size(); ++i) {
        const Tensor& stored = storedValues(element.components[i]);
        Json values = Json::array();
        for (Index item = 0; item < stored.size() && stored.dtype() != DType::Variant; ++item)
            values.push_back(itemJson(stored, item));
        components.push_back(
            {{"path", paths[i]}, {"shape", toJson(outerShape(element.components[i]))}, {"values", std::move(values)}});
    }
    return components;
}

/// What can be answered, chosen or added.
void addOffers(const Report& report, Json& object) {
    for (const Question& question : report.questions)
        object["questions"].push_back({{"name", question.name},
                                       {"stage", question.stage},
                                       {"line", question.span.line()},
                                       {"reason", question.reason}});
    for (const FoundPipeline& found : report.pipelines)
        object["pipelines"].push_back(
            {{"name", found.name}, {"line", found.line}, {"stage", numberOrNull(found.stage, found.stage > 0)}});
    if (const std::optional<Stage>& model = report.modelStage)
        for (const Setting& argument : model->arguments)
            object["model_expects"][argument.name] = argument.code;
}

Json coverageJson(const Coverage& coverage) {
    Json unchecked = Json::array();
    for (const Unchecked& part : coverage.unchecked)
        unchecked.push_back({{"kind", nameOf(part.kind)},
                             {"line", numberOrNull(part.line, part.line > 0)},
                             {"what", part.what},
                             {"reason", part.reason}});
    return {{"complete", coverage.isComplete()},
            {"datasets", coverage.datasets},
            {"models", coverage.models},
            {"unchecked", std::move(unchecked)}};
}

void addRecorded(const Report& report, Json& object) {
    for (const StageReport& stage : report.stages) {
        Json& its = object["stages"][stage.number - 1];
        if (!stage.variable.empty())
            its["name"] = stage.variable;
    }
    for (std::size_t i = 0; i < report.models.size(); ++i) {
        for (const LossReport& loss : report.models[i].losses) {
            Json& its = object["models"][i]["losses"].emplace_back(
                Json{{"name", loss.name},
                     {"line", numberOrNull(loss.span.line(), loss.span.line() > 0)},
                     {"predictions", loss.predictions ? toJson(loss.predictions->shape) : Json()},
                     {"targets", loss.targets ? toJson(loss.targets->shape) : Json()}});
            addFile(its, loss.span);
        }
    }
    const LiveExtent& extent = *report.recorded;
    object["coverage"]["records_seen"] = extent.recordsSeen;
    object["coverage"]["records"] = numberOrNull(extent.recordCount, extent.recordCount >= 0);
    for (std::size_t i = 0; i < report.coverage.unchecked.size(); ++i)
        if (const std::string& file = report.coverage.unchecked[i].file; !file.empty())
            object["coverage"]["unchecked"][i]["file"] = file;
}

/// Gives each `line` of a notebook its `cell` and `cell_line`.
void addCells(Json& value, const std::vector<CellLine>& cells) {
    if (!value.is_structured())
        return;
    const bool isInModule = value.contains("file");
    for (auto item = value.begin(); item != value.end(); ++item)
        if (!isInModule || item.key() != "span")
            addCells(*item, cells);
    const Index line = value.contains("line") && value["line"].is_number() ? value["line"].get<Index>() : 0;
    if (!isInModule && line >= 1 && line <= std::ssize(cells)) {
        value["cell"] = cells[line - 1].cell;
        value["cell_line"] = cells[line - 1].line;
    }
}

Json toJson(const Report& report) {
    Json object{{"stages", listOf(report.stages)},
                {"tensors", listOf(report.tensors)},
                {"models", listOf(report.models)},
                {"diagnostics", listOf(report.diagnostics)},
                {"coverage", coverageJson(report.coverage)}};
    if (report.recorded)
        addRecorded(report, object);
    if (report.output > 0)
        object["output"] = report.output;
    addOffers(report, object);
    if (report.source && cellLineOf(*report.source, 1))
        addCells(object, cellLines(report.source->text()));
    if (report.elements) {
        object["elements"] = *report.elements;
        object["seconds"] = report.seconds;
        object["samples"] = Json::array();
        const std::vector<std::string> paths = report.typeOf(report.evidence.stage)->element.structure.paths();
        for (const Element& element : report.samples)
            object["samples"].push_back(sampleJson(element, paths));
    }
    return object;
}

std::string dumped(const Json& object) {
    return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace

std::string reportJson(const Report& report) {
    return dumped(toJson(report));
}

std::string repairJson(const Repair& repair, const std::optional<std::string>& diff) {
    Json object = toJson(repair.report);
    object["applied"] = listOf(repair.applied);
    if (repair.withheld)
        object["withheld"] = toJson(*repair.withheld);
    if (diff)
        object["diff"] = *diff;
    return dumped(object);
}

} // namespace shapescope
