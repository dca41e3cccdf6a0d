#pragma once

#include "core/inspect/catalogue.h"
#include "ui/document/inspection.h"

#include <QWidget>

#include <set>

class QFormLayout;

namespace shapescope::ui {

/// The fields of one stage, made from its op's record.
class StageForm : public QWidget {
    Q_OBJECT

public:
    /// The stage is in the document. Without `showsAll`, rare parameters appear only if they are set.
    StageForm(Inspection& inspection, int number, bool showsAll);

    /// While this stays the same, a form can stay: its fields follow the document by themselves.
    static QString outlineOf(const Document& document, int number);

signals:
    void codeWanted(const shapescope::Span& span);

private:
    void addInputs(const StageEntry* entry, bool showsAll);
    void addArguments(const StageEntry& entry, bool showsAll);
    void addField(const SourcePlace& place, const ParameterInfo& field);
    /// If the argument is the name of one, a field for its value.
    void addConstant(const SourcePlace& argument, const ParameterInfo& field);
    /// A line that says why the script has not taken what was typed.
    void addRefusal(const std::function<const Draft*()>& draft);
    void addNote();

    Inspection& m_inspection;
    Document& m_document;
    int m_number;
    QFormLayout* m_form;
    /// Those that have a field.
    std::set<std::string> m_constants;
};

} // namespace shapescope::ui
