#include "core/inspect/explain.h"
#include "tests/ui/driver.h"
#include "ui/learn/bundled.h"
#include "ui/look/text.h"

#include <QClipboard>
#include <QListWidget>
#include <QTest>

using namespace shapescope;
using namespace shapescope::ui;
using testing::Driver;

namespace {

using Moves = std::function<void(Driver&)>;

void openBundled(Driver& driver, const QString& title, const QString& button) {
    driver.click("Lessons");
    auto& list = driver.find<QListWidget>();
    QListWidgetItem* item = list.findItems(title, Qt::MatchEndsWith).at(0);
    list.scrollToItem(item);
    driver.click(*list.viewport(), list.visualItemRect(item).center());
    driver.click(button);
}

Moves writing(int stage, const QString& function) {
    return [=](Driver& driver) {
        driver.clickCard(stage);
        driver.fill("map_func", function);
    };
}

void moveUp(Driver& driver, int stage) {
    driver.clickCard(stage);
    driver.press("Alt+Up");
}

/// Goes from a card of the model to its line, and types there.
Moves mending(const QString& card, const QString& keys, const QString& text) {
    return [=](Driver& driver) {
        driver.clickCard(driver.cardTitled(card));
        driver.press("Return");
        for (const QString& key : keys.split(' '))
            driver.press(key);
        driver.type(text);
    };
}

/// By title. Each does what the lesson's hint says.
const std::map<QString, Moves>& solutions() {
    static const std::map<QString, Moves> all = {
        {"What the question mark means", [](Driver& driver) { driver.click("drop_remainder"); }},
        {"Filter after batch", [](Driver& driver) { moveUp(driver, 3); }},
        {"Images that will not stack",
         [](Driver& driver) {
             driver.clickCard(2);
             driver.addStage("map");
             writing(3, "lambda image, label: (tf.image.resize(image, [24, 24]), label)")(driver);
         }},
        {"Static against run-time shape",
         writing(3, "lambda images, labels: (tf.reshape(images, [tf.shape(images)[0], 3072]), labels)")},
        {"Indexing a Python list with a tensor", writing(2, "lambda label: tf.gather([0.5, 1.0, 2.0], label)")},
        {"Reading \"input shapes: [1], [], []\"", writing(2, "lambda line: tuple(tf.io.decode_csv(line, ['', -1]))")},
        {"Gather against gather with batch_dims",
         writing(3, "lambda scores, labels: tf.gather(scores, labels, axis=1, batch_dims=1)")},
        {"Variable-length features",
         [](Driver& driver) {
             driver.clickCard(3);
             driver.press("Del");
             driver.addStage("padded batch");
             driver.fill("batch_size", "3");
         }},
        {"Planes against pixels",
         writing(3, "lambda planes, label: (tf.transpose(tf.reshape(planes, [3, 32, 32]), [1, 2, 0]), label)")},
        {"The order of shuffle, batch and repeat",
         [](Driver& driver) {
             for (const int stage : {3, 4, 3})
                 moveUp(driver, stage);
         }},
        {"Bytes and floats", writing(2, "lambda image, label: (tf.cast(image, tf.float32) * (1 / 255), label)")},
        {"An accidental broadcast", writing(3, "lambda predicted, target: tf.squeeze(predicted, axis=1) - target")},
        {"What the model takes", writing(2, "lambda image, label: (tf.image.resize(image, [24, 24]) / 255, label)")},
        {"One prediction for each image", mending("MaxPooling2D", "End", " layers.Flatten(),")},
        {"Labels and their loss", writing(2, "lambda image, label: (image / 255, tf.one_hot(label, 24))")},
    };
    return all;
}

void addTitles(const std::vector<BundledPipeline>& items) {
    QTest::addColumn<QString>("title");
    for (const BundledPipeline& item : items)
        QTest::newRow(qUtf8Printable(item.title)) << item.title;
}

} // namespace

class LearnTest : public QObject {
    Q_OBJECT

private slots:
    void everyLessonCanBeSolved_data() { addTitles(lessons()); }
    void everyLessonCanBeSolved() {
        QFETCH(const QString, title);
        Driver driver;
        openBundled(driver, title, "Start the lesson");
        VERIFY_SAYS(driver.text("Lesson"), "Not yet");
        QVERIFY(!wasSolved(title));
        solutions().at(title)(driver);
        VERIFY_SAYS(driver.text("Lesson"), "Solved");
        QVERIFY(wasSolved(title));
    }

    void hintsAndLeadsOn() {
        Driver driver;
        QVERIFY(!driver.look("Lesson"));
        openBundled(driver, lessons()[0].title, "Start the lesson");
        QVERIFY(!driver.text("Lesson").contains("drop_remainder"));
        driver.click("Hint");
        VERIFY_SAYS(driver.text("Lesson"), "tick drop_remainder");
        driver.click("drop_remainder");
        driver.click("Next lesson");
        VERIFY_SAYS(driver.text("Lesson"), lessons()[1].title);
    }

    void hidesFixesUntilTheStudentAsks() {
        Driver driver;
        openBundled(driver, "Planes against pixels", "Start the lesson");
        driver.press("Ctrl+.");
        VERIFY_SAYS(driver.text("Lesson"), "Not yet");
        QVERIFY(!driver.text().contains("Show the fixes"));
        driver.click("Show the hint");
        VERIFY_SAYS(driver.text("Lesson"), "transpose");
        driver.click("Show the fixes");
        driver.press("Ctrl+.");
        VERIFY_SAYS(driver.text("Lesson"), "Solved");
    }

    void makesALessonThatTheTeacherBreaks() {
        Driver driver;
        driver.openText("own.toml", "format = 1\n[[stage]]\nop = 'from_tensor_slices'\ntensors = [1, 2, 3, 4]\n"
                                    "[[stage]]\nop = 'map'\nmap_func = 'lambda x: x * 2'\n"
                                    "[[stage]]\nop = 'batch'\nbatch_size = 2\n");
        driver.chooseMenu("Help/Make a lesson from this pipeline…");
        QTRY_VERIFY(driver.look("Title"));
        driver.fill("Title", "Doubling");
        driver.click("Make the lesson");
        VERIFY_SAYS(driver.text("Lesson"), "2 batches of int32 [?]");
        VERIFY_SAYS(driver.text("Lesson"), "Solved");
        writing(2, "lambda x: x + 2")(driver);
        VERIFY_SAYS(driver.text("Lesson"), "the values are not");
        writing(2, "lambda x: x[0]")(driver);
        driver.chooseMenu("Help/Make a lesson from this pipeline…");
        QTRY_VERIFY(driver.text().contains("a pipeline that works"));
    }

    void removingTheFaultyStageSolvesNothing() {
        Driver driver;
        openBundled(driver, "Filter after batch", "Start the lesson");
        driver.clickCard(3);
        driver.press("Ctrl+B");
        VERIFY_SAYS(driver.text("Lesson"), "still needs a filter stage");
    }

    void leavingTheModelOutSolvesNothing() {
        Driver driver;
        openBundled(driver, "Labels and their loss", "Start the lesson");
        VERIFY_SAYS(driver.card(driver.cardTitled("Loss")), "one-hot");
        driver.fill("model", "");
        VERIFY_SAYS(driver.text("Lesson"), "must still go through the model");
    }

    void checksATeachersOwnLesson() {
        Driver driver;
        driver.openText("own.toml", "format = 1\n[lesson]\ntitle = '<i>Odd</i>'\ngoal = 'Add one.'\n"
                                    "yields = ['int32[None]']\nstarts_with = [2, 3]\n"
                                    "[[stage]]\nop = 'from_tensor_slices'\ntensors = [1, 2]\n"
                                    "[[stage]]\nop = 'map'\nmap_func = 'lambda x: x'\n"
                                    "[[stage]]\nop = 'batch'\nbatch_size = 2\n");
        VERIFY_SAYS(driver.text("Lesson"), "<i>Odd</i>");
        VERIFY_SAYS(driver.text("Lesson"), "the values are not");
        writing(2, "lambda x: x + 1")(driver);
        VERIFY_SAYS(driver.text("Lesson"), "Solved");
    }

    void everyExampleRuns_data() { addTitles(examplePipelines()); }
    void everyExampleRuns() {
        QFETCH(const QString, title);
        Driver driver;
        openBundled(driver, title, "Open the example");
        if (title == examplePipelines().front().title)
            driver.click("Move Filter before Batch");
        const Report& report = driver.window().inspection().report();
        for (const Diagnostic& diagnostic : report.diagnostics)
            QVERIFY2(diagnostic.severity == Severity::Note, diagnostic.message.c_str());
        QVERIFY(report.elements > 0);
    }

    void explainsAPastedMessage() {
        Driver driver;
        driver.press("F1");
        QApplication::clipboard()->setText("Traceback (most recent call last):\n  File \"train.py\", line 9\n"
                                           "ValueError: Invalid `predicate`. `predicate` must return a `tf.bool` "
                                           "scalar tensor, but its return type is TensorSpec(shape=(None,))");
        driver.click(driver.find("Search the explanations"));
        driver.press("Ctrl+V");
        VERIFY_SAYS(driver.text(), "predicate-not-scalar");
        driver.click("Open the faulty example");
        QCOMPARE(driver.window().inspection().report().diagnostics.at(0).code, code::PredicateNotScalar);
    }

    void saysWhenNoExplanationFits() {
        Driver driver;
        driver.press("F1");
        QCOMPARE(driver.find<QListWidget>().count(), std::ssize(explanations()));
        driver.fill("Search the explanations", "qqqq");
        VERIFY_SAYS(driver.text(), "No explanation fits");
    }
};

QTEST_MAIN(LearnTest)
#include "learn_test.moc"
