#pragma once

#include "core/ops/keras/feeding/batch_sequence.h"

namespace shapescope::sources {

/// What the ImageDataGenerator in a stage's parameter `settings` does to each image.
class ImagePreparation {
public:
    explicit ImagePreparation(Call& call);

    bool hasChannelsFirst() const { return (*m_settings)["data_format"].equals("channels_first"); }
    /// Of that many examples, the first and the end of those in the call's `subset`.
    std::pair<Index, Index> subsetOf(Index count) const;
    /// `image` is float32. Each step counts as written where its setting is.
    Symbol prepared(Symbol image) const;

private:
    bool isSet(std::string_view setting) const;
    CallSite siteOf(const char* setting) const;
    Symbol transformed(const Symbol& image) const;
    Symbol preprocessed(const Symbol& image) const;
    Symbol standardised(Symbol image) const;
    Symbol applied(const Op& op, const char* setting, const Symbol& image, const Value& operand) const;

    Call& m_call;
    std::shared_ptr<const keras::ImageSettings> m_settings;
};

} // namespace shapescope::sources
