#include "core/checks/torch/causes/origins.h"

#include <algorithm>
#include <numeric>

namespace shapescope::checks {
namespace {

bool isCall(const FlowValue& value) {
    return value.step && value.step->span && !value.is(OpKind::Component);
}

/// The forms that no other component of its batch shares, as a table is shared by the columns that are cut from it.
FlowValues ownFormsOf(const Inquiry& inquiry, const FlowValue& value) {
    FlowValues forms = formsBehind(value);
    const Lane* lane = inquiry.recorded.laneOf(value);
    for (const FlowValue* other : lane ? lane->batches->components : FlowValues()) {
        if (std::ranges::count(forms, other) > 0)
            continue;
        const FlowValues others = formsBehind(*other);
        forms.erase(std::ranges::find_first_of(forms, others), forms.end());
    }
    return forms;
}

/// The person has named its dtype, and has not left it to the data.
bool statesDType(const FlowValue& value) {
    return isCall(value) &&
           (passed(*value.step, "dtype") ||
            (value.is(OpKind::Cast) && !isAmong(spellingOf(*value.step), "tensor as_tensor array asarray to_numpy")));
}

std::string castPattern(Holder holder, DType wanted, bool scales) {
    const bool isLong = wanted == DType::Int64;
    if (holder == Holder::Python)
        return isLong ? "int($)" : fmt::format("torch.tensor($, dtype=torch.{})", nameOf(wanted));
    const std::string cast = holder != Holder::Tensor   ? fmt::format("$.astype(\"{}\")", nameOf(wanted))
                             : isLong                   ? "$.long()"
                             : wanted == DType::Float32 ? "$.float()"
                                                        : fmt::format("$.to(torch.{})", nameOf(wanted));
    return !scales ? cast : holder == Holder::Tensor ? cast + ".div(255)" : "(" + cast + " / 255)";
}

/// Changes the dtype that the call itself names.
Edit restated(const Inquiry& inquiry, const FlowValue& cast, DType wanted) {
    const bool isTensor = inquiry.recorded.leafOf(cast).holder == Holder::Tensor, isLong = wanted == DType::Int64;
    const std::string_view name = spellingOf(*cast.step);
    if (passed(*cast.step, "dtype"))
        return withArgument(cast.step, "dtype",
                            !isTensor ? pythonQuoted(nameOf(wanted))
                            : isLong  ? "torch.long"
                                      : codeOf(wanted).replace(0, 2, "torch"));
    for (const Operand& operand : cast.step->operands)
        if (isTensor && !operand.type && operand.text.starts_with("torch.") && isAmong(name, "to type"))
            return wrapped(operand.span, isLong ? "torch.long" : codeOf(wanted).replace(0, 2, "torch"));
    if (!isTensor || constructionOf(cast.step) || (!isLong && wanted != DType::Float32))
        return {};
    if (isAmong(name, "float double half long int short byte"))
        return wrapped(cast.step->name, isLong ? "long" : "float");
    return inPlaceOf(inquiry.recorded, cast,
                     fmt::format("torch.as_tensor($, dtype=torch.{})", isLong ? "long" : "float32"));
}

std::string permutePattern(const std::vector<Index>& order, Holder holder) {
    const std::string axes = codeOf(order);
    return fmt::format("$.{}({})", holder == Holder::Tensor ? "permute" : "transpose", axes.substr(1, axes.size() - 2));
}

/// That axis goes before the last `behind` ones.
std::vector<Index> withAxisMoved(int rank, int axis, int behind) {
    std::vector<Index> order(static_cast<std::size_t>(rank));
    std::iota(order.begin(), order.end(), 0);
    order.erase(order.begin() + axis);
    order.insert(order.end() - behind, axis);
    return order;
}

} // namespace

FlowValues formsBehind(const FlowValue& value) {
    FlowValues forms;
    for (const FlowValue* form = &value; form; form = form->data)
        forms.push_back(form);
    return forms;
}

const FlowValue* nearestForm(const FlowValue& value, const OpPattern& pattern) {
    const FlowValue* form = &value;
    while (form && !form->is(pattern))
        form = form->data;
    return form;
}

const FlowValue& madeForm(const FlowValue& value) {
    const FlowValue* form = &value;
    while (form->is(OpKind::Component) && form->data)
        form = form->data;
    return *form;
}

const FlowValue* conversionOf(const RecordedFlow& recorded, const FlowValue& value) {
    const FlowValue* last = nullptr;
    for (const FlowValue* form : formsBehind(value)) {
        if (!isCall(*form))
            continue;
        if (recorded.leafOf(*form).holder != Holder::Tensor)
            return last ? last : form;
        // What the loop does comes after the batch has made a tensor of anything.
        if (form->stage != 0 || !recorded.laneOf(*form))
            last = form;
    }
    return last;
}

std::string_view holderWords(const live::Leaf& leaf) {
    switch (leaf.holder) {
    case Holder::Tensor: return "a tensor";
    case Holder::NdArray: return "a NumPy array";
    case Holder::Image: return "a PIL image";
    case Holder::Table: return "a pandas table";
    case Holder::Python: break;
    }
    return leaf.dtype == DType::String ? "text" : leaf.holderName == "list" ? "a list" : "a Python value";
}

std::optional<Picture> pictureOf(const live::Leaf& leaf) {
    const Shape shape = leaf.shape.value_or(Shape());
    const int rank = shape.rank();
    if (rank == 2)
        return Picture{1, shape[0], shape[1]};
    if (rank < 3 || rank > 4)
        return std::nullopt;
    if (shape.back() <= 4 && (leaf.holder != Holder::Tensor || shape[rank - 3] > 4))
        return Picture{shape.back(), shape[rank - 3], shape[rank - 2]};
    return shape[rank - 3] <= 4 ? std::optional(Picture{shape[rank - 3], shape[rank - 2], shape.back()}) : std::nullopt;
}

void traceDType(Inquiry& inquiry, const FlowValue& value, DType wanted) {
    const RecordedFlow& recorded = inquiry.recorded;
    FlowValues forms = ownFormsOf(inquiry, value);
    forms.erase(
        std::ranges::find_if(forms, [&](const FlowValue* form) { return form->type.dtype != value.type.dtype; }),
        forms.end());
    std::erase_if(forms, [](const FlowValue* form) { return !isCall(*form); });
    const FlowValue* conversion = conversionOf(recorded, value);
    // Where only the batch makes a tensor of an array, the last call has done no more than hand its dtype on.
    if (conversion && recorded.leafOf(*conversion).holder == Holder::NdArray && !forms.empty() && forms.back()->data &&
        forms.back()->data->type.dtype != value.type.dtype)
        conversion = forms.back();
    const auto stated = std::ranges::find_if(forms, [](const FlowValue* form) { return statesDType(*form); });
    const FlowValue* maker = stated != forms.end()                       ? *stated
                             : std::ranges::count(forms, conversion) > 0 ? conversion
                             : forms.empty()                             ? nullptr
                                                                         : forms.back();
    const bool scales =
        value.type.dtype == DType::UInt8 && isFloating(wanted) && inquiry.facts.roleOf(value) == Role::Image;
    const std::string title = scales ? "Make it float32, from 0 to 1" : fmt::format("Make it {}", nameOf(wanted));
    // A cast to integers must not cut numbers short.
    const bool mayCast = !isInteger(wanted) || inquiry.facts.rangeOf(value).isWhole;
    if (maker) {
        inquiry.blame(*maker,
                      fmt::format("{} {}",
                                  maker->data && maker->data->type.dtype == maker->type.dtype && stated == forms.end()
                                      ? "leaves it"
                                      : "makes it",
                                  nameOf(value.type.dtype)));
        if (mayCast && !scales && statesDType(*maker))
            inquiry.offer(title, restated(inquiry, *maker, wanted));
        if (scales && spellingOf(*maker->step) == "PILToTensor")
            inquiry.offer(title, listedInPlaceOf(*maker, "ToTensor()"));
        if (scales && constructionOf(maker->step))
            inquiry.offer(title, listedAfter(inquiry, *maker, "ConvertImageDtype(torch.float32)"));
        if (const Holder holder = recorded.leafOf(*maker).holder; mayCast && holder != Holder::Image)
            inquiry.offer(title, wrapped(expressionOf(recorded, *maker), castPattern(holder, wanted, scales)));
    }
    if (scales && listAround(recorded, *inquiry.op) && inquiry.op->inFunction)
        inquiry.offer(title, listedBefore(inquiry, *inquiry.op, "ConvertImageDtype(torch.float32)"));
    if (mayCast)
        inquiry.offer(title, wrapped(argumentOf(recorded, *inquiry.op, value),
                                     castPattern(recorded.leafOf(value).holder, wanted, scales)));
}

void traceLayout(Inquiry& inquiry, const FlowValue& value, int channelAxis) {
    const RecordedFlow& recorded = inquiry.recorded;
    constexpr auto title = "Move the channels first";
    const int fromEnd = channelAxis - value.type.rank();
    const FlowValue* mover = nullptr;
    for (const FlowValue* form : formsBehind(value))
        if (!mover && isCall(*form) && form->data && form->type.rank() >= 3 &&
            form->is({OpKind::Transpose, OpKind::ConvertRange, OpKind::Reshape, OpKind::ExpandDims}) &&
            sizeAt(*form, fromEnd) == sizeAt(value, fromEnd) && sizeAt(*form->data, fromEnd) != sizeAt(value, fromEnd))
            mover = form;
    const FlowValue* maker = mover ? mover : conversionOf(recorded, value);
    if (maker)
        inquiry.blame(*maker, mover
                                  ? fmt::format("gives {}, with the channels on another axis", maker->type.shape.text())
                                  : "leaves the channels last");
    // A second transposition has undone the first.
    if (mover && mover->is(OpKind::Transpose) && sizeAt(*mover->data, -3) == sizeAt(value, fromEnd))
        inquiry.offer("Leave the axes as they are", inPlaceOf(recorded, *mover));
    if (mover && mover->is(OpKind::ConvertRange))
        if (const FlowValue* first = nearestForm(*mover, OpKind::Transpose))
            inquiry.offer("Leave the transposition to " + nameOf(*mover), inPlaceOf(recorded, *first));
    if (mover && mover->is(OpKind::Transpose) && sizeAt(*mover->data, -1) == sizeAt(value, fromEnd))
        inquiry.offer(title, inPlaceOf(recorded, *mover,
                                       permutePattern(withAxisMoved(mover->type.rank(), mover->type.rank() - 1, 2),
                                                      recorded.leafOf(*mover).holder)));
    if (maker && maker->type.rank() >= 3 && sizeAt(*maker, fromEnd) == sizeAt(value, fromEnd))
        inquiry.offer(title, wrapped(expressionOf(recorded, *maker),
                                     permutePattern(withAxisMoved(maker->type.rank(), maker->type.rank() + fromEnd, 2),
                                                    recorded.leafOf(*maker).holder)));
    if (value.type.rank() >= 3)
        inquiry.offer(title, wrapped(argumentOf(recorded, *inquiry.op, value),
                                     permutePattern(withAxisMoved(value.type.rank(), channelAxis, 2), Holder::Tensor)));
}

bool traceChannels(Inquiry& inquiry, const FlowValue& value, Index wanted) {
    const RecordedFlow& recorded = inquiry.recorded;
    const FlowValue* reader = nearestForm(value, {OpKind::DecodeImage, OpKind::Grayscale, OpKind::ToRgb});
    if (!reader || !reader->is(OpKind::DecodeImage) || !recorded.sightingOf(*reader).step->at ||
        (wanted != 1 && wanted != 3))
        return false;
    inquiry.blame(*reader, "keeps the channels that each file has");
    const std::string title = wanted == 3 ? "Read every file as RGB" : "Read every file as grey";
    if (recorded.leafOf(*reader).holder == Holder::Image)
        inquiry.offer(title, wrapped(reader->step->span, wanted == 3 ? "$.convert(\"RGB\")" : "$.convert(\"L\")"));
    else if (reader->step->op.starts_with("torchvision."))
        inquiry.offer(title, withArgument(*reader, "mode", wanted == 3 ? "\"RGB\"" : "\"GRAY\""));
    else if (reader->step->op.starts_with("cv2."))
        inquiry.offer(
            title, inPlaceOf(recorded, *reader, wanted == 3 ? "cv2.imread($)" : "cv2.imread($, cv2.IMREAD_GRAYSCALE)"));
    return true;
}

bool traceBatchAxis(Inquiry& inquiry, const FlowValue& value) {
    const auto hasExamples = [](const FlowValue& form) {
        return std::ranges::any_of(form.type.shape.dims(), isBatchAxis);
    };
    const FlowValue* loser = &value;
    while (loser->data && !hasExamples(*loser->data) && !loser->is(OpKind::Component))
        loser = loser->data;
    if (hasExamples(value) || !loser->data || !isCall(*loser))
        return false;
    const RecordedFlow& recorded = inquiry.recorded;
    if (loser->is(OpKind::Squeeze)) {
        inquiry.blame(*loser, "drops the axis of a batch of one example too");
        inquiry.offer("Squeeze only the last axis", inPlaceOf(recorded, *loser, "$.squeeze(-1)"));
        inquiry.offer("Keep the examples apart", inPlaceOf(recorded, *loser, "$.flatten(1)"));
        inquiry.offer("Squeeze only the second axis", inPlaceOf(recorded, *loser, "$.squeeze(1)"));
        return true;
    }
    inquiry.blame(*loser, fmt::format("turns {} into {}, which no longer has a row for each example",
                                      loser->data->type.shape.text(), loser->type.shape.text()));
    if (loser->is(OpKind::Reshape))
        inquiry.offer("Keep a row for each example", inPlaceOf(recorded, *loser, "$.flatten(1)"));
    // The last step of a sequence is on the second axis, if the examples are on the first.
    if (loser->is(OpKind::Subscript) && loser->data->type.rank() == 3)
        inquiry.offer("Take the last step of each example", inPlaceOf(recorded, *loser, "$[:, -1]"));
    return true;
}

void blameLack(Inquiry& inquiry, const FlowValue& value, const std::string& deed) {
    const RecordedFlow& recorded = inquiry.recorded;
    const Lane* lane = recorded.laneOf(value);
    FlowValues forms = formsBehind(value);
    std::erase_if(forms, [](const FlowValue* form) { return !isCall(*form) || !form->inFunction; });
    // A transform or a method gives a new image, and leaves the old one as it is.
    for (const FlowValue* form : forms)
        for (const FlowValue* user : inquiry.facts.usersOf(*form)) {
            const live::RecordedStep* call = user->inFunction ? writtenCallOf(recorded, *user) : nullptr;
            const syntax::Expression* written = call ? inquiry.expressionAt(call->at) : nullptr;
            const Span image = written ? argumentOf(recorded, *user, *form) : Span();
            if (!image || call->result.kind != live::Item::Kind::Value || inquiry.codeOf(image).parentOf(*written) ||
                !inquiry.codeOf(image).statementOf(*written).as<syntax::ExpressionStatement>() ||
                std::ranges::count(forms, user) > 0)
                continue;
            inquiry.blame(call->at, "the call", "gives a result that is thrown away");
            inquiry.offer("Keep its result", wrapped(call->at, fmt::format("{} = $", image.text())));
        }
    for (const FlowValue* form : forms)
        if (const live::RecordedObject* list = listAround(recorded, *form))
            inquiry.blame(list->at, live::shortNameOf(list->className), deed);
    if (lane && lane->dataset && !lane->dataset->defined)
        inquiry.blame(lane->source->step, deed);
    if (const FlowValue* reader = nearestForm(value, OpKind::DecodeImage))
        inquiry.blame(*reader, deed);
    if (!forms.empty())
        inquiry.blame(*forms.front(), deed);
}

} // namespace shapescope::checks
