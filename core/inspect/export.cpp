#include "core/inspect/export.h"

#include "core/base/cells.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/recorded/recorded_report.h"
#include "core/inspect/writers/output_guard.h"
#include "core/inspect/writers/writers.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <mutex>

namespace shapescope {
namespace {

using namespace writers;

Columns columnsOf(const ElementType& element) {
    Columns columns;
    for (const std::string& name : element.names()) {
        const TensorType& type = element.components[columns.size()];
        if (type.dtype == DType::Variant || isComplex(type.dtype))
            throw Error(code::WriteFailed, "A file cannot hold {}", type.text())
                .helping(type.kind == TensorKind::Dataset
                             ? "Turn each inner dataset into tensors first, with flat_map and batch"
                             : "");
        columns.push_back({name.empty() ? std::string(loneName) : name, type});
    }
    if (columns.empty())
        throw Error(code::WriteFailed, "These elements hold no tensor, so there is nothing to write");
    return columns;
}

WriterPtr writerFor(const std::string& path, const DatasetType& type) {
    constexpr std::pair<std::string_view, WriterMaker> byEnding[] = {
        {".tfrecord", tfRecordWriter}, {".tfrecords", tfRecordWriter}, {".tfrec", tfRecordWriter},
        {".csv", csvWriter},           {".jsonl", jsonLinesWriter},    {".ndjson", jsonLinesWriter},
        {".bin", cifarWriter},         {"", imageFolderWriter}};
    const std::string ending = extensionOf(path);
    if (ending == ".npz")
        return npzWriter(path, columnsOf(type.element), type.batchAxes > 0);
    for (const auto& [known, make] : byEnding)
        if (ending == known)
            return byExample(make, path, columnsOf(type.element), type.batchAxes);
    throw Error(code::WriteFailed, "The ending {} names no format that can be written", excerpt(ending))
        .helping("Use .npz, .tfrecord, .csv, .jsonl or .bin (CIFAR); a name without an ending, or with a final /, is a "
                 "folder of images");
}

bool takesSome(const TracedStage& stage) {
    const auto count = std::ranges::find(stage.arguments, "count", &Argument::keyword);
    return stage.op->semantics.is(OpKind::Take) && count != stage.arguments.end() &&
           !(count->value.isInteger() && count->value.integer() < 0);
}

/// Says a failure of the file system as the other failures to write are said.
template <typename Action>
auto writing(const std::string& path, Action action) {
    try {
        return action();
    } catch (const std::filesystem::filesystem_error& error) {
        throw cannotWrite(path, error.code().message());
    }
}

/// Watches the files that a run opens, since its elements may name them. Throwing there would be a failure of the
/// element, which ignore_errors drops.
class ReadWatch {
public:
    explicit ReadWatch(const OutputGuard& guard) : m_guard(guard) {}

    void see(const std::string& path) {
        if (!m_guard.isReplacing(path))
            return;
        const std::scoped_lock lock(m_mutex);
        m_input = path;
    }
    void requireNoInput() {
        const std::scoped_lock lock(m_mutex);
        if (m_input)
            throw m_guard.refusal(*m_input);
    }

private:
    const OutputGuard& m_guard;
    std::mutex m_mutex;
    std::optional<std::string> m_input;
};

} // namespace

bool mayNeverEnd(const Report& report, int stage) {
    const Plan& plan = planOf(report);
    if (!plan.typeOf(stage) || plan.recorded())
        return false;
    std::vector<bool> isEndless(stage + 1);
    for (const int number : plan.ancestry(stage)) {
        const TracedStage& traced = plan.stage(number);
        const Index length = plan.typeOf(number) ? plan.typeOf(number)->cardinality.expected : Cardinality::unknown;
        const Index endlessInputs = std::ranges::count_if(traced.inputs, [&](int input) { return isEndless[input]; });
        const bool endsWithShortest = traced.op->semantics.is(OpKind::Zip) && endlessInputs < std::ssize(traced.inputs);
        isEndless[number] = length == Cardinality::infinite ||
                            (length < 0 && endlessInputs > 0 && !endsWithShortest && !takesSome(traced));
    }
    return isEndless[stage];
}

std::optional<std::string> whyUnwritten(const Report& report) {
    if (report.elements && report.evidence.failureCount == 0 && report.count(Severity::Error) == 0)
        return std::nullopt;
    for (const Severity severity : {Severity::Error, Severity::Unsupported})
        if (const auto found = std::ranges::find(report.diagnostics, severity, &Diagnostic::severity);
            found != report.diagnostics.end())
            return severity == Severity::Unsupported && found->place.span.line() > 0
                       ? fmt::format("The dataset depends on {}, which Shapescope cannot follow: {}",
                                     placeWords(found->place.span), found->message)
                       : found->message;
    return "The pipeline cannot run";
}

Report runInto(const std::string& path, Report checked, RunOptions options) {
    const Plan& plan = planOf(checked);
    const OutputGuard guard(path);
    guard.requireApartFromFileOf(plan.subject());
    guard.requireApartFromInputsOf(plan);
    const int stage = options.stage != 0 ? options.stage : plan.output();
    if (!plan.canRun(stage)) {
        if (checked.diagnostics.empty())
            throw Error(code::WriteFailed, "There is no dataset to write");
        return checked;
    }
    if (plan.recorded())
        requireAllRecorded(*plan.recorded(), stage, options.limit);
    if (!options.limit && mayNeverEnd(checked, stage))
        throw Error(code::LimitExceeded, "This pipeline repeats without end, so writing it needs a limit")
            .helping("Say how many elements to write, with --limit N");

    const WriterPtr writer = writing(path, [&] { return writerFor(path, *plan.typeOf(stage)); });
    ReadWatch watch(guard);
    if (guard.replacesSomething())
        options.settings.reading = [&](const std::string& input) { watch.see(input); };
    // The run would take a failure to write for one of the pipeline's.
    std::exception_ptr failure;
    options.consume = [&, observe = std::move(options.consume)](const Element& element, const Run& run) {
        try {
            watch.requireNoInput();
            writing(path, [&] { writer->add(element.components); });
        } catch (const Error&) {
            failure = std::current_exception();
            throw;
        }
        if (observe)
            observe(element, run);
    };
    Report report = run(std::move(checked), options);
    if (failure)
        std::rethrow_exception(failure);
    watch.requireNoInput();
    if (whyUnwritten(report))
        return report;
    writing(path, [&] { writer->commit(); });
    std::vector<checks::Diagnostic> all = report.analysis->diagnostics;
    for (const Error& note : writer->notes())
        all.push_back({.severity = Severity::Note, .code = note.code, .message = note.message, .help = note.help});
    setDiagnostics(report, std::move(all));
    return report;
}

} // namespace shapescope
