#pragma once

#include <QPlainTextEdit>

namespace shapescope::ui {

/// The last lines that a script printed, as a terminal would leave them, without colours.
class OutputView : public QPlainTextEdit {
public:
    OutputView();

    void add(const QString& text);
    void restart();
    bool hasOutput() const { return m_hasOutput; }

private:
    void flush();

    /// A script may print faster than text can be laid out.
    QString m_waiting;
    /// The next character starts the last line anew.
    bool m_returns = false;
    bool m_hasOutput = false;
};

} // namespace shapescope::ui
