#pragma once

#include "core/types/static_shape.h"

// Which shapes of labels a loss or a metric takes for which shapes of predictions.

namespace shapescope::keras {

enum class Pairing {
    Distance,       ///< Item against item, with broadcasting: the mean squared error.
    Overlap,        ///< The same, summed over everything: Dice.
    Matches,        ///< The same, and not reduced: accuracy.
    Binary,         ///< A probability for each label.
    OneHot,         ///< A row of labels for each row of probabilities.
    Sparse,         ///< A class number for each row.
    Sequences,      ///< Class numbers against a longer sequence of rows: CTC.
    BestOfRows,     ///< The places of the greatest items in both.
    BestOfRow,      ///< Class numbers against the places of the greatest predictions.
    AmongBestRows,  ///< As BestOfRows, once both are flat lists of rows.
    AmongBestOfRow, ///< As BestOfRow, likewise.
    Counts,         ///< Item against item, once both are flat: precision.
    Table,          ///< Item against item of two matrices: the F-score.
    Any
};

enum class LossRules {
    Keras3,
    Keras2,
    /// Until Keras 2.3, `fit` compared the labels with the outputs itself, and let nothing broadcast.
    CheckedTargets
};

struct ShapePair {
    StaticShape labels;
    StaticShape predictions;
};

/// Where one has a last axis of size 1 that the other lacks, a vector gains it, and anything else loses it.
ShapePair aligned(ShapePair pair);
/// Empty if known sizes clash.
std::optional<StaticShape> broadcastOf(const StaticShape& first, const StaticShape& second);
/// The shape of the values before they are weighted and reduced. Empty if known sizes prove that the two do not fit.
std::optional<StaticShape> pairedShape(Pairing pairing, ShapePair pair, LossRules rules = LossRules::Keras3);
/// The same for those values and their weights.
std::optional<StaticShape> weightedShape(const StaticShape& values, const StaticShape& weights, LossRules rules);

/// It takes a class number for each row of predictions.
bool takesClassNumbers(Pairing pairing);
/// The labels that are meant for such predictions.
StaticShape labelShapeFor(Pairing pairing, const StaticShape& predictions);

enum class WhichBatch { First, Last };
/// With the size that the batch has, where that is known.
StaticShape shapeIn(WhichBatch batch, StaticShape shape);

} // namespace shapescope::keras
