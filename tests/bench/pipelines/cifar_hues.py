# 30,000 records: hue, saturation, contrast and brightness changed, beside a grey copy.
import tensorflow as tf


def parse(record):
    raw = tf.io.decode_raw(record, tf.uint8)
    return tf.transpose(tf.reshape(raw[2:], [3, 32, 32]), [1, 2, 0]), tf.cast(raw[1], tf.int32)


def recolour(image, _):
    image = tf.image.random_brightness(tf.cast(image, tf.float32) / 255.0, 0.2)
    image = tf.image.random_contrast(image, 0.7, 1.3)
    image = tf.image.random_hue(tf.image.random_saturation(image, 0.7, 1.3), 0.1)
    image = tf.clip_by_value(image, 0.0, 1.0)
    return image, tf.image.rgb_to_grayscale(image)


ds = tf.data.FixedLengthRecordDataset("cifar.bin", 3074).take(30_000).map(parse)
ds = ds.map(recolour, tf.data.AUTOTUNE).batch(64).prefetch(2)
