#include "core/stages/keras/keras_sources.h"
#include "core/stages/sources/sources.h"
#include "core/stages/stages.h"

namespace shapescope {

void registerSources(Registry& registry) {
    sources::registerSample(registry);
    sources::registerCifar(registry);
    sources::registerImageFiles(registry);
    sources::registerPictures(registry);
    sources::registerArrays(registry);
    sources::registerTable(registry);
    sources::registerFolders(registry);
    sources::registerListFiles(registry);
    sources::registerRecordFiles(registry);
    sources::registerCsvFiles(registry);
    sources::registerExampleBatches(registry);
    sources::registerGiven(registry);
    sources::registerKerasSources(registry);
}

} // namespace shapescope
