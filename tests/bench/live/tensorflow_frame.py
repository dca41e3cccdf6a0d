import numpy as np
import pandas as pd
import tensorflow as tf

frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 8)))
frame = (frame - frame.mean()) / frame.std()
ds = tf.data.Dataset.from_tensor_slices(frame.to_numpy("float32"))
ds = ds.map(lambda row: (row[:-1], row[-1])).shuffle(1000).batch(32)
