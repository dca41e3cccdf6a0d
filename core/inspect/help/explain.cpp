#include "core/inspect/explain.h"

#include "core/base/text.h"
#include "core/checks/explanations/entry.h"

#include <fmt/core.h>

#include <algorithm>

namespace shapescope {
namespace {

using checks::Entry;

/// The lines that an example in PyTorch's words needs above it.
std::string torchImportsOf(std::string_view example) {
    const auto among = [&](std::string_view names, std::string_view ending) {
        std::vector<std::string> used;
        for (const std::string_view name : split(names, ' '))
            if (example.find(fmt::format("{}{}", name, ending)) != std::string_view::npos)
                used.emplace_back(name);
        return joined(used);
    };
    std::string text = "import torch\n";
    for (const auto& [module, names] :
         {std::pair("torch", among("nn", ".")),
          {"torch.utils.data", among("DataLoader IterableDataset Subset TensorDataset random_split", "")},
          {"torchvision", among("datasets transforms", ".")}})
        text += names.empty() ? "" : fmt::format("from {} import {}\n", module, names);
    return text;
}

/// The example with the lines that start with `own`, and without those of the other version.
std::string versionOf(std::string_view example, char own, bool isOfTorch) {
    std::string text;
    for (const std::string_view line : split(trimmed(example), '\n'))
        if (const bool isMarked = line.starts_with('-') || line.starts_with('+'); !isMarked || line[0] == own)
            text.append(line.substr(isMarked)).push_back('\n');
    if (text.starts_with("format") || example.find("import tensorflow") != std::string_view::npos)
        return text;
    return fmt::format("{}{}\n{}", example.find("np.") == std::string_view::npos ? "" : "import numpy as np\n",
                       isOfTorch ? torchImportsOf(text) : "import tensorflow as tf\n", text);
}

struct Handbook {
    Handbook() {
        using namespace checks;
        for (const auto family : {stageEntries, tensorEntries, pythonEntries, dataEntries, orderEntries, valueEntries,
                                  lossEntries, modelEntries, evaluationEntries, ownEntries})
            std::ranges::copy(family(), std::back_inserter(entries));
        for (const Entry& entry : entries)
            byCode.push_back(written(entry, false));
        for (const Entry& entry : torchEntries()) {
            ofTorch.push_back(written(entry, true));
            if (const auto same = std::ranges::find(byCode, entry.code, &Explanation::code); same != byCode.end())
                same->text += "\n\nIn PyTorch: " + ofTorch.back().text;
            else
                byCode.push_back(ofTorch.back());
        }
    }

    static Explanation written(const Entry& entry, bool isOfTorch) {
        return {entry.code, std::string(entry.title), std::string(entry.text), versionOf(entry.example, '-', isOfTorch),
                versionOf(entry.example, '+', isOfTorch)};
    }

    /// Those of the first of `byCode`.
    std::vector<Entry> entries;
    std::vector<Explanation> byCode;
    std::vector<Explanation> ofTorch;
};

const Handbook& handbook() {
    static const Handbook book;
    return book;
}

} // namespace

const std::vector<Explanation>& explanations() {
    return handbook().byCode;
}

const std::vector<Explanation>& torchExplanations() {
    return handbook().ofTorch;
}

std::vector<const Explanation*> findExplanations(std::string_view query) {
    const std::string message = checks::normalisedMessage(trimmed(query));
    std::string asCode = message;
    std::ranges::replace_if(
        asCode, [](char c) { return c == ' ' || c == '_'; }, '-');
    std::vector<std::pair<std::size_t, const Explanation*>> fits;
    const Handbook& book = handbook();
    for (std::size_t i = 0; i < book.byCode.size(); ++i) {
        // Shapescope's own messages end with their code, in brackets.
        const std::string name(book.byCode[i].code.name);
        const bool isNamed = asCode == name || message.find("[" + name + "]") != std::string::npos;
        const std::size_t fit = i < book.entries.size() ? fitOf(book.entries[i], message) : 0;
        if (isNamed || fit > 0)
            fits.emplace_back(isNamed ? std::string::npos : fit, &book.byCode[i]);
    }
    for (std::size_t i = 0; i < book.ofTorch.size(); ++i)
        if (const std::size_t fit = fitOf(checks::torchEntries()[i], message); fit > 0)
            fits.emplace_back(fit, &book.ofTorch[i]);
    std::ranges::stable_sort(fits, std::greater(), &std::pair<std::size_t, const Explanation*>::first);
    std::vector<const Explanation*> found;
    for (const auto& fit : fits)
        if (std::ranges::count(found, fit.second->code, &Explanation::code) == 0)
            found.push_back(fit.second);
    return found;
}

} // namespace shapescope
