#pragma once

#include "tests/support/scratch.h"

#include <QJsonObject>
#include <QStringList>

namespace shapescope::testing {

/// What one call of the `shapescope` program left behind.
struct Outcome {
    /// -1 if it crashed or hung.
    int status = -1;
    QString out;
    QString errors;

    QJsonObject json() const;
};

/// Runs `shapescope` with the scratch folder as its working folder.
Outcome runProgram(const Scratch& folder, const QStringList& arguments);

} // namespace shapescope::testing
