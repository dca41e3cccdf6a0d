#include "core/ops/math/broadcast.h"

#include "core/ops/array/strided.h"

namespace shapescope {
namespace {

/// Rows shorter than this are lengthened by repeating the operand that they share.
constexpr Index shortestRow = 32;
constexpr Index mostRepeats = 256;
/// Up to this size, other short rows are avoided by copying an operand out to the whole shape.
constexpr Index mostSpreadItems = Index{1} << 22;

Index sizeFromEnd(const Shape& shape, int back) {
    return back > shape.rank() ? 1 : shape[shape.rank() - back];
}

Error mismatch(const Broadcasting& op, const StaticShape& x, const StaticShape& y, int back) {
    return Error(code::BroadcastMismatch, "{} cannot combine the shapes {} and {}: {} does not match {}", op.title,
                 x.text(), y.text(), x[-back].size, y[-back].size)
        .helping("Shapes are lined up from the last axis, and each pair of sizes must be equal or hold a 1")
        .blaming(axisOf(op.second, y.rank() - back))
        .blaming(axisOf(op.first, x.rank() - back));
}

Dim combined(const Dim& x, const Dim& y) {
    const bool keepsX = x.size > 1 || y.is(1) || x.sameAs(y) || (!x.known() && y.size <= 0);
    return keepsX ? x : y;
}

/// Neighbouring axes of the result along which each operand either advances or repeats; the innermost comes first.
struct Stretch {
    Index size = 1;
    Index xStep = 1;
    Index yStep = 1;
};

} // namespace

int clashingAxis(const Shape& x, const Shape& y) {
    for (int back = 1; back <= std::min(x.rank(), y.rank()); ++back) {
        const Index a = sizeFromEnd(x, back), b = sizeFromEnd(y, back);
        if (a != b && a != 1 && b != 1 && a >= 0 && b >= 0)
            return back;
    }
    return 0;
}

StaticShape Broadcasting::shape(const StaticShape& x, const StaticShape& y) const {
    if (!x.hasRank() || !y.hasRank())
        return x.hasRank() ? y : x;
    if (const int back = clashingAxis(x.sizes(), y.sizes()))
        throw mismatch(*this, x, y, back);
    StaticShape result = y.rank() > x.rank() ? y : x;
    for (int back = 1; back <= std::min(x.rank(), y.rank()); ++back)
        result.dims()[result.rank() - back] = combined(x[-back], y[-back]);
    return result;
}

Shape Broadcasting::shape(const Shape& x, const Shape& y) const {
    if (const int back = clashingAxis(x, y))
        throw mismatch(*this, x, y, back);
    Shape result = y.rank() > x.rank() ? y : x;
    for (int back = 1; back <= std::min(x.rank(), y.rank()); ++back)
        result[result.rank() - back] = sizeFromEnd(sizeFromEnd(x, back) == 1 ? y : x, back);
    return result;
}

void forEachPair(PairLoop loop, const Tensor& x, const Tensor& y, Tensor& result) {
    const Index total = result.size();
    if (total == 0)
        return;
    std::array<Stretch, Shape::maxRank> stretches;
    int count = 0;
    Index xCount = 1, yCount = 1;
    for (int back = 1; back <= result.rank(); ++back) {
        const Index size = sizeFromEnd(result.shape(), back);
        if (size == 1)
            continue;
        const Index xSize = sizeFromEnd(x.shape(), back), ySize = sizeFromEnd(y.shape(), back);
        const Stretch next{size, xSize == 1 ? 0 : xCount, ySize == 1 ? 0 : yCount};
        if (count > 0 && !stretches[count - 1].xStep == !next.xStep && !stretches[count - 1].yStep == !next.yStep)
            stretches[count - 1].size *= size;
        else
            stretches[count++] = next;
        xCount *= xSize;
        yCount *= ySize;
    }

    const auto inSize = static_cast<Index>(itemSize(x.dtype())), outSize = static_cast<Index>(itemSize(result.dtype()));
    const Stretch row = stretches[0];
    char* out = result.mutableData<char>();
    if (count == 2 && row.size < shortestRow && row.xStep && row.yStep && !stretches[1].yStep &&
        stretches[1].size > shortestRow) {
        Tensor repeated = Tensor::allocate(y.dtype(), {std::min(stretches[1].size, mostRepeats) * row.size});
        copyItems(repeated, 0, y, 0, row.size);
        for (Index done = row.size; done < repeated.size(); done *= 2)
            copyItems(repeated, done, repeated, 0, std::min(done, repeated.size() - done));
        for (Index at = 0, length = repeated.size(); at < total; at += length)
            loop(x.data<char>() + at * inSize, 1, repeated.data<char>(), 1, out + at * outSize,
                 std::min(length, total - at));
        return;
    }
    if (row.size < shortestRow && total > shortestRow * row.size && total <= mostSpreadItems)
        return loop(array::broadcast(x, result.shape()).data<char>(), 1,
                    array::broadcast(y, result.shape()).data<char>(), 1, out, total);
    std::array<Index, Shape::maxRank> position{};
    for (Index at = 0, xAt = 0, yAt = 0; at < total; at += row.size) {
        loop(x.data<char>() + xAt * inSize, row.xStep, y.data<char>() + yAt * inSize, row.yStep, out + at * outSize,
             row.size);
        for (int i = 1; i < count; ++i) {
            const bool wraps = ++position[i] == stretches[i].size;
            const Index moved = wraps ? 1 - stretches[i].size : 1;
            xAt += moved * stretches[i].xStep;
            yAt += moved * stretches[i].yStep;
            if (!wraps)
                break;
            position[i] = 0;
        }
    }
}

} // namespace shapescope
