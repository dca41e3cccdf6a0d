#include "core/live/process/job.h"

#include "core/base/text.h"
#include "core/syntax/lexer.h"
#include "core/syntax/magic.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace shapescope::live {

std::filesystem::path workingFolderOf(const Script& script) {
    return script.base.empty() ? std::filesystem::current_path() : std::filesystem::absolute(script.base);
}

std::int64_t memoryLimitOf(const LiveSettings& settings) {
    return settings.memoryLimit.value_or(sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE));
}

double timeLimitOf(const LiveSettings& settings) {
    return settings.timeLimit.value_or(60);
}

std::string runnableText(const Script& script) {
    std::string text = script.text;
    const std::vector<syntax::Token> tokens = syntax::tokenize(std::make_shared<Source>(text)).tokens;
    for (auto token = tokens.rbegin(); token != tokens.rend(); ++token) {
        if (token->kind != syntax::TokenKind::Magic)
            continue;
        const std::string written = text.substr(token->begin, token->end - token->begin);
        const syntax::MagicCall magic(written);
        const bool isAssigned = token + 1 != tokens.rend() && script.text.substr(token[1].begin, 1) == "=";
        text.replace(token->begin, written.size(),
                     fmt::format("_shapescope_magic({}, {}, {}{})", pythonQuoted(magic.isCell ? "" : magic.name),
                                 pythonQuoted(magic.arguments), isAssigned ? "True" : "False",
                                 std::string(std::ranges::count(written, '\n'), '\n')));
    }
    return text;
}

nlohmann::json jobFor(const Script& script, const LiveRequest& request, const LiveSettings& settings) {
    static constexpr std::array modes{"look", "scan", "follow", "export"};
    const std::string name = script.file.empty() ? "script.py" : script.file;
    const std::string path = std::filesystem::absolute(name).lexically_normal();
    const std::string text = runnableText(script);
    nlohmann::json texts{{path, text}};
    for (const EditedModule& module : script.modules)
        texts[module.file] = module.text;
    return {{"script", path},
            {"name", script.base.empty() ? name : path},
            {"folder", workingFolderOf(script)},
            {"arguments", settings.arguments},
            {"texts", texts},
            {"is_notebook", script.notebook || text != script.text || text.find("get_ipython()") != std::string::npos},
            {"mode", modes.at(static_cast<std::size_t>(request.mode))},
            {"loader", request.loader},
            {"index", request.index},
            {"draws", request.draws},
            {"seconds", timeLimitOf(settings)},
            {"memory", memoryLimitOf(settings)},
            {"has_network", settings.allowsNetwork},
            {"keeps_writes", settings.allowsWrites}};
}

} // namespace shapescope::live
