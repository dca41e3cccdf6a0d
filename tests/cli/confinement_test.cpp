#include "core/base/files.h"
#include "core/inspect/live.h"
#include "tests/support/program.h"
#include "tests/support/web_server.h"

#include <QTest>

#include <atomic>
#include <filesystem>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

using Reason = LiveEnding::Reason;

const char* const plainPython = "/usr/bin/python3";

const std::string careless = R"(
import os, shutil
os.remove("data.csv")
shutil.rmtree("old")
with open("model.ckpt", "w") as checkpoint:
    checkpoint.write("untrained")
os.makedirs("logs/1")
print("sees", sorted(os.listdir()), open("model.ckpt").read())
)";
/// With a worker that leaves its parent's session, and whose name has the script's first argument.
const std::string endless = R"py(
import signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", sys.argv[1]], start_new_session=True)
print("looping")
while True:
    try:
        time.sleep(0.01)
    except:
        pass
)py";

struct Project : Scratch {
    Project() {
        write("data.csv", "1,2");
        write("model.ckpt", "trained");
        write("old/run.txt", "kept");
    }

    Script script(const std::string& text) const { return {write("train.py", text), text, folder()}; }
    bool has(const char* name) const { return std::filesystem::exists(path(name)); }
    bool isUnchanged() const {
        return has("data.csv") && has("old/run.txt") && !has("logs") && readFile(path("model.ckpt")) == "trained";
    }
    bool hasWorker() const {
        for (const QString& process : QDir("/proc").entryList({"[0-9]*"}))
            if (QFile words("/proc/" + process + "/cmdline");
                words.open(QIODevice::ReadOnly) && words.readAll().endsWith(("(600)" + ('\0' + folder()) + '\0')))
                return true;
        return false;
    }
    Outcome check(const QStringList& flags) const {
        return runProgram(*this, QStringList{"check", "train.py", "--live", "--python", plainPython} + flags);
    }
};

/// Gives an environment variable another value for a while.
struct Variable {
    Variable(const char* name, const std::string& value) : name(name), before(qgetenv(name)) {
        qputenv(name, value.c_str());
    }
    ~Variable() { before.isNull() ? qunsetenv(name) : qputenv(name, before); }

    const char* name;
    QByteArray before;
};

} // namespace

class ConfinementTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        if (QProcess::execute("bwrap", {"--unshare-user", "--dev-bind", "/", "/", "true"}) != 0)
            QSKIP("This system allows no user namespaces");
    }

    void executesNothingUnasked() {
        const Project project;
        project.script(careless);
        for (const QStringList& words : {QStringList{"check"}, {"run"}, {"audit"}, {"check", "--allow-writes"}})
            QVERIFY(!runProgram(project, words + QStringList{"train.py"}).errors.contains("sees ['"));
        QVERIFY(project.isUnchanged());
    }

    void carelessScriptEndsAndChangesNothing() {
        const Project project;
        project.script(careless + endless);
        const Outcome outcome = project.check({"--json", "--time-limit", "3", "--", project.folder().c_str()});
        QVERIFY2(outcome.status >= 0 && outcome.out.contains("time limit of 3 s"), qPrintable(outcome.out));
        QCOMPARE(outcome.json().value("coverage")["complete"].toBool(true), false);
        QVERIFY(project.isUnchanged());
        QVERIFY(!project.hasWorker());
    }

    void cancelEndsEveryWorker_data() {
        QTest::addColumn<bool>("isUnconfined");
        QTest::newRow("confined") << false;
        QTest::newRow("unconfined") << true;
    }
    void cancelEndsEveryWorker() {
        QFETCH(bool, isUnconfined);
        const Project project;
        const LiveSession session(
            {.python = plainPython, .arguments = {project.folder()}, .isUnconfined = isUnconfined});
        LiveRequest request;
        bool hadWorker = false;
        request.output = [&](std::string_view text) {
            if (text.find("looping") != text.npos) {
                hadWorker = QTest::qWaitFor([&] { return project.hasWorker(); });
                request.cancel.request();
            }
        };
        const LiveRun run = session.run(project.script(careless + endless), request);
        QCOMPARE(run.ending.reason, Reason::Cancelled);
        QVERIFY(run.output.starts_with("sees ['logs', 'model.ckpt', 'train.py'] untrained"));
        QVERIFY(hadWorker && !project.hasWorker());
        QCOMPARE(project.isUnchanged(), !isUnconfined);
    }

    void eachRunStartsFromTheRealFiles() {
        const Project project;
        const LiveSession session({.python = plainPython});
        const std::string reads = "print(open('data.csv').read(), open('model.ckpt').read())\n";
        QVERIFY(session.run(project.script(reads + careless)).output.starts_with("1,2 trained\nsees"));
        project.write("data.csv", "3,4");
        QVERIFY(session.run(project.script(reads + careless)).output.starts_with("3,4 trained\nsees"));
    }

    void flagLetsItWrite() {
        const Project project;
        project.script(careless);
        QCOMPARE(project.check({"--allow-writes"}).status, 0);
        QVERIFY(!project.has("data.csv") && project.has("logs/1"));
    }

    void hasNoNetworkWithoutTheFlag() {
        std::atomic<int> requests = 0;
        const WebServer server([&](const WebRequest&) { return ++requests, WebServer::response("200 OK", "weights"); });
        const Project project;
        project.script("from urllib.request import *\nprint(build_opener(ProxyHandler({})).open('" + server.address() +
                       "').read())");
        const Outcome refused = project.check({});
        QVERIFY2(refused.out.contains("needs a download") && refused.out.contains("--allow-network"),
                 qPrintable(refused.out));
        QCOMPARE(requests.load(), 0);
        QVERIFY(project.check({"--allow-network"}).errors.contains("b'weights'"));
        QCOMPARE(requests.load(), 1);
    }

    void survivesItsEnd_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("message");
        const QString bounded = "for _ in range(400):\n    time.sleep(0.05)\n    ";
        QTest::newRow("crash") << "os.abort()"
                               << "Python crashed: aborted";
        QTest::newRow("exit") << "os._exit(3)"
                              << "with status 3";
        QTest::newRow("memory") << "held = []\n" + bounded + "held.append(b'x' * (2 << 20))"
                                << "more than 50 MB";
        QTest::newRow("writes") << bounded + "open('log', 'ab').write(b'x' * (2 << 20))"
                                << "more than 50 MB";
    }
    void survivesItsEnd() {
        QFETCH(QString, code);
        QFETCH(QString, message);
        const Project project;
        project.script("import os, time\nprint('{\"printed\"')\n" + code.toStdString());
        const Outcome outcome = runProgram(
            project, {"run", "train.py", "--live", "--python", plainPython, "--json", "--memory-limit", "50"});
        QCOMPARE(outcome.status, 1);
        QVERIFY2(outcome.out.contains(message), qPrintable(outcome.out));
        QCOMPARE(outcome.json().value("coverage")["complete"].toBool(true), false);
        QVERIFY(outcome.errors.contains("printed") && !project.has("log"));
    }

    void refusesWithoutBubblewrap() {
        const Project project;
        project.script(careless);
        const Variable path("PATH", project.path("old"));
        const Outcome outcome = project.check({});
        QVERIFY(outcome.status > 0 && (outcome.errors + outcome.out).contains("--unconfined"));
        QVERIFY(project.isUnchanged());
    }

    void findsThePython() {
        const Project project;
        std::vector<std::string> expected, found;
        for (const std::string name : {"active", "conda", ".venv", "system"}) {
            expected.push_back(project.write(name + "/bin/python", ""));
            std::filesystem::permissions(expected.back(), std::filesystem::perms::owner_all);
        }
        const Variable active("VIRTUAL_ENV", project.path("active")), conda("CONDA_PREFIX", project.path("conda")),
            path("PATH", project.path("system/bin"));
        for (const FoundPython& python : findPythons(project.script("")))
            found.push_back(python.path);
        QCOMPARE(found, expected);
    }
};

QTEST_GUILESS_MAIN(ConfinementTest)
#include "confinement_test.moc"
