#include "ui/window/files/on_disk.h"

#include "core/inspect/inspect.h"

#include <filesystem>

namespace shapescope::ui {

Subject readFromDisk(const std::string& file, const Subject& document) {
    Subject disk = openSubject(file, Inference::Sample);
    auto* script = std::get_if<Script>(&disk);
    if (const auto* edited = std::get_if<Script>(&document); edited && script)
        for (const EditedModule& module : edited->modules)
            if (std::filesystem::is_regular_file(module.file))
                script->modules.push_back({module.file, std::get<Script>(openSubject(module.file)).text});
    return disk;
}

std::optional<Subject> readIfPossible(const std::string& file, const Subject& document) {
    try {
        return readFromDisk(file, document);
    } catch (const Error&) {
        return std::nullopt;
    }
}

Reconciled reconcile(const Subject& document, bool isModified, const Subject& known, const Subject& disk) {
    Reconciled result{document, document};
    const auto compare = [&](const std::string& file, const auto& here, const auto& before, const auto& there,
                             const std::function<void(Subject&)>& take) {
        if (there == before) {
            const bool isSaved = !isModified || here == there;
            result.isMergedSaved &= isSaved;
            result.isReloadedSaved &= isSaved;
            return;
        }
        result.hasChanged = true;
        take(result.reloaded);
        if (!isModified || here == before || here == there)
            return take(result.merged);
        result.conflicts.push_back(file);
        result.isMergedSaved = false;
    };
    const auto *here = std::get_if<Script>(&document), *before = std::get_if<Script>(&known),
               *there = std::get_if<Script>(&disk);
    if (!here || !before || !there) {
        const std::string& file = std::visit([](const auto& read) -> const std::string& { return read.file; }, disk);
        compare(file, document, known, disk, [&](Subject& subject) { subject = disk; });
        return result;
    }
    compare(there->file, here->text, before->text, there->text, [&](Subject& subject) {
        std::get<Script>(subject).text = there->text;
        std::get<Script>(subject).notebook = there->notebook;
    });
    for (std::size_t i = 0; i < here->modules.size(); ++i) {
        const EditedModule& module = here->modules[i];
        const EditedModule *saved = before->module(module.file), *read = there->module(module.file);
        const std::string& earlier = saved ? saved->text : module.original;
        const std::string& now = read ? read->text : earlier;
        compare(module.file, module.text, earlier, now,
                [&](Subject& subject) { std::get<Script>(subject).modules[i].text = now; });
    }
    return result;
}

} // namespace shapescope::ui
