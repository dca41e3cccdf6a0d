#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/auditing/findings.h"
#include "core/inspect/auditing/measuring.h"
#include "core/tensor/composite.h"

#include <algorithm>

// The pictures and values of listed records. Keeping those of all would take too much memory, so they are read again.

namespace shapescope::auditing {
namespace {

constexpr std::size_t shownPerFinding = 400;
constexpr std::size_t shownPerGroup = 12;
constexpr int shownSide = 96;

DisplayImage ownedPicture(const Tensor& image) {
    DisplayImage picture = displayImage(image, shownSide);
    // A view would keep its whole batch in memory.
    picture.pixels = Tensor::over(picture.pixels.dtype(), picture.pixels.shape(), Bytes(picture.pixels.bytes().view()));
    return picture;
}

/// On the scale of its split, since a dark image must not be stretched to look right.
DisplayImage levelledPicture(const Tensor& image, const Levels& levels) {
    if (image.dtype() == DType::UInt8 && levels.range() > 64)
        return ownedPicture(image);
    const Tensor real = castTo(image, DType::Float32);
    Tensor bytes = Tensor::allocate(DType::UInt8, image.shape());
    const float scale = levels.range() > 0 ? 255 / levels.range() : 0;
    std::ranges::transform(real.values<float>(), bytes.mutableData<std::uint8_t>(), [&](float value) {
        const float level = (value - levels.black) * scale;
        return static_cast<std::uint8_t>(level > 0 ? std::min(level, 255.0F) : 0);
    });
    return ownedPicture(bytes);
}

std::string briefExample(const std::vector<Tensor>& components, const AuditedSplit& split) {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < components.size() && parts.size() < 12; ++i) {
        const Tensor& values = storedValues(components[i]);
        if (split.components[i].isLabel && !split.classes.empty())
            continue;
        parts.push_back((components.size() > 1 ? split.components[i].name + ": " : "") +
                        (values.dtype() == DType::String && values.size() == 1 ? excerpt(values.stringAt(), 200)
                                                                               : valuesText(values, 8)));
    }
    return joined(parts);
}

void showFromPass(const Reading& reading, const std::map<std::size_t, AuditRecord*>& wanted, const AuditedSplit& split,
                  const AuditOptions& options) {
    const DatasetSpec& type = reading.target.type();
    const Levels levels = levelsOf(reading);
    AuditProgress progress{"Fetching the listed records of " + split.name, 0, Index(wanted.rbegin()->first)};
    auto next = wanted.begin();
    std::vector<Tensor> example;
    Pass(reading.target.report(), reading.target.stage, reading.course, options).read([&](Element& element) {
        const ExampleSplitter examples(type, element);
        for (; next != wanted.end() && Index(next->first) < progress.done + examples.count(); ++next) {
            examples.get(Index(next->first) - progress.done, example);
            const Tensor image = reading.anatomy.image >= 0 ? example[reading.anatomy.image] : Tensor();
            AuditRecord& record = *next->second;
            record.picture = reading.anatomy.layoutOf(image)  ? levelledPicture(image, levels)
                             : image.dtype() == DType::String ? ownedPicture(image)
                                                              : DisplayImage();
            if (!record.picture)
                record.values = briefExample(example, split);
        }
        progress.done += examples.count();
        if (options.progress)
            options.progress(progress);
        return next != wanted.end();
    });
}

} // namespace

void showRecords(const Ledger& ledger, const AuditOptions& options) {
    using enum AuditFinding::Kind;
    // For each: what is wrong with it may be the pipeline's doing.
    std::map<std::size_t, bool> shown;
    for (const AuditFinding& finding : ledger.audit.findings) {
        std::size_t count = 0;
        for (auto group = finding.groups.begin(); group != finding.groups.end() && count < shownPerFinding; ++group)
            for (std::size_t i = 0; i < std::min(group->members.size(), shownPerGroup); ++i, ++count)
                shown[group->members[i].record] |=
                    finding.kind == NonFinite || (finding.kind >= Blank && finding.kind <= Blurred);
    }
    std::vector<std::map<std::size_t, AuditRecord*>> wanted(ledger.readings.size());
    for (const auto& [ref, position] : ledger.listed()) {
        options.cancel.check();
        const auto found = shown.find(position);
        if (found == shown.end())
            continue;
        AuditRecord& record = ledger.audit.records[position];
        const Reading& reading = ledger.readings[ref.split];
        const auto image = std::ranges::lower_bound(reading.images, ref.item, {}, &ImageItem::item);
        const bool hasFile = image != reading.images.end() && image->item == ref.item && image->fileDigest != 0 &&
                             record.place.unit == RecordPlace::Unit::File;
        try {
            if (hasFile && (!found->second || reading.components[reading.anatomy.image].columns.empty()))
                record.picture = ownedPicture(decodedPicture(readFile(record.place.file)));
        } catch (const Error&) {
            // The pipeline has read it, and does so again.
        }
        if (!record.picture)
            wanted[ref.split][ref.item] = &record;
    }
    for (std::size_t split = 0; split < wanted.size(); ++split)
        if (!wanted[split].empty())
            showFromPass(ledger.readings[split], wanted[split], ledger.audit.splits[split], options);
}

} // namespace shapescope::auditing
