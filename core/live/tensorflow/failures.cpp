#include "core/live/tensorflow/failures.h"

#include "core/base/text.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/trace/tracer.h"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace shapescope::live {
namespace {

/// Without the names of graph nodes and the tracebacks that TensorFlow puts around it.
std::string gistOf(std::string_view message) {
    // Keras sets the reason in bold, among the arguments of each layer that it passes.
    if (const std::size_t bold = message.rfind("\x1b[1m"); bold != message.npos)
        message = message.substr(bold + 4, message.find("\x1b[0m", bold) - bold - 4);
    if (message.starts_with("in user code"))
        for (const std::string_view line : split(message, '\n'))
            if (const std::size_t at = line.find("Error: "); at != line.npos && trimmed(line).find(' ') > at - 5)
                message = line.substr(at + 7);
    if (const std::size_t at = message.rfind("\n\n", message.find("\n\t [[")); message.starts_with("Graph execution"))
        message.remove_prefix(at == message.npos ? 0 : at + 2);
    while ((message = trimmed(message)).starts_with("{{") && message.find("}}") != message.npos)
        message.remove_prefix(message.find("}}") + 2);
    if (const std::size_t at = message.find("`generator`"); at != message.npos)
        message.remove_prefix(at);
    message = message.substr(0, std::min({message.find('\n'), message.find(" [Op:"), std::size_t{400}}));
    message = trimmed(message);
    message.remove_suffix(message.ends_with('.'));
    return message.starts_with("`generator`") ? "The generator" + std::string(message.substr(11))
                                              : std::string(message);
}

Code codeFor(std::string_view type, std::string_view message) {
    const std::pair<std::string_view, Code> signs[] = {{"yielded an element of shape", code::ShapeMismatch},
                                                       {"expected structure", code::StructureMismatch},
                                                       {"expected type", code::DTypeMismatch},
                                                       {"yielded an element of type", code::DTypeMismatch},
                                                       {"value returned by pyfunc", code::DTypeMismatch},
                                                       {"Cannot convert", code::DTypeMismatch},
                                                       {"Cannot add tensor to the batch", code::BatchShapesDiffer},
                                                       {"Cannot batch tensors", code::BatchShapesDiffer}};
    for (const auto& [sign, code] : signs)
        if (message.find(sign) != message.npos)
            return code;
    return type == "NotFoundError" ? code::FileMissing : code::InvalidArgument;
}

Fault faultWithCause(Error error, const StepPtr& step, const Span& cause, std::string deed) {
    Step blamed = *step;
    if (cause)
        blamed.operands.push_back({.name = "python", .span = cause, .text = std::move(deed)});
    return {std::move(error), std::make_shared<Step>(std::move(blamed))};
}

/// The item of nested displays that `path` leads to, as far as it is written out.
Span partOf(Span span, const std::vector<std::size_t>& path) {
    for (const std::size_t position : path) {
        const syntax::ExpressionPtr written = syntax::parseExpression(span).expression;
        const auto* collection = written ? written->as<syntax::Collection>() : nullptr;
        const auto* dictionary = written ? written->as<syntax::Dictionary>() : nullptr;
        if (collection && position < collection->items.size())
            span = collection->items[position]->span;
        else if (dictionary && position < dictionary->entries.size())
            span = dictionary->entries[position].value->span;
        else
            break;
    }
    return span;
}

bool makesArray(std::string_view code) {
    return std::ranges::any_of(std::array{".values", ".to_numpy(", "array("},
                               [&](const char* word) { return code.find(word) != code.npos; });
}

/// The assignment that has made one array of a table, of those that the expression is computed from.
Span arrayMakerOf(const Span& expression, const std::vector<Assignment>& assignments) {
    const auto namesIn = [](const Span& code) {
        std::set<std::string_view> names;
        for (const syntax::Token& token : syntax::tokenize(code, syntax::Layout::Bracketed).tokens)
            if (token.kind == syntax::TokenKind::Name)
                names.insert(std::string_view(code.source->text()).substr(token.begin, token.end - token.begin));
        return names;
    };
    std::set<std::string_view> names = namesIn(expression);
    for (auto assignment = assignments.rbegin(); assignment != assignments.rend(); ++assignment) {
        if (!assignment->span || !names.contains(assignment->name))
            continue;
        if (makesArray(assignment->span.text()))
            return assignment->span;
        // A split gives the parts of its first argument first.
        const syntax::Module module =
            syntax::parseModule(std::make_shared<Source>(std::string(assignment->span.text())));
        const auto* statement = module.body.empty() ? nullptr : module.body[0]->as<syntax::Assignment>();
        const auto* call = statement && statement->value ? statement->value->as<syntax::Call>() : nullptr;
        const Span& first = call && !call->arguments.empty() ? call->arguments[0].value->span : Span();
        names = namesIn(first ? Span{assignment->span.source, assignment->span.begin + first.begin,
                                     assignment->span.begin + first.end}
                              : assignment->span);
    }
    return {};
}

} // namespace

std::string pathOf(const Span& span) {
    std::error_code absent;
    const std::string& file = span.source->place().file;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(file.empty() ? "script.py" : file), absent);
}

Span spanAt(const nlohmann::json& place, const Span& near, const Recording& recording) {
    if (!place.is_object())
        return {};
    std::error_code absent;
    const std::string path = std::filesystem::weakly_canonical(place.at("path").get<std::string>(), absent);
    const std::string whole = place.at("text"), text = whole.substr(0, whole.find('\n'));
    const int line = place.at("line");
    SourcePtr source = near && pathOf(near) == path ? near.source : nullptr;
    for (const auto& [id, file] : recording.files)
        if (!source && pathOf({file}) == path)
            source = file;
    Span best;
    for (std::size_t at = 0; source && !text.empty() && (at = source->text().find(text, at)) != text.npos; ++at) {
        const std::size_t size = source->text().compare(at, whole.size(), whole) == 0 ? whole.size() : text.size();
        const Span found{source, static_cast<std::uint32_t>(at), static_cast<std::uint32_t>(at + size)};
        if (!best || std::abs(found.line() - line) <= std::abs(best.line() - line))
            best = found;
    }
    return best;
}

Fault faultFrom(const nlohmann::json& failure, const StepPtr& step, const Recording& recording) {
    const Span place = spanAt(failure.value("at", nlohmann::json()), step->span, recording);
    if (failure.contains("python"))
        return faultWithCause({code::PythonError, gistOf(failure["python"].get<std::string>())}, step, place, "fails");
    const std::string message = failure.at("message");
    return faultWithCause({codeFor(failure.at("type").get<std::string>(), message), gistOf(message)}, step, place,
                          failure.value("deed", "gives it"));
}

Error errorFrom(const RecordedError& failure) {
    const std::string_view type = shortNameOf(failure.type);
    const std::string gist = gistOf(failure.message);
    return {type == "FileNotFoundError" ? code::FileMissing : code::PythonError,
            fmt::format("{}{}{}", type, gist.empty() ? "" : ": ", gist)};
}

Fault mixtureFault(Call& call, const Span& argument, const nlohmann::json& reply) {
    const Span part = partOf(argument, reply.at("path"));
    if (reply.value("is_sparse", false))
        return faultWithCause(Error(code::InvalidArgument,
                                    "{} is a sparse matrix of SciPy's, which cannot become a tensor",
                                    python::questionName(part.text()).substr(0, 80))
                                  .helping("Call its toarray(), or make a tf.sparse.SparseTensor of it if it is large"),
                              call.step(), part, "gives a sparse matrix");
    const bool isMadeHere = reply.at("is_table") || makesArray(part.text());
    return faultWithCause(
        Error(code::DTypeMismatch, "{} cannot become a tensor, which has one dtype: {}",
              python::questionName(part.text()).substr(0, 80), reply.at("mixture").get<std::string>())
            .helping("Pass the columns one by one, as dict(table) does, or leave out or encode those of text. Fill in "
                     "or drop missing values first"),
        call.step(), isMadeHere ? part : arrayMakerOf(part, call.tracer().interpreter().assignments()),
        "makes one array of them");
}

} // namespace shapescope::live
