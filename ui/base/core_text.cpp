#include "ui/base/core_text.h"

#include "core/tensor/fault.h"

namespace shapescope::ui {

QString describe(const std::exception& exception) {
    QString text = qs(exception.what());
    if (const auto* fault = dynamic_cast<const Fault*>(&exception); fault && fault->span)
        text = QString("Line %1: %2\n\n    %3")
                   .arg(QString::number(fault->span.line()), text,
                        qs(fault->span.source->lineText(fault->span.begin)).left(200));
    if (const auto* error = dynamic_cast<const Error*>(&exception); error && !error->help.empty())
        text += "\n\n" + qs(error->help);
    return text;
}

} // namespace shapescope::ui
