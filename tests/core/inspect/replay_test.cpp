// Recordings of PyTorch scripts: reading them, and what the door gives for them.
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/export.h"
#include "core/inspect/recorded.h"
#include "core/inspect/report_json.h"
#include "core/inspect/report_text.h"
#include "core/live/recording_reader.h"
#include "tests/support/live_fixtures.h"
#include "tests/support/scratch.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

const std::string header = R"({"event": "recording", "version": 1})"
                           "\n";

OpenFile recorded(const std::string& name, const std::string& output = {}) {
    return OpenFile(fixtureScript(name), {.output = output, .recording = fixtureRecording(name)});
}

/// The number of the first stage with that op.
int numberOf(const Report& report, const std::string& op) {
    return std::ranges::find(report.stages, op, &StageReport::op)->number;
}

QString opsUpTo(const Report& report, int last) {
    std::vector<std::string> ops;
    for (int stage = last; stage > 0; stage = report.inputOf(stage))
        ops.insert(ops.begin(), report.stage(stage)->op);
    return QString::fromStdString(joined(ops, " "));
}

QString refusalOf(const std::function<void()>& action) try {
    action();
    return "no refusal";
} catch (const Error& error) {
    return QString::fromStdString(error.message);
}

#define VERIFY_HAS(text, part) QVERIFY2(QString(text).contains(part), qUtf8Printable(QString(text)))

} // namespace

class ReplayTest : public QObject {
    Q_OBJECT

private slots:
    void refusesWhatItCannotRead_data() {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("reason");
        const auto row = [](const char* name, const std::string& bytes, const char* reason) {
            QTest::newRow(name) << QByteArray::fromStdString(bytes) << reason;
        };
        const auto event = [](const std::string& fields) { return header + "{\"event\": " + fields + "}\n"; };
        row("empty", "", "no recording");
        row("a script", "import torch\n", "no recording");
        row("later version", "{\"event\": \"recording\", \"version\": 2}\n", "has version 2");
        row("broken line", header + "{\"event\n", "a line is no JSON object");
        row("wrong type", event(R"("loader", "id": "one")"), "`id` is not an integer");
        row("no pass", event(R"("record", "id": 1, "pass": 9)"), "has not started");
        row("huge event", event(R"("note", "bytes": 9000000000)"), "more than 256 MiB");
        row("long line", header + std::string(17 << 20, ' '), "more than 16 MiB");
        row("sample beyond its bytes",
            event(R"("setup", "values": [{"id": 1, "dtype": "uint8", "shape": [4], )"
                  R"("sample": {"offset": 0, "size": 4, "dtype": "uint8", "shape": [4]}}])"),
            "does not fit its bytes");
        std::string nest = "{}";
        for (int depth = 0; depth < 5'000; ++depth)
            nest = "{\"items\": [" + nest + "]}";
        row("deep item", event(R"("object", "id": 1, "args": [)" + nest + "]"), "nested more than");
    }

    void refusesWhatItCannotRead() {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, reason);
        VERIFY_HAS(refusalOf([&] { live::readRecording(bytes.toStdString()); }), reason);
    }

    void readsInPiecesOfAnySizeAndSkipsWhatItDoesNotKnow() {
        const std::string bytes = fixtureBytes("tiny") + "{\"event\": \"new\", \"bytes\": 3, \"more\": []}\na\nb";
        live::RecordingReader reader;
        for (const char& byte : bytes)
            reader.add({&byte, 1});
        const live::Recording piecewise = std::move(reader).finish();
        QCOMPARE(piecewise.values.size(), live::readRecording(bytes)->values.size());
        QCOMPARE(piecewise.reason, live::Recording::Reason::Failed);
        QCOMPARE(piecewise.others.at(0).bytes.read().view(), "a\nb");
    }

    void recordingThatIsCutOffKeepsWhatWasSeenAndSaysSo() {
        const std::string bytes = fixtureBytes("train");
        Index seen = 0;
        for (std::size_t size = 400; size + 1 < bytes.size(); size += bytes.size() / 12) {
            const Report report =
                outline(fixtureScript("train"), {.recording = live::readRecording(bytes.substr(0, size))});
            QCOMPARE(report.recorded->interruption, "The run was cut off");
            QVERIFY(!report.coverage.isComplete());
            QVERIFY(report.recorded->recordsSeen >= seen);
            seen = report.recorded->recordsSeen;
        }
        QVERIFY(seen >= 8);
    }

    void loaderThatWasNotMadeYetIsNotCovered() {
        const std::string end = R"({"event": "end", "reason": "enough", "unmade": [[1, 16]]})";
        const Report report =
            outline(fixtureScript("train"), {.recording = live::readRecording(fixtureBytes("train") + end + "\n")});
        VERIFY_HAS(QString::fromStdString(report.coverage.text()), "had not made yet was not");
    }

    void stagesLeadFromTheDatasetToTheLoader() {
        const Report report = recorded("train").outline();
        QCOMPARE(opsUpTo(report, report.output), "Blobs Image.open convert Resize GaussianBlur ToTensor Normalize "
                                                 "__getitem__ Subset RandomSampler default_collate DataLoader");
        QCOMPARE(report.stage(report.output)->variable, "loader");
        QCOMPARE(report.stage(numberOf(report, "Resize"))->span.text(), "transforms.Resize((12, 12))");
        const Span open = report.stage(2)->span;
        QCOMPARE(open.text(), "Image.open(self.files[index])");
        QVERIFY(open.source->place().file.ends_with("/blobs.py"));
        QCOMPARE(report.typeOf(2)->element.text(), "(PIL RGB uint8 [16, ?, 3], int)");
        QCOMPARE(report.typeOf(2)->classNames()->at(1), "green");
        const Report chosen = recorded("train", "val_loader").outline();
        QCOMPARE(chosen.typeOf(chosen.output)->element.text(), "(float32 [2, 3, 12, 12], int64 [2])");
    }

    void sizeThatVariesKeepsItsOriginAndItsReason() {
        const Report report = recorded("train").outline();
        const auto originAt = [&](int stage, int component, int axis) {
            return report.typeOf(stage)->element.components[component].shape.axes[axis].origin;
        };
        QCOMPARE(originAt(3, 0, 1), originAt(2, 0, 1));
        QCOMPARE(originAt(3, 0, 1)->stage, 2);
        QCOMPARE(originAt(3, 0, 1)->reason, "It differs from record to record: 16, 18, 20 and 22 were seen");
        QCOMPARE(originAt(report.output, 1, 0), originAt(report.output, 0, 0));
        QCOMPARE(originAt(report.output, 0, 0)->reason, "The last batch is short: 10 records in batches of 4 leave 2");
    }

    void jsonNamesLoadersShapesFilesAndModels() {
        const Report report = recorded("train").outline();
        const QJsonDocument json = QJsonDocument::fromJson(QByteArray::fromStdString(reportJson(report)));
        const QJsonValue loader = json["stages"][report.output - 1];
        QCOMPARE(loader["op"], "DataLoader");
        QCOMPARE(loader["name"], "loader");
        QCOMPARE(loader["components"][1]["path"], "1");
        QCOMPARE(loader["components"][1]["dtype"], "int64");
        QCOMPARE(loader["components"][1]["seen"], QJsonArray({QJsonArray{4}, QJsonArray{2}}));
        QVERIFY(json["stages"][1]["file"].toString().endsWith("blobs.py"));
        QCOMPARE(json["models"][0]["layers"][2]["shape"], QJsonArray({QJsonValue(), 3}));
        QCOMPARE(json["models"][0]["losses"][0]["name"], "CrossEntropyLoss");
    }

    void modelHasItsModulesFeedsAndLoss() {
        const Report report = recorded("train").outline();
        const ModelReport& model = report.models.at(0);
        QCOMPARE(model.name, "model");
        QCOMPARE(model.parameters, 112 + 1203);
        QCOMPARE(model.layers.at(2).span.text(), "nn.Linear(400, 3)");
        QCOMPARE(model.layers.at(2).inputs, std::vector{model.layers.at(1).number});
        QCOMPARE(model.feeds.size(), 2);
        QCOMPARE(model.feeds[0].stage, report.output);
        QCOMPARE(model.feeds[1].purpose, FeedPurpose::Validation);
        QCOMPARE(model.losses.at(0).targets->text(), "int64 [4]");
        const LayerReport failed = recorded("tiny").outline().models.at(0).layers.at(1);
        QVERIFY(failed.hasFailed);
        QCOMPARE(failed.arguments.at(0).text(), "float32 [2, 3]");
    }

    void otherDatasetsHaveTheirStages() {
        const Report report = recorded("tables").outline();
        QCOMPARE(report.stage(3)->op, "ConcatDataset");
        QCOMPARE(report.stage(3)->inputs, (std::vector{1, 2}));
        QCOMPARE(report.typeOf(numberOf(report, "flip"))->element.names(), (std::vector<std::string>{"image", "mask"}));
        QCOMPARE(opsUpTo(report, report.stages.back().number),
                 "Ticks torch.arange __iter__ default_collate DataLoader");
    }

    void everyStageHasImagesByLabelWithWhatEnteredIt() {
        const OpenFile file = recorded("train");
        for (int stage = 3; stage <= file.outline().output; ++stage) {
            const Preview preview = file.preview({stage, true});
            QCOMPARE(preview.thumbnails.size(), 10);
            QCOMPARE(preview.labelCounts.size(), 3);
            QVERIFY(std::ranges::all_of(preview.thumbnails, [](const Thumbnail& each) { return each.before.pixels; }));
        }
        const Thumbnail resized = file.preview({4, true}).thumbnails.front();
        QCOMPARE(std::pair(resized.before.height, resized.after.height), std::pair(16, 12));
    }

    void followsARecordFromItsFileIntoItsBatch() {
        const OpenFile file = recorded("train");
        const int last = file.outline().output;
        const std::optional<RecordPlace> record = file.element(last, {1, 2}).record;
        QVERIFY(record->file.starts_with("blobs/"));
        const std::vector<Visit> way = file.follow(*record, last);
        QCOMPARE(way.size(), last);
        QCOMPARE(way.front().components[0].stringAt(), record->file);
        QCOMPARE(way.back().index, (ExampleIndex{1, 2}));
        const Tensor &scaled = way[5].components[0], &normalised = way[6].components[0];
        QCOMPARE(static_cast<float>(normalised.realAt(70)), static_cast<float>((scaled.realAt(70) - 0.5) / 0.25));
        QCOMPARE(way.back().components[0].bytes(), normalised.bytes());
        QCOMPARE(followRequest(file.outline(), *record)->loader, 1);
    }

    void anotherRunDrawsOneRecordAnew() {
        const Report report = recorded("train").outline();
        const int stage = numberOf(report, "Normalize");
        const OpenFile again = recorded("train.follow");
        RecordPlace record = *again.element(1, {}).record;
        const Counterpart followed = counterpartIn(again, report, record, stage);
        QCOMPARE(followed.file.outline().stage(followed.stage)->op, "Normalize");
        const std::vector<Visit> way = wayOf(followed, report);
        QCOMPARE(way.front().components[0].stringAt(), followed.record.file);
        QCOMPARE(std::ranges::count(way, stage, &Visit::stage), 1);
        QCOMPARE(again.outline().stage(counterpartIn(again, report, record, report.output).stage)->op, "RandomSampler");
        ++record.index;
        VERIFY_HAS(refusalOf([&] { counterpartIn(again, report, record, stage); }), "another record in its place");
    }

    void scanListsEveryRecordThatFails() {
        const auto filesOf = [](const Report& report) {
            std::vector<std::string> files;
            for (const FaultPtr& failure : report.evidence.failures)
                files.push_back(failure->witnesses.at(0).records.at(0).text());
            return joined(files);
        };
        QCOMPARE(filesOf(recorded("broken").outline()), "damaged/green/1.png");
        const OpenFile scanned = recorded("broken.scan");
        QCOMPARE(filesOf(scanned.outline()), "damaged/green/1.png, damaged/red/3.png");
        QCOMPARE(scanned.outline().coverage.extent, "on all 12 records");
        const std::vector<Visit> way =
            scanned.follow(scanned.outline().evidence.failures[1]->witnesses[0].records[0], 1);
        QCOMPARE(way.back().outcome, Visit::Outcome::Failed);
        QCOMPARE(way.back().stage, 1);
    }

    void scanListsEveryRecordOfAnotherShape() {
        const Report report = recorded("odd.scan").check();
        QCOMPARE(report.count(Severity::Error), 1);
        const Diagnostic& error = report.diagnostics.front();
        QCOMPARE(error.code, code::BatchShapesDiffer);
        QCOMPARE(error.shapeCounts, (decltype(error.shapeCounts){{{2, 4}, 38}, {{3, 4}, 2}}));
        QCOMPARE(error.badRecords.size(), 2);
        QCOMPARE(error.badRecords[1].index, 34);
        QCOMPARE(error.witnesses.at(1).records.at(0).index, 21);
        const std::vector<OddRecords> odd = oddRecordsOf(report);
        QCOMPARE(odd.at(0).records.at(0).second, "([3, 4], [])");
        QCOMPARE(odd.at(1).count, 4);
    }

    void batchOfListsIsShownRecordByRecord() {
        const OpenFile file = recorded("odd.scan", "scenes");
        const Report& report = file.outline();
        QCOMPARE(opsUpTo(report, report.output - 2),
                 "Boxes torch.rand torch.rand Multiply __getitem__ SequentialSampler");
        const Preview preview = file.preview({report.output});
        QCOMPARE(preview.stage, report.output - 2);
        QCOMPARE(preview.thumbnails.size(), 6);
    }

    void linesHaveTheShapesThatWereSeen() {
        const OpenFile file = recorded("train");
        const auto shapesOf = [&](const SourcePlace& place) {
            QString text;
            for (const LineShape& shape : file.lineShapes(place))
                text += QString("%1: %2\n").arg(shape.line).arg(QString::fromStdString(shape.text));
            return text;
        };
        VERIFY_HAS(shapesOf({}), "9: (PIL RGB uint8 [12, 12, 3], int)");
        VERIFY_HAS(shapesOf({}), "15: (float32 [?, 3, 12, 12], int64 [?])");
        VERIFY_HAS(shapesOf({}), "19: float32 [?, 400]");
        VERIFY_HAS(shapesOf(file.modules().at(0)), "17: PIL RGB uint8 [16, ?, 3]");
    }

    void sampleSaysThatItIsOneAndIsNeverWritten() {
        const OpenFile file = recorded("tables");
        const Report report = file.sample();
        QVERIFY(!report.evidence.complete);
        VERIFY_HAS(QString::fromStdString(reportText(report)), " of 2,011 records");
        QVERIFY(!file.preview({report.output}).evidence.complete);
        const Scratch scratch;
        VERIFY_HAS(refusalOf([&] { runInto(scratch.path("rows.npz"), file.check(), {}); }), "not all there");
        QVERIFY(!QFile::exists(QString::fromStdString(scratch.path("rows.npz"))));
        VERIFY_HAS(refusalOf([&] { file.iterate(); }), "not all there");
    }

    void thinnedArrayHasItsTrueShapeButIsNeverHandedOut() {
        const OpenFile file = recorded("tables");
        const int stage = numberOf(file.outline(), "flip");
        const Tensor image = file.element(stage, {5}).element.components.at(0);
        QCOMPARE(image.shape(), (Shape{3, 200, 300}));
        QCOMPARE(image.realAt(image.size() - 1), 5.0 / 8);
        VERIFY_HAS(QString::fromStdString(file.outline().stage(stage)->thinning), "evenly spaced");
        VERIFY_HAS(refusalOf([&] { file.iterate({.stage = stage}); }), "not all there");
        QVERIFY(run(file.check(), {.stage = stage, .show = 6}).samples.empty());
    }

    void exportWritesEveryBatchAndSparesItsInputs() {
        const OpenFile file = recorded("train.export");
        const Scratch scratch;
        QCOMPARE(whyUnwritten(runInto(scratch.path("all.jsonl"), file.check(), {})), std::nullopt);
        QCOMPARE(std::ranges::count(readFile(scratch.path("all.jsonl")), '\n'), 10);
        QVERIFY(file.options().recording->pathsRead().contains(file.script()->base + "/blobs/red/2.png"));
    }

    void noticesThatAModuleHasChanged() {
        const LiveRun run{fixtureRecording("train")};
        Script script = fixtureScript("train");
        QVERIFY(!hasChangedModule(run, script));
        script.modules.push_back({script.base + "/blobs.py", "class Blobs: ...\n"});
        QVERIFY(hasChangedModule(run, script));
        QVERIFY(!hasChangedModule({live::readRecording(fixtureBytes("train"))}, fixtureScript("train")));
    }
};

QTEST_GUILESS_MAIN(ReplayTest)
#include "replay_test.moc"
