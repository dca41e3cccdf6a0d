#include "core/base/files.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/inspect.h"
#include "core/inspect/report_json.h"
#include "core/inspect/save.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/python_code.h"
#include "core/pipeline/questions.h"
#include "core/pipeline/scripts/notebook.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

using namespace shapescope;

namespace {

QString typeOf(const Report& report) {
    const DatasetSpec* type = report.typeOf(report.output);
    return type ? QString::fromStdString(type->element.text()) : "not known";
}

/// The output's type, the errors and the first elements.
QString outcome(const Subject& subject) {
    const Report report = run(check(subject), {.limit = 20, .show = 20});
    QString text = typeOf(report);
    for (const Diagnostic& diagnostic : report.diagnostics)
        if (diagnostic.severity == Severity::Error || diagnostic.severity == Severity::Unsupported)
            text += " " + QString::fromStdString(std::string(diagnostic.code.name));
    const QJsonDocument json = QJsonDocument::fromJson(QByteArray::fromStdString(reportJson(report)));
    return text + " " + QJsonDocument(json["samples"].toArray()).toJson(QJsonDocument::Compact);
}

Script scriptOf(const QString& text) {
    return {"", text.toStdString()};
}

} // namespace

class ScriptsTest : public QObject {
    Q_OBJECT

private slots:
    void survivesTheRoundTrip_data();
    void survivesTheRoundTrip();
    void keepsOnlyWhatStagesNeed();
    void followsImports();
    void findsPipelinesInFunctions();
    void asksAndIsAnswered_data();
    void asksAndIsAnswered();
    void knowsTypesWithoutSomeArguments();
    void showsShapesOfWholeScripts_data();
    void showsShapesOfWholeScripts();
    void keepsErrorsThatStagesNeed();
    void proposesTheModel();
    void readsNotebooks();
    void exportsOwnSources();
    void keepsTextOutOfCode();
    void splitsForTheService();
};

void ScriptsTest::survivesTheRoundTrip_data() {
    QTest::addColumn<QString>("script");
    QTest::addColumn<bool>("works");
    const QString rows = QString::fromStdString(readFile(SHAPESCOPE_SOURCE_DIR "/tests/core/pipeline/scripts.txt"));
    for (const QString& row : rows.split("\n## ").mid(1))
        QTest::newRow(qPrintable(row.section('\n', 0, 0))) << row.section('\n', 1) << !row.startsWith("faulty");
}

void ScriptsTest::survivesTheRoundTrip() {
    QFETCH(QString, script);
    QFETCH(bool, works);
    const QString expected = outcome(scriptOf(script));
    QVERIFY2(expected.contains("values") == works, qPrintable(expected));
    const Pipeline pipeline = parsePipeline(pipelineText(toPipeline(scriptOf(script)), ""), "");
    QCOMPARE(outcome(pipeline), expected);
    QCOMPARE(outcome(Script{"", pythonCode(pipeline)}), expected);
}

void ScriptsTest::keepsOnlyWhatStagesNeed() {
    const Pipeline pipeline = toPipeline(scriptOf(R"(
import matplotlib.pyplot as plt, models
SIZE = 4
EPOCHS = 10
def build(scale):
    return tf.data.Dataset.range(9).map(lambda x: x * scale).batch(SIZE)
ds = build(3)
model = models.make()
plt.plot(model.fit(ds, epochs=EPOCHS).history)
)"));
    QCOMPARE(pipeline.definitions, "SIZE = 4\n");
    QVERIFY(pipeline.stages[1].bindings == Settings({{"scale", "3"}}));
    QCOMPARE(pythonCode(pipeline), "import tensorflow as tf\n\nSIZE = 4\n\nds = tf.data.Dataset.range(9)\nscale = 3\n"
                                   "ds = ds.map(lambda x: x * scale)\nds = ds.batch(SIZE)\n");
}

void ScriptsTest::followsImports() {
    const testing::Scratch scratch;
    scratch.write("project/inputs/sizes.py", "WIDTH = 3\n");
    scratch.write("project/inputs/loading.py", "import tensorflow as tf\nfrom .sizes import WIDTH\n"
                                               "def widen(x):\n    return tf.fill([WIDTH], x)\n"
                                               "def load(n):\n    return tf.data.Dataset.range(n).map(widen)\n");
    const Subject script =
        openSubject(scratch.write("project/train.py", "from inputs import loading\nds = loading.load(4).batch(2)\n"));
    QCOMPARE(typeOf(check(script)), "int64 [?, 3]");
    const std::string file = scratch.path("pipeline.toml");
    savePipeline(toPipeline(script), file);
    QCOMPARE(outcome(openSubject(file)), outcome(script));
}

void ScriptsTest::findsPipelinesInFunctions() {
    const Script script = scriptOf(R"(
class Loader:
    def __init__(self, size=2):
        self.size = size
    def build(self):
        return tf.data.Dataset.range(6).batch(self.size, drop_remainder=True)
def unrelated():
    return 1
def lines(path, width):
    return tf.data.TextLineDataset(path).batch(width)
)");
    const Report report = check(script);
    QCOMPARE(report.count(Severity::Error), 0);
    QCOMPARE(typeOf(report), "string [?]");
    const std::vector<FoundPipeline> found = report.pipelines;
    QCOMPARE(found.size(), 2u);
    QCOMPARE(found[0].name, "Loader.build");
    QCOMPARE(found[1].line, 9);
    QCOMPARE(typeOf(check(toPipeline(script, {.output = "Loader.build"}))), "int64 [2]");
    QCOMPARE(check(script, {.output = "nothing"}).diagnostics.at(0).help, "Choose from Loader.build, lines");
}

void ScriptsTest::asksAndIsAnswered_data() {
    QTest::addColumn<QString>("script");
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("answer");
    QTest::addColumn<QString>("type");
    const QString range = "ds = tf.data.Dataset.range(4)";
    QTest::newRow("a data frame") << "import pandas as pd\nx = pd.read_csv('a.csv')\nx = x.values[:, 1:]\n"
                                     "ds = tf.data.Dataset.from_tensor_slices((x, [1, 2])).batch(2, True)"
                                  << "x"
                                  << "tf.TensorSpec([2, 5], tf.float32)"
                                  << "(float32 [2, 5], int32 [2])";
    QTest::newRow("a value left out") << "size = ...\n" + range + ".batch(size, True)"
                                      << "size"
                                      << "2"
                                      << "int64 [2]";
    QTest::newRow("a setting") << "import yaml\nconfig = yaml.load('c')\n" + range +
                                      ".map(lambda x: tf.fill([config['n']], x))"
                               << "config['n']"
                               << "3"
                               << "int64 [3]";
    QTest::newRow("a call in a function") << "import other\n" + range + ".map(lambda x: other.encode(x)[:2])"
                                          << "other.encode(x)"
                                          << "tf.TensorSpec([7], tf.int32)"
                                          << "int32 [2]";
    QTest::newRow("a dataset") << "def prepare(ds):\n    return ds.map(lambda x, y: x).batch(3, True)"
                               << "ds"
                               << "(tf.TensorSpec([2], tf.uint8), tf.TensorSpec([], tf.int64))"
                               << "uint8 [3, 2]";
    QTest::newRow("a data file") << "import other\nds = other.load().batch(3)"
                                 << "other.load()"
                                 << "tf.data.TextLineDataset('a.txt')"
                                 << "string [?]";
    QTest::newRow("a parameter that is renamed")
        << "import other\ndef make(x):\n    return tf.data.Dataset.from_tensor_slices(dict(x))\n"
           "train = other.load()\nds = make(train)"
        << "dict(x)"
        << "{'a': tf.TensorSpec([None, 2], tf.int32)}"
        << "{\"a\": int32 [2]}";
    QTest::newRow("a part of a zip") << "import other\n" + range + "\nds = tf.data.Dataset.zip(ds, other.load())"
                                     << "other.load()"
                                     << "tf.TensorSpec([2], tf.uint8)"
                                     << "(int64 [], uint8 [2])";
    QTest::newRow("a py_function") << range + ".map(lambda x: tf.py_function(id, [x], tf.int64))"
                                   << "tf.py_function(id, [x], tf.int64)"
                                   << "tf.TensorSpec([3], tf.int64)"
                                   << "int64 [3]";
    QTest::newRow("a generator")
        << "import other\ndef rows():\n    yield other.one\nds = tf.data.Dataset.from_generator(rows, tf.int64)"
        << "rows"
        << "tf.data.Dataset.range(2)"
        << "int64 []";
    QTest::newRow("a generator's type")
        << "import other\ndef rows():\n    yield other.one\nds = tf.data.Dataset.from_generator(rows, tf.int64)"
        << "rows"
        << "tf.TensorSpec([5], tf.int64)"
        << "int64 [5]";
    QTest::newRow("a condition") << "def build(wide):\n    " + range +
                                        "\n    if wide:\n        ds = ds.batch(2)\n    return ds"
                                 << "wide"
                                 << "False"
                                 << "int64 []";
}

void ScriptsTest::asksAndIsAnswered() {
    QFETCH(QString, script);
    QFETCH(QString, name);
    QFETCH(QString, answer);
    QFETCH(QString, type);
    const Report report = check(scriptOf(script));
    QCOMPARE(report.count(Severity::Error), 0);
    const std::vector<Question> questions = report.questions;
    QCOMPARE(questions.size(), 1u);
    QCOMPARE(questions[0].name, name.toStdString());
    const Report answered = check(parsePipeline(
        pipelineText(toPipeline(planOf(report).subject(), {.overrides = {{questions[0].name, answer.toStdString()}}}),
                     ""),
        ""));
    QCOMPARE(typeOf(answered), type);
    QVERIFY(answered.questions.empty());
    // A type alone gives the code no data, so only TensorFlow's own placeholders keep it.
    if (script.contains("from_generator") || script.contains("py_function"))
        QCOMPARE(typeOf(check(Script{"", pythonCode(std::get<Pipeline>(planOf(answered).subject()))})), type);
}

void ScriptsTest::knowsTypesWithoutSomeArguments() {
    const Report report =
        check(scriptOf("import other\nds = tf.data.TFRecordDataset(other.files())\n"
                       "ds = ds.map(tf.strings.length, num_parallel_calls=other.n).batch(other.size)"));
    QCOMPARE(typeOf(report), "int32 [?]");
    QCOMPARE(report.count(Severity::Error), 0);
    QCOMPARE(report.questions.size(), 3u);
    QVERIFY(!report.stages.back().canRun);
}

void ScriptsTest::showsShapesOfWholeScripts_data() {
    QTest::addColumn<QString>("script");
    QTest::addColumn<QString>("type");
    const QString slices = "\nds = tf.data.Dataset.from_tensor_slices";
    const QString range = "\nds = tf.data.Dataset.range(4)";
    QTest::newRow("a file that the script fetches")
        << "import other\nother.fetch()\nds = tf.data.Dataset.list_files('nowhere/*').batch(2)"
        << "string [?]";
    QTest::newRow("a folder that is not known")
        << "folder = tf.keras.utils.get_file('not downloaded', 'origin')\n"
           "ds = tf.keras.utils.image_dataset_from_directory(folder, image_size=(8, 6))"
        << "(float32 [?, 8, 6, 3], int32 [?])";
    QTest::newRow("a fault beside the pipeline") << "import other\nother.fit()\ntf.zeros(1, 1)" + range << "int64 []";
    QTest::newRow("a loop that computes for long")
        << "x = tf.ones([900, 900])\nfor i in range(100000):\n    x = tf.transpose(x)" + range << "int64 []";
    QTest::newRow("train_test_split")
        << "from sklearn.model_selection import train_test_split\n"
           "x, x_test, y, y_test = train_test_split(np.ones((10, 3)), list(range(10)), test_size=0.25)\n"
           "ds = tf.data.Dataset.from_tensors((x, y_test))"
        << "(float64 [7, 3], int32 [3])";
    QTest::newRow("csv.reader") << "import csv\nrows = list(csv.reader(['a,\"b,c\"\\n', '1,2']))" + slices + "(rows)"
                                << "string [2]";
    QTest::newRow("TensorFlow 1's MNIST") << "from tensorflow.examples.tutorials.mnist import input_data\n"
                                             "mnist = input_data.read_data_sets('data', one_hot=True)" +
                                                 slices + "((mnist.train.images, mnist.train.labels))"
                                          << "(float32 [784], float64 [10])";
    QTest::newRow("lists of files and labels")
        << "import os\ndef load(root):\n    numbers = {name: i for i, name in enumerate(os.listdir(root))}\n"
           "    paths, labels = [], []\n    for name in os.listdir(root):\n"
           "        paths.append(os.path.join(root, name))\n        labels.append(numbers[name[:3]])\n"
           "    return paths, np.array(labels)\npaths, labels = load('nowhere')" +
               slices + "((paths[:9], labels))"
        << "(string [], int64 [])";
    QTest::newRow("a series")
        << "import csv\nvalues = [float(row[1]) for row in csv.reader(open('nowhere'))]\n"
           "def windows(series):\n    return tf.data.Dataset.from_tensor_slices(series).batch(3, True)\n"
           "ds = windows(np.array(values)[:50])"
        << "float64 [3]";
    QTest::newRow("items that the code does not show")
        << "import other\nx = [other.read(n) for n in other.names()]" + slices + "(x)"
        << "not known";
    QTest::newRow("a fault that rests on an assumption")
        << "import os" + slices + "(os.listdir('nowhere')).map(lambda x: x * 2.0)"
        << "not known";
    QTest::newRow("one of two arrays") << "import other\nx = np.ones((4, 2)) if other.trains else np.ones((3, 2))" +
                                              slices + "(x)"
                                       << "float64 [2]";
    QTest::newRow("a default of None") << "def make(x=None):\n    return tf.data.Dataset.from_tensor_slices(x)"
                                       << "not known";
    QTest::newRow("a pattern that matches nothing here")
        << "import glob\npaths = np.array(glob.glob('*.nothing'))" + slices + "(paths).map(tf.io.read_file)"
        << "string []";
    QTest::newRow("scikit-learn's data and scaler")
        << "from sklearn import datasets, preprocessing\nx = datasets.load_iris().data.astype(np.float32)\n"
           "x = preprocessing.StandardScaler().fit_transform(x)" +
               slices + "(x)"
        << "float32 [4]";
    QTest::newRow("the last of several datasets from one call")
        << "import tensorflow_datasets as tfds\nother = tf.data.Dataset.range(3)\n"
           "first, second = tfds.load('mnist', split=['train', 'test'], as_supervised=True)"
        << "(uint8 [28, 28, 1], int64 [])";
    QTest::newRow("subsplit")
        << "import tensorflow_datasets as tfds\n"
           "_, ds = tfds.load('mnist', split=list(tfds.Split.TRAIN.subsplit([8, 2])), as_supervised=True)\n"
           "ds = ds.map(lambda x, y: y).batch(len(ds), True)"
        << "int64 [12000]";
}

void ScriptsTest::showsShapesOfWholeScripts() {
    QFETCH(QString, script);
    QFETCH(QString, type);
    const Report report = check(scriptOf(script));
    QCOMPARE(report.count(Severity::Error), 0);
    QCOMPARE(typeOf(report), type);
    QCOMPARE(typeOf(check(toPipeline(scriptOf(script)))), type);
}

void ScriptsTest::keepsErrorsThatStagesNeed() {
    const QString start = "import other\nother.fit()\nx = tf.reshape(tf.range(4), [3])\n";
    QCOMPARE(check(scriptOf(start + "tf.data.Dataset.from_tensors(x)")).count(Severity::Error), 1);
    QCOMPARE(check(scriptOf(start + "ds = tf.data.Dataset.range(2).map(lambda n: x)")).count(Severity::Error), 1);
    QCOMPARE(check(scriptOf("ds = tf.data.TextLineDataset('nowhere')")).count(Severity::Error), 1);
    QCOMPARE(run(check(scriptOf("import other\nother.fit()\nds = tf.data.TextLineDataset('nowhere')")), {})
                 .count(Severity::Error),
             1);
}

void ScriptsTest::proposesTheModel() {
    const std::optional<Stage> stage = proposedModelStage(Plan(scriptOf(R"(
from tensorflow.keras import layers, losses, Sequential
ds = tf.data.Dataset.range(4)
SIDE = 28
model = Sequential([layers.Conv2D(8, 3, input_shape=(SIDE, SIDE, 1)), layers.Dense(64), layers.Dense(10)])
loss = losses.SparseCategoricalCrossentropy(from_logits=True)
model.compile('adam', loss=loss)
)"),
                                                               {}));
    QVERIFY(stage);
    QVERIFY(stage->arguments == Settings({{"input_shape", "[None, 28, 28, 1]"},
                                          {"num_classes", "10"},
                                          {"loss", "\"sparse_categorical_crossentropy\""}}));
    QVERIFY(!proposedModelStage(Plan(scriptOf("ds = tf.data.Dataset.range(4)"), {})));
}

void ScriptsTest::readsNotebooks() {
    const Report report = check(Script{"", notebookCode(R"json({"cells": [
        {"cell_type": "markdown", "source": ["# Not code ("]},
        {"cell_type": "code", "source": ["!pip install tensorflow\n", "%matplotlib inline"]},
        {"cell_type": "code", "source": "%%bash\nls -l ("},
        {"cell_type": "code", "source": "pip install numpy"},
        {"cell_type": "code", "source": ["%%time\n", "ds = tf.data.Dataset.range(4)"]},
        {"cell_type": "code", "source": "  ds = ds.batch(2)\n  ds"}]})json")});
    QCOMPARE(report.count(Severity::Error), 0);
    QCOMPARE(typeOf(report), "int64 [?]");
    QVERIFY_THROWS_EXCEPTION(Error, notebookCode("{\"cells\": 3}"));
    QVERIFY_THROWS_EXCEPTION(Error, notebookCode("[1"));
}

void ScriptsTest::exportsOwnSources() {
    const testing::Scratch scratch;
    std::string records;
    for (int i = 0; i < 3 * 3074; ++i)
        records += static_cast<char>(i % 3074 < 2 ? i % 19 : i % 251);
    scratch.write("data/cifar-100-binary/test.bin", records);
    const std::string ending = "\n[[stage]]\nop = 'map'\nmap_func = 'lambda image, label: (image[5, 7], label)'";
    for (const std::string source : {"op = 'cifar'\npath = 'cifar-100-binary/test.bin'", "op = 'sample'",
                                     "op = 'cifar'\npath = 'cifar-100-binary'\nlabel = 'coarse'"}) {
        const Pipeline pipeline = parsePipeline("[[stage]]\n" + source + ending, scratch.path("data/pipeline.toml"));
        saveConverted(pipeline, scratch.path("script.py"));
        QVERIFY(outcome(pipeline).contains("values"));
        QCOMPARE(outcome(openSubject(scratch.path("script.py"))), outcome(pipeline));
    }
}

void ScriptsTest::keepsTextOutOfCode() {
    const Pipeline pipeline{
        .definitions = "n = 1\n",
        .parameters = {{"n", "2"}},
        .stages = {
            {.op = "range", .id = "not a name", .arguments = {{"stop", "5  # a comment"}}, .note = "one\rds = 0\ntwo"},
            {.op = "skip", .arguments = {{"count", "1"}}, .enabled = false},
            {.op = "batch", .arguments = {{"batch_size", "n"}}, .bindings = {{"n", "3"}}},
            {.op = "take", .arguments = {{"count", "n - 1"}}}}};
    QVERIFY(outcome(pipeline).contains("[0,1,2]"));
    QCOMPARE(outcome(Script{"", pythonCode(pipeline)}), outcome(pipeline));
}

void ScriptsTest::splitsForTheService() {
    const Pipeline pipeline = toPipeline(scriptOf("ds = tf.data.Dataset.range(9).map(lambda x: x + 1).batch(2)"));
    const std::string code = pythonCode(pipeline, {.service = "localhost:5050"});
    const std::size_t service = code.find("service=\"grpc://localhost:5050\"");
    QVERIFY(code.find(".map(") < service && service < code.find(".batch("));
    QCOMPARE(outcome(Script{"", code}), outcome(pipeline));
    QVERIFY_THROWS_EXCEPTION(Error, pythonCode(toPipeline(scriptOf("ds = tf.data.Dataset.range(9).take(2)")),
                                               {.service = "localhost:5050"}));
}

QTEST_GUILESS_MAIN(ScriptsTest)
#include "scripts_test.moc"
