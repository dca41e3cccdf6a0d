#include "core/checks/blame.h"

#include "core/base/text.h"
#include "core/checks/features.h"
#include "core/checks/steps.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

/// The sizes of their results depend on the values that they are given, not on the sizes.
constexpr std::string_view sizedByData = "split string_split unicode_split unicode_decode bytes_split where unique "
                                         "boolean_mask decode_raw parse_tensor py_function numpy_function";
/// They give what the data holds, so there is nothing to change in them unless an argument is missing.
constexpr std::string_view reading = "decode_raw decode_csv read_file load load_data placeholder";

bool isSource(const Plan& plan, const StepPtr& step) {
    const TracedStage* stage = stageAt(plan, step);
    return stage && stage->inputs.empty();
}

/// Walks back from one fault.
class Blame {
public:
    Blame(const Plan& plan, const Fault& fault)
        : m_plan(plan), m_fault(fault), m_failed(writtenStep(fault.step)), m_asserts(calls(m_failed, assertingVerbs)) {}

    std::optional<Cause> of(const Accused& accused) const {
        if (!accused.type)
            return pythonValue(accused);
        const Accused own = asWritten(accused);
        if (own.type->kind == TensorKind::Dataset || m_fault.code == code::KindMismatch)
            return kind(own);
        switch (own.aspect) {
        case Aspect::DType: return dtype(own);
        case Aspect::Rank: return rank(own);
        case Aspect::Axis: return axes(own);
        default: return std::nullopt;
        }
    }

    /// A function that was written for one example, and that stands after a batch.
    std::optional<Cause> batchedInput(const Accused& accused) const {
        for (const Dim& dim : accused.type->shape.dims()) {
            if (const StepPtr batch = madeBy(dim.origin); isBatchAxis(dim) && batch != m_failed)
                return causeAt(m_plan, batch,
                               fmt::format("{} is {} because {} added an axis for the examples of a batch",
                                           accused.name, accused.type->shape.text(), whereIs(m_plan, batch)),
                               "adds the leading axis");
        }
        return std::nullopt;
    }

private:
    /// Of a predicate's result: the value that it was computed from, which has a name.
    Accused namedByInput(Accused accused) const {
        while (m_fault.code == code::PredicateNotScalar && accused.type->maker &&
               accused.type->maker->stage == m_fault.stage) {
            const Operand* given = dataOperand(*accused.type->maker);
            if (!given || !isBatched(*given->type))
                break;
            accused.type = &*given->type;
            accused.name = labelOf(*given);
        }
        return accused;
    }

    /// Inside an op that is made of others, what the user passed stands for what the op made of it.
    Accused asWritten(Accused accused) const {
        if (const Operand* given = m_fault.step->outer ? dataOperand(*m_failed) : nullptr) {
            for (const Operand* operand : tensorOperands(*m_failed))
                if (operand->type->maker == accused.type->maker)
                    given = operand;
            if (given->type->dataset)
                return accused;
            if (given->type->rank() != accused.type->rank()) {
                accused.axis = -1;
                accused.seen.reset();
            }
            accused.operand = given;
            accused.type = &*given->type;
            accused.name = labelOf(*given);
        }
        return accused;
    }

    std::optional<Cause> pythonValue(const Accused& accused) const {
        const Operand* operand = accused.operand;
        const auto isUnknownSize = [](const Operand& item) { return item.size && item.text == "None"; };
        if (const auto item = std::ranges::find_if(operand->items, isUnknownSize); item != operand->items.end())
            operand = &*item;
        const StepPtr maker = madeBy(operand->size);
        if (isUnknownSize(*operand) && maker) {
            const Span& read = operand->made ? operand->made : operand->span;
            return Cause{
                {m_fault.stage, read.line(), read},
                fmt::format("this reads the static shape, where {} left the size unknown", whereIs(m_plan, maker)),
                "reads a size that is None"};
        }
        // A feature's spec is the thing to change, wherever it is written.
        if (calls(m_failed, parsingVerbs) && operand->name.ends_with(']') && operand->made)
            return specCause(*operand, m_fault.stage, "the feature is declared here");
        return std::nullopt;
    }

    std::optional<Cause> kind(const Accused& accused) const {
        StepPtr maker = accused.type->maker;
        if (accused.type->kind == TensorKind::Dataset && accused.type->dataset->stage != 0)
            return std::nullopt;
        for (const StepPtr& step : historyOf(*accused.type)) {
            const Operand* given = dataOperand(*step);
            if (maker = step; !given || given->type->kind != accused.type->kind || stageAt(m_plan, step))
                break;
        }
        if (accused.type->isDense() || !maker || (maker->stage == 0 && m_fault.stage != 0))
            return std::nullopt;
        const std::string_view what = accused.type->dataset ? "a dataset" : nameOf(accused.type->kind);
        return made(accused, maker, fmt::format("is {}", what), fmt::format("makes it {}", what));
    }

    std::optional<Cause> dtype(const Accused& accused) const {
        const StepPtr maker = madeBy(accused.type->dtypeOrigin);
        // The dtype that data comes in is no mistake; one that a cast or a constant chose may be.
        const bool isChosen = calls(maker, castingVerbs) || calls(maker, "convert_image_dtype from_tensors") ||
                              (calls(maker, "resize") && m_fault.code == code::DTypeNotAllowed);
        const bool joinsLanes = stageAt(m_plan, m_failed) && m_plan.stage(m_failed->stage).inputs.size() > 1;
        if (!joinsLanes && (!isChosen || maker->stage == m_fault.stage))
            return std::nullopt;
        const std::string_view name = nameOf(accused.type->dtype);
        return made(accused, maker, fmt::format("is {}", name), fmt::format("makes it {}", name));
    }

    std::optional<Cause> rank(const Accused& accused) const {
        const TensorType& type = *accused.type;
        const StepPtr maker = madeBy(type.shape.rankOrigin);
        if (!type.shape.hasRank())
            return made(accused, maker, "has an unknown rank", "leaves the rank unknown");
        const bool keptBatch =
            isBatched(type) && !m_asserts && (stageAt(m_plan, maker) || m_fault.code == code::PredicateNotScalar);
        if (keptBatch)
            return batchedInput(namedByInput(accused));
        const bool isFromData =
            isSource(m_plan, maker) ? !calls(maker, "from_tensors") : calls(maker, "load load_data placeholder");
        if (isFromData || (calls(maker, decodingVerbs) && !m_asserts))
            return std::nullopt;
        const std::string axes = counted(type.rank(), "axis", "axes");
        return made(accused, maker, fmt::format("is {}, with {},", type.shape.text(), axes), "leaves " + axes);
    }

    std::optional<Cause> axes(const Accused& accused) const {
        const TensorType& type = *accused.type;
        if (!type.shape.hasRank())
            return rank(accused);
        const std::optional<std::vector<Index>> stated = statedShape(*m_failed);
        if (stated && m_asserts) {
            if (std::ssize(*stated) != type.rank())
                return rank(accused);
            for (int axis = 0; axis < type.rank(); ++axis) {
                const Index size = accused.seen ? (*accused.seen)[axis] : type.shape[axis].size;
                if (size >= 0 && (*stated)[axis] >= 0 && size != (*stated)[axis])
                    return oneAxis(accused, axis);
            }
        }
        if (stated && calls(m_failed, "reshape") && isBatched(type) && std::ranges::count(*stated, -1) == 0 &&
            (stated->empty() ||
             static_cast<double>(stated->front()) != numberOf(madeBy(type.shape[0].origin)->operand("batch_size"))))
            return batchedInput(accused);
        if (accused.axis >= 0 && accused.axis < type.rank())
            return oneAxis(accused, accused.axis);
        for (int axis = 0; axis < type.rank(); ++axis)
            if (!isBatchAxis(type.shape[axis]) && (!type.shape[axis].known() || type.shape.isFull()))
                if (auto cause = oneAxis(accused, axis))
                    return cause;
        return std::nullopt;
    }

    std::optional<Cause> oneAxis(const Accused& accused, int axis) const {
        Dim dim = accused.type->shape[axis];
        const StepPtr maker = sizer(*accused.type, dim);
        const bool isPicture = calls(maker, decodingVerbs);
        const bool isChannels = isPicture && axis == accused.type->rank() - 1;
        const bool mustAgree = m_asserts || m_fault.code == code::BatchShapesDiffer;
        // Where a call states sizes of its own, it is as likely to be wrong as the one that stated these.
        const bool isOpen =
            (!dim.known() && (!isPicture || isChannels)) || calls(maker, "slice strided_slice __getitem__");
        if (isSource(m_plan, maker) || calls(maker, reading) || (!mustAgree && !isOpen) ||
            (isBatchAxis(dim) && !mustAgree))
            return std::nullopt;
        if (m_fault.code == code::CropTooLarge || m_fault.code == code::NegativeSize)
            return std::nullopt;
        const std::string size =
            accused.seen && axis < accused.seen->rank() ? grouped((*accused.seen)[axis]) : dim.text();
        const bool varies = m_fault.code == code::BatchShapesDiffer;
        std::optional<Cause> cause =
            made(accused, maker,
                 varies ? fmt::format("varies along axis {}", axis) : fmt::format("has size {} on axis {}", size, axis),
                 varies ? "makes sizes that differ" : fmt::format("sets axis {}", axis));
        // The call that decodes is right. Its stage lacks one that brings the pictures to one size.
        if (cause && isPicture && !isChannels && maker->stage != 0)
            cause->place.line = m_plan.lineOf(maker->stage);
        return cause;
    }

    /// The call that decides the size. Where one unknown size is computed from another, `dim` becomes that other.
    StepPtr sizer(const TensorType& type, Dim& dim) const {
        const auto carrier = [&](const Step& step) -> const TensorType* {
            for (const Operand* operand : tensorOperands(step))
                if (std::ranges::count(operand->type->shape.dims(), dim.origin, &Dim::origin) > 0)
                    return &*operand->type;
            return nullptr;
        };
        StepPtr maker = madeBy(dim.origin);
        // A call that builds the axis anew from a size that it has read is answerable for reading that one.
        StepPtr first = type.maker;
        while (const TensorType* before = first && first != maker ? carrier(*first) : nullptr)
            first = before->maker;
        if (first && maker && first != maker && first->stage == m_fault.stage && !isBatchAxis(dim) &&
            calls(first, "range zeros ones fill"))
            return first;
        while (maker && !dim.known() && !calls(maker, sizedByData) && !stageAt(m_plan, maker)) {
            const Operand* given = dataOperand(*maker);
            const std::vector<Dim> none;
            const std::vector<Dim>& dims =
                given && given->type->dtype != DType::String ? given->type->shape.dims() : none;
            const auto open =
                std::ranges::find_if(dims, [](const Dim& other) { return !other.known() && madeBy(other.origin); });
            if (open == dims.end() || madeBy(open->origin) == maker)
                break;
            dim = *open;
            maker = madeBy(dim.origin);
        }
        return maker;
    }

    std::optional<Cause> made(const Accused& accused, const StepPtr& maker, std::string_view fact,
                              std::string brief) const {
        if (!maker || maker == m_failed || (maker->stage == 0 && m_fault.stage != 0))
            return std::nullopt;
        if (const auto feature = calls(maker, parsingVerbs) ? featureOf(m_plan, maker, *accused.type) : std::nullopt)
            return specCause(*feature->spec, maker->stage,
                             fmt::format("{} {} as this feature is declared", accused.name, fact), maker);
        return causeAt(m_plan, maker,
                       fmt::format("{} {} since {} made it so", accused.name, fact, whereIs(m_plan, maker)),
                       std::move(brief));
    }

    static Cause specCause(const Operand& spec, int stage, std::string message, StepPtr step = {}) {
        return {{stage, spec.made.line(), spec.made}, std::move(message), "declares the feature", std::move(step)};
    }

    const Plan& m_plan;
    const Fault& m_fault;
    StepPtr m_failed;
    bool m_asserts;
};

} // namespace

std::string whereIs(const Plan& plan, const StepPtr& step) {
    if (const TracedStage* stage = stageAt(plan, step))
        return fmt::format("stage {}, {},", stage->number, titleOf(*stage));
    if (std::holds_alternative<Pipeline>(plan.subject()) && step->stage != 0)
        return fmt::format("{} in stage {}", titleOf(*step), step->stage);
    return fmt::format("{} on line {}", titleOf(*step), step->span.line());
}

Cause causeAt(const Plan& plan, const StepPtr& step, std::string message, std::string brief) {
    const StepPtr written = writtenStep(step);
    const bool isWhole = stageAt(plan, written) || !written->span;
    const Span& name = written->name ? written->name : written->span;
    const Place place{written->stage, isWhole ? plan.lineOf(written->stage) : name.line(),
                      isWhole ? name : written->span};
    return {place, std::move(message), std::move(brief), written};
}

std::optional<Cause> causeOf(const Plan& plan, const Fault& fault) {
    const bool isOfShapes = fault.code == code::ReshapeMismatch || fault.code == code::ShapeMismatch ||
                            fault.code == code::BroadcastMismatch || fault.code == code::IndexOutOfRange ||
                            fault.code == code::BatchShapesDiffer;
    if (const TracedStage* batch = isOfShapes ? shortBatchOf(plan, fault) : nullptr)
        return causeAt(plan, batch->step,
                       fmt::format("the last batch of {} is shorter than the others", whereIs(plan, batch->step)),
                       "ends with a short batch");
    const Blame blame(plan, fault);
    for (const Accused& accused : accusedOf(fault))
        if (std::optional<Cause> cause = blame.of(accused))
            return cause;
    return std::nullopt;
}

} // namespace shapescope::checks
