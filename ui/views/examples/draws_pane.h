#pragma once

#include "ui/views/common/page.h"

namespace shapescope::ui {

class ImageGrid;

/// What the random stages can make of the record under the cursor.
class DrawsPane : public LazyPane {
public:
    explicit DrawsPane(Inspection& inspection);

    ImageGrid& grid() const { return *m_grid; }

protected:
    void refresh() override;

private:
    void showDraws(const PreviewPtr& draws, const QString& text);

    Inspection& m_inspection;
    QLabel* m_caption;
    ImageGrid* m_grid;
    Job m_job;
};

} // namespace shapescope::ui
