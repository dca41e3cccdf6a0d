#include "core/inspect/auditing/edits.h"
#include "core/syntax/parse.h"

#include <algorithm>

namespace shapescope::auditing {
namespace {

bool readsKerasAttribute(std::string_view code, const std::string& variable) {
    for (const char* attribute : {".class_names", ".file_paths"})
        for (auto at = code.find(variable + attribute); at != code.npos; at = code.find(variable + attribute, at + 1))
            if (at == 0 || (std::isalnum(static_cast<unsigned char>(code[at - 1])) == 0 && code[at - 1] != '_'))
                return true;
    return false;
}

/// The end of the line of the last statement from there on that reads what only Keras's own dataset has; 0 if none
/// does, or if the script sets that itself first.
std::size_t endOfAttributeReaders(const SourcePtr& source, std::size_t from, const std::string& variable) {
    const std::string& text = source->text();
    std::size_t end = 0;
    for (const syntax::StatementPtr& statement : syntax::parseModule(source).body) {
        if (statement->span.end <= from)
            continue;
        if (std::min(text.find(".class_names = ", from), text.find(".file_paths = ", from)) < statement->span.end)
            break;
        if (readsKerasAttribute(statement->span.text(), variable))
            end = std::min(text.find('\n', statement->span.end), text.size()) + 1;
    }
    return end;
}

/// A new stage lacks `class_names`, so its statement goes below those that read them.
OpenFile withStagesAfter(const OpenFile& file, int stage, const std::vector<Stage>& stages) {
    const OpenFile edited = file.edited(edit::InsertStages{stage, stages});
    const StageReport& anchor = *file.outline().stage(stage);
    if (!file.script() || anchor.variable.empty() || edited.script()->text.size() <= file.script()->text.size())
        return edited;
    const std::string &before = file.script()->text, &after = edited.script()->text;
    const std::size_t common = std::ranges::mismatch(before, after).in1 - before.begin();
    const std::size_t start = common == 0 ? 0 : before.rfind('\n', common - 1) + 1;
    const auto source = std::make_shared<const Source>(before);
    const std::size_t end = endOfAttributeReaders(source, start, anchor.variable);
    if (end == 0)
        return edited;
    const std::string added = after.substr(start, after.size() - before.size());
    bool isMovable = end <= before.size() && added.starts_with(anchor.variable) &&
                     after.substr(start + added.size()) == before.substr(start);
    for (const ModelReport& model : file.outline().models)
        for (const FeedReport& feed : model.feeds)
            isMovable &=
                feed.span.line() > std::count(before.begin(), before.begin() + Index(isMovable ? end : 0), '\n');
    if (!isMovable)
        throw Error(code::InvalidArgument,
                    "With a new stage, {} would lose the class_names or file_paths that the script reads",
                    anchor.variable)
            .helping("Read them into a variable straight after the dataset is made");
    Script moved = *file.script();
    moved.text.insert(end, added);
    return file.edited(edit::Replace{moved});
}

} // namespace

OpenFile withInsertions(const OpenFile& file, const Audit& audit, const Insertions& insertions) {
    if (file.revision() != audit.revision)
        throw Error(code::InvalidArgument, "The file has changed since the audit").helping("Audit it again");
    OpenFile edited = file;
    // From the last, so that the numbers of the others hold.
    for (auto entry = insertions.rbegin(); entry != insertions.rend(); ++entry)
        edited = withStagesAfter(edited, entry->first, entry->second);
    requireNoNewError(file, edited);
    return edited;
}

void requireNoNewError(const OpenFile& file, const OpenFile& edited) {
    for (const Diagnostic& found : edited.check().diagnostics)
        if (found.severity == Severity::Error && !found.foreseen &&
            std::ranges::count(file.check().diagnostics, found.code, &Diagnostic::code) == 0)
            throw Error(code::InvalidArgument, "With the new stage there would be an error: {}", found.message);
}

} // namespace shapescope::auditing
