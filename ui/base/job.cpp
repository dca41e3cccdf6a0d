#include "ui/base/job.h"

#include "ui/base/core_text.h"
#include "ui/base/work_queue.h"

#include <QCoreApplication>
#include <QThreadPool>
#include <sys/resource.h>
#include <unistd.h>

namespace shapescope::ui {
namespace {

WorkQueue toWorkers;

struct Mailbox : QObject, WorkQueue {};

/// Lives on the GUI thread, and for longer than any work.
Mailbox& mailbox() {
    static Mailbox object;
    return object;
}

/// Lets the GUI thread go first when every core is busy. Linux keeps this for each thread, and the threads that a run
/// starts inherit it; Qt's own priorities do nothing there.
void giveWayToTheWindow() {
    constexpr int nicer = 7;
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + nicer);
}

void awaitWorkers() {
    QThreadPool::globalInstance()->waitForDone();
    toWorkers.catchUp();
}

} // namespace

void runInBackground(std::function<void()> work) {
    static std::once_flag first;
    std::call_once(first, qAddPostRoutine, awaitWorkers);
    toWorkers.put(std::move(work));
    QThreadPool::globalInstance()->start([] { toWorkers.runOldest(); });
}

void Job::Context::deliver(std::function<void()> receive) const {
    mailbox().put([cancel = cancel, receive = std::move(receive)] {
        if (!cancel.requested())
            receive();
    });
    QMetaObject::invokeMethod(
        &mailbox(), [] { mailbox().runOldest(); }, Qt::QueuedConnection);
}

void Job::start(std::function<void(const Context&)> work) {
    // More threads than cores, so that an edit never waits for cancelled work to notice.
    constexpr int threads = 12;
    QThreadPool::globalInstance()->setMaxThreadCount(threads);
    mailbox();
    cancel();
    m_running = true;
    runInBackground([this, context = Context{m_cancel}, work = std::move(work)] {
        giveWayToTheWindow();
        QString failure;
        try {
            context.cancel.check();
            work(context);
        } catch (const Cancelled&) {
            // Newer work has taken its place.
        } catch (const std::exception& exception) {
            failure = describe(exception);
        }
        context.deliver([this, failure] {
            m_running = false;
            if (m_finished)
                m_finished(failure);
        });
    });
}

void Job::cancel() {
    std::exchange(m_cancel, {}).request();
    m_running = false;
}

} // namespace shapescope::ui
