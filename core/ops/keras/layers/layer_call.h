#pragma once

#include "core/ops/keras/models/session.h"

// What the shape rules of layers share.

namespace shapescope::keras {

/// One call of a layer. Its errors are code::LayerInput, and name the layer.
class LayerCall {
public:
    explicit LayerCall(Call& call) : call(call), layer(selfOf(call)) {}

    /// One dense tensor of numbers. The first parameter after `self` is the layer's input.
    Symbol input(const ParameterRef& parameter = 1) const;
    /// The same of that rank, which one of unknown rank is taken to have. `what` completes "needs a batch of".
    Symbol input(int rank, std::string_view what, const ParameterRef& parameter = 1) const;
    Symbol inputOfAtLeast(int rank, std::string_view what, const ParameterRef& parameter = 1) const;
    /// The items of a list or tuple.
    std::vector<Symbol> inputs(const ParameterRef& parameter = 1) const;
    /// An axis of `x` from the front.
    int axis(const Symbol& x, Index axis) const;
    /// The size along an axis that the weights depend on. It may not be left open, or change between calls.
    Dim builtSize(const Symbol& x, int axis, const ParameterRef& parameter = 1) const;
    /// The weight `bias`, unless the layer is told to have none.
    void addBias(StaticShape shape, const std::string& name = "bias") const;

    /// A value of that kind, in the layer's dtype. By default the kind is that of the layer.
    Symbol result(const std::vector<Symbol>& inputs, StaticShape shape, std::optional<OpKind> kind = {},
                  std::optional<DType> dtype = {}) const;
    /// The same for a layer that only moves or picks items, and so keeps their dtype.
    Symbol moved(const std::vector<Symbol>& inputs, StaticShape shape, std::optional<OpKind> kind = {}) const;
    /// With the layer's `activation` applied.
    Value activated(const Symbol& linear) const;
    /// `complaint` follows the layer's class.
    Error error(std::string_view complaint) const;

    Call& call;
    Layer& layer;
};

using ShapeRule = std::function<Value(const LayerCall&)>;

/// As defineModelLayer, for a constructor that gives the layer's shape rule.
void defineRule(const Definer& define, std::string_view names, std::string_view parameters, std::string_view help,
                std::function<ShapeRule(Call&)> construct,
                std::string_view inputs = "inputs, training=None, mask=None");

// Readers of a constructor's arguments. They throw code::ModelSetup.

/// A count of units or filters; unknown if the script computes it by code that is not followed.
Dim countOf(const Call& call, const char* parameter);
/// One number for each of `rank` axes, or one for all.
std::vector<Index> sizesOf(const Call& call, const char* parameter, int rank, Index least = 1);
/// One of the space-separated `choices`, in lower case.
std::string choiceOf(const Call& call, const char* parameter, std::string_view choices);
/// By the parameter `data_format`, or else the session's default.
bool hasChannelsFirst(const Call& call);
/// Throws unless the parameter `activation` could be one.
void requireActivation(const Call& call);

/// A size that is computed from `from`: that itself if it is unchanged, and unknown for the same reason if that is.
Dim resized(const Dim& from, const std::function<Index(Index)>& rule);
Dim productOf(const std::vector<Dim>& dims);
Dim sumOf(const std::vector<Dim>& dims);

/// `x` with those sizes after its batch axis, of which one may be unknown. It keeps its values.
Symbol reshapedExamples(Call& call, const Symbol& x, const StaticShape& sizes);

/// Where the axes of a batch of sequences, images or volumes lie.
struct Layout {
    int rank = 2;
    bool channelsFirst = false;

    /// Counted from the end, for Keras 2 let further axes come before them.
    int channelAxis() const { return channelsFirst ? -rank - 1 : -1; }
    int spatialAxis(int i) const { return i - rank - (channelsFirst ? 0 : 1); }
    /// For messages: "images [batch, height, width, channels]".
    std::string text() const;
    Symbol inputOf(const LayerCall& use) const { return use.input(rank + 2, text()); }
};

/// A kernel or a pool on its way over the spatial axes.
struct Window {
    Layout layout;
    std::vector<Index> sizes, strides, dilations;
    bool isPadded = false;

    /// The shape of `x` with one item for each place of the window. Throws if there is none.
    StaticShape slidOver(const LayerCall& use, const Symbol& x) const;
};
/// From the parameters `kernel_size`, `strides`, `padding`, `data_format` and `dilation_rate`.
Window kernelOf(const Call& call, int rank);

void defineCoreLayers(const Definer& define);
void defineActivationLayers(const Definer& define);
void defineConvolutions(const Definer& define);
void definePooling(const Definer& define);
void defineNormalisations(const Definer& define);
void defineReshaping(const Definer& define);
void defineMerging(const Definer& define);
void defineRecurrent(const Definer& define);
void defineWrappers(const Definer& define);
void defineAttention(const Definer& define);
void defineLambda(const Definer& define);
void defineBackend(const Definer& define);

} // namespace shapescope::keras
