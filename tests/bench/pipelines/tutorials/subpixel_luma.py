# 480 records: the brightness of each JPEG in a folder, at a third of its size and in full.
# After the keras.io example on super-resolution with a sub-pixel network.
import tensorflow as tf


def luma(images):
    return tf.split(tf.image.rgb_to_yuv(images), 3, axis=-1)[0]


ds = tf.keras.utils.image_dataset_from_directory("flowers", label_mode=None, image_size=(300, 300), batch_size=8,
                                                 seed=1, verbose=False)
ds = ds.repeat(3).map(lambda images: images / 255.0)
ds = ds.map(lambda images: (tf.image.resize(luma(images), [100, 100], "area"), luma(images))).prefetch(32)
