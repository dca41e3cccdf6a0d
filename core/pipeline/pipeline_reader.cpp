#include "core/base/text.h"
#include "core/base/views.h"
#include "core/pipeline/library.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/toml_comments.h"
#include "core/syntax/lexer.h"

#include <algorithm>
#include <filesystem>

namespace shapescope {
namespace {

class Reader : TomlDocument {
public:
    using TomlDocument::TomlDocument;

    Pipeline read() const {
        const toml::table root = parsed();
        checkFormat(root);
        Pipeline pipeline{.file = file()};
        std::string base;
        for (const auto& [key, node] : inWrittenOrder(root)) {
            if (*key == "base") {
                base = textOf(*node, "base");
            } else if (*key == "definitions") {
                pipeline.definitions = textOf(*node, "definitions");
                pipeline.definitionsLine = firstLineOf(*node);
            } else if (*key == "parameters") {
                pipeline.parameters = variablesOf(*node, "parameters");
            } else if (*key == "answers") {
                pipeline.answers = settingsOf(*node, "answers");
            } else if (*key == "views") {
                pipeline.views = viewsOf(*node);
            } else if (*key == "output") {
                pipeline.output = textOf(*node, "output");
            } else if (*key == "lesson") {
                pipeline.lesson = lessonOf(*node);
            } else if (*key == "stage") {
                readStages(*node, pipeline);
            } else if (*key != "format") {
                refuseKey(
                    *key, "A pipeline file",
                    {"format", "base", "definitions", "parameters", "answers", "views", "output", "lesson", "stage"});
            }
        }
        if (!pipeline.output.empty() && pipeline.outputPosition() < 0)
            refuseWord(root.get("output")->source(), "No stage has the id", pipeline.output, idsIn(pipeline));
        pipeline.base = absoluteBase(base);
        readComments(text(), root, pipeline);
        return pipeline;
    }

private:
    void checkFormat(const toml::table& root) const {
        const toml::node* node = root.get("format");
        if (!node && !root.contains("stage"))
            fail({}, root.empty() ? "This file is empty" : "This file has neither a format nor any stage",
                 "A pipeline file starts with format = 1, and has a [[stage]] table for each stage");
        if (!node)
            return;
        const std::int64_t format = node->value_exact<std::int64_t>().value_or(0);
        if (format < 1)
            fail(node->source(), fmt::format("format must be a whole number, such as {}", pipelineFormat));
        if (format > pipelineFormat)
            fail(node->source(),
                 fmt::format("This file has format {}, which is newer than format {} that this Shapescope reads",
                             format, pipelineFormat),
                 "Update Shapescope");
    }

    Lesson lessonOf(const toml::node& node) const {
        if (!node.is_table())
            fail(node.source(), "A lesson must start with [lesson]");
        Lesson lesson;
        for (const auto& [key, value] : inWrittenOrder(*node.as_table())) {
            lesson.lines[std::string(key->str())] = static_cast<int>(key->source().begin.line);
            if (*key == "title")
                lesson.title = textOf(*value, "title");
            else if (*key == "text")
                lesson.text = textOf(*value, "text");
            else if (*key == "goal")
                lesson.goal = textOf(*value, "goal");
            else if (*key == "hint")
                lesson.hint = textOf(*value, "hint");
            else if (*key == "keeps")
                lesson.keeps = textsOf(*value, "keeps");
            else if (*key == "yields")
                lesson.yields = textsOf(*value, "yields");
            else if (*key == "elements" && value->is_integer())
                lesson.elements = value->as_integer()->get();
            else if (*key == "elements")
                fail(value->source(), "elements must be a whole number");
            else if (*key == "starts_with")
                for (const toml::node& item : listOf(*value, "starts_with"))
                    lesson.startsWith.push_back(numberOf(item, "Each item of starts_with"));
            else
                refuseKey(*key, "A lesson",
                          {"title", "text", "goal", "hint", "keeps", "yields", "elements", "starts_with"});
        }
        return lesson;
    }

    Setting settingOf(const toml::key& key, const toml::node& node, bool isFunction = false) const {
        const toml::node* expression = expressionIn(node);
        return {std::string(key.str()), isFunction && node.is_string() ? node.as_string()->get() : codeOf(node),
                firstLineOf(expression ? *expression : node)};
    }

    Settings settingsOf(const toml::node& node, std::string_view name) const {
        if (!node.is_table())
            fail(node.source(), fmt::format("{} must be a table of names and values", name));
        Settings settings;
        for (const auto& [key, value] : inWrittenOrder(*node.as_table()))
            settings.push_back(settingOf(*key, *value));
        return settings;
    }

    Settings variablesOf(const toml::node& node, std::string_view name) const {
        Settings settings = settingsOf(node, name);
        for (const auto& [key, value] : *node.as_table())
            if (!syntax::isIdentifier(key.str()))
                fail(key.source(), fmt::format("{} cannot name a Python variable", excerpt(key.str())));
        return settings;
    }

    Settings viewsOf(const toml::node& node) const {
        if (!node.is_table())
            fail(node.source(), "views must be a table of components and their views");
        Settings views;
        for (const auto& [key, value] : inWrittenOrder(*node.as_table())) {
            views.push_back({std::string(key->str()), textOf(*value, "A view"), firstLineOf(*value)});
            if (ViewChoice::parse(views.back().code))
                continue;
            std::vector<std::string> known;
            for (const ViewChoice& choice : ViewChoice::all())
                known.push_back(choice.text());
            refuseWord(value->source(), "There is no view", views.back().code, known);
        }
        return views;
    }

    static std::vector<std::string> idsIn(const Pipeline& pipeline) {
        std::vector<std::string> ids;
        for (const Stage& stage : pipeline.stages)
            if (!stage.id.empty())
                ids.push_back(stage.id);
        return ids;
    }

    Structure nestOf(const toml::node& node, std::vector<std::string>& ids) const {
        Structure nest;
        if (const toml::array* array = node.as_array()) {
            nest.kind = Structure::Kind::Tuple;
            for (const toml::node& item : *array)
                nest.items.push_back(nestOf(item, ids));
        } else if (const toml::table* table = node.as_table()) {
            nest.kind = Structure::Kind::Dict;
            for (const auto& [key, item] : *table) {
                nest.keys.emplace_back(key.str());
                nest.items.push_back(nestOf(item, ids));
            }
            for (const TomlEntry& entry : inWrittenOrder(*table))
                nest.writtenOrder.push_back(
                    static_cast<int>(std::ranges::find(nest.keys, entry.first->str()) - nest.keys.begin()));
        } else {
            ids.push_back(textOf(node, "Each id in inputs"));
        }
        return nest;
    }

    const Op& opOf(const toml::table& table) const {
        const toml::node* node = table.get("op");
        if (!node)
            fail(table.source(), "This stage has no op", R"(Add a line such as op = "batch")");
        const std::string name = textOf(*node, "op");
        if (const Op* op = library().findStage(name))
            return *op;
        std::vector<std::string> known;
        for (const Op& op : library().ops())
            if (op.stage)
                known.emplace_back(op.stage->op);
        refuseWord(node->source(), "No stage has the op", name, known);
    }

    Setting argumentOf(const Op& op, const toml::key& key, const toml::node& node) const {
        std::vector<std::string> known;
        bool takesAny = false;
        for (const Parameter& parameter : parametersOf(op)) {
            takesAny = takesAny || parameter.kind == Parameter::Kind::ExtraKeywords;
            if (parameter.name != "self")
                known.emplace_back(parameter.name);
        }
        if (!takesAny && std::ranges::count(known, key.str()) == 0) {
            known.insert(known.end(), {"id", "inputs", "note", "enabled", "bindings", "silence"});
            refuseKey(key, fmt::format("The stage {}", op.stage->op), known);
        }
        return settingOf(key, node, holdsFunction(op.stage->op, key.str()));
    }

    Stage stageOf(const toml::table& table) const {
        const Op& op = opOf(table);
        Stage stage{.op = std::string(op.stage->op), .line = firstLineOf(*table.get("op"))};
        for (const auto& [key, node] : inWrittenOrder(table)) {
            if (*key == "id") {
                stage.id = textOf(*node, "id");
            } else if (*key == "inputs") {
                stage.inputs.structure = nestOf(*node, stage.inputs.ids);
            } else if (*key == "note") {
                stage.note = textOf(*node, "note");
            } else if (*key == "enabled") {
                if (!node->is_boolean())
                    fail(node->source(), "enabled must be true or false");
                stage.enabled = node->as_boolean()->get();
            } else if (*key == "bindings") {
                stage.bindings = variablesOf(*node, "bindings");
            } else if (*key == "silence") {
                stage.silence = textsOf(*node, "silence");
            } else if (*key != "op") {
                stage.arguments.push_back(argumentOf(op, *key, *node));
            }
        }
        return stage;
    }

    void readStages(const toml::node& node, Pipeline& pipeline) const {
        if (!node.is_array_of_tables())
            fail(node.source(), "Each stage must start with [[stage]], in double brackets");
        for (const toml::node& item : *node.as_array()) {
            Stage stage = stageOf(*item.as_table());
            if (!stage.id.empty() && std::ranges::count(pipeline.stages, stage.id, &Stage::id) > 0)
                fail(item.as_table()->get("id")->source(), fmt::format("Two stages have the id {}", excerpt(stage.id)));
            pipeline.stages.push_back(std::move(stage));
        }
    }

    std::string absoluteBase(const std::string& base) const {
        namespace fs = std::filesystem;
        if (file().empty() && base.empty())
            return {};
        const fs::path folder = file().empty() ? fs::current_path() : fs::absolute(file()).parent_path();
        const fs::path path = base.empty() ? folder : folder / base;
        std::error_code unreadable;
        const fs::path resolved = fs::weakly_canonical(path, unreadable);
        return unreadable ? path : resolved;
    }
};

} // namespace

bool holdsFunction(std::string_view op, std::string_view parameter) {
    const Op* record = library().findStage(op);
    return record && std::ranges::any_of(record->stage->fields, [&](const Field& field) {
               return field.parameter == parameter && field.kind == Field::Kind::Function;
           });
}

Pipeline parsePipeline(const std::string& text, const std::string& file) {
    return Reader(text, file).read();
}

} // namespace shapescope
