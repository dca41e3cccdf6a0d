#pragma once

namespace shapescope {

/// How much of a data file is read to learn which features it has.
enum class Inference {
    Whole, ///< Every record, so that none of their features is left out.
    Sample ///< Quick on a file of any size. A note says so if records were passed over.
};

} // namespace shapescope
