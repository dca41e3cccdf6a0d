#include "core/base/text.h"
#include "core/checks/fixes/script_patching.h"
#include "core/inspect/auditing/edits.h"
#include "core/pipeline/literal.h"
#include "core/syntax/parse.h"

#include <fmt/format.h>

#include <algorithm>

// Keras's datasets from folders shuffle, read and batch within one call, so no stage after it can leave a file out. A
// script gets a function that does the same in plain stages, and calls that with the same arguments.

namespace shapescope::auditing {
namespace {

/// How the function starts. A later audit finds it by that, and adds to its list.
constexpr std::string_view listOpening =
    "    \"\"\"Reads the folders as Keras does, without the files that the audit listed.\"\"\"\n    left_out = (\n";

/// "train/cat/1.png", which holds wherever the data is moved.
std::string pathEnding(const std::string& path) {
    const std::vector<std::string_view> parts = split(path, '/');
    return fmt::format("{}", fmt::join(std::span(parts).last(std::min<std::size_t>(parts.size(), 3)), "/"));
}

std::string listedLines(const std::set<std::string>& endings) {
    std::string text;
    for (const std::string& ending : endings)
        text += "        " + pythonQuoted(ending) + ",\n";
    return text;
}

/// The start of the list of the function that this source lies in; nowhere if it lies in none that an audit wrote.
Span listAround(const Span& source) {
    if (!source)
        return {};
    for (const syntax::StatementPtr& statement : syntax::parseModule(source.source).body)
        if (const std::size_t at = statement->span.text().find(listOpening);
            at != std::string_view::npos && statement->span.contains(source)) {
            const auto start = static_cast<std::uint32_t>(statement->span.begin + at + listOpening.size());
            return {source.source, start, start};
        }
    return {};
}

class FolderFunction {
public:
    explicit FolderFunction(const StageReport& source)
        : m_arguments(source.arguments), m_readsImages(source.op.starts_with("image")) {
        for (const Setting& argument : m_arguments)
            if (!isAmong(argument.name, "directory labels label_mode color_mode batch_size image_size shuffle seed "
                                        "validation_split subset interpolation follow_links verbose"))
                throw cannotFilter(fmt::format("{} reads them in one step, with {}", source.op, argument.name));
        m_labelMode = choice("labels", "inferred") == "None" ? "None" : choice("label_mode", "int");
    }

    std::string code(const std::string& name, const std::set<std::string>& endings, const std::string& script) const {
        std::vector<std::string> parameters{"directory"};
        for (const Setting& argument : m_arguments)
            if (argument.name != "directory")
                parameters.push_back(argument.name);
        std::string text = fmt::format("def {}({}):\n", name, joined(parameters));
        text += std::string(listOpening) + listedLines(endings) + "    )\n" + listing() + loading() + stages(script);
        if (!has("subset"))
            return text + fmt::format("    return dataset_of(files, {})\n", given("shuffle", "True"));
        if (textLiteral(m_arguments.find("subset")->code) == "both")
            return text + fmt::format("    return dataset_of(files[:cut], {}), dataset_of(files[cut:], False)\n",
                                      given("shuffle", "True"));
        return text + fmt::format("    return dataset_of(files[:cut] if subset == \"training\" else files[cut:], {})\n",
                                  given("shuffle", "True"));
    }

private:
    bool has(std::string_view parameter) const { return m_arguments.find(parameter) != nullptr; }
    std::string given(const char* parameter, const char* usual) const { return has(parameter) ? parameter : usual; }

    /// Of an argument that decides which code is written.
    std::string choice(const char* parameter, const char* usual) const {
        const Setting* setting = m_arguments.find(parameter);
        const std::optional<std::string> text = !setting                  ? usual
                                                : setting->code == "None" ? "None"
                                                                          : textLiteral(setting->code);
        return text ? *text : throw cannotFilter(fmt::format("Keras reads them, with {}={}", parameter, setting->code));
    }

    std::string listing() const {
        std::string text = "    directory = str(directory)\n";
        text += choice("labels", "inferred") == "None"
                    ? "    class_names = [\"\"]\n"
                    : "    class_names = [name for name in sorted(os.listdir(directory))\n"
                      "                   if os.path.isdir(os.path.join(directory, name)) and not "
                      "name.startswith(\".\")]\n";
        text += fmt::format(
            "    files = [(os.path.join(folder, name), label) for label, class_name in enumerate(class_names)\n"
            "             for folder, _, names in sorted(os.walk(os.path.join(directory, class_name){}))\n"
            "             for name in sorted(names) if name.lower().endswith({})]\n",
            has("follow_links") ? ", followlinks=follow_links" : "",
            m_readsImages ? R"((".bmp", ".gif", ".jpeg", ".jpg", ".png"))" : R"(".txt")");
        if (has("subset"))
            text += fmt::format("{}np.random.RandomState({}).shuffle(files)\n"
                                "    cut = len(files) - int(validation_split * len(files))\n",
                                has("shuffle") ? "    if shuffle:\n        " : "    ", given("seed", "None"));
        return text;
    }

    std::string loading() const {
        const std::string label = m_labelMode == "None"          ? ""
                                  : m_labelMode == "categorical" ? ", tf.one_hot(label, len(class_names))"
                                  : m_labelMode == "binary"      ? ", tf.cast(label, tf.float32)[tf.newaxis]"
                                                                 : ", label";
        if (!m_readsImages)
            return fmt::format("\n    def load(path, label):\n        return tf.io.read_file(path){}\n", label);
        const bool isSquare = has("image_size") && integerLiteral(m_arguments.find("image_size")->code);
        const std::string colours = choice("color_mode", "rgb");
        return fmt::format(
            "\n    def load(path, label):\n"
            "        image = tf.io.decode_image(tf.io.read_file(path), channels={}, expand_animations=False)\n"
            "        return tf.image.resize(image, {}{}){}\n",
            colours == "rgb"    ? 3
            : colours == "rgba" ? 4
                                : 1,
            isSquare ? "(image_size, image_size)" : given("image_size", "(256, 256)"),
            has("interpolation") ? ", interpolation" : "", label);
    }

    std::string stages(const std::string& script) const {
        std::string text =
            fmt::format("\n    def dataset_of(files, shuffles):\n"
                        "        paths, numbers = zip(*[file for file in files if not file[0].endswith(left_out)])\n"
                        "        ds = tf.data.Dataset.from_tensor_slices((list(paths), list(numbers)))\n"
                        "        if shuffles:\n"
                        "            ds = ds.shuffle(len(paths){})\n"
                        "        ds = ds.map(load, num_parallel_calls=tf.data.AUTOTUNE)\n",
                        has("seed") ? ", seed" : "");
        if (!has("batch_size") || m_arguments.find("batch_size")->code != "None")
            text += fmt::format("        ds = ds.batch({})\n", given("batch_size", "32"));
        text += "        ds = ds.prefetch(tf.data.AUTOTUNE)\n";
        if (script.find(".class_names") != std::string::npos)
            text += "        ds.class_names = class_names\n";
        if (script.find(".file_paths") != std::string::npos)
            text += "        ds.file_paths = list(paths)\n";
        return text + "        return ds\n\n";
    }

    const Settings& m_arguments;
    bool m_readsImages;
    std::string m_labelMode;
};

/// The callee of the stage's call, from the start of its dotted name.
Span calleeOf(const StageReport& source) {
    const std::string& text = source.span.source->text();
    Span callee = source.span;
    callee.end = static_cast<std::uint32_t>(text.find('(', callee.begin));
    while (callee.begin > 0 && (std::isalnum(static_cast<unsigned char>(text[callee.begin - 1])) != 0 ||
                                text[callee.begin - 1] == '.' || text[callee.begin - 1] == '_'))
        --callee.begin;
    return callee;
}

/// After the line of the last import above the call.
Span placeForFunction(const Span& call) {
    std::size_t end = std::string::npos;
    for (const syntax::StatementPtr& statement : syntax::parseModule(call.source).body)
        if (statement->as<syntax::Import>() && statement->span.end <= call.begin)
            end = call.source->text().find('\n', statement->span.end);
    if (end >= call.begin)
        throw cannotFilter("Keras reads them in one step, and the script has no imports below which to spell that out");
    return {call.source, static_cast<std::uint32_t>(end + 1), static_cast<std::uint32_t>(end + 1)};
}

} // namespace

bool needsUnfolding(const OpenFile& file, int source) {
    const StageReport& stage = *file.outline().stage(source);
    return file.script() &&
           (isAmong(stage.op, "image_dataset_from_directory text_dataset_from_directory") || listAround(stage.span));
}

OpenFile withFoldersUnfolded(const OpenFile& file, const std::map<int, std::vector<std::string>>& leftOut) {
    const Report& report = file.outline();
    std::map<std::pair<SourcePtr, std::uint32_t>, std::pair<const StageReport*, std::set<std::string>>> calls;
    for (const auto& [number, paths] : leftOut) {
        const StageReport* source = report.stage(number);
        auto& call = calls[{source->span.source, source->span.begin}];
        call.first = source;
        std::ranges::transform(paths, std::inserter(call.second, call.second.end()), pathEnding);
    }
    std::map<SourcePtr, std::string> functions;
    std::vector<checks::Patch> patches;
    // In the order of the text, so the first call in a source says where its functions go.
    std::map<SourcePtr, Span> places;
    for (const auto& call : calls) {
        const auto& [source, endings] = call.second;
        if (const Span list = listAround(source->span)) {
            patches.push_back({list, listedLines(endings)});
            continue;
        }
        const SourcePtr& code = source->span.source;
        const std::string stem = source->op.starts_with("image") ? "read_images" : "read_texts";
        std::string name = stem;
        for (int use = 2; (code->text() + functions[code]).find(name) != std::string::npos; ++use)
            name = fmt::format("{}_{}", stem, use);
        functions[code] += "\n\n" + FolderFunction(*source).code(name, endings, code->text() + file.script()->text);
        places.try_emplace(code, placeForFunction(source->span));
        patches.push_back({calleeOf(*source), name});
    }
    for (const auto& [code, text] : functions) {
        // Two blank lines follow, with those that are there.
        const std::string_view below = std::string_view(code->text()).substr(places.at(code).end);
        const auto blank = std::ranges::count(below.substr(0, below.find_first_not_of("\r\n")), '\n');
        patches.push_back({places.at(code), text + std::string(std::max<Index>(0, 2 - blank), '\n')});
    }
    Script script = checks::patched(*file.script(), patches);
    for (const auto& [code, text] : functions)
        for (const auto& [use, statement] :
             {std::pair("tf.", "import tensorflow as tf"), {"np.random", "import numpy as np"}, {"os.", "import os"}})
            if (const auto patch = checks::importPatch(checks::sourceOf(script, code->place()), statement);
                patch && text.find(use) != std::string::npos)
                script = checks::patched(std::move(script), {*patch});
    return file.edited(edit::Replace{script});
}

} // namespace shapescope::auditing
