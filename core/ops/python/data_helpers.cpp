#include "core/formats/csv.h"
#include "core/ops/numpy/array_terms.h"
#include "core/ops/python/support.h"
#include "core/trace/construct.h"

// What scripts use between their files and their arrays: csv.reader, and scikit-learn's data and its preparing.

namespace shapescope::python {
namespace {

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
                const Value x = withoutData(call.tracer(), {DType::Float64, {rows, columns}}, call.site().span);
                const Value y = withoutData(call.tracer(), {target, {rows}}, call.site().span);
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
}

} // namespace shapescope::python
