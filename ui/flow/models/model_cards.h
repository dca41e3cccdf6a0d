#pragma once

#include "ui/flow/card.h"

namespace shapescope::ui {

/// Adds the cards of the report's models after those of its stages. What `folds` does not mention is folded, unless
/// it holds a fault or its cause, or is a model that is fed.
void addModelCards(std::vector<Card>& cards, const Report& report, const Folds& folds);

/// The number of that part's card, or of the folded one that holds it; 0 if there is none.
int cardOf(const std::vector<Card>& cards, const ModelPart& part);

} // namespace shapescope::ui
