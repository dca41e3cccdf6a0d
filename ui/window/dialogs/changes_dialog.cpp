#include "ui/window/dialogs/changes_dialog.h"

#include "ui/editor/diff_text.h"
#include "ui/look/dialogs.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QDialog>
#include <QTextBrowser>

namespace shapescope::ui {

void showChangesDialog(QWidget* parent, const std::vector<FileChanges>& changes, const QString& title,
                       const std::function<void()>& save) {
    auto* dialog = new QDialog(parent);
    QVBoxLayout* layout =
        dialogLayout(*dialog, "What Save will change",
                     changes.empty() ? "Nothing. The files on disk hold what you see."
                                     : "Lines with − go, and lines with + come. The rest stays as it is.");
    if (!changes.empty()) {
        constexpr int mostLines = 2000;
        auto* text = new QTextBrowser;
        text->setAccessibleName("Changes");
        text->setHtml(diffHtml(changes, {}, mostLines));
        layout->addWidget(text, 1);
        resizeDialog(*dialog, 820, 480);
    }
    const auto accept = [dialog, save] {
        dialog->accept();
        save();
    };
    addDialogButtons(*dialog, changes.empty() ? nullptr : button(title, accept, "primary"));
    dialog->open();
}

} // namespace shapescope::ui
