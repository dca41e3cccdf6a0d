#include "core/inspect/report.h"

#include <algorithm>

namespace shapescope {

const LayerReport* LayerReport::find(int layer) const {
    if (number == layer)
        return this;
    for (const LayerReport& inner : layers)
        if (const LayerReport* found = inner.find(layer))
            return found;
    return nullptr;
}

int Report::count(Severity severity) const {
    return static_cast<int>(std::ranges::count(diagnostics, severity, &Diagnostic::severity));
}

const StageReport* Report::stage(int number) const {
    return number >= 1 && number <= std::ssize(stages) ? &stages[number - 1] : nullptr;
}

const DatasetSpec* Report::typeOf(int number) const {
    const StageReport* found = stage(number);
    return found && found->type ? &*found->type : nullptr;
}

bool Report::canRun(int number) const {
    return stage(number) && stage(number)->canRun;
}

const ModelReport* Report::model(int number) const {
    const auto found = std::ranges::find(models, number, &ModelReport::number);
    return found == models.end() ? nullptr : &*found;
}

bool Report::feedsModel(int stage) const {
    return std::ranges::any_of(models, [&](const ModelReport& model) {
        return stage == 0 ? !model.feeds.empty() : std::ranges::count(model.feeds, stage, &FeedReport::stage) > 0;
    });
}

int Report::inputOf(int number) const {
    const StageReport* found = stage(number);
    return found && !found->inputs.empty() ? std::max(found->inputs.front(), 0) : 0;
}

} // namespace shapescope
