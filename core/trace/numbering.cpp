#include "core/trace/numbering.h"

namespace shapescope {

Symbol numbered(const Symbol& numbers, const Symbol& keys, Numbering numbering) {
    if (keys.dtype() != DType::String || !isInteger(numbers.dtype()))
        return numbers;
    for (const auto& [held, pending] : {std::pair(&numbering.words, &numbering.pendingWords),
                                        std::pair(&numbering.numbers, &numbering.pendingNumbers)}) {
        if (!*held || held->isEager())
            continue;
        if (!held->computed())
            *pending = {held->data().graph, held->data().slot};
        *held = held->computed() ? Symbol::of(*held->computed()) : Symbol();
    }
    numbering.graph = keys.data().graph;
    numbering.slot = keys.data().slot;
    TensorType type = numbers.type();
    type.meaning = std::make_shared<Meaning>(Meaning{.numbering = std::make_shared<Numbering>(std::move(numbering))});
    numbers.refine(std::move(type));
    return numbers;
}

} // namespace shapescope
