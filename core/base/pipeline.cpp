#include "core/base/pipeline.h"

#include "core/base/text.h"

#include <algorithm>
#include <tuple>

namespace shapescope {
namespace {

std::vector<std::string> sortedComments(const Pipeline& pipeline) {
    std::vector<std::string> all = textsOf(pipeline.comments);
    for (const Stage& stage : pipeline.stages)
        std::ranges::move(textsOf(stage.comments), std::back_inserter(all));
    std::ranges::sort(all);
    return all;
}

} // namespace

std::vector<std::string> textsOf(const Comments& comments) {
    std::vector<std::string> texts;
    for (const LineComments& line : comments) {
        texts.insert(texts.end(), line.above.begin(), line.above.end());
        texts.insert(texts.end(), line.inside.begin(), line.inside.end());
        texts.emplace_back(trimmed(line.beside));
        texts.insert(texts.end(), line.below.begin(), line.below.end());
    }
    std::erase(texts, "");
    return texts;
}

const Setting* Settings::find(std::string_view name) const {
    const auto found = std::ranges::find(*this, name, &Setting::name);
    return found == end() ? nullptr : &*found;
}

void Settings::set(std::string_view name, std::string code) {
    const auto found = std::ranges::find(*this, name, &Setting::name);
    if (found == end())
        push_back({std::string(name), std::move(code)});
    else
        found->code = std::move(code);
}

void Settings::remove(std::string_view name) {
    erase(std::remove_if(begin(), end(), [&](const Setting& setting) { return setting.name == name; }), end());
}

StageInputs StageInputs::list(std::vector<std::string> ids) {
    Structure structure = Structure::flatTuple(static_cast<int>(ids.size()));
    return {std::move(structure), std::move(ids)};
}

bool Stage::operator==(const Stage& other) const {
    const auto fields = [](const Stage& s) {
        return std::tie(s.op, s.id, s.inputs, s.arguments, s.bindings, s.note, s.enabled, s.silence);
    };
    return fields(*this) == fields(other);
}

int Pipeline::outputPosition() const {
    int position = static_cast<int>(stages.size()) - 1;
    while (position >= 0 && !output.empty() && stages[position].id != output)
        --position;
    return position;
}

bool Lesson::operator==(const Lesson& other) const {
    const auto parts = [](const Lesson& l) {
        return std::tie(l.title, l.text, l.goal, l.hint, l.keeps, l.yields, l.elements, l.startsWith);
    };
    return parts(*this) == parts(other);
}

bool Pipeline::operator==(const Pipeline& other) const {
    const auto fields = [](const Pipeline& p) {
        return std::tie(p.base, p.definitions, p.parameters, p.answers, p.views, p.stages, p.output, p.lesson);
    };
    return fields(*this) == fields(other) && sortedComments(*this) == sortedComments(other);
}

} // namespace shapescope
