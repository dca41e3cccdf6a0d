import os, random
import numpy as np
import tensorflow as tf

Dataset = tf.data.Dataset
images, labels = np.load("images.npy"), np.load("labels.npy")
CIFAR = "cifar-10-batches-bin/test_batch.bin"
NAMES = ["bottle", "camel", "rose"]


def pairs():
    return Dataset.from_tensor_slices((images, labels))


def files(pattern="photos/*/*.png"):
    return Dataset.list_files(pattern, shuffle=False)


def listed():
    return tf.data.experimental.CsvDataset("labels.csv", [tf.string, tf.int32])


def thumbnail(path):
    return tf.image.resize(tf.io.decode_png(tf.io.read_file(path), channels=3), [16, 16])


def boxed():
    corners = [[[2 + i % 7 + 6 * k, 3 + 5 * k, 10 + i % 7 + 7 * k, 12 + i % 5 + 7 * k] for k in range(1 + i % 3)] for i in range(100)]
    return Dataset.from_tensor_slices((images, tf.ragged.constant(corners, tf.float32, 1))).map(lambda x, b: (x, b))


