#pragma once

#include "core/base/text.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/version1/graph_state.h"
#include "core/trace/definer.h"

// What the ops of graphs and networks have in common.

namespace shapescope::version1 {

using Kind = Value::Kind;

/// The names under tf.compat.v1.
std::string inVersion1(std::string_view names);
/// A result that has a type, but no values.
Symbol shaped(Call& call, const std::vector<Symbol>& inputs, DType dtype, StaticShape shape);
/// An op without a result. Running it needs the tensors and the ops in `needs`, at any depth.
Value operationOn(const Value& needs = {});
/// The tensors among the leaves of the arguments.
std::vector<Symbol> tensorsAmong(const Call& call);
/// Gives up, unless all the arguments are known but for those on which no shape depends.
void requireKnownShapes(const Call& call);
/// A parameter, or else an entry of `kwargs`; None if it is neither.
Value settingOf(const Call& call, std::string_view name);

/// A number of units, filters or classes, as an axis that this call makes.
Dim sizeArgument(const Call& call, const ParameterRef& parameter);
/// One positive number for each of that many axes, from one for all or one each.
std::vector<Index> windowArgument(const Call& call, const char* parameter, int axes);
/// `need` is completed with ", but gets A and B".
void requireSameShape(std::string_view need, const ParameterRef& first, const Symbol& a, const ParameterRef& second,
                      const Symbol& b);
/// `what` names the two sizes: "{} rows meet {} columns". Negative axes count from the end.
Dim commonSize(const Call& call, std::string_view what, const Suspect& first, const Symbol& a, const Suspect& second,
               const Symbol& b);
/// The constant numbers in `ids` lie from 0 to below `count`.
void requireIdsBelow(const ParameterRef& parameter, const Symbol& ids, const Suspect& limit, const Dim& count);
/// The size of an axis once a window has slid along it.
Dim slidSize(const Dim& size, Index reach, Index stride, bool pads, const Suspect& axis);

/// The variable that a layer of that name has, which it shares where the scope says so. False if it exists already.
bool addLayerWeight(Call& call, const Value& name, const StaticShape& kernel);

void defineGraphs(const Definer& define);
void defineSessions(const Definer& define);
void defineScopes(const Definer& define);
void defineNetworkOps(const Definer& define);
void defineEntropies(const Definer& define);
void defineScores(const Definer& define);
void defineLayerFunctions(const Definer& define);
void defineContribHelpers(const Definer& define);
void defineCells(const Definer& define);
void defineRecurrences(const Definer& define);
void defineTrainingOps(const Definer& define);
void defineQueues(const Definer& define);
void defineTutorialData(const Definer& define);

} // namespace shapescope::version1
