# 2,400 records: JPEGs of 512 x 384, decoded and resized.
import tensorflow as tf

ds = tf.data.Dataset.list_files("photos/*.jpg", shuffle=False).repeat(300)
ds = ds.map(lambda name: tf.image.resize(tf.io.decode_jpeg(tf.io.read_file(name), 3), [224, 224]) / 255.0,
            tf.data.AUTOTUNE)
ds = ds.batch(32).prefetch(tf.data.AUTOTUNE)
