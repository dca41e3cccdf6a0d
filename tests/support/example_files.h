#pragma once

#include "tests/support/scratch.h"

namespace shapescope::testing {

/// The files that the examples of the explanations read:
/// - rows.csv: a header, then a fraction and an integer in each row;
/// - shop.tfrecord: Examples with `label` and three `prices`;
/// - images.bin: 20 records in CIFAR-10's layout, with the labels 0 to 9 twice;
/// - photos/{cat,dog}/N.png: images of differing sizes; downloads/ has the same, and a stray file.
void writeExampleFiles(const Scratch& folder);

} // namespace shapescope::testing
