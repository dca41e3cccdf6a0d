#pragma once

#include "core/tensor/dtype.h"

// Numbers as the cells of a table spell them.

namespace shapescope {

/// What people write for a number that they do not have.
inline constexpr std::string_view missingNumbers[] = {"", "?", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"};
bool isMissingNumber(std::string_view text);

struct NumberFormat {
    char decimal = '.';
    /// Between groups of three digits; 0 for none. A space stands for the no-break spaces too.
    char thousands = 0;

    bool operator==(const NumberFormat&) const = default;
    /// With a decimal point and without groups; it may lie in `buffer`. Empty if a mark stands where none can.
    std::string_view normalized(std::string_view text, std::string& buffer) const;
};

/// The digits of a decimal number, as it is written.
struct Numeral {
    /// From the first to the last digit that is not zero; 0 for zero.
    int digits = 0;
    /// The power of ten of the last of them.
    int lowestPlace = 0;
    /// Nothing but digits after the sign.
    bool isInteger = true;
    /// An integer such as 007.
    bool isZeroPadded = false;

    /// Nothing for any other text, `nan` and `inf` among them. `text` is normalized.
    static std::optional<Numeral> of(std::string_view text);
    /// A float32 or float64 that is read from `text`, whose digits these are, gives them back.
    bool fits(DType dtype, std::string_view text) const;
};

/// It is a number in this format, `nan` and `inf` included.
bool isNumberIn(const NumberFormat& format, std::string_view text);

} // namespace shapescope
