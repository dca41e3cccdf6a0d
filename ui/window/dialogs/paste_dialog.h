#pragma once

#include "core/base/subject.h"

#include <functional>

class QString;
class QWidget;

namespace shapescope::ui {

/// Code as it is copied from a page or from the middle of a function, as a script that can be read: without its
/// common indentation, its prompts and Markdown's fences, and with the usual imports if it has none.
Script pastedScript(const QString& code);

/// Opens a dialog that starts with the clipboard's text, if that looks like tf.data code.
void askForCode(QWidget* parent, const std::function<void(const Script&)>& then);

} // namespace shapescope::ui
