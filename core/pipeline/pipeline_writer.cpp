#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/pipeline/pipeline_file.h"
#include "core/syntax/parse.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>

// The text is laid out here and not by the TOML library, which sorts keys: one line per value, in the order in which
// they were written, keeps diffs small.

namespace shapescope {
namespace {

bool isControl(char c) {
    return static_cast<unsigned char>(c) < 0x20 || c == 0x7F;
}

std::string tomlString(std::string_view text) {
    const bool readsAsItIs = std::ranges::none_of(text, [](char c) { return isControl(c) && c != '\n' && c != '\t'; });
    const auto has = [&](std::string_view piece) { return text.find(piece) != std::string_view::npos; };
    if (readsAsItIs && has("\n") && !has("'''"))
        return fmt::format("'''\n{}'''", text);
    if (readsAsItIs && !has("\n") && !has("'") && (has("\"") || has("\\")))
        return fmt::format("'{}'", text);
    std::string result = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\')
            result += {'\\', c};
        else if (isControl(c))
            result += c == '\n' ? "\\n" : fmt::format("\\u{:04X}", static_cast<int>(c));
        else
            result += c;
    }
    return result + '"';
}

std::string keyText(std::string_view key) {
    const auto isBare = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) || c == '_' || c == '-'); };
    return !key.empty() && std::ranges::all_of(key, isBare) ? std::string(key) : tomlString(key);
}

std::optional<std::string> numberText(const syntax::Expression& expression) {
    const auto* number = expression.as<syntax::Number>();
    if (number && number->form == syntax::Number::Form::Integer)
        return std::to_string(number->integer);
    if (!number || number->form != syntax::Number::Form::Float || !std::isfinite(number->real))
        return {};
    const std::string text = fmt::format("{}", number->real);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// Nothing unless TOML has a value that reads back as the same Python value.
std::optional<std::string> plainText(const syntax::Expression& expression) {
    using namespace syntax;
    if (const auto* text = expression.as<String>())
        return text->isBytes || !isUtf8(text->value) ? std::nullopt : std::optional(tomlString(text->value));
    if (const auto* constant = expression.as<Constant>()) {
        if (constant->word == Constant::Word::True || constant->word == Constant::Word::False)
            return constant->word == Constant::Word::True ? "true" : "false";
        return {};
    }
    if (const auto* sign = expression.as<Unary>()) {
        const auto number = sign->operation == UnaryOperator::Minus ? numberText(*sign->operand) : std::nullopt;
        return number ? std::optional("-" + *number) : std::nullopt;
    }
    if (const auto* list = expression.as<Collection>(); list && list->form == Collection::Form::List) {
        std::vector<std::string> items;
        for (const ExpressionPtr& item : list->items) {
            std::optional<std::string> text = plainText(*item);
            if (!text)
                return {};
            items.push_back(std::move(*text));
        }
        return "[" + joined(items) + "]";
    }
    return numberText(expression);
}

std::string valueText(const std::string& code) {
    const syntax::ExpressionPtr expression = syntax::expressionIn(code);
    const std::optional<std::string> plain = expression ? plainText(*expression) : std::nullopt;
    return plain ? *plain : "{ expr = " + tomlString(code) + " }";
}

std::string variablesText(std::string_view heading, const Settings& settings) {
    std::string text;
    for (const Setting& setting : settings)
        text += keyText(setting.name) + " = " + valueText(setting.code) + "\n";
    return text.empty() ? text : std::string(heading) + text;
}

std::string inputsText(const Structure& nest, std::span<const std::string> ids) {
    if (nest.kind == Structure::Kind::Leaf)
        return tomlString(ids.front());
    const bool isTable = nest.kind == Structure::Kind::Dict;
    std::vector<std::string> items;
    for (const Structure& item : nest.items) {
        items.push_back((isTable ? keyText(nest.keys[items.size()]) + " = " : "") + inputsText(item, ids));
        ids = ids.subspan(item.leafCount());
    }
    if (!isTable)
        return "[" + joined(items) + "]";
    std::vector<std::string> written;
    for (const int position : nest.writtenOrder)
        written.push_back(items[position]);
    return "{ " + joined(written.empty() ? items : written) + " }";
}

std::string listLine(std::string_view key, const std::vector<std::string>& texts) {
    std::vector<std::string> items(texts.size());
    std::ranges::transform(texts, items.begin(), tomlString);
    return items.empty() ? "" : fmt::format("{} = [{}]\n", key, joined(items));
}

std::string lessonText(const Lesson& lesson) {
    std::string text =
        fmt::format("\n[lesson]\ntitle = {}\ntext = {}\ngoal = {}\nhint = {}\n", tomlString(lesson.title),
                    tomlString(lesson.text), tomlString(lesson.goal), tomlString(lesson.hint));
    text += listLine("keeps", lesson.keeps) + listLine("yields", lesson.yields);
    if (lesson.elements)
        text += fmt::format("elements = {}\n", *lesson.elements);
    if (!lesson.startsWith.empty())
        text += fmt::format("starts_with = [{}]\n", fmt::join(lesson.startsWith, ", "));
    return text;
}

std::string stageText(const Stage& stage) {
    std::string text = "\n[[stage]]\nop = " + tomlString(stage.op) + "\n";
    if (!stage.id.empty())
        text += "id = " + tomlString(stage.id) + "\n";
    if (!stage.inputs.ids.empty())
        text += "inputs = " + inputsText(stage.inputs.structure, stage.inputs.ids) + "\n";
    for (const Setting& argument : stage.arguments)
        text += keyText(argument.name) + " = " +
                (holdsFunction(stage.op, argument.name) ? tomlString(argument.code) : valueText(argument.code)) + "\n";
    if (!stage.enabled)
        text += "enabled = false\n";
    text += listLine("silence", stage.silence);
    if (!stage.note.empty())
        text += "note = " + tomlString(stage.note) + "\n";
    return text + variablesText("[stage.bindings]\n", stage.bindings);
}

/// Relative, so that a pipeline can move with its data, unless the two share only the root folder.
std::string baseFrom(const std::string& file, const std::string& base) {
    namespace fs = std::filesystem;
    std::error_code unreadable;
    const fs::path target = fs::weakly_canonical(base.empty() ? fs::current_path() : fs::path(base), unreadable);
    const fs::path folder =
        fs::weakly_canonical(file.empty() ? fs::current_path() : fs::absolute(file).parent_path(), unreadable);
    if (target.empty() || folder.empty())
        return base;
    const auto shared = std::mismatch(target.begin(), target.end(), folder.begin(), folder.end()).first;
    return std::distance(target.begin(), shared) > 1 ? target.lexically_relative(folder) : target;
}

} // namespace

std::string pipelineText(const Pipeline& pipeline, const std::string& file) {
    std::string text = fmt::format("format = {}\n", pipelineFormat);
    if (const std::string base = baseFrom(file, pipeline.base); base != "." && !base.empty())
        text += "base = " + tomlString(base) + "\n";
    if (!pipeline.output.empty())
        text += "output = " + tomlString(pipeline.output) + "\n";
    if (!pipeline.definitions.empty())
        text += "\ndefinitions = " + tomlString(pipeline.definitions) + "\n";
    text += variablesText("\n[parameters]\n", pipeline.parameters) + variablesText("\n[answers]\n", pipeline.answers);
    if (pipeline.lesson)
        text += lessonText(*pipeline.lesson);
    for (const Stage& stage : pipeline.stages)
        text += stageText(stage);
    return text;
}

void savePipeline(const Pipeline& pipeline, const std::string& file) {
    writeFile(file, pipelineText(pipeline, file));
}

} // namespace shapescope
