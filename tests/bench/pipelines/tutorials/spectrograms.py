# 1,000 records: spectrograms of a second of sound each.
import numpy as np
import tensorflow as tf


def spectrogram(waves):
    return tf.abs(tf.signal.stft(waves, frame_length=255, frame_step=128))[..., tf.newaxis]


ds = tf.data.Dataset.from_tensor_slices(np.load("sounds.npy")).repeat(5).batch(64).map(spectrogram, tf.data.AUTOTUNE)
