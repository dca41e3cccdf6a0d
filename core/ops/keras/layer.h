#pragma once

#include "core/ops/common/term.h"
#include "core/trace/definer.h"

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
};

/// A preprocessing layer. Its constructor's arguments are its attributes.
class Layer : public Fields {
public:
    Layer(std::string name, Entries settings, Behaviour behaviour)
        : Fields(std::move(name), std::move(settings)), m_behaviour(std::move(behaviour)) {}
    const Behaviour& behaviour() const { return m_behaviour; }

private:
    Behaviour m_behaviour;
};

enum class Learns { Nothing, Statistics, Vocabulary };

/// Registers the constructor, which also takes any keywords, and the methods. The input is the parameter `inputs`.
/// The kind of `define` is that of calling the layer.
void defineLayer(const Definer& define, const std::string& name, std::string_view parameters, std::string_view help,
                 std::function<Behaviour(Call&)> construct, Learns learns = Learns::Nothing);

/// The text of a parameter, which must be among the space-separated `choices`.
std::string chosen(const Call& call, const char* parameter, std::string_view choices);
/// The dtype in which the layer computes: that of the keyword `dtype`, or `otherwise`.
DType layerDType(const Call& call, DType otherwise = DType::Float32);

void defineBasicLayers(const Definer& define);
void defineImageLayers(const Definer& define);
void defineAugmentations(const Definer& define);
void defineCategoryLayers(const Definer& define);
void defineLookupLayers(const Definer& define);
void defineOps(const Definer& define);
void defineUtilities(const Definer& define);
void defineKerasDatasets(const Definer& define);
void defineTimeseries(const Definer& define);
void defineSplitting(const Definer& define);
void defineTfds(const Definer& define);

} // namespace shapescope::keras
