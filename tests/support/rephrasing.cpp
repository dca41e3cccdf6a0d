#include "tests/support/rephrasing.h"

#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>

namespace shapescope::testing {
namespace {

using syntax::BinaryOperator, syntax::Expression;
using Texts = std::vector<std::string>;

std::string replaced(const Span& whole, const Span& part, std::string_view text) {
    return std::string(whole.text()).replace(part.begin - whole.begin, part.end - part.begin, text);
}

/// The script once for each text that `rewrite` offers for one of its expressions.
template <Texts (*rewrite)(const Expression&)>
Texts atEachExpression(const std::string& script) {
    const syntax::Module module = syntax::parseModule(std::make_shared<Source>(script));
    const Span whole{module.source, 0, static_cast<std::uint32_t>(script.size())};
    Texts variants;
    for (const syntax::StatementPtr& statement : module.body)
        syntax::forEachExpression(*statement, [&](const Expression& expression) {
            for (const std::string& text : rewrite(expression))
                variants.push_back(replaced(whole, expression.span, text));
        });
    return variants;
}

/// Null unless the expression calls a dataset's method that has one of these names.
const syntax::Attribute* datasetMethod(const Expression& expression, std::initializer_list<std::string_view> names) {
    const auto* call = expression.as<syntax::Call>();
    const auto* method = call ? call->function->as<syntax::Attribute>() : nullptr;
    const bool isOne = method && std::ranges::count(names, method->name) > 0 &&
                       !syntax::dottedName(*method->object).ends_with("random");
    return isOne ? method : nullptr;
}

/// Null unless the expression is `dataset.map(function)`.
const Expression* mappedFunction(const Expression& expression) {
    if (!datasetMethod(expression, {"map"}))
        return nullptr;
    const std::vector<syntax::Argument>& arguments = expression.to<syntax::Call>().arguments;
    return arguments.size() == 1 ? arguments[0].value.get() : nullptr;
}

std::string_view inputOfMap(const Expression& map) {
    return datasetMethod(map, {"map"})->object->span.text();
}

Texts addHarmlessStage(const Expression& expression) {
    if (!datasetMethod(expression, {"from_tensor_slices", "list_files", "map", "filter", "shuffle", "batch", "take",
                                    "skip", "repeat", "cache", "enumerate", "concatenate", "shard"}))
        return {};
    Texts texts;
    for (const char* stage : {".prefetch(1)", ".with_options(tf.data.Options())",
                              ".map(lambda *parts: parts if len(parts) > 1 else parts[0])",
                              ".map(lambda *parts: tf.nest.map_structure(tf.identity, parts if len(parts) > 1 else "
                              "parts[0]))"})
        texts.push_back(std::string(expression.span.text()) + stage);
    return texts;
}

Texts swapOperands(const Expression& expression) {
    const auto* binary = expression.as<syntax::Binary>();
    if (!binary || (!binary->left->as<syntax::Number>() && !binary->right->as<syntax::Number>()))
        return {};
    const std::string_view left = binary->left->span.text();
    const std::string_view right = binary->right->span.text();
    if (binary->operation == BinaryOperator::Add || binary->operation == BinaryOperator::Multiply)
        return {fmt::format("(({}) {} ({}))", right, syntax::symbolOf(binary->operation), left)};
    if (binary->operation == BinaryOperator::Divide && binary->right->as<syntax::Number>())
        return {fmt::format("((1 / {}) * tf.cast({}, tf.float32))", right, left)};
    return {};
}

struct Spelling {
    /// A function's name, or an operator.
    std::string_view usual;
    std::size_t operands;
    std::string_view other;
};

constexpr Spelling aliases[] = {
    {"+", 2, "tf.add({0}, {1})"},
    {"-", 2, "tf.subtract({0}, {1})"},
    {"*", 2, "tf.math.multiply({0}, {1})"},
    {"/", 2, "tf.truediv({0}, {1})"},
    {"/", 2, "tf.math.divide({0}, {1})"},
    {"//", 2, "tf.math.floordiv({0}, {1})"},
    {"tf.cast", 2, "tf.dtypes.cast(dtype={1}, x={0})"},
    {"tf.cast", 2, "tf.identity(tf.cast({0}, {1}))"},
    {"tf.reshape", 2, "tf.keras.ops.reshape({0}, {1})"},
    {"tf.transpose", 2, "tf.keras.ops.transpose({0}, {1})"},
    {"tf.expand_dims", 2, "tf.keras.ops.expand_dims({0}, {1})"},
    {"tf.one_hot", 2, "tf.one_hot(depth={1}, indices=tf.cast({0}, tf.int32))"},
    {"tf.clip_by_value", 3, "tf.keras.ops.clip({0}, {1}, {2})"},
    {"tf.clip_by_value", 3, "tf.minimum(tf.maximum({0}, {1}), {2})"},
    {"tf.reduce_mean", 1, "tf.math.reduce_mean({0})"},
    {"tf.random.uniform", 1, "tf.compat.v1.random_uniform({0})"},
    {"tf.image.resize", 2, "tf.compat.v1.image.resize_images({0}, {1})"},
    {"tf.image.flip_left_right", 1, "tf.reverse({0}, [-2])"},
    {"tf.image.flip_left_right", 1, "({0})[..., ::-1, :]"},
    {"tf.image.random_flip_left_right", 1,
     "tf.cond(tf.random.uniform([]) < 0.5, lambda v={0}: tf.image.flip_left_right(v), lambda v={0}: v)"},
};

/// These layers give floats, on which later calls have other units, so the result gets its dtype back.
constexpr Spelling kerasLayers[] = {
    {"/", 2, "tf.keras.layers.Rescaling(1 / ({1}))({0})"},
    {"tf.image.resize", 2, "tf.keras.layers.Resizing(*{1})({0})"},
    {"tf.image.random_flip_left_right", 1,
     "(lambda v: tf.cast(tf.keras.layers.RandomFlip('horizontal')(v), v.dtype))({0})"},
    {"tf.image.random_crop", 2, "(lambda v: tf.cast(tf.keras.layers.RandomCrop(*{1}[:2])(v), v.dtype))({0})"},
};

template <const auto& spellings>
Texts respell(const Expression& expression) {
    std::string usual;
    fmt::dynamic_format_arg_store<fmt::format_context> operands;
    std::size_t count = 2;
    if (const auto* call = expression.as<syntax::Call>()) {
        usual = syntax::dottedName(*call->function);
        count = call->arguments.size();
        for (const syntax::Argument& argument : call->arguments) {
            if (argument.kind != syntax::Argument::Kind::Positional)
                return {};
            operands.push_back(argument.span.text());
        }
    } else if (const auto* binary = expression.as<syntax::Binary>(); binary && !binary->left->as<syntax::Number>()) {
        usual = syntax::symbolOf(binary->operation);
        operands.push_back(binary->left->span.text());
        operands.push_back(binary->right->span.text());
    }
    Texts texts;
    for (const Spelling& spelling : spellings)
        if (spelling.usual == usual && spelling.operands == count)
            texts.push_back(fmt::vformat(spelling.other, operands));
    return texts;
}

/// A map of its own computes a part of a lambda, and hands it on beside the components.
Texts splitMap(const Expression& expression) {
    const Expression* function = mappedFunction(expression);
    const auto* lambda = function ? function->as<syntax::Lambda>() : nullptr;
    if (!lambda)
        return {};
    Texts parameters;
    for (const syntax::Parameter& parameter : lambda->function.parameters) {
        if (parameter.kind != syntax::Parameter::Kind::Ordinary || parameter.defaultValue)
            return {};
        parameters.push_back(parameter.name);
    }
    Texts texts;
    syntax::forEachExpression(lambda->body(), [&](const Expression& part) {
        const auto* call = part.as<syntax::Call>();
        if (call && syntax::dottedName(*call->function).starts_with("tf."))
            texts.push_back(fmt::format("{0}.map(lambda {1}: ({1}, {2})).map(lambda {1}, part: ({3}))",
                                        inputOfMap(expression), fmt::join(parameters, ", "), part.span.text(),
                                        replaced(lambda->body().span, part.span, "part")));
    });
    return texts;
}

Texts mergeNeighbours(const Expression& expression) {
    const Expression* second = mappedFunction(expression);
    const Expression* input = second ? datasetMethod(expression, {"map"})->object.get() : nullptr;
    const Expression* first = input ? mappedFunction(*input) : nullptr;
    if (!first)
        return {};
    return {fmt::format("{}.map(lambda *parts: (lambda made: ({})(*(made if isinstance(made, tuple) else [made])))"
                        "(({})(*parts)))",
                        inputOfMap(*input), second->span.text(), first->span.text())};
}

Texts mergeMaps(const std::string& script) {
    // Two statements that build on `ds` become one chain first.
    constexpr std::string_view joint = ")\nds = ds.map(";
    std::string chained = script;
    for (std::size_t at = chained.find(joint); at != std::string::npos; at = chained.find(joint, at + 1))
        if (chained.compare(chained.rfind('\n', at) + 1, 5, "ds = ") == 0)
            chained.replace(at, joint.size(), ").map(");
    return atEachExpression<mergeNeighbours>(chained);
}

Texts packIntoDict(const Expression& expression) {
    const Expression* function = mappedFunction(expression);
    if (!function)
        return {};
    return {fmt::format("{}.map(lambda *parts: dict(zip('abcdefgh', parts)))"
                        ".map(lambda packed: ({})(*[packed[key] for key in sorted(packed)]))",
                        inputOfMap(expression), function->span.text())};
}

} // namespace

const std::vector<Rephrasing>& rephrasings() {
    static const std::vector<Rephrasing> all{
        {"harmless stage", atEachExpression<addHarmlessStage>},
        {"swapped operands", atEachExpression<swapOperands>},
        {"alias", atEachExpression<respell<aliases>>},
        {"Keras layer", atEachExpression<respell<kerasLayers>>},
        {"split map", atEachExpression<splitMap>},
        {"merged maps", mergeMaps},
        {"components in a dict", atEachExpression<packIntoDict>},
    };
    return all;
}

} // namespace shapescope::testing
