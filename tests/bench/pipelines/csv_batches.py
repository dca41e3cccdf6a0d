# 300,000 records: lines of CSV, parsed a batch at a time.
import tensorflow as tf


def parse(lines):
    *features, label = tf.io.decode_csv(lines, [0.0, 0.0, 0.0, 0.0, 0])
    return tf.stack(features, axis=1), label


ds = tf.data.TextLineDataset("numbers.csv").batch(256).map(parse, tf.data.AUTOTUNE).prefetch(2)
