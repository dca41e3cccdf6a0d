#include "core/ops/keras/feeding/stage_calls.h"
#include "core/ops/python/support.h"
#include "core/ops/random/seeded/stream.h"

// scikit-learn's encoders of labels, and the shapes of the data that it makes up.

namespace shapescope::keras {
namespace {

Fields& encoderOf(const Call& call) {
    const auto self = python::known(call, call[0]).as<Fields>();
    return self ? *self : throw unsupported(call.title() + " of " + call[0].description());
}

/// The labels as one column; an Opaque if even their shape is not known.
Value labelColumn(Call& call) {
    if (const Value* opaque = call[1].findOpaque())
        return *opaque;
    const Value labels = call.use("np.asarray", {call[1]});
    const StaticShape& shape = labels.symbol().shape();
    const bool isColumn = shape.rank() == 2 && shape[1].is(1);
    if (!isColumn && (shape.rank() != 1 || call[0].typeName() == "OneHotEncoder"))
        throw unsupported(fmt::format("{} on labels of the shape {}", call[0].typeName(), shape.text()));
    return isColumn ? call.use("np.squeeze", {labels, 1}) : labels;
}

bool hasLabelValues(const Value& labels) {
    return labels.hasSymbol() && labels.symbol().isConstant();
}

Value causeOfUnknownLabels(const Call& call, const Value& labels) {
    return labels.hasSymbol() ? Opaque{call.site().span, "The labels are not at hand"} : labels;
}

Value fitEncoder(Call& call) {
    const Value labels = labelColumn(call);
    encoderOf(call).set("classes_",
                        hasLabelValues(labels) ? call.use("np.unique", {labels}) : causeOfUnknownLabels(call, labels));
    return call[0];
}

Symbol classNumbers(Call& call, const Symbol& labels, const Symbol& classes) {
    const Tensor& known = *classes.constant();
    const Tensor given = labels.dtype() == known.dtype()
                             ? *labels.constant()
                             : throw unsupported("Labels of another dtype than those fitted");
    std::map<std::string_view, Index> numbers;
    for (Index i = 0; i < known.size(); ++i)
        numbers[known.keyAt(i)] = i;
    std::vector<Index> found;
    for (Index i = 0; i < given.size(); ++i)
        found.push_back(numbers.contains(given.keyAt(i)) ? numbers[given.keyAt(i)]
                                                         : throw unsupported("A label that was not fitted"));
    return call.emit({labels}, {DType::Int64, {labels.shape()[0]}},
                     [all = Tensor::vector(found)](Frame&) { return all; });
}

Value encoded(Call& call) {
    const Fields& encoder = encoderOf(call);
    const Value labels = labelColumn(call), classes = encoder["classes_"];
    if (classes.isNone() || (classes.hasSymbol() && !classes.symbol().isConstant()))
        throw unsupported("An encoder that has not been fitted");
    const bool givesNumbers = encoder.typeName() == "LabelEncoder", isOneHot = encoder.typeName() == "OneHotEncoder";
    const DType dtype = isOneHot ? DType::Float64 : DType::Int64;
    const Index count = classes.hasSymbol() ? classes.symbol().shape()[0].size : -1;
    // Two classes make one column of zeros and ones.
    const bool isBinary = !isOneHot && count >= 0 && count <= 2;
    Value result;
    if (hasLabelValues(labels) && classes.hasSymbol()) {
        const auto eager = Tracer::Scope::eager(call.tracer());
        const Symbol numbers = classNumbers(call, labels.symbol(), classes.symbol());
        result = Value::array(givesNumbers ? numbers
                              : isBinary   ? call.apply("tf.expand_dims", {numbers, 1})
                                           : call.apply("tf.one_hot", {numbers, count, {"dtype", dtype}}));
    } else {
        const Dim rows = labels.hasSymbol() ? labels.symbol().shape()[0] : Dim::unknown("It is the number of labels");
        const Dim columns = isBinary ? 1 : count >= 0 ? count : Dim::unknown("It depends on the number of classes", 1);
        result = arrayUnknownFor(call, {dtype, givesNumbers ? StaticShape{rows} : StaticShape{rows, columns}},
                                 causeOfUnknownLabels(call, hasLabelValues(labels) ? classes : labels));
    }
    return encoder["_is_sparse"].equals(true) ? Fields::make("csr_matrix", {{"_dense", result}}) : result;
}

void defineEncoder(const Definer& define, const std::string& name, std::string parameters, std::string_view help) {
    define.as(OpKind::Other).function("sklearn.preprocessing." + name, std::move(parameters), help, [name](Call& call) {
        const bool isSparse = name == "OneHotEncoder" && call.flag("sparse_output") && call.flag("sparse");
        return Fields::make(name, {{"classes_", Value()}, {"_is_sparse", isSparse}});
    });
    define.as(OpKind::Other).tolerant(name + ".fit", "self, y", "Learns the classes.", fitEncoder);
    define.tolerant(name + ".transform", "self, y", "The encoded labels.", encoded);
    define.tolerant(name + ".fit_transform", "self, y", "As fit, then transform.", [](Call& call) {
        fitEncoder(call);
        return encoded(call);
    });
}

/// `shapes` gives the types of the features and the targets of one example.
void defineMadeUp(const Definer& define, std::string_view names, std::string_view parameters,
                  std::function<std::pair<Dim, TensorType>(Call&)> shapes) {
    define.function(namesUnder("sklearn.datasets.", names), fmt::format("n_samples=100, {}, **kwargs", parameters),
                    "The shapes of made-up features and targets, without values.", [=](Call& call) {
                        for (const auto& entry : call["kwargs"].entries())
                            if (entry.first.text().starts_with("return_") || isAmong(entry.first.text(), "coef sparse"))
                                throw unsupported(fmt::format("{} with {}", call.title(), entry.first.text()));
                        if (!call["n_samples"].isInteger())
                            throw unsupported(call.title() + " with several numbers of samples");
                        const auto [features, target] = shapes(call);
                        const Dim rows = call.integer("n_samples");
                        const std::string why = fmt::format("The data of {} has no values here", call.title());
                        // Unless it is given a seed of its own, it draws from NumPy's global generator.
                        if (!call["kwargs"].find("random_state"))
                            seeded::Stream::global(call, seeded::Flavour::RandomState)
                                ->invalidate(call.tracer(), {call.site().span, why});
                        return Value::tuple(
                            {arrayWithoutValues(call, {DType::Float64, {rows, features}}, why),
                             arrayWithoutValues(call, target.withShape(target.shape.inserted(0, rows)), why)});
                    });
}

TensorType classLabel(Index classes) {
    TensorType type{DType::Int64, {}};
    if (classes < 1 || classes > 10'000)
        return type;
    auto names = std::make_shared<std::vector<std::string>>();
    for (Index i = 0; i < classes; ++i)
        names->push_back(std::to_string(i));
    type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Label, "label", std::move(names)});
    return type;
}

void defineMadeUpData(const Definer& define) {
    using Shapes = std::pair<Dim, TensorType>;
    defineMadeUp(define, "make_classification", "n_features=20, *, n_classes=2",
                 [](Call& call) { return Shapes(call.integer("n_features"), classLabel(call.integer("n_classes"))); });
    defineMadeUp(define, "make_multilabel_classification", "n_features=20, *, n_classes=5", [](Call& call) {
        return Shapes(call.integer("n_features"), {DType::Int64, {call.integer("n_classes")}});
    });
    defineMadeUp(define, "make_regression", "n_features=100, *, n_targets=1", [](Call& call) {
        const Index targets = call.integer("n_targets");
        return Shapes(call.integer("n_features"),
                      {DType::Float64, targets == 1 ? StaticShape() : StaticShape{targets}});
    });
    defineMadeUp(define, "make_blobs", "n_features=2, *, centers=None", [](Call& call) {
        if (call.has("centers") && !call["centers"].isInteger())
            throw unsupported("make_blobs with given centres");
        return Shapes(call.integer("n_features"), classLabel(call.optionalInteger("centers").value_or(3)));
    });
    defineMadeUp(define, "make_moons make_circles", "*, noise=None", [](Call&) { return Shapes(2, classLabel(2)); });
}

} // namespace

void defineEncoders(const Definer& define) {
    defineEncoder(define.as(OpKind::Lookup), "LabelEncoder", "", "Numbers the classes in their sorted order.");
    defineEncoder(define, "LabelBinarizer", "", "Makes a column for each class, or one for two classes.");
    defineEncoder(define.as(OpKind::OneHot), "OneHotEncoder",
                  "*, sparse_output=True, sparse=True, handle_unknown='error'",
                  "Makes a column for each class of one feature.");
    define.function("csr_matrix.toarray", "self", "The array of a OneHotEncoder's result.", [](Call& call) {
        const Value dense = encoderOf(call)["_dense"];
        return dense.hasSymbol() ? Value::array(dense.symbol())
                                 : throw unsupported("toarray of " + call[0].description());
    });
    defineMadeUpData(define);
}

} // namespace shapescope::keras
