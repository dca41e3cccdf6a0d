#include "core/simd/kernels.h"

#include "core/base/vectorised.h"

#include <algorithm>
#include <cmath>
#include <numbers>

// Only Highway's headers are used. Its library, which would choose the target, takes 5 ms to load.
#define HWY_IS_DEBUG_BUILD 0
#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#else
#define HWY_COMPILE_ONLY_STATIC
#endif

// This includes the file again for each target, and the headers after it are read each time.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace shapescope::simd::HWY_NAMESPACE {

using namespace hwy::HWY_NAMESPACE;
constexpr ScalableTag<float> floats;
constexpr RebindToSigned<ScalableTag<float>> integers;
using Floats = Vec<ScalableTag<float>>;

#include "core/simd/arithmetic.inc"
#include "core/simd/drawing.inc"
#include "core/simd/products.inc"
#include "core/simd/sampling.inc"

constexpr Kernels all{MaxLanes(floats), compute, fromBytes, toBytes, drawWords, drawUnits, makeNormal, sample, blendBytes,
                      multiply};

} // namespace shapescope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// clang-format on

#if HWY_ONCE
namespace shapescope::simd {

std::vector<Kernels> supportedKernels() {
    std::vector<Kernels> supported;
#if HWY_TARGETS & HWY_AVX3
    if (hasAvx512())
        supported.push_back(N_AVX3::all);
#endif
#if HWY_TARGETS & HWY_AVX2
    if (hasAvx2())
        supported.push_back(N_AVX2::all);
#endif
    supported.push_back(HWY_STATIC_DISPATCH(all));
    return supported;
}

} // namespace shapescope::simd
#endif
