#include "core/ops/keras/feeding/feeding.h"

#include "core/base/temporarily.h"
#include "core/ops/keras/feeding/arrays.h"
#include "core/ops/keras/feeding/batch_sequence.h"
#include "core/ops/keras/feeding/python_batches.h"
#include "core/ops/keras/feeding/stage_calls.h"
#include "core/ops/keras/models/session.h"
#include "core/trace/control_flow.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/questions/questions.h"

namespace shapescope::keras {
namespace {

/// A call in a loop may be given data of ever new shapes. The rest is checked, but not listed.
constexpr Index mostStagesOfCall = 8;

/// Equal for calls of a stage that give elements of one type at one place.
std::string signatureOf(const Call& call, const FeedArguments& data, const Arguments& arguments) {
    std::string text = std::to_string(static_cast<int>(data.purpose));
    std::vector<Span> places = call.tracer().callers;
    places.push_back(call.site().span);
    for (const Span& place : places)
        text += fmt::format(" {}:{}", static_cast<const void*>(place.source.get()), place.begin);
    for (const Argument& argument : arguments)
        for (const Value& leaf : isListOfScalars(argument.value) ? Values{argument.value} : leavesOf(argument.value))
            text += " " + (leaf.is(Value::Kind::Object) ? fmt::format("{}", leaf.identity())
                           : leaf.isNumber()            ? leaf.repr()
                                                        : leaf.description());
    return text;
}

/// It stands for the batches of a loop that are not read.
bool isLaterBatch(const Value& opaque) {
    return opaque.opaque().reason.starts_with("Only the first");
}

Value stageFor(Call& call, const FeedArguments& data, std::string_view name, const Arguments& arguments) {
    Tracer& tracer = call.tracer();
    const Value made = tracer.interpreter().libraryState().try_emplace("keras feeds", Value::dict()).first->second;
    const Value signature = signatureOf(call, data, arguments);
    if (const Value* earlier = made.find(signature))
        return *earlier;
    const Index listed = std::ranges::count(tracer.trace().stages, call.site().span,
                                            [](const TracedStage& stage) { return stage.site.span; });
    // The first turns of a loop over batches have been checked, and stand for the rest.
    if (const Value* rest = data.x.value.findOpaque(); rest && listed > 0 && isLaterBatch(*rest))
        return Opaque{rest->opaque().span, std::string(python::modelValues)};
    const Temporarily listing(tracer.recordsStages, tracer.recordsStages && listed < mostStagesOfCall);
    const Value batches = callAsStage(call, name, arguments);
    made.set(signature, batches);
    return batches;
}

/// Keras 2 in TensorFlow 2 takes lists only if all its data is lists, and Keras 3 takes none.
void checkLists(Call& call, const FeedArguments& data) {
    const bool listsFeatures = isListOfScalars(data.x.value), listsLabels = isListOfScalars(data.y.value);
    if (data.isOneBatch || !(listsFeatures || listsLabels) || Session::of(call).version() != KerasVersion::Three)
        return;
    const bool isMixed = (listsFeatures ? data.y : data.x).value.hasSymbol();
    if (!isMixed || call.tracer().interpreter().kerasDialect().isStandalone())
        return call.note(code::ModelSetup, "Only Keras 2 takes Python lists as data: for Keras 3, use np.array");
    const bool isValidation = data.purpose == FeedPurpose::Validation;
    throw Error(code::ModelInput, "The {} are an array, but the {} are a Python list, which Keras does not take",
                listsLabels ? "features" : "labels", listsLabels ? "labels" : "features")
        .helping("Make an array of the list with np.array")
        .blaming(structureOf(isValidation  ? ParameterRef("validation_data")
                             : listsLabels ? ParameterRef("y")
                                           : ParameterRef(1)));
}

/// The type of a later batch is all that a model needs of it.
Value withoutLaterBatches(Call& call, const Value& nest) {
    Values leaves = leavesOf(nest);
    bool isChanged = false;
    for (Value& leaf : leaves) {
        if (const auto cause =
                leaf.hasSymbol() ? call.tracer().interpreter().questions().unknownIn(leaf) : std::nullopt;
            cause && isLaterBatch(*cause)) {
            const TensorType type = leaf.symbol().type();
            leaf = emitWithoutValues(call, {}, {type})[0].withType(type);
            isChanged = true;
        }
    }
    return isChanged ? withLeaves(nest, leaves) : nest;
}

Value arrayBatches(Call& call, const FeedArguments& data) {
    checkLists(call, data);
    Arguments arguments{{"x", withoutLaterBatches(call, data.x.value), data.x.span}};
    const auto pass = [&](const char* name, const Argument& given) {
        if (!given.value.isNone())
            arguments.emplace_back(name, withoutLaterBatches(call, given.value), given.span);
    };
    pass("y", data.y);
    pass("sample_weight", data.sampleWeight);
    const bool validates = data.purpose == FeedPurpose::Validation;
    const Value* ownSize = validates ? call["kwargs"].find("validation_batch_size") : nullptr;
    pass("batch_size", ownSize && !ownSize->isNone() ? Argument(*ownSize) : data.batchSize);
    const std::string_view steps = validates                               ? "validation_steps"
                                   : data.purpose == FeedPurpose::Training ? "steps_per_epoch"
                                                                           : "steps";
    if (const auto given = std::ranges::find(call.arguments(), steps, &Argument::keyword);
        given != call.arguments().end() && data.batchSize.value.isNone())
        pass("steps", *given);
    pass("shuffle", data.shuffle);
    if (const Value& share = data.validationSplit.value; !share.isNone() && !share.equals(0)) {
        pass("validation_split", data.validationSplit);
        pass("subset", Value(validates ? "validation" : "training"));
    }
    if (data.isOneBatch)
        pass("one_batch", Value(true));
    return stageFor(call, data, "keras_arrays", arguments);
}

} // namespace

Value batchesOf(Call& call, const FeedArguments& data) {
    const Value& x = data.x.value;
    if (const Value* opaque = x.findOpaque(); opaque && opaque->opaque().reported)
        return *opaque;
    const Value dataset = x.isDataset() || x.taint() ? x : datasetOfSequence(x);
    const bool isOwnCode = givesBatches(x);
    if (!dataset.isDataset() && !isOwnCode) {
        if ((x.is(Value::Kind::Object) && !x.taint()) || x.isNone())
            return Opaque{call.site().span, fmt::format("Giving a model {} is not supported", x.description())};
        return arrayBatches(call, data);
    }
    if (!data.y.value.isNone() && !data.y.value.findOpaque())
        throw Error(code::ModelSetup, "A {} brings its own labels, so {} takes no y with it",
                    x.isDataset() ? "dataset" : "generator", call.title())
            .helping("Let each element be a pair of features and labels")
            .blaming(valueOf("y"));
    if (!isOwnCode)
        return dataset;
    // Its code runs as the script's own, before the stage is made.
    peekAt(call, x);
    Arguments arguments{{"batches", x, data.x.span}};
    if (data.purpose == FeedPurpose::Prediction)
        arguments.emplace_back("for_prediction", Value(true));
    return stageFor(call, data, "keras_generator", arguments);
}

} // namespace shapescope::keras
