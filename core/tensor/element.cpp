#include "core/tensor/element.h"

#include "core/base/text.h"

namespace shapescope {

std::string_view nameOf(TensorKind kind) {
    constexpr std::string_view names[] = {"dense", "ragged", "sparse", "dataset"};
    return names[static_cast<int>(kind)];
}

std::string RecordPlace::text() const {
    if (unit == Unit::File)
        return file;
    const std::string place =
        unit == Unit::Line ? "line " + grouped(index + 1) : (unit == Unit::Row ? "row " : "record ") + grouped(index);
    return file.empty() ? place : place + " of " + file;
}

} // namespace shapescope
