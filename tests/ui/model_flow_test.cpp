#include "tests/ui/driver.h"
#include "tests/ui/keras_scripts.h"
#include "ui/editor/code_editor.h"
#include "ui/look/text.h"

#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;
using namespace shapescope::ui;

namespace {

/// 174 layers, all of them the model's own.
const std::string residualScript = kerasImports + R"(def block(x, filters, stride):
    y = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(filters, 3, stride, 'same')(x)))
    y = layers.BatchNormalization()(layers.Conv2D(filters, 3, padding='same')(y))
    return layers.ReLU()(layers.Add()([layers.Conv2D(filters, 1, stride)(x) if stride > 1 else x, y]))
image = Input((32, 32, 3))
x = layers.Conv2D(16, 3, padding='same')(image)
for filters in (16, 32, 64):
    for i in range(8):
        x = block(x, filters, 2 if i == 0 and filters > 16 else 1)
model = Model(image, layers.Dense(10)(layers.GlobalAveragePooling2D()(x)))
)";

/// No rail runs under a card that it does not join, and each input has a rail or is named.
bool isLegible(const std::vector<Card>& cards, int width) {
    const FlowLayout layout = FlowLayout::of(cards, width);
    for (const FlowLayout::Rail& rail : layout.rails)
        for (const CardLayout& place : layout.cards)
            if (rail.start.y() < place.box.top() && rail.end.y() > place.box.bottom() &&
                rail.start.x() >= place.box.left())
                return false;
    return std::ranges::all_of(cards, [&](const Card& card) {
        const CardLayout& place = layout.cards[card.number - 1];
        const auto rails =
            std::ranges::count_if(layout.rails, [&](const auto& rail) { return place.box.contains(rail.end); });
        const auto namesInputs = [](const CardLayout::Text& text) { return text.text.startsWith("Reads "); };
        return rails == std::ssize(card.inputs) || std::ranges::any_of(place.texts, namesInputs);
    });
}

} // namespace

/// The cards of models, layers and losses.
class ModelFlowTest : public QObject {
    Q_OBJECT

    std::optional<Driver> m_user;

private slots:
    void init() { m_user.emplace(); }
    void cleanup() { m_user.reset(); }

    void theFlowGoesOnToTheLoss() {
        m_user->openText("train.py", trainingScript("(6, 6, 1)", "sparse_categorical_crossentropy"));
        QCOMPARE(m_user->titles(), "Tensor slices, Take, Batch, Skip, Batch, model, Conv2D, Flatten, Dense, Loss");
        QCOMPARE(m_user->window().document().selected(), 3);
        QCOMPARE(m_user->window().inspection().report().output, 3);
        VERIFY_SAYS(m_user->card(3), "Training data");
        VERIFY_SAYS(m_user->card(5), "Validation data");
        QCOMPARE(m_user->flow().cards()[5].inputs, (std::vector{3, 5}));
        VERIFY_SAYS(m_user->card(7), "40 params");
        VERIFY_SAYS(m_user->card(7), "float32 [?, 4, 4, 4]");
        VERIFY_SAYS(m_user->card(10), "labels int32 [?]\npredictions float32 [?, 3]");
        QVERIFY(isLegible(m_user->flow().cards(), 260));
        QVERIFY(m_user->look("All clear"));
        QVERIFY(!m_user->text().contains("No dataset reaches"));
    }

    void aLayerShowsItsCodeAndIsNoStage() {
        m_user->openText("train.py", trainingScript("(6, 6, 1)", "sparse_categorical_crossentropy"));
        for (const char* key : {"F6", "End", "Up"})
            m_user->press(key);
        const QString text = m_user->text("Selected part of the model").replace(QChar::Nbsp, ' ');
        for (const char* part : {"activation='softmax'", "[64, 3]", "195"})
            VERIFY_SAYS(text, part);
        QVERIFY(!m_user->look("Selected stage"));
        m_user->press("Del");
        m_user->press("Ctrl+B");
        QVERIFY(!m_user->window().isWindowModified());
        m_user->press("Return");
        QCOMPARE(m_user->find<CodeEditor>("Script").textCursor().blockNumber() + 1, 10);
        m_user->clickCard(3);
        QVERIFY(m_user->look("Selected stage"));
    }

    void aFaultMarksItsPartOfTheModel_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("marked");
        QTest::addColumn<QString>("shapeAbove");
        const auto add = [](const char* name, const std::string& script, const char* marked, const char* shape) {
            QTest::newRow(name) << qs(script) << marked << shape;
        };
        add("loss", trainingScript("(6, 6, 1)", "categorical_crossentropy"), "Loss", "[?, 3]");
        add("input", trainingScript("(6, 6, 3)", "sparse_categorical_crossentropy"), "model", "[?, 6, 6, 1]");
        add("listed",
            kerasImports + "model = Sequential([Input((4, 2)), layers.GRU(5), layers.LSTM(3), layers.Dense(1)])",
            "LSTM", "[?, 5]");
        add("functional", kerasImports + "a = Input((4,))\nmodel = Model(a, layers.Add()([a, layers.Dense(3)(a)]))",
            "Add", "[?, 3]");
        add("nested", kerasImports + R"(inner = Sequential([layers.Dense(7), layers.Conv1D(2, 3)])
model = Sequential([inner, layers.Dense(1)])
model.compile('adam', 'mse')
model.fit(np.ones((4, 3)), np.ones(4))
)",
            "Conv1D", ", 7]");
    }
    void aFaultMarksItsPartOfTheModel() {
        QFETCH(const QString, script);
        QFETCH(const QString, marked);
        QFETCH(const QString, shapeAbove);
        m_user->openText("train.py", script.toStdString());
        const int number = m_user->cardTitled(marked);
        for (const Card& card : m_user->flow().cards())
            QCOMPARE(std::ranges::count(card.marks, toneOf(Severity::Error), &Card::Mark::tone), card.number == number);
        VERIFY_SAYS(m_user->card(number - 1), shapeAbove);
        QVERIFY(!m_user->look("All clear"));
    }

    void theArrowCrossesFromModelToPipeline() {
        m_user->openText(
            "train.py", kerasImports + R"(ds = tf.data.Dataset.from_tensor_slices((tf.ones([8, 9, 9, 1]), tf.ones([8])))
ds = ds.map(lambda x, y: (tf.image.resize(x, [5, 5]), y)).batch(4)
image = Input((6, 6, 1))
model = Model(image, layers.Dense(1)(layers.Flatten()(image)))
model.compile('adam', 'mse')
model.fit(ds)
)");
        QCOMPARE(m_user->flow().cards().at(m_user->cardTitled("model") - 1).causes, std::vector{2});
        m_user->click("Go to the model");
        QCOMPARE(m_user->flow().selectedPart()->title, "model");
        m_user->click("Go to stage 2");
        QVERIFY(!m_user->flow().selectedPart());
    }

    void repeatedBlocksFold() {
        m_user->openText("resnet.py", residualScript);
        const QString folded = "model, Input, Conv2D, Residual block × 8, Residual block × 8, Residual block × 8, "
                               "GlobalAveragePooling2D, Dense";
        QCOMPARE(m_user->titles(), folded);
        VERIFY_SAYS(m_user->card(5), "[?, 16, 16, 32]");
        VERIFY_SAYS(m_user->text(), "Layers of model");
        m_user->click(m_user->flow(), m_user->flow().placeOf(4).foldButton.center());
        m_user->press("Down");
        m_user->press("Right");
        const std::vector<Card>& cards = m_user->flow().cards();
        const int sum = m_user->cardTitled("Add");
        QCOMPARE(cards[sum - 1].inputs, (std::vector{5, sum - 1}));
        QVERIFY(m_user->flow().placeOf(sum - 1).box.left() > m_user->flow().placeOf(sum).box.left());
        QVERIFY(isLegible(cards, 340));
        for (const char* key : {"Left", "Left", "Left"})
            m_user->press(key);
        QCOMPARE(m_user->titles(), folded);
    }

    void branchesAreNoChain() {
        m_user->openText("gate.py", kerasImports + R"(class Gate(Model):
    def __init__(self):
        super().__init__()
        self.last, self.drop, self.gate, self.value = layers.Dense(1), layers.Dropout(0.1), layers.GRU(4), layers.LSTM(4)
    def call(self, x):
        return self.drop(self.last(self.drop(self.value(x)) * self.gate(x)))
model = Gate()
model(tf.ones([2, 5, 3]))
)");
        QCOMPARE(m_user->titles(), "model, LSTM, Dropout, GRU, Dense");
        QCOMPARE(m_user->flow().cards()[3].inputs, std::vector{1});
        QCOMPARE(m_user->flow().cards()[4].inputs, (std::vector{3, 4}));

        m_user->openText("wide.py", kerasImports + "columns = [Input((1,)) for _ in range(12)]\n"
                                                   "model = Model(columns, layers.Concatenate()(columns))\n");
        QCOMPARE(m_user->flow().cards().back().inputs.size(), 12);
        for (const int width : {260, 340, 700})
            QVERIFY(isLegible(m_user->flow().cards(), width));
    }

    void anAnswerKeepsTheModel() {
        m_user->openText("stored.py", kerasImports + "model = tf.keras.models.load_model('m')\n"
                                                     "model.predict(np.ones((4, 3)))\n");
        QVERIFY(!m_user->look("All clear"));
        m_user->click("Give dtype and shape");
        m_user->press("Return");
        QVERIFY(m_user->window().document().script());
        VERIFY_SAYS(m_user->card(m_user->cardTitled("model")), "[?, 4]");
        QCOMPARE(m_user->window().inspection().report().diagnostics.at(0).code, code::ModelInput);
        m_user->press("Ctrl+Z");
        QVERIFY(m_user->look("Answer for tf.keras.models.load_model('m')"));
    }

    void anEditInAFormKeepsTheModel() {
        m_user->openText("train.py", trainingScript("(6, 6, 1)", "categorical_crossentropy"));
        m_user->fill("batch_size", "3");
        VERIFY_SAYS(m_user->find<CodeEditor>("Script").code(), "take(6).batch(3)");
        QVERIFY(m_user->titles().endsWith("Loss"));
    }
};

QTEST_MAIN(ModelFlowTest)
#include "model_flow_test.moc"
