#include "core/engine/run_state.h"
#include "core/stages/common_type.h"
#include "core/stages/functions.h"
#include "core/stages/support.h"
#include "core/trace/definer.h"
#include "core/trace/tracer.h"

#include <numeric>

// The stages that pick, for each element, the input that gives it.

namespace shapescope {
namespace {

using enum StageInfo::Group;

std::vector<Symbol> listedDatasets(Call& call) {
    const Value& listed = call["datasets"];
    if (!listed.isSequence() || listed.items().empty() || !std::ranges::all_of(listed.items(), &Value::isDataset))
        throw Error(code::NotADataset, "{} needs a list of datasets, but gets {}", call.title(), listed.description())
            .blaming(structureOf("datasets"));
    std::vector<Symbol> datasets;
    for (const Value& item : listed.items())
        datasets.push_back(item.symbol());
    return datasets;
}

DatasetType mixtureOf(const std::vector<Symbol>& datasets) {
    DatasetType type = *datasets[0].type().dataset;
    type.cardinality = {};
    for (const Symbol& dataset : datasets) {
        const DatasetType& part = *dataset.type().dataset;
        type.element = commonType(type.element, part.element, "datasets", "datasets");
        if (part.cardinality.declared == Cardinality::infinite)
            type.cardinality = part.cardinality;
    }
    return type;
}

std::vector<double> realsIn(const Tensor& values) {
    const Tensor wide = castTo(values, DType::Float64);
    return {wide.data<double>(), wide.data<double>() + wide.size()};
}

/// A position, with a chance in proportion to its weight; nothing if no weight is above 0.
std::optional<std::size_t> drawn(const std::vector<double>& weights, Random& random) {
    const auto addPositive = [](double sum, double weight) { return weight > 0 ? sum + weight : sum; };
    double left = random.unit() * std::accumulate(weights.begin(), weights.end(), 0.0, addPositive);
    std::optional<std::size_t> chosen;
    for (std::size_t i = 0; i < weights.size() && left >= 0; ++i) {
        if (weights[i] > 0) {
            chosen = i;
            left -= weights[i];
        }
    }
    return chosen;
}

Value sampleFromDatasets(Call& call) {
    const std::vector<Symbol> datasets = listedDatasets(call);
    const Index count = std::ssize(datasets);
    if (call["weights"].isDataset())
        throw unsupported("sample_from_datasets with a dataset of weights");
    const Symbol weights =
        call.has("weights") ? call.tensor("weights") : Symbol::of(filled({count}, Tensor::scalar(1.0)));
    if (!weights.shape().admits({count}))
        throw Error(code::ShapeMismatch, "There are {} datasets, but the weights are {}", count, weights.type().text())
            .blaming(valueOf("weights"));
    call.requireDType("weights", weights, isFloating(weights.dtype()), "floating-point numbers");
    std::vector<Symbol> used;
    for (Index i = 0; i < count; ++i)
        if (call["weights"].is(Value::Kind::Tensor) || !weights.constant() || weights.constant()->realAt(i) > 0)
            used.push_back(datasets[i]);
    const DatasetType type =
        used.size() == 1 ? *used[0].type().dataset : mixtureOf(used.empty() ? std::vector{datasets[0]} : used);
    std::vector<Symbol> inputs{weights, seedArgument(call, "seed")};
    inputs.insert(inputs.end(), datasets.begin(), datasets.end());
    const bool changes = call.flag("rerandomize_each_iteration");
    return emitDataset(
        call, inputs, type, [changes, stops = call.flag("stop_on_empty_dataset"), step = call.step()](Frame& in) {
            if (in[0].size() != in.size() - 2)
                throw Error(code::ShapeMismatch, "There must be one weight for each dataset")
                    .blaming(valueOf("weights"));
            return datasetOf(
                [=, chances = realsIn(in[0]), seed = in[1].integerAt(), sources = datasetsIn(in.rest(2))](Run& run) {
                    return iteratorOf(run, step,
                                      [stops, chances = chances, cursors = cursorsOver(run, sources),
                                       random = streamOf(run, seed, changes ? run.state().nextPass(step) : 0)](
                                          Element& element, std::size_t) mutable {
                                          while (const std::optional<std::size_t> chosen = drawn(chances, random)) {
                                              if (cursors[*chosen].next(element))
                                                  return true;
                                              if (stops)
                                                  break;
                                              chances[*chosen] = 0;
                                          }
                                          return false;
                                      });
                });
        });
}

Value chooseFromDatasets(Call& call) {
    std::vector<Symbol> inputs = listedDatasets(call);
    const DatasetType type = mixtureOf(inputs);
    const ElementType& choice = inputs.emplace_back(datasetArgument(call, "choice_dataset")).type().dataset->element;
    if (choice.structure.kind != Structure::Kind::Leaf || !choice.components[0].admits(Tensor::scalar(Index{0})))
        throw Error(code::DTypeMismatch, "choice_dataset must give single int64 numbers, but gives {}", choice.text())
            .blaming(dtypeOf("choice_dataset", 0));
    return emitDataset(call, inputs, type, [stops = call.flag("stop_on_empty_dataset"), step = call.step()](Frame& in) {
        return datasetOf([sources = datasetsIn(in.rest()), stops, step](Run& run) {
            return iteratorOf(run, step,
                              [&run, stops, cursors = cursorsOver(run, sources),
                               isOpen = std::vector(sources.size() - 1, true)](Element& element, std::size_t) mutable {
                                  while (std::ranges::count(isOpen, true) > 0 && cursors.back().next(element)) {
                                      run.cancel.check();
                                      if (element.failure)
                                          return true;
                                      const Index chosen = checkedCount(element.components[0], "choice_dataset", 0);
                                      if (chosen >= std::ssize(isOpen))
                                          throw Error(code::IndexOutOfRange,
                                                      "Dataset {} is chosen, but they are numbered from 0 to {}",
                                                      chosen, isOpen.size() - 1)
                                              .blaming(valueOf("choice_dataset"));
                                      if (cursors[chosen].next(element))
                                          return true;
                                      if (stops)
                                          break;
                                      isOpen[chosen] = false;
                                  }
                                  return false;
                              });
        });
    });
}

/// Mixes a pass that rejects elements of common classes with one that rejects none, in the proportion that wastes
/// least.
class ResampleIterator : public ElementIterator {
public:
    /// Without `initial` the classes' shares are estimated on the way.
    ResampleIterator(Run& run, const StepPtr& step, const DatasetPtr& source, const BoundFunction& classify,
                     std::vector<double> target, std::vector<double> initial, Random random)
        : ElementIterator(run, step), m_passes(cursorsOver(run, {source, source})), m_classify(run, classify, step),
          m_target(std::move(target)), m_estimates(initial.empty()),
          m_counts(m_estimates ? std::vector(m_target.size(), priorCount) : std::move(initial)), m_random(random) {}

private:
    static constexpr double priorCount = 10;

    bool next(Element& element) override {
        const bool rejects = m_random.unit() >= std::ranges::min(ratios());
        while (m_passes[rejects].next(element)) {
            if (element.failure)
                return true;
            const Tensor label = m_classify(element.components)[0];
            const Index at = checkedCount(label, "class_func", 0);
            if (at >= std::ssize(m_target))
                throw Error(code::IndexOutOfRange, "The class is {}, but target_dist has only {}", at, m_target.size())
                    .blaming(valueOf("target_dist"));
            m_counts[at] += m_estimates;
            const std::vector<double> all = ratios();
            const auto [least, most] = std::ranges::minmax(all);
            if (!rejects || m_random.unit() * (most - least) <= all[at] - least) {
                element.components.insert(element.components.begin(), label);
                return true;
            }
        }
        return false;
    }

    /// For each class: its wanted share over the share that it has.
    std::vector<double> ratios() const {
        const double total = std::reduce(m_counts.begin(), m_counts.end());
        std::vector<double> result;
        for (std::size_t i = 0; i < m_target.size(); ++i)
            result.push_back(m_target[i] * total / (m_counts[i] + 1e-38));
        return result;
    }

    std::vector<Cursor> m_passes;
    Caller m_classify;
    std::vector<double> m_target;
    bool m_estimates;
    std::vector<double> m_counts;
    Random m_random;
};

Value rejectionResample(Call& call) {
    const StageInput input(call);
    FunctionTrace classify(call, "class_func", input.type.element);
    const Components label = classify.components();
    if (label.symbols.size() != 1 || !isInteger(label.symbols[0].dtype()) || label.symbols[0].rank() > 0)
        throw classify.faultOf(
            Error(code::InvalidArgument, "class_func must return one whole number, but returns {}", label.type().text())
                .blaming(valueOf("result")));
    const auto shares = [&](const char* parameter) {
        return call.has(parameter) ? call.tensorLike(parameter, DType::Float32) : Symbol::of(Tensor());
    };
    std::vector<Symbol> inputs{input.symbol, shares("target_dist"), shares("initial_dist"), seedArgument(call, "seed")};
    const auto bind = classify.compile(label.symbols, inputs);
    const DatasetType type{ElementType::tuple({label.type(), input.type.element})};
    return emitDataset(call, inputs, type, [bind, step = call.step()](Frame& in) {
        if (in[1].size() == 0 || (in[2].size() != 0 && in[2].size() != in[1].size()))
            throw Error(code::ShapeMismatch, "target_dist and initial_dist need one share for each class")
                .blaming(valueOf("target_dist"));
        return datasetOf([source = datasetIn(in[0]), bound = bind(in), target = realsIn(in[1]),
                          initial = realsIn(in[2]), seed = in[3].integerAt(), step](Run& run) {
            const Random random = streamOf(run, seed, run.state().nextPass(step));
            return std::make_unique<ResampleIterator>(run, step, source, bound, target, initial, random);
        });
    });
}

} // namespace

void registerSampling(Registry& registry) {
    const Field datasets{"datasets", Field::Kind::Inputs, "Datasets of the same structure and dtypes."};
    const Field stops{"stop_on_empty_dataset", Field::Kind::Flag,
                      "Ends as soon as a dataset that is picked has run out."};
    const Field seed{"seed", Field::Kind::Integer, "Stages with the same seed pick alike."};
    addStage(registry, OpKind::Sample,
             {"sample_from_datasets",
              "Sample from",
              Combine,
              "datasets, weights=None, seed=None, stop_on_empty_dataset=False, rerandomize_each_iteration=None",
              "Takes each element from one of several datasets, picked at random.",
              {datasets,
               {"weights", Field::Kind::Expression, "The chance of each dataset; by default all are equal."},
               seed,
               stops},
              "tf.data.experimental.sample_from_datasets tf.contrib.data.sample_from_datasets"},
             sampleFromDatasets);
    addStage(registry, OpKind::Sample,
             {"choose_from_datasets",
              "Choose from",
              Combine,
              "datasets, choice_dataset, stop_on_empty_dataset=True",
              "Takes each element from one of several datasets, picked by a dataset of numbers.",
              {datasets,
               {"choice_dataset", Field::Kind::Expression, "Gives the position of the dataset to take from.",
                "tf.data.Dataset.range(2).repeat()"},
               stops}},
             chooseFromDatasets);
    addStage(registry, {OpKind::Other, {Trait::KeepsOrder, Trait::Drops}},
             {"rejection_resample",
              "Resample classes",
              Transform,
              "self, class_func, target_dist, initial_dist=None, seed=None, name=None",
              "Drops elements at random until the classes have the wanted shares, and pairs each with its class.",
              {{"class_func", Field::Kind::Function, "Returns an element's class.", "lambda *parts: parts[-1]"},
               {"target_dist", Field::Kind::Expression, "The wanted share of each class.", "[0.5, 0.5]"},
               {"initial_dist", Field::Kind::Expression, "The shares in the input; by default they are estimated."},
               seed}},
             rejectionResample);
    Definer(registry).function("tf.data.experimental.choose_from_datasets tf.contrib.data.choose_from_datasets",
                               "datasets, choice_dataset, stop_on_empty_dataset=False",
                               "Dataset.choose_from_datasets, which here goes on past a dataset that has run out.",
                               [](Call& call) {
                                   const Op& stage = *call.tracer().registry().findStage("choose_from_datasets");
                                   return call.tracer().call(stage, call.arguments(), call.site());
                               });
}

} // namespace shapescope
