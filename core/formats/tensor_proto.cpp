#include "core/formats/tensor_proto.h"

#include "core/base/error.h"
#include "core/formats/example.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace shapescope {
namespace {

/// TensorFlow's number for each DType.
constexpr int dtypeNumbers[] = {10, 6, 5, 3, 9, 4, 17, 22, 23, 19, 14, 1, 2, 8, 18, 7};

constexpr int dtypeField = 1, shapeField = 2, versionField = 3, contentField = 4, stringField = 8;
constexpr int axisField = 2, sizeField = 1;

Shape decodeShape(protozero::pbf_reader message) {
    Shape shape;
    while (message.next(axisField, protozero::pbf_wire_type::length_delimited)) {
        protozero::pbf_reader axis = message.get_message();
        shape.append(axis.next(sizeField, protozero::pbf_wire_type::varint) ? axis.get_int64() : 0);
    }
    return shape;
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

std::optional<Tensor> decodeTensor(const Bytes& message) {
    using protozero::pbf_wire_type, protozero::tag_and_type;
    const int* number = std::end(dtypeNumbers);
    Shape shape;
    Bytes content;
    std::vector<Bytes> strings;
    bool hasListedNumbers = false;
    try {
        for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
            const auto bytes = [&] {
                const protozero::data_view view = reader.get_view();
                return message.part({view.data(), view.size()});
            };
            switch (reader.tag_and_type()) {
            case tag_and_type(dtypeField, pbf_wire_type::varint):
                number = std::ranges::find(dtypeNumbers, reader.get_enum());
                break;
            case tag_and_type(shapeField, pbf_wire_type::length_delimited):
                shape = decodeShape(reader.get_message());
                break;
            case tag_and_type(contentField, pbf_wire_type::length_delimited): content = bytes(); break;
            case tag_and_type(stringField, pbf_wire_type::length_delimited): strings.push_back(bytes()); break;
            default: hasListedNumbers |= reader.tag() > versionField; reader.skip();
            }
        }
    } catch (const protozero::exception&) {
        return std::nullopt;
    }
    if (number == std::end(dtypeNumbers))
        return std::nullopt;
    if (hasListedNumbers)
        throw unsupported("a tensor that make_tensor_proto wrote as a list of numbers");
    const auto dtype = static_cast<DType>(number - dtypeNumbers);
    auto size = static_cast<Index>(dtype == DType::String ? 1 : itemSize(dtype));
    for (const Index length : shape)
        if (length < 0 || __builtin_mul_overflow(size, length, &size))
            return std::nullopt;
    if (size != (dtype == DType::String ? std::ssize(strings) : std::ssize(content)))
        return std::nullopt;
    return dtype == DType::String ? Tensor::vector(strings).reshaped(shape) : Tensor::over(dtype, shape, content);
}

} // namespace shapescope
