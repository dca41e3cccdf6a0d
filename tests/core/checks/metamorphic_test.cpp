// The scripts of the tables, written in other ways: warnings stay, and correct scripts stay quiet.

#include "core/inspect/inspect.h"
#include "tests/support/fault_files.h"
#include "tests/support/fault_tables.h"
#include "tests/support/rephrasing.h"

#include <QTest>

#include <random>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

struct Verdict {
    /// It has no error, and was followed to its end.
    bool runs = false;
    std::optional<Index> elements;
    std::set<std::string_view> warnings;
};

struct Specimen {
    QString name;
    std::string script;
    Verdict verdict;
};

} // namespace

class MetamorphicTest : public QObject {
    Q_OBJECT

    Verdict verdictOf(const std::string& script) const {
        Report report = checkForRun(Script{"s.py", m_prelude + script, m_folder.folder()});
        if (!stopsBeforeRunning(report))
            report = run(std::move(report), {});
        Verdict verdict{report.count(Severity::Error) + report.count(Severity::Unsupported) == 0, report.elements};
        for (const Diagnostic& diagnostic : report.diagnostics)
            if (diagnostic.severity == Severity::Warning)
                verdict.warnings.insert(diagnostic.code.name);
        return verdict;
    }

    void addSpecimen(const QString& name, const QStringList& lines) {
        const std::string script = lines.join('\n').remove("  # cause").toStdString() + '\n';
        if (const Verdict verdict = verdictOf(script); verdict.runs)
            m_specimens.push_back({name, script, verdict});
    }

private slots:
    void initTestCase() {
        writeFaultFiles(m_folder);
        for (const FaultCase& entry : faultCases()) {
            addSpecimen(entry.name, entry.faulty);
            if (entry.corrected != entry.faulty)
                addSpecimen(entry.name + ", corrected", entry.corrected);
        }
    }

    void keepsTheVerdict_data() {
        QTest::addColumn<std::size_t>("index");
        for (std::size_t index = 0; index < rephrasings().size(); ++index)
            QTest::newRow(std::string(rephrasings()[index].name).c_str()) << index;
    }

    void keepsTheVerdict() {
        QFETCH(std::size_t, index);
        std::mt19937 random(qEnvironmentVariableIntValue("SHAPESCOPE_METAMORPHIC_SEED"));
        int tried = 0;
        int warned = 0;
        int quiet = 0;
        int changed = 0;
        for (const Specimen& specimen : m_specimens) {
            const std::vector<std::string> variants = rephrasings()[index].variantsOf(specimen.script);
            if (variants.empty())
                continue;
            ++tried;
            const std::string& variant = variants[random() % variants.size()];
            const Verdict verdict = verdictOf(variant);
            if (!verdict.runs || verdict.elements != specimen.verdict.elements)
                continue;
            const std::set<std::string_view>& expected = specimen.verdict.warnings;
            ++(expected.empty() ? quiet : warned);
            if (expected.empty() ? verdict.warnings.empty() : std::ranges::includes(verdict.warnings, expected))
                continue;
            ++changed;
            qInfo().noquote() << specimen.name
                              << fmt::format("has [{}] in place of [{}]:\n{}", fmt::join(verdict.warnings, " "),
                                             fmt::join(expected, " "), variant)
                                     .c_str();
        }
        qInfo("%d variants with a warning, %d without, %d that do not run", warned, quiet, tried - warned - quiet);
        QCOMPARE(changed, 0);
        // A rephrasing that breaks its scripts would test nothing.
        QVERIFY(warned >= 5 && quiet >= 5 && 3 * (warned + quiet) >= 2 * tried);
    }

private:
    Scratch m_folder;
    std::string m_prelude = faultPrelude().toStdString();
    std::vector<Specimen> m_specimens;
};

QTEST_GUILESS_MAIN(MetamorphicTest)
#include "metamorphic_test.moc"
