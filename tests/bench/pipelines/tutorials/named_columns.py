# 300,000 records: shuffled batches of named CSV columns, stacked.
import tensorflow as tf

ds = tf.data.experimental.make_csv_dataset("numbers.csv", 256, column_names=["a", "b", "c", "d", "kind"], header=False,
                                           label_name="kind", num_epochs=1)
ds = ds.map(lambda features, kind: (tf.stack(list(features.values()), axis=1), kind))
