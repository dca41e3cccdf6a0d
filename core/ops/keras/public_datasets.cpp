#include "core/ops/keras/public_datasets.h"

#include "core/base/text.h"
#include "core/formats/catalogue.h"
#include "core/formats/cifar.h"
#include "core/formats/file_memo.h"
#include "core/formats/idx.h"
#include "core/formats/npy.h"
#include "core/trace/tracer.h"

namespace shapescope::keras {
namespace {

/// By the names of the features.
using Columns = std::map<std::string, Tensor>;

Columns readCifar(const std::string& path, const std::string& split) {
    const CifarSet set = findCifar(path, split);
    Index count = 0;
    for (const CifarFile& file : set.files)
        count += file.count;
    Tensor images = Tensor::allocate(DType::UInt8, {count, cifarPixelBytes});
    std::vector<Index> fine, coarse;
    std::vector<Bytes> ids;
    for (const CifarFile& file : set.files) {
        CifarReader reader(file);
        for (std::optional<CifarRecord> record; (record = reader.next()) && std::ssize(fine) < count;) {
            copyItems(images, std::ssize(fine) * cifarPixelBytes, record->image, 0, cifarPixelBytes);
            ids.emplace_back(fmt::format("{}_{:05}", split, fine.size()));
            fine.push_back(record->fine);
            coarse.push_back(record->coarse);
        }
    }
    return {{"image", images.rows(0, std::ssize(fine))},
            {"label", Tensor::vector(fine)},
            {"coarse_label", Tensor::vector(coarse)},
            {"id", Tensor::vector(ids)}};
}

/// `path` is Keras's .npz, or the IDX file of the training images.
Columns readMnist(const std::string& path, const std::string& split) {
    Columns columns{{"image", {}}, {"label", {}}};
    if (path.ends_with(".npz")) {
        for (const auto& [name, array] : readNpz(path))
            if (name.ends_with(split))
                columns[name.starts_with('x') ? "image" : "label"] = array;
        return columns;
    }
    const auto read = [&](std::string_view kind) {
        const std::string name =
            fmt::format("{}-{}-ubyte{}", split == "train" ? "train" : "t10k", kind, path.ends_with(".gz") ? ".gz" : "");
        return readIdx(std::filesystem::path(path).replace_filename(name));
    };
    return {{"image", read("images-idx3")}, {"label", read("labels-idx1")}};
}

Tensor columnOf(const KnownDataset& dataset, const std::string& path, const Feature& feature, const SplitPart& part) {
    static FileMemo<Columns> memos[2];
    const Tensor all =
        memos[part.split == "train"]
            .get(path, [&] { return (dataset.name.starts_with("cifar") ? readCifar : readMnist)(path, part.split); })
            .at(feature.name);
    const Shape one = feature.shape.sizes();
    if (all.rank() == 0 || all.dim(0) < part.to || all.shape().count(1, all.rank()) != one.count())
        throw Error(code::FileCorrupt, "{} does not hold all of {}: the {} split has the shape {}", path, dataset.title,
                    part.split, all.shape().text());
    return castTo(all.rows(part.from, part.to), feature.dtype).reshaped(one.inserted(0, part.to - part.from));
}

std::optional<std::string> copyOf(const Call& call, const std::string& dataset) {
    const KnownDataset* known = findKnownDataset(dataset);
    std::optional<std::string> copy = known ? known->findOnDisk(call.environment().base) : std::nullopt;
    if (copy)
        call.environment().noteReading(*copy);
    return copy;
}

} // namespace

Feature imageFeature(StaticShape shape) {
    for (Dim& dim : shape.dims())
        dim = dim.known() ? dim : Dim::unknown("Each image of this dataset has its own size", 1);
    return {"image", DType::UInt8, std::move(shape)};
}

Feature labelFeature(std::vector<std::string> classNames, std::string name) {
    const Index count = std::ssize(classNames);
    return {std::move(name), DType::Int64, {}, count, std::move(classNames)};
}

std::vector<std::string> mnistClassNames(bool isFashion) {
    const auto names = split(isFashion ? "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot"
                                       : "0,1,2,3,4,5,6,7,8,9",
                             ',');
    return {names.begin(), names.end()};
}

void noteAssumed(Call& call, const std::string& dataset) {
    const KnownDataset* known = findKnownDataset(dataset);
    const std::optional<std::string> path = copyOf(call, dataset);
    Error note(code::AssumedSpec, "The shapes of {} are assumed from its name; {}", known ? known->title : dataset,
               path    ? "its values are read from " + *path
               : known ? fmt::format("to see its values, run `shapescope download {}`", known->name)
                       : "Shapescope does not have its values");
    if (known && !path)
        note.download = known->name;
    call.tracer().report(Finding::Kind::Note, Fault(std::move(note), call.step()));
}

Symbol emitFeature(Call& call, const std::string& dataset, const Feature& feature,
                   const std::vector<SplitPart>& parts) {
    Dim count = 0;
    for (const SplitPart& part : parts)
        count = count.known() && part.to >= 0 ? count.size + part.to - part.from : -1;
    TensorType type{feature.dtype, feature.shape.inserted(0, count)};
    if (feature.name == "image")
        type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Image, feature.name});
    else if (feature.classCount > 0)
        type.meaning = std::make_shared<Meaning>(Meaning{
            Meaning::Role::Label, feature.name,
            feature.classNames.empty() ? nullptr : std::make_shared<std::vector<std::string>>(feature.classNames)});
    const auto read = [=, known = findKnownDataset(dataset), path = copyOf(call, dataset)](Frame&) {
        if (!known)
            throw Error(code::NeedsInput, "Only the shapes of {} are known, not its values", dataset)
                .helping("Read a copy of your own in its place");
        if (!path) {
            Error missing(code::NeedsInput, "{} is not on this computer", known->title);
            missing.download = known->name;
            throw std::move(missing).helping(fmt::format("Run `shapescope download {}`", known->name));
        }
        std::vector<Tensor> pieces;
        for (const SplitPart& part : parts)
            pieces.push_back(columnOf(*known, *path, feature, part));
        return pieces.size() == 1 ? pieces[0] : concatenated(pieces);
    };
    // A check needs no values, and so does not wait for them.
    const auto later = Tracer::Scope::graphMode(call.tracer());
    return call.emit({}, std::move(type), read, {Effect::Deferred});
}

} // namespace shapescope::keras
