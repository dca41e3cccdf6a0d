#pragma once

namespace shapescope {

class Registry;

/// The methods of Dataset, and the sources that read no file.
void registerTransformations(Registry& registry);
/// The sources that read files.
void registerSources(Registry& registry);

} // namespace shapescope
