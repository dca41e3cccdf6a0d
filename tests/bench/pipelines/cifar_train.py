# 100,000 records: pad, crop, flip and standardise.
import tensorflow as tf

PASSES = 1


def prepare(record):
    raw = tf.io.decode_raw(record, tf.uint8)
    planes = tf.reshape(raw[2:], [3, 32, 32])
    image = tf.cast(tf.transpose(planes, [1, 2, 0]), tf.float32)
    image = tf.image.random_crop(tf.image.resize_with_crop_or_pad(image, 40, 40), [32, 32, 3])
    image = tf.image.per_image_standardization(tf.image.random_flip_left_right(image))
    return image, tf.cast(raw[1], tf.int32)


ds = tf.data.FixedLengthRecordDataset(["cifar.bin"] * PASSES, 3074).shuffle(10000)
ds = ds.map(prepare, tf.data.AUTOTUNE).batch(128).prefetch(tf.data.AUTOTUNE)
