#include "core/types/element_type.h"

#include "core/base/text.h"

#include <algorithm>
#include <map>

namespace shapescope {
namespace {

struct Leaf {
    std::string path;
    std::string key; ///< Of the dict or named tuple that holds it directly.
};

void collect(const Structure& structure, const Leaf& here, std::vector<Leaf>& leaves) {
    if (structure.kind == Structure::Kind::Leaf)
        leaves.push_back(here);
    for (std::size_t i = 0; i < structure.items.size(); ++i) {
        const std::string step = structure.kind == Structure::Kind::Dict ? structure.keys[i] : std::to_string(i);
        collect(structure.items[i],
                {here.path.empty() ? step : here.path + "/" + step, structure.keys.empty() ? "" : structure.keys[i]},
                leaves);
    }
}

std::vector<Leaf> leavesOf(const Structure& structure) {
    std::vector<Leaf> leaves;
    collect(structure, {}, leaves);
    return leaves;
}

} // namespace

Structure Structure::tuple(std::vector<Structure> items) {
    return {Kind::Tuple, std::move(items)};
}

Structure Structure::flatTuple(int count) {
    return tuple(std::vector<Structure>(count));
}

int Structure::leafCount() const {
    int count = kind == Kind::Leaf ? 1 : 0;
    for (const Structure& item : items)
        count += item.leafCount();
    return count;
}

std::vector<std::string> Structure::paths() const {
    std::vector<std::string> result;
    for (Leaf& leaf : leavesOf(*this))
        result.push_back(std::move(leaf.path));
    return result;
}

std::string Structure::text(std::span<const std::string> leaves) const {
    if (kind == Kind::Leaf || kind == Kind::None)
        return kind == Kind::Leaf ? leaves[0] : "None";
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < items.size(); ++i) {
        const std::string label = kind != Kind::Dict ? "" : (integerKeys ? keys[i] : pythonQuoted(keys[i])) + ": ";
        parts.push_back(label + items[i].text(leaves));
        leaves = leaves.subspan(items[i].leafCount());
    }
    return kind == Kind::Dict ? "{" + joined(parts) + "}" : "(" + joined(parts) + (parts.size() == 1 ? ",)" : ")");
}

bool Structure::operator==(const Structure& other) const {
    return kind == other.kind && keys == other.keys && items == other.items;
}

ElementType ElementType::single(TensorType type) {
    return {{}, {std::move(type)}};
}

ElementType ElementType::tuple(std::vector<TensorType> types) {
    return {Structure::flatTuple(static_cast<int>(types.size())), std::move(types)};
}

ElementType ElementType::tuple(const std::vector<ElementType>& items) {
    ElementType result{Structure::tuple({})};
    for (const ElementType& item : items) {
        result.structure.items.push_back(item.structure);
        result.components.insert(result.components.end(), item.components.begin(), item.components.end());
    }
    return result;
}

ElementType ElementType::dict(std::vector<std::pair<std::string, ElementType>> entries) {
    std::map<std::string, std::size_t> sorted;
    for (std::size_t i = 0; i < entries.size(); ++i)
        sorted[entries[i].first] = i;
    std::vector<ElementType> items;
    std::vector<std::string> keys;
    std::vector<int> written(entries.size());
    for (const auto& [key, position] : sorted) {
        written[position] = static_cast<int>(items.size());
        items.push_back(std::move(entries[position].second));
        keys.push_back(key);
    }
    ElementType result = tuple(items);
    result.structure.kind = Structure::Kind::Dict;
    result.structure.keys = std::move(keys);
    if (sorted.size() == entries.size())
        result.structure.writtenOrder = std::move(written);
    return result;
}

std::vector<std::string> ElementType::names() const {
    const std::vector<Leaf> leaves = leavesOf(structure);
    std::vector<std::string> wished;
    std::map<std::string, int> uses;
    for (std::size_t i = 0; i < leaves.size(); ++i) {
        const auto& meaning = components[i].meaning;
        wished.push_back(!leaves[i].key.empty()              ? leaves[i].key
                         : meaning && !meaning->name.empty() ? meaning->name
                                                             : leaves[i].path);
        ++uses[wished.back()];
    }
    for (std::size_t i = 0; i < leaves.size(); ++i)
        if (uses[wished[i]] > 1)
            wished[i] = leaves[i].path;
    return wished;
}

std::string ElementType::text() const {
    std::vector<std::string> leaves;
    for (const TensorType& component : components)
        leaves.push_back(component.text());
    return structure.text(leaves);
}

} // namespace shapescope
