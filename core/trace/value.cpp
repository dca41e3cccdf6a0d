#include "core/trace/value.h"

#include "core/trace/arrays/array.h"

#include <algorithm>

namespace shapescope {
namespace {

struct Sequence {
    Values items;
    std::vector<std::string> fields;
    bool isRange = false;
    std::optional<Value> taint;
};

struct Mapping {
    DictEntries entries;
    std::optional<Value> taint;
};

template <typename T>
std::shared_ptr<void> boxed(T payload) {
    return std::make_shared<T>(std::move(payload));
}

bool sameItems(const Values& first, const Values& second) {
    return std::ranges::equal(first, second, &Value::equals);
}

} // namespace

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value::Value(std::string text) : Value(Kind::Str, boxed(std::move(text))) {}
Value::Value(StaticShape shape) : Value(Kind::Shape, boxed(std::move(shape))) {}
Value::Value(Symbol symbol) : m_kind(Kind::Tensor), m_payload(std::move(symbol)) {}
Value::Value(Opaque opaque) : Value(Kind::Opaque, boxed(std::move(opaque))) {}

Value Value::ellipsis() {
    return {Kind::Ellipsis, nullptr};
}
Value Value::bytes(std::string bytes) {
    return {Kind::Bytes, boxed(std::move(bytes))};
}
Value Value::tuple(Values items) {
    return tuple(std::move(items), {});
}
Value Value::tuple(Values items, std::vector<std::string> fields) {
    return {Kind::Tuple, boxed(Sequence{std::move(items), std::move(fields)})};
}
Value Value::list(Values items) {
    return {Kind::List, boxed(Sequence{std::move(items)})};
}
Value Value::list(const std::vector<Symbol>& items) {
    return list(Values(items.begin(), items.end()));
}
Value Value::list(const std::vector<Index>& items) {
    return list(Values(items.begin(), items.end()));
}
Value Value::range(Values items) {
    return {Kind::List, boxed(Sequence{.items = std::move(items), .isRange = true})};
}
bool Value::isRange() const {
    return is(Kind::List) && static_cast<const Sequence*>(shared().get())->isRange;
}
Value Value::dict(DictEntries entries) {
    return {Kind::Dict, boxed(Mapping{std::move(entries)})};
}
Value Value::slice(Value start, Value stop, Value step) {
    return {Kind::Slice, boxed(Sequence{{std::move(start), std::move(stop), std::move(step)}})};
}
Value Value::array(Symbol symbol) {
    return ofMutable(Kind::Array, Array::make(std::move(symbol)));
}
Value Value::ofMutable(Kind kind, std::shared_ptr<MutableTensor> object) {
    Value value;
    value.m_kind = kind;
    value.m_payload.emplace<std::shared_ptr<MutableTensor>>(std::move(object));
    return value;
}
Value Value::name(std::string path) {
    return {Kind::Name, boxed(std::move(path))};
}
Value Value::object(std::shared_ptr<PythonObject> object) {
    return {Kind::Object, std::move(object)};
}
Value Value::size(const Dim& dim) {
    Value value = dim.known() ? Value(dim.size) : Value();
    value.sizeOrigin = dim.origin;
    return value;
}

const std::string& Value::text() const {
    return *static_cast<const std::string*>(shared().get());
}
Values& Value::items() const {
    return static_cast<Sequence*>(shared().get())->items;
}
const std::vector<std::string>& Value::fields() const {
    return static_cast<const Sequence*>(shared().get())->fields;
}
DictEntries& Value::entries() const {
    return static_cast<Mapping*>(shared().get())->entries;
}
const StaticShape& Value::shape() const {
    return *static_cast<const StaticShape*>(shared().get());
}
const Symbol& Value::symbol() const {
    const auto* object = std::get_if<std::shared_ptr<MutableTensor>>(&m_payload);
    return object ? (*object)->snapshot() : std::get<Symbol>(m_payload);
}
Array& Value::array() const {
    return static_cast<Array&>(*std::get<std::shared_ptr<MutableTensor>>(m_payload));
}
Mutable* Value::asMutable() const {
    const auto* object = std::get_if<std::shared_ptr<MutableTensor>>(&m_payload);
    return object ? object->get() : as<Mutable>().get();
}
const Opaque& Value::opaque() const {
    return *static_cast<const Opaque*>(shared().get());
}

Value* Value::find(const Value& key) const {
    for (auto& entry : entries())
        if (entry.first.equals(key))
            return &entry.second;
    return nullptr;
}

void Value::set(Value key, Value value) const {
    if (Value* present = find(key))
        *present = std::move(value);
    else
        entries().emplace_back(std::move(key), std::move(value));
}

bool Value::equals(const Value& other) const {
    if (isNumber() && other.isNumber())
        return isInteger() && other.isInteger() ? integer() == other.integer() : real() == other.real();
    if (is(Kind::DType) && other.is(Kind::Str))
        return dtypeNamed(other.text()) == dtype();
    if (is(Kind::Shape) && other.isSequence())
        return shape().hasRank() && std::ranges::equal(shape().dims(), other.items(), &Value::equals, &Value::size);
    if (m_kind != other.m_kind)
        return (other.is(Kind::DType) || other.is(Kind::Shape)) && !is(Kind::DType) && !is(Kind::Shape) &&
               other.equals(*this);
    switch (m_kind) {
    case Kind::Str:
    case Kind::Bytes:
    case Kind::Name: return text() == other.text();
    case Kind::Tuple:
    case Kind::List:
    case Kind::Slice: return identical(other) || sameItems(items(), other.items());
    case Kind::Dict:
        return entries().size() == other.entries().size() && std::ranges::all_of(entries(), [&](const auto& entry) {
                   const Value* match = other.find(entry.first);
                   return match && match->equals(entry.second);
               });
    case Kind::Shape: return shape() == other.shape();
    default: return identical(other);
    }
}

bool Value::identical(const Value& other) const {
    if (m_kind != other.m_kind)
        return false;
    if (isText() || is(Kind::Name))
        return text() == other.text();
    return m_payload == other.m_payload;
}

const Value* Value::findOpaque() const {
    if (is(Kind::Opaque))
        return this;
    if (const Value* opaque = taint())
        return opaque;
    if (isSequence() || is(Kind::Slice)) {
        for (const Value& item : items())
            if (const Value* found = item.findOpaque())
                return found;
    } else if (is(Kind::Dict)) {
        for (const auto& [key, value] : entries())
            if (const Value* found = key.is(Kind::Opaque) ? &key : value.findOpaque())
                return found;
    }
    return nullptr;
}

std::optional<Value>* Value::taintSlot() const {
    switch (m_kind) {
    case Kind::List: return &static_cast<Sequence*>(shared().get())->taint;
    case Kind::Dict: return &static_cast<Mapping*>(shared().get())->taint;
    case Kind::Object: return &static_cast<PythonObject*>(shared().get())->m_taint;
    default: return nullptr;
    }
}

const Value* Value::taint() const {
    const std::optional<Value>* slot = taintSlot();
    return slot && *slot ? &**slot : nullptr;
}

void Value::setTaint(Value opaque) const {
    *taintSlot() = std::move(opaque);
}

const void* Value::identity() const {
    const auto* object = std::get_if<std::shared_ptr<void>>(&m_payload);
    return object ? object->get() : asMutable();
}

Value Fields::make(std::string typeName, Entries entries) {
    return Value::object(std::make_shared<Fields>(std::move(typeName), std::move(entries)));
}

std::optional<Value> Fields::attribute(std::string_view name) const {
    const auto found = std::ranges::find(m_entries, name, &Entries::value_type::first);
    return found == m_entries.end() ? std::nullopt : std::optional(found->second);
}

bool Fields::setAttribute(std::string_view name, const Value& value) {
    const auto found = std::ranges::find(m_entries, name, &Entries::value_type::first);
    if (found != m_entries.end())
        found->second = value;
    return found != m_entries.end();
}

void Fields::set(std::string_view name, const Value& value) {
    if (!Fields::setAttribute(name, value))
        m_entries.emplace_back(name, value);
}

} // namespace shapescope
