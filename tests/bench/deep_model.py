import tensorflow as tf
from tensorflow import keras


def parse(record):
    data = tf.io.decode_raw(record, tf.uint8)
    image = tf.transpose(tf.reshape(data[2:], [3, 32, 32]), [1, 2, 0])
    return tf.cast(image, tf.float32), tf.cast(data[1], tf.int32)


examples = tf.data.FixedLengthRecordDataset("cifar.bin", 3074).map(parse)
validation = examples.take(1000).batch(32)
training = examples.skip(1000).shuffle(1000).batch(32)

base = keras.applications.EfficientNetB0(include_top=False, input_shape=(32, 32, 3), pooling="avg")
model = keras.Model(base.input, keras.layers.Dense(100, activation="softmax")(base.output))
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(training, validation_data=validation)
