# 20,000 records: batches that Keras's layers flip, turn and zoom.
import tensorflow as tf


def parse(record):
    raw = tf.io.decode_raw(record, tf.uint8)
    return tf.transpose(tf.reshape(raw[2:], [3, 32, 32]), [1, 2, 0]), tf.cast(raw[1], tf.int32)


layers = tf.keras.layers
augment = tf.keras.Sequential(
    [layers.Rescaling(1 / 255), layers.RandomFlip("horizontal"), layers.RandomRotation(0.1), layers.RandomZoom(0.2)])
ds = tf.data.FixedLengthRecordDataset("cifar.bin", 3074).take(20_000).map(parse, tf.data.AUTOTUNE).batch(128)
ds = ds.map(lambda images, labels: (augment(images, training=True), labels), tf.data.AUTOTUNE).prefetch(2)
