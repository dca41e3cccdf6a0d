# 100,000 records: decoded and normalised a batch at a time.
import tensorflow as tf


def prepare(records):
    raw = tf.io.decode_raw(records, tf.uint8)
    images = tf.transpose(tf.reshape(raw[:, 2:], [-1, 3, 32, 32]), [0, 2, 3, 1])
    images = (tf.cast(images, tf.float32) / 255.0 - [0.5, 0.49, 0.44]) / [0.27, 0.26, 0.28]
    return tf.clip_by_value(images, -2.0, 2.0), tf.one_hot(tf.cast(raw[:, 1], tf.int32), 100)


ds = tf.data.FixedLengthRecordDataset("cifar.bin", 3074).batch(256).map(prepare, tf.data.AUTOTUNE).prefetch(2)
