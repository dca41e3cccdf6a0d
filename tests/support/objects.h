#pragma once

#include "tests/support/scratch.h"

#include <optional>
#include <string>
#include <string_view>

namespace shapescope::testing {

/// What the code of `objectOfType` needs above it.
inline constexpr std::string_view objectDefinitions = R"(import argparse, pathlib, random, re, sklearn
import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
import tensorflow_hub
class Doubling(tf.keras.layers.Layer):
    def call(self, x):
        return x + x
keras_input = tf.keras.Input((2,))
keras_model = tf.keras.Model(keras_input, Doubling()(keras_input))
class Plain:
    @property
    def size(self):
        return 1
)";

/// Python code for an object whose methods are registered under this name; nothing for any other name.
std::optional<std::string> objectOfType(const std::string& type);
/// The files that this code reads.
void writeFilesOfObjects(const Scratch& folder);

} // namespace shapescope::testing
