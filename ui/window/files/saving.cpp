#include "core/inspect/save.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/window/dialogs/changes_dialog.h"
#include "ui/window/files/files.h"
#include "ui/window/files/on_disk.h"

#include <QDir>

namespace shapescope::ui {
namespace {

bool hasEnding(const QString& path, const QString& ending) {
    return path.endsWith(ending, Qt::CaseInsensitive);
}

std::optional<Subject> onDiskOf(const Document& document) {
    return readIfPossible(document.file().toStdString(), document.subject());
}

} // namespace

bool Files::hasOwnFile() const {
    return m_document.script() ? !m_document.file().isEmpty() : hasEnding(m_document.file(), ".toml");
}

void Files::save(const std::function<void()>& then) {
    m_document.afterEdits([this, then] {
        if (!hasOwnFile())
            return saveAs(then);
        // The watcher may not have told yet.
        const std::optional<Subject> disk = onDiskOf(m_document);
        const QString conflicts = disk ? absorb(*disk) : QString();
        const auto overwrite = [this, then] { write(m_document.file(), then); };
        if (!conflicts.isEmpty())
            return askToOverwrite(conflicts, overwrite);
        if (!disk || m_document.isModified() || !m_document.script())
            return overwrite();
        saved(m_document.file());
        if (then)
            then();
    });
}

void Files::askToOverwrite(const QString& names, const std::function<void()>& then) {
    askToChoose(&m_window, names + " changed on disk while you were editing.",
                "Saving would replace what another program wrote there.",
                {{"Overwrite", then}, {"Cancel", {}}, {"Show the changes", [this] { showChanges(); }}});
}

QString Files::suggestedName(const QString& ending) const {
    const QFileInfo file(m_document.file());
    return m_document.file().isEmpty() ? "pipeline" + ending : file.dir().filePath(file.completeBaseName() + ending);
}

void Files::saveAs(const std::function<void()>& then) {
    const Script* script = m_document.script();
    const QStringList endings = !script            ? QStringList{".toml"}
                                : script->notebook ? QStringList{".ipynb", ".py"}
                                                   : QStringList{".py"};
    const QString kind = script ? "script" : "pipeline";
    const QString filters = !script            ? "Pipelines (*.toml)"
                            : script->notebook ? "Notebooks (*.ipynb);;Python scripts (*.py)"
                                               : "Python scripts (*.py)";
    askForTarget(
        &m_window, "Save the " + kind, filters, suggestedName(endings.front()), [=, this](const QString& path) {
            if (std::ranges::none_of(endings, [&](const QString& ending) { return hasEnding(path, ending); }))
                return showFailure(&m_window, "The " + kind + " was not saved.",
                                   "The name of a " + kind + " file must end in " + endings.join(" or "));
            m_document.afterEdits([=, this] {
                const auto overwrite = [=, this] { write(path, then); };
                // Modules go to their own files, whatever the script is called.
                const auto* known = std::get_if<Script>(&m_known);
                const auto modules =
                    known ? modulesChangedOnDisk(*m_document.script(), *known) : std::vector<std::string>();
                modules.empty() ? overwrite() : askToOverwrite(QFileInfo(qs(modules.front())).fileName(), overwrite);
            });
        });
}

void Files::write(const QString& file, const std::function<void()>& then) {
    try {
        const OpenFile contents = m_document.contents();
        contents.script() ? contents.save(file.toStdString()) : contents.savePipeline(file.toStdString());
        const Subject written = readFromDisk(file.toStdString(), contents.subject());
        m_document.markSaved(file);
        adopt(written, file);
    } catch (const std::exception& exception) {
        return askToChoose(&m_window, QString("The %1 was not saved.").arg(m_document.script() ? "script" : "pipeline"),
                           describe(exception), {{"Cancel", {}}, {"Save as…", [this, then] { saveAs(then); }}});
    }
    saved(file);
    if (then)
        then();
}

void Files::saveAsPipeline() {
    askForTarget(&m_window, "Save the stages as a pipeline", "Pipelines (*.toml)", suggestedName(".toml"),
                 [this](const QString& path) { convert(path, ".toml"); });
}

void Files::exportCode() {
    askForTarget(&m_window, "Save as tf.data code", "Python scripts (*.py)", "pipeline.py",
                 [this](const QString& path) { convert(path, ".py"); });
}

void Files::convert(const QString& file, const QString& ending) {
    m_document.afterEdits([=, this] {
        m_converting.start([=, this, contents = m_document.contents()](const Job::Context& job) {
            if (!hasEnding(file, ending))
                throw Error(code::InvalidArgument, "Its name must end in {}", ending.toStdString());
            PlanOptions options = contents.options();
            options.cancel = job.cancel;
            if (ending == ".toml")
                OpenFile(contents.subject(), options).savePipeline(file.toStdString());
            else
                saveConverted(contents.subject(), file.toStdString(), options);
            job.deliver([this, file] { saved(file); });
        });
    });
}

void Files::showChanges() {
    m_document.afterEdits([this] {
        attempt(&m_window, "The changes cannot be shown.", [&] {
            const std::optional<Subject> disk = onDiskOf(m_document);
            const bool hasConflict = disk && !absorb(*disk).isEmpty();
            const auto keep = [=, this] { hasConflict ? write(m_document.file(), {}) : save(); };
            showChangesDialog(&m_window, changesOnSaving(m_document.subject(), m_document.file().toStdString()),
                              hasConflict ? "Overwrite" : "Save", keep);
        });
    });
}

} // namespace shapescope::ui
