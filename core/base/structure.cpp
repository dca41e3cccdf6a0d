#include "core/base/structure.h"

#include "core/base/text.h"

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

std::vector<std::string> Structure::leafKeys() const {
    std::vector<std::string> result;
    for (Leaf& leaf : leavesOf(*this))
        result.push_back(std::move(leaf.key));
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

} // namespace shapescope
