// The audit, its exports and its edits, on generated data.
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/image.h"
#include "core/inspect/audit.h"
#include "tests/support/data_files.h"
#include "tests/support/live_fixtures.h"
#include "tests/support/pictures.h"

#include <QJsonArray>
#include <QRegularExpression>

#include <cmath>
#include <numeric>

using namespace shapescope;
using namespace shapescope::testing;
using Kind = AuditFinding::Kind;

namespace {

const std::string prelude = "import numpy as np\nimport tensorflow as tf\nfrom tensorflow import keras\n"
                            "slices = tf.data.Dataset.from_tensor_slices\n";
/// 30 and 11 images of noise, of which one is in both; and a model for them.
const std::string arrays = R"(
images = np.random.RandomState(0).randint(0, 256, (40, 8, 8, 3)).astype("float32")
labels = np.arange(40) % 2
x, y, u, v = images[:30], labels[:30], images[29:], labels[29:]
model = keras.Sequential([keras.Input((8, 8, 3)), keras.layers.Flatten(), keras.layers.Dense(1, "sigmoid")])
model.compile("adam", "binary_crossentropy")
)";

OpenFile scriptIn(const Scratch& folder, const std::string& text) {
    return OpenFile(Script{.file = folder.path("train.py"), .text = prelude + text + "\n", .base = folder.folder()});
}

/// "train 30, val 11: leak 1, incomplete", with the groups of each finding.
QString outcomeOf(const Audit& audit) {
    std::vector<std::string> splits, findings;
    for (const AuditedSplit& split : audit.splits)
        splits.push_back(fmt::format("{} {}", split.name, split.count));
    for (const AuditFinding& finding : audit.findings)
        findings.push_back(fmt::format("{} {}", nameOf(finding.kind), finding.groups.size()));
    if (!audit.gaps.empty())
        findings.emplace_back("incomplete");
    return QString::fromStdString(joined(splits) + ": " + joined(findings)).trimmed();
}

OpenFile withoutFinding(const OpenFile& file, Kind kind) {
    const Audit audit = auditOf(file);
    return withoutRecords(file, audit, recordsToLeaveOut(audit, *audit.finding(kind)));
}

Tensor redrawn(const Tensor& photo, Index side, const std::function<int(int x, int y, int channel)>& pixel) {
    Tensor image = Tensor::allocate(DType::UInt8, {side, side, photo.dim(2)});
    for (Index i = 0; i < image.size(); ++i)
        image.mutableData<std::uint8_t>()[i] =
            static_cast<std::uint8_t>(std::clamp(pixel(int(i / 3 % side), int(i / 3 / side), int(i % 3)), 0, 255));
    return image;
}

QString columnOf(const QJsonValue& records, const QString& key) {
    QStringList cells;
    for (const QJsonValue& record : records.toArray())
        cells << record[key].toVariant().toString();
    return cells.join(' ');
}

} // namespace

class AuditTest : public QObject {
    Q_OBJECT

    Scratch m_pets;

private slots:
    void initTestCase() { writePets(m_pets); }

    void theCommandListsEachFault() {
        const Outcome plain = runProgram(m_pets, {"audit", "pets"});
        QCOMPARE(plain.status, 0);
        for (const char* line :
             {"train: pets/train/dog/broken.png (This is no JPEG", "1 record of val is also in train",
              "val: pets/val/cat/leak.jpg (near copy)", "mislabelled.png, labelled dog", "2 exact copies",
              "black.png (black)", "\"owl\" has 4, and \"cat\" has 31"})
            VERIFY_HOLDS(plain.out, line);
        const Outcome strict = runProgram(m_pets, {"audit", "pets", "--strict", "--json"});
        QCOMPARE(strict.status, 1);
        const QJsonObject report = strict.json();
        QCOMPARE(columnOf(report["statistics"], "split"), "train train val val");
        QCOMPARE(columnOf(report["statistics"], "path"), "0 1 0 1");
        QCOMPARE(columnOf(report["statistics"], "count"), "49 49 13 13");
        QCOMPARE(report["statistics"][0]["std"].toArray().size(), 3);
        QCOMPARE(columnOf(report["duplicates"], "exact"), "true true false");
        QCOMPARE(columnOf(report["duplicates"][2]["records"], "file"), "pets/train/cat/2.png pets/val/cat/leak.jpg");
        QCOMPARE(columnOf(report["duplicates"][2]["records"], "split"), "train val");

        QCOMPARE(runProgram(m_pets, {"audit", "pets/val", "--strict"}).status, 0);
        const Outcome limited = runProgram(m_pets, {"audit", "pets/val", "--strict", "--limit", "5"});
        QCOMPARE(limited.status, 1);
        VERIFY_HOLDS(limited.out, "The audit is incomplete: no finding in the 5 examples that it read");
        QCOMPARE(runProgram(m_pets, {"audit", "pets", "--stage", "9"}).status, 2);
        QCOMPARE(runProgram(m_pets, {"audit", "pets", "--json", "--threads", "1"}).json(), report);
    }

    void changedCopiesAreFoundAndFlawsNamed() {
        const Scratch folder;
        for (int seed = 0; seed < 60; ++seed)
            folder.write(fmt::format("photos/{:02}.png", seed), encodePng(madeUpPhoto(seed)));
        Tensor photo;
        const auto at = [&](int x, int y, int channel) {
            return int(photo.integerAt((std::clamp(y, 0, 31) * 32 + std::clamp(x, 0, 31)) * 3 + channel));
        };
        const auto add = [&](const std::string& name, int seed, Index side, std::function<int(int, int, int)> pixel) {
            photo = madeUpPhoto(seed);
            folder.write("photos/" + name + ".png", encodePng(redrawn(photo, side, pixel)));
        };
        add("mirrored", 1, 32, [&](int x, int y, int c) { return at(31 - x, y, c); });
        add("brighter", 2, 32, [&](int x, int y, int c) { return at(x, y, c) * 5 / 4; });
        add("larger", 3, 64, [&](int x, int y, int c) { return at(x / 2, y / 2, c); });
        folder.write("photos/recoded.jpg", encodeJpeg(madeUpPhoto(4), {.quality = 60}));
        add("dark", 70, 32, [&](int x, int y, int c) { return at(x, y, c) / 12; });
        add("blurred", 71, 32,
            [](int x, int y, int) { return int(128 + 100 * std::sin(x / 7.0) * std::cos(y / 9.0)); });
        add("dot", 72, 1, at);
        const Audit audit = auditOf(OpenFile::read(folder.path("photos")));
        QCOMPARE(outcomeOf(audit), "data 67: copies 4, blank 1, dark 1, blurred 1, odd-size 2");
        std::vector<std::string> pairs;
        for (const RecordGroup& group : audit.copies)
            for (const ListedRecord& member : group.members)
                pairs.push_back(audit.records[member.record].text().substr(folder.path("photos/").size()) +
                                member.note);
        QCOMPARE(joined(pairs, "|"), "01.png|mirrored.pngmirrored copy|02.png|brighter.pngnear copy|03.png|"
                                     "larger.pngnear copy|04.png|recoded.jpgnear copy");
    }

    void statisticsAreThoseOfFloat64() {
        const Scratch folder;
        const Audit audit =
            auditOf(scriptIn(folder, "i = np.arange(5000.0)\n"
                                     "ds = slices(np.stack([i + 1e9, np.where(i < 4, i, np.nan)], 1))"));
        const std::vector<ColumnStatistics>& columns = audit.splits.at(0).components.at(0).columns;
        QCOMPARE(columns.at(0).mean, 1e9 + 2499.5);
        QCOMPARE(columns[0].deviation, std::sqrt((5000.0 * 5000 - 1) / 12));
        QCOMPARE(columns[0].most, 1e9 + 4999);
        QCOMPARE(std::accumulate(columns[0].bins.begin(), columns[0].bins.end(), Index{0}), 5000);
        QCOMPARE(columns.at(1).mean, 1.5);
        QCOMPARE(columns[1].nanCount, 4996);
        QCOMPARE(outcomeOf(audit), "ds 5000: non-finite 4996");
    }

    void layouts_data() {
        // A file is an image if a seed follows its name, and else has the text after the colon.
        QTest::addColumn<QString>("files");
        QTest::addColumn<QString>("outcome");
        const auto row = [](const char* name, const char* files, const char* outcome) {
            QTest::newRow(name) << files << outcome;
        };
        row("three splits", "train/a/1.png=1 test/a/1.png=1 valid/a/1.png=2", "train 1, valid 1, test 1: leak 1");
        row("holdout", "train/1.png=1 holdout/1.png=1", "train 1, holdout 1: leak 1");
        row("splits within classes", "a/train/1.png=1 a/test/1.png=1 b/train/1.png=2", "data 3: leak 1");
        row("a folder that is no split", "train/a/1.png=1 val/a/1.png=2 more/1.png=3", "train 1, val 1, more 1:");
        row("an unknown format", "a/1.png=1 b/1.png=2 b/2.heic:x b/Thumbs.db:x", "data 2: incomplete");
        row("a cover picture", "a/1.png=1 b/1.png=2 cover.png=3", "data 2:");
        row("an empty split", "train/a/1.png=1 train/b/1.png=2 val/a/.keep:", "train 2: incomplete");
        row("a list and a bare folder", "train.csv:id,label|1.png,0|2.png,1 train/1.png=1 train/2.png=2 test/1.png=2",
            "train 2, test 1: leak 1");
        row("rows", "train.csv:a,label|1,0|2,1|2,0|3,1 test.csv:a,label|3,1|4,0",
            "train 4, test 2: leak 1, label-conflict 1, copies 1");
        row("a short row", "train.csv:a,b|1,2|3,4|5,6|7|8,9", "data 4: unreadable 1");
        row("texts", "train/p/1.txt:good train/n/1.txt:bad test/p/1.txt:fine test/n/1.txt:bad",
            "train 2, test 2: leak 1");
    }
    void layouts() {
        QFETCH(QString, files);
        const Scratch folder;
        for (const QString& file : files.split(' '))
            folder.write("set/" + file.section('=', 0, 0).section(':', 0, 0).toStdString(),
                         file.contains('=') ? encodePng(madeUpPhoto(file.section('=', 1).toInt()))
                                            : file.section(':', 1).replace('|', '\n').toStdString());
        QTEST(outcomeOf(auditOf(OpenFile::read(folder.path("set")))), "outcome");
    }

    void masksAreNotBlank() {
        const Scratch folder;
        Tensor mask = Tensor::zeros(DType::UInt8, {32, 32, 1});
        for (int i = 0; i < 4; ++i) {
            mask.mutableData<std::uint8_t>()[i * 99] = 1;
            folder.write(fmt::format("scenes/masks/{}.png", i), encodePng(mask));
            folder.write(fmt::format("scenes/images/{}.png", i), encodePng(madeUpPhoto(i)));
        }
        QCOMPARE(outcomeOf(auditOf(OpenFile::read(folder.path("scenes")))), "data 8:");
    }

    void foldersReadWebPAndTiff() {
        // Both are 2 by 2 pixels of the colour 10, 20, 30.
        const std::string webP =
            QByteArray::fromBase64("UklGRh4AAABXRUJQVlA4TBEAAAAvAUAAAAdQiirUo/+BiOh/AAA=").toStdString();
        const std::string tiff =
            QByteArray::fromBase64(
                "SUkqABQAAACAAoKB6BQSBwWAgAAKAAABAwABAAAAAgAAAAEBAwABAAAAAgAAAAIBAwADAAAAkgAAAAMBAwAB"
                "AAAABQAAAAYBAwABAAAAAgAAABEBBAABAAAACAAAABUBAwABAAAAAwAAABYBAwABAAAAAgAAABcBBAABAAAA"
                "CwAAABwBAwABAAAAAQAAAAAAAAAIAAgACAA=")
                .toStdString();
        const Scratch folder;
        folder.write("set/a/1.webp", webP);
        folder.write("set/b/1.TIF", tiff);
        QCOMPARE(elementsOf(folder, "set"), "2 of 0 uint8 [null,null,3] = [10,10]; 1 int64 [] = [0,1]");
        folder.write("set/a/2.webp", webP.substr(0, 30));
        folder.write("set/b/2.tiff", tiff.substr(0, 40));
        const Audit audit = auditOf(OpenFile::read(folder.path("set")));
        QCOMPARE(outcomeOf(audit), "data 2: unreadable 2, label-conflict 1, copies 1, blank 2");
        QCOMPARE(audit.splits[0].components[0].columns.at(2).mean, 30.0);
        QVERIFY(audit.splits[0].modes == Shares({{"TIFF RGB", 1}, {"WebP RGB", 1}}));
    }

    void scripts_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("outcome");
        const auto row = [](const char* name, const char* code, const char* outcome) {
            QTest::newRow(name) << code << outcome;
        };
        row("arrays", "model.fit(x, y, validation_data=(u, v))", "train 30, validation 11: leak 1");
        row("evaluated", "model.fit(x, y)\nmodel.evaluate(u, v)", "train 30, test 11: leak 1");
        row("evaluated on its training data", "model.fit(x, y)\nmodel.evaluate(x, y)", "train 30, test 30:");
        row("no roles", "a = slices(x)\nb = slices(u)", "a 30, b 11: copies 1, incomplete");
        row("augmented and endless",
            "train = slices(x).repeat().map(lambda i: i + tf.random.normal([8, 8, 3], stddev=200))\nval = slices(u)",
            "train 30, val 11: leak 1");
        row("a dropped batch", "train = slices(x).shuffle(30).batch(16, True).prefetch(1)\nval = slices(u).batch(16)",
            "train 30, val 11: leak 1");
        row("a dropped batch and a map", "train = slices(x).shuffle(30).batch(16, True).map(lambda i: i / 2)",
            "train 16: incomplete");
        row("cut once",
            "ds = slices(x).shuffle(30, reshuffle_each_iteration=False)\ntrain = ds.take(20)\nval = ds.skip(20)",
            "train 20, val 10:");
        row("cut behind a fault",
            "ds = slices(x).map(lambda i: tf.reshape(i, [5]))\ntrain = ds.take(20)\nval = ds.skip(20)",
            "train 30: incomplete");
        row("some batches fail", "ds = slices(x).enumerate().map(lambda n, i: i[:tf.where(n == 7, 4, 8)]).batch(4)",
            "ds 30: odd-size 1, incomplete");
        row("not followed", "import pandas\ntrain = slices(x)\nval = slices(pandas.read_csv('v.csv').values)",
            "train 30: incomplete");
    }
    void scripts() {
        QFETCH(QString, code);
        const Scratch folder;
        QTEST(outcomeOf(auditOf(scriptIn(folder, arrays + code.toStdString()))), "outcome");
    }

    void aMissingFolderIsNamed() {
        const Scratch folder;
        const Audit audit = auditOf(scriptIn(folder, "ds = keras.utils.image_dataset_from_directory('nowhere')"));
        QVERIFY(audit.hasFailed);
        VERIFY_HOLDS(audit.gaps.at(0).c_str(), "nowhere");
    }

    void aSplitThatIsDealtAnewLeaks() {
        const Scratch folder;
        const Audit audit =
            auditOf(scriptIn(folder, arrays + "ds = slices(x).shuffle(30)\ntrain = ds.take(20)\nval = ds.skip(20)"));
        QVERIFY(audit.finding(Kind::Leak) && !audit.passesStrict());
        QVERIFY(recordsToLeaveOut(audit, *audit.finding(Kind::Leak)).empty());
    }

    void unscaledValidationDataIsMarked() {
        const Scratch folder;
        const Audit audit = auditOf(scriptIn(folder, arrays + "model.fit(x / 255, y, validation_data=(u, v))"));
        std::vector<std::string> marked;
        for (const SplitComparison::Row& row : audit.comparisons.at(0).rows)
            if (row.differs)
                marked.push_back(row.aspect);
        QCOMPARE(joined(marked), "range of image, mean of image, deviation of image, distribution of image");
    }

    void aRecordingThatLacksValuesIsNoAllClear() {
        const Audit audit = auditOf(OpenFile(fixtureScript("broken"), {.recording = fixtureRecording("broken")}));
        QVERIFY(!audit.gaps.empty() && !audit.passesStrict());
    }

    void filtersRepairEachFinding_data() {
        QTest::addColumn<QString>("code");
        const QString keras = "%1 = keras.utils.image_dataset_from_directory('pets/%1', image_size=(32, 32)%2)\n";
        QTest::newRow("folder") << "";
        QTest::newRow("Keras") << keras.arg("train", "") + keras.arg("val", "");
        QTest::newRow("Keras, one-hot") << keras.arg("train", ", label_mode='categorical', batch_size=None") +
                                               keras.arg("val", ", label_mode='categorical', batch_size=None");
        QTest::newRow("paths")
            << "import glob\ndef load(path, label):\n"
               "    return tf.io.decode_image(tf.io.read_file(path), 3, expand_animations=False), label\n"
               "a, b = sorted(glob.glob('pets/train/*/*')), sorted(glob.glob('pets/val/*/*'))\n"
               "train = slices((a, [p.split('/')[2] for p in a])).shuffle(99).map(load).batch(8)\n"
               "val = slices((b, [p.split('/')[2] for p in b])).map(load).batch(8)";
    }
    void filtersRepairEachFinding() {
        QFETCH(QString, code);
        OpenFile file = code.isEmpty() ? OpenFile::read(m_pets.path("pets")) : scriptIn(m_pets, code.toStdString());
        QCOMPARE(outcomeOf(auditOf(file)),
                 "train 49, val 13: unreadable 1, leak 1, label-conflict 1, copies 2, blank 1, rare-class 4");
        for (const Kind kind : {Kind::Unreadable, Kind::Leak, Kind::Copies})
            file = withoutFinding(file, kind);
        const Audit audit = auditOf(file);
        QCOMPARE(outcomeOf(audit), "train 46, val 13: blank 1, rare-class 4");
        QVERIFY(audit.passesStrict());
        if (code.contains("keras"))
            QCOMPARE(QString::fromStdString(file.script()->text).count(QRegularExpression("left_out = |filter")), 1);
        QCOMPARE(file.check().count(Severity::Error), 0);
    }

    void kerasSubsetsKeepTheirFiles() {
        const OpenFile file =
            scriptIn(m_pets, "train, val = keras.utils.image_dataset_from_directory(\n"
                             "    'pets/train', image_size=(8, 8), validation_split=0.4, subset='both', seed=3)");
        const Audit before = auditOf(file), after = auditOf(withoutFinding(file, Kind::Unreadable));
        QVERIFY(!after.finding(Kind::Unreadable));
        for (const int split : {0, 1}) {
            QCOMPARE(after.splits.at(split).count, before.splits.at(split).count);
            for (const int component : {0, 1})
                QCOMPARE(after.splits[split].components[component].columns[0].mean,
                         before.splits[split].components[component].columns[0].mean);
        }
    }

    void rowsAreLeftOutByPosition() {
        const Scratch folder;
        const OpenFile file =
            scriptIn(folder, arrays + "train = slices((x, y)).shuffle(30).batch(4)\nval = slices((u, v)).batch(4)");
        QCOMPARE(outcomeOf(auditOf(withoutFinding(file, Kind::Leak))), "train 29, val 11:");
    }

    void normalisingUsesTheTrainingData() {
        const Scratch folder;
        const OpenFile file =
            scriptIn(folder, arrays + "train = slices((x, y)).batch(4)  # kept\nval = slices((x + 64, y)).batch(4)");
        const Audit before = auditOf(file);
        const OpenFile edited = withNormalising(file, before);
        QVERIFY(edited.script()->text.starts_with(prelude + arrays));
        VERIFY_HOLDS(edited.script()->text.c_str(), "# kept");
        const Audit after = auditOf(edited);
        for (const int channel : {0, 1, 2}) {
            const auto column = [&](const Audit& audit, int split) {
                return audit.splits.at(split).components[0].columns.at(channel);
            };
            QVERIFY(std::abs(column(after, 0).mean) < 1e-4 && std::abs(column(after, 0).deviation - 1) < 1e-4);
            QVERIFY(std::abs(column(after, 1).mean - 64 / column(before, 0).deviation) < 1e-4);
        }
        QVERIFY_THROWS_EXCEPTION(Error, withNormalising(edited, before));
    }

    void normalisingWaitsUntilClassNamesAreRead() {
        const std::string start = "ds = keras.utils.image_dataset_from_directory('pets/train', image_size=8)\n"
                                  "names = ds.class_names\n";
        const OpenFile plain = scriptIn(m_pets, start);
        VERIFY_HOLDS(withNormalising(plain, auditOf(plain)).script()->text.c_str(), "ds.class_names\nds = ds.map(");
        const OpenFile unfolded = withoutFinding(plain, Kind::Unreadable);
        const std::string text = withNormalising(unfolded, auditOf(unfolded)).script()->text;
        QVERIFY2(text.find("((image - ") < text.find("ds.class_names = "), text.c_str());
    }

    void exportsKeepTextAsText() {
        const Scratch folder;
        const std::string rows =
            "<i>note</i>,label\n<script>alert(1)</script>,=1+1\n<script>alert(1)</script>,<b>\nx,<b>\n";
        folder.write("=rows.csv", rows);
        folder.write("=rows.toml", "format = 1\n[[stage]]\nop = 'table'\npath = '=rows.csv'\nlabel = 'label'\n");
        for (const char* name : {"audit.html", "audit.csv"})
            QCOMPARE(runProgram(folder, {"audit", "=rows.toml", "--output", name}).status, 0);
        const QString page = QString::fromStdString(readFile(folder.path("audit.html")));
        VERIFY_HOLDS(page, "&#60;script&#62;alert(1)");
        QVERIFY(!page.contains("<script") && !page.contains("<i>") && !page.contains("<b>"));
        const QString list = QString::fromStdString(readFile(folder.path("audit.csv")));
        VERIFY_HOLDS(list, R"("label-conflict",1,"data","'=rows.csv",1,"'=1+1","")");
        QVERIFY(runProgram(folder, {"audit", "=rows.toml", "--output", "=rows.csv"}).status != 0);
        QCOMPARE(readFile(folder.path("=rows.csv")), rows);
    }

    void cancelEndsIt() {
        const Cancel cancel;
        const auto progress = [&](const AuditProgress& now) { now.done == 5 ? cancel.request() : void(); };
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, auditOf(OpenFile::read(m_pets.path("pets")), {.progress = progress, .cancel = cancel}));
    }
};

QTEST_GUILESS_MAIN(AuditTest)
#include "audit_test.moc"
