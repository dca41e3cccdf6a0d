#pragma once

#include "tests/support/program.h"

#include <QTest>

// For the tests that open data files and folders as FILE.

#define VERIFY_HOLDS(text, part) QVERIFY2(QString(text).contains(part), qPrintable(text))

namespace shapescope::testing {

/// "3 of x int64 [] = [1]; ...": the count, and each component with the first values of all elements. Else what was
/// said.
QString elementsOf(const Scratch& folder, const QString& file);
/// The same for the tf.data script that the file converts to.
QString elementsAsScript(const Scratch& folder, const QString& file);
/// Each name is followed by a space.
std::string classNamesOf(const std::string& path);

/// What a run gave, with every digit.
struct Reading {
    /// The lines of JSON that it wrote, with single quotes and joined by spaces; empty if it failed.
    QString rows;
    /// The severity, message and help of each diagnostic; or why the file was refused.
    QString said;
};
Reading readingOf(const Scratch& folder, const QString& file);

void shell(const Scratch& folder, const QString& command);
/// A square PNG file.
std::string greyImage(std::int64_t side, std::uint8_t shade);

} // namespace shapescope::testing
