#include "core/checks/graph_sizes.h"

#include "core/checks/fixes/rewrite.h"
#include "core/checks/steps.h"
#include "core/syntax/parse.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shapescope::checks {
namespace {

/// It is all that follows `name =` on its line.
bool isAssignedPlainly(const Span& value) {
    const std::string_view text = std::string_view(value.source->text()).substr(0, value.begin);
    const std::string_view before = trimmed(text.substr(text.rfind('\n') + 1));
    return before.ends_with('=') && before.find_first_of("(,") == std::string_view::npos;
}

WrittenSize writtenAt(const StepPtr& step, const Span& use, const Span& made) {
    const bool isNamed = made && !use.contains(made);
    return {step, use, isNamed ? made : Span(), isNamed && isAssignedPlainly(made)};
}

std::optional<WrittenSize> writtenFor(const OriginPtr& origin, Index size, int axis, int rank) {
    const StepPtr step = madeBy(origin);
    if (!step || size < 0)
        return std::nullopt;
    const auto isIt = [&](const Operand& operand) { return numberOf(&operand) == static_cast<double>(size); };
    for (const Operand& operand : step->operands) {
        if (!operand.span || operand.type ||
            !isAmong(operand.name, "shape output_shape size dims units num_units num_outputs filters depth num_classes "
                                   "batch_size output_size"))
            continue;
        const std::vector<Operand>& items = operand.items;
        if (items.empty() && isIt(operand))
            return writtenAt(step, operand.span, operand.made);
        if (std::ssize(items) == rank && isIt(items[axis]))
            return writtenItemOf(step, operand, axis);
        for (std::size_t position = items.size(); position-- > 0;)
            if (isIt(items[position]))
                return writtenItemOf(step, operand, position);
    }
    return std::nullopt;
}

std::optional<Regrouping> regroupingAt(const StepPtr& step) {
    const Operand* input = calls(step, OpKind::Reshape) ? step->operand("tensor") : nullptr;
    const auto stated = input && input->type && input->type->rank() > 1 ? statedShape(*step) : std::nullopt;
    if (!stated || stated->size() < 2)
        return std::nullopt;
    const std::optional<Index> perExample = input->type->shape.slice(1).count();
    const std::optional<Index> perRow = StaticShape(std::vector<Dim>(stated->begin() + 1, stated->end())).count();
    if (perExample.value_or(0) == 0 || perRow.value_or(0) == 0)
        return std::nullopt;
    return Regrouping{step, input->type->shape, *stated, *perExample, *perRow};
}

bool holdsWholeNumbers(const Tensor& values) {
    for (Index i = 0; isFloating(values.dtype()) && i < values.size(); ++i)
        if (values.realAt(i) != std::floor(values.realAt(i)))
            return false;
    return isFloating(values.dtype());
}

} // namespace

bool isPlaceholder(const StepPtr& step) {
    return calls(step, OpKind::Load) && step->operand("dtype") && step->operand("shape");
}

bool isFeedEntry(const StepPtr& step) {
    return calls(step, OpKind::ModelInput) && step->operand("target");
}

bool isInGraph(const StepPtr& step) {
    const auto startsGraph = [](const StepPtr& one) {
        return isPlaceholder(one) || (calls(one, OpKind::Weight) && one->operand("trainable") && one->operand("name") &&
                                      one->operand("dtype"));
    };
    return step && step->stage == 0 && std::ranges::any_of(tensorOperands(*step), [&](const Operand* operand) {
               return std::ranges::any_of(historyOf(*operand->type), startsGraph);
           });
}

const Span& WrittenSize::place() const {
    return source && (!isNamedConstant || isPlaceholder(step)) ? source : use;
}

std::optional<WrittenSize> writtenSizeOf(const TensorType& type, int axis) {
    if (axis < 0 || axis >= type.rank())
        return std::nullopt;
    return writtenFor(type.shape[axis].origin, type.shape[axis].size, axis, type.rank());
}

std::optional<WrittenSize> writtenItemOf(const StepPtr& step, const Operand& shape, std::size_t position) {
    if (position >= shape.items.size())
        return std::nullopt;
    const Operand& item = shape.items[position];
    // It has been read from the shape of a weight.
    if (item.size && madeBy(item.size) != step && calls(item.size->step, {Trait::Generates, OpKind::Weight}))
        if (auto there = writtenFor(item.size, static_cast<Index>(numberOf(&item).value_or(-1)), 0, -1))
            return there;
    const syntax::ExpressionPtr written = shape.made ? syntax::parseExpression(shape.made).expression : nullptr;
    const auto* list = written ? written->as<syntax::Collection>() : nullptr;
    if (list && list->items.size() == shape.items.size())
        return writtenAt(step, list->items[position]->span, item.made);
    return item.made ? std::optional(WrittenSize{step, item.made}) : std::nullopt;
}

std::optional<Regrouping> regroupingBehind(const StepPtr& failed, const std::vector<SuspectOperand>& suspects) {
    if (std::optional<Regrouping> own = regroupingAt(failed))
        return own;
    for (const SuspectOperand& suspect : suspects) {
        if (!suspect.type || suspect.axis < 0 || suspect.axis >= suspect.type->rank())
            continue;
        const Dim size = suspect.type->shape[suspect.axis];
        std::optional<Regrouping> found = regroupingAt(madeBy(size.origin));
        if (found && found->stated[0] == -1 && found->perExample != found->perRow &&
            size.is(found->input.count().value_or(0) / found->perRow))
            return found;
    }
    return std::nullopt;
}

StepPtr unflattenedDense(const Step& loss) {
    if (!loss.is(OpKind::Loss) || loss.operands.size() < 2 || !loss.operands[0].type || !loss.operands[1].type ||
        loss.operands[0].type->rank() > 2 || loss.operands[1].type->rank() < 3)
        return nullptr;
    StepPtr first;
    for (const StepPtr& step : historyOf(*loss.operands[1].type))
        if (const Operand* input = calls(step, OpKind::Dense) ? step->operand("inputs") : nullptr;
            input && input->type && input->type->rank() > 2)
            first = step;
    return first;
}

std::optional<StaticShape> shapeOfFed(const Operand& value) {
    if (value.type)
        return value.type->shape;
    if (value.constant)
        return StaticShape(value.constant->shape());
    // Only the first items of a long list are kept.
    const std::optional<StaticShape> row = value.items.empty() ? std::nullopt : shapeOfFed(value.items[0]);
    return row ? std::optional(row->inserted(0, value.items.size() < 64 ? Dim(std::ssize(value.items)) : Dim()))
               : std::nullopt;
}

std::vector<Refitting> refittingsOf(const Operand& value, const StaticShape& wanted) {
    const std::optional<StaticShape> fed = shapeOfFed(value);
    if (!fed || !fed->hasRank() || wanted.rank() < 1)
        return {};
    const StaticShape &shape = *fed, row = wanted.slice(1);
    const int rank = shape.rank();
    const DType dtype = value.type ? value.type->dtype : value.constant ? value.constant->dtype() : DType::Float32;
    std::vector<Refitting> ways;
    const auto reshape = [&](std::string reason, const StaticShape& to) {
        const Shape sizes = to.sizes();
        ways.push_back(
            {std::move(reason), "Reshape it to " + to.text(),
             fmt::format("np.reshape($, {})", codeOf(std::vector<Index>(sizes.begin(), sizes.end()), "-1"))});
    };
    const bool isColumn = rank == 1 || (rank == 2 && shape[1].is(1) && !shape[0].is(1));
    const bool areWhole = isInteger(dtype) || (value.constant && holdsWholeNumbers(*value.constant));
    const Refitting oneHot{
        "it holds class numbers, not one-hot rows", "Make the labels one-hot",
        fmt::format(
            fmt::runtime(rank == 1 && isInteger(dtype) ? "np.eye({})[$]" : "np.eye({})[np.ravel($).astype(int)]"),
            wanted[-1].size),
        true};
    if (isColumn && areWhole && wanted.rank() == 2 && wanted[1].size > 1 && !shape[0].is(wanted[1].size))
        ways.push_back(oneHot);
    if (wanted.compatibleWith(shape.inserted(0, 1)))
        ways.push_back({"it is one example, without the axis of the batch", "Make it a batch of one", "[$]"});
    if (isColumn && areWhole && wanted.rank() == 2 && wanted[1].size > 1)
        ways.push_back(oneHot);
    if (rank == wanted.rank() && rank >= 2) {
        std::vector<Index> order(rank);
        std::iota(order.begin(), order.end(), 0);
        const auto fits = [&](Index axis, const Dim& dim) { return shape[static_cast<int>(axis)].compatibleWith(dim); };
        while (rank <= 5 && std::ranges::next_permutation(order).found) {
            if (std::ranges::equal(order, wanted.dims(), fits)) {
                ways.push_back({"its axes are in another order", "Transpose it",
                                fmt::format("np.transpose($, {})", codeOf(order))});
                break;
            }
        }
    }
    if (rank != wanted.rank() && rank > 0 && row.isFull() && shape.slice(1).count() == row.count())
        reshape("its examples have the same numbers in other axes", row.inserted(0, Dim()));
    else if (rank != wanted.rank() && row.isFull() && shape.isFull() && shape.count() == row.count())
        reshape("it is one example, with its numbers in other axes", row.inserted(0, 1));
    else if (rank != wanted.rank() && wanted.isFull() && shape.count() == wanted.count())
        reshape("it has the same numbers in other axes", wanted);
    if (wanted.compatibleWith(shape.inserted(std::max(rank, 0), 1)))
        ways.push_back({"its last axis of size 1 is missing", "Add an axis of size 1", "np.expand_dims($, -1)"});
    for (int axis = rank - 1; axis >= 0; --axis)
        if (shape[axis].is(1) && wanted.compatibleWith(shape.removed(axis)))
            ways.push_back({fmt::format("its axis {} is one too many", axis), fmt::format("Drop axis {}", axis),
                            fmt::format("np.squeeze($, {})", axis)});
    if (rank == 2 && wanted.rank() == 1 && shape[1].size > 1)
        ways.push_back({"it holds one-hot rows, not class numbers", "Turn the labels into class numbers",
                        "np.argmax($, 1)", true});
    return ways;
}

} // namespace shapescope::checks
