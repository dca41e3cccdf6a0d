#include "core/pipeline/plan.h"

#include "core/base/text.h"
#include "core/graph/function.h"
#include "core/pipeline/library.h"
#include "core/pipeline/trace_pipeline.h"
#include "core/stages/emit_dataset.h"

#include <algorithm>
#include <mutex>

namespace shapescope {
namespace {

/// The stage in the variable `name`, or in the last one assigned if `name` is empty; 0 if there is none.
int assignedStage(const Interpreter& interpreter, std::string_view name) {
    const std::vector<Assignment>& assignments = interpreter.assignments();
    for (auto assignment = assignments.rbegin(); assignment != assignments.rend(); ++assignment)
        if (name.empty() || assignment->name == name)
            if (const int stage = interpreter.tracer().stageOf(assignment->value))
                return stage;
    return 0;
}

/// Gives the number of the stage that runs.
int traceScript(const Script& script, const PlanOptions& options, Interpreter& interpreter) {
    Tracer& tracer = interpreter.tracer();
    pinSettings(options.overrides, script.file, interpreter);
    interpreter.run(std::make_shared<Source>(script.text, SourcePlace{.file = script.file}));
    if (const int stage = assignedStage(interpreter, options.output))
        return stage;
    if (options.output.empty())
        return static_cast<int>(tracer.trace().stages.size());
    tracer.statement = {};
    tracer.recover(Fault({code::UnknownName, "The script has no dataset called {}", excerpt(options.output)}, {}, 0));
    return 0;
}

} // namespace

Plan::Plan(Subject subject, PlanOptions options) : m_subject(std::move(subject)), m_options(std::move(options)) {
    Environment environment;
    environment.base = std::visit([](const auto& what) { return what.base; }, m_subject);
    environment.seed = m_options.seed;
    environment.cancel = m_options.cancel;
    m_tracer = std::make_unique<Tracer>(library(), environment);
    m_tracer->finishStage = observedStage;
    m_tracer->keepsExpressions = m_options.keepsExpressions;
    m_interpreter = std::make_unique<Interpreter>(*m_tracer);

    if (const auto* pipeline = std::get_if<Pipeline>(&m_subject)) {
        tracePipeline(*pipeline, m_options.overrides, *m_interpreter);
        m_output = pipeline->outputPosition() + 1;
    } else {
        m_output = traceScript(std::get<Script>(m_subject), m_options, *m_interpreter);
    }
}

Plan::~Plan() = default;

int Plan::lineOf(int stage) const {
    if (stage < 1 || stage > std::ssize(stages()))
        return 0;
    if (const auto* pipeline = std::get_if<Pipeline>(&m_subject))
        return pipeline->stages[stage - 1].line;
    return this->stage(stage).site.name.line();
}

std::vector<int> Plan::ancestry(int stage) const {
    std::vector<bool> isRead(stage + 1);
    isRead[stage] = true;
    std::vector<int> numbers;
    for (int number = stage; number >= 1; --number) {
        if (!isRead[number])
            continue;
        numbers.push_back(number);
        for (const int input : this->stage(number).inputs)
            isRead[input] = true;
    }
    std::ranges::reverse(numbers);
    return numbers;
}

const DatasetType* Plan::typeOf(int stage) const {
    if (stage < 1 || stage > std::ssize(stages()))
        return nullptr;
    const Symbol& dataset = this->stage(stage).dataset;
    return dataset ? dataset.type().dataset.get() : nullptr;
}

bool Plan::canRun(int stage) const {
    return typeOf(stage) &&
           std::ranges::all_of(ancestry(stage), [&](int number) { return this->stage(number).isBuilt; });
}

DatasetPtr Plan::dataset(int stage, const Environment& environment) const {
    const Symbol& symbol = this->stage(stage).dataset;
    if (const Tensor* constant = symbol.constant())
        return constant->sharedObject<Dataset>();

    // In graph mode the dataset is the result of a graph, and compiling one changes it.
    static std::mutex compiling;
    std::unique_lock lock(compiling);
    const TracedFunction compiled = symbol.data().graph->compile(std::span(&symbol, 1));
    lock.unlock();
    std::vector<Tensor> values;
    Runner(compiled.function, {}).run(values, {&environment});
    return values[0].sharedObject<Dataset>();
}

} // namespace shapescope
