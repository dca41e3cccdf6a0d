#include "core/trace/python/state.h"

#include "core/base/text.h"
#include "core/syntax/walk.h"

#include <algorithm>

namespace shapescope {

using namespace python;

namespace {

/// Python itself would raise it, for a reason that no tensor has a part in.
bool isPlainPython(const Fault& fault) {
    return fault.code == code::PythonError || fault.code == code::UnknownName || fault.code == code::WrongArguments;
}

Fault faultOf(const syntax::SyntaxError& error, int stage) {
    std::string message = error.message;
    if (message.ends_with('.'))
        message.pop_back();
    return {Error(code::SyntaxError, std::move(message)), error.span, stage};
}

/// False if the nest is too deep or too large, or holds `container`. Counts its items in `seen`.
bool isModest(const Value& nest, const Value* container, int depth, std::size_t& seen) {
    const bool isDict = nest.is(Kind::Dict);
    if (!isDict && !nest.isSequence())
        return true;
    seen += isDict ? nest.entries().size() : nest.items().size();
    if (depth > maxContainerDepth || seen > 5 * maxItems || (container && nest.identical(*container)))
        return false;
    const auto isFine = [&](const Value& item) { return isModest(item, container, depth + 1, seen); };
    return isDict ? std::ranges::all_of(nest.entries(), isFine, &DictEntries::value_type::second)
                  : std::ranges::all_of(nest.items(), isFine);
}

} // namespace

bool Exits::interrupts() const {
    const auto isSet = [](const Value& flag) { return flag.is(Kind::Bool) && flag.integer() != 0; };
    return isSet(returned) || isSet(broke) || isSet(continued);
}

Interpreter::State::State(Interpreter& owner, Tracer& tracer)
    : m_owner(owner), m_tracer(tracer), m_main(std::make_shared<Namespace>()) {
    m_outermost.names = tracked(m_main);
    m_main->variables["__name__"] = "__main__";
}

Interpreter::State::~State() {
    // All are held while they are emptied, so that a long chain of objects is not freed by recursion.
    std::vector<NamespacePtr> alive;
    for (const auto& names : m_tracked)
        if (NamespacePtr held = names.lock())
            alive.push_back(std::move(held));
    for (const NamespacePtr& names : alive)
        names->variables.clear();
}

NamespacePtr Interpreter::State::tracked(NamespacePtr names) {
    if (m_tracked.empty() || m_tracked.back().lock() != names)
        m_tracked.push_back(names);
    return names;
}

void Interpreter::State::run(const SourcePtr& source) {
    runModule(source, m_main);
}

void Interpreter::State::runModule(const SourcePtr& source, const NamespacePtr& names) {
    const syntax::Module& module = m_modules.emplace_back(syntax::parseModule(source));
    const bool isMain = names == m_main;
    for (const syntax::SyntaxError& error : module.errors) {
        names->isOpenEnded = true;
        loseCertainty();
        if (isMain) {
            const Temporarily statement(m_tracer.statement, error.span);
            m_tracer.report(Finding::Kind::Error, faultOf(error, 0));
        }
    }
    syntax::forEachStatement(module.body, [&](const Statement& statement) {
        if (const auto* declaration = statement.as<syntax::Declaration>(); declaration && declaration->isGlobal)
            m_declaredGlobal.insert(declaration->names.begin(), declaration->names.end());
    });
    names->variables["__file__"] = source->place().file;

    Activation activation{names};
    const Temporarily active(m_active, &activation);
    for (const syntax::StatementPtr& statement : module.body) {
        if (isMain)
            m_stepLimit = std::max(m_stepLimit, m_steps + spareSteps);
        activation.exits = {};
        execute(*statement);
    }
}

Value Interpreter::State::evaluate(const SourcePtr& source, const Bindings& bindings) {
    syntax::ParsedExpression parsed = syntax::parseExpression(source);
    if (!parsed.expression)
        throw faultOf(parsed.errors.front(), m_tracer.stage());
    Activation activation{std::make_shared<Namespace>(Namespace{Namespace::Kind::Comprehension, m_main})};
    activation.names->variables.insert(bindings.rbegin(), bindings.rend());
    const Temporarily active(m_active, &activation);
    // The caller deals with faults, so none is recovered from.
    const Temporarily handlers(m_handlers, m_handlers + 1);
    m_stepLimit = std::max(m_stepLimit, m_steps + spareSteps);
    return evaluate(*m_expressions.emplace_back(std::move(parsed.expression)));
}

void Interpreter::State::fail(const Span& span, Error error, const Arguments& operands) const {
    throw m_tracer.faultAt(span, std::move(error), operands);
}

Value Interpreter::State::unknown(const Span& span, std::string reason) {
    loseCertainty();
    return Opaque{span, std::move(reason)};
}

/// For a name or attribute that is missing: an error only if nothing unknown can have defined it.
Value Interpreter::State::undefined(const Span& span, Error error) {
    if (m_isCertain || m_handlers > 0 || (m_tracer.stage() != 0 && m_doubts == 0))
        fail(span, std::move(error));
    return unknown(span, std::move(error.message));
}

bool Interpreter::State::recovers(const Fault& fault) const {
    if (fault.code == code::Unsupported)
        return true;
    return m_handlers == 0 && (m_doubts > 0 || (m_tracer.stage() == 0 && !m_tracer.inFunction()));
}

Value Interpreter::State::recover(const Fault& fault) {
    const bool isUnproven = m_doubts > 0 || (isPlainPython(fault) && !m_isCertain);
    if (fault.code == code::Unsupported || isUnproven)
        return unknown(fault.span ? fault.span : m_tracer.statement, fault.message);
    if (!m_isCertain)
        lateErrors.push_back(fault.span);
    return m_tracer.recover(fault);
}

Value Interpreter::State::guarded(const Expression& expression) {
    try {
        return evaluate(expression);
    } catch (const Fault& fault) {
        if (!recovers(fault))
            throw;
        return recover(fault);
    }
}

/// The errors from `first` on lie in code that may never run, or that expects them.
void Interpreter::State::softenFindings(std::size_t first) {
    std::vector<Finding>& findings = m_tracer.trace().findings;
    for (std::size_t i = first; i < findings.size(); ++i)
        if (findings[i].kind == Finding::Kind::Error)
            findings[i].kind = Finding::Kind::Warning;
}

void Interpreter::State::spend(std::int64_t steps) {
    m_steps += steps;
    m_tracer.environment().cancel.check();
}

Value Interpreter::State::bounded(Value value, const Span& span, const Value* container) {
    if (value.isText()) {
        spend(std::ssize(value.text()) / 256);
        if (value.text().size() > maxTextBytes)
            return unknown(span, "This text is longer than " + counted(maxTextBytes, "byte"));
    }
    std::size_t seen = 0;
    const bool fits = isModest(value, container, 0, seen);
    spend(static_cast<std::int64_t>(seen / 8));
    return fits ? std::move(value)
                : unknown(span, "This collection is too large, is nested too deeply, or holds itself");
}

} // namespace shapescope
