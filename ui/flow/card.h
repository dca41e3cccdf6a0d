#pragma once

#include "ui/document/inspection.h"
#include "ui/look/tone.h"

namespace shapescope::ui {

/// All that the flow says about one stage or one part of a model, and the connection below it.
struct Card {
    enum class Kind { Stage, Model, Layer, Block, Loss };
    enum class Fold { None, Folded, Unfolded };
    struct Mark {
        Tone tone;
        QString text;
    };
    struct Component {
        QString name;
        QString dtype;
        ShapeSpec shape;
    };

    /// Its position in the flow, from 1. The stages come first, so this is a stage's own number.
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
    /// The cards that cause its errors and warnings.
    std::vector<int> causes;
    /// The best repair for its first problem.
    std::optional<Fix> fix;
    std::vector<int> inputs;
    /// Those that leave it. A loss has those that meet in it.
    std::vector<Component> components;
    bool isBypassed = false;
    bool isReached = true;
    /// The figures and shapes are those from before the last edit.
    bool isStale = false;
    /// Of a stage: what models do with its elements, as "training".
    QStringList purposes;

    // Of a part of a model
    Kind kind = Kind::Stage;
    ModelPart part;
    /// Unlike any other card's, and the same after an edit that leaves the part's name.
    QString key;
    /// Of a layer.
    QString name;
    /// The numbers of its layer, or of a block's layers.
    std::vector<int> members;
    /// Those, and all that lie within them.
    std::vector<int> layers;
    Fold fold = Fold::None;
    /// The unfolded card that it lies in; 0 if there is none.
    int parent = 0;
    /// Those of its inputs that bring labels, or data that does not train.
    std::vector<int> dashedInputs;

    bool isStage() const { return kind == Kind::Stage; }
    /// "Training and validation data"; empty if no model gets it.
    QString purposesText() const;
    /// All of it as plain lines, for a screen reader.
    QString spoken() const;
};

/// By Card::key: whether it is unfolded.
using Folds = std::map<QString, bool>;

std::vector<Card> cardsOf(const Inspection& inspection, const Folds& folds);

} // namespace shapescope::ui
