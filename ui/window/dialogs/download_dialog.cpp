#include "ui/window/dialogs/download_dialog.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QElapsedTimer>
#include <QProgressBar>

namespace shapescope::ui {
namespace {

QString megabytes(std::int64_t bytes) {
    return number((bytes + 500'000) / 1'000'000) + " MB";
}

} // namespace

DownloadDialog::DownloadDialog(QWidget* parent, FileChosen then)
    : QDialog(parent), m_then(std::move(then)), m_progress(new QProgressBar),
      m_downloading([this](const QString& failure) {
          m_status->setText(colouredHtml(plainHtml(failure), colours().error));
          m_progress->hide();
          m_list->setEnabled(true);
          adjustSize();
      }) {
    QVBoxLayout* layout = dialogLayout(*this, "Download a dataset",
                                       "It goes into your cache folder, and is checked against its SHA-256. "
                                       "Copies that Keras or torchvision left are used as they are.");
    QVBoxLayout* list = column(m_list, 0, 8);
    for (const PublicDataset& dataset : publicDatasets()) {
        const std::optional<std::string> found = dataset.findOnDisk();
        QPushButton* get = found ? button("Open", [this, path = qs(*found)] { finish(path); })
                                 : button("Download", [this, &dataset] { start(dataset); });
        get->setAccessibleName(get->text() + " " + qs(dataset.title));
        get->setMinimumWidth(px(100));
        QHBoxLayout* line = row();
        line->addWidget(richLabel("<b>" + plainHtml(qs(dataset.title)) + "</b> &nbsp;" +
                                  mutedHtml(found ? "on this computer" : megabytes(dataset.bytes))),
                        1);
        line->addWidget(get);
        list->addLayout(line);
    }
    m_progress->hide();
    layout->addWidget(m_list);
    layout->addWidget(m_progress);
    layout->addWidget(m_status);
    addDialogButtons(*this, nullptr);
}

void DownloadDialog::reject() {
    m_downloading.cancel();
    QDialog::reject();
}

void DownloadDialog::start(const PublicDataset& dataset) {
    const auto progress = [this, &dataset](std::int64_t done) {
        showProgress(*m_progress, done, dataset.bytes);
        m_status->setText(qs(dataset.title) + ": " + megabytes(done) + " of " + megabytes(dataset.bytes) +
                          ". If you close this, the next attempt goes on from here.");
    };
    progress(0);
    m_list->setEnabled(false);
    m_progress->show();
    m_downloading.start([this, &dataset, progress](const Job::Context& job) {
        QElapsedTimer clock;
        clock.start();
        const auto report = [&](std::int64_t done, std::int64_t) {
            if (clock.hasExpired(100)) {
                clock.restart();
                job.deliver([progress, done] { progress(done); });
            }
        };
        job.deliver([this, path = qs(download(dataset, report, job.cancel))] { finish(path); });
    });
}

void DownloadDialog::finish(const QString& path) {
    accept();
    m_then(path);
}

} // namespace shapescope::ui
