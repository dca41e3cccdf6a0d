#pragma once

#include "core/pipeline/plan.h"
#include "core/syntax/bypass.h"

#include <deque>

namespace shapescope {

struct WrittenArgument {
    std::string name;
    /// Its text, or else Python for its value.
    std::string code;
    /// Null if the stage is bypassed, or its arguments do not fit.
    const Value* value = nullptr;
    /// These are null unless a call has it as an argument of its own.
    const syntax::RestoredCode* file = nullptr;
    const syntax::Call* call = nullptr;
    const syntax::Argument* written = nullptr;
};

struct WrittenStage {
    /// Its own, even while it is bypassed.
    const Op* op = nullptr;
    bool enabled = true;
    /// These are null unless it is an expression of the script or a module.
    const syntax::RestoredCode* file = nullptr;
    const syntax::Expression* expression = nullptr;
    /// The call that takes its arguments; null if it is none.
    const syntax::Call* call = nullptr;
    /// It is written as a method of its first input.
    bool isLink = false;
    /// Without its inputs.
    std::vector<WrittenArgument> arguments;

    const syntax::CodeIndex& code() const { return file->index(); }
    /// Null if it is not given.
    const WrittenArgument* argument(std::string_view name) const;
};

/// What an argument names.
struct WrittenDefinition {
    const syntax::RestoredCode* file = nullptr;
    /// In the restored code: the value of a constant, or a function.
    Span span;
    bool isFunction = false;
};

/// The stages of a traced script as they stand in its code and in that of its modules, with bypassed calls restored.
/// A plan that was recorded has none.
class ScriptCode {
public:
    explicit ScriptCode(const Plan& plan);

    const Plan& plan() const { return m_plan; }
    const std::vector<WrittenStage>& stages() const { return m_stages; }
    /// By number, from 1.
    const WrittenStage& stage(int number) const { return m_stages.at(number - 1); }
    /// The stages that the same code makes, with that one.
    std::vector<int> twinsOf(int number) const;
    /// Null unless the span lies in the script or a module.
    const syntax::RestoredCode* fileOf(const Span& span) const;
    const syntax::RestoredCode& main() const { return *fileOf({m_sources.front()}); }
    std::optional<WrittenDefinition> definitionOf(const WrittenArgument& argument) const;

private:
    WrittenStage written(const TracedStage& traced) const;
    void addUnboundArguments(WrittenStage& stage) const;

    const Plan& m_plan;
    std::vector<SourcePtr> m_sources;
    /// Each is parsed when it is first asked for.
    mutable std::deque<syntax::RestoredCode> m_files;
    std::vector<WrittenStage> m_stages;
};

/// The op of a traced stage of a script, even while that is bypassed.
const Op& writtenOp(const TracedStage& stage);
/// The script and the modules that it imports, as they were traced.
std::vector<SourcePtr> filesRun(const Plan& plan);
/// The value of an argument, with any brackets around it.
Span valueSpanOf(const syntax::Argument& argument);

} // namespace shapescope
