# 800 records: JPEGs as floats, made small and jittered.
import tensorflow as tf


def load(name):
    image = tf.image.convert_image_dtype(tf.io.decode_jpeg(tf.io.read_file(name), 3), tf.float32)
    return tf.image.resize(image, [64, 64])


def jitter(image):
    image = tf.image.random_brightness(tf.image.random_flip_left_right(image), 32 / 255)
    return tf.clip_by_value(tf.image.random_saturation(image, 0.5, 1.5), 0.0, 1.0)


ds = tf.data.Dataset.list_files("photos/*.jpg").repeat(100).map(load, 4).map(jitter, 4).batch(32).prefetch(1)
