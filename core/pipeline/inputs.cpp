#include "core/pipeline/inputs.h"

#include "core/pipeline/library.h"

namespace shapescope {

bool isSource(const Stage& stage) {
    const Op* record = library().findStage(stage.op);
    return record && record->stage->group == StageInfo::Group::Source;
}

std::vector<int> inputsOf(const Pipeline& pipeline, int position) {
    const Stage& stage = pipeline.stages.at(position);
    if (stage.inputs.ids.empty())
        return position == 0 || isSource(stage) ? std::vector<int>{} : std::vector<int>{position - 1};
    std::vector<int> inputs;
    for (const std::string& id : stage.inputs.ids) {
        int input = position - 1;
        while (input >= 0 && pipeline.stages[input].id != id)
            --input;
        inputs.push_back(input);
    }
    return inputs;
}

} // namespace shapescope
