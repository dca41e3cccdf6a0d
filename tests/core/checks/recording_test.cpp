// Facts and warnings from a dataflow that is written down by hand, as a recording of another framework would be.

#include "core/checks/warnings/warnings.h"

#include <QTest>

using namespace shapescope;

namespace {

constexpr Index side = 16;

/// An image whose item at each position is `level(position)`.
Tensor imageOf(Index channels, const std::function<double(Index)>& level) {
    Tensor image = Tensor::allocate(DType::Float32, {side, side, channels});
    for (Index i = 0; i < image.size(); ++i)
        image.mutableData<float>()[i] = static_cast<float>(level(i));
    return image;
}

Tensor photo(double brightest) {
    return imageOf(3, [=](Index i) { return static_cast<double>(i % 256) / 255 * brightest; });
}

/// A dataset of images and masks in the words of PyTorch. Each op stands on a line of its own, from line 1.
class Recording {
public:
    Recording() {
        const Tensor classes = imageOf(1, [](Index i) { return std::floor(static_cast<double>(i) / 100); });
        m_last = &flow.addStage(OpKind::Other, {}, typeOf(photo(255), classes), stepOf("SegmentationDataset", 1));
        image = &flow.addComponent(*m_last, {});
        mask = &flow.addComponent(*m_last, {});
        flow.run.observations[1].first.push_back({.components = {photo(255), classes}});
    }

    /// An op in the stage that comes next, and what it was seen to give.
    FlowValue& call(std::string name, Semantics semantics, FlowValues operands, const Tensor& seen) {
        FlowValue& value =
            flow.add(semantics, std::move(operands), TensorType::of(seen), stepOf(std::move(name), m_last->id + 1));
        value.samples = {seen};
        return value;
    }

    FlowStage& stage(std::string name, Semantics semantics) {
        FlowStage& added = flow.addStage(semantics, {m_last}, m_last->type, stepOf(name, m_last->id + 1));
        added.title = std::move(name);
        image = &flow.addComponent(added, {image});
        mask = &flow.addComponent(added, {mask});
        flow.output = added.id;
        return *(m_last = &added);
    }

    const FlowValue* number(double value) { return &flow.addConstant(Tensor::scalar(value)); }

    /// "code@line" for each, with the line of its cause or of the call.
    QStringList warnings() const {
        QStringList found;
        for (const checks::Diagnostic& warning : checks::warningsOf(flow))
            found << QString::fromStdString(fmt::format(
                "{}@{}", warning.code.name, (warning.cause ? warning.cause->place : warning.place).span.line()));
        return found;
    }

    Dataflow flow;
    const FlowValue* image = nullptr;
    const FlowValue* mask = nullptr;

private:
    static std::shared_ptr<const DatasetType> typeOf(const Tensor& first, const Tensor& second) {
        return std::make_shared<DatasetType>(DatasetType{
            ElementType::tuple(std::vector{TensorType::of(first), TensorType::of(second)}), Cardinality::exactly(100)});
    }

    StepPtr stepOf(std::string name, int stage) {
        const Span span{m_script, m_lines, m_lines + 1};
        ++m_lines;
        return std::make_shared<Step>(Step{.op = std::move(name), .span = span, .name = span, .stage = stage});
    }

    SourcePtr m_script = std::make_shared<Source>(std::string(20, '\n'));
    std::uint32_t m_lines = 0;
    FlowStage* m_last = nullptr;
};

} // namespace

class RecordingTest : public QObject {
    Q_OBJECT

private slots:
    void knowsRolesScalingsAndCounts() {
        Recording data;
        const FlowValue& scaled = data.call("ToTensor", OpKind::Divide, {data.image, data.number(255)}, photo(1));
        data.image = &scaled;
        data.stage("transform", OpKind::Map);
        FlowStage& part = data.stage("Subset", OpKind::Skip);
        part.attributes[Attr::Count] = data.number(20);

        const Facts facts(data.flow);
        QCOMPARE(facts.roleOf(*data.image), Role::Image);
        QCOMPARE(facts.roleOf(*data.mask), Role::Mask);
        QCOMPARE(Axes(*data.image).roleOf(-1), AxisRole::Channel);
        QCOMPARE(Axes(*data.image).roleOf(1), AxisRole::Width);
        QCOMPARE(facts.scalingOf(*data.image).toUnit, &scaled);
        QVERIFY(facts.rangeOf(scaled).isUnit());
        QCOMPARE(facts.orderOf(part).records.begin.value_or(0), 20);
        QCOMPARE(facts.orderOf(part).records.of, &data.flow.stage(1));
        QCOMPARE(data.warnings(), QStringList());
    }

    void warnsOfASecondScaling() {
        Recording data;
        data.image = &data.call("ToTensor", OpKind::Divide, {data.image, data.number(255)}, photo(1));
        data.image = &data.call("torch.mul", OpKind::Multiply, {data.number(1.0 / 255), data.image}, photo(1.0 / 255));
        data.stage("transform", OpKind::Map);
        QCOMPARE(data.warnings(), QStringList{"scaled-twice@3"});
    }

    void warnsOfAMaskThatIsLeftBehind() {
        for (const bool movesMask : {false, true}) {
            Recording data;
            const Semantics flip{OpKind::Flip, Trait::Random};
            FlowValue& flipped = data.call("RandomHorizontalFlip", flip, {data.image}, photo(255));
            flipped.attributes[Attr::Seed] = data.number(7);
            data.image = &flipped;
            if (movesMask) {
                FlowValue& other =
                    data.call("RandomHorizontalFlip", flip, {data.mask}, Facts(data.flow).samplesOf(*data.mask).at(0));
                other.attributes[Attr::Seed] = data.number(7);
                data.mask = &other;
            }
            data.stage("transform", OpKind::Map);
            QCOMPARE(data.warnings(), movesMask ? QStringList() : QStringList{"random-pair-differs@2"});
        }
    }

    void warnsOfABlendedMask() {
        Recording data;
        data.mask = &data.call("Resize", OpKind::Resize, {data.mask},
                               imageOf(1, [](Index i) { return static_cast<double>(i) / 128; }));
        data.stage("transform", OpKind::Map);
        QCOMPARE(data.warnings(), QStringList{"mask-interpolated@2"});
    }

    void warnsOfTheOrderOfStages() {
        Recording data;
        data.stage("BatchSampler", OpKind::Batch).attributes[Attr::BatchSize] = data.number(10);
        data.stage("pin_memory", OpKind::Prefetch);
        data.stage("RandomSampler", OpKind::Shuffle).attributes[Attr::BufferSize] = data.number(100);
        QCOMPARE(data.warnings(), QStringList{"shuffle-after-batch@2"});
    }
};

QTEST_GUILESS_MAIN(RecordingTest)
#include "recording_test.moc"
