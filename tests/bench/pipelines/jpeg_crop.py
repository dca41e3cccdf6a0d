# 800 records: the middle of each JPEG, resized and recoloured.
import tensorflow as tf


def load(name):
    middle = tf.image.central_crop(tf.io.decode_jpeg(tf.io.read_file(name), 3), 0.6)
    image = tf.image.random_contrast(tf.image.resize(middle, [160, 160]) / 255.0, 0.8, 1.2)
    return tf.image.random_hue(tf.image.random_saturation(image, 0.8, 1.2), 0.05)


ds = tf.data.Dataset.list_files("photos/*.jpg").repeat(100).map(load, tf.data.AUTOTUNE).batch(32).prefetch(2)
