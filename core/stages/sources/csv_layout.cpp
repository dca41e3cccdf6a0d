#include "core/stages/sources/csv_layout.h"

#include <algorithm>

namespace shapescope::sources {

std::vector<Tensor> CsvLayout::allocate(const Shape& shape) const {
    std::vector<Tensor> components(order.empty() ? defaults.size() : order.size());
    for (std::size_t component = 0; component < components.size(); ++component)
        components[component] = Tensor::allocate(defaults[columnOf(component)].dtype(), shape);
    return components;
}

void CsvLayout::store(const CsvRows& rows, std::vector<Tensor>& components, Index at) const {
    if (rows.flaw())
        throw Error(*rows.flaw());
    CsvFields kept;
    for (Index column = 0; !excluded.empty() && column < std::ssize(rows.fields()); ++column)
        if (!std::ranges::binary_search(excluded, column))
            kept.push_back(rows.fields()[column]);
    const CsvFields& fields = excluded.empty() ? rows.fields() : kept;
    columns.requireCount(fields, rows.text(), defaults.size());
    for (std::size_t component = 0; component < components.size(); ++component) {
        const int i = columnOf(component);
        columns.store(fields, rows.text(), i, defaults[i], components[component], at);
    }
}

} // namespace shapescope::sources
