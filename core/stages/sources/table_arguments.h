#pragma once

#include "core/formats/table/schema.h"
#include "core/trace/call.h"

#include <map>

// The arguments of the `table` stage, and what it says about its file.

namespace shapescope::sources {

/// From the value of each argument by its name, which is None if it was not given. Throws Error, blaming it.
TableDialect tableDialect(const std::function<Value(const char* parameter)>& argument);

/// Names the first columns whose numbers become text, or are rounded, by being read as `dtypes` says.
void reportColumns(Call& call, const TableSchema& schema, const std::map<std::string, DType>& dtypes);
/// Names the rows that are left out, and a row of totals that is not. `path` is as the user wrote it.
void reportRows(Call& call, const std::string& path, const TableDialect& dialect, const TableSchema& schema);

} // namespace shapescope::sources
