#include "core/pipeline/literal.h"

#include "core/syntax/parse.h"

namespace shapescope {
std::optional<Index> integerLiteral(std::string_view code) {
    const syntax::ExpressionPtr expression = syntax::expressionIn(code);
    if (!expression)
        return {};
    const auto* sign = expression->as<syntax::Unary>();
    const bool negative = sign && sign->operation == syntax::UnaryOperator::Minus;
    const auto* number = (negative ? sign->operand : expression)->as<syntax::Number>();
    if (!number || number->form != syntax::Number::Form::Integer)
        return {};
    return negative ? -number->integer : number->integer;
}

std::optional<bool> flagLiteral(std::string_view code) {
    using Word = syntax::Constant::Word;
    const syntax::ExpressionPtr expression = syntax::expressionIn(code);
    const auto* constant = expression ? expression->as<syntax::Constant>() : nullptr;
    if (!constant || (constant->word != Word::True && constant->word != Word::False))
        return {};
    return constant->word == Word::True;
}

std::optional<std::string> textLiteral(std::string_view code) {
    const syntax::ExpressionPtr expression = syntax::expressionIn(code);
    const auto* text = expression ? expression->as<syntax::String>() : nullptr;
    if (!text || text->isBytes)
        return {};
    return text->value;
}

} // namespace shapescope
