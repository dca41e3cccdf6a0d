#pragma once

#include "core/pipeline/plan.h"
#include "core/pipeline/to_code/code_text.h"
#include "core/pipeline/to_code/python_sources.h"

// What the writers of Python for Shapescope's own sources share.

namespace shapescope {

/// The values of a source's arguments, where the code to write depends on them.
class SourceArguments {
public:
    SourceArguments(Pipeline pipeline, Stage stage)
        : m_plan(withStageAlone(std::move(pipeline), std::move(stage)), {}) {}

    /// None if it is not given.
    Value operator[](std::string_view name) const {
        const Arguments& arguments = m_plan.stage(1).arguments;
        const auto found = std::ranges::find(arguments, name, &Argument::keyword);
        return found != arguments.end() ? found->value : Value();
    }
    /// Empty if it is not given, or is no text.
    std::string text(std::string_view name) const { return (*this)[name].isText() ? (*this)[name].text() : ""; }
    std::string onDisk(const std::string& path) const { return m_plan.environment().resolve(path); }

private:
    Plan m_plan;
};

inline std::string codeOf(const Pipeline& pipeline, const Stage& stage, std::string_view name) {
    const Setting* setting = stage.arguments.find(name);
    return setting ? expressionText(setting->code, pipeline.answers) : "None";
}

/// Adds those of the stage's arguments that it has, by keyword.
inline void passOn(const Pipeline& pipeline, const Stage& stage, std::initializer_list<const char*> names,
                   SourceCode& code) {
    for (const char* name : names)
        if (stage.arguments.find(name))
            code.arguments.push_back(name + ("=" + codeOf(pipeline, stage, name)));
}

SourceCode arraysCode(const Pipeline& pipeline, const Stage& stage);
SourceCode imageFilesCode(const Pipeline& pipeline, const Stage& stage);
SourceCode tableCode(const Pipeline& pipeline, const Stage& stage);

} // namespace shapescope
