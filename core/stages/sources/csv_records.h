#pragma once

#include "core/stages/sources/csv_layout.h"
#include "core/stages/sources/file_source.h"

namespace shapescope::sources {

Opener csvOpener(CsvLayout layout);

Value makeCsvDataset(Call& call);

} // namespace shapescope::sources
