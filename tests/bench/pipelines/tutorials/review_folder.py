# 8,000 records: a folder of reviews, one a file, as bags of words and word pairs.
# After textbook notebooks on IMDB sentiment with bigrams.
from pathlib import Path

import tensorflow as tf

words = Path("vocabulary.txt").read_text().split()
pairs = [f"{first} {second}" for first in words[:100] for second in words[:100]]
to_bag = tf.keras.layers.TextVectorization(ngrams=2, output_mode="multi_hot", vocabulary=words + pairs)

ds = tf.keras.utils.text_dataset_from_directory("reviews", batch_size=32, seed=1, verbose=False).repeat(40)
ds = ds.map(lambda texts, labels: (to_bag(texts), labels), num_parallel_calls=4)
