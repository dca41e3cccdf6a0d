#include "core/base/text.h"
#include "core/facts/facts.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/viewing/figures/making.h"
#include "core/pipeline/dataflow/dataflow_of.h"
#include "core/types/sound_names.h"

#include <algorithm>

namespace shapescope {
namespace viewing {
namespace {

constexpr Index specimenCount = 32;
constexpr std::size_t specimenBytes = std::size_t{48} << 20;
constexpr Index mostNamedClasses = 2'000;

/// One image of several channels or of bytes, and at most numbers beside it.
bool typesSayEnough(const DatasetSpec& type, const DatasetType& traced) {
    for (int i = 0; i < std::ssize(type.element.components); ++i) {
        const TensorSpec& one = type.element.components[i];
        const auto& meaning = traced.element.components[i].meaning;
        const Meaning::Role role = meaning ? meaning->role : Meaning::Role::Other;
        const int rank = one.rank() - type.batchAxes;
        const bool isImage = role == Meaning::Role::Image && rank == 3 && one.isDense();
        const bool isLabel = rank == 0 || (rank == 1 && role == Meaning::Role::Label);
        if (!isReal(one.dtype) || !(i == type.image ? isImage : isLabel))
            return false;
    }
    return type.image >= 0;
}

/// The first elements, from as few records as give some.
RunEvidence firstElements(const Plan& plan, int stage, const DatasetSpec& type, const Cancel& cancel,
                          std::vector<Element>& elements) {
    RunEvidence evidence;
    for (const Index records : {Index{2 * specimenCount}, Index{4'096}, Index{0}}) {
        RunOptions options = sampleOptions(stage, cancel);
        if (records > 0)
            options.settings.recordBudget = records;
        options.scansAll = true;
        options.goesOnPast = [failures = Index{0}](const Element&) mutable { return ++failures < specimenCount; };
        Index count = 0;
        std::size_t bytes = 0;
        elements.clear();
        options.consume = [&](const Element& element, const Run&) {
            elements.push_back(element);
            count += Examples(type, element).count();
            for (const Tensor& component : element.components)
                bytes += component.byteSize();
        };
        options.isEnough = [&, isLate = options.isEnough] {
            return count >= specimenCount || bytes > specimenBytes || isLate();
        };
        evidence = gatherEvidence(plan, options);
        // The budget itself may cause a failure, as when it leaves short windows.
        const bool hasTried = records != 2 * specimenCount && (count > 0 || evidence.failureCount > 0);
        if (count >= 8 || bytes > specimenBytes || evidence.complete || hasTried)
            break;
    }
    return evidence;
}

/// Of one example, where none has been seen.
Shape likelyShape(const TensorSpec& one, int batchAxes) {
    Shape shape;
    for (int axis = batchAxes; axis < one.rank(); ++axis) {
        const AxisSpec& size = one.shape.axes[axis];
        shape = shape + Shape{size.known() ? size.size : axis - batchAxes == 2 ? 3 : 64};
    }
    return shape;
}

std::vector<Specimen> specimensOf(const DatasetSpec& type, const DatasetType& traced,
                                  const std::vector<Element>& elements, const Environment& environment) {
    std::vector<Specimen> specimens;
    for (const TensorSpec& component : type.element.components) {
        const int i = static_cast<int>(specimens.size());
        const TensorType& own = traced.element.components[i];
        Specimen& one =
            specimens.emplace_back(Specimen{.type = &component,
                                            .name = lowered(component.alias.empty() ? component.name : component.alias),
                                            .shape = likelyShape(component, type.batchAxes),
                                            .meaning = own.meaning ? own.meaning->role : Meaning::Role(),
                                            .lexicon = lexiconOf(own, environment)});
        one.hasFrequenciesFirst = own.meaning && own.meaning->name == melsByFrames;
        Index most = 0;
        for (const Element& element : elements) {
            const Examples examples(type, element);
            for (Index k = 0; k < examples.count() && std::ssize(one.parts) < specimenCount; ++k) {
                const Tensor& part = one.parts.emplace_back(examples.part(i, k));
                if (part.size() > most) {
                    most = part.size();
                    one.shape = part.shape();
                }
            }
        }
    }
    return specimens;
}

/// The facts know what a component was before it was blended or hashed.
void askFacts(const Plan& plan, int stage, RunEvidence evidence, const Cancel& cancel,
              std::vector<Specimen>& specimens) {
    const auto isPlane = [](const Specimen& one) { return one.isNumeric() && one.rank() >= 2; };
    const auto mayBeIds = [](const Specimen& one) {
        return isInteger(one.type->dtype) && one.rank() == 1 && !one.lexicon;
    };
    if (plan.recorded() || (std::ranges::count_if(specimens, isPlane) < 2 && std::ranges::none_of(specimens, mayBeIds)))
        return;
    const Dataflow flow = dataflowOf(plan, std::move(evidence), cancel);
    const Facts facts(flow);
    const FlowValues& components = flow.stage(stage).components;
    for (std::size_t i = 0; i < std::min(components.size(), specimens.size()); ++i) {
        const Role role = facts.roleOf(*components[i]);
        specimens[i].isMask = role == Role::Mask;
        specimens[i].isTokens = role == Role::Tokens;
    }
}

/// Numbers that were batched twice, or words that were batched at all, are sequences.
void findSequences(DatasetSpec& type, const DatasetType& traced) {
    const auto isWord = [&](const TensorType& one) {
        return one.meaning && one.meaning->numbering && one.rank() == type.batchAxes;
    };
    const auto isFlat = [&](const TensorSpec& one) { return one.shape.hasRank && one.rank() <= type.batchAxes + 1; };
    if ((type.batchAxes == 1 && std::ranges::all_of(traced.element.components, isWord)) ||
        (type.batchAxes > 1 && std::ranges::all_of(type.element.components, isFlat))) {
        --type.batchAxes;
        type.holdsWindows = true;
    }
    if (type.holdsWindows && type.image >= 0 && isFlat(type.element.components[type.image]))
        type.image = -1;
}

/// Its name for people at the nearest stage, from this one up, where it has more than a position.
std::string choiceKeyOf(const Report& report, int stage, std::size_t component) {
    const ElementSpec& own = report.typeOf(stage)->element;
    for (; report.typeOf(stage) && report.typeOf(stage)->element.structure == own.structure;
         stage = report.inputOf(stage)) {
        const TensorSpec& one = report.typeOf(stage)->element.components[component];
        if (!one.alias.empty() || one.isNamedBySource)
            return one.alias.empty() ? one.name : one.alias;
    }
    return own.components[component].name.empty() ? "element" : own.components[component].name;
}

ComponentView componentViewOf(const Specimen& one, std::string name, const std::string& key, View guess,
                              const Settings& views) {
    const Setting* setting = views.find(key) ? views.find(key) : views.find(one.type->name);
    ComponentView view{.name = name.empty() ? "element" : std::move(name),
                       .key = setting ? setting->name : key,
                       .view = guess,
                       .guess = guess,
                       .possible = possibleViews(one),
                       .lexicon = one.lexicon};
    const std::optional<ViewChoice> choice = setting ? ViewChoice::parse(setting->code) : std::nullopt;
    if (choice && std::ranges::count(view.possible, choice->view) > 0) {
        view.view = choice->view;
        view.isChosen = true;
        view.isConventionChosen = choice->convention.has_value();
        view.convention = choice->convention.value_or(BoxConvention());
    }
    return view;
}

ViewLayout::Kind kindOf(const ViewLayout& layout) {
    using enum ViewLayout::Kind;
    const auto has = [&](View view) { return !layout.shownAs(view).empty(); };
    return has(View::Image) || has(View::Mask)          ? Images
           : has(View::Audio) || has(View::Spectrogram) ? Audio
           : has(View::Series)                          ? Series
           : has(View::Text)                            ? Text
           : has(View::Column)                          ? Table
                                                        : Nothing;
}

void layOutLabel(ViewLayout& layout, const std::vector<Specimen>& specimens) {
    DatasetSpec& type = layout.type;
    const bool hasBoxes = !layout.shownAs(View::Boxes).empty();
    type.label = -1;
    for (const int i : layout.shownAs(View::Label)) {
        const Specimen& one = specimens[i];
        if (!hasBoxes || one.rank() == 0)
            type.label = i;
        if (!one.lexicon || one.type->classNames || std::ssize(one.lexicon->words) > mostNamedClasses)
            continue;
        std::vector<std::string> names;
        for (Index id = 0; one.lexicon->words.contains(id) || id < one.lexicon->endUnknown; ++id) {
            const auto word = one.lexicon->words.find(id);
            names.push_back(word != one.lexicon->words.end() ? word->second
                            : one.lexicon->isUnknown(id)     ? "[UNK]"
                                                             : "");
            if (id > 2 * mostNamedClasses)
                break;
        }
        type.element.components[i].classNames = std::make_shared<std::vector<std::string>>(std::move(names));
    }
    layout.hasTextLabels = type.label >= 0 && specimens[type.label].isString();
}

void layOutColumns(ViewLayout& layout, const std::vector<Specimen>& specimens) {
    for (int i = 0; i < std::ssize(specimens); ++i) {
        const View view = layout.components[i].view;
        const Specimen& one = specimens[i];
        const std::string& name = layout.components[i].name;
        // The label keeps its place, however many columns come before it.
        if (view == View::Label || view == View::Target)
            layout.columns.push_back({one.type->alias.empty() && std::isdigit(static_cast<unsigned char>(name[0]))
                                          ? std::string(nameOf(view))
                                          : name,
                                      i, 0});
        for (Index item = 0; view == View::Column && item < one.shape.count(); ++item) {
            if (std::ssize(layout.columns) >= mostColumns)
                ++layout.columnsLeftOut;
            else
                layout.columns.push_back({one.shape.count() == 1 ? name : fmt::format("{}[{}]", name, item), i, item});
        }
    }
}

void findSampleRate(ViewLayout& layout, const std::vector<Specimen>& specimens) {
    for (std::size_t i = 0; i < specimens.size(); ++i) {
        const Specimen& one = specimens[i];
        const ValueRange range =
            isInteger(one.type->dtype) && one.rank() == 0 ? ValueRange::of(one.parts) : ValueRange();
        const auto rate = static_cast<Index>(std::min(range.most, 1e9));
        if (range.levels != 1 || rate < 4'000 || (rate % 4'000 != 0 && rate % 11'025 != 0))
            continue;
        layout.sampleRate = rate;
        ComponentView& view = layout.components[i];
        view.guess = View::Hidden;
        view.view = view.isChosen ? view.view : view.guess;
    }
}

/// The first stage, from this one up, that has an image and rows that could be boxes.
int firstStageWithBoxes(const Report& report, int stage) {
    for (int earlier = stage; report.typeOf(earlier); earlier = report.inputOf(earlier)) {
        const DatasetSpec& type = *report.typeOf(earlier);
        const auto isImage = [&](const TensorSpec& one) {
            return isReal(one.dtype) && one.rank() == type.batchAxes + 3;
        };
        const auto isRows = [](const TensorSpec& one) {
            return one.rank() > 0 && one.shape.axes.back().size >= 4 && one.shape.axes.back().size <= 6;
        };
        if (std::ranges::any_of(type.element.components, isImage) &&
            std::ranges::any_of(type.element.components, isRows))
            stage = earlier;
    }
    return stage;
}

std::pair<ViewLayout, std::optional<BoxGuess>> ownLayoutOf(const Report& report, int stage, const Settings& views,
                                                           const Cancel& cancel) {
    const Plan& plan = planOf(report);
    const DatasetType& traced = *plan.typeOf(stage);
    ViewLayout layout{.type = *report.typeOf(stage)};
    DatasetSpec& type = layout.type;
    findSequences(type, traced);
    std::vector<Element> elements;
    RunEvidence evidence;
    if (!typesSayEnough(type, traced))
        evidence = firstElements(plan, stage, type, cancel, elements);
    Environment environment = plan.environment();
    environment.cancel = cancel;
    std::vector<Specimen> specimens = specimensOf(type, traced, elements, environment);
    for (Specimen& one : specimens)
        one.hasFrequenciesFirst = one.hasFrequenciesFirst || plan.recorded();
    if (!elements.empty())
        askFacts(plan, stage, std::move(evidence), cancel, specimens);
    const std::vector<View> guesses = guessViews(specimens, type);
    const std::vector<std::string> names = type.element.displayNames();
    for (std::size_t i = 0; i < specimens.size(); ++i)
        layout.components.push_back(
            componentViewOf(specimens[i], names[i], choiceKeyOf(report, stage, i), guesses[i], views));

    layout.kind = kindOf(layout);
    const std::vector<int> images = layout.shownAs(View::Image);
    type.image = images.empty() ? -1 : images.front();
    if (layout.kind == ViewLayout::Kind::Audio)
        findSampleRate(layout, specimens);
    layOutLabel(layout, specimens);
    const std::optional<BoxGuess> boxes = layOutPictures(layout, specimens);
    layOutSeries(layout, specimens);
    const bool isPadded = !plan.recorded() && std::ranges::any_of(plan.ancestry(stage), [&](int number) {
        const Op* op = plan.stage(number).op;
        return op && op->semantics.is({OpKind::PaddedBatch, OpKind::Bucket});
    });
    for (const int i : layout.shownAs(View::Text))
        layout.components[i].padding = paddingOf(specimens[i], isPadded);
    if (layout.kind == ViewLayout::Kind::Table)
        layOutColumns(layout, specimens);
    return {std::move(layout), boxes};
}

} // namespace

ViewLayout layoutOf(const Report& report, int stage, const Settings& views, const Cancel& cancel) {
    auto [layout, own] = ownLayoutOf(report, stage, views, cancel);
    // Boxes that a flip has left behind surround nothing, and so do not show which axis comes first. They did before.
    const int first = own ? firstStageWithBoxes(report, stage) : stage;
    const std::optional<BoxGuess> earlier =
        first == stage ? std::nullopt : ownLayoutOf(report, first, views, cancel).second;
    if (earlier && earlier->isClear && own->contrast < 0.6 * earlier->contrast &&
        earlier->convention.form == own->convention.form &&
        earlier->convention.inFractions == own->convention.inFractions)
        layout.components[layout.shownAs(View::Boxes)[0]].convention = earlier->convention;
    return layout;
}

Settings chosenViews(const OpenFile& file, const Settings& views) {
    const auto* pipeline = std::get_if<Pipeline>(&file.subject());
    Settings all = pipeline ? pipeline->views : Settings();
    for (const Setting& view : views)
        all.set(view.name, view.code);
    return all;
}

} // namespace viewing

std::vector<int> ViewLayout::shownAs(View view) const {
    std::vector<int> positions;
    for (int i = 0; i < std::ssize(components); ++i)
        if (components[i].view == view)
            positions.push_back(i);
    return positions;
}

bool ViewLayout::isPlainImage() const {
    const auto isDrawn = [](const ComponentView& one) {
        return one.view != View::Hidden && one.view != View::Label && one.view != View::Column;
    };
    return type.image >= 0 && std::ranges::count_if(components, isDrawn) == 1;
}

} // namespace shapescope
