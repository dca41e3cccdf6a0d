#include "core/checks/explanations/entry.h"

// Files and records that are not what their reader was told.

namespace shapescope::checks {
namespace {

constexpr Entry dataTable[] = {
    {code::FileMissing, "A file is not there",
     "Is a directory|No such file or directory|No files matched pattern|NotFoundError",
     "A path in a script is relative to the working folder, and one in a pipeline file to that file. Paths that come "
     "from a table often lack their folder, or carry a space or a header line.",
     R"py(
-ds = tf.data.TextLineDataset("row.csv")
+ds = tf.data.TextLineDataset("rows.csv")
)py"},
    {code::FileCorrupt, "A file does not hold what its reader expects",
     "corrupted record at|truncated record at|Could not parse example input|Could not parse serialized as TensorProto",
     "The file is of another kind than the reader takes, or it was cut off while it was written or copied.",
     R"py(
-ds = tf.data.TFRecordDataset("rows.csv")
+ds = tf.data.TFRecordDataset("shop.tfrecord")
)py"},
    {code::RecordSize, "The record size does not divide the file",
     "Excluding the header*is not an exact multiple of the record length|that is not a multiple of",
     "Records of a fixed length must fill the file exactly, apart from a header and a footer. A record of CIFAR-10 has "
     "3,073 bytes, and one of CIFAR-100 has 3,074, since it holds two labels. In the same way, `decode_raw` needs a "
     "whole number of items.",
     R"py(
-ds = tf.data.FixedLengthRecordDataset("images.bin", 3072)
+ds = tf.data.FixedLengthRecordDataset("images.bin", 3073)
)py"},
    {code::WrongCompression, "The file is compressed in another way than it is read",
     "incorrect header check|inflate() failed|corrupted record at 0 (Is this even a TFRecord file",
     "TensorFlow does not look at a file's name or first bytes. `compression_type` must say `\"GZIP\"` or `\"ZLIB\"` "
     "for a compressed file, and nothing for a plain one.",
     R"py(
-ds = tf.data.TFRecordDataset("shop.tfrecord", compression_type="GZIP")
+ds = tf.data.TFRecordDataset("shop.tfrecord")
)py"},
    {code::CsvFieldCount, "A row has another number of fields than there are defaults",
     "Expect*fields but have*in record|Length of select_cols and record_defaults do not match",
     "`record_defaults` has one item for each column, and so sets their number. To read only some columns, list their "
     "positions in `select_cols`. A row that seems to have one field usually has another delimiter, or is empty.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(["1,2,3", "4,5,6"])
-ds = ds.map(lambda line: tf.io.decode_csv(line, [[0]] * 2))
+ds = ds.map(lambda line: tf.io.decode_csv(line, [[0]] * 3))
)py"},
    {code::CsvBadField, "A field cannot be read as its column's dtype",
     "Field*in record*is not a valid|Unquoted fields cannot have quotes|Quoted field has to end with quote",
     "A column's default sets its dtype: `0` reads whole numbers, `0.0` fractions and `\"\"` text. If it is the first "
     "line that fails, that line is a header and has to be skipped.",
     R"py(
ds = tf.data.TextLineDataset("rows.csv")
+ds = ds.skip(1)
ds = ds.map(lambda line: tf.io.decode_csv(line, [[0.0], [0]]))
)py"},
    {code::CsvMissingField, "A required field is empty", "is required but missing in record",
     "A column whose default is a dtype, or an empty list, must have a value in every row. Give it a value to use for "
     "the empty ones.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(["1.5,0", ",1"])
-defaults = [tf.constant([], tf.float32), [0]]
+defaults = [[-1.0], [0]]
ds = ds.map(lambda line: tf.io.decode_csv(line, defaults))
)py"},
    {code::CsvDefaultRank, "A column's default has too many axes or values",
     "Shape must be at most rank 1*DecodeCSV|Shape of a default must be a length-0 or length-1 vector|Each record "
     "default should be at most rank 1",
     "Each default is a single value, or a list with one value or none. One pair of brackets too many makes it a "
     "matrix.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(["1,2"])
-ds = ds.map(lambda line: tf.io.decode_csv(line, [[[0]], [[0]]]))
+ds = ds.map(lambda line: tf.io.decode_csv(line, [[0], [0]]))
)py"},
    {code::CsvScalarDefault, "Scalar defaults failed in early TensorFlow 1",
     "Shape must be rank 1 but is rank 0*DecodeCSV",
     "`decode_csv` takes plain values as defaults today. Early versions of TensorFlow 1 needed each in a list of its "
     "own, and that form works in every version.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(["a,2"])
-ds = ds.map(lambda line: tf.io.decode_csv(line, ["", 0]))
+ds = ds.map(lambda line: tf.io.decode_csv(line, [[""], [0]]))
)py"},
    {code::NotANumber, "Text cannot be read as a number",
     "could not correctly convert string|could not convert string to float|invalid literal for int()",
     "`tf.strings.to_number` takes the whole string as the number. An extension, a unit or an empty string makes it "
     "fail, and so does a fraction where an integer is asked for.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(["7.png", "8.png"])
+ds = ds.map(lambda name: tf.strings.split(name, ".")[0])
ds = ds.map(lambda name: tf.strings.to_number(name, tf.int32))
)py"},
    {code::FeatureMissing, "A record lacks a required feature",
     "is required but could not be found|Feature list*is required but could not be found",
     "A `FixedLenFeature` without a `default_value` must be in every record, under exactly that key. The diagnostic "
     "lists what the record holds.",
     R"py(
-spec = {"Label": tf.io.FixedLenFeature([], tf.int64)}
+spec = {"label": tf.io.FixedLenFeature([], tf.int64)}
ds = tf.data.TFRecordDataset("shop.tfrecord")
ds = ds.map(lambda record: tf.io.parse_single_example(record, spec))
)py"},
    {code::FeatureType, "A feature is stored with another dtype", "Data types don't match",
     "An Example holds lists of int64, of float32 or of strings, and the parser must ask for the one that was written. "
     "Cast afterwards.",
     R"py(
-spec = {"label": tf.io.FixedLenFeature([], tf.float32)}
+spec = {"label": tf.io.FixedLenFeature([], tf.int64)}
ds = tf.data.TFRecordDataset("shop.tfrecord")
ds = ds.map(lambda record: tf.io.parse_single_example(record, spec))
)py"},
    {code::FeatureLength, "A feature has another number of values than its shape",
     "Can't parse serialized Example|values != expected|Number of*values is not a multiple of stride length",
     "The shape of a `FixedLenFeature` must hold exactly the values of each record: `[]` for one, `[3]` for three. For "
     "lists whose lengths vary, use `VarLenFeature` or `RaggedFeature`.",
     R"py(
-spec = {"prices": tf.io.FixedLenFeature([], tf.float32)}
+spec = {"prices": tf.io.FixedLenFeature([3], tf.float32)}
ds = tf.data.TFRecordDataset("shop.tfrecord")
ds = ds.map(lambda record: tf.io.parse_single_example(record, spec))
)py"},
    {code::NotAnImage, "The bytes are no image",
     "Unknown image file format|Invalid JPEG data|Invalid PNG|jpeg::Uncompress failed|Unable to decode bytes as "
     "JPEG|Input is empty*Decode",
     "The decoders take the contents of a JPEG, PNG, GIF or BMP file. They may have been given the file's name, raw "
     "pixels, or a stray file that a pattern matched. A full scan lists every bad file.",
     R"py(
image = tf.zeros([4, 4, 3], tf.uint8)
-ds = tf.data.Dataset.from_tensors(tf.io.serialize_tensor(image))
+ds = tf.data.Dataset.from_tensors(tf.io.encode_png(image))
ds = ds.map(tf.io.decode_png)
)py"},
    {code::FeatureAbsent, "A feature is in none of the records", "",
     "A `VarLenFeature`, or a feature with a default, may be missing from a record, so a misspelt key raises nothing: "
     "every example gets an empty list or the default.",
     R"py(
-spec = {"price": tf.io.VarLenFeature(tf.float32)}
+spec = {"prices": tf.io.VarLenFeature(tf.float32)}
ds = tf.data.TFRecordDataset("shop.tfrecord")
ds = ds.map(lambda record: tf.io.parse_single_example(record, spec))
)py"},
    {code::BytesMisread, "A record's bytes are cut in the wrong place, or read as signed", "",
     "A slice of the right length that starts too early takes the label for the first pixel and shifts all the others. "
     "Reading pixels as int8 turns the bright ones negative. Neither raises an error.",
     R"py(
def parse(record):
    values = tf.io.decode_raw(record, tf.uint8)
-    return values[:3072], values[0]
+    return values[1:], values[0]

ds = tf.data.FixedLengthRecordDataset("images.bin", 3073).map(parse)
)py"},
    {code::HeaderMismatch, "A header is read as data, or data is dropped as a header", "",
     "TensorFlow does not look at the first line to tell what it is. With columns of text, a header becomes an "
     "example; and skipping a header that is not there loses the first example.",
     R"py(
-ds = tf.data.experimental.CsvDataset("rows.csv", ["", ""])
+ds = tf.data.experimental.CsvDataset("rows.csv", ["", ""], header=True)
)py"},
};

} // namespace

std::vector<Entry> dataEntries() {
    return {std::begin(dataTable), std::end(dataTable)};
}

} // namespace shapescope::checks
