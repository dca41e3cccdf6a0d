#include "ui/window/panes/problems_pane.h"

#include "core/base/cells.h"
#include "ui/document/commands.h"
#include "ui/editor/diff_text.h"
#include "ui/look/text.h"
#include "ui/look/tone.h"
#include "ui/views/common/model_text.h"
#include "ui/window/panes/fix_button.h"

#include <QEvent>
#include <QRegularExpression>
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
    return kind != SourcePlace::Kind::Argument && kind != SourcePlace::Kind::Binding;
}

/// A stage of a pipeline has its op as its text, which nobody wrote as Python.
bool isWritten(const Span& span) {
    return span && (span.source->place().kind != SourcePlace::Kind::Argument || !span.source->place().key.empty());
}

/// A live run, or one with other options, may get past it.
bool needsLiveOptions(const Inspection& inspection, const Diagnostic& diagnostic) {
    return inspection.liveNeed() != Inspection::LiveNeed::None &&
           (diagnostic.severity == Severity::Unsupported || diagnostic.code == code::FileMissing ||
            diagnostic.code == code::LimitExceeded);
}

QString sentenceHtml(const std::string& text) {
    return proseHtml(qs(text)) + (text.ends_with('.') || text.ends_with('?') ? "" : ".");
}

/// A label cannot break a word, such as the bytes of a file.
QString withShortWords(QString text) {
    static const QRegularExpression longWord(R"((\S{40})\S{2,})");
    return text.replace(longWord, "\\1…");
}

/// Empty unless each element that failed is one record.
QString recordsHtml(const Diagnostic& diagnostic) {
    QStringList names;
    for (const Witness& witness : diagnostic.witnesses) {
        if (witness.records.size() != 1)
            return {};
        names << plainHtml(qs(witness.records.front().text()));
    }
    const Index others = diagnostic.badCount - names.size();
    return names.isEmpty() ? QString()
                           : "In " + names.join(" and ") + (others > 0 ? ", and " + number(others) + " more." : ".");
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

const Fix* ProblemsPane::firstFix() const {
    const std::vector<Diagnostic>& all = m_inspection.report().diagnostics;
    if (m_inspection.depth() < Inspection::Depth::Checked)
        return nullptr;
    if (const int open = openIndex(); open >= 0 && !all[open].fixes.empty())
        return &all[open].fixes.front();
    const auto found =
        std::ranges::find_if(all, [](const Diagnostic& diagnostic) { return !diagnostic.fixes.empty(); });
    return found == all.end() ? nullptr : &found->fixes.front();
}

void ProblemsPane::focusFirst() {
    const QList<QPushButton*> buttons = m_content->findChildren<QPushButton*>();
    if (const auto first = std::ranges::find_if(buttons, &QWidget::isVisible); first != buttons.end())
        (*first)->setFocus(Qt::ShortcutFocusReason);
}

void ProblemsPane::refresh() {
    if (m_inspection.depth() < Inspection::Depth::Checked && !m_inspection.isOutdated())
        return;
    clear(m_list);
    clear(m_pinned);
    m_essential = nullptr;
    m_diffs.clear();
    m_isTight = isTight();
    const std::vector<Diagnostic>& all = m_inspection.report().diagnostics;
    const int open = openIndex();
    const bool isClear = m_inspection.report().count(Severity::Note) == std::ssize(all);
    if (m_inspection.isOutdated())
        m_list->addLayout(iconRow(
            toneOf(Severity::Unsupported),
            label(isClear ? "The code has not been run as it is now." : "From before the last edit:", "muted")));
    else if (isClear)
        addAllClear();
    if (open >= 0) {
        addHeadline(*m_list, all[open], open, true);
        addDetails(all[open]);
    }
    for (int i = 0; i < std::min<int>(std::ssize(all), mostListed); ++i) {
        const bool isPinned = all[i].severity <= Severity::Warning && m_pinned->count() < (room() < px(260) ? 0
                                                                                           : m_isTight      ? 1
                                                                                                       : mostPinned);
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
    QStringList places;
    if (!card.isEmpty())
        places << card;
    if (m_inspection.inspected().script() && diagnostic.place.span)
        places << qs(placeWords(diagnostic.place.span));
    else if (places.isEmpty() && diagnostic.place.line > 0)
        places << QString("line %1").arg(diagnostic.place.line);
    const QString where = places.join(", ").toHtmlEscaped();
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
                        proseHtml(withShortWords(qs(operand.description)));
    if (const QString records = recordsHtml(diagnostic); !records.isEmpty())
        lines << records;
    if (!operands.isEmpty())
        lines << operands.join("; ");
    qsizetype causeLine = -1;
    if (const std::optional<Cause>& cause = diagnostic.cause) {
        causeLine = lines.size();
        lines << "<b>" + colouredHtml("Cause: ", colours().warning) + "</b>" + sentenceHtml(cause->message);
        if (isInPage(cause->place.span) && cause->place.line != diagnostic.place.line &&
            cause->place.span != diagnostic.underlined)
            lines << quotedHtml(cause->place.span, colours().warning);
    }
    if (!diagnostic.help.empty())
        lines << mutedHtml(sentenceHtml(diagnostic.help));
    const auto addLines = [&](bool beforeFixes) {
        for (qsizetype i = 0; i < lines.size(); ++i)
            if ((!m_isTight || diagnostic.fixes.empty() || i == causeLine) == beforeFixes)
                details->addWidget(richLabel(lines[i]));
    };
    addLines(true);
    for (const Fix& fix : diagnostic.fixes)
        addFix(fix, &fix == &diagnostic.fixes.front(), *details);
    addLines(false);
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

void ProblemsPane::addFix(const Fix& fix, bool isBest, QVBoxLayout& details) {
    auto* apply = new FixButton(proseText(fix.title), isBest);
    connect(apply, &QPushButton::clicked, this, [this, fix] { applyFix(m_inspection, fix); });
    apply->setAccessibleDescription(qs(fix.effect));
    QHBoxLayout* line = row({apply}, 10);
    details.addLayout(line);
    // A long title leaves no room for the effect beside it.
    const bool isEffectBeside = !fix.effect.empty() && apply->sizeHint().width() <= width() - px(300);
    isEffectBeside ? line->addWidget(richLabel(proseHtml(qs(fix.effect)), "muted"), 1) : line->addStretch(1);
    QWidget* last = apply;
    if (const QString diff = fixDiffHtml(m_inspection.inspected().subject(), fix.result); !diff.isEmpty()) {
        QLabel* lines = richLabel(diff);
        // It has marks at which its lines may break, which would spoil code that is copied.
        lines->setTextInteractionFlags(Qt::NoTextInteraction);
        last = lines;
        last->setAccessibleName("What " + proseText(fix.title) + " changes");
        details.addWidget(last);
        m_diffs[apply] = last;
        apply->installEventFilter(this);
    }
    if (!fix.effect.empty() && !isEffectBeside)
        details.addWidget(richLabel(proseHtml(qs(fix.effect)), "muted"));
    if (isBest)
        m_essential = last;
}

void ProblemsPane::addLinks(const Diagnostic& diagnostic, QLayout& links) {
    const auto add = [&](const QString& title, std::function<void()> action) {
        links.addWidget(button(title, std::move(action), "link"));
    };
    add("Explain", [this, code = qs(diagnostic.code.name)] { explanationWanted(code); });
    if (diagnostic.hasRecords())
        add("Show the records", [this] { recordsWanted(); });
    const Place& place = diagnostic.cause ? diagnostic.cause->place : diagnostic.place;
    if (isInPage(place.span))
        add("Show the line", [this, span = place.span] { codeWanted(span); });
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
    if (needsLiveOptions(m_inspection, diagnostic))
        add(m_inspection.live().result() ? "Options of the live run…" : "Run it live…",
            [this] { liveOptionsWanted(); });
    if (diagnostic.severity == Severity::Warning && m_inspection.document().stage(diagnostic.place.stage))
        add("Silence this warning", [this, stage = diagnostic.place.stage, code = diagnostic.code] {
            silenceWarning(m_inspection, stage, code.name);
        });
}

bool ProblemsPane::event(QEvent* event) {
    if (event->type() == QEvent::Resize || event->type() == QEvent::Move)
        QMetaObject::invokeMethod(this, &ProblemsPane::fit, Qt::QueuedConnection);
    return LazyPane::event(event);
}

/// The keyboard brings a fix's diff into view with its button.
bool ProblemsPane::eventFilter(QObject* watched, QEvent* event) {
    const auto diff = m_diffs.find(watched);
    if (event->type() == QEvent::FocusIn && diff != m_diffs.end() &&
        static_cast<QFocusEvent*>(event)->reason() != Qt::MouseFocusReason) {
        auto* scroller = findChild<QScrollArea*>();
        scroller->ensureVisible(0, diff->second->geometry().bottom(), 0, 4);
        scroller->ensureVisible(0, static_cast<QWidget*>(watched)->y(), 0, 4);
    }
    return LazyPane::eventFilter(watched, event);
}

int ProblemsPane::room() const {
    const int whole = parentWidget()->height();
    return std::min(whole * 58 / 100, whole - parentWidget()->layout()->itemAt(0)->minimumSize().height());
}

bool ProblemsPane::isTight() const {
    return room() < px(m_inspection.inspected().script() ? 440 : 290);
}

void ProblemsPane::fit() {
    if (m_isTight != isTight())
        invalidate();
    m_list->invalidate();
    m_pinned->invalidate();
    m_list->activate();
    const int pinned = m_pinned->count() == 0 ? 0 : m_pinned->totalHeightForWidth(width());
    const int whole = std::max(m_list->totalHeightForWidth(width()) + 2, px(40));
    const int essential = m_essential ? m_essential->geometry().bottom() + 7 : 0;
    int listed = std::min({whole, std::max(parentWidget()->height() * 2 / 5, essential), room() - pinned});
    // The edge cuts no button in two.
    for (const QPushButton* each : m_content->findChildren<QPushButton*>())
        if (const QRect area = each->geometry();
            !each->isHidden() && area.top() < listed && listed <= area.bottom() + 1)
            listed = area.bottom() + 7 <= room() - pinned ? std::min(area.bottom() + 7, whole) : area.top();
    setFixedHeight(std::max(listed, px(40)) + pinned);
}

} // namespace shapescope::ui
