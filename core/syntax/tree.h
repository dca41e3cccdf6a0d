#pragma once

// The tree of a Python text.
//
//   block      = statement*
//   statement  = simple (';' simple)* | if | while | for | try | with | match | decorator* (def | class)
//   expression = lambda | or ['if' or 'else' expression] | NAME ':=' expression
//   or         = the binary operators, loosest first: or, and, not, comparisons, |, ^, &, shifts, + -, * / // % @,
//                signs, **
//   primary    = atom ('.' NAME | '(' arguments ')' | '[' slices ']')*
//
// Assignment targets and `case` patterns are stored as the expressions that they look like. Type hints are read and
// dropped. An expression's span leaves out brackets that only group it.

#include "core/base/source.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace shapescope::syntax {

template <class Kind>
struct TreeNode {
    explicit TreeNode(Kind nodeKind) : kind(nodeKind) {}
    virtual ~TreeNode() = default;

    /// Null unless this node is a T.
    template <class T>
    const T* as() const {
        return kind == T::staticKind ? static_cast<const T*>(this) : nullptr;
    }
    /// For a node whose kind has been checked.
    template <class T>
    const T& to() const {
        return static_cast<const T&>(*this);
    }

    Kind kind;
    Span span;
};

template <auto Kind>
struct NodeOf : TreeNode<decltype(Kind)> {
    static constexpr auto staticKind = Kind;
    NodeOf() : TreeNode<decltype(Kind)>(Kind) {}
};

enum class ExpressionKind {
    Name,
    Constant,
    Number,
    String,
    FormattedString,
    Collection,
    Dictionary,
    Comprehension,
    Attribute,
    Subscript,
    Slice,
    Call,
    Starred,
    Unary,
    Binary,
    Comparison,
    Conditional,
    Lambda,
    NamedExpression,
    Yield,
    Magic
};

enum class StatementKind {
    Expression,
    Assignment,
    AugmentedAssignment,
    Return,
    Raise,
    Assert,
    Delete,
    Jump,
    Declaration,
    Import,
    If,
    While,
    For,
    Try,
    With,
    Match,
    FunctionDefinition,
    ClassDefinition,
    Broken
};

using Expression = TreeNode<ExpressionKind>;
using ExpressionPtr = std::unique_ptr<Expression>;
using Expressions = std::vector<ExpressionPtr>;
using Statement = TreeNode<StatementKind>;
using StatementPtr = std::unique_ptr<Statement>;
using Block = std::vector<StatementPtr>;

enum class UnaryOperator { Minus, Plus, Invert, Not, Await };
enum class BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    MatrixMultiply,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or
};
enum class ComparisonOperator { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, In, NotIn, Is, IsNot };

std::string_view symbolOf(BinaryOperator operation);
std::string_view symbolOf(ComparisonOperator operation);

struct Parameter {
    enum class Kind { PositionalOnly, Ordinary, KeywordOnly, ExtraPositional, ExtraKeywords };

    Kind kind = Kind::Ordinary;
    std::string name;
    Span span;                  ///< Of the name.
    ExpressionPtr defaultValue; ///< Null when it is required.
};

/// What `def` and `lambda` share. A lambda's body is one Return.
struct Function {
    std::string name; ///< "<lambda>" for a lambda.
    Span span;
    std::vector<Parameter> parameters;
    Block body;
    bool isGenerator = false;
    bool isAsync = false;
};

struct Name : NodeOf<ExpressionKind::Name> {
    std::string name;
};

struct Constant : NodeOf<ExpressionKind::Constant> {
    enum class Word { None, True, False, Ellipsis };
    Word word = Word::None;
};

struct Number : NodeOf<ExpressionKind::Number> {
    enum class Form { Integer, Float, Imaginary, HugeInteger };
    Form form = Form::Integer;
    std::int64_t integer = 0;
    double real = 0;
};

/// Adjacent literals are joined.
struct String : NodeOf<ExpressionKind::String> {
    std::string value;
    bool isBytes = false;
};

struct FormattedString : NodeOf<ExpressionKind::FormattedString> {
    /// Literal text, then a field unless `value` is null.
    struct Part {
        std::string text;
        ExpressionPtr value;
        char conversion = 0;  ///< 'r', 's', 'a' or 0.
        ExpressionPtr format; ///< A FormattedString, or null.
    };
    std::vector<Part> parts;
};

struct Collection : NodeOf<ExpressionKind::Collection> {
    enum class Form { Tuple, List, Set };
    Form form = Form::Tuple;
    Expressions items;
};

struct Dictionary : NodeOf<ExpressionKind::Dictionary> {
    struct Entry {
        ExpressionPtr key; ///< Null for `**value`.
        ExpressionPtr value;
    };
    std::vector<Entry> entries;
};

struct Comprehension : NodeOf<ExpressionKind::Comprehension> {
    enum class Form { Generator, List, Set, Dictionary };
    struct Clause {
        ExpressionPtr target;
        ExpressionPtr iterable;
        Expressions conditions;
    };
    Form form = Form::Generator;
    ExpressionPtr key; ///< Null unless it makes a dictionary.
    ExpressionPtr element;
    std::vector<Clause> clauses;
};

struct Attribute : NodeOf<ExpressionKind::Attribute> {
    ExpressionPtr object;
    std::string name;
    Span nameSpan;
};

struct Subscript : NodeOf<ExpressionKind::Subscript> {
    ExpressionPtr object;
    ExpressionPtr index;
};

/// Each part is null when it is left out.
struct Slice : NodeOf<ExpressionKind::Slice> {
    ExpressionPtr start;
    ExpressionPtr stop;
    ExpressionPtr step;
};

struct Argument {
    enum class Kind { Positional, Keyword, ExtraPositional, ExtraKeywords };

    Kind kind = Kind::Positional;
    std::string name; ///< For Keyword.
    ExpressionPtr value;
    Span span; ///< With the name or the stars.
};

struct Call : NodeOf<ExpressionKind::Call> {
    ExpressionPtr function;
    std::vector<Argument> arguments;
};

struct Starred : NodeOf<ExpressionKind::Starred> {
    ExpressionPtr value;
};

struct Unary : NodeOf<ExpressionKind::Unary> {
    UnaryOperator operation = UnaryOperator::Minus;
    ExpressionPtr operand;
};

struct Binary : NodeOf<ExpressionKind::Binary> {
    BinaryOperator operation = BinaryOperator::Add;
    ExpressionPtr left;
    ExpressionPtr right;
};

/// `a < b <= c` has three operands and two operations.
struct Comparison : NodeOf<ExpressionKind::Comparison> {
    Expressions operands;
    std::vector<ComparisonOperator> operations;
};

struct Conditional : NodeOf<ExpressionKind::Conditional> {
    ExpressionPtr condition;
    ExpressionPtr whenTrue;
    ExpressionPtr whenFalse;
};

struct Lambda : NodeOf<ExpressionKind::Lambda> {
    const Expression& body() const;
    Function function;
};

/// `name := value`, and `value as name` in a pattern.
struct NamedExpression : NodeOf<ExpressionKind::NamedExpression> {
    std::string name;
    ExpressionPtr value;
};

struct Yield : NodeOf<ExpressionKind::Yield> {
    ExpressionPtr value; ///< May be null.
    bool isFrom = false;
};

/// A notebook's `!` or `%` command.
struct Magic : NodeOf<ExpressionKind::Magic> {};

/// The old `print x` is stored as the tuple of what it prints.
struct ExpressionStatement : NodeOf<StatementKind::Expression> {
    ExpressionPtr value;
};

struct Assignment : NodeOf<StatementKind::Assignment> {
    Expressions targets;
    ExpressionPtr value; ///< Null for a bare `name: hint`.
    bool isAnnotated = false;
};

struct AugmentedAssignment : NodeOf<StatementKind::AugmentedAssignment> {
    BinaryOperator operation = BinaryOperator::Add;
    ExpressionPtr target;
    ExpressionPtr value;
};

struct Return : NodeOf<StatementKind::Return> {
    ExpressionPtr value; ///< May be null.
};

struct Raise : NodeOf<StatementKind::Raise> {
    ExpressionPtr exception; ///< May be null.
};

struct Assert : NodeOf<StatementKind::Assert> {
    ExpressionPtr condition;
    ExpressionPtr message; ///< May be null.
};

struct Delete : NodeOf<StatementKind::Delete> {
    ExpressionPtr target;
};

struct Jump : NodeOf<StatementKind::Jump> {
    enum class Word { Pass, Break, Continue };
    Word word = Word::Pass;
};

/// `global` or `nonlocal`.
struct Declaration : NodeOf<StatementKind::Declaration> {
    bool isGlobal = false;
    std::vector<std::string> names;
};

struct Import : NodeOf<StatementKind::Import> {
    struct Item {
        /// The variable that the item sets: "a" for `import a.b`.
        std::string boundName() const;

        std::string name;  ///< Dotted, or "*".
        std::string alias; ///< May be empty.
        Span span;
    };
    bool isFrom = false;
    int level = 0;      ///< The dots before the module of a relative import.
    std::string module; ///< What follows `from`, without those dots.
    std::vector<Item> items;
};

/// `elif` is an If alone in `otherwise`.
struct If : NodeOf<StatementKind::If> {
    ExpressionPtr condition;
    Block body;
    Block otherwise;
};

struct While : NodeOf<StatementKind::While> {
    ExpressionPtr condition;
    Block body;
    Block otherwise;
};

struct For : NodeOf<StatementKind::For> {
    ExpressionPtr target;
    ExpressionPtr iterable;
    Block body;
    Block otherwise;
};

struct Try : NodeOf<StatementKind::Try> {
    struct Handler {
        ExpressionPtr type; ///< Null catches everything.
        std::string name;   ///< May be empty.
        Block body;
    };
    Block body;
    std::vector<Handler> handlers;
    Block otherwise;
    Block finally;
};

struct With : NodeOf<StatementKind::With> {
    struct Item {
        ExpressionPtr manager;
        ExpressionPtr target; ///< May be null.
    };
    std::vector<Item> items;
    Block body;
};

struct Match : NodeOf<StatementKind::Match> {
    struct Case {
        ExpressionPtr pattern;
        ExpressionPtr guard; ///< May be null.
        Block body;
    };
    ExpressionPtr subject;
    std::vector<Case> cases;
};

/// Its span starts at its first decorator, as a class's does.
struct FunctionDefinition : NodeOf<StatementKind::FunctionDefinition> {
    Expressions decorators;
    Span nameSpan;
    Function function;
};

struct ClassDefinition : NodeOf<StatementKind::ClassDefinition> {
    Expressions decorators;
    std::string name;
    std::vector<Argument> bases;
    Block body;
};

/// Stands for a statement with a syntax error.
struct Broken : NodeOf<StatementKind::Broken> {
    std::vector<std::string> names; ///< The variables that it seems meant to set.
};

} // namespace shapescope::syntax
