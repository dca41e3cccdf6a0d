#include "core/base/line_diff.h"
#include "core/base/text.h"
#include "core/inspect/editing/scripts/script_editor.h"
#include "core/pipeline/scripts/stage_notes.h"

#include <algorithm>

// What a form changes: arguments, the constants and functions that they name, and comments.

namespace shapescope {
namespace {

bool isByPosition(const syntax::Argument& argument) {
    return argument.kind == syntax::Argument::Kind::Positional;
}

/// Before the argument at `position`, or after all. Where each has a line to itself, so has the new one.
checks::Patch argumentAddition(const syntax::CodeIndex& code, const syntax::Call& call, std::size_t position,
                               const std::string& text) {
    if (position < call.arguments.size()) {
        const Span& next = call.arguments[position].span;
        const bool hasLine = syntax::startsLine(next) && call.arguments.back().span.line() > next.line();
        return {code.span(next.begin, next.begin), text + (hasLine ? ",\n" + std::string(syntax::leadOf(next)) : ", ")};
    }
    const std::uint32_t end = code.comments().codeEndBefore(call.span.end - 1);
    const bool hasComma = code.text()[end - 1] == ',';
    if (call.arguments.empty())
        return {code.span(end, end), text};
    const Span& last = call.arguments.back().span;
    const bool hasLines = syntax::startsLine(last) && (hasComma || call.arguments.size() > 1);
    if (hasLines && hasComma && syntax::endsLine(code.span(end, end))) {
        const std::uint32_t at = code.comments().freeLineEnd(end);
        return {code.span(at, at), fmt::format("\n{}{},", syntax::leadOf(last), text)};
    }
    if (hasLines && !hasComma && !code.comments().beside(end))
        return {code.span(end, end), fmt::format(",\n{}{}", syntax::leadOf(last), text)};
    return {code.span(end, end), hasComma ? " " + text + "," : ", " + text};
}

checks::Patch argumentRemoval(const syntax::CodeIndex& code, const syntax::Call& call,
                              const syntax::Argument& argument) {
    const Span& own = argument.span;
    const std::uint32_t next = &argument == &call.arguments.back() ? call.span.end - 1 : (&argument + 1)->span.begin;
    const Span withComma = code.span(own.begin, code.comments().codeEndBefore(next));
    if (withComma.end > own.end && syntax::startsLine(own) && syntax::endsLine(withComma))
        return {syntax::linesOf(withComma)};
    if (&argument != &call.arguments.back())
        return {code.span(own.begin, next)};
    return {&argument == &call.arguments.front() ? withComma : code.span((&argument - 1)->span.end, own.end)};
}

/// TensorFlow's range takes its bounds by position only, and a lone one is where it stops.
checks::Patch boundsOfRange(const WrittenStage& stage, Settings& arguments) {
    if (!arguments.find("stop"))
        throw Error(code::WrongArguments, "range needs a value for stop");
    if (arguments.find("step") && !arguments.find("start"))
        arguments.set("start", "0");
    std::vector<std::string> bounds;
    for (const char* name : {"start", "stop", "step"})
        if (const Setting* bound = arguments.find(name))
            bounds.push_back(bound->code);
    const std::vector<syntax::Argument>& written = stage.call->arguments;
    const auto count = std::ranges::count_if(written, isByPosition);
    return count == 0
               ? argumentAddition(stage.code(), *stage.call, 0, joined(bounds))
               : checks::Patch{stage.code().span(written[0].span.begin, written[count - 1].span.end), joined(bounds)};
}

checks::Patches argumentPatches(const WrittenStage& stage, const std::string& name, const std::string& text) {
    const WrittenArgument* given = stage.argument(name);
    if (given && given->written && !text.empty())
        return {{valueSpanOf(*given->written), typedOver(given->code, text), {}, true}};
    if (given && given->written) {
        const syntax::CodeIndex& code = given->file->index();
        checks::Patches patches{argumentRemoval(code, *given->call, *given->written)};
        // Those that followed it by position need their names.
        for (const WrittenArgument& other : stage.arguments)
            if (other.call == given->call && other.written > given->written && isByPosition(*other.written))
                patches.push_back({code.span(other.written->span.begin, other.written->span.begin), other.name + "="});
        return patches;
    }
    const std::size_t next = std::ranges::count_if(stage.call->arguments, isByPosition);
    const std::vector<Parameter> parameters = parametersOf(*stage.op);
    const Parameter* due = next + stage.isLink < parameters.size() ? &parameters[next + stage.isLink] : nullptr;
    const bool isDue = due && due->name == name && due->kind == Parameter::Kind::Ordinary &&
                       !stage.op->stage->op.starts_with("keras_") &&
                       (due->defaultText.empty() || stage.call->arguments.empty());
    return {argumentAddition(stage.code(), *stage.call, isDue ? next : stage.call->arguments.size(),
                             isDue ? text : name + "=" + text)};
}

std::string_view indentationOfDef(const WrittenDefinition& definition) {
    const bool isDef = !definition.file->index().expressionAt(definition.span.begin, definition.span.end);
    return isDef ? indentationOf(syntax::leadOf(definition.span)) : "";
}

} // namespace

std::string argumentText(std::string_view code) {
    const std::string text = editorText(trimmed(code));
    if (!syntax::expressionIn(text))
        return {};
    // A tuple, or a comment at its end, needs brackets.
    for (const std::string& way : {text, "(" + text + ")"}) {
        const syntax::ExpressionPtr call = syntax::expressionIn("f(k=" + way + ")");
        if (call && call->to<syntax::Call>().arguments.size() == 1 && !way.ends_with(','))
            return way;
    }
    return "(" + text + "\n)";
}

std::string shownCode(const WrittenDefinition& definition) {
    const std::string_view indentation = indentationOfDef(definition);
    const std::string text = editorText(definition.span.text());
    std::string shown;
    for (const std::string_view line : linesWithEnds(text))
        shown += line.substr(line.starts_with(indentation) ? indentation.size() : 0);
    return shown;
}

Edited ScriptEditor::withArgument(int number, const std::string& name, const std::string& code) const {
    const WrittenStage& stage = written(number);
    const WrittenArgument* given = stage.argument(name);
    const std::string text = argumentText(code), deed = "given another " + name;
    if (text.empty() && !trimmed(code).empty()) {
        const std::string reason = syntax::parseExpression(std::make_shared<Source>(code)).errors.at(0).message;
        throw Error(code::SyntaxError, "{} is not a Python expression yet", name).helping(reason);
    }
    if (text == (given ? editorText(given->code) : ""))
        return {m_file};
    if (given ? !given->written : !stage.call)
        throw refusal(number, deed, "that is not written out in its call");
    Settings arguments = m_list.stages[number - 1].arguments;
    text.empty() ? arguments.remove(name) : arguments.set(name, text);
    const bool isBound =
        stage.op->stage->op == "range" && stage.call && isAmong(name, "start stop step") && (!given || text.empty());
    const Patches patches = isBound ? Patches{boundsOfRange(stage, arguments)} : argumentPatches(stage, name, text);
    Pipeline list = m_list;
    for (const int twin : m_code.twinsOf(number))
        list.stages[twin - 1].arguments = arguments;
    // Several stages may take it from one object, such as an ImageDataGenerator.
    for (int other = 1; given && other <= std::ssize(list.stages); ++other)
        if (const WrittenArgument* its = m_code.stage(other).argument(name); its && its->written == given->written)
            text.empty() ? list.stages[other - 1].arguments.remove(name)
                         : list.stages[other - 1].arguments.set(name, text);
    if (std::optional<Edited> result = firstThatGives({withImports(patches)}, {{list}}))
        return std::move(*result);
    throw refusal(number, deed, "the script would then make other stages than those asked for");
}

Edited ScriptEditor::withDefinition(int number, const std::string& name, const std::string& code) const {
    const std::vector<WrittenArgument>& arguments = m_code.stage(number).arguments;
    const WrittenDefinition definition =
        *m_code.definitionOf(*std::ranges::find(arguments, name, &WrittenArgument::code));
    const Span& span = definition.span;
    if (definition.file->index().expressionAt(span.begin, span.end)) {
        // A tuple may stand without its brackets.
        const bool isBare =
            syntax::expressionIn(code) && code.find_first_of("\n#") == std::string::npos &&
            !definition.file->index().parentOf(*definition.file->index().expressionAt(span.begin, span.end));
        std::string text = isBare ? std::string(trimmed(code)) : argumentText(code);
        if (text.empty())
            throw Error(code::SyntaxError, "The value of {} is not a Python expression yet", name);
        if (!syntax::parseModule(std::make_shared<Source>("x = " + text)).errors.empty())
            text = "(" + text + ")";
        return {applied(withImports({{span, typedOver(span.text(), text), {}, true}}))};
    }
    const std::string shown = shownCode(definition), written = editorText(span.text()),
                      wanted = editorText(trimmed(code));
    const syntax::Module parsed = syntax::parseModule(std::make_shared<Source>(wanted));
    if (parsed.body.empty() || !parsed.errors.empty())
        throw Error(code::SyntaxError, "{} is not a whole function yet", name)
            .helping(parsed.errors.empty() ? "" : parsed.errors[0].message);
    const Lines old = split(written, '\n'), lines = split(wanted, '\n');
    std::vector<std::string> indented;
    for (const LineOrigin& origin : lineOrigins(split(shown, '\n'), lines)) {
        const std::string_view line = lines[indented.size()];
        const bool isFirst = indented.empty();
        indented.push_back(isFirst || line.empty()            ? std::string(line)
                           : origin.isKept && origin.line > 0 ? std::string(old[origin.line])
                                                              : std::string(indentationOfDef(definition)).append(line));
    }
    return {applied(withImports({{span, typedOver(span.text(), joined(indented, "\n")), {}, true}}))};
}

Edited ScriptEditor::withNote(int number, std::string note) const {
    written(number);
    std::ranges::replace_if(
        note, [](unsigned char c) { return c < ' ' && c != '\t'; }, ' ');
    const NotePlace place = notePlaceOf(m_code, number);
    if (note == place.note)
        return {m_file};
    return {applied({{place.span, note.empty() ? "" : place.before + note + place.after, {}, true}})};
}

Edited ScriptEditor::silenced(int number, const std::string& warning) const {
    const WrittenStage& stage = written(number);
    if (warning.empty() || warning.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
        throw Error(code::InvalidArgument, "{} is not the code of a warning", excerpt(warning));
    const std::vector<std::string> known = silencedAt(stage);
    if (std::ranges::count(known, warning) > 0)
        return {m_file};
    const std::uint32_t end = silencePlaceOf(stage);
    return {applied({{stage.code().span(end, end),
                      known.empty() ? fmt::format("  {} {}", silenceWords, warning) : " " + warning}})};
}

} // namespace shapescope
