#pragma once

#include "core/base/cancel.h"
#include "core/base/pipeline.h"
#include "core/base/source.h"

#include <functional>
#include <variant>

namespace shapescope {

/// A module of a script's project whose text has been changed.
struct EditedModule {
    /// Absolute, with links followed.
    std::string file;
    std::string text;
    /// Its text before the first change.
    std::string original;

    bool operator==(const EditedModule&) const = default;
};

/// Python as its author wrote it. Texts are in UTF-8, whatever a file's coding line says, and keep their line ends and
/// their byte order mark.
struct Script {
    std::string file;
    /// Of a notebook: its code cells, each under a line `# Cell N`.
    std::string text;
    /// The folder for relative paths; empty for the working folder.
    std::string base;
    /// They are imported in place of what their files hold.
    std::vector<EditedModule> modules;
    /// The file of a notebook as it was read; else null. It plays no part in comparing.
    std::shared_ptr<const std::string> notebook;

    /// Null unless the module in that file has been changed.
    const EditedModule* module(const std::string& path) const;
    bool operator==(const Script& other) const;
};

/// What gets inspected.
using Subject = std::variant<Pipeline, Script>;

namespace live {
struct Recording;
}
/// What a live run of a script saw.
using RecordingPtr = std::shared_ptr<const live::Recording>;

struct PlanOptions {
    /// From `--set`: values for a pipeline's parameters or a script's variables.
    Settings overrides;
    /// Of a script: the variable or function whose dataset runs; empty for the last one assigned.
    std::string output;
    std::uint64_t seed = 0;
    /// Keeps the value of every expression, for an editor.
    bool keepsExpressions = false;
    Cancel cancel;
    /// Without `output`, the dataset that a script's model trains on runs, if there is one.
    bool prefersTraining = false;
    /// Of a live run of this script. That of a PyTorch script takes the place of tracing.
    RecordingPtr recording;
    /// Runs a changed script as the one of `recording` was run, to check a fix. Empty if that is not allowed.
    std::function<RecordingPtr(const Script&, const Cancel&)> record;
};

/// An expression whose value a stage needs, and which cannot be evaluated.
struct Question {
    /// Its text, "df.values", which is the name of its answer in Pipeline::answers and for `--set`.
    std::string name;
    Span span;
    int stage = 0;
    /// "pd.read_csv is not supported"
    std::string reason;
};

/// A variable that holds a dataset, or a function or method that builds one.
struct FoundPipeline {
    /// For PlanOptions::output: "train_ds", "input_fn", "Loader.build".
    std::string name;
    int line = 0;
    /// Its last stage in this plan; 0 for a function that has not been called.
    int stage = 0;
};

} // namespace shapescope
