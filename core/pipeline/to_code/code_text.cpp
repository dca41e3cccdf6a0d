#include "core/pipeline/to_code/code_text.h"

#include "core/base/text.h"
#include "core/syntax/names.h"
#include "core/syntax/walk.h"
#include "core/trace/plugins/questions/python_calls.h"
#include "core/trace/plugins/questions/questions.h"

#include <algorithm>

namespace shapescope {
namespace {

constexpr std::size_t lineWidth = 100;

/// Tells TensorFlow the shapes of what a py_function gives, from one spec or a tuple of them.
std::string withShapes(std::string_view call, const std::string& specs) {
    return specs.starts_with("tf.")
               ? fmt::format("tf.ensure_shape({}, {}.shape)", call, specs)
               : fmt::format("tuple(tf.ensure_shape(value, spec.shape) for value, spec in zip({}, {}))", call, specs);
}

/// Replacements in a text, added from front to back. One that lies in an earlier one is dropped.
class Patch {
public:
    explicit Patch(const Span& whole) : m_whole(whole), m_done(whole.begin) {}

    void replace(const Span& span, std::string_view text) {
        if (span.begin < m_done)
            return;
        m_text += std::string(Span{span.source, m_done, span.begin}.text()) + std::string(text);
        m_done = span.end;
    }
    /// Variables get their answers by assignment.
    void answer(const syntax::Expression& expression, const Settings& answers) {
        const Setting* found = answers.find(python::questionName(expression.span.text()));
        if (found && !expression.as<syntax::Name>() && !isTypeAlone(found->code))
            replace(expression.span, "(" + expressionText(found->code) + ")");
        else if (found && python::callsPython(expression))
            replace(expression.span, withShapes(expression.span.text(), expressionText(found->code)));
    }
    std::string text() const { return m_text + std::string(Span{m_whole.source, m_done, m_whole.end}.text()); }

private:
    Span m_whole;
    std::uint32_t m_done;
    std::string m_text;
};

} // namespace

bool isTypeAlone(std::string_view answer) {
    return answer.find("Spec(") != std::string_view::npos && answer.find("Dataset.") == std::string_view::npos;
}

std::string expressionText(const std::string& code, const Settings& answers) {
    const syntax::ExpressionPtr expression = syntax::expressionIn(code);
    // What is no expression must not run into the code around it.
    if (!expression)
        return "eval(" + pythonQuoted(code) + ")";
    Patch patch(expression->span);
    syntax::forEachExpression(*expression, [&](const syntax::Expression& part) { patch.answer(part, answers); });
    const std::string text = patch.text();
    const auto* tuple = expression->as<syntax::Collection>();
    const bool isBare = tuple && !tuple->items.empty() && tuple->span.end == tuple->items.back()->span.end;
    const bool isOpen = isBare || text.ends_with(',') ||
                        (tuple && !text.starts_with('(') && !text.starts_with('[') && !text.starts_with('{'));
    return isOpen ? "(" + text + ")" : text;
}

std::string definitionsText(const Pipeline& pipeline) {
    const auto source = std::make_shared<Source>(pipeline.definitions);
    Patch patch({source, 0, static_cast<std::uint32_t>(pipeline.definitions.size())});
    const syntax::Module module = syntax::parseModule(source);
    for (const syntax::StatementPtr& statement : module.body) {
        const auto* assignment = statement->as<syntax::Assignment>();
        if (statement->as<syntax::FunctionDefinition>() || statement->as<syntax::ClassDefinition>())
            syntax::forEachExpression(*statement,
                                      [&](const syntax::Expression& part) { patch.answer(part, pipeline.answers); });
        std::string restoring;
        for (const std::string& name : syntax::nameUse(*statement).bound) {
            const Setting* parameter = pipeline.parameters.find(name);
            if (parameter && assignment && assignment->value && assignment->targets[0]->span.text() == name)
                patch.replace(assignment->value->span, expressionText(parameter->code));
            else if (parameter)
                restoring += fmt::format("\n{} = {}", name, expressionText(parameter->code));
        }
        if (!restoring.empty())
            patch.replace({source, statement->span.end, statement->span.end}, restoring);
    }
    return std::string(trimmed(patch.text()));
}

std::string callText(std::string_view head, const std::vector<std::string>& arguments) {
    const std::string line = fmt::format("{}({})", head, joined(arguments));
    if (arguments.empty() || (line.size() <= lineWidth && line.find('\n') == std::string::npos))
        return line;
    return fmt::format("{}(\n    {},\n)", head, joined(arguments, ",\n    "));
}

std::string commentText(std::string_view text) {
    std::string lines(text);
    std::ranges::replace(lines, '\r', '\n');
    std::erase(lines, '\0');
    std::string comment;
    for (const std::string_view line : split(lines, '\n'))
        if (!trimmed(line).empty())
            comment += fmt::format("# {}\n", line);
    return comment;
}

} // namespace shapescope
