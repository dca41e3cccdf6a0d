#pragma once

#include <fmt/format.h>

#include <string>

namespace shapescope::testing {

inline const std::string kerasImports = R"(import numpy as np
import tensorflow as tf
from tensorflow.keras import Input, Model, Sequential, layers
)";

/// Its Dense layer is on line 10.
inline std::string trainingScript(const std::string& inputShape, const std::string& loss) {
    return kerasImports +
           fmt::format(R"(rows = tf.data.Dataset.from_tensor_slices((tf.ones([8, 6, 6, 1]), [0, 1, 2, 0, 1, 2, 0, 1]))
train = rows.take(6).batch(2)
test = rows.skip(6).batch(2)
model = Sequential([Input({}),
    layers.Conv2D(4, 3),
    layers.Flatten(),
    layers.Dense(3, activation='softmax')])
model.compile('adam', '{}')
model.fit(train, validation_data=test)
)",
                       inputShape, loss);
}

} // namespace shapescope::testing
