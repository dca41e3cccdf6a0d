#include "core/base/files.h"
#include "core/ops/numpy/numpy_ops.h"

#include <charconv>
#include <limits>

// Tables of numbers in text files: np.loadtxt and np.genfromtxt.

namespace shapescope::numpy {
namespace {

/// Without a delimiter, any run of blanks separates.
std::vector<std::string_view> fieldsOf(std::string_view line, std::optional<char> delimiter) {
    if (delimiter)
        return split(delimiter == ' ' ? trimmed(line) : line, *delimiter);
    std::vector<std::string_view> fields;
    for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(fields.back().size())))
        fields.push_back(line.substr(0, line.find_first_of(" \t")));
    return fields;
}

std::optional<double> numberIn(std::string_view field) {
    field = trimmed(field);
    field.remove_prefix(field.starts_with('+'));
    double number = 0;
    const auto [end, error] = std::from_chars(field.begin(), field.end(), number);
    return error == std::errc() && end == field.end() ? std::optional(number) : std::nullopt;
}

Value readTable(Call& call, const char* skipped, bool allowsGaps) {
    const DType dtype = dtypeIn(call, "dtype", DType::Float64);
    if (!isReal(dtype) || (call.has("delimiter") && call.text("delimiter").size() != 1) ||
        (allowsGaps && (!isFloating(dtype) || (call.wasPassed("dtype") && !call.has("dtype")))))
        throw unsupported(call.title() + " with that dtype or delimiter");
    const std::optional<char> delimiter =
        call.has("delimiter") ? std::optional(call.text("delimiter")[0]) : std::nullopt;
    const std::vector<Index> columns = call.has("usecols") ? call.integers("usecols") : std::vector<Index>();
    const std::string text = readFile(pathIn(call));
    const std::vector<std::string_view> lines = split(text, '\n');
    std::vector<double> numbers;
    Index rows = 0, width = 0;
    for (Index at = std::max<Index>(call.integer(skipped), 0); at < std::ssize(lines); ++at) {
        const std::string_view line = lines[at].substr(0, lines[at].find('#'));
        if (trimmed(line).empty())
            continue;
        const std::vector<std::string_view> fields = fieldsOf(line, delimiter);
        const Index count = columns.empty() ? std::ssize(fields) : std::ssize(columns);
        for (Index i = 0; i < count; ++i) {
            const Index column = columns.empty() ? i : columns[i] + (columns[i] < 0 ? std::ssize(fields) : 0);
            if (column < 0 || column >= std::ssize(fields) || (rows > 0 && count != width))
                throw Error(code::CsvFieldCount, "Line {} has {}, which does not fit the columns that are read", at + 1,
                            counted(std::ssize(fields), "field"))
                    .blaming(valueOf(0));
            const std::optional<double> number = numberIn(fields[column]);
            if (!number && !allowsGaps)
                throw Error(code::NotANumber, "Line {} holds {}, which is no number", at + 1, excerpt(fields[column]))
                    .helping("Leave a header out with skiprows, and name the delimiter")
                    .blaming(valueOf(0));
            numbers.push_back(number.value_or(std::numeric_limits<double>::quiet_NaN()));
        }
        width = count;
        ++rows;
    }
    const Symbol table =
        call.constant(castTo(Tensor::vector(numbers).reshaped(rows == 0 ? Shape{0} : Shape{rows, width}), dtype));
    return call.use("tf.squeeze", {table});
}

} // namespace

void defineTables(const Definer& define) {
    define.as(OpKind::Load)
        .function("np.loadtxt", "fname, dtype=None, *, delimiter=None, skiprows=0, usecols=None",
                  "A table of numbers from a text file.",
                  byNumPy([](Call& call) { return readTable(call, "skiprows", false); }));
    define.as(OpKind::Load)
        .function("np.genfromtxt", "fname, dtype=None, *, delimiter=None, skip_header=0, usecols=None",
                  "As np.loadtxt, with NaN for whatever is no number.",
                  byNumPy([](Call& call) { return readTable(call, "skip_header", true); }));
}

} // namespace shapescope::numpy
