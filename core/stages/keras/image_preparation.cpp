#include "core/stages/keras/image_preparation.h"

#include "core/ops/common/shape_only.h"
#include "core/ops/common/term.h"
#include "core/ops/python/support.h"
#include "core/ops/random/seeded/stream.h"
#include "core/stages/keras/keras_sources.h"
#include "core/stages/keras/random_transform.h"
#include "core/stages/sources/sources.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/plugins/bodies.h"

namespace shapescope::sources {
namespace {

/// A step on an image `x`, by the setting `y`.
Op settingOp(std::string_view setting, Semantics semantics, std::function<Value(const Term&, const Value&)> compute) {
    return {.name = fmt::format("ImageDataGenerator.{}", setting),
            .parameters = "x, y",
            .trace =
                [compute = std::move(compute)](Call& call) {
                    return compute({call, call[0]}, call[1]);
                },
            .semantics = semantics};
}

/// Its values are not known.
Symbol typeAlone(Call& call, const Symbol& image) {
    const Symbol result = emitShapeOnly(call, {image}, image.type());
    defineValue(call, OpKind::Other, result, {image});
    return result;
}

} // namespace

ImagePreparation::ImagePreparation(Call& call) : m_call(call) {
    const Value settings =
        call.has("settings") ? call["settings"] : call.use("tf.keras.preprocessing.image.ImageDataGenerator", {});
    if (const Value* opaque = settings.findOpaque())
        throw NeedsOpaque(*opaque);
    m_settings = settings.as<keras::ImageSettings>();
    if (!m_settings || !(*m_settings)["data_format"].isText() || !(*m_settings)["dtype"].isNone())
        throw unsupported("A flow with these settings");
}

std::pair<Index, Index> ImagePreparation::subsetOf(Index count) const {
    if (!m_call.has("subset"))
        return {0, count};
    const bool validates = choiceOf(m_call, "subset", {"training", "validation"}) == "validation";
    const Value share = python::known(m_call, (*m_settings)["validation_split"]);
    if (!share.isNumber() || !(share.real() >= 0 && share.real() < 1))
        throw unsupported("That validation_split");
    const auto cut = static_cast<Index>(share.real() * static_cast<double>(count));
    return validates ? std::pair(Index{0}, cut) : std::pair(cut, count);
}

bool ImagePreparation::isSet(std::string_view setting) const {
    const Value value = (*m_settings)[setting];
    return !value.isNone() && !value.equals(0);
}

CallSite ImagePreparation::siteOf(const char* setting) const {
    const Step& made = *m_settings->construction();
    const Span& written = made.operand(setting)->span;
    return written ? CallSite{written, written} : CallSite{made.span, made.name};
}

Symbol ImagePreparation::applied(const Op& op, const char* setting, const Symbol& image, const Value& operand) const {
    const CallSite site = siteOf(setting);
    const Value result = m_call.tracer().call(op, {image, {operand, site.span}}, site);
    if (const Value* opaque = result.findOpaque()) {
        doubtStage(m_call, opaque->opaque());
        return typeAlone(m_call, image);
    }
    return result.symbol();
}

Symbol ImagePreparation::transformed(const Symbol& image) const {
    std::optional<RandomTransform> transform;
    try {
        transform.emplace(*m_settings);
    } catch (const Error&) {
        return typeAlone(m_call, image);
    }
    if (!transform->movesPixels() && !transform->changesColours())
        return image;
    if (hasChannelsFirst())
        return typeAlone(m_call, image);
    const auto kernel = [own = *transform](Frame& in) {
        requireRank("x", in[0], 3);
        return own.apply(in[0], in.random());
    };
    const Symbol result = m_call.emit({image}, image.type(), kernel, {Effect::Random});
    defineValue(m_call, {transform->movesPixels() ? OpKind::Warp : OpKind::Colour, Trait::Random}, result, {image});
    return result;
}

/// A function that only computes is traced, so that the checks see what it does. Any other is called for each image.
Symbol ImagePreparation::preprocessed(const Symbol& image) const {
    const Value function = (*m_settings)["preprocessing_function"];
    Interpreter& interpreter = python::interpreterOf(m_call);
    const CallSite site = siteOf("preprocessing_function");
    seeded::Stream::global(m_call, seeded::Flavour::RandomState);
    seeded::Stream::global(m_call, seeded::Flavour::Python);
    const python::Influence influence = interpreter.bodies().influenceOf(function);
    if (!function.findOpaque() && influence.generators.empty() && !influence.changesState && !influence.writesFiles) {
        try {
            const Value result =
                interpreter.call(function, {function.is(Value::Kind::Name) ? Value(image) : Value::array(image)}, site);
            if (result.hasSymbol() && result.symbol().type().isDense() && result.symbol().shape() == image.shape())
                return result.symbol().dtype() == DType::Float32
                           ? result.symbol()
                           : interpreter.call(Value::name("tf.cast"), {result.symbol(), DType::Float32}, site).symbol();
        } catch (const Fault&) { // With values at hand it may work, or fail for a better reason.
        }
    }
    const auto asFloats = [function](Interpreter& running, const Arguments& arguments, const CallSite& at) {
        return running.call(Value::name("np.asarray"), {running.call(function, arguments, at), DType::Float32}, at);
    };
    const Symbol called = m_call.apply("tf.numpy_function", {python::NativeFunction::make(asFloats, function),
                                                             Value::list(std::vector{image}), DType::Float32});
    const Symbol result =
        m_call.apply("tf.broadcast_to", {called, m_call.use("tf.shape", {image})}).withType(image.type());
    defineValue(m_call, OpKind::Other, result, {image});
    return result;
}

Symbol ImagePreparation::standardised(Symbol image) const {
    static const Op scaling =
        settingOp("rescale", OpKind::Multiply, [](const Term& x, const Value& y) { return x * y; });
    static const Op centring =
        settingOp("featurewise_center", OpKind::Subtract, [](const Term& x, const Value& y) { return x - y; });
    static const Op dividing =
        settingOp("featurewise_std_normalization", OpKind::Standardize,
                  [](const Term& x, const Value& y) { return x / (x.apply("tf.zeros_like") + y + 1e-6); });
    static const Op ownCentring = settingOp("samplewise_center", OpKind::Subtract,
                                            [](const Term& x, const Value&) { return x - x.apply("tf.reduce_mean"); });
    static const Op ownDividing =
        settingOp("samplewise_std_normalization", OpKind::Standardize,
                  [](const Term& x, const Value&) { return x / (x.apply("tf.math.reduce_std") + 1e-6); });
    const Fields& settings = *m_settings;
    if (isSet("rescale"))
        image = applied(scaling, "rescale", image, settings["rescale"]);
    if (isSet("samplewise_center") || isSet("samplewise_std_normalization"))
        image = applied(ownCentring, "samplewise_center", image, {});
    if (isSet("samplewise_std_normalization"))
        image = applied(ownDividing, "samplewise_std_normalization", image, {});
    // Without `fit`, Keras only warns.
    if (settings["mean"].isNone())
        return image;
    if (isSet("zca_whitening") || hasChannelsFirst())
        return typeAlone(m_call, image);
    image = applied(centring, "featurewise_center", image, settings["mean"]);
    return isSet("featurewise_std_normalization")
               ? applied(dividing, "featurewise_std_normalization", image, settings["std"])
               : image;
}

Symbol ImagePreparation::prepared(Symbol image) const {
    image = transformed(image);
    return standardised(isSet("preprocessing_function") ? preprocessed(image) : image);
}

} // namespace shapescope::sources
