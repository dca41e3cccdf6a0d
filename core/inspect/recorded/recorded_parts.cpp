#include "core/inspect/recorded/recorded_report.h"

#include <algorithm>

namespace shapescope {
namespace {

/// The innermost layer that `isIt`; 0 if none is.
int innermostLayer(const LayerReport& whole, const std::function<bool(const LayerReport&)>& isIt) {
    for (const LayerReport& layer : whole.layers) {
        if (const int inner = innermostLayer(layer, isIt))
            return inner;
        if (isIt(layer))
            return layer.number;
    }
    return 0;
}

ModelPart recordedPartAt(const Span& span, const Report& report) {
    if (!span)
        return {};
    for (const ModelReport& model : report.models) {
        for (int i = 0; i < std::ssize(model.losses); ++i)
            if (const Span& call = model.losses[i].span; call && call.source == span.source && call.begin == span.begin)
                return {model.number, 0, i};
        if (const int layer =
                innermostLayer(model, [&](const LayerReport& each) { return each.span && each.span.contains(span); }))
            return {model.number, layer};
    }
    return {};
}

ModelPart failedPartOf(const Report& report) {
    for (const ModelReport& model : report.models) {
        if (const auto loss = std::ranges::find(model.losses, true, &LossReport::hasFailed); loss != model.losses.end())
            return {model.number, 0, static_cast<int>(loss - model.losses.begin())};
        if (model.hasFailed)
            return {model.number, innermostLayer(model, &LayerReport::hasFailed)};
    }
    return {};
}

} // namespace

void addRecordedParts(Diagnostic& diagnostic, const Report& report, const live::Recording& recording) {
    const Span& span = diagnostic.place.span;
    const auto liesThere = [&](const live::RecordedError::Frame& frame) {
        return frame.at && frame.at.source == span.source && frame.at.line() == span.line();
    };
    if (diagnostic.severity == Severity::Error && recording.failure &&
        std::ranges::any_of(recording.failure->frames, liesThere))
        diagnostic.part = failedPartOf(report);
    if (!diagnostic.part)
        diagnostic.part = recordedPartAt(span, report);
    if (diagnostic.cause)
        diagnostic.cause->part = recordedPartAt(diagnostic.cause->place.span, report);
}

} // namespace shapescope
