#pragma once

#include "core/base/subject.h"
#include "core/live/reading/spool.h"
#include "core/live/tensorflow/dialogue.h"
#include "core/live/tensorflow/items.h"

#include <map>
#include <mutex>
#include <set>

namespace shapescope::live {

/// The person's lines that were running, outermost first: absolute paths and numbers.
using LineStack = std::vector<std::pair<std::string, int>>;

/// A call with which the real script made a dataset, or failed to.
struct RealCall {
    /// Where it ends: the file, the line, and the column in bytes.
    std::tuple<std::string, int, int> end;
    LineStack stack;
    /// The datasets among its arguments, by each argument's position or keyword.
    std::map<std::string, std::vector<int>> inputs;
    /// Negative if it failed.
    int dataset = -1;
    /// The names of the py_functions and their like that its functions use, in order.
    std::vector<std::string> functions;
    /// It names files that the script has written, which lie only in its throwaway layer.
    bool readsOwnFiles = false;
    /// The script had taken elements from a dataset before.
    bool followsIteration = false;
    bool endsScript = false;
};

struct RealDataset {
    LineStack stack;
    /// The variables that have held it, and the global ones that do in the end.
    std::set<std::string> names;
    std::set<std::string> lastNames;
    std::optional<DatasetType> type;
};

/// What the live run is to one stage.
struct Decision {
    enum class Way {
        Traced,   ///< The engine computes it, if need be with real values for what it reads.
        Streamed, ///< It keeps its traced type, and TensorFlow computes it.
        Replaced, ///< Its type is TensorFlow's too.
        Refuted   ///< TensorFlow fails to build it.
    };

    /// Negative for a dataset that comes from code which is not followed.
    int call = -1;
    int dataset = -1;
    Way way = Way::Traced;
    /// The arguments that get their real values, by position or keyword.
    std::set<std::string> arguments;
    /// The stages that it reads are not those that the real one read.
    bool dropsInputs = false;
    /// As `codeBehind` gave it for the script that was run.
    std::string code;
};

/// A tf.data script that has been run, and whose process still answers. Any thread may ask.
struct TensorFlowRun {
    /// Throws Error if it does not say what it has seen.
    TensorFlowRun(Script script, std::unique_ptr<Dialogue> dialogue, const Cancel& cancel);

    /// Each question has one reply, which is kept on disk. So every pass over a generator is made once, and a preview
    /// shows the very elements of a run. Throws Error.
    Reply ask(nlohmann::json question, const Cancel& cancel, std::string_view data = {});

    const Script script;
    std::vector<RealCall> calls;
    std::vector<RealDataset> datasets;
    /// By the text of a condition.
    std::map<std::string, bool> outcomes;
    nlohmann::json flags;
    /// The data files that the script has opened.
    std::vector<std::string> pathsRead;
    /// A dataset, or the script's failure, may rest on a model whose training was cut short.
    bool needsTraining = false;
    /// The time limit came before the script's last dataset.
    bool wasInterrupted = false;
    /// It has only the first elements of each dataset, from which the engine cannot compute the next stage.
    bool isSnapshot = false;

    // These are worked out before any other thread sees the run.

    /// By the keys of the stages, which do not depend on their lines.
    std::map<std::string, Decision> decisions;
    /// Each condition of the `outcomes` that is used, with the code behind it.
    std::set<std::string> outcomeCode;
    /// The checks find the fault that has ended the script.
    bool isFailureFound = false;
    bool isSettled = false;

private:
    std::timed_mutex m_turn;
    std::unique_ptr<Dialogue> m_dialogue;
    Spool m_spool;
    /// By the hash of the question: an offset and a size in the spool.
    std::map<std::size_t, std::pair<Index, Index>> m_replies;
};

} // namespace shapescope::live
