#include "core/inspect/viewing/figures/making.h"

#include <cmath>

namespace shapescope {
namespace viewing {
namespace {

constexpr std::size_t mostPanels = 4;

figure::Cell cellOf(const Tensor& part, Index item) {
    if (item >= part.size())
        return {.text = ""};
    if (part.dtype() == DType::String)
        return {.text = printable(part.stringAt(item), 200)};
    return {part.realAt(item)};
}

void addRow(Figure& figure, const ViewLayout& layout, const Examples& examples, Index position) {
    figure::Row row;
    row.cells.reserve(layout.columns.size());
    Tensor part;
    for (const ViewLayout::TableColumn& column : layout.columns) {
        if (column.item == 0)
            part = examples.part(column.component, position);
        const bool isOneHot = column.component == layout.type.label && part.size() > 1;
        const std::optional<Index> label = isOneHot ? examples.label(position) : std::nullopt;
        row.cells.push_back(label      ? figure::Cell{static_cast<double>(*label)}
                            : isOneHot ? figure::Cell{.text = valuesText(part)}
                                       : cellOf(part, column.item));
        if (!std::isfinite(row.cells.back().number))
            figure.flaws.insert(figure::Flaw::NotFinite);
    }
    figure.panels.emplace_back(std::move(row));
}

struct PanelBytes {
    std::size_t operator()(const figure::Picture& picture) const {
        return picture.image.pixels.byteSize() + picture.classes.byteSize() +
               (picture.boxes.size() + picture.keypoints.size()) * sizeof(figure::Mark);
    }
    std::size_t operator()(const figure::Passage& passage) const {
        return passage.text.capacity() + passage.unknown.capacity() * sizeof(figure::Passage::Range);
    }
    std::size_t operator()(const figure::Window& window) const {
        std::size_t bytes = 0;
        for (const figure::Line& line : window.lines)
            bytes += sizeof(line) + (line.values.size() + line.target.size()) * sizeof(float);
        return bytes;
    }
    std::size_t operator()(const figure::Sound& sound) const {
        return sound.spectrogram.pixels.byteSize() + sound.envelope.capacity() * 2 * sizeof(float);
    }
    std::size_t operator()(const figure::Row& row) const {
        std::size_t bytes = 0;
        for (const figure::Cell& cell : row.cells)
            bytes += sizeof(cell) + (cell.text ? cell.text->size() : 0);
        return bytes;
    }
};

} // namespace

Tensor detached(const Tensor& tensor) {
    Tensor copy = Tensor::allocate(tensor.dtype(), tensor.shape());
    copyItems(copy, 0, tensor, 0, tensor.size());
    return copy;
}

Figure figureOf(const ViewLayout& layout, const Examples& examples, Index position, int longestSide, WordLog* words) {
    Figure figure;
    if (layout.kind == ViewLayout::Kind::Table)
        addRow(figure, layout, examples, position);
    if (layout.kind == ViewLayout::Kind::Images)
        addPictures(figure, layout, examples, position, longestSide);
    for (int i = 0; i < std::ssize(layout.components) && figure.panels.size() < mostPanels; ++i) {
        const ComponentView& view = layout.components[i];
        if (view.view == View::Text) {
            addPassage(figure, view, examples.part(i, position),
                       words && !words->isEmpty() ? words->wordsOf(i, examples.record(position)) : std::nullopt);
        } else if (view.view == View::Series) {
            const std::vector<int> targets = layout.shownAs(View::Target);
            const bool hasTarget = !targets.empty() && !figure.first<figure::Window>();
            addWindow(figure, layout, examples.part(i, position), view.isTimeLast,
                      hasTarget ? examples.part(targets[0], position) : Tensor());
        } else if (view.view == View::Audio || view.view == View::Spectrogram) {
            addSound(figure, view, examples.part(i, position), longestSide);
        }
    }
    return figure;
}

} // namespace viewing

std::size_t Figure::byteSize() const {
    std::size_t bytes = sizeof(Figure);
    for (const figure::Panel& panel : panels)
        bytes += sizeof(panel) + std::visit(viewing::PanelBytes(), panel);
    return bytes;
}

Figure figureOf(const ViewLayout& layout, const Element& element, Index position, int longestSide) {
    const Examples examples(layout.type, element);
    return position < examples.count() ? viewing::figureOf(layout, examples, position, longestSide, nullptr) : Figure();
}

std::vector<VisitFigure> figuresOf(const OpenFile& file, const std::vector<Visit>& visits, const Settings& views,
                                   int longestSide, const Cancel& cancel) {
    std::vector<VisitFigure> figures;
    for (const Visit& visit : visits) {
        VisitFigure& made = figures.emplace_back();
        if (visit.outcome != Visit::Outcome::Passed)
            continue;
        made.layout = std::make_shared<const ViewLayout>(
            viewing::layoutOf(file.outline(), visit.stage, viewing::chosenViews(file, views), cancel));
        viewing::WordLog words(file.outline(), visit.stage, *made.layout, cancel);
        for (const Visit& other : visits)
            if (other.outcome == Visit::Outcome::Passed)
                words.note(other.stage, std::span(&other.element, 1));
        const Examples examples(made.layout->type, visit.element);
        // The position in a window is no example.
        if (const Index position = examples.count() == 1 ? 0 : visit.index.position; position < examples.count())
            made.figure = viewing::figureOf(*made.layout, examples, position, longestSide, &words);
    }
    return figures;
}

} // namespace shapescope
