#pragma once

#include "core/inspect/spec.h"

// What an editor shows of a script, and what it hands back.

namespace shapescope {

/// A constant or a function, where a script or a module defines it.
struct NamedCode {
    /// As the argument writes it: "BATCH_SIZE", "config.size".
    std::string name;
    bool isFunction = false;
    /// The constant's value, or the whole `def`.
    Span span;
    /// For `codeAt` and edit::SetCode, which take a `def` without its indentation.
    SourcePlace place;
};

/// What to print at the end of a line.
struct LineShape {
    enum class Kind { Dataset, Layer, Tensor };

    /// From 1: the line on which its code ends.
    int line = 0;
    Kind kind = Kind::Tensor;
    /// The components of a dataset's element, the outputs of a layer, or the tensors that are assigned or returned.
    std::vector<TensorSpec> types;
    /// "(uint8 [?, 32, 32, 3], int64 [?])"
    std::string text;
    /// The number of the stage or of the layer; 0 for a tensor.
    int number = 0;
};

/// A script or a module as an editor holds it: valid UTF-8, with `\n` for each line end and no byte order mark.
std::string editorText(std::string_view text);
/// What `text` becomes when its `editorText` is changed to `typed`. All that was not touched keeps its bytes, and new
/// lines end as their neighbours do.
std::string typedOver(std::string_view text, std::string_view typed);
/// From an offset in a text to that in its `editorText`, and back. Both count bytes.
std::uint32_t editorOffset(std::string_view text, std::uint32_t offset);
std::uint32_t sourceOffset(std::string_view text, std::uint32_t offsetInEditor);

} // namespace shapescope
