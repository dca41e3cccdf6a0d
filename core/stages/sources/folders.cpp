#include "core/base/text.h"
#include "core/formats/listing.h"
#include "core/stages/sources/file_source.h"
#include "core/stages/sources/labelled_files.h"
#include "core/stages/sources/sources.h"
#include "core/stages/support.h"
#include "core/trace/definer.h"

// Keras's datasets from a folder for each class.

namespace shapescope::sources {
namespace {

enum class LabelMode { None, Integer, OneHot, Binary };

/// What differs between images, texts and sounds.
struct Content {
    std::span<const std::string_view> endings;
    std::string_view noun;
    /// From the bytes of a file.
    std::function<Symbol(const Value&)> decode;
    std::string_view batching = "Dataset.batch";
};

/// The function that is mapped over paths and their labels.
class Loader : public PythonObject {
public:
    Loader(Call& call, const Content& content) : m_call(call), m_content(content) {}

    std::string typeName() const override { return "function"; }
    std::optional<Value> call(Interpreter&, const Arguments& arguments, const CallSite&) override {
        const Value loaded = m_content.decode(m_call.use("tf.io.read_file", {arguments[0].value}));
        return arguments.size() == 1 ? loaded : Value::tuple({loaded, arguments[1].value});
    }

private:
    Call& m_call;
    const Content& m_content;
};

LabelMode labelMode(const Call& call) {
    if (!call.has("label_mode"))
        return LabelMode::None;
    const std::string mode = choiceOf(call, "label_mode", {"int", "categorical", "binary"});
    return !call.has("labels") ? LabelMode::None
           : mode == "int"     ? LabelMode::Integer
           : mode == "binary"  ? LabelMode::Binary
                               : LabelMode::OneHot;
}

Tensor labelOf(LabelMode mode, Index label, Index classes) {
    if (mode == LabelMode::Integer)
        return Tensor::scalar(static_cast<std::int32_t>(label));
    if (mode == LabelMode::Binary)
        return Tensor::vector<float>({static_cast<float>(label)});
    Tensor hot = Tensor::zeros(DType::Float32, {classes});
    if (label >= 0 && label < classes)
        hot.mutableData<float>()[label] = 1;
    return hot;
}

/// Without the folder, the number of classes is not known.
ElementType pathType(LabelMode mode, const std::vector<std::string>& classNames) {
    const TensorType path{DType::String, {}};
    const Dim classes = classNames.empty() ? Dim::unknown("It is the number of folders") : Dim(std::ssize(classNames));
    const TensorType label = mode == LabelMode::Integer
                                 ? TensorType{DType::Int32, {}}
                                 : TensorType{DType::Float32, {mode == LabelMode::Binary ? Dim(1) : classes}};
    return mode == LabelMode::None ? ElementType::single(path) : ElementType::tuple({path, asLabel(label, classNames)});
}

Value loaded(Call& call, const Content& content, Value paths, bool shuffles) {
    const bool isBatched = call.has("batch_size");
    if (shuffles)
        paths = call.use(
            "Dataset.shuffle",
            {paths, isBatched ? std::clamp<Index>(call.integer("batch_size"), 1, 1 << 24) * 8 : 1024, call["seed"]});
    const Value examples = call.use("Dataset.map", {paths, Value::object(std::make_shared<Loader>(call, content))});
    return isBatched ? call.use(content.batching, {examples, call["batch_size"]}) : examples;
}

Value emitFiles(Call& call, const Content& content, LabelledFiles files, bool shuffles) {
    const LabelMode mode = labelMode(call);
    const ElementType element = pathType(mode, files.classNames);
    if (files.entries.empty())
        throw Error(code::FileMissing, "No {} are found{}", content.noun, call.has("subset") ? " for this subset" : "")
            .blaming(valueOf(call.has("subset") ? "validation_split" : "directory"))
            .helping(
                "The folder must hold one folder for each class; for files that lie in it directly, pass labels=None");
    FileSource source{.step = call.step(), .parameter = "directory", .unit = RecordPlace::Unit::File};
    std::vector<Index> labels;
    for (LabelledFiles::Entry& entry : files.entries) {
        source.names.push_back(std::move(entry.path));
        labels.push_back(entry.label);
    }
    source.open = [labels, mode, classes = std::ssize(files.classNames)](const SourceFile& file) {
        std::vector<Tensor> components{Tensor::string(file.name)};
        if (mode != LabelMode::None)
            components.push_back(labelOf(mode, labels[file.index], classes));
        return std::make_unique<SingleRecord>(std::move(components));
    };
    return loaded(call, content,
                  emitSource(call, {element, Cardinality::exactly(std::ssize(labels))}, std::move(source)), shuffles);
}

/// The share of the files that is kept for validation; 0 for none.
double validationShare(const Call& call) {
    const double share = call.has("validation_split") ? call.real("validation_split") : 0;
    if (share < 0 || share >= 1)
        throw Error(code::InvalidArgument, "validation_split must lie between 0 and 1, but is {}", share)
            .blaming(valueOf("validation_split"));
    if ((share > 0) != call.has("subset"))
        throw Error(code::InvalidArgument, "validation_split and subset must be given together")
            .blaming(valueOf(share > 0 ? "validation_split" : "subset"));
    if (share > 0 && call.flag("shuffle") && !call.has("seed"))
        throw Error(code::InvalidArgument, "A shuffled validation_split needs a seed, or the subsets would overlap")
            .blaming(valueOf("validation_split"));
    return share;
}

Value fromFolder(Call& call, const Content& content) {
    const LabelMode mode = labelMode(call);
    const double share = validationShare(call);
    const std::string subset = share > 0 ? choiceOf(call, "subset", {"training", "validation", "both"}) : "";
    if (call.text("format") != "tf")
        throw unsupported("datasets in the format " + excerpt(call.text("format")));
    const auto withoutFiles = [&](Finding::Kind kind, const Error& error) {
        const Value typed = loaded(call, content, emitUnreadable(call, pathType(mode, {}), kind, error), false);
        return subset == "both" ? Value::list({typed, typed}) : typed;
    };
    if (const Value& folder = call["directory"]; folder.is(Value::Kind::Array) && !folder.symbol().constant())
        return withoutFiles(Finding::Kind::Note,
                            Error(code::NeedsInput, "The folder is not known, so only shapes are shown"));
    LabelledFiles files;
    try {
        files = LabelledFiles::find(call, content.endings, mode != LabelMode::None);
    } catch (Error& error) {
        if (error.code != code::FileMissing)
            throw;
        blameSource(error, "directory");
        return withoutFiles(Finding::Kind::Error, error);
    }
    if (mode == LabelMode::Binary && files.classNames.size() != 2)
        throw Error(code::InvalidArgument, "label_mode='binary' needs 2 classes, but there are {}: {}",
                    files.classNames.size(), joined(files.classNames))
            .blaming(valueOf("label_mode"));
    if (!files.strays.empty())
        call.note(code::SkippedInput,
                  fmt::format("Skipped {} with other endings than those of {}: {}",
                              counted(std::ssize(files.strays), "file"), content.noun, namesText(files.strays)));
    const bool shuffles = call.flag("shuffle");
    if (shuffles)
        files.shuffle(static_cast<std::uint32_t>(
            call.optionalInteger("seed").value_or(mixed(call.environment().seed, call.tracer().nextRandomIdentity()))));
    if (subset != "both")
        return emitFiles(call, content, share > 0 ? files.subset(share, subset == "validation") : std::move(files),
                         shuffles);
    return Value::list({emitFiles(call, content, files.subset(share, false), shuffles),
                        emitFiles(call, content, files.subset(share, true), false)});
}

Value fromImageFolder(Call& call) {
    const std::string colours = choiceOf(call, "color_mode", {"rgb", "grayscale", "rgba"});
    const Index channels = colours == "rgb" ? 3 : colours == "rgba" ? 4 : 1;
    std::vector<Index> size = call.integers("image_size");
    if (call["image_size"].isInteger())
        size.push_back(size[0]);
    if (size.size() != 2)
        throw Error(code::InvalidArgument, "image_size needs a height and a width, but is {}",
                    call["image_size"].repr())
            .blaming(valueOf("image_size"));
    const bool crops = call.flag("crop_to_aspect_ratio") || call.flag("smart_resize"),
               pads = call.flag("pad_to_aspect_ratio");
    if (crops && pads)
        throw Error(code::InvalidArgument, "Images can be cropped or padded to fit, but not both")
            .blaming(valueOf("pad_to_aspect_ratio"));
    const bool channelsFirst = call.has("data_format") &&
                               choiceOf(call, "data_format", {"channels_last", "channels_first"}) == "channels_first";
    const auto decode = [&](const Value& bytes) {
        const Value method = lowered(call.text("interpolation"));
        Value image = call.use("tf.io.decode_image", {bytes, channels, {"expand_animations", false}});
        image = pads ? call.use("tf.image.resize_with_pad", {image, size[0], size[1], method})
                     : call.use(crops ? "tf.keras.preprocessing.image.smart_resize" : "tf.image.resize",
                                {image, Value::list(size), method});
        image = image.symbol().withType(
            image.symbol().type().withShape(call.stamped({DType::Float32, {size[0], size[1], channels}}).shape));
        if (channelsFirst)
            image = call.use("tf.transpose", {image, Value::list(std::vector<Index>{2, 0, 1})});
        return image.symbol().withType(asImage(image.symbol().type()));
    };
    return fromFolder(call, {imageEndings, "images", decode});
}

Value fromTextFolder(Call& call) {
    const auto cut = [&](const Value& bytes) {
        return call.has("max_length") ? call.apply("tf.strings.substr", {bytes, 0, call["max_length"]})
                                      : bytes.symbol();
    };
    return fromFolder(call, {textEndings, "texts", cut});
}

Value fromSoundFolder(Call& call) {
    const bool isRagged = call.flag("ragged"), hasLength = call.has("output_sequence_length");
    if (isRagged && hasLength)
        throw Error(code::InvalidArgument, "Sounds can be ragged or of one length, but not both")
            .blaming(valueOf("ragged"));
    if (call.has("sampling_rate"))
        throw unsupported("resampling, which Keras leaves to tensorflow-io,");
    const auto decode = [&](const Value& bytes) {
        const Value audio =
            call.use("tf.audio.decode_wav", {bytes, -1, hasLength ? call["output_sequence_length"] : Value(-1)})
                .items()[0];
        return isRagged ? call.apply("tf.RaggedTensor.from_tensor", {audio}) : audio.symbol();
    };
    return fromFolder(
        call, {soundEndings, "WAV files", decode, isRagged || hasLength ? "Dataset.batch" : "Dataset.padded_batch"});
}

Value classNames(Call& call) {
    const DatasetType& type = *call[0].symbol().type().dataset;
    if (type.stage > 0 && !call.tracer().trace().stages[type.stage - 1].op->name.ends_with("_from_directory"))
        throw Error(code::PythonError, "Only the dataset that comes straight from a folder has class_names")
            .blaming(valueOf(0))
            .helping("Read class_names before adding any stage");
    const std::shared_ptr<const Meaning>& meaning = type.element.components.back().meaning;
    if (!meaning || meaning->role != Meaning::Role::Label)
        return {};
    if (!meaning->classNames)
        throw Error(code::Unsupported, "The names of the classes are not known without their folders");
    return Value::list(Values(meaning->classNames->begin(), meaning->classNames->end()));
}

} // namespace

void registerFolders(Registry& registry) {
    using enum Field::Kind;
    const std::vector<Field> shared{
        {"directory", Path, "A folder that holds one folder for each class.", "'.'"},
        {"label_mode", Choice, "A number, a one-hot vector, or 0 or 1.", "", {"int", "categorical", "binary"}},
        {"batch_size", Expression, "The files in each batch, or None for one at a time.", "None"},
        {"shuffle", Flag, "Mixes the files."}};
    std::vector<Field> ofImages = shared;
    ofImages.push_back(
        {"image_size", Expression, "The height and width to which every image is resized.", "(256, 256)"});
    ofImages.push_back({"color_mode", Choice, "3, 1 or 4 channels.", "", {"rgb", "grayscale", "rgba"}});
    const std::string first = "directory, labels='inferred', label_mode='int', class_names=None, ";
    const std::string splitting = "shuffle=True, seed=None, validation_split=None, subset=None, ";
    registry.add(
        {.name = "tf.keras.utils.image_dataset_from_directory",
         .aliases = {"tf.keras.preprocessing.image_dataset_from_directory"},
         .parameters = first + "color_mode='rgb', batch_size=32, image_size=(256, 256), " + splitting +
                       "interpolation='bilinear', follow_links=False, crop_to_aspect_ratio=False, "
                       "pad_to_aspect_ratio=False, data_format=None, format='tf', verbose=True, smart_resize=False",
         .help = "Reads images from one folder for each class, resized to one size as float32 from 0 to 255.",
         .trace = fromImageFolder,
         .stage = StageInfo{"image_dataset_from_directory", "Image folders", StageInfo::Group::Source, ofImages},
         .semantics = {OpKind::Other, Trait::LoadsBatches}});
    registry.add({.name = "tf.keras.utils.text_dataset_from_directory",
                  .aliases = {"tf.keras.preprocessing.text_dataset_from_directory"},
                  .parameters = first + "batch_size=32, max_length=None, " + splitting +
                                "follow_links=False, format='tf', verbose=True",
                  .help = "Reads .txt files from one folder for each class.",
                  .trace = fromTextFolder,
                  .stage = StageInfo{"text_dataset_from_directory", "Text folders", StageInfo::Group::Source, shared},
                  .semantics = {OpKind::Other, Trait::LoadsBatches}});
    std::vector<Field> ofSounds = shared;
    ofSounds.push_back({"output_sequence_length", Expression, "The samples to which each sound is cut or padded.", ""});
    registry.add(
        {.name = "tf.keras.utils.audio_dataset_from_directory",
         .parameters = first + "batch_size=32, sampling_rate=None, output_sequence_length=None, ragged=False, " +
                       splitting + "follow_links=False, verbose=True, format='tf'",
         .help = "Reads .wav files from one folder for each class.",
         .trace = fromSoundFolder,
         .stage = StageInfo{"audio_dataset_from_directory", "Audio folders", StageInfo::Group::Source, ofSounds},
         .semantics = {OpKind::Other, Trait::LoadsBatches}});
    Definer(registry).property("Dataset.class_names", "The classes of a dataset that was read from folders.",
                               classNames);
}

} // namespace shapescope::sources
