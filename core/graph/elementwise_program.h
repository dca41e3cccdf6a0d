#pragma once

#include "core/simd/kernels.h"
#include "core/tensor/tensor.h"

namespace shapescope {

/// Elementwise ops on floats and bools, which run one after another on a tile of items while that is in the cache.
class ElementwiseProgram {
public:
    struct Instruction {
        simd::Op op;
        /// Values are numbered through: first the inputs, then the result of each instruction.
        std::vector<int> operands;
    };

    /// The last instruction gives the result.
    ElementwiseProgram(int inputCount, std::vector<Instruction> instructions);

    /// Each input is float32, uint8 or bool, and broadcasts to `result`, which is float32 or bool and may be one of
    /// them.
    void run(std::span<const Tensor* const> inputs, Tensor& result) const;

private:
    int m_inputCount;
    std::vector<Instruction> m_instructions;
    /// For each value, the tile that holds it.
    std::vector<int> m_tiles;
    int m_tileCount;
};

} // namespace shapescope
