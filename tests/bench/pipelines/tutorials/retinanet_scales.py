# 100 records: JPEGs and their boxes, flipped, scaled at random and padded to multiples of 128.
# After the keras.io example on RetinaNet, up to the matching of anchors.
import tensorflow as tf

EDGES = ["xmin", "ymin", "xmax", "ymax"]
FEATURES = {"image": tf.io.FixedLenFeature([], tf.string), "kinds": tf.io.VarLenFeature(tf.int64),
            **{edge: tf.io.VarLenFeature(tf.float32) for edge in EDGES}}


def load(record):
    example = tf.io.parse_single_example(record, FEATURES)
    image = tf.io.decode_jpeg(example["image"], 3)
    left, top, right, bottom = (tf.sparse.to_dense(example[edge]) for edge in EDGES)
    if tf.random.uniform(()) > 0.5:
        image, left, right = tf.image.flip_left_right(image), 1 - right, 1 - left
    size = tf.cast(tf.shape(image)[:2], tf.float32)
    size *= tf.minimum(tf.random.uniform((), 640, 1024) / tf.reduce_min(size), 1333 / tf.reduce_max(size))
    padded = tf.cast(tf.math.ceil(size / 128) * 128, tf.int32)
    image = tf.image.pad_to_bounding_box(tf.image.resize(image, tf.cast(size, tf.int32)), 0, 0, padded[0], padded[1])
    boxes = tf.stack([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top], axis=-1)
    return image, boxes * tf.tile(size[::-1], [2]), tf.cast(tf.sparse.to_dense(example["kinds"]), tf.int32)


ds = tf.data.TFRecordDataset(tf.io.gfile.glob("scenes/*.tfrecord")).map(load, tf.data.AUTOTUNE).shuffle(16)
ds = ds.padded_batch(2, padding_values=(0.0, 1e-8, -1), drop_remainder=True).ignore_errors().prefetch(tf.data.AUTOTUNE)
