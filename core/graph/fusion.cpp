#include "core/graph/fusion.h"

#include "core/base/error.h"
#include "core/graph/elementwise_program.h"
#include "core/graph/function.h"

#include <map>
#include <numeric>

namespace shapescope {
namespace {

constexpr int resultReader = -1;
/// A longer run is cut, so that its tiles stay in the cache.
constexpr std::size_t longestRun = 24;

/// For each slot, the positions of the nodes that read it, and `resultReader` if it is a result.
std::vector<std::vector<int>> readersOf(const Function& function) {
    std::vector<std::vector<int>> readers(function.slotCount);
    for (const int slot : function.results)
        readers[slot].push_back(resultReader);
    for (int position = 0; position < std::ssize(function.nodes); ++position)
        for (const int slot : function.nodes[position].inputs)
            readers[slot].push_back(position);
    return readers;
}

const ElementwiseKernel* elementwiseOf(const Node& node) {
    return node.kernel.target<ElementwiseKernel>();
}

/// False if the two do not broadcast.
bool widenTo(Shape& shape, const Shape& other) {
    while (shape.rank() < other.rank())
        shape = shape.inserted(0, 1);
    for (int axis = 0, own = shape.rank() - other.rank(); axis < other.rank(); ++axis, ++own) {
        if (shape[own] == 1)
            shape[own] = other[axis];
        else if (other[axis] != 1 && other[axis] != shape[own])
            return false;
    }
    return true;
}

/// The selector of a run of elementwise nodes.
struct ElementwiseRun {
    using Operands = std::array<const Tensor*, 2 * longestRun + 1>;

    std::vector<Node> nodes;
    std::vector<int> inputs;
    ElementwiseProgram program;
    DType dtype;

    void operator()(Selection& items, Frame& in) const {
        Shape shape = items.shape();
        Operands operands;
        for (int i = 1; i < in.size(); ++i) {
            operands[i] = &in[i];
            if (!widenTo(shape, in[i].shape()))
                return items.start(oneByOne(items, in));
        }
        if (scalesLargeImage(items, shape, in))
            return items.convertBy(conversion(in.rest(1)));
        const Tensor first = items.takeUncast();
        operands[0] = &first;
        Tensor result = placedOver(first, in.destination(), dtype, shape);
        program.run({operands.data(), inputs.size()}, result);
        items.start(std::move(result));
    }

    /// It can wait for the ops after it, which may keep few of the bytes, and move bytes faster than floats.
    bool scalesLargeImage(const Selection& items, const Shape& shape, const Frame& in) const {
        constexpr Index leastItems = 1 << 14;
        bool hasScalars = true;
        for (int i = 1; i < in.size(); ++i)
            hasScalars &= in[i].rank() == 0;
        return items.holdsUncastBytes() && dtype == DType::Float32 && hasScalars && shape.count() >= leastItems;
    }

    Selection::Conversion conversion(std::vector<Tensor> scalars) const {
        return [this, scalars = std::move(scalars)](const Tensor& bytes, const Tensor* destination) {
            Operands operands{&bytes};
            std::ranges::transform(scalars, operands.begin() + 1, [](const Tensor& scalar) { return &scalar; });
            Tensor result = placed(destination, dtype, bytes.shape());
            program.run({operands.data(), inputs.size()}, result);
            return result;
        };
    }

    /// So that the op that is at fault says why.
    Tensor oneByOne(const Selection& items, Frame& in) const {
        std::map<int, Tensor> slots;
        for (int i = 0; i < in.size(); ++i)
            slots[inputs[i]] = i == 0 ? items.read() : in[i];
        for (Node node : nodes) {
            std::vector<Tensor> operands;
            for (const int slot : std::exchange(node.inputs, {}))
                operands.push_back(slots[slot]);
            slots[node.firstOutput] = evaluated(node, std::move(operands), in.execution())[0];
        }
        return slots[nodes.back().firstOutput];
    }
};

/// The slots that a run reads. The first is the best to take as a selection, or to overwrite.
std::vector<int> inputsOfRun(const std::vector<Node>& run, const std::vector<bool>& isSelected) {
    std::vector<int> inputs;
    std::map<int, int> merits;
    for (const Node& node : run) {
        for (std::size_t i = 0; i < node.inputs.size(); ++i) {
            const int slot = node.inputs[i];
            if (std::ranges::count(run, slot, &Node::firstOutput) + std::ranges::count(inputs, slot) > 0)
                continue;
            inputs.push_back(slot);
            merits[slot] = elementwiseOf(node)->areWhole[i] ? 1 + isSelected[slot] : 0;
        }
    }
    std::ranges::stable_sort(inputs, std::greater(), [&](int slot) { return merits[slot]; });
    return inputs;
}

Node nodeOfRun(std::vector<Node> run, const std::vector<int>& inputs) {
    std::vector<int> values = inputs;
    std::vector<ElementwiseProgram::Instruction> instructions;
    for (const Node& node : run) {
        instructions.push_back({elementwiseOf(node)->op});
        for (const int slot : node.inputs)
            instructions.back().operands.push_back(static_cast<int>(std::ranges::find(values, slot) - values.begin()));
        values.push_back(node.firstOutput);
    }
    const Node& last = run.back();
    const DType dtype = elementwiseOf(last)->dtype;
    Node fused{
        .kind = last.kind, .inputs = inputs, .firstOutput = last.firstOutput, .outputCount = 1, .step = last.step};
    fused.selector =
        ElementwiseRun{std::move(run), inputs, {static_cast<int>(inputs.size()), std::move(instructions)}, dtype};
    return fused;
}

/// Its inputs are those of `crop`, and then what `decoder` reads. It has no output, and writes into the image.
Node fillingNode(const Node& decoder, Node crop) {
    Node filling{.kind = decoder.kind, .inputs = crop.inputs, .step = decoder.step};
    filling.inputNames.resize(crop.inputs.size());
    filling.inputs.push_back(decoder.inputs[0]);
    filling.inputNames.push_back(decoder.inputNames[0]);
    std::iota(crop.inputs.begin(), crop.inputs.end(), 0);
    crop.firstOutput = 0;
    filling.kernel = [fill = decoder.kernel.target<DecodingKernel>()->fill, crop](Frame& in) {
        std::vector<Tensor> slots = in.rest();
        Frame trial(crop, slots.data(), in.execution(), nullptr);
        Selection kept(slots[0]);
        try {
            crop.selector(kept, trial);
        } catch (const Error&) {
            // The crop will fail again, and show the whole image.
        }
        const auto [first, last] = kept.reachIn(slots[0]);
        fill(slots.back(), slots[0], first, last);
    };
    return filling;
}

} // namespace

void fuseElementwise(Function& function) {
    std::vector<Node>& nodes = function.nodes;
    const std::vector<std::vector<int>> readers = readersOf(function);
    // For each elementwise node, the last node of its run, which stands for all of it.
    std::vector<int> ends(nodes.size(), -1);
    std::vector<std::size_t> lengths(nodes.size());
    for (int position = static_cast<int>(nodes.size()) - 1; position >= 0; --position) {
        const ElementwiseKernel* kernel = elementwiseOf(nodes[position]);
        if (!kernel)
            continue;
        const std::vector<int>& own = readers[nodes[position].firstOutput];
        const auto endOf = [&](int reader) { return reader == resultReader ? -1 : ends[reader]; };
        const int end = own.empty() ? -1 : endOf(own[0]);
        const bool joins = end >= 0 && std::ranges::count(own, end, endOf) == std::ssize(own) &&
                           elementwiseOf(nodes[end])->sizes == kernel->sizes && lengths[end] < longestRun;
        ends[position] = joins ? end : position;
        ++lengths[ends[position]];
    }
    std::vector<Node> fused;
    std::map<int, std::vector<Node>> runs;
    std::vector<bool> isSelected(function.slotCount);
    for (int position = 0; position < std::ssize(nodes); ++position) {
        Node& node = nodes[position];
        if (node.selector)
            isSelected[node.firstOutput] = true;
        (ends[position] < 0 ? fused : runs[ends[position]]).push_back(std::move(node));
        if (ends[position] == position) {
            const std::vector<int> inputs = inputsOfRun(runs[position], isSelected);
            fused.push_back(nodeOfRun(std::move(runs[position]), inputs));
        }
    }
    nodes = std::move(fused);
}

void fuseDecoding(Function& function) {
    std::vector<Node>& nodes = function.nodes;
    std::vector<std::vector<int>> readers = readersOf(function);
    std::map<int, Node, std::greater<>> fillings;
    for (Node& node : nodes) {
        const auto* decoding = node.kernel.target<DecodingKernel>();
        if (!decoding)
            continue;
        std::vector<int>& own = readers[node.firstOutput];
        std::erase_if(own, [&](int reader) { return reader != resultReader && nodes[reader].kind == OpKind::ShapeOf; });
        if (own.size() != 1 || own[0] == resultReader)
            continue;
        const Node& crop = nodes[own[0]];
        if (!crop.selector || (crop.kind != OpKind::Crop && crop.kind != OpKind::Slice) ||
            crop.inputs[0] != node.firstOutput)
            continue;
        fillings.emplace(own[0], fillingNode(node, crop));
        node.kernel = [open = decoding->open](Frame& in) { in.set(0, open(in)); };
    }
    for (auto& [position, filling] : fillings)
        nodes.insert(nodes.begin() + position, std::move(filling));
}

void fuseSelectors(Function& function) {
    const std::vector<std::vector<int>> readers = readersOf(function);
    std::vector<Node*> selecting(function.slotCount);
    for (Node& node : function.nodes) {
        if (!node.selector)
            continue;
        selecting[node.firstOutput] = &node;
        Node* before = selecting[node.inputs[0]];
        if (!before || readers[node.inputs[0]].size() > 1)
            continue;
        if (before->selection < 0)
            before->selection = function.selectionCount++;
        node.selection = before->selection;
        before->closesSelection = node.opensSelection = false;
    }
}

} // namespace shapescope
