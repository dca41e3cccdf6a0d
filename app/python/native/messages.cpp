#include "app/python/native/messages.h"

#include "core/base/text.h"
#include "core/inspect/report_json.h"
#include "core/inspect/report_text.h"
#include "core/inspect/settings.h"
#include "core/inspect/snapshot.h"

namespace shapescope::binding {
namespace {

constexpr Index mostThumbnails = 16;
constexpr int thumbnailSide = 96;

Json leafJson(const TensorSpec& leaf) {
    if (leaf.dataset || leaf.dtype == DType::Variant)
        throw Error(code::InvalidArgument, "No array can hold {}", leaf.text())
            .helping("Turn each inner dataset into tensors first, with flat_map and batch");
    Json shape = leaf.shape.hasRank ? Json::array() : Json();
    for (const AxisSpec& axis : leaf.shape.axes)
        shape.push_back(axis.known() ? Json(axis.size) : Json());
    return {
        {"kind", nameOf(leaf.kind)}, {"dtype", nameOf(leaf.dtype)}, {"shape", shape}, {"ragged_rank", leaf.raggedRank}};
}

Json nestJson(const Structure& nest, const ElementSpec& element, std::size_t& leaf) {
    if (nest.kind == Structure::Kind::Leaf)
        return leafJson(element.components[leaf++]);
    if (nest.kind == Structure::Kind::None)
        return {{"kind", "none"}};
    Json items = Json::array();
    for (const Structure& item : nest.items)
        items.push_back(nestJson(item, element, leaf));
    return {{"kind", nest.kind == Structure::Kind::Dict ? "dict" : "tuple"},
            {"items", items},
            {"keys", nest.keys},
            {"order", nest.writtenOrder},
            {"integer_keys", nest.integerKeys}};
}

/// Of the stage nearest to the output that gives any.
Json thumbnailsJson(const OpenFile& file, const Cancel& cancel) {
    const Report& report = file.outline();
    Json thumbnails = Json::array();
    for (int stage = report.output; stage > 0 && thumbnails.empty(); stage = report.inputOf(stage)) {
        const DatasetSpec* type = report.typeOf(stage);
        const auto add = [&](const Element& element) {
            const Examples examples(*type, element);
            for (Index i = 0; i < examples.count() && std::ssize(thumbnails) < mostThumbnails; ++i) {
                const DisplayImage image = displayImage(examples.image(i), thumbnailSide);
                if (!image)
                    continue;
                const std::optional<Index> label = examples.label(i);
                const ClassNames names = type->classNames();
                const bool isNamed = label && names && *label >= 0 && *label < std::ssize(*names);
                const std::string png = image.png();
                thumbnails.push_back({{"stage", stage},
                                      {"png", std::vector<std::uint8_t>(png.begin(), png.end())},
                                      {"label", isNamed ? (*names)[*label]
                                                : label ? std::to_string(*label)
                                                        : ""}});
            }
        };
        if (type && type->image >= 0)
            file.head(stage, type->batchAxes > 0 ? 2 : mostThumbnails, add, cancel);
    }
    return thumbnails;
}

OpenFile openedSnapshot(const std::string& path, const Cancel& cancel) {
    const Snapshot snapshot = readSnapshot(path, cancel);
    return OpenFile(snapshot.script, {.cancel = cancel, .recording = snapshot.run.recording});
}

Json diagnosticJson(const Diagnostic& diagnostic) {
    return {{"text", trimmed(diagnosticText(diagnostic, "shapescope"))},
            {"diagnostic", Json::parse(reportJson({.diagnostics = {diagnostic}}))["diagnostics"][0]}};
}

Json errorJson(const Error& error, const Span& span = {}) {
    return diagnosticJson(
        {.code = error.code, .message = error.message, .help = error.help, .place = {0, span.line(), span}});
}

} // namespace

OpenFile openRequested(const Json& request, Inference extent, const Cancel& cancel) {
    Subject subject = openSubject(request["file"], extent);
    // The working folder may change while the script is being iterated.
    if (auto* script = std::get_if<Script>(&subject))
        script->base = request["folder"];
    PlanOptions options{.output = request["pipeline"], .seed = request["seed"], .cancel = cancel};
    options.prefersTraining = request.value("prefers_training", false);
    options.overrides = overridesFor(subject, request["set"], options);
    return OpenFile(std::move(subject), std::move(options));
}

Json specJson(const ElementSpec& element) {
    std::size_t leaf = 0;
    return nestJson(element.structure, element, leaf);
}

Json checkedJson(const Json& request, const Cancel& cancel) {
    const bool isSnapshot = request.contains("snapshot");
    const OpenFile file =
        isSnapshot ? openedSnapshot(request["snapshot"], cancel) : openRequested(request, Inference::Sample, cancel);
    Report report = isSnapshot && !file.check().recorded ? file.sample(cancel) : file.check();
    // A snapshot's script is not the person's to repair, and it holds fewer elements than were read.
    if (isSnapshot) {
        report.elements.reset();
        report.samples.clear();
        report.pipelines.clear();
    } else {
        addFixes(report, cancel);
    }
    return {{"report", Json::parse(reportJson(report))},
            {"text", reportText(report)},
            {"script", isSnapshot ? file.script()->text : ""},
            {"thumbnails", thumbnailsJson(file, cancel)}};
}

Json failureJson() {
    try {
        throw;
    } catch (const PipelineError& error) {
        return diagnosticJson(error.diagnostic);
    } catch (const Fault& fault) {
        return errorJson(fault, fault.span);
    } catch (const Error& error) {
        return errorJson(error);
    } catch (const Cancelled&) {
        return errorJson(Error(code::InvalidArgument, "The work was cancelled"));
    } catch (const std::bad_alloc&) {
        return errorJson(Error(code::LimitExceeded, "There is not enough memory"));
    } catch (const std::exception& failure) {
        return errorJson(Error(code::Unsupported, "An internal error: {}", failure.what()));
    }
}

} // namespace shapescope::binding
