#pragma once

#include "core/base/views.h"
#include "core/inspect/spec.h"

namespace shapescope {

struct Lexicon;

/// How one component is shown.
struct ComponentView {
    /// For people; "element" where it has none.
    std::string name;
    /// What a choice calls it. One that has only a position here goes by the name that it last had.
    std::string key;
    View view = View::Hidden;
    /// What it would be without the person's choice.
    View guess = View::Hidden;
    bool isChosen = false;
    /// Those that its dtype and shape allow.
    std::vector<View> possible;

    /// Of boxes and keypoints.
    BoxConvention convention;
    bool isConventionChosen = false;
    /// Of boxes in rows of more than four numbers: the first is their class. Otherwise the last is.
    bool hasClassFirst = false;
    /// Of a mask: the values that fill whole areas in the first examples.
    std::vector<Index> levels;
    /// Of ids: their words, or null; and the one that fills them up.
    std::shared_ptr<const Lexicon> lexicon;
    std::optional<Index> padding;
    /// Of a series or a spectrogram: time is its last axis, and not its first.
    bool isTimeLast = false;
};

/// Where the target of a series belongs.
struct TargetPlace {
    /// The line that it goes on from. -1 if there is none, or if it has a value for each line.
    int line = -1;
    bool isForEachLine = false;
    /// In each of the first examples, it repeats the window from this step on.
    std::optional<Index> repeatedStep;
    /// It repeats a part of the window, and has nothing beyond it.
    bool isWithin = false;
};

/// How the examples that leave a stage are shown. It follows from their types and roles, from the first few of them,
/// and from the person's choices.
struct ViewLayout {
    enum class Kind { Nothing, Images, Text, Series, Audio, Table };
    struct TableColumn {
        std::string name;
        int component = 0;
        /// Within the component.
        Index item = 0;
    };

    Kind kind = Kind::Nothing;
    /// With the image, the label and the batch axes that are shown.
    DatasetSpec type;
    std::vector<ComponentView> components;

    /// The label is a string. Its numbers in a Preview only tell the classes apart.
    bool hasTextLabels = false;
    /// Of a table, and how many more there would be.
    std::vector<TableColumn> columns;
    Index columnsLeftOut = 0;
    /// The usual length of a window.
    Index steps = 0;
    TargetPlace target;
    /// 0 if no component gives it.
    Index sampleRate = 0;
    /// In a preview that compares: that of the stage's input.
    std::shared_ptr<const ViewLayout> before;

    /// The positions of the components that are shown so.
    std::vector<int> shownAs(View view) const;
    /// There is no more to an example than one image and its label.
    bool isPlainImage() const;
};

} // namespace shapescope
