#pragma once

#include "core/inspect/catalogue.h"
#include "ui/document/inspection.h"

#include <QWidget>

class QFormLayout;

namespace shapescope::ui {

/// The fields of one stage, made from its op's record.
class StageForm : public QWidget {
public:
    /// The stage is in the document. Without `showsAll`, rare parameters appear only if they are set.
    StageForm(Inspection& inspection, int number, bool showsAll);

    /// While this stays the same, a form can stay: its fields follow the document by themselves.
    static QString outlineOf(const Document& document, int number);

private:
    void addInputs(const StageEntry* entry, bool showsAll);
    void addArguments(const StageEntry& entry, bool showsAll);
    void addField(const SourcePlace& place, const ParameterInfo& field);
    void addNote();

    Inspection& m_inspection;
    Document& m_document;
    int m_number;
    QFormLayout* m_form;
};

} // namespace shapescope::ui
