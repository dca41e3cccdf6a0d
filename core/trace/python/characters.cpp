#include "core/trace/python/characters.h"

#include "core/base/utf8.h"

namespace shapescope::python {

Values charactersOf(const Value& text) {
    const std::string& bytes = text.text();
    Values characters;
    for (std::size_t at = 0; at < bytes.size();) {
        const std::size_t first = at++;
        if (text.is(Value::Kind::Bytes)) {
            characters.emplace_back(int{static_cast<unsigned char>(bytes[first])});
            continue;
        }
        while (at < bytes.size() && continuesCharacter(bytes[at]))
            ++at;
        characters.emplace_back(bytes.substr(first, at - first));
    }
    return characters;
}

Value textLike(const Value& model, std::string text) {
    return model.is(Value::Kind::Bytes) ? Value::bytes(std::move(text)) : Value(std::move(text));
}

} // namespace shapescope::python
