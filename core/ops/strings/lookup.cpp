#include "core/base/text.h"
#include "core/formats/byte_reader.h"
#include "core/formats/number_text.h"
#include "core/ops/common/key_places.h"
#include "core/ops/records/records.h"
#include "core/ops/strings/strings.h"
#include "core/tensor/composite.h"
#include "core/trace/convert.h"
#include "core/trace/numbering.h"
#include "core/trace/tracer.h"

namespace shapescope::strings {
namespace {

constexpr Index wholeLine = -2;
constexpr Index lineNumber = -1;

class Table : public Object {
public:
    Table(Tensor keys, Tensor values) : m_keys(std::move(keys)), m_values(std::move(values)) {
        if (m_keys.rank() != 1 || m_keys.shape() != m_values.shape())
            throw Error(code::ShapeMismatch,
                        "A table needs two vectors of one length, but its keys are {} and its values {}",
                        m_keys.shape().text(), m_values.shape().text())
                .blaming(valueOf("initializer"));
        for (Index i = 0; i < m_keys.size(); ++i)
            if (const Index first = m_positions.emplace(m_keys.keyAt(i), i).first->second;
                m_values.keyAt(first) != m_values.keyAt(i))
                throw Error(code::InvalidArgument, "The key {} has two values, {} and {}", itemText(m_keys, i),
                            itemText(m_values, first), itemText(m_values, i))
                    .blaming(valueOf("initializer"));
    }

    Index size() const { return std::ssize(m_positions); }
    /// A key that is not there gives `fallback`, or one of `buckets` numbers past the table's own if there are any.
    Tensor find(const Tensor& keys, const Tensor& fallback, Index buckets) const {
        Tensor result = Tensor::allocate(m_values.dtype(), keys.shape());
        for (Index i = 0; i < keys.size(); ++i) {
            if (const auto found = m_positions.find(keys.keyAt(i)); found != m_positions.end())
                copyItems(result, i, m_values, found->second, 1);
            else if (buckets == 0)
                copyItems(result, i, fallback, 0, 1);
            else
                result.mutableData<Index>()[i] =
                    size() + hashBucket(keys.dtype() == DType::String ? keys.stringAt(i) : itemText(keys, i), buckets);
        }
        return result;
    }

private:
    Tensor m_keys;
    Tensor m_values;
    KeyPlaces m_positions;
};

Value initializer(const Symbol& keys, const Symbol& values) {
    return Fields::make(
        "TableInitializer",
        {{"keys", keys}, {"values", values}, {"key_dtype", keys.dtype()}, {"value_dtype", values.dtype()}});
}

Value fromTensors(Call& call) {
    const Symbol keys = call.tensor("keys", call.optionalDType("key_dtype"));
    if (keys.shape().count() == 0)
        throw Error(code::EmptyInput, "A table needs at least one key").blaming(valueOf("keys"));
    return initializer(keys, call.tensor("values", call.optionalDType("value_dtype")));
}

/// The keys or the values in a text file.
struct TextColumn {
    std::string parameter;
    DType dtype;
    Index index;

    Tensor read(const std::vector<Bytes>& lines, char delimiter, Index offset, const std::string& file) const {
        Tensor items = Tensor::allocate(dtype, {std::ssize(lines)});
        for (Index i = 0; i < items.size(); ++i) {
            if (index == lineNumber) {
                items.mutableData<Index>()[i] = i + offset;
                continue;
            }
            const std::vector<std::string_view> fields =
                index == wholeLine ? std::vector{lines[i].view()} : split(lines[i].view(), delimiter);
            if (index >= std::ssize(fields))
                throw Error(code::CsvFieldCount, "Line {} of {} has no column {}", grouped(i + 1), file, index)
                    .blaming(valueOf(parameter + "_index"))
                    .blaming(valueOf("delimiter"));
            const std::string_view text = fields[std::max<Index>(index, 0)];
            if (dtype == DType::String)
                items.mutableData<Bytes>()[i] = lines[i].part(text);
            else if (!parseNumber(text, items, i))
                throw Error(code::NotANumber, "Line {} of {} holds {}, which is no {}", grouped(i + 1), file,
                            excerpt(text), nameOf(dtype))
                    .blaming(valueOf(parameter + "_dtype"));
        }
        return items;
    }
};

TextColumn textColumn(const Call& call, const std::string& parameter) {
    const TextColumn column{parameter, call.dtype(parameter + "_dtype"), call.integer(parameter + "_index")};
    if (column.index < wholeLine)
        throw Error(code::InvalidArgument, "There is no column {}", column.index)
            .blaming(valueOf(parameter + "_index"));
    if (column.index == lineNumber ? column.dtype != DType::Int64
                                   : column.index == wholeLine && isFloating(column.dtype))
        throw Error(code::DTypeMismatch, "{} cannot be read as {}",
                    column.index == lineNumber ? "The int64 number of a line" : "A whole line", nameOf(column.dtype))
            .blaming(valueOf(parameter + "_dtype"));
    return column;
}

std::vector<Bytes> vocabularyLines(const std::string& path, std::optional<Index> wanted) {
    std::vector<Bytes> lines;
    ByteReader reader(path);
    for (std::optional<Bytes> line; std::ssize(lines) != wanted && (line = reader.line());) {
        if (line->empty())
            throw Error(code::FileCorrupt, "Line {} of {} is empty, which TensorFlow does not allow in a table",
                        grouped(std::ssize(lines) + 1), path);
        lines.push_back(std::move(*line));
    }
    if (wanted && std::ssize(lines) != wanted)
        throw Error(code::InvalidArgument, "vocab_size is {}, but {} has {}", *wanted, path,
                    counted(std::ssize(lines), "line"))
            .blaming(valueOf("vocab_size"));
    return lines;
}

Value fromTextFile(Call& call) {
    const TextColumn keys = textColumn(call, "key"), values = textColumn(call, "value");
    const std::string delimiter = call.text("delimiter");
    if (delimiter.size() != 1)
        throw Error(code::InvalidArgument, "delimiter must be one character, but is {}", excerpt(delimiter))
            .blaming(valueOf("delimiter"));
    const auto once = Tracer::Scope::eager(call.tracer());
    const Dim count = Dim::unknown("It is the number of lines in the file");
    const std::vector<Symbol> columns = call.emitMany(
        {records::fileNames(call, "filename")}, {{keys.dtype, {count}}, {values.dtype, {count}}},
        [=, size = call.optionalInteger("vocab_size"), offset = call.integer("value_index_offset")](Frame& in) {
            requireRank("filename", in[0], 0);
            const std::string path = in.environment().resolve(in[0].stringAt());
            try {
                const std::vector<Bytes> lines = vocabularyLines(path, size);
                in.set(0, keys.read(lines, delimiter[0], offset, path));
                in.set(1, values.read(lines, delimiter[0], offset, path));
            } catch (Error& error) {
                throw std::move(error).blaming(valueOf("filename"));
            }
        },
        {Effect::Deferred});
    return initializer(columns[0], columns[1]);
}

Value makeTable(Call& call, bool hasBuckets) {
    const auto source = call["initializer"].as<Fields>();
    if (!source || source->typeName() != "TableInitializer")
        throw call.has("initializer")
            ? Error(code::InvalidArgument, "{} needs an initializer, but gets {}", call.title(), call[0].description())
                  .blaming(valueOf(0))
            : unsupported("a table without an initializer");
    const Symbol keys = (*source)["keys"].symbol(), values = (*source)["values"].symbol();
    const DType key = keys.dtype(), value = values.dtype();
    const bool isHeld = value == DType::String || value == DType::Int32 || value == DType::Float32 ||
                        value == DType::Float64 || (value == DType::Int64 && key != DType::Int32) ||
                        (value == DType::Bool && key == DType::String);
    if ((key != DType::String && key != DType::Int32 && key != DType::Int64) || !isHeld ||
        (hasBuckets && value != DType::Int64))
        throw Error(code::DTypeNotAllowed, "TensorFlow has no {} from {} to {}", call.title(), nameOf(key),
                    nameOf(value))
            .blaming(valueOf("initializer"))
            .helping("Pass value_dtype=tf.int64, and key_dtype=tf.int64 for numbers, to the initializer");
    const Index buckets = hasBuckets ? call.integer("num_oov_buckets") : 0;
    if (hasBuckets && buckets < 1)
        throw Error(code::InvalidArgument, "num_oov_buckets must be at least 1, but is {}", buckets)
            .blaming(valueOf("num_oov_buckets"));
    const Symbol fallback = hasBuckets ? call.constant(Tensor::scalar<Index>(-1)) : call.tensor("default_value", value);
    call.requireRank(1, fallback, 0);
    const auto once = Tracer::Scope::eager(call.tracer());
    const Symbol table = call.emit({keys, values}, {DType::Variant, {}},
                                   [](Frame& in) { return Tensor::holding(std::make_shared<Table>(in[0], in[1])); });
    return Fields::make("StaticHashTable", {{"resource_handle", table},
                                            {"_keys", keys},
                                            {"_values", values},
                                            {"default_value", fallback},
                                            {"key_dtype", key},
                                            {"value_dtype", value},
                                            {"num_oov_buckets", buckets}});
}

/// Buckets come after the table's own numbers.
Numbering numberingOf(const Fields& table) {
    Numbering numbering{.words = table["_keys"].symbol(), .numbers = table["_values"].symbol()};
    const Tensor* fallback = table["default_value"].symbol().computed();
    if (table["num_oov_buckets"].integer() > 0) {
        numbering.endUnknown = INT64_MAX;
    } else if (fallback && isInteger(fallback->dtype())) {
        numbering.firstUnknown = fallback->integerAt();
        numbering.endUnknown = numbering.firstUnknown + 1;
    }
    return numbering;
}

Value lookUp(Call& call) {
    const Fields& table = *call["self"].as<Fields>();
    if (!call["keys"].is(Value::Kind::Tensor))
        throw Error(code::InvalidArgument, "lookup needs a tensor, but gets {}", call["keys"].description())
            .blaming(valueOf("keys"))
            .helping("Wrap it in tf.constant");
    const Symbol keys = call.anyTensor("keys");
    if (keys.dtype() != table["key_dtype"].dtype())
        throw Error(code::DTypeMismatch, "The table's keys are {}, but lookup gets {}",
                    nameOf(table["key_dtype"].dtype()), keys.type().text())
            .blaming(dtypeOf("keys"));
    if (keys.kind() == TensorKind::Ragged && keys.type().raggedRank > 1)
        throw Error(code::KindMismatch, "lookup takes one ragged axis at most, but gets {}", keys.type().text())
            .blaming(rankOf("keys"))
            .helping("Write tf.ragged.map_flat_values(table.lookup, keys)");
    const Symbol found =
        call.emit({table["resource_handle"].symbol(), keys, table["default_value"].symbol()},
                  keys.type().withDType(table["value_dtype"].dtype()),
                  [buckets = table["num_oov_buckets"].integer()](Frame& in) {
                      return withStoredValues(in[1], in[0].object<Table>()->find(storedValues(in[1]), in[2], buckets));
                  },
                  {Effect::Deferred});
    return numbered(found, keys, numberingOf(table));
}

Value tableSize(Call& call) {
    const Fields& table = *call["self"].as<Fields>();
    return call.emit({table["resource_handle"].symbol()}, {DType::Int64, {}},
                     [buckets = table["num_oov_buckets"].integer()](Frame& in) {
                         return Tensor::scalar(in[0].object<Table>()->size() + buckets);
                     },
                     {Effect::Deferred});
}

} // namespace

void defineLookup(const Definer& define) {
    define.constant("tf.lookup.TextFileIndex.WHOLE_LINE", "In place of a column: all of the line.",
                    [](Call&) { return wholeLine; });
    define.constant("tf.lookup.TextFileIndex.LINE_NUMBER", "In place of a column: the number of the line, from 0.",
                    [](Call&) { return lineNumber; });
    define.function("tf.lookup.KeyValueTensorInitializer", "keys, values, key_dtype=None, value_dtype=None, name=None",
                    "A table's contents from two vectors.", fromTensors);
    define.function("tf.lookup.TextFileInitializer",
                    "filename, key_dtype, key_index, value_dtype, value_index, vocab_size=None, delimiter='\\t', "
                    "name=None, value_index_offset=0",
                    "A table's contents from the lines of a file.", fromTextFile);
    define.function(
        "tf.lookup.StaticHashTable", "initializer, default_value, name=None, experimental_is_anonymous=False",
        "A table that gives one default for all unknown keys.", [](Call& call) { return makeTable(call, false); });
    define.function("tf.lookup.StaticVocabularyTable",
                    "initializer, num_oov_buckets, lookup_key_dtype=None, name=None, experimental_is_anonymous=False",
                    "A table that spreads unknown keys over further numbers.",
                    [](Call& call) { return makeTable(call, true); });
    define.as(OpKind::Lookup)
        .function("StaticHashTable.lookup StaticHashTable.__getitem__", "self, keys, name=None",
                  "The value of each key.", lookUp);
    define.function("StaticHashTable.size", "self, name=None", "The number of keys.", tableSize);
}

} // namespace shapescope::strings
