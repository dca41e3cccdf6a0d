#include "core/base/error.h"

namespace shapescope {

Suspect valueOf(ParameterRef parameter, int item) {
    return {std::move(parameter), Aspect::Value, -1, item};
}
Suspect dtypeOf(ParameterRef parameter, int item) {
    return {std::move(parameter), Aspect::DType, -1, item};
}
Suspect rankOf(ParameterRef parameter, int item) {
    return {std::move(parameter), Aspect::Rank, -1, item};
}
Suspect axisOf(ParameterRef parameter, int axis, int item) {
    return {std::move(parameter), Aspect::Axis, axis, item};
}
Suspect structureOf(ParameterRef parameter, int item) {
    return {std::move(parameter), Aspect::Structure, -1, item};
}

Error::Error(const Error& other) = default;
Error::Error(Error&& other) noexcept = default;
Error& Error::operator=(const Error& other) = default;
Error& Error::operator=(Error&& other) noexcept = default;
Error::~Error() = default;

Error&& Error::blaming(Suspect suspect) && {
    suspects.push_back(std::move(suspect));
    return std::move(*this);
}

Error&& Error::helping(std::string text) && {
    help = std::move(text);
    return std::move(*this);
}

Error unsupported(std::string_view what) {
    return {code::Unsupported, "Not supported by Shapescope: {}", what};
}

} // namespace shapescope
