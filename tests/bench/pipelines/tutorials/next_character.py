# 10,000 records: stretches of a text, each beside itself one character later.
import tensorflow as tf

characters = tf.cast(tf.io.decode_raw(tf.io.read_file("sentences.txt"), tf.uint8)[:1_010_000], tf.int64)
ds = tf.data.Dataset.from_tensor_slices(characters).batch(101, drop_remainder=True)
ds = ds.map(lambda stretch: (stretch[:-1], stretch[1:])).shuffle(10_000).batch(64, drop_remainder=True).prefetch(2)
