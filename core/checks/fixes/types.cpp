#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"
#include "core/checks/probe.h"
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

void proposeCast(Trouble& trouble, const Operand& operand, DType to) {
    const DType from = operand.type->dtype;
    if (from == to || to == DType::String)
        return;
    const std::string_view function = from == DType::String ? "tf.strings.to_number" : "tf.cast";
    trouble.proposeWrap(
        fmt::format("{} {} to {}", from == DType::String ? "Convert" : "Cast", labelOf(operand), nameOf(to)), operand,
        fmt::format("{}($, {})", function, codeOf(to)),
        isFloating(from) && !isFloating(to) ? "Fractions are cut off" : "");
}

void dtypes(Trouble& trouble) {
    if (!trouble.is({code::DTypeMismatch, code::DTypeNotAllowed}) || !trouble.call ||
        stageAt(trouble.plan, trouble.call))
        return;
    std::vector<const Operand*> operands = tensorOperands(*trouble.call);
    std::erase_if(operands, [](const Operand* operand) { return operand->type->dataset != nullptr; });
    if (operands.empty())
        return;
    if (calls(trouble.call, "map_fn") && !passed(*trouble.call, "dtype")) {
        for (const DType to : {DType::Float32, DType::Int32, DType::Int64, DType::UInt8, DType::String})
            trouble.proposeArgument(trouble.call, "fn_output_signature", codeOf(to));
        return;
    }
    if (calls(trouble.call, "join reduce_join format __add__ __radd__ __eq__ __ne__ equal not_equal")) {
        const bool hasText = calls(trouble.call, "join reduce_join") ||
                             std::ranges::any_of(trouble.call->operands, [](const Operand& one) {
                                 return one.type ? one.type->dtype == DType::String
                                                 : one.constant && one.constant->dtype() == DType::String;
                             });
        for (const Operand* operand : operands)
            if (hasText && operand->type->dtype != DType::String)
                trouble.proposeWrap(fmt::format("Write {} as text", labelOf(*operand)), *operand,
                                    "tf.strings.as_string($)");
    }
    // The state of a scan keeps the dtype that it starts with.
    if (const Operand* start =
            trouble.stage && trouble.stage->step ? passed(*trouble.stage->step, "initial_state") : nullptr;
        start && numberOf(start))
        for (const Operand* operand : operands)
            trouble.proposeArgument(trouble.stage->step, start->name,
                                    fmt::format("tf.cast({}, {})", start->span.text(), codeOf(operand->type->dtype)));
    // Several items of one list are brought to the broadest dtype at once. float32 is preferred to NumPy's float64.
    const auto preference = [](const Operand* operand) {
        return operand->type->dtype == DType::Float32  ? 200
               : operand->type->dtype == DType::String ? -1
                                                       : breadth(operand->type->dtype);
    };
    const DType broadest = (*std::ranges::max_element(operands, {}, preference))->type->dtype;
    for (const Operand& list : trouble.call->operands)
        if (list.items.size() > 1 && list.items[0].type && (list.items.size() > 2 || list.items[0].span == list.span))
            trouble.proposeWrap(fmt::format("Cast all items to {}", nameOf(broadest)), list,
                                fmt::format("[tf.cast(item, {}) for item in $]", codeOf(broadest)));
    for (const Operand* operand : operands)
        proposeCast(trouble, *operand, broadest);
    if (calls(trouble.call, castingVerbs) && operands[0]->type->dtype == DType::String && trouble.call->operand(1))
        trouble.proposeText("Read the text as a number", trouble.call->span,
                            fmt::format("tf.strings.to_number({}, {})", operands[0]->span.text(),
                                        trouble.call->operand(1)->span.text()));
    const bool wantsIndices = calls(trouble.call, "one_hot gather gather_nd __getitem__ range reshape resize tile "
                                                  "repeat pad fill zeros ones slice random_crop crop_to_bounding_box");
    for (const DType to : {wantsIndices ? DType::Int32 : DType::Float32, wantsIndices ? DType::Float32 : DType::Int32,
                           DType::Int64, calls(trouble.call, "encode_png encode_jpeg") ? DType::UInt8 : DType::Bool}) {
        if (to == DType::Bool && trouble.is({code::DTypeMismatch}) && !calls(trouble.call, "where cond boolean_mask"))
            break;
        for (const Accused& accused : trouble.accused)
            if (accused.type && accused.component < 0 && !trouble.fault.step->outer)
                proposeCast(trouble, *accused.operand, to);
        for (const Operand& list : trouble.call->operands)
            if (to == DType::Int32 && wantsIndices && list.items.size() > 1 && list.span && !list.constant &&
                !calls(trouble.call, "__getitem__"))
                trouble.proposeWrap(fmt::format("Cast {} to int32", labelOf(list)), list, "tf.cast($, tf.int32)",
                                    "Fractions are cut off");
        if (trouble.accused.empty() || trouble.fault.step->outer || !trouble.accused[0].type)
            for (const Operand* operand : operands)
                proposeCast(trouble, *operand, to);
    }
}

/// What a stage itself is given, or gets from its function.
void stageArguments(Trouble& trouble) {
    if (!stageAt(trouble.plan, trouble.call) || !trouble.is({code::DTypeMismatch, code::InvalidArgument}))
        return;
    for (const Operand& given : trouble.call->operands) {
        if (given.span && !given.type && given.constant && isFloating(given.constant->dtype()) && given.items.empty())
            trouble.proposeWrap(fmt::format("Make {} a whole number", labelOf(given)), given, "int($)");
        else if (given.name == "result" && given.type && !given.type->dataset)
            trouble.proposeText("Cast the result to int64", given.span,
                                filledIn("tf.cast($, tf.int64)", given.span.text()));
        else if (given.name == "choice_dataset")
            trouble.proposeWrap("Cast the choices to int64", given, "$.map(lambda choice: tf.cast(choice, tf.int64))");
    }
}

/// map_fn needs the shape of a row for a result of no rows. The elements before the failure show it.
void emptyMaps(Trouble& trouble) {
    const Operand* function = calls(trouble.call, "map_fn") ? passed(*trouble.call, "fn") : nullptr;
    if (!function || !trouble.is({code::EmptyInput}) || !trouble.stage)
        return;
    probe(trouble.plan, trouble.stage->number, 1, trouble.plan.options().cancel, [&](const Element& element) {
        for (const Tensor& component : element.components)
            if (const Shape shape = outerShape(component); shape.rank() > 0) {
                const std::string row = codeOf(std::vector<Index>(shape.begin() + 1, shape.end()));
                trouble.proposeWrap("State the shape " + row + " of a row", *function,
                                    fmt::format("lambda x: tf.ensure_shape($(x), {})", row));
            }
    });
}

void loops(Trouble& trouble) {
    const Operand* start = trouble.call ? passed(*trouble.call, "loop_vars") : nullptr;
    if (!start || !trouble.is({code::LoopShapeChanges}))
        return;
    std::vector<std::string> shapes;
    for (const Operand& item : start->items)
        shapes.push_back(fmt::format("tf.TensorShape({})",
                                     codeOf(std::vector<Index>(item.type ? std::max(0, item.type->rank()) : 0, -1))));
    trouble.proposeArgument(trouble.call, "shape_invariants", "[" + joined(shapes) + "]");
}

/// The branches of tf.cond, or the two values that a variable has after an `if`.
void branches(Trouble& trouble) {
    if (!trouble.is({code::BranchMismatch}) || !trouble.call)
        return;
    std::vector<const Operand*> results;
    for (const Accused& accused : trouble.accused)
        if (accused.type && accused.aspect == Aspect::DType)
            results.push_back(accused.operand);
    const DType to = results.empty() ? DType::Float32 : (*std::ranges::max_element(results, {}, [](const Operand* one) {
                                                            return breadth(one->type->dtype);
                                                        }))->type->dtype;
    for (const std::string_view name : {"false_fn", "true_fn"}) {
        const Operand* function = passed(*trouble.call, name);
        const syntax::ExpressionPtr parsed = function ? syntax::parseExpression(function->span).expression : nullptr;
        if (!parsed)
            continue;
        const std::string title = fmt::format("Cast the {} branch to {}", name.substr(0, name.size() - 3), nameOf(to));
        const std::string cast = fmt::format("tf.cast($, {})", codeOf(to));
        if (const auto* lambda = parsed->as<syntax::Lambda>())
            trouble.proposeText(title, lambda->body().span, filledIn(cast, lambda->body().span.text()),
                                "Its values are not rescaled");
        else
            trouble.proposeWrap(title, *function, fmt::format("lambda: tf.cast($(), {})", codeOf(to)),
                                "Its values are not rescaled");
    }
    for (const Operand* result : results) {
        const ElementType* input = trouble.input();
        for (int i = 0; input && i < std::ssize(input->components); ++i)
            if (result->type->dtype != to && isSameValue(input->components[i], *result->type))
                trouble.proposeMap(fmt::format("Cast {} to {} first", componentName(*input, i), nameOf(to)),
                                   mappingOf(*input, i, fmt::format("tf.cast($, {})", codeOf(to))),
                                   "Its values are not rescaled");
        if (const StepPtr& maker = result->type->maker;
            result->type->dtype != to && maker && maker->stage == trouble.fault.stage && !stageAt(trouble.plan, maker))
            trouble.proposeText(fmt::format("Cast to {} in both cases", nameOf(to)), maker->span,
                                filledIn(fmt::format("tf.cast($, {})", codeOf(to)), maker->span.text()),
                                "Its values are not rescaled");
    }
    for (const Operand* result : results)
        if (result->type->dtype != to && result->made)
            trouble.proposeText(fmt::format("Cast to {} in both cases", nameOf(to)), result->made,
                                filledIn(fmt::format("tf.cast($, {})", codeOf(to)), result->made.text()),
                                "Its values are not rescaled");
}

std::string densifying(const TensorType& type) {
    if (type.kind == TensorKind::Ragged)
        return type.raggedRank == 0 ? "tf.identity($)" : "$.to_tensor()";
    return type.kind == TensorKind::Sparse ? "tf.sparse.to_dense($)" : "";
}

void kinds(Trouble& trouble) {
    if (!trouble.call || trouble.is({code::BatchShapesDiffer}))
        return;
    const auto costOf = [](const TensorType& type) {
        return type.kind == TensorKind::Sparse || type.raggedRank > 0 ? "Zeros or empty strings fill the gaps" : "";
    };
    if (trouble.is({code::KindMismatch}) && stageAt(trouble.plan, trouble.call) && trouble.input()) {
        std::vector<std::string> patterns;
        std::string cost;
        for (const TensorType& type : trouble.input()->components) {
            patterns.push_back(densifying(type));
            cost = cost.empty() ? costOf(type) : cost;
        }
        trouble.proposeMap("Make the components dense first", mappingOf(*trouble.input(), patterns), cost);
    }
    for (const Operand* operand : tensorOperands(*trouble.call)) {
        if (const std::string pattern = densifying(*operand->type); !pattern.empty())
            trouble.proposeWrap(fmt::format("Make {} dense", labelOf(*operand)), *operand, pattern,
                                costOf(*operand->type));
        else if (trouble.is({code::KindMismatch}) && calls(trouble.call, "to_dense"))
            trouble.proposeText("Leave the dense tensor as it is", trouble.call->span,
                                std::string(operand->span.text()));
    }
}

void unknownRanks(Trouble& trouble) {
    if (!trouble.is({code::UnknownRank}) || !trouble.call)
        return;
    for (const StepPtr& decode : trouble.behind("decode_image"))
        trouble.proposeArgument(decode, "expand_animations", "False", "Of a GIF, only the first frame is kept");
    for (const StepPtr& squeeze : trouble.behind("squeeze"))
        for (const char* axis : {"-1", "0"})
            trouble.proposeArgument(squeeze, "axis", axis);
    // The sample run tells which rank the data has.
    for (const int rank : {3, 1, 2, 4, 0}) {
        const std::string shape = codeOf(std::vector<Index>(rank, -1));
        const std::string pattern = fmt::format("tf.ensure_shape($, {})", shape);
        for (const Accused& accused : trouble.accused)
            if (accused.component >= 0 && trouble.input())
                trouble.proposeMap("State the shape " + shape, mappingOf(*trouble.input(), accused.component, pattern));
        for (const Operand* operand : tensorOperands(*trouble.call))
            if (!operand->type->shape.hasRank())
                trouble.proposeWrap("State the shape " + shape, *operand, pattern);
    }
}

} // namespace

void proposeForTypes(Trouble& trouble) {
    dtypes(trouble);
    stageArguments(trouble);
    emptyMaps(trouble);
    loops(trouble);
    branches(trouble);
    kinds(trouble);
    unknownRanks(trouble);
}

} // namespace shapescope::checks
