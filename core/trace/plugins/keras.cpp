#include "core/trace/plugins/keras.h"

#include "core/base/text.h"
#include "core/syntax/walk.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/version1.h"

#include <algorithm>

namespace shapescope::python {
namespace {

KerasVersion lastWithKeyword(std::string_view keyword) {
    if (isAmong(keyword, "border_mode subsample nb_epoch nb_filter samples_per_epoch nb_val_samples dim_ordering "
                         "W_regularizer W_constraint filter_length pool_length inner_activation dropout_W"))
        return KerasVersion::One;
    return isAmong(keyword, "use_multiprocessing max_queue_size sample_weight_mode") ? KerasVersion::Two
                                                                                     : KerasVersion::Three;
}

KerasVersion lastWithMember(std::string_view member) {
    return isAmong(member, "fit_generator evaluate_generator predict_generator predict_classes np_utils "
                           "set_image_dim_ordering image_dim_ordering compiled_metrics reset_states")
               ? KerasVersion::Two
               : KerasVersion::Three;
}

bool isGoneFromKeras3(std::string_view path) {
    const std::vector<std::string_view> words = split(path, '.');
    const auto isOld = [](std::string_view word) {
        return isAmong(word, "tf_keras engine core convolutional recurrent embeddings normalization pooling wrappers "
                             "advanced_activations np_utils vis_utils experimental python");
    };
    return (words[0] == "tf_keras" || std::ranges::count(words, "keras") > 0) && std::ranges::any_of(words, isOld);
}

} // namespace

void KerasDialect::loaded(const syntax::Module& module) {
    const auto look = [&](const syntax::Expression& expression) {
        if (expression.as<syntax::Attribute>() || expression.as<syntax::Name>())
            for (const char* word : {"custom_object", "CustomObject", "register_keras_serializable"})
                m_hasCustomObjects |= expression.span.text().find(word) != std::string_view::npos;
        if (const auto* member = expression.as<syntax::Attribute>())
            m_spelled = std::min(m_spelled, lastWithMember(member->name));
        if (const auto* call = expression.as<syntax::Call>())
            for (const syntax::Argument& argument : call->arguments)
                m_spelled = std::min(m_spelled, lastWithKeyword(argument.name));
    };
    for (const syntax::StatementPtr& statement : module.body)
        syntax::forEachExpression(*statement, look);
}

KerasVersion KerasDialect::version() const {
    const bool isOld = m_interpreter.version1().isActive() ||
                       std::ranges::any_of(m_interpreter.libraryImports(), isGoneFromKeras3, &LibraryImport::path);
    return std::min(m_spelled, isOld ? KerasVersion::Two : KerasVersion::Three);
}

bool KerasDialect::isStandalone() const {
    return std::ranges::any_of(m_interpreter.libraryImports(), [](const LibraryImport& import) {
        return import.path == "keras" || import.path.starts_with("keras.");
    });
}

std::string_view kerasBaseOf(const UserClass& type) {
    const auto liesIn = [&](std::string_view module) {
        return type.foreignBase.starts_with("tf.") && type.foreignBase.find(module) != std::string::npos;
    };
    if (liesIn(".losses.") || type.foreignBase == "tf.keras.Loss")
        return "Loss.__new__";
    if (liesIn(".metrics.") || type.foreignBase == "tf.keras.Metric")
        return "Metric.__new__";
    if (!type.foreignBase.starts_with("tf.keras."))
        return {};
    if (type.foreignBase.ends_with("utils.Sequence") || type.foreignBase.ends_with(".PyDataset"))
        return "PyDataset.__new__";
    if (type.foreignBase.ends_with(".Layer"))
        return "Layer.__new__";
    return type.foreignBase.ends_with(".Model") ? "Model.__new__" : "";
}

bool makesModel(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('.') + 1);
    return path.starts_with("tf.") &&
           isAmong(name, "Sequential Model load_model model_from_json clone_model Estimator");
}

bool belongsToModel(std::string_view path) {
    const std::vector<std::string_view> words = split(path, '.');
    if (words.front() == "Sequential" || words.front() == "tensorflow_hub" || makesModel(path))
        return true;
    if (words.front() != "tf" || words.size() < 2)
        return false;
    constexpr std::string_view parts = "layers models applications optimizers losses metrics callbacks regularizers "
                                       "initializers activations Input plot_model estimator GradientTape saved_model";
    return std::ranges::any_of(words, [&](std::string_view word) { return isAmong(word, parts); });
}

} // namespace shapescope::python
