#pragma once

#include "core/base/error.h"
#include "core/base/structure.h"

#include <cstdint>
#include <map>
#include <optional>

namespace shapescope {

/// A name with a value, which is held as the Python expression for it: `128`, `'test.bin'`, `lambda x: x + 1`.
struct Setting {
    std::string name;
    std::string code;
    /// In the file that it was read from; 0 if none. Lines play no part in comparing.
    int line = 0;

    bool operator==(const Setting& other) const { return name == other.name && code == other.code; }
};

/// In the order in which they were written.
struct Settings : std::vector<Setting> {
    using std::vector<Setting>::vector;

    const Setting* find(std::string_view name) const;
    void set(std::string_view name, std::string code);
    void remove(std::string_view name);
};

/// The stages that a stage reads, by id. With no ids it reads the stage above it, or nothing if it is a source.
struct StageInputs {
    /// How the ids nest, for zip.
    Structure structure;
    std::vector<std::string> ids;

    static StageInputs list(std::vector<std::string> ids);
    bool operator==(const StageInputs&) const = default;
};

/// The comments around one line of a pipeline file. Each starts with its `#`.
struct LineComments {
    /// Leads from the stage or the file to what the line sets or heads: {"bindings", "size"}. Empty for the stage or
    /// the file itself.
    std::vector<std::string> key;
    /// Lines of their own. An empty one is a blank line.
    std::vector<std::string> above;
    std::vector<std::string> below;
    /// At the end of the line, with the blanks before it.
    std::string beside;
    /// Those inside a list that spans several lines, and then that list as it was written.
    std::vector<std::string> inside;
    std::string writtenValue;
};
using Comments = std::vector<LineComments>;

/// The comments alone, in the order in which they stand.
std::vector<std::string> textsOf(const Comments& comments);

/// What was left out or left open when a stage was proposed for some data.
struct Remark {
    Error finding;
    bool isWarning = false;
    /// It holds, and is reported, for as long as the stage has these.
    Settings arguments;
};

struct Stage {
    std::string op; ///< StageInfo::op
    std::string id; ///< Empty unless something refers to it.
    StageInputs inputs;
    Settings arguments;
    /// Values that its arguments close over.
    Settings bindings;
    std::string note;
    /// A disabled stage passes its first input on.
    bool enabled = true;
    /// Codes of warnings that are not wanted here.
    std::vector<std::string> silence;
    int line = 0;
    /// They play no part in comparing stages.
    Comments comments;
    /// They are not saved, and play no part in comparing.
    std::vector<Remark> remarks;

    bool operator==(const Stage& other) const;
};

/// Makes a pipeline an exercise. It is solved by a run with no error or warning that meets every condition given here.
struct Lesson {
    std::string title;
    std::string text;
    std::string goal;
    std::string hint;
    /// Ops that must still take part, so that deleting the faulty stage solves nothing.
    std::vector<std::string> keeps;
    /// The type of each component of the result: "uint8 [?, 32, 32, 3]".
    std::vector<std::string> yields;
    std::optional<std::int64_t> elements;
    /// How the values of the first component of the first element start, in row-major order.
    std::vector<double> startsWith;
    /// Of each key in the file that it was read from. They play no part in comparing.
    std::map<std::string, int> lines;

    bool operator==(const Lesson& other) const;
};

/// What a pipeline file holds. It is a value: edits, undo and fixes go from one Pipeline to another.
/// Stage number N in a report is `stages[N - 1]`, and a stage reads only stages before it.
struct Pipeline {
    /// The file that it was read from, for messages; empty if none.
    std::string file;
    /// The absolute folder for relative paths; empty for the working folder.
    std::string base;
    /// Python that the stages share. `tf` and `np` are there without an import.
    std::string definitions;
    int definitionsLine = 0;
    /// Variables that definitions and stages can read, and that `--set` overrides.
    Settings parameters;
    /// What stands in for expressions that cannot be evaluated, by their text.
    Settings answers;
    /// How components are shown, by their names. The code of each is the plain text of a ViewChoice.
    Settings views;
    std::vector<Stage> stages;
    /// The id of the stage that runs; empty for the last.
    std::string output;
    std::optional<Lesson> lesson;
    /// Those outside the stages. Pipelines are equal if they have the same comments, wherever those stand.
    Comments comments;
    /// The script, or the data file or folder, that it was made of; empty if none. It is not saved or compared.
    std::string origin;

    /// -1 if there are no stages, or none with that id.
    int outputPosition() const;
    bool operator==(const Pipeline& other) const;
};

/// How a pipeline is written as a tf.data script.
struct CodeOptions {
    /// The address of a tf.data service's dispatcher, whose workers are to compute the elements; empty for none.
    std::string service;
};

} // namespace shapescope
