#include "core/checks/explanations/entry.h"
#include "core/checks/torch/torch_checks.h"

#include <algorithm>

// Why a run may end early although the script is in order.

namespace shapescope::checks {
namespace {

Diagnostic hindrance(Code code, const Span& span, std::string message, std::string help) {
    return {.severity = Severity::Unsupported,
            .code = code,
            .message = std::move(message),
            .help = std::move(help),
            .place = {0, span.line(), span}};
}

} // namespace

std::optional<Diagnostic> hindranceOf(const live::Recording& recording) {
    const LiveEnding& ending = recording.ending;
    if (!recording.failure) {
        if (!recording.whyStopped().empty())
            return hindrance(ending.reason == LiveEnding::Reason::TimeLimit ||
                                     ending.reason == LiveEnding::Reason::MemoryLimit
                                 ? code::LimitExceeded
                                 : code::Unsupported,
                             {}, recording.whyStopped(), ending.help);
        if (recording.status == 0)
            return std::nullopt;
        return hindrance(
            code::Unsupported, {}, fmt::format("The script ended itself, with the status {}", recording.status),
            ending.refusal.empty() ? "Its output may say why. Its own arguments go after `--`" : ending.refusal);
    }
    const live::RecordedFailure& failure = *recording.failure;
    const std::string message = normalisedMessage(failure.message);
    const auto says = [&](std::string_view phrases) { return fitOf({.phrases = phrases}, message) > 0; };
    const auto is = [&](std::string_view types) {
        return isAmong(failure.type, types) ||
               std::ranges::any_of(failure.bases, [&](const std::string& base) { return isAmong(base, types); });
    };
    const auto because = [&](std::string_view lead, std::string help, Code code = code::Unsupported) {
        return hindrance(code, failure.place(), fmt::format("{}: {}", lead, split(failure.message, '\n').at(0)),
                         std::move(help));
    };
    const bool isOfData = failure.record != 0 || failure.batch != 0 || !failure.batches.empty();
    if (is("URLError ConnectionError gaierror") ||
        says("Read-only file system|Network is unreachable|Temporary failure in name resolution") ||
        (!ending.refusal.empty() && (is("OSError") || !isOfData) && !codeOfTorchMessage(failure.message) &&
         !is("NameError SyntaxError TypeError AttributeError")))
        return because("The script needs what a live run does not allow", ending.refusal);
    if (is("ModuleNotFoundError"))
        return because("This Python lacks a package", "Install it, or name another Python with --python");
    if (is("MemoryError OutOfMemoryError") ||
        says("can't allocate memory|is killed by signal|shared memory|exited unexpectedly"))
        return because("The run had too little memory, or lost a worker", "", code::LimitExceeded);
    if (!recording.hasGpu && says("not compiled with CUDA|NVIDIA driver|No CUDA GPUs|No supported gpu backend|NCCL"))
        return because("The script needs a GPU", "");
    if (is("EOFError") && !isOfData && says("reading a line"))
        return because("The script waits for input", "");
    if ((is("FileNotFoundError") && !isOfData && !says("Couldn't find any class folder|Found no valid file")) ||
        says("Dataset not found"))
        return because("The script's data is not here", fmt::format("Paths start at {}", recording.folder),
                       code::FileMissing);
    if (failure.isAfterSkip && !is("NameError SyntaxError AttributeError TypeError ImportError"))
        return because("The script failed after batches had been left out, perhaps for that reason", "");
    return std::nullopt;
}

} // namespace shapescope::checks
