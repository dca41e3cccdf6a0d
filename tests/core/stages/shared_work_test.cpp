// Work that is spread over the threads gives what one thread gives, step by step: the stretches of a CSV file, and the
// parts of a large batch.
#include "tests/support/running.h"
#include "tests/support/scratch.h"

#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

/// A CSV file, and what each of its rows is to give: its values, or the line on which it fails.
struct Table {
    std::string text;
    std::vector<std::string> outcomes;
};

Table randomTable(Random& random, std::uint64_t rowsPerFault, std::string_view lineEnd) {
    Table table;
    for (Index row = 0, line = 1; row < 12'000; ++row) {
        const std::uint64_t kind = random.below(20);
        // The second line within these quotes would pass for a row.
        const std::string note = kind == 0   ? "one\n7,two\n"
                                 : kind == 1 ? std::string(random.below(200) == 0 ? 70'000 : 90, 'x')
                                             : "plain";
        const bool fails = random.below(rowsPerFault) == 0;
        table.text += fmt::format("{}{},{}{}", row, fails ? "x" : "", kind == 0 ? '"' + note + '"' : note, lineEnd);
        table.outcomes.push_back(fails ? fmt::format("line {}", line) : fmt::format("{} {} {}", line, row, note));
        line += kind == 0 ? 3 : 1;
    }
    return table;
}

std::vector<std::string> outcomesOf(const Plan& plan, int threads) {
    Run run(plan.environment(), {.threads = threads});
    std::vector<std::string> outcomes;
    run.drain(*plan.dataset(plan.output(), run), {}, [&](Element& element) {
        if (element.failure) {
            outcomes.push_back(fmt::format("line {}", element.failure->witnesses.at(0).records.at(0).index + 1));
            return true;
        }
        const Tensor &numbers = element.components[0], &notes = element.components[1];
        for (Index i = 0; i < numbers.size(); ++i) {
            const Lineage& own = element.lineage.parts ? element.lineage.parts->at(i) : element.lineage;
            outcomes.push_back(fmt::format("{} {} {}", own.record.index + 1, numbers.integerAt(i), notes.stringAt(i)));
        }
        return true;
    });
    return outcomes;
}

/// What the sums of the examples come to, with the failures and what each stage counted.
std::vector<std::string> accountOf(const std::string& code, int threads) {
    const Result result = ran(planOf(code), {.threads = threads});
    std::vector<std::string> lines = result.texts;
    for (const FaultPtr& fault : result.failures)
        for (const Witness& witness : fault->witnesses)
            lines.push_back(witness.records.at(0).text());
    for (const auto& [stage, seen] : result.observations)
        lines.push_back(fmt::format("{}: {}", stage, seen.elements));
    return lines;
}

} // namespace

class SharedWorkTest : public QObject {
    Q_OBJECT

private slots:
    void everyRowOfALongCsvFileComesFromItsLine() {
        const Scratch folder;
        Random random(0);
        for (const std::uint64_t rowsPerFault : {9, 3'000, 1'000'000'000}) {
            for (const char* lineEnd : {"\n", "\r\n", "\r"}) {
                const Table table = randomTable(random, rowsPerFault, lineEnd);
                const std::string code =
                    fmt::format("ds = tf.data.experimental.CsvDataset('{}', [tf.int32, tf.string])",
                                folder.write("a.csv", table.text));
                for (const int threads : {1, 2})
                    QVERIFY(outcomesOf(planOf(code), threads) == table.outcomes);
                const bool mayFail = rowsPerFault <= 3'000;
                QVERIFY(outcomesOf(planOf(code + (mayFail ? ".batch(1)" : ".batch(50)")), 2) == table.outcomes);
            }
        }
    }

    void aLargeBatchEndsAsASmallOneDoes() {
        for (const char* example : {"tf.fill([size], i + tf.random.uniform([], 0, 99, tf.int64))",
                                    "tf.fill([size], i) // (i % 29 - 17)", "tf.fill([size + i // 45], i)"}) {
            for (const char* batch : {"batch(12)", "batch(12, num_parallel_calls=2)", "padded_batch(12)"}) {
                const auto code = [&](int size) {
                    return fmt::format("size = {}\nds = D.range(70).map(lambda i: (i, {})).{}\n"
                                       "ds = ds.map(lambda i, x: (i, x[:, 0], x[:, size - 1]))",
                                       size, example, batch);
                };
                for (const int threads : {1, 2})
                    QVERIFY2(accountOf(code(40'000), threads) == accountOf(code(4), 1), code(4).c_str());
            }
        }
    }
};

QTEST_GUILESS_MAIN(SharedWorkTest)
#include "shared_work_test.moc"
