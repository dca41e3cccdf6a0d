#pragma once

#include <QString>

#include <functional>
#include <vector>

class QDialog;
class QPushButton;
class QVBoxLayout;
class QWidget;

// None of these waits for an answer: `then` is called later, and only if the person chose something.

namespace shapescope::ui {

using FileChosen = std::function<void(const QString& path)>;

void askForFile(QWidget* parent, const QString& title, const QString& filters, FileChosen then);
void askForFolder(QWidget* parent, const QString& title, FileChosen then);
/// A name without an extension gets that of the chosen filter. `suggestion` is a name or a path.
void askForTarget(QWidget* parent, const QString& title, const QString& filters, const QString& suggestion,
                  FileChosen then);

/// Makes `dialog` one that deletes itself when it is closed, and gives its column, which starts with the explanation.
QVBoxLayout* dialogLayout(QDialog& dialog, const QString& title, const QString& explanation);
/// In the units of `px`, but no larger than the window that it belongs to, whatever the size of the text.
void resizeDialog(QDialog& dialog, int width, int height);
/// Ends that column with a button that closes the dialog, and `accept` if there is one.
void addDialogButtons(QDialog& dialog, QPushButton* accept);

struct DialogChoice {
    QString title;
    /// The choice that has none is also that of Escape.
    std::function<void()> action;
};
/// Both texts are plain. The last choice is the usual one.
void askToChoose(QWidget* parent, const QString& question, const QString& explanation,
                 const std::vector<DialogChoice>& choices);

/// Both texts are plain.
void showFailure(QWidget* parent, const QString& what, const QString& why);
/// False, after showing why, if `work` throws.
bool attempt(QWidget* parent, const QString& what, const std::function<void()>& work);

} // namespace shapescope::ui
