#include "core/inspect/open_file.h"

#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/editing/edits.h"
#include "core/inspect/export.h"
#include "core/inspect/save.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/python_code.h"
#include "core/pipeline/scripts/stage_list.h"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace shapescope {
namespace {

bool lacksData(const Report& ran) {
    return ran.elements == 0 && std::ranges::any_of(ran.diagnostics, [](const Diagnostic& diagnostic) {
               return diagnostic.severity == Severity::Error && diagnostic.code == code::NeedsInput;
           });
}

} // namespace

struct OpenFile::State {
    /// Computed by the first thread that asks, while others wait. If that throws, the next one tries again.
    template <typename T>
    class Lazy {
    public:
        template <typename Compute>
        const T& get(Compute compute) {
            const std::scoped_lock lock(m_mutex);
            if (!m_value)
                m_value = compute();
            return *m_value;
        }

    private:
        std::mutex m_mutex;
        std::optional<T> m_value;
    };

    std::uint64_t revision = 0;
    Subject subject;
    PlanOptions options;
    int editedStage = 0;
    Lazy<Pipeline> stageList;
    Lazy<Pipeline> pipeline;
    Lazy<Report> outline;
    Lazy<Report> checked;
};

OpenFile OpenFile::read(const std::string& path, PlanOptions options) {
    return OpenFile(openSubject(path), std::move(options));
}

OpenFile OpenFile::fromPipelineText(const std::string& text, const std::string& file) {
    return OpenFile(parsePipeline(text, file));
}

OpenFile::OpenFile(Subject subject, PlanOptions options) : m_state(std::make_shared<State>()) {
    static std::atomic<std::uint64_t> revisions;
    m_state->revision = ++revisions;
    m_state->subject = std::move(subject);
    m_state->options = std::move(options);
}

std::uint64_t OpenFile::revision() const {
    return m_state->revision;
}

const Subject& OpenFile::subject() const {
    return m_state->subject;
}

const PlanOptions& OpenFile::options() const {
    return m_state->options;
}

const Pipeline& OpenFile::stageList() const {
    if (!script())
        return pipeline();
    return m_state->stageList.get([this] { return stageListOf(ScriptCode(planOf(outline()))); });
}

OpenFile OpenFile::edited(const Edit& edit) const {
    auto [file, stage] = applyEdit(*this, edit);
    // Other threads may hold this revision, but not a new one.
    if (file.m_state == m_state)
        file = OpenFile(subject(), options());
    file.m_state->editedStage = stage;
    return file;
}

int OpenFile::editedStage() const {
    return m_state->editedStage;
}

const Pipeline& OpenFile::pipeline() const {
    if (!script() && options().overrides.empty())
        return std::get<Pipeline>(subject());
    return m_state->pipeline.get([this] { return toPipeline(subject(), options()); });
}

std::string OpenFile::pipelineText(const std::string& path) const {
    return shapescope::pipelineText(pipeline(), path);
}

std::string OpenFile::pythonCode(const CodeOptions& options) const {
    return shapescope::pythonCode(pipeline(), options);
}

void OpenFile::savePipeline(const std::string& path) const {
    shapescope::savePipeline(pipeline(), path);
}

void OpenFile::save(const std::string& path) const {
    saveEdited(subject(), path, options());
}

const Report& OpenFile::outline() const {
    return m_state->outline.get([this] { return shapescope::outline(subject(), options()); });
}

const Report& OpenFile::check() const {
    return m_state->checked.get([this] { return shapescope::check(outline()); });
}

Report OpenFile::sample(const Cancel& cancel) const {
    const Report& checked = check();
    RunOptions options = sampleOptions(0, cancel);
    options.show = 1;
    options.settings.seesEveryValue = true;
    Report ran = run(checked, options);
    if (lacksData(ran))
        return checked;
    return ran;
}

Report OpenFile::scan(const std::function<void()>& progress, const Cancel& cancel) const {
    RunOptions options{.show = 1, .scansAll = true, .settings = {.seesEveryValue = true}, .cancel = cancel};
    if (mayNeverEnd(check(), check().output))
        options.limit = options.settings.recordBudget = endlessRecords;
    if (progress)
        options.consume = [&](const Element&, const Run&) { progress(); };
    return run(check(), options);
}

} // namespace shapescope
