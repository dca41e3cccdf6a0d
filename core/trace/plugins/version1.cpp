#include "core/trace/plugins/version1.h"

#include "core/base/text.h"
#include "core/syntax/walk.h"
#include "core/trace/plugins/old_spellings.h"
#include "core/trace/plugins/questions/arguments.h"

#include <algorithm>

namespace shapescope::python {
namespace {

constexpr std::string_view compatibility = "tf.compat.v1.";

/// The same name in the other version of TensorFlow; empty if it is none of TensorFlow's.
std::string otherSpelling(std::string_view path) {
    if (path.starts_with(compatibility))
        return "tf." + std::string(path.substr(compatibility.size()));
    return path.starts_with("tf.") ? std::string(compatibility) + std::string(path.substr(3)) : "";
}

/// The order of TensorFlow 1's parameters, for the functions whose order has changed.
std::string_view oldOrderOf(std::string_view function) {
    constexpr std::pair<std::string_view, std::string_view> orders[] = {
        {"assert_equal assert_greater assert_greater_equal assert_less assert_less_equal assert_none_equal",
         "x y data summarize message name"},
        {"assert_negative assert_non_negative assert_non_positive assert_positive", "x data summarize message name"},
        {"assert_rank assert_rank_at_least", "x rank data summarize message name"},
        {"boolean_mask", "tensor mask name axis"},
        {"cond", "pred true_fn false_fn strict name"},
        {"conv2d", "input filter strides padding use_cudnn_on_gpu data_format dilations name"},
        {"conv2d_transpose conv3d_transpose", "value filter output_shape strides padding data_format name"},
        {"conv1d", "value filters stride padding use_cudnn_on_gpu data_format name"},
        {"convert_to_tensor", "value dtype name preferred_dtype"},
        {"depthwise_conv2d", "input filter strides padding rate name data_format"},
        {"depth_to_space space_to_depth", "input block_size name data_format"},
        {"dropout", "x keep_prob noise_shape seed name"},
        {"embedding_lookup", "params ids partition_strategy name validate_indices max_norm"},
        {"gather_nd", "params indices name batch_dims"},
        {"in_top_k", "predictions targets k name"},
        {"moments", "x axes shift name keep_dims"},
        {"pad", "tensor paddings mode name constant_values"},
        {"parse_example parse_single_example", "serialized features name example_names"},
        {"separable_conv2d", "input depthwise_filter pointwise_filter strides padding rate name data_format"},
        {"poisson", "lam shape dtype seed name"},
        {"transpose", "a perm name conjugate"}};
    for (const auto& [functions, order] : orders)
        if (isAmong(function, functions))
            return order;
    return {};
}

/// What an old parameter may be called now; empty if nothing.
std::string_view newNameOf(std::string_view parameter) {
    constexpr std::pair<std::string_view, std::string_view> renamed[] = {
        {"reduction_indices reduction_axes dim dimension squeeze_dims concat_dim", "axis"},
        {"keep_dims", "keepdims"},
        {"value tensor input_tensor string_tensor source", "input"},
        {"filter", "filters"},
        {"filters", "filter"},
        {"fn1", "true_fn"},
        {"fn2", "false_fn"},
        {"bytes", "input_bytes"},
        {"box_ind", "box_indices"},
        {"preferred_dtype", "dtype_hint"},
        {"seq_dim", "seq_axis"},
        {"batch_dim", "batch_axis"},
        {"expand_nonconcat_dim", "expand_nonconcat_dims"},
        {"rate", "dilations"},
        {"t", "x"},
        {"targets", "labels"},
        {"adj_x", "adjoint_a"},
        {"adj_y", "adjoint_b"},
        {"msg", "message"}};
    for (const auto& [old, name] : renamed)
        if (isAmong(parameter, old))
            return name;
    return {};
}

/// They change neither shapes nor values.
constexpr std::string_view droppedParameters =
    "data strict use_cudnn_on_gpu partition_strategy validate_indices optimize verify_shape seed2";

/// The "1.8.0" of `assert tf.__version__ == "1.8.0"`; empty unless it is a release before 2.
std::string assertedRelease(std::string_view text) {
    const std::size_t at = text.find("assert tf.__version__");
    const std::string_view line = at == std::string_view::npos ? "" : text.substr(at, text.find('\n', at) - at);
    const std::size_t equals = line.find("==");
    const std::string_view rest = equals == std::string_view::npos ? "" : trimmed(line.substr(equals + 2));
    if (rest.size() < 4 || (rest.substr(1, 2) != "0." && rest.substr(1, 2) != "1."))
        return {};
    return std::string(rest.substr(1, rest.find(rest[0], 1) - 1));
}

} // namespace

const Op* Version1::findOp(std::string_view path) const {
    const Registry& registry = m_tracer.registry();
    const Op* own = registry.find(path);
    // TensorFlow 2 has other things under these names.
    for (const std::string_view module : {"tf.losses.", "tf.metrics.", "tf.summary.", "tf.initializers."})
        if (!m_isActive && path.starts_with(module))
            return own;
    const bool prefersOld = m_isPlainName && !path.starts_with(compatibility);
    const Op* other = !own || prefersOld ? registry.find(otherSpelling(path)) : nullptr;
    return other ? other : own ? own : registry.find(registeredSpelling(path));
}

bool Version1::hasPrefix(std::string_view path) const {
    return m_tracer.registry().hasPrefix(path) || m_tracer.registry().hasPrefix(otherSpelling(path));
}

void Version1::loaded(const syntax::Module& module) {
    const auto look = [&](const syntax::Expression& expression) {
        const auto* member = expression.as<syntax::Attribute>();
        if (!member || !isAmong(member->object->span.text(), "tf tensorflow tf.train tf.nn"))
            return;
        m_isPlainName |= isAmong(member->name, "placeholder Session InteractiveSession ConfigProto get_variable "
                                               "variable_scope global_variables_initializer contrib app");
        m_isBefore1 |= isBeforeVersion1(member->name) || isAmong(member->name, "initialize_all_variables rnn");
        m_isAfter11 |= isAmong(member->name, "AUTO_REUSE data estimator static_rnn leaky_relu keras "
                                             "softmax_cross_entropy_with_logits_v2");
    };
    for (const syntax::StatementPtr& statement : module.body)
        syntax::forEachExpression(*statement, look);
    m_isActive |= m_isPlainName;
    if (!module.body.empty()) {
        const std::string& text = module.body.front()->span.source->text();
        m_namesCompatibility |= text.find(".compat") != std::string::npos && text.find("v1") != std::string::npos;
        const auto names = [&](std::string_view word) { return text.find(word) != std::string::npos; };
        m_namesEagerMode |= names("enable_eager_execution");
        m_buildsGraph |= names("Session(") && !names("Dataset") && !names("keras");
        // A script that insists on its release says which one it is.
        if (std::string stated = assertedRelease(text); !stated.empty()) {
            m_isActive = m_isPlainName = true;
            m_isBefore1 = stated.starts_with('0');
            m_isAfter11 = !m_isBefore1 && !stated.starts_with("1.0");
            m_release = std::move(stated);
        }
    }
    graphs.loaded(module);
}

std::string Version1::release() const {
    return !m_release.empty() ? m_release : !isOriginal() ? "2.19.1" : m_isBefore1 ? "0.12.1" : "1.15.5";
}

void Version1::starting(const syntax::Statement& statement) {
    if (m_isActive)
        graphs.starting(statement);
}

void Version1::finished(const syntax::Statement& statement) {
    if (m_isActive)
        graphs.finished(statement);
}

void Version1::addDefaults(const Op& op, Arguments& arguments) const {
    if (!op.name.starts_with("tf.contrib.layers.") || !op.parameters.starts_with("inputs"))
        return;
    for (auto given = defaults.rbegin(); given != defaults.rend(); ++given)
        if ((!given->op || given->op == &op) &&
            std::ranges::count(parameterNames(op, arguments), given->argument.keyword) == 0)
            arguments.push_back(given->argument);
}

Arguments Version1::adapt(std::string_view path, const Op& op, Arguments arguments, CallSite& site) {
    const bool isCompatible = path.starts_with(compatibility);
    site.viaVersion1 |= isCompatible || (m_isPlainName && path.starts_with("tf."));
    if (!isCompatible && !m_tracer.registry().find(path)) {
        m_isActive = true;
        const std::string present = m_tracer.registry().find(otherSpelling(path)) ? otherSpelling(path) : op.name;
        // Of a whole program for TensorFlow 1, it is enough to say so once.
        if (!isOriginal() || !m_buildsGraph || !std::exchange(m_hasNoted, true))
            m_tracer.report(Finding::Kind::Note,
                            m_tracer.faultAt(site.span, Error(code::TensorFlow1Name, "Only TensorFlow 1 has {}", path)
                                                            .helping(present.starts_with("tf.contrib.")
                                                                         ? ""
                                                                         : "In TensorFlow 2, write " + present)));
    }
    addDefaults(op, arguments);
    if (!site.viaVersion1 || path.starts_with("tf.keras."))
        return arguments;
    if (isOriginal()) {
        m_isBefore1 |= reorderOldArguments(op, arguments);
        // Weights are often made before the first placeholder, and their values are never needed.
        const bool makesWeights = isAmong(path, "tf.Variable tf.get_variable tf.truncated_normal tf.random_normal");
        if (!m_namesEagerMode && (m_buildsGraph || makesWeights))
            m_tracer.disableEager();
    }

    const std::vector<Parameter> parameters = parametersOf(op);
    const auto takes = [&](std::string_view name) {
        return std::ranges::count(parameters, name, &Parameter::name) > 0;
    };
    const std::string_view order = op.name.starts_with(compatibility) || op.name.starts_with("tf.contrib.")
                                       ? ""
                                       : oldOrderOf(path.substr(path.rfind('.') + 1));
    const std::vector<std::string_view> positions = split(order, ' ');
    Arguments adapted;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        Argument& argument = arguments[i];
        if (argument.keyword.empty() && !order.empty() && i < positions.size())
            argument.keyword = positions[i];
        if (argument.keyword == "keep_prob" && takes("rate")) {
            const Op& subtraction = *m_tracer.registry().find("Tensor.__sub__");
            argument = {"rate",
                        argument.value.isNumber() ? 1 - argument.value.real()
                                                  : m_tracer.call(subtraction, {1.0, argument.value}, site),
                        argument.span};
        }
        const bool isOld = !argument.keyword.empty() && !takes(argument.keyword);
        if (isOld && takes(newNameOf(argument.keyword)))
            argument.keyword = newNameOf(argument.keyword);
        if (!isOld || !isAmong(argument.keyword, droppedParameters))
            adapted.push_back(std::move(argument));
    }
    return adapted;
}

} // namespace shapescope::python
