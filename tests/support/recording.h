#pragma once

#include "tests/support/scratch.h"

#include <QJsonObject>
#include <QString>
#include <QStringList>

#include <vector>

namespace shapescope::testing {

/// A script and what TensorFlow did with it.
struct RecordedCase {
    QString name;
    QString script;
    QJsonObject tensorflow;
    /// What the program "gives" or "reports" where it departs from TensorFlow; empty where it must agree.
    QJsonObject differs;
};

/// A file of cases written by tests/conformance/recording.py, with the data files that they read laid out in a folder.
class Recording {
public:
    explicit Recording(const QString& path);

    /// The recordings that are committed.
    static QStringList committed();

    const std::vector<RecordedCase>& cases() const { return m_cases; }
    const Scratch& folder() const { return m_folder; }
    /// How many elements were drawn at most.
    int limit() const { return m_header["limit"].toInt(); }
    /// How many leading elements have their values kept.
    int shown() const { return m_header["shown"].toInt(); }
    /// How many evenly spaced values are kept of one tensor.
    int valuesKept() const { return m_header["values"].toInt(); }

private:
    QJsonObject m_header;
    std::vector<RecordedCase> m_cases;
    Scratch m_folder;
};

} // namespace shapescope::testing
