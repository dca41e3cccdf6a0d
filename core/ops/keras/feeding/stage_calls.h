#pragma once

#include "core/trace/definer.h"

namespace shapescope::keras {

/// Calls the stage of that name as if it were written in the place of `call`.
Value callAsStage(Call& call, std::string_view name, const Arguments& arguments);

/// For the stage being traced: its elements lack their labels or weights, because of `cause`.
void noteUnknownLabels(Call& call, const Value& cause);

void defineBatchSequences(const Definer& define);
void defineImageGenerator(const Definer& define);
void defineTextPreparation(const Definer& define);
void defineEncoders(const Definer& define);
void defineImageLoading(const Definer& define);

/// The origin of an Opaque that is known to be lists of whole numbers, one for each text.
inline constexpr std::string_view tokenListsOrigin = "tf.keras.preprocessing.text.Tokenizer.texts_to_sequences";

/// An array of which only the type is known, because of `cause`.
Value arrayUnknownFor(Call& call, TensorType type, const Value& cause);
/// An array whose values Shapescope does not have. `why` is a sentence.
Value arrayWithoutValues(Call& call, TensorType type, std::string why);

} // namespace shapescope::keras
