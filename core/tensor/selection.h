#pragma once

#include "core/tensor/tensor.h"

#include <array>
#include <functional>

namespace shapescope {

/// A tensor as transposing, reversing, cropping, padding with zeros and casting would leave it. Nothing is copied until
/// it is read, so any number of those steps cost one pass over the items that remain. A step that throws changes
/// nothing.
class Selection {
public:
    /// Gives a float for each of some bytes, from that byte alone. It writes into `destination`, if that fits.
    using Conversion = std::function<Tensor(const Tensor& bytes, const Tensor* destination)>;

    Selection() = default;
    explicit Selection(Tensor source) : m_shape(source.shape()), m_dtype(source.dtype()), m_source(std::move(source)) {}
    /// Selects all of another tensor.
    void start(Tensor source) {
        m_shape = source.shape();
        m_dtype = source.dtype();
        m_source = std::move(source);
        m_isArranged = false;
        m_conversion = nullptr;
    }

    const Shape& shape() const { return m_shape; }
    int rank() const { return m_shape.rank(); }
    Index dim(int axis) const { return m_shape[axis]; }

    /// `order` holds each axis once.
    void transpose(const Shape& order);
    void reverse(int axis);
    /// Keeps the block of `shape` that starts at `corner`, with zeros where that lies outside.
    void window(const Shape& corner, const Shape& shape);
    /// `shape` holds as many items.
    void reshape(const Shape& shape);
    /// As `castTo`.
    void cast(DType dtype);
    /// Its floats are still bytes, and are only to be cast.
    bool holdsUncastBytes() const {
        return m_dtype == DType::Float32 && m_source.dtype() == DType::UInt8 && !m_conversion;
    }
    /// Takes the place of that cast.
    void convertBy(Conversion conversion) { m_conversion = std::move(conversion); }
    /// Leaves the cast again, for a reader that converts the bytes itself. Empty if there is none.
    Conversion takeConversion() { return std::exchange(m_conversion, nullptr); }

    /// A view if the items lie side by side. Otherwise they are written into `destination`, if that fits.
    Tensor read(const Tensor* destination = nullptr) const;
    /// The same, after which the selection holds nothing.
    Tensor take(const Tensor* destination = nullptr);
    /// The same for a reader that turns bytes into floats itself: a last cast from uint8 or bool to float32 is left
    /// out.
    Tensor takeUncast();
    /// The lowest and the highest position in `whole`, which it started from, that reading it may touch.
    std::pair<Index, Index> reachIn(const Tensor& whole) const;

private:
    /// Positions [first, end) lie in the source, `step` items apart; the others are zeros.
    struct Axis {
        Index step;
        Index first;
        Index end;
    };

    void startArranging();
    void zeroMargins(Tensor& result) const;
    Tensor arranged(const Tensor* destination) const;

    Shape m_shape;
    DType m_dtype = DType::Float32;
    Tensor m_source;
    Conversion m_conversion;
    /// Until then the items are those of the source, in order, and the members below mean nothing.
    bool m_isArranged = false;
    std::array<Axis, Shape::maxRank> m_axes;
    /// Where in the source the item lies that is `first` on every axis.
    Index m_start = 0;
};

} // namespace shapescope
