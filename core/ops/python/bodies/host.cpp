#include "core/ops/python/bodies/host.h"

#include "core/ops/python/support.h"
#include "core/ops/random/seeded/stream.h"
#include "core/trace/construct.h"
#include "core/trace/plugins/bodies.h"

namespace shapescope::python {
namespace {

/// Of one function at a time, as interleave needs them. docs/limits.md states it.
constexpr long mostReplicas = 16;
constexpr std::string_view hostKey = "bodies";

/// They are made if the script has not used them, so that reading a function shows whether it draws.
Values globalGenerators(Interpreter& interpreter) {
    return traceConstruct(interpreter.tracer(), "generators", "", {}, {},
                          [](Call& call) {
                              return Value::tuple(
                                  {Value::object(seeded::Stream::global(call, seeded::Flavour::RandomState)),
                                   Value::object(seeded::Stream::global(call, seeded::Flavour::Python))});
                          })
        .items();
}

bool isUnseeded(const Value& generator) {
    const auto stream = generator.as<seeded::Stream>();
    return stream && !stream->isReproducible();
}

} // namespace

BodyHost* BodyHost::of(const Interpreter& interpreter) {
    const auto found = interpreter.libraryState().find(hostKey);
    return found == interpreter.libraryState().end() ? nullptr : found->second.as<BodyHost>().get();
}

BodyPtr BodyHost::add(Call& call, const Value& function, Use use, const Span& question) {
    Interpreter& interpreter = interpreterOf(call);
    if (!of(interpreter))
        interpreter.libraryState().emplace(hostKey, Value::object(std::make_shared<BodyHost>()));
    std::vector<Entry>& entries = of(interpreter)->m_entries;
    const auto body = std::make_shared<Body>();
    body->m_number = entries.size();
    body->m_step = call.step();
    body->m_definition = interpreter.describeFunction(function).value_or(FunctionInfo()).definition;
    body->m_question = question;
    // A replica runs no bodies of its own.
    if (interpreter.tracer().recordsStages || interpreter.tracer().stage() != 0)
        entries.push_back({body, use, function, variablesReachedBy(interpreter, function)});
    return body;
}

void BodyHost::open(Interpreter& interpreter, const Replicate& replicate) {
    BodyHost* host = of(interpreter);
    if (!host)
        return;
    const bool hasFunctions = std::ranges::count(host->m_entries, Use::Called, &Entry::use) > 0;
    for (const Entry& entry : host->m_entries) {
        entry.body->m_replicate = replicate;
        entry.body->m_isBesideFunctions = hasFunctions;
    }
}

bool BodyHost::hasFollowed(const Interpreter& interpreter, const Span& question) {
    const BodyHost* host = of(interpreter);
    const auto has = [&](Body::Outcome outcome) {
        return std::ranges::any_of(host->m_entries, [&](const Entry& entry) {
            return entry.body->m_question == question && entry.body->m_outcome == outcome;
        });
    };
    return host && has(Body::Outcome::Followed) && !has(Body::Outcome::Refused);
}

const BodyHost::Entry& BodyHost::prepared(Interpreter& interpreter, std::size_t number, const Span& site) {
    if (number >= m_entries.size() || m_entries[number].body->m_step->span.begin != site.begin)
        throw Error(code::Unsupported, "the script's files have changed since it was opened");
    Entry& entry = m_entries[number];
    if (entry.nature)
        return entry;
    for (const Entry& any : m_entries)
        any.body->m_replicate = nullptr;
    if (const Value* opaque = entry.function.findOpaque())
        throw Error(code::Unsupported, opaque->opaque().reason);
    const Bindings now = variablesReachedBy(interpreter, entry.function);
    for (const auto& earlier : entry.variables)
        if (std::ranges::none_of(now, [&](const auto& one) {
                return one.first == earlier.first && (one.second.identical(earlier.second) ||
                                                      (earlier.second.isText() && one.second.equals(earlier.second)));
            }))
            throw Error(code::Unsupported, "it reads {}, which the script changes later", earlier.first);
    const Values global = globalGenerators(interpreter);
    const Influence influence = interpreter.bodies().influenceOf(entry.function);
    if (influence.writesFiles)
        throw Error(code::Unsupported, "it may write files");
    BodyNature nature{.isStateful = influence.changesState};
    for (const Value& generator : influence.generators) {
        const bool isGlobal = generator.identical(global[0]) || generator.identical(global[1]);
        (isGlobal && isUnseeded(generator) ? nature.draws : nature.isStateful) = true;
    }
    // Seeding the one generator must not disturb the other.
    nature.draws &= !nature.isStateful;
    entry.nature = nature;
    return entry;
}

std::shared_ptr<Replica> Body::lease() {
    const std::scoped_lock lock(m_mutex);
    if (!m_replicate)
        throw Error(code::Unsupported, "it would run before the script has ended");
    if (!m_idle.empty()) {
        std::shared_ptr<Replica> replica = std::move(m_idle.back());
        m_idle.pop_back();
        return replica;
    }
    if (m_leases.use_count() > mostReplicas)
        throw Error(code::Unsupported, "more than {} of its generators are open at once", mostReplicas);
    return std::make_shared<Replica>(
        [replicate = m_replicate, lease = m_leases](const Cancel& cancel) { return replicate(cancel); });
}

void Body::giveBack(std::shared_ptr<Replica> replica) {
    const std::scoped_lock lock(m_mutex);
    if (!replica->isSpoilt())
        m_idle.push_back(std::move(replica));
}

Replica::Task Body::task(std::uint64_t key, Work work) const {
    return [number = m_number, site = m_step->span, key, work = std::move(work)](Interpreter& interpreter) {
        BodyHost* host = BodyHost::of(interpreter);
        if (!host)
            throw Error(code::Unsupported, "the script's files have changed since it was opened");
        const BodyHost::Entry& entry = host->prepared(interpreter, number, site);
        Bodies& bodies = interpreter.bodies();
        bodies.follow([&] {
            std::uint64_t bits = mixed(key, number);
            for (const char* seed : {"np.random.seed", "random.seed"})
                if (entry.nature->draws)
                    interpreter.call(Value::name(seed), {static_cast<Index>((bits = mixed(bits, 0)) >> 32)}, {});
            work(interpreter, entry.function, *entry.nature);
        });
        if (!entry.nature->isStateful)
            bodies.sweep();
    };
}

void Body::attempt(const std::function<void()>& action) {
    try {
        action();
        Outcome untried = Outcome::Untried;
        m_outcome.compare_exchange_strong(untried, Outcome::Followed);
    } catch (const Misfit& misfit) {
        throw faultFor(misfit, misfit.place, "gives it");
    } catch (const Fault& fault) {
        throw faultFor(fault, fault.span, "fails");
    } catch (const Error& error) {
        throw faultFor(error, {}, "");
    }
}

Fault Body::faultFor(const Error& error, const Span& place, std::string deed) {
    const bool isRefusal =
        error.code == code::Unsupported || error.code == code::NeedsInput || error.code == code::LimitExceeded;
    Outcome untried = Outcome::Untried;
    if (isRefusal)
        m_outcome = Outcome::Refused;
    else
        m_outcome.compare_exchange_strong(untried, Outcome::Followed);
    if (isRefusal)
        return {Error(code::Unsupported, "Shapescope cannot run this Python code: {}", error.message), m_step};
    Step step = *m_step;
    if (place && m_definition && place.source->text() == m_definition.source->text())
        step.operands.push_back(
            {.name = "python", .span = {m_definition.source, place.begin, place.end}, .text = std::move(deed)});
    return {Error(error.code, error.message).helping(error.help), std::make_shared<Step>(std::move(step))};
}

} // namespace shapescope::python
