#include "core/pipeline/scripts/script_comments.h"

#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/syntax/bypass.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

#include <algorithm>
#include <map>

namespace shapescope {
namespace {

/// TOML allows neither control characters nor other encodings.
std::string portableText(const Span& comment) {
    std::string text(trimmed(comment.text()));
    const bool isUnicode = isUtf8(text);
    std::ranges::replace_if(
        text, [&](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F || (c > 0x7F && !isUnicode); }, '?');
    return text;
}

class CommentAdopter {
public:
    explicit CommentAdopter(const std::string& script)
        : m_source(std::make_shared<Source>(script)), m_index(m_source) {}

    bool hasComments() const { return !m_index.all().empty(); }

    /// Of the stages on one line, the first gets what stands above it and the last what stands beside it.
    void giveToStages(const Plan& plan, Pipeline& pipeline) {
        const auto isWritten = [](const TracedStage& stage) {
            return stage.site.name && stage.site.name.source->place().kind == SourcePlace::Kind::Script;
        };
        std::vector<LineComments> found(pipeline.stages.size());
        for (const TracedStage& stage : plan.stages()) {
            if (!isWritten(stage))
                continue;
            for (const std::uint32_t offset : {stage.site.span.begin, stage.site.name.begin})
                for (const Span& comment : m_index.above(offset))
                    if (take(comment))
                        found[stage.number - 1].above.push_back(portableText(comment));
        }
        for (auto stage = plan.stages().rbegin(); stage != plan.stages().rend(); ++stage) {
            if (!isWritten(*stage))
                continue;
            LineComments& comments = found[stage->number - 1];
            const Span last = m_index.beside(stage->site.span.end);
            for (const Span& comment : m_index.all()) {
                const auto holdsIt = [&](const Setting& argument) {
                    return argument.code.find(comment.text()) != std::string::npos;
                };
                const bool isInside = comment.begin > stage->site.name.begin && comment.begin < stage->site.span.end;
                if (comment == last && take(comment))
                    comments.beside = "  " + portableText(comment);
                else if (isInside && take(comment) &&
                         std::ranges::none_of(pipeline.stages[stage->number - 1].arguments, holdsIt))
                    comments.above.push_back(portableText(comment));
            }
            if (!textsOf({comments}).empty())
                pipeline.stages[stage->number - 1].comments = {comments};
        }
    }

    /// Each statement that was copied as it is gets its own.
    void giveToDefinitions(std::string& definitions) {
        std::multimap<std::string_view, Span> written;
        const syntax::Module script = syntax::parseModule(m_source);
        syntax::forEachStatement(script.body, [&](const syntax::Statement& statement) {
            written.emplace(statement.span.text(), statement.span);
        });
        const syntax::Module copied = syntax::parseModule(std::make_shared<Source>(definitions));
        for (auto statement = copied.body.rbegin(); statement != copied.body.rend(); ++statement) {
            const Span& copy = (*statement)->span;
            if (written.count(copy.text()) != 1 || !syntax::leadOf(copy).empty() || definitions[copy.end] != '\n')
                continue;
            const Span& original = written.find(copy.text())->second;
            if (const Span comment = m_index.beside(original.end); comment && take(comment))
                definitions.insert(copy.end, "  " + portableText(comment));
            std::string above;
            for (const Span& comment : m_index.above(original.begin))
                above += take(comment) ? portableText(comment) + "\n" : "";
            definitions.insert(copy.begin, above);
        }
    }

private:
    /// False if it has been given to something already, or has become a stage.
    bool take(const Span& comment) {
        return !syntax::mayHaveBypasses(comment.text()) && m_taken.insert(comment.begin).second;
    }

    SourcePtr m_source;
    syntax::CommentIndex m_index;
    std::set<std::uint32_t> m_taken;
};

} // namespace

void adoptComments(const Plan& script, Pipeline& pipeline) {
    CommentAdopter adopter(std::get<Script>(script.subject()).text);
    // Without stages, the definitions are the whole script.
    if (!adopter.hasComments() || pipeline.stages.empty())
        return;
    adopter.giveToStages(script, pipeline);
    adopter.giveToDefinitions(pipeline.definitions);
}

} // namespace shapescope
