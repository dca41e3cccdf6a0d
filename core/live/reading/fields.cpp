#include "core/live/reading/fields.h"

#include "core/base/text.h"

#include <cmath>

namespace shapescope::live {
namespace {

using Json = nlohmann::json;

Error wrongField(const char* key, std::string_view wanted) {
    return damagedRecording(fmt::format("`{}` is not {}", key, wanted));
}

std::optional<double> realIn(const Json& json) {
    if (json.is_number())
        return json.get<double>();
    if (json == "nan")
        return NAN;
    if (json == "inf" || json == "-inf")
        return json == "inf" ? INFINITY : -INFINITY;
    return {};
}

bool isInt64(const Json& json) {
    return json.is_number_integer() && (!json.is_number_unsigned() || json.get<std::uint64_t>() >> 63 == 0);
}

} // namespace

Error damagedRecording(std::string_view what) {
    return {code::FileCorrupt, "The recording is damaged: {}", what};
}

std::optional<Index> integerIn(const Json& json) {
    constexpr Index largest = Index{1} << 53;
    if (!isInt64(json) || json.get<Index>() > largest || json.get<Index>() < -largest)
        return {};
    return json.get<Index>();
}

std::optional<Tensor> constantIn(const Json& json) {
    const std::span<const Json> items =
        json.is_array() ? std::span(json.get_ref<const Json::array_t&>()) : std::span(&json, 1);
    const auto all = [&](auto isIt) { return std::ranges::all_of(items, isIt); };
    const auto made = [&]<typename T>(T (*convert)(const Json&)) {
        Tensor tensor = Tensor::allocate(dtypeFor<T>(), json.is_array() ? Shape{std::ssize(items)} : Shape());
        std::ranges::transform(items, tensor.mutableData<T>(), convert);
        return tensor;
    };
    if (all(isInt64))
        return made(+[](const Json& item) { return item.get<Index>(); });
    if (all(std::mem_fn(&Json::is_boolean)))
        return made(+[](const Json& item) { return item.get<bool>(); });
    if (all(std::mem_fn(&Json::is_string)))
        return made(+[](const Json& item) { return Bytes(item.get_ref<const std::string&>()); });
    if (all([](const Json& item) { return realIn(item).has_value(); }))
        return made(+[](const Json& item) { return realIn(item).value_or(0); });
    return {};
}

Fields::Fields(const Json& object) : m_object(object) {
    if (!object.is_object())
        throw damagedRecording("an entry is no JSON object");
}

const Json* Fields::find(const char* key) const {
    const auto found = m_object.find(key);
    return found == m_object.end() || found->is_null() ? nullptr : &*found;
}

bool Fields::flag(const char* key) const {
    const Json* json = find(key);
    return json && (json->is_boolean() ? json->get<bool>() : throw wrongField(key, "true or false"));
}

std::optional<Index> Fields::integer(const char* key) const {
    const Json* json = find(key);
    if (json && !integerIn(*json))
        throw wrongField(key, "an integer");
    return json ? integerIn(*json) : std::nullopt;
}

Index Fields::count(const char* key) const {
    const Index number = integer(key).value_or(0);
    return number >= 0 ? number : throw wrongField(key, "a count");
}

std::optional<double> Fields::real(const char* key) const {
    const Json* json = find(key);
    if (json && !realIn(*json))
        throw wrongField(key, "a number");
    return json ? realIn(*json) : std::nullopt;
}

double Fields::seconds() const {
    const double time = real("seconds").value_or(0);
    return time > 0 && time < 1e9 ? time : 0;
}

std::string Fields::text(const char* key) const {
    const Json* json = find(key);
    return !json ? std::string() : json->is_string() ? json->get<std::string>() : throw wrongField(key, "a text");
}

std::vector<std::string> Fields::texts(const char* key) const {
    std::vector<std::string> all;
    for (const Json& item : list(key))
        all.push_back(item.is_string() ? item.get<std::string>() : throw wrongField(key, "a list of texts"));
    return all;
}

std::vector<Index> Fields::integers(const char* key) const {
    std::vector<Index> all;
    for (const Json& item : list(key))
        all.push_back(isInt64(item) ? item.get<Index>() : throw wrongField(key, "a list of integers"));
    return all;
}

const Json::array_t& Fields::list(const char* key) const {
    static const Json::array_t none;
    const Json* json = find(key);
    if (json && !json->is_array())
        throw wrongField(key, "a list");
    return json ? json->get_ref<const Json::array_t&>() : none;
}

int Fields::position(const char* key, std::string_view names, int otherwise) const {
    const std::vector<std::string_view> all = split(names, ' ');
    const auto found = std::ranges::find(all, text(key));
    return found == all.end() ? otherwise : static_cast<int>(found - all.begin());
}

} // namespace shapescope::live
