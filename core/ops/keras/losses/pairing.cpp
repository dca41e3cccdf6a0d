#include "core/ops/keras/losses/pairing.h"

#include "core/facts/axes.h"
#include "core/ops/math/broadcast.h"

namespace shapescope::keras {
namespace {

using MaybeShape = std::optional<StaticShape>;

StaticShape rowsOf(const StaticShape& shape) {
    return shape.rank() > 0 ? shape.removed(shape.rank() - 1) : shape;
}

MaybeShape rowsOf(const MaybeShape& shape) {
    return shape ? MaybeShape(rowsOf(*shape)) : std::nullopt;
}

MaybeShape sameShape(const StaticShape& labels, const StaticShape& predictions) {
    return labels.compatibleWith(predictions) ? MaybeShape(predictions) : std::nullopt;
}

MaybeShape sameCount(const StaticShape& labels, const StaticShape& predictions) {
    const std::optional<Index> first = labels.count(), second = predictions.count();
    // Whatever the size of the batch, it is the same on both sides.
    if (!first && labels.rank() > 0 && predictions.rank() > 0 && labels[0].sameAs(predictions[0]))
        return sameCount(labels.slice(1), predictions.slice(1)) ? MaybeShape(predictions) : std::nullopt;
    return first && second && first != second ? std::nullopt : MaybeShape(predictions);
}

/// Class numbers may come as a column.
StaticShape classNumbersOf(const ShapePair& pair) {
    const bool isColumn =
        pair.labels.rank() == pair.predictions.rank() && pair.labels.rank() > 0 && pair.labels[-1].compatibleWith(1);
    return isColumn ? rowsOf(pair.labels) : pair.labels;
}

} // namespace

ShapePair aligned(ShapePair pair) {
    const bool hasLongerLabels = pair.labels.rank() > pair.predictions.rank();
    StaticShape& longer = hasLongerLabels ? pair.labels : pair.predictions;
    StaticShape& shorter = hasLongerLabels ? pair.predictions : pair.labels;
    if (!shorter.hasRank() || longer.rank() != shorter.rank() + 1 || !longer[-1].is(1))
        return pair;
    if (shorter.rank() == 1)
        shorter = shorter.inserted(1, longer[-1]);
    else
        longer = rowsOf(longer);
    return pair;
}

MaybeShape broadcastOf(const StaticShape& first, const StaticShape& second) {
    if (!first.hasRank() || !second.hasRank())
        return first.hasRank() ? second : first;
    return clashingAxis(first.sizes(), second.sizes()) ? std::nullopt : MaybeShape(Broadcasting().shape(first, second));
}

MaybeShape pairedShape(Pairing pairing, ShapePair pair, LossRules rules) {
    const StaticShape &labels = pair.labels, &predictions = pair.predictions;
    if (!labels.hasRank() || !predictions.hasRank())
        return StaticShape::unknownRank("The rank of the labels or of the predictions is not known");
    switch (pairing) {
    case Pairing::Distance:
        return rowsOf(rules == LossRules::CheckedTargets ? sameShape(labels, predictions)
                                                         : broadcastOf(predictions, labels));
    case Pairing::Overlap: return broadcastOf(predictions, labels) ? MaybeShape(StaticShape()) : std::nullopt;
    case Pairing::Matches: return broadcastOf(predictions, labels);
    case Pairing::Binary:
    case Pairing::OneHot: return rowsOf(sameShape(labels, predictions));
    case Pairing::Sparse:
        // Keras 2 made both flat where their ranks did not fit.
        if (rules != LossRules::Keras3 && labels.rank() != predictions.rank() - 1)
            return sameCount(labels, rowsOf(predictions));
        return sameShape(classNumbersOf(pair), rowsOf(predictions));
    case Pairing::Sequences:
        return labels.rank() == 2 && predictions.rank() == 3 ? MaybeShape(predictions.slice(0, 1)) : std::nullopt;
    case Pairing::BestOfRows: return broadcastOf(rowsOf(predictions), rowsOf(labels));
    case Pairing::BestOfRow: return broadcastOf(rowsOf(predictions), classNumbersOf(pair));
    case Pairing::AmongBestRows: return sameCount(rowsOf(labels), rowsOf(predictions));
    case Pairing::AmongBestOfRow: return sameCount(labels, rowsOf(predictions));
    case Pairing::Counts: return labels.count() == 1 ? MaybeShape(predictions) : sameCount(labels, predictions);
    case Pairing::Table:
        if (labels.rank() != 2 || predictions.rank() != 2)
            return std::nullopt;
        return labels[1].is(1) ? predictions : sameShape(labels, predictions);
    case Pairing::Any: break;
    }
    return rowsOf(predictions);
}

MaybeShape weightedShape(const StaticShape& values, const StaticShape& weights, LossRules rules) {
    ShapePair pair = aligned({weights, values});
    // Keras 2 lined weights up from the first axis.
    while (rules != LossRules::Keras3 && pair.labels.rank() > 0 && pair.labels.rank() < pair.predictions.rank())
        pair.labels = pair.labels.inserted(pair.labels.rank(), 1);
    return broadcastOf(pair.predictions, pair.labels);
}

bool takesClassNumbers(Pairing pairing) {
    return pairing == Pairing::Sparse || pairing == Pairing::BestOfRow || pairing == Pairing::AmongBestOfRow;
}

StaticShape labelShapeFor(Pairing pairing, const StaticShape& predictions) {
    return takesClassNumbers(pairing) ? rowsOf(predictions) : predictions;
}

StaticShape shapeIn(WhichBatch batch, StaticShape shape) {
    for (Dim& dim : shape.dims()) {
        const Origin* bounds = dim.origin.get();
        if (!dim.known() && bounds && bounds->most && (isBatchAxis(dim) || bounds->least == bounds->most))
            dim.size = batch == WhichBatch::Last && bounds->least > 1 ? bounds->least : *bounds->most;
    }
    return shape;
}

} // namespace shapescope::keras
