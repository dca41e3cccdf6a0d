#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/example.h"
#include "core/formats/tfrecord.h"
#include "core/inspect/printing/json_values.h"
#include "core/inspect/writers/writers.h"
#include "core/ops/composite/ragged.h"
#include "core/tensor/visit.h"

#include <algorithm>
#include <cmath>
#include <functional>

// The formats with one record for each example: TFRecord and JSON Lines.

namespace shapescope::writers {
namespace {

/// Gives the bytes of one example.
using Encoder = std::function<std::string(std::span<const Tensor>)>;

class RecordWriter : public Writer {
public:
    RecordWriter(const std::string& path, Encoder encode) : m_file(path), m_encode(std::move(encode)) {}

    void add(std::span<const Tensor> example) override { m_file.write(m_encode(example)); }
    void commit() override { m_file.commit(); }

private:
    AtomicFile m_file;
    Encoder m_encode;
};

/// Turns each example into a tf.train.Example, whose features are flat lists of int64, float32 or bytes.
class ExampleEncoder {
public:
    explicit ExampleEncoder(Columns columns) : m_columns(std::move(columns)), m_shapes(m_columns.size()) {}

    std::string operator()(std::span<const Tensor> example) {
        std::vector<std::pair<std::string, std::string>> features;
        for (std::size_t i = 0; i < example.size(); ++i) {
            requireExactItems(example[i], m_columns[i].name);
            requireRestorableShape(example[i].shape(), i);
            features.emplace_back(m_columns[i].name, encodeFeature(example[i]));
        }
        return framedRecord(encodeField(1, encodeEntries(features)));
    }

private:
    struct SeenShape {
        Shape first;
        /// The one whose size has changed; -1 if none has.
        int freeAxis = -1;
    };

    static void requireExactItems(const Tensor& tensor, const std::string& name) {
        const bool isDouble = tensor.dtype() == DType::Float64;
        if (!isDouble && tensor.dtype() != DType::UInt64)
            return;
        const Tensor stored = castTo(tensor, isDouble ? DType::Float32 : DType::Int64);
        for (Index i = 0; i < tensor.size(); ++i) {
            if (isDouble ? std::isnan(tensor.realAt(i)) || stored.realAt(i) == tensor.realAt(i)
                         : stored.integerAt(i) >= 0)
                continue;
            std::string value;
            appendNumber(value, tensor, i);
            throw Error(code::WriteFailed, "An Example has only float32 and int64, which cannot hold the {} {} in {}",
                        nameOf(tensor.dtype()), value, name)
                .helping(fmt::format("Convert it first: {}. A .npz or .jsonl file keeps it as it is",
                                     isDouble
                                         ? "tf.cast(x, tf.int64) for whole numbers, tf.cast(x, tf.float32) to round"
                                         : "tf.bitcast(x, tf.int64) keeps its bits"));
        }
    }

    /// The length of a flat list tells the size of one axis at most.
    void requireRestorableShape(const Shape& shape, std::size_t column) {
        if (!m_shapes[column])
            m_shapes[column] = SeenShape{shape};
        auto& [first, freeAxis] = *m_shapes[column];
        bool isRestorable = shape.rank() == first.rank();
        for (int axis = 0; isRestorable && axis < shape.rank(); ++axis) {
            if (shape[axis] == first[axis])
                continue;
            isRestorable = freeAxis < 0 || freeAxis == axis;
            freeAxis = axis;
        }
        if (!isRestorable)
            throw Error(
                code::WriteFailed,
                "An Example holds flat lists, so the shapes of {} would be lost: it has {} at first and {} later",
                m_columns[column].name, first.text(), shape.text())
                .helping("Resize or pad it to one shape, keep its shape with tf.io.serialize_tensor(x), or flatten it "
                         "with tf.reshape(x, [-1]) and add tf.shape(x)");
    }

    Columns m_columns;
    std::vector<std::optional<SeenShape>> m_shapes;
};

void appendJsonText(std::string& json, std::string_view text) {
    if (!isUtf8(text)) {
        json += R"({"base64":")" + base64(text) + "\"}";
        return;
    }
    json += '"';
    for (const char c : text) {
        if (c == '"' || c == '\\')
            json += '\\';
        json += static_cast<unsigned char>(c) < ' ' ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
    }
    json += '"';
}

void appendJsonItem(std::string& json, const Tensor& tensor, Index i) {
    if (tensor.dtype() == DType::String)
        appendJsonText(json, tensor.stringAt(i));
    else if (tensor.dtype() == DType::Bool)
        json += tensor.data<bool>()[i] ? "true" : "false";
    else if (isFloating(tensor.dtype()) && !std::isfinite(tensor.realAt(i)))
        json += fmt::format("\"{}\"", nonFiniteName(tensor.realAt(i)));
    else
        appendNumber(json, tensor, i);
}

void appendJson(std::string& json, const Tensor& tensor) {
    if (tensor.rank() == 0 && tensor.dtype() != DType::Variant)
        return appendJsonItem(json, tensor, 0);
    json += '[';
    for (Index i = 0, count = composite::rowCount(tensor); i < count; ++i) {
        json += i > 0 ? "," : "";
        tensor.rank() == 1 ? appendJsonItem(json, tensor, i) : appendJson(json, composite::rowOf(tensor, i));
    }
    json += ']';
}

} // namespace

void requireNoRaggedAxis(const Columns& columns, std::string_view format) {
    for (const Column& column : columns)
        if (column.type.raggedRank > 0 || (column.type.kind == TensorKind::Sparse && column.type.rank() != 1))
            throw Error(code::WriteFailed, "{} has no place for the rows of {}, which is {}", format, column.name,
                        column.type.text())
                .helping("Make it dense first, or write .jsonl");
}

void appendNumber(std::string& text, const Tensor& tensor, Index i) {
    visitNumberOrBool(tensor.dtype(), [&]<typename T>(T) {
        const std::size_t from = text.size();
        fmt::format_to(std::back_inserter(text), "{}", +tensor.data<T>()[i]);
        if (std::is_floating_point_v<T> && text.find_first_of(".en", from) == std::string::npos)
            text += ".0";
    });
}

WriterPtr tfRecordWriter(const std::string& path, const Columns& columns) {
    requireNoRaggedAxis(columns, "An Example");
    const bool isRecord = columns.size() == 1 && columns[0].name == loneName &&
                          columns[0].type.dtype == DType::String && columns[0].type.rank() == 0;
    const Encoder asItIs = [](std::span<const Tensor> example) { return framedRecord(example[0].stringAt()); };
    return std::make_unique<RecordWriter>(path, isRecord ? asItIs : ExampleEncoder(columns));
}

WriterPtr jsonLinesWriter(const std::string& path, const Columns& columns) {
    return std::make_unique<RecordWriter>(path, [columns](std::span<const Tensor> example) {
        std::string json;
        for (std::size_t i = 0; i < example.size(); ++i) {
            appendJsonText(json += i == 0 ? '{' : ',', columns[i].name);
            appendJson(json += ':', example[i]);
        }
        return json + "}\n";
    });
}

} // namespace shapescope::writers
