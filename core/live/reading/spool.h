#pragma once

#include "core/base/files.h"
#include "core/live/recorded_values.h"

namespace shapescope::live {

/// A temporary file without a name, which is only appended to.
class Spool {
public:
    /// Throws code::WriteFailed.
    void append(std::string_view bytes);
    Index size() const { return m_size; }
    Bytes read(Index offset, Index size) const;

private:
    FilePtr m_file;
    Index m_size = 0;
};

} // namespace shapescope::live
