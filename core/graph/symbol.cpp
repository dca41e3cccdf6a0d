#include "core/graph/derivation.h"

namespace shapescope {

Symbol Symbol::of(Tensor value) {
    TensorType type = TensorType::of(value);
    return Symbol({.type = std::move(type), .constant = std::move(value), .isStatic = true});
}

const Tensor* Symbol::constant() const {
    if (m_data->constant)
        return &*m_data->constant;
    return isConstant() ? &m_data->derivation->outputs()[m_data->output] : nullptr;
}

const Tensor* Symbol::computed() const {
    return m_data->derivation && !m_data->derivation->isComputed() ? nullptr : constant();
}

StaticShape Symbol::asShape() const {
    if (const Tensor* value = constant(); value && isInteger(value->dtype())) {
        const std::vector<Index> numbers = value->integers();
        std::vector<Dim> dims(numbers.begin(), numbers.end());
        if (m_data->sizes && m_data->sizes->size() == dims.size())
            for (std::size_t i = 0; i < dims.size(); ++i)
                if ((*m_data->sizes)[i].size == dims[i].size)
                    dims[i] = (*m_data->sizes)[i];
        return dims;
    }
    if (m_data->sizes)
        return *m_data->sizes;
    if (rank() == 0)
        return StaticShape::ofRank(1);
    if (rank() == 1 && shape()[0].known() && shape()[0].size < 256)
        return StaticShape::ofRank(static_cast<int>(shape()[0].size));
    return StaticShape::unknownRank("The number of sizes in the shape is not known before running");
}

Symbol Symbol::withType(TensorType type) const {
    Data data = *m_data;
    data.type = std::move(type);
    return Symbol(std::move(data));
}

Symbol Symbol::withSizes(std::vector<Dim> sizes) const {
    Data data = *m_data;
    data.sizes = std::move(sizes);
    return Symbol(std::move(data));
}

} // namespace shapescope
