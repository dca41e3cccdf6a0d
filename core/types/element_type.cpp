#include "core/types/element_type.h"

#include <algorithm>
#include <map>

namespace shapescope {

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
    const std::vector<std::string> paths = structure.paths();
    const std::vector<std::string> keys = structure.leafKeys();
    std::vector<std::string> wished;
    std::map<std::string, int> uses;
    for (std::size_t i = 0; i < paths.size(); ++i) {
        const auto& meaning = components[i].meaning;
        wished.push_back(!keys[i].empty() ? keys[i] : meaning && !meaning->name.empty() ? meaning->name : paths[i]);
        ++uses[wished.back()];
    }
    for (std::size_t i = 0; i < paths.size(); ++i)
        if (uses[wished[i]] > 1)
            wished[i] = paths[i];
    return wished;
}

std::string ElementType::text() const {
    std::vector<std::string> leaves;
    for (const TensorType& component : components)
        leaves.push_back(component.text());
    return structure.text(leaves);
}

} // namespace shapescope
