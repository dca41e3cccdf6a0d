#pragma once

#include "core/ops/keras/losses/catalogue.h"
#include "core/ops/keras/models/model.h"

namespace shapescope::keras {

/// A Loss or a Metric. Its fields are the arguments of its constructor, and `formula`, the name of what it computes.
class Objective : public Fields {
public:
    Objective(Measure measure, const Formula* formula, StepPtr construction = {});

    StepPtr construction() const override { return m_construction; }
    std::string repr() const override { return "<" + title + ">"; }
    bool setAttribute(std::string_view name, const Value& value) override;

    Measure measure;
    /// Null if the author's own code says what it computes.
    const Formula* formula;
    /// For messages.
    std::string title;
    /// The author's function of y_true and y_pred; else None.
    Value function;
    /// The instance of the author's subclass that it is a part of; else None.
    Value owner;
    /// `compile` was given it.
    bool isCompiled = false;

private:
    StepPtr m_construction;
};
using ObjectivePtr = std::shared_ptr<Objective>;

/// Of a Loss or a Metric, be it an instance of the author's subclass; null for any other value.
ObjectivePtr objectiveOf(const Value& value);
/// Of a name, a function, a class or an object of Keras's own; else null.
const Formula* formulaOf(const Value& value);
/// The name that this is a misspelling of; empty if there is none.
std::string meantName(Measure measure, std::string_view name);
/// What `compile` makes of a name, a function, a class or an object. Throws code::ModelSetup.
ObjectivePtr resolvedObjective(Call& call, Measure measure, const Value& given, const ShapePair& shapes);

LossRules lossRulesOf(const Call& call);
/// Checks the call's y_true and y_pred, and gives the shape of the values. Throws code::ModelLabels.
StaticShape appliedFormula(Call& call, const Objective& objective, const Symbol& labels, const Symbol& predictions,
                           bool aligns);
/// The same for those values and the call's sample_weight.
StaticShape appliedWeights(const Call& call, const Objective& objective, const StaticShape& values,
                           const Symbol& weights);

void defineObjectives(const Definer& define);
void defineApplications(const Definer& define);

} // namespace shapescope::keras
