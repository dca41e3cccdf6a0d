#include "core/engine/tally.h"

#include "core/base/vectorised.h"
#include "core/engine/run_state.h"
#include "core/tensor/composite.h"
#include "core/tensor/visit.h"

#include <cmath>
#include <cstring>
#include <limits>

namespace shapescope {
namespace {

constexpr std::size_t maxShapes = 256;
constexpr std::size_t maxValues = 4096;
constexpr Index smallValue = 256;
constexpr std::size_t keptWeight = std::size_t{8} << 20;
/// A tensor with no more items than this is never skipped.
constexpr Index smallTensor = 16;
/// Sampling starts once a pass has shown this many items of a component.
constexpr Index unsampledItems = Index{1} << 19;

/// A vector or a column of integers. Its range is never taken from a sample.
bool mayBeLabels(const Tensor& values, Index size) {
    if (!isInteger(values.dtype()) && values.dtype() != DType::Bool)
        return false;
    const Index most = values.dtype() == DType::UInt8 ? 512 : Index{maxValues};
    return size <= most && values.dim(0) == size;
}

template <typename Key>
void addCount(std::map<Key, Index>& counts, const Key& key, Index count, std::size_t limit) {
    // Keys that rise, such as positions, need no search.
    const auto found = !counts.empty() && counts.rbegin()->first < key ? counts.end() : counts.lower_bound(key);
    if (found != counts.end() && found->first == key)
        found->second += count;
    else if (counts.size() < limit)
        counts.emplace_hint(found, key, count);
}

void widenRange(ComponentObservation& seen, Index finiteCount, double least, double most) {
    if (finiteCount == 0)
        return;
    const bool isFirst = seen.valuesSeen == seen.nanCount + seen.infinityCount;
    seen.least = isFirst ? least : std::min(seen.least, least);
    seen.most = isFirst ? most : std::max(seen.most, most);
}

template <typename T>
struct Extent {
    T least = std::numeric_limits<T>::max();
    T most = std::numeric_limits<T>::lowest();
    std::conditional_t<std::is_integral_v<T> && sizeof(T) < 8, Index, double> sum = 0;

    void add(T value) {
        least = value < least ? value : least;
        most = value > most ? value : most;
        sum += static_cast<decltype(sum)>(value);
    }
};

template <typename T>
Extent<T> extentOf(std::span<const T> values, Extent<T> extent = {}) {
    for (const T value : values)
        extent.add(value);
    return extent;
}

/// The compiler does not vectorise comparisons and sums of floats by itself.
Extent<float> extentInLanes(std::span<const float> values) {
    constexpr std::size_t lanes = 8;
    using Floats [[gnu::vector_size(lanes * sizeof(float))]] = float;
    Extent<float> all;
    Floats least = Floats{} + all.least, most = Floats{} + all.most, next;
    // A vector of so many doubles would be wider than a register of AVX2, and GCC would keep it in memory.
    std::array<double, lanes> sums{};
    for (; values.size() >= lanes; values = values.subspan(lanes)) {
        std::memcpy(&next, values.data(), sizeof next);
        least = next < least ? next : least;
        most = next > most ? next : most;
        for (std::size_t lane = 0; lane < lanes; ++lane)
            sums[lane] += values[lane];
    }
    for (std::size_t lane = 0; lane < lanes; ++lane)
        all = {std::min(all.least, +least[lane]), std::max(all.most, +most[lane]), all.sum + sums[lane]};
    return extentOf(values, all);
}

/// With wide vectors for the dtypes of images.
template <typename T>
Extent<T> quickExtentOf(std::span<const T> values) {
    if (std::ssize(values) > smallTensor) {
        if constexpr (std::is_same_v<T, float>)
            return vectorised([values] { return extentInLanes(values); });
        if constexpr (std::is_same_v<T, std::uint8_t>)
            return vectorised([values] { return extentOf(values); });
    }
    return extentOf(values);
}

template <typename T>
void addStatistics(ComponentObservation& seen, std::span<const T> values) {
    Extent<T> extent = quickExtentOf(values);
    Index nans = 0, infinities = 0;
    if (std::is_floating_point_v<T> && !std::isfinite(extent.sum)) {
        extent = {};
        for (const T value : values) {
            if (std::isfinite(value))
                extent.add(value);
            else
                ++(std::isnan(value) ? nans : infinities);
        }
    }
    widenRange(seen, std::ssize(values) - nans - infinities, static_cast<double>(extent.least),
               static_cast<double>(extent.most));
    seen.valuesSeen += std::ssize(values);
    seen.sum += static_cast<double>(extent.sum);
    seen.nanCount += nans;
    seen.infinityCount += infinities;
}

void countAt(std::vector<Index>& counts, Index position) {
    if (position >= std::ssize(counts))
        counts.resize(2 * position + 1);
    ++counts[position];
}

} // namespace

void Tally::Component::seeShape(const Shape& shape) {
    const bool isShortVector = shape.rank() == 1 && shape[0] < Index{maxShapes};
    if (isShortVector || shape != seen.lastShape) {
        closeShape();
        seen.lastShape = shape;
    }
    if (isShortVector)
        countAt(lengths, shape[0]);
    else
        ++repeats;
}

void Tally::Component::closeShape() {
    if (repeats > 0)
        addCount(seen.shapes, seen.lastShape, std::exchange(repeats, 0), maxShapes);
}

void Tally::Component::count(Index value) {
    if (value < 0 || value >= smallValue)
        others.push_back(value);
    else
        countAt(counts, value);
}

void Tally::Component::seeValues(const Tensor& values, Index index, bool samples) {
    if (!isReal(values.dtype()) && values.dtype() != DType::Bool)
        return;
    const Index size = values.size();
    if (samples && size > smallTensor && !mayBeLabels(values, size) && index > unsampledItems / size &&
        index % (std::min<Index>(size / 4, 250) | 1))
        return;
    if (isHalf(values.dtype())) {
        addStatistics(seen, castTo(values, DType::Float32).values<float>());
        return;
    }
    visitNumberOrBool(values.dtype(), [&]<typename T>(T) {
        const std::span<const T> items(values.data<T>(), size);
        addStatistics(seen, items);
        if constexpr (std::is_integral_v<T>)
            if (size == 1)
                count(static_cast<Index>(items[0]));
    });
}

void Tally::Component::seeScalars(const Tensor& column) {
    seeShape({});
    repeats += column.size() - 1;
    seeValues(column, 0, false);
    if (column.size() > 1 && (isInteger(column.dtype()) || column.dtype() == DType::Bool))
        for (const Index value : column.integers())
            count(value);
}

void Tally::Component::addTo(ComponentObservation& total) {
    closeShape();
    for (Index length = 0; length < std::ssize(lengths); ++length)
        if (lengths[length] > 0)
            addCount(total.shapes, Shape{length}, lengths[length], maxShapes);
    for (const auto& [shape, times] : seen.shapes)
        addCount(total.shapes, shape, times, maxShapes);
    total.lastShape = seen.lastShape;
    widenRange(total, seen.valuesSeen - seen.nanCount - seen.infinityCount, seen.least, seen.most);
    total.valuesSeen += seen.valuesSeen;
    total.sum += seen.sum;
    total.nanCount += seen.nanCount;
    total.infinityCount += seen.infinityCount;
    for (Index value = 0; value < std::ssize(counts); ++value)
        if (counts[value] > 0)
            addCount(total.valueCounts, value, counts[value], maxValues);
    for (const Index value : others)
        addCount(total.valueCounts, value, 1, maxValues);
    seen = {};
    counts.clear();
    others.clear();
    lengths.clear();
}

void Tally::see(const Run& run, std::span<const Tensor> components, const Lineage& lineage, Index index) {
    ++m_elements;
    if (index < keptElements && weightOf(components) <= keptWeight)
        m_first.push_back({run.placesOf(lineage), {components.begin(), components.end()}});
    m_components.resize(components.size());
    for (std::size_t i = 0; i < components.size(); ++i) {
        Component& component = m_components[i];
        const auto seeTensor = [&](const Shape& shape, const Tensor& values) {
            component.seeShape(shape);
            component.seeValues(values, index, !run.state().settings.seesEveryValue);
        };
        if (components[i].dtype() == DType::Variant)
            seeTensor(outerShape(components[i]), storedValues(components[i]));
        else
            seeTensor(components[i].shape(), components[i]);
    }
}

void Tally::see(const Run& run, const Columns& columns, Index index) {
    const bool areScalars = std::ranges::all_of(columns.components, [](const Tensor& x) { return x.rank() == 1; });
    std::vector<Tensor> row;
    Index done = 0;
    for (; done < columns.count() && (!areScalars || index + done < keptElements); ++done) {
        row.clear();
        for (const Tensor& column : columns.components)
            row.push_back(column.row(done));
        see(run, row, columns.lineages[done], index + done);
    }
    if (done == columns.count())
        return;
    m_elements += columns.count() - done;
    m_components.resize(columns.components.size());
    for (std::size_t i = 0; i < m_components.size(); ++i)
        m_components[i].seeScalars(columns.components[i].rows(done, columns.count()));
}

Index Tally::addTo(StageObservation& observation) {
    observation.seconds += std::exchange(seconds, 0);
    if (m_elements == 0)
        return 0;
    observation.elements += m_elements;
    observation.components.resize(m_components.size());
    for (std::size_t i = 0; i < m_components.size(); ++i)
        m_components[i].addTo(observation.components[i]);
    for (Witness& witness : m_first)
        if (std::ssize(observation.first) < keptElements)
            observation.first.push_back(std::move(witness));
    m_first.clear();
    return std::exchange(m_elements, 0);
}

} // namespace shapescope
