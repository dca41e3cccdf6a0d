#include "core/live/tensorflow/items.h"

#include "core/tensor/composite.h"
#include "core/trace/convert.h"

#include <algorithm>
#include <cstring>

namespace shapescope::live {
namespace {

using Json = nlohmann::json;

void expectOfAnswer(bool holds) {
    if (!holds)
        throw unreadableAnswer();
}

DType dtypeFrom(const Json& name) {
    const std::optional<DType> dtype = dtypeNamed(name.get<std::string>());
    expectOfAnswer(dtype && *dtype != DType::Variant);
    return *dtype;
}

Shape shapeFrom(const Json& sizes) {
    const std::vector<Index> all = sizes;
    expectOfAnswer(all.size() <= Shape::maxRank);
    return Shape(all);
}

Tensor denseFrom(const Json& item, const Bytes& data) {
    const DType dtype = dtypeFrom(item.at("of"));
    const Shape shape = shapeFrom(item.at("shape"));
    const std::size_t offset = item.at("offset"), size = item.at("size"), whole = checkedByteSize(dtype, shape);
    expectOfAnswer(offset <= data.size() && size <= data.size() - offset);
    const std::string_view raw = data.view().substr(offset, size);
    if (dtype != DType::String) {
        expectOfAnswer(size == whole);
        return Tensor::over(dtype, shape, data.part(raw));
    }
    std::size_t start = shape.count() * sizeof(std::uint64_t);
    expectOfAnswer(start <= size);
    Tensor texts = Tensor::allocate(dtype, shape);
    for (Index i = 0; i < texts.size(); ++i) {
        std::uint64_t length = 0;
        std::memcpy(&length, raw.data() + i * sizeof length, sizeof length);
        expectOfAnswer(length <= size - start);
        texts.mutableData<Bytes>()[i] = data.part(raw.substr(start, length));
        start += length;
    }
    return texts;
}

Tensor raggedFrom(const Json& item, const Bytes& data) {
    const Tensor values = denseFrom(item.at("values"), data);
    std::vector<Tensor> splits;
    for (const Json& level : item.at("splits"))
        splits.push_back(denseFrom(level, data));
    expectOfAnswer(!splits.empty() && values.rank() > 0);
    Index below = values.dim(0);
    for (auto level = splits.rbegin(); level != splits.rend(); ++level) {
        expectOfAnswer(level->dtype() == DType::Int64 && level->rank() == 1 && level->size() > 0);
        const std::span<const Index> bounds = level->values<Index>();
        expectOfAnswer(bounds.front() == 0 && bounds.back() == below && std::ranges::is_sorted(bounds));
        below = level->size() - 1;
    }
    return Ragged::make(std::move(splits), values);
}

Tensor sparseFrom(const Json& item, const Bytes& data) {
    const Tensor indices = denseFrom(item.at("indices"), data), values = denseFrom(item.at("values"), data);
    const Shape shape = shapeFrom(item.at("dense_shape"));
    expectOfAnswer(indices.dtype() == DType::Int64 && values.rank() == 1 &&
                   indices.shape() == Shape{values.size(), shape.rank()});
    return Sparse::make(indices, values, shape);
}

Value specFrom(const Json& item) {
    TensorType type{dtypeFrom(item.at("of")), item.at("shape").is_null()
                                                  ? StaticShape::unknownRank("TensorFlow does not know it")
                                                  : StaticShape(shapeFrom(item["shape"]))};
    type.kind = item["spec"] == "ragged"   ? TensorKind::Ragged
                : item["spec"] == "sparse" ? TensorKind::Sparse
                                           : type.kind;
    type.raggedRank = item.at("ragged_rank");
    return toSpec(type);
}

Value nestFrom(const Json& item, const Bytes& data, int depth) {
    expectOfAnswer(depth <= 64);
    const auto all = [&](const char* key) {
        Values values;
        for (const Json& part : item.at(key))
            values.push_back(nestFrom(part, data, depth + 1));
        return values;
    };
    if (!item.is_object())
        return item.is_null()             ? Value()
               : item.is_boolean()        ? Value(item.get<bool>())
               : item.is_number_integer() ? Value(item.get<Index>())
               : item.is_number()         ? Value(item.get<double>())
                                          : Value(item.get<std::string>());
    if (item.contains("array"))
        return Value::array(Symbol::of(denseFrom(item["array"], data)));
    if (item.contains("tensor"))
        return Symbol::of(tensorFrom(item["tensor"], data));
    if (item.contains("bytes")) {
        const Tensor text = denseFrom(item["bytes"], data);
        expectOfAnswer(text.dtype() == DType::String && text.size() == 1);
        return Value::bytes(std::string(text.stringAt()));
    }
    if (item.contains("float"))
        return std::strtod(item["float"].get<std::string>().c_str(), nullptr);
    if (item.contains("dtype"))
        return dtypeFrom(item["dtype"]);
    if (item.contains("element"))
        return Fields::make("DatasetSpec", {{"element_spec", nestFrom(item["element"], data, depth + 1)}});
    if (item.contains("spec"))
        return specFrom(item);
    if (item.contains("list"))
        return Value::list(all("list"));
    if (item.contains("tuple")) {
        const std::vector<std::string> fields = item.at("fields");
        expectOfAnswer(fields.empty() || fields.size() == item["tuple"].size());
        return fields.empty() ? Value::tuple(all("tuple")) : Value::tuple(all("tuple"), fields);
    }
    const Values keys = all("keys"), values = all("dict");
    expectOfAnswer(keys.size() == values.size());
    DictEntries entries;
    for (std::size_t i = 0; i < keys.size(); ++i)
        entries.emplace_back(keys[i], values[i]);
    return Value::dict(std::move(entries));
}

} // namespace

Error unreadableAnswer() {
    return Error(code::Unsupported, "An answer of the live run cannot be read");
}

Value valueFrom(const Json& item, const Bytes& data) {
    return readingAnswer([&] { return nestFrom(item, data, 0); });
}

Tensor tensorFrom(const Json& item, const Bytes& data) {
    return readingAnswer([&] {
        return item.contains("splits")    ? raggedFrom(item, data)
               : item.contains("indices") ? sparseFrom(item, data)
                                          : denseFrom(item, data);
    });
}

Json itemFor(const Tensor& tensor, std::string& data) {
    const std::size_t offset = data.size();
    if (tensor.dtype() == DType::Variant)
        throw unsupported("Handing a ragged or sparse tensor to the live run's Python");
    if (tensor.dtype() == DType::String) {
        for (const Bytes& text : tensor.values<Bytes>()) {
            const std::uint64_t length = text.size();
            data.append(reinterpret_cast<const char*>(&length), sizeof length);
        }
        for (const Bytes& text : tensor.values<Bytes>())
            data += text.view();
    } else {
        data += tensor.bytes().view();
    }
    return {{"of", nameOf(tensor.dtype())},
            {"shape", std::vector<Index>(tensor.shape().begin(), tensor.shape().end())},
            {"offset", offset},
            {"size", data.size() - offset}};
}

} // namespace shapescope::live
