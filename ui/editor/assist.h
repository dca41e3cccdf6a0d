#pragma once

#include <QStringList>

// Help with the Python that is being typed. `before` is the text up to the cursor.

namespace shapescope::ui {

struct Completions {
    /// The start of a name, which each of the names would replace.
    QString typed;
    QStringList names;
};

/// After a dot, what the library has under that path; elsewhere, the names that `whole` uses.
Completions completionsFor(const QString& before, const QString& whole);
/// The parameters and help of the innermost library call that is still open, with the current parameter marked.
/// Empty if there is none.
QString parameterHelpHtml(const QString& before);

} // namespace shapescope::ui
