#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// Two things that belong together, of which each is moved in a way of its own.

namespace shapescope::checks {
namespace {

constexpr std::string_view movingVerbs =
    "random_flip_left_right random_flip_up_down random_crop RandomFlip RandomRotation "
    "RandomZoom RandomTranslation RandomCrop";

/// They stem from different components or decoders.
bool areDifferentImages(const TensorType& first, const TensorType& second) {
    const auto root = [](const TensorType& type) {
        const TensorType* earliest = &type;
        while (earliest->maker && !calls(earliest->maker, decodingVerbs) && !calls(earliest->maker, "__getitem__") &&
               dataOperand(*earliest->maker) && !dataOperand(*earliest->maker)->type->dataset)
            earliest = &*dataOperand(*earliest->maker)->type;
        return std::pair(earliest->maker, earliest->dtypeOrigin);
    };
    return root(first) != root(second) || first.shape[-1].size != second.shape[-1].size;
}

void drawnSeparately(Survey& survey) {
    const std::vector<const TracedCall*> moves = survey.calls(movingVerbs);
    for (auto first = moves.begin(); first != moves.end(); ++first) {
        for (auto second = first + 1; second != moves.end(); ++second) {
            const Step& a = *(*first)->step;
            const Step& b = *(*second)->step;
            const std::optional<double> seed = numberOf(a.operand("seed"));
            if (a.stage != b.stage || a.op != b.op || !a.op.starts_with("tf.image.") || !dataOperand(a) ||
                !dataOperand(b) || (seed && seed == numberOf(b.operand("seed"))))
                continue;
            // Two views of one image are meant to differ, and so are two images of the same kind.
            const TensorType& image = *dataOperand(a)->type;
            const TensorType& mask = *dataOperand(b)->type;
            const bool areAlike = image.dtype == mask.dtype && image.shape == mask.shape;
            if (!areDifferentImages(image, mask) || (areAlike && a.span == b.span))
                continue;
            survey
                .warn(code::RandomPairDiffers, (*second)->step,
                      fmt::format("{} draws separately for {} and {}, so they no longer line up", verbOf(a),
                                  labelOf(*dataOperand(a)), labelOf(*dataOperand(b))))
                .helping("Draw once and apply the choice to both, or join them along the channels first");
        }
    }
}

void movedWithoutMask(Survey& survey) {
    for (const TracedStage* map : survey.stages("map")) {
        const std::vector<TensorType>& given = survey.plan.typeOf(map->inputs[0])->element.components;
        const auto isImageAndMask = [](const std::vector<TensorType>& pair) {
            return pair.size() == 2 && pair[0].rank() >= 3 && pair[0].shape[-1].is(3) &&
                   pair[1].rank() == pair[0].rank() && pair[1].shape[-1].is(1) &&
                   pair[0].shape.slice(0, pair[0].rank() - 1) == pair[1].shape.slice(0, pair[1].rank() - 1);
        };
        if (!isImageAndMask(given) || !isImageAndMask(survey.plan.typeOf(map->number)->element.components))
            continue;
        std::vector<const TracedCall*> moves = survey.calls(
            "flip_left_right flip_up_down rot90 random_flip_left_right random_flip_up_down "
            "stateless_random_flip_left_right "
            "stateless_random_flip_up_down RandomFlip RandomRotation RandomZoom RandomTranslation reverse");
        std::erase_if(moves, [&](const TracedCall* call) { return call->step->stage != map->number; });
        const auto movesImage = [](const TracedCall* call) {
            return call->results[0].rank() >= 3 && call->results[0].shape()[-1].is(3);
        };
        if (!moves.empty() && std::ranges::all_of(moves, movesImage) &&
            survey.plan.typeOf(map->number)->element.components[1].maker == given[1].maker)
            survey
                .warn(code::RandomPairDiffers, moves[0]->step,
                      fmt::format("{} moves the image and not its mask, so they no longer line up",
                                  verbOf(*moves[0]->step)))
                .helping("Draw once and apply the choice to both, or join them along the channels first");
    }
}

/// The call that shuffles what a source or a map gives as this component.
StepPtr shufflerOf(const Survey& survey, const TensorType& component, std::string_view name) {
    if (const StepPtr& step = component.maker;
        calls(step, "shuffle random_shuffle permutation") && !step->op.starts_with("Dataset.") && dataOperand(*step))
        return step;
    for (const TracedCall& call : survey.plan.trace().calls)
        if (calls(call.step, "shuffle") && !call.step->op.starts_with("tf.") &&
            !call.step->op.starts_with("Dataset.") && !name.empty() && call.step->operands.back().span.text() == name)
            return call.step;
    return nullptr;
}

void shuffledApart(Survey& survey) {
    const auto resets = [](const TracedCall& call) {
        return calls(call.step, "seed set_seed set_state setstate RandomState default_rng Random");
    };
    const bool isReseeded = std::ranges::count_if(survey.plan.trace().calls, resets) > 1 ||
                            std::ranges::any_of(survey.plan.trace().calls, [](const TracedCall& call) {
                                return calls(call.step, "set_state setstate");
                            });
    for (const TracedStage* stage : survey.stages("from_tensor_slices map")) {
        const ElementType& element = survey.plan.typeOf(stage->number)->element;
        const Operand* data = passed(*stage->step, "tensors");
        const std::vector<std::string> names = data ? itemTexts(*data) : std::vector<std::string>();
        if (element.structure != Structure::flatTuple(2) ||
            (data ? data->items.size() != 2 : !isBatched(element.components[0])))
            continue;
        StepPtr shufflers[2];
        for (const int i : {0, 1}) {
            const TensorType& type = data && data->items[i].type ? *data->items[i].type : element.components[i];
            shufflers[i] = shufflerOf(survey, type, names.empty() ? "" : names[i]);
        }
        const StepPtr& last = shufflers[1] ? shufflers[1] : shufflers[0];
        const bool areBoth = shufflers[0] && shufflers[1];
        const auto seed = [&](int i) { return numberOf(shufflers[i]->operand("seed")); };
        if (!last || (!data && (!areBoth || last->stage != stage->number)) ||
            (areBoth && (isReseeded || (seed(0) && seed(0) == seed(1)))))
            continue;
        // What is shuffled before the other component is made from it stays in step.
        const TensorType& other = data && data->items[shufflers[1] ? 0 : 1].type
                                      ? *data->items[shufflers[1] ? 0 : 1].type
                                      : element.components[0];
        if (!areBoth && (!data->items[0].type || !data->items[1].type || !findInHistory(other, "load load_data") ||
                         std::ranges::count(historyOf(other), last) > 0))
            continue;
        survey
            .warn(code::ShuffledApart, stage->step,
                  "The two components are in different random orders, so each example gets another's label")
            .causedBy(last, fmt::format("{} shuffles one of them on its own", whereIs(survey.plan, last)),
                      "shuffles one component")
            .helping("Shuffle the pairs with the dataset's shuffle, or index both with one permutation");
    }
}

} // namespace

void checkPairs(Survey& survey) {
    drawnSeparately(survey);
    movedWithoutMask(survey);
    shuffledApart(survey);
}

} // namespace shapescope::checks
