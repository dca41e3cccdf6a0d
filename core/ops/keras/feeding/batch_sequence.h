#pragma once

#include "core/trace/call.h"

// The PyDatasets that Keras itself has: the flows of an ImageDataGenerator, and TimeseriesGenerator.

namespace shapescope::keras {

// Those of the functions that make them, and of the stages that they stand for.
inline constexpr std::string_view flowParameters =
    "x, y=None, batch_size=32, shuffle=True, sample_weight=None, seed=None, save_to_dir=None, save_prefix='', "
    "save_format='png', ignore_class_split=False, subset=None";
inline constexpr std::string_view directoryFlowParameters =
    "directory, target_size=(256, 256), color_mode='rgb', classes=None, class_mode='categorical', batch_size=32, "
    "shuffle=True, seed=None, save_to_dir=None, save_prefix='', save_format='png', follow_links=False, subset=None, "
    "interpolation='nearest', keep_aspect_ratio=False";
inline constexpr std::string_view tableFlowParameters =
    "dataframe, directory=None, x_col='filename', y_col='class', weight_col=None, target_size=(256, 256), "
    "color_mode='rgb', classes=None, class_mode='categorical', batch_size=32, shuffle=True, seed=None, "
    "save_to_dir=None, save_prefix='', save_format='png', subset=None, interpolation='nearest', "
    "validate_filenames=True";
inline constexpr std::string_view seriesParameters =
    "data, targets, length, sampling_rate=1, stride=1, start_index=0, end_index=None, shuffle=False, reverse=False, "
    "batch_size=128";

/// Makes that stage of the call's arguments, and gives the object that the script holds it by. The stage gives a list
/// of its dataset and Fields with the object's attributes. A first parameter `self` is passed on as `settings`.
Value makeBatchSequence(Call& call, std::string_view stage);
/// The dataset of such an object; None for any other value.
Value datasetOfSequence(const Value& value);

/// An ImageDataGenerator. Its constructor's arguments are its attributes.
class ImageSettings : public Fields {
public:
    explicit ImageSettings(Call& call);

    StepPtr construction() const override { return m_construction; }

private:
    StepPtr m_construction;
};

} // namespace shapescope::keras
