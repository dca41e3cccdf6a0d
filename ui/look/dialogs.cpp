#include "ui/look/dialogs.h"

#include "ui/base/preferences.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QRegularExpression>

namespace shapescope::ui {
namespace {

QFileDialog* fileDialog(QWidget* parent, const QString& title, const QString& filters, FileChosen then) {
    auto* dialog = new QFileDialog(parent, title, preference("files/folder").toString(), filters);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    resizeDialog(*dialog, 820, 520);
    QObject::connect(dialog, &QDialog::accepted, parent, [dialog, then = std::move(then)] {
        const QString path = dialog->selectedFiles().value(0);
        setPreference("files/folder", QFileInfo(path).absolutePath());
        then(path);
    });
    return dialog;
}

} // namespace

void askForFile(QWidget* parent, const QString& title, const QString& filters, FileChosen then) {
    QFileDialog* dialog = fileDialog(parent, title, filters, std::move(then));
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void askForFolder(QWidget* parent, const QString& title, FileChosen then) {
    QFileDialog* dialog = fileDialog(parent, title, {}, std::move(then));
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void askForTarget(QWidget* parent, const QString& title, const QString& filters, const QString& suggestion,
                  FileChosen then) {
    QFileDialog* dialog = fileDialog(parent, title, filters, std::move(then));
    const auto follow = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(QRegularExpression(R"(\*\.(\w+))").match(filter).captured(1));
    };
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, follow);
    follow(filters);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->selectFile(suggestion);
    dialog->open();
}

QVBoxLayout* dialogLayout(QDialog& dialog, const QString& title, const QString& explanation) {
    dialog.setAttribute(Qt::WA_DeleteOnClose);
    dialog.setWindowTitle(title);
    dialog.setMinimumWidth(px(460));
    QVBoxLayout* layout = column(&dialog, 18, 12);
    layout->addWidget(richLabel(proseHtml(explanation), "muted"));
    return layout;
}

void resizeDialog(QDialog& dialog, int width, int height) {
    const QSize wanted(px(width), px(height));
    const QWidget* owner = dialog.parentWidget();
    dialog.resize(owner ? wanted.boundedTo(owner->window()->size() * 0.9) : wanted);
}

void addDialogButtons(QDialog& dialog, QPushButton* accept) {
    QHBoxLayout* buttons = row({button("Close", [&dialog] { dialog.reject(); })});
    buttons->insertStretch(0);
    static_cast<QVBoxLayout*>(dialog.layout())->addLayout(buttons);
    if (accept) {
        buttons->addWidget(accept);
        accept->setDefault(true);
    }
}

void askToChoose(QWidget* parent, const QString& question, const QString& explanation,
                 const std::vector<DialogChoice>& choices) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, "Shapescope", "<b>" + plainHtml(question) + "</b>",
                                QMessageBox::NoButton, parent);
    box->setIconPixmap(icon("warning", &Colours::warning).pixmap(px(32)));
    box->setInformativeText(plainHtml(explanation));
    box->setAttribute(Qt::WA_DeleteOnClose);
    for (const DialogChoice& choice : choices) {
        const bool isUsual = &choice == &choices.back();
        QPushButton* option = box->addButton(choice.title, !choice.action ? QMessageBox::RejectRole
                                                           : isUsual      ? QMessageBox::AcceptRole
                                                                          : QMessageBox::DestructiveRole);
        if (isUsual) {
            option->setProperty("role", "primary");
            box->setDefaultButton(option);
        }
        QObject::connect(box, &QDialog::finished, parent, [box, option, action = choice.action] {
            if (action && box->clickedButton() == option)
                action();
        });
    }
    box->open();
}

void showFailure(QWidget* parent, const QString& what, const QString& why) {
    auto* box =
        new QMessageBox(QMessageBox::NoIcon, "Shapescope", "<b>" + plainHtml(what) + "</b>", QMessageBox::Ok, parent);
    box->setIconPixmap(icon("error", &Colours::error).pixmap(px(32)));
    box->setInformativeText(plainHtml(why));
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

bool attempt(QWidget* parent, const QString& what, const std::function<void()>& work) {
    try {
        work();
        return true;
    } catch (const std::exception& exception) {
        showFailure(parent, what, describe(exception));
        return false;
    }
}

} // namespace shapescope::ui
