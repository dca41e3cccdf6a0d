#include "core/live/stages/stage_types.h"

#include "core/base/text.h"

#include <algorithm>
#include <set>

namespace shapescope::live {
namespace {

constexpr std::size_t mostShapes = 256;
constexpr std::size_t mostLabelValues = 4096;

bool givesBatches(const RecordedStage& stage) {
    return stage.kind == RecordedStage::Kind::Collate || stage.kind == RecordedStage::Kind::Loader;
}

bool hasStructure(const RecordedElement& element, const Structure& structure) {
    return !element.failure && element.nest.structure == structure;
}

/// An element of the commonest structure and dtypes; null if all fail.
const Nest* typicalOf(const RecordedStage& stage) {
    std::map<std::string, std::pair<Index, const Nest*>> kinds;
    std::pair<Index, const Nest*> best{0, nullptr};
    for (const RecordedElement& element : stage.elements) {
        if (element.failure || element.nest.leaves.empty())
            continue;
        std::vector<std::string> dtypes;
        for (const Leaf& leaf : element.nest.leaves)
            dtypes.push_back(std::string(nameOf(leaf.dtype)) + leaf.holderName);
        auto& kind = kinds.try_emplace(element.nest.structure.text(dtypes), 0, &element.nest).first->second;
        best = ++kind.first > best.first ? kind : best;
    }
    return best.second;
}

void countShape(ComponentObservation& seen, const Leaf& leaf, Index count) {
    if (leaf.shape && (seen.shapes.size() < mostShapes || seen.shapes.contains(*leaf.shape)))
        seen.shapes[*leaf.shape] += count;
}

void addRange(ComponentObservation& seen, const Leaf& leaf) {
    const bool isNumber = leaf.constant && leaf.constant->size() == 1 && isReal(leaf.constant->dtype());
    const std::optional<double> least = isNumber     ? leaf.constant->realAt()
                                        : leaf.value ? leaf.value->least
                                                     : std::nullopt;
    const std::optional<double> most = isNumber ? least : leaf.value ? leaf.value->most : std::nullopt;
    if (!least || !most || !leaf.shape)
        return;
    const bool isFirst = seen.valuesSeen == 0;
    seen.least = isFirst ? *least : std::min(seen.least, *least);
    seen.most = isFirst ? *most : std::max(seen.most, *most);
    // Sizes are bounded one by one, and not in their sum.
    const Index count = std::clamp<Index>(leaf.shape->count(), 1, Index{1} << 36);
    seen.valuesSeen += count;
    seen.sum += (isNumber ? *least : leaf.value->mean.value_or(0)) * static_cast<double>(count);
    if (isNumber && isInteger(leaf.constant->dtype()) && seen.valueCounts.size() < mostLabelValues)
        ++seen.valueCounts[leaf.constant->integerAt()];
}

bool isCounted(const RecordedElement& element, const RecordedPass* pass) {
    if (!pass)
        return element.draw == 0;
    return (element.batch ? element.batch->pass : element.records.front()->pass) == pass->id;
}

void observe(const Recording& recording, RecordedStage& stage, const Structure& structure, const RecordedPass* pass) {
    StageObservation& seen = stage.observation;
    seen.components.resize(structure.leafCount());
    const bool hasKinds = pass && !givesBatches(stage) && !pass->kinds.empty();
    for (const RecordedPass::Kind& kind : hasKinds ? std::span(pass->kinds) : std::span<const RecordedPass::Kind>())
        if (const Nest nest = nestOf(recording, kind.output); nest.structure == structure)
            for (std::size_t i = 0; i < nest.leaves.size(); ++i)
                countShape(seen.components[i], nest.leaves[i], kind.count);
    for (const bool counts : {true, false}) {
        for (const RecordedElement& element : stage.elements) {
            if (isCounted(element, pass) != counts || !hasStructure(element, structure))
                continue;
            seen.elements += counts ? 1 : 0;
            for (std::size_t i = 0; i < seen.components.size(); ++i) {
                const Leaf& leaf = element.nest.leaves[i];
                ComponentObservation& component = seen.components[i];
                if (leaf.shape && ((counts && !hasKinds) || !component.shapes.contains(*leaf.shape)))
                    countShape(component, leaf, 1);
                if (counts) {
                    component.lastShape = leaf.shape.value_or(Shape());
                    addRange(component, leaf);
                }
            }
        }
    }
}

std::string sizesText(const std::set<Index>& sizes) {
    std::vector<std::string> texts(sizes.size());
    std::ranges::transform(sizes, texts.begin(), [](Index size) { return std::to_string(size); });
    if (texts.size() > 4)
        return fmt::format("{} sizes from {} to {} were seen", texts.size(), texts.front(), texts.back());
    const std::string last = texts.back();
    texts.pop_back();
    return fmt::format("{} and {} were seen", joined(texts), last);
}

void keepUnknownSizes(StaticShape& batch, const StaticShape& example) {
    for (int axis = 0; batch.rank() == example.rank() + 1 && axis < example.rank(); ++axis)
        if (!example[axis].known())
            batch.dims()[axis + 1] = example[axis];
}

void noteThinning(RecordedStage& stage, Index length) {
    Index shown = 0, failed = 0;
    bool isThin = false;
    for (const RecordedElement& element : stage.elements) {
        failed += element.draw == 0 && element.failure && (element.batch || !givesBatches(stage)) ? 1 : 0;
        if (element.draw == 0 && stage.shows(element)) {
            ++shown;
            isThin |= !std::ranges::all_of(element.nest.leaves, &Leaf::isExact);
        }
    }
    stage.isWhole = shown + failed == length;
    stage.isExact = !isThin;
    std::vector<std::string> parts;
    if (!stage.isWhole)
        parts.push_back("the values of " +
                        (givesBatches(stage) ? counted(shown, "batch", "batches") : counted(shown, "record")));
    if (isThin)
        parts.emplace_back("only evenly spaced items of large arrays, which are repeated to fill them");
    stage.thinning = parts.empty() ? "" : "The live run kept " + joined(parts, ", and ");
}

} // namespace

int labelIn(const Nest& item) {
    const std::vector<std::string> keys = item.structure.leafKeys();
    int label = -1;
    for (int i = 0; i < std::ssize(item.leaves) && item.leaves.size() > 1; ++i) {
        const bool isNamed = lowered(keys[i]).find("label") != std::string::npos || keys[i] == "target";
        if (isInteger(item.leaves[i].dtype) && item.leaves[i].shape == Shape() &&
            (isNamed || (label < 0 && i > 0 && keys[i].empty())))
            label = i;
    }
    return label;
}

OriginPtr StageTyper::originOf(const RecordedStage& stage, Sizes sizes, Origin proposed) {
    for (const Variation& known : m_variations) {
        std::set<Index> shared;
        const bool agrees = std::ranges::all_of(sizes, [&](const auto& entry) {
            const auto found = known.sizes.find(entry.first);
            if (found != known.sizes.end())
                shared.insert(entry.second);
            return found == known.sizes.end() || found->second == entry.second;
        });
        if (known.isOfBatches == givesBatches(stage) && agrees &&
            (shared.size() > 1 || known.origin->reason == proposed.reason))
            return known.origin;
    }
    m_variations.push_back(
        {std::make_shared<const Origin>(std::move(proposed)), std::move(sizes), givesBatches(stage)});
    return m_variations.back().origin;
}

StaticShape StageTyper::shapeOf(const RecordedStage& stage, const Structure& structure, int component, bool isBatched) {
    const std::map<Shape, Index>& shapes = stage.observation.components[component].shapes;
    std::set<Index> ranks;
    for (const auto& [shape, count] : shapes)
        ranks.insert(shape.rank());
    const auto sizesAt = [&](int axis) {
        Sizes sizes;
        for (const RecordedElement& element : stage.elements)
            if (hasStructure(element, structure))
                if (const auto& shape = element.nest.leaves[component].shape; shape && axis < shape->rank())
                    sizes[element.order] = axis < 0 ? shape->rank() : (*shape)[axis];
        return sizes;
    };
    const std::string differs = givesBatches(stage)                         ? "It differs from batch to batch: "
                                : stage.kind == RecordedStage::Kind::Concat ? "It differs between the datasets: "
                                                                            : "It differs from record to record: ";
    if (ranks.size() != 1) {
        StaticShape unknown = StaticShape::unknownRank();
        unknown.rankOrigin = originOf(stage, sizesAt(-1),
                                      {stage.step, ranks.empty() ? "It was not recorded" : differs + sizesText(ranks)});
        return unknown;
    }
    StaticShape result(shapes.begin()->first);
    for (int axis = 0; axis < result.rank(); ++axis) {
        std::set<Index> sizes;
        for (const auto& [shape, count] : shapes)
            sizes.insert(shape[axis]);
        std::string reason = sizes.size() > 1 ? differs + sizesText(sizes) : "";
        const Index full = stage.loader->batchSize.value_or(0), length = m_extent.length.value_or(0);
        if (axis == 0 && isBatched && full > 0 && length > full && length % full != 0 && !stage.loader->dropsLast &&
            std::ranges::all_of(sizes, [&](Index size) { return size == full || size == length % full; })) {
            sizes = {length % full, full};
            reason = fmt::format("The last batch is short: {} in batches of {} leave {}", counted(length, "record"),
                                 grouped(full), grouped(length % full));
        }
        if (sizes.size() > 1) {
            result.dims()[axis] = {};
            result.dims()[axis].origin =
                originOf(stage, sizesAt(axis), {stage.step, reason, *sizes.begin(), *sizes.rbegin()});
        }
    }
    return result;
}

void StageTyper::describe(RecordedStage& stage, const StageCounts& counts) {
    const Nest* typical = typicalOf(stage);
    if (!typical)
        return;
    observe(m_recording, stage, typical->structure, counts.pass);
    StageObservation& seen = stage.observation;
    seen.passes = 1;
    const Index written = seen.elements;
    if (counts.pass) {
        const auto fails = [&](const RecordedElement& each) {
            return each.failure && each.batch && isCounted(each, counts.pass);
        };
        seen.elements = std::max(written, givesBatches(stage)
                                              ? counts.pass->batchCount - std::ranges::count_if(stage.elements, fails)
                                              : counts.pass->recordCount - counts.pass->failedCount);
    }
    const bool hasEnded = counts.pass ? counts.pass->ending == RecordedPass::Ending::Complete : m_extent.isComplete;
    const Index length = counts.length < 0 && counts.pass && hasEnded ? seen.elements : counts.length;
    if (hasEnded && (counts.pass ? !givesBatches(stage) || written == seen.elements : written == length))
        seen.passLength = seen.elements;
    // A range must not seem to cover records that were only counted.
    for (ComponentObservation& component : seen.components)
        if (seen.passLength && written < seen.elements)
            component = {std::move(component.shapes), component.lastShape};

    const bool isBatched = givesBatches(stage) && std::ranges::all_of(stage.elements, [](const RecordedElement& each) {
                               const std::vector<Leaf>& leaves = each.nest.leaves;
                               return leaves.empty() || (leaves[0].shape && leaves[0].shape->rank() > 0 &&
                                                         (*leaves[0].shape)[0] == each.batch->size);
                           });
    DatasetType type{{typical->structure},
                     Cardinality::exactly(length),
                     stage.number,
                     isBatched && (stage.loader->batchSize || stage.loader->batchSampler != 0) ? 1 : 0};
    bool hasImage = false;
    for (int i = 0; i < std::ssize(typical->leaves); ++i) {
        const Leaf& leaf = typical->leaves[i];
        TensorType component{leaf.dtype, shapeOf(stage, typical->structure, i, type.batchAxes > 0)};
        if (counts.unstackable && counts.unstackable->element.structure.paths() == typical->structure.paths())
            keepUnknownSizes(component.shape, counts.unstackable->element.components[i].shape);
        Meaning meaning{.name = i < std::ssize(counts.names) ? counts.names[i] : ""};
        if (i == counts.label && isInteger(leaf.dtype))
            meaning = {Meaning::Role::Label, meaning.name.empty() ? "label" : meaning.name, counts.classNames};
        else if (leaf.holder == ValueType::Holder::Image && !std::exchange(hasImage, true))
            meaning.role = Meaning::Role::Image;
        component.meaning = std::make_shared<const Meaning>(std::move(meaning));
        component.maker = stage.step;
        type.element.components.push_back(std::move(component));
        const auto hasOtherMode = [&](const RecordedElement& each) {
            return hasStructure(each, typical->structure) && each.nest.leaves[i].mode != leaf.mode;
        };
        const bool isImage = leaf.holder == ValueType::Holder::Image;
        stage.holders.push_back(isImage && std::ranges::any_of(stage.elements, hasOtherMode) ? "PIL" : leaf.holderName);
    }
    stage.type = std::make_shared<const DatasetType>(std::move(type));
    noteThinning(stage, length);
}

} // namespace shapescope::live
