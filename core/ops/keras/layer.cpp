#include "core/ops/keras/layer.h"

#include "core/base/text.h"
#include "core/ops/keras/models/session.h"
#include "core/trace/convert.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/tracer.h"

#include <algorithm>

namespace shapescope::keras {
namespace {

const Behaviour& behaviourOf(const Call& call) {
    return selfOf(call).behaviour;
}

bool isAtRest(const Call& call) {
    return behaviourOf(call).infer && call.has("training") && !call.flag("training");
}

Value applyToDict(Call& call, const Value& given) {
    const Behaviour& behaviour = behaviourOf(call);
    const Value* images = given.find("images");
    if (!images || given.find("bounding_boxes"))
        throw unsupported(call.title() + " on a dict other than one of images, labels and masks");
    const Value result = Value::dict(given.entries());
    for (auto& entry : result.entries())
        entry.second = call.use("tf.cast", {entry.second, DType::Float32});
    const bool movesMasks =
        given.find(masksKey) && (behaviour.mixesLabels || call.op().semantics.is(Trait::MovesPixels));
    if (isAtRest(call) || !(movesMasks || (behaviour.mixesLabels && given.find("labels"))))
        result.set("images", call.retrace({call[0], *images, call["training"]}));
    else if (behaviour.applyTogether)
        behaviour.applyTogether(call, result);
    else
        throw unsupported(call.title() + " on masks");
    return result;
}

Value applyLayer(Call& call) {
    if (const Value& given = call["inputs"]; given.is(Value::Kind::Dict))
        return applyToDict(call, given);
    const Behaviour& behaviour = behaviourOf(call);
    return (isAtRest(call) ? behaviour.infer : behaviour.apply)(call, {call, call.anyTensor("inputs")});
}

/// The first component of every example in a dataset, as one tensor.
Symbol allExamples(Call& call) {
    Term dataset(call, call["data"]);
    const DatasetType type = *dataset.symbol().type().dataset;
    if (call.has("steps"))
        dataset = dataset.apply("Dataset.take", {call["steps"]});
    else if (type.cardinality.expected == Cardinality::infinite)
        throw Error(code::InvalidArgument, "adapt would never end on this endless dataset")
            .helping("Pass steps, or adapt before repeat")
            .blaming(valueOf("data"));
    const TensorType& first = type.element.components.at(0);
    const bool isBatched = first.rank() > (isFloating(first.dtype) ? 1 : 0);
    if (isBatched)
        dataset = dataset.apply("Dataset.unbatch");
    try {
        const Value all = dataset.apply("Dataset.batch", {Index{1} << 30}).apply("Dataset.get_single_element");
        return flatten(all, Lists::AreLeaves).leaves[0].symbol();
    } catch (const Fault& fault) {
        if (fault.code != code::FileMissing)
            throw;
        // Shapes work without the data; a run reports what is missing.
        const auto graph = Tracer::Scope::graphMode(call.tracer());
        return call.emit({}, {first.dtype, first.shape.slice(isBatched).inserted(0, Dim())},
                         [fault](Frame&) -> Tensor { throw fault; }, {Effect::Deferred});
    }
}

Value adaptLayer(Call& call) {
    behaviourOf(call).adapt(call, {call, call["data"].isDataset() ? allExamples(call) : call.anyTensor("data")});
    return {};
}

/// A Python value, if the tensor follows from constants.
Value listed(const Term& term) {
    const Tensor* constant = term.symbol().constant();
    if (!constant)
        return Value::array(term.symbol());
    Value list = toPython(*constant);
    for (Index i = 0; constant->dtype() == DType::String && i < constant->size(); ++i)
        list.items()[i] = std::string(constant->stringAt(i));
    return list;
}

/// No rank depends on an argument of this name, so it need not be known.
bool leavesShapes(std::string_view parameter) {
    for (const std::string_view ending : {"initializer", "regularizer", "constraint", "activation", "dropout"})
        if (parameter.ends_with(ending))
            return true;
    return isAmong(parameter,
                   "name trainable weights init rate momentum epsilon stddev input_shape input_length seed "
                   "alpha negative_slope mask_value units filters input_dim output_dim n function target_shape "
                   "num_heads key_dim");
}

void requireKnown(std::string_view parameter, const Value& value) {
    if (const Value* opaque = leavesShapes(parameter) ? nullptr : value.findOpaque())
        throw NeedsOpaque(*opaque);
}

/// Keywords that no shape depends on are not listed as parameters, so only a near miss of a known one is an error.
void requireSpelling(const Call& call, const std::string& keyword) {
    constexpr std::string_view common =
        "name dtype trainable weights input_shape batch_input_shape input_dim input_length batch_size dropout "
        "recurrent_dropout kernel_initializer bias_initializer kernel_regularizer bias_regularizer";
    if (isAmong(keyword, common) || isAmong(keyword, "init mode output_dim output_shape batch_shape") ||
        keyword.ends_with("_regularizer") || keyword.ends_with("_initializer") ||
        Session::of(call).version() == KerasVersion::One)
        return;
    const std::vector<std::string_view> usual = split(common, ' ');
    std::vector<std::string> names(usual.begin(), usual.end());
    for (const Argument& argument : call.arguments())
        if (!isAmong(argument.keyword, "options args kwargs"))
            names.push_back(argument.keyword);
    const std::optional<std::string> meant = closestSpelling(keyword, names);
    if (meant && std::abs(std::ssize(*meant) - std::ssize(keyword)) <= 1 && meant->front() == keyword.front())
        throw Error(code::ModelSetup, "{} has no parameter named {}", call.title(), keyword)
            .helping("Did you mean " + *meant + "?");
}

void defineConstructor(const Definer& define, std::string_view names, const std::string& type,
                       std::string_view parameters, std::string_view help,
                       std::function<Behaviour(Call&, Layer&)> construct) {
    define.modelling(names, fmt::format("{}{}**kwargs", parameters, parameters.empty() ? "" : ", "), help,
                     [type, construct = std::move(construct)](Call& call) {
                         for (const Argument& argument : call.arguments())
                             if (argument.keyword != "kwargs")
                                 requireKnown(argument.keyword, argument.value);
                         for (const auto& [key, value] : call["kwargs"].entries()) {
                             requireSpelling(call, key.text());
                             requireKnown(key.text(), value);
                             if (key.equals("input_shape"))
                                 Session::of(call).noteInputShape(value);
                         }
                         const auto layer = std::make_shared<Layer>(call, type);
                         for (const Argument& argument : call.arguments())
                             if (!layer->attribute(argument.keyword))
                                 layer->set(argument.keyword, argument.value);
                         layer->behaviour = construct(call, *layer);
                         return Value::object(layer);
                     });
}

} // namespace

void defineModelLayer(const Definer& define, std::string_view names, std::string_view parameters, std::string_view help,
                      std::function<Behaviour(Call&, Layer&)> construct, std::string_view inputs) {
    const std::string type(names.substr(0, names.find(' ')));
    defineConstructor(define.as(OpKind::Other), namesUnder("tf.keras.layers.", names), type, parameters, help,
                      std::move(construct));
    define.function(type + ".__call__", fmt::format("self, {}", inputs), help, [](Call& call) {
        return tracking(call, [&] { return behaviourOf(call).apply(call, {call, call[1]}); });
    });
}

std::vector<Symbol> emitWithoutValues(Call& call, const std::vector<Symbol>& inputs, std::vector<TensorType> types) {
    const auto deferred = Tracer::Scope::graphMode(call.tracer());
    const auto refuse = [name = call.title(), isInStage = call.tracer().stage() != 0](Frame&) {
        // Outside a pipeline it is as with data that is not at hand: only a run needs the values.
        throw isInStage ? unsupported("Computing the values of " + name)
                        : Error(code::NeedsInput, "Only the type of what {} gives is known", name);
    };
    return call.emitMany(inputs, std::move(types), refuse, {.effect = Effect::Deferred, .keepsHalves = true});
}

void defineLayer(const Definer& define, const std::string& name, std::string_view parameters, std::string_view help,
                 std::function<Behaviour(Call&)> construct, Learns learns) {
    const Definer plain = define.as(OpKind::Other);
    defineConstructor(
        plain, namesUnder("tf.keras.layers. tf.keras.layers.experimental.preprocessing.", name), name, parameters, help,
        [construct = std::move(construct)](Call& call, Layer&) {
            const auto isFirst = [](const Argument& given) { return given.value.equals("channels_first"); };
            if (const Value* format = call["kwargs"].find("data_format");
                (format && format->equals("channels_first")) || std::ranges::any_of(call.arguments(), isFirst))
                throw unsupported("a data_format with the channels first");
            return construct(call);
        });
    define.function(name + ".__call__", "self, inputs, training=None", help,
                    [](Call& call) { return tracking(call, [&] { return applyLayer(call); }); });
    if (learns != Learns::Nothing)
        plain.function(name + ".adapt", "self, data, batch_size=None, steps=None", "Learns from an array or a dataset.",
                       adaptLayer);
    if (learns != Learns::Vocabulary)
        return;
    plain.function(name + ".get_vocabulary", "self", "The tokens, in the order of their numbers.",
                   [](Call& call) { return listed(behaviourOf(call).vocabulary(call)); });
    plain.function(name + ".vocabulary_size", "self", "The number of tokens, with the special ones.",
                   [](Call& call) -> Value {
                       const Term size = behaviourOf(call).vocabulary(call).apply("tf.size");
                       return call.isEager() ? listed(size) : size.cast(DType::Int64);
                   });
}

std::string chosen(const Call& call, const char* parameter, std::string_view choices) {
    const std::vector<std::string_view> all = split(choices, ' ');
    const Value& given = call[parameter];
    if (!given.isText() || std::ranges::count(all, given.text()) == 0)
        throw Error(code::InvalidArgument, "{} cannot be {}", parameter, given.repr())
            .helping("The choices are " + joined({all.begin(), all.end()}))
            .blaming(valueOf(parameter));
    return given.text();
}

DType layerDType(const Call& call, DType otherwise) {
    const Value* given = call["kwargs"].find("dtype");
    return given ? toDType(*given).value_or(otherwise) : otherwise;
}

} // namespace shapescope::keras
