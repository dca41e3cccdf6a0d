#include "core/ops/array/support.h"
#include "core/ops/common/term.h"
#include "core/ops/control/control_ops.h"
#include "core/tensor/composite.h"
#include "core/trace/control_flow.h"

#include <algorithm>
#include <map>

// tf.debugging.

namespace shapescope::control {
namespace {

constexpr EmitOptions always{.effect = Effect::Always};

std::string messageOf(const Call& call) {
    return call["message"].isText() && !call["message"].text().empty() ? ": " + excerpt(call["message"].text(), 200)
                                                                       : "";
}

bool allHold(const Tensor& flags) {
    return std::ranges::all_of(flags.values<bool>(), std::identity());
}

/// Fails unless every item of `holds` is true. TensorFlow raises at once where it sees the operands' values.
void require(Call& call, const Symbol& holds, std::vector<Symbol> operands, const std::string& claim) {
    const auto kernel = [claim, message = messageOf(call)](const Tensor& flags, const std::vector<Tensor>& values) {
        if (allHold(flags))
            return;
        std::vector<std::string> seen;
        for (const Tensor& value : values)
            seen.push_back(fmt::format("{} is {}", seen.empty() ? "x" : "y", valuesText(value, 6)));
        throw Error(code::AssertionFailed, "It is asserted that {}, but {}{}", claim, joined(seen, " and "), message)
            .blaming(valueOf(0));
    };
    if (holds.constant() && std::ranges::all_of(operands, &Symbol::staticValue)) {
        std::vector<Tensor> values(operands.size());
        std::ranges::transform(operands, values.begin(), [](const Symbol& operand) { return *operand.constant(); });
        return kernel(*holds.constant(), values);
    }
    operands.insert(operands.begin(), holds);
    call.emitMany(
        operands, {}, [kernel](Frame& in) { kernel(in[0], in.rest(1)); }, always);
}

Value assertCondition(Call& call) {
    std::vector<Symbol> inputs{call.tensor("condition", DType::Bool)};
    for (const Value& item : call["data"].isSequence() ? call["data"].items() : Values{call["data"]})
        inputs.push_back(call.convert(item, "data"));
    call.emitMany(
        inputs, {},
        [](Frame& in) {
            if (conditionHolds(in[0]))
                return;
            std::vector<std::string> seen;
            for (const Tensor& value : in.rest(1))
                seen.push_back(valuesText(value, 6));
            throw Error(code::AssertionFailed, "The assertion fails: {}", joined(seen, " "))
                .blaming(valueOf("condition"));
        },
        always);
    return {};
}

Value assertRank(Call& call, bool orMore) {
    const Symbol x = call.anyTensor("x");
    const int rank = static_cast<int>(std::clamp<Index>(call.integer("rank"), 0, Shape::maxRank + 1));
    call.requireRank("x", x, rank, orMore ? -1 : rank);
    if (x.rank() < 0)
        call.emitMany(
            {x}, {}, [=](Frame& in) { requireRank("x", in[0], rank, orMore ? -1 : rank); }, always);
    return {};
}

Value assertNear(Call& call) {
    const auto [x, y] = call.matchedTensors("x", "y");
    call.requireDType("x", x, isFloating(x.dtype()), "floating-point numbers");
    const Value usual = 10 * (x.dtype() == DType::Float64 ? 0x1p-52 : x.dtype() == DType::Float32 ? 0x1p-23 : 0x1p-10);
    const Term allowed = Term(call, y).apply("tf.abs") * (call.has("rtol") ? call["rtol"] : usual) +
                         (call.has("atol") ? call["atol"] : usual);
    const Term holds = (Term(call, x) - y).apply("tf.abs") < allowed;
    require(call, holds.symbol(), {x, y}, "x is near y");
    return {};
}

/// Tests the static shapes now, and what they leave open while running.
void requireOfShapes(Call& call, const std::vector<Symbol>& tensors,
                     const std::function<void(const std::vector<StaticShape>&)>& test) {
    std::vector<StaticShape> known(tensors.size());
    std::ranges::transform(tensors, known.begin(), &Symbol::shape);
    test(known);
    const auto kernel = [test](Frame& in) {
        std::vector<StaticShape> actual;
        for (const Tensor& tensor : in.rest())
            actual.emplace_back(outerShape(tensor));
        test(actual);
    };
    if (!std::ranges::all_of(known, &StaticShape::isFull))
        call.emitMany(tensors, {}, kernel, always);
}

Value assertRankIn(Call& call) {
    requireOfShapes(call, {call.anyTensor("x")}, [ranks = call.integers("ranks")](const auto& shapes) {
        if (shapes[0].hasRank() && std::ranges::count(ranks, shapes[0].rank()) == 0)
            throw Error(code::RankMismatch, "It is asserted that the rank is among {}, but the shape is {}",
                        valuesText(Tensor::vector(ranks)), shapes[0].text())
                .blaming(rankOf("x"));
    });
    return {};
}

/// The sizes of one shape, each a number, a name, or "None" for any.
using Pattern = std::vector<std::string>;

void matchPatterns(const std::vector<Pattern>& patterns, const std::vector<StaticShape>& shapes) {
    std::map<std::string, Index> named;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
        bool fits = !shapes[i].hasRank() || shapes[i].rank() == std::ssize(patterns[i]);
        for (int axis = 0; fits && axis < shapes[i].rank(); ++axis) {
            const std::string& stated = patterns[i][axis];
            if (const Dim size = shapes[i][axis]; size.known() && stated != "None")
                fits = stated.starts_with('\'') ? named.try_emplace(stated, size.size).first->second == size.size
                                                : stated == size.text();
        }
        if (!fits)
            throw Error(code::ShapeMismatch, "It is asserted that a tensor has the shape [{}], but it has {}",
                        joined(patterns[i]), shapes[i].text())
                .blaming(valueOf("shapes"));
    }
}

Value assertShapes(Call& call) {
    std::vector<Symbol> tensors;
    std::vector<Pattern> patterns;
    const auto isPlainSize = [](const Value& size) {
        return size.isNone() || size.isInteger() ||
               (size.is(Value::Kind::Str) && size.text() != "*" && size.text() != ".");
    };
    for (const Value& pair : call["shapes"].isSequence() ? call["shapes"].items() : Values{Value()}) {
        if (!pair.isSequence() || pair.items().size() != 2 || !pair.items()[1].isSequence() ||
            pair.items()[1].items().empty() || !std::ranges::all_of(pair.items()[1].items(), isPlainSize))
            throw unsupported("assert_shapes with anything but lists of numbers and names");
        tensors.push_back(call.convert(pair.items()[0], "shapes"));
        std::ranges::transform(pair.items()[1].items(), std::back_inserter(patterns.emplace_back()), &Value::repr);
    }
    requireOfShapes(call, tensors, [patterns](const auto& shapes) { matchPatterns(patterns, shapes); });
    return {};
}

Value checkNumerics(Call& call) {
    const Symbol tensor = call.tensor(0);
    call.requireDType(0, tensor, isFloating(tensor.dtype()), "floating-point numbers");
    return call.emit(
        {tensor, call.apply("tf.math.is_finite", {tensor})}, tensor.type(),
        [message = messageOf(call)](Frame& in) {
            if (!allHold(in[1]))
                throw Error(code::AssertionFailed, "The tensor holds NaN or an infinity{}", message)
                    .blaming(valueOf(0));
            return in[0];
        },
        always);
}

std::string namesOf(std::string_view name) {
    const bool isTopLevel = name == "equal" || name == "less" || name == "greater" || name == "rank";
    return namesUnder(isTopLevel ? "tf.debugging.assert_ tf.assert_" : "tf.debugging.assert_ tf.compat.v1.assert_",
                      name);
}

void defineComparisons(const Definer& define) {
    struct Comparison {
        const char *name, *op, *sign, *withZero;
    };
    const std::string options = "message=None, summarize=None, name=None, data=None";
    for (const Comparison& each : {Comparison{"equal", "tf.equal", "==", nullptr},
                                   {"none_equal", "tf.not_equal", "!=", nullptr},
                                   {"less", "tf.less", "<", "negative"},
                                   {"less_equal", "tf.less_equal", "<=", "non_positive"},
                                   {"greater", "tf.greater", ">", "positive"},
                                   {"greater_equal", "tf.greater_equal", ">=", "non_negative"}}) {
        define.function(namesOf(each.name), "x, y, " + options, "Fails unless every pair of items compares so.",
                        [each](Call& call) {
                            const Symbol x = call.tensor("x"), y = call.tensor("y");
                            require(call, call.apply(each.op, {x, y}), {x, y}, fmt::format("x {} y", each.sign));
                            return Value();
                        });
        if (each.withZero)
            define.function(namesOf(each.withZero), "x, " + options, "Fails unless every item has that sign.",
                            [each](Call& call) {
                                const Symbol x = call.tensor("x");
                                require(call, call.apply(each.op, {x, 0}), {x}, fmt::format("x {} 0", each.sign));
                                return Value();
                            });
    }
}

} // namespace

void defineAssertions(const Definer& define) {
    defineComparisons(define);
    define.function("tf.debugging.Assert tf.Assert", "condition, data, summarize=None, name=None",
                    "Fails unless the condition holds.", assertCondition);
    define.function(namesOf("rank"), "x, rank, message=None, name=None", "Fails unless the tensor has that rank.",
                    [](Call& call) { return assertRank(call, false); });
    define.function(namesOf("rank_at_least"), "x, rank, message=None, name=None",
                    "Fails unless the tensor has that rank or more.",
                    [](Call& call) { return assertRank(call, true); });
    define.function(namesOf("rank_in"), "x, ranks, message=None, name=None",
                    "Fails unless the tensor has one of those ranks.", assertRankIn);
    define.function(namesOf("near"), "x, y, rtol=None, atol=None, message=None, summarize=None, name=None",
                    "Fails unless every pair of items is close.", assertNear);
    define.function("tf.debugging.assert_shapes", "shapes, data=None, summarize=None, message=None, name=None",
                    "Fails unless each tensor has its shape, in which equal names are equal sizes.", assertShapes);
    define.function(namesOf("scalar"), "tensor, message=None, name=None",
                    "Fails unless the tensor is known to be a single value.", [](Call& call) {
                        array::requireKnownRank(call, 0, call.tensor(0));
                        call.requireRank(0, call.tensor(0), 0);
                        return Value();
                    });
    define.function(namesOf("integer"), "x, message=None, name=None", "Fails unless the dtype is one of whole numbers.",
                    [](Call& call) {
                        call.requireDType(0, call.tensor(0), isInteger(call.tensor(0).dtype()), "whole numbers");
                        return Value();
                    });
    define.function(namesOf("type"), "tensor, tf_type, message=None, name=None",
                    "Fails unless the tensor has that dtype.", [](Call& call) {
                        const Symbol tensor = call.anyTensor(0);
                        call.requireDType(0, tensor, tensor.dtype() == call.dtype(1), nameOf(call.dtype(1)));
                        return Value();
                    });
    define.function("tf.debugging.check_numerics tf.debugging.assert_all_finite tf.compat.v1.check_numerics",
                    "tensor, message, name=None", "The tensor itself; fails on NaN or an infinity.", checkNumerics);
}

} // namespace shapescope::control
