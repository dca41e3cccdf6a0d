#include "core/base/text.h"
#include "core/checks/causes/causes.h"
#include "core/checks/fixes/reshaping.h"
#include "core/checks/warnings/warnings.h"
#include "core/ops/keras/losses/catalogue.h"

// The elements that reach a "Model expects" stage, against what it states.

namespace shapescope::checks {
namespace {

/// A shape, or one for each of several inputs, in the order in which TensorFlow flattens them.
void collectShapes(const Operand& stated, std::vector<std::vector<Index>>& shapes) {
    if (std::ranges::all_of(stated.items, [](const Operand& item) {
            return item.items.empty() && !item.text.starts_with('[') && !item.text.starts_with('(');
        })) {
        std::vector<Index>& sizes = shapes.emplace_back();
        for (const Operand& item : stated.items)
            sizes.push_back(static_cast<Index>(numberOf(&item).value_or(-1)));
        return;
    }
    std::vector<const Operand*> items;
    for (const Operand& item : stated.items)
        items.push_back(&item);
    if (items[0]->name.ends_with("']"))
        std::ranges::sort(items, {}, &Operand::name);
    for (const Operand* item : items)
        collectShapes(*item, shapes);
}

class ModelCheck {
public:
    ModelCheck(const Facts& facts, Warnings& warnings, const FlowStage& stage)
        : m_facts(facts), m_warnings(warnings), m_stage(stage), m_element(stage.input()->type->element) {
        const Structure& structure = m_element.structure;
        const bool isPair = structure.kind == Structure::Kind::Tuple && structure.items.size() > 1;
        m_featureCount = isPair ? structure.items[0].leafCount() : structure.leafCount();
        m_hasLabel = isPair && structure.items[1].leafCount() == 1;
    }

    void features() {
        const Operand* stated = m_stage.step->operand("input_shape");
        std::vector<std::vector<Index>> shapes;
        if (!stated->items.empty())
            collectShapes(*stated, shapes);
        if (!shapes.empty() && std::ssize(shapes) != m_featureCount) {
            report(code::ModelInput,
                   fmt::format("The model has {}, but the features are {}", counted(std::ssize(shapes), "input"),
                               counted(m_featureCount, "tensor")))
                .helping("An element is the features, or a pair of features and labels");
            return;
        }
        for (int i = 0; i < std::ssize(shapes); ++i)
            if (!shape(i, shapes[i]))
                return;
        // "tf.float32" or "'float32'"
        std::string name = m_stage.step->operand("input_dtype")->text;
        std::erase(name, '\'');
        const std::optional<DType> wanted = dtypeNamed(name.substr(name.rfind('.') + 1));
        if (wanted && m_featureCount == 1 && wanted != m_element.components[0].dtype)
            otherDType(*wanted);
    }

    void labels() {
        using keras::Pairing;
        std::string loss = m_stage.step->operand("loss")->text;
        std::erase_if(loss, [](char c) { return c == '\'' || c == '<' || c == '>'; });
        const keras::Formula* formula = keras::formulaNamed(loss.substr(loss.rfind('.') + 1));
        const Pairing pairing = formula ? formula->pairing : Pairing::Any;
        const auto classes = static_cast<Index>(numberOf(m_stage.step->operand("num_classes")).value_or(0));
        if (loss == "None" && classes == 0)
            return;
        if (!m_hasLabel) {
            if (m_element.structure.items.size() < 2 || m_element.structure.kind != Structure::Kind::Tuple)
                report(code::ModelLabels,
                       fmt::format("The loss needs a pair of features and labels, but the element is {}",
                                   m_element.text()));
            return;
        }
        const TensorType& label = m_element.components[m_featureCount];
        if (label.dtype == DType::String) {
            report(code::ModelLabels, "The labels are text, and a loss needs numbers")
                .helping("Number them with tf.keras.layers.StringLookup");
            return;
        }
        // Until the features have their batch axis, the labels' axes mean nothing.
        if (!label.shape.hasRank() || label.rank() == 0 || m_lacksBatch)
            return;
        const Dim last = label.rank() > 1 ? label.shape[-1] : Dim(1);
        const bool isOneHot =
            last.size > 1 && (findInHistory(label, OpKind::OneHot) || (label.rank() == 2 && last.size == classes));
        // The predictions that the stage stands for have a row for each label.
        const StaticShape rows =
            label.rank() > 1 && (isOneHot || last.is(1)) ? label.shape.slice(0, label.rank() - 1) : label.shape;
        const Index units = classes > 0 ? classes : isOneHot ? last.size : pairing == Pairing::OneHot ? 2 : -1;
        const bool fits =
            keras::pairedShape(pairing, keras::aligned({label.shape, rows + StaticShape{units}})).has_value();
        if (pairing == Pairing::Sparse && !fits)
            reportLabels(
                fmt::format("The loss takes class numbers, but the labels are one-hot, {}", label.shape.text()),
                "Turn them into class numbers", "tf.argmax($, -1)")
                .setting("Use categorical_crossentropy", m_stage, "loss", "'categorical_crossentropy'");
        else if (pairing == Pairing::OneHot && !fits && last.is(1))
            reportLabels(
                fmt::format("The loss takes one-hot rows, but the labels are class numbers, {}", label.shape.text()),
                "Make them one-hot",
                classes ? fmt::format("tf.one_hot({}, {})", label.rank() > 1 ? "tf.squeeze($, -1)" : "$", classes) : "")
                .setting("Use sparse_categorical_crossentropy", m_stage, "loss", "'sparse_categorical_crossentropy'");
        else if (isOneHot && classes > 0 && last.size != classes)
            reportLabels(fmt::format("The labels have {} classes, and the model has {}", last.size, classes), "", "");
        else if (isOneHot && label.rank() == 3 && label.shape[1].is(1))
            reportLabels(fmt::format("The labels are {}, with an axis too many", label.shape.text()), "Drop that axis",
                         "tf.squeeze($, 1)");
        else if ((pairing == Pairing::Distance || pairing == Pairing::Binary) && label.rank() == 1)
            reportLabels(fmt::format("The labels are {}, but a model with one output gives [?, 1]; outside Keras's own "
                                     "losses the two broadcast to a square",
                                     label.shape.text()),
                         "Give them a last axis", "tf.expand_dims($, -1)")
                ->severity = Severity::Note;
        if (!isOneHot && last.is(1) && pairing != Pairing::Distance)
            labelRange(pairing == Pairing::Binary ? 2 : classes);
    }

private:
    Warning report(Code code, std::string message) {
        Warning warning = m_warnings.add(code, m_stage, std::move(message));
        warning->severity = Severity::Error;
        return warning;
    }

    void propose(Warning& warning, int component, std::string title, std::string pattern, std::string cost = {}) const {
        if (!pattern.empty())
            warning.fixedBy(
                std::move(title),
                [stage = m_stage.id, code = mappingOf(m_element, component, std::move(pattern))](Rewrite& edit) {
                    edit.insertBefore(stage, "map", {{"map_func", code}});
                },
                std::move(cost));
    }

    void blame(Warning& warning, const OriginPtr& origin, const TensorType& type) const {
        if (const StepPtr maker = madeBy(origin); maker && maker->stage != 0)
            warning.causedBy(maker, fmt::format("{} leads to {}", whereIs(m_facts.flow, maker), type.text()),
                             "leads to " + type.text());
    }

    Warning reportLabels(std::string message, std::string title, std::string pattern) {
        const TensorType& label = m_element.components[m_featureCount];
        Warning warning = report(code::ModelLabels, std::move(message));
        if (label.rank() > 1)
            blame(warning, label.shape[-1].origin, label);
        propose(warning, m_featureCount, std::move(title), std::move(pattern));
        return warning;
    }

    /// True if it fits.
    bool shape(int component, const std::vector<Index>& wanted) {
        const TensorType& type = m_element.components[component];
        const StaticShape stated(std::vector<Dim>(wanted.begin(), wanted.end()));
        const bool hasBatch = m_stage.input()->type->batchAxes > 0;
        // One image of [32, 32, 3] is not 32 examples of [32, 3].
        m_lacksBatch = !hasBatch && type.shape.hasRank() && stated.slice(1).compatibleWith(type.shape);
        if (!m_lacksBatch && stated.compatibleWith(type.shape))
            return true;
        const std::vector<Reshaping> ways = reshapingsOf(type, wanted);
        const std::string reason = m_lacksBatch   ? ": the batch axis is missing"
                                   : ways.empty() ? ""
                                                  : ": " + ways[0].reason;
        Warning warning = report(code::ModelInput, fmt::format("The model takes {}, but gets {}{}", stated.text(),
                                                               type.shape.text(), reason));
        if (m_lacksBatch) {
            warning.fixedBy("Add Batch", [stage = m_stage.id, size = wanted[0] > 0 ? wanted[0] : 32](Rewrite& edit) {
                edit.insertBefore(stage, "batch", {{"batch_size", std::to_string(size)}});
            });
            return false;
        }
        const Fault fault(Error(code::ModelInput, warning->message), m_stage.step);
        warning->cause = causeOfMisfit(BlameContext(m_facts.flow, fault),
                                       {.type = &type, .name = componentName(m_element, component)}, wanted);
        if (const FlowStage* again = type.rank() > 1 && isBatchAxis(type.shape[1])
                                         ? m_facts.flow.stageAt(madeBy(type.shape[0].origin))
                                         : nullptr)
            warning.fixedBy("Remove the second " + again->title, [id = again->id](Rewrite& edit) { edit.remove(id); });
        for (const Reshaping& way : ways)
            propose(warning, component, way.title, way.pattern, way.cost);
        return false;
    }

    void otherDType(DType wanted) {
        const TensorType& type = m_element.components[0];
        const bool isCastable = type.dtype != DType::String && wanted != DType::String;
        Warning warning = report(code::ModelInput,
                                 fmt::format("The model takes {}, but gets {}", nameOf(wanted), nameOf(type.dtype)));
        blame(warning, type.dtypeOrigin, type);
        if (!isCastable)
            return;
        // Keras casts numbers itself, but does not scale them.
        warning->severity = Severity::Warning;
        if (type.dtype == DType::UInt8 && isFloating(wanted))
            propose(warning, 0, "Scale to 0-1", fmt::format("tf.cast($, {}) / 255.0", codeOf(wanted)));
        propose(warning, 0, fmt::format("Cast to {}", nameOf(wanted)), fmt::format("tf.cast($, {})", codeOf(wanted)));
    }

    void labelRange(Index classes) {
        const StageObservation* stage = m_facts.observationOf(*m_stage.input());
        if (classes == 0 || !stage || stage->components.empty())
            return;
        const ComponentObservation& seen = stage->components[m_featureCount];
        if (seen.valuesSeen == 0 || (seen.least >= 0 && seen.most <= static_cast<double>(classes - 1)))
            return;
        Warning warning =
            m_warnings.add(code::LabelOutOfRange, m_stage,
                           fmt::format("The labels span {:g} to {:g}, but the model's classes are 0 to {}", seen.least,
                                       seen.most, classes - 1));
        if (seen.least == 1 && seen.most == static_cast<double>(classes))
            propose(warning, m_featureCount, "Count classes from 0", "$ - 1");
    }

    const Facts& m_facts;
    Warnings& m_warnings;
    const FlowStage& m_stage;
    const ElementType& m_element;
    int m_featureCount = 0;
    bool m_hasLabel = false;
    bool m_lacksBatch = false;
};

} // namespace

void checkModels(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* stage : facts.stages(OpKind::ModelExpects)) {
        ModelCheck check(facts, warnings, *stage);
        check.features();
        check.labels();
    }
}

} // namespace shapescope::checks
