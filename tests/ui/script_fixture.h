#pragma once

#include "core/base/files.h"
#include "tests/ui/driver.h"
#include "ui/editor/line_notes.h"
#include "ui/editor/script_editor.h"
#include "ui/look/text.h"

#include <QTextBlock>

namespace shapescope::testing {

inline QString contentsOf(const QString& path) {
    return ui::qs(readFile(path.toStdString()));
}

inline QString fixture(const QString& name) {
    return contentsOf(SHAPESCOPE_SOURCE_DIR "/tests/ui/scripts/" + name);
}

inline const QString chain = R"(import tensorflow as tf
ds = tf.data.Dataset.range(20)
ds = ds.skip(1)  # the header
ds = ds.take(9).batch(4)
)";

/// A window, and what the tests of scripts do in it.
class ScriptFixture : public QObject {
protected:
    QString open(const QString& name, const QString& text) {
        return m_user->openText(name.toStdString(), text.toStdString());
    }
    QString path(const char* name) { return ui::qs(m_user->scratch().path(name)); }
    ui::ScriptEditor& editor(const QString& name = "Script") { return m_user->find<ui::ScriptEditor>(name); }
    bool isModified() { return m_user->window().isWindowModified(); }

    void clickCode(const QString& word, const QString& name = "Script") {
        QTextCursor place(editor(name).document());
        place.setPosition(static_cast<int>(editor(name).code().indexOf(word)) + 1);
        editor(name).reveal(place);
        editor(name).setFocus();
        m_user->click(*editor(name).viewport(), editor(name).cursorRect(place).center());
    }
    void typeAtEnd(const QString& text) {
        m_user->click(editor());
        m_user->press("Ctrl+End");
        m_user->type(text);
    }
    QString shapeAfter(const QString& word) { return ui::noteOf(editor().document()->find(word).block()); }
    bool isWhollyShown(const QWidget& widget) { return widget.visibleRegion().boundingRect() == widget.rect(); }

    std::optional<Driver> m_user;
};

} // namespace shapescope::testing
