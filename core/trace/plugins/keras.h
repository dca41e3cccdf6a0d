#pragma once

#include "core/trace/python/plugins.h"

// What the interpreter knows of Keras. Layers and models themselves are ops, in core/ops/keras.

namespace shapescope::python {

enum class KerasVersion { One, Two, Three };

/// Tells from a script's spelling which Keras it was written for.
class KerasDialect : public Observer {
public:
    explicit KerasDialect(const Interpreter& interpreter) : m_interpreter(interpreter) {}

    /// The latest that the script can be meant for.
    KerasVersion version() const;
    /// It imports `keras` itself, and not through TensorFlow.
    bool isStandalone() const;

    /// Rewrites the arguments of a layer's constructor at that canonical path as Keras 3 takes them.
    void respell(std::string_view path, Arguments& arguments) const;
    /// It may give Keras names of its own for activations and their like.
    bool hasCustomObjects() const { return m_hasCustomObjects; }

    void loaded(const syntax::Module& module) override;

private:
    const Interpreter& m_interpreter;
    KerasVersion m_spelled = KerasVersion::Three;
    bool m_hasCustomObjects = false;
};

/// As Library::baseOf: the op that makes the library's part of an instance of a subclass; empty if there is none.
std::string_view kerasBaseOf(const UserClass& type);
/// The function or class at this canonical path makes a whole model.
bool makesModel(std::string_view path);
/// It makes a model, or a part of one or of its training.
bool belongsToModel(std::string_view path);

/// The reason of an Opaque that stands for what a model computes. The code that gives it has been checked.
inline constexpr std::string_view modelValues = "A model has shapes in Shapescope, but no values";

} // namespace shapescope::python
