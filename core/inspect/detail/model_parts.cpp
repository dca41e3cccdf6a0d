#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/models.h"
#include "core/inspect/recorded/recorded_report.h"
#include "core/ops/keras/models/model.h"

#include <algorithm>

// From a diagnostic's steps and places to the layer or the loss that they lie in.

namespace shapescope {
namespace {

bool liesIn(const Span& inner, const Span& outer) {
    return inner && outer && outer.contains(inner);
}

class PartFinder {
public:
    /// `place` is where the diagnostic surfaces.
    PartFinder(const Report& report, const Place& place)
        : m_trace(planOf(report).trace()), m_session(keras::Session::of(planOf(report).interpreter().tracer())),
          m_isPipeline(std::holds_alternative<Pipeline>(planOf(report).subject())) {
        for (const ModelReport& model : report.models)
            m_models.push_back(&model);
        // Models may share layers.
        std::ranges::stable_sort(m_models, std::greater(), [&](const ModelReport* model) {
            return std::tuple(isFedAt(*model, place), model->hasFailed, !model->feeds.empty());
        });
    }

    ModelPart surfaceOf(const checks::Diagnostic& diagnostic) const {
        const Place& place = diagnostic.place;
        if (!mayBeInModel(place))
            return {};
        const StepPtr step = diagnostic.fault ? diagnostic.fault->step : nullptr;
        for (const keras::EndedCall& call : m_session.calls)
            if (call.failure && diagnostic.fault && call.failure->step == step &&
                call.failure->message == diagnostic.fault->message)
                if (const ModelPart part = partOf(call.layer->number))
                    return part;
        if (const ModelPart part = calledBy(step))
            return part;
        const ModelReport& model = *m_models.front();
        if (!isFedAt(model, place) || model.losses.empty())
            return writtenAt(place);
        const auto failed = std::ranges::find(model.losses, true, &LossReport::hasFailed);
        if (failed != model.losses.end() && diagnostic.severity == Severity::Error)
            return {model.number, 0, static_cast<int>(failed - model.losses.begin())};
        if (const ModelPart part = step ? writtenAt({.span = step->span}) : ModelPart(); part.loss >= 0)
            return part;
        return {model.number, 0, diagnostic.code == code::ModelLabels ? 0 : -1};
    }

    ModelPart causeOf(const checks::Cause& cause) const {
        if (!mayBeInModel(cause.place))
            return {};
        const ModelPart called = calledBy(cause.step);
        const ModelPart written = writtenAt(cause.place);
        return called.layer != 0 || !written ? called : written;
    }

private:
    /// In a pipeline, a stage stands for the call of `fit`.
    bool standsFor(const TracedFeed& feed, const Place& place) const {
        return m_isPipeline && place.stage != 0 && place.stage == feed.stage;
    }

    /// What a stage's function does with a layer is that stage's matter.
    bool mayBeInModel(const Place& place) const {
        return place.stage == 0 ||
               std::ranges::any_of(m_trace.feeds, [&](const TracedFeed& feed) { return standsFor(feed, place); });
    }

    bool isFedAt(const ModelReport& model, const Place& place) const {
        return std::ranges::any_of(m_trace.feeds, [&](const TracedFeed& feed) {
            return feed.model == model.number && (liesIn(place.span, feed.step->span) || standsFor(feed, place));
        });
    }

    ModelPart partOf(int layer) const {
        for (const ModelReport* model : m_models)
            if (model->find(layer))
                return {model->number, layer == model->number ? 0 : layer};
        return {};
    }

    /// The layer that the step calls or makes, or of whose call it is a part.
    ModelPart calledBy(const StepPtr& step) const {
        for (const StepPtr& one : {step, step ? step->outer : nullptr})
            for (const keras::EndedCall& call : m_session.calls)
                if (call.step == one || call.layer->construction() == one)
                    if (const ModelPart part = partOf(call.layer->number))
                        return part;
        return {};
    }

    /// The part with the shortest text around that place. Of the layers that one call makes, that is the last.
    ModelPart writtenAt(const Place& place) const {
        ModelPart best;
        std::uint32_t shortest = std::numeric_limits<std::uint32_t>::max();
        const auto consider = [&](const Span& span, const ModelPart& part) {
            const std::uint32_t length = span.end - span.begin;
            const bool isLater = length == shortest && part.model == best.model && best.layer != 0 && part.layer != 0;
            if (liesIn(place.span, span) && (length < shortest || isLater)) {
                best = part;
                shortest = length;
            }
        };
        for (const ModelReport* model : m_models) {
            for (int i = 0; i < std::ssize(model->losses); ++i)
                consider(model->losses[i].span, {model->number, 0, i});
            for (const keras::ModelPtr& made : m_session.models)
                if (made->number == model->number && made->compilation)
                    consider(made->compilation->step->span, {model->number, 0, model->losses.empty() ? -1 : 0});
            consider(model->span, {model->number});
            for (const FeedReport& feed : model->feeds)
                consider(feed.span, {model->number});
            forEachLayer(*model, [&](const LayerReport& layer) {
                consider(layer.span, {model->number, layer.number});
            });
        }
        return best;
    }

    /// Each after those within it.
    static void forEachLayer(const LayerReport& whole, const std::function<void(const LayerReport&)>& visit) {
        for (const LayerReport& layer : whole.layers) {
            forEachLayer(layer, visit);
            visit(layer);
        }
    }

    const Trace& m_trace;
    const keras::Session& m_session;
    bool m_isPipeline;
    /// The likeliest first.
    std::vector<const ModelReport*> m_models;
};

} // namespace

void addModelParts(Diagnostic& plain, const checks::Diagnostic& full, const Report& report) {
    if (const live::RecordedStages* recorded = planOf(report).recorded()) {
        addOddRecords(plain, report, *recorded);
        return addRecordedParts(plain, report, *recorded->recording);
    }
    if (report.models.empty())
        return;
    const PartFinder finder(report, full.place);
    plain.part = finder.surfaceOf(full);
    if (full.cause)
        plain.cause->part = finder.causeOf(*full.cause);
}

} // namespace shapescope
