#pragma once

#include "tests/support/scratch.h"

namespace shapescope::testing {

/// The files that the scripts in tests/core/checks read:
/// - images.npy and labels.npy: 100 images of 32 x 32 with labels below 100, and the same in CIFAR-10's layout;
/// - photos/CLASS/N.png: 24 images of differing sizes, sorted by class in labels.csv and photos.tfrecord;
/// - mixed/CLASS/N.png: 24 images of one size, of which one is grey;
/// - numbers.csv without a header, table.csv with one, and sentences.txt;
/// - purchases.tfrecord, also as .gz, whose `prices` vary in number; sequences.tfrecord with `frames`.
void writeFaultFiles(const Scratch& folder);

} // namespace shapescope::testing
