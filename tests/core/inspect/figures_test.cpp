#include "core/base/text.h"
#include "core/inspect/view_summary.h"

#include <QTest>

using namespace shapescope;

namespace {

/// `scene(i)` is an image of 40 by 60 pixels with one bright object, and `corners(i)` is where that is.
constexpr auto prelude = R"(import numpy as np
import tensorflow as tf
Dataset = tf.data.Dataset
numbers = Dataset.range(24, output_type=tf.int32)
def corners(i):
    left, top = tf.cast(3 + i * 7 % 36, tf.float32), tf.cast(2 + i * 5 % 22, tf.float32)
    return left, top, left + tf.cast(10 + i % 9, tf.float32), top + tf.cast(8 + i % 7, tf.float32)
def inside(i):
    l, t, r, b = corners(i)
    x, y = tf.reshape(tf.range(60.0), [1, 60, 1]), tf.reshape(tf.range(40.0), [40, 1, 1])
    return tf.cast((x >= l) & (x < r) & (y >= t) & (y < b), tf.float32)
def scene(i):
    return inside(i) * 0.6 + tf.random.stateless_uniform([40, 60, 3], [i, 1], maxval=0.3)
def boxed(write):
    return numbers.map(lambda i: (scene(i), tf.reshape(tf.stack(write(*corners(i))), [1, -1])))
def planes(x):
    return tf.transpose(x, [2, 0, 1])
TEXTS = ['the cat sat on the mat', 'the dog', 'a cat and a dog sat by the old red door', 'the cat'] * 3
texts = Dataset.from_tensor_slices(TEXTS)
WORDS = ['the', 'cat', 'dog', 'sat']
wave = tf.sin(tf.range(300.0) / 7.0) + tf.range(300.0) / 100.0
readings = tf.stack([wave * 100.0 + 900.0, wave, tf.cos(tf.range(300.0))  - 50.0], axis=1)
def windows(data, size, drop=True):
    return Dataset.from_tensor_slices(data).window(size, shift=5, drop_remainder=drop).flat_map(lambda w: w.batch(size))
tone = 0.5 * tf.sin(tf.range(4000.0) * 0.7854)
)";

OpenFile scriptOf(const QString& code) {
    return OpenFile(Script{.file = "views.py", .text = prelude + code.toStdString() + "\n"});
}

Preview previewOf(const QString& dataset, const Settings& views = {}) {
    const OpenFile file = scriptOf(dataset.contains("ds = ") ? dataset : "ds = " + dataset);
    const Preview preview = file.preview({.stage = file.outline().output, .views = views});
    if (preview.stage != file.outline().output || preview.elementCount == 0)
        throw std::runtime_error(file.check().diagnostics.empty() ? "No data" : file.check().diagnostics[0].message);
    return preview;
}

QString viewsIn(const Preview& preview) {
    std::vector<std::string> views;
    for (const ComponentView& one : preview.layout->components) {
        const bool isMarks = one.view == View::Boxes || one.view == View::Keypoints;
        views.push_back(ViewChoice{one.view, isMarks ? std::optional(one.convention) : std::nullopt}.text());
    }
    return QString::fromStdString(joined(views));
}

template <typename Panel>
const Panel& panelAt(const Preview& preview, int example) {
    const Panel* panel = preview.thumbnails.at(example).figure->first<Panel>();
    return panel ? *panel : throw std::runtime_error("There is no such panel");
}

Index countOf(const Preview& preview, figure::Flaw flaw) {
    const auto found = preview.summary->flawCounts.find(flaw);
    return found == preview.summary->flawCounts.end() ? 0 : found->second;
}

/// Unknown words in angle brackets, a bar at each cut, and an underscore for each place of padding.
QString marked(const figure::Passage& passage) {
    std::string text = passage.text;
    if (passage.kept.end < text.size())
        text.insert(passage.kept.end, " |");
    for (auto word = passage.unknown.rbegin(); word != passage.unknown.rend(); ++word)
        text.insert(word->end, ">").insert(word->begin, "<");
    if (passage.kept.begin > 0)
        text.insert(passage.kept.begin, " |");
    return QString::fromStdString(std::string(passage.paddingBefore, '_') + text +
                                  std::string(passage.paddingAfter, '_'));
}

std::size_t differentImagesIn(const Preview& draws) {
    std::set<std::string_view> images;
    for (const Thumbnail& draw : draws.thumbnails)
        images.emplace(reinterpret_cast<const char*>(draw.after.pixels), draw.after.byteSize());
    return images.size();
}

} // namespace

class FiguresTest : public QObject {
    Q_OBJECT

private slots:
    void choosesViews_data() {
        QTest::addColumn<QString>("dataset");
        QTest::addColumn<QString>("views");
        const auto row = [](const char* name, const QString& dataset, const QString& views) {
            QTest::newRow(name) << dataset << views;
        };
        const auto mapped = [](const QString& body) { return "numbers.map(lambda i: " + body + ")"; };
        row("mask", mapped("(scene(i), tf.cast(inside(i), tf.int32))"), "image, mask");
        row("mask without channels", mapped("(scene(i), inside(i)[..., 0] * 255)") + ".batch(5)", "image, mask");
        row("mask before its image", mapped("{'a': inside(i), 'b': scene(i)}"), "mask, image");
        row("blended mask", mapped("(scene(i), tf.image.resize(inside(i), [33, 47]))"), "image, mask");
        row("one-hot mask", mapped("(scene(i), tf.one_hot(tf.cast(inside(i)[..., 0], tf.int32) * 2, 3))"),
            "image, mask");
        row("planes first", mapped("(planes(scene(i)) * 4 - 2, planes(inside(i)))") + ".batch(4)", "image, mask");
        row("grey image and mask", mapped("(scene(i)[..., :1], inside(i))"), "image, mask");
        row("boxes that a flip left behind",
            "boxed(lambda l, t, r, b: [l / 60, t / 40, r / 60, b / 40]).map(lambda x, b: (x[::-1, ::-1], b))",
            "image, boxes xyxy fractions");
        row("boxes beside a path", mapped("{'boxes': tf.ones([3, 4]), 'file': tf.strings.as_string(i)}"),
            "hidden, column");
        const QString sound = "Dataset.from_tensors(tone[:600]).map(lambda x: %1)";
        row("decoded sound", sound.arg("tf.audio.decode_wav(tf.audio.encode_wav(x[:, None], 8000))[0]"), "audio");
        row("complex spectra", sound.arg("tf.signal.stft(x, 64, 32)"), "spectrogram");
        row("mel bins",
            sound.arg("tf.math.log(tf.abs(tf.signal.stft(x, 64, 16)) @ tf.signal.linear_to_mel_weight_matrix(8, 33) + "
                      "1)[..., None]"),
            "spectrogram");
        row("mel layer",
            "Dataset.from_tensors(tone).batch(2).map(tf.keras.layers.MelSpectrogram(64, 32, num_mel_bins=8))",
            "spectrogram");
        row("noisy and clean", mapped("(scene(i) + tf.random.normal([40, 60, 3]), scene(i))"), "image, image");
        row("grey and colour", mapped("(tf.image.rgb_to_grayscale(scene(i)), scene(i))"), "image, image");
        row("one-hot label of four", mapped("(scene(i), tf.one_hot(i % 4, 4))"), "image, label");
        row("text label", mapped("(scene(i), tf.constant(['cat', 'dog'])[i % 2])"), "image, label");
        row("caption", mapped("(scene(i), tf.constant(TEXTS)[i % 4])"), "image, text");
        row("voc", "boxed(lambda l, t, r, b: [l, t, r, b])", "image, boxes xyxy pixels");
        row("tensorflow", "boxed(lambda l, t, r, b: [t / 40, l / 60, b / 40, r / 60])", "image, boxes yxyx fractions");
        row("x first fractions", "boxed(lambda l, t, r, b: [l / 60, t / 40, r / 60, b / 40])",
            "image, boxes xyxy fractions");
        row("y first pixels", "boxed(lambda l, t, r, b: [t, l, b, r])", "image, boxes yxyx pixels");
        row("coco", "boxed(lambda l, t, r, b: [l, t, r - l, b - t])", "image, boxes xywh pixels");
        row("yolo", "boxed(lambda l, t, r, b: [2.0, (l + r) / 120, (t + b) / 80, (r - l) / 60, (b - t) / 40])",
            "image, boxes cxcywh fractions");
        row("one box", mapped("(scene(i), tf.stack(corners(i)))"), "image, boxes xyxy pixels");
        row("boxes that missed a flip",
            "boxed(lambda l, t, r, b: [t / 40, l / 60, b / 40, r / 60]).map(lambda x, y: (x[:, ::-1], y))",
            "image, boxes yxyx fractions");
        row("keypoints", mapped("(scene(i), tf.reshape(tf.stack(corners(i)), [2, 2]))"), "image, keypoints xy pixels");
        row("sentences", "texts", "text");
        row("sentence pairs", "texts.map(lambda t: (t, tf.strings.upper(t))).batch(4)", "text, text");
        row("hashed words",
            "texts.map(lambda t: tf.strings.to_hash_bucket_fast(tf.strings.split(t), 99) + 1).padded_batch(4)", "text");
        row("ids and their mask",
            mapped("{'input_ids': tf.range(6) * i, 'attention_mask': tf.ones([6], tf.int32), 'labels': i % 2}"),
            "hidden, text, label");
        row("next value", "windows(wave, 9).map(lambda w: (w[:-1], w[-1])).batch(4)", "series, target");
        row("short windows", "windows(wave, 4).map(lambda w: (w[:-1], w[-1:]))", "series, target");
        row("many lines", "windows(tf.tile(readings, [1, 4]), 13).map(lambda w: (w[:-1], w[-1, 1]))", "series, target");
        row("keras windows", "tf.keras.utils.timeseries_dataset_from_array(readings, wave[24:], 24)", "series, target");
        row("classified series", mapped("(readings[i:i + 40], i % 3)"), "series, label");
        row("tone", mapped("(tone, i % 2)") + ".batch(3)", "audio, label");
        row("stereo", mapped("tf.stack([tone, tone], axis=1)"), "audio");
        row("flat image", mapped("tf.reshape(scene(i), [-1])"), "series");
        row("features", mapped("(tf.random.stateless_normal([5], [i, 0]), i % 2)") + ".batch(7)", "column, label");
        row("columns", mapped("{'a': i, 'b': tf.constant(WORDS)[i % 4], 'c': i > 3}"), "column, column, column");
        row("windows not yet batched", "numbers.window(3)", "hidden");
        row("serialised", mapped("tf.io.serialize_tensor(i)"), "hidden");
    }
    void choosesViews() {
        QFETCH(const QString, dataset);
        QTEST(viewsIn(previewOf(dataset)), "views");
    }

    void keepsChoicesInThePipelineFile() {
        const std::string top = "format = 1\n\n[views]\nimage = \"mask\"\nlabel = \"boxes xywh pixels\"\n";
        const OpenFile file =
            OpenFile::fromPipelineText(top + "\n[[stage]]\nop = \"sample\"\n\n[[stage]]\nop = \"take\"\ncount = 2\n");
        QVERIFY2(file.pipelineText().starts_with(top), file.pipelineText().c_str());
        // A number cannot be boxes, so that choice does not hold here.
        QCOMPARE(viewsIn(file.preview({.stage = 2})), "mask, label");
        QCOMPARE(viewsIn(file.preview({.stage = 2, .views = {{"image", "image"}}})), "image, label");
        try {
            OpenFile::fromPipelineText("format = 1\n[views]\nimage = 'maks'\n");
            QFAIL("A misspelt view was taken");
        } catch (const Error& error) {
            QVERIFY2(error.message.find("mask") != std::string::npos, error.what());
        }
    }

    void aChoiceOutlastsTheName() {
        const Preview preview = previewOf(
            "numbers.map(lambda i: (scene(i), inside(i)))"
            ".map(lambda photo, depth: (photo, depth)).map(lambda *both: (both[0], both[1] + both[0][..., :1] * 0))",
            {{"depth", "image"}});
        QCOMPARE(viewsIn(preview), "image, image");
        QCOMPARE(preview.layout->components[1].key, "depth");
    }

    void countsTheClassesOfMasks() {
        const Preview preview = previewOf("numbers.take(1).map(lambda i: (scene(i), inside(i) * 3))");
        QCOMPARE(preview.summary->classPixels, (std::map<Index, Index>{{0, 2320}, {3, 80}}));
        QCOMPARE(preview.summary->strayPixels, 0);
    }

    void findsValuesThatAreNoClass_data() {
        QTest::addColumn<QString>("mask");
        QTest::addColumn<Index>("flawed");
        QTest::newRow("nearest") << "tf.image.resize(inside(i), [320, 480], 'nearest')" << Index{0};
        QTest::newRow("bilinear") << "tf.image.resize(inside(i), [320, 480])" << Index{24};
        QTest::newRow("rounded") << "tf.cast(tf.image.resize(inside(i) * 255, [80, 120]), tf.uint8)" << Index{24};
        QTest::newRow("divided") << "inside(i) / 255" << Index{24};
        QTest::newRow("a thin class") << "tf.concat([inside(i)[1:], tf.fill([1, 60, 1], 2.0)], 0)" << Index{0};
        QTest::newRow("not a number") << "inside(i) / inside(i)" << Index{24};
    }
    void findsValuesThatAreNoClass() {
        QFETCH(const QString, mask);
        QFETCH(const Index, flawed);
        const Preview preview = previewOf("numbers.map(lambda i: {'image': scene(i), 'mask': " + mask + "})");
        QCOMPARE(countOf(preview, figure::Flaw::StrayValues), flawed);
        const auto shown = panelAt<figure::Picture>(preview, 0).classes.values<std::uint8_t>();
        QCOMPARE(std::ranges::count(shown, figure::Picture::stray) > 0, flawed > 0);
    }

    void placesBoxes_data() {
        QTest::addColumn<QString>("batching");
        QTest::newRow("single") << "";
        QTest::newRow("padded") << ".padded_batch(6)";
        QTest::newRow("padded with -1") << ".padded_batch(6, padding_values=(0.0, -1.0, -1))";
        QTest::newRow("ragged") << ".ragged_batch(6)";
    }
    void placesBoxes() {
        QFETCH(const QString, batching);
        const Preview preview = previewOf(
            "numbers.map(lambda i: (scene(i), tf.tile([tf.stack(corners(i))], [i % 3, 1]), tf.range(i % 3) + 7))" +
            batching);
        QCOMPARE(viewsIn(preview), "image, boxes xyxy pixels, label");
        QCOMPARE(preview.summary->boxCount, 24);
        QVERIFY(preview.summary->flawCounts.empty() && preview.labelCounts.empty());
        const figure::Mark& box = panelAt<figure::Picture>(preview, 2).boxes.at(1);
        QCOMPARE(box.number, 8);
        QCOMPARE((QList{box.left * 60, box.top * 40, box.right * 60, box.bottom * 40}).first(2),
                 (QList<float>{17, 12}));
        QCOMPARE(box.right * 60, 29.0F);
    }

    void marksOddBoxes() {
        const Settings corners{{"1", "boxes xyxy pixels"}};
        QCOMPARE(countOf(previewOf("boxed(lambda l, t, r, b: [r, t, l, b])", corners), figure::Flaw::EmptyBox), 24);
        QCOMPARE(countOf(previewOf("boxed(lambda l, t, r, b: [l, t, r + 60, b])", corners), figure::Flaw::Outside), 24);
    }

    void readsIdsAsWords_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("second");
        QTest::addColumn<QString>("third");
        const QString layer = "v = tf.keras.layers.TextVectorization(vocabulary=WORDS, output_sequence_length=5)\n";
        const QString cut = "<a> cat <and> <a> dog | sat by the old red door";
        QTest::newRow("vectorised") << layer + "ds = texts.map(v)"
                                    << "the dog___" << cut;
        QTest::newRow("in batches") << layer + "ds = texts.batch(4).map(v).unbatch().batch(5).prefetch(1)"
                                    << "the dog___" << cut;
        QTest::newRow("adapted to more than tracing reads")
            << "v = tf.keras.layers.TextVectorization(6, output_sequence_length=5)\n"
               "v.adapt(Dataset.from_tensor_slices(WORDS * 50).shuffle(9).batch(8))\nds = texts.batch(4).map(v)"
            << "the dog___" << cut;
        QTest::newRow("beforehand") << layer + "ds = Dataset.from_tensor_slices(v(TEXTS))"
                                    << "the dog___"
                                    << "<[UNK]> cat <[UNK]> <[UNK]> dog";
        const QString lookup =
            "v = tf.keras.layers.StringLookup(vocabulary=WORDS)\nds = texts.map(tf.strings.split).map(v)";
        QTest::newRow("cut later") << lookup + ".map(lambda x: x[:5]).padded_batch(4)"
                                   << "the dog___" << cut;
        QTest::newRow("cut in front") << lookup + ".map(lambda x: x[-4:])"
                                      << "the dog"
                                      << "a cat and a dog sat by | the <old> <red> <door>";
        QTest::newRow("shifted") << lookup + ".map(lambda x: x[:3] + 1)"
                                 << "2 4"
                                 << "1 3 1";
        QTest::newRow("table")
            << "t = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(WORDS, [0, 5, 6, 7]), -1)\n"
               "ds = texts.map(lambda s: t.lookup(tf.strings.split(s))[:8]).padded_batch(4)"
            << "the dog______"
            << "<a> cat <and> <a> dog sat <by> the | old red door";
        QTest::newRow("characters")
            << "v = tf.keras.layers.StringLookup(vocabulary=list('the casonm'))\n"
               "ds = Dataset.from_tensor_slices(v(tf.strings.unicode_split(TEXTS[0], 'UTF-8'))).batch(7)"
            << " sat on"
            << " the ma";
    }
    void readsIdsAsWords() {
        QFETCH(const QString, code);
        const Preview preview = previewOf(code);
        QTEST(marked(panelAt<figure::Passage>(preview, 1)), "second");
        QTEST(marked(panelAt<figure::Passage>(preview, 2)), "third");
    }

    void sumsUpTexts() {
        const Preview preview =
            previewOf("v = tf.keras.layers.TextVectorization(vocabulary=WORDS, output_sequence_length=5)\n"
                      "ds = texts.shuffle(12).batch(5).map(v)");
        const ViewSummary& summary = *preview.summary;
        QCOMPARE((QList{summary.tokenCount, summary.unknownCount, summary.paddingCount, summary.measuredCount}),
                 (QList<Index>{42, 12, 18, 12}));
        QCOMPARE(countOf(preview, figure::Flaw::Cut), 6);
        QCOMPARE(summary.lengths.extent, "2 to 11");
        QCOMPARE(summary.lengths.bars.front().count, 6);
    }

    void placesTargets() {
        const Preview sound = previewOf("windows(readings, 13).map(lambda w: (w[:-1], w[-1, 1])).batch(8)");
        QVERIFY(sound.summary->flawCounts.empty());
        const auto& window = panelAt<figure::Window>(sound, 0);
        QCOMPARE((QList{window.lines[0].number, window.targetStep, sound.type.holdsWindows ? Index{1} : 0}),
                 (QList<Index>{1, 12, 1}));
        const Preview leaking = previewOf("windows(readings, 12).map(lambda w: (w, w[-1, 2]))");
        QCOMPARE(leaking.layout->target.repeatedStep, 11);
        QCOMPARE(countOf(leaking, figure::Flaw::TargetInWindow), 58);
        const Preview shifted = previewOf("windows(wave, 12).map(lambda w: (w[:-1], w[1:]))");
        QCOMPARE(shifted.layout->target.repeatedStep, 1);
        QVERIFY(shifted.summary->flawCounts.empty());
    }

    void marksShortWindowsAndGaps() {
        const Preview preview = previewOf("windows(tf.where(tf.range(300) == 4, np.nan, wave), 12, False)");
        QCOMPARE(countOf(preview, figure::Flaw::ShortWindow), 2);
        QCOMPARE(countOf(preview, figure::Flaw::NotFinite), 1);
    }

    void drawsSounds() {
        const Preview preview = previewOf("Dataset.from_tensor_slices([1.0, 0.0, 9.0]).map(lambda gain: "
                                          "(tf.clip_by_value(tone * gain, -1, 1), 16000))");
        QCOMPARE(preview.layout->sampleRate, 16'000);
        QVERIFY(preview.labelCounts.empty());
        QCOMPARE(countOf(preview, figure::Flaw::Silent), 1);
        QCOMPARE(countOf(preview, figure::Flaw::Clipped), 1);
        // An eighth of the sample rate lies a quarter of the way up.
        const Tensor& pixels = panelAt<figure::Sound>(preview, 0).spectrogram.pixels;
        Index brightest = 0;
        for (Index y = 0; y < pixels.dim(0); ++y)
            brightest = pixels.row(y).integerAt(1) > pixels.row(brightest).integerAt(1) ? y : brightest;
        QVERIFY(std::abs(brightest - pixels.dim(0) * 3 / 4) <= 1);
    }

    void chartsColumns() {
        const Preview preview =
            previewOf("numbers.map(lambda i: {'n': i * 10, 'root': tf.sqrt(tf.cast(i - 2, tf.float32)), "
                      "'word': tf.constant(WORDS)[i * i % 4]}).batch(5)");
        for (const ViewSummary::Histogram& column : preview.summary->columns) {
            Index rows = 0;
            for (const auto& bar : column.bars)
                rows += bar.count;
            QCOMPARE(rows, 24);
        }
        QCOMPARE(preview.summary->columns[0].bars[1].name, "20 to 39");
        QCOMPARE(preview.summary->columns[1].bars.back().count, 2);
        QCOMPARE(preview.summary->columns[2].extent, "2 values");
    }

    void drawsOneRecordManyTimes_data() {
        QTest::addColumn<QString>("stages");
        QTest::addColumn<int>("images");
        const QString flip = ".map(lambda x: tf.image.random_flip_left_right(x))";
        QTest::newRow("nothing random") << ".shuffle(9).batch(4)" << 1;
        QTest::newRow("a flip") << ".shuffle(9)" + flip + ".repeat().batch(4)" << 2;
        QTest::newRow("two flips") << flip + ".batch(4).map(lambda x: tf.image.random_flip_up_down(x))" << 4;
        QTest::newRow("cached") << flip + ".cache().shuffle(9)" << 1;
        QTest::newRow("in passes") << ".batch(2).unbatch()" + flip + ".enumerate()" << 2;
    }
    void drawsOneRecordManyTimes() {
        QFETCH(const QString, stages);
        QFETCH(const int, images);
        const OpenFile file = scriptOf("ds = numbers.take(6).map(scene)" + stages);
        const int stage = file.outline().output;
        const Preview draws = drawsOf(file, *file.element(stage, {1}).record, 24, {.stage = stage});
        QCOMPARE(draws.thumbnails.size(), 24U);
        QCOMPARE(differentImagesIn(draws), static_cast<std::size_t>(images));
        QCOMPARE(draws.summary->areAlike, images == 1);
    }

    void survivesAnyChoice() {
        for (const char* value :
             {"scene(i)", "tf.fill([i % 3, 4], np.inf)", "tf.zeros([i % 2, 9, 9]) / 0", "tone[:i]",
              "tf.constant(WORDS)[:i % 3]", "tf.sparse.from_dense(tf.range(i))", "i > 2",
              "tf.ragged.constant([[1, 2], [3]])", "tf.fill([8, 8], 1e38) * tf.cast(i - 2, tf.float32)"}) {
            for (const char* beside : {"scene(i)", "wave[:9]"}) {
                const OpenFile file =
                    scriptOf(QString("ds = numbers.take(4).map(lambda i: {'a': %1, 'b': %2})").arg(beside, value));
                const int stage = file.outline().output;
                for (const View view : std::vector(file.preview({.stage = stage}).layout->components[1].possible)) {
                    const Preview preview = file.preview({stage, true, {}, {{"b", std::string(nameOf(view))}}});
                    QCOMPARE(preview.layout->components[1].view, view);
                    QVERIFY2(preview.elementCount == 4 && preview.evidence.failureCount == 0, value);
                }
            }
        }
    }
};

QTEST_GUILESS_MAIN(FiguresTest)
#include "figures_test.moc"
