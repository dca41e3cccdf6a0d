# 10,000 records: small images enlarged for a pretrained model.
import tensorflow as tf


def parse(record):
    raw = tf.io.decode_raw(record, tf.uint8)
    return tf.transpose(tf.reshape(raw[2:], [3, 32, 32]), [1, 2, 0]), tf.cast(raw[1], tf.int32)


def enlarge(image, label):
    return tf.image.resize(image, [128, 128]) / 127.5 - 1, label


ds = tf.data.FixedLengthRecordDataset("cifar.bin", 3074).take(10_000).map(parse)
ds = ds.map(enlarge, tf.data.AUTOTUNE).batch(32).prefetch(2)
