#pragma once

#include "core/base/error.h"
#include "core/trace/registry.h"
#include "core/types/element_type.h"

namespace shapescope::sources {

void registerCifar(Registry& registry);
void registerGiven(Registry& registry);
void registerSample(Registry& registry);
void registerRecordFiles(Registry& registry);
void registerCsvFiles(Registry& registry);
void registerExampleBatches(Registry& registry);
void registerListFiles(Registry& registry);
void registerFolders(Registry& registry);
void registerImageFiles(Registry& registry);
void registerPictures(Registry& registry);
void registerArrays(Registry& registry);
void registerTable(Registry& registry);

/// `type`, known to be an image.
TensorType asImage(TensorType type, std::string name = "image");
/// `type`, known to be a label. There may be no class names.
TensorType asLabel(TensorType type, std::vector<std::string> classNames, std::string name = "label");
/// (image uint8 [32, 32, 3], label int64 [])
ElementType cifarElement(std::vector<std::string> classNames);

/// The text of a parameter that must be one of `choices`.
std::string choiceOf(const Call& call, std::string_view parameter, const std::vector<std::string>& choices);
/// The texts of a parameter that is one text, a list of them, or None.
std::vector<std::string> textsOf(const Call& call, std::string_view parameter);
/// The position of `name` among the names of the columns or arrays that `noun` calls them.
Index positionOf(const std::vector<std::string>& names, const std::string& name, std::string_view noun,
                 const char* parameter);
/// A note or a warning about the data. Unlike with Call::note, one call may give several that have one code.
void noteOnData(Call& call, Error note);
void warnOfData(Call& call, Error warning);
Error noMatch(const Tensor& patterns);
/// Shuffled, repeated and batched, as the parameters of a `make_*_dataset` say.
Value shuffledBatches(Call& call, Value records, bool shuffles, bool dropsLast);
/// The parameter `path`, as it was written. Throws if it is empty.
std::string chosenPath(const Call& call);

} // namespace shapescope::sources
