// Elementwise ops. A part of kernels.cpp, which reads it once for each target.

HWY_INLINE Floats loaded(Operand operand, std::size_t at) {
    return LoadU(floats, operand.items + (at & operand.mask));
}

HWY_INLINE Floats truthOf(Mask<ScalableTag<float>> holds) {
    return IfThenElseZero(holds, Set(floats, 1));
}

template <Op op>
HWY_INLINE Floats exactly(Floats x, Floats y, Floats z) {
    // clang-format off
    if constexpr (op == Op::Add) return Add(x, y);
    else if constexpr (op == Op::Subtract) return Sub(x, y);
    else if constexpr (op == Op::Multiply) return Mul(x, y);
    else if constexpr (op == Op::Divide) return Div(x, y);
    else if constexpr (op == Op::Maximum) return IfThenElse(Or(Lt(x, y), IsNaN(y)), y, x);
    else if constexpr (op == Op::Minimum) return IfThenElse(Or(Lt(y, x), IsNaN(y)), y, x);
    else if constexpr (op == Op::SquaredDifference) return Mul(Sub(x, y), Sub(x, y));
    else if constexpr (op == Op::Equal) return truthOf(Eq(x, y));
    else if constexpr (op == Op::NotEqual) return truthOf(Not(Eq(x, y)));
    else if constexpr (op == Op::Less) return truthOf(Lt(x, y));
    else if constexpr (op == Op::LessEqual) return truthOf(Le(x, y));
    else if constexpr (op == Op::Greater) return truthOf(Gt(x, y));
    else if constexpr (op == Op::GreaterEqual) return truthOf(Ge(x, y));
    else if constexpr (op == Op::Select) return IfThenElse(Eq(x, Zero(floats)), z, y);
    else if constexpr (op == Op::Not) return truthOf(Eq(x, Zero(floats)));
    else if constexpr (op == Op::Negate) return Neg(x);
    else if constexpr (op == Op::Abs) return Abs(x);
    else if constexpr (op == Op::Square) return Mul(x, x);
    else if constexpr (op == Op::Sqrt) return Sqrt(x);
    else if constexpr (op == Op::Rsqrt) return Div(Set(floats, 1), Sqrt(x));
    else if constexpr (op == Op::Floor) return Floor(x);
    else if constexpr (op == Op::Ceil) return Ceil(x);
    else return CopySign(Round(x), x);
    // clang-format on
}

template <Op op>
void computeExactly(float* out, const Operands& operands, std::size_t count) {
    const auto [x, y, z] = operands;
#pragma GCC unroll 2
    for (std::size_t at = 0; at < count; at += Lanes(floats)) {
        const Floats first = loaded(x, at), second = op <= Op::Select ? loaded(y, at) : first;
        StoreU(exactly<op>(first, second, op == Op::Select ? loaded(z, at) : first), floats, out + at);
    }
}

// Transcendental functions are computed in doubles, which leaves no error that a float could show.

constexpr ScalableTag<double> doubles;
using Doubles = Vec<ScalableTag<double>>;

HWY_INLINE bool liesWithin(Doubles x, double low, double high) {
    return AllTrue(doubles, And(Gt(x, Set(doubles, low)), Lt(x, Set(doubles, high))));
}

/// False for operands that Highway's functions are not made for.
template <Op op>
HWY_INLINE bool approximate(Doubles& x, Doubles y) {
    constexpr double mostExponent = 700, mostAngle = 30'000;
    const Doubles zero = Zero(doubles), one = Set(doubles, 1);
    if constexpr (op == Op::Power) {
        if (AllTrue(doubles, Eq(y, Set(doubles, 2))))
            return x = Mul(x, x), true;
        if (AllTrue(doubles, And(Eq(y, Set(doubles, 0.5)), Gt(x, zero))))
            return x = Sqrt(x), true;
        // Black pixels are common.
        const auto vanishes = And(And(Eq(x, zero), Gt(CopySign(one, x), zero)), Gt(y, zero));
        const Doubles base = IfThenElse(vanishes, one, x), exponent = Mul(y, Log(doubles, base));
        x = IfThenZeroElse(vanishes, Exp(doubles, exponent));
        return liesWithin(base, 0, HUGE_VAL) && liesWithin(exponent, -mostExponent, mostExponent);
    }
    const double most = op == Op::Log || op == Op::Log1p ? HUGE_VAL
                        : op == Op::Sin || op == Op::Cos ? mostAngle
                                                         : mostExponent / 2;
    if (!liesWithin(x, op == Op::Log ? 0 : op == Op::Log1p ? -1 : -most, most))
        return false;
    // clang-format off
    if constexpr (op == Op::Exp) x = Exp(doubles, x);
    else if constexpr (op == Op::Log) x = Log(doubles, x);
    else if constexpr (op == Op::Log1p) x = Log1p(doubles, x);
    else if constexpr (op == Op::Sin) x = Sin(doubles, x);
    else if constexpr (op == Op::Cos) x = Cos(doubles, x);
    else if constexpr (op == Op::Tanh) x = Tanh(doubles, x);
    else if constexpr (op == Op::Sigmoid) x = Div(one, Add(one, Exp(doubles, Neg(x))));
    // clang-format on
    return true;
}

double byLibrary(Op op, double x, double y) {
    switch (op) {
    case Op::Power: return std::pow(x, y);
    case Op::Exp: return std::exp(x);
    case Op::Log: return std::log(x);
    case Op::Log1p: return std::log1p(x);
    case Op::Sin: return std::sin(x);
    case Op::Cos: return std::cos(x);
    case Op::Tanh: return std::tanh(x);
    default: return 1 / (1 + std::exp(-x));
    }
}

template <Op op>
void computeInDoubles(float* out, const Operands& operands, std::size_t count) {
    // Where it emulates vectors, Highway narrows what is too large to the largest float.
    constexpr bool isEmulated = (HWY_TARGET & (HWY_SCALAR | HWY_EMU128)) != 0;
    const Rebind<float, ScalableTag<double>> narrow;
    const Operand first = operands[0], second = operands[op == Op::Power];
    for (std::size_t at = 0; at < count; at += Lanes(doubles)) {
        const float *x = first.items + (at & first.mask), *y = second.items + (at & second.mask);
        Doubles result = PromoteTo(doubles, LoadU(narrow, x));
        if (!isEmulated && approximate<op>(result, PromoteTo(doubles, LoadU(narrow, y))))
            StoreU(DemoteTo(narrow, result), narrow, out + at);
        else
            for (std::size_t lane = 0; lane < Lanes(doubles); ++lane)
                out[at + lane] = static_cast<float>(byLibrary(op, x[lane], y[lane]));
    }
}

using Loop = void (*)(float*, const Operands&, std::size_t);

template <Op op>
constexpr Loop loopOf() {
    if constexpr (op == Op::Power || op >= Op::Exp)
        return computeInDoubles<op>;
    else
        return computeExactly<op>;
}

template <int... op>
constexpr std::array<Loop, sizeof...(op)> loopsOf(std::integer_sequence<int, op...> /*all*/) {
    return {loopOf<static_cast<Op>(op)>()...};
}

constexpr std::array loops = loopsOf(std::make_integer_sequence<int, static_cast<int>(Op::Sigmoid) + 1>());

void compute(Op op, float* out, const Operands& operands, std::size_t count) {
    loops[static_cast<int>(op)](out, operands, count);
}

constexpr Rebind<std::uint8_t, ScalableTag<float>> bytes;

void fromBytes(float* out, const std::uint8_t* items, std::size_t count) {
    for (std::size_t at = 0; at < count; at += Lanes(floats))
        StoreU(ConvertTo(floats, PromoteTo(integers, LoadU(bytes, items + at))), floats, out + at);
}

void toBytes(std::uint8_t* out, const float* items, std::size_t count) {
    for (std::size_t at = 0; at < count; at += Lanes(floats))
        StoreU(DemoteTo(bytes, ConvertTo(integers, LoadU(floats, items + at))), bytes, out + at);
}
