#include "core/pipeline/to_code/python_sources.h"

#include "core/base/text.h"
#include "core/formats/cifar.h"
#include "core/pipeline/to_code/code_text.h"
#include "core/pipeline/to_code/source_arguments.h"
#include "core/trace/convert.h"

#include <algorithm>

namespace shapescope {
namespace {

constexpr std::string_view cifarRecords = R"py(def cifar_records(files, label_bytes, label_at, compression=None):
    """A record is its label bytes, then a red, a green and a blue plane of 32 by 32."""
    def parse(record):
        values = tf.io.decode_raw(record, tf.uint8)
        image = tf.transpose(tf.reshape(values[label_bytes:], [3, 32, 32]), [1, 2, 0])
        return image, tf.cast(values[label_at], tf.int64)

    records = tf.data.FixedLengthRecordDataset(files, label_bytes + 3072, compression_type=compression)
    return records.map(parse))py";

constexpr std::string_view cifarPickles = R"py(def cifar_pickles(files, label_key):
    batches = [pickle.load(file, encoding="latin1") for file in files]
    planes = np.concatenate([batch["data"] for batch in batches]).reshape(-1, 3, 32, 32)
    labels = np.concatenate([batch[label_key] for batch in batches]).astype(np.int64)
    return tf.data.Dataset.from_tensor_slices((planes.transpose(0, 2, 3, 1), labels)))py";

constexpr std::string_view arrayBatches = R"py(def array_batches(
    x, y=None, sample_weight=None, batch_size=None, shuffle=False, validation_split=0, subset="training",
    one_batch=False, steps=None
):
    """The batches that Keras makes of arrays."""
    def tensors(data):
        if isinstance(data, dict):
            return {key: tensors(item) for key, item in data.items()}
        if isinstance(data, (list, tuple)) and getattr(data[0], "shape", ()) != ():
            return tuple(tensors(item) for item in data)
        data = data if tf.is_tensor(data) else tf.convert_to_tensor(data)
        return tf.cast(data, tf.float32) if data.dtype.is_floating else data

    data = tuple(tensors(part) for part in (x, y, sample_weight) if part is not None)
    data = data[0] if y is None and not isinstance(data[0], tuple) else data
    if one_batch:
        return tf.data.Dataset.from_tensors(data)
    rows = tf.data.Dataset.from_tensor_slices(data)
    kept = int(len(rows) * (1 - (validation_split or 0)))
    rows = rows.skip(kept) if subset == "validation" else rows.take(kept)
    rows = rows.shuffle(len(rows)) if shuffle else rows
    size = batch_size or (-(-len(rows) // steps) if steps else 32)
    return rows.batch(size, drop_remainder=len(rows) % size == 0))py";

constexpr std::string_view cifarMembers = R"py(def cifar_members(files, label_bytes, label_at):
    """A record is its label bytes, then a red, a green and a blue plane of 32 by 32."""
    records = np.concatenate([np.frombuffer(file.read(), np.uint8) for file in files]).reshape(-1, label_bytes + 3072)
    images = records[:, label_bytes:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return tf.data.Dataset.from_tensor_slices((images, records[:, label_at].astype(np.int64))))py";

constexpr std::string_view drawnSample = R"py(def drawn_sample(name):
    """Shapescope draws these images itself, and saves them beside this script."""
    arrays = np.load(os.path.join(os.path.dirname(os.path.abspath(__file__)), name))
    return tf.data.Dataset.from_tensor_slices((arrays["image"], arrays["label"])))py";

constexpr std::string_view loadPictures = R"py(def load_pictures(paths):
    """TensorFlow decodes neither WebP nor TIFF, so Pillow does."""
    from PIL import Image

    def pixels(encoded):
        image = Image.open(io.BytesIO(encoded))
        if image.mode.startswith("I;16"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return np.asarray(image.convert("RGB"))

    def load(path, *rest):
        encoded = tf.io.read_file(path)
        if tf.reduce_any(tf.equal(tf.strings.substr(encoded, 0, 2), [b"RI", b"II", b"MM"])):
            image = tf.numpy_function(pixels, [encoded], tf.uint8)
        else:
            image = tf.io.decode_image(encoded, channels=3, expand_animations=False)
        image = tf.ensure_shape(image, [None, None, 3])
        return (image, *rest) if rest else image

    return paths.map(load))py";

SourceCode cifarCode(const Pipeline& pipeline, const Stage& stage) {
    const SourceArguments arguments(pipeline, stage);
    const std::string written = arguments.text("path");
    const std::string path = arguments.onDisk(written);
    const bool isCoarse = arguments.text("label") == "coarse";
    std::vector<CifarFile> files;
    try {
        files = findCifar(path, arguments.text("split")).files;
    } catch (const Error&) {
        // The data may be on the machine where the script runs, so its name has to tell.
        files = {{.stored = {path}, .labelBytes = isCoarse || written.find("100") != std::string::npos ? 2 : 1}};
    }
    const CifarFile& first = files.front();
    const bool isMember = !first.stored.member.empty();
    const bool isZip = lowered(path).ends_with(".zip"), isGzip = lowered(first.stored.name()).ends_with(".gz");
    const std::string whole = codeOf(pipeline, stage, "path");
    std::vector<std::string> items;
    for (const CifarFile& file : files) {
        const std::string name =
            file.stored.path == path ? whole : pythonQuoted(written + file.stored.path.substr(path.size()));
        const std::string member = pythonQuoted(file.stored.member);
        items.push_back(isMember && isZip ? fmt::format("zipfile.ZipFile({}).open({})", whole, member)
                        : isMember        ? fmt::format("tarfile.open({}).extractfile({})", whole, member)
                        : first.isPickled ? fmt::format("{}open({}, \"rb\")", isGzip ? "gzip." : "", name)
                                          : name);
    }
    SourceCode code{.arguments = {"[" + joined(items) + "]"}};
    if (isMember || (isGzip && first.isPickled))
        code.imports.emplace_back(!isMember ? "gzip" : isZip ? "zipfile" : "tarfile");
    if (first.isPickled) {
        code.imports.emplace_back("pickle");
        code.arguments.push_back(pythonQuoted(first.labelBytes == 1 ? "labels"
                                              : isCoarse            ? "coarse_labels"
                                                                    : "fine_labels"));
    } else {
        code.arguments.push_back(fmt::format("label_bytes={}", first.labelBytes));
        code.arguments.push_back(fmt::format("label_at={}", isCoarse ? 0 : first.labelBytes - 1));
        if (isGzip && !isMember)
            code.arguments.emplace_back("compression=\"GZIP\"");
    }
    code.helper = first.isPickled ? cifarPickles : isMember ? cifarMembers : cifarRecords;
    return code;
}

} // namespace

Pipeline withStageAlone(Pipeline pipeline, Stage stage) {
    stage.inputs = {};
    pipeline.stages = {std::move(stage)};
    pipeline.output.clear();
    return pipeline;
}

std::string sampleFileName(const Pipeline& pipeline, const Stage& stage) {
    return SourceArguments(pipeline, stage).text("label") == "coarse" ? "drawn_sample_coarse.npz" : "drawn_sample.npz";
}

SourceCode ownSourceCode(const Pipeline& pipeline, const Stage& stage) {
    if (stage.op == "cifar")
        return cifarCode(pipeline, stage);
    if (stage.op == "arrays")
        return arraysCode(pipeline, stage);
    if (stage.op == "picture_files")
        return imageFilesCode(pipeline, stage);
    if (stage.op == "load_pictures")
        return {{"io"}, std::string(loadPictures)};
    if (stage.op == "table")
        return tableCode(pipeline, stage);
    if (stage.op == "sample")
        return {{"os"}, std::string(drawnSample), {pythonQuoted(sampleFileName(pipeline, stage))}};
    if (stage.op == "keras_arrays") {
        SourceCode code{{}, std::string(arrayBatches), {codeOf(pipeline, stage, "x")}};
        passOn(pipeline, stage,
               {"y", "sample_weight", "batch_size", "shuffle", "validation_split", "subset", "one_batch", "steps"},
               code);
        return code;
    }
    if (stage.op.starts_with("keras_"))
        throw Error(code::Unsupported, "The stage {} cannot be written as tf.data code", stage.op);
    return {.arguments = {codeOf(pipeline, stage, "value")}};
}

} // namespace shapescope
