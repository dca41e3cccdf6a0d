# 50,000 records: each image with noise, beside itself without.
import tensorflow as tf


def parse(record):
    raw = tf.io.decode_raw(record, tf.uint8)
    return tf.transpose(tf.reshape(raw[2:], [3, 32, 32]), [1, 2, 0]), tf.cast(raw[1], tf.int32)


def noisy_pair(image, _):
    clean = tf.cast(image, tf.float32) / 255.0
    noise = 0.1 * tf.random.normal(tf.shape(clean))
    return tf.clip_by_value(clean + noise, 0.0, 1.0), clean


ds = tf.data.FixedLengthRecordDataset("cifar.bin", 3074).take(50_000).map(parse)
ds = ds.map(noisy_pair, tf.data.AUTOTUNE).batch(64).prefetch(2)
