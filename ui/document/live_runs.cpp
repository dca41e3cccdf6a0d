#include "ui/document/live_runs.h"

#include "core/inspect/snapshot.h"
#include "ui/base/core_text.h"
#include "ui/base/preferences.h"

#include <QCryptographicHash>
#include <QDeadlineTimer>
#include <QDir>
#include <QFileInfo>
#include <QStringDecoder>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr std::size_t keptResults = 4;
constexpr int keptPythons = 6;
constexpr auto recentPythonsKey = "live/pythons";

QString liveKey(const char* what, const QString& path) {
    return QString("live/%1/%2").arg(what, QCryptographicHash::hash(path.toUtf8(), QCryptographicHash::Sha1).toHex());
}

/// Of a script, and of its folder for those that have none of their own.
QString pythonKey(const QString& path) {
    return liveKey("python", path);
}

QString argumentsKey(const QString& file) {
    return liveKey("arguments", QFileInfo(file).absoluteFilePath());
}

QString folderKey(const QString& file) {
    return liveKey("folder", QFileInfo(file).absoluteFilePath());
}

/// An environment that is active or lies beside the script, then the last choice, then PATH.
std::string likeliestPython(const Script& script) {
    const std::vector<FoundPython> found = findPythons(script);
    if (found.empty() || found.front().origin == "PATH")
        if (const QString last = LiveRuns::recentPythons().value(0); QFileInfo(last).isExecutable())
            return last.toStdString();
    return found.empty() ? std::string() : found.front().path;
}

} // namespace

QString withOptionNames(QString advice) {
    constexpr std::pair<const char*, const char*> options[] = {{"--python", "Python"},
                                                               {"--time-limit", "Time limit"},
                                                               {"--memory-limit", "Memory limit"},
                                                               {"--allow-network", "Allow the network"},
                                                               {"--allow-writes", "Allow writes"},
                                                               {"--unconfined", "Run unconfined"}};
    for (const auto& [flag, name] : options)
        advice.replace(flag, QString("the option “%1”").arg(name));
    return advice.replace("after `--`", "into the option “Arguments”");
}

LiveRuns::LiveRuns(Document& document)
    : m_document(document), m_running([this](const QString& failure) {
          m_failure = withOptionNames(failure);
          changed();
      }) {
    connect(&document, &Document::aboutToOpen, this, [this] {
        m_stop.request();
        m_running.cancel();
        m_results.clear();
        m_failure.clear();
        endSession();
    });
    connect(&document, &Document::opened, this, &LiveRuns::recall);
    document.setLiveOptions([this](const Script& script, PlanOptions& options) { addOptions(script, options); });
}

LiveRuns::~LiveRuns() {
    m_document.setLiveOptions({});
    m_stop.request();
}

void LiveRuns::recall() {
    m_settings = {};
    m_folder.clear();
    if (const Script* script = m_document.script()) {
        m_folder = script->base;
        if (const QString& file = m_document.file(); !file.isEmpty()) {
            m_settings.python =
                preference(pythonKey(file), preference(pythonKey(QFileInfo(file).path()))).toString().toStdString();
            for (const QString& argument : preference(argumentsKey(file)).toStringList())
                m_settings.arguments.push_back(argument.toStdString());
            // A window that was started from a desktop's menu has no working folder that means anything.
            const bool isFromMenu = m_folder.empty() && (QDir::current() == QDir::home() || QDir::current().isRoot());
            const QString usual = isFromMenu ? QFileInfo(file).absolutePath() : qs(m_folder);
            m_folder = preference(folderKey(file), usual).toString().toStdString();
        }
        if (m_settings.python.empty())
            m_settings.python = likeliestPython(*script);
    }
    changed();
}

QStringList LiveRuns::recentPythons() {
    return preference(recentPythonsKey).toStringList();
}

Script LiveRuns::script() const {
    Script placed = *m_document.script();
    placed.base = m_folder;
    return placed;
}

void LiveRuns::endSession() {
    // Its Python may take a moment to end.
    if (m_session)
        runInBackground([session = std::exchange(m_session, std::nullopt)]() mutable { session.reset(); });
}

void LiveRuns::setSettings(LiveSettings settings, std::string folder) {
    const QString& file = m_document.file();
    if (folder != m_folder && !file.isEmpty())
        setPreference(folderKey(file), qs(folder));
    m_folder = std::move(folder);
    if (settings == m_settings)
        return;
    if (settings.python != m_settings.python) {
        QStringList recent = QStringList{qs(settings.python)} + recentPythons();
        recent.removeDuplicates();
        setPreference(recentPythonsKey, recent.mid(0, keptPythons));
        if (!file.isEmpty())
            setPreference(pythonKey(QFileInfo(file).path()), qs(settings.python));
    }
    QStringList arguments;
    for (const std::string& argument : settings.arguments)
        arguments << qs(argument);
    if (!file.isEmpty())
        setPreference(argumentsKey(file), arguments);
    // Those of other arguments, or of another Python, must not come back with an undo.
    if (const Result* last = result())
        m_results = std::vector{*last};
    m_settings = std::move(settings);
    m_failure.clear();
    endSession();
    changed();
}

void LiveRuns::start(Mode mode) {
    if (!m_document.script())
        return;
    if (isOfSnapshot(*m_document.script())) {
        m_failure = "This script only stands for an object in your Python. Call `shapescope.show` on that again.";
        return changed();
    }
    if (m_document.script()->base != m_folder)
        m_document.setBase(m_folder);
    if (!m_session && !m_document.file().isEmpty())
        setPreference(pythonKey(m_document.file()), qs(m_settings.python));
    if (!m_session)
        m_session.emplace(m_settings);
    std::exchange(m_stop, {}).request();
    m_mode = mode;
    m_failure.clear();
    m_running.start([this, mode, script = script(), session = *m_session, stop = m_stop](const Job::Context& job) {
        QStringDecoder decode(QStringDecoder::Utf8);
        LiveRequest request{.mode = mode, .cancel = stop};
        request.output = [&](std::string_view bytes) {
            job.deliver(
                [this, text = QString(decode(QByteArrayView(bytes.data(), std::ssize(bytes))))] { printed(text); });
        };
        QDeadlineTimer quiet(0);
        request.progress = [&](std::int64_t records) {
            if (!quiet.hasExpired())
                return;
            quiet.setRemainingTime(50);
            job.deliver([this, records] { progressed(records); });
        };
        const LiveRun run = session.run(script, request);
        job.deliver([this, result = Result{script, run}] { adopt(result); });
    });
    started();
    changed();
}

void LiveRuns::adopt(Result result) {
    // A run that was cancelled before it saw anything takes nothing away.
    if (result.run.ending.reason == LiveEnding::Reason::Cancelled && sawNothing(result.run) && !m_results.empty())
        return;
    std::erase_if(m_results, [&](const Result& earlier) { return earlier.script == result.script; });
    if (m_results.size() == keptResults)
        m_results.erase(m_results.begin());
    m_results.push_back(std::move(result));
    m_document.inspectAgain();
    changed();
}

const LiveRuns::Result* LiveRuns::resultFor(const Script& script) const {
    const auto same = std::ranges::find(m_results, script, &Result::script);
    return same != m_results.end() ? &*same : m_results.empty() ? nullptr : &m_results.back();
}

const LiveRuns::Result* LiveRuns::result() const {
    return m_document.script() ? resultFor(*m_document.script()) : nullptr;
}

bool LiveRuns::isStale() const {
    const Result* last = result();
    return last && (last->script != *m_document.script() || last->hasChangedModule);
}

void LiveRuns::compareModules() {
    for (Result& each : m_results)
        each.hasChangedModule = hasChangedModule(each.run, each.script);
}

void LiveRuns::addOptions(const Script& script, PlanOptions& options) const {
    const Result* last = resultFor(script);
    const bool isCurrent = last && last->script == script && !hasChangedModule(last->run, script);
    // Fixes are tried without asking: only in code that the person has run, and never on their real files.
    if (isCurrent && mayRunUnasked())
        options = m_session->optionsWith(last->run, std::move(options));
    // The answers for tf.data hold one by one, while the code behind each is unchanged.
    else if (isCurrent || (last && !givesStages(last->run)))
        options.recording = last->run.recording;
}

std::function<OpenFile(const LiveRequest&)> LiveRuns::rerunOf(const OpenFile& file) const {
    return [file, session = m_session](const LiveRequest& request) {
        if (!session)
            throw Error(code::InvalidArgument, "This needs a live run, and none has been allowed yet")
                .helping("Run the script live first");
        PlanOptions options = file.options();
        options.recording = session->run(*file.script(), request).recording;
        options.record = {};
        options.cancel = request.cancel;
        request.cancel.check();
        return OpenFile(file.subject(), std::move(options));
    };
}

} // namespace shapescope::ui
