#include "core/checks/fixes/links.h"
#include "core/checks/torch/causes/origins.h"

#include <algorithm>
#include <set>

// Examples that cannot be put into one batch.

namespace shapescope::checks {
namespace {

/// How often each measure occurs among the pictures that the value was.
template <typename Measure>
auto picturesBy(const RecordedFlow& recorded, const FlowValue& value, Measure measure) {
    std::map<decltype(measure(Picture())), int> counts;
    for (const std::optional<live::Leaf>& leaf : recorded.sightingOf(value).leaves)
        if (const std::optional<Picture> picture = leaf ? pictureOf(*leaf) : std::nullopt)
            ++counts[measure(*picture)];
    return counts;
}

std::pair<Index, Index> sidesIn(const Picture& picture) {
    return {picture.height, picture.width};
}

bool otherChannels(Inquiry& inquiry, const FlowValue& component) {
    const auto counts = picturesBy(inquiry.recorded, component, [](const Picture& one) { return one.channels; });
    if (counts.size() < 2)
        return false;
    const Index commonest = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
    inquiry.found.help = "Some of the files are grey, or have transparency";
    return traceChannels(inquiry, component,
                         commonest == 1 && (!counts.contains(3) || counts.at(1) > 4 * counts.at(3)) ? 1 : 3);
}

bool otherSides(Inquiry& inquiry, const FlowValue& component, const Lane& lane) {
    const RecordedFlow& recorded = inquiry.recorded;
    const auto counts = picturesBy(recorded, component, sidesIn);
    if (counts.size() < 2)
        return false;
    if (const FlowValue* sizer = nearestForm(component, {OpKind::Resize, OpKind::Crop})) {
        const Operand* size =
            (constructionOf(sizer->step) ? constructionOf(sizer->step) : sizer->step)->operand("size");
        const bool keepsAspect = sizer->is(OpKind::Resize) && picturesBy(recorded, *sizer, sidesIn).size() > 1;
        if (keepsAspect)
            inquiry.blame(*sizer, "keeps the aspect of each image");
        if (keepsAspect && size && size->span && numberOf(size)) {
            const std::string side = size->span.text().starts_with('[') ? fmt::format("{}", *numberOf(size))
                                                                        : std::string(size->span.text());
            inquiry.offer("Resize both sides", wrapped(size->span, fmt::format("({0}, {0})", side)));
            inquiry.offer("Crop the middle after resizing",
                          listedAfter(inquiry, *sizer, fmt::format("CenterCrop({})", side)),
                          "The ends of the longer side are cut off");
        }
        if (keepsAspect && spellingOf(*sizer->step) == "thumbnail")
            inquiry.offer("Resize both sides",
                          inPlaceOf(recorded, *sizer, fmt::format("$ = $.resize({})", size ? size->span.text() : "")));
    }
    // A rotation with `expand`, or a transposition, parts the sizes again.
    for (const FlowValue* form : formsBehind(component))
        if (form->data && form->step && form->isWritten && !form->is(OpKind::Component) &&
            picturesBy(recorded, *form, sidesIn).size() > 1 && picturesBy(recorded, *form->data, sidesIn).size() == 1)
            inquiry.blame(*form, "gives images of different sizes");
    blameLack(inquiry, component, "leaves each image at its own size");

    // That of another component, or the commonest, or else a round one in the middle.
    std::vector<Index> sides;
    for (const auto& [both, count] : counts)
        sides.insert(sides.end(), static_cast<std::size_t>(count), std::min(both.first, both.second));
    std::ranges::sort(sides);
    const Index middle = std::clamp<Index>((sides[sides.size() / 2] + 16) / 32 * 32, 32, 224);
    std::pair<Index, Index> wanted{middle, middle};
    for (const auto& [both, count] : counts)
        wanted = 2 * count > std::ssize(sides) ? both : wanted;
    std::vector<Edit> edits;
    for (const FlowValue* other : lane.source->components)
        if (const auto own = picturesBy(recorded, *other, sidesIn); own.size() == 1 && inquiry.facts.hasPixels(*other))
            wanted = own.begin()->first;
    for (const FlowValue* other : lane.source->components)
        if (picturesBy(recorded, *other, sidesIn).size() > 1 &&
            (inquiry.facts.hasPixels(*other) || nearestForm(*other, OpKind::DecodeImage)))
            edits.push_back(resizedTo(inquiry, *other, wanted.first, wanted.second));
    inquiry.offer(fmt::format("Resize to {} by {}", wanted.first, wanted.second), allOf(edits));
    return true;
}

/// A collate function that pads the components whose lengths vary; empty if padding cannot do.
std::string paddingFunction(const RecordedFlow& recorded, const Lane& lane) {
    const Structure& structure = lane.source->type->element.structure;
    std::vector<std::string> parts;
    for (const FlowValue* component : lane.source->components) {
        std::set<int> axes;
        for (const std::optional<live::Leaf>& leaf : recorded.sightingOf(*component).leaves)
            for (int axis = 0;
                 leaf && leaf->shape && leaf->shape->rank() == component->type.rank() && axis < leaf->shape->rank();
                 ++axis)
                if ((*leaf->shape)[axis] != sizeAt(*component, axis))
                    axes.insert(axis);
        if (axes.size() > 1 ||
            (structure.kind != Structure::Kind::Leaf && std::ssize(structure.items) != structure.leafCount()))
            return {};
        const bool isDict = structure.kind == Structure::Kind::Dict;
        const std::string key = isDict ? pythonQuoted(structure.keys[parts.size()]) : std::to_string(parts.size());
        const std::string item = structure.kind == Structure::Kind::Leaf ? "example" : fmt::format("example[{}]", key);
        const int axis = axes.empty() ? 0 : *axes.begin();
        const std::string batch =
            axes.empty() ? fmt::format("torch.utils.data.default_collate([{} for example in examples])", item)
                         : fmt::format("torch.nn.utils.rnn.pad_sequence([torch.as_tensor({}){} for example in "
                                       "examples], batch_first=True){}",
                                       item, axis ? fmt::format(".movedim({}, 0)", axis) : "",
                                       axis ? fmt::format(".movedim(1, {})", axis + 1) : "");
        parts.push_back(isDict ? key + ": " + batch : batch);
    }
    if (structure.kind == Structure::Kind::Leaf)
        return fmt::format("def pad_batch(examples):\n    return {}\n\n\n", parts.at(0));
    const std::string_view brackets = structure.kind == Structure::Kind::Dict ? "{}" : "()";
    return fmt::format("def pad_batch(examples):\n    return {}\n        {},\n    {}\n\n\n", brackets[0],
                       joined(parts, ",\n        "), brackets[1]);
}

void otherLengths(Inquiry& inquiry, const FlowValue* component, const Lane& lane) {
    const RecordedFlow& recorded = inquiry.recorded;
    for (const FlowValue* form : component ? formsBehind(*component) : FlowValues()) {
        const Operand* given = form->step && form->inFunction ? form->step->operand(0) : nullptr;
        if (!given || !spellingOf(*form->step).ends_with("Tensor") || !given->constant || given->constant->rank() != 0)
            continue;
        inquiry.blame(*form, "takes a number for a size, and not for the contents");
        return inquiry.offer("Use torch.tensor",
                             wrapped(form->step->span, fmt::format("torch.tensor({})", given->span.text())));
    }
    // The last windows of a series are cut short by its end.
    const FlowValue* cut = component ? nearestForm(*component, OpKind::Subscript) : nullptr;
    const std::optional<Index> length = lane.dataset ? lane.dataset->length : std::nullopt;
    if (cut && cut->inFunction && cut->data && !cut->data->inFunction && cut->data->type.rank() > 0 && length) {
        const auto& leaves = recorded.sightingOf(*cut).leaves;
        Index full = 0, surplus = 0;
        for (const std::optional<live::Leaf>& leaf : leaves)
            full = std::max(full, leaf && leaf->shape && leaf->shape->rank() > 0 ? (*leaf->shape)[0] : 0);
        for (std::size_t i = 0; i < leaves.size() && i < lane.records.size(); ++i)
            if (leaves[i] && leaves[i]->shape && leaves[i]->shape->rank() > 0 && (*leaves[i]->shape)[0] < full &&
                lane.records[i]->sourceIndex)
                surplus = *length - 1 - *lane.records[i]->sourceIndex + full - (*leaves[i]->shape)[0];
        if (surplus > 0 && surplus <= 2 * full + 1)
            return blameLength(inquiry, lane, surplus);
    }
    if (inquiry.op) {
        inquiry.blameNothingElse();
        const Operand* list = inquiry.op->step->operand(0);
        inquiry.offer(
            "Pad each batch to its longest example",
            list && list->span
                ? wrapped(
                      inquiry.op->step->span,
                      filledIn("torch.nn.utils.rnn.pad_sequence([torch.as_tensor(one) for one in $], batch_first=True)",
                               list->span.text()))
                : Edit(),
            "Shorter examples are filled up with zeros");
        return;
    }
    inquiry.found.help = "Give the DataLoader a collate_fn that pads the examples, or keeps them in a list";
    const Edit listing =
        withCollate(inquiry, lane, "list_batch", "def list_batch(examples):\n    return tuple(zip(*examples))\n\n\n");
    const bool isDetection = std::ranges::any_of(lane.source->components,
                                                 [&](const FlowValue* one) { return inquiry.facts.hasPixels(*one); });
    if (isDetection)
        inquiry.offer("Keep the examples of a batch in lists", listing);
    inquiry.offer("Pad each batch to its longest example",
                  withCollate(inquiry, lane, "pad_batch", paddingFunction(recorded, lane)),
                  "Shorter examples are filled up with zeros");
}

bool unconvertedImage(Inquiry& inquiry, const FlowValue& component) {
    const FlowValue& last = madeForm(component);
    blameLack(inquiry, component, "gives PIL images, and nothing turns them into tensors");
    const bool isMask = inquiry.facts.roleOf(component) == Role::Mask;
    inquiry.offer("Add ToTensor", isMask ? Edit() : transformedAfter(inquiry, last, "ToTensor()"));
    if (const Span made = expressionOf(inquiry.recorded, last))
        inquiry.offer("Turn it into a tensor", wrapped(made, isMask ? "transforms.functional.pil_to_tensor($)[0].long()"
                                                                    : "transforms.functional.to_tensor($)"));
    return inquiry.state(code::KindMismatch, "A batch cannot be made of PIL images",
                         "ToTensor turns an image into a tensor");
}

} // namespace

/// The function goes to the top level, where a worker can find it.
Edit withCollate(const Inquiry& inquiry, const Lane& lane, const std::string& name, const std::string& function) {
    const Span& call = lane.batches->step->span;
    const syntax::Expression* made = inquiry.expressionAt(call);
    if (!made || function.empty())
        return {};
    const syntax::CodeIndex& code = inquiry.codeOf(call);
    const syntax::Statement* top = &code.statementOf(*made);
    while (code.parentOf(*top))
        top = code.parentOf(*top);
    const std::vector<Span> comments = code.comments().above(top->span.begin);
    const std::size_t at = call.source->lineStart(comments.empty() ? top->span.begin : comments.front().begin);
    const Edit naming = withArgument(lane.batches->step, "collate_fn", name);
    if (code.text().find("def " + name + "(") < at)
        return naming;
    return allOf({naming, wrapped(spanIn(call, at, at), function)});
}

Edit resizedTo(const Inquiry& inquiry, const FlowValue& value, Index height, Index width) {
    const RecordedFlow& recorded = inquiry.recorded;
    const bool isMask = inquiry.facts.roleOf(value) == Role::Mask;
    const std::string size = fmt::format("({}, {})", height, width);
    const FlowValue* reader = nearestForm(value, OpKind::DecodeImage);
    const FlowValue *first = nullptr, *picture = nullptr;
    for (const FlowValue* form : formsBehind(value)) {
        const Holder holder = form->data ? recorded.leafOf(*form->data).holder : Holder::Python;
        if (form->inFunction && form->step->op.starts_with("torchvision.transforms") && constructionOf(form->step) &&
            (holder == Holder::Image || holder == Holder::Tensor))
            first = first && !first->is({OpKind::ConvertRange, OpKind::Subtract, OpKind::Divide}) &&
                            form->is({OpKind::Resize, OpKind::Warp})
                        ? first
                        : form;
        if (!picture && recorded.leafOf(*form).holder == Holder::Image && expressionOf(recorded, *form))
            picture = form;
    }
    if (first && !isMask)
        return (first->is({OpKind::Resize, OpKind::Warp}) ? listedAfter : listedBefore)(inquiry, *first,
                                                                                        "Resize(" + size + ")");
    if (picture)
        return wrapped(expressionOf(recorded, *picture),
                       fmt::format("$.resize(({}, {}){})", width, height, isMask ? ", Image.NEAREST" : ""));
    if (reader && reader->step->op.starts_with("cv2."))
        return wrapped(reader->step->span, fmt::format("cv2.resize($, ({}, {}){})", width, height,
                                                       isMask ? ", interpolation=cv2.INTER_NEAREST" : ""));
    const FlowValue& last = madeForm(value);
    if (recorded.leafOf(last).holder != Holder::Tensor || (last.type.rank() == 3 && sizeAt(last, 0) > 4))
        return {};
    return wrapped(expressionOf(recorded, last),
                   fmt::format("transforms.functional.resize({}, {}{}){}", last.type.rank() == 2 ? "$[None]" : "$",
                               size, isMask ? ", transforms.InterpolationMode.NEAREST" : "",
                               last.type.rank() == 2 ? "[0]" : ""));
}

bool causeInBatching(Inquiry& inquiry) {
    const RecordedFlow& recorded = inquiry.recorded;
    const live::RecordedBatch* batch = inquiry.mishap.batch;
    const auto lane = std::ranges::find(recorded.lanes, batch, &Lane::batch);
    if (!batch || !batch->error || inquiry.mishap.record || lane == recorded.lanes.end())
        return false;
    std::vector<live::Nest> examples;
    for (const live::Id id : batch->records) {
        const live::RecordedRecord* record = recorded.recording.record(id);
        if (!record)
            continue;
        examples.push_back(nestOf(recorded.recording, record->output));
        if (std::ranges::count(examples.back().leaves, "None", &live::Leaf::holderName) > 0 &&
            (!inquiry.op || inquiry.says("NoneType")))
            return causeInNone(inquiry, *record);
    }
    for (const FlowValue* component : lane->source->components)
        if (recorded.leafOf(*component).holder == Holder::Image && inquiry.says("Image"))
            return unconvertedImage(inquiry, *component);
    if (causeInParts(inquiry, *lane) ||
        (inquiry.found.code == code::KindMismatch && causeInUnbatchable(inquiry, *lane)))
        return true;
    if (inquiry.found.code != code::BatchShapesDiffer)
        return false;
    for (const FlowValue* component : lane->source->components) {
        const auto at = static_cast<std::size_t>(component->output);
        const auto shapeIn = [&](const live::Nest& one) {
            return at < one.leaves.size() ? one.leaves[at].shape.value_or(Shape()) : Shape();
        };
        const auto odd =
            std::ranges::find_if(examples, [&](const live::Nest& one) { return shapeIn(one) != shapeIn(examples[0]); });
        if (odd == examples.end() || (inquiry.operand() && inquiry.operand()->is(OpKind::Component) &&
                                      madeForm(*inquiry.operand()).id != madeForm(*component).id))
            continue;
        const bool isPicture = nearestForm(*component, OpKind::DecodeImage) || inquiry.facts.hasPixels(*component);
        inquiry.state(code::BatchShapesDiffer,
                      fmt::format("The {} of a batch cannot be stacked: one is {} and another {}",
                                  isPicture ? "images" : "examples", shapeIn(examples[0]).text(),
                                  shapeIn(*odd).text()));
        std::map<Shape, Index> counts;
        for (const live::RecordedRecord* record : lane->pass ? lane->pass->records : lane->records)
            if (!record->error)
                ++counts[shapeIn(nestOf(recorded.recording, record->output))];
        inquiry.found.shapeCounts.assign(counts.begin(), counts.end());
        std::ranges::stable_sort(inquiry.found.shapeCounts, std::greater(), &std::pair<Shape, Index>::second);
        if (!isPicture || (!otherChannels(inquiry, *component) && !otherSides(inquiry, *component, *lane)))
            otherLengths(inquiry, component, *lane);
        return true;
    }
    inquiry.state(code::BatchShapesDiffer, "The examples of a batch cannot be stacked, since they differ in length");
    otherLengths(inquiry, nullptr, *lane);
    return true;
}

} // namespace shapescope::checks
