#include "ui/live/live_dialog.h"

#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>
#include <QProcess>
#include <QRegularExpression>
#include <QSpinBox>

namespace shapescope::ui {
namespace {

constexpr int mebibyteShift = 20;

/// As QProcess::splitCommand reads them.
QString commandLineOf(const std::vector<std::string>& arguments) {
    static const QRegularExpression blank(R"(\s)");
    QStringList words;
    for (const std::string& argument : arguments) {
        const QString word = qs(argument).replace('"', R"(""")");
        words << (word.contains(blank) ? '"' + word + '"' : word);
    }
    return words.join(' ');
}

/// A path as it is typed in a shell.
QString withHome(const QString& typed) {
    const QString path = typed.trimmed();
    return path == "~" || path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path;
}

/// -1 stands for the usual limit, and 0 for none.
class LimitBox : public QSpinBox {
public:
    LimitBox(const QString& name, QString usual, QString unit, int step)
        : m_usual(std::move(usual)), m_unit(std::move(unit)) {
        setAccessibleName(name);
        setRange(-1, 99'999'999);
        setSingleStep(step);
        setToolTip("Type a number of " + m_unit + ", or 0 for no limit. Clear it for the usual limit.");
    }

protected:
    QString textFromValue(int limit) const override {
        return limit < 0 ? m_usual : limit == 0 ? "No limit" : QString::number(limit) + " " + m_unit;
    }
    int valueFromText(const QString& text) const override {
        bool isNumber = false;
        const int limit = text.trimmed().section(' ', 0, 0).toInt(&isNumber);
        return isNumber ? limit : text == textFromValue(0) ? 0 : -1;
    }
    QValidator::State validate(QString&, int&) const override { return QValidator::Acceptable; }

private:
    QString m_usual;
    QString m_unit;
};

} // namespace

QString runLiveTitle(const QString& verb, const std::string& python) {
    constexpr int longest = 34;
    const QString name = qs(python).section('/', -3);
    const QString shown = name.size() + 1 == qs(python).size() ? qs(python) : name;
    return verb + " with " + QString(shown.size() > longest ? "…" + shown.right(longest) : shown).replace('&', "&&");
}

LiveDialog::LiveDialog(QWidget* parent, LiveRuns& runs)
    : QDialog(parent), m_script(runs.script()), m_python(comboBox("Python")),
      m_arguments(new QLineEdit(commandLineOf(runs.settings().arguments))), m_folder(new QLineEdit(qs(m_script.base))),
      m_network(new QCheckBox("Allow the network")),
      m_writes(new QCheckBox("Allow writes to your files; fixes are not tried then")),
      m_unconfined(new QCheckBox("Run unconfined")), m_time(new LimitBox("Time limit", "A minute", "seconds", 1)),
      m_memory(new LimitBox("Memory limit", "Half of this computer's", "MiB", 1)), m_description(label({})) {
    const LiveSettings& settings = runs.settings();
    m_python->setEditable(true);
    for (const FoundPython& found : findPythons(m_script)) {
        m_python->addItem(qs(found.path));
        m_python->setItemData(m_python->count() - 1, plainHtml("From " + qs(found.origin)), Qt::ToolTipRole);
    }
    for (const QString& python : LiveRuns::recentPythons())
        if (m_python->findText(python) < 0)
            m_python->addItem(python);
    m_python->setCompleter(nullptr);
    m_python->setCurrentText(qs(settings.python));
    m_folder->setAccessibleName("Folder");
    m_folder->setPlaceholderText(QDir::currentPath());
    m_arguments->setAccessibleName("Arguments");
    m_arguments->setPlaceholderText("--epochs 1 --data \"my photos\"");
    m_network->setChecked(settings.allowsNetwork);
    m_writes->setChecked(settings.allowsWrites);
    m_unconfined->setChecked(settings.isUnconfined);
    m_time->setValue(static_cast<int>(settings.timeLimit.value_or(-1)));
    m_memory->setValue(settings.memoryLimit ? static_cast<int>(*settings.memoryLimit >> mebibyteShift) : -1);
    m_description->setAccessibleName("What will run");
    m_description->setMinimumSize(px(540), px(62));
    m_description->setAlignment(Qt::AlignTop);
    const auto run = [this, &runs] {
        runs.setSettings(chosen(), m_script.base);
        runs.start();
        accept();
    };
    m_run = button({}, run, "primary");
    const auto browse = [this] {
        askForFile(this, "Choose a Python", {}, [this](const QString& path) { m_python->setCurrentText(path); });
    };

    QVBoxLayout* layout =
        dialogLayout(*this, "Live run",
                     "The Python, the arguments and the folder are remembered. A limit stays lifted only until "
                     "another file is opened.");
    auto* fields = new QWidget;
    QFormLayout* form = formLayout(fields);
    QHBoxLayout* python = row({m_python, button("Browse…", browse)});
    python->setStretch(0, 1);
    form->addRow("Python", python);
    form->addRow("Arguments", m_arguments);
    QHBoxLayout* folder = row({m_folder});
    if (const QString beside = QFileInfo(qs(m_script.file)).absolutePath(); QFileInfo::exists(qs(m_script.file)))
        folder->addWidget(button("The script's", [this, beside] { m_folder->setText(beside); }));
    folder->addWidget(button("Browse…", [this] {
        askForFolder(this, "Choose the folder to run in", [this](const QString& path) { m_folder->setText(path); });
    }));
    form->addRow("Folder", folder);
    form->addRow("Time limit", m_time);
    form->addRow("Memory limit", m_memory);
    layout->addWidget(fields);
    for (QCheckBox* box : {m_network, m_writes, m_unconfined}) {
        layout->addWidget(box);
        connect(box, &QCheckBox::toggled, this, &LiveDialog::describe);
    }
    QFrame* box = frame("notice");
    column(box, 12, 0)->addWidget(m_description);
    layout->addWidget(box, 1);
    addDialogButtons(*this, m_run);
    connect(m_python, &QComboBox::currentTextChanged, this, &LiveDialog::describe);
    for (QLineEdit* field : {m_arguments, m_folder})
        connect(field, &QLineEdit::textChanged, this, &LiveDialog::describe);
    describe();
}

LiveSettings LiveDialog::chosen() const {
    LiveSettings settings{.python = withHome(m_python->currentText()).toStdString(),
                          .allowsNetwork = m_network->isChecked(),
                          .allowsWrites = m_writes->isChecked(),
                          .isUnconfined = m_unconfined->isChecked()};
    for (const QString& word : QProcess::splitCommand(m_arguments->text()))
        settings.arguments.push_back(word.toStdString());
    if (m_time->value() >= 0)
        settings.timeLimit = m_time->value();
    if (m_memory->value() >= 0)
        settings.memoryLimit = std::int64_t{m_memory->value()} << mebibyteShift;
    return settings;
}

void LiveDialog::describe() {
    const LiveSettings settings = chosen();
    m_network->setEnabled(!settings.isUnconfined);
    m_writes->setEnabled(!settings.isUnconfined);
    m_run->setText("Run live");
    m_run->setEnabled(false);
    const QString folder = withHome(m_folder->text());
    m_script.base = folder.isEmpty() ? std::string() : QDir(folder).absolutePath().toStdString();
    if (!QDir(folder).exists())
        return m_description->setText("There is no folder " + folder + ".");
    try {
        m_description->setText(settings.python.empty() ? "Choose the Python that runs this script."
                                                       : qs(describeLiveRun(m_script, settings)));
    } catch (const Error& error) {
        return m_description->setText(proseText(error.message) + ".");
    }
    m_run->setEnabled(!settings.python.empty());
    if (!settings.python.empty())
        m_run->setText(runLiveTitle("Run live", settings.python));
}

} // namespace shapescope::ui
