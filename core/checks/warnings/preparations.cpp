#include "core/checks/blame.h"
#include "core/checks/fixes/scalings.h"
#include "core/checks/warnings/warnings.h"

// Data that a model is tried on, and that is prepared in another way than what it is trained on.

namespace shapescope::checks {
namespace {

/// The components of an element's features, or of its labels.
FlowValues partOf(const FlowFeed& feed, std::size_t part) {
    if (feed.input && part == 0)
        return {feed.input};
    const FlowStage& stage = *feed.stage;
    const Structure& structure = stage.type->element.structure;
    if (structure.kind != Structure::Kind::Tuple)
        return part == 0 ? stage.components : FlowValues();
    if (part >= structure.items.size())
        return {};
    const auto first = stage.components.begin() + (part == 0 ? 0 : structure.items[0].leafCount());
    return {first, first + structure.items[part].leafCount()};
}

/// The call that made the ImageDataGenerator which the stage stems from; null if there is none.
StepPtr generatorOf(const FlowStage& stage) {
    const Operand* settings = stage.source().step ? stage.source().step->operand("settings") : nullptr;
    return settings ? settings->construction : nullptr;
}

const std::vector<std::string>* classNamesBehind(const FlowValue& label) {
    for (const FlowValue* form = &label; form; form = form->data) {
        if (form->type.meaning && form->type.meaning->classNames)
            return form->type.meaning->classNames.get();
        if (!form->is({Trait::KeepsValues, OpKind::OneHot}) || form->is(OpKind::Gather))
            break;
    }
    return nullptr;
}

/// The numbers that the first few texts get on their way to the value, and the op that gives them.
std::pair<const FlowValue*, std::map<std::string, Index>> numberingBehind(const Facts& facts, const FlowValue& value) {
    const FlowValue* lookup = &value;
    while (lookup && lookup->is({Trait::KeepsValues, OpKind::OneHot, OpKind::Pad}) && !lookup->is(OpKind::Gather))
        lookup = lookup->data;
    std::map<std::string, Index> numbers;
    if (!lookup || !lookup->is(OpKind::Lookup) || !lookup->data || !lookup->type.isDense() ||
        !lookup->data->type.isDense() || lookup->data->type.dtype != DType::String || !isInteger(lookup->type.dtype))
        return {};
    const std::vector<Tensor>&keys = facts.samplesOf(*lookup->data), &ids = facts.samplesOf(*lookup);
    for (std::size_t i = 0; i < std::min(keys.size(), ids.size()); ++i)
        for (Index j = 0; keys[i].shape() == ids[i].shape() && j < std::min<Index>(keys[i].size(), 256); ++j)
            numbers.emplace(keys[i].stringAt(j), ids[i].integerAt(j));
    return {lookup, numbers};
}

/// One component, as the training data has it and as other data does.
class FeedComparison {
public:
    FeedComparison(const Facts& facts, const FlowValue& trained, const FlowFeed& feed, const FlowValue& tried,
                   bool isLabel)
        : m_facts(facts), m_trained(trained), m_feed(feed), m_tried(tried), m_isLabel(isLabel),
          m_usual(preparationOf(facts, trained)), m_own(preparationOf(facts, tried)) {
        // What was done to the data before it was split is the same on both sides.
        const auto parting = std::ranges::mismatch(m_usual.scalings, m_own.scalings);
        m_usual.scalings.erase(m_usual.scalings.begin(), parting.in1);
        m_own.scalings.erase(m_own.scalings.begin(), parting.in2);
    }

    /// What differs, as a sentence; empty if nothing does.
    std::string difference() {
        for (const auto look : {&FeedComparison::range, &FeedComparison::channels, &FeedComparison::classes})
            if (std::string found = (this->*look)(); !found.empty())
                return found;
        return {};
    }

    void report(Warnings& warnings, std::string message) const {
        const FlowStage* map = firstMatching(m_feed.stage->lane(), OpKind::Map);
        Warning warning = warnings.add(code::PreparedDifferently,
                                       map && !m_facts.flow.stage(m_trained.stage).reads(*map) ? *map : *m_feed.stage,
                                       std::move(message));
        if (m_culprit)
            warning.causedBy(m_culprit, fmt::format("{} {}", whereIs(m_facts.flow, m_culprit), m_deed), m_deed);
        else if (!m_usual.scalings.empty())
            warning.helping(fmt::format("The training data is scaled by {}",
                                        whereIs(m_facts.flow, settingOf(*m_usual.scalings.front()))));
        for (const Proposal& proposal : m_proposals)
            warning.fixedBy(proposal.title, proposal.edit);
    }

private:
    std::string subject() const {
        return m_feed.purpose == FeedPurpose::Validation   ? "validation data"
               : m_feed.purpose == FeedPurpose::Evaluation ? "data to evaluate"
                                                           : "data to predict from";
    }

    void blame(StepPtr step, std::string deed) {
        m_culprit = std::move(step);
        m_deed = std::move(deed);
    }

    void proposeChange(std::string title, const std::string& pattern, const std::string& arrayPattern) {
        if (!m_facts.flow.isOfPyTorch())
            m_proposals.push_back({std::move(title), changeOfFeed({&m_feed, m_tried.output}, pattern, arrayPattern)});
    }

    /// The training data's own map, where the other data has elements like those that it takes.
    void proposeSameMap(const FlowValue& op) {
        const FlowStage* map = op.inFunction ? &m_facts.flow.stage(op.stage) : nullptr;
        const Operand* function = map && map->is(OpKind::Map) ? passed(*map->step, "map_func") : nullptr;
        const auto isDrawnThere = [&](const FlowValue* draw) { return draw->stage == map->id; };
        if (!function || m_feed.stage->is(OpKind::Feed) ||
            std::ranges::any_of(m_facts.drawsOf(m_trained), isDrawnThere))
            return;
        for (const FlowStage* stage : m_feed.stage->lane())
            if (stage->type && stage->type->element.text() == map->input()->type->element.text())
                return m_proposals.push_back(
                    {"Apply the training data's map to it too",
                     [id = stage->id, code = std::string(function->span.text())](Rewrite& edit) {
                         edit.insertAfter(id, "map", {{"map_func", code}});
                     }});
    }

    void proposeSameScaling() {
        if (m_facts.flow.isOfPyTorch())
            return;
        if (const StepPtr own = generatorOf(*m_feed.stage), usual = generatorOf(m_facts.flow.stage(m_trained.stage));
            own && usual)
            m_proposals.push_back(
                {"Scale it as the training data is", [own, usual](Rewrite& edit) {
                     for (const Operand& setting : usual->operands)
                         if (isAmong(setting.name,
                                     "rescale preprocessing_function samplewise_center samplewise_std_normalization") &&
                             (setting.span || passed(*own, setting.name)))
                             edit.setArgument(*own, setting.name,
                                              setting.span ? std::string(setting.span.text()) : setting.text);
                 }});
        if (m_own.scalings.empty() && !m_usual.scalings.empty())
            proposeSameMap(*m_usual.scalings.front());
        const auto isUniform = [](const FlowValue* op) { return factorOf(*op) || offsetOf(*op).levels == 1; };
        if (!std::ranges::all_of(m_usual.scalings, isUniform) || !std::ranges::all_of(m_own.scalings, isUniform) ||
            !m_usual.isLinear || !m_own.isLinear || m_own.factor == 0 || m_usual.factor == 0 ||
            !m_usual.reversal != !m_own.reversal)
            return;
        const double factor = m_usual.factor / m_own.factor, offset = m_usual.offset - m_own.offset * factor;
        std::string formula = std::abs(factor - 1) < 1e-6 ? ""
                              : factor < 1                ? fmt::format(" / {:.6g}", 1 / factor)
                                                          : fmt::format(" * {:.6g}", factor);
        const bool needsCast = !formula.empty() && isInteger(m_tried.type.dtype);
        if (std::abs(offset) > 1e-5)
            formula += fmt::format(" {} {:.6g}", offset < 0 ? '-' : '+', std::abs(offset));
        if (m_usual.scalings.empty())
            m_proposals.push_back({"Leave it unscaled, as the training data is", withoutScalings({m_own.scalings})});
        proposeChange(m_isLabel && factor == 1 ? "Number the classes as for training"
                                               : "Scale it as the training data is",
                      (needsCast ? "tf.cast($, tf.float32)" : "$") + formula, "$" + formula);
    }

    /// What the samples show, if that is far more than two parts of one dataset differ by.
    std::optional<std::pair<Interval, Interval>> measuredRanges() const {
        const ValueRange &usual = m_facts.rangeOf(m_trained), &own = m_facts.rangeOf(m_tried);
        const bool isApart =
            own.magnitude() > 8 * usual.magnitude() || (own.count >= 16 && 8 * own.magnitude() < usual.magnitude());
        if (usual.count < 8 || usual.levels < 3 || own.magnitude() == 0 || !isApart)
            return std::nullopt;
        return std::pair(Interval{usual.least, usual.most}, Interval{own.least, own.most});
    }

    std::string range() {
        const bool isLinear = m_usual.isLinear && m_own.isLinear;
        const bool isScaledAlike = isLinear
                                       ? !Interval{m_usual.offset, m_usual.offset + 255 * m_usual.factor}.differsFrom(
                                             {m_own.offset, m_own.offset + 255 * m_own.factor})
                                       : m_usual.scalings.size() == m_own.scalings.size();
        const bool havePixels = m_usual.pixels && m_own.pixels && !m_isLabel;
        if (m_own.second || m_usual.second ||
            (isScaledAlike && (!havePixels || m_usual.isMadeUp() || m_own.isMadeUp())))
            return {};
        const auto ranges = havePixels ? std::pair(*m_usual.pixels, *m_own.pixels) : measuredRanges();
        if (!ranges || !ranges->first.differsFrom(ranges->second))
            return {};
        if (!m_own.scalings.empty())
            blame(settingOf(*m_own.scalings.back()), "scales it in its own way");
        else if (const StepPtr generator = generatorOf(*m_feed.stage))
            blame(generator, "does not scale it");
        else if (m_feed.stage->is(OpKind::Feed) && !m_usual.scalings.empty())
            blame(settingOf(*m_usual.scalings.front()), "scales only the training data");
        proposeSameScaling();
        return fmt::format("The {}{} span{} {}, but the model is trained on {}", m_isLabel ? "labels of the " : "",
                           subject(), m_isLabel ? "" : "s", ranges->second.text(), ranges->first.text());
    }

    std::string channels() {
        const auto isAsStored = [](const Preparation& one) { return one.raw->is({OpKind::DecodeImage, OpKind::Load}); };
        if (!m_usual.reversal == !m_own.reversal ||
            (m_usual.raw != m_own.raw && !(isAsStored(m_usual) && isAsStored(m_own))))
            return {};
        const FlowValue& reversal = *(m_own.reversal ? m_own.reversal : m_usual.reversal);
        blame(reversal.step, "reverses the channels on one side only");
        proposeChange("Reverse its channels too", "$[..., ::-1]", "");
        return fmt::format("The {} has its channels in the other order than the training data", subject());
    }

    std::string classes() {
        const auto unlike = [&](const std::string& name, Index own, Index usual) {
            return fmt::format("{} has the number {} in the {}, and {} in the training data", pythonQuoted(name), own,
                               subject(), usual);
        };
        const std::vector<std::string>*usual = classNamesBehind(m_trained), *own = classNamesBehind(m_tried);
        for (Index i = 0; m_isLabel && usual && own && i < std::ssize(*own); ++i) {
            const Index there = std::ranges::find(*usual, (*own)[i]) - usual->begin();
            if (there == i || there == std::ssize(*usual))
                continue;
            const StepPtr& source = m_feed.stage->source().step;
            std::vector<std::string> names;
            std::ranges::transform(*usual, std::back_inserter(names), [](auto& name) { return pythonQuoted(name); });
            blame(source, "numbers the classes on its own");
            m_proposals.push_back({"Give it the training data's classes", [source, names](Rewrite& edit) {
                                       edit.setArgument(*source, source->operand("classes") ? "classes" : "class_names",
                                                        "[" + joined(names) + "]");
                                   }});
            return "The class " + unlike((*own)[i], i, there);
        }
        const auto [lookup, numbers] = numberingBehind(m_facts, m_tried);
        for (const auto& [name, number] : lookup ? numberingBehind(m_facts, m_trained).second : numbers) {
            if (const auto found = numbers.find(name); found != numbers.end() && found->second != number) {
                blame(settingOf(*lookup), "has a vocabulary of its own");
                return unlike(name, found->second, number);
            }
        }
        if (!m_isLabel || m_usual.raw != m_own.raw || (m_own.scalings.empty() && m_usual.scalings.empty()) ||
            !m_usual.isLinear || !m_own.isLinear || !isInteger(m_usual.raw->type.dtype) || m_usual.factor != 1 ||
            m_own.factor != 1 || std::abs(m_usual.offset - m_own.offset) < 1)
            return {};
        blame((m_own.scalings.empty() ? m_usual : m_own).scalings.back()->step, "shifts the labels on one side only");
        proposeSameScaling();
        return fmt::format("The labels of the {} are off by {:g} from those of the training data", subject(),
                           m_own.offset - m_usual.offset);
    }

    const Facts& m_facts;
    const FlowValue& m_trained;
    const FlowFeed& m_feed;
    const FlowValue& m_tried;
    bool m_isLabel;
    Preparation m_usual;
    Preparation m_own;
    StepPtr m_culprit;
    std::string m_deed;
    std::vector<Proposal> m_proposals;
};

/// True if it has warned. A model may be trained on several kinds of data, and one that is alike is enough.
bool comparePart(const Facts& facts, Warnings& warnings, const FlowFeed& feed, std::size_t part, std::size_t position) {
    const FlowValues tried = partOf(feed, part);
    std::optional<FeedComparison> last;
    std::string message;
    for (const FlowFeed& training : facts.flow.feeds) {
        if (training.model != feed.model || training.purpose != FeedPurpose::Training || !training.stage->isBuilt)
            continue;
        const FlowValues trained = partOf(training, part);
        // The script's own loop may do more to a batch before the model gets it.
        if (trained.size() != tried.size() || !training.step->is(OpKind::Feed) ||
            (training.input && !feed.input && !unwrapped(*training.input).is(OpKind::Component)))
            return false;
        message = last.emplace(facts, *trained[position], feed, *tried[position], part == 1).difference();
        if (message.empty())
            return false;
    }
    if (last)
        last->report(warnings, message);
    return last.has_value();
}

} // namespace

void checkPreparations(const Facts& facts, Warnings& warnings) {
    for (const FlowFeed& feed : facts.flow.feeds) {
        bool hasWarned = feed.purpose == FeedPurpose::Training || !feed.stage->isBuilt || !feed.step->is(OpKind::Feed);
        for (std::size_t part = 0; part < (feed.purpose == FeedPurpose::Prediction ? 1U : 2U); ++part)
            for (std::size_t i = 0; !hasWarned && i < partOf(feed, part).size(); ++i)
                hasWarned = comparePart(facts, warnings, feed, part, i);
    }
}

} // namespace shapescope::checks
