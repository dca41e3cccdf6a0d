#include "core/checks/torch/causes/origins.h"

#include <algorithm>

// Modules that cannot work on what they get.

namespace shapescope::checks {
namespace {

class ModuleBlame {
public:
    ModuleBlame(Inquiry& inquiry, const FlowValue& given)
        : m_inquiry(inquiry), m_recorded(inquiry.recorded), m_op(*inquiry.op), m_given(given),
          m_made(constructionOf(m_op.step)), m_name(nameOf(m_op)), m_argument(argumentOf(m_recorded, m_op, given)) {}

    bool dtype() {
        const live::RecordedObject* module = m_recorded.objectOf(m_op);
        const DType wanted = m_op.step->is(OpKind::Embedding)        ? DType::Int64
                             : module && !module->parameters.empty() ? module->parameters[0].type.dtype
                                                                     : DType::Float32;
        if (m_given.type.dtype == wanted || (wanted == DType::Int64 && m_given.type.dtype == DType::Int32))
            return false;
        traceDType(m_inquiry, m_given, wanted);
        return m_inquiry.state(code::DTypeMismatch, fmt::format("{} takes {}, but gets {}", m_name, nameOf(wanted),
                                                                nameOf(m_given.type.dtype)));
    }

    /// A convolution takes one image without a batch axis, and what follows it does not.
    bool loneImage() {
        const FlowValue* first = nullptr;
        for (const FlowValue* form : formsBehind(m_given))
            first = form->is(OpKind::Convolution) ? form : first;
        const live::RecordedStep* call = outermostCallOf(m_recorded, m_op);
        if (!first || !first->data || !nameOf(*first).ends_with("2d") || first->type.rank() != 3 || !call ||
            call->arguments.empty())
            return false;
        if (isBatched(first->data->type) && m_recorded.laneOf(m_given))
            return false;
        m_inquiry.blame(call->at, "the call", "gets one image, and no batch");
        m_inquiry.offer("Make it a batch of one", wrapped(call->arguments[0].at, "$.unsqueeze(0)"));
        return m_inquiry.state(code::LayerInput, fmt::format("The model takes a batch, but gets one image of {}",
                                                             first->data->type.shape.text()));
    }

    bool dense() {
        const Index wanted = setting("in_features"), size = sizeAt(m_given, -1);
        if (wanted < 0 || size == wanted)
            return false;
        const std::optional<Index> flat = m_given.type.rank() > 2 ? m_given.type.shape.slice(1).count() : std::nullopt;
        const bool isFeatureMap = m_given.type.rank() == 4 ||
                                  nearestForm(m_given, {OpKind::Convolution, OpKind::Recurrent, OpKind::Embedding,
                                                        OpKind::Dense}) == nearestForm(m_given, OpKind::Convolution);
        if (m_given.type.rank() == 1 && isBatched(m_given.type) && wanted == 1) {
            blameRank("gives one number for each example, with no axis for it");
            m_inquiry.offer("Add an axis for the feature", wrapped(m_argument, "$.unsqueeze(1)"));
        } else if (flat == wanted || (flat && m_given.type.rank() == 4 && isFeatureMap)) {
            if (listAround(m_recorded, m_op))
                m_inquiry.blame(m_op, "has no Flatten before it");
            m_inquiry.blameNothingElse();
            m_inquiry.offer("Flatten each example first", listAround(m_recorded, m_op)
                                                              ? listedBefore(m_inquiry, m_op, "Flatten()")
                                                              : wrapped(m_argument, "$.flatten(1)"));
        } else if (!traceBatchAxis(m_inquiry, m_given)) {
            resize("in_features", wanted, size);
        }
        return refuse(fmt::format("takes {} on the last axis", counted(wanted, "feature")));
    }

    bool convolution() {
        const Index wanted = setting("in_channels");
        const int rank = m_given.type.rank(), sides = m_name.ends_with("1d") ? 1 : m_name.ends_with("3d") ? 3 : 2;
        if (wanted < 0 || rank < 1)
            return false;
        const std::string takes = fmt::format("takes [N, {}, {}]", wanted,
                                              sides == 1   ? "length"
                                              : sides == 2 ? "height, width"
                                                           : "depth, height, width");
        if (rank > sides + 2)
            return surplusAxis(takes);
        if (rank < sides + 2 && isBatched(m_given.type)) {
            blameRank(rank == sides + 1 ? "gives examples with no axis for their channels" : "gives flat examples");
            if (const FlowValue* maker = conversionOf(m_recorded, m_given);
                rank == sides + 1 && maker && maker->inFunction && maker->type.rank() == sides)
                m_inquiry.offer(
                    "Add an axis for the channel",
                    wrapped(expressionOf(m_recorded, *maker),
                            m_recorded.leafOf(*maker).holder == Holder::Tensor ? "$.unsqueeze(0)" : "$[None]"));
            if (rank == sides + 1)
                m_inquiry.offer("Add an axis for the channel", wrapped(m_argument, "$.unsqueeze(1)"));
            return refuse(takes);
        }
        const Index channels = sizeAt(m_given, -sides - 1);
        if (channels == wanted)
            return false;
        const StepPtr source = channels >= 0 ? madeBy(m_given.type.shape[-sides - 1].origin) : nullptr;
        const bool isFromLayer = calls(source, {OpKind::Convolution, OpKind::Concat});
        if (!isFromLayer && sides == 1 && sizeAt(m_given, -1) == wanted) {
            if (!nearestForm(m_given, {OpKind::Embedding, OpKind::Dense, OpKind::Recurrent}) &&
                !m_recorded.sightingOf(m_op).step->at)
                blameRank("leaves the channels last");
            m_inquiry.blameNothingElse();
            m_inquiry.offer("Move the channels first", wrapped(m_argument, "$.transpose(1, 2)"));
        } else if (!isFromLayer && sides == 2 && channels > 4 &&
                   (sizeAt(m_given, -1) <= 4 || sizeAt(m_given, -2) <= 4)) {
            traceLayout(m_inquiry, m_given, rank - (sizeAt(m_given, -1) <= 4 ? 1 : 2));
        } else if (isFromLayer || !(isStray() && traceChannels(m_inquiry, m_given, wanted))) {
            const FlowValue* grey = isFromLayer ? nullptr : nearestForm(m_given, OpKind::Grayscale);
            if (grey && (!m_made->span || constructionOf(grey->step)))
                m_inquiry.blame(*grey, "leaves one channel");
            resize("in_channels", wanted, channels);
            if (grey && wanted == 3 && constructionOf(grey->step))
                m_inquiry.offer("Repeat the grey channel", withArgument(*grey, "num_output_channels", "3"));
            if (channels == 1)
                m_inquiry.offer("Repeat the grey channel",
                                wrapped(m_argument, fmt::format("$.expand(-1, {}, -1, -1)", wanted)));
        }
        return refuse(takes);
    }

    bool smallSides() {
        if (!m_inquiry.says("Kernel size can't be greater|Output size is too small"))
            return false;
        const FlowValue* sizer = nearestForm(m_given, {OpKind::Resize, OpKind::Crop});
        const std::optional<Picture> picture = sizer ? pictureOf(m_recorded.leafOf(*sizer)) : std::nullopt;
        if (picture)
            m_inquiry.blame(*sizer, "makes the images too small for the model");
        m_inquiry.blame(m_op, "has a kernel that is larger than what is left");
        for (const Index factor : {2, 4})
            if (picture)
                m_inquiry.offer("Use larger images", withArgument(*sizer, "size",
                                                                  fmt::format("({}, {})", picture->height * factor,
                                                                              picture->width * factor)));
        m_inquiry.offer("Pad what it gets", m_op.step->is(OpKind::Convolution)
                                                ? withArgument(m_op, "padding", "\"same\"")
                                                : withArgument(m_op, "ceil_mode", "True"));
        return refuse("needs larger sides");
    }

    bool normalisation() {
        if (m_inquiry.says("Expected more than 1 value per channel"))
            return singleExample();
        const Index wanted = setting("num_features");
        if (m_inquiry.says("D input (got") && m_made) {
            m_inquiry.blame(m_op, "is for another number of axes");
            m_inquiry.offer("Use the one for these axes",
                            wrapped(m_made->name, fmt::format("{}{}d", m_name.substr(0, m_name.size() - 2),
                                                              std::max(1, m_given.type.rank() - 2))));
            return refuse("is for another number of axes");
        }
        if (wanted < 0 || sizeAt(m_given, 1) == wanted)
            return false;
        resize("num_features", wanted, sizeAt(m_given, 1));
        return refuse(fmt::format("takes {} on the second axis", counted(wanted, "channel")));
    }

    bool recurrent() {
        const Index wanted = setting("input_size");
        if (m_given.type.rank() > 3)
            return surplusAxis("takes three axes");
        if (wanted >= 0 && sizeAt(m_given, -1) != wanted) {
            if (m_given.type.rank() == 2 && wanted == 1) {
                blameRank("gives steps with no axis for their feature");
                m_inquiry.offer("Add an axis for the feature", wrapped(m_argument, "$.unsqueeze(-1)"));
            } else {
                resize("input_size", wanted, sizeAt(m_given, -1));
            }
            return refuse(fmt::format("takes {} on the last axis", counted(wanted, "feature")));
        }
        const FlowValue* state = m_inquiry.operand(1);
        if (!state || state->type.rank() != 3)
            return false;
        const bool isFirst = setting("batch_first") == 1;
        const Index layers = setting("num_layers") * (setting("bidirectional") == 1 ? 2 : 1),
                    examples = sizeAt(m_given, isFirst ? 0 : 1);
        m_inquiry.state(code::LayerInput,
                        fmt::format("{} needs a state of [{}, {}, {}] for {}, but gets {}", m_name, layers, examples,
                                    setting("hidden_size"), m_given.type.shape.text(), state->type.shape.text()));
        if (!isFirst && isBatched(m_given.type) && sizeAt(*state, 1) != examples) {
            m_inquiry.blame(m_op, "takes the first axis for the steps, since it lacks batch_first");
            m_inquiry.offer("Set batch_first", withArgument(m_op, "batch_first", "True"));
        } else if (!causeInShortBatch(m_inquiry)) {
            m_inquiry.blame(*state->origin, "makes that state");
            std::vector<Edit> edits;
            for (const FlowValue* part : std::span(m_op.operands).subspan(1))
                if (const std::array<Index, 3> sizes{layers, examples, setting("hidden_size")};
                    part->origin->is(Trait::Generates))
                    for (int axis = 0; axis < 3; ++axis)
                        if (const Operand* size = part->origin->step->operand(axis);
                            size && numberOf(size) && axis != 1 && sizeAt(*part, axis) != sizes[axis])
                            edits.push_back(wrapped(size->span, std::to_string(sizes[axis])));
            m_inquiry.offer("Give the state these sizes", allOf(edits));
        }
        return true;
    }

    bool embedding() {
        const Index rows = setting("num_embeddings");
        const ValueRange& ids = m_given.range;
        if (rows < 0 || ids.count == 0 || (ids.least >= 0 && ids.most < static_cast<double>(rows)))
            return false;
        if (ids.least < 0) {
            m_inquiry.blame(conversionOf(m_recorded, m_given) ? *conversionOf(m_recorded, m_given) : m_given,
                            "gives negative ids");
        } else {
            m_inquiry.blame(m_op, fmt::format("has {}", counted(rows, "row")));
            const double most = std::max(ids.most, unwrapped(m_given).range.most);
            if (const Operand* stated = passed(*m_made, "num_embeddings");
                stated && stated->span.text() != stated->text)
                m_inquiry.offer("Give it a row for each id",
                                wrapped(stated->span, fmt::format("$ + {:.0f}", most + 1 - static_cast<double>(rows))));
            m_inquiry.offer("Give it a row for each id",
                            withArgument(m_op, "num_embeddings", fmt::format("{:.0f}", most + 1)));
        }
        return m_inquiry.state(
            code::IndexOutOfRange,
            fmt::format("{} has rows for the ids 0 to {}, but gets {}", m_name, rows - 1, ids.text()),
            "A vocabulary also numbers padding and unknown words");
    }

private:
    /// -1 if the module has none of that name.
    Index setting(std::string_view name) const {
        return static_cast<Index>(
            std::clamp((m_made ? numberOf(m_made->operand(name)) : std::nullopt).value_or(-1), -1.0, 1e15));
    }

    bool refuse(std::string_view takes) {
        return m_inquiry.state(code::LayerInput,
                               fmt::format("{} {}, but gets {}", m_name, takes, m_given.type.shape.text()));
    }

    void resize(const char* parameter, Index stated, Index size) {
        m_inquiry.blame(m_op, fmt::format("has {} {}", parameter, stated));
        m_inquiry.offer(fmt::format("Set {} to {}", parameter, size),
                        withArgument(m_op, parameter, std::to_string(size)));
    }

    /// Earlier batches have gone through, or a file has transparency.
    bool isStray() const {
        return (m_inquiry.mishap.batch && m_inquiry.mishap.batch->position > 0) || sizeAt(m_given, -3) == 4;
    }

    void blameRank(std::string deed) {
        const FlowValue* maker = nearestForm(m_given, {OpKind::Squeeze, OpKind::Reshape});
        if ((maker =
                 maker && maker->type.rank() < maker->data->type.rank() ? maker : conversionOf(m_recorded, m_given)))
            m_inquiry.blame(*maker, std::move(deed));
    }

    bool surplusAxis(const std::string& takes) {
        for (int axis = 0; axis < m_given.type.rank(); ++axis) {
            const FlowValue* maker =
                sizeAt(m_given, axis) == 1 ? m_inquiry.facts.makerOf(m_given.type.shape[axis].origin) : nullptr;
            if (maker && maker->is({OpKind::ExpandDims, OpKind::Reshape, OpKind::Stack})) {
                m_inquiry.blame(*maker, "adds an axis");
                m_inquiry.offer("Leave that axis out",
                                maker->is(OpKind::ExpandDims) ? inPlaceOf(m_recorded, *maker) : Edit());
            }
        }
        if (const FlowValue* maker = conversionOf(m_recorded, m_given); maker && sizeAt(m_given, 1) > 1)
            m_inquiry.blame(*maker, "gives examples of " + maker->type.shape.text());
        if (sizeAt(m_given, 1) == 1)
            m_inquiry.offer("Drop that axis", wrapped(m_argument, "$.squeeze(1)"));
        return refuse(takes);
    }

    bool singleExample() {
        const Lane* lane = m_recorded.laneOf(m_given);
        const bool trains = lane && lane->loop && !m_recorded.sightingOf(m_op).step->isWithoutGradients;
        if (lane && sizeAt(*lane->batches->components.at(0), 0) == 1)
            m_inquiry.blame(lane->batches->step, m_inquiry.shortBatchLane() ? "ends with a batch of one example"
                                                                            : "gives batches of one example");
        if (const Index size = lane ? lane->loader->batchSize.value_or(0) : 0; trains && size > 0) {
            const Index length = m_inquiry.shortBatchLane() ? m_inquiry.mishap.batch->position * size + 1 : 0;
            Index other = size + 1;
            while (length % other == 1 && other < length)
                ++other;
            m_inquiry.offer(fmt::format("Use batches of {}", other),
                            withArgument(lane->batches->step, "batch_size", std::to_string(other)));
            if (m_inquiry.shortBatchLane())
                m_inquiry.offer("Drop the last batch", withArgument(lane->batches->step, "drop_last", "True"),
                                lane->loader->shuffles ? "Each epoch leaves out one example, another each time"
                                                       : "The last example is left out");
        }
        return m_inquiry.state(
            code::LayerInput,
            fmt::format("{} cannot train on a single example, and gets {}", m_name, m_given.type.shape.text()),
            trains ? "" : "Call model.eval() before evaluating");
    }

    Inquiry& m_inquiry;
    const RecordedFlow& m_recorded;
    const FlowValue& m_op;
    const FlowValue& m_given;
    StepPtr m_made;
    std::string m_name;
    Span m_argument;
};

} // namespace

bool causeInModules(Inquiry& inquiry) {
    using enum OpKind;
    const FlowValue* given = inquiry.operand();
    if (!given || !inquiry.op->step->is({Dense, Convolution, Pooling, Recurrent, Embedding, Normalisation, Layer}) ||
        inquiry.recorded.leafOf(*given).holder != Holder::Tensor || inquiry.found.code == code::KindMismatch)
        return false;
    const Step& step = *inquiry.op->step;
    ModuleBlame blame(inquiry, *given);
    if (inquiry.found.code == code::DTypeMismatch && blame.dtype())
        return true;
    return blame.smallSides() || blame.loneImage() || (step.is(Dense) && blame.dense()) ||
           (step.is(Convolution) && blame.convolution()) || (step.is(Normalisation) && blame.normalisation()) ||
           (step.is(Recurrent) && blame.recurrent()) || (step.is(Embedding) && blame.embedding());
}

} // namespace shapescope::checks
