#include "core/inspect/inspect.h"
#include "core/inspect/report_json.h"
#include "core/pipeline/pipeline_file.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

#include <algorithm>

using namespace shapescope;

/// What a report says of models that lie elsewhere, or that something other than `fit` feeds.
class ModelReportsTest : public QObject {
    Q_OBJECT

    Report checked(const std::string& text, Settings answers = {}) const {
        return check(
            Script{m_folder.folder() + "/train.py",
                   "import numpy as np, tensorflow as tf\nL = tf.keras.layers\n"
                   "ds = tf.data.Dataset.from_tensor_slices((np.ones((8, 6, 6, 3), 'float32'), np.arange(8) % 3))\n"
                   "ds = ds.batch(4)\n" +
                       text,
                   m_folder.folder()},
            {.overrides = std::move(answers)});
    }

    static std::string shapesOf(const Report& report) {
        std::string text;
        for (const LayerReport& layer : report.models.at(0).layers)
            text += layer.className + (layer.outputs.empty() ? " ?" : " " + layer.outputs[0].shape.text()) + "; ";
        return text;
    }

    testing::Scratch m_folder;

private slots:
    void namesTheModuleOfACause() {
        m_folder.write("net.py", "import tensorflow as tf\nclass Net(tf.keras.Model):\n"
                                 "    def build(self, shape):\n        self.w = self.add_weight(shape=(shape[-1], 5))\n"
                                 "        self.last = tf.keras.layers.Dense(3, activation='softmax')\n"
                                 "    def call(self, x):\n        return self.last(x @ self.w)\n");
        const Report report = checked("import net\nmodel = net.Net()\n"
                                      "model.compile('adam', 'sparse_categorical_crossentropy')\nmodel.fit(ds)");
        QCOMPARE(shapesOf(report), "Dense [?, 6, 6, 3]; ");
        QCOMPARE(report.models[0].parameters, 3 * 5 + 5 * 3 + 3);
        const QJsonValue error = QJsonDocument::fromJson(reportJson(report).c_str())["diagnostics"][0];
        QCOMPARE(error["line"].toInt(), 8);
        QVERIFY(error["file"].isUndefined());
        QCOMPARE(error["cause"]["line"].toInt(), 5);
        QVERIFY(error["cause"]["file"].toString().endsWith("net.py"));
    }

    void asksWhatAHubLayerGives() {
        const std::string script =
            "import tensorflow_hub as hub\n"
            "model = tf.keras.Sequential([hub.KerasLayer('net'), L.Dense(2)])\nmodel.predict(ds)";
        const Report open = checked(script);
        QCOMPARE(open.questions.at(0).name, "hub.KerasLayer('net')");
        QCOMPARE(open.coverage.text(), "1 dataset checked; the model on line 6 was not");
        const Report answered = checked(script, {{open.questions[0].name, "tf.TensorSpec([None, 7])"}});
        QCOMPARE(shapesOf(answered), "KerasLayer [?, 7]; Dense [?, 2]; ");
        QVERIFY(answered.questions.empty() && answered.coverage.isComplete());
    }

    void asksWhatAStoredModelTakes() {
        const std::string script = "model = tf.keras.models.load_model('m.keras')\nmodel.fit(ds)";
        const Report open = checked(script);
        QVERIFY(open.diagnostics.empty() && !open.coverage.isComplete());
        const auto answered = [&](const std::string& input) {
            return checked(script,
                           {{open.questions.at(0).name, "(tf.TensorSpec(" + input + "), tf.TensorSpec([None, 3]))"}});
        };
        QCOMPARE(answered("[None, 5, 5, 3]").diagnostics.at(0).code.name, "model-input");
        // Its loss is still not known.
        const Report fitting = answered("[None, 6, 6, 3]");
        QVERIFY(fitting.diagnostics.empty() && !fitting.coverage.isComplete());
    }

    void followsALoopWithoutItsData() {
        const std::string script = "import tensorflow_datasets as tfds\n"
                                   "ds = tfds.load('tf_flowers', split='train', as_supervised=True)\n"
                                   "ds = ds.map(lambda x, y: (tf.image.resize(x, (4, 4)), y)).batch(16)\n"
                                   "model = tf.keras.Sequential([L.Flatten(), L.Dense(5)])\n"
                                   "for epoch in range(50):\n    for x, y in ds:\n"
                                   "        with tf.GradientTape() as tape:\n"
                                   "            loss = tf.keras.losses.LOSS(y, model(x), from_logits=True)\n"
                                   "        tape.gradient(loss, model.trainable_weights)\n"
                                   "        print(x.shape[0] * epoch, float(loss[0]))\n";
        const auto with = [&](const char* loss) {
            return checked(std::string(script).replace(script.find("LOSS"), 4, loss));
        };
        const Report right = with("sparse_categorical_crossentropy");
        QCOMPARE(right.count(Severity::Error) + right.count(Severity::Warning), 0);
        QCOMPARE(right.coverage.text(), "2 datasets and 1 model checked");
        QVERIFY(right.models.at(0).feeds.at(0).purpose == FeedPurpose::Training);
        QCOMPARE(with("categorical_crossentropy").count(Severity::Error), 1);
    }

    void needsNoValuesToGiveAModelWhatAnotherPredicts() {
        const Report report =
            checked("first, top = tf.keras.Sequential([L.Flatten(), L.Dense(4)]), tf.keras.Sequential([L.Dense(1)])\n"
                    "top.compile('adam', 'mse')\ntop.fit(first.predict(np.ones((8, 6, 6, 3))), np.ones(8))\n"
                    "for x, y in ds.unbatch().shuffle(1000).repeat().batch(4):\n    first.predict(x)");
        QVERIFY(report.diagnostics.empty());
        QCOMPARE(report.coverage.models, 2);
    }

    void judgesNoModelThatUnknownCodeMayHaveChanged() {
        const Report report = checked("import other\nmodel = tf.keras.Sequential([L.Dense(3)])\nother.add_head(model)\n"
                                      "model.compile('adam', 'sparse_categorical_crossentropy')\nmodel.fit(ds)");
        QVERIFY(report.diagnostics.empty());
        QCOMPARE(report.coverage.models, 0);
    }

    void feedsTheModelThatAPipelineNames() {
        const Report report = check(parsePipeline(R"toml(format = 1
definitions = "model = tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(2)])"
[[stage]]
op = "from_tensors"
tensors = { expr = "tf.ones([3, 5])" }
[[stage]]
op = "model_expects"
model = { expr = "model" }
)toml",
                                                  "p.toml"));
        QCOMPARE(report.diagnostics.at(0).message, "The model takes [?, 4], but gets [3, 5]");
        QCOMPARE(report.diagnostics[0].place.stage, 2);
    }
};

QTEST_GUILESS_MAIN(ModelReportsTest)
#include "model_reports_test.moc"
