# 800 records: patches of seven bands in gzipped TFRecords, stacked and split into input and target.
# After the Earth Engine notebook on U-Net regression.
import tensorflow as tf

BANDS = ["b1", "b2", "b3", "b4", "b5", "b6", "built"]
FEATURES = {band: tf.io.FixedLenFeature([128, 128], tf.float32) for band in BANDS}


def split(bands):
    patch = tf.transpose(tf.stack([bands[band] for band in BANDS]), [1, 2, 0])
    return patch[:, :, :6], patch[:, :, 6:]


ds = tf.data.TFRecordDataset(tf.io.gfile.glob("bands/*.gz"), compression_type="GZIP").repeat(40)
ds = ds.map(lambda record: tf.io.parse_single_example(record, FEATURES), 5).map(split, 5).shuffle(2000).batch(16)
