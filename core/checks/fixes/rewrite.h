#pragma once

#include "core/checks/fixes/links.h"
#include "core/pipeline/plan.h"

namespace shapescope::checks {

/// Edits to the subject of a plan, said once for both kinds: a pipeline gets other stages and arguments, and a script
/// changes in as few lines as will do. Stages and spans are those of the plan, whatever has been edited already.
/// Comments move with their line or stage, and stay behind when that is removed.
/// An edit that cannot be made throws Error.
class Rewrite {
public:
    explicit Rewrite(const Plan& plan) : m_plan(plan) {}

    void replace(const Span& span, std::string text);
    /// `pattern` has `$` wherever the operand's text goes.
    void wrap(const Step& call, const Operand& operand, std::string_view pattern);
    /// The same for a whole call.
    void wrap(const Step& call, std::string_view pattern);
    /// Of a call or a stage. Empty code removes the argument.
    void setArgument(const Step& call, std::string_view parameter, std::string code);
    /// Makes a stage one of another op, with only the arguments that are named in `kept` or given in `added`.
    void changeStage(int stage, std::string_view op, std::string_view kept, const Settings& added = {});
    /// Of a pipeline: the stage keeps all its arguments.
    void renameStage(int stage, std::string op);

    void insertAfter(int stage, std::string_view op, const Settings& arguments);
    /// Between the stage and the first one that it reads.
    void insertBefore(int stage, std::string_view op, const Settings& arguments);
    void remove(int stage);
    void moveBefore(int stage, int other);
    void moveAfter(int stage, int other);

    Subject result() const;

private:
    bool isPipeline() const { return std::holds_alternative<Pipeline>(m_plan.subject()); }
    void addPatch(Patch patch);
    const syntax::CodeIndex& indexOf(int stage);
    /// Throws unless it is an expression of its own, and for `asLink` the call of a method of its input.
    const syntax::Expression& expressionOf(int stage, bool asLink);
    /// `comments` move to the new link.
    void addLink(int stage, const std::string& link, bool isAfter, const std::vector<Span>& comments = {});
    void moveLink(int stage, int other, bool isAfter);
    std::vector<int>& order();
    void insert(int position, std::string_view op, const Settings& arguments);
    void move(int from, int to);
    /// Where the stage is once the steps so far are done.
    int positionOf(int stage) const;

    const Plan& m_plan;
    std::vector<Patch> m_patches;
    std::map<SourcePtr, std::shared_ptr<const syntax::CodeIndex>> m_indexes;
    /// Of a pipeline: what is done once its texts are patched.
    std::vector<std::function<Pipeline(Pipeline)>> m_steps;
    /// The stages' numbers in their order after those steps, with 0 for a new one. Empty before the first of them.
    std::vector<int> m_order;
};

/// `pattern` with `text` for each `$`, in brackets where it needs them.
std::string filledIn(std::string_view pattern, std::string_view text);
/// A lambda over elements of that type, which puts `patterns[i]` around component i. An empty pattern keeps it.
std::string mappingOf(const ElementType& element, const std::vector<std::string>& patterns);
/// The same for one component.
std::string mappingOf(const ElementType& element, int component, std::string pattern);
/// "tf.float32"
std::string codeOf(DType dtype);
/// "[None, 32, 32]", with `open` for a negative size.
std::string codeOf(std::span<const Index> sizes, std::string_view open = "None");

} // namespace shapescope::checks
