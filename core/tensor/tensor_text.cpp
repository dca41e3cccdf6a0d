#include "core/base/text.h"
#include "core/tensor/composite.h"
#include "core/tensor/visit.h"

namespace shapescope {
namespace {

void write(const Tensor& tensor, Index& budget, std::string& out) {
    const auto* ragged = tensor.object<Ragged>();
    if (const auto* sparse = tensor.object<Sparse>())
        return write(sparse->values, budget, out);
    if (!ragged && tensor.rank() == 0) {
        out += itemText(tensor, 0);
        --budget;
        return;
    }
    const Index rows = ragged ? ragged->rowCount() : tensor.dim(0);
    budget -= rows == 0 ? 1 : 0;
    out += '[';
    for (Index i = 0; i < rows; ++i) {
        out += i > 0 ? ", " : "";
        if (budget <= 0) {
            out += "...";
            break;
        }
        write(ragged ? ragged->row(i) : tensor.row(i), budget, out);
    }
    out += ']';
}

} // namespace

std::string itemText(const Tensor& tensor, Index i) {
    const DType dtype = tensor.dtype();
    if (dtype == DType::String)
        return excerpt(tensor.stringAt(i));
    if (dtype == DType::Bool)
        return tensor.data<bool>()[i] ? "True" : "False";
    if (!isReal(dtype))
        return fmt::format("<{}>", nameOf(dtype));
    const Tensor item = castTo(tensor.view(i, {}), computedAs(dtype));
    std::string text = visitNumber(item.dtype(), [&]<typename T>(T) { return fmt::format("{}", +*item.data<T>()); });
    return isFloating(dtype) && text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string valuesText(const Tensor& tensor, Index limit) {
    std::string text;
    write(tensor, limit, text);
    return text;
}

} // namespace shapescope
