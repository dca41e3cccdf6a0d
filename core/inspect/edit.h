#pragma once

#include "core/base/subject.h"

// What a person does to an open file, as data. Stages are given by number, from 1, and the flow stays connected.
// In a script an edit is a patch to the text. So code that runs several times changes for all the stages that it makes.

namespace shapescope {

namespace edit {

/// Below the stage `after`; at the top for 0.
struct InsertStages {
    int after = 0;
    std::vector<Stage> stages;
};

struct RemoveStage {
    int stage = 0;
};

/// The stage ends up with the number `to`.
struct MoveStage {
    int stage = 0;
    int to = 0;
};

/// A stage that is not enabled passes its first input on.
struct EnableStage {
    int stage = 0;
    bool enabled = true;
};

struct SetNote {
    int stage = 0;
    std::string note;
};

struct SilenceWarning {
    int stage = 0;
    std::string code;
};

struct SetInputs {
    int stage = 0;
    /// Earlier stages. 0 keeps an input that names no stage as it is written.
    std::vector<int> inputs;
};

/// The stage that a run and an export compute. Of a script it sets PlanOptions::output, and changes no text.
struct SetOutput {
    int stage = 0;
};

/// Of an argument, a binding, a parameter, the definitions, the script or one of its modules. Empty code removes an
/// argument. The text of a script or a module is taken as an editor gives it: see `typedOver`.
struct SetCode {
    SourcePlace place;
    std::string code;
};

/// Python for the value or the type that a Question asks for. Empty code takes the answer back. Of a script it sets
/// PlanOptions::overrides, and changes no text.
struct Answer {
    std::string name;
    std::string code;
};

/// With the result of a Fix, or with what the file holds now.
struct Replace {
    Subject subject;
};

} // namespace edit

using Edit =
    std::variant<edit::InsertStages, edit::RemoveStage, edit::MoveStage, edit::EnableStage, edit::SetNote,
                 edit::SilenceWarning, edit::SetInputs, edit::SetOutput, edit::SetCode, edit::Answer, edit::Replace>;

} // namespace shapescope
