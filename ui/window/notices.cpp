#include "ui/window/notices.h"

#include "ui/look/widgets.h"

namespace shapescope::ui {

Notices::Notices() {
    column(this, 0, 0);
}

void Notices::post(Topic topic, const QString& text, const std::vector<Choice>& choices, QWidget* extra) {
    dismiss(topic);
    QWidget* bar = m_bars[topic] = frame("bar");
    QLabel* message = label(text);
    message->setWordWrap(false);
    QHBoxLayout* line = row({message}, 16);
    line->setContentsMargins(16, 2, 8, 2);
    bar->setLayout(line);
    if (extra)
        line->addWidget(extra);
    for (const Choice& choice : choices) {
        const auto choose = [this, topic, action = choice.action] {
            dismiss(topic);
            action();
        };
        line->addWidget(button(choice.title, choose, "link"));
    }
    line->addStretch();
    line->addWidget(iconButton("close", "Close this notice", [this, topic] { dismiss(topic); }));
    layout()->addWidget(bar);
}

void Notices::dismiss(Topic topic) {
    if (const auto bar = m_bars.extract(topic)) {
        bar.mapped()->hide();
        bar.mapped()->deleteLater();
    }
}

} // namespace shapescope::ui
