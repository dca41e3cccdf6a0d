#include "core/ops/keras/feeding/arrays.h"

namespace shapescope::keras {

bool isListOfScalars(const Value& value) {
    if (!value.isSequence() || value.items().empty())
        return false;
    const Value& first = value.items()[0];
    return first.isNumber() || first.isText() || (first.is(Value::Kind::Array) && first.symbol().rank() == 0) ||
           isListOfScalars(first);
}

Value asArrays(Call& call, const Value& data, const ParameterRef& parameter) {
    if (data.is(Value::Kind::Tensor) && !data.isDataset())
        return data;
    if (data.is(Value::Kind::Array))
        return call.convert(data, parameter);
    if (isListOfScalars(data)) {
        try {
            return call.convert(data, parameter);
        } catch (const Error&) {
            // Keras 2 takes each of several lists for an input of its own.
            if (!data.items()[0].isSequence() || data.items().size() > 8)
                throw;
        }
    }
    if (data.isSequence() && !data.items().empty()) {
        Values items;
        for (const Value& item : data.items())
            items.push_back(asArrays(call, item, parameter));
        return Value::tuple(std::move(items));
    }
    if (!data.is(Value::Kind::Dict) || data.entries().empty())
        throw unsupported(fmt::format("Giving a model {}", data.description()));
    DictEntries entries;
    for (const auto& [key, item] : data.entries())
        entries.emplace_back(key, asArrays(call, item, parameter));
    return Value::dict(std::move(entries));
}

} // namespace shapescope::keras
