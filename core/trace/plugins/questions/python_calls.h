#pragma once

#include "core/syntax/tree.h"

namespace shapescope::python {

/// It calls tf.py_function or one of its kin, whose Python code only TensorFlow can run.
inline bool callsPython(const syntax::Expression& expression) {
    const auto* call = expression.as<syntax::Call>();
    const std::string_view function = call ? call->function->span.text() : "";
    return function.ends_with(".py_function") || function.ends_with(".numpy_function") ||
           function.ends_with(".py_func");
}

} // namespace shapescope::python
