#include "core/base/text.h"
#include "core/inspect/auditing/edits.h"
#include "core/syntax/lexer.h"

#include <algorithm>
#include <cmath>

namespace shapescope {
namespace auditing {
namespace {

/// The first that the file reads, which is the training data if there is any.
std::size_t referenceSplit(const Audit& audit) {
    const auto found = std::ranges::find(audit.splits, true, &AuditedSplit::isInFile);
    return found != audit.splits.end() ? found - audit.splits.begin() : 0;
}

/// The image; without one, every feature that is a measure. Whole numbers in a sequence are ids.
std::vector<const ComponentStatistics*> featuresOf(const Audit& audit) {
    std::vector<const ComponentStatistics*> features;
    if (audit.splits.empty())
        return features;
    const std::size_t reference = referenceSplit(audit);
    const AuditedSplit& split = audit.splits[reference];
    const ElementSpec& element = audit.trail->targets[reference].type().element;
    const bool hasImage = std::ranges::any_of(split.components, &ComponentStatistics::isImage);
    const bool isPair = element.structure.kind == Structure::Kind::Tuple && element.structure.items.size() > 1 &&
                        element.structure.keys.empty();
    for (int i = 0; i < std::ssize(split.components); ++i) {
        const ComponentStatistics& component = split.components[i];
        const bool isInput = !component.isLabel && (!isPair || i < element.structure.items[0].leafCount());
        const bool isMeasure = isFloating(component.dtype) || component.dtype == DType::UInt8 ||
                               (isInteger(component.dtype) && component.shape == "[]");
        if ((hasImage ? component.isImage : isInput && isMeasure) && element.components[i].isDense() &&
            std::ranges::any_of(component.columns, &ColumnStatistics::count))
            features.push_back(&component);
    }
    return features;
}

/// A column that never changes is only centred.
std::string figuresCode(const ComponentStatistics& component, bool areMeans, int axis) {
    std::vector<std::string> figures;
    for (const ColumnStatistics& column : component.columns) {
        const double spread = column.deviation > 0 ? column.deviation : 1;
        const double value = !areMeans ? spread : column.count > 0 ? column.mean : 0;
        const int digits = 6 + static_cast<int>(std::log10(std::max(1.0, std::abs(value) / spread)));
        std::string text = fmt::format("{:.{}g}", value, std::min(digits, 17));
        text += text.find_first_of(".e") == std::string::npos ? ".0" : "";
        figures.push_back(axis == -3 ? "[[" + text + "]]" : text);
    }
    return figures.size() == 1 && axis != -3 ? figures[0] : "[" + joined(figures) + "]";
}

class NormalisingWriter {
public:
    NormalisingWriter(const std::vector<const ComponentStatistics*>& features, const AuditedSplit& split)
        : m_features(features), m_split(split) {}

    /// Empty unless the split has some of the features.
    std::string function(const ElementSpec& element) {
        const ElementCode code = ElementCode::of(element);
        const std::string body = code.rebuilt([&](int leaf, const std::string& value) { return scaled(leaf, value); });
        return m_hasChanged ? fmt::format("lambda {}: {}", joined(code.parameters), body) : "";
    }

private:
    std::string scaled(int leaf, std::string value) {
        const ComponentStatistics& own = m_split.components[leaf];
        const auto found = std::ranges::find_if(m_features, [&](const ComponentStatistics* feature) {
            return (feature->path == own.path || feature->name == own.name) && !own.isLabel &&
                   feature->columns.size() == own.columns.size();
        });
        if (found == m_features.end())
            return value;
        m_hasChanged = true;
        if (own.dtype != DType::Float32 && own.dtype != DType::Float64)
            value = fmt::format("tf.cast({}, tf.float32)", value);
        return fmt::format("({} - {}) / {}", value, figuresCode(**found, true, own.axis),
                           figuresCode(**found, false, own.axis));
    }

    const std::vector<const ComponentStatistics*>& m_features;
    const AuditedSplit& m_split;
    bool m_hasChanged = false;
};

std::string rebuiltNest(const Structure& nest, const std::string& value, const std::vector<std::string>* spread,
                        int& leaf, const ElementCode::Change& change) {
    if (nest.kind == Structure::Kind::Leaf)
        return change(leaf++, value);
    const bool isDict = nest.kind == Structure::Kind::Dict;
    std::vector<std::string> items, changed{"**" + value};
    for (std::size_t i = 0; i < nest.items.size(); ++i) {
        const std::string key = !isDict            ? std::to_string(i)
                                : nest.integerKeys ? nest.keys[i]
                                                   : pythonQuoted(nest.keys[i]);
        const std::string item = spread ? (*spread)[i] : fmt::format("{}[{}]", value, key);
        if (items.emplace_back(rebuiltNest(nest.items[i], item, nullptr, leaf, change)) != item)
            changed.push_back(key + ": " + items.back());
    }
    if (changed.size() == 1 && !spread)
        return value;
    return isDict ? "{" + joined(changed) + "}" : "(" + joined(items) + (items.size() == 1 ? ",)" : ")");
}

} // namespace

ElementCode ElementCode::of(const ElementSpec& element) {
    const Structure& nest = element.structure;
    ElementCode code{.nest = nest, .isSpread = nest.kind == Structure::Kind::Tuple && nest.keys.empty()};
    const std::vector<std::string> names = element.displayNames();
    int leaf = 0;
    for (const Structure& item : code.isSpread ? nest.items : std::vector{nest}) {
        std::string name = item.kind == Structure::Kind::Leaf ? names[leaf] : "features";
        if (!syntax::isIdentifier(name) || name == "tf" || std::ranges::count(code.parameters, name) > 0)
            name =
                code.parameters.size() < 3 ? std::string(1, "xyz"[code.parameters.size()]) : fmt::format("x{}", leaf);
        while (std::ranges::count(code.parameters, name) > 0)
            name += '_';
        code.parameters.push_back(name);
        leaf += item.leafCount();
    }
    return code;
}

std::string ElementCode::rebuilt(const Change& change) const {
    int leaf = 0;
    return rebuiltNest(nest, parameters[0], isSpread ? &parameters : nullptr, leaf, change);
}

} // namespace auditing

bool canNormalise(const Audit& audit) {
    return !auditing::featuresOf(audit).empty();
}

OpenFile withNormalising(const OpenFile& file, const Audit& audit) {
    using namespace auditing;
    const std::vector<const ComponentStatistics*> features = featuresOf(audit);
    if (features.empty())
        throw Error(code::InvalidArgument, "These elements have no feature with numbers to normalise");
    if (file.outline().recorded)
        throw Error(code::Unsupported, "A stage cannot be put into a PyTorch script")
            .helping(fmt::format("Add transforms.Normalize({}, {})", figuresCode(*features[0], true, -1),
                                 figuresCode(*features[0], false, -1)));
    const std::vector<Target>& targets = audit.trail->targets;
    const std::size_t reference = referenceSplit(audit);
    Insertions insertions;
    for (std::size_t i = 0; i < targets.size(); ++i) {
        const bool goesWithIt = targets[i].pool == targets[reference].pool && targets[i].role > SplitRole::Training;
        if (!audit.splits[i].isInFile || (i != reference && !goesWithIt))
            continue;
        const std::string function = NormalisingWriter(features, audit.splits[i]).function(targets[i].type().element);
        if (function.empty())
            throw Error(code::InvalidArgument, "{} has other features than {}, so one stage cannot normalise both",
                        audit.splits[i].name, audit.splits[reference].name);
        insertions[targets[i].stage] = {
            {.op = "map",
             .arguments = {{"map_func", function}},
             .note = "Normalises by the mean and deviation of " + audit.splits[reference].name}};
    }
    try {
        return withInsertions(file, audit, insertions);
    } catch (Error& error) {
        if (error.help.empty())
            error.help = "Apply this to each dataset yourself: " + insertions.begin()->second[0].arguments[0].code;
        throw;
    }
}

} // namespace shapescope
