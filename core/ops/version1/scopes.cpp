#include "core/ops/array/support.h"
#include "core/ops/version1/support.h"
#include "core/trace/needs_opaque.h"

// Variables, and the scopes through which they are shared.

namespace shapescope::version1 {
namespace {

using Reuse = VariableScope::Reuse;

Reuse reuseWithin(Reuse outer, const Value& given) {
    if (given.isNone() || given.equals(false))
        return outer;
    return given.equals(true) ? Reuse::Yes : Reuse::IfThere;
}

Value scopeObject(const VariableScope& scope) {
    const std::string name = scope.prefix.substr(0, scope.prefix.empty() ? 0 : scope.prefix.size() - 1);
    return Fields::make(
        "VariableScope",
        {{"name", name}, {"reuse", scope.reuse == Reuse::IfThere ? Value("auto") : Value(scope.reuse == Reuse::Yes)}});
}

/// The scope of that name, or that scope itself, as it is within the open one.
VariableScope scopeWithin(Call& call, const Value& name, const Value& reuse) {
    GraphState& state = GraphState::of(call);
    VariableScope scope = state.scopes.back();
    if (const auto object = name.typeName() == "VariableScope" ? name.as<Fields>() : nullptr) {
        const Value own = (*object)["name"];
        scope = {own.isText() && !own.text().empty() ? own.text() + "/" : "",
                 reuseWithin(scope.reuse, (*object)["reuse"])};
    } else if (name.isText()) {
        scope.prefix += name.text().empty() ? "" : name.text() + "/";
    } else {
        // TensorFlow numbers it, or its name is not known.
        scope.prefix += fmt::format("{}/", call.tracer().nextRandomIdentity());
        state.hasOtherVariables = true;
    }
    scope.reuse = reuseWithin(scope.reuse, reuse);
    return scope;
}

/// The variable to share, or null to make one.
const Value* sharedVariable(Call& call, const std::string& name, Reuse reuse, const StaticShape& shape,
                            const Suspect& sized) {
    GraphState& state = GraphState::of(call);
    const auto found = state.variables.find(name);
    // Code that is not followed may have changed the graph or the scope.
    const bool isCertain = call.tracer().interpreter().isCertain() && !call.tracer().inFunction();
    if (call.isEager() || found == state.variables.end()) {
        if (!call.isEager() && reuse == Reuse::Yes && isCertain && !state.hasOtherVariables)
            throw Error(code::ModelSetup, "The scope reuses its variables, but none is named {}", name)
                .helping("With reuse=tf.AUTO_REUSE it is made if it is not there");
        return nullptr;
    }
    if (reuse == Reuse::No && !isCertain)
        return nullptr;
    if (reuse == Reuse::No)
        throw Error(code::ModelSetup, "The variable {} exists already", name)
            .helping("Give it another name, or share it with reuse=tf.AUTO_REUSE in its scope");
    if (const StaticShape& own = found->second.symbol().shape(); !own.compatibleWith(shape))
        throw Error(code::ModelSetup, "The variable {} is shared, and has the shape {}, not {}", name, own.text(),
                    shape.text())
            .blaming(sized);
    return &found->second;
}

Value graphVariable(Call& call, const Arguments& arguments) {
    const Value variable = call.use("tf.Variable", arguments);
    GraphState::of(call).addWeight(call, variable.symbol().shape());
    if (!call["trainable"].equals(false))
        GraphState::of(call).trainables.push_back(variable);
    return variable;
}

Value plainVariable(Call& call) {
    if (call["validate_shape"].equals(false))
        throw unsupported("A variable without a fixed shape");
    return graphVariable(call, {{call[0], call.argument(0).span}, {"dtype", call["dtype"]}});
}

Value namedVariable(Call& call) {
    for (const char* parameter : {"shape", "dtype"})
        if (const Value* opaque = call[parameter].findOpaque())
            throw NeedsOpaque(*opaque);
    GraphState& state = GraphState::of(call);
    const VariableScope scope = state.scopes.back();
    const std::string name = call["name"].isText() ? scope.prefix + call.text("name") : "";
    const StaticShape shape = call.shape("shape");
    state.hasOtherVariables |= name.empty();
    if (const Value* shared = name.empty() ? nullptr : sharedVariable(call, name, scope.reuse, shape, valueOf("shape")))
        return *shared;
    const Value& initializer = call["initializer"];
    Value first = initializer;
    if (!initializer.hasSymbol() && !initializer.isNumber() && !initializer.isSequence()) {
        if (!shape.hasRank())
            throw unsupported("A variable without a shape");
        if (!shape.isFull())
            throw Error(code::StaticSizeUnknown, "A variable needs all its sizes, but gets {}", shape.text())
                .blaming(valueOf("shape"));
        first = shaped(call, {}, call.optionalDType("dtype").value_or(DType::Float32), shape);
    }
    const Value variable = graphVariable(call, {first, {"dtype", first.hasSymbol() ? Value() : call["dtype"]}});
    if (!name.empty() && !call.tracer().inFunction())
        state.variables[name] = variable;
    else
        state.hasOtherVariables = true;
    return variable;
}

/// Called with a shape, as TensorFlow calls it.
Value initialValues(Call& call) {
    return shaped(call, {}, call.optionalDType("dtype").value_or(DType::Float32),
                  array::shapeFrom(call, call.indexTensor("shape"), "shape"));
}

} // namespace

bool addLayerWeight(Call& call, const Value& name, const StaticShape& kernel) {
    GraphState& state = GraphState::of(call);
    if (state.isReplaying)
        return false;
    const VariableScope scope = scopeWithin(call, name, settingOf(call, "reuse"));
    const std::string full = scope.prefix + (call.op().name.starts_with("tf.contrib.") ? "weights" : "kernel");
    const bool isShared = name.isText()
                              ? sharedVariable(call, full, scope.reuse, kernel, axisOf("inputs", -1)) != nullptr
                              : scope.reuse == Reuse::Yes;
    state.hasOtherVariables = true;
    if (isShared)
        return false;
    if (name.isText() && !call.tracer().inFunction())
        state.variables[full] = shaped(call, {}, DType::Float32, kernel);
    state.addWeight(call, kernel);
    return true;
}

void defineScopes(const Definer& define) {
    define.as(OpKind::Weight)
        .function(inVersion1("Variable"),
                  "initial_value=None, trainable=None, collections=None, validate_shape=True, caching_device=None, "
                  "name=None, variable_def=None, dtype=None, **kwargs",
                  "A variable of a graph.", plainVariable);
    define.as(OpKind::Weight)
        .tolerant(inVersion1("get_variable get_local_variable"),
                  "name, shape=None, dtype=None, initializer=None, regularizer=None, trainable=None, *args, **kwargs",
                  "A variable of that shape, or the one of that name that its scope shares.", namedVariable);
    define.function(inVersion1("trainable_variables"), "scope=None", "The variables that an optimizer changes.",
                    [](Call& call) {
                        if (GraphState::of(call).hasOtherVariables || call.has("scope"))
                            throw unsupported("Listing the variables of layers or of a scope");
                        return Value::list(GraphState::of(call).trainables);
                    });
    define.tolerant(inVersion1("variable_scope"), "name_or_scope, default_name=None, values=None, reuse=None, **kwargs",
                    "Within this, the names of variables have a prefix.", [](Call& call) {
                        return Fields::make("ScopeChange", {{"name", call[0]}, {"reuse", call["reuse"]}});
                    });
    define.tolerant("ScopeChange.__enter__", "self", "Opens the scope.", [](Call& call) {
        const Fields& change = *call[0].as<Fields>();
        std::vector<VariableScope>& scopes = GraphState::of(call).scopes;
        scopes.push_back(scopeWithin(call, change["name"], change["reuse"]));
        return scopeObject(scopes.back());
    });
    define.tolerant("ScopeChange.__exit__", "self, *exception", "Closes the scope.", [](Call& call) {
        if (std::vector<VariableScope>& scopes = GraphState::of(call).scopes; scopes.size() > 1)
            scopes.pop_back();
        return Value();
    });
    define.function(inVersion1("get_variable_scope"), "", "The open scope.",
                    [](Call& call) { return scopeObject(GraphState::of(call).scopes.back()); });
    define.function("VariableScope.reuse_variables", "self", "From here on, the scope shares its variables.",
                    [](Call& call) {
                        Fields& scope = *call[0].as<Fields>();
                        scope.set("reuse", true);
                        for (VariableScope& open : GraphState::of(call).scopes)
                            if ((*scopeObject(open).as<Fields>())["name"].equals(scope["name"]))
                                open.reuse = Reuse::Yes;
                        return Value();
                    });
    define.constant(inVersion1("AUTO_REUSE"), "A scope shares the variables that exist, and makes the others.",
                    [](Call&) { return "auto"; });
    const std::string kinds = "constant zeros ones random_normal random_uniform truncated_normal glorot_uniform "
                              "glorot_normal variance_scaling orthogonal uniform_unit_scaling";
    std::string names = namesUnder("tf.compat.v1.initializers.", kinds + " he_normal he_uniform") + " " +
                        namesUnder("tf.contrib.layers.", "xavier_initializer xavier_initializer_conv2d "
                                                         "variance_scaling_initializer");
    for (const std::string_view kind : split(kinds, ' '))
        names += fmt::format(" tf.compat.v1.{}_initializer", kind);
    define.tolerant(names, "*args, **kwargs", "Decides the first values of a variable, which are not computed.",
                    [](Call&) { return Fields::make("GraphInitializer", {}); });
    define.as(OpKind::Weight)
        .function("GraphInitializer.__call__", "self, shape, dtype=None, partition_info=None",
                  "A tensor of that shape (shape only).", initialValues);
}

} // namespace shapescope::version1
