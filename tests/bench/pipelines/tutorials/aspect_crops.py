# 960 records: a folder of JPEGs without labels, cropped to squares, resized and batched again in equal sizes.
# After a textbook notebook on image generation with a diffusion model.
import tensorflow as tf

ds = tf.keras.utils.image_dataset_from_directory("flowers", labels=None, image_size=(128, 128),
                                                 crop_to_aspect_ratio=True, verbose=False)
ds = ds.repeat(6).rebatch(32, drop_remainder=True)
