#include "core/inspect/detail/specs.h"
#include "core/inspect/recorded/recorded_report.h"
#include "core/syntax/code_index.h"

#include <algorithm>

// The shapes at the ends of a recorded script's lines.

namespace shapescope {
namespace {

using PlacedShapes = std::vector<std::pair<Span, LineShape>>;

/// Nothing unless it is one array, or a few.
std::vector<TensorSpec> arraysIn(const live::Recording& recording, const live::Item& item) {
    constexpr std::size_t mostShown = 4;
    const live::Nest nest = live::nestOf(recording, item);
    std::vector<TensorSpec> types;
    for (const live::Leaf& leaf : nest.leaves) {
        if (!leaf.value || leaf.holder == live::ValueType::Holder::Python || nest.leaves.size() > mostShown)
            return {};
        types.push_back(SpecMaker()(leaf.type()));
        types.back().holder = leaf.holderName;
    }
    return types;
}

/// A size that differs between the two becomes unknown, and so does a rank.
void widenTo(std::vector<TensorSpec>& types, const std::vector<TensorSpec>& others) {
    for (std::size_t i = 0; i < types.size() && types.size() == others.size(); ++i) {
        ShapeSpec& shape = types[i].shape;
        if (shape.rank() != others[i].rank())
            shape = {.hasRank = false};
        for (int axis = 0; axis < shape.rank(); ++axis)
            if (shape.axes[axis].size != others[i].shape.axes[axis].size)
                shape.axes[axis] = {};
        if (types[i].holder != others[i].holder)
            types[i].holder.resize(std::min(types[i].holder.find(' '), types[i].holder.size()));
    }
}

void addRecordedValues(const live::Recording& recording, const SourcePtr& source, PlacedShapes& shapes) {
    const syntax::CodeIndex code(source);
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<TensorSpec>> kept;
    for (const syntax::Expression* expression : code.expressions()) {
        const syntax::Statement& statement = code.statementOf(*expression);
        if (!code.parentOf(*expression) && (statement.as<syntax::Assignment>() || statement.as<syntax::Return>()) &&
            expression->span.end == statement.span.end)
            kept[{expression->span.begin, expression->span.end}];
        else if (statement.as<syntax::AugmentedAssignment>())
            kept[{statement.span.begin, statement.span.end}];
    }
    for (const auto& [id, step] : recording.steps) {
        const auto found = step.at.source == source ? kept.find({step.at.begin, step.at.end}) : kept.end();
        if (found == kept.end())
            continue;
        if (found->second.empty())
            found->second = arraysIn(recording, step.result);
        else
            widenTo(found->second, arraysIn(recording, step.result));
    }
    for (auto& [range, types] : kept)
        shapes.push_back({code.span(range.first, range.second), {.types = std::move(types)}});
}

} // namespace

PlacedShapes recordedShapes(const Report& report, const live::RecordedStages& recorded, const SourcePlace& text) {
    using Kind = live::RecordedStage::Kind;
    PlacedShapes shapes;
    const auto add = [&](const Span& span, int number) {
        if (const DatasetSpec* type = report.typeOf(number))
            shapes.push_back(
                {span, {0, LineShape::Kind::Dataset, type->element.components, type->element.text(), number}});
    };
    for (const auto& [id, source] : recorded.recording->files)
        if (source->place().isSameText(text))
            addRecordedValues(*recorded.recording, source, shapes);
    for (const live::LoaderExtent& loader : recorded.loaders)
        add(loader.loader->at, loader.stage);
    for (const live::RecordedStage& stage : recorded.stages) {
        const bool isMade = stage.object && stage.object->at;
        if (!isMade || stage.kind > Kind::Concat)
            continue;
        // Where a dataset is made stand its items, and not the files that they start from.
        int last = stage.number;
        while (stage.kind == Kind::Source && last < std::ssize(recorded.stages) &&
               recorded.stage(last).kind != Kind::Item &&
               (recorded.stage(last + 1).kind == Kind::Step || recorded.stage(last + 1).kind == Kind::Item))
            ++last;
        add(stage.object->at, last);
    }
    return shapes;
}

} // namespace shapescope
