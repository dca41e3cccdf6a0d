#pragma once

#include "core/ops/keras/models/session.h"
#include "core/trace/model_values.h"

namespace shapescope::keras {

/// A call of `compile`.
struct Compilation {
    StepPtr step;
    Argument loss;
    Argument lossWeights;
    Argument metrics;
    Argument weightedMetrics;
};

class Model : public Layer {
public:
    using Layer::Layer;
    std::vector<std::string_view> baseTypeNames() const override { return {"Model", "Layer"}; }
    Values parts() const override { return layers; }
    /// Those of the layers that give its outputs, in the order of their leaves. Empty for a subclass.
    std::vector<std::string> outputNames(const Session& session) const;

    /// The instance of the user's subclass that it is a part of; else None.
    Value owner;
    Values layers;
    /// Nests of the tensors that stem from its Inputs; None if it has no Input.
    Value inputs;
    Value outputs;
    std::optional<Compilation> compilation;
    /// The Opaque that stands for its results, if it could not be put together.
    std::optional<Value> flaw;
    /// Why some of what it is given is not checked; empty if all is.
    std::string doubt;
    /// It has been given data.
    bool isUsed = false;
    /// Of a Sequential: where each of its layers is listed.
    std::vector<Span> places;
    /// For `onceForEachShape`.
    std::map<std::string, Value> resultsByInput;
};
using ModelPtr = std::shared_ptr<Model>;

/// Null unless it is a model, or an instance of the user's subclass of one.
ModelPtr modelOf(const Value& value);

/// As `keras.Input`. The shape has the batch axis. An empty name is one to make up.
Symbol makeInput(Call& call, const StaticShape& shape, DType dtype, const std::string& name = {});
/// As `keras.Model(inputs, outputs, name)`.
Value makeFunctional(Call& call, const Value& inputs, const Value& outputs, const std::string& name = {});
/// Makes `model` apply what leads from those inputs to those outputs.
void connect(Call& call, Model& model, const Value& inputs, const Value& outputs);

enum class Sizes { MustFit, MayDiffer };
/// The tensors of `given` as the model's Inputs take them, in the order of those. Throws code::ModelInput.
Values acceptedInputs(Call& call, const Model& model, const Argument& given, Sizes sizes);
/// With the batch axis; nothing unless the layer's constructor was told the shape of its input.
std::optional<StaticShape> statedInputOf(Call& call, const Layer& layer);

/// For a call of a model that lies in no other: adds a feed if the input stems from an element of a stage.
void noteDirectFeed(Call& call);
/// What `apply` gives for the call's input. It is left out if it has had such an input at that place before.
Value onceForEachShape(Call& call, Model& model, const std::function<Value()>& apply);

/// Fills in the trace's models, once the script has run.
void describeModels(Tracer& tracer);

void defineInputs(const Definer& define);
void defineFunctional(const Definer& define);
void defineSequential(const Definer& define);
void defineSubclasses(const Definer& define);
void defineMembers(const Definer& define);
void defineStoredModels(const Definer& define);
void defineTraining(const Definer& define);

} // namespace shapescope::keras
