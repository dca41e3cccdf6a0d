#include "core/live/reading/parts.h"

#include "core/base/text.h"
#include "core/live/recording_reader.h"

namespace shapescope::live {
namespace {

constexpr int deepestItem = 32;

std::optional<Shape> shapeIn(const Fields& fields) {
    const std::vector<Index> sizes = fields.integers("shape");
    double count = 1;
    for (const Index size : sizes)
        count *=
            size >= 0 ? static_cast<double>(std::max<Index>(size, 1)) : throw damagedRecording("a size is negative");
    if (!fields.has("shape") || sizes.size() > Shape::maxRank || count > 1e15)
        return {};
    return Shape(sizes);
}

ValueType valueTypeIn(const Fields& fields) {
    return {fields.choice("type", "tensor ndarray image table python", ValueType::Holder::Tensor),
            dtypeNamed(fields.text("dtype")).value_or(DType::Variant), shapeIn(fields), fields.text("mode")};
}

std::optional<Sample> sampleIn(const Fields& fields, const ValueType& whole, const Blob& bytes) {
    const ValueType type = valueTypeIn(fields);
    if (!isPlain(type.dtype) || !type.shape || !whole.shape)
        return {};
    const Index offset = fields.count("offset"), size = fields.count("size");
    if (offset + size > bytes.size || size != type.shape->count() * static_cast<Index>(itemSize(type.dtype)))
        throw damagedRecording("a sample does not fit its bytes");
    Sample sample{{bytes.spool, bytes.offset + offset, size}, type.dtype, *type.shape};
    if (sample.shape == *whole.shape)
        return sample;
    sample.stride = fields.integers("stride");
    if (sample.shape.rank() != whole.shape->rank() || std::ssize(sample.stride) != sample.shape.rank() ||
        std::ranges::min(sample.stride) < 1)
        throw damagedRecording("a sample does not fit its value");
    return sample;
}

RecordedValue valueIn(const Fields& fields, const Blob& bytes) {
    RecordedValue value{valueTypeIn(fields), fields.count("id"), fields.count("same"), fields.count("step")};
    value.className = fields.text("class");
    value.least = fields.real("min");
    value.most = fields.real("max");
    value.mean = fields.real("mean");
    value.isPartial = fields.flag("partial");
    value.hasNonFinite = fields.flag("nonfinite");
    value.isWhole = fields.flag("whole");
    value.requiresGradient = fields.flag("grad");
    for (const nlohmann::json& item : fields.list("distinct"))
        if (item.is_number() && std::abs(item.get<double>()) < 1e18)
            value.distinct.push_back(item.get<Index>());
    if (const nlohmann::json* constant = fields.find("const"))
        value.constant = isFloating(value.dtype) && constant->is_string()
                             ? Tensor::scalar(fields.real("const").value_or(0))
                             : constantIn(*constant);
    if (const nlohmann::json* sample = fields.find("sample"))
        value.sample = sampleIn(Fields(*sample), value, bytes);
    return value;
}

} // namespace

Draws drawsIn(const Fields& fields) {
    Draws draws;
    if (const nlohmann::json* json = fields.find("draws"))
        for (const auto& entry : json->items())
            draws[entry.key()] = Fields(*json).text(entry.key().c_str());
    return draws;
}

void PartReader::countEntry() {
    if (++m_entries > RecordingReader::mostEntries)
        throw Error(code::LimitExceeded, "The recording has more than {} entries",
                    grouped(RecordingReader::mostEntries));
}

void PartReader::addFile(Id id, SourcePtr source) {
    const std::string& text = source->text();
    if (!m_recording.files.emplace(id, source).second)
        return;
    std::vector<std::uint32_t>& starts = m_lineStarts[id] = {text.starts_with("\xEF\xBB\xBF") ? 3U : 0U};
    for (std::uint32_t i = 0; i < text.size(); ++i)
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
            starts.push_back(i + 1);
}

Span PartReader::place(const Fields& fields, const char* key) const {
    const std::vector<Index> at = fields.integers(key);
    const auto starts = at.size() < 2 ? m_lineStarts.end() : m_lineStarts.find(at[0]);
    if (starts == m_lineStarts.end() || at[1] < 1 || at[1] > std::ssize(starts->second))
        return {};
    const SourcePtr& source = m_recording.files.at(at[0]);
    const std::string_view text = source->text();
    const auto offset = [&](Index line, Index column) {
        const Index start = starts->second[std::clamp<Index>(line, 1, std::ssize(starts->second)) - 1];
        return static_cast<std::uint32_t>(start + std::clamp<Index>(column, 0, std::ssize(text) - start));
    };
    if (at.size() >= 5)
        return {source, offset(at[1], at[2]), std::max(offset(at[1], at[2]), offset(at[3], at[4]))};
    const std::size_t begin = std::min(text.find_first_not_of(" \t", offset(at[1], 0)), text.size());
    const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    return {source, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
}

Item PartReader::item(const Fields& fields, const char* key) {
    const nlohmann::json* json = fields.find(key);
    return json ? itemOf(Fields(*json), 0) : Item();
}

Item PartReader::itemOf(const Fields& fields, int depth) {
    if (depth > deepestItem)
        throw Error(code::LimitExceeded, "The recording has a value that is nested more than {} deep", deepestItem);
    countEntry();
    Item item{.value = fields.count("value"), .object = fields.count("object"), .length = fields.count("length")};
    item.type = fields.text(fields.has("text") ? "class" : "type");
    item.text = fields.text("text");
    if (const nlohmann::json* constant = fields.find("const"))
        item.constant = constantIn(*constant);
    if (fields.has("dtype"))
        item.described = std::make_shared<const ValueType>(valueTypeIn(fields));
    for (const nlohmann::json& inner : fields.list("items"))
        item.items.push_back(itemOf(Fields(inner), depth + 1));
    item.keys = fields.texts("keys");
    if (!item.keys.empty() || item.type == "dict")
        item.keys.resize(item.items.size());
    item.length = std::max(item.length, std::ssize(item.items));
    using enum Item::Kind;
    item.kind = item.value != 0 || item.described              ? Value
                : item.constant                                ? Constant
                : fields.has("const") && !fields.find("const") ? None
                : fields.has("items")                          ? Items
                : item.object != 0                             ? Object
                                                               : Text;
    return item;
}

RecordedArguments PartReader::arguments(const Fields& fields) {
    RecordedArguments all;
    for (const nlohmann::json& json : fields.list("args")) {
        const Fields its(json);
        all.push_back({itemOf(its, 0), its.text("name"), its.flag("keyword"), place(its, "at"), place(its, "made")});
    }
    return all;
}

RecordedStep PartReader::step(const Fields& fields) {
    return {.id = fields.count("id"),
            .parent = m_recording.step(fields.count("parent")) ? fields.count("parent") : 0,
            .kind = fields.choice("kind", "call method operator function dataset transform module collate hidden",
                                  RecordedStep::Kind::Hidden),
            .op = fields.text("op"),
            .at = place(fields, "at"),
            .nameAt = place(fields, "name_at"),
            .object = fields.count("object"),
            .arguments = arguments(fields),
            .result = item(fields, "result"),
            .hasFailed = fields.flag("failed"),
            .changed = fields.integers("changed"),
            .under = fields.integers("under"),
            .draws = drawsIn(fields),
            .isTraining = fields.flag("training"),
            .isWithoutGradients = fields.flag("no_grad"),
            .seconds = fields.seconds()};
}

RecordedTrace PartReader::trace(const Fields& event, const Blob& bytes) {
    RecordedTrace trace{.isTruncated = event.flag("truncated")};
    for (const nlohmann::json& json : event.list("values")) {
        countEntry();
        RecordedValue value = valueIn(Fields(json), bytes);
        if (const Id id = value.id; id != 0)
            trace.values.push_back(&m_recording.values.try_emplace(id, std::move(value)).first->second);
    }
    for (const nlohmann::json& json : event.list("steps")) {
        countEntry();
        RecordedStep made = step(Fields(json));
        if (const Id id = made.id; id != 0 && !m_recording.step(id))
            trace.steps.push_back(&m_recording.steps.emplace(id, std::move(made)).first->second);
    }
    return trace;
}

RecordedObject PartReader::object(const Fields& fields) {
    RecordedObject made{.id = fields.count("id"),
                        .className = fields.text("class"),
                        .role = fields.choice("role", "dataset transform module loader sampler function optimizer",
                                              RecordedObject::Role::Other),
                        .bases = fields.texts("bases"),
                        .defined = place(fields, "defined"),
                        .at = place(fields, "at"),
                        .nameAt = place(fields, "name_at"),
                        .arguments = arguments(fields),
                        .name = fields.text("name"),
                        .length = fields.has("length") ? std::optional(fields.count("length")) : std::nullopt,
                        .isIterable = fields.flag("iterable"),
                        .indices = fields.integers("indices"),
                        .labels = fields.integers("labels"),
                        .labelStride = std::max<Index>(1, fields.count("label_stride")),
                        .classes = fields.texts("classes")};
    if (const nlohmann::json* attributes = fields.find("attributes"))
        for (const auto& entry : attributes->items())
            made.attributes[entry.key()] = itemOf(Fields(entry.value()), 0);
    for (const nlohmann::json& json : fields.list("children")) {
        countEntry();
        made.children.push_back({Fields(json).text("name"), Fields(json).count("object")});
    }
    for (const nlohmann::json& json : fields.list("parameters")) {
        countEntry();
        const Fields its(json);
        made.parameters.push_back({its.text("name"), valueTypeIn(its), its.flag("trainable")});
    }
    return made;
}

RecordedError PartReader::error(const Fields& fields) {
    RecordedError made{fields.text("type"), fields.texts("bases"), fields.text("message"), fields.count("step")};
    for (const nlohmann::json& json : fields.list("frames")) {
        countEntry();
        const Fields its(json);
        const auto line = static_cast<int>(std::clamp<Index>(its.integer("line").value_or(0), 0, 1'000'000'000));
        made.frames.push_back({its.text("path"), line, its.text("function"), place(its, "at")});
    }
    return made;
}

std::optional<RecordedError> PartReader::errorIn(const Fields& event) {
    const nlohmann::json* json = event.find("error");
    return json ? std::optional(error(Fields(*json))) : std::nullopt;
}

} // namespace shapescope::live
