#include "core/ops/keras/losses/objective.h"

#include "core/base/text.h"
#include "core/ops/python/support.h"
#include "core/trace/interpreter.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/python/objects.h"

// Making losses and metrics.

namespace shapescope::keras {
namespace {

std::string_view lastNameOf(std::string_view path) {
    return path.substr(path.rfind('.') + 1);
}

const Formula* formulaByShapes(const ShapePair& shapes, std::string_view measure) {
    const StaticShape &labels = shapes.labels, &predictions = shapes.predictions;
    if (labels.rank() < 1 || predictions.rank() < 1 || !predictions[-1].known())
        return formulaNamed("mean");
    const bool isSparse = labels.rank() < predictions.rank() || labels[-1].is(1);
    return formulaNamed(fmt::format("{}_{}",
                                    predictions[-1].is(1) ? "binary"
                                    : isSparse            ? "sparse_categorical"
                                                          : "categorical",
                                    measure));
}

Error unknownObjective(Call& call, Measure measure, const std::string& name) {
    const char* noun = measure == Measure::Loss ? "loss" : "metric";
    const std::string meant = meantName(measure, name);
    // A script may add names of its own.
    if (meant.empty() || call.tracer().interpreter().kerasDialect().hasCustomObjects())
        return unsupported(fmt::format("The {} named {}", noun, pythonQuoted(name)));
    return Error(code::ModelSetup, "Keras has no {} named {}", noun, pythonQuoted(name))
        .helping("Did you mean " + meant + "?");
}

ObjectivePtr objectiveNamed(Call& call, Measure measure, const std::string& name, const ShapePair& shapes) {
    const Formula* formula = formulaNamed(name);
    if (measure == Measure::Metric && isAmong(lowered(name), "accuracy acc"))
        // Keras 2 also went by the loss.
        formula = lossRulesOf(call) == LossRules::Keras3 ? formulaByShapes(shapes, "accuracy") : formulaNamed("mean");
    else if (isAmong(lowered(name), "crossentropy ce"))
        formula = formulaByShapes(shapes, "crossentropy");
    if (!formula)
        throw unknownObjective(call, measure, name);
    return std::make_shared<Objective>(measure, formula);
}

void keepArguments(const Call& call, Objective& objective) {
    for (const Argument& argument : call.arguments())
        if (!isAmong(argument.keyword, "self args kwargs"))
            objective.set(argument.keyword, argument.value);
    for (const auto& [key, value] : call["kwargs"].entries())
        objective.set(key.text(), value);
}

void defineClasses(const Definer& define, Measure measure, const Formula& formula) {
    const bool isLoss = measure == Measure::Loss;
    const std::string_view classes = isLoss ? formula.lossClasses : formula.metricClasses;
    if (classes.empty())
        return;
    const std::string_view own = !formula.classParameters.empty() ? formula.classParameters
                                 : isLoss                         ? formula.parameters
                                                                  : "";
    define.modelling(
        namesUnder(isLoss ? "tf.keras.losses. tf.losses." : "tf.keras.metrics. tf.metrics.", classes),
        fmt::format("{}{}{}*args, **kwargs", own, own.empty() ? "" : ", ",
                    isLoss ? "reduction='sum_over_batch_size', " : ""),
        isLoss ? "A loss, to compile a model with or to call." : "A metric, to compile a model with or to update.",
        [measure, &formula](Call& call) {
            const auto objective = std::make_shared<Objective>(measure, &formula, call.step());
            keepArguments(call, *objective);
            if (const std::string_view written = call.site().name.text(); formulaNamed(written) == &formula)
                objective->title = written;
            return Value::object(objective);
        });
}

TraceFunction newObjective(Measure measure) {
    return [measure](Call& call) {
        const auto instance = call[0].as<python::Instance>();
        if (!instance)
            throw unsupported("A loss or a metric without a class");
        const auto objective =
            std::make_shared<Objective>(measure, formulaNamed(lastNameOf(instance->type->foreignBase)));
        objective->owner = call[0];
        objective->title = instance->type->name;
        return Value::object(objective);
    };
}

Value initialiseObjective(Call& call) {
    const ObjectivePtr objective = objectiveOf(call[0]);
    const auto instance = objective ? objective->owner.as<python::Instance>() : nullptr;
    if (!instance)
        throw unsupported("Initialising " + call[0].description());
    keepArguments(call, *objective);
    const std::string& base = instance->type->foreignBase;
    if (base.ends_with("Wrapper")) {
        const Values& given = call["args"].items();
        objective->function = given.empty() ? (*objective)["fn"] : given[0];
    } else if (const ObjectivePtr made =
                   objective->formula ? objectiveOf(call.use(base, python::forwarded(call))) : nullptr) {
        for (const auto& [name, value] : made->entries())
            objective->set(name, value);
    }
    return {};
}

TraceFunction resolving(Measure measure) {
    return [measure](Call& call) {
        const ShapePair open{StaticShape::unknownRank(), StaticShape::unknownRank()};
        return Value::object(resolvedObjective(call, measure, call[0], open));
    };
}

} // namespace

Objective::Objective(Measure measure, const Formula* formula, StepPtr construction)
    : Fields(measure == Measure::Loss ? "Loss" : "Metric", {}), measure(measure), formula(formula),
      title(formula ? formula->name() : ""), m_construction(std::move(construction)) {
    if (formula && !formula->isFunction)
        title = formula->metricClasses.substr(0, formula->metricClasses.find(' '));
    set("formula", formula ? std::string(formula->name()) : "");
    set("name", title);
    set("dtype", "float32");
}

bool Objective::setAttribute(std::string_view name, const Value& value) {
    set(name, value);
    return true;
}

ObjectivePtr objectiveOf(const Value& value) {
    const auto instance = value.as<python::Instance>();
    return instance && instance->base() ? instance->base()->as<Objective>() : value.as<Objective>();
}

const Formula* formulaOf(const Value& value) {
    if (const auto objective = value.as<Objective>())
        return objective->formula;
    if (value.isText())
        return formulaNamed(value.text());
    if (!value.is(Value::Kind::Name))
        return nullptr;
    const std::string_view name = lastNameOf(value.text());
    const std::string_view module = std::string_view(value.text()).substr(0, value.text().rfind('.'));
    return module.starts_with("tf.") && isAmong(lastNameOf(module), "losses metrics objectives") ? formulaNamed(name)
                                                                                                 : nullptr;
}

std::string meantName(Measure measure, std::string_view name) {
    if (measure == Measure::Metric && lowered(name) == "rmse")
        return "root_mean_squared_error";
    std::vector<std::string> known{measure == Measure::Metric ? "accuracy" : "mse"};
    for (const Formula& formula : formulas())
        if (measure == Measure::Metric || !formula.lossClasses.empty())
            known.emplace_back(formula.name());
    const std::string meant = closestSpelling(name, known).value_or("");
    return name.size() > meant.size() + 2 ? "" : meant;
}

ObjectivePtr resolvedObjective(Call& call, Measure measure, const Value& given, const ShapePair& shapes) {
    if (const Value* opaque = given.findOpaque())
        throw NeedsOpaque(*opaque);
    if (given.isText())
        return objectiveNamed(call, measure, given.text(), shapes);
    if (given.as<python::UserClass>())
        return resolvedObjective(call, measure, call.invoke(given, {}), shapes);
    const ObjectivePtr made = objectiveOf(given);
    if (made && made->measure == measure)
        return std::make_shared<Objective>(*made);
    const auto objective = std::make_shared<Objective>(measure, formulaOf(given));
    if (objective->formula)
        return objective;
    Interpreter& interpreter = call.tracer().interpreter();
    if (!made && !interpreter.isCallable(given))
        throw unsupported(fmt::format("{} as a loss or a metric", given.description()));
    const std::optional<FunctionInfo> info = interpreter.describeFunction(given);
    objective->function = given;
    objective->title = info && !info->name.empty() ? info->name : measure == Measure::Loss ? "The loss" : "The metric";
    return objective;
}

void defineObjectives(const Definer& define) {
    for (const Formula& formula : formulas())
        for (const Measure measure : {Measure::Loss, Measure::Metric})
            defineClasses(define, measure, formula);
    constexpr const char* part = "Keras's part of an instance of a subclass.";
    define.modelling("Loss.__new__", "instance", part, newObjective(Measure::Loss));
    define.modelling("Metric.__new__", "instance", part, newObjective(Measure::Metric));
    define.modelling("Loss.__init__ Metric.__init__", "self, *args, **kwargs", "Takes the options.",
                     initialiseObjective);
    define.modelling("tf.keras.losses.get", "identifier", "The loss of that name.", resolving(Measure::Loss));
    define.modelling("tf.keras.metrics.get", "identifier", "The metric of that name.", resolving(Measure::Metric));
    define.modelling("tf.keras.metrics.MeanMetricWrapper", "fn, name=None, dtype=None",
                     "The mean of a function of labels and predictions.", resolving(Measure::Metric));
}

} // namespace shapescope::keras
