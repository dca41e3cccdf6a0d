#pragma once

#include <type_traits>
#include <utility>

namespace shapescope {

/// Gives a variable another value for as long as it lives.
template <typename T>
class Temporarily {
public:
    Temporarily(T& variable, std::type_identity_t<T> value)
        : m_variable(variable), m_outer(std::exchange(variable, std::move(value))) {}
    Temporarily(const Temporarily&) = delete;
    ~Temporarily() { m_variable = std::move(m_outer); }

private:
    T& m_variable;
    T m_outer;
};

} // namespace shapescope
