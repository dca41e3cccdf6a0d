#pragma once

#include "core/inspect/code_view.h"
#include "core/inspect/edit.h"
#include "core/inspect/element_stream.h"
#include "core/inspect/preview.h"
#include "core/inspect/replay.h"

namespace shapescope {

/// A script or a pipeline at one revision, and all that can be asked of it. It never changes: an edit gives the next
/// revision. Copies are cheap, share what has been computed, and may be used from any thread at once.
///
/// `options().cancel` stops tracing and checking for good. A call that computes elements has a token of its own.
class OpenFile {
public:
    /// As `openSubject` does.
    static OpenFile read(const std::string& path, PlanOptions options = {});
    /// `file` names it in messages, and its folder is the default base. Throws Fault, with the place.
    static OpenFile fromPipelineText(const std::string& text, const std::string& file = {});
    explicit OpenFile(Subject subject = {}, PlanOptions options = {});

    /// Equal for copies, and for nothing else.
    std::uint64_t revision() const;
    const Subject& subject() const;
    const PlanOptions& options() const;
    /// Null for a pipeline.
    const Script* script() const { return std::get_if<Script>(&subject()); }

    // Editing. Whatever concerns the stages of a script traces it the first time.

    /// The stages in the form that edits address, numbered as in a report. Those of a script have their arguments as
    /// they are written, and as bindings the constants that those name. They cannot be traced without the script.
    const Pipeline& stageList() const;
    /// The stages with all that they need. Throws Error for a script whose stages a pipeline cannot hold.
    const Pipeline& pipeline() const;
    /// The stages that one of those reads; 0 for an input that names no earlier stage.
    std::vector<int> inputsOf(int stage) const;
    /// edit::SetCode can write there. For a script or a module, this and the next two trace nothing.
    bool hasPlace(const SourcePlace& place) const;
    /// Empty if there is none.
    std::string codeAt(const SourcePlace& place) const;
    /// A script gives a script. Throws Error, with the reason, if the edit cannot be made.
    OpenFile edited(const Edit& edit) const;
    /// If `edited` made this one by inserting or moving stages: the number that the last of them has now. Else 0.
    int editedStage() const;
    /// Where the script or a module has the argument or binding of a stage; nowhere if it is not written there.
    Span spanAt(const SourcePlace& place) const;
    /// The constant or the function that an argument of a script's stage names.
    std::optional<NamedCode> definitionAt(const SourcePlace& argument) const;
    /// The modules of its project that a script imports.
    std::vector<SourcePlace> modules() const;
    /// For the script or a module, by line. Tensors inside functions need PlanOptions::keepsExpressions.
    std::vector<LineShape> lineShapes(const SourcePlace& place) const;

    /// The text of the pipeline file, with paths as seen from `path`.
    std::string pipelineText(const std::string& path = {}) const;
    /// The pipeline as a tf.data script.
    std::string pythonCode(const CodeOptions& options = {}) const;
    /// Writes `pipelineText`, and traces nothing for it. Throws Error, and leaves the file as it was.
    void savePipeline(const std::string& path) const;
    /// As `saveEdited` does, with a script's changed modules: in the form that the name's ending says, and never over
    /// something that it reads.
    void save(const std::string& path) const;

    // Reports, from the quickest to the fullest. `addFixes` adds the repairs to any of them.

    /// The stages and their types, with no diagnostics.
    const Report& outline() const;
    /// With diagnostics, from the first records at most.
    const Report& check() const;
    /// After a run of a few seconds at most, which keeps its first element. Data that is not there is no error.
    Report sample(const Cancel& cancel = {}) const;
    /// After a run of everything, past failures too. An endless pipeline is cut off. `progress` is called for each
    /// good element.
    Report scan(const std::function<void()>& progress = {}, const Cancel& cancel = {}) const;

    // Data. All but `iterate` stay within the bounds of a sample, and give nothing for a stage that cannot run.

    /// `progress` gets what there is so far: as soon as there is something to see, and then now and again.
    Preview preview(const PreviewOptions& options, const std::function<void(Preview)>& progress = {}) const;
    /// Hands over the first `count` elements that leave a stage, up to its first failure.
    void head(int stage, Index count, const std::function<void(const Element&)>& consume,
              const Cancel& cancel = {}) const;
    /// Reads as far as it must, beyond the bounds of a sample too.
    ElementDetail element(int stage, ExampleIndex example, const Cancel& cancel = {}) const;
    /// From the record's source, by way of `viaStage`, to the last stage that can run or to the one that it does not
    /// leave.
    std::vector<Visit> follow(const RecordPlace& record, int viaStage, const Cancel& cancel = {}) const;
    /// The innermost one around a byte of that text. It needs PlanOptions::keepsExpressions.
    std::optional<TracedExpression> expressionAt(const SourcePlace& place, std::uint32_t offset) const;
    /// Its value for the element of that index among those that enter its stage; nothing if that cannot be computed.
    std::optional<Tensor> valueAt(const SourcePlace& place, std::uint32_t offset, Index index,
                                  const Cancel& cancel = {}) const;
    ElementStream iterate(const StreamOptions& options = {}) const { return {check(), options}; }

private:
    struct State;
    std::shared_ptr<State> m_state;
};

} // namespace shapescope
