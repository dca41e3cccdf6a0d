#pragma once

#include "core/base/error.h"
#include "core/types/element_type.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

// The formats that a run's elements can be written in. Everything here throws code::WriteFailed.

namespace shapescope::writers {

/// Takes elements in order. Its output appears with `commit`, and not at all if it is destroyed before.
class Writer {
public:
    virtual ~Writer() = default;

    virtual void add(std::span<const Tensor> components) = 0;
    virtual void commit() = 0;
    /// What the person should know about the output.
    virtual std::vector<Error> notes() const { return {}; }
};
using WriterPtr = std::unique_ptr<Writer>;

/// A component, with the name under which it is written.
struct Column {
    std::string name;
    TensorType type;
};
using Columns = std::vector<Column>;
/// The name of an element's only component, if it has no other.
inline constexpr std::string_view loneName = "value";

/// `format` is the subject of the message: "A table".
void requireNoRaggedAxis(const Columns& columns, std::string_view format);
/// The shortest text that reads back as item `i`.
void appendNumber(std::string& text, const Tensor& tensor, Index i);

/// One array for each column. The elements are joined along their first axis if they are batches, and else stacked.
WriterPtr npzWriter(const std::string& path, const Columns& columns, bool areBatches);

// These take single examples. Their tensors are dense or ragged, and never of 16-bit floats.

WriterPtr tfRecordWriter(const std::string& path, const Columns& columns);
WriterPtr csvWriter(const std::string& path, const Columns& columns);
WriterPtr jsonLinesWriter(const std::string& path, const Columns& columns);
WriterPtr imageFolderWriter(const std::string& path, const Columns& columns);
WriterPtr cifarWriter(const std::string& path, const Columns& columns);

using WriterMaker = WriterPtr (*)(const std::string& path, const Columns& columns);
/// Takes `batchAxes` leading axes apart, and hands each example to the writer that `make` gives.
WriterPtr byExample(WriterMaker make, const std::string& path, Columns columns, int batchAxes);

} // namespace shapescope::writers
