#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/viewing/figures/making.h"

#include <algorithm>
#include <cstring>

// One record, many times over.

namespace shapescope {
namespace viewing {
namespace {

/// An element, and which of its examples is the record.
using Drawn = std::pair<Element, Index>;
using DrawnComponents = std::vector<std::vector<Tensor>>;

/// Each draw takes the record's place in its batch. False if one does not fit there.
bool placeInBatch(DrawnComponents& draws, const Visit& visit) {
    for (std::vector<Tensor>& draw : draws) {
        for (std::size_t i = 0; i < draw.size(); ++i) {
            const Tensor& batch = visit.element.components[i];
            if (batch.rank() == 0 || draw[i].dtype() == DType::Variant || batch.shape().slice(1) != draw[i].shape())
                return false;
            Tensor own = detached(batch);
            copyItems(own, visit.index.position * draw[i].size(), draw[i], 0, draw[i].size());
            draw[i] = std::move(own);
        }
    }
    return true;
}

bool applyMap(DrawnComponents& draws, const Plan& plan, int stage, const Cancel& cancel) {
    const std::vector<StageFunction>& functions = plan.stage(stage).functions;
    if (functions.size() != 1)
        return false;
    DrawnComponents results(draws.size());
    for (const Symbol& result : functions[0].results) {
        const std::vector<Tensor> values = computedFor(plan, stage, result, draws, cancel);
        if (values.size() != draws.size())
            return false;
        for (std::size_t i = 0; i < values.size(); ++i)
            results[i].push_back(values[i]);
    }
    draws = std::move(results);
    return true;
}

/// Calls the functions on the record's way again and again, which takes no longer however much is shuffled. Empty if
/// a stage on the way is more than a function of its element.
std::vector<Drawn> drawsByFunctions(const OpenFile& file, const RecordPlace& record, int stage, int count,
                                    const Cancel& cancel) {
    constexpr std::size_t mostBytes = std::size_t{256} << 20;
    const Plan& plan = planOf(file.outline());
    if (plan.recorded())
        return {};
    DrawnComponents draws;
    for (const Visit& visit : file.follow(record, stage, cancel)) {
        const Op* op = plan.stage(visit.stage).op;
        if (visit.outcome != Visit::Outcome::Passed || !op || op->semantics.is(OpKind::Feed))
            return {};
        std::size_t bytes = 0;
        for (const Tensor& component : visit.element.components)
            bytes += component.byteSize();
        // Each epoch gets from a cache what the first one put there.
        if (draws.empty() || op->semantics.is(OpKind::Cache))
            draws.assign(count, visit.element.components);
        else if (op->semantics.is(OpKind::Map) ? !applyMap(draws, plan, visit.stage, cancel)
                 : op->semantics.is(OpKind::Batch)
                     ? bytes * count > mostBytes || !placeInBatch(draws, visit)
                     : !op->semantics.is({OpKind::Shuffle, OpKind::Repeat, OpKind::Take, OpKind::Skip, OpKind::Shard,
                                          OpKind::Prefetch, OpKind::Filter, OpKind::IgnoreErrors}))
            return {};
        if (visit.stage != stage)
            continue;
        std::vector<Drawn> drawn;
        for (std::vector<Tensor>& draw : draws)
            drawn.emplace_back(Element{std::move(draw), visit.element.lineage}, visit.index.position);
        return drawn;
    }
    return {};
}

/// Looks for the record in one pass after another.
void drawByPasses(const Plan& plan, const DatasetSpec& type, const RecordPlace& record, int stage, int count,
                  const Cancel& cancel, const std::function<void(const Drawn&)>& take) {
    const RunOptions bounds = sampleOptions(stage, cancel);
    Run run(environmentOf(plan, cancel), {.observes = false});
    const DatasetPtr dataset = plan.dataset(stage, run);
    for (int pass = 0; pass < count && !bounds.isEnough(); ++pass) {
        run.drain(*dataset, bounds.limit, [&](Element& element) {
            const Examples examples(type, element);
            for (Index i = 0; !element.failure && i < examples.count(); ++i) {
                if (const RecordId id = examples.record(i); id.source >= 0 && run.placeOf(id) == record) {
                    take({element, i});
                    return false;
                }
            }
            return !bounds.isEnough();
        });
    }
}

bool haveSameItems(const Tensor& a, const Tensor& b) {
    if (a.shape() != b.shape() || a.dtype() != b.dtype())
        return false;
    return isPlain(a.dtype()) ? a.bytes().view() == b.bytes().view() : valuesText(a, 1'000) == valuesText(b, 1'000);
}

} // namespace
} // namespace viewing

Preview drawsOf(const OpenFile& file, const RecordPlace& record, int count, const PreviewOptions& options) {
    using namespace viewing;
    const Report& report = file.outline();
    const int stage = options.stage;
    Preview preview{.revision = file.revision(), .requestedStage = stage, .isFinished = true};
    if (!report.canRun(stage))
        return preview;
    const auto layout =
        std::make_shared<const ViewLayout>(layoutOf(report, stage, chosenViews(file, options.views), options.cancel));
    preview.stage = stage;
    preview.layout = layout;
    preview.type = layout->type;
    std::vector<Tensor> first;
    bool areAlike = true;
    const auto take = [&](const Drawn& drawn) {
        const Examples examples(layout->type, drawn.first);
        const Index position = examples.count() == 1 ? 0 : drawn.second;
        if (position >= examples.count())
            return;
        for (int i = 0; i < std::ssize(layout->components); ++i) {
            if (preview.thumbnails.empty())
                first.push_back(examples.part(i, position));
            areAlike = areAlike && haveSameItems(first[i], examples.part(i, position));
        }
        Thumbnail& made = preview.thumbnails.emplace_back(Thumbnail{
            .index = {preview.elementCount++, 0},
            .figure = std::make_shared<const Figure>(figureOf(*layout, examples, position, thumbnailSide, nullptr))});
        if (const auto* picture = made.figure->first<figure::Picture>())
            made.after = picture->image.bitmap();
    };
    const std::vector<Drawn> drawn = drawsByFunctions(file, record, stage, count, options.cancel);
    std::ranges::for_each(drawn, take);
    if (drawn.empty())
        drawByPasses(planOf(report), layout->type, record, stage, count, options.cancel, take);
    ViewSummary summary = viewing::summaryOf(preview);
    summary.areAlike = areAlike && preview.elementCount > 1;
    preview.summary = std::make_shared<const ViewSummary>(std::move(summary));
    return preview;
}

} // namespace shapescope
