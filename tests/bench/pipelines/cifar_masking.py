# 50,000 records: pixels hidden at random.
import tensorflow as tf


def parse(record):
    raw = tf.io.decode_raw(record, tf.uint8)
    return tf.transpose(tf.reshape(raw[2:], [3, 32, 32]), [1, 2, 0]), tf.cast(raw[1], tf.int32)


def hide(image, _):
    image = tf.image.convert_image_dtype(image, tf.float32)
    hidden = tf.random.uniform([32, 32, 1]) < 0.25
    speckles = tf.cast(tf.random.uniform(tf.shape(image)) > 0.05, tf.float32)
    return tf.where(hidden, 0.0, image) * speckles, image


ds = tf.data.FixedLengthRecordDataset("cifar.bin", 3074).take(50_000).map(parse)
ds = ds.map(hide, tf.data.AUTOTUNE).batch(64).prefetch(2)
