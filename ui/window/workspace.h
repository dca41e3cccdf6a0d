#pragma once

#include <QSplitter>

#include <array>
#include <optional>

class QVBoxLayout;

namespace shapescope::ui {

class Document;
class Inspector;

/// Where the panes stand. From the left: the flow, the data over the problems, and the form. While the code stands
/// beside them it has the data's place, and the data goes to the form.
class Workspace : public QSplitter {
    Q_OBJECT

public:
    struct Panes {
        QWidget* flow = nullptr;
        QWidget* code = nullptr;
        Inspector* data = nullptr;
        QWidget* problems = nullptr;
        QWidget* form = nullptr;
    };

    Workspace(const Document& document, const Panes& panes);

    bool isCodeBeside() const { return m_isBeside; }
    /// Remembered, for scripts and for pipelines. Until then a script's code stands beside if there is room.
    void setCodeBeside(bool isBeside);
    /// Turns to its tab, if it is in one.
    void showCode();
    void rememberSizes() const;

signals:
    void rearranged();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    bool hasRoomForCode() const;
    void arrange();
    void setUsualSizes();

    const Document& m_document;
    Panes m_panes;
    QWidget* m_codeTab = new QWidget;
    QVBoxLayout* m_middle;
    QSplitter* m_right = new QSplitter;
    /// What the person has chosen for a pipeline, and for a script.
    std::array<std::optional<bool>, 2> m_choices;
    bool m_isBeside = false;
    /// The person has dragged a border in this arrangement.
    bool m_hasOwnSizes = false;
    /// The name of the preference that holds the sizes of the present arrangement; empty before the first.
    QString m_arrangement;
};

} // namespace shapescope::ui
