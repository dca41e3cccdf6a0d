#include "core/graph/first_rows.h"

#include "core/base/error.h"
#include "core/graph/derivation.h"
#include "core/graph/strided_read.h"

#include <map>
#include <numeric>
#include <set>

namespace shapescope {
namespace {

/// Building a dataset is cheap if it computes no more bytes than this.
constexpr double cheapBytes = 32 << 20;
/// The most that a look at the first rows may compute.
constexpr double mostBytes = 256 << 20;
/// Drawing random numbers takes about this many times as long as other ways to fill an array.
constexpr double costOfDrawing = 8;

using Positions = std::vector<Index>;

/// A node without inputs reads data, which is kept for the run that follows.
double bytesMadeBy(const Derivation& derivation) {
    double bytes = 0;
    for (const TensorType& type : derivation.types())
        bytes += static_cast<double>(type.shape.count().value_or(0)) * static_cast<double>(itemSize(type.dtype));
    return derivation.inputs().empty() ? 0 : bytes;
}

/// What computing the symbol would add to the derivations in `seen`. Nothing if some step of it is not on record.
std::optional<double> pendingBytes(const Symbol& symbol, std::set<const Derivation*>& seen) {
    const Derivation* derivation = symbol.data().derivation.get();
    if (symbol.computed() || (derivation && !seen.insert(derivation).second))
        return 0;
    std::optional<double> bytes = derivation ? std::optional(bytesMadeBy(*derivation)) : std::nullopt;
    for (std::size_t i = 0; bytes && i < derivation->inputs().size(); ++i) {
        const std::optional<double> more = pendingBytes(derivation->inputs()[i], seen);
        bytes = more ? std::optional(*bytes + *more) : std::nullopt;
    }
    return bytes;
}

Positions firstPositions(Index count) {
    Positions positions(count);
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
}

Tensor takenRows(const Tensor& tensor, const Positions& positions) {
    Tensor result = Tensor::allocate(tensor.dtype(), tensor.shape().slice(1).inserted(0, std::ssize(positions)));
    const Index width = tensor.shape().count(1, tensor.rank());
    for (Index i = 0; i < std::ssize(positions); ++i)
        copyItems(result, i * width, tensor, positions[i] * width, width);
    return result;
}

bool hasRows(const Symbol& symbol) {
    return symbol.type().isDense() && symbol.rank() > 0 && symbol.shape().isFull() && symbol.shape().count() > 0;
}

/// The input that an op rearranges, or one of them. tf.concat takes its axis first.
const Symbol& dataOf(const Derivation& derivation) {
    return derivation.node().kind == OpKind::Concat ? derivation.inputs().back() : derivation.inputs().front();
}

/// Works out tensors whole or row by row, and keeps nothing in their derivations.
class RowEvaluator {
public:
    RowEvaluator(Index sourceRows, const Environment& environment)
        : m_sourceRows(sourceRows), m_environment(environment) {}

    Tensor whole(const Symbol& symbol) {
        if (const Tensor* value = symbol.computed())
            return *value;
        const Derivation& derivation = *symbol.data().derivation;
        if (const auto known = m_wholes.find(&derivation); known != m_wholes.end())
            return known->second[symbol.data().output];
        spend(bytesMadeBy(derivation) * (Semantics(derivation.node().kind).is(Trait::Random) ? costOfDrawing : 1));
        const bool picksRows = hasRows(symbol) && derivation.types().size() == 1 && isSelection(derivation);
        if (const auto picked = picksRows ? byRule(symbol, firstPositions(symbol.shape()[0].size)) : std::nullopt)
            return (m_wholes[&derivation] = {*picked})[0];
        std::vector<Tensor> inputs;
        for (const Symbol& input : derivation.inputs()) {
            const bool isCut = derivation.node().kind == OpKind::FromSlices &&
                               std::ranges::all_of(derivation.inputs(), hasRows) &&
                               input.shape()[0].size > m_sourceRows;
            inputs.push_back(isCut ? rows(input, firstPositions(m_sourceRows)) : whole(input));
        }
        return (m_wholes[&derivation] = derivation.run(std::move(inputs), m_environment))[symbol.data().output];
    }

private:
    static bool isSelection(const Derivation& derivation) {
        return derivation.node().kind == OpKind::Subscript || derivation.node().kind == OpKind::Gather;
    }

    void spend(double bytes) {
        m_environment.cancel.check();
        if ((m_spent += bytes) > mostBytes)
            throw Error(code::NeedsInput, "The first records need more of their arrays than a check computes");
    }

    /// The symbol has rows, and there is at least one position.
    Tensor rows(const Symbol& symbol, const Positions& positions) {
        const std::pair key(symbol.data().derivation.get(), positions);
        if (const auto known = m_rows.find(key); known != m_rows.end())
            return known->second;
        const bool isPending = !symbol.computed() && key.first->types().size() == 1 && !m_wholes.contains(key.first);
        if (isPending)
            spend(bytesMadeBy(*key.first) * static_cast<double>(positions.size()) /
                  static_cast<double>(symbol.shape()[0].size));
        const std::optional<Tensor> result = isPending ? byRule(symbol, positions) : std::nullopt;
        return result ? m_rows[key] = *result : takenRows(whole(symbol), positions);
    }

    /// Nothing unless the op is known to make those rows from some rows of its inputs.
    std::optional<Tensor> byRule(const Symbol& symbol, const Positions& positions) {
        const Derivation& derivation = *symbol.data().derivation;
        const Node& node = derivation.node();
        const std::vector<Symbol>& inputs = derivation.inputs();
        const Shape shape = symbol.shape().sizes();
        if (node.effect != Effect::Pure || inputs.empty())
            return std::nullopt;
        if (const auto* read = node.kernel.target<StridedRead>())
            return viewRows(inputs[0], read->layout, positions);
        // tf.gather takes its axis as a third input.
        if (isSelection(derivation))
            return inputs.size() == 2 || (inputs.size() == 3 && inputs[2].rank() == 0)
                       ? gatheredRows(inputs[0], inputs[1], shape, positions)
                       : std::nullopt;
        const Symbol& data = dataOf(derivation);
        const bool keepsCount = hasRows(data) && data.shape()[0].is(shape[0]);
        if (keepsCount && Semantics(node.kind).is({OpKind::Reshape, OpKind::ExpandDims, OpKind::Squeeze}))
            return rows(data, positions).reshaped(shape.slice(1).inserted(0, std::ssize(positions)));
        if (node.kind == OpKind::Concat && !keepsCount)
            return joinedRows(inputs, symbol, positions);
        return mappedRows(derivation, symbol, positions);
    }

    /// Where each row of the view lies within one row of the source.
    std::optional<Tensor> viewRows(const Symbol& source, StridedLayout layout, Positions positions) {
        if (!hasRows(source))
            return std::nullopt;
        const Index width = *source.shape().slice(1).count();
        Index least = layout.offset, most = layout.offset;
        for (int axis = 1; axis < layout.shape.rank(); ++axis)
            (layout.strides[axis] < 0 ? least : most) += (layout.shape[axis] - 1) * layout.strides[axis];
        if (layout.strides[0] % width != 0 || least / width != most / width)
            return std::nullopt;
        for (Index& position : positions)
            position = (layout.offset + position * layout.strides[0]) / width;
        layout.shape[0] = std::ssize(positions);
        layout.strides[0] = width;
        layout.offset %= width;
        return layout.read(rows(source, positions));
    }

    std::optional<Tensor> gatheredRows(const Symbol& source, const Symbol& indices, const Shape& shape,
                                       const Positions& positions) {
        if (!hasRows(source) || !hasRows(indices) || indices.rank() != 1 || !isInteger(indices.dtype()))
            return std::nullopt;
        const Shape sizes = source.shape().sizes();
        const Index count = indices.shape()[0].size;
        // A gather along another axis has this shape only if it keeps the number of rows, which that axis then has too.
        const bool isAmbiguous = count == sizes[0] && std::count(sizes.begin() + 1, sizes.end(), count) > 0;
        if (shape != sizes.slice(1).inserted(0, count) || isAmbiguous)
            return std::nullopt;
        const Positions picked = rows(indices, positions).integers();
        const bool areInRange = std::ranges::min(picked) >= 0 && std::ranges::max(picked) < sizes[0];
        return areInRange ? std::optional(rows(source, picked)) : std::nullopt;
    }

    /// Of parts that are joined along the first axis.
    std::optional<Tensor> joinedRows(const std::vector<Symbol>& inputs, const Symbol& joined,
                                     const Positions& positions) {
        Tensor result =
            Tensor::allocate(joined.dtype(), joined.shape().sizes().slice(1).inserted(0, std::ssize(positions)));
        const Index width = *joined.shape().slice(1).count();
        Index start = 0;
        for (const Symbol& part : inputs) {
            if (!hasRows(part))
                continue;
            Positions own, places;
            for (Index i = 0; i < std::ssize(positions); ++i) {
                if (positions[i] >= start && positions[i] < start + part.shape()[0].size) {
                    own.push_back(positions[i] - start);
                    places.push_back(i);
                }
            }
            if (part.shape().slice(1) != joined.shape().slice(1) || part.dtype() != joined.dtype())
                return std::nullopt;
            const Tensor items = own.empty() ? Tensor() : rows(part, own);
            for (Index i = 0; i < std::ssize(own); ++i)
                copyItems(result, places[i] * width, items, i * width, width);
            start += part.shape()[0].size;
        }
        return joined.shape()[0].is(start) ? std::optional(result) : std::nullopt;
    }

    /// Of an op that treats each row alike, and so can be run on fewer.
    std::optional<Tensor> mappedRows(const Derivation& derivation, const Symbol& result, const Positions& positions) {
        using enum OpKind;
        const Semantics op(derivation.node().kind);
        const std::vector<Symbol>& inputs = derivation.inputs();
        const Dim count = result.shape()[0];
        const bool isElementwise = op.is(Trait::Elementwise), joins = op.is({Concat, Stack});
        // A shape rule hands on the axes that its op leaves alone.
        const Symbol& data = dataOf(derivation);
        const bool leavesRows =
            hasRows(data) && count.origin && data.shape()[0].origin == count.origin && data.shape()[0].is(count.size);
        if (!isElementwise && !(leavesRows && (joins || op.is({Pad, Tile, Transpose, OneHot}) ||
                                               (op.is({Resize, ToRgb, Grayscale}) && result.rank() == 4))))
            return std::nullopt;
        std::vector<Tensor> values;
        for (const Symbol& input : inputs) {
            const bool isData = isElementwise ? input.rank() == result.rank() : joins || values.empty();
            values.push_back(isData && hasRows(input) && input.shape()[0].is(count.size) ? rows(input, positions)
                                                                                         : whole(input));
        }
        try {
            Tensor made = derivation.run(std::move(values), m_environment)[0];
            const bool fits = made.shape() == result.shape().sizes().slice(1).inserted(0, std::ssize(positions));
            return fits ? std::optional(std::move(made)) : std::nullopt;
        } catch (const Error&) { // If the op itself is at fault, it fails again on all rows.
            return std::nullopt;
        }
    }

    Index m_sourceRows;
    const Environment& m_environment;
    double m_spent = 0;
    std::map<const Derivation*, std::vector<Tensor>> m_wholes;
    std::map<std::pair<const Derivation*, Positions>, Tensor> m_rows;
};

} // namespace

std::optional<Tensor> withFirstRows(const Symbol& dataset, Index rows, const Environment& environment) {
    std::set<const Derivation*> seen;
    if (pendingBytes(dataset, seen).value_or(0) <= cheapBytes)
        return std::nullopt;
    return RowEvaluator(rows, environment).whole(dataset);
}

} // namespace shapescope
