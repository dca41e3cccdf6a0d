#pragma once

namespace shapescope {

class Registry;

/// The methods of Dataset, and its own makers such as `range`.
void registerTransformations(Registry& registry);
/// The sources of core/stages/sources.
void registerSources(Registry& registry);

} // namespace shapescope
