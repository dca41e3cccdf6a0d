#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/image.h"
#include "core/inspect/catalogue.h"
#include "core/inspect/open_file.h"
#include "core/inspect/stand_in.h"
#include "tests/support/scratch.h"

#include <QTest>

#include <thread>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

OpenFile script(const std::string& code, PlanOptions options = {}) {
    return OpenFile(Script{.text = "import tensorflow as tf\nD = tf.data.Dataset\n" + code + "\n"}, std::move(options));
}

OpenFile pipeline(std::vector<Stage> stages) {
    return OpenFile(Pipeline{.stages = std::move(stages)});
}

Stage mapping(std::string function) {
    return {.op = "map", .arguments = {{"map_func", std::move(function)}}};
}

const Stage drawn{.op = "sample"};
const Stage inFours{.op = "batch", .arguments = {{"batch_size", "4"}}};

/// The values of one pass, an element after the other.
std::string passOf(ElementStream& stream) {
    std::vector<std::string> values;
    while (const std::optional<Element> element = stream.next())
        values.push_back(valuesText(element->components.at(0), 100));
    return joined(values, " ");
}

std::string valuesOf(const OpenFile& file) {
    ElementStream stream = file.iterate();
    return passOf(stream);
}

SourcePlace argument(int stage, std::string name) {
    return {.kind = SourcePlace::Kind::Argument, .stage = stage - 1, .key = std::move(name)};
}

} // namespace

class OpenFileTest : public QObject {
    Q_OBJECT

private slots:
    void reportsPlainData() {
        const OpenFile file = script("ds = D.range(10).map(lambda x: (x, x % 2)).batch(4)");
        const Report& report = file.check();
        QCOMPARE(report.output, 3);
        QCOMPARE(report.stage(3)->variable, "ds");
        QCOMPARE(report.stage(3)->arguments.find("batch_size")->code, "4");
        QCOMPARE(report.pipelines.at(0).name, "ds");
        const DatasetSpec& type = *report.typeOf(3);
        QCOMPARE(type.element.text(), "(int64 [?], int64 [?])");
        QCOMPARE(type.label, 1);
        const UnknownOriginPtr& origin = type.element.components[0].shape.axes.at(0).origin;
        QVERIFY(origin == type.element.components[1].shape.axes.at(0).origin);
        QCOMPARE(origin->stage, 3);
        QVERIFY(!report.stage(4) && !report.typeOf(0) && !report.canRun(4));
    }

    void computesOnceForAllCopiesAndThreads() {
        const OpenFile file = script("ds = D.range(10).batch(4)");
        const Report* elsewhere = nullptr;
        std::thread other([copy = file, &elsewhere] { elsewhere = &copy.check(); });
        const Report* here = &file.check();
        other.join();
        QCOMPARE(here, elsewhere);
        QVERIFY(file.revision() != OpenFile(file.subject()).revision());
    }

    void canBeCancelled() {
        const OpenFile file = script("ds = D.range(10).repeat()");
        const Cancel cancel;
        cancel.request();
        QVERIFY_THROWS_EXCEPTION(Cancelled, file.sample(cancel));
        QVERIFY_THROWS_EXCEPTION(Cancelled, file.iterate({.cancel = cancel}).next());
        QVERIFY(file.iterate().next());
    }

    void takesEditsAndStaysAsItWas() {
        const OpenFile start = script("ds = D.range(6).batch(4)");
        const Stage skip{.op = "skip", .arguments = {{"count", "1"}}};
        const OpenFile file = start.edited(edit::InsertStages{1, {skip}});
        QCOMPARE(valuesOf(file), "[1, 2, 3, 4] [5]");
        QCOMPARE(valuesOf(file.edited(edit::MoveStage{2, 3})), "[4, 5]");
        QCOMPARE(valuesOf(file.edited(edit::RemoveStage{3})), "1 2 3 4 5");
        QCOMPARE(valuesOf(file.edited(edit::EnableStage{2, false})), "[0, 1, 2, 3] [4, 5]");
        QCOMPARE(valuesOf(file.edited(edit::SetOutput{1})), "0 1 2 3 4 5");
        QCOMPARE(valuesOf(file.edited(edit::SetCode{argument(3, "batch_size"), "3"})), "[1, 2, 3] [4, 5]");
        QCOMPARE(file.edited(edit::SetInputs{3, {1}}).inputsOf(3), std::vector{1});
        QCOMPARE(file.edited(edit::SetNote{2, "why"}).stageList().stages[1].note, "why");
        QCOMPARE(file.codeAt(argument(2, "count")), "1");
        QCOMPARE(valuesOf(start), "[0, 1, 2, 3] [4, 5]");
        QVERIFY(start.edited(edit::SetCode{{}, start.codeAt({}) + "ds = ds.take(1)"}).script());
    }

    void refusesAnEditWithNoTarget() {
        const OpenFile file = pipeline({drawn, inFours});
        for (const Edit& edit : std::initializer_list<Edit>{
                 edit::RemoveStage{0}, edit::MoveStage{1, 3}, edit::InsertStages{3, {inFours}}, edit::SetOutput{-1},
                 edit::SetInputs{2, {2}}, edit::SetCode{argument(2, "colour"), "1"}, edit::SetCode{{}, "x = 1"}})
            QVERIFY_THROWS_EXCEPTION(Error, file.edited(edit));
    }

    void takesAnswersAndFixes() {
        const OpenFile asking = script("import config\nds = D.range(4).batch(config.size)");
        QCOMPARE(valuesOf(asking.edited(edit::Answer{asking.outline().questions.at(0).name, "2"})), "[0, 1] [2, 3]");

        const OpenFile broken = script("ds = D.range(4).batch(2)\nds = ds.filter(lambda x: x > 0)");
        Report report = broken.check();
        addFixes(report, {});
        const Diagnostic& error = report.diagnostics.at(0);
        QCOMPARE(error.underlined.text(), "x > 0");
        QCOMPARE(error.cause->place.stage, 2);
        QCOMPARE(valuesOf(broken.edited(edit::Replace{error.fixes.at(0).result})), "[1, 2] [3]");
    }

    void savesInTheFormThatTheNameSays() {
        const Scratch scratch;
        const OpenFile file = script("ds = D.range(3).batch(2)  # pairs");
        file.save(scratch.path("a.py"));
        QCOMPARE(readFile(scratch.path("a.py")), file.script()->text);
        file.save(scratch.path("a.toml"));
        QCOMPARE(valuesOf(OpenFile::read(scratch.path("a.toml"))), "[0, 1] [2]");
    }

    void namesTheDatasetToDownload() {
        const Scratch scratch;
        for (const char* variable : {"HOME", "XDG_CACHE_HOME", "KERAS_HOME"})
            qputenv(variable, scratch.folder().c_str());
        const OpenFile file =
            script("train, _ = tf.keras.datasets.cifar10.load_data()\nds = D.from_tensor_slices(train)");
        QCOMPARE(file.check().diagnostics.at(0).download, "cifar-10");
        QCOMPARE(file.sample().count(Severity::Error), 0);
    }

    void keepsClassNames_data() {
        QTest::addColumn<QString>("function");
        QTest::addColumn<QString>("op");
        QTest::addColumn<bool>("keeps");
        for (const char* op : {"batch", "padded_batch", "ragged_batch"})
            QTest::newRow(op) << "lambda x, y: (x, tf.one_hot(tf.cast(y, tf.int32), 100))" << op << true;
        QTest::newRow("renumbered") << "lambda x, y: (x, y // 2)"
                                    << "batch" << false;
    }

    void keepsClassNames() {
        QFETCH(QString, function);
        QFETCH(QString, op);
        QFETCH(bool, keeps);
        const Stage batch{.op = op.toStdString(), .arguments = inFours.arguments};
        const OpenFile file = pipeline({drawn, mapping(function.toStdString()), batch, {.op = "unbatch"}});
        QVERIFY(file.outline().typeOf(1)->classNames());
        for (const int stage : {2, 3, 4})
            QCOMPARE(file.outline().typeOf(stage)->classNames() != nullptr, keeps);
    }

    void namesTheClassesThatAFilterComparesWith() {
        const Stage filter{.op = "filter", .arguments = {{"predicate", "lambda x, y: (1 == y) | tf.not_equal(y, 2)"}}};
        const OpenFile file = pipeline({drawn, filter});
        const std::vector<std::string>& names = *file.outline().typeOf(1)->classNames();
        QCOMPARE(file.outline().stage(2)->comparedClasses, (std::vector{names.at(1), names.at(2)}));
    }

    void previewsBeforeAndAfter() {
        const Stage few{.op = "take", .arguments = {{"count", "5"}}};
        const OpenFile file = pipeline({drawn, few, mapping("lambda x, y: (1 - tf.cast(x, tf.float32) / 255, y)")});
        const Preview preview = file.preview({.stage = 3, .withBefore = true});
        QVERIFY(preview.isFinished && preview.evidence.complete);
        QCOMPARE(preview.revision, file.revision());
        QCOMPARE(preview.thumbnails.size(), 5U);
        QCOMPARE(preview.remark, "values from 0 to 1 are scaled for display");
        const Thumbnail& last = preview.thumbnails.back();
        QCOMPARE(last.index.element, 4);
        QVERIFY(preview.labelCounts.contains(last.label.value()));
        QCOMPARE(last.after.byteSize(), 32U * 32 * 3);
        for (std::size_t i = 0; i < last.after.byteSize(); ++i)
            QCOMPARE(last.before.pixels[i] + last.after.pixels[i], 255);
    }

    void previewsTheLastStageThatGivesData() {
        const Preview preview = script("ds = D.range(3).map(lambda x: tf.reshape(x, [2])).batch(2)").preview({3});
        QCOMPARE(preview.stage, 1);
        QCOMPARE(preview.requestedStage, 3);
        QCOMPARE(preview.elementCount, 3);
    }

    void batchesWhatCanBeRead() {
        const std::string numbers =
            "ds = D.from_tensor_slices(['1', 'b', 'c', '4', '5', '6']).map(tf.strings.to_number)";
        const OpenFile file = script(numbers + ".batch(3)");
        const Preview preview = file.preview({3});
        QCOMPARE(preview.elementCount, 2);
        QCOMPARE(preview.evidence.failureCount, 2);
        QCOMPARE(valuesText(file.element(3, {2}).element.components.at(0)), "[1.0, 4.0, 5.0]");
        QCOMPARE(file.element(3, {ExampleIndex::firstFailure}).index, 0);
        QCOMPARE(file.scan().diagnostics.at(0).badRecords.size(), 2U);
        // Here the loss of the whole batch is what TensorFlow gives.
        const OpenFile ignoring = script(numbers + ".batch(3).ignore_errors()");
        QCOMPARE(valuesText(ignoring.element(4, {0}).element.components.at(0)), valuesOf(ignoring));
    }

    void warnsOfNaNsInTheData() {
        const std::string rows = "import numpy as np\nx = np.ones([9000, 100], 'float32')\nx[8001, 5] = np.nan\n"
                                 "ds = D.from_tensor_slices(x)";
        const Report report = script(rows + ".batch(8)").sample();
        QCOMPARE(report.count(Severity::Warning), 1);
        QVERIFY(report.diagnostics[0].message.starts_with("The data has 1 NaN"));
        QVERIFY(script(rows + ".map(lambda x: tf.where(tf.math.is_nan(x), 0.0, x))").sample().diagnostics.empty());
    }

    void aFailedStageStandsBetweenDataAndModel() {
        for (const std::string stage : {"batch(4).filter(lambda x, y: y < 5)", "batch(4).take('a')",
                                        "filter(other.is_wanted).batch(4)", "take(other.count).batch(4)"}) {
            const Report report =
                script("import numpy as np, other\n"
                       "ds = D.from_tensor_slices((np.ones([20, 3], 'float32'), np.arange(20)))." +
                       stage +
                       "\nmodel = tf.keras.Sequential([tf.keras.Input([3]), tf.keras.layers.Dense(5, 'softmax')])\n"
                       "model.compile('adam', 'sparse_categorical_crossentropy')\nmodel.fit(ds)")
                    .check();
            QCOMPARE(report.diagnostics.size(), 1U);
            QCOMPARE(report.models.at(0).feeds.size(), 1U);
            QCOMPARE(report.models[0].feeds[0].stage, 3);
        }
    }

    void namesComponentsAsFunctionsDo() {
        const OpenFile file = script("def load(a, b):\n    image, mask = tf.ones([4, 4, 3]), tf.ones([4, 4])\n"
                                     "    return image / 2, mask\n"
                                     "ds = D.from_tensor_slices(([1], [2])).cache().map(load).batch(2)\n"
                                     "ds = ds.map(lambda x, y: (y, x)).map(lambda u, v: (u[0], u[1]))");
        std::vector<std::string> names;
        for (const StageReport& stage : file.outline().stages)
            names.push_back(joined(stage.type->element.displayNames(), " "));
        QCOMPARE(joined(names), "a b, a b, image mask, image mask, y x, 0 1");
        QCOMPARE(joined(file.outline().stages[2].type->element.names()), "0, 1");
    }

    void blamesTheBatchForItsAxis_data() {
        QTest::addColumn<QString>("element");
        QTest::addColumn<QString>("function");
        const auto add = [](const char* element, std::initializer_list<const char*> functions) {
            for (const char* function : functions)
                QTest::newRow(function) << element << function;
        };
        add("'a b'", {"L.TextVectorization(vocabulary=['a'], output_sequence_length=3)",
                      "L.TextVectorization(vocabulary=['a'], output_mode='multi_hot')",
                      "L.TextVectorization(vocabulary=['a'], ngrams=2)",
                      "L.StringLookup(vocabulary=['a'], output_mode='one_hot')",
                      "lambda t: tf.strings.split(t).to_tensor(shape=[None, 4])",
                      "lambda t: tf.strings.unicode_decode(t, 'UTF-8').to_tensor()"});
        add("tf.ones([8, 8, 3])",
            {"lambda x: tf.reshape(x, [tf.shape(x)[0], 192])", "L.Flatten()", "L.RandomFlip()", "L.Resizing(4, 4)",
             "L.RandomCrop(4, 4)", "lambda x: tf.ensure_shape(x, [None, 8, 8, 3])", "lambda x: x[:, 1:]",
             "lambda x: x + tf.random.normal(tf.shape(x))", "tf.image.rgb_to_grayscale"});
    }
    void blamesTheBatchForItsAxis() {
        QFETCH(const QString, element);
        QFETCH(const QString, function);
        const OpenFile file = script(QString("L = tf.keras.layers\nds = D.from_tensors(%1).repeat(9).batch(4).map(%2)")
                                         .arg(element, function)
                                         .toStdString());
        QCOMPARE(file.outline().typeOf(4)->element.components.at(0).shape.axes.at(0).origin->stage, 3);
    }

    void takesAFileOnlyWhereItCanStandIn() {
        const Scratch folder;
        const std::string table = folder.write("rows.csv", "a,b\n1,2\n");
        const auto answer = [&](const std::string& code) {
            const OpenFile file = script("import pandas, settings\n" + code);
            return answerFromFile(file, file.outline().questions.at(0), table);
        };
        QCOMPARE(answer("ds = tf.data.TextLineDataset(settings.rows)"), pythonQuoted(table));
        QCOMPARE(answer("ds = D.from_tensors(settings.rows).map(tf.io.read_file)"), pythonQuoted(table));
        QVERIFY_THROWS_EXCEPTION(Error, answer("ds = D.from_tensor_slices(pandas.read_csv('rows.csv').values)"));
    }

    void offersOnlyDatasetsAndSaysEachThingOnce() {
        const OpenFile file =
            script("def gather(window):\n    return window.batch(2)\n"
                   "def load():\n    return D.range(6).window(2).flat_map(gather).filter(lambda x: x > 1)\n"
                   "train = load()\nval = load()");
        std::vector<std::string> names;
        for (const FoundPipeline& found : file.check().pipelines)
            names.push_back(found.name);
        QCOMPARE(joined(names), "load, train, val");
        QCOMPARE(file.check().diagnostics.size(), 1U);
    }

    void showsImagesOfAnyLayout() {
        Tensor planes = Tensor::zeros(DType::UInt8, {3, 8, 16});
        std::fill_n(planes.mutableData<std::uint8_t>(), 8 * 16, 200);
        const DisplayImage small = displayImage(planes, 4);
        QVERIFY(small.channelsFirst);
        QCOMPARE(small.pixels.shape(), Shape({2, 4, 3}));
        QCOMPARE(valuesText(small.pixels.row(1).row(3)), "[200, 0, 0]");

        const std::string greyWithAlpha = encodePng(Tensor::zeros(DType::UInt8, {5, 6, 2}));
        QCOMPARE(displayImage(Tensor::string(greyWithAlpha)).pixels.shape(), Shape({5, 6, 4}));
        QVERIFY(!displayImage(Tensor::string(greyWithAlpha.substr(0, 20))));
        QVERIFY(!displayImage(Tensor::zeros(DType::Float32, {100})));
    }

    void followsARecord() {
        const OpenFile file = script("ds = D.range(10).filter(lambda x: x != 1).map(lambda x: x * 10).batch(4)");
        const ElementDetail detail = file.element(4, {1, 2});
        QCOMPARE(valuesText(detail.element.components.at(0)), "[50, 60, 70, 80]");
        QCOMPARE(detail.summaries.at(0).sum, 260);
        QCOMPARE(detail.record.value().index, 7);
        const std::vector<Visit> visits = file.follow(*detail.record, 4);
        QCOMPARE(visits.size(), 4U);
        QVERIFY(visits[3].index == (ExampleIndex{1, 2}));
        QCOMPARE(valuesText(visits[3].components.at(0)), "70");

        const std::vector<Visit> dropped = file.follow(file.element(1, {1}).record.value(), 1);
        QCOMPARE(dropped.size(), 2U);
        QVERIFY(dropped[1].outcome == Visit::Outcome::Dropped);
        QVERIFY(file.element(4, {9}).state == ElementDetail::State::PastTheEnd);
    }

    void givesTheValueOfAnExpression() {
        const OpenFile file =
            script("n = 2 + 1\nds = D.range(5).map(lambda x: (x * n) + 1)", {.keepsExpressions = true});
        const auto offsetOf = [&](const char* text) { return static_cast<std::uint32_t>(file.codeAt({}).find(text)); };
        QCOMPARE(file.expressionAt({}, offsetOf("+ 1\n")).value().text, "3");
        QCOMPARE(file.expressionAt({}, offsetOf("* n")).value().type.value().text(), "int64 []");
        QCOMPARE(file.valueAt({}, offsetOf("* n"), 4).value().integerAt(), 12);
    }

    void streamsWhatARunGives() {
        const OpenFile file = script("ds = D.range(300).shuffle(50).map(lambda x: tf.random.uniform([])).batch(7)");
        std::vector<std::string> values;
        const auto keep = [&](const Element& batch, const Run&) {
            values.push_back(valuesText(batch.components[0], 100));
        };
        run(file.check(), {.consume = keep});
        QCOMPARE(valuesOf(file), joined(values, " "));
    }

    void streamsNewEpochsFromOneSeed() {
        const auto epochs = [](std::uint64_t seed) {
            ElementStream stream = script("ds = D.range(20).shuffle(20)", {.seed = seed}).iterate();
            const std::string first = passOf(stream);
            stream.nextPass();
            return std::pair(first, passOf(stream));
        };
        const auto [first, second] = epochs(1);
        QVERIFY(first != second && std::ranges::is_permutation(first, second));
        QVERIFY(epochs(1) == std::pair(first, second));
        QVERIFY(epochs(2).first != first);
    }

    void streamsAShard() {
        ElementStream stream = script("ds = D.range(7)").iterate({.shard = {1, 3}});
        QCOMPARE(passOf(stream), "1 4");
    }

    void throwsAFailureWithItsRecordAndGoesOn() {
        const OpenFile file = script("ds = D.from_tensor_slices(['1', 'x', '3']).map(tf.strings.to_number)");
        ElementStream stream = file.iterate();
        QCOMPARE(stream.recordsOf(stream.next().value()).at(0).index, 0);
        try {
            stream.next();
            QFAIL("The second element has no value");
        } catch (const PipelineError& error) {
            QCOMPARE(error.diagnostic.place.stage, 2);
            QCOMPARE(error.diagnostic.witnesses.at(0).records.at(0).index, 1);
        }
        QCOMPARE(passOf(stream), "3.0");
        const Report scanned = file.scan();
        QCOMPARE(scanned.elements, 2);
        QCOMPARE(scanned.evidence.failureCount, 1);
    }

    void refusesToStreamWhatCannotRun() {
        QVERIFY_THROWS_EXCEPTION(PipelineError, script("ds = D.range(4).batch(2).filter(lambda x: x > 0)").iterate());
        QVERIFY_THROWS_EXCEPTION(PipelineError, script("import cv2\nds = D.range(4).map(cv2.flip)").iterate());
        QVERIFY_THROWS_EXCEPTION(Error, script("x = 1").iterate());
    }

    void describesStagesAndFunctions() {
        const StageEntry& batch = *findStageEntry("batch");
        QVERIFY(batch.parameter("batch_size")->isCommon);
        QCOMPARE(batch.parameter("drop_remainder")->fallback, "False");
        QVERIFY(findStageEntry("zip")->takesAnyInputs && !findStageEntry("concatenate")->takesAnyInputs);
        QCOMPARE(findFunctionEntry("tf.reshape").value().parameters.at(1).name, "shape");
        for (const char* name : {"range", "batch"})
            QCOMPARE(std::ranges::count(namesAfter("tf.data.Dataset"), name), 1);
    }
};

QTEST_GUILESS_MAIN(OpenFileTest)
#include "open_file_test.moc"
