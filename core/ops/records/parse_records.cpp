#include "core/base/text.h"
#include "core/ops/records/feature_spec.h"
#include "core/tensor/composite.h"

// The kernel of all the parsers of Examples and SequenceExamples.

namespace shapescope::records {
namespace {

using Kind = FeatureSpec::Kind;

/// All that the records hold of one feature.
struct Column {
    /// One for each record, or in a feature list one for each step.
    std::vector<Feature> cells;
    /// The cells of record i are [starts[i], starts[i + 1]).
    std::vector<Index> starts;

    Index mostSteps() const {
        Index most = 0;
        for (std::size_t i = 1; i < starts.size(); ++i)
            most = std::max(most, starts[i] - starts[i - 1]);
        return most;
    }
    Index mostValues() const { return cells.empty() ? 0 : std::ranges::max(cells, {}, &Feature::size).size(); }
};

Error missing(const FeatureSpec& spec, std::string_view record, std::span<const NamedMessage> entries) {
    std::vector<std::string> names;
    for (const NamedMessage& entry : entries)
        names.emplace_back(entry.name);
    const bool isList = spec.part == ExamplePart::FeatureLists;
    const std::optional<std::string> meant = closestSpelling(spec.key, names);
    return Error(code::FeatureMissing, "The record has no {} {}; it holds {}", isList ? "sequence" : "feature",
                 excerpt(spec.key), exampleText(record))
        .blaming(spec.suspect)
        .helping(meant && *meant != spec.key ? fmt::format("Did you mean {}?", excerpt(*meant))
                 : isList                    ? "If some records lack it, pass allow_missing=True"
                                             : "If some records lack it, give it a default_value");
}

void check(const FeatureSpec& spec, const Feature& cell) {
    if (cell.dtype() && cell.dtype() != spec.dtype)
        throw Error(code::FeatureType, "{} is read as {}, but the record holds {}", excerpt(spec.key),
                    nameOf(spec.dtype), cell.text())
            .blaming(spec.suspect)
            .helping(fmt::format("Declare it as tf.{}", nameOf(*cell.dtype())));
    const Index each = spec.shape.count();
    const bool isList = spec.part == ExamplePart::FeatureLists;
    if (spec.kind == Kind::Fixed && (cell.dtype() || isList) && cell.size() != each)
        throw Error(code::FeatureLength, "{} is read with the shape {}, which is {}, but {} holds {}",
                    excerpt(spec.key), spec.shape.text(), counted(each, "value"),
                    isList ? "a step of the record" : "the record", cell.text())
            .blaming(spec.suspect)
            .helping(spec.dtype == DType::String && cell.size() == 1
                         ? "Encoded bytes are one string: read them with the shape [] and decode them"
                         : "Declare the shape that was written; if it varies, use VarLenFeature or RaggedFeature");
    if (spec.kind == Kind::Padded && (each == 0 ? cell.size() : cell.size() % each) != 0)
        throw Error(code::FeatureLength, "{} is read in steps of {}, but the record holds {}", excerpt(spec.key),
                    counted(each, "value"), cell.text())
            .blaming(spec.suspect);
}

void collect(const FeatureSpec& spec, std::span<const NamedMessage> entries, std::string_view record, Frame& in,
             Column& column) {
    const auto entry = std::find_if(entries.rbegin(), entries.rend(),
                                    [&](const NamedMessage& other) { return other.name == spec.key; });
    bool isThere = entry != entries.rend();
    if (spec.part == ExamplePart::Features)
        isThere = column.cells.emplace_back(isThere ? entry->message : std::string_view()).dtype().has_value();
    else if (isThere)
        appendSteps(entry->message, column.cells);
    if (!isThere && !spec.mayBeMissing && (spec.fallback < 0 || in[spec.fallback].size() == 0))
        throw missing(spec, record, entries);
    for (Index i = column.starts.back(); i < std::ssize(column.cells); ++i)
        check(spec, column.cells[i]);
    column.starts.push_back(std::ssize(column.cells));
}

Tensor denseOf(const FeatureSpec& spec, const Column& column, Frame& in) {
    const Index each = spec.shape.count();
    const bool hasSteps = spec.kind == Kind::Padded || spec.part == ExamplePart::FeatureLists;
    const Index steps = !hasSteps                  ? 1
                        : spec.kind == Kind::Fixed ? column.mostSteps()
                                                   : column.mostValues() / std::max<Index>(each, 1);
    Shape shape = in[0].shape();
    if (hasSteps)
        shape.append(steps);
    for (const Index size : spec.shape)
        shape.append(size);
    Tensor result = !hasSteps || in[0].rank() == 0 ? Tensor::allocate(spec.dtype, shape)
                    : spec.fallback < 0            ? Tensor::zeros(spec.dtype, shape)
                                                   : filled(shape, in[spec.fallback]);
    for (Index record = 0; record < in[0].size(); ++record) {
        Index at = record * steps * each;
        for (Index i = column.starts[record]; i < column.starts[record + 1]; ++i, at += each) {
            if (column.cells[i].dtype() || hasSteps)
                column.cells[i].copyTo(result, at, in[0].data<Bytes>()[record]);
            else
                copyItems(result, at, in[spec.fallback], 0, each);
        }
    }
    return result;
}

Tensor variableOf(const FeatureSpec& spec, const Column& column, const Tensor& records) {
    const bool isBatch = records.rank() == 1, isList = spec.part == ExamplePart::FeatureLists;
    std::vector<Index> splits{0};
    for (const Feature& cell : column.cells)
        splits.push_back(splits.back() + cell.size());
    Tensor values = Tensor::allocate(spec.dtype, {splits.back()});
    std::vector<Index> indices;
    for (Index record = 0; record < records.size(); ++record) {
        for (Index i = column.starts[record]; i < column.starts[record + 1]; ++i) {
            column.cells[i].copyTo(values, splits[i], records.data<Bytes>()[record]);
            for (Index k = 0; spec.kind == Kind::Sparse && k < column.cells[i].size(); ++k) {
                if (isBatch)
                    indices.push_back(record);
                if (isList)
                    indices.push_back(i - column.starts[record]);
                indices.push_back(k);
            }
        }
    }
    if (spec.kind == Kind::Sparse) {
        const Shape shape =
            records.shape() + (isList ? Shape{column.mostSteps()} : Shape()) + Shape{column.mostValues()};
        return Sparse::make(Tensor::vector(indices).reshaped({values.size(), shape.rank()}), values, shape);
    }
    if (isBatch && isList)
        return Ragged::make({Tensor::vector(column.starts), Tensor::vector(splits)}, values);
    return isBatch || isList ? Ragged::make({Tensor::vector(splits)}, values) : values;
}

Tensor lengthsOf(const Column& column, const Shape& batch) {
    Tensor lengths = Tensor::allocate(DType::Int64, batch);
    for (Index i = 0; i < lengths.size(); ++i)
        lengths.mutableData<Index>()[i] = column.starts[i + 1] - column.starts[i];
    return lengths;
}

} // namespace

void parseRecords(std::span<const FeatureSpec> specs, Frame& in) {
    if (in[0].rank() > 1)
        requireRank("serialized", in[0], 0, 1);
    // Kept between calls, so that parsing allocates nothing but its results.
    thread_local std::vector<Column> columns;
    thread_local std::vector<NamedMessage> entries;
    columns.resize(std::max(columns.size(), specs.size()));
    for (std::size_t i = 0; i < specs.size(); ++i) {
        const FeatureSpec& spec = specs[i];
        columns[i].cells.clear();
        columns[i].starts.assign(1, 0);
        if (spec.kind == Kind::Fixed && spec.fallback >= 0 && in[spec.fallback].size() > 0 &&
            in[spec.fallback].shape() != spec.shape)
            throw Error(code::ShapeMismatch, "The default of {} needs the shape {}, but has {}", excerpt(spec.key),
                        spec.shape.text(), in[spec.fallback].shape().text())
                .blaming(spec.suspect);
    }
    for (const Bytes& record : in[0].values<Bytes>()) {
        try {
            for (std::size_t i = 0; i < specs.size(); ++i) {
                if (i == 0 || specs[i].part != specs[i - 1].part)
                    readEntries(record.view(), specs[i].part, entries);
                collect(specs[i], entries, record.view(), in, columns[i]);
            }
        } catch (Error& error) {
            throw std::move(error).blaming(valueOf("serialized"));
        }
    }
    int extra = static_cast<int>(specs.size());
    for (int i = 0; i < std::ssize(specs); ++i) {
        const bool isDense = specs[i].kind == Kind::Fixed || specs[i].kind == Kind::Padded;
        in.set(i, isDense ? denseOf(specs[i], columns[i], in) : variableOf(specs[i], columns[i], in[0]));
        if (isDense && specs[i].part == ExamplePart::FeatureLists)
            in.set(extra++, lengthsOf(columns[i], in[0].shape()));
    }
}

} // namespace shapescope::records
