#pragma once

#include "core/ops/common/dtypes.h"

namespace shapescope {

/// `function` of each item of `x`, which holds T. It writes into `destination`, or over `x`, if it can.
template <typename T, typename Function>
Tensor elementwise(const Tensor& x, Function function, const Tensor* destination = nullptr) {
    using Result = std::conditional_t<std::is_same_v<decltype(function(T{})), bool>, bool, T>;
    const T* in = x.data<T>();
    Tensor result = placedOver(x, destination, dtypeFor<Result>(), x.shape());
    auto* out = result.mutableData<Result>();
    for (Index i = 0, count = x.size(); i < count; ++i)
        out[i] = static_cast<Result>(function(in[i]));
    return result;
}

/// A kernel from a generic function of one float or double.
template <typename Function>
Kernel onFloats(Function function) {
    return [function](Frame& in) {
        return visitFloating(in[0].dtype(),
                             [&]<typename T>(T) { return elementwise<T>(in.take(0), function, in.destination()); });
    };
}

/// A kernel from a function that takes integers too.
template <typename Function>
Kernel onNumbers(Function function) {
    return [function](Frame& in) {
        const DType dtype = in[0].dtype();
        return castTo(visitWide(wideOf(dtype),
                                [&]<typename T>(T) {
                                    return elementwise<T>(castTo(in.take(0), wideOf(dtype)), function,
                                                          in.destination());
                                }),
                      dtype);
    };
}

} // namespace shapescope
