#include "core/pipeline/plan.h"

#include "core/graph/function.h"
#include "core/live/recorded_stages.h"
#include "core/ops/keras/models/model.h"
#include "core/ops/python/bodies/host.h"
#include "core/ops/version1/graph_state.h"
#include "core/pipeline/library.h"
#include "core/pipeline/live/answering.h"
#include "core/pipeline/scripts/ends.h"
#include "core/pipeline/scripts/trace_script.h"
#include "core/pipeline/trace_pipeline.h"
#include "core/stages/emit_dataset.h"
#include "core/trace/python/unfollowed/written_files.h"

#include <algorithm>
#include <mutex>

namespace shapescope {

namespace {

std::vector<TracedStage> tracedStagesOf(const live::RecordedStagesPtr& recorded) {
    std::vector<TracedStage> stages;
    for (const live::RecordedStage& stage : recorded->stages) {
        TracedStage& traced =
            stages.emplace_back(TracedStage{.number = stage.number, .step = stage.step, .inputs = stage.inputs});
        traced.site.span = stage.span;
        traced.site.name = stage.span;
        if (stage.type)
            traced.dataset = Symbol({.type = TensorType::of(*stage.type)});
    }
    return stages;
}

} // namespace

Plan::Plan(Subject subject, PlanOptions options) : m_subject(std::move(subject)), m_options(std::move(options)) {
    Environment environment;
    environment.base = std::visit([](const auto& what) { return what.base; }, m_subject);
    environment.seed = m_options.seed;
    environment.cancel = m_options.cancel;
    environment.reading = [this, reads = m_reads](const std::string& path) {
        m_interpreter->writtenFiles()->noteReading(path);
        if (!reads->isTracing)
            return;
        const std::scoped_lock lock(reads->mutex);
        reads->paths.insert(path);
    };
    m_tracer = std::make_unique<Tracer>(library(), environment);
    m_tracer->finishStage = observedStage;
    m_tracer->keepsExpressions = m_options.keepsExpressions;
    m_interpreter = std::make_unique<Interpreter>(*m_tracer);

    if (m_options.recording && m_options.recording->isOfPyTorch() && std::holds_alternative<Script>(m_subject)) {
        m_recorded = live::stagesOf(m_options.recording, m_options.cancel);
        m_tracer->trace().stages = tracedStagesOf(m_recorded);
        m_reads->paths = m_options.recording->pathsRead();
        m_reads->isTracing = false;
        m_output = m_recorded->outputFor(m_options.output);
        for (const live::LoaderExtent& loader : m_recorded->loaders)
            m_ends.insert(loader.stage == m_output ? m_ends.begin() : m_ends.end(), loader.stage);
        m_isBuiltThrough.assign(stages().size(), true);
        return;
    }
    if (const auto* pipeline = std::get_if<Pipeline>(&m_subject)) {
        tracePipeline(*pipeline, m_options.overrides, *m_interpreter);
        m_output = pipeline->outputPosition() + 1;
    } else {
        attachAnswers(m_options.recording, *m_interpreter);
        m_output = traceScript(std::get<Script>(m_subject), m_options, *m_interpreter);
        reviewAnswers(m_options.recording, std::get<Script>(m_subject), *m_interpreter);
    }
    keras::describeModels(*m_tracer);
    version1::describeGraph(*m_tracer);
    python::BodyHost::open(*m_interpreter, [subject = m_subject, options = m_options](const Cancel& cancel) {
        PlanOptions own = options;
        own.cancel = cancel;
        own.keepsExpressions = false;
        const auto replica = std::make_shared<Plan>(subject, std::move(own));
        return std::shared_ptr<Interpreter>(replica, replica->m_interpreter.get());
    });
    m_reads->isTracing = false;
    m_interpreter->writtenFiles()->endTracing();
    if (std::holds_alternative<Script>(m_subject) && m_options.output.empty())
        m_ends = endsOf(*m_interpreter, m_output);
    else if (m_output != 0)
        m_ends = {m_output};
    for (const TracedStage& stage : stages())
        m_isBuiltThrough.push_back(stage.isBuilt && std::ranges::all_of(stage.inputs, [&](int input) -> bool {
                                       return m_isBuiltThrough[input - 1];
                                   }));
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
    return typeOf(stage) && m_isBuiltThrough[stage - 1];
}

DatasetPtr Plan::dataset(int stage, const Environment& environment) const {
    if (m_recorded)
        return live::datasetOf(m_recorded, stage);
    const Symbol& symbol = this->stage(stage).dataset;
    if (const Tensor* constant = symbol.constant())
        return constant->sharedObject<Dataset>();

    // In graph mode the dataset is the result of a graph, and compiling one changes it.
    std::unique_lock lock(m_compiling);
    const TracedFunction compiled = symbol.data().graph->compile(std::span(&symbol, 1));
    lock.unlock();
    std::vector<Tensor> values;
    Runner(compiled.function, {}).run(values, {&environment});
    return values[0].sharedObject<Dataset>();
}

} // namespace shapescope
