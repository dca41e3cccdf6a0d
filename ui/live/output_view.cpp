#include "ui/live/output_view.h"

#include "ui/look/theme.h"

#include <QRegularExpression>
#include <QScrollBar>
#include <QTimer>

namespace shapescope::ui {
namespace {

constexpr int mostOutputLines = 2'000;
constexpr int longestOutputLine = 1'000;
constexpr qsizetype mostWaitingOutput = 100'000;

} // namespace

OutputView::OutputView() {
    setObjectName("output");
    setAccessibleName("Output of the script");
    setReadOnly(true);
    setLineWrapMode(NoWrap);
    setMaximumBlockCount(mostOutputLines);
    setPlaceholderText("The script has printed nothing.");
    const auto fit = [this] {
        setFont(codeFont());
        setFixedHeight(px(120));
    };
    connect(&Theme::instance(), &Theme::changed, this, fit);
    fit();
}

void OutputView::restart() {
    clear();
    m_waiting.clear();
    m_returns = m_hasOutput = false;
}

void OutputView::add(const QString& text) {
    if (m_waiting.isEmpty())
        QTimer::singleShot(m_hasOutput ? 80 : 0, this, &OutputView::flush);
    m_waiting = (m_waiting + text).right(mostWaitingOutput);
    m_hasOutput = true;
}

void OutputView::flush() {
    static const QRegularExpression control(R"(\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f])");
    const bool follows = verticalScrollBar()->value() == verticalScrollBar()->maximum();
    QTextCursor cursor(document());
    cursor.movePosition(QTextCursor::End);
    cursor.movePosition(QTextCursor::StartOfBlock, QTextCursor::KeepAnchor);
    QStringList lines{cursor.selectedText()};
    const QString text = std::exchange(m_waiting, {}).remove(control);
    for (const QChar character : text) {
        if (character == '\n')
            lines.emplace_back();
        else if (character != '\r' && m_returns)
            lines.back() = character;
        else if (character != '\r' && lines.back().size() < longestOutputLine)
            lines.back() += character;
        m_returns = character == '\r';
    }
    cursor.insertText(lines.last(std::min<qsizetype>(lines.size(), mostOutputLines)).join('\n'));
    if (follows)
        verticalScrollBar()->setValue(verticalScrollBar()->maximum());
}

} // namespace shapescope::ui
