#include "core/syntax/walk.h"
#include "core/trace/arrays/array.h"
#include "core/trace/python/classes.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/unfollowed/effect_finder.h"

#include <re2/re2.h>

#include <algorithm>
#include <climits>

// The existing values that an expression may give. Of new values only texts are kept, as patterns for paths.

namespace shapescope::python {
namespace {

/// Of a longer list, the texts are summed up in one pattern.
constexpr std::size_t mostTexts = 16;
constexpr int mostPatternDepth = 4;

std::optional<std::string> textIn(const Value& value) {
    if (value.typeName() == "Path")
        return (*value.as<Fields>())["_text"].text();
    return value.isText() ? std::optional(value.text()) : std::nullopt;
}

/// A pattern that both texts match.
std::string covering(const std::string& first, const std::string& second) {
    return first == second ? first : std::string(first.begin(), std::ranges::mismatch(first, second).in1) + "*";
}

} // namespace

Values EffectFinder::valuesOf(const syntax::Expression& expression, Frame& frame) {
    m_runtime.budget.spend(0);
    if (++m_steps; isSpent())
        return {};
    Values values = possibleValuesOf(expression, frame);
    m_steps += std::ssize(values);
    return values;
}

Values EffectFinder::possibleValuesOf(const syntax::Expression& expression, Frame& frame) {
    if (const auto* name = expression.as<syntax::Name>())
        return lookUp(name->name, frame);
    if (const auto* call = expression.as<syntax::Call>())
        return resultsOf(*call, frame);
    if (const auto* subscript = expression.as<syntax::Subscript>())
        return subscripted(*subscript, frame);
    if (const auto* lambda = expression.as<syntax::Lambda>())
        return {functionFor(lambda->function, frame)};
    if (const auto* string = expression.as<syntax::String>())
        return {string->isBytes ? Value::bytes(string->value) : Value(string->value)};
    if (const auto* number = expression.as<syntax::Number>(); number && number->form == syntax::Number::Form::Integer)
        return {number->integer};
    if (const auto* constant = expression.as<syntax::Constant>())
        return constant->word == syntax::Constant::Word::None ? Values()
                                                              : Values{constant->word == syntax::Constant::Word::True};
    if (expression.as<syntax::Magic>() && expression.span.text().starts_with('!'))
        return invoke({"os.system", "system", {}, {{"", {std::string(expression.span.text().substr(1))}}}});

    Values values;
    if (const auto* member = expression.as<syntax::Attribute>()) {
        for (const Value& object : valuesOf(*member->object, frame))
            merge(values, attributeOf(object, member->name).value_or(Values{object}));
        merge(values, m_attributes[member->name]);
        return values;
    }
    if (const auto* loops = expression.as<syntax::Comprehension>()) {
        for (const auto& clause : loops->clauses) {
            // Its variables are its own, so they are not bound in the frame's scope.
            Values items = itemsOf(valuesOf(*clause.iterable, frame));
            if (clause.target->as<syntax::Collection>())
                merge(items, itemsOf(items));
            for (const std::string& name : syntax::targetUse(*clause.target).bound)
                merge(frame.names[name], items);
            for (const auto& condition : clause.conditions)
                valuesOf(*condition, frame);
        }
        if (loops->key)
            valuesOf(*loops->key, frame);
        return {freshList(valuesOf(*loops->element, frame))};
    }
    const auto* binary = expression.as<syntax::Binary>();
    if (expression.as<syntax::FormattedString>() || (binary && binary->operation < syntax::BinaryOperator::And))
        return textOf(expression, frame);
    syntax::forEachChild(expression, [&](const syntax::Expression& child) { merge(values, valuesOf(child, frame)); });
    if (const auto* named = expression.as<syntax::NamedExpression>())
        bind(named->name, values, frame);
    if (const auto* yield = expression.as<syntax::Yield>())
        merge(frame.results, yield->isFrom ? values : Values{freshList(values)});
    if (expression.as<syntax::Collection>() || expression.as<syntax::Dictionary>())
        return {freshList(std::move(values))};
    if (expression.as<syntax::Starred>())
        return itemsOf(values);
    return binary || expression.as<syntax::Conditional>() || expression.as<syntax::NamedExpression>() ? values
                                                                                                      : Values();
}

Values EffectFinder::lookUp(const std::string& name, const Frame& frame) const {
    Values values;
    const Frame* owner = &frame;
    for (;; owner = owner->enclosing) {
        if (const auto found = owner->names.find(name); found != owner->names.end())
            merge(values, found->second);
        if (owner->facts && owner->facts->locals.contains(name))
            return values;
        if (!owner->enclosing)
            break;
    }
    for (const Namespace* names = owner->scope.get(); names; names = names->parent.get()) {
        if (const auto found = names->variables.find(name); found != names->variables.end()) {
            merge(values, {found->second});
            return values;
        }
    }
    if (!owner->names.contains(name) && values.empty())
        values.push_back(m_runtime.library().predefines(name) ? Value::name(name) : Opaque{});
    return values;
}

std::optional<Values> EffectFinder::attributeOf(const Value& object, const std::string& name) {
    if (object.is(Kind::Name))
        return Values{Value::name(object.text() + "." + name)};
    const NamespacePtr members = membersOf(object);
    if (!members) {
        const auto own = object.is(Kind::Object) ? object.as()->attribute(name) : std::nullopt;
        return own ? std::optional(Values{*own}) : std::nullopt;
    }
    const auto instance = object.as<Instance>();
    const auto type = instance ? instance->type : object.as<UserClass>();
    if (const auto found = members->variables.find(name); found != members->variables.end() && (instance || !type))
        return Values{found->second};
    const Value* member = type ? type->find(name) : nullptr;
    if (!member)
        return type && !type->foreignBase.empty() ? Values{Opaque{.origin = type->foreignBase}} : Values{Opaque{}};
    const auto function = functionIn(*member);
    const auto binding = function ? function->binding : UserFunction::Binding::Static;
    if (binding == UserFunction::Binding::Property && instance)
        return invoke(*function, {{"", {object}}});
    if (binding == UserFunction::Binding::Class)
        return Values{BoundFunction::make(*member, {Value::object(type)})};
    return Values{binding == UserFunction::Binding::Method && instance ? BoundFunction::make(*member, {object})
                                                                       : *member};
}

Values EffectFinder::subscripted(const syntax::Subscript& subscript, Frame& frame) {
    const Values keys = valuesOf(*subscript.index, frame);
    const bool isLiteral = subscript.index->as<syntax::String>() || subscript.index->as<syntax::Number>();
    const bool isSlice = subscript.index->as<syntax::Slice>() || subscript.index->as<syntax::Collection>();
    Values values, containers;
    for (const Value& object : valuesOf(*subscript.object, frame)) {
        const Value* entry = object.is(Kind::Dict) && isLiteral && !keys.empty() ? object.find(keys[0]) : nullptr;
        if (entry || (isSlice && object.is(Kind::Array)))
            merge(values, {entry ? *entry : object});
        else
            containers.push_back(object);
    }
    if (Values items = itemsOf(containers); !items.empty())
        merge(values, isSlice ? Values{freshList(std::move(items))} : items);
    return values;
}

Values EffectFinder::itemsOf(const Values& containers) {
    Values all;
    for (const Value& container : containers) {
        const Values parts = partsOf(container);
        m_steps += 1 + std::ssize(parts) / 16;
        std::optional<std::string> texts;
        Values kept;
        for (const Value& part : parts) {
            const std::optional<std::string> text = parts.size() > mostTexts ? textIn(part) : std::nullopt;
            if (text)
                texts = covering(texts.value_or(*text), *text);
            else if (!part.isNumber())
                kept.push_back(part);
        }
        if (texts)
            kept.emplace_back(*texts);
        // A row is a view, and a single item a copy.
        if (container.is(Kind::Opaque) || (container.is(Kind::Array) && container.array().type().rank() != 1))
            kept.push_back(container);
        all.insert(all.end(), kept.begin(), kept.end());
    }
    Values items;
    merge(items, all);
    return items;
}

/// Of an f-string or an operator. Lists that are joined or repeated still hold their items.
Values EffectFinder::textOf(const syntax::Expression& expression, Frame& frame) {
    if (const auto* string = expression.as<syntax::FormattedString>()) {
        std::string pattern;
        for (const auto& part : string->parts)
            pattern += part.text + (part.value ? patternOf(valuesOf(*part.value, frame)) : "");
        return {pattern};
    }
    const auto& binary = expression.to<syntax::Binary>();
    Values both = valuesOf(*binary.left, frame);
    const Values left = both, right = valuesOf(*binary.right, frame);
    merge(both, right);
    if (std::ranges::none_of(both, [](const Value& value) { return textIn(value).has_value(); })) {
        std::erase_if(both, [](const Value& value) { return !value.isSequence(); });
        return both.empty() ? Values() : Values{freshList(itemsOf(both))};
    }
    std::string pattern = patternOf(left);
    if (binary.operation != syntax::BinaryOperator::Modulo)
        return {pattern + (binary.operation == syntax::BinaryOperator::Divide ? "/" : "") + patternOf(right)};
    static const RE2 field("%[^a-zA-Z]*[a-zA-Z]");
    RE2::GlobalReplace(&pattern, field, "*");
    return {pattern};
}

std::string EffectFinder::patternOf(const Values& values) {
    std::optional<std::string> pattern;
    for (const Value& value : values) {
        std::string text = textIn(value).value_or("*");
        const bool hasSource = value.is(Kind::Opaque) && value.made && m_depth < mostPatternDepth;
        if (const auto written = hasSource ? syntax::parseExpression(value.made).expression : nullptr) {
            EffectFinder reader(m_runtime);
            reader.m_depth = m_depth + 1;
            reader.m_callsFunctions = false;
            text = reader.patternOf(reader.valuesOf(*written, reader.m_outermost));
        }
        pattern = covering(pattern.value_or(text), text);
    }
    return pattern.value_or("*").substr(0, PATH_MAX);
}

Value EffectFinder::freshList(Values items) {
    const Value list = Value::list(std::move(items));
    return m_fresh[list.identity()] = list;
}

Value EffectFinder::functionFor(const syntax::Function& code, Frame& frame) {
    auto& [value, home] = m_defined[&code];
    if (!home) {
        const auto function = std::make_shared<UserFunction>();
        function->code = &code;
        function->closure = frame.scope;
        value = Value::object(function);
        home = &frame;
    }
    return value;
}

} // namespace shapescope::python
