#pragma once

#include "core/trace/registry.h"
#include "core/types/element_type.h"

namespace shapescope::sources {

void registerCifar(Registry& registry);
void registerGiven(Registry& registry);
void registerSample(Registry& registry);
void registerRecordFiles(Registry& registry);
void registerCsvFiles(Registry& registry);
void registerListFiles(Registry& registry);
void registerFolders(Registry& registry);

/// `type`, known to be a picture named "image".
TensorType asImage(TensorType type);
/// `type`, known to be a label named "label". There may be no names.
TensorType asLabel(TensorType type, std::vector<std::string> classNames);
/// (image uint8 [32, 32, 3], label int64 [])
ElementType cifarElement(std::vector<std::string> classNames);

/// The text of a parameter that must be one of `choices`.
std::string choiceOf(const Call& call, std::string_view parameter, const std::vector<std::string>& choices);

} // namespace shapescope::sources
