# 100,000 records: split sentences, hash their words, and batch them by length.
import tensorflow as tf


def tokens(line):
    return tf.strings.to_hash_bucket_fast(tf.strings.split(tf.strings.lower(line)), 10000)


ds = tf.data.TextLineDataset("sentences.txt").map(tokens, tf.data.AUTOTUNE)
ds = ds.bucket_by_sequence_length(tf.size, [10, 20], [64, 64, 64]).prefetch(tf.data.AUTOTUNE)
