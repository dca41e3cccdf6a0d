#include "core/pipeline/trace_pipeline.h"

#include "core/base/temporarily.h"
#include "core/base/text.h"
#include "core/ops/keras/models/model.h"
#include "core/pipeline/inputs.h"
#include "core/syntax/lexer.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/bypasses.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/tracer.h"

#include <algorithm>

namespace shapescope {
namespace {

Span spanOf(std::string text, SourcePlace place) {
    const auto length = static_cast<std::uint32_t>(text.size());
    return {std::make_shared<Source>(std::move(text), std::move(place)), 0, length};
}

/// What a stage is traced as if its op is unknown. It always gets an Opaque, so it is never computed.
const Op& unknownOp() {
    static const Op op{.name = "Dataset.unknown", .parameters = "*inputs", .stage = StageInfo{"unknown", "Unknown"}};
    return op;
}

std::vector<std::string> stageOps(const Registry& registry) {
    std::vector<std::string> names;
    for (const Op& op : registry.ops())
        if (op.stage)
            names.emplace_back(op.stage->op);
    return names;
}

/// The value of a setting, or the Opaque for its fault, which is then reported at `stage`.
Value evaluated(const Span& code, int stage, Interpreter& interpreter) {
    try {
        return interpreter.evaluate(code.source);
    } catch (Fault& fault) {
        fault.stage = stage;
        return fault.code == code::Unsupported ? Opaque{fault.span, fault.message}
                                               : interpreter.tracer().recover(fault);
    }
}

class StageTracer {
public:
    StageTracer(const Pipeline& pipeline, int position, const Values& earlier, Interpreter& interpreter)
        : m_pipeline(pipeline), m_stage(pipeline.stages[position]), m_position(position), m_earlier(earlier),
          m_interpreter(interpreter), m_tracer(interpreter.tracer()),
          m_site(spanOf(m_stage.op, {SourcePlace::Kind::Argument, pipeline.file, position, "", m_stage.line})) {}

    Value trace() {
        m_tracer.statement = m_site;
        m_tracer.recordsStages = false;
        const Op* op = m_stage.enabled ? m_tracer.registry().findStage(m_stage.op) : &python::bypassOp();
        const Arguments arguments = !op ? unknownStage() : m_stage.enabled ? argumentsFor(*op) : bypassed();
        m_tracer.recordsStages = true;
        const Value result = m_interpreter.stages().call(op ? *op : unknownOp(), arguments, {m_site, m_site});
        if (op && op->semantics.is(OpKind::ModelExpects))
            feedModel(arguments, result);
        for (auto hidden = m_hidden.rbegin(); hidden != m_hidden.rend(); ++hidden)
            m_interpreter.setGlobal(hidden->first, hidden->second);
        for (const Remark& remark : m_stage.remarks)
            if (m_stage.enabled && remark.arguments == m_stage.arguments)
                m_tracer.report(remark.isWarning ? Finding::Kind::Warning : Finding::Kind::Note,
                                Fault(remark.finding, Span(), m_position + 1));
        // A source may give its dataset among other values.
        return result.isSequence() && !result.items().empty() ? result.items()[0] : result;
    }

private:
    Value refuse(Error error) { return m_tracer.recover(Fault(std::move(error), m_site, m_position + 1)); }

    /// Once the stage is there, so that the model reads its components.
    void feedModel(const Arguments& arguments, const Value& dataset) {
        const auto given = std::ranges::find(arguments, "model", &Argument::keyword);
        if (given == arguments.end() || given->value.isNone() || given->value.findOpaque() || !dataset.isDataset())
            return;
        const keras::ModelPtr model = keras::modelOf(given->value);
        if (!model) {
            refuse({code::InvalidArgument, "model must be a Keras model, and not {}", given->value.description()});
            return;
        }
        try {
            const CallSite site{m_site, m_site};
            m_interpreter.call(m_interpreter.attribute(given->value, model->compilation ? "fit" : "predict", site),
                               {dataset}, site);
        } catch (Fault& fault) {
            fault.stage = m_position + 1;
            m_tracer.recover(fault);
        }
    }

    Values inputs() {
        Values values;
        for (const int input : inputsOf(m_pipeline, m_position))
            values.push_back(input >= 0 ? m_earlier[input]
                                        : refuse({code::PipelineFile, "No stage above this one has the id {}",
                                                  excerpt(m_stage.inputs.ids[values.size()])}));
        return values;
    }

    Arguments unknownStage() {
        Error error(code::PipelineFile, "There is no stage called {}", excerpt(m_stage.op));
        if (const auto meant = closestSpelling(m_stage.op, stageOps(m_tracer.registry())))
            error.help = fmt::format("Did you mean '{}'?", *meant);
        Arguments arguments{refuse(std::move(error))};
        for (const Value& input : inputs())
            arguments.emplace_back(input);
        return arguments;
    }

    Arguments bypassed() {
        const Values given = inputs();
        if (!given.empty())
            return {given[0]};
        return {Value(Opaque{m_site, "The source is disabled", true})};
    }

    Arguments argumentsFor(const Op& op) {
        Arguments arguments = inputArguments(op);
        // For as long as the stage is traced, the functions of the definitions see its bindings too.
        for (const Setting& binding : m_stage.bindings) {
            const Span code = codeOf(binding, SourcePlace::Kind::Binding);
            m_hidden.emplace_back(binding.name, m_interpreter.global(binding.name));
            m_interpreter.setGlobal(binding.name, evaluated(code, m_position + 1, m_interpreter));
        }
        for (const Setting& argument : m_stage.arguments) {
            const Span code = codeOf(argument, SourcePlace::Kind::Argument);
            arguments.emplace_back(argument.name, evaluated(code, m_position + 1, m_interpreter), code);
        }
        return arguments;
    }

    /// `self` takes the first input, other single inputs take the last ones, and a list of inputs takes the rest.
    Arguments inputArguments(const Op& op) {
        Values given = inputs();
        Arguments arguments;
        const std::vector<Parameter> parameters = parametersOf(op);
        if (!parameters.empty() && parameters[0].name == "self") {
            if (given.empty())
                given.push_back(refuse(Error(code::PipelineFile, "{} has nothing to read", op.stage->title)
                                           .helping("Put a source above it.")));
            arguments.emplace_back(given.front(), m_site);
            given.erase(given.begin());
        }
        const std::vector<Field>& fields = op.stage->fields;
        for (auto field = fields.rbegin(); field != fields.rend() && !given.empty(); ++field) {
            if (field->kind == Field::Kind::Input && field->parameter != "self") {
                arguments.emplace_back(std::string(field->parameter), given.back(), m_site);
                given.pop_back();
            }
        }
        if (given.empty())
            return arguments;
        const auto several = std::ranges::find(fields, Field::Kind::Inputs, &Field::kind);
        if (several == fields.end())
            return {refuse(
                {code::PipelineFile, "{} has {} too many", op.stage->title, counted(std::ssize(given), "input")})};
        const Structure& nest = m_stage.inputs.structure;
        const bool isNested = !m_stage.inputs.ids.empty() && nest.leafCount() == std::ssize(given);
        arguments.emplace_back(std::string(several->parameter), isNested ? pack(nest, given) : Value::tuple(given),
                               m_site);
        return arguments;
    }

    Span codeOf(const Setting& setting, SourcePlace::Kind kind) const {
        const int line = setting.line != 0 ? setting.line : m_stage.line;
        return spanOf(setting.code, {kind, m_pipeline.file, m_position, setting.name, line});
    }

    const Pipeline& m_pipeline;
    const Stage& m_stage;
    int m_position;
    const Values& m_earlier;
    Interpreter& m_interpreter;
    Tracer& m_tracer;
    Span m_site;
    /// The variables that bindings hide.
    std::vector<std::pair<std::string, std::optional<Value>>> m_hidden;
};

Value settingValue(const Setting& setting, const std::string& file, Interpreter& interpreter) {
    const Span code = spanOf(setting.code, {SourcePlace::Kind::Binding, file, -1, setting.name, setting.line});
    interpreter.tracer().statement = code;
    const Temporarily records(interpreter.tracer().recordsStages, false);
    return evaluated(code, 0, interpreter);
}

} // namespace

void pinSettings(const Settings& settings, const std::string& file, Interpreter& interpreter) {
    for (const Setting& setting : settings) {
        const Value value = settingValue(setting, file, interpreter);
        interpreter.questions().answer(setting.name, value);
        if (syntax::isIdentifier(setting.name) && !python::isSpec(value))
            interpreter.pinGlobal(setting.name, value);
    }
}

void tracePipeline(const Pipeline& pipeline, const Settings& overrides, Interpreter& interpreter) {
    interpreter.tracer().recordsStages = false;
    Settings parameters = pipeline.parameters;
    for (const Setting& setting : overrides)
        parameters.set(setting.name, setting.code);
    pinSettings(parameters, pipeline.file, interpreter);
    if (!pipeline.definitions.empty())
        interpreter.run(
            std::make_shared<Source>(pipeline.definitions, SourcePlace{SourcePlace::Kind::Definitions, pipeline.file,
                                                                       -1, "", pipeline.definitionsLine}));
    for (const Setting& answer : pipeline.answers)
        if (!overrides.find(answer.name))
            interpreter.questions().answer(answer.name, settingValue(answer, pipeline.file, interpreter));
    Values datasets;
    for (int position = 0; position < std::ssize(pipeline.stages); ++position)
        datasets.push_back(StageTracer(pipeline, position, datasets, interpreter).trace());
}

} // namespace shapescope
