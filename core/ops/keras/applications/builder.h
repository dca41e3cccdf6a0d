#pragma once

#include "core/ops/keras/models/model.h"

namespace shapescope::keras {

/// The pixels that a network was trained on, by the names of `imagenet_utils.preprocess_input`.
enum class Pixels {
    Levels, ///< From 0 to 255: the network scales them itself.
    Caffe,  ///< Blue, green and red, less their means.
    Tf,     ///< From -1 to 1.
    Torch   ///< Standardised.
};

/// What a network takes.
struct Intake {
    /// Under keras.applications, with its `preprocess_input`. Empty if that of its family does not suit it.
    std::string_view module;
    Pixels pixels = Pixels::Tf;
    /// That of its trained top; 0 if the top takes any.
    Index usualSide = 224;
    Index leastSide = 32;
    /// It takes the usual side even without its top, unless it is told another.
    bool keepsSide = false;
};

/// The height and width of a kernel or a pool, and how it moves.
struct Footprint {
    Index rows = 1;
    Index stride = 1;
    bool pads = true;
    /// 0 for a square.
    Index columns = 0;
};

/// Puts one of keras.applications together from the layer ops, as if each were written at the application's call.
/// A layer with an empty name gets one as usual.
class ApplicationBuilder {
public:
    /// Checks the arguments that all applications have. Throws code::ModelSetup where Keras refuses them.
    ApplicationBuilder(Call& call, const Intake& intake);

    const Symbol& input() const { return m_input; }
    bool isPretrained() const;
    bool hasTop() const { return m_call.flag("include_top"); }
    Index channelsOf(const Symbol& x) const;

    Value make(std::string_view className, const std::string& name, Arguments arguments = {});
    Value sequence(const std::string& name, Values layers);
    Symbol apply(const Value& layer, const Value& inputs);
    Symbol layer(std::string_view className, const std::string& name, const Value& inputs, Arguments arguments = {});
    /// A layer of a class that only this network has. It gives the shape of its first input, and may have a weight.
    Symbol ownLayer(const std::string& className, const std::string& name, const Value& inputs, Index weights = 0);
    /// An op of the registry, which is no layer.
    Symbol function(std::string_view op, const Arguments& arguments);

    Symbol conv(const Symbol& x, const std::string& name, Index filters, Footprint window = {}, bool hasBias = false);
    Symbol separable(const Symbol& x, const std::string& name, Index filters, Footprint window);
    Symbol depthwise(const Symbol& x, const std::string& name, Footprint window, Index multiplier = 1);
    Symbol pool(const Symbol& x, const std::string& name, Footprint window, bool averages = false);
    Symbol norm(const Symbol& x, const std::string& name, bool scales = true);
    Symbol activation(const Symbol& x, const std::string& name, const char* function = "relu");
    Symbol pad(const Symbol& x, const std::string& name, Index before, Index after);
    /// So that a kernel of that size with a stride of 2 and no padding of its own halves the sides, rounding up.
    Symbol padToHalve(const Symbol& x, const std::string& name, Index kernel);
    Symbol merge(std::string_view className, const std::string& name, const std::vector<Symbol>& inputs);

    /// An argument of the application, for a layer's parameter.
    Argument handedOn(const char* parameter, std::string keyword) const;
    /// As `pooling` says. Keras names the layer in some families only.
    Symbol pooled(const Symbol& x, bool isNamed);
    Symbol predictions(const Symbol& x, const std::string& name = "predictions");
    /// `name` is for a model that the script does not name.
    Value finish(const Symbol& output, const std::string& name);

private:
    StaticShape inputShape() const;
    Value traced(std::string_view op, const Arguments& arguments);
    void stateRange(Layer& first) const;

    Call& m_call;
    Intake m_intake;
    /// Keras makes layers at once, even within a traced function.
    Tracer::Scope m_scope;
    Symbol m_input;
    bool m_hasLayers = false;
};

/// The nearest multiple of 8 that is not a tenth below `channels`.
Index roundedChannels(double channels);

inline constexpr std::string_view usualParameters =
    "include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, "
    "classifier_activation='softmax'";

/// Registers a network under keras.applications, and under each of the space-separated `modules` there.
void defineApplication(const Definer& define, std::string_view name, std::string_view modules,
                       std::string_view parameters, TraceFunction build);

void defineStacks(const Definer& define);
void defineMobileNets(const Definer& define);
void defineEfficientNets(const Definer& define);
void defineInceptions(const Definer& define);
void defineNasNets(const Definer& define);
void defineConvNeXts(const Definer& define);

} // namespace shapescope::keras
