# 20,000 records: windows over a table of readings, split into past and future.
import numpy as np
import tensorflow as tf

readings = np.load("readings.npy")
ds = tf.keras.utils.timeseries_dataset_from_array(readings, None, sequence_length=48, shuffle=True, batch_size=32)
ds = ds.map(lambda windows: (windows[:, :24, :], windows[:, 24:, :1]))
