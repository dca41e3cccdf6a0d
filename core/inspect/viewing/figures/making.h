#pragma once

#include "core/facts/boxes.h"
#include "core/inspect/view_summary.h"
#include "core/pipeline/plan.h"

#include <mutex>
#include <unordered_map>

// What the parts that lay out and make figures share.

namespace shapescope {

struct Lexicon {
    std::unordered_map<Index, std::string> words;
    Index firstUnknown = 0;
    Index endUnknown = 0;
    bool hasMask = false;
    /// Each word is one character, so nothing stands between them.
    bool hasCharacters = false;

    bool isUnknown(Index id) const { return id >= firstUnknown && id < endUnknown && !words.contains(id); }
};

namespace viewing {

constexpr int thumbnailSide = 160;
constexpr Index mostColumns = 64;

/// What is known of one component, for guessing its view.
struct Specimen {
    const TensorSpec* type = nullptr;
    /// In lower case.
    std::string name;
    /// Of one example: the largest that was seen, or else a likely one.
    Shape shape;
    /// Its part of the first few examples.
    std::vector<Tensor> parts;
    Meaning::Role meaning = Meaning::Role::Other;
    std::shared_ptr<const Lexicon> lexicon;
    /// The facts say so.
    bool isMask = false;
    bool isTokens = false;
    /// If it is a spectrogram, its library puts the frequencies first.
    bool hasFrequenciesFirst = false;

    int rank() const { return shape.rank(); }
    bool isNumeric() const { return isReal(type->dtype) || type->dtype == DType::Bool; }
    bool isString() const { return type->dtype == DType::String; }
    /// One of the words, which spaces separate, is in its name.
    bool isCalled(std::string_view words) const;
};

// Laying out

/// From a short run of its own, unless the types say enough. The stage can run.
ViewLayout layoutOf(const Report& report, int stage, const Settings& views, const Cancel& cancel);
std::vector<View> possibleViews(const Specimen& specimen);
/// One for each.
std::vector<View> guessViews(const std::vector<Specimen>& specimens, const DatasetSpec& type);
/// The values of a mask that fill an area, and the share of its pixels that have one of them.
std::pair<std::set<Index>, double> plateausOf(const Tensor& mask);
/// Gives the guess for the first boxes, unless their convention was chosen.
std::optional<BoxGuess> layOutPictures(ViewLayout& layout, const std::vector<Specimen>& specimens);
void layOutSeries(ViewLayout& layout, const std::vector<Specimen>& specimens);
std::optional<Index> paddingOf(const Specimen& ids, bool isPadded);
/// Null if the words cannot be had.
std::shared_ptr<const Lexicon> lexiconOf(const TensorType& type, const Environment& environment);

// Making

/// What a value in a stage's only function is for each of these elements, up to the first that fails. Equal elements
/// get different random numbers.
std::vector<Tensor> computedFor(const Plan& plan, int stage, const Symbol& value,
                                const std::vector<std::vector<Tensor>>& elements, const Cancel& cancel);

/// The words of records as they were looked up, before anything cut them off. Any thread may use it.
class WordLog {
public:
    /// For the texts of that layout, which is that of `stage`.
    WordLog(const Report& report, int stage, const ViewLayout& layout, Cancel cancel);

    bool isEmpty() const { return m_lookups.empty(); }
    /// Call it with what leaves any stage.
    void note(int stage, std::span<const Element> elements);
    /// A vector of strings; nothing if they are not known.
    std::optional<Tensor> wordsOf(int component, RecordId record);

private:
    struct Lookup {
        int component = 0;
        int stage = 0;
        Symbol words;
    };

    const Report& m_report;
    Cancel m_cancel;
    std::vector<Lookup> m_lookups;
    std::mutex m_mutex;
    /// Each ends in a null byte.
    std::map<std::tuple<int, int, Index>, std::string> m_words;
    std::size_t m_bytes = 0;
};

Figure figureOf(const ViewLayout& layout, const Examples& examples, Index position, int longestSide, WordLog* words);
void addPictures(Figure& figure, const ViewLayout& layout, const Examples& examples, Index position, int longestSide);
void addMask(figure::Picture& picture, const Tensor& mask, const ComponentView& view, int longestSide);
void addPassage(Figure& figure, const ComponentView& view, const Tensor& text, const std::optional<Tensor>& words);
void addWindow(Figure& figure, const ViewLayout& layout, const Tensor& series, bool isTimeLast, const Tensor& target);
void addSound(Figure& figure, const ComponentView& view, const Tensor& sound, int longestSide);
/// Valid UTF-8 of about that many bytes at most, on one line.
std::string printable(std::string_view bytes, std::size_t limit);
/// In memory of its own, for a view would keep its whole batch or file.
Tensor detached(const Tensor& tensor);
ViewSummary summaryOf(const Preview& preview);
/// Those of the file's pipeline, and `views` over them.
Settings chosenViews(const OpenFile& file, const Settings& views);

} // namespace viewing
} // namespace shapescope
