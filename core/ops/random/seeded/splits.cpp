#include "core/ops/numpy/numpy_ops.h"
#include "core/ops/python/support.h"
#include "core/ops/random/seeded/samplers.h"

#include <cmath>
#include <map>
#include <numeric>

// scikit-learn's train_test_split and shuffle.

namespace shapescope::seeded {
namespace {

/// The number of rows that all the arrays and lists have.
Index commonLength(Call& call) {
    std::optional<Index> common;
    for (const Value& column : call["arrays"].items()) {
        const Index length = call.use("len", {column}).integer();
        if (common.value_or(length) != length)
            throw Error(code::ShapeMismatch, "{} needs arrays of one length, but gets {} and {}", call.title(), *common,
                        length)
                .blaming(valueOf("arrays"));
        common = length;
    }
    if (common.value_or(0) == 0 || *common > 100 * static_cast<Index>(python::maxItems))
        throw unsupported(call.title() + " of " + counted(common.value_or(0), "row"));
    return *common;
}

std::shared_ptr<Stream> streamIn(Call& call) {
    const Value& given = call["random_state"];
    if (const auto stream = given.as<Stream>()) {
        if (stream->flavour() != Flavour::RandomState)
            throw Error(code::InvalidArgument, "random_state is a number or a RandomState, not {}", given.description())
                .blaming(valueOf("random_state"));
        return stream;
    }
    return given.isNone() ? Stream::global(call, Flavour::RandomState)
                          : Stream::make(call, Flavour::RandomState, given);
}

/// scikit-learn orders the rows of a matrix by their text.
std::string rowText(const Tensor& labels, Index row) {
    std::vector<std::string> items;
    for (Index i = row * labels.dim(1); i < (row + 1) * labels.dim(1); ++i) {
        const bool isFloat = isFloating(labels.dtype());
        if (isFloat && !(labels.realAt(i) == std::trunc(labels.realAt(i)) && std::abs(labels.realAt(i)) < 1e4))
            throw unsupported("Stratifying by rows of fractions or large floats");
        items.push_back(labels.dtype() == DType::String ? std::string(labels.stringAt(i))
                        : isFloat                       ? fmt::format("{:.1f}", labels.realAt(i))
                                                        : std::to_string(labels.integerAt(i)));
    }
    return joined(items, " ");
}

template <typename KeyOf>
std::vector<std::vector<Index>> groupedBy(Index count, const KeyOf& keyOf) {
    std::map<decltype(keyOf(0)), std::vector<Index>> members;
    for (Index row = 0; row < count; ++row)
        members[keyOf(row)].push_back(row);
    std::vector<std::vector<Index>> groups;
    for (auto& entry : members)
        groups.push_back(std::move(entry.second));
    return groups;
}

/// The rows of each class, in the order of the labels.
std::vector<std::vector<Index>> classesOf(const Tensor& labels) {
    const Index count = labels.dim(0);
    if (labels.rank() == 2)
        return groupedBy(count, [&](Index row) { return rowText(labels, row); });
    if (labels.dtype() == DType::String)
        return groupedBy(count, [&](Index row) { return labels.stringAt(row); });
    if (!isFloating(labels.dtype()))
        return groupedBy(count, [&](Index row) { return labels.integerAt(row); });
    return groupedBy(count, [&](Index row) {
        if (std::isnan(labels.realAt(row)))
            throw Error(code::InvalidArgument, "stratify holds NaN").blaming(valueOf("stratify"));
        return labels.realAt(row);
    });
}

/// Shares `wanted` out in proportion to `sizes`, by the largest remainders. Equal ones draw lots.
std::vector<Index> apportioned(const std::vector<Index>& sizes, Index wanted, BitGenerator& bits) {
    const auto total = static_cast<double>(std::accumulate(sizes.begin(), sizes.end(), Index{0}));
    std::vector<Index> shares;
    std::map<double, std::vector<std::size_t>, std::greater<>> byRemainder;
    Index left = wanted;
    for (const Index size : sizes) {
        const double exact = static_cast<double>(size) / total * static_cast<double>(wanted);
        byRemainder[exact - std::floor(exact)].push_back(shares.size());
        left -= shares.emplace_back(static_cast<Index>(exact));
    }
    for (auto tied = byRemainder.begin(); tied != byRemainder.end() && left > 0; ++tied) {
        const Index count = std::ssize(tied->second), winners = std::min(count, left);
        for (const Index winner : choiceOf(count, winners, false, {}, bits, Flavour::RandomState))
            ++shares[tied->second[winner]];
        left -= winners;
    }
    return shares;
}

/// The rows for training, and those for testing.
std::vector<Tensor> stratifiedRows(const Tensor& labels, const std::array<Index, 2>& counts, BitGenerator& bits) {
    requireRank("stratify", labels, 1, 2);
    const std::vector<std::vector<Index>> classes = classesOf(labels);
    std::vector<Index> sizes;
    for (const std::vector<Index>& rows : classes)
        sizes.push_back(std::ssize(rows));
    if (std::ranges::min(sizes) < 2 || std::ranges::min(counts) < std::ssize(classes))
        throw Error(code::InvalidArgument,
                    "A stratified split needs two rows of each class, and room for all {} in both parts",
                    counted(std::ssize(classes), "class", "classes"))
            .blaming(valueOf("stratify"));
    const std::vector<Index> training = apportioned(sizes, counts[0], bits);
    std::ranges::transform(sizes, training, sizes.begin(), std::minus());
    const std::vector<Index> testing = apportioned(sizes, counts[1], bits);
    std::array<std::vector<Index>, 2> parts;
    for (std::size_t i = 0; i < classes.size(); ++i) {
        const std::vector<Index> order = permutationOf(std::ssize(classes[i]), bits);
        for (Index at = 0; at < std::min(training[i] + testing[i], std::ssize(order)); ++at)
            parts[at < training[i] ? 0 : 1].push_back(classes[i][order[at]]);
    }
    std::vector<Tensor> results;
    for (const std::vector<Index>& part : parts) {
        std::vector<Index> rows = permutationOf(std::ssize(part), bits);
        for (Index& row : rows)
            row = part[row];
        results.push_back(Tensor::vector(rows));
    }
    return results;
}

/// How many rows are for training, and how many for testing.
std::array<Index, 2> splitSizes(Call& call, Index all) {
    const auto size = [&](const char* parameter, bool roundsUp) {
        const double rows =
            call.real(parameter) * (plainValue(call[parameter]).isInteger() ? 1 : static_cast<double>(all));
        return static_cast<Index>(std::clamp(roundsUp ? std::ceil(rows) : std::floor(rows), -1.0, all + 1.0));
    };
    const Index test = call.has("test_size")    ? size("test_size", true)
                       : call.has("train_size") ? all - size("train_size", false)
                                                : (all + 3) / 4;
    const Index train = call.has("train_size") ? size("train_size", false) : all - test;
    if (train <= 0 || test <= 0 || train + test > all)
        throw Error(code::InvalidArgument, "{} cannot be split into {} for training and {} for testing",
                    counted(all, "row"), train, test)
            .blaming(valueOf(call.has("test_size") ? "test_size" : "train_size"));
    return {train, test};
}

std::vector<Symbol> splitRows(Call& call, Index all, const std::array<Index, 2>& counts) {
    const auto [train, test] = counts;
    if (call.has("stratify")) {
        if (!call.flag("shuffle"))
            throw Error(code::InvalidArgument, "A stratified split needs shuffle=True").blaming(valueOf("shuffle"));
        const Symbol labels = numpy::arrayOf(call, "stratify").symbol();
        if (labels.rank() == 0 || !labels.shape()[0].is(all))
            throw Error(code::ShapeMismatch, "stratify needs a label for each of the {}", counted(all, "row"))
                .blaming(axisOf("stratify", 0));
        return streamIn(call)->draw(
            call, {labels}, {{DType::Int64, {train}}, {DType::Int64, {test}}},
            [counts](Frame& in, BitGenerator& bits) { return stratifiedRows(in[0], counts, bits); });
    }
    const Symbol count = call.constant(Tensor::scalar(all));
    const bool shuffles = call.flag("shuffle");
    const Symbol order = shuffles ? drawPermutation(call, *streamIn(call), count) : call.apply("tf.range", {count});
    const auto run = [&](Index from, Index length) {
        return call.apply("Tensor.__getitem__", {order, Value::slice(from, from + length, {})});
    };
    return {run(shuffles ? test : 0, train), run(shuffles ? 0 : train, test)};
}

Value trainTestSplit(Call& call) {
    const Index all = commonLength(call);
    const std::vector<Symbol> rows = splitRows(call, all, splitSizes(call, all));
    Values parts;
    for (const Value& column : call["arrays"].items())
        for (const Symbol& part : rows)
            parts.emplace_back(rowsAt(call, column, part)).made = call.site().span;
    return Value::list(std::move(parts));
}

Value shuffledColumns(Call& call) {
    const Symbol order = drawPermutation(call, *streamIn(call), call.constant(Tensor::scalar(commonLength(call))));
    Values columns;
    for (const Value& column : call["arrays"].items())
        columns.push_back(rowsAt(call, column, order));
    return columns.size() == 1 ? columns[0] : Value::list(std::move(columns));
}

} // namespace

void defineSplits(const Definer& define) {
    define.function("sklearn.model_selection.train_test_split",
                    "*arrays, test_size=None, train_size=None, random_state=None, shuffle=True, stratify=None",
                    "Each array in two parts, as scikit-learn draws them.", numpy::byNumPy(trainTestSplit));
    define.as(OpKind::Permute, Trait::Eager)
        .function("sklearn.utils.shuffle", "*arrays, random_state=None", "The arrays, all in one random order.",
                  numpy::byNumPy(shuffledColumns));
}

} // namespace shapescope::seeded
