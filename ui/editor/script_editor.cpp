#include "ui/editor/script_editor.h"

#include "ui/editor/line_notes.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QPainter>
#include <QRegularExpression>

#include <algorithm>

namespace shapescope::ui {
namespace {

void addLayerCode(const LayerReport& owner, int model, std::vector<CardCode>& cards) {
    for (const LayerReport& layer : owner.layers) {
        if (layer.isWritten)
            cards.push_back({0, {model, layer.number}, layer.span});
        addLayerCode(layer, model, cards);
    }
}

/// The calls of the stages with the functions and constants that they name, and the parts of the models.
std::vector<CardCode> cardCodeIn(const OpenFile& file, const SourcePlace& text) {
    std::vector<CardCode> cards;
    const Report& report = file.outline();
    for (const StageReport& stage : report.stages) {
        cards.push_back({stage.number, {}, codeOfCard(report, stage.number, {})});
        for (const Setting& argument : stage.arguments)
            if (const auto named = file.definitionAt(
                    {.kind = SourcePlace::Kind::Argument, .stage = stage.number - 1, .key = argument.name}))
                cards.push_back({stage.number, {}, named->span});
    }
    for (const ModelReport& model : report.models) {
        cards.push_back({0, {model.number}, model.span});
        addLayerCode(model, model.number, cards);
        for (int loss = 0; loss < std::ssize(model.losses); ++loss)
            cards.push_back({0, {model.number, 0, loss}, model.losses[loss].span});
    }
    std::erase_if(cards,
                  [&](const CardCode& card) { return !card.span || !card.span.source->place().isSameText(text); });
    return cards;
}

} // namespace

Span codeOfCard(const Report& report, int stage, const ModelPart& part) {
    if (const StageReport* found = part ? nullptr : report.stage(stage))
        return found->span;
    const ModelReport* model = report.model(part.model);
    if (!model)
        return {};
    if (part.loss >= 0)
        return part.loss < std::ssize(model->losses) ? model->losses[part.loss].span : Span();
    const LayerReport* layer = part.layer != 0 ? model->find(part.layer) : nullptr;
    return layer && layer->span ? layer->span : model->span;
}

ScriptEditor::ScriptEditor(Inspection& inspection, SourcePlace place, const QString& name)
    : LiveEditor(inspection, std::move(place), name, Form::Page) {
    connect(this, &CodeEditor::codeChanged, this, &ScriptEditor::readCells);
    connect(&inspection, &Inspection::reportChanged, this, &ScriptEditor::survey);
    connect(this, &CodeEditor::cursorPositionChanged, this, [this] {
        m_isCaretAhead = hasFocus();
        followCaret();
    });
    connect(&inspection.document(), &Document::opened, this, [this] {
        m_shapes.clear();
        m_band = {};
        m_isCaretAhead = false;
        showShapes();
        readCells();
        const QSignalBlocker quiet(this);
        moveCursor(QTextCursor::Start);
    });
    connect(&inspection.document(), &Document::subjectChanged, this, [this] { m_surveying.cancel(); });
    readCells();
    survey();
}

void ScriptEditor::readCells() {
    const Script* script = inspection().document().script();
    const bool isNotebook = place().kind == SourcePlace::Kind::Script && script && script->notebook;
    m_cells = isNotebook ? cellLines(code().toStdString()) : std::vector<CellLine>();
}

void ScriptEditor::survey() {
    const OpenFile& file = inspection().inspected();
    if (inspection().depth() == Inspection::Depth::Stale || !file.script() || file.revision() == m_surveyed ||
        m_surveying.isRunning())
        return;
    m_surveying.start([this, file, text = place()](const Job::Context& job) {
        job.deliver([this, revision = file.revision(), shapes = file.lineShapes(text), cards = cardCodeIn(file, text)] {
            m_surveyed = revision;
            m_shapes = shapes;
            m_cards = cards;
            readCells();
            showShapes();
            followCaret();
        });
    });
}

void ScriptEditor::setShapesShown(bool areShown) {
    if (std::exchange(m_showsShapes, areShown) != areShown)
        showShapes();
}

void ScriptEditor::showShapes() {
    std::map<int, QString> notes;
    for (const LineShape& shape : m_shapes)
        notes[shape.line] = m_showsShapes ? qs(shape.text) : QString();
    for (QTextBlock line = document()->begin(); line.isValid(); line = line.next()) {
        const auto note = notes.find(line.blockNumber() + 1);
        setNoteOf(line, note == notes.end() ? QString() : note->second);
    }
    auto* layout = static_cast<NotedLayout*>(document()->documentLayout());
    layout->documentSizeChanged(layout->documentSize());
    layout->requestUpdate();
}

void ScriptEditor::followCaret() {
    if (m_surveyed != inspection().document().contents().revision() || !std::exchange(m_isCaretAhead, false) ||
        m_cards.empty() || !hasFocus())
        return;
    const Source& source = *m_cards.front().span.source;
    const auto typed = static_cast<std::uint32_t>(code().left(textCursor().position()).toUtf8().size());
    const std::uint32_t caret = sourceOffset(source.text(), typed);
    const int line = source.lineOf(caret);
    const CardCode* best = nullptr;
    // What starts on the caret's line comes before what only surrounds it, then the nearest, then the innermost.
    const auto rank = [&](const CardCode& card) {
        const std::uint32_t distance = std::max(card.span.begin, caret) - std::min(card.span.end, caret);
        return std::tuple(card.span.line() != line, distance, card.span.end - card.span.begin,
                          !card.isOfSameCard(m_selected));
    };
    for (const CardCode& card : m_cards)
        if (card.span.line() <= line && line <= source.lineOf(card.span.end) && (!best || rank(card) < rank(*best)))
            best = &card;
    if (best && !best->isOfSameCard(m_selected))
        cardReached(best->stage, best->part);
}

void ScriptEditor::setSelectedCard(const CardCode& card) {
    m_selected = card;
    m_band = selectionOf(card.span);
    viewport()->update();
}

void ScriptEditor::showSpan(const Span& span, bool takesCaret) {
    QTextCursor start = selectionOf(span);
    if (start.isNull())
        return;
    start.setPosition(start.selectionStart());
    reveal(start);
    if (takesCaret) {
        const QSignalBlocker quiet(this);
        setTextCursor(start);
    }
}

int ScriptEditor::lineNamed(const QString& name) const {
    if (m_cells.empty())
        return LiveEditor::lineNamed(name);
    static const QRegularExpression numbers(R"(^\D*(?:(\d+)\D+)?(\d+)\s*$)");
    const QRegularExpressionMatch match = numbers.match(name);
    const int here = m_cells[std::min<std::size_t>(textCursor().blockNumber(), m_cells.size() - 1)].cell;
    const CellLine wanted{match.captured(1).isEmpty() ? here : match.captured(1).toInt(), match.captured(2).toInt()};
    const auto found = std::ranges::find(m_cells, wanted);
    return wanted.line == 0 || found == m_cells.end() ? 0 : static_cast<int>(found - m_cells.begin()) + 1;
}

QString ScriptEditor::lineRange() const {
    return m_cells.empty() ? LiveEditor::lineRange() : "Cell and line, as in 2:1";
}

bool ScriptEditor::isFixed(const QTextBlock& line) const {
    return line.blockNumber() < std::ssize(m_cells) && m_cells[line.blockNumber()].line == 0;
}

QString ScriptEditor::numberOf(const QTextBlock& line) const {
    if (m_cells.empty())
        return LiveEditor::numberOf(line);
    const int number = line.blockNumber() < std::ssize(m_cells) ? m_cells[line.blockNumber()].line : 0;
    return number == 0 ? QString() : QString::number(number);
}

void ScriptEditor::paintEvent(QPaintEvent* event) {
    QPainter painter(viewport());
    forVisibleLines([&](const QTextBlock& line, const QRectF& area) {
        const QRectF band(0, area.top(), viewport()->width(), area.height());
        const int from = std::max(m_band.selectionStart() - line.position(), 0);
        const int to = std::min(m_band.selectionEnd() - line.position(), line.length() - 1);
        if (isFixed(line)) {
            painter.fillRect(band, colours().hover);
            painter.fillRect(QRectF(band.topLeft(), QSizeF(band.width(), 1)), colours().rail);
        } else if (m_band.hasSelection() && from <= to) {
            painter.fillRect(band, colours().accentSoft);
            // In a chain, which of the line's calls it is.
            QColor stronger = colours().accent;
            stronger.setAlpha(45);
            for (int row = 0; row < line.layout()->lineCount(); ++row) {
                const QTextLine text = line.layout()->lineAt(row);
                const int begin = std::max(from, text.textStart()),
                          end = std::min(to, text.textStart() + text.textLength());
                if (begin < end)
                    painter.fillRect(QRectF(QPointF(text.cursorToX(begin), text.y()),
                                            QPointF(text.cursorToX(end), text.y() + text.height()))
                                         .translated(area.topLeft()),
                                     stronger);
            }
        }
        paintNoteOf(line, painter, area.topLeft());
    });
    painter.end();
    LiveEditor::paintEvent(event);
}

} // namespace shapescope::ui
