# 60,000 records: digits in memory, scaled, cached and shuffled.
import numpy as np
import tensorflow as tf

digits = np.load("digits.npz")
ds = tf.data.Dataset.from_tensor_slices((digits["images"], digits["labels"]))
ds = ds.map(lambda image, label: (tf.cast(image, tf.float32) / 255.0, label), tf.data.AUTOTUNE).take(20_000)
ds = ds.cache().shuffle(20_000).batch(128).repeat(3).prefetch(tf.data.AUTOTUNE)
