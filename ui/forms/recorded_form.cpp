#include "ui/forms/recorded_form.h"

#include "core/base/cells.h"
#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/look/widgets.h"

namespace shapescope::ui {

QWidget* recordedForm(const StageReport& stage, const std::function<void(const Span&)>& showCode) {
    constexpr std::size_t longest = 240;
    auto* form = new QWidget;
    form->setAccessibleName("Code of the stage");
    QVBoxLayout* layout = column(form, 0, 6);
    if (const Span& span = stage.span) {
        const QString text =
            qs(span.text().substr(0, longest)).simplified() + (span.text().size() > longest ? "…" : "");
        QFrame* box = frame("box");
        QLabel* code = richLabel(codeHtml(breakableCode(text)));
        code->setMinimumWidth(1);
        column(box, 10, 0)->addWidget(code);
        layout->addWidget(box);
        layout->addWidget(
            button(
                "Edit " + qs(placeWords(span)).replace('&', "&&"), [showCode, span] { showCode(span); }, "link"),
            0, Qt::AlignLeft);
    }
    if (!stage.thinning.empty())
        layout->addWidget(label(qs(stage.thinning) + ".", "muted"));
    return form;
}

} // namespace shapescope::ui
