# 200 records: two views of each JPEG in a TFRecord, cropped, recoloured and blurred by chance.
# After the augmentation of the SimCLR reference code.
import tensorflow as tf


def sometimes(chance, change, image):
    return tf.cond(tf.random.uniform(()) < chance, lambda: change(image), lambda: image)


def recolour(image):
    image = tf.image.random_contrast(image * tf.random.uniform((), 0.2, 1.8), 0.2, 1.8)
    image = tf.image.random_saturation(tf.clip_by_value(image, 0, 1), 0.2, 1.8)
    return tf.clip_by_value(tf.image.random_hue(image, 0.2), 0, 1)


def blur(image):
    bell = tf.exp(-tf.square(tf.range(-11.0, 12.0) / tf.random.uniform((), 0.1, 2.0)) / 2)
    images = image[tf.newaxis]
    for shape in [1, 23, 1, 1], [23, 1, 1, 1]:
        weights = tf.tile(tf.reshape(bell / tf.reduce_sum(bell), shape), [1, 1, 3, 1])
        images = tf.nn.depthwise_conv2d(images, weights, [1, 1, 1, 1], "SAME")
    return images[0]


def view(image):
    corner, size, _ = tf.image.sample_distorted_bounding_box(
        tf.shape(image), [[[0.0, 0.0, 1.0, 1.0]]], aspect_ratio_range=[0.75, 1.33], area_range=[0.08, 1.0])
    image = tf.image.crop_to_bounding_box(image, corner[0], corner[1], size[0], size[1])
    image = sometimes(0.8, recolour, tf.image.random_flip_left_right(tf.image.resize(image, [224, 224], "bicubic")))
    image = sometimes(0.2, lambda image: tf.image.grayscale_to_rgb(tf.image.rgb_to_grayscale(image)), image)
    return tf.clip_by_value(sometimes(0.5, blur, image), 0, 1)


def load(record):
    encoded = tf.io.parse_single_example(record, {"image": tf.io.FixedLenFeature([], tf.string)})["image"]
    image = tf.image.convert_image_dtype(tf.io.decode_jpeg(encoded, 3), tf.float32)
    return tf.concat([view(image), view(image)], axis=-1)


ds = tf.data.TFRecordDataset(tf.io.gfile.glob("scenes/*.tfrecord")).shuffle(320).repeat(2).map(load, tf.data.AUTOTUNE)
ds = ds.batch(32).prefetch(tf.data.AUTOTUNE)
