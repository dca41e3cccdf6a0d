#pragma once

#include "ui/views/common/page.h"

namespace shapescope::ui {

/// The Shapes tab: each component's static shape beside those that a run saw, and a script's loose tensors.
class ShapesPage : public Page {
public:
    using Page::Page;

protected:
    void build(QVBoxLayout& layout) override;

private:
    void addStage(QVBoxLayout& layout, int stage, const DatasetSpec& type);
    void addTensors(QVBoxLayout& layout);
};

} // namespace shapescope::ui
