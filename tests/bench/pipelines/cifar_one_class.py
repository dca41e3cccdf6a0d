# 100,000 records: decode all, and keep one class of a hundred.
import tensorflow as tf


def decode(record):
    raw = tf.io.decode_raw(record, tf.uint8)
    planes = tf.reshape(raw[2:], [3, 32, 32])
    return tf.cast(tf.transpose(planes, [1, 2, 0]), tf.float32), tf.cast(raw[1], tf.int32)


ds = tf.data.FixedLengthRecordDataset("cifar.bin", 3074).map(decode, tf.data.AUTOTUNE)
ds = ds.filter(lambda _, label: label == 15).batch(128).prefetch(tf.data.AUTOTUNE)
