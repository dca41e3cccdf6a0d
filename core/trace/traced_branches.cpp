#include "core/base/text.h"
#include "core/trace/carrying.h"
#include "core/trace/convert.h"
#include "core/trace/tracer.h"

#include <algorithm>

namespace shapescope {
namespace {

StaticShape commonShape(const StaticShape& first, const StaticShape& second) {
    if (!first.hasRank() || !second.hasRank())
        return first.hasRank() ? second : first;
    const std::string reason = fmt::format("one branch gives {} and another {}", first.text(), second.text());
    if (first.rank() != second.rank())
        return StaticShape::unknownRank(reason);
    StaticShape common = first;
    for (int axis = 0; axis < first.rank(); ++axis)
        if (!first[axis].sameAs(second[axis]))
            common.dims()[axis] = Dim::unknown(reason);
    return common;
}

/// Checks one result of all the branches, and adds its tensors to each branch's outputs.
class BranchMerger {
public:
    BranchMerger(Call& call, const std::vector<Branch>& branches)
        : outputs(branches.size()), m_call(call), m_branches(branches) {}

    /// Gives a nest like the result.
    Value add(std::size_t result, const std::string& name) {
        const auto model =
            std::ranges::find_if(m_branches, [&](const Branch& b) { return b.results[result].has_value(); });
        const Value& like = *model->results[result];
        std::vector<Values> leaves;
        for (const Branch& branch : m_branches)
            if (const Value* opaque = branch.results[result] ? branch.results[result]->findOpaque() : nullptr)
                return *opaque;
        for (const Branch& branch : m_branches) {
            const auto& own = branch.results[result];
            if (own && !sameNest(like, *own))
                throw differ(name, *model, like.description(), branch, own->description(), Aspect::Structure);
            leaves.push_back(own ? leavesOf(*own) : Values());
        }
        const Values& modelLeaves = leaves[model - m_branches.begin()];
        for (std::size_t leaf = 0; leaf < modelLeaves.size(); ++leaf)
            addLeaf(name, *model, modelLeaves[leaf], leaves, leaf);
        return like;
    }

    std::vector<std::vector<Symbol>> outputs;
    std::vector<TensorType> types;

private:
    static Error differ(const std::string& name, const Branch& first, const std::string& firstText,
                        const Branch& second, const std::string& secondText, Aspect aspect) {
        return Error(code::BranchMismatch, "{} is {} in {}, but {} in {}", name, firstText, first.title, secondText,
                     second.title)
            .helping("Where a tensor picks the branch, all branches must give the same structure and dtypes")
            .blaming({second.parameter, aspect})
            .blaming({first.parameter, aspect});
    }

    void addLeaf(const std::string& name, const Branch& model, const Value& like, const std::vector<Values>& leaves,
                 std::size_t leaf) {
        std::vector<Symbol> symbols(m_branches.size());
        std::optional<TensorType> type;
        for (std::size_t b = 0; b < m_branches.size(); ++b) {
            if (leaves[b].empty())
                continue;
            const Value& own = leaves[b][leaf];
            if (!canBeTensor(like) || !canBeTensor(own)) {
                if (own.equals(like))
                    continue;
                if (own.isNone() || like.isNone())
                    throw differ(name, model, like.description(), m_branches[b], own.description(), Aspect::Structure);
                throw unsupported("Choosing between Python objects by a tensor");
            }
            symbols[b] = carried(m_call, own);
            const TensorType& ownType = symbols[b].type();
            if (type && (type->dtype != ownType.dtype || type->kind != ownType.kind))
                throw differ(name, model, type->text(), m_branches[b], ownType.text(), Aspect::DType);
            type = type ? type->withShape(commonShape(type->shape, ownType.shape)) : ownType;
        }
        if (!type)
            return;
        for (std::size_t b = 0; b < m_branches.size(); ++b) {
            const auto scope = Tracer::Scope::branch(m_call.tracer(), m_branches[b].graph);
            outputs[b].push_back(symbols[b] ? symbols[b] : neverRead(m_call, *type));
        }
        types.push_back(std::move(*type));
    }

    Call& m_call;
    const std::vector<Branch>& m_branches;
};

} // namespace

Values emitBranches(Call& call, const Symbol& selector, const std::vector<Branch>& branches,
                    const std::vector<std::string>& names) {
    BranchMerger merger(call, branches);
    Values nests;
    for (std::size_t result = 0; result < names.size(); ++result)
        nests.push_back(merger.add(result, names[result]));

    std::vector<Symbol> inputs{selector};
    std::vector<Callee> callees;
    std::vector<FunctionPtr> functions;
    for (std::size_t b = 0; b < branches.size(); ++b)
        functions.push_back(callees.emplace_back(*branches[b].graph, merger.outputs[b], inputs).function);
    const auto kernel = [callees](Frame& in) {
        const Index last = std::ssize(callees) - 1;
        const Index wanted =
            in[0].dtype() == DType::Bool || in[0].size() != 1 ? !conditionHolds(in[0]) : in[0].integerAt();
        std::vector<Tensor> values;
        callees[wanted < 0 || wanted > last ? last : wanted].runner(in.rest()).run(values, in.execution());
        setOutputs(in, values);
    };
    const std::vector<Symbol> results = call.emitMany(
        inputs, merger.types, kernel, {.effect = effectOf(functions), .keepsHalves = true, .kind = OpKind::Branch});
    for (std::size_t i = 0; i < results.size(); ++i) {
        std::vector<Symbol> choices{selector};
        for (const std::vector<Symbol>& outputs : merger.outputs)
            choices.push_back(outputs[i]);
        defineValue(call, OpKind::Branch, results[i], choices);
    }
    auto next = results.begin();
    for (Value& nest : nests)
        nest = unloaded(nest, next);
    return nests;
}

} // namespace shapescope
