#include "core/trace/python/faults.h"

#include "core/trace/python/runtime.h"

namespace shapescope::python {
namespace {

/// Python itself would raise it, for a reason that no tensor has a part in.
bool isPlainPython(const Fault& fault) {
    return fault.code == code::PythonError || fault.code == code::UnknownName || fault.code == code::WrongArguments;
}

} // namespace

void Faults::fail(const Span& span, Error error, const Arguments& operands) const {
    throw m_runtime.tracer.faultAt(span, std::move(error), operands);
}

void Faults::giveUp(const Value& opaque) const {
    fail(opaque.opaque().span, Error(code::Unsupported, opaque.opaque().reason));
}

Value Faults::unknown(const Span& span, std::string reason, std::string origin) {
    loseCertainty();
    const Opaque opaque{span, std::move(reason), false, std::move(origin)};
    note(opaque);
    return opaque;
}

Value Faults::undefined(const Span& span, Error error) {
    if (m_isCertain || handlers > 0 || (m_runtime.tracer.stage() != 0 && doubts == 0))
        fail(span, std::move(error));
    return unknown(span, std::move(error.message));
}

bool Faults::recovers(const Fault& fault) const {
    if (fault.code == code::Unsupported)
        return true;
    const Tracer& tracer = m_runtime.tracer;
    return handlers == 0 &&
           (doubts > 0 || (tracer.stage() == 0 && !tracer.inFunction()) || m_runtime.answers().excuses(fault));
}

Value Faults::recover(const Fault& fault) {
    if (m_runtime.answers().excuses(fault))
        return m_runtime.answers().excuse(fault);
    const bool isUnproven = doubts > 0 || (isPlainPython(fault) && !m_isCertain);
    if (fault.code == code::Unsupported || isUnproven)
        return unknown(fault.span ? fault.span : m_runtime.tracer.statement, fault.message);
    if (!m_isCertain)
        m_lateErrors.push_back(fault.span);
    return m_runtime.tracer.recover(fault);
}

void Faults::soften(std::size_t firstFinding) {
    std::vector<Finding>& findings = m_runtime.tracer.trace().findings;
    for (std::size_t i = firstFinding; i < findings.size(); ++i)
        if (findings[i].kind == Finding::Kind::Error)
            findings[i].kind = Finding::Kind::Warning;
}

void Faults::note(Opaque opaque) {
    opaque.span = m_runtime.modules.placeInMain(opaque.span);
    if (m_unknowns.size() < maxUnknowns &&
        m_noted.emplace(opaque.span.source.get(), opaque.span.begin, opaque.reason).second)
        m_unknowns.push_back(std::move(opaque));
}

void Faults::meet(const Value& opaque) {
    ++m_timesMet;
    m_lastMet = opaque;
}

} // namespace shapescope::python
