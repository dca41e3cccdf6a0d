#include "core/engine/wrappers.h"
#include "core/stages/common_type.h"
#include "core/stages/support.h"
#include "core/trace/convert.h"
#include "core/trace/tracer.h"

// The stages that read their inputs side by side, or one after the other.

namespace shapescope {
namespace {

using enum StageInfo::Group;

/// `structure` with each leaf replaced by the next of `inner`.
Structure grafted(Structure structure, const Structure*& inner) {
    if (structure.kind == Structure::Kind::Leaf)
        return *inner++;
    for (Structure& item : structure.items)
        item = grafted(std::move(item), inner);
    return structure;
}

/// Two inputs may pass on the same unknown size, yet be at different elements.
void separateUnknownSizes(ElementType& element) {
    std::map<OriginPtr, OriginPtr> copies;
    for (TensorType& component : element.components)
        for (Dim& dim : component.shape.dims())
            if (!dim.known() && dim.origin)
                dim.origin = copies.try_emplace(dim.origin, std::make_shared<Origin>(*dim.origin)).first->second;
}

Index shorter(Index first, Index second) {
    if (first == Cardinality::unknown || second == Cardinality::unknown)
        return Cardinality::unknown;
    return first < 0 || second < 0 ? std::max(first, second) : std::min(first, second);
}

bool nextOfAll(std::vector<Cursor>& inputs, Element& element, std::size_t wanted) {
    std::vector<Lineage> lineages;
    for (Cursor& input : inputs) {
        Element part;
        if (!input.next(part, wanted))
            return element.failure != nullptr;
        if (!element.failure)
            element.failure = std::move(part.failure);
        std::ranges::move(part.components, std::back_inserter(element.components));
        lineages.push_back(std::move(part.lineage));
    }
    element.lineage = joinedLineage(std::move(lineages), false);
    return true;
}

Value zip(Call& call) {
    const Values& listed = call["args"].items();
    if (listed.empty() != call.has("datasets"))
        throw Error(code::WrongArguments, "zip needs its datasets once, either as arguments or as datasets");
    const char* parameter = listed.empty() ? "datasets" : "args";
    const Value nest = listed.size() == 1 ? listed[0] : call[parameter];
    if (TracedStage* stage = ownStage(call))
        stage->arguments[0] = {"datasets", nest, stage->arguments[0].span};
    const Flattened flat = flatten(nest, Lists::AreLeaves);
    if (flat.leaves.empty())
        throw Error(code::NotADataset, "zip needs at least one dataset").blaming(structureOf(parameter));

    DatasetType type{{}, Cardinality::exactly(Cardinality::infinite), 0, Shape::maxRank};
    std::vector<Symbol> inputs;
    std::vector<Structure> structures;
    for (const Value& leaf : flat.leaves) {
        if (!leaf.isDataset())
            throw Error(code::NotADataset, "zip needs datasets, but gets {}", leaf.description())
                .helping(leaf.is(Value::Kind::List) ? "Write a tuple in place of the list" : "")
                .blaming(structureOf(parameter));
        DatasetType part = *inputs.emplace_back(leaf.symbol()).type().dataset;
        if (inputs.size() > 1)
            separateUnknownSizes(part.element);
        structures.push_back(part.element.structure);
        std::ranges::move(part.element.components, std::back_inserter(type.element.components));
        type.cardinality = {shorter(type.cardinality.declared, part.cardinality.declared),
                            shorter(type.cardinality.expected, part.cardinality.expected)};
        type.batchAxes = std::min(type.batchAxes, part.batchAxes);
    }
    const Structure* next = structures.data();
    type.element.structure = grafted(flat.structure, next);
    return emitDataset(call, inputs, type, [step = call.step()](Frame& in) {
        return datasetOf([sources = datasetsIn(in.rest()), step](Run& run) {
            return iteratorOf(run, step,
                              [cursors = cursorsOver(run, sources)](Element& element, std::size_t wanted) mutable {
                                  return nextOfAll(cursors, element, wanted);
                              });
        });
    });
}

Value enumerate(Call& call) {
    StageInput input(call);
    input.type.element = ElementType::tuple({ElementType::single({DType::Int64, {}}), input.type.element});
    input.type.batchAxes = 0;
    return emitDataset(call, {input.symbol, countArgument(call, "start")}, input.type, [step = call.step()](Frame& in) {
        return datasetOf([source = datasetIn(in[0]), start = checkedCount(in[1], "start", INT64_MIN), step](Run& run) {
            return iteratorOf(
                run, step,
                [cursor = Cursor(source->iterate(run)), next = start](Element& element, std::size_t wanted) mutable {
                    if (next == INT64_MAX || !cursor.next(element, wanted))
                        return false;
                    element.components.insert(element.components.begin(), Tensor::scalar(next++));
                    return true;
                });
        });
    });
}

Value concatenate(Call& call) {
    StageInput input(call);
    const Symbol other = datasetArgument(call, "dataset");
    const DatasetType& tail = *other.type().dataset;
    const auto total = [](Index first, Index second) {
        Index sum = 0;
        if (first == Cardinality::infinite || second == Cardinality::infinite)
            return Cardinality::infinite;
        return first < 0 || second < 0 || __builtin_add_overflow(first, second, &sum) ? Cardinality::unknown : sum;
    };
    input.type.element = commonType(input.type.element, tail.element, "self", "dataset");
    input.type.cardinality = {total(input.type.cardinality.declared, tail.cardinality.declared),
                              total(input.type.cardinality.expected, tail.cardinality.expected)};
    return emitDataset(call, {input.symbol, other}, input.type, [](Frame& in) {
        return datasetOf([first = datasetIn(in[0]), second = datasetIn(in[1])](Run& run) {
            return chunkIteratorOf([&run, second, current = asBranch(run, *first, 0),
                                    isLast = false](Chunk& out, std::size_t wanted) mutable {
                const std::size_t before = out.size();
                current->pull(out, wanted);
                if (out.size() > before || std::exchange(isLast, true))
                    return;
                current = asBranch(run, *second, 1);
                current->pull(out, wanted);
            });
        });
    });
}

} // namespace

void registerCombining(Registry& registry) {
    addStage(registry, OpKind::Zip,
             {"zip",
              "Zip",
              Combine,
              "*args, datasets=None, name=None",
              "Pairs the elements of several datasets by position, and ends with the shortest.",
              {{"datasets", Field::Kind::Inputs, "The datasets, as a tuple or by name."}}},
             zip);
    addStage(registry, OpKind::Concatenate,
             {"concatenate",
              "Concatenate",
              Combine,
              "self, dataset, name=None",
              "Gives all elements of one dataset, and then those of another.",
              {{"dataset", Field::Kind::Input, "The dataset that follows. It has the same structure and dtypes."}}},
             concatenate);
    addStage(registry, OpKind::Enumerate,
             {"enumerate",
              "Enumerate",
              Transform,
              "self, start=0, name=None",
              "Pairs each element with its position.",
              {{"start", Field::Kind::Integer, "The number of the first element."}}},
             enumerate);
}

} // namespace shapescope
