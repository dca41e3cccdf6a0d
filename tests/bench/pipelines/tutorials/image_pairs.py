# 400 records: the two halves of a JPEG, jittered alike, as for pix2pix.
import tensorflow as tf


def load(name):
    both = tf.io.decode_jpeg(tf.io.read_file(name))
    middle = tf.shape(both)[1] // 2
    halves = [tf.image.resize(tf.cast(half, tf.float32), [286, 286], "nearest")
              for half in (both[:, middle:, :], both[:, :middle, :])]
    pair = tf.image.random_crop(tf.stack(halves), [2, 256, 256, 3])
    given, wanted = pair[0], pair[1]
    if tf.random.uniform(()) > 0.5:
        given, wanted = tf.image.flip_left_right(given), tf.image.flip_left_right(wanted)
    return given / 127.5 - 1, wanted / 127.5 - 1


ds = tf.data.Dataset.list_files("photos/*.jpg").repeat(50).map(load, tf.data.AUTOTUNE).shuffle(20).batch(1)
