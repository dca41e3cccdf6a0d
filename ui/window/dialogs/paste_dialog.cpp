#include "ui/window/dialogs/paste_dialog.h"

#include "ui/editor/code_editor.h"
#include "ui/look/dialogs.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QApplication>
#include <QClipboard>
#include <QDialog>
#include <QRegularExpression>

namespace shapescope::ui {

Script pastedScript(const QString& code) {
    static const QRegularExpression prompt(R"(^\s*(>>>|\.\.\.)( |$))");
    static const QRegularExpression firstWord(R"(\S)");
    QStringList lines = QString(code).remove('\r').replace(QChar::Nbsp, ' ').split('\n');
    const bool isSession = code.contains(QRegularExpression(R"((^|\n)\s*>>> )"));
    lines.removeIf(
        [&](const QString& line) { return line.trimmed().startsWith("```") || (isSession && !line.contains(prompt)); });
    if (isSession)
        lines.replaceInStrings(prompt, {});
    qsizetype indent = code.size();
    for (const QString& line : lines)
        if (const qsizetype start = line.indexOf(firstWord); start >= 0 && line[start] != '#')
            indent = std::min(indent, start);
    QString text;
    for (const QString& line : lines)
        text += line.mid(std::clamp<qsizetype>(line.indexOf(firstWord), 0, indent)) + "\n";
    for (const auto& [name, module] : {std::pair("tf", "tensorflow"), std::pair("np", "numpy")})
        if (text.contains(QRegularExpression(QString(R"(\b%1\.)").arg(name))) &&
            !text.contains(QRegularExpression(QString(R"(\bas %1\b|\b%1 =)").arg(name))))
            text.prepend(QString("import %1 as %2\n").arg(module, name));
    return {.text = text.toStdString()};
}

void askForCode(QWidget* parent, const std::function<void(const Script&)>& then) {
    auto* dialog = new QDialog(parent);
    QVBoxLayout* layout =
        dialogLayout(*dialog, "Paste tf.data code",
                     "A few lines or a whole script. Shapescope reads the code and executes none of it.");
    auto* editor = new CodeEditor("Code to inspect", CodeEditor::Form::Page);
    editor->setPlaceholderText("ds = tf.data.Dataset.range(10).batch(4)");
    if (const QString copied = QApplication::clipboard()->text(); copied.contains("tf."))
        editor->showCode(copied);
    layout->addWidget(editor, 1);
    QPushButton* inspect = button(
        "Inspect",
        [=] {
            dialog->accept();
            then(pastedScript(editor->toPlainText()));
        },
        "primary");
    const auto enable = [=] { inspect->setEnabled(!editor->toPlainText().trimmed().isEmpty()); };
    QObject::connect(editor, &CodeEditor::edited, inspect, enable);
    enable();
    inspect->setShortcut(Qt::CTRL | Qt::Key_Return);
    addDialogButtons(*dialog, inspect);
    resizeDialog(*dialog, 720, 440);
    dialog->open();
    editor->setFocus();
}

} // namespace shapescope::ui
