#include "core/base/text.h"
#include "core/trace/plugins/keras.h"

#include <algorithm>

// The arguments of layers as Keras 1 and 2 had them.

namespace shapescope::python {
namespace {

struct OldKeyword {
    std::string_view from, to;
    /// A part of the class's name.
    std::string_view within = "";
};

constexpr OldKeyword oldKeywords[] = {{"border_mode", "padding"},
                                      {"dim_ordering", "data_format"},
                                      {"bias", "use_bias"},
                                      {"nb_filter", "filters"},
                                      {"filter_length", "kernel_size"},
                                      {"subsample", "strides"},
                                      {"subsample_length", "strides"},
                                      {"atrous_rate", "dilation_rate"},
                                      {"pool_length", "pool_size"},
                                      {"stride", "strides", "Pooling1D"},
                                      {"length", "size", "UpSampling1D"},
                                      {"p", "rate", "Dropout"},
                                      {"sigma", "stddev", "GaussianNoise"},
                                      {"alpha", "negative_slope", "LeakyReLU"},
                                      {"inner_activation", "recurrent_activation"},
                                      {"output_dim", "units", "Dense"},
                                      {"output_dim", "units", "LSTM"},
                                      {"output_dim", "units", "GRU"},
                                      {"output_dim", "units", "RNN"}};

/// Keras 1 took each size of a kernel as an argument of its own, where later ones take the size and the strides.
void gatherKernel(Arguments& arguments, std::size_t rank, bool takesPositions) {
    const auto positional = static_cast<std::size_t>(std::ranges::count(arguments, "", &Argument::keyword));
    Values sizes;
    Arguments others;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Argument& argument = arguments[i];
        if (isAmong(argument.keyword, "nb_row nb_col kernel_dim1 kernel_dim2 kernel_dim3") ||
            (takesPositions && positional == rank + 1 && i > 0 && i < positional && !argument.value.isSequence()))
            sizes.push_back(argument.value);
        else
            others.push_back(argument);
    }
    if (sizes.size() != rank)
        return;
    others.emplace_back("kernel_size", Value::tuple(std::move(sizes)));
    arguments = std::move(others);
}

} // namespace

void KerasDialect::respell(std::string_view path, Arguments& arguments) const {
    if (!path.starts_with("tf.keras.layers."))
        return;
    const auto isNamed = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
    for (Argument& argument : arguments) {
        for (const OldKeyword& old : oldKeywords)
            if (argument.keyword == old.from && isNamed(old.within))
                argument.keyword = old.to;
        if (argument.keyword == "data_format" && argument.value.isText() && isAmong(argument.value.text(), "th tf"))
            argument.value = argument.value.equals("th") ? "channels_first" : "channels_last";
        if (argument.keyword == "data_format" && argument.value.equals("default"))
            argument.value = Value();
    }
    const bool isOld = version() == KerasVersion::One || (isStandalone() && version() == KerasVersion::Two);
    // Standalone Keras 2 still understood the order of Keras 1, in which the long name was the usual one.
    if (isNamed("Conv") && (path.ends_with("2D") || path.ends_with("3D")) && !isNamed("Depthwise"))
        gatherKernel(arguments, path.ends_with("2D") ? 2 : 3, isOld || (isStandalone() && isNamed("Convolution")));
    if (isOld && path.ends_with(".GRU") && std::ranges::count(arguments, "reset_after", &Argument::keyword) == 0)
        arguments.emplace_back("reset_after", false);
}

} // namespace shapescope::python
