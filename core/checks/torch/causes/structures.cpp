#include "core/checks/fixes/links.h"
#include "core/checks/torch/causes/origins.h"

#include <algorithm>

// Batches that are made of other things, or have other parts, than the script takes them for.

namespace shapescope::checks {
namespace {

/// `for target in loader`, also within an `enumerate`.
struct BatchLoop {
    const syntax::Expression* target = nullptr;
    const syntax::Expression* loader = nullptr;
};

BatchLoop loopOfMishap(const Inquiry& inquiry) {
    const live::RecordedPass* pass = inquiry.recorded.recording.pass(inquiry.mishap.batch->pass);
    const syntax::For* loop = pass ? inquiry.loopAt(pass->at) : nullptr;
    if (!loop)
        return {};
    const auto* call = loop->iterable->as<syntax::Call>();
    const auto* names = loop->target->as<syntax::Collection>();
    if (!call || live::shortNameOf(call->function->span.text()) == "tqdm")
        return {loop->target.get(), loop->iterable.get()};
    if (call->function->span.text() == "enumerate" && !call->arguments.empty() && names && names->items.size() == 2)
        return {names->items[1].get(), call->arguments[0].value.get()};
    return call->function->span.text().ends_with("DataLoader") ? BatchLoop{loop->target.get(), loop->iterable.get()}
                                                               : BatchLoop();
}

/// The expression once more, for all records and not for one: `self.frame.iloc[:, 1]`. Empty if that cannot be told.
std::string columnOf(const Inquiry& inquiry, const syntax::Expression& item, std::string_view index, int depth = 0) {
    const auto* subscript = item.as<syntax::Subscript>();
    const auto* attribute = item.as<syntax::Attribute>();
    if (subscript) {
        const auto* keys = subscript->index->as<syntax::Collection>();
        const Span& key = keys && !keys->items.empty() ? keys->items[0]->span : subscript->index->span;
        if (key.text() == index)
            return fmt::format("{}:{}", spanIn(key, item.span.begin, key.begin).text(),
                               spanIn(key, key.end, item.span.end).text());
    }
    if (const syntax::Expression* whole = subscript   ? subscript->object.get()
                                          : attribute ? attribute->object.get()
                                                      : nullptr) {
        const std::string column = columnOf(inquiry, *whole, index, depth);
        return column.empty() ? "" : column + std::string(spanIn(item.span, whole->span.end, item.span.end).text());
    }
    const syntax::Expression* value = inquiry.expressionAt(inquiry.definitionOf(item.span));
    return value && depth < 3 ? columnOf(inquiry, *value, index, depth + 1) : "";
}

/// The last `return` of `__getitem__`, and in it the expression of that component. Either may be null.
std::pair<const syntax::Return*, const syntax::Expression*> returnOf(const Inquiry& inquiry, const Lane& lane,
                                                                     const FlowValue& component) {
    const syntax::FunctionDefinition* method = inquiry.methodOf(lane.dataset, "__getitem__");
    const auto* result = method ? method->function.body.back()->as<syntax::Return>() : nullptr;
    if (!result || !result->value)
        return {};
    const std::size_t count = lane.source->components.size(), at = static_cast<std::size_t>(component.output);
    const std::vector<std::string>& keys = lane.source->type->element.structure.keys;
    if (const auto* parts = result->value->as<syntax::Collection>())
        return {result, parts->items.size() == count ? parts->items[at].get() : nullptr};
    if (const auto* parts = result->value->as<syntax::Dictionary>(); parts && keys.size() == count)
        for (const syntax::Dictionary::Entry& entry : parts->entries)
            if (entry.key && entry.key->as<syntax::String>() && entry.key->to<syntax::String>().value == keys[at])
                return {result, entry.value.get()};
    return {result, count == 1 ? result->value.get() : nullptr};
}

} // namespace

bool causeInUnpacking(Inquiry& inquiry) {
    const Lane* lane = inquiry.mishap.batch && !inquiry.mishap.batch->error ? inquiry.lane() : nullptr;
    const BatchLoop loop = lane ? loopOfMishap(inquiry) : BatchLoop();
    if (!loop.target)
        return false;
    const live::Item& batch = inquiry.mishap.batch->output;
    const auto* names = loop.target->as<syntax::Collection>();
    const bool isAtLoop = inquiry.mishap.error->place().line() == loop.target->span.line();
    if (names && batch.type == "dict" && (isAtLoop || inquiry.says("str object|not str|(str,|string indices"))) {
        inquiry.blame(loop.target->span, "the loop", "unpacks it");
        inquiry.offer("Unpack the values", wrapped(loop.loader->span, "(batch.values() for batch in $)"));
        return inquiry.state(code::KindMismatch, "A batch is a dict, and unpacking one gives its keys");
    }
    if (names && isAtLoop && inquiry.says("values to unpack")) {
        const Index wanted = std::ssize(names->items), given = std::max<Index>(batch.length, 1);
        const Span list = spanIn(names->span, names->items.front()->span.begin, names->items.back()->span.end);
        if (given > wanted)
            inquiry.offer("Leave the other parts aside", wrapped(list, std::string(list.text()) + ", *_"));
        return given != wanted &&
               inquiry.state(code::StructureMismatch,
                             fmt::format("A batch has {}, but the loop takes {}", counted(given, "part"), wanted));
    }
    const live::RecordedStep* call = inquiry.op ? writtenCallOf(inquiry.recorded, *inquiry.op) : nullptr;
    const std::string_view name = loop.target->span.text(), failed = inquiry.mishap.error->place().text();
    const auto isWhole = [&](const live::RecordedArgument& one) { return one.at.text() == name && !one.items.empty(); };
    const live::RecordedStep* outer = inquiry.op ? outermostCallOf(inquiry.recorded, *inquiry.op) : nullptr;
    if (names || batch.type != "list" || !inquiry.says("list") ||
        !((call && std::ranges::any_of(call->arguments, isWhole)) ||
          (outer && std::ranges::any_of(outer->arguments, isWhole)) || failed.starts_with(std::string(name) + ".")))
        return false;
    inquiry.blame(loop.target->span, "the loop", "does not unpack it");
    inquiry.offer("Unpack the batch", wrapped(loop.target->span, batch.length == 1 ? "($,)" : "($, *_)"));
    return inquiry.state(code::KindMismatch,
                         fmt::format("A batch is a list of {}, and no tensor itself", counted(batch.length, "part")));
}

void blameUnstacked(Inquiry& inquiry, const Lane& lane) {
    for (const FlowValue* component : lane.source->components) {
        const live::Leaf& leaf = inquiry.recorded.leafOf(*component);
        const bool isText = leaf.dtype == DType::String;
        if (!isText && !(leaf.holder == Holder::Python && component->type.rank() > 0))
            continue;
        const std::string deed = isText ? "gives text, which a batch keeps in a tuple"
                                        : "gives a list, of which a batch makes a list of tensors";
        const auto [result, part] = returnOf(inquiry, lane, *component);
        inquiry.blame(madeForm(*component), deed);
        inquiry.blame(result ? result->span : Span(), "return", deed);
        inquiry.found.help = isText ? "Number the classes, with a dict from each name to its number" : "";
        if (!part)
            continue;
        const std::vector<syntax::Parameter>& parameters =
            inquiry.methodOf(lane.dataset, "__getitem__")->function.parameters;
        if (!isText)
            inquiry.offer("Return a tensor", wrapped(part->span, "torch.tensor($)"));
        else if (const std::string column = columnOf(inquiry, *part, parameters.back().name); !column.empty())
            inquiry.offer("Number the classes", wrapped(part->span, fmt::format("sorted(set({})).index($)", column)),
                          "The names are sorted for each record, and each dataset numbers only those that it has");
    }
}

bool causeInUnbatchable(Inquiry& inquiry, const Lane& lane) {
    const RecordedFlow& recorded = inquiry.recorded;
    for (const FlowValue* component : lane.source->components) {
        const live::Leaf& leaf = recorded.leafOf(*component);
        const bool isTable = leaf.holder == Holder::Table;
        if (!isTable && !(leaf.holder == Holder::NdArray && leaf.dtype == DType::Variant))
            continue;
        const FlowValue* maker = &madeForm(*component);
        while (!isTable && maker->data && maker->data->step && recorded.leafOf(*maker->data).holder == leaf.holder &&
               maker->data->type.dtype == DType::Variant)
            maker = maker->data;
        inquiry.blame(*maker, isTable ? "gives a part of a pandas table" : "gives objects, and not only numbers");
        inquiry.offer("Make it an array of float32",
                      wrapped(expressionOf(recorded, *maker),
                              isTable ? "$.to_numpy(dtype=\"float32\")" : "$.astype(\"float32\")"));
        return inquiry.state(code::KindMismatch,
                             isTable ? "A batch cannot be made of pandas rows" : "A batch cannot be made of objects",
                             isTable ? "" : "One column of text makes all of a table's values objects");
    }
    return false;
}

bool causeInParts(Inquiry& inquiry, const Lane& lane) {
    const live::Recording& recording = inquiry.recorded.recording;
    const live::RecordedRecord *first = nullptr, *other = nullptr;
    const auto typesOf = [&](const live::RecordedRecord& record) {
        std::vector<std::string> types;
        for (const live::Leaf& leaf : nestOf(recording, record.output).leaves)
            types.push_back(std::string(trimmed(leaf.holderName + " " + leaf.type().text())));
        return joined(types);
    };
    // Only if the records of each dataset agree among themselves.
    std::map<live::Id, std::string> types;
    for (const live::RecordedRecord* record : lane.records) {
        if (types.emplace(record->source, typesOf(*record)).first->second != typesOf(*record))
            return false;
        first = first ? first : record;
        other = !other && typesOf(*record) != typesOf(*first) ? record : other;
    }
    if (!other || !lane.dataset || !lane.dataset->isA("ConcatDataset"))
        return false;
    const std::vector<live::Leaf> own = nestOf(recording, first->output).leaves;
    const std::optional<Picture> picture = own.empty() ? std::nullopt : pictureOf(own[0]);
    for (const live::RecordedStep* step : std::vector(other->steps.rbegin(), other->steps.rend())) {
        const live::RecordedObject* sizer = recording.object(step->object);
        if (!sizer || !picture || inquiry.found.code != code::BatchShapesDiffer)
            continue;
        const auto size = std::ranges::find(sizer->arguments, "size", &live::RecordedArgument::name);
        if (size == sizer->arguments.end())
            continue;
        inquiry.blame(sizer->at, live::shortNameOf(sizer->className), "gives one of them another size");
        inquiry.offer("Give both one size",
                      wrapped(size->at, fmt::format("({}, {})", picture->height, picture->width)));
        break;
    }
    inquiry.blame(lane.dataset->at, "ConcatDataset", "joins them");
    return inquiry.state(inquiry.found.code, fmt::format("One dataset gives {}, and another {}, so they cannot share a "
                                                         "batch",
                                                         typesOf(*first), typesOf(*other)));
}

} // namespace shapescope::checks
