#include "core/base/error.h"
#include "core/inspect/snapshot.h"
#include "ui/look/theme.h"
#include "ui/window/main_window.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QSaveFile>
#include <QThreadPool>

#include <cstdio>

using namespace shapescope::ui;

namespace {

constexpr int wrongUsage = 2;

int refuse(const QString& why) {
    std::fprintf(stderr, "shapescope-gui: %s\n", qUtf8Printable(why));
    return wrongUsage;
}

/// Calls `then` once the window has been idle for a moment, in which its panes catch up.
void whenSettled(MainWindow& window, std::function<void()> then) {
    auto* timer = new QTimer(&window);
    QObject::connect(timer, &QTimer::timeout, timer, [&window, timer, then = std::move(then), calm = 0]() mutable {
        calm = window.isIdle() && QThreadPool::globalInstance()->activeThreadCount() == 0 ? calm + 1 : 0;
        if (calm < 4)
            return;
        timer->stop();
        then();
    });
    timer->start(25);
}

/// Starts once the file is open. Without a Python of its own it takes the one that the window would.
void runLive(MainWindow& window, const shapescope::LiveSettings& asked) {
    LiveRuns& runs = window.inspection().live();
    if (!window.document().script())
        return QApplication::exit(refuse("--live needs a script or a notebook"));
    shapescope::LiveSettings settings = asked;
    if (settings.python.empty())
        settings.python = runs.settings().python;
    runs.setSettings(std::move(settings), {});
    runs.start();
}

int showWindow(const QString& file, int stage, const QString& screenshot,
               const std::optional<shapescope::LiveSettings>& live,
               const std::optional<shapescope::Snapshot>& snapshot) {
    Theme::instance();
    MainWindow window;
    window.show();
    const auto selectStage = [&window, stage] {
        if (window.inspection().stage(stage) || window.document().stage(stage))
            window.document().select(stage);
    };
    QObject::connect(
        &window.document(), &Document::opened, &window,
        [&window, selectStage, &live] {
            selectStage();
            if (live) {
                runLive(window, *live);
                return whenSettled(window, selectStage);
            }
            QObject::connect(&window.inspection(), &Inspection::reportChanged, &window, selectStage,
                             Qt::SingleShotConnection);
        },
        Qt::SingleShotConnection);
    file.isEmpty() ? selectStage() : window.files().open(file);
    if (snapshot) {
        window.files().openUntitled(snapshot->script);
        window.inspection().live().adopt({snapshot->script, snapshot->run});
    }
    if (screenshot.isEmpty()) {
        if (!snapshot)
            window.offerRecovery();
        return QApplication::exec();
    }
    QObject::connect(&window.files(), &Files::openFailed, [](const QString& why) { QApplication::exit(refuse(why)); });
    const auto save = [&] {
        if (stage > 0 && !window.inspection().stage(stage))
            return QApplication::exit(refuse(QString("There is no stage %1").arg(stage)));
        QSaveFile output(screenshot);
        const bool isSaved = output.open(QIODevice::WriteOnly) && window.grab().save(&output, "PNG") && output.commit();
        QApplication::exit(isSaved ? 0 : refuse("Cannot write " + screenshot));
    };
    // After a live run, the stage is selected in between.
    whenSettled(window, [&] { live ? whenSettled(window, save) : save(); });
    return QApplication::exec();
}

} // namespace

int main(int argc, char** argv) {
    const bool hasDisplay = qEnvironmentVariableIsSet("DISPLAY") || qEnvironmentVariableIsSet("WAYLAND_DISPLAY") ||
                            qEnvironmentVariableIsSet("QT_QPA_PLATFORM");
    if (!hasDisplay)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("Shapescope");
    QApplication::setApplicationName("Shapescope");
    QApplication::setApplicationVersion(SHAPESCOPE_VERSION);
    QApplication::setDesktopFileName("shapescope");

    QCommandLineParser parser;
    parser.setApplicationDescription("The window of Shapescope, an inspector for machine-learning input pipelines.");
    parser.addPositionalArgument("FILE", "A pipeline, a script, a notebook, or a data file or folder.", "[FILE]");
    parser.addOptions({{"stage", "Selects that stage, counting from 1.", "N"},
                       {"live", "Runs the script in your Python, confined. Words after -- are its arguments."},
                       {"python", "The Python for --live.", "PATH"},
                       {"snapshot", "Opens what shapescope.show has recorded of a Python object.", "FILE"},
                       {"screenshot", "Waits for the preview, saves the window as an image, and exits.", "OUT.png"}});
    parser.addHelpOption();
    parser.addVersionOption();
    if (!parser.parse(QApplication::arguments()))
        return refuse(parser.errorText());
    parser.process(application);
    const int stage = parser.value("stage").toInt();
    if (parser.isSet("stage") && stage < 1)
        return refuse("--stage needs a number from 1 up");
    const QStringList words = parser.positionalArguments();
    std::optional<shapescope::LiveSettings> live;
    if (parser.isSet("live") ? words.isEmpty() : parser.isSet("python"))
        return refuse(parser.isSet("live") ? "--live needs a script or a notebook" : "--python needs --live");
    if (parser.isSet("live")) {
        live = {.python = parser.value("python").toStdString()};
        for (const QString& argument : words.mid(1))
            live->arguments.push_back(argument.toStdString());
    } else if (words.size() > 1)
        return refuse("Only one file can be opened");
    if (!hasDisplay && !parser.isSet("screenshot"))
        return refuse("There is no display. The command shapescope works without one.");

    std::optional<shapescope::Snapshot> snapshot;
    if (parser.isSet("snapshot")) {
        if (!words.isEmpty())
            return refuse("Only one file can be opened");
        try {
            snapshot = shapescope::readSnapshot(parser.value("snapshot").toStdString());
        } catch (const shapescope::Error& error) {
            return refuse(QString::fromStdString(error.message));
        }
    }
    return showWindow(words.value(0), stage, parser.value("screenshot"), live, snapshot);
}
