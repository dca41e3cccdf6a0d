#include "core/base/text.h"
#include "core/formats/number_text.h"
#include "core/ops/records/records.h"
#include "core/stages/sources/csv_records.h"
#include "core/stages/sources/file_arguments.h"
#include "core/stages/sources/sources.h"
#include "core/stages/support.h"
#include "core/trace/convert.h"

#include <cmath>
#include <set>

namespace shapescope::sources {
namespace {

/// The first dtype from `least` on that holds the text.
DType widened(DType least, std::string_view text) {
    for (const DType dtype : {DType::Int32, DType::Int64, DType::Float32, DType::Float64})
        if (Tensor value = Tensor::allocate(dtype, {});
            dtype >= least && parseNumber(text, value, 0) && value.realAt() < INFINITY)
            return dtype;
    return DType::String;
}

/// What make_csv_dataset works out before it builds anything.
class CsvSchema {
public:
    explicit CsvSchema(Call& call) : m_call(call) {
        const Symbol patterns = records::fileNames(call, "file_pattern");
        if (!patterns.constant() && !call.tracer().inFunction())
            throw Error(code::Unsupported, "The columns are not known without the file");
        if (!patterns.constant())
            throw Error(code::TensorAsPythonValue, "make_csv_dataset needs file names that are known before running")
                .blaming(valueOf("file_pattern"));
        files = records::matchingFiles(call.environment(), *patterns.constant());
        if (files.size() == 0)
            throw noMatch(*patterns.constant());
        const std::optional<Compression> compression = compressionArgument(call);
        if (!compression)
            throw unknownCompression(call);
        if (compression == Compression::Zlib && !(call.has("column_names") && call.has("column_defaults")))
            throw Error(code::InvalidArgument, "With ZLIB, make_csv_dataset needs column_names and column_defaults")
                .blaming(valueOf("compression_type"));
        layout = {.columns = {records::csvDialect(call), {}, "column_defaults"},
                  .compression = *compression,
                  .hasHeader = call.flag("header")};
        findNames();
        select();
        findDefaults();
    }

    Tensor files;
    CsvLayout layout;
    /// Of the columns that are wanted.
    std::vector<std::string> names;

private:
    CsvRows rowsOf(Index file) const {
        const std::string path = m_call.environment().resolve(files.stringAt(file));
        try {
            requireUncompressed(path, layout.compression);
        } catch (Error& error) {
            blameSource(error, "file_pattern");
            throw;
        }
        return {ByteReader(path, layout.compression), layout.columns.dialect};
    }

    std::vector<std::string> headerOf(Index file) const {
        CsvRows rows = rowsOf(file);
        if (!rows.next())
            throw Error(code::FileCorrupt, "{} is empty, so it has no header", files.stringAt(file))
                .blaming(valueOf("file_pattern"));
        std::vector<std::string> header;
        for (const CsvField& field : rows.fields())
            header.push_back(field.unescaped());
        return header;
    }

    void findNames() {
        if (m_call.has("column_names")) {
            const Tensor written = toTensor(m_call["column_names"], {DType::String});
            for (const Bytes& name : written.values<Bytes>())
                m_all.emplace_back(name.view());
        } else if (!layout.hasHeader) {
            throw Error(code::InvalidArgument, "Without a header, make_csv_dataset needs column_names")
                .blaming(valueOf("header"));
        } else {
            m_all = headerOf(0);
            for (Index file = 1; file < files.size(); ++file)
                if (headerOf(file) != m_all)
                    throw Error(code::FileCorrupt, "{} and {} have different headers", files.stringAt(0),
                                files.stringAt(file))
                        .blaming(valueOf("file_pattern"));
        }
        std::set<std::string_view> seen;
        for (const std::string& name : m_all)
            if (!seen.insert(name).second)
                throw Error(code::InvalidArgument, "Two columns are named {}", excerpt(name))
                    .blaming(valueOf("column_names"));
    }

    void select() {
        names = m_all;
        if (!m_call.has("select_columns"))
            return;
        const Value written = plainValue(m_call["select_columns"]);
        if (!written.isSequence())
            throw Error(code::InvalidArgument, "select_columns must be a list, but is {}", written.description())
                .blaming(valueOf("select_columns"));
        std::set<Index> chosen;
        for (const Value& item : written.items()) {
            const Index column = item.isText()      ? positionOf(m_all, item.text(), "column", "select_columns")
                                 : item.isInteger() ? item.integer()
                                                    : -1;
            if (column < 0 || column >= std::ssize(m_all))
                throw Error(code::IndexOutOfRange, "There is no column {} among {}", item.repr(), m_all.size())
                    .blaming(valueOf("select_columns"));
            if (!chosen.insert(column).second)
                throw Error(code::InvalidArgument, "select_columns has {} twice", item.repr())
                    .blaming(valueOf("select_columns"));
        }
        layout.columns.selected.assign(chosen.begin(), chosen.end());
        names.clear();
        for (const Index column : chosen)
            names.push_back(m_all[column]);
    }

    void findDefaults() {
        if (!m_call.has("column_defaults")) {
            for (const std::optional<DType>& dtype : inferredDTypes())
                layout.defaults.push_back(Tensor::zeros(dtype.value_or(DType::String), {1}));
            return;
        }
        for (const Symbol& fallback : records::csvDefaults(m_call, "column_defaults", true)) {
            records::requireCsvDefault(fallback.shape(), "column_defaults", static_cast<int>(layout.defaults.size()));
            if (!fallback.constant())
                throw unsupported("column_defaults that are known only while running");
            layout.defaults.push_back(*fallback.constant());
        }
        if (m_call.has("select_columns") && layout.defaults.size() != names.size())
            throw Error(code::CsvFieldCount, "select_columns chooses {}, but column_defaults has {}",
                        counted(std::ssize(names), "column"), layout.defaults.size())
                .blaming(structureOf("column_defaults"));
        names.resize(std::min(names.size(), layout.defaults.size()));
    }

    std::vector<std::optional<DType>> inferredDTypes() const {
        std::vector<std::optional<DType>> dtypes(names.size());
        Index left = m_call.optionalInteger("num_rows_for_inference").value_or(std::numeric_limits<Index>::max());
        for (Index file = 0; file < files.size(); ++file) {
            CsvRows rows = rowsOf(file);
            if (layout.hasHeader)
                rows.next();
            while (rows.next()) {
                m_call.environment().cancel.check();
                if (const std::size_t count = rows.text().empty() ? 0 : rows.fields().size(); count != m_all.size())
                    throw Error(code::CsvFieldCount, "Line {} of {} has {}, but there are {}", grouped(rows.line() + 1),
                                files.stringAt(file), counted(static_cast<Index>(count), "field"),
                                counted(std::ssize(m_all), "column name"))
                        .blaming(valueOf(m_call.has("column_names") ? "column_names" : "file_pattern"));
                if (left-- <= 0)
                    return dtypes;
                for (std::size_t i = 0; i < dtypes.size(); ++i) {
                    const std::string_view text =
                        rows.fields()[layout.columns.selected.empty() ? i : layout.columns.selected[i]].text;
                    if (!text.empty() && text != layout.columns.dialect.missingValue)
                        dtypes[i] = widened(dtypes[i].value_or(DType::Int32), text);
                }
            }
        }
        return dtypes;
    }

    Call& m_call;
    std::vector<std::string> m_all;
};

/// A dict of the columns, and the label beside it. Sets the order in which the reader gives them.
ElementType arrange(const Call& call, CsvSchema& schema) {
    const std::vector<std::string>& names = schema.names;
    const Index label =
        call.has("label_name") ? positionOf(names, call.text("label_name"), "column", "label_name") : -1;
    const auto typeOf = [&](Index i) { return TensorType{schema.layout.defaults[i].dtype(), {}}; };
    std::vector<std::pair<std::string, ElementType>> entries;
    std::vector<int>& order = schema.layout.order;
    for (int i = 0; i < std::ssize(names); ++i) {
        if (i != label) {
            entries.emplace_back(names[i], ElementType::single(typeOf(i)));
            order.push_back(i);
        }
    }
    std::ranges::sort(order, {}, [&](int i) { return names[i]; });
    if (label < 0)
        return ElementType::dict(std::move(entries));
    order.push_back(static_cast<int>(label));
    return ElementType::tuple({ElementType::dict(std::move(entries)), ElementType::single(asLabel(typeOf(label), {}))});
}

} // namespace

Value makeCsvDataset(Call& call) {
    CsvSchema schema(call);
    const ElementType element = arrange(call, schema);
    const bool shuffles = call.flag("shuffle");
    Value files = call.use("tf.data.Dataset.from_tensor_slices", {call.constant(schema.files)});
    if (shuffles)
        files = call.use("Dataset.shuffle", {files, schema.files.size(), call["shuffle_seed"]});
    const FileSource source{.step = call.step(),
                            .parameter = "file_pattern",
                            .unit = RecordPlace::Unit::Line,
                            .open = csvOpener(schema.layout),
                            .cycle = cycleArgument(call)};
    Value rows = emitDataset(call, {files.symbol()}, {element}, [source](Frame& in) {
        FileSource listed = source;
        listed.listing = datasetIn(in[0]);
        return datasetFrom(std::move(listed));
    });
    if (call.flag("ignore_errors"))
        rows = call.use("Dataset.ignore_errors", {rows});
    return shuffledBatches(call, rows, shuffles, false);
}

} // namespace shapescope::sources
