#include "core/inspect/detail/specs.h"

#include "core/base/text.h"
#include "core/types/step.h"

#include <algorithm>

namespace shapescope {
namespace {

bool means(const TensorType& type, Meaning::Role role) {
    return type.meaning && type.meaning->role == role;
}

/// Higher for a likelier image; 0 for what cannot be one.
int imageScore(const TensorType& type, int batchAxes) {
    const int rank = type.rank() - batchAxes;
    if (type.kind == TensorKind::Sparse || type.kind == TensorKind::Dataset || means(type, Meaning::Role::Label))
        return 0;
    if (type.dtype == DType::String)
        return rank == 0 ? 1 : 0;
    if (!type.shape.hasRank())
        return 3;
    if (rank < 2)
        return 0;
    return means(type, Meaning::Role::Image) ? 5 : rank > 2 ? 4 : 2;
}

int labelScore(const TensorType& type, const std::string& name, int batchAxes, bool isSecondOfPair) {
    const int rank = type.rank() - batchAxes;
    if (!type.isDense() || !isReal(type.dtype) || rank > 1)
        return 0;
    if (means(type, Meaning::Role::Label))
        return 4;
    if (lowered(name).find("label") != std::string::npos)
        return 3;
    return isSecondOfPair ? 2 : 0;
}

void findImageAndLabel(const DatasetType& type, DatasetSpec& spec) {
    const std::vector<TensorType>& components = type.element.components;
    const Structure& nest = type.element.structure;
    const bool isPair = nest.kind == Structure::Kind::Tuple && nest.items.size() == 2 && nest.items[1].leafCount() == 1;
    int bestImage = 0;
    int bestLabel = 0;
    for (int i = 0; i < std::ssize(components); ++i) {
        if (const int score = imageScore(components[i], spec.batchAxes); score > bestImage) {
            bestImage = score;
            spec.image = i;
        }
        const bool isSecond = isPair && i + 1 == std::ssize(components);
        const std::string& name = spec.element.components[i].name;
        if (const int score = labelScore(components[i], name, spec.batchAxes, isSecond); score > bestLabel) {
            bestLabel = score;
            spec.label = i;
        }
    }
}

} // namespace

UnknownOriginPtr SpecMaker::originOf(const OriginPtr& origin) {
    if (!origin)
        return nullptr;
    UnknownOriginPtr& known = m_origins[origin];
    if (known)
        return known;
    UnknownOrigin made{.reason = origin->reason, .least = origin->least, .most = origin->most};
    if (origin->step) {
        const Step& step = origin->step->written();
        made.stage = step.stage;
        made.call = step.span;
        if (step.span && step.op.starts_with("tf.") && step.op.find("data.") == std::string::npos)
            made.function = step.op;
    }
    known = std::make_shared<const UnknownOrigin>(std::move(made));
    return known;
}

TensorSpec SpecMaker::operator()(const TensorType& type) {
    TensorSpec spec{.kind = type.kind, .dtype = type.dtype, .shape = {.hasRank = type.shape.hasRank()}};
    spec.raggedRank = type.raggedRank;
    if (!spec.shape.hasRank)
        spec.shape.rankOrigin = originOf(type.shape.rankOrigin);
    for (const Dim& dim : type.shape.dims())
        spec.shape.axes.push_back({dim.size, dim.known() ? nullptr : originOf(dim.origin)});
    if (type.dataset)
        spec.dataset = std::make_shared<const DatasetSpec>((*this)(*type.dataset));
    if (type.meaning)
        spec.classNames = type.meaning->classNames;
    return spec;
}

DatasetSpec SpecMaker::operator()(const DatasetType& type) {
    DatasetSpec spec{.element = {type.element.structure}, .cardinality = type.cardinality, .batchAxes = type.batchAxes};
    for (std::string& name : type.element.names()) {
        const TensorType& component = type.element.components[spec.element.components.size()];
        TensorSpec& made = spec.element.components.emplace_back((*this)(component));
        made.isNamedBySource = component.meaning && component.meaning->name == name;
        made.name = std::move(name);
        // A function may make one image of a batch, as a mosaic does.
        if (means(component, Meaning::Role::Image) && component.rank() >= 3 && component.shape[-1].is(3))
            spec.batchAxes = std::min(spec.batchAxes, component.rank() - 3);
    }
    findImageAndLabel(type, spec);
    return spec;
}

TensorSpec specOf(const Tensor& value) {
    return SpecMaker()(TensorType::of(value));
}

} // namespace shapescope
