#include "core/formats/csv.h"
#include "core/ops/numpy/array_terms.h"
#include "core/ops/python/support.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// What scripts use between their files and their arrays: csv.reader, and scikit-learn's data and its preparing.

namespace shapescope::python {
namespace {

/// The number of rows that all the arrays and lists have.
Index commonLength(Call& call) {
    std::optional<Index> common;
    for (const Value& column : call["arrays"].items()) {
        const Index length = call.use("len", {column}).integer();
        if (common.value_or(length) != length)
            throw Error(code::ShapeMismatch, "{} needs arrays of one length, but gets {} and {}", call.title(), *common,
                        length)
                .blaming(valueOf("arrays"));
        common = length;
    }
    if (common.value_or(0) == 0 || *common > 100 * static_cast<Index>(maxItems))
        throw unsupported(call.title() + " of " + counted(common.value_or(0), "row"));
    return *common;
}

std::vector<Index> rowOrder(Call& call, bool shuffles) {
    std::vector<Index> order(commonLength(call));
    std::iota(order.begin(), order.end(), 0);
    const std::optional<Index> seed =
        call["random_state"].isInteger() ? call.optionalInteger("random_state") : std::nullopt;
    Random random = seed ? Random(static_cast<std::uint64_t>(*seed)) : drawnWhileTracing(call);
    for (Index i = std::ssize(order); shuffles && i > 1; --i)
        std::swap(order[i - 1], order[random.below(i)]);
    return order;
}

Value rowsAt(Call& call, const Value& column, const std::vector<Index>& positions) {
    if (column.hasSymbol())
        return call.use("np.take", {column, Value::array(call.constant(Tensor::vector(positions))), 0});
    const Values items = itemsOf(call, column);
    Values picked;
    for (const Index position : positions)
        picked.push_back(items.at(position));
    return Value::list(std::move(picked));
}

Value trainTestSplit(Call& call) {
    const std::vector<Index> order = rowOrder(call, call.flag("shuffle"));
    const Index all = std::ssize(order);
    const auto size = [&](const char* parameter, bool roundsUp) {
        const double rows = call.real(parameter) * (call[parameter].isInteger() ? 1 : static_cast<double>(all));
        return static_cast<Index>(std::clamp(roundsUp ? std::ceil(rows) : std::floor(rows), -1.0, all + 1.0));
    };
    const Index test = call.has("test_size")    ? size("test_size", true)
                       : call.has("train_size") ? all - size("train_size", false)
                                                : (all + 3) / 4;
    const Index train = call.has("train_size") ? size("train_size", false) : all - test;
    if (train <= 0 || test <= 0 || train + test > all)
        throw Error(code::InvalidArgument, "{} cannot be split into {} for training and {} for testing",
                    counted(all, "row"), train, test)
            .blaming(valueOf(call.has("test_size") ? "test_size" : "train_size"));
    Values parts;
    for (const Value& column : call["arrays"].items()) {
        parts.push_back(rowsAt(call, column, {order.begin(), order.begin() + train}));
        parts.push_back(rowsAt(call, column, {order.begin() + train, order.begin() + train + test}));
    }
    return Value::list(std::move(parts));
}

Value shuffled(Call& call) {
    const std::vector<Index> order = rowOrder(call, true);
    Values columns;
    for (const Value& column : call["arrays"].items())
        columns.push_back(rowsAt(call, column, order));
    return columns.size() == 1 ? columns[0] : Value::list(std::move(columns));
}

Value csvRows(Call& call) {
    if (call.text("delimiter").size() != 1)
        throw unsupported("A delimiter that is not one byte");
    const CsvDialect dialect{.delimiter = call.text("delimiter")[0], .isLenient = true};
    Values rows;
    CsvFields fields;
    for (const Value& item : itemsOf(call, call[0])) {
        std::string line = pythonText(call, item);
        line.erase(line.find_last_not_of("\r\n") + 1);
        try {
            splitCsvLine(line, dialect, SIZE_MAX, fields);
        } catch (const Error&) {
            throw unsupported("csv.reader on a line with open quotes");
        }
        Values cells;
        for (const CsvField& field : line.empty() ? CsvFields() : fields)
            cells.emplace_back(field.unescaped());
        rows.push_back(Value::list(std::move(cells)));
    }
    return Iterator::make({std::move(rows)});
}

/// A scaler holds what it subtracts from each column, and what it then divides by.
Value fitScaler(Call& call) {
    const Value x = call.use("np.asarray", {call["X"]});
    const bool isStandard = call[0].typeName() == "StandardScaler";
    const auto ofColumns = [&](const char* op) { return call.use(op, {x, {"axis", 0}}); };
    const Value offset = ofColumns(isStandard ? "np.mean" : "np.min");
    const Value spread = isStandard ? ofColumns("np.std") : call.use("np.subtract", {ofColumns("np.max"), offset});
    call[0].as()->setAttribute("_offset", offset);
    call[0].as()->setAttribute("_scale", call.use("np.where", {call.use("np.equal", {spread, 0}), 1, spread}));
    return call[0];
}

Value scaled(Call& call) {
    const Fields& scaler = *call[0].as<Fields>();
    if (scaler["_offset"].isNone())
        throw unsupported("A scaler that is fitted to data which is not known");
    return call.use("np.divide", {call.use("np.subtract", {call["X"], scaler["_offset"]}), scaler["_scale"]});
}

void defineScalers(const Definer& define) {
    for (const std::string name : {"StandardScaler", "MinMaxScaler"}) {
        define.function("sklearn.preprocessing." + name, "", "Rescales each column.", [name](Call&) {
            return Fields::make(name, {{"_offset", Value()}, {"_scale", Value()}});
        });
        define.function(name + ".fit", "self, X", "Learns each column's offset and scale.", fitScaler);
        define.function(name + ".transform", "self, X", "The rescaled columns.", scaled);
        define.function(name + ".fit_transform", "self, X", "As fit, then transform.", [](Call& call) {
            fitScaler(call);
            return scaled(call);
        });
    }
}

void defineTables(const Definer& define) {
    const auto add = [&](const std::string& name, Index rows, Index columns, DType target) {
        define.function(
            "sklearn.datasets." + name, "*, return_X_y=False", "The arrays' assumed shapes, without values.",
            numpy::byNumPy([=](Call& call) {
                call.note(code::AssumedSpec, "The shapes of " + name + " are assumed from its name");
                const Value x = stateOf(call).withoutData({DType::Float64, {rows, columns}}, call.site().span);
                const Value y = stateOf(call).withoutData({target, {rows}}, call.site().span);
                return call.flag(0) ? Value::tuple({x, y}) : Fields::make("Bunch", {{"data", x}, {"target", y}});
            }));
    };
    add("load_iris", 150, 4, DType::Int64);
    add("load_digits", 1'797, 64, DType::Int64);
    add("load_wine", 178, 13, DType::Int64);
    add("load_breast_cancer", 569, 30, DType::Int64);
    add("fetch_california_housing", 20'640, 8, DType::Float64);
}

} // namespace

void defineDataHelpers(const Definer& define) {
    defineScalers(define);
    defineTables(define);
    define.function("csv.reader", "csvfile, *, delimiter=','", "The fields of each line, as text.", csvRows);
    define.function("sklearn.model_selection.train_test_split",
                    "*arrays, test_size=None, train_size=None, random_state=None, shuffle=True, stratify=None",
                    "Each array in two parts, of scikit-learn's sizes. The draw is another, and is not stratified.",
                    trainTestSplit);
    define.as(OpKind::Permute, Trait::Eager)
        .function("sklearn.utils.shuffle", "*arrays, random_state=None", "The arrays, all in one random order.",
                  shuffled);
}

} // namespace shapescope::python
