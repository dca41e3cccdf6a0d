#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/graph/function.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/viewing/figures/making.h"
#include "core/pipeline/dataflow/replay.h"
#include "core/trace/numbering.h"

#include <algorithm>

// The words behind ids: those of the vocabulary, and those of each record.

namespace shapescope::viewing {
namespace {

constexpr std::size_t mostLoggedBytes = std::size_t{48} << 20;

/// Nothing if only a function's call can tell it. Throws Fault.
std::optional<Tensor> vocabularyPart(const Symbol& held, const PendingValue& pending, const Environment& environment) {
    if (held)
        return held.constant() ? std::optional(*held.constant()) : std::nullopt;
    const std::shared_ptr<Graph> graph = pending.graph.lock();
    if (!graph)
        return {};
    // The value has its slot in this graph already, so compiling changes nothing that other threads read.
    const Symbol symbol({{}, graph, pending.slot});
    const TracedFunction compiled = graph->compile(std::span(&symbol, 1));
    if (!compiled.captures.empty() || !compiled.function->parameters.empty())
        return {};
    std::vector<Tensor> values;
    Runner(compiled.function, {}).run(values, {&environment});
    return values[0];
}

} // namespace

std::shared_ptr<const Lexicon> lexiconOf(const TensorType& type, const Environment& environment) {
    const Numbering* numbering = type.meaning ? type.meaning->numbering.get() : nullptr;
    if (!numbering)
        return nullptr;
    Lexicon lexicon{.firstUnknown = numbering->firstUnknown,
                    .endUnknown = numbering->endUnknown,
                    .hasMask = numbering->hasMask,
                    .hasCharacters = true};
    try {
        const std::optional<Tensor> words = vocabularyPart(numbering->words, numbering->pendingWords, environment),
                                    numbers =
                                        vocabularyPart(numbering->numbers, numbering->pendingNumbers, environment);
        const bool hasNumbers = numbering->numbers || numbering->pendingNumbers.slot >= 0;
        if (!words || (hasNumbers && (!numbers || numbers->size() != words->size())))
            return nullptr;
        bool hasSpace = false;
        for (Index i = 0; i < words->size(); ++i) {
            hasSpace = hasSpace || words->stringAt(i) == " ";
            lexicon.words.emplace(numbers ? numbers->integerAt(i) : numbering->first + i, words->stringAt(i));
            lexicon.hasCharacters = lexicon.hasCharacters && characterCount(words->stringAt(i)) <= 1;
        }
        // A few short words are no alphabet.
        lexicon.hasCharacters = lexicon.hasCharacters && (hasSpace || words->size() >= 20);
    } catch (const Fault&) { // The run reports why the vocabulary cannot be had.
        return nullptr;
    }
    return std::make_shared<const Lexicon>(std::move(lexicon));
}

std::vector<Tensor> computedFor(const Plan& plan, int stage, const Symbol& value,
                                const std::vector<std::vector<Tensor>>& elements, const Cancel& cancel) {
    FlowValue place;
    place.stage = stage;
    place.inFunction = true;
    const Replay ofPlan{&plan, cancel, {{place.id, value}}};
    const Dataflow::ValueReplay replay = ofPlan(place);
    std::vector<Tensor> values;
    for (const std::vector<Tensor>& element : elements)
        if (std::optional<Tensor> computed = replay ? replay(element) : std::nullopt)
            values.push_back(std::move(*computed));
    return values;
}

WordLog::WordLog(const Report& report, int stage, const ViewLayout& layout, Cancel cancel)
    : m_report(report), m_cancel(std::move(cancel)) {
    const Plan& plan = planOf(report);
    for (const int component : layout.shownAs(View::Text)) {
        if (!layout.components[component].lexicon || layout.type.holdsWindows)
            continue;
        const Numbering& numbering = *plan.typeOf(stage)->element.components[component].meaning->numbering;
        const std::shared_ptr<Graph> graph = numbering.graph.lock();
        for (const int number : graph ? plan.ancestry(stage) : std::vector<int>()) {
            const TracedStage& traced = plan.stage(number);
            if (traced.functions.size() == 1 && traced.functions[0].graph == graph &&
                traced.op->semantics.is(OpKind::Map))
                m_lookups.push_back({component, number, Symbol({{DType::String}, graph, numbering.slot})});
        }
    }
    // An input and its target that are made of one text each lack a word, and neither is cut off.
    const std::vector<Lookup> all = m_lookups;
    std::erase_if(m_lookups, [&](const Lookup& one) {
        return std::ranges::count_if(all, [&](const Lookup& other) {
                   return other.stage == one.stage && other.words.data().slot == one.words.data().slot;
               }) > 1;
    });
}

void WordLog::note(int stage, std::span<const Element> elements) {
    for (const Lookup& lookup : m_lookups) {
        const std::scoped_lock lock(m_mutex);
        if (m_report.inputOf(lookup.stage) != stage || m_bytes > mostLoggedBytes)
            continue;
        std::vector<const Element*> good;
        std::vector<std::vector<Tensor>> inputs;
        for (const Element& element : elements) {
            if (!element.failure) {
                good.push_back(&element);
                inputs.push_back(element.components);
            }
        }
        const DatasetSpec type{.batchAxes = m_report.typeOf(stage)->batchAxes};
        const std::vector<Tensor> all = computedFor(planOf(m_report), lookup.stage, lookup.words, inputs, m_cancel);
        for (std::size_t i = 0; i < all.size(); ++i) {
            const Element element{{all[i]}, good[i]->lineage};
            const Examples examples(type, element);
            for (Index position = 0; position < examples.count(); ++position) {
                const RecordId record = examples.record(position);
                const Tensor words = examples.part(0, position);
                if (record.source < 0 || words.dtype() != DType::String || words.rank() != 1)
                    continue;
                const auto [entry, isNew] = m_words.try_emplace({lookup.component, record.source, record.index});
                for (Index k = 0; isNew && k < words.size(); ++k)
                    if (!words.stringAt(k).empty())
                        entry->second.append(words.stringAt(k)).push_back('\0');
                m_bytes += isNew ? entry->second.size() + 100 : 0;
            }
        }
    }
}

std::optional<Tensor> WordLog::wordsOf(int component, RecordId record) {
    const std::scoped_lock lock(m_mutex);
    const auto found = m_words.find({component, record.source, record.index});
    if (found == m_words.end())
        return {};
    const Bytes all(found->second);
    std::vector<Bytes> words;
    for (const std::string_view word : split(all.view(), '\0'))
        if (!word.empty())
            words.push_back(all.part(word));
    return Tensor::vector(words);
}

} // namespace shapescope::viewing
