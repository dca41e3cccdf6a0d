#include "core/ops/keras/losses/catalogue.h"

#include "core/base/text.h"

namespace shapescope::keras {
namespace {

constexpr Formula distance(std::string_view names, std::string_view classes, std::string_view parameters = {}) {
    return {names, Pairing::Distance, classes, classes, parameters, true};
}

/// A metric that has only a class.
constexpr Formula tally(std::string_view names, Pairing pairing, std::string_view classes,
                        std::string_view parameters = {}) {
    return {names, pairing, {}, classes, {}, !classes.ends_with("Score") || classes == "R2Score", parameters, false};
}

constexpr std::string_view smoothed = "from_logits=False, label_smoothing=0.0, axis=-1";
constexpr std::string_view thresholded = "thresholds=None, top_k=None, class_id=None";

constexpr Formula allFormulas[] = {
    distance("mean_squared_error mse MSE", "MeanSquaredError"),
    distance("mean_absolute_error mae MAE", "MeanAbsoluteError"),
    distance("mean_absolute_percentage_error mape MAPE", "MeanAbsolutePercentageError"),
    distance("mean_squared_logarithmic_error msle MSLE", "MeanSquaredLogarithmicError"),
    distance("cosine_similarity cosine_proximity cosine", "CosineSimilarity", "axis=-1"),
    distance("huber huber_loss", "Huber", "delta=1.0"),
    {"log_cosh logcosh log_cosh_error", Pairing::Distance, "LogCosh", "LogCoshError", {}, true},
    {"hinge", Pairing::Distance, "Hinge", "Hinge"},
    {"squared_hinge", Pairing::Distance, "SquaredHinge", "SquaredHinge"},
    {"categorical_hinge", Pairing::Distance, "CategoricalHinge", "CategoricalHinge"},
    {"kl_divergence kld KLD kullback_leibler_divergence", Pairing::Distance, "KLDivergence", "KLDivergence"},
    {"poisson", Pairing::Distance, "Poisson", "Poisson"},
    {"binary_crossentropy bce BCE", Pairing::Binary, "BinaryCrossentropy", "BinaryCrossentropy", smoothed},
    {"binary_focal_crossentropy", Pairing::Binary, "BinaryFocalCrossentropy", "",
     "apply_class_balancing=False, alpha=0.25, gamma=2.0, from_logits=False, label_smoothing=0.0, axis=-1"},
    {"categorical_crossentropy", Pairing::OneHot, "CategoricalCrossentropy", "CategoricalCrossentropy", smoothed},
    {"categorical_focal_crossentropy", Pairing::Distance, "CategoricalFocalCrossentropy", "",
     "alpha=0.25, gamma=2.0, from_logits=False, label_smoothing=0.0, axis=-1"},
    {"sparse_categorical_crossentropy", Pairing::Sparse, "SparseCategoricalCrossentropy",
     "SparseCategoricalCrossentropy", "from_logits=False, ignore_class=None, axis=-1", false,
     "from_logits=False, ignore_class=None"},
    {"ctc", Pairing::Sequences, "CTC"},
    {"dice", Pairing::Overlap, "Dice", "", "axis=None"},
    {"tversky", Pairing::Overlap, "Tversky", "", "alpha=0.5, beta=0.5, axis=None"},
    {"circle", Pairing::Any, "Circle", "", "gamma=80.0, margin=0.4, remove_diagonal=True"},
    {"categorical_generalized_cross_entropy", Pairing::Any, "CategoricalGeneralizedCrossEntropy", "", "q=0.5"},

    tally("exact_accuracy", Pairing::Matches, "Accuracy"),
    {"binary_accuracy", Pairing::Matches, "", "BinaryAccuracy", "threshold=0.5", true},
    {"categorical_accuracy", Pairing::BestOfRows, "", "CategoricalAccuracy"},
    {"sparse_categorical_accuracy", Pairing::BestOfRow, "", "SparseCategoricalAccuracy"},
    {"top_k_categorical_accuracy", Pairing::AmongBestRows, "", "TopKCategoricalAccuracy", "k=5"},
    {"sparse_top_k_categorical_accuracy", Pairing::AmongBestOfRow, "", "SparseTopKCategoricalAccuracy", "k=5"},
    tally("precision", Pairing::Counts, "Precision", thresholded),
    tally("recall", Pairing::Counts, "Recall", thresholded),
    tally("auc", Pairing::Counts, "AUC"),
    tally("true_positives", Pairing::Counts, "TruePositives"),
    tally("true_negatives", Pairing::Counts, "TrueNegatives"),
    tally("false_positives", Pairing::Counts, "FalsePositives"),
    tally("false_negatives", Pairing::Counts, "FalseNegatives"),
    tally("sensitivity_at_specificity", Pairing::Counts, "SensitivityAtSpecificity"),
    tally("specificity_at_sensitivity", Pairing::Counts, "SpecificityAtSensitivity"),
    tally("precision_at_recall", Pairing::Counts, "PrecisionAtRecall"),
    tally("recall_at_precision", Pairing::Counts, "RecallAtPrecision"),
    tally("iou mean_iou binary_iou", Pairing::Counts, "IoU MeanIoU BinaryIoU"),
    tally("one_hot_iou one_hot_mean_iou", Pairing::AmongBestRows, "OneHotIoU OneHotMeanIoU"),
    tally("f1_score", Pairing::Table, "F1Score", "average=None"),
    tally("fbeta_score f_beta_score", Pairing::Table, "FBetaScore", "average=None"),
    tally("root_mean_squared_error", Pairing::Matches, "RootMeanSquaredError"),
    tally("r2_score", Pairing::Table, "R2Score"),
    tally("mean_relative_error", Pairing::Matches, "MeanRelativeError"),
    tally("pearson_correlation", Pairing::Distance, "PearsonCorrelation"),
    tally("concordance_correlation", Pairing::Distance, "ConcordanceCorrelation"),
    tally("mean sum", Pairing::Any, "Mean Sum MeanTensor")};

} // namespace

std::span<const Formula> formulas() {
    return allFormulas;
}

const Formula* formulaNamed(std::string_view name) {
    for (const Formula& formula : name.empty() ? std::span<const Formula>() : formulas())
        if (isAmong(name, formula.names) || isAmong(name, formula.lossClasses) || isAmong(name, formula.metricClasses))
            return &formula;
    return nullptr;
}

} // namespace shapescope::keras
