#include "ui/look/images.h"
#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/audit/audit_parts.h"

#include <QFontMetrics>
#include <QScrollArea>
#include <QScrollBar>
#include <QTimer>

namespace shapescope::ui {
namespace {

constexpr std::size_t auditRecordsShown = 200;
constexpr std::size_t auditMembersShown = 12;

/// A button that is as wide as its row, with a title that wraps.
class SectionHeading : public QToolButton {
public:
    SectionHeading(const QString& title, const QIcon& mark) {
        setCheckable(true);
        setAccessibleName(title);
        setCursor(Qt::PointingHandCursor);
        QSizePolicy policy(QSizePolicy::Expanding, QSizePolicy::Preferred);
        policy.setHeightForWidth(true);
        setSizePolicy(policy);
        QLabel* arrow = iconLabel(ui::icon("next", &Colours::muted));
        QHBoxLayout* line = row({iconLabel(mark)});
        line->addWidget(label(title), 1);
        line->addWidget(arrow);
        line->setContentsMargins(6, 5, 6, 5);
        setLayout(line);
        connect(this, &QToolButton::toggled, arrow, [arrow](bool isOpen) {
            arrow->setPixmap(ui::icon(isOpen ? "down" : "next", &Colours::muted).pixmap(px(17)));
        });
    }

    QSize sizeHint() const override { return layout()->sizeHint(); }
    QSize minimumSizeHint() const override { return layout()->minimumSize(); }
};

QString auditRecordHtml(const Audit& audit, const ListedRecord& member, const QString& name, bool isLink) {
    const AuditRecord& record = audit.records[member.record];
    QStringList facts;
    for (const std::string& fact : {audit.splits.size() > 1 ? audit.splits[record.split].name : "", record.label})
        if (!fact.empty())
            facts << plainHtml(qs(fact));
    const QString place = isLink ? QString("<a href=\"open\" style=\"color:%1; text-decoration:none\">%2</a>")
                                       .arg(colours().accent.name(), plainHtml(name))
                                 : plainHtml(name);
    QStringList lines{place};
    if (!facts.empty())
        lines << mutedHtml(facts.join(" · "));
    if (!record.picture)
        lines = {lines.join("&nbsp; ")};
    if (!member.note.empty())
        lines << mutedHtml(plainHtml(qs(member.note)));
    if (!record.values.empty())
        lines << codeHtml(qs(record.values));
    return lines.join("<br>");
}

QWidget* auditRecordCard(const Audit& audit, const ListedRecord& member, const std::function<void(std::size_t)>& open) {
    const AuditRecord& record = audit.records[member.record];
    const int width = px(112);
    const QString full = qs(record.text());
    const QString brief =
        record.place.unit == RecordPlace::Unit::File ? full.section('/', -1) : full.section(" of ", 0, 0);
    auto* card = new QWidget;
    card->setAccessibleName(full);
    card->setToolTip(plainHtml(full));
    QVBoxLayout* layout = column(card, 0, 4);
    QLabel* text = richLabel(auditRecordHtml(
        audit, member, record.picture ? QFontMetrics(textFont(12)).elidedText(brief, Qt::ElideMiddle, width) : full,
        open && record.example));
    QObject::connect(text, &QLabel::linkActivated, text, [open, position = member.record] { open(position); });
    if (record.picture) {
        auto* picture = new QLabel;
        picture->setPixmap(squarePixmap(toQImage(record.picture), px(80)));
        layout->addWidget(picture);
        text->setText("<span style=\"font-size:" + QString::number(px(12)) + "px\">" + text->text() + "</span>");
        text->setAlignment(Qt::AlignTop);
        card->setFixedSize(width, px(80) + 4 + px(16) * 3);
    }
    layout->addWidget(text, 1);
    return card;
}

} // namespace

QWidget* foldingSection(const QString& title, const QIcon& mark, bool isOpen, std::function<QWidget*()> build,
                        std::function<void(bool)> toggled) {
    auto* section = new QWidget;
    QVBoxLayout* layout = column(section, 0, 0);
    auto* heading = new SectionHeading(title, mark);
    layout->addWidget(heading);
    QObject::connect(heading, &QToolButton::toggled, section,
                     [layout, build = std::move(build), toggled = std::move(toggled)](bool opens) {
                         if (layout->count() == 1) {
                             QWidget* part = build();
                             part->setContentsMargins(px(32), 8, 6, 12);
                             layout->addWidget(part);
                         }
                         layout->itemAt(1)->widget()->setVisible(opens);
                         toggled(opens);
                     });
    heading->setChecked(isOpen);
    // In a low pane, what has opened would lie out of sight. It has its size once the layouts have run.
    QObject::connect(heading, &QToolButton::clicked, section, [section](bool opens) {
        for (QWidget* above = section; opens && above; above = above->parentWidget()) {
            if (auto* area = qobject_cast<QScrollArea*>(above)) {
                QTimer::singleShot(30, section, [area, section] {
                    const int bottom = section->geometry().bottom() - area->viewport()->height();
                    QScrollBar& bar = *area->verticalScrollBar();
                    bar.setValue(std::max(bar.value(), std::min(section->y(), bottom)));
                });
                break;
            }
        }
    });
    return section;
}

QWidget* recordsPart(const Audit& audit, const AuditFinding& finding, const std::function<void(std::size_t)>& open) {
    auto* part = new QWidget;
    QVBoxLayout* layout = column(part, 0, 8);
    // Single pictures and pairs fill rows. Anything larger has a row of its own.
    QLayout* small = wrappingRow(8);
    layout->addLayout(small);
    std::size_t groups = 0;
    for (std::size_t shown = 0; groups < finding.groups.size() && shown < auditRecordsShown; ++groups) {
        const std::vector<ListedRecord>& members = finding.groups[groups].members;
        const bool hasPictures = static_cast<bool>(audit.records[members[0].record].picture);
        const bool isSmall = hasPictures && members.size() <= 2;
        QFrame* box = frame("box");
        QVBoxLayout* inner = column(box, 8, 6);
        QLayout* cards = isSmall ? row() : hasPictures ? wrappingRow(8) : inner;
        if (cards != inner)
            inner->addLayout(cards);
        for (std::size_t i = 0; i < std::min(members.size(), auditMembersShown); ++i, ++shown)
            cards->addWidget(auditRecordCard(audit, members[i], open));
        if (members.size() > auditMembersShown)
            inner->addWidget(label("And " + number(Index(members.size() - auditMembersShown)) + " more.", "muted"));
        (isSmall ? small : layout)->addWidget(box);
    }
    if (groups < finding.groups.size())
        layout->addWidget(label(
            "And " + number(Index(finding.groups.size() - groups)) + " more. The CSV export lists all.", "muted"));
    return part;
}

} // namespace shapescope::ui
