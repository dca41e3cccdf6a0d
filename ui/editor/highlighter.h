#pragma once

#include <QSyntaxHighlighter>

namespace shapescope::ui {

/// Colours Python as the core's lexer reads it.
class Highlighter : public QSyntaxHighlighter {
public:
    explicit Highlighter(QTextDocument* document);

protected:
    void highlightBlock(const QString& line) override;
};

} // namespace shapescope::ui
