# 320 records: three JPEGs each, an anchor, one like it and one unlike it.
# After the keras.io example on a Siamese network with a triplet loss.
import tensorflow as tf


def load(name):
    image = tf.io.decode_jpeg(tf.io.read_file(name), channels=3)
    return tf.image.resize(tf.image.convert_image_dtype(image, tf.float32), [200, 200])


def names(pattern):
    return tf.data.Dataset.from_tensor_slices(sorted(tf.io.gfile.glob(pattern)))


ds = tf.data.Dataset.zip((names("flowers/rose/*"), names("flowers/tulip/*"), names("flowers/*/*").shuffle(4096)))
ds = ds.repeat(10).shuffle(1024).map(lambda anchor, alike, unlike: (load(anchor), load(alike), load(unlike)))
ds = ds.batch(32).prefetch(tf.data.AUTOTUNE)
