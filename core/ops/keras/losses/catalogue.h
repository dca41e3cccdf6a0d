#pragma once

#include "core/ops/keras/losses/pairing.h"

#include <span>
#include <string_view>

// Keras's own losses and metrics.

namespace shapescope::keras {

enum class Measure { Loss, Metric };

/// Each text of names has spaces between them, and the usual one first.
struct Formula {
    /// As a function, and as a string.
    std::string_view names;
    Pairing pairing = Pairing::Any;
    /// Empty if it is no loss.
    std::string_view lossClasses;
    std::string_view metricClasses;
    /// Those of the function after y_true and y_pred.
    std::string_view parameters;
    /// It calls `aligned` itself, as a Loss object does for any function.
    bool aligns = false;
    /// Those of its class, where they are not the function's.
    std::string_view classParameters;
    bool isFunction = true;

    std::string_view name() const { return names.substr(0, names.find(' ')); }
    /// It takes probabilities, or with from_logits what comes before them.
    bool takesProbabilities() const { return parameters.find("from_logits") != std::string_view::npos; }
};

std::span<const Formula> formulas();
/// By the name of a function or a class, without its module. Null if there is none.
const Formula* formulaNamed(std::string_view name);

} // namespace shapescope::keras
