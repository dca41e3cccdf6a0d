#pragma once

#include "core/checks/fixes/links.h"
#include "core/inspect/editing/edits.h"
#include "core/pipeline/scripts/script_code.h"

namespace shapescope {

/// Makes patches of the edits to a script's stages. The same edit to its list of stages says what must come of one, and
/// the ways to write it are traced until one gives that. Stages are given by number. Everything throws Error, with the
/// reason, for an edit that cannot be a patch.
class ScriptEditor {
public:
    /// The file must outlive it.
    explicit ScriptEditor(const OpenFile& file);

    Edited inserted(int after, const Stage& stage) const;
    Edited removed(int stage) const;
    Edited moved(int stage, int to) const;
    Edited enabled(int stage, bool isOn) const;
    Edited withInputs(int stage, const std::vector<int>& inputs) const;
    Edited withArgument(int stage, const std::string& name, const std::string& code) const;
    /// Of the constant or function that an argument of the stage calls `name`.
    Edited withDefinition(int stage, const std::string& name, const std::string& code) const;
    Edited withNote(int stage, std::string note) const;
    Edited silenced(int stage, const std::string& warning) const;

private:
    using Patches = checks::Patches;
    using Variables = std::map<int, std::string>;

    /// A list of stages that an edit may give, in which each stage's `line` is the number that it had; 0 for a new one.
    struct Goal {
        Pipeline list;
        /// The position of the stage whose number is wanted; -1 for none.
        int focus = -1;
    };
    /// Where a link can go.
    struct Slot {
        const syntax::RestoredCode* file = nullptr;
        /// What it is put in or beside.
        const syntax::Statement* statement = nullptr;
        const syntax::Expression* expression = nullptr;
        std::function<Patches(const std::string& link, const std::vector<Span>& comments)> add;
    };

    // script_trials.cpp

    /// Throws unless it stands in the script or a module as an expression.
    const WrittenStage& written(int stage) const;
    /// The same, and unless it is a method of its input.
    const WrittenStage& link(int stage, std::string_view deed) const;
    /// "Batch on line 12"
    std::string nameOf(int stage) const;
    Error refusal(int stage, std::string_view deed, std::string_view reason) const;
    /// The patches lie in restored code.
    OpenFile applied(const Patches& patches) const;
    /// The first way that gives the first goal, or else the first that gives another.
    std::optional<Edited> firstThatGives(const std::vector<Patches>& ways, const std::vector<Goal>& goals) const;
    /// Adds the imports of `tf` and `np` that the code of the patches lacks.
    Patches withImports(Patches patches) const;
    std::vector<int> readersOf(int stage) const;

    // script_slots.cpp

    /// Between a stage and those that read it, the most natural first.
    std::vector<Slot> slotsAfter(int stage, bool prefersReader) const;
    /// `obstacle` gets the reason for the first slot that is passed over.
    std::vector<Patches> waysToMove(const std::vector<int>& stages, int after, bool prefersReader,
                                    std::string& obstacle) const;

    // script_links.cpp

    /// The stages that the code of a span makes, directly or in the functions that it calls.
    std::vector<int> stagesWithin(const Span& span) const;

    // script_lanes.cpp

    Edited sourceInserted(int after, const Stage& stage, const Op& op) const;
    Edited joinInserted(int after, const Stage& stage, const Op& op, const Variables& given = {}) const;
    /// As its call writes them.
    std::vector<const syntax::Expression*> inputExpressionsOf(int stage) const;
    std::optional<Edited> triedInputs(int stage, const std::vector<int>& inputs, const Variables& given) const;
    /// One that holds the stage at some time; empty if there is none.
    std::string variableOf(int stage, const Variables& given) const;
    /// With a new variable for each of the stages, which keep their numbers.
    OpenFile withVariables(const std::set<int>& stages, Variables& given) const;
    /// Assigns those bindings of a new stage that the file of the last patch does not know.
    Patches withConstants(Patches patches, const Stage& stage) const;
    static std::string freshVariable(const syntax::CodeIndex& code);

    const OpenFile& m_file;
    ScriptCode m_code;
    /// As a Goal has it.
    Pipeline m_list;
};

/// "" if the code is no expression. Else it can stand among arguments.
std::string argumentText(std::string_view code);
/// A `def` without its indentation, or a value.
std::string shownCode(const WrittenDefinition& definition);
/// The same for the one that a binding of a script's stage names; nothing if it names none.
std::optional<std::string> definitionCode(const OpenFile& file, const SourcePlace& binding);
/// The first line stays as it is.
std::string indentedBy(std::string_view indentation, std::string_view text);

} // namespace shapescope
