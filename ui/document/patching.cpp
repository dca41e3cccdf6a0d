#include "ui/document/document.h"

// A patch to a script traces it before and after, which may take too long for the window's thread.

namespace shapescope::ui {
namespace {

std::vector<std::string> opsOf(const std::vector<Stage>& stages) {
    std::vector<std::string> ops;
    for (const Stage& stage : stages)
        ops.push_back(stage.op);
    return ops;
}

} // namespace

void Document::type(const QString& title, const Edit& edit, Draft draft) {
    m_draft = std::move(draft);
    request({title, edit, 0, m_draft->field});
}

const Draft* Document::draftIn(const QString& field) const {
    return m_draft && m_draft->field == field ? &*m_draft : nullptr;
}

void Document::afterEdits(std::function<void()> then) {
    m_patches.empty() ? then() : m_afterEdits.push_back(std::move(then));
}

void Document::request(Patch patch) {
    patch.ops = opsOf(stages());
    if (!m_patches.empty() && !patch.field.isEmpty() && m_patches.back().field == patch.field)
        m_patches.pop_back();
    m_patches.push_back(std::move(patch));
    if (m_patches.size() == 1)
        startPatch();
}

void Document::startPatch() {
    const Patch& patch = m_patches.front();
    const bool goesOn = m_typing && m_typing->field == patch.field;
    if (!goesOn)
        m_typing = patch.field.isEmpty() ? std::nullopt : std::optional(Typing{patch.field, subject()});
    m_patches.front().result.reset();
    m_patching.start([this, patch, base = m_contents, earlier = goesOn ? std::optional(m_typing->before) : std::nullopt,
                      options = optionsFor(subject())](const Job::Context& job) mutable {
        if (earlier && *earlier != base.subject()) {
            PlanOptions briefly = options;
            briefly.cancel = job.cancel;
            base = OpenFile(*earlier, briefly);
        }
        if (!earlier && opsOf(base.stageList().stages) != patch.ops)
            throw Error(code::InvalidArgument, "The stages changed at the same moment").helping("Try again");
        const OpenFile edited = base.edited(patch.edit);
        options.output = edited.options().output;
        const OpenFile result(edited.subject(), options);
        result.stageList();
        job.deliver([this, result, stage = edited.editedStage()] {
            m_patches.front().result = result;
            if (stage > 0)
                m_patches.front().selection = stage;
        });
    });
}

void Document::finishPatch(const QString& failure) {
    const Patch patch = std::move(m_patches.front());
    m_patches.pop_front();
    if (patch.field.isEmpty() && m_patches.empty())
        m_draft.reset();
    const std::optional<OpenFile>& result = patch.result;
    m_patched = result;
    if (result && result->subject() != subject())
        record(patch.title, result->subject(), patch.selection, patch.field);
    else if (result && std::exchange(m_output, result->options().output) != result->options().output)
        become(subject(), m_selected);
    m_patched.reset();
    if (draftIn(patch.field))
        m_draft->refusal = failure;
    else if (!failure.isEmpty())
        refused(patch.title, failure);
    pipelineChanged();
    if (!m_patches.empty())
        return startPatch();
    for (std::function<void()>& then : std::exchange(m_afterEdits, {}))
        afterEdits(std::move(then));
}

} // namespace shapescope::ui
