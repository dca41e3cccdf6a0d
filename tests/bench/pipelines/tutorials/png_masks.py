# 240 records: PNGs and their masks, resized for segmentation.
import tensorflow as tf


def load(image_name, mask_name):
    image = tf.image.resize(tf.io.decode_png(tf.io.read_file(image_name), 3), [256, 256])
    mask = tf.image.resize(tf.io.decode_png(tf.io.read_file(mask_name), 1), [256, 256], "nearest")
    return image / 127.5 - 1, mask


names = [f"photos/{number}.png" for number in range(8)], [f"masks/{number}.png" for number in range(8)]
ds = tf.data.Dataset.from_tensor_slices(names).repeat(30).map(load, tf.data.AUTOTUNE).batch(4, drop_remainder=True)
