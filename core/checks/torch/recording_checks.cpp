#include "core/checks/blame.h"
#include "core/checks/fixes/links.h"
#include "core/checks/torch/causes/origins.h"
#include "core/checks/torch/torch_checks.h"
#include "core/facts/preparation.h"
#include "core/syntax/walk.h"

#include <algorithm>
#include <set>

namespace shapescope::checks {
namespace {

/// So many records in a row are not alike by chance.
constexpr std::size_t fewestAlike = 3;

/// The lane's records, by the worker that made them.
std::map<Index, std::vector<const live::RecordedRecord*>> recordsByWorker(const Lane& lane) {
    std::map<Index, std::vector<const live::RecordedRecord*>> all;
    for (const live::RecordedRecord* record : lane.pass->records)
        if (record->worker && !record->error)
            all[*record->worker].push_back(record);
    return all;
}

/// Two workers start with the same run of these texts, which differ from record to record.
bool workersAgree(const Lane& lane, const std::function<std::string(const live::RecordedRecord&)>& textOf) {
    std::set<std::vector<std::string>> starts;
    for (const auto& [worker, records] : recordsByWorker(lane)) {
        std::vector<std::string> start;
        for (const live::RecordedRecord* record : std::span(records).first(std::min(records.size(), 2 * fewestAlike)))
            start.push_back(textOf(*record));
        if (std::set(start.begin(), start.end()).size() >= fewestAlike && !starts.insert(start).second)
            return true;
    }
    return false;
}

/// In a whole pass, two workers have given the same records or opened the same files, in whatever order.
bool workersOverlap(const Lane& lane) {
    std::set<std::set<std::string>> shares;
    for (const auto& [worker, records] : recordsByWorker(lane)) {
        std::set<std::string> digests, files;
        for (const live::RecordedRecord* record : records) {
            digests.insert(record->digest);
            files.insert(joined(record->files));
        }
        for (const std::set<std::string>& share : {digests, files})
            if (share.size() == records.size() && share.size() >= 2 * fewestAlike && !shares.insert(share).second)
                return lane.pass->ending == live::RecordedPass::Ending::Complete;
    }
    return false;
}

void repeatedRecords(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const Lane& lane) {
    if (!lane.dataset || !lane.dataset->isIterable ||
        !(workersAgree(lane, &live::RecordedRecord::digest) || workersOverlap(lane)))
        return;
    Warning warning = warnings.add(
        code::WorkersRepeat, *lane.batches,
        fmt::format("Each of the {0} workers goes through the whole dataset, so every record comes {0} times",
                    lane.loader->workers));
    warning.helping("In __iter__, give each worker its share, by torch.utils.data.get_worker_info()");
    Inquiry inquiry(recorded, facts, warnings.found.back(), nullptr);
    if (const syntax::FunctionDefinition* method = inquiry.methodOf(lane.dataset, "__iter__");
        method && syntax::startsLine(method->span) && workersAgree(lane, &live::RecordedRecord::digest)) {
        const std::string indent(syntax::leadOf(method->span));
        inquiry.offer(
            "Give each worker its share",
            wrapped(spanIn(method->span, method->span.begin, method->nameSpan.end),
                    fmt::format(
                        "def __iter__(self):\n{0}{0}worker = torch.utils.data.get_worker_info()\n"
                        "{0}{0}first, step = (worker.id, worker.num_workers) if worker else (0, 1)\n"
                        "{0}{0}return itertools.islice(self.all_records(), first, None, step)\n\n{0}def all_records",
                        indent)));
    }
    inquiry.offer("Load without workers", withArgument(lane.batches->step, "num_workers", "0"));
}

/// The step that draws from that generator, in the record that the dataflow follows; null if none does.
const FlowValue* drawOf(const RecordedFlow& recorded, const Lane& lane, const std::string& generator) {
    for (const FlowValue& value : recorded.flow.values())
        if (const live::RecordedStep* step = recorded.sightingOf(value).step;
            step && value.stage == lane.source->id && step->draws.contains(generator) && value.is(Trait::Random))
            return &value;
    return nullptr;
}

/// The call of `seed` or `manual_seed` with a plain number in that function; null if there is none.
const syntax::Expression* constantSeedIn(const Inquiry& inquiry, const Span& within) {
    for (const syntax::Expression* part :
         within ? inquiry.codeOf(within).expressions() : std::vector<const syntax::Expression*>())
        if (const auto* call = part->as<syntax::Call>();
            call && part->span.begin >= within.begin && call->arguments.size() == 1 &&
            isAmong(live::shortNameOf(call->function->span.text()), "seed manual_seed")) {
            const syntax::Statement* top = &inquiry.codeOf(within).statementOf(*part);
            while (!top->as<syntax::FunctionDefinition>() && inquiry.codeOf(within).parentOf(*top))
                top = inquiry.codeOf(within).parentOf(*top);
            if (top->span.line() <= within.line() && within.begin < top->span.end)
                return part;
        }
    return nullptr;
}

void repeatedDraws(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const Lane& lane) {
    for (const auto& [generator, first] : lane.records.empty() ? live::Draws() : lane.records[0]->draws) {
        const FlowValue* draw = drawOf(recorded, lane, generator);
        const auto stateOf = [&, &name = generator](const live::RecordedRecord& record) {
            const auto step = std::ranges::find_if(record.steps, [&](const live::RecordedStep* one) {
                return one->at == draw->step->span && one->draws.contains(name);
            });
            return step != record.steps.end()    ? (*step)->draws.at(name)
                   : record.draws.contains(name) ? record.draws.at(name)
                                                 : "";
        };
        if (!draw || !workersAgree(lane, stateOf))
            continue;
        warnings
            .add(code::WorkersRepeat, *draw,
                 "The workers start with the same generator, so each makes the same random choices")
            .helping("Draw from torch, random or np.random, which the DataLoader seeds anew in each worker");
        Inquiry inquiry(recorded, facts, warnings.found.back(), draw);
        const live::RecordedObject* loader = recorded.recording.object(lane.loader->object);
        const live::RecordedObject* starter =
            loader && loader->attribute("worker_init_fn")
                ? recorded.recording.object(loader->attribute("worker_init_fn")->object)
                : nullptr;
        const live::RecordedStep& step = *recorded.sightingOf(*draw).step;
        if (generator == "own" && !step.arguments.empty()) {
            inquiry.blame(inquiry.definitionOf(step.arguments[0].at), "the generator",
                          "is copied into each worker with its state");
            if (step.op.starts_with("numpy.") && step.kind == live::RecordedStep::Kind::Method)
                inquiry.offer("Seed it from PyTorch's generator",
                              wrapped(step.arguments[0].at,
                                      fmt::format("np.random.{}(torch.randint(2**31, ()).item())",
                                                  step.op.find("RandomState") != std::string::npos ? "RandomState"
                                                                                                   : "default_rng")));
            inquiry.offer("Draw from Python's own generator",
                          step.op.starts_with("random.") ? wrapped(step.arguments[0].at, "random") : Edit());
        } else if (const syntax::Expression* seed = starter ? constantSeedIn(inquiry, starter->defined) : nullptr) {
            inquiry.blame(seed->span, "the seed", "is the same in each worker");
            inquiry.offer("Use each worker's own seed",
                          wrapped(seed->to<syntax::Call>().arguments[0].span, "torch.initial_seed() % 2**32"));
        }
        return;
    }
}

/// A seed that is set in `__getitem__` makes each record draw the same numbers.
void frozenDraws(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const FlowFeed& feed) {
    const Lane& lane = *recorded.laneOf(feed.stage->id);
    const FlowValues draws = facts.freshDrawsOf(*feed.stage);
    const live::RecordedStep* own = draws.empty() ? nullptr : recorded.sightingOf(*draws[0]).step;
    if (feed.purpose != FeedPurpose::Training || !own || own->draws.empty() || lane.records.size() < 2 * fewestAlike)
        return;
    const auto drawsAlike = [&](const live::RecordedRecord* record) {
        return std::ranges::count(record->steps, own->draws, &live::RecordedStep::draws) > 0;
    };
    if (!std::ranges::all_of(lane.records, drawsAlike))
        return;
    warnings
        .add(code::RandomFrozen, *draws[0], fmt::format("{} makes the same choice for every record", nameOf(*draws[0])))
        .helping("Set the seed once, and not for each record");
    Inquiry inquiry(recorded, facts, warnings.found.back(), draws[0]);
    const syntax::FunctionDefinition* method = inquiry.methodOf(lane.dataset, "__getitem__");
    if (const syntax::Expression* seed = method ? constantSeedIn(inquiry, method->span) : nullptr) {
        inquiry.blame(seed->span, "the seed", "is set again for each record");
        inquiry.offer("Draw a seed for each record",
                      wrapped(seed->to<syntax::Call>().arguments[0].span, "torch.randint(2**31, ()).item()"));
    }
}

/// NaN or infinity in a batch, which nothing replaces before the model.
void notFinite(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const FlowFeed& feed) {
    const Lane& lane = *recorded.laneOf(feed.stage->id);
    const FlowValue* component = feed.input ? preparationOf(facts, *feed.input).raw : nullptr;
    const FlowValue* given = feed.input ? nearestForm(*feed.input, OpKind::Component) : nullptr;
    const auto isBad = [](const std::optional<live::Leaf>& leaf) {
        return leaf && leaf->value && leaf->value->hasNonFinite;
    };
    if (!given || component->id > given->id || !lane.pass ||
        std::ranges::none_of(lane.pass->batches, [&](const live::RecordedBatch* batch) {
            const std::vector<live::Leaf> leaves = nestOf(recorded.recording, batch->output).leaves;
            return given->output < std::ssize(leaves) && isBad(leaves[given->output]);
        }))
        return;
    Warning warning = warnings.add(code::NotFinite, *feed.stage,
                                   "The model gets NaN or infinity, so its loss and then its weights become NaN");
    warning.helping("Fill in what is missing, and guard against dividing by zero");
    for (const FlowValue* form : formsBehind(*given))
        if (!form->is(OpKind::Component) && form->step && std::ranges::any_of(recorded.sightingOf(*form).leaves, isBad))
            warning.blaming(form->step, "gives such numbers");
}

void normalisedTwice(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings) {
    const auto normalises = [](const FlowValue* op) { return op && op->step && op->step->is(OpKind::Standardize); };
    for (const FlowValue* op : facts.values(OpKind::Subtract)) {
        const FlowValues earlier = normalises(op) ? preparationOf(facts, *op->data).scalings : FlowValues();
        if (earlier.empty() || !normalises(earlier.back()) || facts.rangeOf(*op->data).least >= 0 ||
            offsetOf(*op).most >= 0)
            continue;
        warnings.add(code::ScaledTwice, *op,
                     fmt::format("The image is normalised already, by {}, and spans {}",
                                 whereIs(facts.flow, earlier.back()->step), facts.rangeOf(*op->data).text()));
        Inquiry inquiry(recorded, facts, warnings.found.back(), op);
        inquiry.offer("Normalise only once", inPlaceOf(recorded, *op));
        inquiry.offer("Normalise only once",
                      unlisted(inquiry, listedAt(inquiry, listAround(recorded, *op), recorded.objectOf(*op))));
    }
}

/// `val.dataset.transform = plain` changes the training part too.
void replacedAugmentation(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings, const FlowFeed& feed) {
    const Lane& lane = *recorded.laneOf(feed.stage->id);
    const auto shares = [&](const Lane& other) {
        return &other != &lane && other.dataset == lane.dataset && other.subset;
    };
    if (feed.purpose != FeedPurpose::Training || !lane.subset || !lane.subset->step->span ||
        std::ranges::none_of(recorded.lanes, shares) || !facts.freshDrawsOf(*feed.stage).empty())
        return;
    Diagnostic unused;
    const Inquiry inquiry(recorded, facts, unused, nullptr);
    const auto augments = [&](const Span& written) {
        const std::string_view text = (inquiry.definitionOf(written) ? inquiry.definitionOf(written) : written).text();
        return text.find("Random") != std::string_view::npos || text.find("Jitter") != std::string_view::npos;
    };
    const Operand* first = passed(*lane.source->step, "transform");
    bool wasAugmented = first && augments(first->span);
    for (const syntax::Statement* statement : inquiry.codeOf(lane.subset->step->span).statements()) {
        const auto* assignment = statement->as<syntax::Assignment>();
        if (!assignment || !assignment->value || !assignment->targets[0]->span.text().ends_with(".dataset.transform"))
            continue;
        if (wasAugmented && !augments(assignment->value->span)) {
            Warning warning = warnings.add(code::ResultUnused, *feed.stage,
                                           "The training images are not augmented, since all parts of a split share "
                                           "one dataset, and so one transform");
            warning.helping("Give the validation part a copy of the dataset");
            Inquiry own(recorded, facts, warnings.found.back(), nullptr);
            own.blame(statement->span, "the assignment", "replaces the training part's transform too");
            const std::string_view target = assignment->targets[0]->span.text();
            own.offer("Give it a copy of the dataset",
                      wrapped(spanIn(statement->span, statement->span.begin, statement->span.begin),
                              fmt::format("{0} = copy.copy({0})\n{1}", target.substr(0, target.rfind('.')),
                                          syntax::leadOf(statement->span))));
            return;
        }
        wasAugmented = augments(assignment->value->span);
    }
}

} // namespace

void checkRecording(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings) {
    for (const Lane& lane : recorded.lanes)
        for (const auto check : {repeatedRecords, repeatedDraws})
            if (lane.pass)
                check(recorded, facts, warnings, lane);
    for (const FlowFeed& feed : recorded.flow.feeds)
        for (const auto check : {frozenDraws, notFinite, replacedAugmentation})
            check(recorded, facts, warnings, feed);
    normalisedTwice(recorded, facts, warnings);
}

} // namespace shapescope::checks
