#pragma once

#include "core/graph/frame.h"
#include "core/types/op_kind.h"
#include "core/types/tensor_type.h"

namespace shapescope {

class Derivation;
class Graph;
class Function;
using FunctionPtr = std::shared_ptr<const Function>;

/// A tensor, or a dataset, while tracing. Copies are the same Python object: `refine` changes them all.
class Symbol {
public:
    struct Data {
        TensorType type;
        /// The graph whose `slot` holds it; null for an eager tensor, which follows from constants.
        std::shared_ptr<Graph> graph;
        int slot = -1;
        std::optional<Tensor> constant;
        /// The constant is one that TensorFlow's Python code sees, as `tf.get_static_value` does.
        bool isStatic = false;
        /// Of an integer vector or scalar that is no constant: its items as sizes, some of them known.
        std::optional<std::vector<Dim>> sizes;
        /// Outside any function, of what is no `constant`: the op that gives it, and which of its outputs it is.
        std::shared_ptr<const Derivation> derivation;
        int output = 0;
    };

    /// Null, to be assigned later.
    Symbol() = default;
    explicit Symbol(Data data) : m_data(std::make_shared<Data>(std::move(data))) {}
    /// An eager tensor.
    static Symbol of(Tensor value);

    explicit operator bool() const { return m_data != nullptr; }
    /// The same object.
    bool operator==(const Symbol&) const = default;
    const Data& data() const { return *m_data; }

    const TensorType& type() const { return m_data->type; }
    DType dtype() const { return type().dtype; }
    const StaticShape& shape() const { return type().shape; }
    /// -1 if unknown.
    int rank() const { return shape().rank(); }
    TensorKind kind() const { return type().kind; }
    bool isEager() const { return !m_data->graph; }

    /// It follows from constants.
    bool isConstant() const { return m_data->constant || (isEager() && m_data->derivation); }
    /// The value, if it follows from constants. TensorFlow's C++ shape rules see these. A large eager tensor, and what
    /// is made from one, is computed only by this call, which may then throw Fault.
    const Tensor* constant() const;
    /// The same, but null for a value that is yet to be computed.
    const Tensor* computed() const;
    /// The value, if TensorFlow's Python code sees it too.
    const Tensor* staticValue() const { return m_data->isStatic ? constant() : nullptr; }
    /// Read as a shape: a constant's numbers, what `withSizes` gave, or as many unknown sizes as it has items.
    /// Negative numbers become unknown sizes, and a scalar is one size.
    StaticShape asShape() const;

    /// Another object for the same value.
    Symbol withType(TensorType type) const;
    Symbol withSizes(std::vector<Dim> sizes) const;
    /// As `set_shape`: changes this object.
    void refine(TensorType type) const { m_data->type = std::move(type); }

private:
    std::shared_ptr<Data> m_data;
};

enum class Effect {
    Pure,     ///< Computed while tracing if its inputs are constants; dropped if nothing uses it.
    Deferred, ///< Never computed ahead inside a graph, as with files; dropped if nothing uses it.
    Random,   ///< As Deferred, and draws from Frame::random.
    Always    ///< Runs even if nothing uses it, as assertions do.
};

struct Node {
    /// A node has one of these two.
    MultiKernel kernel;
    Selector selector;
    /// What they compute from the inputs. The attributes are those of `step`.
    OpKind kind = OpKind::Other;
    std::vector<int> inputs;
    int firstOutput = 0;
    int outputCount = 0;
    Effect effect = Effect::Pure;
    std::uint64_t randomIdentity = 0;
    StepPtr step;
    /// For each input, the parameter of `step` that it stands for; empty if none.
    std::vector<std::string> inputNames;

    // Set by compiling.

    /// The slots that nothing reads after this node.
    std::vector<int> lastUses;
    /// Which of the function's results its single output is; -1 if none.
    int result = -1;
    /// Selectors that feed only each other pass a selection on, and leave the slots between them empty. This says which
    /// of the function's selections; -1 for a node that stands alone.
    int selection = -1;
    bool opensSelection = true;
    bool closesSelection = true;
};

/// A function as the ops that use it hold it. `captures` become inputs of their node, and are passed after the
/// arguments.
struct TracedFunction {
    FunctionPtr function;
    std::vector<Symbol> captures;
};

/// The nodes of one traced function, in an order in which they can run.
class Graph : public std::enable_shared_from_this<Graph> {
public:
    explicit Graph(std::shared_ptr<Graph> parent = nullptr) : m_parent(std::move(parent)) {}

    const std::shared_ptr<Graph>& parent() const { return m_parent; }
    const std::vector<Node>& nodes() const { return m_nodes; }

    Symbol addParameter(TensorType type);
    /// Fills in the node's slots. Inputs from enclosing graphs are captured.
    std::vector<Symbol> add(Node node, std::span<const Symbol> inputs, std::vector<TensorType> outputs);
    /// The function from the parameters to `results`, without the nodes that they do not need.
    /// It may be called again, for other results.
    TracedFunction compile(std::span<const Symbol> results);

private:
    int slotOf(const Symbol& symbol);

    std::shared_ptr<Graph> m_parent;
    std::vector<Node> m_nodes;
    std::vector<int> m_parameters;
    std::vector<std::pair<Symbol, int>> m_captures;
    std::vector<std::pair<Tensor, int>> m_constants;
    int m_slotCount = 0;
};

} // namespace shapescope
