// Reading an image between its pixels. A part of kernels.cpp, which reads it once for each target.

using Integers = Vec<decltype(integers)>;

HWY_INLINE Floats wrapped(Floats at, float period) {
    return Sub(at, Mul(Floor(Div(at, Set(floats, period))), Set(floats, period)));
}

/// The row or column that stands in for one that may lie outside; -1 for the constant.
HWY_INLINE Integers inside(Floats at, std::int32_t count, Fill fill) {
    const auto size = static_cast<float>(count);
    const auto isInside = And(Ge(at, Zero(floats)), Lt(at, Set(floats, size)));
    if (AllTrue(floats, isInside))
        return ConvertTo(integers, at);
    if (fill == Fill::Constant)
        return ConvertTo(integers, IfThenElse(isInside, at, Set(floats, -1)));
    if (fill == Fill::Wrap) {
        at = wrapped(at, size);
    } else if (fill != Fill::Nearest) {
        // Reflecting repeats the pixel at the edge, and mirroring does not.
        const float repeats = fill == Fill::Reflect ? 1 : 0, period = std::max(2 * (size - 1 + repeats), 1.0F);
        at = wrapped(at, period);
        at = Min(at, Sub(Set(floats, period - repeats), at));
    }
    return Min(Max(ConvertTo(integers, at), Zero(integers)), Set(integers, count - 1));
}

HWY_INLINE Integers offsetOf(const Raster& image, Integers row, Integers column) {
    const Integers pixel = Add(Mul(row, Set(integers, image.width)), column);
    return Mul(IfThenElse(Lt(Or(row, column), Zero(integers)), Set(integers, image.height * image.width), pixel),
               Set(integers, image.channels));
}

/// The four pixels around each of some places, and their weights.
struct Corners {
    static constexpr std::size_t capacity = 8 * lanes;

    HWY_ALIGN std::int32_t offsets[4][capacity];
    HWY_ALIGN float weights[4][capacity];
};

HWY_INLINE void findNearest(Corners& corners, std::size_t at, const Raster& image, Floats y, Floats x) {
    const Floats half = Set(floats, 0.5F);
    const Integers row = inside(CopySign(Floor(Add(Abs(y), half)), y), image.height, image.fill);
    const Integers column = inside(CopySign(Floor(Add(Abs(x), half)), x), image.width, image.fill);
    Store(offsetOf(image, row, column), integers, corners.offsets[0] + at);
}

HWY_INLINE void findAround(Corners& corners, std::size_t at, const Raster& image, Floats y, Floats x) {
    const Floats one = Set(floats, 1), top = Floor(y), left = Floor(x), down = Sub(y, top), across = Sub(x, left);
    const Integers rows[] = {inside(top, image.height, image.fill), inside(Add(top, one), image.height, image.fill)};
    const Integers columns[] = {inside(left, image.width, image.fill), inside(Add(left, one), image.width, image.fill)};
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
        Store(offsetOf(image, rows[i / 2], columns[i % 2]), integers, corners.offsets[i] + at);
        Store(Mul(i / 2 ? down : Sub(one, down), i % 2 ? across : Sub(one, across)), floats, corners.weights[i] + at);
    }
}

/// What spills over into the next pixel is overwritten: by that pixel, or by the turn of its first channels.
HWY_INLINE void blendCorners(float* out, const Raster& image, const Corners& corners, std::size_t count) {
    const CappedTag<float, Raster::spill + 1> group;
    const auto step = static_cast<std::ptrdiff_t>(Lanes(group));
    for (std::ptrdiff_t first = (image.channels - 1) / step * step; first >= 0; first -= step) {
        const float* items = image.items + first;
        float* next = out + first;
        for (std::size_t at = 0; at < count; ++at, next += image.channels) {
            auto sum = LoadU(group, items + corners.offsets[0][at]);
            if (!image.isNearest) {
                sum = Mul(sum, Set(group, corners.weights[0][at]));
#pragma GCC unroll 3
                for (int i = 1; i < 4; ++i)
                    sum =
                        Add(sum, Mul(LoadU(group, items + corners.offsets[i][at]), Set(group, corners.weights[i][at])));
            }
            StoreU(sum, group, next);
        }
    }
}

void sample(float* out, const Raster& source, const float* ys, const float* xs, std::size_t count) {
    const Raster image = source;
    Corners corners;
    for (std::size_t first = 0; first < count; first += Corners::capacity) {
        const std::size_t length = std::min(count - first, Corners::capacity);
        for (std::size_t at = 0; at < length; at += Lanes(floats)) {
            const Floats y = LoadU(floats, ys + first + at), x = LoadU(floats, xs + first + at);
            image.isNearest ? findNearest(corners, at, image, y, x) : findAround(corners, at, image, y, x);
        }
        blendCorners(out + first * image.channels, image, corners, length);
    }
}

HWY_INLINE Floats byteAmong(Vec<decltype(words)> window, const std::int32_t* places) {
    const auto place = BitCast(words, LoadU(integers, places));
    const auto word = TableLookupLanes(window, IndicesFromVec(words, ShiftRight<2>(place)));
    const auto byte = And(Shr(word, ShiftLeft<3>(And(place, Set(words, 3)))), Set(words, 255));
    return ConvertTo(floats, BitCast(integers, byte));
}

void blendBytes(float* out, const std::uint8_t* row, const ByteBlends& blends, std::size_t count) {
    const auto [windows, lower, upper, shares] = blends;
    for (std::size_t at = 0; at < count; at += Lanes(floats)) {
        // GCC would copy bytes into a vector by halves, through memory, and the loop would take three times as long.
        const auto window = LoadU(words, reinterpret_cast<const std::uint32_t*>(row + windows[at / Lanes(floats)]));
        const Floats left = byteAmong(window, lower + at), right = byteAmong(window, upper + at);
        StoreU(Add(left, Mul(Sub(right, left), LoadU(floats, shares + at))), floats, out + at);
    }
}
