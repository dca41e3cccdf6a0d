#pragma once

#include "core/ops/keras/layer.h"
#include "core/trace/plugins/keras.h"
#include "core/trace/tracer.h"

namespace shapescope::keras {

class Model;
using python::KerasVersion;

/// A call on the tensors that stem from an Input. Functional models are made of these.
struct KerasNode {
    /// Null for an Input.
    const Op* op = nullptr;
    Arguments arguments;
    CallSite site;
    /// Null for a function of tensors.
    LayerPtr layer;
    /// The tensors among the leaves of its arguments that stem from an Input.
    std::vector<Symbol> inputs;
    Value result;
};

/// A call of a layer that has ended.
struct EndedCall {
    LayerPtr layer;
    StepPtr step;
    /// The steps that made its results.
    std::vector<StepPtr> makers;
    std::optional<Fault> failure;
};

/// What Keras keeps for as long as a script runs.
class Session : public PythonObject {
public:
    explicit Session(Tracer& tracer) : m_tracer(tracer) {}
    static Session& of(Tracer& tracer);
    static Session& of(const Call& call) { return of(call.tracer()); }
    std::string typeName() const override { return "KerasSession"; }

    KerasVersion version() const;
    /// "dense", then "dense_1".
    std::string nameFor(std::string_view className);
    void forgetNames() { m_nameCounts.clear(); }
    int nextNumber() { return ++m_layerCount; }

    /// The tensor of a new InputLayer.
    Symbol addInput(Call& call, const LayerPtr& layer, TensorType type);
    const std::deque<KerasNode>& nodes() const { return m_nodes; }
    /// The position of the node that gave it; nothing unless it stems from an Input.
    std::optional<std::size_t> producerOf(const Value& tensor) const;

    /// In the order in which they were made.
    std::vector<std::shared_ptr<Model>> models;
    /// As they end, so a layer comes after those within it. A long loop leaves only its first ones.
    std::vector<EndedCall> calls;
    /// As `keras.backend.set_image_data_format`.
    bool hasChannelsFirst = false;
    bool statesChannels = false;
    /// Keras 1 had the channels first unless a file of settings said otherwise, so the shape of an image decides.
    void noteInputShape(const Value& shape);
    /// An Input has a size that the script states and Shapescope does not know. So an unknown size is no fault.
    bool lacksStatedSizes = false;
    /// The script has chosen other floats than float32 for its layers, whose dtypes are then not known.
    bool hasOtherFloats = false;
    /// A layer makes a mask, which others may get where Shapescope passes None.
    bool hasMasks = false;
    /// A layer or a model has called `add_loss`.
    bool hasAddedLoss = false;
    /// How many calls of layers the running code lies in.
    int depth = 0;
    /// The places of the errors that layers, models and losses have raised.
    std::vector<Span> failures;

private:
    std::optional<Value> record(const Op& op, const Arguments& arguments, const CallSite& site);
    void addNode(KerasNode node);

    Tracer& m_tracer;
    std::shared_ptr<Graph> m_graph = std::make_shared<Graph>(m_tracer.rootGraph());
    std::deque<KerasNode> m_nodes;
    std::map<const Symbol::Data*, std::size_t> m_producers;
    std::map<std::string, int> m_nameCounts;
    int m_layerCount = 0;
};

} // namespace shapescope::keras
