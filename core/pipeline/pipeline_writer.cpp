#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/toml_comments.h"
#include "core/syntax/comments.h"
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
    const bool isPlain = expression && syntax::CommentIndex(expression->span.source).all().empty();
    const std::optional<std::string> plain = isPlain ? plainText(*expression) : std::nullopt;
    return plain ? *plain : "{ expr = " + tomlString(code) + " }";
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

/// The lines of a stage, or of the top of a file.
class Section {
public:
    explicit Section(Comments comments) : m_comments(std::move(comments)) {}

    /// The keys that follow lie in the table `key`.
    void addHeading(std::vector<std::string> key, std::string heading, bool followsBlankLine = true) {
        m_table = key;
        m_lines.push_back({std::move(key), std::move(heading), {}, followsBlankLine});
    }
    void add(const std::string& name, std::string value, bool followsBlankLine = false) {
        m_lines.push_back({keyOf(name), keyText(name), std::move(value), followsBlankLine});
    }
    /// A line that only says the default is written for the sake of its comments.
    void addUnless(bool isDefault, const std::string& name, std::string value) {
        if (!isDefault || std::ranges::count(m_comments, keyOf(name), &LineComments::key) > 0)
            add(name, std::move(value));
    }
    void addText(const std::string& name, const std::string& text) {
        if (!text.empty())
            add(name, tomlString(text));
    }
    void addTexts(const std::string& name, const std::vector<std::string>& texts) {
        std::vector<std::string> items(texts.size());
        std::ranges::transform(texts, items.begin(), tomlString);
        addUnless(items.empty(), name, "[" + joined(items) + "]");
    }
    void addVariables(const std::string& name, const Settings& settings, bool isOfStage = false) {
        if (!settings.empty())
            addHeading({name}, (isOfStage ? "[stage." : "[") + name + "]", !isOfStage);
        for (const Setting& setting : settings)
            add(setting.name, valueText(setting.code));
    }

    void appendTo(std::string& text) const { appendLines(text, m_lines, m_comments); }

private:
    std::vector<std::string> keyOf(const std::string& name) const {
        std::vector<std::string> key = m_table;
        key.push_back(name);
        return key;
    }

    Comments m_comments;
    std::vector<TomlLine> m_lines;
    std::vector<std::string> m_table;
};

void addLesson(Section& section, const Lesson& lesson) {
    section.addHeading({"lesson"}, "[lesson]");
    section.add("title", tomlString(lesson.title));
    section.add("text", tomlString(lesson.text));
    section.add("goal", tomlString(lesson.goal));
    section.add("hint", tomlString(lesson.hint));
    section.addTexts("keeps", lesson.keeps);
    section.addTexts("yields", lesson.yields);
    if (lesson.elements)
        section.add("elements", std::to_string(*lesson.elements));
    section.addUnless(lesson.startsWith.empty(), "starts_with",
                      fmt::format("[{}]", fmt::join(lesson.startsWith, ", ")));
}

Section sectionOf(const Stage& stage) {
    Section section(stage.comments);
    section.addHeading({}, "[[stage]]");
    section.add("op", tomlString(stage.op));
    section.addText("id", stage.id);
    if (!stage.inputs.ids.empty())
        section.add("inputs", inputsText(stage.inputs.structure, stage.inputs.ids));
    for (const Setting& argument : stage.arguments)
        section.add(argument.name,
                    holdsFunction(stage.op, argument.name) ? tomlString(argument.code) : valueText(argument.code));
    section.addUnless(stage.enabled, "enabled", stage.enabled ? "true" : "false");
    section.addTexts("silence", stage.silence);
    section.addText("note", stage.note);
    section.addVariables("bindings", stage.bindings, true);
    return section;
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
    Comments ofLines, ofFile;
    for (const LineComments& comments : pipeline.comments)
        (comments.key.empty() ? ofFile : ofLines).push_back(comments);
    Section top(std::move(ofLines));
    top.add("format", std::to_string(pipelineFormat));
    const std::string base = baseFrom(file, pipeline.base);
    top.addUnless(base == "." || base.empty(), "base", tomlString(base));
    top.addText("output", pipeline.output);
    if (!pipeline.definitions.empty())
        top.add("definitions", tomlString(pipeline.definitions), true);
    top.addVariables("parameters", pipeline.parameters);
    top.addVariables("answers", pipeline.answers);
    if (!pipeline.views.empty())
        top.addHeading({"views"}, "[views]");
    for (const Setting& view : pipeline.views)
        top.add(view.name, tomlString(view.code));
    if (pipeline.lesson)
        addLesson(top, *pipeline.lesson);

    std::string text;
    for (const LineComments& comments : ofFile)
        appendCommentLines(text, comments.above);
    top.appendTo(text);
    for (const Stage& stage : pipeline.stages)
        sectionOf(stage).appendTo(text);
    appendCommentLines(text, {""});
    for (const LineComments& comments : ofFile)
        appendCommentLines(text, comments.below);
    if (text.ends_with("\n\n"))
        text.pop_back();
    return text;
}

void savePipeline(const Pipeline& pipeline, const std::string& file) {
    const std::string text = pipelineText(pipeline, file);
    if (!isUtf8(text))
        throw cannotWrite(file, "A pipeline file is UTF-8, but some of this code is in another encoding")
            .helping("Save the script as UTF-8 first");
    writeFile(file, text);
}

} // namespace shapescope
