# 60,000 records: two shuffled batches of digits, mixed in random shares.
import numpy as np
import tensorflow as tf


def mix(first, second):
    count = tf.shape(first[0])[0]
    one, other = tf.random.gamma([count], 0.2), tf.random.gamma([count], 0.2)
    share = one / (one + other)
    of_images, of_labels = tf.reshape(share, [count, 1, 1, 1]), tf.reshape(share, [count, 1])
    return first[0] * of_images + second[0] * (1 - of_images), first[1] * of_labels + second[1] * (1 - of_labels)


digits = np.load("digits.npz")
images = digits["images"][:10_000].astype("float32") / 255.0
examples = tf.data.Dataset.from_tensor_slices((images, tf.one_hot(digits["labels"][:10_000], 10)))
ds = tf.data.Dataset.zip((examples.shuffle(6400).batch(64), examples.shuffle(6400).batch(64)))
ds = ds.map(mix, tf.data.AUTOTUNE).repeat(6)
