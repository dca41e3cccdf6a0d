#include "core/trace/plugins/questions/assumed_items.h"

#include "core/base/text.h"
#include "core/syntax/walk.h"

#include <algorithm>

namespace shapescope::python {
namespace sketching {
namespace {

using namespace syntax;
using syntax::Argument, syntax::Call, syntax::Function, syntax::Parameter;

/// The outline of a value.
struct Sketch {
    enum class Kind { Unknown, Scalar, List, Dict, Tuple };
    Kind kind = Kind::Unknown;
    DType dtype = DType::String;
    /// The item of a list, the value and the key of a dict, or each member of a tuple.
    std::vector<Sketch> parts;

    static Sketch scalar(DType dtype) { return {Kind::Scalar, dtype}; }
    static Sketch list(Sketch item) { return {Kind::List, DType::String, {std::move(item)}}; }
    static Sketch dict(Sketch key, Sketch value) {
        return {Kind::Dict, DType::String, {std::move(value), std::move(key)}};
    }
    static Sketch pair(Sketch first, Sketch second) {
        return {Kind::Tuple, DType::String, {std::move(first), std::move(second)}};
    }
    bool isText() const { return kind == Kind::Scalar && dtype == DType::String; }
    bool isVector() const { return kind == Kind::List && parts[0].kind == Kind::Scalar; }
    Sketch item() const {
        return kind == Kind::List ? parts[0] : kind == Kind::Dict ? parts[1] : isText() ? *this : Sketch();
    }
    Sketch member(std::size_t at) const { return kind == Kind::Tuple && at < parts.size() ? parts[at] : item(); }
};

/// A place where variables get a value, or a list gets items.
struct Write {
    enum class Kind { Assigns, Iterates, Appends, Extends };
    Kind kind;
    const Expression* target;
    const Expression* value;
    Span whole;
    const Function* owner;
};

std::string_view calledWord(const Call& call) {
    const auto* member = call.function->as<Attribute>();
    return member ? member->nameSpan.text() : call.function->span.text();
}

const Expression* argumentOf(const Call& call, std::size_t position, std::string_view keyword = {}) {
    for (const Argument& argument : call.arguments)
        if (!keyword.empty() && argument.name == keyword)
            return argument.value.get();
    const bool isThere =
        position < call.arguments.size() && call.arguments[position].kind == Argument::Kind::Positional;
    return isThere ? call.arguments[position].value.get() : nullptr;
}

/// The positions that lead to the variable in a target; nothing if it is not among them.
std::optional<std::vector<std::size_t>> placeIn(const Expression& target, std::string_view name) {
    const auto* targets = target.as<Collection>();
    for (std::size_t i = 0; targets && i < targets->items.size(); ++i) {
        if (auto place = placeIn(*targets->items[i], name)) {
            place->insert(place->begin(), i);
            return place;
        }
    }
    return target.span.text() == name ? std::optional(std::vector<std::size_t>()) : std::nullopt;
}

class Sketcher {
public:
    explicit Sketcher(const std::deque<syntax::Module>& modules) {
        for (const Module& module : modules)
            for (const StatementPtr& statement : module.body)
                collect(*statement, nullptr);
    }

    void collect(const Expression& expression, const Function* owner) {
        forEachExpression(expression, [&](const Expression& part) {
            if (const auto* loops = part.as<Comprehension>())
                for (const Comprehension::Clause& clause : loops->clauses)
                    m_writes.push_back(
                        {Write::Kind::Iterates, clause.target.get(), clause.iterable.get(), part.span, owner});
            const auto* call = part.as<Call>();
            if (!call)
                return;
            m_calls.push_back(call);
            const auto* method = call->function->as<Attribute>();
            if (method && isAmong(method->name, "append extend") && argumentOf(*call, 0))
                m_writes.push_back({method->name == "append" ? Write::Kind::Appends : Write::Kind::Extends,
                                    method->object.get(), argumentOf(*call, 0), part.span, owner});
        });
    }

    Sketch of(const Expression* expression) {
        if (!expression || --m_budget < 0)
            return {};
        if (expression->as<String>() || expression->as<FormattedString>())
            return Sketch::scalar(DType::String);
        if (const auto* number = expression->as<Number>())
            return Sketch::scalar(number->form == Number::Form::Integer ? DType::Int32 : DType::Float32);
        if (const auto* items = expression->as<Collection>(); items && items->form == Collection::Form::Tuple) {
            Sketch tuple{Sketch::Kind::Tuple};
            for (const ExpressionPtr& item : items->items)
                tuple.parts.push_back(of(item.get()));
            return tuple;
        } else if (items) {
            return items->items.empty() ? Sketch() : Sketch::list(of(items->items[0].get()));
        }
        if (const auto* loops = expression->as<Comprehension>())
            return loops->key ? Sketch::dict(of(loops->key.get()), of(loops->element.get()))
                              : Sketch::list(of(loops->element.get()));
        if (const auto* choice = expression->as<Conditional>())
            return of(choice->whenTrue.get());
        if (const auto* subscript = expression->as<Subscript>())
            return ofSubscript(*subscript);
        if (const auto* binary = expression->as<Binary>())
            return ofBinary(*binary);
        if (const auto* call = expression->as<Call>())
            return ofCall(*call);
        return dottedName(*expression).empty() ? Sketch() : ofVariable(expression->span);
    }

private:
    void collect(const Statement& statement, const Function* owner) {
        const auto add = [&](Write::Kind kind, const ExpressionPtr& target, const ExpressionPtr& value) {
            m_writes.push_back({kind, target.get(), value.get(), statement.span, owner});
        };
        if (const auto* definition = statement.as<FunctionDefinition>())
            owner = m_functions.emplace_back(&definition->function);
        else if (const auto* assignment = statement.as<syntax::Assignment>())
            add(Write::Kind::Assigns, assignment->targets[0], assignment->value);
        else if (const auto* update = statement.as<AugmentedAssignment>())
            add(Write::Kind::Extends, update->target, update->value);
        else if (const auto* loop = statement.as<For>())
            add(Write::Kind::Iterates, loop->target, loop->iterable);
        else if (const auto* exit = statement.as<Return>())
            m_returns.emplace_back(owner, exit->value.get());
        forEachChild(
            statement, [&](const Expression& child) { collect(child, owner); },
            [&](const Statement& child) { collect(child, owner); });
    }

    Sketch ofVariable(const Span& use) {
        for (auto function = m_functions.rbegin(); function != m_functions.rend(); ++function) {
            if (!(*function)->span.contains(use))
                continue;
            if (const auto written = ofLatestWrite(use, *function))
                return *written;
            const auto& parameters = (*function)->parameters;
            if (const auto found = std::ranges::find(parameters, use.text(), &Parameter::name);
                found != parameters.end())
                return ofParameter(**function, found - parameters.begin());
        }
        return ofLatestWrite(use, nullptr).value_or(Sketch());
    }

    std::optional<Sketch> ofLatestWrite(const Span& use, const Function* owner) {
        const bool isInFunction =
            std::ranges::any_of(m_functions, [&](const Function* each) { return each->span.contains(use); });
        // A stage's argument in a pipeline file reads the variables of the definitions.
        const bool isArgument = use.source->place().kind == SourcePlace::Kind::Argument;
        std::optional<Sketch> grown;
        for (auto write = m_writes.rbegin(); write != m_writes.rend(); ++write) {
            const bool isNear = write->whole.source == use.source;
            const bool isInSight =
                write->kind == Write::Kind::Iterates ? write->whole.contains(use) && !write->value->span.contains(use)
                : isNear                             ? write->whole.end <= use.begin || (!owner && isInFunction)
                         : isArgument && write->whole.source->place().kind == SourcePlace::Kind::Definitions;
            const auto place = isInSight && write->owner == owner ? placeIn(*write->target, use.text()) : std::nullopt;
            if (!place)
                continue;
            Sketch value = of(write->value);
            if (write->kind == Write::Kind::Appends || write->kind == Write::Kind::Extends) {
                value = write->kind == Write::Kind::Appends ? Sketch::list(value) : value;
                if (value.item().kind != Sketch::Kind::Unknown)
                    return value;
                grown = Sketch();
                continue;
            }
            value = write->kind == Write::Kind::Iterates ? value.item() : value;
            for (const std::size_t at : *place)
                value = value.member(at);
            return grown.value_or(value);
        }
        return grown;
    }

    Sketch ofParameter(const Function& function, std::size_t position) {
        const bool isMethod = function.parameters[0].name == "self";
        for (const Call* call : m_calls)
            if (calledWord(*call) == function.name)
                if (Sketch given = of(argumentOf(*call, position - isMethod, function.parameters[position].name));
                    given.kind != Sketch::Kind::Unknown)
                    return given;
        return {};
    }

    Sketch ofSubscript(const Subscript& subscript) {
        const Sketch whole = of(subscript.object.get());
        if (whole.kind == Sketch::Kind::Dict)
            return whole.parts[0];
        if (const auto* number = subscript.index->as<Number>())
            return whole.member(static_cast<std::size_t>(number->integer));
        if (subscript.index->as<Slice>() || whole.isText())
            return whole.kind == Sketch::Kind::Tuple ? Sketch() : whole;
        const Sketch::Kind index = subscript.index->as<Unary>() ? Sketch::Kind::Scalar : of(subscript.index.get()).kind;
        return index == Sketch::Kind::Scalar ? whole.item() : index == Sketch::Kind::List ? whole : Sketch();
    }

    Sketch ofBinary(const Binary& binary) {
        const Sketch left = of(binary.left.get());
        if (left.isText() || (binary.operation == BinaryOperator::Multiply && binary.left->as<Collection>()))
            return left;
        const Sketch right = binary.operation == BinaryOperator::Add ? of(binary.right.get()) : Sketch();
        return right.isText() || (right.isVector() && left.isVector()) ? right : Sketch();
    }

    /// `np.array(x, dtype)` and its like.
    Sketch converted(Sketch value, const Expression* dtype, bool isNumPy) {
        if (!value.isVector())
            return {};
        DType& own = value.parts[0].dtype;
        if (!dtype) {
            own = !isNumPy ? own : own == DType::Int32 ? DType::Int64 : own == DType::Float32 ? DType::Float64 : own;
            return value;
        }
        const auto named = dtypeNamed(dtype->as<String>()      ? dtype->to<String>().value
                                      : dtype->as<Attribute>() ? dtype->to<Attribute>().name
                                                               : "");
        return named ? Sketch::list(Sketch::scalar(*named)) : Sketch();
    }

    Sketch ofCall(const Call& call) {
        const std::string_view word = calledWord(call);
        const auto* method = call.function->as<Attribute>();
        const auto first = [&] { return of(argumentOf(call, 0)); };
        const auto receiver = [&] { return method ? of(method->object.get()) : Sketch(); };
        const Sketch text = Sketch::scalar(DType::String), integer = Sketch::scalar(DType::Int32);
        for (auto exit = m_returns.rbegin(); exit != m_returns.rend(); ++exit)
            if (exit->first && exit->first->name == word)
                return of(exit->second);
        if (isAmong(word, "str join format basename abspath as_posix strip rstrip lstrip lower upper"))
            return text;
        if (isAmong(word, "int len ord index float"))
            return word == "float" ? Sketch::scalar(DType::Float32) : integer;
        if (isAmong(word,
                    "glob iglob Glob listdir list_images matching_files match_filenames_once readlines splitlines") ||
            (word == "split" && argumentOf(call, 0) && argumentOf(call, 0)->as<String>()))
            return Sketch::list(text);
        if (word == "range")
            return Sketch::list(integer);
        if (isAmong(word, "list sorted reversed set tqdm permutation sample") ||
            (word == "shuffle" && !argumentOf(call, 1)))
            return Sketch::list(first().item());
        if (isAmong(word, "array asarray constant convert_to_tensor cast"))
            return converted(first(), argumentOf(call, 1, "dtype"), isAmong(word, "array asarray"));
        if (const Expression* shape = isAmong(word, "zeros ones") ? argumentOf(call, 0) : nullptr;
            shape && shape->as<Attribute>() && shape->to<Attribute>().name == "shape" && argumentOf(call, 1, "dtype"))
            return converted(of(shape->to<Attribute>().object.get()), argumentOf(call, 1, "dtype"), false);
        if (isAmong(word, "zeros ones") && first().kind == Sketch::Kind::Scalar && method)
            return converted(Sketch::list(Sketch::scalar(DType::Float32)), argumentOf(call, 1, "dtype"),
                             isAmong(method->object->span.text(), "np numpy"));
        if (word == "astype")
            return converted(receiver(), argumentOf(call, 0, "dtype"), true);
        if (isAmong(word, "concat concatenate"))
            return first().member(0);
        if (const Sketch pair = word == "dict" ? first().item() : Sketch(); pair.kind == Sketch::Kind::Tuple)
            return Sketch::dict(pair.member(0), pair.member(1));
        if (const Sketch table = isAmong(word, "items keys values") ? receiver() : Sketch();
            table.kind == Sketch::Kind::Dict)
            return Sketch::list(word == "items" ? Sketch::pair(table.parts[1], table.parts[0])
                                                : table.parts[word == "keys"]);
        if (!isAmong(word, "enumerate zip shuffle train_test_split"))
            return {};
        Sketch tuple{Sketch::Kind::Tuple, DType::String, std::vector<Sketch>(word == "enumerate", integer)};
        const bool pairsItems = isAmong(word, "enumerate zip");
        for (std::size_t i = 0; argumentOf(call, i); ++i) {
            const Sketch column = of(argumentOf(call, i));
            tuple.parts.insert(tuple.parts.end(), word == "train_test_split" ? 2 : 1,
                               pairsItems ? column.item() : column);
        }
        return pairsItems ? Sketch::list(tuple) : tuple;
    }

    std::vector<Write> m_writes;
    std::vector<const Function*> m_functions;
    std::vector<std::pair<const Function*, const Expression*>> m_returns;
    std::vector<const Call*> m_calls;
    /// Expressions that may still be looked at; this also ends recursion.
    int m_budget = 400;
};

} // namespace
} // namespace sketching

std::optional<DType> assumedItems(const Span& expression, const std::deque<syntax::Module>& modules) {
    const syntax::ExpressionPtr written = expression ? syntax::parseExpression(expression).expression : nullptr;
    if (!written)
        return std::nullopt;
    sketching::Sketcher sketcher(modules);
    sketcher.collect(*written, nullptr);
    const sketching::Sketch sketch = sketcher.of(written.get());
    return sketch.isVector() ? std::optional(sketch.parts[0].dtype) : std::nullopt;
}

} // namespace shapescope::python
