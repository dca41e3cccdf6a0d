#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/image.h"
#include "core/inspect/writers/writers.h"
#include "core/ops/array/strided.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

// The formats for images with labels: a folder for each class, and CIFAR's binary records.

namespace shapescope::writers {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view imagePrefix = "example-";

bool hasRole(const Column& column, Meaning::Role role) {
    return column.type.meaning && column.type.meaning->role == role;
}

/// Which columns are the image and its labels.
struct Roles {
    Roles(const Columns& columns, std::string_view format) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const TensorType& type = columns[i].type;
            const bool isImage = type.isDense() && isReal(type.dtype) &&
                                 (type.rank() == 2 || type.rank() == 3 || (type.rank() < 0 && !image));
            const bool isLabel = type.isDense() && (type.rank() <= 0 || type.shape.count() == 1 ||
                                                    (type.rank() == 1 && hasRole(columns[i], Meaning::Role::Label)));
            if (isImage && !image && !hasRole(columns[i], Meaning::Role::Label))
                image = i;
            else if (isLabel)
                labels.push_back(i);
            else
                throw Error(code::WriteFailed, "{} holds an image and labels, but {} is {}", format, columns[i].name,
                            type.text())
                    .helping("Keep one image and its label with a map, or write .npz or .tfrecord");
        }
        if (!image)
            throw Error(code::WriteFailed, "{} needs images, and these elements have none", format)
                .helping("Give the output a name that ends in .npz, .tfrecord, .csv or .jsonl");
    }

    std::optional<std::size_t> image;
    std::vector<std::size_t> labels;
};

/// uint8 [height, width, channels], from any numbers that are bytes in all but their dtype.
Tensor pixelsOf(const Tensor& given) {
    const Tensor image = given.rank() == 2 ? given.reshaped(given.shape() + Shape{1}) : given;
    if (image.rank() != 3 || image.size() == 0 || image.dim(2) > 4)
        throw Error(code::WriteFailed, "An image is [height, width, 1 to 4 channels], but this one is {}",
                    given.shape().text());
    Tensor pixels = castTo(image, DType::UInt8);
    for (Index i = 0; image.dtype() != DType::UInt8 && i < image.size(); ++i)
        if (pixels.realAt(i) != image.realAt(i))
            throw Error(code::WriteFailed, "A pixel is a whole number from 0 to 255, but this image holds {}",
                        itemText(image, i))
                .helping("Convert it first: tf.image.convert_image_dtype for values from 0 to 1, tf.saturate_cast for "
                         "values up to 255");
    return pixels;
}

/// A number, or the position of the one in a one-hot row.
Index classOf(const Tensor& label) {
    const bool isNumber = label.dtype() != DType::String;
    if (isNumber && label.size() == 1 && static_cast<double>(label.integerAt()) == label.realAt())
        return label.integerAt();
    if (const auto hot = isNumber && label.size() > 1 ? array::truePositions(label) : std::vector<Index>();
        hot.size() == 1 && label.realAt(hot[0]) == 1)
        return hot[0];
    throw Error(code::WriteFailed, "A class is a whole number or a one-hot row, but this label is {}",
                valuesText(label))
        .helping("Make it one first, with tf.argmax for a row or tf.cast(x, tf.int64), or write .npz or .tfrecord");
}

/// Any text as the name of one folder, and no two texts as the same.
std::string folderName(std::string_view text) {
    std::string name;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        name += byte < ' ' || c == '/' || c == '%' || (c == '.' && name.empty()) ? fmt::format("%{:02X}", byte)
                                                                                 : std::string(1, c);
    }
    return name.empty() ? "%" : name;
}

/// Only what an earlier export wrote is ever replaced.
void requireReplaceable(const fs::path& folder) {
    const auto isOurs = [](const fs::directory_entry& entry) {
        return !entry.is_symlink() &&
               (entry.is_directory() ||
                (entry.path().filename().string().starts_with(imagePrefix) && entry.path().extension() == ".png"));
    };
    if (fs::exists(folder) &&
        (!fs::is_directory(folder) || !std::all_of(fs::recursive_directory_iterator(folder), {}, isOurs)))
        throw Error(code::WriteFailed, "{} is there already, and is not the result of an earlier export",
                    folder.string())
            .helping("Name a new folder");
}

fs::filesystem_error lastFailure() {
    return {"", std::error_code(errno, std::generic_category())};
}

class ImageFolder : public Writer {
public:
    ImageFolder(const std::string& path, const Columns& columns)
        : m_roles(columns, "A folder of images"),
          m_target((fs::weakly_canonical(fs::absolute(path)) / "").parent_path()) {
        if (m_roles.labels.size() > 1)
            throw Error(code::WriteFailed, "Images are sorted by one label, but there are {} and {}",
                        columns[m_roles.labels[0]].name, columns[m_roles.labels[1]].name)
                .helping("Keep one of them with a map");
        if (const auto& meaning = columns[m_roles.labels.empty() ? 0 : m_roles.labels[0]].type.meaning)
            m_classNames = meaning->classNames;
        requireReplaceable(m_target);
        std::string work = m_target.string() + ".partial-XXXXXX";
        if (!mkdtemp(work.data()))
            throw lastFailure();
        m_work = work;
        fs::create_directory(m_work / "new");
    }
    ImageFolder(const ImageFolder&) = delete;
    ImageFolder& operator=(const ImageFolder&) = delete;
    ~ImageFolder() override {
        std::error_code ignored;
        if (!fs::exists(m_target, ignored))
            fs::rename(m_work / "earlier", m_target, ignored);
        fs::remove_all(m_work, ignored);
    }

    void add(std::span<const Tensor> example) override {
        const fs::path folder =
            m_work / "new" / (m_roles.labels.empty() ? "" : folderName(className(example[m_roles.labels[0]])));
        fs::create_directory(folder);
        std::ofstream file(folder / fmt::format("{}{:07}.png", imagePrefix, m_count++), std::ios::binary);
        if (!(file << encodePng(pixelsOf(example[*m_roles.image]))).flush())
            throw lastFailure();
    }
    void commit() override {
        requireReplaceable(m_target);
        // One step, which a kill cannot cut in two. It needs an earlier folder, and network file systems refuse it.
        if (renameat2(AT_FDCWD, (m_work / "new").c_str(), AT_FDCWD, m_target.c_str(), RENAME_EXCHANGE) == 0)
            return;
        if (fs::exists(m_target))
            fs::rename(m_target, m_work / "earlier");
        fs::rename(m_work / "new", m_target);
    }

private:
    std::string className(const Tensor& label) const {
        if (label.dtype() == DType::String && label.size() == 1)
            return std::string(label.stringAt());
        const Index number = classOf(label);
        return m_classNames && number >= 0 && number < std::ssize(*m_classNames) ? (*m_classNames)[number]
                                                                                 : std::to_string(number);
    }

    Roles m_roles;
    fs::path m_target;
    fs::path m_work;
    ClassNames m_classNames;
    Index m_count = 0;
};

class CifarFileWriter : public Writer {
public:
    CifarFileWriter(const std::string& path, const Columns& columns) : m_roles(columns, "A CIFAR file"), m_file(path) {
        if (m_roles.labels.empty() || m_roles.labels.size() > 2)
            throw Error(code::WriteFailed, "A CIFAR record has one label or two, but these elements have {}",
                        m_roles.labels.size());
        std::stable_partition(m_roles.labels.begin(), m_roles.labels.end(),
                              [&](std::size_t i) { return columns[i].name.find("coarse") != std::string::npos; });
    }

    void add(std::span<const Tensor> example) override {
        const Tensor pixels = pixelsOf(example[*m_roles.image]);
        if (pixels.shape() != Shape{32, 32, 3})
            throw Error(code::WriteFailed, "A CIFAR image is [32, 32, 3], but this one is {}", pixels.shape().text());
        for (const std::size_t i : m_roles.labels) {
            const Index label = classOf(example[i]);
            if (label < 0 || label > 255)
                throw Error(code::WriteFailed, "A CIFAR label is one byte, which cannot hold {}", label);
            m_file.write(std::string(1, static_cast<char>(label)));
        }
        m_file.write(array::transposed(pixels, {2, 0, 1}).bytes().view());
    }
    void commit() override { m_file.commit(); }

private:
    Roles m_roles;
    AtomicFile m_file;
};

} // namespace

WriterPtr imageFolderWriter(const std::string& path, const Columns& columns) {
    return std::make_unique<ImageFolder>(path, columns);
}

WriterPtr cifarWriter(const std::string& path, const Columns& columns) {
    return std::make_unique<CifarFileWriter>(path, columns);
}

} // namespace shapescope::writers
