# 300,000 records: rows from CsvDataset, whose columns are joined in each batch.
import tensorflow as tf

ds = tf.data.experimental.CsvDataset("numbers.csv", [tf.float32] * 5).batch(256)
ds = ds.map(lambda *columns: (tf.stack(columns[:4], axis=1), columns[4])).prefetch(2)
