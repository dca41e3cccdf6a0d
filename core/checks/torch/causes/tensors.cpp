#include "core/checks/codes.h"
#include "core/checks/torch/causes/origins.h"
#include "core/syntax/walk.h"

#include <algorithm>

// Any other op on tensors, and what is no tensor at all.

namespace shapescope::checks {
namespace {

/// The whole numbers that a call is given, each with the place where it is written.
std::vector<std::pair<Index, Span>> sizesStatedIn(const Inquiry& inquiry, const Step& call) {
    std::vector<std::pair<Index, Span>> sizes;
    for (const Operand& operand : call.operands) {
        const std::vector<Index> numbers = integersOf(&operand);
        const syntax::Expression* written = inquiry.expressionAt(operand.span);
        const auto* list = written ? written->as<syntax::Collection>() : nullptr;
        for (std::size_t i = 0; i < numbers.size() && written; ++i)
            if (list ? list->items.size() == numbers.size() : operand.constant->rank() == 0)
                sizes.emplace_back(numbers[i], list ? list->items[i]->span : operand.span);
    }
    return sizes;
}

/// The argument of the call that the step lies in, if that is where the size is handed to the step's function.
Span passedDown(const Inquiry& inquiry, const FlowValue& maker, const Span& size) {
    const live::RecordedStep* outer = inquiry.recorded.recording.step(inquiry.recorded.sightingOf(maker).step->parent);
    if (outer && outer->kind == live::RecordedStep::Kind::Function)
        for (const live::RecordedArgument& argument : outer->arguments)
            if (argument.name == size.text())
                return argument.at;
    return {};
}

/// What the person calls a tensor that has the examples on its first axis, in the code around that place.
std::string examplesNear(const Inquiry& inquiry, const Span& place) {
    const syntax::Expression* written = inquiry.expressionAt(place);
    const syntax::CodeIndex& code = inquiry.codeOf(place);
    const syntax::Statement* scope = written ? code.parentOf(code.statementOf(*written)) : nullptr;
    while (scope && !scope->as<syntax::FunctionDefinition>() && !scope->as<syntax::For>())
        scope = code.parentOf(*scope);
    const Lane* lane = inquiry.lane();
    if (scope && lane && lane->loop)
        for (const live::RecordedStep* step : lane->loop->steps)
            for (const live::RecordedArgument& argument : step->arguments)
                if (const auto value = inquiry.recorded.values.find(argument.value);
                    value != inquiry.recorded.values.end() && scope->span.contains(argument.at) &&
                    isBatched(value->second->type) && syntax::isIdentifier(argument.at.text()))
                    return fmt::format("{}.size(0)", argument.at.text());
    return {};
}

bool reshaping(Inquiry& inquiry, const FlowValue& given) {
    const FlowValue& op = *inquiry.op;
    if (inquiry.says("view size is not compatible")) {
        inquiry.offer("Use reshape", wrapped(op.step->name, "reshape"));
        return inquiry.state(code::ReshapeMismatch, "view cannot work on a tensor whose axes have been moved",
                             "reshape copies where it has to");
    }
    const std::vector<std::pair<Index, Span>> sizes = sizesStatedIn(inquiry, *op.step);
    std::vector<Index> shape;
    std::ranges::transform(sizes, std::back_inserter(shape), &std::pair<Index, Span>::first);
    if (!shape.empty())
        inquiry.state(code::ReshapeMismatch,
                      fmt::format("{} has {}, which do not fill the shape {}", given.type.shape.text(),
                                  counted(given.type.shape.count().value_or(0), "item"), codeOf(shape, "-1")));
    const Lane* lane = inquiry.shortBatchLane();
    const Span data = argumentOf(inquiry.recorded, op, given);
    for (const auto& [size, span] : lane&& data ? sizes : decltype(sizes)())
        if (size == lane->loader->batchSize) {
            inquiry.found.help =
                fmt::format("The last batch has {}, and not {}", counted(inquiry.mishap.batch->size, "example"), size);
            inquiry.offer("Take the size from the batch",
                          wrapped(span, syntax::isIdentifier(data.text()) && isBatched(given.type)
                                            ? fmt::format("{}.size(0)", data.text())
                                            : "-1"));
            return true;
        }
    // Another file may well have had the stated number of channels.
    if (const std::optional<Picture> picture = pictureOf(inquiry.recorded.leafOf(given));
        picture && op.inFunction && picture->channels != 3 && std::ranges::count(shape, 3) > 0)
        traceChannels(inquiry, given, 3);
    if (shape.size() == 2 && isBatched(given.type))
        inquiry.offer("Keep a row for each example", inPlaceOf(inquiry.recorded, op, "$.flatten(1)"));
    return true;
}

/// A tuple or a list where a tensor is needed: the results of a recurrent layer, or what a batch makes of lists and
/// text.
bool notATensor(Inquiry& inquiry) {
    const RecordedFlow& recorded = inquiry.recorded;
    if (!inquiry.says("tuple|list"))
        return false;
    const live::RecordedStep* failed = inquiry.op ? recorded.sightingOf(*inquiry.op).step : nullptr;
    const FlowValue* whole = nullptr;
    for (const FlowValue& value : recorded.flow.values()) {
        const live::RecordedStep* step = recorded.sightingOf(value).step;
        if (step && step->at && step->result.kind == live::Item::Kind::Items && value.stage == 0 && value.output == 0 &&
            (value.is({OpKind::Recurrent, OpKind::Layer, OpKind::Reduce})) &&
            (inquiry.facts.usersOf(value).empty() || inquiry.facts.usersOf(value)[0] == inquiry.op))
            whole = &value;
    }
    if (!whole && inquiry.operand() && inquiry.operand()->is(OpKind::Recurrent) && failed && !failed->at) {
        inquiry.blame(*inquiry.operand(), "gives a tuple, which a Sequential hands on whole");
    } else if (whole) {
        inquiry.blame(whole->step, "gives a tuple");
        inquiry.offer("Take its first result", wrapped(whole->step->span, "$[0]"));
    } else if (inquiry.lane()) {
        blameUnstacked(inquiry, *inquiry.lane());
    }
    return true;
}

/// `image.permute(...)` of what is still an array or a PIL image
bool foreignMethod(Inquiry& inquiry) {
    const syntax::Expression* written = inquiry.expressionAt(inquiry.mishap.error->place());
    const auto* attribute = written ? written->as<syntax::Attribute>() : nullptr;
    const bool isArray = inquiry.says("numpy.ndarray object has no attribute");
    if (!attribute || (!isArray && !inquiry.says("Image object has no attribute|ImageFile object has no attribute")))
        return false;
    inquiry.offer(
        "Turn it into a tensor",
        wrapped(attribute->object->span, isArray ? "torch.from_numpy($)" : "transforms.functional.pil_to_tensor($)"));
    return inquiry.state(code::KindMismatch, fmt::format("{} is {}, which has no {}", attribute->object->span.text(),
                                                         isArray ? "a NumPy array" : "a PIL image", attribute->name));
}

/// A side that is odd before a pooling comes back one short.
bool oddSides(Inquiry& inquiry) {
    const FlowValue *first = inquiry.operand(0), *second = inquiry.operand(1);
    if (!second || first->type.rank() != 4 || second->type.rank() != 4 ||
        !inquiry.op->step->is({OpKind::Concat, OpKind::Add}))
        return false;
    const Index gap = std::max(std::abs(sizeAt(*first, -1) - sizeAt(*second, -1)),
                               std::abs(sizeAt(*first, -2) - sizeAt(*second, -2)));
    const FlowValue* sizer = nullptr;
    for (const FlowValue* form : formsBehind(*first))
        sizer = !sizer && form->inFunction && form->is({OpKind::Resize, OpKind::Crop}) ? form : sizer;
    const std::optional<Picture> picture = sizer ? pictureOf(inquiry.recorded.leafOf(*sizer)) : std::nullopt;
    if (gap != 1 || !picture)
        return false;
    inquiry.blame(*sizer, "gives sides that the poolings cannot halve");
    for (const Index step : {16, 32})
        inquiry.offer(fmt::format("Make the sides multiples of {}", step),
                      withArgument(*sizer, "size",
                                   fmt::format("({}, {})", (picture->height + step - 1) / step * step,
                                               (picture->width + step - 1) / step * step)));
    return inquiry.state(code::ShapeMismatch, fmt::format("{} gets {} and {}, whose sides differ", nameOf(*inquiry.op),
                                                          first->type.shape.text(), second->type.shape.text()));
}

bool otherKind(Inquiry& inquiry) {
    const FlowValue* given = inquiry.operand();
    if (inquiry.says("stride in the given numpy array is negative")) {
        const auto lane = std::ranges::find(inquiry.recorded.lanes, inquiry.mishap.batch, &Lane::batch);
        for (const FlowValue* array : given                                  ? FlowValues{given}
                                      : lane != inquiry.recorded.lanes.end() ? lane->source->components
                                                                             : FlowValues())
            if (const FlowValue* mirror = nearestForm(*array, {OpKind::Reverse, OpKind::Flip, OpKind::Rotate})) {
                inquiry.blame(*mirror, "gives a view that runs backwards");
                inquiry.offer("Copy the array", wrapped(expressionOf(inquiry.recorded, *mirror), "$.copy()"));
            }
        return inquiry.state(code::KindMismatch, "A tensor cannot be made of an array that runs backwards");
    }
    if (notATensor(inquiry))
        return true;
    for (const FlowValue* operand : inquiry.op ? inquiry.op->operands : FlowValues()) {
        const live::Leaf& leaf = inquiry.recorded.leafOf(*operand);
        if (leaf.dtype == DType::Variant || leaf.dtype == DType::String) {
            inquiry.blame(madeForm(*operand), "gives text or mixed objects, and not only numbers");
        } else if (leaf.holder != Holder::Tensor) {
            inquiry.blame(madeForm(*operand), fmt::format("gives {}", holderWords(leaf)));
            const Span argument = argumentOf(inquiry.recorded, *inquiry.op, *operand);
            if (spellingOf(*inquiry.op->step) == "from_numpy")
                inquiry.offer("Use torch.tensor", inPlaceOf(inquiry.recorded, *inquiry.op,
                                                            leaf.holder == Holder::Table ? "torch.tensor($.to_numpy())"
                                                                                         : "torch.tensor($)"));
            inquiry.offer("Turn it into a tensor",
                          wrapped(argument, leaf.holder == Holder::Image ? "transforms.functional.to_tensor($)"
                                                                         : "torch.as_tensor($)"));
        }
    }
    return true;
}

/// A file with other channels than the code counts on.
bool strayChannels(Inquiry& inquiry, const FlowValue& given) {
    const FlowValue* reader = inquiry.mishap.record ? nearestForm(given, OpKind::DecodeImage) : nullptr;
    const std::optional<Picture> own = reader ? pictureOf(inquiry.recorded.leafOf(*reader)) : std::nullopt;
    return own && own->channels != 3 && traceChannels(inquiry, given, 3);
}

} // namespace

bool causeInShortBatch(Inquiry& inquiry) {
    const Lane* lane = inquiry.shortBatchLane();
    if (!lane || !inquiry.op)
        return false;
    const Index full = *lane->loader->batchSize;
    std::vector<Edit> edits;
    bool isCarried = false;
    for (const FlowValue* value : inquiry.facts.historyOf(*inquiry.op)) {
        if (value->stage != 0 || std::ranges::count(value->type.shape.dims(), full, &Dim::size) == 0 ||
            (value->data && std::ranges::count(value->data->type.shape.dims(), full, &Dim::size) > 0))
            continue;
        const bool isInLoop =
            lane->loop && std::ranges::count(lane->loop->steps, inquiry.recorded.sightingOf(*value).step) > 0;
        isCarried = isCarried || !isInLoop;
        for (const auto& [size, span] :
             isInLoop ? sizesStatedIn(inquiry, *value->step) : decltype(sizesStatedIn(inquiry, *value->step))()) {
            if (size != full)
                continue;
            const Span place = passedDown(inquiry, *value, span) ? passedDown(inquiry, *value, span) : span;
            inquiry.blame(
                place == span ? value->step->span : place, place == span ? nameOf(*value) : "the size",
                fmt::format("is for a batch of {}, and the last one has {}", full, inquiry.mishap.batch->size));
            edits.push_back(examplesNear(inquiry, place).empty() ? Edit()
                                                                 : wrapped(place, examplesNear(inquiry, place)));
            break;
        }
    }
    if (edits.empty() && !isCarried)
        return false;
    inquiry.blame(lane->batches->step, "ends with a batch that is shorter than the others");
    inquiry.offer("Take the size from the batch", allOf(edits));
    // A state that goes from one batch to the next is cut to the examples that are left.
    const Operand* state = inquiry.op->step->is(OpKind::Recurrent) ? passed(*inquiry.op->step, "hx") : nullptr;
    if (const std::string size = state ? examplesNear(inquiry, state->span) : ""; !size.empty())
        inquiry.offer("Cut the state to the batch",
                      wrapped(state->span, state->type ? "$[:, :" + size + "].contiguous()"
                                                       : "tuple(part[:, :" + size + "].contiguous() for part in $)"));
    inquiry.offer("Drop the last batch", withArgument(lane->batches->step, "drop_last", "True"),
                  fmt::format("Each epoch leaves out {}", counted(inquiry.mishap.batch->size, "example")));
    return true;
}

bool causeInTensors(Inquiry& inquiry) {
    const Code code = inquiry.found.code;
    if (foreignMethod(inquiry))
        return true;
    if (code == code::KindMismatch)
        return otherKind(inquiry);
    const FlowValue* given = inquiry.operand();
    if (!given)
        return false;
    const FlowValue& op = *inquiry.op;
    if (op.step->is(OpKind::Reshape))
        return reshaping(inquiry, *given);
    if (causeInShortBatch(inquiry) || oddSides(inquiry) || strayChannels(inquiry, *given))
        return true;
    if (inquiry.shortBatchLane() &&
        std::ranges::any_of(op.operands, [&](const FlowValue* one) { return traceBatchAxis(inquiry, *one); }))
        return true;
    if (code == code::LabelOutOfRange && op.step->is(OpKind::OneHot))
        inquiry.offer(
            "Make room for each class",
            withArgument(
                op, "num_classes",
                fmt::format("{:.0f}", std::max(given->range.most, given->data ? given->data->range.most : 0) + 1)));
    if (code != code::DTypeMismatch)
        return false;
    const DType wanted = op.step->is(OpKind::OneHot) ? DType::Int64 : DType::Float32;
    if (const auto odd = std::ranges::find_if(
            op.operands, [&](const FlowValue* one) { return one->type.dtype != wanted && !one->constant; });
        odd != op.operands.end())
        traceDType(inquiry, **odd, wanted);
    return true;
}

} // namespace shapescope::checks
