# 50,000 records: batches of sentences, cleaned and turned into numbers.
import tensorflow as tf


def clean(text):
    return tf.strings.regex_replace(tf.strings.regex_replace(tf.strings.lower(text), "<br />", " "), "[!?.,]", "")


vectorise = tf.keras.layers.TextVectorization(standardize=clean, output_sequence_length=50,
                                              vocabulary=[f"word{number}" for number in range(4000)])
ds = tf.data.TextLineDataset("sentences.txt").take(50_000).batch(32).map(vectorise).prefetch(tf.data.AUTOTUNE)
