#pragma once

// Each folder here registers its ops through one of these.

namespace shapescope {

class Registry;

void registerArrayOps(Registry& registry);
/// Ragged and sparse tensors.
void registerCompositeOps(Registry& registry);
void registerControlOps(Registry& registry);
void registerImageOps(Registry& registry);
void registerKerasOps(Registry& registry);
void registerMathOps(Registry& registry);
void registerNumPyOps(Registry& registry);
void registerPythonOps(Registry& registry);
void registerRandomOps(Registry& registry);
/// Reading files, and parsing CSV lines, Examples and raw bytes.
void registerRecordOps(Registry& registry);
/// Strings and lookup tables.
void registerStringOps(Registry& registry);
/// TensorFlow 1's graphs, and the parts of networks that are no layers of Keras.
void registerVersion1Ops(Registry& registry);

} // namespace shapescope
