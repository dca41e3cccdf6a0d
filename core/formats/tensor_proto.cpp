#include "core/formats/tensor_proto.h"

#include "core/base/error.h"
#include "core/formats/example.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace shapescope {
namespace {

/// TensorFlow's number for each DType.
constexpr int dtypeNumbers[] = {10, 6, 5, 3, 9, 4, 17, 22, 23, 19, 14, 1, 2, 8, 18, 7};

/// The field that lists the items of each DType, where they are not given as one run of bytes.
constexpr unsigned listFields[] = {11, 7, 7, 7, 10, 7, 7, 16, 17, 13, 13, 5, 6, 9, 12, 8};

constexpr int dtypeField = 1, shapeField = 2, contentField = 4, stringField = 8;
constexpr int axisField = 2, sizeField = 1;

Shape decodeShape(protozero::pbf_reader message) {
    Shape shape;
    while (message.next(axisField, protozero::pbf_wire_type::length_delimited)) {
        protozero::pbf_reader axis = message.get_message();
        shape.append(axis.next(sizeField, protozero::pbf_wire_type::varint) ? axis.get_int64() : 0);
    }
    return shape;
}

/// The bytes of the numbers in a field, which may be packed or single.
void appendNumbers(std::string& items, protozero::pbf_reader& reader, DType dtype) {
    const char* next = reader.data().data();
    if (reader.wire_type() == protozero::pbf_wire_type::length_delimited)
        next = reader.get_view().data();
    else
        reader.skip();
    const char* end = reader.data().data();
    if (dtype == DType::Float32 || dtype == DType::Float64 || isComplex(dtype)) {
        items.append(next, end);
        return;
    }
    while (next != end) {
        const std::uint64_t read = protozero::decode_varint(&next, end),
                            number = dtype == DType::Bool ? read != 0 : read;
        items.append(reinterpret_cast<const char*>(&number), itemSize(dtype));
    }
}

Tensor listedItems(const Bytes& message, DType dtype) {
    std::vector<Bytes> strings;
    std::string numbers;
    for (protozero::pbf_reader reader(message.data(), message.size());
         reader.next(listFields[static_cast<int>(dtype)]);) {
        if (dtype != DType::String) {
            appendNumbers(numbers, reader, dtype);
        } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
            const protozero::data_view view = reader.get_view();
            strings.push_back(message.part({view.data(), view.size()}));
        } else {
            reader.skip();
        }
    }
    if (dtype == DType::String)
        return Tensor::vector(strings);
    return Tensor::over(dtype, {static_cast<Index>(numbers.size() / itemSize(dtype))}, Bytes(numbers));
}

} // namespace

std::string encodeTensor(const Tensor& tensor) {
    if (tensor.dtype() == DType::Variant)
        throw unsupported("serializing a variant tensor");
    std::string shape;
    for (const Index size : tensor.shape()) {
        std::string axis;
        if (size != 0)
            protozero::pbf_writer(axis).add_int64(sizeField, size);
        shape += encodeField(axisField, axis);
    }
    std::string message;
    protozero::pbf_writer(message).add_enum(dtypeField, dtypeNumbers[static_cast<int>(tensor.dtype())]);
    message += encodeField(shapeField, shape);
    if (tensor.dtype() == DType::String)
        for (const Bytes& item : tensor.values<Bytes>())
            message += encodeField(stringField, item.view());
    else if (tensor.size() > 0)
        message += encodeField(contentField, tensor.bytes().view());
    return message;
}

std::optional<Tensor> decodeTensor(const Bytes& message) try {
    using protozero::pbf_wire_type, protozero::tag_and_type;
    const int* number = std::end(dtypeNumbers);
    Shape shape;
    Bytes content;
    for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
        switch (reader.tag_and_type()) {
        case tag_and_type(dtypeField, pbf_wire_type::varint):
            number = std::ranges::find(dtypeNumbers, reader.get_enum());
            break;
        case tag_and_type(shapeField, pbf_wire_type::length_delimited):
            shape = decodeShape(reader.get_message());
            break;
        case tag_and_type(contentField, pbf_wire_type::length_delimited): {
            const protozero::data_view view = reader.get_view();
            content = message.part({view.data(), view.size()});
            break;
        }
        default: reader.skip();
        }
    }
    if (number == std::end(dtypeNumbers))
        return std::nullopt;
    const auto dtype = static_cast<DType>(number - dtypeNumbers);
    auto size = static_cast<Index>(itemSize(dtype));
    for (const Index length : shape)
        if (length < 0 || __builtin_mul_overflow(size, length, &size))
            return std::nullopt;
    if (content.empty() || dtype == DType::String)
        return spread(listedItems(message, dtype), shape);
    return size == std::ssize(content) ? std::optional(Tensor::over(dtype, shape, content)) : std::nullopt;
} catch (const protozero::exception&) {
    return std::nullopt;
}

} // namespace shapescope
