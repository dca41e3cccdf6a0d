#pragma once

#include "core/formats/csv.h"
#include "core/trace/definer.h"

namespace shapescope::records {

void defineCsv(const Definer& define);
void defineBytes(const Definer& define);
void defineFeatureSpecs(const Definer& define);
void defineExampleParsers(const Definer& define);
void defineExampleMessages(const Definer& define);

/// One default for each column of CSV, as tensors. Where `takesDTypes`, a dtype stands for a required column.
std::vector<Symbol> csvDefaults(Call& call, const std::string& parameter, bool takesDTypes);
/// Throws code::CsvDefaultRank unless default `i` has at most one axis and one item.
void requireCsvDefault(const StaticShape& shape, const std::string& parameter, int i);
/// From the parameters field_delim, use_quote_delim and na_value. Throws if field_delim is not one byte.
CsvDialect csvDialect(const Call& call);

/// One file name or several, which may be pathlib paths.
Symbol fileNames(Call& call, const ParameterRef& parameter);
/// The paths that match any of the patterns, sorted.
Tensor matchingFiles(const Environment& environment, const Tensor& patterns);

} // namespace shapescope::records
