#include "core/checks/fixes/links.h"
#include "core/checks/torch/causes/origins.h"
#include "core/checks/torch/torch_checks.h"

#include <algorithm>
#include <numeric>

// Warnings about which records a loader gives, and about what is done with them.

namespace shapescope::checks {
namespace {

void noBatches(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const Lane& lane) {
    const live::RecordedObject* dataset = recorded.recording.object(lane.loader->dataset);
    if (lane.loader->batches != 0 || !lane.pass || lane.pass->isByProbe || !dataset || !dataset->length)
        return;
    const bool isDropped = lane.loader->dropsLast && dataset->length > 0;
    warnings.add(code::NothingLeft, *lane.batches,
                 isDropped ? fmt::format("The dataset's {} fill no batch, so drop_last leaves none",
                                         counted(*dataset->length, "record"))
                           : "The dataset is empty, so the loop never runs");
    Inquiry inquiry(recorded, facts, warnings.found.back(), nullptr);
    if (isDropped)
        inquiry.offer("Keep the short batch", withArgument(lane.batches->step, "drop_last", ""));
    else
        inquiry.blame(dataset->at, live::shortNameOf(dataset->className), "has the length 0");
}

void fewWeights(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const Lane& lane) {
    const live::Recording& recording = recorded.recording;
    const live::RecordedObject *sampler = recording.object(lane.loader->sampler),
                               *dataset = recording.object(lane.loader->dataset);
    const live::Item* weights =
        sampler && sampler->isA("WeightedRandomSampler") ? sampler->attribute("weights") : nullptr;
    const live::RecordedValue* value = weights ? recording.value(weights->value) : nullptr;
    if (!value || !value->shape || !dataset || !(value->shape->count() < dataset->length))
        return;
    warnings
        .add(code::SamplerTooShort, *lane.batches,
             fmt::format("The sampler has {0} weights for {1} records, so only the first {0} are ever drawn",
                         grouped(value->shape->count()), grouped(*dataset->length)))
        .helping("Give each record the weight of its class");
    Inquiry(recorded, facts, warnings.found.back(), nullptr)
        .blame(sampler->at, "WeightedRandomSampler", "takes a weight for each record");
}

/// The array that the dataset keeps, if the value shares its memory; else null.
const FlowValue* storeBehind(const RecordedFlow& recorded, const FlowValue& value) {
    const FlowValue* form = &value;
    for (; form->inFunction && form->data; form = form->data) {
        const live::RecordedValue* seen = recorded.leafOf(*form).value;
        const bool isRow = form->is(OpKind::Subscript) && form->type.rank() > 0 && form->step->operand(1) &&
                           !form->step->operand(1)->type && numberOf(form->step->operand(1)) &&
                           recorded.leafOf(*form).holder != Holder::Table;
        if (!isRow && !(seen && seen->same) && !isAmong(spellingOf(*form->step), "from_numpy permute transpose view"))
            return nullptr;
    }
    return form->inFunction || !form->step ? nullptr : form;
}

/// Workers change only their own copies, which end with the epoch.
void changedStore(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const Lane& lane) {
    for (const FlowValue* op : facts.values({OpKind::Divide, OpKind::Multiply, OpKind::Subtract})) {
        const live::RecordedStep* step = recorded.sightingOf(*op).step;
        if (lane.loader->workers > 0 || op->stage != lane.source->id || !step || !op->data || !constantOf(*op) ||
            !(step->op.ends_with('=') || step->op.ends_with('_')) || factorOf(*op) == 1.0 ||
            !storeBehind(recorded, *op->data))
            continue;
        warnings
            .add(code::ScaledTwice, *op,
                 "This changes the array that the dataset keeps, so each epoch scales the records once more")
            .helping("A row of an array shares its memory. Compute a new one, and not in place");
        Inquiry inquiry(recorded, facts, warnings.found.back(), op);
        if (step->op.ends_with('=') && step->arguments.size() == 2 && step->arguments[1].at)
            inquiry.offer("Compute a new array",
                          inPlaceOf(recorded, *op,
                                    fmt::format("$ {}", filledIn(fmt::format("{} $", step->op[0]),
                                                                 step->arguments[1].at.text()))));
        else
            inquiry.offer("Compute a new array",
                          wrapped(step->nameAt, std::string(live::shortNameOf(step->op).substr(0, 3))));
        return;
    }
}

void sameRecord(const RecordedFlow&, const Facts& facts, Warnings& warnings, const Lane& lane) {
    constexpr std::size_t fewestRecords = 8;
    std::set<std::optional<Index>> indices;
    for (const live::RecordedRecord* record : lane.records) {
        if (record->digest.empty() || record->digest != lane.records[0]->digest)
            return;
        indices.insert(record->sourceIndex);
    }
    for (const FlowValue* row : facts.values(OpKind::Subscript)) {
        if (indices.size() < fewestRecords || row->stage != lane.source->id || !row->data || row->data->inFunction ||
            sizeAt(*row->data, 0) != lane.dataset->length || row->data->range.least == row->data->range.most)
            continue;
        warnings.add(code::LabelConstant, *row, "The dataset gives the same record for every index")
            .helping("Pick the row by the index that __getitem__ gets");
        return;
    }
}

/// Those of the lane's records, in order; empty if they are not all known.
std::vector<std::string> labelsOf(const Lane& lane) {
    std::vector<std::string> labels;
    if (!lane.dataset || lane.dataset->labelStride != 1)
        return labels;
    const std::vector<Index>& all = lane.dataset->labels;
    std::vector<Index> indices = lane.subset ? lane.subset->integers(Attr::Key) : std::vector<Index>(all.size());
    if (!lane.subset)
        std::iota(indices.begin(), indices.end(), 0);
    for (const Index index : indices) {
        if (index < 0 || index >= std::ssize(all))
            return {};
        labels.push_back(std::to_string(all[index]));
    }
    return labels;
}

void cutByClass(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const Lane& training,
                const Lane& validation) {
    const std::vector<std::string> taught = labelsOf(training), asked = labelsOf(validation);
    std::vector<std::string> all = taught;
    std::ranges::copy(asked, std::back_inserter(all));
    const Index classes = sortedClasses(all), known = std::ssize(std::set(taught.begin(), taught.end()));
    if (taught.empty() || known >= classes || validation.source->components.empty())
        return;
    warnings
        .add(
            code::CutByClass, *validation.batches,
            fmt::format("The data is sorted by class and cut in that order, so training gets only {} of its {} classes",
                        known, classes))
        .helping("Split at random, as random_split does");
    Inquiry inquiry(recorded, facts, warnings.found.back(), nullptr);
    if (validation.subset)
        inquiry.blame(validation.subset->step, "takes the last records");
    else if (const FlowValue* cut = nearestForm(*validation.source->components.back(), OpKind::Subscript);
             cut && !cut->inFunction)
        inquiry.blame(*cut, "takes the last records");
}

void stillTraining(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const Lane& lane) {
    for (const FlowValue* layer : facts.values({OpKind::Dropout, OpKind::Normalisation})) {
        const live::RecordedStep* step = recorded.sightingOf(*layer).step;
        const live::RecordedStep* call = outermostCallOf(recorded, *layer);
        const StepPtr made = constructionOf(layer->step);
        const bool depends =
            made && (layer->is(OpKind::Dropout) ? numberOf(made->operand("p")) > 0.0
                                                : numberOf(made->operand("track_running_stats")) == 1.0);
        // A layer that is switched on within a model that is off is meant, as for Monte Carlo dropout.
        if (!depends || !step || !call || !step->isTraining || !call->isTraining || recorded.laneOf(*layer) != &lane)
            continue;
        warnings
            .add(code::TrainingMode, *layer,
                 fmt::format("The model is validated in training mode, so {} {}", nameOf(*layer),
                             layer->is(OpKind::Dropout) ? "still drops units"
                                                        : "uses and learns each batch's statistics"))
            .helping("Call eval() before validating, and train() before training again");
        Inquiry inquiry(recorded, facts, warnings.found.back(), layer);
        inquiry.found.place = {0, call->at.line(), call->at};
        const syntax::Expression* written = inquiry.expressionAt(call->at);
        const syntax::For* loop = inquiry.loopAt(lane.pass->at);
        if (!written || !written->as<syntax::Call>() || !loop || !loop->span.contains(call->at))
            return;
        const std::string model(written->to<syntax::Call>().function->span.text());
        const Patch before = statementBefore(inquiry.codeOf(loop->span), *loop, model + ".eval()"),
                    after = statementAfter(*loop, model + ".train()");
        inquiry.offer("Validate in evaluation mode",
                      allOf({wrapped(before.span, before.text), wrapped(after.span, after.text)}));
        return;
    }
}

} // namespace

void checkDatasets(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings) {
    for (const Lane& lane : recorded.lanes)
        for (const auto check : {noBatches, fewWeights, changedStore, sameRecord})
            if (lane.dataset)
                check(recorded, facts, warnings, lane);
    const auto training = std::ranges::find_if(recorded.lanes, &Lane::trains);
    for (const FlowFeed& feed : recorded.flow.feeds) {
        const Lane& lane = *recorded.laneOf(feed.stage->id);
        if (feed.purpose != FeedPurpose::Validation || training == recorded.lanes.end() || !lane.isScored())
            continue;
        cutByClass(recorded, facts, warnings, *training, lane);
        stillTraining(recorded, facts, warnings, lane);
    }
}

} // namespace shapescope::checks
