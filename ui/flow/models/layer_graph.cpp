#include "ui/flow/models/layer_graph.h"

#include <algorithm>
#include <functional>
#include <map>

namespace shapescope::ui {
namespace {

/// By position in `model.layers`.
std::vector<std::vector<int>> listedInputs(const LayerReport& model) {
    std::map<int, int> positions;
    for (int i = 0; i < std::ssize(model.layers); ++i)
        positions.emplace(model.layers[i].number, i);
    std::vector<std::vector<int>> inputs(model.layers.size());
    for (int i = 0; i < std::ssize(model.layers); ++i) {
        // A Sequential may hold one layer twice, or one that is not followed and has no number.
        if (model.className == "Sequential" && i > 0)
            inputs[i] = {i - 1};
        else if (model.className != "Sequential")
            for (const int number : model.layers[i].inputs)
                if (positions.contains(number))
                    inputs[i].push_back(positions[number]);
    }
    return inputs;
}

} // namespace

bool isReached(const LayerReport& layer) {
    return !layer.arguments.empty() || !layer.outputs.empty() || layer.hasFailed;
}

LayerGraph LayerGraph::of(const LayerReport& model) {
    const std::vector<std::vector<int>> listed = listedInputs(model);
    std::vector<bool> isRead(listed.size()), isMet(listed.size());
    for (const std::vector<int>& inputs : listed)
        for (const int input : inputs)
            isRead[input] = true;
    LayerGraph graph;
    std::vector<int> positions(listed.size(), -1);
    const std::function<void(int)> place = [&](int layer) {
        if (isMet[layer])
            return;
        isMet[layer] = true;
        std::vector<int> inputs;
        for (const int input : listed[layer]) {
            place(input);
            if (positions[input] >= 0)
                inputs.push_back(positions[input]);
        }
        positions[layer] = graph.size();
        graph.layers.push_back(&model.layers[layer]);
        graph.inputs.push_back(std::move(inputs));
    };
    for (int i = 0; i < std::ssize(listed); ++i)
        if (!isRead[i] && isReached(model.layers[i]))
            place(i);
    for (int i = 0; i < std::ssize(listed); ++i)
        place(i);
    graph.lastReaders.assign(listed.size(), graph.size());
    for (int reader = 0; reader < graph.size(); ++reader)
        for (const int input : graph.inputs[reader])
            graph.lastReaders[input] = reader;
    return graph;
}

} // namespace shapescope::ui
