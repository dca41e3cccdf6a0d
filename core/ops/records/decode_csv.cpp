#include "core/base/text.h"
#include "core/ops/records/records.h"
#include "core/trace/convert.h"

namespace shapescope::records {
namespace {

bool isCsvDType(DType dtype) {
    return dtype == DType::Float32 || dtype == DType::Float64 || dtype == DType::Int32 || dtype == DType::Int64 ||
           dtype == DType::String;
}

/// TensorFlow's readers take a default that equals a dtype for that dtype, and a dtype equals its name and its number.
std::optional<DType> dtypeMeantBy(const Value& fallback) {
    constexpr std::pair<double, DType> numbered[] = {
        {1, DType::Float32}, {2, DType::Float64}, {3, DType::Int32}, {7, DType::String}, {9, DType::Int64}};
    for (const auto& [number, dtype] : numbered)
        if (fallback.isNumber() ? fallback.real() == number
                                : fallback.is(Value::Kind::Str) && dtypeNamed(fallback.text()) == dtype)
            return dtype;
    return fallback.is(Value::Kind::DType) ? std::optional(fallback.dtype()) : std::nullopt;
}

Error badDelimiter(const Call& call) {
    return Error(code::InvalidArgument, "field_delim must be one character, but is {}",
                 excerpt(call.text("field_delim")))
        .blaming(valueOf("field_delim"));
}

std::vector<Index> selectedColumns(const Call& call, std::size_t defaults) {
    if (!call.has("select_cols"))
        return {};
    if (!call["select_cols"].isSequence())
        throw Error(code::InvalidArgument, "select_cols must be a list, but is {}", call["select_cols"].description())
            .blaming(valueOf("select_cols"));
    if (call["select_cols"].isRange())
        throw Error(code::InvalidArgument, "select_cols must be a list, but is a range")
            .blaming(valueOf("select_cols"))
            .helping("Write list(...) around it");
    const std::vector<Index> columns = call.integers("select_cols");
    if (columns.empty() || columns[0] < 0 || std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end())
        throw Error(code::InvalidArgument, "select_cols needs column numbers from 0 in rising order, but is {}",
                    call["select_cols"].repr())
            .blaming(valueOf("select_cols"));
    if (columns.size() != defaults)
        throw Error(code::CsvFieldCount, "select_cols chooses {}, but record_defaults has {}",
                    counted(std::ssize(columns), "column"), defaults)
            .blaming(structureOf("record_defaults"))
            .blaming(valueOf("select_cols"))
            .helping("Give a default for the chosen columns only");
    return columns;
}

void decode(const CsvColumns& columns, Frame& in) {
    const int count = in.size() - 1;
    thread_local CsvFields fields;
    thread_local std::vector<Tensor> outputs;
    outputs.clear();
    for (int i = 0; i < count; ++i) {
        if (in[i + 1].rank() > 1 || in[i + 1].size() > 1)
            requireCsvDefault(in[i + 1].shape(), columns.defaultsParameter, i);
        outputs.push_back(Tensor::allocate(in[i + 1].dtype(), in[0].shape()));
    }
    const std::size_t most = columns.selected.empty() ? SIZE_MAX : columns.selected.back() + 1;
    Index at = 0;
    for (const Bytes& line : in[0].values<Bytes>()) {
        splitCsvLine(line.view(), columns.dialect, most, fields);
        columns.requireCount(fields, line, count);
        for (int i = 0; i < count; ++i)
            columns.store(fields, line, i, in[i + 1], outputs[i], at);
        ++at;
    }
    for (int i = 0; i < count; ++i)
        in.set(i, std::move(outputs[i]));
}

Value decodeCsv(Call& call) {
    std::vector<Symbol> inputs{call.tensor("records", DType::String)};
    std::vector<TensorType> types;
    bool hasScalar = false;
    for (const Symbol& fallback : csvDefaults(call, "record_defaults", false)) {
        requireCsvDefault(fallback.shape(), "record_defaults", static_cast<int>(types.size()));
        hasScalar |= fallback.rank() == 0;
        inputs.push_back(fallback);
        types.push_back({fallback.dtype(), inputs[0].shape()});
    }
    if (hasScalar)
        call.note(code::CsvScalarDefault,
                  "Scalar defaults work now, but early TensorFlow 1 refused them with \"Shape must be "
                  "rank 1 but is rank 0\" and needed each in a list of its own");
    CsvColumns columns{.selected = selectedColumns(call, types.size())};
    // TensorFlow looks at the delimiter only when it first runs the op.
    std::optional<Error> flaw;
    if (call.text("field_delim").size() == 1)
        columns.dialect = csvDialect(call);
    else
        flaw = badDelimiter(call);
    return Value::list(call.emitMany(inputs, std::move(types), [columns, flaw](Frame& in) {
        if (flaw)
            throw Error(*flaw);
        try {
            decode(columns, in);
        } catch (Error& error) {
            throw std::move(error).blaming(valueOf("records"));
        }
    }));
}

} // namespace

std::vector<Symbol> csvDefaults(Call& call, const std::string& parameter, bool takesDTypes) {
    const Value list =
        call[parameter].is(Value::Kind::Array) && takesDTypes ? plainValue(call[parameter]) : call[parameter];
    if (!list.isSequence() || list.items().empty())
        throw Error(code::InvalidArgument, "{} needs a list with one default for each column, but gets {}",
                    call.title(), list.description())
            .blaming(structureOf(parameter));
    std::vector<Symbol> defaults;
    for (const Value& item : list.items()) {
        const int i = static_cast<int>(defaults.size());
        if (item.is(Value::Kind::DType) && !takesDTypes)
            throw Error(code::InvalidArgument, "{} needs a value for {}[{}], but gets the dtype {}", call.title(),
                        parameter, i, nameOf(item.dtype()))
                .blaming(valueOf(parameter, i))
                .helping(
                    fmt::format("For a column that must be there, write tf.constant([], tf.{})", nameOf(item.dtype())));
        const std::optional<DType> required = takesDTypes ? dtypeMeantBy(item) : std::nullopt;
        if (required && item.isNumber())
            call.note(code::CsvScalarDefault,
                      fmt::format("TensorFlow takes the default {0} for tf.{1}, whose number it is, so the column is a "
                                  "required {1}; write [{0}] for the value",
                                  item.repr(), nameOf(*required)));
        defaults.push_back(required ? call.constant(Tensor::allocate(*required, {0})) : call.convert(item, parameter));
        if (!isCsvDType(defaults.back().dtype()))
            throw Error(code::DTypeNotAllowed,
                        "A column can be int32, int64, float32, float64 or string, but {}[{}] is {}", parameter, i,
                        nameOf(defaults.back().dtype()))
                .blaming(dtypeOf(parameter, i));
    }
    return defaults;
}

void requireCsvDefault(const StaticShape& shape, const std::string& parameter, int i) {
    if (shape.rank() > 1 || (shape.rank() == 1 && shape[0].size > 1))
        throw Error(code::CsvDefaultRank,
                    "Each default is one value, or a list of one or none, but {}[{}] has the shape {}", parameter, i,
                    shape.text())
            .blaming(shape.rank() > 1 ? rankOf(parameter, i) : axisOf(parameter, 0, i));
}

CsvDialect csvDialect(const Call& call) {
    const std::string delimiter = call.text("field_delim");
    if (delimiter.size() != 1)
        throw badDelimiter(call);
    return {delimiter[0], call.flag("use_quote_delim"), call.text("na_value")};
}

void defineCsv(const Definer& define) {
    constexpr std::string_view help =
        "Splits lines of CSV into one tensor for each column, whose dtype is that of its default.";
    const std::string first = "records, record_defaults, field_delim=',', use_quote_delim=True, ";
    define.as(OpKind::DecodeCsv)
        .function("tf.io.decode_csv", first + "na_value='', select_cols=None, name=None", help, decodeCsv);
    define.as(OpKind::DecodeCsv)
        .function("tf.compat.v1.decode_csv tf.compat.v1.io.decode_csv",
                  first + "name=None, na_value='', select_cols=None", help, decodeCsv);
}

} // namespace shapescope::records
