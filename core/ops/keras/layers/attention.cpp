#include "core/ops/keras/layers/layer_call.h"

namespace shapescope::keras {
namespace {

constexpr auto tokens = "sequences [batch, steps, features]";

Value withScores(const LayerCall& use, const std::vector<Symbol>& inputs, const Symbol& output, StaticShape scores) {
    const bool isAsked = use.call["return_attention_scores"].equals(true);
    return isAsked ? Value::tuple({output, use.result(inputs, std::move(scores))}) : output;
}

/// Projects the query, the value and the key onto heads. Each of `heads` is how many there are, and their size.
std::vector<Symbol> projected(const LayerCall& use, const std::vector<StaticShape>& heads) {
    const char* parameters[] = {"query", "value", use.call.has("key") ? "key" : "value"};
    std::vector<Symbol> all;
    for (const char* parameter : parameters) {
        const std::size_t i = all.size();
        all.push_back(use.inputOfAtLeast(3, tokens, parameter));
        if (all[i].rank() != all[0].rank())
            throw unsupported("Attention between tensors of different ranks");
        use.layer.addWeight(fmt::format("kernel {}", i), heads[i].inserted(0, use.builtSize(all[i], -1, parameter)));
        use.addBias(heads[i], fmt::format("bias {}", i));
    }
    for (int axis = 1; axis < all[1].rank() - 1; ++axis)
        if (!all[1].shape()[axis].compatibleWith(all[2].shape()[axis]))
            throw use
                .error(fmt::format("needs a key for each value, but gets {} and {}", all[2].shape().text(),
                                   all[1].shape().text()))
                .blaming(axisOf("key", axis))
                .blaming(axisOf("value", axis));
    return all;
}

/// `features` are the sizes of each step's output; without them, that of the query.
ShapeRule attending(const std::vector<StaticShape>& heads, const Dim& valueSize, std::optional<StaticShape> features) {
    return [=](const LayerCall& use) {
        const std::vector<Symbol> all = projected(use, heads);
        const StaticShape &query = all[0].shape(), &value = all[1].shape();
        const StaticShape own = features.value_or(StaticShape{query[-1]}), gathered{heads[0][0], valueSize};
        if (use.layer["use_gate"].equals(true)) {
            use.layer.addWeight("gate kernel", gathered.inserted(0, query[-1]));
            use.addBias(gathered, "gate bias");
        }
        use.layer.addWeight("output kernel", gathered + own);
        use.addBias(own, "output bias");
        const StaticShape steps = query.slice(0, query.rank() - 1);
        const bool isOverAll = use.layer["attention_axes"].isNone();
        return withScores(use, all, use.result(all, steps + own),
                          isOverAll ? steps.inserted(1, heads[0][0]) + value.slice(1, value.rank() - 1)
                                    : StaticShape::unknownRank());
    };
}

ShapeRule multiHead(Call& call) {
    const Dim count = countOf(call, "num_heads"), key = countOf(call, "key_dim");
    const Dim value = call.has("value_dim") ? countOf(call, "value_dim") : key;
    std::optional<StaticShape> features;
    if (call.has("output_shape"))
        features =
            call["output_shape"].isSequence() ? call.shape("output_shape") : StaticShape{countOf(call, "output_shape")};
    return attending({{count, key}, {count, value}, {count, key}}, value, features);
}

ShapeRule groupQuery(Call& call) {
    const Dim size = countOf(call, "head_dim"), queries = countOf(call, "num_query_heads"),
              values = countOf(call, "num_key_value_heads");
    if (queries.known() && values.known() && queries.size % values.size != 0)
        throw Error(code::ModelSetup, "{} query heads cannot share {} heads of keys evenly", queries.size, values.size)
            .blaming(valueOf("num_key_value_heads"));
    return [rule = attending({{queries, size}, {values, size}, {values, size}}, size, {})](const LayerCall& use) {
        const Symbol query = use.input(3, tokens, "query"), value = use.input(3, tokens, "value");
        if (!query.shape()[-1].compatibleWith(value.shape()[-1]))
            throw use
                .error(fmt::format("needs a query and a value of one size, but gets {} and {}", query.shape().text(),
                                   value.shape().text()))
                .blaming(axisOf("value", 2))
                .blaming(axisOf("query", 2));
        return rule(use);
    };
}

Value attendPlainly(const LayerCall& use) {
    const std::vector<Symbol> all = use.inputs();
    if (all.size() != 2 && all.size() != 3)
        throw use.error(fmt::format("needs a query, a value and perhaps a key, but gets a list of {}", all.size()))
            .blaming(structureOf(1));
    const int last = static_cast<int>(all.size()) - 1;
    const StaticShape &query = all[0].shape(), &value = all[1].shape(), &key = all[last].shape();
    if (query.rank() < 2 || query.rank() != value.rank() || query.rank() != key.rank())
        throw unsupported("Attention between tensors of different ranks");
    // Scores that are sums broadcast.
    const bool isAdditive = use.layer.className == "AdditiveAttention";
    const bool isSummed = isAdditive || use.layer["score_mode"].equals("concat");
    if (!query[-1].compatibleWith(key[-1]) && !(isSummed && (query[-1].is(1) || key[-1].is(1))))
        throw use.error(fmt::format("needs a query and keys of one size, but gets {} and {}", query.text(), key.text()))
            .blaming(axisOf(1, key.rank() - 1, last))
            .blaming(axisOf(1, query.rank() - 1, 0));
    if (use.layer["use_scale"].equals(true))
        use.layer.addWeight("scale", isAdditive ? StaticShape{query[-1]} : StaticShape());
    if (isSummed && !isAdditive)
        use.layer.addWeight("concat_score_weight", {});
    const StaticShape steps = query.slice(0, query.rank() - 1);
    return withScores(use, all, use.result(all, steps + StaticShape{value[-1]}), steps + StaticShape{key[-2]});
}

} // namespace

void defineAttention(const Definer& base) {
    const Definer define = base.as(OpKind::Layer);
    constexpr auto apart = "query, value, key=None, *masks, return_attention_scores=False, **kwargs";
    constexpr auto listed = "inputs, mask=None, training=None, return_attention_scores=False, use_causal_mask=False";
    defineRule(define, "MultiHeadAttention",
               "num_heads, key_dim, value_dim=None, dropout=0.0, use_bias=True, output_shape=None, "
               "attention_axes=None, *options, use_gate=False",
               "Attention with learned projections.", multiHead, apart);
    defineRule(define, "GroupedQueryAttention GroupQueryAttention",
               "head_dim, num_query_heads, num_key_value_heads, dropout=0.0, use_bias=True, *options, use_gate=False",
               "Attention whose query heads share keys and values.", groupQuery, apart);
    const auto plain = [](Call&) { return attendPlainly; };
    defineRule(define, "Attention", "use_scale=False, score_mode='dot', dropout=0.0, seed=None",
               "Weighs values by the products of a query and their keys.", plain, listed);
    defineRule(define, "AdditiveAttention", "use_scale=True, dropout=0.0",
               "Weighs values by the sums of a query and their keys.", plain, listed);
}

} // namespace shapescope::keras
