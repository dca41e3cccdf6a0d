#include "core/checks/fixes/script_patching.h"

#include "core/base/error.h"
#include "core/base/line_diff.h"
#include "core/formats/python_file.h"
#include "core/pipeline/scripts/notebook.h"
#include "core/syntax/names.h"
#include "core/syntax/parse.h"

#include <algorithm>
#include <filesystem>

namespace shapescope::checks {
namespace {

bool isModulePlace(const SourcePlace& place) {
    return place.kind == SourcePlace::Kind::ImportedModule;
}

/// A docstring or an import from `__future__`, which no other statement may precede.
bool mustStayFirst(const syntax::Statement& statement) {
    const auto* import = statement.as<syntax::Import>();
    const auto* plain = statement.as<syntax::ExpressionStatement>();
    return (import && import->module == "__future__") || (plain && plain->value->as<syntax::String>());
}

} // namespace

SourcePtr sourceOf(const Script& script, const SourcePlace& place) {
    if (isModulePlace(place))
        return std::make_shared<Source>(moduleText(script, place.file), SourcePlace{place.kind, place.file});
    return std::make_shared<Source>(script.text, SourcePlace{.file = script.file});
}

Script withText(Script script, const SourcePlace& place, std::string text) {
    if (!isModulePlace(place)) {
        if (script.notebook)
            cellSources(*script.notebook, text);
        script.text = std::move(text);
        return script;
    }
    if (!script.module(place.file)) {
        const std::string original = moduleText(script, place.file);
        if (original == text)
            return script;
        script.modules.push_back({std::filesystem::canonical(place.file), original, original});
    }
    script.modules[script.module(place.file) - script.modules.data()].text = std::move(text);
    return script;
}

Script patched(Script script, const std::vector<Patch>& patches) {
    std::vector<std::vector<Patch>> byFile;
    for (const Patch& patch : patches) {
        if (!patch.span)
            throw unsupported("This edit");
        const auto isItsFile = [&](const std::vector<Patch>& others) {
            return others[0].span.source->place().isSameText(patch.span.source->place());
        };
        const auto found = std::ranges::find_if(byFile, isItsFile);
        (found == byFile.end() ? byFile.emplace_back() : *found).push_back(patch);
    }
    for (const std::vector<Patch>& own : byFile) {
        const SourcePtr& source = own[0].span.source;
        const SourcePlace& place = source->place();
        const std::string before = sourceOf(script, place)->text();
        const auto liesInIt = [&](const Patch& patch) { return patch.span.source->text() == before; };
        if ((place.kind != SourcePlace::Kind::Script && !isModulePlace(place)) || !std::ranges::all_of(own, liesInIt))
            throw unsupported("This edit");
        script = withText(std::move(script), place, patched(source, own));
    }
    return script;
}

std::optional<Patch> importPatch(const SourcePtr& source, std::string_view statement) {
    const syntax::Module module = syntax::parseModule(source);
    const syntax::Names wanted =
        syntax::nameUse(syntax::parseModule(std::make_shared<Source>(std::string(statement))).body).bound;
    if (wanted.empty() || syntax::contains(syntax::nameUse(module.body).bound, wanted[0]))
        return std::nullopt;
    auto next = std::ranges::find_if(module.body, [](const syntax::StatementPtr& other) {
        return other->as<syntax::Import>() && !mustStayFirst(*other);
    });
    if (next == module.body.end())
        next =
            std::ranges::find_if(module.body, [](const syntax::StatementPtr& other) { return !mustStayFirst(*other); });
    const std::string& text = source->text();
    const auto at = next == module.body.end() ? static_cast<std::uint32_t>(text.size()) : (*next)->span.begin;
    const bool lacksBreak = at == text.size() && !text.empty() && !text.ends_with('\n');
    return Patch{{source, at, at}, fmt::format("{}{}\n", lacksBreak ? "\n" : "", statement)};
}

} // namespace shapescope::checks
