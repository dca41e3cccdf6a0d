// What holds for every pipeline, and what the engine keeps about a run. Values are compared in tests/conformance.
#include "core/stages/sharding.h"
#include "tests/support/recording.h"
#include "tests/support/running.h"

#include <QTemporaryFile>
#include <QTest>

#include <algorithm>
#include <numeric>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

ElementType withoutStatedSizes(ElementType type) {
    for (TensorType& component : type.components)
        for (Dim& dim : component.shape.dims())
            if (dim.origin && dim.origin->step && dim.origin->step->op == "Tensor.set_shape")
                dim = Dim();
    return type;
}

enum class StatedSizes { Checked, Waived };

/// Empty if every element that leaves a stage fits that stage's type, and every pass is as long as its type says.
std::string misfitIn(const Plan& plan, StatedSizes stated = StatedSizes::Checked) {
    std::string problem;
    const auto tap = [&](int stage, std::span<const Element> elements) {
        const ElementType& whole = plan.typeOf(stage)->element;
        const ElementType type = stated == StatedSizes::Waived ? withoutStatedSizes(whole) : whole;
        for (const Element& element : elements)
            if (!element.failure && !std::ranges::equal(type.components, element.components, &TensorType::admits))
                problem = fmt::format("an element of stage {} does not fit {}", stage, type.text());
    };
    const Result result = ran(plan, {.tap = tap, .recordBudget = 2000}, 200);
    const bool dropsNothing =
        std::ranges::all_of(result.observations, [](const auto& entry) { return entry.second.droppedCount == 0; });
    for (const auto& [stage, seen] : result.observations)
        if (const Index expected = plan.typeOf(stage)->cardinality.expected;
            result.failures.empty() && dropsNothing && seen.passLength && expected >= 0 && expected != seen.passLength)
            problem = fmt::format("stage {} gives {} elements, not {}", stage, *seen.passLength, expected);
    return problem;
}

/// `N` stands for a small number.
std::string randomPipeline(std::uint64_t seed) {
    static const std::vector<std::string> sources = {
        "D.range(N * 9)", "D.range(N * 40).map(lambda i: (tf.range(i % 4), i))",
        "D.range(N * 9).map(lambda i: {'a': tf.fill([N, i % 3], i), 'b': tf.ragged.range([i % 3, 1])})",
        "D.from_tensor_slices((tf.zeros([7, N - 1, 2], tf.int64), tf.sparse.from_dense(tf.eye(7))))",
        "D.from_tensor_slices(tf.ragged.constant([[[1], []], [], [[2, 3]], [[4]]]))"};
    static const std::vector<std::string> stages = {
        "batch(N)",
        "batch(N, drop_remainder=True)",
        "padded_batch(N)",
        "ragged_batch(N)",
        "unbatch()",
        "rebatch(N)",
        "take(N * 20)",
        "skip(N)",
        "shard(N + 1, 1)",
        "repeat(N)",
        "shuffle(N * 5)",
        "cache()",
        "enumerate()",
        "ignore_errors()",
        "concatenate(ds.skip(N))",
        "map(lambda *e: (key(e) + tf.random.uniform([], 0, 9, tf.int64), e))",
        "map(lambda *e: (60 // (key(e) % 7), e))",
        "filter(lambda *e: key(e) % N == 0)",
        "take_while(lambda *e: key(e) < N * 30)",
        "scan(tf.zeros([0], tf.int64), lambda s, e: (tf.concat([s[-3:], [key(e)]], 0), (s, e)))",
        "window(N, N, N).flat_map(lambda *w: D.zip(w).batch(N))",
        "interleave(lambda *e: D.from_tensors(e).repeat(key(e) % 3), N, N)",
        "group_by_window(lambda *e: key(e) % 2, lambda k, w: w.batch(N), N)",
        "bucket_by_sequence_length(lambda *e: key(e), [N], [N, N])",
        "apply(lambda d: D.zip(d, d.skip(N)))",
        "apply(lambda d: D.sample_from_datasets([d, d.take(N)]))"};
    Random random(seed);
    std::string code = "key = lambda e: tf.cast(tf.reduce_sum(tf.nest.flatten(e)[0]), tf.int64)\nds = ";
    code += sources[random.below(sources.size())];
    for (auto count = 1 + random.below(4); count > 0; --count)
        code += "\nds = ds." + stages[random.below(stages.size())];
    for (char& letter : code)
        letter = letter == 'N' ? static_cast<char>('1' + random.below(4)) : letter;
    return code;
}

std::vector<Index> recordsOf(const Fault& fault) {
    std::vector<Index> records;
    for (const Witness& witness : fault.witnesses)
        for (const RecordPlace& place : witness.records)
            records.push_back(place.index);
    return records;
}

} // namespace

class StagesTest : public QObject {
    Q_OBJECT

private slots:
    void randomPipelinesFitTheirTypesOnAnyThreads() {
        int runCount = 0;
        for (std::uint64_t seed = 0; seed < 500; ++seed) {
            const std::string code = randomPipeline(seed);
            const Plan plan = planOf(code);
            if (!plan.canRun(plan.output()))
                continue;
            ++runCount;
            const std::string problem = misfitIn(plan);
            QVERIFY2(problem.empty(), (problem + "\n" + code).c_str());
            const Result alone = ran(plan, {.threads = 1, .observes = false});
            QVERIFY2(alone.texts == ran(plan, {.threads = 4}).texts, code.c_str());
            QVERIFY2(alone.texts == ran(plan, {.tap = [](int, auto) {}}).texts, code.c_str());
        }
        QVERIFY2(runCount > 350, qPrintable(QString::number(runCount)));
    }

    void recordedPipelinesFitTheirTypes() {
        int runCount = 0;
        int falseShapeCount = 0;
        QStringList problems;
        for (const QString& path : Recording::committed()) {
            const Recording recording(path);
            for (const RecordedCase& recorded : recording.cases()) {
                if (recorded.tensorflow["outcome"] != "ok")
                    continue;
                const Plan plan(Script{"test.py", recorded.script.toStdString(), recording.folder().folder()}, {});
                if (!plan.canRun(plan.output()))
                    continue;
                ++runCount;
                std::string problem = misfitIn(plan);
                // As in TensorFlow, set_shape is believed. One case shows that, with a size that is false.
                if (!problem.empty()) {
                    problem = misfitIn(plan, StatedSizes::Waived);
                    ++falseShapeCount;
                }
                if (!problem.empty())
                    problems.append(recorded.name + ": " + QString::fromStdString(problem));
            }
        }
        QVERIFY2(problems.isEmpty(), qPrintable(problems.join('\n')));
        QVERIFY(runCount > 50);
        QCOMPARE(falseShapeCount, 1);
    }

    void observesTheRangeOfLongTensors() {
        const auto seenIn = [](const std::string& tensor) {
            return ran(planOf("ds = D.from_tensors(" + tensor + ")")).observations.at(1).components.at(0);
        };
        for (const std::string dtype : {"uint8", "float32"}) {
            const ComponentObservation seen = seenIn("tf.cast(tf.range(3, 204), tf." + dtype + ")");
            QCOMPARE((QList{seen.least, seen.most, seen.sum}), (QList{3.0, 203.0, 20703.0}));
        }
        const ComponentObservation seen = seenIn("tf.sqrt(tf.range(-2.0, 101.0))");
        QCOMPARE(seen.nanCount, 2);
        QCOMPARE((QList{seen.least, seen.most}), (QList{0.0, 10.0}));
    }

    void failuresNameTheirRecords_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<std::vector<Index>>("records");
        const auto row = [](const char* name, const char* code, std::vector<Index> records) {
            QTest::newRow(name) << code << records;
        };
        row("map", "D.range(3000).shuffle(500).map(lambda i: 1 // (i - 2345)).batch(7)", {2345});
        row("clash", "D.range(3000).map(lambda i: tf.range(i // 2003)).batch(8)", {2000, 2003});
        row("too long to pad", "D.range(9).map(tf.range).padded_batch(4, [5])", {6});
        row("unbatched", "D.range(99).batch(10).unbatch().map(lambda i: 1 // (i - 42))", {42});
        row("inner", "D.range(9).flat_map(lambda i: D.range(3).map(lambda j: 1 // (i + j - 10)))", {8});
        row("window", "D.range(9).window(2).flat_map(lambda w: w).map(lambda i: 1 // (i - 5))", {5});
    }

    void failuresNameTheirRecords() {
        QFETCH(QString, code);
        QFETCH(std::vector<Index>, records);
        const Result result = ran(planOf("ds = " + code.toStdString()));
        QVERIFY(!result.failures.empty());
        QCOMPARE(recordsOf(*result.failures[0]), records);
    }

    void ignoreErrorsListsWhatItDrops() {
        const Result result =
            ran(planOf("ds = D.range(5000).map(lambda i: 1 // (i % 1000)).batch(10).ignore_errors()"));
        const StageObservation& seen = result.observations.at(4);
        QCOMPARE(seen.droppedCount, 5);
        QCOMPARE(recordsOf(*seen.dropped[3]), std::vector<Index>{3000});
        // Each failure comes first in its batch, and the rest of that batch is lost with it.
        QCOMPARE(result.observations.at(2).elements, 4950);
    }

    void observationsCountShapesAndValues() {
        const Result result =
            ran(planOf("ds = D.range(1000).map(lambda i: (tf.range(i % 2), i % 4)).padded_batch(300)"));
        const StageObservation& mapped = result.observations.at(2);
        QCOMPARE(mapped.passLength, 1000);
        QCOMPARE(mapped.components[0].shapes.at(Shape{1}), 500);
        QCOMPARE(mapped.components[1].valueCounts.at(3), 250);
        QCOMPARE(result.observations.at(3).components[0].lastShape, (Shape{100, 1}));
    }

    void takeComputesNoMoreThanItNeeds() {
        const Result result = ran(planOf("ds = D.counter().map(lambda i: i + 1).batch(10).take(300)"));
        QCOMPARE(result.observations.at(1).elements, 3000);
    }

    void heldRecordsKeepNoOthersInMemory() {
        QTemporaryFile file;
        QVERIFY(file.open());
        for (int line = 0; line < 3000; ++line)
            file.write(QByteArray::number(10'000 + line) + '\n');
        file.close();
        for (const char* holding : {"shuffle(100)", "cache().repeat(2).skip(3000)"}) {
            const Plan plan =
                planOf(fmt::format("ds = tf.data.TextLineDataset('{}')\n"
                                   "ds = ds.map(lambda line: (line, tf.io.decode_raw(line, tf.uint8))).{}",
                                   file.fileName().toStdString(), holding));
            Run run(plan.environment(), {});
            Index count = 0;
            QVERIFY(run.drain(*plan.dataset(plan.output(), run), {}, [&](const Element& element) {
                const std::string line = std::to_string(10'000 + element.lineage.record.index);
                for (const Bytes& held : {*element.components[0].data<Bytes>(), element.components[1].bytes()})
                    count += held.view() == line && held.owner().size() == line.size();
                return true;
            }));
            QCOMPARE(count, 6000);
        }
    }

    void budgetEndsEndlessPipelines() {
        for (const char* source : {"D.counter()", "D.range(5).cache().repeat()", "D.range(2).flat_map(D.counter)"}) {
            const Result result =
                ran(planOf(fmt::format("ds = {}.filter(lambda i: i < 0)", source)), {.recordBudget = 900});
            QVERIFY2(result.ended && result.wasCutShort, source);
        }
    }

    void randomnessIsSharedAsInTensorFlow_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<bool>("agree");
        QTest::newRow("one seed") << "a = r.shuffle(50, 1); b = r.shuffle(50, 1)" << true;
        QTest::newRow("no seed") << "a = r.shuffle(50); b = r.shuffle(50)" << false;
        QTest::newRow("two passes") << "a = b = r.shuffle(50, 1)" << false;
        QTest::newRow("not reshuffled") << "a = b = r.shuffle(50, reshuffle_each_iteration=False)" << true;
        QTest::newRow("cached") << "c = r.shuffle(50).cache().repeat(3); a = c.skip(50); b = c.skip(100)" << true;
    }

    void randomnessIsSharedAsInTensorFlow() {
        QFETCH(QString, code);
        QFETCH(bool, agree);
        const Plan plan = planOf("r = D.range(50)\n" + code.toStdString() + "\nds = D.zip(a, b).filter(tf.not_equal)");
        QCOMPARE(ran(plan).texts.empty(), agree);
    }

    void resamplingReachesItsTarget() {
        const Result result =
            ran(planOf("ds = D.range(10).repeat().rejection_resample(lambda i: i // 9, [0.5, 0.5])"), {}, 4000);
        QVERIFY(std::abs(result.observations.at(3).components[0].valueCounts.at(1) - 2000) < 200);
    }

    void shardsAreTheWhole_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QList<int>>("cuts");
        const auto row = [](const char* name, const char* code, const QList<int>& cuts) {
            QTest::newRow(name) << code << cuts;
        };
        row("elementwise", "r.shuffle(9).filter(lambda i: i % 5 > 0).batch(4).unbatch().repeat(2)", {1});
        row("zip", "D.zip(r.map(lambda i: -i), D.range(5, 70))", {1, 3});
        row("captured", "r.flat_map(lambda i: r.shuffle(50).take(2).map(lambda j: i * 100 + j))", {2});
        row("listed", "D.from_tensor_slices([r, D.range(60, 70), D.range(80, 85)]).flat_map(lambda d: d)", {5});
        row("take", "r.take(9).map(lambda i: i * 2)", {2});
        row("enumerate", "r.cache().enumerate()", {3});
        row("remainder", "r.batch(4, drop_remainder=True)", {2});
        row("zip after shuffle", "D.zip(r.shuffle(9), D.range(50))", {2, 3});
        row("fork", "r.take(7).concatenate(r)", {3});
        row("random map", "r.map(noisy).batch(4).unbatch().repeat(2)", {1});
        row("random filter", "r.filter(lambda i: noisy(i) % 2 == 0)", {1});
        row("random after shuffle", "r.shuffle(50).map(noisy)", {2});
        row("random after filter", "r.map(noisy).filter(lambda i: i % 3 > 0).map(noisy)", {3});
        row("random past failures", "r.map(lambda i: 60 // (i % 5)).skip(0).map(noisy).ignore_errors()", {3});
        row("inner shuffle", "r.flat_map(lambda i: D.range(i + 1).shuffle(50).take(1))", {2});
        row("inner draw", "r.interleave(lambda i: D.from_tensors(i).map(noisy), 3)", {2});
        row("per batch", "r.batch(4).map(lambda b: b - tf.reduce_min(b)).unbatch()", {2});
        row("batch filter", "r.batch(4).filter(lambda b: b[0] % 8 == 0)", {2});
        row("failed batch", "r.map(lambda i: 60 // (i % 7)).batch(3).ignore_errors().unbatch()", {3});
        row("padded to the longest", "r.map(tf.range).padded_batch(4).unbatch()", {3});
        row("padded to a size", "r.map(tf.range).padded_batch(4, [50]).unbatch()", {1});
    }

    void shardsAreTheWhole() {
        QFETCH(QString, code);
        const Plan plan = planOf("noisy = lambda i: i * 1000 + tf.random.uniform([], 0, 1000, tf.int64)\n"
                                 "r = D.range(50)\nds = " +
                                 code.toStdString());
        std::vector<int> cuts = shardCuts(plan.trace(), plan.output());
        std::ranges::sort(cuts);
        QTEST(QList<int>(cuts.begin(), cuts.end()), "cuts");
        std::vector<std::string> parts;
        for (Index index = 0; index < 3; ++index) {
            const Result part = ran(plan, {.shard = {index, 3}, .cuts = cuts});
            QVERIFY(!part.texts.empty());
            parts.insert(parts.end(), part.texts.begin(), part.texts.end());
        }
        std::vector<std::string> whole = ran(plan).texts;
        std::ranges::sort(parts);
        std::ranges::sort(whole);
        QVERIFY(parts == whole);
    }

    void generatorGivesItsDeclaredType() {
        const Plan plan =
            planOf("ds = D.from_generator(lambda: [], (tf.int32, tf.string), ([None, 2], [])).padded_batch(4)");
        QCOMPARE(plan.typeOf(2)->element.text(), "(int32 [?, ?, 2], string [?])");
    }

    void version1IteratorHasStaticShapes() {
        const Plan plan = planOf("x = tf.compat.v1.data.make_one_shot_iterator(D.range(9).batch(2)).get_next()");
        QCOMPARE(plan.interpreter().global("x")->symbol().type().text(), "int64 [?]");
    }
};

QTEST_GUILESS_MAIN(StagesTest)
#include "stages_test.moc"
