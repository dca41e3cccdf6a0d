#include "core/audit/distribution.h"

#include "core/base/vectorised.h"
#include "core/tensor/visit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shapescope::auditing {
namespace {

constexpr std::size_t pendingValues = 2048;

Index binAt(double value, int exponent) {
    const auto bin = static_cast<Index>(std::floor(std::ldexp(value, -exponent)));
    // Scaling may round a tiny negative number to zero.
    return value < 0 ? std::min<Index>(bin, -1) : bin;
}

/// In several lanes, since the compiler may not reorder the steps of one.
template <typename Step>
std::array<double, 8> foldedInLanes(std::span<const double> values, double start, Step step) {
    return vectorised([=] {
        std::array<double, 8> lanes;
        lanes.fill(start);
        std::size_t i = 0;
        for (; i + lanes.size() <= values.size(); i += lanes.size())
            for (std::size_t lane = 0; lane < lanes.size(); ++lane)
                lanes[lane] = step(lanes[lane], values[i + lane]);
        for (; i < values.size(); ++i)
            lanes[0] = step(lanes[0], values[i]);
        return lanes;
    });
}

double totalOf(const std::array<double, 8>& lanes) {
    return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

} // namespace

void Distribution::widenBins(double low, double high, int leastExponent) {
    low = std::min(low, least);
    high = std::max(high, most);
    const double reach = std::max(std::abs(low), std::abs(high));
    int exponent = std::max({m_exponent, leastExponent, reach > 0 ? std::ilogb(reach) - 40 : m_exponent});
    if (high > low)
        exponent = std::max(exponent, std::ilogb(high / 2 - low / 2) - 6);
    while (binAt(high, exponent) - binAt(low, exponent) >= binCount)
        ++exponent;
    const Index first = binAt(low, exponent);
    std::array<Index, binCount> wider{};
    for (int bin = 0; bin < binCount; ++bin)
        if (m_bins[bin] > 0)
            wider[((m_firstBin + bin) >> std::min(exponent - m_exponent, 62)) - first] += m_bins[bin];
    m_bins = wider;
    m_firstBin = first;
    m_exponent = exponent;
    least = low;
    most = high;
}

void Distribution::addMoments(Index added, double itsMean, double itsSquares) {
    const double share = static_cast<double>(added) / static_cast<double>(count + added), shift = itsMean - mean;
    m_squares += itsSquares + (count > 0 ? shift * shift * static_cast<double>(count) * share : 0);
    mean += shift * share;
    count += added;
}

void Distribution::add(std::span<const double> finite, bool areWhole) {
    if (finite.empty())
        return;
    const double first = finite[0];
    widenBins(std::ranges::min(foldedInLanes(finite, first, [](double a, double b) { return b < a ? b : a; })),
              std::ranges::max(foldedInLanes(finite, first, [](double a, double b) { return b > a ? b : a; })),
              areWhole ? 0 : m_exponent);
    const double centre =
        first + totalOf(foldedInLanes(finite, 0, [first](double sum, double value) { return sum + (value - first); })) /
                    static_cast<double>(finite.size());
    addMoments(std::ssize(finite), centre, totalOf(foldedInLanes(finite, 0, [centre](double sum, double value) {
                   return sum + (value - centre) * (value - centre);
               })));
    const double scale = 1 / binWidth(), start = static_cast<double>(m_firstBin);
    vectorised([=, bins = m_bins.data()] {
        for (const double value : finite)
            ++bins[static_cast<int>(std::floor(value * scale) - start) & (binCount - 1)];
    });
}

void Distribution::addBytes(std::span<const Index, 256> counts) {
    Index total = 0, sum = 0, low = 255, high = 0;
    for (Index byte = 0; byte < 256; ++byte) {
        if (counts[byte] == 0)
            continue;
        total += counts[byte];
        sum += counts[byte] * byte;
        low = std::min(low, byte);
        high = byte;
    }
    if (total == 0)
        return;
    widenBins(static_cast<double>(low), static_cast<double>(high), 0);
    const double centre = static_cast<double>(sum) / static_cast<double>(total);
    double squares = 0;
    for (Index byte = low; byte <= high; ++byte) {
        squares += static_cast<double>(counts[byte]) * std::pow(static_cast<double>(byte) - centre, 2);
        m_bins[binAt(static_cast<double>(byte), m_exponent) - m_firstBin] += counts[byte];
    }
    addMoments(total, centre, squares);
}

void Distribution::merge(const Distribution& other) {
    nanCount += other.nanCount;
    infinityCount += other.infinityCount;
    if (other.count == 0)
        return;
    widenBins(other.least, other.most, other.m_exponent);
    Distribution alike = other;
    alike.widenBins(least, most, m_exponent);
    std::ranges::transform(m_bins, alike.m_bins, m_bins.begin(), std::plus());
    addMoments(other.count, other.mean, other.m_squares);
}

double Distribution::deviation() const {
    return count > 0 ? std::sqrt(m_squares / static_cast<double>(count)) : 0;
}

double Distribution::binWidth() const {
    return std::ldexp(1, m_exponent);
}

std::vector<Index> Distribution::bins() const {
    return {m_bins.begin(), m_bins.begin() + (count > 0 ? binAt(most, m_exponent) - m_firstBin + 1 : 0)};
}

void ColumnTally::flush(Column& column) const {
    column.distribution.add(column.pending, m_areWhole);
    column.pending.clear();
}

bool ColumnTally::add(const Tensor& values, int axis) {
    if (isHalf(values.dtype()))
        return add(castTo(values, DType::Float32), axis);
    const Index size = values.size(), width = axis < 0 ? 1 : values.dim(axis);
    if (size == 0)
        return true;
    const Index run = axis < 0 ? 1 : values.shape().count(axis + 1, values.rank());
    m_columns.resize(std::max<std::size_t>(m_columns.size(), width));
    m_areWhole &= !isFloating(values.dtype());
    const auto forEach = [=](const auto* items, Index position, auto take) {
        if (run == 1)
            for (Index i = position; i < size; i += width)
                take(items[i]);
        else
            for (Index start = position * run; start < size; start += width * run)
                std::for_each(items + start, items + start + run, take);
    };
    bool areFinite = true;
    for (Index position = 0; position < width; ++position) {
        Column& column = m_columns[position];
        if (values.dtype() == DType::UInt8 && size / width >= 256) {
            column.bytes.resize(256);
            forEach(values.data<std::uint8_t>(), position, [counts = column.bytes.data()](int at) { ++counts[at]; });
            continue;
        }
        visitNumberOrBool(values.dtype(), [&]<typename T>(T) {
            forEach(values.data<T>(), position, [&](T item) {
                if (const auto value = static_cast<double>(item); std::isfinite(value)) {
                    column.pending.push_back(value);
                    if (column.pending.size() == pendingValues)
                        flush(column);
                } else {
                    ++(std::isnan(value) ? column.distribution.nanCount : column.distribution.infinityCount);
                    areFinite = false;
                }
            });
        });
    }
    return areFinite;
}

std::vector<Distribution> ColumnTally::finish() && {
    std::vector<Distribution> all;
    for (Column& column : m_columns) {
        flush(column);
        if (!column.bytes.empty())
            column.distribution.addBytes(std::span(column.bytes).first<256>());
        all.push_back(column.distribution);
    }
    return all;
}

} // namespace shapescope::auditing
