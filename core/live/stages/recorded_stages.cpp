#include "core/live/recorded_stages.h"

#include "core/live/stages/lane.h"

#include <algorithm>

namespace shapescope::live {

bool RecordedStage::shows(const RecordedElement& element) const {
    if (!type || element.failure || element.nest.structure != type->element.structure)
        return false;
    const auto isShown = [](const Leaf& leaf, const TensorType& component) {
        return leaf.hasItems() && (leaf.dtype == DType::String) == (component.dtype == DType::String);
    };
    return std::ranges::equal(element.nest.leaves, type->element.components, isShown);
}

bool RecordedStage::isUsual(const Nest& nest, int component) const {
    if (!type || nest.structure != type->element.structure)
        return false;
    for (int i = 0; i < std::ssize(nest.leaves); ++i) {
        const std::map<Shape, Index>& shapes = observation.components[i].shapes;
        const auto commonest = std::ranges::max_element(shapes, {}, &std::pair<const Shape, Index>::second);
        if ((component < 0 || i == component) && commonest != shapes.end() && nest.leaves[i].shape != commonest->first)
            return false;
    }
    return true;
}

const LoaderExtent* RecordedStages::extentOf(Id loader) const {
    const auto found =
        std::ranges::find_if(loaders, [&](const LoaderExtent& each) { return each.loader->id == loader; });
    return found == loaders.end() ? nullptr : &*found;
}

int RecordedStages::stageOfBatch(Id batch) const {
    const RecordedBatch* found = recording->batch(batch);
    const LoaderExtent* extent = found ? extentOf(recording->pass(found->pass)->loader) : nullptr;
    return extent ? extent->stage : 0;
}

int RecordedStages::outputFor(const std::string& name) const {
    if (!name.empty())
        for (const LoaderExtent& extent : loaders)
            if (stage(extent.stage).name == name)
                return extent.stage;
    if (!name.empty() || loaders.empty())
        return 0;
    std::vector<int> likeliest;
    for (const RecordedLoop& loop : recording->loops)
        if (loop.computesGradients && !loop.batches.empty())
            likeliest.push_back(stageOfBatch(loop.batches.front()));
    for (const LoaderExtent& extent : loaders)
        likeliest.push_back(extent.stage);
    std::erase(likeliest, 0);
    // An export may have been asked for one loader only.
    const auto whole = std::ranges::find_if(likeliest, [&](int number) { return stage(number).isWhole; });
    return recording->mode == Recording::Mode::Export && whole != likeliest.end() ? *whole : likeliest.front();
}

RecordedStagesPtr stagesOf(RecordingPtr recording, const Cancel& cancel) {
    auto all = std::make_shared<RecordedStages>(RecordedStages{std::move(recording)});
    std::vector<const RecordedLoader*> loaders;
    for (const RecordedLoader& loader : all->recording->loaders)
        loaders.push_back(&loader);
    std::ranges::stable_sort(loaders, {}, &RecordedLoader::made);
    for (const RecordedLoader* loader :
         std::span(loaders).first(std::min(loaders.size(), RecordedStages::mostLoaders))) {
        cancel.check();
        if (!all->extentOf(loader->id))
            LaneBuilder(*all, *loader).build();
    }
    return all;
}

} // namespace shapescope::live
