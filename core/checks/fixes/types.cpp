#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"
#include "core/syntax/parse.h"
#include "core/tensor/composite.h"

#include <algorithm>

// Repairs of dtypes, of kinds of tensors, and of unknown ranks.

namespace shapescope::checks {
namespace {

/// How much a dtype can hold, for casts that lose nothing.
int breadth(DType dtype) {
    return dtype == DType::Bool ? 0 : static_cast<int>(itemSize(dtype)) + (isFloating(dtype) ? 100 : 0);
}

void proposeCast(FixContext& context, const Operand& operand, DType to) {
    const DType from = operand.type->dtype;
    if (from == to || to == DType::String)
        return;
    const std::string_view function = from == DType::String ? "tf.strings.to_number" : "tf.cast";
    context.proposeWrap(
        fmt::format("{} {} to {}", from == DType::String ? "Convert" : "Cast", labelOf(operand), nameOf(to)), operand,
        fmt::format("{}($, {})", function, codeOf(to)),
        isFloating(from) && !isFloating(to) ? "Fractions are cut off" : "");
}

void dtypes(FixContext& context) {
    if (!context.is({code::DTypeMismatch, code::DTypeNotAllowed}) || !context.call ||
        context.flow.stageAt(context.call))
        return;
    std::vector<const Operand*> operands = tensorOperands(*context.call);
    std::erase_if(operands, [](const Operand* operand) { return operand->type->dataset != nullptr; });
    if (operands.empty())
        return;
    if (calls(context.call, OpKind::MapRows) && !passed(*context.call, "dtype")) {
        for (const DType to : {DType::Float32, DType::Int32, DType::Int64, DType::UInt8, DType::String})
            context.proposeArgument(context.call, "fn_output_signature", codeOf(to));
        return;
    }
    if (calls(context.call, {OpKind::JoinText, OpKind::Add, OpKind::Equal, OpKind::NotEqual})) {
        const bool hasText = calls(context.call, OpKind::JoinText) ||
                             std::ranges::any_of(context.call->operands, [](const Operand& one) {
                                 return one.type ? one.type->dtype == DType::String
                                                 : one.constant && one.constant->dtype() == DType::String;
                             });
        for (const Operand* operand : operands)
            if (hasText && operand->type->dtype != DType::String)
                context.proposeWrap(fmt::format("Write {} as text", labelOf(*operand)), *operand,
                                    "tf.strings.as_string($)");
    }
    // The state of a scan keeps the dtype that it starts with.
    if (const Operand* start =
            context.stage && context.stage->step ? passed(*context.stage->step, "initial_state") : nullptr;
        start && numberOf(start))
        for (const Operand* operand : operands)
            context.proposeArgument(context.stage->step, start->name,
                                    fmt::format("tf.cast({}, {})", start->span.text(), codeOf(operand->type->dtype)));
    // Several items of one list are brought to the broadest dtype at once. float32 is preferred to NumPy's float64.
    const auto preference = [](const Operand* operand) {
        return operand->type->dtype == DType::Float32  ? 200
               : operand->type->dtype == DType::String ? -1
                                                       : breadth(operand->type->dtype);
    };
    const DType broadest = (*std::ranges::max_element(operands, {}, preference))->type->dtype;
    for (const Operand& list : context.call->operands)
        if (list.items.size() > 1 && list.items[0].type && (list.items.size() > 2 || list.items[0].span == list.span))
            context.proposeWrap(fmt::format("Cast all items to {}", nameOf(broadest)), list,
                                fmt::format("[tf.cast(item, {}) for item in $]", codeOf(broadest)));
    for (const Operand* operand : operands)
        proposeCast(context, *operand, broadest);
    if (calls(context.call, OpKind::Cast) && operands[0]->type->dtype == DType::String && context.call->operand(1))
        context.proposeText("Read the text as a number", context.call->span,
                            fmt::format("tf.strings.to_number({}, {})", operands[0]->span.text(),
                                        context.call->operand(1)->span.text()));
    const bool wantsIndices = context.call->is(Trait::TakesIndices);
    for (const DType to : {wantsIndices ? DType::Int32 : DType::Float32, wantsIndices ? DType::Float32 : DType::Int32,
                           DType::Int64, calls(context.call, OpKind::EncodeImage) ? DType::UInt8 : DType::Bool}) {
        if (to == DType::Bool && context.is({code::DTypeMismatch}) &&
            !calls(context.call, {OpKind::Where, OpKind::Branch, OpKind::BooleanMask}))
            break;
        for (const SuspectOperand& suspect : context.suspects)
            if (suspect.type && suspect.component < 0 && !context.fault.step->outer)
                proposeCast(context, *suspect.operand, to);
        for (const Operand& list : context.call->operands)
            if (to == DType::Int32 && wantsIndices && list.items.size() > 1 && list.span && !list.constant &&
                !calls(context.call, OpKind::Subscript))
                context.proposeWrap(fmt::format("Cast {} to int32", labelOf(list)), list, "tf.cast($, tf.int32)",
                                    "Fractions are cut off");
        if (context.suspects.empty() || context.fault.step->outer || !context.suspects[0].type)
            for (const Operand* operand : operands)
                proposeCast(context, *operand, to);
    }
}

/// What a stage itself is given, or gets from its function.
void stageArguments(FixContext& context) {
    if (!context.flow.stageAt(context.call) || !context.is({code::DTypeMismatch, code::InvalidArgument}))
        return;
    for (const Operand& given : context.call->operands) {
        if (given.span && !given.type && given.constant && isFloating(given.constant->dtype()) && given.items.empty())
            context.proposeWrap(fmt::format("Make {} a whole number", labelOf(given)), given, "int($)");
        else if (given.name == "result" && given.type && !given.type->dataset)
            context.proposeText("Cast the result to int64", given.span,
                                filledIn("tf.cast($, tf.int64)", given.span.text()));
        else if (given.name == "choice_dataset")
            context.proposeWrap("Cast the choices to int64", given, "$.map(lambda choice: tf.cast(choice, tf.int64))");
    }
}

/// map_fn needs the shape of a row for a result of no rows. The elements before the failure show it.
void emptyMaps(FixContext& context) {
    const Operand* function = calls(context.call, OpKind::MapRows) ? passed(*context.call, "fn") : nullptr;
    if (!function || !context.is({code::EmptyInput}) || !context.stage || !context.flow.read)
        return;
    context.flow.read(*context.stage, 1, [&](const Element& element) {
        for (const Tensor& component : element.components)
            if (const Shape shape = outerShape(component); shape.rank() > 0) {
                const std::string row = codeOf(std::vector<Index>(shape.begin() + 1, shape.end()));
                context.proposeWrap("State the shape " + row + " of a row", *function,
                                    fmt::format("lambda x: tf.ensure_shape($(x), {})", row));
            }
    });
}

void loops(FixContext& context) {
    const Operand* start = context.call ? passed(*context.call, "loop_vars") : nullptr;
    if (!start || !context.is({code::LoopShapeChanges}))
        return;
    std::vector<std::string> shapes;
    for (const Operand& item : start->items)
        shapes.push_back(fmt::format("tf.TensorShape({})",
                                     codeOf(std::vector<Index>(item.type ? std::max(0, item.type->rank()) : 0, -1))));
    context.proposeArgument(context.call, "shape_invariants", "[" + joined(shapes) + "]");
}

/// The branches of tf.cond, or the two values that a variable has after an `if`.
void branches(FixContext& context) {
    if (!context.is({code::BranchMismatch}) || !context.call)
        return;
    std::vector<const Operand*> results;
    for (const SuspectOperand& suspect : context.suspects)
        if (suspect.type && suspect.aspect == Aspect::DType)
            results.push_back(suspect.operand);
    const DType to = results.empty() ? DType::Float32 : (*std::ranges::max_element(results, {}, [](const Operand* one) {
                                                            return breadth(one->type->dtype);
                                                        }))->type->dtype;
    for (const std::string_view name : {"false_fn", "true_fn"}) {
        const Operand* function = passed(*context.call, name);
        const syntax::ExpressionPtr parsed = function ? syntax::parseExpression(function->span).expression : nullptr;
        if (!parsed)
            continue;
        const std::string title = fmt::format("Cast the {} branch to {}", name.substr(0, name.size() - 3), nameOf(to));
        const std::string cast = fmt::format("tf.cast($, {})", codeOf(to));
        if (const auto* lambda = parsed->as<syntax::Lambda>())
            context.proposeText(title, lambda->body().span, filledIn(cast, lambda->body().span.text()),
                                "Its values are not rescaled");
        else
            context.proposeWrap(title, *function, fmt::format("lambda: tf.cast($(), {})", codeOf(to)),
                                "Its values are not rescaled");
    }
    for (const Operand* result : results) {
        const ElementType* input = context.input();
        for (int i = 0; input && i < std::ssize(input->components); ++i)
            if (result->type->dtype != to && isSameValue(input->components[i], *result->type))
                context.proposeMap(fmt::format("Cast {} to {} first", componentName(*input, i), nameOf(to)),
                                   mappingOf(*input, i, fmt::format("tf.cast($, {})", codeOf(to))),
                                   "Its values are not rescaled");
        if (const StepPtr& maker = result->type->maker;
            result->type->dtype != to && maker && maker->stage == context.fault.stage && !context.flow.stageAt(maker))
            context.proposeText(fmt::format("Cast to {} in both cases", nameOf(to)), maker->span,
                                filledIn(fmt::format("tf.cast($, {})", codeOf(to)), maker->span.text()),
                                "Its values are not rescaled");
    }
    for (const Operand* result : results)
        if (result->type->dtype != to && result->made)
            context.proposeText(fmt::format("Cast to {} in both cases", nameOf(to)), result->made,
                                filledIn(fmt::format("tf.cast($, {})", codeOf(to)), result->made.text()),
                                "Its values are not rescaled");
}

std::string densifying(const TensorType& type) {
    if (type.kind == TensorKind::Ragged)
        return type.raggedRank == 0 ? "tf.identity($)" : "$.to_tensor()";
    return type.kind == TensorKind::Sparse ? "tf.sparse.to_dense($)" : "";
}

void kinds(FixContext& context) {
    if (!context.call || context.is({code::BatchShapesDiffer}))
        return;
    const auto costOf = [](const TensorType& type) {
        return type.kind == TensorKind::Sparse || type.raggedRank > 0 ? "Zeros or empty strings fill the gaps" : "";
    };
    if (context.is({code::KindMismatch}) && context.flow.stageAt(context.call) && context.input()) {
        std::vector<std::string> patterns;
        std::string cost;
        for (const TensorType& type : context.input()->components) {
            patterns.push_back(densifying(type));
            cost = cost.empty() ? costOf(type) : cost;
        }
        context.proposeMap("Make the components dense first", mappingOf(*context.input(), patterns), cost);
    }
    for (const Operand* operand : tensorOperands(*context.call)) {
        if (const std::string pattern = densifying(*operand->type); !pattern.empty())
            context.proposeWrap(fmt::format("Make {} dense", labelOf(*operand)), *operand, pattern,
                                costOf(*operand->type));
        else if (context.is({code::KindMismatch}) && calls(context.call, OpKind::ToDense))
            context.proposeRemoval("Leave the dense tensor as it is", context.call);
    }
}

void unknownRanks(FixContext& context) {
    if (!context.is({code::UnknownRank}) || !context.call)
        return;
    for (const StepPtr& decode : context.behind(OpKind::DecodeImage))
        if (decode->operand("expand_animations"))
            context.proposeArgument(decode, "expand_animations", "False", "Of a GIF, only the first frame is kept");
    for (const StepPtr& squeeze : context.behind(OpKind::Squeeze))
        for (const char* axis : {"-1", "0"})
            context.proposeArgument(squeeze, "axis", axis);
    // The sample run tells which rank the data has.
    for (const int rank : {3, 1, 2, 4, 0}) {
        const std::string shape = codeOf(std::vector<Index>(rank, -1));
        const std::string pattern = fmt::format("tf.ensure_shape($, {})", shape);
        for (const SuspectOperand& suspect : context.suspects)
            if (suspect.component >= 0 && context.input())
                context.proposeMap("State the shape " + shape, mappingOf(*context.input(), suspect.component, pattern));
        for (const Operand* operand : tensorOperands(*context.call))
            if (!operand->type->shape.hasRank())
                context.proposeWrap("State the shape " + shape, *operand, pattern);
    }
}

} // namespace

void proposeForTypes(FixContext& context) {
    dtypes(context);
    stageArguments(context);
    emptyMaps(context);
    loops(context);
    branches(context);
    kinds(context);
    unknownRanks(context);
}

} // namespace shapescope::checks
