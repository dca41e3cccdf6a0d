#include "core/formats/listing.h"
#include "core/ops/common/shape_only.h"
#include "core/ops/keras/feeding/stage_calls.h"
#include "core/ops/python/support.h"
#include "core/stages/keras/image_flows.h"
#include "core/stages/keras/image_preparation.h"
#include "core/stages/keras/keras_sources.h"
#include "core/stages/sources/file_source.h"
#include "core/stages/sources/sources.h"
#include "core/trace/needs_opaque.h"

#include <filesystem>

// The flows of an ImageDataGenerator that read files.

namespace shapescope::sources {
namespace {

constexpr std::string_view flowEndings[] = {".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff"};

class FileFlow {
public:
    explicit FileFlow(Call& call) : m_call(call), m_preparation(call) {
        for (const char* parameter : {"target_size", "color_mode", "class_mode", "subset"})
            if (const Value* opaque = call[parameter].findOpaque())
                throw NeedsOpaque(*opaque);
        m_size = call.integers("target_size");
        if (m_size.size() != 2 || std::ranges::min(m_size) < 1)
            throw Error(code::InvalidArgument, "target_size needs a height and a width, but is {}",
                        call["target_size"].repr())
                .helping("color_mode gives the number of channels")
                .blaming(valueOf("target_size"));
        const std::string colours = choiceOf(call, "color_mode", {"rgb", "grayscale", "rgba"});
        m_channels = colours == "rgb" ? 3 : colours == "rgba" ? 4 : 1;
        if (call.has("classes") && !call["classes"].findOpaque())
            for (const Value& name : python::itemsOf(call, call["classes"]))
                m_classNames.push_back(name.isText() ? name.text() : name.repr());
    }

    Value fromDirectory() {
        readMode({"categorical", "binary", "sparse", "input"});
        if (m_call["directory"].findOpaque() || m_call["classes"].findOpaque() ||
            (m_call["directory"].hasSymbol() && !m_call["directory"].symbol().isConstant()))
            return withoutFiles("The folder is not known, so only shapes are shown");
        const std::filesystem::path directory = python::pythonText(m_call, m_call["directory"]);
        const Environment& environment = m_call.environment();
        if (std::error_code failure; !std::filesystem::is_directory(environment.locate(directory.string()), failure))
            return withoutFiles(
                fmt::format("The folder {} is not there, so only shapes are shown", excerpt(directory.string())));
        if (m_classNames.empty())
            m_classNames = subfoldersOf(environment.resolve(directory.string()));
        FileSource source{.step = m_call.step(), .parameter = "directory", .unit = RecordPlace::Unit::File};
        std::vector<std::int32_t> labels;
        Values names;
        for (std::int32_t label = 0; label < std::ssize(m_classNames); ++label) {
            const std::string folder = environment.resolve((directory / m_classNames[label]).string());
            std::error_code failure;
            std::vector<std::string> files = std::filesystem::is_directory(folder, failure)
                                                 ? filesBelow(folder, m_call.flag("follow_links"), environment.cancel)
                                                 : std::vector<std::string>();
            std::erase_if(files, [](const std::string& file) { return !hasEnding(file, flowEndings); });
            for (auto [i, end] = m_preparation.subsetOf(std::ssize(files)); i < end; ++i) {
                const std::filesystem::path name = std::filesystem::path(m_classNames[label]) / files[i];
                names.emplace_back(name.string());
                source.names.push_back(directory / name);
                labels.push_back(label);
            }
        }
        if (labels.empty()) {
            warnOfData(m_call,
                       Error(code::FileMissing, "No images are found in the folders of {}", excerpt(directory.string()))
                           .helping("It needs one folder for each class, and a subset needs a validation_split"));
            m_classNames.clear();
            return withoutFiles("No images are found, so only shapes are shown");
        }
        source.open = [labels](const SourceFile& file) {
            return std::make_unique<SingleRecord>(
                std::vector{Tensor::string(file.name), Tensor::scalar(labels[file.index])});
        };
        const Value files =
            emitSource(m_call, {listedType(), Cardinality::exactly(std::ssize(labels))}, std::move(source));
        return described(files, m_call.constant(Tensor::vector(labels)), Value::list(std::move(names)));
    }

    Value fromTable() {
        readMode({"categorical", "binary", "sparse", "input", "raw", "other", "multi_output"});
        if (m_call.has("weight_col") || (isAmong(m_mode, "raw other multi_output") && m_call["y_col"].findOpaque()))
            throw unsupported("A flow with a column of weights, or with columns that are not known");
        if (m_call["y_col"].isSequence() && isAmong(m_mode, "raw other multi_output"))
            m_columns = std::ssize(m_call["y_col"].items());
        return withoutFiles("The table is not read, so only shapes are shown");
    }

private:
    void readMode(const std::vector<std::string>& choices) {
        m_mode = m_call.has("class_mode") ? choiceOf(m_call, "class_mode", choices) : "";
    }

    static ElementType listedType() {
        return ElementType::tuple(std::vector<TensorType>{{DType::String, {}}, {DType::Int32, {}}});
    }

    Value withoutFiles(const std::string& why) {
        const Value files = emitUnreadable(m_call, listedType(), Finding::Kind::Note, Error(code::NeedsInput, why));
        const Value classes =
            keras::arrayWithoutValues(m_call, {DType::Int32, {Dim::unknown("It is the number of images")}}, why);
        return described(files, classes.symbol(), Opaque{m_call.site().span, why});
    }

    Symbol decoded(const Value& path) const {
        const std::string method = m_call["interpolation"].isText() ? m_call.text("interpolation") : "";
        Value image = m_call.use("tf.io.decode_image",
                                 {m_call.use("tf.io.read_file", {path}), m_channels, {"expand_animations", false}});
        const bool crops = m_call.op().stage->op.ends_with("directory") && !m_call["keep_aspect_ratio"].equals(false);
        if (crops || !isAmong(method, "nearest bilinear bicubic lanczos"))
            image = emitShapeOnly(m_call, {image.symbol()}, {DType::Float32, {m_size[0], m_size[1], m_channels}});
        else if (method == "nearest")
            image = m_call.use("tf.image.resize", {image, Value::list(m_size), method});
        else
            image = m_call.use(
                "tf.clip_by_value",
                {m_call.use("tf.round", {m_call.use("tf.image.resize", {image,
                                                                        Value::list(m_size),
                                                                        method == "lanczos" ? "lanczos3" : method,
                                                                        {"antialias", true}})}),
                 0.0, 255.0});
        image = m_call.use("tf.cast", {image, DType::Float32});
        StaticShape shape{m_size[0], m_size[1], m_channels};
        if (m_preparation.hasChannelsFirst()) {
            image = m_call.use("tf.transpose", {image, Value::list(std::vector<Index>{2, 0, 1})});
            shape = {m_channels, m_size[0], m_size[1]};
        }
        const Symbol pixels = image.symbol().withType(asImage(m_call.stamped({DType::Float32, shape})));
        defineValue(m_call, OpKind::DecodeImage, pixels, {});
        return pixels;
    }

    Symbol labelFor(const Value& number) const {
        const Dim classes =
            m_classNames.empty() ? Dim::unknown("It is the number of classes", 1) : Dim(std::ssize(m_classNames));
        const StaticShape shape = m_mode == "categorical"                 ? StaticShape{classes}
                                  : m_columns && m_mode != "multi_output" ? StaticShape{*m_columns}
                                                                          : StaticShape();
        const TensorType type = m_call.stamped({DType::Float32, shape});
        const Symbol label = m_mode == "categorical" && classes.known()
                                 ? m_call.apply("tf.one_hot", {number, classes.size})
                             : shape.rank() == 0 ? m_call.apply("tf.cast", {number, DType::Float32})
                                                 : emitShapeOnly(m_call, {number.symbol()}, type);
        return label.withType(isAmong(m_mode, "raw other multi_output") ? type : asLabel(type, m_classNames));
    }

    Value described(const Value& files, const Symbol& classes, const Value& names) {
        const Index labelCount = m_mode.empty() ? 0 : m_mode == "multi_output" ? m_columns.value_or(1) : 1;
        Structure structure = labelCount == 0 ? Structure() : Structure::flatTuple(2);
        if (m_mode == "multi_output" && labelCount > 0)
            structure.items[1] = Structure::flatTuple(static_cast<int>(labelCount));
        const Value batches = sequenceBatches(m_call, files, structure, [&](const Values& file) {
            Values components{m_preparation.prepared(decoded(file[0]))};
            for (Index i = 0; i < labelCount; ++i)
                components.push_back(m_mode == "input" ? components[0] : labelFor(file[1]));
            return components;
        });
        defineValue(m_call, OpKind::Load, classes, {});
        DictEntries numbers;
        for (const std::string& name : m_classNames)
            numbers.emplace_back(name, Index{std::ssize(numbers)});
        const Value count = names.isSequence() ? Value(Index{std::ssize(names.items())}) : names;
        const Value shape = m_preparation.hasChannelsFirst() ? Value::tuple({m_channels, m_size[0], m_size[1]})
                                                             : Value::tuple({m_size[0], m_size[1], m_channels});
        const Value labels = isAmong(m_mode, "raw other multi_output") ? names : Value::array(classes);
        return Value::list(
            Values{batches, Fields::make("Attributes",
                                         {{"classes", labels},
                                          {"labels", labels},
                                          {"class_indices", numbers.empty() ? names : Value::dict(numbers)},
                                          {"num_classes", numbers.empty() ? names : Value(Index{std::ssize(numbers)})},
                                          {"samples", count},
                                          {"n", count},
                                          {"filenames", names},
                                          {"image_shape", shape}})});
    }

    Call& m_call;
    ImagePreparation m_preparation;
    std::vector<Index> m_size;
    Index m_channels = 3;
    /// Empty for None.
    std::string m_mode;
    std::vector<std::string> m_classNames;
    /// Of labels that are several columns of a table.
    std::optional<Index> m_columns;
};

} // namespace

Value traceDirectoryFlow(Call& call) {
    return FileFlow(call).fromDirectory();
}

Value traceTableFlow(Call& call) {
    return FileFlow(call).fromTable();
}

} // namespace shapescope::sources
