#include "core/base/text.h"
#include "core/formats/array_file.h"
#include "core/stages/sources/file_source.h"
#include "core/stages/sources/sources.h"

namespace shapescope::sources {
namespace {

class ArrayRecords : public RecordReader {
public:
    explicit ArrayRecords(const std::vector<StoredArray>& arrays)
        : m_arrays(arrays.begin(), arrays.end()), m_count(arrays[0].rows()) {}

    bool next(Element& element) override {
        if (position == m_count)
            return false;
        element.components.reserve(m_arrays.size());
        for (ArrayRows& rows : m_arrays)
            element.components.push_back(rows.next());
        return true;
    }

private:
    std::vector<ArrayRows> m_arrays;
    Index m_count;
};

TensorType rowType(const StoredArray& array) {
    return {array.layout.dtype, array.layout.shape.slice(1)};
}

TensorType dataType(const StoredArray& array) {
    const Shape row = array.layout.shape.slice(1);
    const bool isImage = (row.rank() == 2 && array.layout.dtype == DType::UInt8) ||
                         (row.rank() == 3 && isReal(array.layout.dtype) && row[2] <= 4 && row[2] != 2);
    TensorType type = rowType(array);
    if (isImage)
        return asImage(std::move(type), array.name().empty() ? "image" : array.name());
    if (!array.name().empty())
        type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Other, array.name()});
    return type;
}

StoredArrays arraysAt(const Call& call, const std::string& path, const char* parameter) {
    try {
        return arraysIn(call.environment().resolve(path));
    } catch (Error& error) {
        throw std::move(error).blaming(valueOf(parameter));
    }
}

/// The arrays that are read side by side.
struct Selection {
    /// Several make a dict.
    std::vector<StoredArray> data;
    std::optional<StoredArray> labels;
};

Selection selection(Call& call, const std::string& path) {
    const auto [all, unread] = arraysAt(call, path, "path");
    const std::string labels = call.has("labels") ? call.text("labels") : "";
    const std::vector<std::string> wanted = textsOf(call, "names");
    if (all[0].name().empty()) {
        if (!wanted.empty())
            throw Error(code::InvalidArgument, "{} is one array, so there are no names to choose from", path)
                .blaming(valueOf("names"));
        return {all, labels.empty() ? std::nullopt : std::optional(arraysAt(call, labels, "labels").arrays[0])};
    }
    if (wanted.empty())
        for (const UnreadMember& member : unread)
            (member.hasRows ? warnOfData : noteOnData)(call, member.error);
    std::vector<std::string> stored;
    for (const StoredArray& array : all)
        stored.push_back(array.name());
    Selection chosen;
    if (!labels.empty())
        chosen.labels = all[positionOf(stored, labels, "array", "labels")];
    for (const std::string& name : wanted.empty() ? stored : wanted)
        if ((!wanted.empty() || name != labels) && std::ranges::count(chosen.data, name, &StoredArray::name) == 0)
            chosen.data.push_back(all[positionOf(stored, name, "array", "names")]);
    if (chosen.data.empty())
        throw Error(code::InvalidArgument, "{} holds nothing but the labels", path).blaming(valueOf("labels"));
    return chosen;
}

Value traceArrays(Call& call) {
    const std::string path = chosenPath(call);
    Selection chosen = selection(call, path);
    std::vector<std::pair<std::string, ElementType>> entries;
    for (const StoredArray& array : chosen.data)
        entries.emplace_back(array.name(),
                             ElementType::single(chosen.data.size() == 1 ? dataType(array) : rowType(array)));
    ElementType element = entries.size() == 1 ? entries[0].second : ElementType::dict(entries);
    // The components of a dict are in the order of its keys.
    std::vector<StoredArray> arrays = std::move(chosen.data);
    std::ranges::sort(arrays, {}, &StoredArray::name);
    if (const std::optional<StoredArray>& labels = chosen.labels) {
        const std::string name = labels->name().empty() ? "label" : labels->name();
        element = ElementType::tuple(
            {element, ElementType::single(asLabel(rowType(*labels), textsOf(call, "class_names"), name))});
        arrays.push_back(*labels);
    }
    for (const StoredArray& array : arrays)
        if (array.rows() != arrays[0].rows())
            throw Error(code::SliceSizesDiffer, "{} has {}, but {} has {}", arrays[0].file.name(),
                        counted(arrays[0].rows(), "row"), array.file.name(), grouped(array.rows()))
                .blaming(valueOf(chosen.labels && &array == &arrays.back() ? "labels" : "names"));
    return emitSource(call, {element, Cardinality::exactly(arrays[0].rows())},
                      {.step = call.step(), .parameter = "path", .names = {path}, .open = [arrays](const SourceFile&) {
                           return std::make_unique<ArrayRecords>(arrays);
                       }});
}

} // namespace

void registerArrays(Registry& registry) {
    using enum Field::Kind;
    registry.add(
        {.name = "shapescope.arrays",
         .parameters = "path, names=None, labels=None, class_names=None",
         .help = "Reads the rows of a .npy, .npz or IDX file, without loading all of it.",
         .trace = traceArrays,
         .stage = StageInfo{"arrays",
                            "Arrays",
                            StageInfo::Group::Source,
                            {{"path", Path, "A .npy or .npz file, or an IDX file as MNIST has them.", "''"},
                             {"names", Expression, "Of a .npz: the array to read, or a list of them for a dict."},
                             {"labels", Text, "The file of the labels, or their name in the .npz."},
                             {"class_names", Expression, "The name of each label, from 0."}}}});
}

} // namespace shapescope::sources
