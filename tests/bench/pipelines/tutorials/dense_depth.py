# 480 records: JPEGs at full size, each with the inverse of its depth map at half the size.
# After the NYU loader of the DenseDepth project on GitHub.
import tensorflow as tf


def load(photo_path, depth_path):
    photo = tf.image.convert_image_dtype(tf.io.decode_jpeg(tf.io.read_file(photo_path)), tf.float32)
    depth = tf.image.resize(tf.io.decode_png(tf.io.read_file(depth_path)), [192, 256]) / 255
    return photo, 1000 / tf.clip_by_value(1000 * depth, 10, 1000)


photos = [f"photos/{number}.jpg" for number in range(8)]
depths = [f"masks/{number}.png" for number in range(8)]
ds = tf.data.Dataset.from_tensor_slices((photos, depths)).shuffle(len(photos)).repeat(60)
ds = ds.map(load, tf.data.AUTOTUNE).batch(8)
