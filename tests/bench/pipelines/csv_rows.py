# 300,000 records: four numbers and a label from each line.
import tensorflow as tf


def split(line):
    *numbers, label = tf.io.decode_csv(line, [0.0] * 4 + [0])
    return tf.stack(numbers), label


ds = tf.data.TextLineDataset("numbers.csv").map(split, tf.data.AUTOTUNE).batch(256).prefetch(tf.data.AUTOTUNE)
