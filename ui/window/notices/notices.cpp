#include "ui/window/notices/notices.h"

#include "ui/look/widgets.h"

namespace shapescope::ui {

Notices::Notices() : m_short(wrappingRow(0)) {
    setObjectName("notices");
    setAttribute(Qt::WA_StyledBackground);
    column(this, 0, 0)->addLayout(m_short);
}

void Notices::post(Topic topic, const QString& text, const std::vector<Choice>& choices, QWidget* extra) {
    dismiss(topic);
    QWidget* bar = m_bars[topic] = new QWidget;
    QLabel* message = label(text);
    message->setWordWrap(false);
    QHBoxLayout* line = row({message}, 10);
    line->setContentsMargins(16, 2, 4, 2);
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
    line->addWidget(iconButton("close", "Close this notice", [this, topic] { dismiss(topic); }));
    if (message->fontMetrics().horizontalAdvance(text) > window()->width() / 2) {
        message->setWordWrap(true);
        line->setStretch(0, 1);
        return layout()->addWidget(bar);
    }
    for (const auto& [each, shown] : m_bars) {
        if (shown == bar || m_short->indexOf(shown) >= 0) {
            m_short->removeWidget(shown);
            m_short->addWidget(shown);
        }
    }
}

void Notices::dismiss(Topic topic) {
    if (const auto bar = m_bars.extract(topic)) {
        bar.mapped()->hide();
        bar.mapped()->deleteLater();
    }
}

} // namespace shapescope::ui
