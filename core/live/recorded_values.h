#pragma once

#include "core/base/source.h"
#include "core/tensor/tensor.h"

#include <map>
#include <optional>

// The values, steps and objects of a recording. docs/recording.md says what each field means.

namespace shapescope::live {

/// 0 for none.
using Id = std::int64_t;

class Spool;

/// Raw bytes of a recording, which lie in a temporary file and not in memory.
struct Blob {
    std::shared_ptr<const Spool> spool;
    Index offset = 0;
    Index size = 0;

    /// From any thread.
    Bytes read() const;
};

/// The items of an array, or some of them.
struct Sample {
    Blob bytes;
    DType dtype = DType::Float32;
    Shape shape;
    /// The step along each axis; empty if no item was left out.
    std::vector<Index> stride;

    Tensor read() const { return Tensor::over(dtype, shape, bytes.read()); }
};

/// What an array or a number is, apart from its items.
struct ValueType {
    enum class Holder { Tensor, NdArray, Image, Table, Python };

    Holder holder = Holder::Python;
    /// Variant for `object`, and for any that Shapescope does not have.
    DType dtype = DType::Variant;
    /// Empty if it is not known, or has more axes than a Shape.
    std::optional<Shape> shape;
    /// Of an image: "RGB".
    std::string mode;
};

struct RecordedValue : ValueType {
    Id id = 0;
    /// The earlier id of the very same, unchanged object.
    Id same = 0;
    Id step = 0;
    std::string className;
    std::optional<double> least;
    std::optional<double> most;
    std::optional<double> mean;
    bool isPartial = false;
    bool hasNonFinite = false;
    bool isWhole = false;
    bool requiresGradient = false;
    std::vector<Index> distinct;
    /// Bool, int64, float64 or string; a scalar or a vector.
    std::optional<Tensor> constant;
    std::optional<Sample> sample;
};

/// Any Python value.
struct Item {
    enum class Kind { Missing, Value, None, Constant, Items, Object, Text };

    Kind kind = Kind::Missing;
    Id value = 0;
    Id object = 0;
    /// Of a Constant, and of a Value that is a number or a string. As in RecordedValue.
    std::optional<Tensor> constant;
    /// "tuple", "list" or "dict" for Items and for a Constant that is a list; the class of a Text.
    std::string type;
    std::string text;
    /// May be more than it holds.
    Index length = 0;
    std::vector<Item> items;
    std::vector<std::string> keys;
    /// Of a Value among a pass's `kinds`, which has no id.
    std::shared_ptr<const ValueType> described;

    explicit operator bool() const { return kind != Kind::Missing; }
};

struct RecordedArgument : Item {
    std::string name;
    bool isKeyword = false;
    Span at;
    Span made;
};
using RecordedArguments = std::vector<RecordedArgument>;

/// For each generator that was advanced, the digest of its state before.
using Draws = std::map<std::string, std::string>;

struct RecordedStep {
    enum class Kind { Call, Method, Operator, Function, Dataset, Transform, Module, Collate, Hidden };

    Id id = 0;
    /// An earlier step.
    Id parent = 0;
    Kind kind = Kind::Call;
    std::string op;
    Span at;
    Span nameAt;
    Id object = 0;
    RecordedArguments arguments;
    Item result;
    bool hasFailed = false;
    std::vector<Id> changed;
    std::vector<Id> under;
    Draws draws;
    bool isTraining = false;
    bool isWithoutGradients = false;
    double seconds = 0;
};

/// It points into its Recording.
struct RecordedTrace {
    std::vector<const RecordedValue*> values;
    /// In the order in which they began.
    std::vector<const RecordedStep*> steps;
    bool isTruncated = false;
};

struct RecordedObject {
    enum class Role { Dataset, Transform, Module, Loader, Sampler, Function, Optimizer, Other };
    struct Child {
        std::string name;
        Id object = 0;
    };
    struct Parameter {
        std::string name;
        ValueType type;
        bool isTrainable = false;
    };

    Id id = 0;
    std::string className;
    Role role = Role::Other;
    std::vector<std::string> bases;
    Span defined;
    Span at;
    Span nameAt;
    RecordedArguments arguments;
    std::string name;
    std::map<std::string, Item> attributes;
    std::vector<Child> children;
    std::vector<Parameter> parameters;
    std::optional<Index> length;
    bool isIterable = false;
    std::vector<Index> indices;
    std::vector<Index> labels;
    Index labelStride = 1;
    std::vector<std::string> classes;

    /// Null if it has none.
    const Item* attribute(const std::string& key) const;
    /// Its class, or one that it derives from, has that name after its last dot.
    bool isA(std::string_view shortName) const;
};

struct RecordedError {
    struct Frame {
        std::string path;
        int line = 0;
        std::string function;
        /// Nowhere unless it is the person's.
        Span at;
    };

    std::string type;
    std::vector<std::string> bases;
    std::string message;
    Id step = 0;
    /// Outermost first.
    std::vector<Frame> frames;

    /// The innermost frame that is the person's; nowhere if none is.
    Span place() const;
};

/// "Resize" for "torchvision.transforms.Resize".
std::string_view shortNameOf(std::string_view qualified);

} // namespace shapescope::live
