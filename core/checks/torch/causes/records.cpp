#include "core/checks/fixes/links.h"
#include "core/checks/torch/causes/origins.h"
#include "core/syntax/walk.h"

#include <algorithm>
#include <filesystem>

// Datasets that cannot give a record, or cannot be made.

namespace shapescope::checks {
namespace {

std::vector<const syntax::Return*> returnsIn(const syntax::FunctionDefinition* method) {
    std::vector<const syntax::Return*> found;
    if (method)
        syntax::forEachStatement(method->function.body, [&](const syntax::Statement& statement) {
            if (const auto* one = statement.as<syntax::Return>())
                found.push_back(one);
        });
    return found;
}

bool holdsNone(const syntax::Return& statement) {
    bool isThere = !statement.value;
    syntax::forEachExpression(statement,
                              [&](const syntax::Expression& part) { isThere = isThere || part.span.text() == "None"; });
    return isThere;
}

/// `self.frame` of `self.frame["file"]` or `self.frame.loc`
Span tableIn(const Inquiry& inquiry, const Span& written) {
    const syntax::Expression* part = inquiry.expressionAt(written);
    while (part && !inquiry.definitionOf(part->span)) {
        const auto* subscript = part->as<syntax::Subscript>();
        const auto* attribute = part->as<syntax::Attribute>();
        part = subscript ? subscript->object.get() : attribute ? attribute->object.get() : nullptr;
    }
    return part ? inquiry.definitionOf(part->span) : Span();
}

bool missingRow(Inquiry& inquiry) {
    const FlowValue* table = inquiry.operand();
    if (inquiry.mishap.error->type != "KeyError" || !table || inquiry.recorded.leafOf(*table).holder != Holder::Table)
        return false;
    const Step& step = *inquiry.op->step;
    const Operand* key = step.operand(1);
    key = key && !key->items.empty() ? &key->items[0] : key;
    if (!inquiry.mishap.record || !numberOf(key))
        return false;
    const bool takesColumn = table->type.rank() == 2 && step.op == "`[]`";
    if (takesColumn)
        inquiry.offer(
            "Take the row by its position",
            inPlaceOf(inquiry.recorded, *inquiry.op, fmt::format("$.iloc[{}]", step.operands[1].span.text())));
    else
        inquiry.offer("Number the rows from 0",
                      wrapped(tableIn(inquiry, step.operands[0].span), "$.reset_index(drop=True)"));
    if (table->type.rank() == 1 && step.op == "`[]`")
        inquiry.offer("Take the row by its position", wrapped(step.operands[0].span, "$.iloc"));
    return inquiry.state(code::IndexOutOfRange,
                         fmt::format("The table has no {} with the label {}, but the DataLoader counts from 0",
                                     takesColumn ? "column" : "row", key->text),
                         "Rows keep their labels when a table is split, sampled or filtered. iloc goes by position");
}

bool indexBeyondEnd(Inquiry& inquiry) {
    const live::RecordedRecord* record = inquiry.mishap.record;
    const live::RecordedStep* step = inquiry.op ? inquiry.recorded.sightingOf(*inquiry.op).step : nullptr;
    const Lane* lane = record && inquiry.op ? inquiry.recorded.laneOf(inquiry.op->stage) : nullptr;
    if (inquiry.mishap.error->type != "IndexError" || !lane || !step || !step->op.ends_with("[]") ||
        step->arguments.size() != 2 || !lane->dataset || !lane->dataset->length || !record->sourceIndex)
        return false;
    const Operand& key = inquiry.op->step->operands[1];
    const std::optional<double> index = numberOf(key.items.empty() ? &key : &key.items[0]);
    const live::RecordedValue* array = inquiry.recorded.recording.value(step->arguments[0].value);
    const Index count =
        array && array->shape && array->shape->rank() > 0 ? (*array->shape)[0] : step->arguments[0].length;
    // What `__getitem__` has made itself says nothing of the dataset's length.
    if (!index || *index < static_cast<double>(count) || *index < static_cast<double>(*record->sourceIndex) ||
        *index > 1e15 ||
        (array && inquiry.operand() && inquiry.operand()->inFunction && inquiry.operand()->type.rank() != 1))
        return false;
    const Index offset = static_cast<Index>(*index) - *record->sourceIndex,
                surplus = *lane->dataset->length + offset - count;
    if (surplus > 0 && *lane->dataset->length > surplus)
        blameLength(inquiry, *lane, surplus,
                    offset == 0 && !step->op.starts_with('.') ? step->arguments[0].at : Span());
    return inquiry.state(code::IndexOutOfRange, fmt::format("Record {} asks for item {} of {}",
                                                            grouped(*record->sourceIndex), *index, grouped(count)));
}

bool unreadableFile(Inquiry& inquiry) {
    const live::RecordedError& error = *inquiry.mishap.error;
    const bool isMissing = isAmong(error.type, "FileNotFoundError IsADirectoryError NotADirectoryError");
    if (!isMissing && error.type != "UnidentifiedImageError" &&
        !inquiry.says("image file is truncated|Unsupported image file"))
        return false;
    inquiry.found.code = isMissing ? code::FileMissing : code::NotAnImage;
    const Operand* path = inquiry.op ? inquiry.op->step->operand(0) : nullptr;
    if (!inquiry.mishap.record || !path || !path->constant || path->constant->dtype() != DType::String ||
        path->constant->size() != 1)
        return true;
    const std::filesystem::path file(path->constant->stringAt());
    const bool isOtherKind =
        !isMissing && !isAmong(lowered(file.extension().string()), ".png .jpg .jpeg .bmp .gif .tif .tiff .webp");
    const Lane* lane = inquiry.lane();
    const syntax::ClassDefinition* definition = inquiry.classOf(lane ? lane->dataset : nullptr);
    const Span& at = inquiry.op->step->span;
    std::vector<const syntax::Call*> listings = listingsIn(inquiry, definition ? definition->span : Span());
    if (listings.empty() && at)
        listings = listingsIn(inquiry, spanIn(at, 0, at.source->text().size()));
    for (const syntax::Call* call : listings) {
        const std::string_view lister = call->function->span.text();
        // Whatever lists a folder takes all that lies in it.
        if (isOtherKind || error.type == "IsADirectoryError") {
            inquiry.blame(call->span, lister, "lists more than images");
            inquiry.offer("List only images",
                          wrapped(call->span, "[name for name in $ if str(name).lower().endswith((\".png\", \".jpg\", "
                                              "\".jpeg\", \".bmp\", \".gif\", \".tif\", \".tiff\", \".webp\"))]"));
        } else if (isMissing && !file.has_parent_path() && lister == "os.listdir" && call->arguments.size() == 1) {
            inquiry.found.help = "listdir gives names without their folder";
            inquiry.offer("Put the folder before each name",
                          wrapped(call->span, fmt::format("[os.path.join({}, name) for name in $]",
                                                          call->arguments[0].span.text())));
        }
    }
    return true;
}

bool unmadeDataset(Inquiry& inquiry) {
    const Step& step = *inquiry.op->step;
    if (spellingOf(step) == "TensorDataset" && inquiry.says("object is not callable|has no attribute size")) {
        std::vector<Edit> edits;
        for (const FlowValue* array : inquiry.op->operands)
            if (const Holder holder = inquiry.recorded.leafOf(*array).holder; holder != Holder::Tensor)
                edits.push_back(
                    wrapped(argumentOf(inquiry.recorded, *inquiry.op, *array),
                            holder == Holder::Table ? "torch.tensor($.to_numpy())" : "torch.from_numpy($)"));
        inquiry.offer("Turn the arrays into tensors", allOf(edits));
        return inquiry.state(code::KindMismatch, "A TensorDataset takes tensors, and no arrays or lists");
    }
    const Operand *dataset = step.operand(0), *lengths = step.operand("lengths");
    if (spellingOf(step) != "random_split" || inquiry.found.code != code::SliceSizesDiffer || !lengths ||
        !dataset->span)
        return false;
    const Span list = inquiry.definitionOf(lengths->span) ? inquiry.definitionOf(lengths->span) : lengths->span;
    const auto* items = inquiry.expressionAt(list) ? inquiry.expressionAt(list)->as<syntax::Collection>() : nullptr;
    if (items && items->items.size() > 1) {
        std::string rest = filledIn("len($)", dataset->span.text());
        for (const syntax::ExpressionPtr& item : std::span(items->items).first(items->items.size() - 1))
            rest += filledIn(" - $", item->span.text());
        inquiry.offer("Give the last part the rest", wrapped(items->items.back()->span, rest));
    }
    return inquiry.state(code::SliceSizesDiffer,
                         fmt::format("The lengths {} do not add up to that of the dataset", lengths->text));
}

/// Its `return None` after that line, or else its end.
void blameNoneIn(Inquiry& inquiry, const syntax::FunctionDefinition* method, int lastLine) {
    std::vector<const syntax::Return*> returns = returnsIn(method);
    std::erase_if(returns, [](const syntax::Return* one) { return !holdsNone(*one); });
    const auto next =
        std::ranges::find_if(returns, [&](const syntax::Return* one) { return one->span.line() >= lastLine; });
    if (const syntax::Return* taken = returns.empty() ? nullptr : next != returns.end() ? *next : returns.back()) {
        inquiry.blame(taken->span, "return", "gives None");
        const syntax::CodeIndex& code = inquiry.codeOf(taken->span);
        const syntax::Statement* guard = code.parentOf(*taken);
        if (const auto* test = guard ? guard->as<syntax::If>() : nullptr; test && test->otherwise.empty())
            inquiry.offer("Give these records too", [patch = statementRemoval(code, *guard)](Rewrite& edit) {
                edit.replace(patch.span, patch.text);
            });
    } else if (method && !method->function.body.empty()) {
        const syntax::Statement& last = *method->function.body.back();
        const Span line = firstLineOf(last.span);
        inquiry.blame(line, method->function.name, last.as<syntax::Return>() ? "gives None" : "ends without a return");
        if (last.as<syntax::ExpressionStatement>())
            inquiry.offer("Return it", wrapped(spanIn(line, line.begin, line.begin), "return "));
        if (const auto* assignment = last.as<syntax::Assignment>(); assignment && syntax::startsLine(last.span))
            inquiry.offer("Return it",
                          [patch = statementAfter(last, fmt::format("return {}", assignment->targets[0]->span.text()))](
                              Rewrite& edit) { edit.replace(patch.span, patch.text); });
    }
}

/// A `forward` that gives None
bool noneFromModule(Inquiry& inquiry) {
    const Lane* lane = inquiry.lane();
    if (!lane || !lane->loop || !inquiry.says("NoneType"))
        return false;
    for (const live::RecordedStep* step : lane->loop->steps) {
        const live::RecordedObject* module = inquiry.recorded.recording.object(step->object);
        if (step->result.kind != live::Item::Kind::None || !inquiry.methodOf(module, "forward"))
            continue;
        blameNoneIn(inquiry, inquiry.methodOf(module, "forward"), 0);
        return inquiry.state(code::KindMismatch,
                             fmt::format("{} gives None, and no tensor", live::shortNameOf(module->className)));
    }
    return false;
}

} // namespace

void blameLength(Inquiry& inquiry, const Lane& lane, Index surplus, const Span& counted) {
    const std::vector<const syntax::Return*> returns = returnsIn(inquiry.methodOf(lane.dataset, "__len__"));
    if (returns.size() != 1 || !returns[0]->value)
        return;
    const Span& length = returns[0]->value->span;
    inquiry.blame(length, "__len__",
                  fmt::format("counts {} more than there {}", grouped(surplus), surplus == 1 ? "is" : "are"));
    if (counted.text().starts_with("self."))
        inquiry.offer("Count the records", wrapped(length, filledIn("len($)", counted.text())));
    if (length.text().ends_with(fmt::format(" + {}", surplus)))
        inquiry.offer("Count only whole records",
                      wrapped(length, std::string(length.text().substr(0, length.text().rfind(" + ")))));
    std::string amount = std::to_string(surplus);
    for (const auto& [name, item] : lane.dataset->attributes)
        if (surplus > 1 && item.constant && item.constant->rank() == 0 && isInteger(item.constant->dtype()) &&
            item.constant->realAt(0) == static_cast<double>(surplus))
            amount = "self." + name;
    inquiry.offer(
        "Count only whole records",
        wrapped(length, fmt::format("{} - {}", returns[0]->value->as<syntax::Binary>() ? length.text() : "$", amount)));
}

bool causeInNone(Inquiry& inquiry, const live::RecordedRecord& record) {
    const live::Recording& recording = inquiry.recorded.recording;
    const live::RecordedObject* giver = recording.object(record.source);
    std::string_view name = "__getitem__";
    int lastLine = 0;
    for (const live::RecordedStep* step : record.steps) {
        lastLine = step->at ? step->at.line() : lastLine;
        const live::RecordedObject* object = recording.object(step->object);
        if (step->result.kind != live::Item::Kind::None)
            continue;
        if (live::shortNameOf(step->op) == "imread")
            inquiry.blame(step->at, "imread", "gives None for a file that it cannot read");
        else if (step->kind == live::RecordedStep::Kind::Transform && inquiry.methodOf(object, "__call__"))
            std::tie(giver, name) = std::pair(object, "__call__");
        else if (step->kind == live::RecordedStep::Kind::Method && step->at && inquiry.expressionAt(step->at) &&
                 inquiry.codeOf(step->at).targetOf(*inquiry.expressionAt(step->at)))
            inquiry.blame(step->at, live::shortNameOf(step->op), "works in place, and gives None");
    }
    blameNoneIn(inquiry, inquiry.methodOf(giver, name), lastLine);
    if (const Lane* lane = inquiry.lane();
        lane && !record.error && !inquiry.op && record.output.kind == live::Item::Kind::None)
        inquiry.offer(
            "Leave such records out of their batches",
            withCollate(inquiry, *lane, "without_missing",
                        "def without_missing(examples):\n    return torch.utils.data.default_collate([example "
                        "for example in examples if example is not None])\n\n\n"),
            "Those batches are shorter, and one that has only such records still fails");
    const auto place = inquiry.recorded.stages.places.find(record.id);
    return inquiry.state(
        code::KindMismatch,
        record.error ? inquiry.found.message
                     : fmt::format("The dataset gives None for {}, and a batch cannot hold that",
                                   place != inquiry.recorded.stages.places.end() ? place->second.text() : "a record"),
        "__getitem__ must give an example for every index. Leave unusable records out when the dataset is made");
}

bool causeInRecords(Inquiry& inquiry) {
    if (inquiry.mishap.record && inquiry.says("NoneType|!_src.empty()|!ssize.empty()"))
        return causeInNone(inquiry, *inquiry.mishap.record);
    return noneFromModule(inquiry) || unreadableFile(inquiry) || missingRow(inquiry) || indexBeyondEnd(inquiry) ||
           (inquiry.op && unmadeDataset(inquiry));
}

} // namespace shapescope::checks
