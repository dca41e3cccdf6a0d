#include "core/base/text.h"
#include "core/ops/common/term.h"
#include "core/ops/math/math_ops.h"

#include <algorithm>
#include <map>
#include <numeric>

// einsum, lowered onto products and sums.

namespace shapescope::math {
namespace {

/// A letter for each axis. Those under "..." are named '0', '1' and so on from the last.
std::string lettersOf(std::string_view written, int rank) {
    std::string letters(written);
    if (const std::size_t at = letters.find("..."); at != std::string::npos) {
        letters.erase(at, 3);
        for (char name = '0'; std::ssize(letters) < rank; ++name)
            letters.insert(at, 1, name);
    }
    return letters;
}

/// A tensor with a letter for each axis.
struct Lettered {
    Term x;
    std::string letters;

    bool has(char letter) const { return letters.find(letter) != std::string::npos; }

    /// `wanted` holds all its letters. The others get an axis of size 1.
    Term arranged(std::string_view wanted) const {
        Lettered wider = *this;
        std::vector<Index> order;
        for (const char letter : wanted) {
            if (!wider.has(letter))
                wider = {wider.x.apply("tf.expand_dims", {-1}), wider.letters + letter};
            order.push_back(static_cast<Index>(wider.letters.find(letter)));
        }
        return wider.x.apply("tf.transpose", {Value::list(order)});
    }
};

/// Sums over one of the letters in `spent` on the way, if both have one: then a product of matrices does it.
Lettered letteredProduct(const Lettered& a, const Lettered& b, std::string_view spent) {
    std::string all = a.letters;
    std::ranges::copy_if(b.letters, std::back_inserter(all), [&](char letter) { return !a.has(letter); });
    const auto inner = std::ranges::find_if(spent, [&](char own) { return own > '9' && a.has(own) && b.has(own); });
    if (inner == spent.end() || !isFloating(a.x.dtype()) || all.size() + 1 > Shape::maxRank)
        return {a.arranged(all) * b.arranged(all), all};
    const auto lacking = [&](const Lettered& other, char otherwise) {
        const std::size_t at = all.find_last_not_of(other.letters);
        return at == std::string::npos ? otherwise : all[at];
    };
    const char row = lacking(b, '<'), column = lacking(a, '>');
    std::erase_if(all, [&](char letter) { return letter == row || letter == column || letter == *inner; });
    Lettered product{a.arranged(all + row + *inner).apply("tf.matmul", {b.arranged(all + *inner + column)}),
                     all + row + column};
    for (const char added : {'<', '>'})
        if (const std::size_t at = product.letters.find(added); at != std::string::npos)
            product = {product.x.apply("tf.squeeze", {static_cast<Index>(at)}), product.letters.erase(at, 1)};
    return product;
}

/// Multiplies the operands in turn, and sums over the letters that the result lacks.
Value einsum(Call& call) {
    std::string equation = call.text("equation");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::vector<std::string_view> written = split(std::string_view(equation).substr(0, arrow), ',');
    const std::vector<Symbol> operands = call.tensors("inputs");
    if (written.size() != operands.size())
        throw Error(code::InvalidArgument, "The equation has {}, but einsum gets {}",
                    counted(std::ssize(written), "operand"), operands.size())
            .blaming(valueOf("equation"));
    if (arrow == std::string::npos ||
        !std::ranges::all_of(operands, [](const Symbol& x) { return x.shape().hasRank(); }))
        throw unsupported("einsum without '->', or on a tensor of unknown rank");
    std::vector<std::string> letters;
    std::map<char, Dim> sizes;
    for (int i = 0; i < std::ssize(operands); ++i) {
        const std::string& own = letters.emplace_back(lettersOf(written[i], operands[i].rank()));
        if (std::ssize(own) != operands[i].rank())
            throw Error(code::RankMismatch, "'{}' does not fit the shape {}", written[i], operands[i].shape().text())
                .blaming(rankOf("inputs", i));
        for (int axis = 0; axis < std::ssize(own); ++axis) {
            if (std::ranges::count(own, own[axis]) > 1)
                throw unsupported("einsum with a letter twice in one operand");
            Dim& size = sizes[own[axis]];
            if (own[axis] > '9' && !size.compatibleWith(operands[i].shape()[axis]))
                throw Error(code::ShapeMismatch, "The axis '{}' has the sizes {} and {}", own[axis], size.size,
                            operands[i].shape()[axis].size)
                    .blaming(axisOf("inputs", axis, i));
            size = size.known() ? size : operands[i].shape()[axis];
        }
    }
    std::string all = equation.substr(arrow + 2);
    all = lettersOf(all, static_cast<int>(std::ssize(all) - 3 + std::distance(sizes.begin(), sizes.upper_bound('9'))));
    if (!std::ranges::all_of(
            all, [&](char letter) { return sizes.contains(letter) && std::ranges::count(all, letter) == 1; }))
        throw Error(code::InvalidArgument, "The result of '{}' has a letter twice, or one that no operand has",
                    equation)
            .blaming(valueOf("equation"));
    Lettered product{{call, operands[0]}, letters[0]};
    for (std::size_t i = 1; i < operands.size(); ++i) {
        const std::string needed = std::accumulate(letters.begin() + static_cast<Index>(i) + 1, letters.end(), all);
        std::string spent = letters[i];
        std::erase_if(spent, [&](char letter) { return needed.find(letter) != std::string::npos; });
        product = letteredProduct(product, {{call, operands[i]}, letters[i]}, spent);
    }
    std::vector<Index> summed;
    for (const char letter : product.letters) {
        if (all.find(letter) == std::string::npos) {
            summed.push_back(std::ssize(all));
            all += letter;
        }
    }
    return product.arranged(all).apply("tf.reduce_sum", {Value::list(summed)});
}

} // namespace

void defineEinsum(const Definer& define) {
    define.function("tf.einsum tf.linalg.einsum", "equation, *inputs, **kwargs",
                    "Sums products over the axes that an equation names.", einsum);
}

} // namespace shapescope::math
