# 30,000 records: sliding windows over a series.
import tensorflow as tf

ds = tf.data.Dataset.range(30000, output_type=tf.float32).window(21, shift=1, drop_remainder=True)
ds = ds.flat_map(lambda window: window.batch(21)).map(lambda steps: (steps[:-1], steps[-1]))
ds = ds.batch(128).prefetch(tf.data.AUTOTUNE)
