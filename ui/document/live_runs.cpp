#include "ui/document/live_runs.h"

#include "ui/base/core_text.h"
#include "ui/base/preferences.h"

#include <QCryptographicHash>
#include <QFileInfo>
#include <QStringDecoder>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr std::size_t keptResults = 4;

QString liveKey(const char* what, const QString& path) {
    return QString("live/%1/%2").arg(what, QCryptographicHash::hash(path.toUtf8(), QCryptographicHash::Sha1).toHex());
}

/// The scripts of one folder share their Python.
QString pythonKey(const QString& file) {
    return liveKey("python", QFileInfo(file).absolutePath());
}

QString argumentsKey(const QString& file) {
    return liveKey("arguments", QFileInfo(file).absoluteFilePath());
}

} // namespace

LiveRuns::LiveRuns(Document& document)
    : m_document(document), m_running([this](const QString& failure) {
          m_failure = failure;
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
}

LiveRuns::~LiveRuns() {
    m_stop.request();
}

void LiveRuns::recall() {
    m_settings = {};
    if (const Script* script = m_document.script()) {
        if (const QString& file = m_document.file(); !file.isEmpty()) {
            m_settings.python = preference(pythonKey(file)).toString().toStdString();
            for (const QString& argument : preference(argumentsKey(file)).toStringList())
                m_settings.arguments.push_back(argument.toStdString());
        }
        if (m_settings.python.empty())
            if (const std::vector<FoundPython> found = findPythons(*script); !found.empty())
                m_settings.python = found.front().path;
    }
    changed();
}

void LiveRuns::endSession() {
    // Its Python may take a moment to end.
    if (m_session)
        runInBackground([session = std::exchange(m_session, std::nullopt)]() mutable { session.reset(); });
}

void LiveRuns::setSettings(LiveSettings settings) {
    if (settings == m_settings)
        return;
    if (const QString& file = m_document.file(); !file.isEmpty()) {
        QStringList arguments;
        for (const std::string& argument : settings.arguments)
            arguments << qs(argument);
        if (settings.python != m_settings.python)
            setPreference(pythonKey(file), qs(settings.python));
        setPreference(argumentsKey(file), arguments);
    }
    m_settings = std::move(settings);
    m_failure.clear();
    endSession();
    changed();
}

void LiveRuns::start(Mode mode) {
    const Script* script = m_document.script();
    if (!script)
        return;
    if (!m_session)
        m_session.emplace(m_settings);
    std::exchange(m_stop, {}).request();
    m_mode = mode;
    m_failure.clear();
    m_running.start([this, mode, script = *script, session = *m_session, stop = m_stop](const Job::Context& job) {
        QStringDecoder decode(QStringDecoder::Utf8);
        LiveRequest request{.mode = mode, .cancel = stop};
        request.output = [&](std::string_view bytes) {
            job.deliver(
                [this, text = QString(decode(QByteArrayView(bytes.data(), std::ssize(bytes))))] { printed(text); });
        };
        request.progress = [&](std::int64_t records) { job.deliver([this, records] { progressed(records); }); };
        const LiveRun run = session.run(script, request);
        job.deliver([this, result = Result{script, run}] { adopt(result); });
    });
    started();
    changed();
}

void LiveRuns::adopt(Result result) {
    std::erase_if(m_results, [&](const Result& earlier) { return earlier.script == result.script; });
    if (m_results.size() == keptResults)
        m_results.erase(m_results.begin());
    m_results.push_back(std::move(result));
    recorded();
    changed();
}

const LiveRuns::Result* LiveRuns::result() const {
    const Script* script = m_document.script();
    if (!script || m_results.empty())
        return nullptr;
    const auto same = std::ranges::find(m_results, *script, &Result::script);
    return same == m_results.end() ? &m_results.back() : &*same;
}

bool LiveRuns::isStale() const {
    const Result* last = result();
    return last && (last->script != *m_document.script() || last->hasChangedModule);
}

void LiveRuns::compareModules() {
    for (Result& each : m_results)
        each.hasChangedModule = hasChangedModule(each.run, each.script);
}

PlanOptions LiveRuns::optionsWith(PlanOptions options) const {
    const Result* last = result();
    if (!last)
        return options;
    // Fixes are tried without asking, and a script that nobody has seen must not change the person's files.
    if (mayRunUnasked())
        return m_session->optionsWith(last->run, std::move(options));
    options.recording = last->run.recording;
    return options;
}

std::function<OpenFile(const LiveRequest&)> LiveRuns::rerunOf(const OpenFile& file) const {
    return [file, session = m_session](const LiveRequest& request) {
        if (!session)
            throw Error(code::InvalidArgument,
                        "This needs another live run, and the options have changed since the last")
                .helping("Run the script live first");
        PlanOptions options = file.options();
        options.recording = session->run(*file.script(), request).recording;
        options.cancel = request.cancel;
        request.cancel.check();
        return OpenFile(file.subject(), std::move(options));
    };
}

} // namespace shapescope::ui
