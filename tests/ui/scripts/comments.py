"""Keeps the pictures of one class.

Every comment here must outlive an edit.
"""

import numpy as np
import tensorflow as tf

BATCH = 16  # as many as fit

# Noise stands in for pictures.
rng = np.random.default_rng(0)
images = rng.integers(0, 256, (96, 8, 8, 3)).astype("uint8")
labels = np.arange(96) % 3

ds = tf.data.Dataset.from_tensor_slices((images, labels))
ds = ds.shuffle( 96 )   # all of them

# Batches are quicker.
ds = ds.batch(BATCH)  # the last may be short

# Only the second class.
ds = ds.filter(lambda image, label: label == 1)  # 32 pictures

for image, label in ds:
    print(image.shape, label.shape)  # no newline follows