#include "core/stages/keras/keras_sources.h"

#include "core/base/text.h"
#include "core/trace/interpreter.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/tracer.h"

namespace shapescope::sources {

void doubtStage(Call& call, const Opaque& unknown) {
    const TracedStage* stage = ownStage(call);
    if (!stage)
        throw NeedsOpaque(unknown);
    call.tracer().interpreter().stages().doubt(stage->number, unknown);
}

Value withComponents(Call& call, const Value& dataset, std::vector<TensorType> components) {
    DatasetType type = *dataset.symbol().type().dataset;
    type.element.components = std::move(components);
    type.batchAxes = 1;
    return dataset.symbol().withType(call.stamped(TensorType::of(std::move(type))));
}

Dim batchAxisOf(std::optional<Index> size, const Dim& count) {
    if (!size)
        return Dim::unknown("The batch size is not known", 1);
    if (!count.known())
        return Dim::unknown(fmt::format("The last batch may hold fewer than {}", grouped(*size)), 1, size);
    const Index rest = count.size % *size;
    return rest == 0 ? Dim(*size)
                     : Dim::unknown(fmt::format("The last batch holds {}, not {}", grouped(rest), grouped(*size)), rest,
                                    std::min(*size, count.size));
}

} // namespace shapescope::sources
