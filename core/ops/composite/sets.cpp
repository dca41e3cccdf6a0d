#include "core/ops/composite/composite_ops.h"
#include "core/ops/composite/sparse.h"

#include <algorithm>
#include <set>

// tf.sets: the last axis of a tensor is a set.

namespace shapescope::composite {
namespace {

enum class Operation { Intersection, Union, Difference };

Shape groupsOf(const Tensor& tensor, const char* parameter) {
    const Shape shape = outerShape(tensor);
    if (shape.rank() < 2)
        throw Error(code::RankMismatch, "Sets are rows, so {} needs at least 2 axes, but has the shape {}", parameter,
                    shape.text())
            .blaming(rankOf(parameter));
    return shape.slice(0, shape.rank() - 1);
}

/// T is Index or Bytes.
template <typename T>
std::vector<std::set<T>> setsIn(const Tensor& tensor, const char* parameter) {
    const Tensor values = castTo(storedValues(tensor), dtypeFor<T>());
    const auto* sparse = tensor.object<Sparse>();
    const std::vector<Index> positions = sparse ? positionsOf(*sparse, parameter) : std::vector<Index>();
    const Index width = outerShape(tensor).back();
    std::vector<std::set<T>> sets(groupsOf(tensor, parameter).count());
    for (Index i = 0; i < values.size(); ++i)
        sets[(sparse ? positions[i] : i) / width].insert(values.data<T>()[i]);
    return sets;
}

template <typename T>
Tensor combined(const Tensor& a, const Tensor& b, Operation operation) {
    const Shape groups = groupsOf(a, "a");
    if (groups != groupsOf(b, "b"))
        throw array::shapesDiffer("Sets are compared row by row, which needs the same leading sizes", outerShape(a),
                                  valueOf("a"), outerShape(b), valueOf("b"));
    const std::vector<std::set<T>> first = setsIn<T>(a, "a"), second = setsIn<T>(b, "b");
    std::vector<T> members;
    std::vector<Index> lengths, positions;
    Index width = 0;
    for (std::size_t i = 0; i < first.size(); ++i) {
        const Index before = std::ssize(members);
        const auto out = std::back_inserter(members);
        if (operation == Operation::Intersection)
            std::ranges::set_intersection(first[i], second[i], out);
        else if (operation == Operation::Union)
            std::ranges::set_union(first[i], second[i], out);
        else
            std::ranges::set_difference(first[i], second[i], out);
        width = std::max(width, lengths.emplace_back(std::ssize(members) - before));
    }
    for (Index row = 0; row < std::ssize(lengths); ++row)
        for (Index i = 0; i < lengths[row]; ++i)
            positions.push_back(row * width + i);
    return sparseAt(positions, castTo(Tensor::vector(members), storedValues(a).dtype()), groups + Shape{width});
}

Symbol setsArgument(Call& call, const char* parameter) {
    const Symbol sets =
        call[parameter].typeName() == "SparseTensor" ? call.anyTensor(parameter) : call.tensor(parameter);
    const DType dtype = sets.dtype();
    call.requireDType(parameter, sets, (dtype >= DType::Int8 && dtype <= DType::UInt16) || dtype == DType::String,
                      "whole numbers or strings");
    return sets;
}

Value combine(Call& call, Operation operation, bool isSwapped) {
    const Symbol a = setsArgument(call, "a"), b = setsArgument(call, "b");
    if (a.dtype() != b.dtype())
        throw Error(code::DTypeMismatch, "{} needs one dtype, but gets {} and {}", call.title(), nameOf(a.dtype()),
                    nameOf(b.dtype()))
            .blaming(dtypeOf("b"))
            .blaming(dtypeOf("a"));
    if (operation == Operation::Difference && !a.type().isDense() && b.type().isDense())
        throw Error(code::KindMismatch, "difference takes a dense and a sparse tensor only in that order")
            .blaming(structureOf("a"));
    call.requireRank("a", a, 2, -1);
    call.requireRank("b", b, 2, -1);
    const bool isCompared = a.rank() >= 0 && b.rank() >= 0;
    const int compared = a.type().isDense() && b.type().isDense() ? a.rank() - 1 : 0;
    if (isCompared &&
        (a.rank() != b.rank() || !a.shape().slice(0, compared).compatibleWith(b.shape().slice(0, compared))))
        throw array::shapesDiffer("Sets are compared row by row, which needs the same leading sizes", a.shape(),
                                  valueOf("a"), b.shape(), valueOf("b"));
    const TensorType type =
        TensorType::sparse(a.dtype(), array::allDecidedBy("the members of the sets", std::max(a.rank(), b.rank())));
    return call.emit({a, b}, type, [=, isText = a.dtype() == DType::String](Frame& in) {
        return (isText ? combined<Bytes> : combined<Index>)(in[isSwapped], in[!isSwapped], operation);
    });
}

template <typename T>
Tensor sizesOf(const Tensor& tensor) {
    std::vector<std::int32_t> sizes;
    for (const std::set<T>& set : setsIn<T>(tensor, "a"))
        sizes.push_back(static_cast<std::int32_t>(set.size()));
    return Tensor::vector(sizes).reshaped(groupsOf(tensor, "a"));
}

Value size(Call& call) {
    tensorOfKind(call, "a", TensorKind::Sparse);
    const Symbol a = setsArgument(call, "a");
    return call.emit({a}, {DType::Int32, array::allDecidedBy("a dense shape", -1)},
                     [isText = a.dtype() == DType::String](Frame& in) {
                         return isText ? sizesOf<Bytes>(in[0]) : sizesOf<Index>(in[0]);
                     });
}

} // namespace

void defineSets(const Definer& define) {
    const auto names = [](std::string_view name) { return namesUnder("tf.sets. tf.compat.v1.sets.set_", name); };
    define.function(names("intersection"), "a, b, validate_indices=True",
                    "Row by row, the values in both, as a sparse tensor.",
                    [](Call& call) { return combine(call, Operation::Intersection, false); });
    define.function(names("union"), "a, b, validate_indices=True",
                    "Row by row, the values in either, as a sparse tensor.",
                    [](Call& call) { return combine(call, Operation::Union, false); });
    define.function(names("difference"), "a, b, aminusb=True, validate_indices=True",
                    "Row by row, the values in a and not in b, as a sparse tensor.",
                    [](Call& call) { return combine(call, Operation::Difference, !call.flag("aminusb")); });
    define.function(names("size"), "a, validate_indices=True",
                    "How many different values each row of a sparse tensor has.", size);
}

} // namespace shapescope::composite
