#pragma once

#include "core/base/pipeline.h"

// The stages and functions that Shapescope knows, for palettes, forms and completion.

namespace shapescope {

struct ParameterInfo {
    /// What a form offers for it. An Input is filled from the stage's `inputs`, and a Function is Python too.
    enum class Kind { Expression, Integer, Flag, Text, Path, Choice, Function, Input };

    std::string name;
    Kind kind = Kind::Expression;
    /// Python for what holds if it is not given; empty if it is required.
    std::string fallback;
    std::string help;
    std::vector<std::string> choices;
    /// Of a stage: its form shows it even while it is not given.
    bool isCommon = false;
};

struct StageEntry {
    enum class Role { Source, Check, Other };

    std::string op;    ///< In a pipeline file: "padded_batch".
    std::string title; ///< "Padded batch"
    std::string help;
    Role role = Role::Other;
    /// The common ones first.
    std::vector<ParameterInfo> parameters;
    /// It reads more than one stage, as zip and concatenate do.
    bool joinsLanes = false;
    /// It reads as many as it is given.
    bool takesAnyInputs = false;
    /// With the initial values of its parameters.
    Stage initial;

    /// Null if it has none of that name.
    const ParameterInfo* parameter(std::string_view name) const;
};

const std::vector<StageEntry>& stageCatalogue();
/// Null if there is no such op.
const StageEntry* findStageEntry(std::string_view op);

struct FunctionEntry {
    std::string help;
    /// In Python's order.
    std::vector<ParameterInfo> parameters;
};

/// By a dotted name as it is written: "tf.reshape", "tf.data.Dataset.range".
std::optional<FunctionEntry> findFunctionEntry(std::string_view name);
/// The names that can follow `path` and a dot; a tensor's methods if the library has no such path.
std::vector<std::string> namesAfter(std::string_view path);

/// Every stage, op and diagnostic code, as Markdown.
std::string referenceText();

} // namespace shapescope
