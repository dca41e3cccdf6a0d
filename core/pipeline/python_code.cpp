#include "core/pipeline/python_code.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/library.h"
#include "core/pipeline/to_code/code_text.h"
#include "core/pipeline/to_code/python_sources.h"
#include "core/syntax/names.h"
#include "core/syntax/parse.h"
#include "core/trace/plugins/libraries/library_names.h"
#include "core/trace/plugins/questions/questions.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace shapescope {
namespace {

std::string nestText(const Structure& nest, std::span<const std::string> leaves) {
    if (nest.kind == Structure::Kind::Leaf)
        return leaves.front();
    const bool isDict = nest.kind == Structure::Kind::Dict;
    std::vector<std::string> items;
    for (const Structure& item : nest.items) {
        items.push_back((isDict ? pythonQuoted(nest.keys[items.size()]) + ": " : "") + nestText(item, leaves));
        leaves = leaves.subspan(item.leafCount());
    }
    return isDict ? "{" + joined(items) + "}" : "(" + joined(items) + (items.size() == 1 ? ",)" : ")");
}

/// The last stage that the service's workers compute. They share the source out, and their elements arrive in any
/// order, so later stages run in the script itself.
int lastOnWorkers(const Pipeline& pipeline) {
    std::vector<int> line;
    for (int position = pipeline.outputPosition(); position >= 0;) {
        const Stage& stage = pipeline.stages[position];
        const std::vector<int> inputs = inputsOf(pipeline, position);
        const auto refuse = [&](std::string_view reason) {
            throw Error(code::InvalidArgument, "Stage {}, {}, cannot run on the tf.data service: {}", position + 1,
                        stage.op, reason);
        };
        if (stage.enabled && inputs.size() > 1)
            refuse("it needs several inputs in their own order");
        if (stage.enabled && isAmong(stage.op, "take skip take_while enumerate shard window scan"))
            refuse("its result depends on the order of the elements, which the workers do not keep");
        if (stage.enabled && isAmong(stage.op, "from_generator counter random"))
            refuse("its elements cannot be shared out among workers");
        line.insert(line.begin(), position);
        position = inputs.empty() ? -1 : inputs[0];
    }
    std::size_t last = 0;
    while (last + 1 < line.size() && (!pipeline.stages[line[last + 1]].enabled ||
                                      isAmong(pipeline.stages[line[last + 1]].op,
                                              "map filter flat_map interleave unbatch shuffle ignore_errors prefetch")))
        ++last;
    return line.empty() ? -1 : line[last];
}

std::string commentLines(const Comments& comments) {
    std::string lines;
    for (const std::string& comment : textsOf(comments))
        lines += comment + "\n";
    return lines;
}

class Writer {
public:
    Writer(const Pipeline& pipeline, const CodeOptions& options) : m_pipeline(pipeline), m_options(options) {
        const syntax::Module definitions = syntax::parseModule(std::make_shared<Source>(pipeline.definitions));
        m_defined = syntax::nameUse(definitions.body).bound;
        m_shared = m_defined;
        for (const Setting& parameter : pipeline.parameters)
            m_shared.push_back(parameter.name);
        nameStages();
    }

    std::string script() {
        std::string stages;
        const int distributed = m_options.service.empty() ? -1 : lastOnWorkers(m_pipeline);
        for (int position = 0; position < std::ssize(m_pipeline.stages); ++position)
            stages += commentLines(m_pipeline.stages[position].comments) + stageText(position) +
                      (position == distributed ? serviceText(m_names[position]) : "");
        if (const int output = m_pipeline.outputPosition(); output >= 0 && m_names[output] != "ds")
            stages += "ds = " + m_names[output] + "\n";

        std::vector<std::string> parts{assignments(m_pipeline.parameters, m_defined), definitionsText(m_pipeline)};
        parts.insert(parts.end(), m_helpers.begin(), m_helpers.end());
        parts.insert(parts.end(), {assignments(answeredVariables(), {}), stages});
        std::string body;
        for (const std::string& part : parts)
            if (!trimmed(part).empty())
                body += fmt::format("\n{}\n", trimmed(part));
        const std::string folder = folderText(body);
        return commentLines(m_pipeline.comments) + importsText(body) + folder + body;
    }

    /// The leading arguments that are required go by position.
    std::string call(const Stage& stage, const Op& op, const std::vector<std::string>& inputs, std::string function,
                     const std::string& prefix = {}) const {
        Settings given = inputArguments(stage, op, inputs);
        for (const Setting& argument : stage.arguments)
            given.set(argument.name, expressionText(argument.code, m_pipeline.answers));
        std::vector<std::string> arguments;
        if (const Setting* datasets = stage.op == "zip" ? given.find("datasets") : nullptr) {
            arguments.push_back(datasets->code);
            given.remove("datasets");
        }
        // TensorFlow's range takes its bounds by position only.
        const bool isRange = stage.op == "range";
        if (isRange && !given.find("start") && given.find("step"))
            given.set("start", "0");
        for (const Parameter& parameter : parametersOf(op)) {
            if (parameter.name == "self" || (isRange && parameter.name == "start" && !given.find("start")))
                continue;
            const bool isOptional =
                !parameter.defaultText.empty() && !(isRange && isAmong(parameter.name, "stop step"));
            const Setting* argument = given.find(parameter.name);
            const bool isList = parameter.kind == Parameter::Kind::ExtraPositional;
            if (!argument ||
                (!isList && (parameter.kind != Parameter::Kind::Ordinary || (isOptional && !arguments.empty()))))
                break;
            arguments.push_back((isList ? "*" : "") + argument->code);
            given.remove(parameter.name);
        }
        for (const Setting& argument : given)
            arguments.push_back(argument.name + "=" + argument.code);
        const bool isMethod = op.name.starts_with("Dataset.");
        if (function.empty())
            function = isMethod ? (inputs.empty() ? "None" : inputs[0]) + op.name.substr(op.name.find('.')) : op.name;
        // Of two datasets, the stage is the first.
        const Setting* subset = stage.arguments.find("subset");
        const bool givesBoth = subset && isAmong(subset->code, "'both' \"both\"");
        return callText(prefix + function, arguments) + (givesBoth ? "[0]" : "");
    }

private:
    /// A run of stages that nothing else reads shares one variable.
    void nameStages() {
        const int count = static_cast<int>(m_pipeline.stages.size());
        std::vector<std::vector<int>> readers(count);
        syntax::Names taken = m_shared;
        for (int position = 0; position < count; ++position) {
            for (const int input : inputsOf(m_pipeline, position))
                if (input >= 0)
                    readers[input].push_back(position);
            for (const Setting& binding : m_pipeline.stages[position].bindings)
                taken.push_back(binding.name);
        }
        m_names.resize(count);
        const int output = m_pipeline.outputPosition();
        for (int position = count - 1; position >= 0; --position) {
            const Stage& stage = m_pipeline.stages[position];
            const std::vector<int>& users = readers[position];
            const bool continues = users.size() == 1 && inputsOf(m_pipeline, users[0]).size() == 1;
            if (continues && position != output) {
                m_names[position] = m_names[users[0]];
                continue;
            }
            const bool isUsable = syntax::isIdentifier(stage.id) && !isAmong(stage.id, "ds tf np os") &&
                                  !stage.id.starts_with(stage.op) && !library().find(stage.id) &&
                                  !python::isBuiltinName(stage.id);
            std::string name = position == output && position == count - 1 ? "ds" : isUsable ? stage.id : "";
            if (name.empty() || syntax::contains(taken, name))
                name = fmt::format("ds_{}", position + 1);
            while (syntax::contains(taken, name))
                name += "_";
            taken.push_back(m_names[position] = name);
        }
    }

    Settings answeredVariables() const {
        Settings variables = m_pipeline.answers;
        std::erase_if(variables, [](const Setting& answer) {
            return !syntax::isIdentifier(answer.name) || isTypeAlone(answer.code);
        });
        return variables;
    }

    static std::string assignments(const Settings& settings, const syntax::Names& except) {
        std::string text;
        for (const Setting& setting : settings) {
            const std::string code = expressionText(setting.code);
            const bool isLong = code.find('\n') != std::string::npos;
            if (!syntax::contains(except, setting.name))
                text += setting.name + " = " + (isLong ? "(" + code + ")" : code) + "\n";
        }
        return text;
    }

    std::string stageText(int position) {
        const Stage& stage = m_pipeline.stages[position];
        const std::string& name = m_names[position];
        std::vector<std::string> inputs;
        for (const int input : inputsOf(m_pipeline, position))
            inputs.push_back(input >= 0 ? m_names[input] : "None");
        const Op* op = library().findStage(stage.op);
        if (!op)
            return fmt::format("raise NotImplementedError({})\n", pythonQuoted("There is no stage called " + stage.op));
        const bool isOurCheck = stage.op == "model_expects";
        if (!stage.enabled || isOurCheck) {
            const std::string input = inputs.empty() ? "None" : inputs[0];
            const std::string remark =
                commentText(fmt::format("{}: {}", isOurCheck ? "Checked by Shapescope" : "Disabled",
                                        call(stage, *op, inputs, std::string(op->stage->op))));
            return remark + (input == name ? "" : name + " = " + input + "\n");
        }
        // A binding hides a shared variable from this stage alone.
        std::string saving, restoring;
        for (const Setting& binding : stage.bindings) {
            if (syntax::contains(m_shared, binding.name) && position + 1 < std::ssize(m_pipeline.stages)) {
                saving += fmt::format("shared_{0} = {0}\n", binding.name);
                restoring += fmt::format("{0} = shared_{0}\n", binding.name);
            }
        }
        const std::string made = op->name.starts_with("shapescope.") ? ownSource(stage, name, inputs)
                                 : stage.op == "from_generator"      ? generatorText(stage, *op, name + " = ")
                                                                     : call(stage, *op, inputs, "", name + " = ");
        const std::string unsplit =
            !m_options.service.empty() && isAmong(stage.op, "CsvDataset table")
                ? fmt::format("# The service cannot share out a CsvDataset, so one worker reads it.\n"
                              "{0} = tf.data.Dataset.range(1).flat_map(lambda _, rows={0}: rows)\n",
                              name)
                : "";
        return commentText(stage.note) + saving + assignments(stage.bindings, {}) + made + "\n" + restoring + unsplit;
    }

    /// An answer takes the place of the whole call, or, if it is a type, of the one that the call declares.
    std::string generatorText(Stage stage, const Op& op, const std::string& prefix) const {
        const Setting* generator = stage.arguments.find("generator");
        const std::string name = generator ? python::questionName(generator->code) : "";
        const Setting* answer =
            m_pipeline.answers.find(name) ? m_pipeline.answers.find(name) : m_pipeline.parameters.find(name);
        if (answer && isTypeAlone(answer->code)) {
            stage.arguments.remove("output_types");
            stage.arguments.remove("output_shapes");
            stage.arguments.set("output_signature", answer->code);
        } else if (answer && !answer->code.starts_with("lambda")) {
            return prefix + expressionText(answer->code);
        }
        return call(stage, op, {}, "", prefix);
    }

    std::string ownSource(const Stage& stage, const std::string& name, const std::vector<std::string>& inputs) {
        SourceCode code = ownSourceCode(m_pipeline, stage);
        code.arguments.insert(code.arguments.begin(), inputs.begin(), inputs.end());
        m_imports.insert(code.imports.begin(), code.imports.end());
        if (!syntax::contains(m_helpers, code.helper))
            m_helpers.push_back(code.helper);
        if (code.helper.empty())
            return name + " = " + code.arguments[0];
        const std::size_t start = code.helper.find(' ') + 1;
        return callText(name + " = " + code.helper.substr(start, code.helper.find('(') - start), code.arguments);
    }

    /// Inputs are handed out as in trace_pipeline.cpp.
    Settings inputArguments(const Stage& stage, const Op& op, std::vector<std::string> inputs) const {
        Settings arguments;
        if (op.parameters.starts_with("self") && !inputs.empty())
            inputs.erase(inputs.begin());
        const std::vector<Field>& fields = op.stage->fields;
        for (auto field = fields.rbegin(); field != fields.rend() && !inputs.empty(); ++field) {
            if (field->kind == Field::Kind::Input && field->parameter != "self") {
                arguments.set(field->parameter, inputs.back());
                inputs.pop_back();
            }
        }
        const auto several = std::ranges::find(fields, Field::Kind::Inputs, &Field::kind);
        if (several == fields.end() || inputs.empty())
            return arguments;
        const Structure& nest = stage.inputs.structure;
        const bool isNested = !stage.inputs.ids.empty() && nest.leafCount() == std::ssize(inputs);
        arguments.set(several->parameter,
                      stage.op != "zip"
                          ? "[" + joined(inputs) + "]"
                          : nestText(isNested ? nest : Structure::flatTuple(static_cast<int>(inputs.size())), inputs));
        return arguments;
    }

    std::string serviceText(const std::string& name) const {
        const std::string& address = m_options.service;
        return fmt::format(
            "# The service's workers share out the stages above, so each element arrives once, in any order.\n"
            "# Every worker must find the data under the same paths.\n"
            "{0} = {0}.apply(tf.data.experimental.service.distribute(\n"
            "    processing_mode=\"distributed_epoch\",\n    service={1},\n))\n",
            name, pythonQuoted(address.find("://") == std::string::npos ? "grpc://" + address : address));
    }

    /// Relative paths may stand anywhere, in data files too, so the script goes to their folder.
    std::string folderText(const std::string& body) {
        std::error_code ignored;
        const auto readsFiles = [&](const Stage& stage) { return isSource(stage) && stage.op != "sample"; };
        if (m_pipeline.base.empty() || std::filesystem::equivalent(m_pipeline.base, ".", ignored) ||
            body.find_first_of("'\"") == std::string::npos || std::ranges::none_of(m_pipeline.stages, readsFiles))
            return {};
        m_imports.insert("os");
        return "\nos.chdir(" + pythonQuoted(m_pipeline.base) + ")\n";
    }

    std::string importsText(const std::string& body) const {
        std::string text;
        for (const std::string& module : m_imports)
            text += "import " + module + "\n";
        const syntax::Names read = syntax::nameUse(syntax::parseModule(std::make_shared<Source>(body)).body).read;
        const bool importsOwn = syntax::contains(m_defined, "tf") && m_pipeline.parameters.empty();
        return text + (text.empty() ? "" : "\n") + (syntax::contains(read, "np") ? "import numpy as np\n" : "") +
               (importsOwn ? "" : "import tensorflow as tf\n");
    }

    const Pipeline& m_pipeline;
    const CodeOptions& m_options;
    /// By the definitions.
    syntax::Names m_defined;
    /// Those and the parameters.
    syntax::Names m_shared;
    /// The variable of each stage.
    std::vector<std::string> m_names;
    std::set<std::string> m_imports;
    std::vector<std::string> m_helpers;
};

} // namespace

std::string stageCallText(const Stage& stage, const Op& op, const std::vector<std::string>& inputs) {
    return Writer({}, {}).call(stage, op, inputs, "");
}

std::string pythonCode(const Pipeline& pipeline, const CodeOptions& options) {
    Pipeline written = pipeline;
    // After a shuffle, TensorFlow's sequential interleave lets every worker read all the files.
    for (Stage& stage : written.stages) {
        const Setting* calls = stage.arguments.find("num_parallel_calls");
        if (!options.service.empty() && stage.op == "interleave" && (!calls || calls->code == "None"))
            stage.arguments.set("num_parallel_calls", "tf.data.AUTOTUNE");
    }
    return std::string(trimmed(Writer(written, options).script())) + "\n";
}

} // namespace shapescope
