#include "core/trace/tracer.h"

#include "core/trace/control_flow.h"
#include "core/trace/meaning.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/ragged_elementwise.h"

#include <algorithm>

namespace shapescope {
namespace {

using Kind = Value::Kind;

/// The checks read no more calls than this, however long a script's loops run.
constexpr std::size_t mostRecordedCalls = 20'000;
constexpr std::size_t mostStages = 5'000;

template <typename Visit>
void forEachLeaf(const Value& value, const Visit& visit) {
    if (value.isSequence()) {
        for (const Value& item : value.items())
            forEachLeaf(item, visit);
    } else if (value.is(Kind::Dict)) {
        for (const auto& entry : value.entries())
            forEachLeaf(entry.second, visit);
    } else {
        visit(value);
    }
}

bool takes(const Call& call, TensorKind kind) {
    const auto isOfKind = [&](const Value& value) { return value.is(Kind::Tensor) && value.symbol().kind() == kind; };
    return std::ranges::any_of(call.arguments(), [&](const Argument& argument) {
        return argument.value.isSequence() ? std::ranges::any_of(argument.value.items(), isOfKind)
                                           : isOfKind(argument.value);
    });
}

const Value* findOpaque(const Arguments& arguments) {
    for (const Argument& argument : arguments)
        if (const Value* opaque = argument.value.findOpaque())
            return opaque;
    return nullptr;
}

bool keepsElementType(StageInfo::Group group) {
    using enum StageInfo::Group;
    return group == Select || group == Order || group == Performance || group == Check;
}

} // namespace

Tracer::Tracer(const Registry& registry, const Environment& environment)
    : m_registry(registry), m_environment(environment) {}

Value Tracer::call(const Op& op, const Arguments& arguments, const CallSite& site) {
    m_environment.cancel.check();
    if (std::optional<Value> result = intercept ? intercept(op, arguments, site) : std::nullopt)
        return std::move(*result);
    const bool isStage = op.stage && recordsStages && m_stage == 0 && !inFunction();
    return isStage ? callStage(op, arguments, site) : callOp(op, arguments, site);
}

Value Tracer::callWithin(Call& outer, const Op& op, const Arguments& arguments) {
    if (const Value* opaque = op.takesOpaque ? nullptr : findOpaque(arguments))
        throw NeedsOpaque(*opaque);
    Call call(*this, op, arguments, outer.site(), &outer);
    return dispatch(call);
}

Value Tracer::traceOp(Call& call) const {
    for (const TensorKind kind : {TensorKind::Ragged, TensorKind::Sparse, TensorKind::Dataset})
        if (const TraceFunction* overload = m_registry.findOverload(call.op(), kind); overload && takes(call, kind))
            return (*overload)(call);
    const auto isRagged = [](const Argument& argument) { return argument.value.typeName() == "RaggedTensor"; };
    if (call.op().takesFlatValues && std::ranges::any_of(call.arguments(), isRagged))
        return traceOnFlatValues(call);
    return call.op().trace(call);
}

Value Tracer::dispatch(Call& call) {
    try {
        Value result = traceOp(call);
        defineResults(call, result);
        return result;
    } catch (const Fault&) {
        throw;
    } catch (const NeedsOpaque&) {
        throw;
    } catch (const Error& error) {
        throw Fault(error, call.step());
    } catch (const std::bad_alloc&) {
        throw Fault(Error(code::LimitExceeded, "There is not enough memory for the result"), call.step());
    }
}

Value Tracer::callOp(const Op& op, const Arguments& arguments, const CallSite& site) {
    if (const Value* opaque = op.takesOpaque ? nullptr : findOpaque(arguments))
        return *opaque;
    try {
        Call call(*this, op, arguments, site, nullptr);
        Value result = dispatch(call);
        record(call, result);
        if (const auto calls = tape.lock()) {
            // Lists may change after the call.
            TapedCall& taped =
                calls->emplace_back(TapedCall{&op, arguments, withLeaves(result, leavesOf(result)), m_graph});
            for (Argument& argument : taped.arguments)
                argument.value = withLeaves(argument.value, leavesOf(argument.value));
        }
        return result;
    } catch (const NeedsOpaque& need) {
        return need.value;
    } catch (const Fault& fault) {
        if (fault.code != code::Unsupported)
            throw;
        return Opaque{fault.span ? fault.span : site.span, fault.message};
    } catch (const Error& error) {
        throw faultAt(site.span, error);
    }
}

void Tracer::record(Call& call, const Value& result) {
    if (call.op().name.find('.') == std::string::npos || (result.isSequence() && result.items().size() > 1000))
        return;
    std::vector<Symbol> results;
    forEachLeaf(result, [&](const Value& leaf) {
        if (leaf.hasSymbol())
            results.push_back(leaf.symbol());
    });
    const bool takesTensor = std::ranges::any_of(call.arguments(), &Value::hasSymbol, &Argument::value);
    if (results.empty() && !takesTensor && !call.op().name.starts_with("np.random.") &&
        !call.op().name.starts_with("random."))
        return;
    for (const Symbol& symbol : results) {
        if (symbol.type().maker == call.step() && symbol.kind() != TensorKind::Dataset) {
            TensorType type = symbol.type();
            type.meaning = meaningOf(type, *call.step());
            symbol.refine(std::move(type));
        }
    }
    if (m_trace.calls.size() < mostRecordedCalls)
        m_trace.calls.push_back({call.step(), std::move(results), inFunction()});
}

Value Tracer::callStage(const Op& op, const Arguments& arguments, const CallSite& site) {
    if (m_trace.stages.size() == mostStages)
        throw faultAt(site.span, Error(code::LimitExceeded, "There are more than {} stages", mostStages));
    TracedStage added{
        .number = static_cast<int>(m_trace.stages.size()) + 1, .op = &op, .site = site, .callers = callers};
    for (const Argument& argument : arguments)
        forEachLeaf(argument.value, [&](const Value& leaf) {
            if (const int input = stageOf(leaf))
                added.inputs.push_back(input);
        });
    m_stage = added.number;
    const std::unique_ptr<int, void (*)(int*)> leaving(&m_stage, [](int* stage) { *stage = 0; });
    // No stage is added while another is being traced, so this reference holds.
    TracedStage& stage = m_trace.stages.emplace_back(std::move(added));

    std::optional<Call> bound;
    // What follows a failed stage gets its elements from it, and not from its input.
    const auto failed = [&](const Value& opaque) {
        Value result = failedStage(opaque);
        if (bound && result.isDataset())
            result = stage.dataset = withDefinedComponents(*bound, result.symbol());
        return result;
    };
    try {
        Call& call = bound.emplace(*this, op, arguments, site, nullptr);
        stage.step = call.step();
        for (const Argument& argument : call.arguments())
            if (call.wasPassed(argument.keyword))
                stage.arguments.push_back(argument);
        if (const Value* opaque = op.takesOpaque ? nullptr : findOpaque(arguments))
            throw NeedsOpaque(*opaque);
        Value result = dispatch(call);
        if (const Value* opaque = result.findOpaque())
            throw NeedsOpaque(*opaque);
        // A source may give its dataset among other values.
        Value& dataset = result.isSequence() && !result.items().empty() ? result.items()[0] : result;
        if (dataset.isDataset())
            dataset = stage.dataset = finishStage(call, withDefinedComponents(call, dataset.symbol()));
        return result;
    } catch (const NeedsOpaque& need) {
        return failed(need.value);
    } catch (const Fault& fault) {
        return failed(recover(fault));
    } catch (const Error& error) {
        return failed(recover(faultAt(site.span, error)));
    }
}

Value Tracer::failedStage(const Value& opaque) {
    reportNeeded(opaque.opaque());
    TracedStage& stage = m_trace.stages.back();
    stage.isBuilt = false;
    const Symbol input = stage.inputs.empty() ? Symbol() : m_trace.stages[stage.inputs[0] - 1].dataset;
    if (input && keepsElementType(stage.op->stage->group)) {
        DatasetType type = *input.type().dataset;
        type.stage = stage.number;
        type.cardinality = {};
        return stage.dataset = input.withType(TensorType::of(std::move(type)));
    }
    Value standIn = Opaque{opaque.opaque().span, opaque.opaque().reason, true};
    m_opaqueStages.emplace_back(standIn, stage.number);
    return standIn;
}

int Tracer::stageOf(const Value& value) const {
    if (value.isDataset())
        return value.symbol().type().dataset->stage;
    if (value.is(Kind::Opaque))
        for (auto entry = m_opaqueStages.rbegin(); entry != m_opaqueStages.rend(); ++entry)
            if (entry->first.identical(value))
                return entry->second;
    return 0;
}

Fault Tracer::faultAt(const Span& span, Error error, const Arguments& operands) const {
    if (operands.empty())
        return {std::move(error), span, m_stage};
    Step step{.op = "python", .span = span, .name = span, .stage = m_stage};
    for (const Argument& operand : operands)
        step.operands.push_back(operandOf(operand.keyword, operand.value, operand.span));
    return {std::move(error), std::make_shared<Step>(std::move(step))};
}

void Tracer::report(Finding::Kind kind, Fault fault) {
    const auto same = [&](const Finding& finding) {
        return finding.kind == kind && finding.fault.code == fault.code && finding.fault.span == fault.span &&
               (finding.fault.stage == fault.stage || kind == Finding::Kind::Note) &&
               (fault.span || finding.fault.message == fault.message);
    };
    if (m_trace.findings.size() < 1000 && std::ranges::none_of(m_trace.findings, same))
        m_trace.findings.push_back({kind, std::move(fault), statement});
}

Value Tracer::recover(const Fault& fault) {
    report(fault.code == code::Unsupported ? Finding::Kind::Unsupported : Finding::Kind::Error, fault);
    return Opaque{fault.span, fault.message, true};
}

void Tracer::reportNeeded(const Opaque& opaque) {
    if (!opaque.reported)
        report(Finding::Kind::Unsupported, Fault(Error(code::Unsupported, opaque.reason), opaque.span, m_stage));
}

std::uint64_t Tracer::nextRandomIdentity() {
    return ++m_randomOps;
}

Tracer::Scope::Scope(Tracer& tracer, std::shared_ptr<Graph> graph, bool eager, bool conditional)
    : m_tracer(tracer), m_graph(std::exchange(tracer.m_graph, std::move(graph))),
      m_eager(std::exchange(tracer.m_eager, eager)), m_conditional(std::exchange(tracer.m_conditional, conditional)) {}

Tracer::Scope::~Scope() {
    m_tracer.m_graph = std::move(m_graph);
    m_tracer.m_eager = m_eager;
    m_tracer.m_conditional = m_conditional;
}

} // namespace shapescope
