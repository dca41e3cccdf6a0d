#pragma once

#include "core/tensor/tensor.h"

#include <array>
#include <limits>
#include <span>

namespace shapescope::auditing {

/// The moments and the histogram of some numbers, in one pass and in float64.
class Distribution {
public:
    static constexpr int binCount = 64;

    /// `areWhole` keeps the bins from getting narrower than 1.
    void add(std::span<const double> finite, bool areWhole);
    /// How often each byte came.
    void addBytes(std::span<const Index, 256> counts);
    void merge(const Distribution& other);

    /// Of the whole population, as NumPy's `std`.
    double deviation() const;
    /// A power of two, of which every edge is a multiple. So the bins do not depend on the order of the numbers.
    double binWidth() const;
    double binStart() const { return static_cast<double>(m_firstBin) * binWidth(); }
    /// From that of the least number to that of the greatest.
    std::vector<Index> bins() const;

    Index count = 0;
    Index nanCount = 0;
    Index infinityCount = 0;
    double mean = 0;
    double least = std::numeric_limits<double>::infinity();
    double most = -std::numeric_limits<double>::infinity();

private:
    void widenBins(double low, double high, int leastExponent);
    void addMoments(Index added, double itsMean, double itsSquares);

    /// The sum of the squared distances from the mean.
    double m_squares = 0;
    int m_exponent = -900;
    Index m_firstBin = 0;
    std::array<Index, binCount> m_bins{};
};

/// A Distribution for each position along one axis of some tensors.
class ColumnTally {
public:
    /// Takes bools or real numbers. `axis` is -1 if all are of one column. False if one is not finite.
    bool add(const Tensor& values, int axis);
    std::vector<Distribution> finish() &&;

private:
    struct Column {
        Distribution distribution;
        std::vector<double> pending;
        std::vector<Index> bytes;
    };

    void flush(Column& column) const;

    std::vector<Column> m_columns;
    bool m_areWhole = true;
};

} // namespace shapescope::auditing
