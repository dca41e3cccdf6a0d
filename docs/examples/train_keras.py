"""Trains a small Keras network on the batches of cifar.toml: python train_keras.py ~/.cache/shapescope/cifar-100"""

import os
import sys
from pathlib import Path

import keras
import shapescope
from keras import layers

batches = shapescope.load(Path(__file__).with_name("cifar.toml"), set={"DATA": os.path.abspath(sys.argv[1])})

keras.utils.set_random_seed(0)
model = keras.Sequential(
    [
        keras.Input((32, 32, 3)),
        layers.Conv2D(16, 3, strides=2, activation="relu"),
        layers.Conv2D(32, 3, strides=2, activation="relu"),
        layers.Flatten(),
        layers.Dense(100),
    ]
)
model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
model.fit(batches.to_tensorflow(), epochs=3, shuffle=False, verbose=2)
