#include "core/base/text.h"
#include "core/checks/causes/causes.h"
#include "core/checks/features.h"

#include <algorithm>

// Where a rank or the size of an axis came from.

namespace shapescope::checks {
namespace {

/// The component as it entered the stage that batched it; null if that cannot be told.
const TensorType* beforeBatching(const Step& batch, const TensorType& type) {
    const Operand* input = batch.operand(0);
    if (!input || !input->type || !input->type->dataset)
        return nullptr;
    for (const TensorType& component : input->type->dataset->element.components)
        if (component.rank() + 1 == type.rank() &&
            (component.rank() > 0 ? component.shape[-1].origin == type.shape[-1].origin
                                  : component.dtypeOrigin == type.dtypeOrigin))
            return &component;
    return nullptr;
}

class ShapeBlame {
public:
    /// `stated` is the shape that the call asserts, or else the one that it reshapes to.
    ShapeBlame(const BlameContext& context, const SuspectOperand& suspect, bool asserts,
               std::optional<std::vector<Index>> stated)
        : m_context(context), m_suspect(suspect), m_type(*suspect.type), m_asserts(asserts),
          m_stated(std::move(stated)) {}

    std::optional<Cause> rank() const {
        const StepPtr maker = madeBy(m_type.shape.rankOrigin);
        if (!m_type.shape.hasRank()) {
            const FlowStage* join = m_context.flow.stageAt(maker);
            return join && join->inputs.size() > 1
                       ? causeInSides(m_context, *join)
                       : blame(maker, fmt::format("leaves the rank of {} unknown", m_suspect.name),
                               "leaves the rank unknown");
        }
        if (m_asserts && m_stated)
            return m_type.rank() > std::ssize(*m_stated) ? surplusAxis() : missingAxis();
        const bool isPredicate = m_context.is({code::PredicateNotScalar});
        if (isBatched(m_type) && (m_context.flow.stageAt(maker) || isPredicate)) {
            const bool wasExpanded = m_type.rank() == 5 && m_type.shape[1].is(1) && !isBatchAxis(m_type.shape[1]);
            return wasExpanded ? addedAxis(1) : batchedInput();
        }
        if (isPredicate && m_type.rank() > 0) {
            // An axis that the data has is one for the predicate to reduce.
            const StepPtr last = madeBy(m_type.shape[-1].origin);
            const bool isSurplus = calls(last, OpKind::OneHot) || (m_type.shape[-1].is(1) && !isFromData(last));
            return isSurplus ? addedAxis(m_type.rank() - 1) : std::nullopt;
        }
        // The number of an axis is as easily wrong as the rank, unless a call has dropped axes.
        if (m_context.is({code::AxisOutOfRange}) &&
            !calls(maker, {OpKind::Squeeze, OpKind::Unbatch, OpKind::Reduce, OpKind::ArgMax}))
            return std::nullopt;
        // Slicing one image gives its rows.
        if (calls(maker, OpKind::FromSlices) && m_context.failed->is(Trait::OnImages) && m_type.rank() == 2 &&
            m_type.shape[1].is(3))
            return blame(maker, "cuts a single image into its rows", "cuts an image into rows");
        const bool isAsStored = calls(maker, OpKind::ParseExample) && m_type.rank() > 0 && m_type.shape[-1].size > 1;
        return isFromData(maker) || isAsStored || calls(maker, OpKind::DecodeImage) ? std::nullopt : madeRank(maker);
    }

    std::optional<Cause> axes() const {
        if (!m_type.shape.hasRank() || (m_stated && m_asserts && std::ssize(*m_stated) != m_type.rank()))
            return rank();
        for (int axis = 0; m_stated && m_asserts && axis < m_type.rank(); ++axis)
            if (sizeOf(axis) >= 0 && (*m_stated)[axis] >= 0 && sizeOf(axis) != (*m_stated)[axis])
                return oneAxis(axis);
        if (m_stated && calls(m_context.failed, OpKind::Reshape) && isBatched(m_type) &&
            std::ranges::count(*m_stated, -1) == 0 &&
            (m_stated->empty() ||
             static_cast<double>(m_stated->front()) != numberOf(madeBy(m_type.shape[0].origin)->operand("batch_size"))))
            return batchedInput();
        if (m_suspect.axis >= 0 && m_suspect.axis < m_type.rank())
            return oneAxis(m_suspect.axis);
        for (int axis = 0; axis < m_type.rank(); ++axis)
            if (!isBatchAxis(m_type.shape[axis]) && (!m_type.shape[axis].known() || m_type.shape.isFull()))
                if (auto cause = oneAxis(axis))
                    return cause;
        return std::nullopt;
    }

private:
    std::optional<Cause> blame(const StepPtr& maker, std::string_view deed, std::string brief) const {
        return m_context.blameMaker(m_type, maker, deed, std::move(brief));
    }

    Index sizeOf(int axis) const {
        return m_suspect.seen && axis < m_suspect.seen->rank() ? (*m_suspect.seen)[axis] : m_type.shape[axis].size;
    }

    bool isFromData(const StepPtr& maker) const {
        return m_context.isSource(maker) ? !calls(maker, OpKind::FromTensors) : calls(maker, OpKind::Load);
    }

    std::optional<Cause> madeRank(const StepPtr& maker) const {
        return blame(maker, fmt::format("leads to the shape {} of {}", m_type.shape.text(), m_suspect.name),
                     "leaves " + counted(m_type.rank(), "axis", "axes"));
    }

    std::optional<Cause> addedAxis(int axis) const {
        StepPtr maker = madeBy(m_type.shape[axis].origin);
        // The axes of an array come with the source that takes it.
        if (maker && maker->stage == 0 && m_context.stage)
            maker = m_context.source()->step;
        return blame(maker, fmt::format("gives {} axis {} of {}", named().name, axis, m_type.shape.text()),
                     "adds an axis");
    }

    /// Of a predicate's result: the value that it was computed from, which has a name.
    SuspectOperand named() const {
        SuspectOperand suspect = m_suspect;
        while (m_context.is({code::PredicateNotScalar}) && suspect.type->maker &&
               suspect.type->maker->stage == m_context.fault.stage) {
            const Operand* given = dataOperand(*suspect.type->maker);
            if (!given || given->type->rank() == 0 || given->type->shape[0].origin != m_type.shape[0].origin)
                break;
            suspect.type = &*given->type;
            suspect.name = labelOf(*given);
        }
        return suspect;
    }

    /// A function that was written for one example, and that stands after a batch.
    std::optional<Cause> batchedInput() const {
        const SuspectOperand given = named();
        for (const Dim& dim : given.type->shape.dims())
            if (const StepPtr batch = madeBy(dim.origin); isBatchAxis(dim) && batch != m_context.failed)
                return causeAt(m_context.flow, batch,
                               fmt::format("{} is {} because {} added an axis for the examples of a batch", given.name,
                                           given.type->shape.text(), whereIs(m_context.flow, batch)),
                               "adds the leading axis");
        return std::nullopt;
    }

    /// Of the axes without which the stated shape would fit, one of size 1 or else the one that was made last. A shape
    /// that was written for batches leaves one batch axis above suspicion.
    std::optional<Cause> surplusAxis() const {
        const StaticShape goal(std::vector<Dim>(m_stated->begin(), m_stated->end()));
        const bool isBatchedTwice = m_type.rank() > 1 && isBatched(m_type) && isBatchAxis(m_type.shape[1]) &&
                                    madeBy(m_type.shape[0].origin) != madeBy(m_type.shape[1].origin);
        const auto depthOf = [&](int axis) {
            const StepPtr maker = madeBy(m_type.shape[axis].origin);
            return std::pair(m_type.shape[axis].is(1), maker ? maker->depth : 0);
        };
        int surplus = -1;
        for (int axis = isBatched(m_type) && !isBatchedTwice; axis < m_type.rank(); ++axis)
            if (goal.compatibleWith(m_type.shape.removed(axis)) && (surplus < 0 || depthOf(axis) > depthOf(surplus)) &&
                (!isBatched(m_type) || goal.rank() > 0))
                surplus = axis;
        // A call such as gather makes its result of axes that others have made.
        if (surplus >= 0 &&
            (m_type.shape[surplus].is(1) || isBatchAxis(m_type.shape[surplus]) || !calls(rankMaker(), OpKind::Gather)))
            return addedAxis(surplus);
        const bool isForOne = surplus < 0 && isBatched(m_type) && (goal.rank() == 0 || goal[0].known());
        return isForOne ? batchedInput() : madeRank(rankMaker());
    }

    std::optional<Cause> missingAxis() const {
        const StepPtr maker = rankMaker();
        const bool lacksBatch =
            !isBatched(m_type) && !m_stated->empty() && m_stated->front() < 0 &&
            StaticShape(std::vector<Dim>(m_stated->begin() + 1, m_stated->end())).compatibleWith(m_type.shape) &&
            !calls(maker, OpKind::Unbatch);
        if (const FlowStage* above = lacksBatch && m_context.stage ? m_context.stage->input() : nullptr)
            return m_context.blame(above->step, "gives single examples, and no batch follows it", "gives no batches");
        if (lacksBatch || (maker && maker->stage == m_context.fault.stage && calls(maker, Trait::ReadsData)))
            return std::nullopt;
        return madeRank(maker && maker->stage == 0 && m_context.stage ? m_context.source()->step : maker);
    }

    /// The call that decided the rank of an example.
    StepPtr rankMaker() const {
        const TensorType* type = &m_type;
        StepPtr maker = madeBy(type->shape.rankOrigin);
        while (calls(maker, Trait::Batches) && (type = beforeBatching(*maker, *type)))
            maker = madeBy(type->shape.rankOrigin);
        return maker;
    }

    /// The nearest transposition that moved this axis.
    StepPtr mover(int axis) const {
        const int fromEnd = axis - m_type.rank();
        if (m_asserts && m_stated && std::ranges::count(m_type.shape.dims(), (*m_stated)[axis], &Dim::size) == 0)
            return nullptr;
        for (const StepPtr& step : historyOf(m_type)) {
            const Operand* given = calls(step, OpKind::Transpose) ? dataOperand(*step) : nullptr;
            if (given && given->type->rank() >= -fromEnd &&
                given->type->shape[fromEnd].origin != m_type.shape[axis].origin &&
                std::ranges::count(given->type->shape.dims(), m_type.shape[axis].origin, &Dim::origin) > 0)
                return step;
        }
        return nullptr;
    }

    /// A size that the data decides is no mistake in itself, unless the call did not find what it looked for.
    bool foundNothing(const StepPtr& maker, int axis) const {
        if (!calls(maker, OpKind::ParseExample))
            return calls(maker, OpKind::SplitText) && sizeOf(axis) == 1;
        const std::optional<DeclaredFeature> feature = featureOf(m_context.flow, maker, m_type);
        const Bytes record = feature && sizeOf(axis) == 0 ? firstRecordOf(m_context.flow, *maker) : Bytes();
        return !record.view().empty() && !holds(record.view(), *feature);
    }

    std::optional<Cause> oneAxis(int axis) const {
        Dim dim = m_type.shape[axis];
        const StepPtr maker = sizer(dim);
        const bool varies = m_context.is({code::BatchShapesDiffer});
        const std::string deed = varies ? fmt::format("lets axis {} of {} vary", axis, m_suspect.name)
                                        : fmt::format("gives {} the size {} on axis {}", m_suspect.name,
                                                      sizeOf(axis) < 0 ? "?" : grouped(sizeOf(axis)), axis);
        const std::string brief = varies ? "makes sizes that differ" : fmt::format("sets axis {}", axis);
        if (const StepPtr moved = varies ? nullptr : mover(axis);
            moved && (m_asserts || moved->stage != m_context.fault.stage))
            return blame(moved, deed, brief);
        if (const FlowStage* join = m_context.flow.stageAt(maker); join && join->inputs.size() > 1)
            return causeInSides(m_context, *join);

        // A batch inside flat_map holds as many items as its window has.
        if (varies && calls(maker, OpKind::Batch) && maker->stage != 0 && !m_context.flow.stageAt(maker))
            if (const FlowStage* window = m_context.flow.stage(maker->stage).input();
                window && window->is(OpKind::Window) && window->number(Attr::DropRemainder) != 1.0)
                return blame(window->step, "ends with windows that are shorter than the others",
                             "ends with short windows");

        const bool isImage = calls(maker, OpKind::DecodeImage);
        const bool isChannels =
            axis == m_type.rank() - 1 && (isImage || calls(maker, {OpKind::Grayscale, OpKind::ToRgb}));
        const bool isDataSize =
            !dim.known() && (calls(maker, Trait::SizedByData) || calls(maker, OpKind::ParseExample));
        const bool mustAgree = m_asserts || varies;
        // Where a call states sizes of its own, it is as likely to be wrong as the one that stated these.
        const bool isOpen = isDataSize ? foundNothing(maker, axis)
                                       : isChannels || (!dim.known() && !isImage && !isBatchAxis(dim)) ||
                                             calls(maker, {OpKind::Slice, OpKind::Subscript}) ||
                                             (calls(maker, OpKind::Resize) &&
                                              m_context.is({code::BroadcastMismatch, code::ShapeMismatch}));
        if (m_context.isSource(maker) || calls(maker, Trait::ReadsData) || (!mustAgree && !isOpen) ||
            m_context.is({code::NegativeSize}) || (m_context.is({code::CropTooLarge}) && !isChannels))
            return std::nullopt;
        std::optional<Cause> cause = blame(maker, deed, brief);
        // The call that decodes is right. Its stage lacks one that brings the images to one size.
        if (cause && isImage && !isChannels && maker->stage != 0)
            cause->place.line = m_context.flow.stage(maker->stage).line;
        return cause;
    }

    /// The call that decides the size. Where one unknown size is computed from another, `dim` becomes that other.
    StepPtr sizer(Dim& dim) const {
        const auto carrier = [&](const Step& step) -> const TensorType* {
            for (const Operand* operand : tensorOperands(step))
                if (std::ranges::count(operand->type->shape.dims(), dim.origin, &Dim::origin) > 0)
                    return &*operand->type;
            return nullptr;
        };
        StepPtr maker = madeBy(dim.origin);
        // A call that builds the axis anew from a size that it has read is answerable for reading that one.
        StepPtr first = m_type.maker;
        while (const TensorType* before = first && first != maker ? carrier(*first) : nullptr)
            first = before->maker;
        if (first && maker && first != maker && first->stage == m_context.fault.stage &&
            calls(first, Trait::Generates) && !m_asserts)
            return first;
        while (maker && !dim.known() && !calls(maker, Trait::SizedByData) && !m_context.flow.stageAt(maker)) {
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

    const BlameContext& m_context;
    const SuspectOperand& m_suspect;
    const TensorType& m_type;
    bool m_asserts;
    std::optional<std::vector<Index>> m_stated;
};

} // namespace

std::optional<Cause> causeOfMisfit(const BlameContext& context, const SuspectOperand& suspect,
                                   std::vector<Index> stated) {
    return ShapeBlame(context, suspect, true, std::move(stated)).axes();
}

std::optional<Cause> causeInShape(const BlameContext& context, const SuspectOperand& suspect) {
    // Padded shapes are there to describe the examples, whatever shape those have.
    const bool isPadding = context.is({code::PaddedShapeMismatch}) && passed(*context.failed, "padded_shapes");
    if (!suspect.type || suspect.type->dataset || context.is({code::KindMismatch}) || isPadding)
        return std::nullopt;
    // Positions that are counted along an axis fit only if it is the right axis.
    if (const StepPtr counting =
            context.is({code::BroadcastMismatch}) ? findInHistory(*suspect.type, OpKind::Sequence) : nullptr;
        counting && context.stage && counting->stage == context.fault.stage &&
        counting->span.line() != context.fault.span.line())
        return context.blame(counting, "counts the positions of another axis than the one that they meet",
                             "sets the size");
    const ShapeBlame blame(context, suspect, calls(context.failed, OpKind::AssertShape), statedShape(*context.failed));
    return suspect.aspect == Aspect::Rank ? blame.rank() : suspect.aspect == Aspect::Axis ? blame.axes() : std::nullopt;
}

} // namespace shapescope::checks
