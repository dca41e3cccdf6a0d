#include "core/ops/strings/strings.h"

#include "core/base/text.h"
#include "core/ops/composite/ragged.h"
#include "core/tensor/composite.h"

namespace shapescope::strings {

bool countsCharacters(const Call& call) {
    const std::string unit = call.text("unit");
    if (unit != "BYTE" && unit != "UTF8_CHAR")
        throw Error(code::InvalidArgument, "unit must be 'BYTE' or 'UTF8_CHAR', but is {}", excerpt(unit))
            .blaming(valueOf("unit"));
    return unit == "UTF8_CHAR";
}

Symbol scalarString(Call& call, const ParameterRef& parameter) {
    Symbol text = call.tensor(parameter, DType::String);
    call.requireRank(parameter, text, 0);
    return text;
}

Symbol denseOrRagged(Call& call, const ParameterRef& parameter, DType dtype) {
    const Value& value = call[parameter];
    if (value.typeName() != "RaggedTensor") {
        const auto differsInLength = [&](const Value& row) {
            return row.isSequence() && row.items().size() != value.items()[0].items().size();
        };
        const bool isUneven = value.isSequence() && !value.items().empty() && value.items()[0].isSequence() &&
                              std::ranges::any_of(value.items(), differsInLength);
        return isUneven ? call.apply("tf.ragged.constant", {value, dtype}) : call.tensor(parameter, dtype);
    }
    call.requireDType(parameter, value.symbol(), value.symbol().dtype() == dtype, nameOf(dtype));
    return call.anyTensor(parameter);
}

Rows::Rows(const Tensor& tensor) {
    composite::Levels levels(tensor);
    splits = std::move(levels.deepen(levels.rank() - 1).splits);
    items = levels.values.reshaped({levels.values.size()});
}

Tensor Rows::over(Tensor values) const {
    return splits.empty() ? values : Ragged::make(splits, std::move(values));
}

TensorType splitType(const Symbol& input, DType dtype, const Dim& pieces) {
    if (input.rank() == 0)
        return {dtype, {pieces}};
    TensorType type = TensorType::ragged(dtype, input.shape() + StaticShape{pieces}, input.rank());
    type.splitsDType = input.type().splitsDType;
    return type;
}

Tensor splitValue(const Tensor& input, const std::vector<Index>& ends, Tensor pieces) {
    if (storedValues(input).rank() == 0)
        return pieces;
    Rows rows(input);
    rows.splits.push_back(Tensor::vector(ends));
    return rows.over(std::move(pieces));
}

} // namespace shapescope::strings
