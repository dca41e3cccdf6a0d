// Folders as FILE: which of their files are read, with which labels, and that the others are named.
#include "core/base/files.h"
#include "core/formats/tfrecord.h"
#include "core/formats/wav.h"
#include "tests/support/data_files.h"

#include <filesystem>

using namespace shapescope;
using namespace shapescope::testing;

class DataFoldersTest : public QObject {
    Q_OBJECT

private slots:
    void imagesByClass();
    void soundsByClass();
    void aListOfImages();
    void shardsOfOneSplit_data();
    void shardsOfOneSplit();
    void classesAndSplits_data();
    void classesAndSplits();
    void linksThatLoopAreFollowedOnce();
};

void DataFoldersTest::imagesByClass() {
    const Scratch folder;
    folder.write("mes photos [été]/train/cat/1.png", greyImage(2, 10));
    folder.write("mes photos [été]/train/dog/deep/2.PNG", greyImage(3, 20));
    folder.write("mes photos [été]/test/cat/3.png", greyImage(2, 30));
    for (const std::string stray : {"cat/._1.png", "cat/Thumbs.db", "notes/read me.txt", ".cache/4.png"})
        folder.write("mes photos [été]/train/" + stray, "stray");
    QCOMPARE(elementsOf(folder, "mes photos [été]"), "2 of 0 uint8 [null,null,3] = [10,20]; 1 int64 [] = [0,1]");
    QCOMPARE(classNamesOf(folder.path("mes photos [été]")), "cat dog ");
    VERIFY_HOLDS(runProgram(folder, {"check", "mes photos [été]/train"}).out, "Skipped 4 stray files");
    QCOMPARE(elementsAsScript(folder, "mes photos [été]"), elementsOf(folder, "mes photos [été]"));
    for (const char* flat : {"mes photos [été]/test/cat", "mes photos [été]/test/cat/3.png"})
        QCOMPARE(elementsOf(folder, flat), "1 of uint8 [null,null,3] = [30]");
    for (const int label : {2, 10})
        folder.write(fmt::format("digits/{}/a.png", label), greyImage(1, 0));
    QCOMPARE(classNamesOf(folder.path("digits")), "2 10 ");
}

void DataFoldersTest::soundsByClass() {
    const Scratch folder;
    const auto sound = [](std::int16_t level) {
        return encodeWav({Tensor::vector<std::int16_t>({level}).reshaped({1, 1}), 8'000});
    };
    folder.write("words/no/1.wav", sound(8'192));
    folder.write("words/yes/1.WAV", sound(-16'384));
    folder.write("words/README.txt", "Two words");
    QCOMPARE(classNamesOf(folder.path("words")), "no yes ");
    QCOMPARE(elementsOf(folder, "words"), "2 of 0 float32 [null,null] = [0.25,-0.5]; 1 int32 [] = [0,1]");
    QCOMPARE(elementsOf(folder, "words/no"), "1 of float32 [null,null] = [0.25]");
    QCOMPARE(elementsAsScript(folder, "words"), elementsOf(folder, "words"));
}

void DataFoldersTest::aListOfImages() {
    const Scratch folder;
    folder.write("set/images/a.png", greyImage(2, 10));
    folder.write("set/images/b.png", greyImage(3, 20));
    folder.write("set/list.csv", "file,breed\na.png,pug\nb.png,collie\n");
    const QString expected = "2 of 0 uint8 [null,null,3] = [10,20]; 1 int64 [] = [1,0]";
    QCOMPARE(elementsOf(folder, "set"), expected);
    QCOMPARE(classNamesOf(folder.path("set/list.csv")), "collie pug ");
    folder.write("set/list.csv", "images\\a.png, 1\r\nimages\\b.png, 0\r\n");
    QCOMPARE(elementsOf(folder, "set/list.csv"), expected);
    QCOMPARE(elementsAsScript(folder, "set/list.csv"), expected);
}

void DataFoldersTest::shardsOfOneSplit_data() {
    QTest::addColumn<QString>("read");
    QTest::addColumn<QString>("unread");
    QTest::newRow("parts of words") << "contest_b gut_strain interval"
                                    << "";
    QTest::newRow("training") << "myTrain0 train-1"
                              << "extra test val";
    QTest::newRow("val and test") << "test-0 test-1"
                                  << "val-0";
    QTest::newRow("val and dev") << "val"
                                 << "dev";
    QTest::newRow("held out") << "part-0 part-1"
                              << "part-test";
    QTest::newRow("left by a killed run") << "a.tfrecord"
                                          << "a.tfrecord.71-1.partial";
}

void DataFoldersTest::shardsOfOneSplit() {
    QFETCH(QString, read);
    QFETCH(QString, unread);
    const Scratch folder;
    for (const QString& name : (read + " " + unread).split(' ', Qt::SkipEmptyParts))
        folder.write("set/" + name.toStdString(), framedRecord("\xFF" + name.toStdString()));
    QCOMPARE(runProgram(folder, {"convert", "set", "--output", "set.toml"}).status, 0);
    std::string expected;
    for (const QString& name : read.split(' '))
        expected += framedRecord("\xFF" + name.toStdString());
    QCOMPARE(runProgram(folder, {"run", "set.toml", "--output", "all.tfrecord"}).status, 0);
    QCOMPARE(readFile(folder.path("all.tfrecord")), expected);
    const QString said = readingOf(folder, "set").said;
    QCOMPARE(said.isEmpty(), unread.isEmpty());
    for (const QString& name : unread.split(' ', Qt::SkipEmptyParts)) {
        VERIFY_HOLDS(said, '"' + name + '"');
        VERIFY_HOLDS(QString::fromStdString(readFile(folder.path("set.toml"))), name);
    }
}

void DataFoldersTest::classesAndSplits_data() {
    QTest::addColumn<QString>("files");
    QTest::addColumn<QString>("classes");
    QTest::addColumn<QString>("labels");
    QTest::addColumn<QString>("said");
    const auto row = [](const char* name, const char* files, const char* classes, const char* labels,
                        const char* said) { QTest::newRow(name) << files << classes << labels << said; };
    row("empty classes", "a/1.png b/ c/1.png d/", "a b c d ", "[0,2]", "empty of images");
    row("a class of other files", "a/1.heic b/1.png c/1.png", "a b c ", "[1,2]", "a/1.heic");
    row("named splits", "seg_train/a/1.png seg_train/b/1.png seg_test/b/1.png", "a b ", "[0,1]", "seg_test");
    row("unpacked twice", "training_set/x/a/1.png training_set/x/b/1.png test_set/1.png", "a b ", "[0,1]", "test_set");
    row("beside loose images", "train/a/1.png train/b/1.png unknown/1.png", "a b ", "[0,1]", "unknown");
    row("val and test", "val/a/1.png val/b/1.png test/b/1.png test/c/1.png", "b c ", "[0,1]", "\"val\"");
    row("classes called like splits", "bus/1.png test_tube/1.png train/1.png", "bus test_tube train ", "[0,1,2]", "");
    row("left by a killed run", "a/1.png a.partial-Xy12/1.png b/1.png", "a b ", "[0,1]", "a.partial-Xy12");
}

void DataFoldersTest::classesAndSplits() {
    QFETCH(QString, files);
    QFETCH(QString, classes);
    QFETCH(QString, labels);
    QFETCH(QString, said);
    const Scratch folder;
    for (const QString& file : files.split(' ')) {
        if (file.endsWith('/'))
            std::filesystem::create_directories(folder.path("set/" + file.toStdString()));
        else
            folder.write("set/" + file.toStdString(), greyImage(1, 0));
    }
    QCOMPARE(classNamesOf(folder.path("set")), classes.toStdString());
    const QString elements = elementsOf(folder, "set");
    VERIFY_HOLDS(elements, "1 int64 [] = " + labels);
    QCOMPARE(elementsAsScript(folder, "set"), elements);
    VERIFY_HOLDS(readingOf(folder, "set").said, said);
}

void DataFoldersTest::linksThatLoopAreFollowedOnce() {
    const Scratch folder;
    folder.write("set/b/1.png", greyImage(1, 10));
    folder.write("set/c/1.png", greyImage(1, 20));
    folder.write("elsewhere/1.png", greyImage(1, 30));
    shell(folder, "ln -s . set/again && ln -s .. set/b/up && ln -s ../../elsewhere set/c/more && "
                  "ln -s ../set elsewhere/back");
    const QString expected = "3 of 0 uint8 [null,null,3] = [10,20,30]; 1 int64 [] = [0,1,1]";
    QCOMPARE(elementsOf(folder, "set"), expected);
    QCOMPARE(elementsAsScript(folder, "set"), expected);
}

QTEST_GUILESS_MAIN(DataFoldersTest)
#include "data_folders_test.moc"
