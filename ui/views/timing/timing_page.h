#pragma once

#include "ui/views/common/page.h"

namespace shapescope::ui {

/// The Timing tab: the time spent in each stage, and how many elements went in and out.
class TimingPage : public Page {
public:
    using Page::Page;

protected:
    void build(QVBoxLayout& layout) override;
};

} // namespace shapescope::ui
