#include "ui/window/panes/problems_pane.h"

#include "ui/document/commands.h"
#include "ui/look/text.h"
#include "ui/look/tone.h"
#include "ui/views/common/model_text.h"

#include <QEvent>
#include <QScrollArea>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr int mostListed = 30;
constexpr int mostPinned = 2;

/// The line that the span starts on, with the span marked.
QString quotedHtml(const Span& span, const QColor& colour) {
    constexpr int context = 60;
    const std::string_view line = span.source->lineText(span.begin);
    const std::size_t begin = std::min<std::size_t>(span.begin - span.source->lineStart(span.begin), line.size());
    const std::size_t end = std::min<std::size_t>(begin + (span.end - span.begin), line.size());
    QString before = qs(line.substr(0, begin));
    while (before.startsWith(' ') || before.startsWith('\t'))
        before.remove(0, 1);
    const QString after = qs(line.substr(end));
    return codeHtml(before.size() > context ? "…" + before.right(context) : before) + "<u>" +
           colouredHtml(codeHtml(qs(line.substr(begin, end - begin)).left(200)), colour) + "</u>" +
           codeHtml(after.size() > context ? after.left(context) + "…" : after);
}

bool isInPage(const Span& span) {
    const SourcePlace::Kind kind = span ? span.source->place().kind : SourcePlace::Kind::Argument;
    return kind == SourcePlace::Kind::Script || kind == SourcePlace::Kind::Definitions;
}

/// A stage of a pipeline has its op as its text, which nobody wrote as Python.
bool isWritten(const Span& span) {
    return span && (span.source->place().kind != SourcePlace::Kind::Argument || !span.source->place().key.empty());
}

QString sentenceHtml(const std::string& text) {
    return proseHtml(qs(text)) + (text.ends_with('.') || text.ends_with('?') ? "" : ".");
}

QHBoxLayout* iconRow(const Tone& tone, QWidget* text) {
    QHBoxLayout* line = row();
    line->addWidget(iconLabel(icon(tone.icon, tone.colour)), 0, Qt::AlignTop);
    line->addWidget(text, 1);
    return line;
}

} // namespace

ProblemsPane::ProblemsPane(Inspection& inspection) : m_inspection(inspection), m_list(column(m_content, 16, 7)) {
    setObjectName("problems");
    setAccessibleName("Problems");
    m_list->setContentsMargins(16, 11, 16, 11);
    QVBoxLayout* outer = column(this, 0, 0);
    outer->addWidget(scrolling(m_content), 1);
    outer->addLayout(m_pinned);
    const auto restart = [this] {
        m_chosen.reset();
        invalidate();
    };
    connect(&inspection.document(), &Document::selectionChanged, this, restart);
    connect(&inspection.document(), &Document::subjectChanged, this, restart);
    connect(&inspection, &Inspection::reportChanged, this, &ProblemsPane::invalidate);
}

void ProblemsPane::setSelectedPart(const ModelPart& part) {
    if (std::exchange(m_part, part) == part)
        return;
    m_chosen.reset();
    invalidate();
}

QString ProblemsPane::cardName(const Place& place, const ModelPart& part) const {
    return part                              ? partName(m_inspection.report(), part)
           : m_inspection.stage(place.stage) ? QString("stage %1").arg(place.stage)
                                             : QString();
}

bool ProblemsPane::isSelected(const Place& place, const ModelPart& part) const {
    return part || m_part ? part == m_part : place.stage == m_inspection.document().selected();
}

void ProblemsPane::select(const Place& place, const ModelPart& part) {
    part ? partWanted(part) : stageWanted(place.stage);
}

int ProblemsPane::openIndex() const {
    const std::vector<Diagnostic>& all = m_inspection.report().diagnostics;
    const auto likeliest = std::ranges::min_element(all, {}, [&](const Diagnostic& diagnostic) {
        const bool isHere = isSelected(diagnostic.place, diagnostic.part) ||
                            (diagnostic.cause && isSelected(diagnostic.cause->place, diagnostic.cause->part));
        // A script opens on the last stage before its model, whose error is then what matters.
        const bool isAhead = !m_part && diagnostic.part && diagnostic.severity == Severity::Error &&
                             m_inspection.document().selected() == m_inspection.report().output;
        return std::tuple(diagnostic.severity == Severity::Note, !isHere && !isAhead, diagnostic.severity);
    });
    if (m_chosen && *m_chosen < std::ssize(all))
        return *m_chosen;
    return likeliest == all.end() || likeliest->severity == Severity::Note ? -1
                                                                           : static_cast<int>(likeliest - all.begin());
}

void ProblemsPane::refresh() {
    if (m_inspection.depth() < Inspection::Depth::Checked)
        return;
    clear(m_list);
    clear(m_pinned);
    const std::vector<Diagnostic>& all = m_inspection.report().diagnostics;
    const int open = openIndex();
    const bool isClear = m_inspection.report().count(Severity::Note) == std::ssize(all);
    if (isClear)
        addAllClear();
    if (open >= 0) {
        addHeadline(*m_list, all[open], open, true);
        addDetails(all[open]);
    }
    for (int i = 0; i < std::min<int>(std::ssize(all), mostListed); ++i) {
        const bool isPinned = all[i].severity <= Severity::Warning && m_pinned->count() < mostPinned;
        if (i != open)
            addHeadline(isPinned ? *m_pinned : *m_list, all[i], i, false);
    }
    m_pinned->setContentsMargins(m_pinned->count() == 0 ? QMargins() : QMargins(16, 6, 16, 9));
    if (all.size() > mostListed)
        m_list->addWidget(label("and " + number(std::ssize(all) - mostListed) + " more", "muted"));
    if (const Coverage& coverage = m_inspection.report().coverage; !isClear && !coverage.isComplete())
        m_list->addLayout(iconRow(toneOf(Severity::Unsupported), richLabel(sentenceHtml(coverage.text()), "muted")));
    m_list->addStretch();
    QMetaObject::invokeMethod(this, &ProblemsPane::fit, Qt::QueuedConnection);
}

void ProblemsPane::addAllClear() {
    const Report& report = m_inspection.report();
    if (report.stages.empty() && report.tensors.empty() && report.models.empty() && report.coverage.isComplete())
        return m_list->addLayout(iconRow({}, label("Problems and their fixes will appear here.", "muted")));
    const char* where = !report.elements || m_inspection.depth() == Inspection::Depth::Checked ? "in the shapes"
                        : report.evidence.complete                                             ? "in any element"
                                                                                               : "in a sample";
    QString html = QString("No problems found ") + where + ".";
    if (QString covered = qs(report.coverage.text()); !covered.isEmpty()) {
        covered[0] = covered[0].toUpper();
        html += " " + proseHtml(covered) + ".";
    }
    const bool isComplete = report.coverage.isComplete();
    QLabel* line = richLabel(html, "muted");
    line->setAccessibleName(isComplete ? "All clear" : "Partly checked");
    m_list->addLayout(iconRow(isComplete ? fineTone : toneOf(Severity::Unsupported), line));
}

void ProblemsPane::addHeadline(QVBoxLayout& list, const Diagnostic& diagnostic, int index, bool isOpen) {
    const Tone tone = toneOf(diagnostic.severity);
    const QString message = proseHtml(qs(diagnostic.message));
    const QString card = cardName(diagnostic.place, diagnostic.part);
    const QString where = !card.isEmpty()             ? card.toHtmlEscaped()
                          : diagnostic.place.line > 0 ? QString("line %1").arg(diagnostic.place.line)
                                                      : QString();
    const QString small = QString(" &nbsp;<span style=\"font-size:%1px; white-space:nowrap\">%2</span>")
                              .arg(px(11))
                              .arg(mutedHtml(where));
    const QString link = "<a href=\"open\" style=\"text-decoration:none; color:" + colours().text.name() + "\">";
    QLabel* headline = richLabel(
        (isOpen ? "<b>" + colouredHtml(message, colours().*tone.colour) + "</b>" : link + message + "</a>") + small);
    if (!isOpen) {
        headline->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
        connect(headline, &QLabel::linkActivated, this,
                [this, index, place = diagnostic.place, part = diagnostic.part] {
                    select(place, part);
                    m_chosen = index;
                    invalidate();
                });
    }
    list.addLayout(iconRow(tone, headline));
}

void ProblemsPane::addDetails(const Diagnostic& diagnostic) {
    QVBoxLayout* details = column(nullptr, 0, 6);
    details->setContentsMargins(px(18) + 8, 0, 0, 2);
    m_list->addLayout(details);
    QStringList lines;
    if (const Span span = diagnostic.underlined; isWritten(span))
        lines << quotedHtml(span, colours().*toneOf(diagnostic.severity).colour);
    QStringList operands;
    for (const NamedOperand& operand : diagnostic.operands)
        operands << (operand.name.starts_with("the ") ? plainHtml : codeHtml)(qs(operand.name)) + " is " +
                        proseHtml(qs(operand.description));
    if (!operands.isEmpty())
        lines << operands.join("; ");
    if (const std::optional<Cause>& cause = diagnostic.cause) {
        lines << "<b>" + colouredHtml("Cause: ", colours().warning) + "</b>" + sentenceHtml(cause->message);
        if (isInPage(cause->place.span) && cause->place.line != diagnostic.place.line)
            lines << quotedHtml(cause->place.span, colours().warning);
    }
    if (!diagnostic.help.empty())
        lines << mutedHtml(sentenceHtml(diagnostic.help));
    for (const QString& line : lines)
        details->addWidget(richLabel(line));

    for (const Fix& fix : diagnostic.fixes) {
        QPushButton* apply = button(
            proseText(fix.title), [this, fix] { applyFix(m_inspection, fix); },
            &fix == &diagnostic.fixes.front() ? "primary" : nullptr);
        apply->setAccessibleDescription(qs(fix.effect));
        apply->setToolTip(proseHtml(qs(fix.title)));
        apply->setMinimumWidth(1);
        QHBoxLayout* line = row({apply}, 10);
        details->addLayout(line);
        // A long title leaves no room for the effect beside it.
        const bool isLong = apply->sizeHint().width() > width() - px(250);
        if (isLong || fix.effect.empty())
            line->addStretch(1);
        if (!fix.effect.empty())
            (isLong ? static_cast<QBoxLayout*>(details) : line)
                ->addWidget(richLabel(proseHtml(qs(fix.effect)), "muted"), isLong ? 0 : 1);
    }
    QLayout* links = wrappingRow(16);
    details->addLayout(links);
    if (m_inspection.withholdsFixes(openIndex())) {
        using enum Inspection::Help;
        const auto* lesson = std::get_if<Pipeline>(&m_inspection.inspected().subject());
        const bool hintIsDue =
            m_inspection.help() == Hidden && lesson && lesson->lesson && !lesson->lesson->hint.empty();
        links->addWidget(button(
            hintIsDue ? "Show the hint" : "Show the fixes",
            [this, hintIsDue] { m_inspection.setHelp(hintIsDue ? Hinted : Shown); }, "link"));
    }
    addLinks(diagnostic, *links);
    QLabel* code = richLabel(plainHtml(qs(diagnostic.code.name)), "muted");
    code->setWordWrap(false);
    links->addWidget(code);
}

void ProblemsPane::addLinks(const Diagnostic& diagnostic, QLayout& links) {
    const auto add = [&](const QString& title, std::function<void()> action) {
        links.addWidget(button(title, std::move(action), "link"));
    };
    Document& document = m_inspection.document();
    add("Explain", [this, code = qs(diagnostic.code.name)] { explanationWanted(code); });
    if (diagnostic.hasRecords())
        add("Show the records", [this] { recordsWanted(); });
    const Place& place = diagnostic.cause ? diagnostic.cause->place : diagnostic.place;
    if (isInPage(place.span))
        add("Show the line",
            [this, line = place.span.line() - place.span.source->place().firstLine + 1] { lineWanted(line); });
    QStringList offered{QString()};
    const auto offerCard = [&](const Place& where, const ModelPart& part) {
        if (const QString name = cardName(where, part); !offered.contains(name) && !isSelected(where, part)) {
            offered << name;
            add("Go to " + name, [this, where, part] { select(where, part); });
        }
    };
    if (diagnostic.part || !diagnostic.cause)
        offerCard(diagnostic.place, diagnostic.part);
    if (diagnostic.cause)
        offerCard(diagnostic.cause->place, diagnostic.cause->part);
    if (diagnostic.severity == Severity::Warning && diagnostic.place.stage > 0 && document.whyNoPipeline().isEmpty())
        add("Silence this warning", [this, stage = diagnostic.place.stage, code = diagnostic.code] {
            silenceWarning(m_inspection, stage, code.name);
        });
}

bool ProblemsPane::event(QEvent* event) {
    if (event->type() == QEvent::Resize || event->type() == QEvent::Move)
        QMetaObject::invokeMethod(this, &ProblemsPane::fit, Qt::QueuedConnection);
    return LazyPane::event(event);
}

void ProblemsPane::fit() {
    m_list->invalidate();
    m_pinned->invalidate();
    const int room = parentWidget()->height();
    const int listed = std::min(std::max(m_list->totalHeightForWidth(width()) + 2, px(40)), room * 2 / 5);
    const int pinned = m_pinned->count() == 0 ? 0 : m_pinned->totalHeightForWidth(width());
    setFixedHeight(std::min(listed + pinned, room / 2));
}

} // namespace shapescope::ui
