#include "ui/base/core_text.h"
#include "ui/base/preferences.h"
#include "ui/document/inspection.h"

#include <QFileInfo>

// The views that the person chose. A script has no place for them, so the preferences keep them by its path.

namespace shapescope::ui {
namespace {

constexpr auto viewsPreference = "views/ofScripts";

QString scriptPathOf(const Document& document) {
    return document.script() && !document.file().isEmpty() ? QFileInfo(document.file()).absoluteFilePath() : QString();
}

} // namespace

void Inspection::recallViews() {
    m_views.clear();
    const QVariantMap chosen = preference(viewsPreference).toMap().value(scriptPathOf(m_document)).toMap();
    for (const auto& [component, choice] : chosen.asKeyValueRange())
        m_views.set(component.toStdString(), choice.toString().toStdString());
}

void Inspection::chooseView(const std::string& component, const std::string& choice) {
    const auto change = [&](Settings& views) {
        choice.empty() ? views.remove(component) : views.set(component, choice);
    };
    if (const auto* pipeline = std::get_if<Pipeline>(&m_document.subject())) {
        Pipeline changed = *pipeline;
        change(changed.views);
        m_views.remove(component);
        return m_document.edit("Choose a view", edit::Replace{std::move(changed)});
    }
    change(m_views);
    if (const QString path = scriptPathOf(m_document); !path.isEmpty()) {
        QVariantMap chosen;
        for (const Setting& view : m_views)
            chosen[qs(view.name)] = qs(view.code);
        QVariantMap all = preference(viewsPreference).toMap();
        chosen.isEmpty() ? void(all.remove(path)) : void(all[path] = chosen);
        setPreference(viewsPreference, all);
    }
    startPreview();
    viewsChanged();
}

} // namespace shapescope::ui
