#include "core/base/text.h"
#include "core/trace/python/python_calls.h"
#include "core/trace/python/state.h"

namespace shapescope {

using namespace python;

namespace {

/// The operator that stands between two operands.
Span between(const syntax::Expression& left, const syntax::Expression& right, std::string_view symbol) {
    const Span gap{left.span.source, left.span.end, right.span.begin};
    const std::size_t at = gap.text().find(symbol);
    if (at == std::string_view::npos)
        return gap;
    const auto begin = static_cast<std::uint32_t>(gap.begin + at);
    return {gap.source, begin, static_cast<std::uint32_t>(begin + symbol.size())};
}

} // namespace

Value Interpreter::State::evaluate(const Expression& expression) {
    const std::int64_t unknownBefore = m_unknownValues;
    Value value = resolved(reference(expression), expression.span);
    if (m_tracer.stage() != 0 && (value.is(Kind::Opaque) || callsPython(expression)))
        value = askedInStage(expression, std::move(value), m_unknownValues > unknownBefore);
    m_unknownValues += value.is(Kind::Opaque);
    if (!value.made)
        value.made = expression.span;
    if (m_tracer.keepsExpressions && m_tracer.trace().expressions.size() < maxItems)
        m_tracer.trace().expressions.emplace_back(expression.span, value);
    return value;
}

Value Interpreter::State::given(const Expression& expression, std::string_view name) {
    const auto* constant = expression.as<syntax::Constant>();
    if (!constant || constant->word != syntax::Constant::Word::Ellipsis)
        return evaluate(expression);
    return unknown(expression.span, fmt::format("No value is given for {}", name.empty() ? "this argument" : name));
}

/// As `evaluate`, but a library's name stays a name even if it is not known, so that it can be spelt out in full.
Value Interpreter::State::reference(const Expression& expression) {
    ++m_steps;
    if (m_depth >= maxDepth) {
        spend(maxSteps / 50);
        return unknown(expression.span,
                       "Calls and expressions are nested more than " + grouped(maxDepth) + " deep here");
    }
    const Temporarily depth(m_depth, m_depth + 1);
    if (const auto* name = expression.as<syntax::Name>())
        return load(name->name, expression.span);
    if (const auto* member = expression.as<syntax::Attribute>()) {
        Value object = reference(*member->object);
        if (!object.made)
            object.made = member->object->span;
        if (m_tracer.keepsExpressions && object.hasSymbol() && m_tracer.trace().expressions.size() < maxItems)
            m_tracer.trace().expressions.emplace_back(member->object->span, object);
        return attribute({std::move(object), member->object->span}, member->name, {expression.span, member->nameSpan});
    }
    if (const auto* call = expression.as<syntax::Call>())
        return callExpression(*call);
    return compute(expression);
}

Value Interpreter::State::resolved(Value value, const Span& span) {
    if (value.is(Kind::Name) && !isKnown(value.text()))
        return unknown(span, value.text() + " is not supported");
    return value;
}

Value Interpreter::State::compute(const Expression& expression) {
    using enum syntax::ExpressionKind;
    const Span& span = expression.span;
    switch (expression.kind) {
    case FormattedString: return formattedString(expression.to<syntax::FormattedString>());
    case Collection: return collection(expression.to<syntax::Collection>());
    case Dictionary: return dictionary(expression.to<syntax::Dictionary>());
    case Comprehension: return comprehension(expression.to<syntax::Comprehension>());
    case Conditional: return conditional(expression.to<syntax::Conditional>());
    case Lambda: return makeFunction(expression.to<syntax::Lambda>().function, span);
    case Yield: return yield(expression.to<syntax::Yield>());
    case Subscript: {
        const auto& subscript = expression.to<syntax::Subscript>();
        const Argument object = operand(*subscript.object);
        return item(object, operand(*subscript.index), {span, {span.source, subscript.object->span.end, span.end}});
    }
    case Unary: {
        const auto& node = expression.to<syntax::Unary>();
        return unary(node.operation, operand(*node.operand), {span, {span.source, span.begin, span.begin + 1}});
    }
    case Binary: {
        const auto& node = expression.to<syntax::Binary>();
        const Argument left = operand(*node.left);
        if (node.operation == syntax::BinaryOperator::And || node.operation == syntax::BinaryOperator::Or)
            return logical(
                node.operation == syntax::BinaryOperator::And, left, [&] { return evaluate(*node.right); }, span);
        return binary(node.operation, left, operand(*node.right),
                      {span, between(*node.left, *node.right, symbolOf(node.operation))});
    }
    case Comparison: {
        const auto& node = expression.to<syntax::Comparison>();
        return comparison(node, 0, operand(*node.operands[0]));
    }
    default: return literal(expression);
    }
}

Value Interpreter::State::literal(const Expression& expression) {
    if (const auto* string = expression.as<syntax::String>())
        return string->isBytes ? Value::bytes(string->value) : Value(string->value);
    if (const auto* number = expression.as<syntax::Number>()) {
        using enum syntax::Number::Form;
        if (number->form == Imaginary || number->form == HugeInteger)
            return unknown(expression.span, "Complex numbers and integers of more than 64 bits are not supported");
        return number->form == Integer ? Value(number->integer) : Value(number->real);
    }
    if (const auto* constant = expression.as<syntax::Constant>()) {
        using enum syntax::Constant::Word;
        return constant->word == None       ? Value()
               : constant->word == Ellipsis ? Value::ellipsis()
                                            : constant->word == True;
    }
    if (const auto* slice = expression.as<syntax::Slice>()) {
        Values parts;
        for (const auto* part : {&slice->start, &slice->stop, &slice->step})
            if (parts.emplace_back(*part ? evaluate(**part) : Value()).is(Kind::Opaque))
                return parts.back();
        return Value::slice(parts[0], parts[1], parts[2]);
    }
    if (const auto* named = expression.as<syntax::NamedExpression>()) {
        Value value = evaluate(*named->value);
        NamespacePtr home = m_active->names;
        while (home->kind == Namespace::Kind::Comprehension)
            home = home->parent;
        const Temporarily names(m_active->names, home);
        store(named->name, value);
        return value;
    }
    return unknown(expression.span, expression.as<syntax::Magic>() ? "A notebook's commands are not run"
                                                                   : "A starred value cannot stand here");
}

Value Interpreter::State::formattedString(const syntax::FormattedString& string) {
    std::string result;
    for (const auto& part : string.parts) {
        result += part.text;
        if (!part.value)
            continue;
        const Value value = evaluate(*part.value);
        const Value specification = part.format ? evaluate(*part.format) : Value("");
        const Value piece = specification.isText()
                                ? formatted(value, part.conversion, specification.text(), part.value->span)
                                : specification;
        if (!piece.isText())
            return piece;
        result += piece.text();
    }
    return bounded(std::move(result), string.span);
}

Value Interpreter::State::collection(const syntax::Collection& collection) {
    Values items;
    for (const auto& item : collection.items) {
        const auto* starred = item->as<syntax::Starred>();
        if (!starred) {
            items.push_back(evaluate(*item));
            continue;
        }
        const auto spread = contents(evaluate(*starred->value), starred->value->span);
        if (spread.rest)
            return *spread.rest;
        items.insert(items.end(), spread.items.begin(), spread.items.end());
    }
    using enum syntax::Collection::Form;
    if (collection.form == Set)
        return python::Set::make(items);
    return bounded(collection.form == List ? Value::list(std::move(items)) : Value::tuple(std::move(items)),
                   collection.span);
}

Value Interpreter::State::dictionary(const syntax::Dictionary& dictionary) {
    const Value result = Value::dict();
    for (const auto& entry : dictionary.entries) {
        if (entry.key) {
            Value key = hashable(operand(*entry.key));
            if (key.is(Kind::Opaque))
                return key;
            result.set(std::move(key), evaluate(*entry.value));
            continue;
        }
        const Value more = evaluate(*entry.value);
        if (!more.is(Kind::Dict))
            return more.is(Kind::Opaque) ? more : unknown(entry.value->span, "Only a dict can be spread with **");
        for (const auto& [key, value] : more.entries())
            result.set(key, value);
    }
    return bounded(result, dictionary.span);
}

Value Interpreter::State::comprehension(const syntax::Comprehension& comprehension) {
    using Form = syntax::Comprehension::Form;
    const Value outermost = evaluate(*comprehension.clauses[0].iterable);
    const Temporarily names(m_active->names,
                            std::make_shared<Namespace>(Namespace{Namespace::Kind::Comprehension, m_active->names}));
    const std::int64_t start = m_steps;
    const std::int64_t firstWork = m_work;
    Iterator::Contents made;
    const Value table = Value::dict();
    const std::function<void(std::size_t)> descend = [&](std::size_t level) {
        if (level == comprehension.clauses.size()) {
            const Value key = comprehension.key ? hashable(operand(*comprehension.key)) : Value();
            Value element = evaluate(*comprehension.element);
            if (key.is(Kind::Opaque))
                made.rest = key;
            else if (comprehension.key)
                setItem(table, key, element, {comprehension.span});
            else
                made.items.push_back(std::move(element));
            return;
        }
        const auto& clause = comprehension.clauses[level];
        const auto source = contents(level == 0 ? outermost : evaluate(*clause.iterable), clause.iterable->span);
        for (auto item = source.items.begin(); item != source.items.end() && !made.rest; ++item) {
            spend(1);
            assign(*clause.target, *item);
            Value passes = true;
            for (const auto& condition : clause.conditions)
                if (passes.equals(true))
                    passes = truth(evaluate(*condition), condition->span);
            if (passes.is(Kind::Opaque))
                made.rest = passes;
            else if (isExhausted() || m_steps - start > maxLoopSteps)
                made.rest = unknown(comprehension.span, "This takes more than " + counted(maxLoopSteps, "step"));
            else if (m_work - firstWork > maxLoopWork && source.items.size() > maxTurnsWithUnknownCalls)
                made.rest = unknown(comprehension.span, "This is passed over, as it computes too much to wait for");
            else if (passes.equals(true))
                descend(level + 1);
        }
        if (!made.rest)
            made.rest = source.rest;
    };
    descend(0);
    if (comprehension.form == Form::Generator)
        return Iterator::make(std::move(made));
    if (made.rest)
        return *made.rest;
    if (comprehension.form == Form::Set) {
        spend(std::ssize(made.items));
        return Set::make(made.items);
    }
    return bounded(comprehension.key ? table : Value::list(std::move(made.items)), comprehension.span);
}

Value Interpreter::State::comparison(const syntax::Comparison& comparison, std::size_t index, const Argument& left) {
    const auto operation = comparison.operations[index];
    const Expression& next = *comparison.operands[index + 1];
    const Argument right = operand(next);
    const CallSite site{comparison.span, between(*comparison.operands[index], next, symbolOf(operation))};
    Value result = compare(operation, left, right, site);
    if (index + 1 == comparison.operations.size())
        return result;
    const Temporarily depth(m_depth, m_depth + 1);
    return logical(
        true, {result, comparison.span}, [&] { return this->comparison(comparison, index + 1, right); },
        comparison.span);
}

Value Interpreter::State::logical(bool isAnd, const Argument& left, const std::function<Value()>& right,
                                  const Span& span) {
    if (isConverted(left.value)) {
        const std::function<Value()> same = [&] { return left.value; };
        return chooseByTensor(left, isAnd ? right : same, isAnd ? same : right, span);
    }
    Value holds = truth(left.value, left.span);
    if (holds.is(Kind::Opaque))
        return holds;
    return holds.equals(isAnd) ? right() : left.value;
}

Value Interpreter::State::conditional(const syntax::Conditional& conditional) {
    const Argument condition = operand(*conditional.condition);
    if (isConverted(condition.value))
        return chooseByTensor(
            {tensorCondition(condition.value, condition.span), condition.span},
            [&] { return evaluate(*conditional.whenTrue); }, [&] { return evaluate(*conditional.whenFalse); },
            conditional.span);
    const Value holds = truth(condition.value, condition.span);
    if (!holds.is(Kind::Opaque))
        return evaluate(holds.equals(true) ? *conditional.whenTrue : *conditional.whenFalse);
    Value first;
    Value second;
    tryBoth(
        holds, {}, [&] { first = guarded(*conditional.whenTrue); }, [&] { second = guarded(*conditional.whenFalse); });
    return either(first, second, holds);
}

Value Interpreter::State::yield(const syntax::Yield& yield) {
    Iterator::Contents* yielded = m_active->yielded;
    if (!yielded)
        return unknown(yield.span, "A yield cannot stand outside a function");
    const Value value = yield.value ? evaluate(*yield.value) : Value();
    if (m_doubts > m_active->outerDoubts) {
        yielded->rest = unknown(yield.span, "What this generator yields depends on values that are not known");
        throw GeneratorStopped{};
    }
    const auto [items, rest] = yield.isFrom ? contents(value, yield.span) : Iterator::Contents{{value}};
    yielded->items.insert(yielded->items.end(), items.begin(), items.end());
    yielded->rest = rest;
    if (yielded->items.size() > maxYields)
        yielded->rest = unknown(yield.span, "This generator yields more than " + counted(maxYields, "item"));
    if (yielded->rest)
        throw GeneratorStopped{};
    return {};
}

} // namespace shapescope
