#include "core/ops/keras/feeding/python_batches.h"

#include "core/ops/python/support.h"
#include "core/syntax/walk.h"
#include "core/trace/control_flow.h"
#include "core/trace/plugins/bodies.h"

namespace shapescope::keras {
namespace {

using python::Iterator;

/// Keras goes by the first two batches. The rest serve the checks of values, and previews.
constexpr Index leastBatches = 2, keptBatches = 8;
/// A generator is run on to count its batches, for no more effort than this.
constexpr std::int64_t countingEffort = 30'000;

const syntax::Function* codeOfGenerator(const Iterator& iterator) {
    const auto call = iterator.origin().as<python::BoundFunction>();
    return call ? call->function.as<python::UserFunction>()->code : nullptr;
}

bool mayLeave(const syntax::Statement& statement, bool isInInnerLoop) {
    const auto* jump = statement.as<syntax::Jump>();
    bool leaves = statement.as<syntax::Return>() || statement.as<syntax::Raise>() ||
                  (jump && jump->word == syntax::Jump::Word::Break && !isInInnerLoop);
    const bool isLoop = statement.as<syntax::For>() || statement.as<syntax::While>();
    if (!statement.as<syntax::FunctionDefinition>())
        syntax::forEachChild(
            statement, [](const syntax::Expression&) {},
            [&](const syntax::Statement& child) { leaves |= mayLeave(child, isInInnerLoop || isLoop); });
    return leaves;
}

/// It comes to a `while True` that nothing leaves.
bool isEndless(const syntax::Function& code) {
    for (const syntax::StatementPtr& statement : code.body) {
        if (const auto* loop = statement->as<syntax::While>(); loop && isAmong(loop->condition->span.text(), "True 1"))
            return std::ranges::none_of(loop->body, [](const auto& inner) { return mayLeave(*inner, false); });
        if (mayLeave(*statement, true))
            return false;
    }
    return false;
}

int yieldsIn(const syntax::Function& code) {
    int count = 0;
    for (const syntax::StatementPtr& statement : code.body)
        syntax::forEachExpression(
            *statement, [&](const syntax::Expression& part) { count += part.as<syntax::Yield>() != nullptr; });
    return count;
}

/// A generator may fill the same arrays again.
Value frozenBatch(const Value& batch) {
    if (const Value* cause = batch.taint())
        return *cause;
    if (batch.is(Value::Kind::Array))
        return Value::array(batch.symbol());
    if (!batch.isSequence() && !batch.is(Value::Kind::Dict))
        return batch;
    Value copy = batch.is(Value::Kind::Dict)   ? Value::dict(batch.entries())
                 : batch.is(Value::Kind::List) ? Value::list(batch.items())
                                               : Value::tuple(batch.items());
    for (std::size_t i = 0; i < (copy.isSequence() ? copy.items().size() : copy.entries().size()); ++i) {
        Value& part = copy.isSequence() ? copy.items()[i] : copy.entries()[i].second;
        part = frozenBatch(part);
    }
    return copy;
}

void peekAtGenerator(Call& call, Iterator& iterator, PythonBatches& seen) {
    const syntax::Function* code = codeOfGenerator(iterator);
    const bool neverEnds = code && isEndless(*code);
    if (code && !iterator.isUnstarted())
        seen.doubt = Opaque{call.site().span, "The generator has been started before"};
    else
        seen.restart = iterator.origin();
    const python::Bodies& bodies = python::interpreterOf(call).bodies();
    const std::int64_t limit = bodies.effort() + countingEffort;
    Index count = 0;
    const std::optional<Value> rest = iterator.pour([&](const Iterator::Yielded& yielded) {
        // Of several yields under unknown conditions, any may be the one that runs.
        if (!yielded.isCertain && (count > 0 || !code || yieldsIn(*code) != 1))
            return false;
        if (!yielded.isCertain)
            seen.doubt = Opaque{yielded.place, "What this generator yields depends on values that are not known"};
        if (count == 0)
            seen.place = yielded.place;
        if (count < keptBatches)
            seen.first.push_back(frozenBatch(yielded.item));
        return ++count < leastBatches || (bodies.effort() < limit && !(neverEnds && count == keptBatches));
    });
    seen.count.expected = !rest ? count : neverEnds ? Cardinality::infinite : Cardinality::unknown;
    if (rest && count == 0)
        seen.doubt = rest;
}

/// The batches of a PyDataset, as a generator.
Value goingThrough(const Value& getItem, Index count) {
    return python::NativeFunction::make(
        [getItem, count](Interpreter& interpreter, const Arguments&, const CallSite& site) {
            return Iterator::makeLazy([&interpreter, getItem, count, site](const Iterator::Sink* sink) {
                for (Index i = 0; i != count; ++i)
                    if (const Value batch = interpreter.call(getItem, {i}, site); !(*sink)({batch, batch.made}))
                        return Iterator::Contents{{}, Opaque{site.span, std::string(python::notPoured)}};
                return Iterator::Contents{};
            });
        },
        getItem);
}

Cardinality lengthOfSequence(Call& call, const Value& source) {
    const python::UserClass& type = *source.as<python::Instance>()->type;
    python::Operations& python = python::stateOf(call);
    const Value length = type.find("num_batches")
                             ? python.attribute(source, "num_batches", call.site())
                             : python.callMethod(source, "__len__", {}, call.site()).value_or(Value());
    if (length.isNone())
        return Cardinality::exactly(Cardinality::infinite);
    const Value number = plainValue(length);
    if (number.is(Value::Kind::Float) && !type.find("num_batches"))
        throw Error(code::PythonError, "__len__ of {} must give an int, but gives {}", type.name, number.repr());
    return number.isInteger() && number.integer() >= 0 ? Cardinality::exactly(number.integer()) : Cardinality();
}

void peekAtInstance(Call& call, const Value& source, PythonBatches& seen) {
    const bool isIndexed = source.as<python::Instance>()->type->find("__getitem__");
    const Value method = python::stateOf(call).attribute(source, isIndexed ? "__getitem__" : "__next__", call.site());
    if (isIndexed)
        seen.count = lengthOfSequence(call, source);
    const Index count = seen.count.expected;
    if (count != Cardinality::unknown)
        seen.restart = goingThrough(method, count);
    const python::Bodies& bodies = python::interpreterOf(call).bodies();
    const std::int64_t limit = bodies.effort() + countingEffort;
    const Index most = count == Cardinality::unknown ? 1 : count < 0 ? keptBatches : std::min(count, keptBatches);
    for (Index i = 0; i < most && (i < leastBatches || bodies.effort() < limit); ++i) {
        const Value batch = call.invoke(method, isIndexed ? Arguments{i} : Arguments());
        if (i == 0)
            seen.place = batch.made;
        seen.first.push_back(frozenBatch(batch));
        if (batch.findOpaque())
            break;
    }
}

} // namespace

bool givesBatches(const Value& value) {
    const auto instance = value.as<python::Instance>();
    return value.as<Iterator>() ||
           (instance && (instance->type->find("__getitem__") || instance->type->find("__next__")));
}

const PythonBatches& peekAt(Call& call, const Value& source) {
    Value& kept = python::interpreterOf(call).libraryState()[fmt::format("batches of {}", source.identity())];
    if (const auto earlier = kept.as<PythonBatches>())
        return *earlier;
    const auto seen = std::make_shared<PythonBatches>();
    seen->source = source;
    if (source.taint())
        seen->doubt = *source.taint();
    else if (const auto iterator = source.as<Iterator>())
        peekAtGenerator(call, *iterator, *seen);
    else
        peekAtInstance(call, source, *seen);
    kept = Value::object(seen);
    return *seen;
}

} // namespace shapescope::keras
