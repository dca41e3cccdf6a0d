#pragma once

#include "core/trace/plugins/graph_record.h"
#include "core/trace/python/plugins.h"
#include "core/trace/registry.h"

namespace shapescope::python {

/// TensorFlow 1's names and parameters, for code that is written for it or that uses tf.compat.v1.
class Version1 : public Observer {
public:
    explicit Version1(Tracer& tracer) : graphs(tracer), m_tracer(tracer) {}

    /// The op for a dotted path in either version's spelling; null if there is none.
    const Op* findOp(std::string_view path) const;
    /// Some op's name starts with the path, in either spelling.
    bool hasPrefix(std::string_view path) const;
    /// For a call of `op` by that path: notes what it shows of the version, and gives the arguments as `op` takes them.
    Arguments adapt(std::string_view path, const Op& op, Arguments arguments, CallSite& site);

    /// The code has shown that it was written for TensorFlow 1 itself.
    bool isActive() const { return m_isActive; }
    void activate() { m_isActive = true; }
    /// It builds graphs with TensorFlow 1 as it was released, and not through tf.compat.v1.
    bool isOriginal() const { return m_isPlainName && !m_namesCompatibility; }
    /// It has a spelling that TensorFlow 1.0 no longer had, or one that TensorFlow 1.1 did not have yet.
    bool isBefore1() const { return m_isBefore1; }
    bool isAfter11() const { return m_isAfter11 || m_namesCompatibility; }

    /// What `tf.__version__` is for it.
    std::string release() const;

    void loaded(const syntax::Module& module) override;
    void starting(const syntax::Statement& statement) override;
    void finished(const syntax::Statement& statement) override;

    /// What an `arg_scope` gives to an op whose call leaves it out. Without an op, it is for all of contrib's layers.
    struct Default {
        const Op* op = nullptr;
        Argument argument;
    };
    /// The innermost comes last.
    std::vector<Default> defaults;
    GraphRecord graphs;

private:
    void addDefaults(const Op& op, Arguments& arguments) const;

    Tracer& m_tracer;
    bool m_isActive = false;
    /// Some module builds graphs under the plain name `tf`, which therefore is TensorFlow 1's in all its calls.
    bool m_isPlainName = false;
    bool m_namesCompatibility = false;
    bool m_namesEagerMode = false;
    /// It has a session, and nothing that could be meant to run at once.
    bool m_buildsGraph = false;
    bool m_hasNoted = false;
    bool m_isBefore1 = false;
    bool m_isAfter11 = false;
    std::string m_release;
};

} // namespace shapescope::python
