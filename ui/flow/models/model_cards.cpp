#include "ui/flow/models/model_cards.h"

#include "ui/flow/models/blocks.h"
#include "ui/look/text.h"
#include "ui/views/common/model_text.h"

#include <algorithm>
#include <set>

namespace shapescope::ui {
namespace {

/// Of cards.
using Numbers = std::vector<int>;

void addMissing(Numbers& numbers, const Numbers& more) {
    for (const int number : more)
        if (std::ranges::count(numbers, number) == 0)
            numbers.push_back(number);
}

void collectNumbers(const LayerReport& layer, std::vector<int>& numbers) {
    numbers.push_back(layer.number);
    for (const LayerReport& inner : layer.layers)
        collectNumbers(inner, numbers);
}

std::vector<Card::Component> componentsOf(const std::vector<TensorSpec>& types) {
    std::vector<Card::Component> components;
    for (const TensorSpec& type : types)
        components.push_back({qs(type.name), dtypeText(type), type.shape});
    return components;
}

QString paramsText(std::optional<Index> count) {
    return count ? amount(*count, "param") : QString();
}

/// What stands between the brackets of the call that makes it.
QString writtenArguments(const LayerReport& layer) {
    const QString call = qs(layer.span && layer.isWritten ? layer.span.text().substr(0, 200) : "").simplified();
    const qsizetype open = call.indexOf('(');
    return open < 0 ? QString() : call.mid(open + 1).chopped(call.endsWith(')') ? 1 : 0).trimmed();
}

class ModelCards {
public:
    ModelCards(std::vector<Card>& cards, const Report& report, const ModelReport& model, const Folds& folds)
        : m_cards(cards), m_model(model), m_folds(folds) {
        for (const Diagnostic& diagnostic : report.diagnostics)
            for (const ModelPart& part : {diagnostic.part, diagnostic.cause ? diagnostic.cause->part : ModelPart()})
                if (const LayerReport* layer = part.model == model.number ? model.find(part.layer) : nullptr;
                    layer && diagnostic.severity <= Severity::Warning && (layer->isWritten || layer->hasFailed))
                    m_marked.insert(part.layer);
    }

    void add(bool startsOpen) {
        const int heading = addHeading();
        const bool isOpen = !m_model.layers.empty() && unfolds(heading, startsOpen);
        const Numbers ends = isOpen ? addLayers(m_model, heading) : Numbers{heading};
        // A functional model's Inputs have cards of their own.
        const auto isFirst = [](const LayerReport& layer) { return layer.inputs.empty() && isReached(layer); };
        const auto first = std::ranges::find_if(m_model.layers, isFirst);
        if (ends == Numbers{heading})
            at(heading).components = componentsOf(m_model.outputs);
        else if (m_model.className == "Sequential" && first != m_model.layers.end())
            at(heading).components = componentsOf(first->arguments);
        for (int i = 0; i < std::ssize(m_model.losses); ++i)
            addLoss(i, heading, ends);
    }

private:
    /// One model's layers, and for each the cards that give its output.
    struct Level {
        const LayerReport& whole;
        LayerGraph graph;
        std::vector<Numbers> givers{graph.layers.size()};
    };

    Card& at(int number) { return m_cards[number - 1]; }

    int append(Card card, const QString& name, int parent) {
        card.number = static_cast<int>(m_cards.size()) + 1;
        card.parent = parent;
        card.part.model = m_model.number;
        card.key = (parent > 0 ? at(parent).key + "/" : "") + name;
        while (std::ranges::count(m_cards, card.key, &Card::key) > 0)
            card.key += "+";
        m_cards.push_back(std::move(card));
        return m_cards.back().number;
    }

    /// Decides whether the card is unfolded.
    bool unfolds(int number, bool startsOpen = false) {
        Card& card = at(number);
        const auto isMarked = [&](int layer) { return layer != card.part.layer && m_marked.contains(layer); };
        const auto chosen = m_folds.find(card.key);
        const bool isOpen =
            chosen != m_folds.end() ? chosen->second : startsOpen || std::ranges::any_of(card.layers, isMarked);
        card.fold = isOpen ? Card::Fold::Unfolded : Card::Fold::Folded;
        return isOpen;
    }

    int addHeading() {
        Card card{.title = qs(m_model.name), .count = paramsText(m_model.parameters), .kind = Card::Kind::Model};
        card.code =
            qs(m_model.className) + (m_model.layers.empty() ? "" : ", " + amount(std::ssize(m_model.layers), "layer"));
        collectNumbers(m_model, card.layers);
        QStringList feeds;
        for (const FeedReport& feed : m_model.feeds) {
            if (feed.stage < 1 || feed.stage > std::ssize(m_cards) || !at(feed.stage).isStage())
                continue;
            const QString purpose = purposeText(feed.purpose);
            feeds << purpose + QString(" on stage %1").arg(feed.stage);
            if (!at(feed.stage).purposes.contains(purpose))
                at(feed.stage).purposes << purpose;
            addMissing(card.inputs, {feed.stage});
        }
        for (const int input : card.inputs)
            if (!at(input).purposes.contains(purposeText(FeedPurpose::Training)))
                card.dashedInputs.push_back(input);
        feeds.removeDuplicates();
        card.note = feeds.join(", ");
        return append(std::move(card), qs(m_model.name), 0);
    }

    /// Within the card `parent`. Gives the cards of the last layers.
    Numbers addLayers(const LayerReport& whole, int parent) {
        Level level{whole, LayerGraph::of(whole)};
        for (const Block& block : blocksOf(level.graph))
            addBlock(level, block, 0, parent);
        Numbers ends;
        for (int i = 0; i < level.graph.size(); ++i)
            if (level.graph.lastReaders[i] == level.graph.size() &&
                (isReached(*level.graph.layers[i]) || !level.graph.inputs[i].empty()))
                addMissing(ends, level.givers[i]);
        return ends.empty() ? Numbers{parent} : ends;
    }

    /// What comes from before the position `first` comes by way of the card `parent`.
    Numbers inputsOf(const Level& level, const Block& block, int first, int parent) const {
        Numbers inputs;
        for (int i = block.begin; i < block.end; ++i) {
            const bool startsChain = i == 0 && level.whole.className == "Sequential";
            if (level.graph.inputs[i].empty() && (isReached(*level.graph.layers[i]) || startsChain))
                addMissing(inputs, {parent});
            for (const int input : level.graph.inputs[i])
                if (input < block.begin)
                    addMissing(inputs, input < first ? Numbers{parent} : level.givers[input]);
        }
        return inputs;
    }

    void addBlock(Level& level, const Block& block, int first, int parent) {
        const LayerReport& last = *level.graph.layers[block.end - 1];
        Card card{.inputs = inputsOf(level, block, first, parent)};
        std::optional<Index> parameters = 0;
        for (int i = block.begin; i < block.end; ++i) {
            const LayerReport& layer = *level.graph.layers[i];
            parameters = parameters && layer.parameters ? std::optional(*parameters + *layer.parameters) : std::nullopt;
            card.members.push_back(layer.number);
            collectNumbers(layer, card.layers);
        }
        card.isReached = isReached(*level.graph.layers[block.begin]);
        card.count = !last.doubt.empty() ? "not followed" : card.isReached ? paramsText(parameters) : "not reached";
        card.kind = block.parts.empty() ? Card::Kind::Layer : Card::Kind::Block;
        card.title = block.parts.empty() ? layerTitle(last) : block.title;
        if (const Index held = block.parts.empty() ? std::ssize(last.layers) : block.size(); held > 1)
            card.code = amount(held, "layer");
        else
            card.code = writtenArguments(last);
        if (block.parts.empty()) {
            card.part.layer = last.number;
            card.name = qs(last.name);
        }
        const QString name = qs(level.graph.layers[block.begin]->name) + (block.parts.empty() ? "" : "…");
        const int number = append(std::move(card), name, parent);
        if ((block.parts.empty() && last.layers.empty()) || !unfolds(number)) {
            at(number).components = componentsOf(last.outputs);
            std::fill(level.givers.begin() + block.begin, level.givers.begin() + block.end, Numbers{number});
        } else if (block.parts.empty()) {
            level.givers[block.begin] = addLayers(last, number);
        } else {
            for (const Block& part : block.parts)
                addBlock(level, part, block.begin, number);
        }
    }

    void addLoss(int position, int heading, const Numbers& ends) {
        const LossReport& loss = m_model.losses[position];
        Card card{.title = "Loss", .code = lossText(loss), .kind = Card::Kind::Loss, .part = {.loss = position}};
        card.isReached = loss.predictions || loss.targets || loss.hasFailed;
        card.count = card.isReached ? "" : "not reached";
        const int giver = loss.layer != 0 ? cardOf(m_cards, {m_model.number, loss.layer}) : 0;
        card.inputs = giver != 0 && at(giver).fold != Card::Fold::Unfolded ? Numbers{giver} : ends;
        if (loss.targets && std::ranges::count(card.inputs, heading) == 0) {
            card.inputs.push_back(heading);
            card.dashedInputs = {heading};
        }
        for (const auto& [name, type] : {std::pair("labels", &loss.targets), {"predictions", &loss.predictions}})
            if (*type)
                card.components.push_back({name, dtypeText(**type), (*type)->shape});
        append(std::move(card), at(heading).key + QString(" loss %1").arg(position), 0);
    }

    std::vector<Card>& m_cards;
    const ModelReport& m_model;
    const Folds& m_folds;
    /// The layers that a diagnostic names.
    std::set<int> m_marked;
};

} // namespace

void addModelCards(std::vector<Card>& cards, const Report& report, const Folds& folds) {
    for (const ModelReport& model : report.models) {
        // Layers that only prepare data within a map are a part of that stage.
        if (!model.feeds.empty() || model.parameters != 0 || report.stages.empty())
            ModelCards(cards, report, model, folds).add(!model.feeds.empty() || !report.feedsModel());
    }
}

int cardOf(const std::vector<Card>& cards, const ModelPart& part) {
    const auto found = std::find_if(cards.rbegin(), cards.rend(), [&](const Card& card) {
        return !card.isStage() && card.part.model == part.model && card.part.loss == part.loss &&
               (part.layer == 0 ? card.parent == 0 : std::ranges::count(card.layers, part.layer) > 0);
    });
    return found == cards.rend() ? 0 : found->number;
}

} // namespace shapescope::ui
