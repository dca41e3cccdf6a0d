#pragma once

#include "core/base/cancel.h"
#include "core/base/random.h"
#include "core/tensor/tensor.h"

#include <functional>
#include <string>

namespace shapescope {

/// What tracing and running both need to know of the world. The engine's Run derives from it.
struct Environment {
    /// The folder for relative paths; empty for the working folder.
    std::string base;
    std::uint64_t seed = 0;
    Cancel cancel;
    /// Is told each path that `resolve` gives, on any thread. May be empty.
    std::function<void(const std::string& path)> reading;
    /// Work must end even where TensorFlow's would not: while tracing, and in a run with a record budget.
    bool isBounded = true;

    Environment() = default;
    Environment(const Environment&) = default;
    Environment& operator=(const Environment&) = default;
    virtual ~Environment() = default;

    /// The path to open for one that the user wrote.
    std::string resolve(std::string_view path) const;
    /// The same for a path that is only listed or asked about, and whose contents are not read.
    std::string locate(std::string_view path) const;
    /// For a file that was found without `resolve`.
    void noteReading(const std::string& path) const;
};

/// One evaluation of a function.
struct Execution {
    const Environment* environment = nullptr;
    /// Tells this evaluation from all others for random ops: made of the pass and the element's index.
    std::uint64_t key = 0;

    /// For the `i`th turn of a loop.
    Execution iteration(std::uint64_t i) const { return {environment, mixed(key, i)}; }
};

struct Node;
class Selection;

/// What a kernel sees: its inputs in the order given to Call::emit, and where its outputs go.
class Frame {
public:
    Frame(const Node& node, Tensor* slots, const Execution& execution, const Tensor* destination);

    const Tensor& operator[](int input) const { return m_slots[m_inputs[input]]; }
    int size() const { return static_cast<int>(m_inputs.size()); }
    /// Inputs [from, size()).
    std::vector<Tensor> rest(int from = 0) const;
    /// The input, moved out if nothing reads it later; if it then `isUnique()`, the kernel may overwrite it.
    Tensor take(int input);
    void set(int output, Tensor value) { m_outputs[output] = std::move(value); }
    /// Where a single output would be copied next, for `placed`; often null.
    const Tensor* destination() const { return m_destination; }

    const Execution& execution() const { return m_execution; }
    const Environment& environment() const { return *m_execution.environment; }
    /// This op's stream for this evaluation. Ask once: each call starts it anew.
    Random random() const;

private:
    const Node& m_node;
    std::span<const int> m_inputs;
    Tensor* m_slots;
    Tensor* m_outputs;
    const Execution& m_execution;
    const Tensor* m_destination;
};

/// Kernels run on many threads at once, so they change nothing that they capture. They never capture a Symbol or a
/// Value. They check whatever the shape rule could not know, and throw Error.
using Kernel = std::function<Tensor(Frame&)>;
using MultiKernel = std::function<void(Frame&)>;
/// In place of a kernel, for an op that a Selection can express: it turns the selection of input 0, which it must not
/// read from the frame, into that of its output. It throws before it changes anything.
using Selector = std::function<void(Selection&, Frame&)>;

} // namespace shapescope
