#include "core/base/text.h"
#include "core/formats/array_file.h"
#include "core/formats/idx.h"
#include "core/formats/image_folder.h"
#include "core/pipeline/from_data/proposals.h"
#include "core/pipeline/to_code/source_arguments.h"

// Python for the sources that read arrays and folders of images.

namespace shapescope {
namespace {

constexpr std::string_view npzRows = R"py(def npz_rows(path, names=None, labels=None):
    arrays = np.load(path)
    if names is None:
        names = [name for name in arrays.files if name != labels]
    names = [names] if isinstance(names, str) else names
    data = arrays[names[0]] if len(names) == 1 else {name: arrays[name] for name in names}
    return tf.data.Dataset.from_tensor_slices(data if labels is None else (data, arrays[labels])))py";

constexpr std::string_view arrayRows = R"py(def array_rows(*paths):
    """IDX is two zero bytes, a type byte, the rank, a size for each axis, then the items, all big-endian."""
    def read(path):
        with open(path, "rb") as file:
            data = file.read()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        if data.startswith(b"\x93NUMPY"):
            return np.load(io.BytesIO(data))
        kind = {8: "u1", 9: "i1", 11: "i2", 12: "i4", 13: "f4", 14: "f8"}[data[2]]
        shape = np.frombuffer(data, ">u4", data[3], offset=4)
        return np.frombuffer(data, ">" + kind, offset=4 + 4 * data[3]).astype(kind).reshape(shape)

    arrays = tuple(read(path) for path in paths)
    return tf.data.Dataset.from_tensor_slices(arrays if len(arrays) > 1 else arrays[0]))py";

constexpr std::string_view idxRows = R"py(def idx_rows(*files):
    """IDX is four bytes, a size for each axis, then the items, all big-endian."""
    def rows(path, dtype, shape, row_bytes, compression):
        records = tf.data.FixedLengthRecordDataset(path, row_bytes, 8 + 4 * len(shape), compression_type=compression)
        return records.map(lambda record: tf.reshape(tf.io.decode_raw(record, dtype, little_endian=False), shape))

    datasets = tuple([rows(*file) for file in files])
    return tf.data.Dataset.zip(datasets) if len(datasets) > 1 else datasets[0])py";

constexpr std::string_view imageFiles = R"py(def picture_files(path, class_names=None):
    def images(folder, files):
        endings = (".bmp", ".gif", ".jpeg", ".jpg", ".png")
        names = [file for file in sorted(files) if file.lower().endswith(endings) and file[0] != "."]
        return [os.path.join(folder, name) for name in names]

    if class_names is None:
        return tf.data.Dataset.from_tensor_slices(images(path, os.listdir(path)))
    paths, labels = [], []
    for label, name in enumerate(class_names):
        for folder, _, files in sorted(os.walk(os.path.join(path, name))):
            if "/." not in folder[len(path):]:
                paths += images(folder, files)
        labels += [label] * (len(paths) - len(labels))
    return tf.data.Dataset.from_tensor_slices((paths, tf.constant(labels, tf.int64))))py";

constexpr std::string_view imagesInFolders = R"py(def images_in_folders(path, labels):
    """`labels` has the label of each folder with images. Links lead to some of them."""
    endings = (".bmp", ".gif", ".jpeg", ".jpg", ".png")
    files = [(folder, name) for folder in labels for name in sorted(os.listdir(os.path.join(path, folder)))
             if name.lower().endswith(endings) and name[0] != "."]
    paths = [os.path.join(path, folder, name) for folder, name in files]
    numbers = [labels[folder] for folder, _ in files]
    return tf.data.Dataset.from_tensor_slices((paths, tf.constant(numbers, tf.int64))))py";

/// The arguments of idx_rows for the file that a parameter names; nothing unless it is there, and is IDX.
std::optional<std::string> idxFileCode(const SourceArguments& arguments, const char* parameter,
                                       const std::string& code) try {
    const std::string path = arguments.onDisk(arguments.text(parameter));
    ByteReader reader = StoredFile{path}.open();
    ArrayLayout row = readIdxHeader(reader);
    row.shape = row.shape.slice(1);
    return fmt::format("({}, tf.{}, {}, {}, {})", code, nameOf(row.dtype), row.shape.text(), row.byteSize(),
                       pythonQuoted(nameOf(compressionOf(path))));
} catch (const Error&) {
    return std::nullopt;
}

/// Python for the label of each folder; nothing unless a link within a class leads to one, since os.walk either follows
/// none or follows a loop round and round.
std::optional<std::string> linkedFoldersCode(const std::filesystem::path& root, const ImageFolder& found) {
    std::vector<std::string> entries;
    std::filesystem::path last;
    bool hasLinks = false;
    for (std::size_t i = 0; i < found.labels.size(); ++i) {
        const std::filesystem::path folder = std::filesystem::path(found.images[i]).parent_path();
        if (folder == std::exchange(last, folder))
            continue;
        entries.push_back(fmt::format("{}: {}", pythonQuoted(folder.string()), found.labels[i]));
        std::error_code ignored;
        for (std::filesystem::path inner = folder; inner.has_parent_path(); inner = inner.parent_path())
            hasLinks |= std::filesystem::is_symlink(root / inner, ignored);
    }
    return hasLinks ? std::optional("{" + joined(entries) + "}") : std::nullopt;
}

/// Python for the names of the arrays that `arrays` reads from a .npz by default; nothing if the file is not there.
std::optional<std::string> npzNamesCode(const SourceArguments& arguments) try {
    std::vector<std::string> names;
    for (const StoredArray& array : arraysIn(arguments.onDisk(arguments.text("path"))).arrays)
        if (array.name() != arguments.text("labels"))
            names.push_back(array.name());
    return proposals::listCode(names);
} catch (const Error&) {
    return std::nullopt;
}

} // namespace

SourceCode arraysCode(const Pipeline& pipeline, const Stage& stage) {
    const SourceArguments arguments(pipeline, stage);
    const std::string path = lowered(arguments.text("path")), labels = lowered(arguments.text("labels"));
    SourceCode code{.arguments = {codeOf(pipeline, stage, "path")}};
    if (path.ends_with(".npz")) {
        code.helper = npzRows;
        passOn(pipeline, stage, {"names", "labels"}, code);
        if (const auto names = stage.arguments.find("names") ? std::nullopt : npzNamesCode(arguments))
            code.arguments.push_back("names=" + *names);
        return code;
    }
    if (!labels.empty())
        code.arguments.push_back(codeOf(pipeline, stage, "labels"));
    std::vector<std::string> idxFiles;
    for (std::size_t i = 0; i < code.arguments.size(); ++i)
        if (const auto file = idxFileCode(arguments, i == 0 ? "path" : "labels", code.arguments[i]))
            idxFiles.push_back(*file);
    if (idxFiles.size() == code.arguments.size())
        return {{}, std::string(idxRows), idxFiles};
    if (!path.ends_with(".npy") || !(labels.empty() || labels.ends_with(".npy")))
        return {{"gzip", "io"}, std::string(arrayRows), code.arguments};
    const std::string loaded = "np.load(" + joined(code.arguments, "), np.load(") + ")";
    return {.arguments = {
                fmt::format("tf.data.Dataset.from_tensor_slices({})", labels.empty() ? loaded : "(" + loaded + ")")}};
}

SourceCode imageFilesCode(const Pipeline& pipeline, const Stage& stage) {
    const SourceArguments arguments(pipeline, stage);
    const bool allFormats = arguments["all_formats"].equals(true);
    const auto withEndings = [&](std::string_view helper) {
        std::string text(helper);
        return allFormats ? text.insert(text.find(R"(".png")") + 6, R"(, ".tif", ".tiff", ".webp")") : text;
    };
    SourceCode code{{"os"}, withEndings(imageFiles), {codeOf(pipeline, stage, "path")}};
    try {
        const std::string root = arguments.onDisk(arguments.text("path"));
        const ImageFolder found = ImageFolder::find(root, {}, allFormats);
        if (const std::optional<std::string> linked = linkedFoldersCode(root, found))
            return {{"os"}, withEndings(imagesInFolders), {code.arguments[0], *linked}};
        if (!found.classNames.empty())
            code.arguments.push_back(proposals::listCode(found.classNames));
    } catch (const Error&) {
        // The data may be on the machine where the script runs.
        code.arguments.push_back(fmt::format("sorted(os.listdir({}))", code.arguments[0]));
    }
    return code;
}

} // namespace shapescope
