#pragma once

#include "core/base/codes.h"

#include <fmt/core.h>

#include <exception>
#include <string>
#include <vector>

namespace shapescope {

/// An argument of the call that failed: by parameter name, or by position in the op's parameter list.
struct ParameterRef {
    std::string name;
    int position = -1;

    ParameterRef(int position) : position(position) {}
    ParameterRef(const char* name) : name(name) {}
    ParameterRef(std::string_view name) : name(name) {}
    ParameterRef(std::string name) : name(std::move(name)) {}
};

enum class Aspect { Value, DType, Rank, Axis, Structure };

/// The property of an argument that is wrong. Blame walks back from here to where that property was made.
struct Suspect {
    ParameterRef parameter;
    Aspect aspect = Aspect::Value;
    int axis = -1; ///< Aspect::Axis: which one, from the front; -1 for the shape as a whole.
    int item = -1; ///< Which item of a list, or which component of a dataset's element; -1 for any.
};

Suspect valueOf(ParameterRef parameter, int item = -1);
Suspect dtypeOf(ParameterRef parameter, int item = -1);
Suspect rankOf(ParameterRef parameter, int item = -1);
Suspect axisOf(ParameterRef parameter, int axis, int item = -1);
Suspect structureOf(ParameterRef parameter, int item = -1);

/// What every layer throws. The message is one plain sentence for the user, without a full stop.
///
///     throw Error(code::RankMismatch, "read_file needs one name, but gets {}", text).blaming(rankOf("filename"));
struct Error : std::exception {
    Code code;
    std::string message;
    std::string help;              ///< What to do about it, where the thrower knows.
    std::vector<Suspect> suspects; ///< The likeliest first.
    std::string download;          ///< The public dataset that is not on this computer, if that is the matter.

    Error(Code code, std::string message) : code(code), message(std::move(message)) {}
    template <typename First, typename... Rest>
    Error(Code code, fmt::format_string<const First&, const Rest&...> format, const First& first, const Rest&... rest)
        : Error(code, fmt::vformat(format, fmt::make_format_args(first, rest...))) {}
    // Out of line, for they would be compiled into every op.
    Error(const Error& other);
    Error(Error&& other) noexcept;
    Error& operator=(const Error& other);
    Error& operator=(Error&& other) noexcept;
    ~Error() override;

    Error&& blaming(Suspect suspect) &&;
    Error&& helping(std::string text) &&;
    const char* what() const noexcept override { return message.c_str(); }
};

/// Something that TensorFlow can do and Shapescope cannot. `what` names it: "tf.signal.fft on real data".
Error unsupported(std::string_view what);

} // namespace shapescope
