#include "ui/window/dialogs/export_dialog.h"

#include "core/inspect/export.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QCheckBox>
#include <QComboBox>
#include <QProgressBar>
#include <QSpinBox>

#include <algorithm>

namespace shapescope::ui {
namespace {

QString failureHtml(const QString& why) {
    return colouredHtml("Nothing was written. " + proseHtml(why), colours().error);
}

} // namespace

ExportDialog::ExportDialog(QWidget* parent, const Inspection& inspection)
    : QDialog(parent), m_checked(inspection.inspected().check()),
      m_withAllData(inspection.withAllData(m_checked.output)),
      m_format(comboBox("Format", {"NumPy arrays (*.npz)", "TFRecord (*.tfrecord)", "CSV table (*.csv)",
                                   "JSON Lines (*.jsonl)", "CIFAR binary (*.bin)", "A folder of images by label (*)"})),
      m_limits(new QCheckBox("Only the first")), m_limit(new QSpinBox), m_progress(new QProgressBar),
      m_exporting([this](const QString& failure) {
          if (!failure.isEmpty())
              finish(failureHtml(failure));
      }) {
    const auto ask = [this] {
        askForTarget(this, "Export the data", m_format->currentText(), "data", [this](const QString& path) {
            start(m_format->currentIndex() + 1 == m_format->count() ? path + "/" : path);
        });
    };
    m_start = button("Choose a name and export…", ask, "primary");
    m_limit->setAccessibleName("Number of elements");
    m_limit->setRange(0, std::numeric_limits<int>::max());
    m_limit->setValue(1000);
    m_limit->setSuffix(" elements");
    m_limits->setChecked(inspection.mayNeverEnd());
    m_limit->setEnabled(m_limits->isChecked());
    connect(m_limits, &QCheckBox::toggled, m_limit, &QWidget::setEnabled);
    m_progress->hide();

    QVBoxLayout* layout = dialogLayout(
        *this, "Export the data",
        QString("Computes the elements that leave stage %1. The output appears only when it is complete.%2")
            .arg(m_checked.output)
            .arg(inspection.mayNeverEnd() ? " This pipeline is endless, so it needs a limit."
                 : m_checked.recorded     ? " The script runs live once more."
                                          : ""));
    layout->addWidget(m_format);
    layout->addLayout(row({m_limits, m_limit}));
    layout->addWidget(m_progress);
    m_status->setMinimumHeight(px(54));
    m_status->setAlignment(Qt::AlignTop);
    layout->addWidget(m_status, 1);
    addDialogButtons(*this, m_start);
    if (inspection.isUnfollowed()) {
        m_status->setText(colouredHtml(proseHtml(qs(whyUnwritten(m_checked).value_or(""))), colours().error));
        m_start->setEnabled(false);
    }
}

void ExportDialog::reject() {
    m_exporting.cancel();
    QDialog::reject();
}

void ExportDialog::start(const QString& path) {
    const std::optional<Index> limit = m_limits->isChecked() ? std::optional<Index>(m_limit->value()) : std::nullopt;
    const Index length = m_checked.typeOf(m_checked.output)->cardinality.expected;
    const Index total = limit && (length < 0 || *limit < length) ? *limit : length;
    const auto progress = [this, total](Index done) {
        showProgress(*m_progress, done, total);
        m_status->setText(amount(done, "element") + " so far. Close cancels.");
    };
    progress(0);
    m_progress->show();
    m_start->setEnabled(false);
    m_exporting.start([this, path, limit, progress, checked = m_checked,
                       withAllData = m_withAllData](const Job::Context& job) mutable {
        if (checked.recorded)
            checked = withAllData(job.cancel).check();
        const auto count = [tick = progressTo(job, progress)](const Element&, const Run&) { tick(); };
        const Report report =
            runInto(path.toStdString(), checked, {.limit = limit, .cancel = job.cancel, .consume = count});
        job.deliver([this, path, report] {
            const std::optional<std::string> reason = whyUnwritten(report);
            finish(reason ? failureHtml(qs(*reason))
                          : "Wrote " + amount(report.elements.value_or(0), "element") + " to " + plainHtml(path));
        });
    });
}

void ExportDialog::finish(const QString& html) {
    m_status->setText(html);
    m_progress->hide();
    m_start->setEnabled(true);
}

} // namespace shapescope::ui
