#include "core/trace/numbering.h"

namespace shapescope {

Symbol numbered(const Symbol& numbers, const Symbol& keys, Numbering numbering) {
    for (Symbol* held : {&numbering.words, &numbering.numbers})
        if (*held && !held->isEager() && held->computed())
            *held = Symbol::of(*held->computed());
    if (keys.dtype() != DType::String || !isInteger(numbers.dtype()) || !numbering.words.isEager() ||
        (numbering.numbers && !numbering.numbers.isEager()))
        return numbers;
    numbering.graph = keys.data().graph;
    numbering.slot = keys.data().slot;
    TensorType type = numbers.type();
    type.meaning = std::make_shared<Meaning>(Meaning{.numbering = std::make_shared<Numbering>(std::move(numbering))});
    numbers.refine(std::move(type));
    return numbers;
}

} // namespace shapescope
