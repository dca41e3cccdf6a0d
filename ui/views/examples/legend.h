#pragma once

#include "ui/views/examples/example_filter.h"

#include <QWidget>

#include <functional>

class QToolButton;

namespace shapescope::ui {

/// The classes of the masks with their shares, and the counts of examples that are worth a look. Each is a button that
/// shows those examples only.
class Legend : public QWidget {
public:
    /// `changed` is called when it has changed the filter or the opacity of masks.
    Legend(ExampleFilter& filter, std::function<void()> changed);

    /// Of the classes, only the commonest `mostClasses`, until the person asks for more.
    void describe(const Preview& preview, int mostClasses);

private:
    void addChip(const QIcon& icon, const QString& text, const QString& tip, bool isOn, std::function<void(bool)> turn);
    void addClasses(const Preview& preview, int mostClasses);

    ExampleFilter& m_filter;
    std::function<void()> m_changed;
    QLayout* m_chips;
    QWidget* m_opacity;
    /// Those that are in use come first.
    std::vector<QToolButton*> m_buttons;
    std::size_t m_used = 0;
    bool m_listsAll = false;
};

} // namespace shapescope::ui
