#include "core/base/text.h"
#include "core/pipeline/questions.h"
#include "core/trace/convert.h"
#include "core/trace/plugins/keras.h"

#include <algorithm>

namespace shapescope {
namespace {

/// By keyword, else by position; null if it was not passed. -1 is no position.
const Argument* argumentOf(const python::ModelCall& call, std::string_view keyword, int position = -1) {
    const Arguments& arguments = call.arguments;
    if (const auto named = std::ranges::find(arguments, keyword, &Argument::keyword); named != arguments.end())
        return &*named;
    return position >= 0 && position < std::ssize(arguments) && arguments[position].keyword.empty()
               ? &arguments[position]
               : nullptr;
}

/// With the batch axis; empty if the call states none, or if it is not known.
std::string inputShapeIn(const python::ModelCall& call) {
    const bool isInput = call.name == "Input" || call.name == "InputLayer";
    const Argument* shape = argumentOf(call, "input_shape");
    if (!shape && isInput)
        shape = argumentOf(call, "shape", 0);
    if (!shape || !shape->value.isSequence())
        return {};
    Values sizes{Value()};
    for (const Value& size : shape->value.items())
        sizes.push_back(plainValue(size));
    const bool isKnown =
        std::ranges::all_of(sizes, [](const Value& size) { return size.isNone() || size.isInteger(); });
    return isKnown ? Value::list(sizes).repr() : "";
}

/// Keras's name for a loss that is given as a name, a function or an object; empty for any other loss.
std::string lossNamed(const Value& loss) {
    std::string written = lowered(loss.isText() ? loss.text() : loss.made.text());
    std::erase(written, '_');
    constexpr std::pair<std::string_view, std::string_view> losses[] = {
        {"sparsecategoricalcrossentropy", "sparse_categorical_crossentropy"},
        {"categoricalcrossentropy", "categorical_crossentropy"},
        {"binarycrossentropy", "binary_crossentropy"},
        {"meansquarederror", "mean_squared_error"}};
    for (const auto& known : losses)
        if (written.find(known.first) != std::string::npos)
            return std::string(known.second);
    return written == "mse" ? "mean_squared_error" : "";
}

} // namespace

std::optional<Stage> proposedModelStage(const Plan& plan) {
    // The model that counts is the last one compiled.
    Stage stage{.op = "model_expects"};
    std::vector<std::string> inputs;
    Value units;
    const auto describe = [&](const std::string& loss) {
        stage.arguments.clear();
        if (inputs.size() == 1 && !inputs[0].empty())
            stage.arguments.set("input_shape", inputs[0]);
        if (units.isInteger() && loss.ends_with("categorical_crossentropy"))
            stage.arguments.set("num_classes", units.repr());
        if (!loss.empty())
            stage.arguments.set("loss", pythonQuoted(loss));
        inputs.clear();
        units = {};
    };
    for (const python::ModelCall& call : plan.interpreter().models().calls()) {
        if (const std::string shape = inputShapeIn(call); call.name == "Input" || !shape.empty())
            if (inputs.empty() || call.name == "Input")
                inputs.push_back(shape);
        if (const Argument* size = call.name == "Dense" ? argumentOf(call, "units", 0) : nullptr)
            units = plainValue(size->value);
        const Argument* loss = call.name == "compile" ? argumentOf(call, "loss", 1) : nullptr;
        if (loss && (!inputs.empty() || !units.isNone()))
            describe(loss->value.isSequence() || loss->value.is(Value::Kind::Dict) ? "" : lossNamed(loss->value));
    }
    if (stage.arguments.empty())
        describe("");
    return stage.arguments.empty() || plan.stages().empty() ? std::nullopt : std::optional(stage);
}

} // namespace shapescope
