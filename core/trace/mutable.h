#pragma once

#include "core/trace/value.h"

namespace shapescope {

class Tracer;

/// An object of a library whose contents change in place, under all its names: an array, a variable, a random
/// generator.
class Mutable {
public:
    virtual ~Mutable() = default;

    /// Something that was not followed may have changed it, and whatever shares its memory. Dtypes and shapes stay.
    /// A run that needs the values fails as unsupported, at the place of `cause`.
    virtual void invalidate(Tracer& tracer, const Opaque& cause) = 0;
};

/// What a Value holds for an array or a variable. Ops only ever see snapshots, which no later change reaches.
class MutableTensor : public Mutable {
public:
    /// The reference lasts until the next change.
    virtual const Symbol& snapshot() = 0;
};

/// The kernel of an unknownTensor.
struct UnknownValues {
    Opaque cause;

    void operator()(Frame& frame) const;
};

/// A tensor of which only the type is known, because of `cause`.
Symbol unknownTensor(Tracer& tracer, TensorType type, const Opaque& cause);
/// It lies in a traced function, which nothing that outlives the function may refer to.
bool isLocalToFunction(const Symbol& symbol);

} // namespace shapescope
