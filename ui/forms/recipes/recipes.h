#pragma once

#include "core/base/pipeline.h"
#include "core/inspect/spec.h"

#include <QStringList>

// Ready-made functions for Map and Filter. A recipe only writes text, and is recognised again in that text, so a
// pipeline holds nothing but Python.

namespace shapescope::ui {

struct Recipe {
    /// What a component must be for the recipe to apply.
    enum class Needs { Nothing, Image, SingleImage, ColourImage, Label, Number, Floats, Sequence, Text };
    struct Option {
        enum class Kind { Whole, Real, Class, ClassCount };

        QString name;
        QString initial;
        Kind kind = Kind::Whole;
    };

    std::string_view op;
    /// `$x` stands for the name of the component.
    QString title;
    Needs needs = Needs::Nothing;
    /// Python. `$x` is the component, `$1` and `$2` are the options, `$depth` is the size of its last axis and
    /// `$batch` has a pair of zeros for each batch axis.
    QString body;
    std::vector<Option> options;
};

/// A recipe as it applies to one component of an element.
struct RecipeUse {
    const Recipe* recipe = nullptr;
    int component = 0;
    QString title;
    /// One for each option.
    QStringList values;
};

/// All that fit the elements entering a stage of that op, with their initial values. The first changes nothing.
std::vector<RecipeUse> recipesFor(std::string_view op, const DatasetSpec& input);
/// The whole lambda.
std::string codeOf(const RecipeUse& use, const DatasetSpec& input);
/// The values with which `use` gives that code, if there are any.
std::optional<QStringList> valuesIn(const std::string& code, RecipeUse use, const DatasetSpec& input);
/// A new Map or Filter.
Stage stageOf(const RecipeUse& use, const DatasetSpec& input);

} // namespace shapescope::ui
