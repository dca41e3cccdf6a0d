#include "core/trace/plugins/old_spellings.h"

#include "core/base/text.h"

#include <algorithm>
#include <cctype>

namespace shapescope::python {
namespace {

constexpr std::pair<std::string_view, std::string_view> renamedInVersion1[] = {
    {"mul", "tf.multiply"},
    {"sub", "tf.subtract"},
    {"neg", "tf.negative"},
    {"inv", "tf.math.reciprocal"},
    {"pack", "tf.stack"},
    {"unpack", "tf.unstack"},
    {"select", "tf.compat.v1.where"},
    {"batch_matmul", "tf.matmul"},
    {"concat_v2", "tf.concat"},
    {"scalar_summary histogram_summary image_summary", "tf.compat.v1.summary.scalar"},
    {"merge_all_summaries", "tf.compat.v1.summary.merge_all"},
    {"merge_summary", "tf.compat.v1.summary.merge"},
    {"SummaryWriter", "tf.compat.v1.summary.FileWriter"}};

bool startsWithAny(std::string_view path, std::string_view prefixes) {
    return std::ranges::any_of(split(prefixes, ' '), [&](std::string_view one) { return path.starts_with(one); });
}

bool holdsFloats(const Argument& argument) {
    return argument.value.hasSymbol() && isFloating(argument.value.symbol().dtype());
}

} // namespace

bool isBeforeVersion1(std::string_view name) {
    return std::ranges::any_of(renamedInVersion1, [&](const auto& entry) { return isAmong(name, entry.first); });
}

std::string registeredSpelling(std::string_view path) {
    const std::size_t dot = path.rfind('.');
    if (!path.starts_with("tf") || dot == std::string_view::npos)
        return {};
    const std::string name(path.substr(dot + 1));
    const std::string_view module = path.substr(0, dot);
    if (isAmong(module, "tf tf.train"))
        for (const auto& [old, present] : renamedInVersion1)
            if (isAmong(name, old))
                return std::string(present);
    if (isAmong(name, "arg_max arg_min") && isAmong(module, "tf tf.compat.v1"))
        return "tf.compat.v1.arg" + name.substr(4);
    if (startsWithAny(path,
                      "tf.contrib.rnn. tf.python.ops.rnn tf.models.rnn. tf.nn.rnn_cell. tf.compat.v1.nn.rnn_cell.") ||
        isAmong(path, "tf.nn.rnn tf.nn.bidirectional_rnn")) {
        if (isAmong(name, "rnn bidirectional_rnn"))
            return "tf.compat.v1.nn.static_" + name;
        return (name.ends_with("_rnn") ? "tf.compat.v1.nn." : "tf.compat.v1.nn.rnn_cell.") + name;
    }
    if (startsWithAny(path, "tf.contrib.slim. tf_slim. tf.contrib.layers.python. tf.contrib.framework."))
        return module.ends_with(".losses") || module.ends_with(".nets") ? "" : "tf.contrib.layers." + name;
    if (startsWithAny(path, "tf.contrib.learn. tf.examples.tutorials.mnist.") && name == "read_data_sets")
        return "tf.examples.tutorials.mnist.input_data.read_data_sets";
    // These classes are Keras's own.
    if (isAmong(module, "tf.layers tf.compat.v1.layers") && std::isupper(static_cast<unsigned char>(name[0])))
        return "tf.keras.layers." + name;
    return {};
}

bool reorderOldArguments(const Op& op, Arguments& arguments) {
    const auto positional = std::ranges::count(arguments, "", &Argument::keyword);
    const auto swapped = [&](std::size_t first, std::size_t second) {
        std::swap(arguments[first], arguments[second]);
        return true;
    };
    if (positional < 2)
        return false;
    const bool startsWithAxis = arguments[0].value.is(Value::Kind::Int);
    if (op.name == "tf.concat" && startsWithAxis && !arguments[1].value.isNumber())
        return swapped(0, 1);
    if (op.name == "tf.split" && startsWithAxis && positional > 2 && !arguments[2].value.isNumber())
        return swapped(0, 2);
    if (op.name == "tf.nn.sparse_softmax_cross_entropy_with_logits" && holdsFloats(arguments[0]))
        return swapped(0, 1);
    // TensorFlow 1 takes these two only by name.
    if (isAmong(op.name, "tf.compat.v1.nn.softmax_cross_entropy_with_logits tf.nn.sigmoid_cross_entropy_with_logits"))
        return swapped(0, 1);
    if (op.name == "tf.nn.nce_loss" && positional > 3 && holdsFloats(arguments[2]) && !holdsFloats(arguments[3]))
        return swapped(2, 3);
    return false;
}

} // namespace shapescope::python
