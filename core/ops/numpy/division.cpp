#include "core/ops/math/broadcast.h"
#include "core/ops/numpy/numpy_ops.h"

#include <cmath>

// `//` and `%` on floats. NumPy takes the quotient from the exact remainder, so that 1 // 0.1 is 9 and not
// TensorFlow's 10.

namespace shapescope::numpy {
namespace {

template <typename T>
T flooredRemainder(T x, T y) {
    const T rest = std::fmod(x, y);
    if (rest == 0)
        return std::copysign(T{0}, y);
    return (rest < 0) != (y < 0) ? rest + y : rest;
}

template <typename T>
T flooredQuotient(T x, T y) {
    if (y == 0)
        return x / y;
    const T rest = std::fmod(x, y);
    const T quotient = (x - rest) / y - (rest != 0 && (rest < 0) != (y < 0) ? 1 : 0);
    const T below = std::floor(quotient);
    return quotient == 0 ? std::copysign(T{0}, x / y) : quotient - below > T{0.5} ? below + 1 : below;
}

template <typename T, T (*Divide)(T, T)>
void divideEach(const char* x, Index xStep, const char* y, Index yStep, char* out, Index count) {
    for (Index i = 0; i < count; ++i)
        reinterpret_cast<T*>(out)[i] =
            Divide(reinterpret_cast<const T*>(x)[i * xStep], reinterpret_cast<const T*>(y)[i * yStep]);
}

template <typename T>
PairLoop divisionLoop(bool givesRemainder) {
    return givesRemainder ? divideEach<T, flooredRemainder<T>> : divideEach<T, flooredQuotient<T>>;
}

} // namespace

Kernel floorDivisionKernel(const Call& call, DType dtype, bool givesRemainder) {
    const DType working = computedAs(dtype);
    const PairLoop loop =
        working == DType::Float64 ? divisionLoop<double>(givesRemainder) : divisionLoop<float>(givesRemainder);
    return [loop, working, broadcasting = Broadcasting{call.title()}](Frame& in) {
        Tensor result = Tensor::allocate(working, broadcasting.shape(in[0].shape(), in[1].shape()));
        forEachPair(loop, castTo(in[0], working), castTo(in[1], working), result);
        return result;
    };
}

} // namespace shapescope::numpy
