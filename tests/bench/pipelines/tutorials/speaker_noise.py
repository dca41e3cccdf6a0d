# 5,000 records: batches of WAV files with background noise mixed in, as Fourier magnitudes.
# After the keras.io example on speaker recognition.
import numpy as np
import tensorflow as tf

noises = tf.constant(np.load("sounds.npy")[:50, :, np.newaxis])


def read(name):
    return tf.audio.decode_wav(tf.io.read_file(name), 1, 16_000).audio


def add_noise(waves, labels):
    noise = tf.gather(noises, tf.random.uniform([tf.shape(waves)[0]], 0, 50, tf.int32))
    loudness = tf.reduce_max(waves, axis=1) / tf.reduce_max(noise, axis=1)
    return waves + 0.5 * noise * tf.repeat(loudness[:, tf.newaxis], 16_000, axis=1), labels


def spectrum(waves, labels):
    waves = tf.squeeze(waves, -1)
    return tf.abs(tf.signal.fft(tf.complex(waves, tf.zeros_like(waves)))[:, :8000, tf.newaxis]), labels


names = sorted(tf.io.gfile.glob("commands/*/*.wav"))
waves = tf.data.Dataset.from_tensor_slices(names).map(read, tf.data.AUTOTUNE)
ds = tf.data.Dataset.zip((waves, tf.data.Dataset.from_tensor_slices(np.arange(40) // 8))).repeat(125)
ds = ds.shuffle(1024).batch(128).map(add_noise, tf.data.AUTOTUNE).map(spectrum, tf.data.AUTOTUNE)
ds = ds.prefetch(tf.data.AUTOTUNE)
