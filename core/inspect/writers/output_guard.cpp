#include "core/inspect/writers/output_guard.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/listing.h"
#include "core/trace/control_flow.h"

#include <climits>

namespace shapescope {
namespace {

namespace fs = std::filesystem;

/// `path` has no links in it.
bool isWithinFolder(fs::path path, const fs::path& folder) {
    std::error_code missing;
    for (; path.has_relative_path(); path = path.parent_path())
        if (fs::equivalent(path, folder, missing))
            return true;
    return false;
}

/// Each string in a nest of Python strings and constant tensors that could be a path.
void forEachName(const Value& nest, const std::function<void(const std::string&)>& visit) {
    const auto offer = [&](std::string_view text) {
        if (!text.empty() && text.size() < PATH_MAX)
            visit(std::string(text));
    };
    for (const Value& leaf : leavesOf(nest)) {
        if (leaf.isText())
            offer(leaf.text());
        else if (leaf.hasSymbol() && leaf.symbol().dtype() == DType::String && leaf.symbol().type().isDense())
            if (const Tensor* names = leaf.symbol().constant())
                for (const Bytes& name : names->values<Bytes>())
                    offer(name.view());
    }
}

} // namespace

OutputGuard::OutputGuard(const std::string& output) : m_output(output) {
    // As the writers find it: `absent/../x` is `x` to them.
    std::error_code missing;
    m_target = fs::weakly_canonical(fs::absolute(output, missing), missing);
    m_exists = fs::exists(m_target, missing);
    m_isFolder = fs::is_directory(m_target, missing);
}

bool OutputGuard::isReplacing(const std::string& path) const {
    std::error_code missing;
    return m_isFolder ? isWithinFolder(fs::canonical(path, missing), m_target)
                      : fs::equivalent(path, m_target, missing);
}

Error OutputGuard::refusal(const std::string& input) const {
    return Error(code::WriteFailed, "Writing {} would replace {}, which is an input", m_output, input)
        .helping("Give the output another name");
}

void OutputGuard::requireApart(const std::string& input) const {
    if (isReplacing(input))
        throw refusal(input);
}

void OutputGuard::requireOutside(const std::string& folder) const {
    if (!isAmong(extensionOf(m_target), ".toml .py") && isWithinFolder(m_target.parent_path(), folder))
        throw Error(code::WriteFailed, "Writing {} would replace a part of the folder {}, which is an input", m_output,
                    folder)
            .helping("Give the output a new name, or one outside that folder");
}

void OutputGuard::requireApartFromFileOf(const Subject& subject) const {
    if (!m_exists)
        return;
    requireApart(std::visit([](const auto& what) { return what.file; }, subject));
    if (const auto* pipeline = std::get_if<Pipeline>(&subject)) {
        requireApart(pipeline->origin);
        requireOutside(pipeline->origin);
    }
}

void OutputGuard::requireApartFromInputsOf(const Plan& plan) const {
    if (!m_exists)
        return;
    for (const std::string& path : plan.pathsRead()) {
        requireApart(path);
        if (std::error_code missing; plan.recorded() && fs::is_directory(path, missing))
            requireOutside(path);
    }
    // A run with a limit or a filter may never open a file that its source lists.
    const Environment& environment = plan.environment();
    for (const TracedStage& stage : plan.stages()) {
        if (!stage.op || stage.op->stage->group != StageInfo::Group::Source)
            continue;
        for (const Argument& argument : stage.arguments) {
            forEachName(argument.value, [&](const std::string& name) {
                environment.cancel.check();
                const std::string path = environment.locate(name);
                std::error_code missing;
                if (argument.keyword == "file_pattern") {
                    for (const std::string& match : matchingPaths(environment.base, name))
                        requireApart(environment.locate(match));
                } else if (!fs::is_directory(path, missing)) {
                    requireApart(path);
                } else if (plan.pathsRead().contains(path)) {
                    requireOutside(path);
                }
            });
        }
    }
}

} // namespace shapescope
