# 200,000 records: Examples with one feature of varying length, padded.
import tensorflow as tf

features = dict(label=tf.io.FixedLenFeature([], tf.int64), size=tf.io.FixedLenFeature([3], tf.float32),
                prices=tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True))

ds = tf.data.TFRecordDataset("purchases.tfrecord")
ds = ds.map(lambda example: tf.io.parse_single_example(example, features), tf.data.AUTOTUNE)
ds = ds.padded_batch(256).prefetch(tf.data.AUTOTUNE)
