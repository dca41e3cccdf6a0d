# 100,000 records: scale, jitter and normalise each colour, with one-hot labels.
import tensorflow as tf


def prepare(record):
    raw = tf.io.decode_raw(record, tf.uint8)
    image = tf.cast(tf.transpose(tf.reshape(raw[2:], [3, 32, 32]), [1, 2, 0]), tf.float32) / 255.0
    image = tf.image.random_contrast(tf.image.random_brightness(image, 0.2), 0.8, 1.2)
    image = (tf.clip_by_value(image, 0.0, 1.0) - [0.5, 0.49, 0.44]) / [0.27, 0.26, 0.28]
    return image, tf.one_hot(tf.cast(raw[1], tf.int32), 100)


ds = tf.data.FixedLengthRecordDataset("cifar.bin", 3074).map(prepare, tf.data.AUTOTUNE)
ds = ds.shuffle(1000).batch(64).prefetch(tf.data.AUTOTUNE)
