#pragma once

#include "core/trace/python/plugins.h"
#include "core/trace/registry.h"

namespace shapescope {
class Tracer;
}

namespace shapescope::python {

/// TensorFlow 1's names and parameters, for code that is written for it or that uses tf.compat.v1.
class Version1 : public Observer {
public:
    explicit Version1(Tracer& tracer) : m_tracer(tracer) {}

    /// The op for a dotted path in either version's spelling; null if there is none.
    const Op* findOp(std::string_view path) const;
    /// Some op's name starts with the path, in either spelling.
    bool hasPrefix(std::string_view path) const;
    /// For a call of `op` by that path: notes what it shows of the version, and gives the arguments as `op` takes them.
    Arguments adapt(std::string_view path, const Op& op, Arguments arguments, CallSite& site);

    /// The code has shown that it was written for TensorFlow 1 itself.
    bool isActive() const { return m_isActive; }
    void activate() { m_isActive = true; }

    void loaded(const syntax::Module& module) override;

private:
    Tracer& m_tracer;
    bool m_isActive = false;
    /// Some module builds graphs under the plain name `tf`, which therefore is TensorFlow 1's in all its calls.
    bool m_isPlainName = false;
};

} // namespace shapescope::python
