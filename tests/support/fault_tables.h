#pragma once

#include <QStringList>

// The tables of tests/core/checks, whose README.md has their format.

namespace shapescope::testing {

/// A faulty script beside its corrected twin. Both are the lines that follow the prelude.
struct FaultCase {
    QString name;
    QStringList faulty;
    QStringList corrected;
    /// The lines from `=>` on; none if the script is correct.
    QStringList expected;
};

QList<FaultCase> faultCases(const QString& folder = {});
/// The Python that comes before each script.
QString faultPrelude();

} // namespace shapescope::testing
