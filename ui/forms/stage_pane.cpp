#include "ui/forms/stage_pane.h"

#include "core/base/cells.h"
#include "core/inspect/catalogue.h"
#include "ui/document/commands.h"
#include "ui/editor/code_editor.h"
#include "ui/forms/recorded_form.h"
#include "ui/forms/stage_form.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/shapes/unknown_size_pane.h"

#include <QApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QRegularExpression>

namespace shapescope::ui {
namespace {

/// Where a function that the stage names is defined; nowhere if it names none.
Span functionOf(const OpenFile& file, int number) {
    const Stage& stage = file.stageList().stages[number - 1];
    if (file.script()) {
        for (const Setting& argument : stage.arguments)
            if (const auto named =
                    file.definitionAt({.kind = SourcePlace::Kind::Argument, .stage = number - 1, .key = argument.name});
                named && named->isFunction)
                return named->span;
        return {};
    }
    static const QRegularExpression definition(R"(^def (\w+))", QRegularExpression::MultilineOption);
    const std::string& code = file.stageList().definitions;
    const QString definitions = qs(code);
    for (const QRegularExpressionMatch& match : definition.globalMatch(definitions)) {
        for (const Setting& argument : stage.arguments) {
            if (!qs(argument.code).contains(QRegularExpression("\\b" + match.captured(1) + "\\b")))
                continue;
            const auto at = static_cast<std::uint32_t>(definitions.left(match.capturedStart()).toUtf8().size());
            return {std::make_shared<Source>(code, SourcePlace{SourcePlace::Kind::Definitions}), at, at};
        }
    }
    return {};
}

} // namespace

StagePane::StagePane(Inspection& inspection, const QList<QAction*>& actions) : m_inspection(inspection) {
    setAccessibleName("Selected stage");
    QHBoxLayout* heading = row({}, 0);
    heading->addWidget(m_title, 1);
    for (QAction* action : actions) {
        auto* tool = new QToolButton;
        tool->setDefaultAction(action);
        tool->setFocusPolicy(Qt::NoFocus);
        heading->addWidget(tool);
    }
    QVBoxLayout* layout = column(this, 16, 0);
    layout->setContentsMargins(16, 10, 16, 16);
    layout->addLayout(heading);
    layout->addWidget(m_help);
    layout->addSpacing(12);
    layout->addLayout(m_formSlot);
    layout->addSpacing(14);
    layout->addWidget(m_shapes);
    layout->addSpacing(16);
    layout->addWidget(new UnknownSizePane(inspection));
    layout->addStretch(1);
    Document& document = inspection.document();
    connect(&document, &Document::pipelineChanged, this, &StagePane::invalidate);
    connect(&document, &Document::selectionChanged, this, &StagePane::invalidate);
    connect(&inspection, &Inspection::reportChanged, this, &StagePane::invalidate);
    connect(&document, &Document::opened, this, [this] { m_number = -1; });
    connect(&Theme::instance(), &Theme::changed, this, [this] { m_number = -1; });
}

void StagePane::focusForm() {
    refresh();
    if (m_form)
        m_form->setFocus(Qt::TabFocusReason);
    else if (const StageReport* recorded = m_inspection.stage(m_inspection.document().selected()))
        codeWanted(recorded->span);
}

bool StagePane::startsWithNumber() const {
    const Stage* stage = m_inspection.document().stage(m_inspection.document().selected());
    const StageEntry* entry = stage ? findStageEntry(stage->op) : nullptr;
    if (!entry)
        return false;
    const auto first = std::ranges::find_if(
        entry->parameters, [](const ParameterInfo& field) { return field.kind != ParameterInfo::Kind::Input; });
    return first != entry->parameters.end() && first->kind == ParameterInfo::Kind::Integer && first->fallback.empty();
}

void StagePane::keyPressEvent(QKeyEvent* event) {
    event->key() == Qt::Key_Escape ? left() : LazyPane::keyPressEvent(event);
}

void StagePane::refresh() {
    showHeading();
    showForm();
    showShapes();
}

void StagePane::showHeading() {
    const Document& document = m_inspection.document();
    const Stage* stage = document.stage(document.selected());
    const StageReport* report = document.script() ? m_inspection.stage(document.selected()) : nullptr;
    if (!stage && !report) {
        m_title->setText("<b>No stage yet</b>");
        const bool isUnrun = m_inspection.liveNeed() == Inspection::LiveNeed::PyTorch && !m_inspection.live().result();
        m_help->setText(isUnrun                          ? "The stages of a PyTorch script appear after a live run."
                        : m_inspection.report().recorded ? "The live run met no DataLoader."
                        : document.script()
                            ? "This script builds no dataset."
                            : "Add a source, or drop a data file, a script or a pipeline on the window.");
        return;
    }
    const StageEntry* entry = findStageEntry(stage ? stage->op : report->op);
    m_title->setText(QString("<span style=\"font-size:%1px; font-weight:600\">").arg(px(15)) +
                     colouredHtml(QString::number(document.selected()), colours().faint) + "&nbsp; " +
                     (stage ? titleOf(*stage) : qs(report->title)).toHtmlEscaped() + "</span>");
    m_help->setText((entry ? proseHtml(qs(entry->help)) : QString()) +
                    (report && report->span ? " At " + plainHtml(qs(placeWords(report->span))) + "." : QString()));
}

void StagePane::showForm() {
    const Document& document = m_inspection.document();
    const int number = document.selected();
    if (const StageReport* recorded = m_inspection.report().recorded ? m_inspection.stage(number) : nullptr) {
        clear(m_formSlot);
        m_form = nullptr;
        m_number = -1;
        return m_formSlot->addWidget(recordedForm(*recorded, [this](const Span& span) { codeWanted(span); }));
    }
    const QString outline = StageForm::outlineOf(document, number);
    // A field that is being typed in stays, even if its text now suits another kind of field.
    QWidget* focus = QApplication::focusWidget();
    const bool hadFocus = m_form && m_form->isAncestorOf(focus);
    const bool isTyping = hadFocus && (qobject_cast<QLineEdit*>(focus) || qobject_cast<CodeEditor*>(focus)) &&
                          outline.section(' ', -number) == m_outline.section(' ', -number);
    if (number == m_number && (outline == m_outline || isTyping))
        return;
    m_number = number;
    m_outline = outline;
    if (hadFocus)
        setFocus();
    clear(m_formSlot);
    m_form = nullptr;
    if (!document.stage(number))
        return;
    m_form = new StageForm(m_inspection, number, m_showsAll);
    connect(m_form, &StageForm::codeWanted, this, &StagePane::codeWanted);
    m_formSlot->addWidget(m_form);
    QLayout* links = wrappingRow(14);
    m_formSlot->addLayout(links);
    const auto toggle = [this] {
        m_showsAll = !m_showsAll;
        m_number = -1;
        invalidate();
    };
    links->addWidget(button(m_showsAll ? "Fewer parameters" : "All parameters", toggle, "link"));
    const auto showFunction = [this, &document, number] {
        if (document.stage(number))
            codeWanted(functionOf(document.listed(), number));
    };
    if (functionOf(document.listed(), number))
        links->addWidget(button("Show its function", showFunction, "link"));
}

void StagePane::showShapes() {
    const DatasetSpec* type = m_inspection.typeOf(m_inspection.document().selected());
    m_shapes->setVisible(type != nullptr);
    if (!type)
        return;
    const std::vector<std::string> names = type->element.displayNames();
    constexpr int mostRows = 30;
    QString rows;
    for (int i = 0; i < std::min<int>(std::ssize(names), mostRows); ++i) {
        const TensorSpec& component = type->element.components[i];
        rows += "<tr><td style=\"padding:3px 10px 0 0\">" + (names[i].empty() ? "" : codeHtml(qs(names[i]).left(24))) +
                "<td style=\"padding-top:3px\">" + mutedHtml(codeHtml(dtypeText(component) + " ")) +
                shapeHtml(component.shape);
    }
    m_shapes->setText("<b>Shapes</b> " +
                      mutedHtml(m_inspection.report().recorded ? "in the live run" : "before running") +
                      "<table cellspacing=0 style=\"margin-top:4px\">" + rows + "</table>");
}

} // namespace shapescope::ui
