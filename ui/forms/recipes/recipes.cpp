#include "ui/forms/recipes/recipes.h"

#include "core/base/text.h"
#include "core/inspect/python_text.h"
#include "ui/look/text.h"

#include <QRegularExpression>

namespace shapescope::ui {
namespace {

using Needs = Recipe::Needs;
using Kind = Recipe::Option::Kind;

const std::vector<Recipe>& recipes() {
    const auto size = [](const char* side) { return std::vector<Recipe::Option>{{"height", side}, {"width", side}}; };
    static const std::vector<Recipe> all{
        {"filter", "always", Needs::Nothing, "True"},
        {"filter", "$x is", Needs::Label, "tf.equal($x, $1)", {{"class", "0", Kind::Class}}},
        {"filter", "$x is not", Needs::Label, "tf.not_equal($x, $1)", {{"class", "0", Kind::Class}}},
        {"filter",
         "$x is one of two",
         Needs::Label,
         "tf.equal($x, $1) | tf.equal($x, $2)",
         {{"class", "0", Kind::Class}, {"or class", "1", Kind::Class}}},
        {"filter", "$x is below", Needs::Number, "$x < $1", {{"limit", "10"}}},
        {"filter", "$x is at least", Needs::Number, "$x >= $1", {{"limit", "10"}}},
        {"filter",
         "$x is brighter than",
         Needs::Image,
         "tf.reduce_mean(tf.cast($x, tf.float32)) > $1",
         {{"mean value", "128", Kind::Real}}},
        {"filter",
         "$x is darker than",
         Needs::Image,
         "tf.reduce_mean(tf.cast($x, tf.float32)) < $1",
         {{"mean value", "64", Kind::Real}}},
        {"filter", "$x has no NaN or infinity", Needs::Floats, "tf.reduce_all(tf.math.is_finite($x))"},
        {"filter", "$x is no longer than", Needs::Sequence, "tf.shape($x)[0] <= $1", {{"length", "100"}}},
        {"filter", "$x is not empty", Needs::Text, "tf.strings.length($x) > 0"},
        {"filter", "chance picks it", Needs::Nothing, "tf.random.uniform([]) < $1", {{"share", "0.5", Kind::Real}}},

        {"map", "Change nothing", Needs::Nothing, "$x"},
        {"map", "Scale $x to 0-1", Needs::Image, "tf.cast($x, tf.float32) / 255.0"},
        {"map", "Standardise $x", Needs::Image, "tf.image.per_image_standardization($x)"},
        {"map", "Resize $x", Needs::Image, "tf.image.resize($x, [$1, $2])", size("64")},
        {"map", "Pad $x", Needs::Image, "tf.pad($x, [$batch[$1, $1], [$1, $1], [0, 0]])", {{"border", "4"}}},
        {"map", "Crop the centre of $x", Needs::Image, "tf.image.resize_with_crop_or_pad($x, $1, $2)", size("24")},
        {"map", "Crop $x at random", Needs::SingleImage, "tf.image.random_crop($x, [$1, $2, $depth])", size("24")},
        {"map", "Flip $x left to right", Needs::Image, "tf.image.flip_left_right($x)"},
        {"map", "Flip $x upside down", Needs::Image, "tf.image.flip_up_down($x)"},
        {"map", "Flip $x at random", Needs::Image, "tf.image.random_flip_left_right($x)"},
        {"map",
         "Brighten $x at random",
         Needs::Image,
         "tf.image.random_brightness($x, $1)",
         {{"at most by", "0.2", Kind::Real}}},
        {"map", "Turn $x grey", Needs::ColourImage, "tf.image.rgb_to_grayscale($x)"},
        {"map", "One-hot $x", Needs::Label, "tf.one_hot($x, $1)", {{"classes", "10", Kind::ClassCount}}},
        {"map", "Cast $x to float32", Needs::Number, "tf.cast($x, tf.float32)"},
        {"map", "Add a last axis to $x", Needs::Sequence, "tf.expand_dims($x, -1)"},
        {"map", "Split $x into words", Needs::Text, "tf.strings.split($x)"},
        {"map", "Load the image that $x names", Needs::Text,
         "tf.io.decode_image(tf.io.read_file($x), channels=3, expand_animations=False)"}};
    return all;
}

bool fits(Needs needs, const DatasetSpec& input, int component) {
    const TensorSpec& type = input.element.components[component];
    const int rank = type.rank() - input.batchAxes;
    const bool isNumeric = type.isDense() && isReal(type.dtype);
    const bool isImage = isNumeric && rank == 3;
    switch (needs) {
    case Needs::Nothing: return component == 0;
    case Needs::Image: return isImage;
    case Needs::SingleImage: return isImage && input.batchAxes == 0 && type.shape.axes.back().known();
    case Needs::ColourImage: return isImage && type.shape.axes.back().size == 3;
    case Needs::Label: return component == input.label && isInteger(type.dtype);
    case Needs::Number: return isNumeric && rank == 0;
    case Needs::Floats: return isNumeric && !isInteger(type.dtype);
    case Needs::Sequence: return type.isDense() && (rank == 1 || rank == 2);
    case Needs::Text: return type.dtype == DType::String && type.isDense() && rank == 0;
    }
    return false;
}

/// An element as a function's parameters, and the way from them to each component.
class Signature {
public:
    explicit Signature(const ElementSpec& element) : m_structure(element.structure) {
        const std::vector<std::string> names = element.displayNames();
        const std::span<const Structure> items =
            isUnpacked() ? std::span(m_structure.items) : std::span(&m_structure, 1);
        int leaf = 0;
        for (const Structure& item : items) {
            const bool isNamed = item.kind == Structure::Kind::Leaf && isPythonName(names[leaf]);
            QString name = isNamed ? qs(names[leaf]) : item.kind == Structure::Kind::Dict ? "features" : "x";
            if (m_parameters.contains(name))
                name = m_parameters.contains("y") ? name + QString::number(m_parameters.size()) : "y";
            m_parameters << name;
            leaf += item.leafCount();
        }
    }

    QString head() const { return "lambda " + m_parameters.join(", ") + ": "; }

    /// The Python for the element with that component replaced by `body`, in which `$x` is filled in.
    QString mapped(int component, const QString& body) {
        m_component = component;
        m_body = body;
        m_leaf = 0;
        return isUnpacked() ? rebuilt(m_structure, {}) : rebuilt(m_structure, m_parameters.front());
    }

    /// `features['image']`
    QString path(int component) {
        mapped(component, {});
        return m_path;
    }

private:
    bool isUnpacked() const { return m_structure.kind == Structure::Kind::Tuple && m_structure.keys.empty(); }

    /// `name` is empty for the tuple of all parameters.
    QString rebuilt(const Structure& nest, const QString& name) {
        if (m_component < m_leaf || m_component >= m_leaf + nest.leafCount()) {
            m_leaf += nest.leafCount();
            return name;
        }
        if (nest.kind == Structure::Kind::Leaf) {
            ++m_leaf;
            m_path = name;
            return QString(m_body).replace("$x", name);
        }
        const bool isDict = nest.kind == Structure::Kind::Dict;
        QStringList items;
        for (int i = 0; i < std::ssize(nest.items); ++i) {
            const QString key =
                !isDict ? QString::number(i) : qs(nest.integerKeys ? nest.keys[i] : pythonQuoted(nest.keys[i]));
            const QString part = name.isEmpty() ? m_parameters[i] : name + "[" + key + "]";
            const QString item = rebuilt(nest.items[i], part);
            if (!isDict || item != part)
                items << (isDict ? key + ": " + item : item);
        }
        if (isDict)
            return items.isEmpty() ? name : "{**" + name + ", " + items.front() + "}";
        return "(" + items.join(", ") + (items.size() == 1 ? ",)" : ")");
    }

    const Structure& m_structure;
    QStringList m_parameters;
    int m_component = 0;
    int m_leaf = 0;
    QString m_body;
    QString m_path;
};

} // namespace

std::vector<RecipeUse> recipesFor(std::string_view op, const DatasetSpec& input) {
    const std::vector<std::string> names = input.element.displayNames();
    const ClassNames classes = input.classNames();
    constexpr int mostComponents = 24;
    std::vector<RecipeUse> uses;
    for (const Recipe& recipe : recipes()) {
        for (int i = 0; i < std::min<int>(std::ssize(names), mostComponents) && recipe.op == op; ++i) {
            if (!fits(recipe.needs, input, i))
                continue;
            const bool isNamed = !names[i].empty() && !std::isdigit(static_cast<unsigned char>(names[i].front()));
            const QString name = isNamed ? qs(names[i]) : Signature(input.element).path(i);
            RecipeUse use{&recipe, i, QString(recipe.title).replace("$x", name)};
            for (const Recipe::Option& option : recipe.options)
                use.values << (option.kind == Kind::ClassCount && classes ? QString::number(classes->size())
                                                                          : option.initial);
            uses.push_back(std::move(use));
        }
    }
    return uses;
}

std::string codeOf(const RecipeUse& use, const DatasetSpec& input) {
    const ShapeSpec& shape = input.element.components[use.component].shape;
    QString body = use.recipe->body;
    body.replace("$batch", QString("[0, 0], ").repeated(input.batchAxes));
    if (shape.rank() > 0)
        body.replace("$depth", qs(shape.axes.back().text()));
    for (int i = 0; i < use.values.size(); ++i)
        body.replace("$" + QString::number(i + 1), use.values[i]);
    Signature signature(input.element);
    const QString result = use.recipe->op == "map" ? signature.mapped(use.component, body)
                                                   : body.replace("$x", signature.path(use.component));
    return (signature.head() + result).toStdString();
}

std::optional<QStringList> valuesIn(const std::string& code, RecipeUse use, const DatasetSpec& input) {
    for (int i = 0; i < use.values.size(); ++i)
        use.values[i] = QString("OPTION%1").arg(i);
    QString pattern = QRegularExpression::escape(qs(codeOf(use, input)));
    for (int i = 0; i < use.values.size(); ++i) {
        const QString& hole = use.values[i];
        pattern.replace(pattern.indexOf(hole), hole.size(), R"((-?\d+(?:\.\d+)?))");
        pattern.replace(hole, QString("\\g{%1}").arg(i + 1));
    }
    const auto match = QRegularExpression(QRegularExpression::anchoredPattern(pattern)).match(qs(code).trimmed());
    return match.hasMatch() ? std::optional(match.capturedTexts().mid(1)) : std::nullopt;
}

Stage stageOf(const RecipeUse& use, const DatasetSpec& input) {
    return {.op = std::string(use.recipe->op),
            .arguments = {{use.recipe->op == "map" ? "map_func" : "predicate", codeOf(use, input)}}};
}

} // namespace shapescope::ui
