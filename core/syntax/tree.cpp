#include "core/syntax/tree.h"

namespace shapescope::syntax {

std::string_view symbolOf(BinaryOperator operation) {
    constexpr std::string_view symbols[] = {"+",  "-",  "*", "/", "//", "%",   "**", "@",
                                            "<<", ">>", "&", "|", "^",  "and", "or"};
    return symbols[static_cast<int>(operation)];
}

std::string_view symbolOf(ComparisonOperator operation) {
    constexpr std::string_view symbols[] = {"==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"};
    return symbols[static_cast<int>(operation)];
}

const Expression& Lambda::body() const {
    return *function.body.front()->to<Return>().value;
}

std::string Import::Item::boundName() const {
    return alias.empty() ? name.substr(0, name.find('.')) : alias;
}

} // namespace shapescope::syntax
