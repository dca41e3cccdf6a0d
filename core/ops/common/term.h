#pragma once

#include "core/trace/call.h"

namespace shapescope {

/// A value within a call, so that an op made of other ops reads as its formula:
///
///     const Term x(call, call.tensor("x"));
///     return (x - x.apply("tf.reduce_mean")) / 2;
class Term {
public:
    Term(Call& call, Value value) : m_call(&call), m_value(std::move(value)) {}

    operator Value() const { return m_value; }
    const Symbol& symbol() const { return m_value.symbol(); }
    DType dtype() const { return symbol().dtype(); }

    /// `op(this, rest...)`
    Term apply(std::string_view op, Arguments rest = {}) const {
        rest.insert(rest.begin(), m_value);
        return {*m_call, m_call->use(op, rest)};
    }
    Term cast(DType to) const { return to == dtype() ? *this : apply("tf.cast", {to}); }

    Term operator-() const { return apply("Tensor.__neg__"); }
    Term operator+(const Value& y) const { return apply("Tensor.__add__", {y}); }
    Term operator-(const Value& y) const { return apply("Tensor.__sub__", {y}); }
    Term operator*(const Value& y) const { return apply("Tensor.__mul__", {y}); }
    Term operator/(const Value& y) const { return apply("Tensor.__truediv__", {y}); }
    Term operator<(const Value& y) const { return apply("Tensor.__lt__", {y}); }
    Term operator>(const Value& y) const { return apply("Tensor.__gt__", {y}); }

private:
    Call* m_call;
    Value m_value;
};

} // namespace shapescope
