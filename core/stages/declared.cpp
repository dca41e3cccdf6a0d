#include "core/stages/declared.h"

#include "core/trace/convert.h"
#include "core/trace/needs_opaque.h"

namespace shapescope {
namespace {

/// False if they are nested differently.
bool collect(const Structure& structure, const Value& nest, Values& leaves) {
    if (structure.kind == Structure::Kind::Leaf || nest.isNone()) {
        leaves.insert(leaves.end(), structure.leafCount(), nest);
        return true;
    }
    const bool isDict = structure.kind == Structure::Kind::Dict;
    if (!nest.is(isDict ? Value::Kind::Dict : Value::Kind::Tuple) ||
        (isDict ? nest.entries().size() : nest.items().size()) != structure.items.size())
        return false;
    for (std::size_t i = 0; i < structure.items.size(); ++i) {
        const Value* item = !isDict                 ? &nest.items()[i]
                            : structure.integerKeys ? nest.find(Index{std::stoll(structure.keys[i])})
                                                    : nest.find(structure.keys[i]);
        if (!item || !collect(structure.items[i], *item, leaves))
            return false;
    }
    return true;
}

} // namespace

Values leavesUpTo(const Call& call, const ParameterRef& parameter, const Structure& structure) {
    Values leaves;
    if (collect(structure, call[parameter], leaves))
        return leaves;
    const std::vector<std::string> dots(structure.leafCount(), "...");
    throw Error(code::StructureMismatch, "{} must be nested as the elements are, {}, but is {}", parameter.name,
                structure.text(dots), call[parameter].repr())
        .helping(call[parameter].is(Value::Kind::List) ? "A list counts as one value here: write a tuple" : "")
        .blaming(structureOf(parameter));
}

ElementType declaredElement(const Call& call, const char* parameter) {
    for (const char* name : {parameter, "output_shapes"})
        if (const Value* opaque = call[name].findOpaque())
            throw NeedsOpaque(*opaque);
    const Flattened flat = flatten(call[parameter], Lists::AreLeaves);
    if (flat.leaves.empty())
        throw Error(code::StructureMismatch, "{} states no tensor", parameter).blaming(structureOf(parameter));
    ElementType element{flat.structure};
    const Values shapes = leavesUpTo(call, "output_shapes", flat.structure);
    for (std::size_t i = 0; i < shapes.size(); ++i) {
        const std::optional<TensorType> type = fromSpec(flat.leaves[i]);
        if (!type)
            throw Error(code::InvalidArgument, "{} cannot hold {}", parameter, flat.leaves[i].description())
                .blaming(valueOf(parameter));
        element.components.push_back(shapes[i].isNone() ? *type : type->withShape(toStaticShape(shapes[i])));
    }
    return element;
}

} // namespace shapescope
