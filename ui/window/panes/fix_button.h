#pragma once

#include <QPushButton>

namespace shapescope::ui {

/// A button whose title goes on in further lines where one is too short for it.
class FixButton : public QPushButton {
public:
    FixButton(const QString& title, bool isPrimary);

    QSize minimumSizeHint() const override;
    int heightForWidth(int width) const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QStringList linesWithin(int width) const;

    QString m_title;
    bool m_isPrimary;
};

} // namespace shapescope::ui
