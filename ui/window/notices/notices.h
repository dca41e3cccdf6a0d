#pragma once

#include <QWidget>

#include <functional>
#include <map>

namespace shapescope::ui {

/// Bars across the window for things that need no answer at once.
class Notices : public QWidget {
public:
    /// There is at most one bar for each.
    enum class Topic { Recovery, ChangedOnDisk, Sample, Pipelines, Model, Download, Refusal };
    struct Choice {
        QString title;
        std::function<void()> action;
    };

    Notices();

    /// A choice closes the bar. `extra` stands after the text.
    void post(Topic topic, const QString& text, const std::vector<Choice>& choices, QWidget* extra = nullptr);
    void dismiss(Topic topic);

private:
    /// The short ones share a line.
    QLayout* m_short;
    std::map<Topic, QWidget*> m_bars;
};

} // namespace shapescope::ui
