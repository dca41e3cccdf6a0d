#pragma once

#include "core/trace/definer.h"

namespace shapescope {

/// What tf.random.Generator and Keras's random layers draw from, whatever the global seed is. Two with one seed agree
/// in their first use, in their second, and so on. A random op takes one as its `seed`.
class SeedGenerator : public PythonObject {
public:
    explicit SeedGenerator(std::optional<Index> seed) : m_seed(seed) {}
    /// For the `seed` of a function of keras.random, where a plain number gives the same draws in every call.
    static Value ofKerasCall(const Call& call);
    /// For a layer whose constructor is `call`. Without a `seed`, Keras takes one from Python's `random`.
    static std::shared_ptr<SeedGenerator> ofLayer(Call& call);

    std::string typeName() const override { return "RandomGenerator"; }
    /// For EmitOptions::seed, of the op that `call` is about to emit.
    std::optional<Index> next(const Call& call);
    /// Nothing, unless it stands for a plain number: then the seed for a stateless op.
    std::optional<Tensor> nextStateless();

private:
    std::optional<Index> m_seed;
    std::uint64_t m_uses = 0;
    bool m_isStateless = false;
};

/// For EmitOptions::seed, of an op with a parameter `seed`. Eager ops with one seed go on in one stream if TensorFlow
/// runs the same kernel for them, which `kernel` and `dtype` name.
std::optional<Index> streamFor(Call& call, std::string_view kernel, DType dtype);

void defineSeeding(const Definer& define);

} // namespace shapescope
