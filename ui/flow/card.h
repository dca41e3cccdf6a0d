#pragma once

#include "ui/document/inspection.h"
#include "ui/look/tone.h"

namespace shapescope::ui {

/// All that the flow says about one stage and the connection below it.
struct Card {
    struct Mark {
        Tone tone;
        QString text;
    };
    struct Component {
        QString name;
        QString dtype;
        ShapeSpec shape;
    };

    int number = 0;
    QString title;
    /// "10,000 → 79 batches"
    QString count;
    /// Where that figure comes from.
    QString countSource;
    QString code;
    /// The names of the labels that the code compares with.
    QString classes;
    QString note;
    /// The gravest first.
    std::vector<Mark> marks;
    /// The stages that cause its errors and warnings.
    std::vector<int> causes;
    /// The best repair for its first problem.
    std::optional<Fix> fix;
    std::vector<int> inputs;
    std::vector<Component> components;
    bool isBypassed = false;
    bool isReached = true;
    /// The figures and shapes are those from before the last edit.
    bool isStale = false;

    /// All of it as plain lines, for a screen reader.
    QString spoken() const;
};

std::vector<Card> cardsOf(const Inspection& inspection);

} // namespace shapescope::ui
