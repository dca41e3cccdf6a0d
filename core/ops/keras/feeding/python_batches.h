#pragma once

#include "core/trace/call.h"

namespace shapescope::keras {

/// What a look at the start of a generator, or of a subclass of PyDataset, has shown.
struct PythonBatches : PythonObject {
    std::string typeName() const override { return "PythonBatches"; }

    /// The first few, as they were when they were given. Parts of them may be Opaques.
    Values first;
    /// Where the first is yielded or returned.
    Span place;
    Cardinality count;
    /// Why they are not all as they would be, or why there is none.
    std::optional<Value> doubt;
    /// A function whose call gives all the batches anew; None if there is none.
    Value restart;
    /// Kept, so that no other object takes its identity.
    Value source;
};

/// It is a generator or another iterator, or an instance with `__getitem__` or `__next__`.
bool givesBatches(const Value& value);
/// Runs its code, unless that has been done before.
const PythonBatches& peekAt(Call& call, const Value& source);

} // namespace shapescope::keras
