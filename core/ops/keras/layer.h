#pragma once

#include "core/ops/common/term.h"
#include "core/trace/definer.h"
#include "core/types/step.h"

#include <map>

namespace shapescope::keras {

/// What a layer does, as its constructor's arguments decide.
struct Behaviour {
    std::function<Value(Call&, const Term& inputs)> apply;
    /// What it does with training=False, if that differs.
    std::function<Value(Call&, const Term& inputs)> infer;
    /// Learns from all the examples, which come as one tensor.
    std::function<void(Call&, const Term& examples)> adapt;
    /// Its tokens, the special ones first.
    std::function<Term(Call&)> vocabulary;
    /// Of a layer that changes masks or labels with the images: replaces them all in a dict of float32 tensors.
    std::function<void(Call&, const Value& example)> applyTogether;
    /// That is needed for labels too, and not only for masks.
    bool mixesLabels = false;
};

/// The key of the masks in a dict of images.
inline constexpr const char* masksKey = "segmentation_masks";

/// The reasons of the sizes that a model's Input does not state.
inline constexpr const char* leftOpen = "The model's input leaves it open";
inline constexpr const char* openBatch = "It is the size of the batch";

struct Weight {
    std::string name;
    StaticShape shape;
    bool isTrainable = true;
};

/// Its constructor's arguments are its attributes.
class Layer : public Fields {
public:
    /// `call` makes it. Its `name` and `trainable` are read, as parameters or among the `kwargs`.
    Layer(Call& call, const std::string& type);

    std::vector<std::string_view> baseTypeNames() const override { return {"Layer"}; }
    StepPtr construction() const override { return m_construction; }
    std::string repr() const override { return "<" + className + ">"; }
    bool setAttribute(std::string_view name, const Value& value) override;

    std::string name() const;
    /// Where it is made.
    CallSite site() const { return {m_construction->span, m_construction->name}; }
    /// The layers in it, or for a model those of `model.layers`.
    virtual Values parts() const { return wrapped; }

    /// A weight is added only by the first call.
    void addWeight(std::string name, StaticShape shape, bool isTrainable = true);
    /// The size along that axis of the parameter's tensor, which the weights were made for. Throws code::LayerInput if
    /// the first call had another.
    Dim builtSize(const ParameterRef& parameter, const Symbol& input, int axis, int item = -1);

    int number = 0;
    std::string className;
    Behaviour behaviour;
    /// Layers that it applies, as TimeDistributed does.
    Values wrapped;
    std::vector<Weight> weights;
    /// Its first call has ended.
    bool isBuilt = false;
    bool hasFailed = false;
    /// What its first call gave.
    Value firstResult;
    /// Its calls on the tensors of functional models, as positions among the session's nodes.
    std::vector<std::size_t> nodes;

private:
    StepPtr m_construction;
    std::map<std::string, Dim> m_builtSizes;
};
using LayerPtr = std::shared_ptr<Layer>;

/// Of a layer or a model, be it an instance of the user's subclass; null for any other value.
LayerPtr layerOf(const Value& value);
/// The layer whose method is called.
Layer& selfOf(const Call& call);
/// Calls a layer that lies within another, as if that were written where the layer is made.
Value callLayer(Call& call, const Value& layer, Arguments arguments);
/// Runs the body of a layer's `__call__`, and keeps track of how that went.
Value tracking(Call& call, const std::function<Value()>& body);

enum class Learns { Nothing, Statistics, Vocabulary };

/// Registers the constructor, which also takes any keywords, and the methods. The input is the parameter `inputs`.
/// The kind of `define` is that of calling the layer.
void defineLayer(const Definer& define, const std::string& name, std::string_view parameters, std::string_view help,
                 std::function<Behaviour(Call&)> construct, Learns learns = Learns::Nothing);

/// The same for a layer that takes what it is given as it is, be that a list of tensors. `names` are those of its
/// class. `inputs` are the parameters of calling it, of which the first is passed to Behaviour::apply.
void defineModelLayer(const Definer& define, std::string_view names, std::string_view parameters, std::string_view help,
                      std::function<Behaviour(Call&, Layer&)> construct,
                      std::string_view inputs = "inputs, training=None, mask=None");
/// Results that have types, but no values.
std::vector<Symbol> emitWithoutValues(Call& call, const std::vector<Symbol>& inputs, std::vector<TensorType> types);

/// The text of a parameter, which must be among the space-separated `choices`.
std::string chosen(const Call& call, const char* parameter, std::string_view choices);
/// The dtype in which the layer computes: that of the keyword `dtype`, or `otherwise`.
DType layerDType(const Call& call, DType otherwise = DType::Float32);

void defineBasicLayers(const Definer& define);
void defineImageLayers(const Definer& define);
void defineAugmentations(const Definer& define);
void defineAudioLayers(const Definer& define);
void defineCategoryLayers(const Definer& define);
void defineLookupLayers(const Definer& define);
void defineOps(const Definer& define);
void defineUtilities(const Definer& define);
void defineKerasDatasets(const Definer& define);
void defineTimeseries(const Definer& define);
void defineSplitting(const Definer& define);
void defineTfds(const Definer& define);
void defineModels(const Definer& define);
void defineModelLayers(const Definer& define);
void defineBackbones(const Definer& define);
void defineLosses(const Definer& define);

} // namespace shapescope::keras
