// Measures the window against its targets. It makes its own data, and ends with status 1 if a target is missed.

#include "tests/ui/driver.h"
#include "ui/look/theme.h"
#include "ui/views/images/image_grid.h"
#include "ui/views/inspector.h"

#include <QLineEdit>
#include <QProcess>
#include <QRandomGenerator>
#include <QTest>
#include <QThread>
#include <QTimer>
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

using namespace shapescope;
using namespace shapescope::ui;
using testing::Driver;

namespace {

constexpr int imageCount = 50'000;
constexpr int repeats = 7;
constexpr auto launchFlag = "--launch";

double millisecondsOf(const QElapsedTimer& clock) {
    return static_cast<double>(clock.nsecsElapsed()) / 1e6;
}

double medianOf(const std::function<double(int repeat)>& measure) {
    std::vector<double> figures;
    for (int repeat = 0; repeat < repeats; ++repeat)
        figures.push_back(measure(repeat));
    std::ranges::sort(figures);
    return figures[repeats / 2];
}

/// CIFAR-100's layout, filled with noise.
QString writeCifar(const testing::Scratch& scratch) {
    QFile file(QString::fromStdString(scratch.path("train.bin")));
    file.open(QIODevice::WriteOnly);
    QRandomGenerator random;
    for (int i = 0; i < imageCount; ++i) {
        quint32 pixels[3072 / sizeof(quint32)];
        random.fillRange(pixels);
        file.putChar(static_cast<char>(i % 100 / 5));
        file.putChar(static_cast<char>(i % 100));
        file.write(reinterpret_cast<const char*>(pixels), sizeof pixels);
    }
    return file.fileName();
}

/// Runs the event loop until a widget has been painted while a condition held.
class PaintWatch : public QObject {
public:
    PaintWatch(QWidget& widget, std::function<bool()> condition) : m_widget(widget), m_condition(std::move(condition)) {
        widget.installEventFilter(this);
        widget.window()->installEventFilter(this);
        QTimer::singleShot(60'000, this, [] { qFatal("What the benchmark waits for was never painted"); });
        m_clock.start();
    }
    /// The milliseconds from the start of the watch to the end of that frame of the window.
    double wait() {
        m_loop.exec();
        return *m_milliseconds;
    }

    bool eventFilter(QObject* target, QEvent* event) override {
        if (target == &m_widget && event->type() == QEvent::Paint && !m_isPainted && m_condition()) {
            m_isPainted = true;
            // For a frame that is drawn without a request.
            QMetaObject::invokeMethod(this, &PaintWatch::stop, Qt::QueuedConnection);
        }
        if (target == &m_widget || event->type() != QEvent::UpdateRequest)
            return false;
        target->event(event);
        if (m_isPainted)
            stop();
        return true;
    }

private:
    void stop() {
        m_milliseconds = m_milliseconds.value_or(millisecondsOf(m_clock));
        m_loop.quit();
    }

    QWidget& m_widget;
    std::function<bool()> m_condition;
    QElapsedTimer m_clock;
    bool m_isPainted = false;
    std::optional<double> m_milliseconds;
    QEventLoop m_loop;
};

/// The longest time for which an event waited for the GUI thread, of those that arrive every millisecond.
class StallWatch : public QObject {
public:
    double longest() const { return m_longest; }

private:
    void sendEvents(const std::stop_token& stop) {
        for (; !stop.stop_requested(); QThread::msleep(1)) {
            QElapsedTimer sent;
            sent.start();
            QMetaObject::invokeMethod(this, [this, sent] { m_longest = std::max(m_longest, millisecondsOf(sent)); });
        }
    }

    double m_longest = 0;
    std::jthread m_sender{[this](const std::stop_token& stop) { sendEvents(stop); }};
};

ImageGrid& gridOf(const MainWindow& window) {
    return *window.findChild<ImageGrid*>();
}

bool showsNewImages(MainWindow& window) {
    const Inspection& inspection = window.inspection();
    return !inspection.isPreviewStale() && gridOf(window).count() > 0 &&
           gridOf(window).cellAt(0).after.pixels == inspection.preview()->store.get();
}

/// Starts as shapescope-gui does, and ends the process once the file's images have been painted.
[[noreturn]] void launch(const QString& file) {
    Theme::instance();
    MainWindow window;
    window.show();
    window.files().open(file);
    PaintWatch(*gridOf(window).viewport(), [&] {
        return window.document().file() == file && showsNewImages(window);
    }).wait();
    std::_Exit(0);
}

double timeLaunch(const QString& file) {
    QElapsedTimer clock;
    clock.start();
    if (QProcess::execute(QApplication::applicationFilePath(), {launchFlag, file}) != 0)
        qFatal("The window did not start");
    return millisecondsOf(clock);
}

/// From a key that replaces the batch size by a digit, to the first painting of `widget` for which `shows` holds.
double timeEdit(Driver& driver, int digit, QWidget& widget, const std::function<bool()>& shows) {
    QWidget& field = driver.find("batch_size");
    driver.click(field);
    driver.press("Ctrl+A");
    const std::uint64_t before = driver.window().inspection().inspected().revision();
    PaintWatch watch(widget, [&] { return driver.window().inspection().inspected().revision() != before && shows(); });
    QTest::keyClick(&field, static_cast<char>('0' + digit));
    const double milliseconds = watch.wait();
    driver.settle();
    return milliseconds;
}

void openStages(Driver& driver, const std::string& stages) {
    const std::string text = "format = 1\n[[stage]]\nop = 'cifar'\npath = 'train.bin'\n" + stages;
    driver.window().document().history().setClean();
    driver.window().files().open(QString::fromStdString(driver.scratch().write("bench.toml", text)));
    driver.settle();
}

double timeShapes(Driver& driver) {
    std::string stages = "[[stage]]\nop = 'take'\ncount = 2000\n"
                         "[[stage]]\nop = 'batch'\nbatch_size = 32\ndrop_remainder = true\n";
    for (int stage = 4; stage <= 50; ++stage)
        stages += fmt::format("[[stage]]\nop = 'map'\nmap_func = 'lambda image, label: ({}, label)'\n",
                              stage % 2 == 0 ? "tf.image.flip_left_right(image)" : "tf.maximum(image, 1)");
    openStages(driver, stages);
    driver.clickCard(3);
    return medianOf([&](int repeat) {
        const QString shape = QString("[%1, 32, 32, 3]").arg(repeat + 2);
        return timeEdit(driver, repeat + 2, driver.flow(), [&] { return driver.card(50).contains(shape); });
    });
}

double timeImages(Driver& driver) {
    openStages(driver, "[[stage]]\nop = 'shuffle'\nbuffer_size = 1000\n[[stage]]\nop = 'map'\n"
                       "map_func = 'lambda image, label: (tf.cast(image, tf.float32) / 255, label)'\n"
                       "[[stage]]\nop = 'batch'\nbatch_size = 32\n");
    return medianOf([&](int repeat) {
        return timeEdit(driver, repeat + 2, *gridOf(driver.window()).viewport(),
                        [&] { return showsNewImages(driver.window()); });
    });
}

/// Scrolls, zooms, groups and filters all the images, and visits every tab.
void lookAround(Driver& driver) {
    if (gridOf(driver.window()).count() != imageCount)
        fmt::print("The preview ran out of time after {} images, so the figures are too low\n",
                   gridOf(driver.window()).count());
    gridOf(driver.window()).setFocus();
    for (const char* key : {"End", "-", "-", "-", "Home", "+", "+", "+", "Return", "Escape"})
        driver.press(key);
    driver.choose("Grouping", "By label");
    driver.choose("Grouping", "In order");
    driver.find<QLineEdit>("Show one label").setText("15");
    driver.settle();
    auto& inspector = driver.find<Inspector>();
    for (int tab = inspector.count() - 1; tab >= 0; --tab) {
        inspector.setCurrentIndex(tab);
        driver.settle();
    }
}

double peakMegabytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

bool report(const char* what, double figure, int target, const char* unit) {
    fmt::print("{:<52}{:8.1f} {}   target {:4} {}{}\n", what, figure, unit, target, unit,
               figure < target ? "" : "   MISSED");
    return figure < target;
}

} // namespace

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    if (QApplication::arguments().value(1) == launchFlag)
        launch(QApplication::arguments().at(2));

    Driver driver;
    const QString file = writeCifar(driver.scratch());
    const double launching = medianOf([&](int) { return timeLaunch(file); });
    StallWatch stalls;
    driver.window().files().open(file);
    driver.settle();
    lookAround(driver);
    const double megabytes = peakMegabytes();
    const double images = timeImages(driver);
    driver.click("Run all");
    const double shapes = timeShapes(driver);

    const bool met[] = {report("Shapes after an edit, 50 stages", shapes, 16, "ms"),
                        report("First images after an edit", images, 50, "ms"),
                        report("First images after launch, 50,000 images", launching, 1000, "ms"),
                        report("Longest stall of the GUI thread", stalls.longest(), 50, "ms"),
                        report("Peak memory with 50,000 images open", megabytes, 400, "MB")};
    return std::ranges::count(met, false) == 0 ? 0 : 1;
}
