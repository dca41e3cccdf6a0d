#pragma once

#include "core/graph/frame.h"
#include "core/simd/kernels.h"

// Rewriting a compiled function so that it gives the same results and faults with less work.

namespace shapescope {

class Function;

/// The kernel of an op that an ElementwiseProgram can compute too.
struct ElementwiseKernel {
    simd::Op op;
    /// Of the result. Ops are fused only if they are known to have the same sizes.
    DType dtype;
    Shape sizes;
    /// For each input, whether it has those sizes too.
    std::vector<bool> areWhole;
    Kernel alone;

    void operator()(Frame& in) const { in.set(0, alone(in)); }
};

/// The kernel of an op that decodes an image from its one input, and can leave out what a crop would drop.
struct DecodingKernel {
    Kernel whole;
    /// The pixels may be left unset.
    Kernel open;
    /// Sets at least those of them in the box whose corners hold these two items.
    std::function<void(const Tensor& contents, Tensor& image, Index first, Index last)> fill;

    void operator()(Frame& in) const { in.set(0, whole(in)); }
};

/// Makes one selector of each run of elementwise ops whose intermediate values nothing else reads.
void fuseElementwise(Function& function);
/// Where nothing but a crop reads the pixels of a decoded image, decodes them once the crop is known.
void fuseDecoding(Function& function);
/// Joins each selector to the selector before it, where nothing else reads what lies between them.
void fuseSelectors(Function& function);

} // namespace shapescope
