#pragma once

#include "core/inspect/open_file.h"
#include "tests/support/scratch.h"

#include <map>
#include <random>

namespace shapescope::testing {

/// Those of the tables in tests/core. They find no data.
std::vector<Script> scriptsOfTables(const Scratch& folder);

/// Makes random edits to scripts, and holds each against the same edit to the script's list of stages.
class EditTrials {
public:
    explicit EditTrials(unsigned seed) : m_random(seed) {}

    std::vector<Script> sampleOf(std::vector<Script> scripts, std::size_t most);
    /// Saves only into the scratch folder.
    void tryOn(Script script, const Scratch& scratch);
    /// How many edits of each kind were made, and why others were refused.
    std::string summary() const;

    std::vector<std::string> faults;
    int made = 0;
    int refused = 0;

private:
    struct Drawn {
        std::string kind;
        int stage = 0;
        Edit edit;
        /// Gives back the very bytes, if there is such an edit.
        std::optional<Edit> inverse;
    };

    Drawn drawnFor(const OpenFile& file);
    /// Empty if all is well.
    std::string faultOf(const OpenFile& before, const Drawn& drawn, const OpenFile& after) const;
    int upTo(std::size_t count) { return static_cast<int>(m_random() % count); }

    std::mt19937 m_random;
    int m_scripts = 0;
    std::map<std::string, int> m_outcomes;
};

} // namespace shapescope::testing
