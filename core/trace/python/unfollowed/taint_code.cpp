#include "core/base/cells.h"
#include "core/base/text.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/unfollowed/effect_finder.h"

// From code that is not followed to its Effects.

namespace shapescope::python {
namespace {

constexpr std::string_view lineCause = " does is not known: ";

std::vector<Given> givenIn(const Arguments& arguments) {
    std::vector<Given> given;
    for (const Argument& argument : arguments) {
        Value value = argument.value;
        if (value.is(Kind::Opaque) && argument.span)
            value.made = argument.span;
        given.push_back({argument.keyword, {value}, argument.span});
    }
    return given;
}

std::string lastWordOf(std::string_view path) {
    return std::string(path.substr(path.rfind('.') + 1));
}

/// The call as it is written, without its arguments.
std::string calleeText(const CallSite& site) {
    const bool isWritten = site.span && site.span.contains(site.name) && site.name.end - site.span.begin <= 60;
    const std::string_view text = isWritten ? site.span.text().substr(0, site.name.end - site.span.begin) : "";
    return std::string(text.empty() || text.find('\n') != std::string_view::npos ? site.name.text().substr(0, 60)
                                                                                 : text);
}

} // namespace

Value Taint::callUnknown(const Value& opaque, const Arguments& arguments, const CallSite& site) {
    Values receivers = sharedBy(opaque);
    if (receivers.empty())
        receivers.push_back(opaque);
    return call({opaque.opaque().origin, lastWordOf(site.name.text()), std::move(receivers), givenIn(arguments)}, site,
                opaque);
}

Value Taint::callLibrary(std::string_view path, const Arguments& arguments, const CallSite& site, const Value& opaque) {
    return call({std::string(path), lastWordOf(path), {}, givenIn(arguments)}, site, opaque);
}

Value Taint::callWithUnknownArguments(const Value& callee, const Arguments& arguments, const CallSite& site,
                                      const Value& opaque) {
    if (callee.is(Kind::Opaque))
        return callUnknown(callee, arguments, site);
    if (callee.is(Kind::Name))
        return callLibrary(callee.text(), arguments, site, opaque);
    skipCall(callee, arguments, opaque);
    return detached(opaque);
}

Value Taint::call(UnfollowedCall call, const CallSite& site, const Value& opaque) {
    ++m_callCount;
    call.span = site.span;
    m_runtime.faults.loseCertainty();
    EffectFinder finder(m_runtime);
    call.patternOf = [&finder](const Values& values) { return finder.patternOf(values); };
    const Conduct conduct = m_runtime.library().conductOf(call);
    const Opaque& why = opaque.opaque();
    const Value cause = Opaque{
        site.span,
        fmt::format("{} on {} is not followed, and may change this data{}", calleeText(site), placeWords(site.span),
                    site.span.contains(why.span) && why.origin == call.path ? "" : ": " + why.reason),
        why.reported};
    apply(std::move(finder).ofCall(call, conduct), cause);
    // Unknown code may have kept a function that it was given earlier.
    if (!m_callbacks.empty() && std::exchange(m_lastCallback, m_runtime.tracer.statement) != m_runtime.tracer.statement)
        apply(EffectFinder(m_runtime).ofCallbacks(Values(m_callbacks)), cause);

    Values shared;
    if (conduct.sharesArguments) {
        for (const Given& argument : call.arguments)
            shared.push_back(argument.values[0]);
        // A container that is not known now holds what was put into it.
        if (const auto share = m_shares.find(opaque.identity()); share != m_shares.end() && !conduct.changed.empty())
            merge(share->second.values, std::exchange(shared, {}));
        else
            shared.insert(shared.end(), call.receivers.begin(), call.receivers.end());
    }
    if (conduct.sharesGlobals)
        shared.push_back(moduleOf(m_runtime.scopes.active->names));
    Value result = sharing(conduct.losesOrigin ? Value(Opaque{why.span, why.reason}) : detached(opaque), shared);
    for (Observer* observer : m_runtime.plugins.observers)
        observer->unfollowed(call, conduct, result);
    return result;
}

void Taint::skip(const Statements& statements, const Value& opaque) {
    const Effects effects = effectsOf(statements, {});
    assignUnknown(effects, detached(opaque));
    applyToObjects(effects, causeHere(opaque));
}

void Taint::skip(const syntax::Expression& expression, const Value& opaque) {
    apply(effectsOf(expression), causeHere(opaque));
}

void Taint::skipCall(const Value& callee, const Arguments& arguments, const Value& opaque) {
    apply(EffectFinder(m_runtime).ofCall(callee, givenIn(arguments)), causeHere(opaque));
}

Effects Taint::effectsOf(const Statements& statements, OwnPlaces own) {
    return EffectFinder(m_runtime, std::move(own)).of(statements);
}

Effects Taint::effectsOf(const syntax::Expression& expression) {
    return EffectFinder(m_runtime).of(expression);
}

Value Taint::causeHere(const Value& opaque) const {
    const Opaque& why = opaque.opaque();
    Span heading = m_runtime.tracer.statement;
    // In a stage's function, questions go by the Opaque's identity.
    if (why.reported || !heading || m_runtime.tracer.stage() != 0 || why.reason.find(lineCause) != std::string::npos)
        return detached(opaque);
    heading.end = heading.begin + static_cast<std::uint32_t>(split(heading.text(), '\n').front().size());
    return Opaque{heading, fmt::format("What {}{}{}", placeWords(heading), lineCause, why.reason)};
}

} // namespace shapescope::python
