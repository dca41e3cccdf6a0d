#include "core/syntax/magic.h"

#include "core/base/text.h"

#include <algorithm>

namespace shapescope::syntax {

MagicCall::MagicCall(std::string_view text) : isCell(text.starts_with("%%")) {
    if (!text.starts_with('%')) {
        name = text.starts_with('!') ? "system" : "pinfo";
        arguments = trimmed(text.substr(std::min(text.find_first_not_of('!'), text.size())));
        return;
    }
    text.remove_prefix(isCell ? 2 : 1);
    name = text.substr(0, text.find_first_of(" \t\r\n"));
    text.remove_prefix(name.size());
    const std::size_t end = isCell ? std::min(text.find("\\\n"), text.size()) : text.size();
    arguments = trimmed(text.substr(0, end));
    body = text.substr(std::min(end + 2, text.size()));
}

std::string_view MagicCall::statement() const {
    std::string_view rest = arguments;
    const auto nextWord = [&] {
        const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
        rest = trimmed(rest.substr(word.size()));
        return word;
    };
    while (rest.starts_with("--") || (rest.starts_with('-') && name != "time"))
        if (isAmong(nextWord(), name == "timeit" ? "-n -r -p -v" : "-l -s -T -D"))
            nextWord();
    return rest;
}

std::vector<std::string> MagicCall::words() const {
    std::vector<std::string> all(1);
    char quote = 0;
    for (const char c : arguments) {
        if (quote == 0 ? c == '"' || c == '\'' : c == quote)
            quote = quote == 0 ? c : '\0';
        else if (quote == 0 && (c == ' ' || c == '\t'))
            all.emplace_back();
        else
            all.back() += c;
    }
    std::erase(all, "");
    return all;
}

bool isBuiltInMagic(std::string_view name) {
    return isAmong(name, "autoreload cat cd clear conda config cp env history less ll load load_ext ls lsmagic mamba "
                         "matplotlib mkdir more mv pip prun pwd pylab reload_ext reset rm rmdir run store time timeit "
                         "who whos");
}

} // namespace shapescope::syntax
