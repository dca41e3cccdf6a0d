// Fusing layout ops, and writing results straight into their batch, change no value and no error.
#include "core/tensor/loops.h"
#include "core/tensor/selection.h"
#include "tests/support/running.h"

#include <QTest>

#include <numeric>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

Index between(Random& random, Index least, Index most) {
    return least + static_cast<Index>(random.below(most - least + 1));
}

/// Item by item: each position of `shape` gets the item at the position that `move` turns it into, or else a zero.
template <typename Move>
Tensor rearranged(const Tensor& source, const Shape& shape, Move move) {
    Tensor result = Tensor::zeros(source.dtype(), shape);
    const Shape from = stridesOf(source.shape()), to = stridesOf(shape);
    for (Index item = 0; item < result.size(); ++item) {
        Shape position = shape;
        for (int axis = 0; axis < shape.rank(); ++axis)
            position[axis] = item / to[axis] % shape[axis];
        position = move(position);
        bool isInside = true;
        for (int axis = 0; axis < shape.rank(); ++axis)
            isInside &= position[axis] >= 0 && position[axis] < source.dim(axis);
        if (isInside)
            copyItems(result, item, source,
                      std::inner_product(position.begin(), position.end(), from.begin(), Index{0}), 1);
    }
    return result;
}

/// Takes one random step with the selection, and gives what the same step makes of `plain`, which has rank 3.
Tensor stepped(Selection& selection, const Tensor& plain, Random& random) {
    const Shape& shape = plain.shape();
    switch (random.below(6)) {
    case 0: {
        const auto turn = static_cast<int>(between(random, 1, 2));
        const int second = (turn + 1) % 3, third = (turn + 2) % 3;
        selection.transpose({turn, second, third});
        return rearranged(plain, {shape[turn], shape[second], shape[third]}, [=](const Shape& at) {
            return Shape{at[3 - turn], at[(4 - turn) % 3], at[2 - turn]};
        });
    }
    case 1:
    case 2: {
        const auto axis = static_cast<int>(random.below(3));
        selection.reverse(axis);
        return rearranged(plain, shape, [&](Shape at) {
            at[axis] = shape[axis] - 1 - at[axis];
            return at;
        });
    }
    case 3: {
        Shape corner{0, 0, 0}, sizes = shape;
        for (int axis = 0; axis < 3; ++axis) {
            if (shape[axis] == 3 && random.below(8) > 0)
                continue;
            corner[axis] = between(random, -4, 4);
            sizes[axis] = std::max<Index>(shape[axis] + between(random, -4, 4), 0);
        }
        selection.window(corner, sizes);
        return rearranged(plain, sizes, [&](const Shape& at) {
            return Shape{at[0] + corner[0], at[1] + corner[1], at[2] + corner[2]};
        });
    }
    case 4: selection.reshape({shape[1], shape[0], shape[2]}); return plain.reshaped(selection.shape());
    default: {
        const DType dtype = std::array{DType::UInt8, DType::Float32, DType::Int64, DType::Float16}[random.below(4)];
        selection.cast(dtype);
        return castTo(plain, dtype);
    }
    }
}

/// A map of random ops on an image. `glue` wraps what passes from one op to the next.
std::string randomMap(std::uint64_t seed, std::string_view glue) {
    static constexpr std::array ops{"tf.cast(x, tf.float32)",
                                    "tf.cast(x, tf.uint8)",
                                    "tf.image.resize_with_crop_or_pad(x, 23, 26)",
                                    "tf.pad(x, [[2, 1], [0, 3], [0, 0]])",
                                    "tf.pad(x, [[2, 1], [0, 3], [0, 0]], constant_values=7)",
                                    "tf.image.random_crop(x, [18, 19, 3])",
                                    "tf.image.crop_to_bounding_box(x, i % 3, 1, 19, 19)",
                                    "tf.image.central_crop(x, 0.9)",
                                    "tf.image.random_flip_left_right(x)",
                                    "tf.image.random_flip_up_down(x)",
                                    "tf.image.rot90(x, 2 * i)",
                                    "tf.image.transpose(x)",
                                    "tf.reverse(x, [2])",
                                    "tf.reshape(tf.transpose(x, [2, 0, 1]), tf.shape(x))",
                                    "tf.image.flip_left_right(x) - x",
                                    "tf.image.per_image_standardization(x)"};
    Random random(seed);
    std::string code = "def f(i):\n    x = tf.cast(tf.reshape(tf.range(i, i + 1260), [20, 21, 3]), tf.uint8)\n";
    for (Index count = between(random, 2, 6); count > 0; --count)
        code += fmt::format("    x = {}({})\n", glue, ops[random.below(ops.size())]);
    return code + "    return x\nds = D.range(12, output_type=tf.int32).map(f)";
}

/// With the operands that the failing op got.
std::vector<std::string> failuresOf(const Result& result) {
    std::vector<std::string> texts;
    for (const FaultPtr& fault : result.failures) {
        std::string& text = texts.emplace_back(fault->message);
        for (const auto& [name, operand] : fault->seen)
            text += name + operand.shape().text() + valuesText(operand, 10'000);
    }
    return texts;
}

} // namespace

class FusionTest : public QObject {
    Q_OBJECT

private slots:
    void aSelectionEqualsItsStepsOneByOne() {
        for (std::uint64_t seed = 0; seed < 1500; ++seed) {
            Random random(seed);
            const Index height = between(random, 1, 5), width = between(random, 1, 40);
            Tensor plain = Tensor::allocate(DType::UInt8, seed % 2 ? Shape{3, height, width} : Shape{height, width, 3});
            std::generate_n(plain.mutableData<std::uint8_t>(), plain.size(), [&] { return random.bits(); });
            plain = castTo(plain, seed % 3 ? DType::UInt8 : DType::Float32);
            Selection selection(plain);
            for (int step = 0; step < 5; ++step) {
                plain = stepped(selection, plain, random);
                const Tensor read = selection.read();
                QVERIFY2(read.shape() == plain.shape() && read.bytes() == plain.bytes(),
                         qPrintable(QString::number(seed)));
            }
        }
    }

    void fusedOpsGiveWhatSeparateOnesGive() {
        int failing = 0, passing = 0;
        for (std::uint64_t seed = 0; seed < 200; ++seed) {
            const std::string code = randomMap(seed, "");
            const Plan fused = planOf(code);
            if (!fused.canRun(fused.output()))
                continue;
            const Result result = ran(fused), separate = ran(planOf(randomMap(seed, "tf.identity")));
            QVERIFY2(result.texts == separate.texts, code.c_str());
            QVERIFY2(failuresOf(result) == failuresOf(separate), code.c_str());
            ++(result.failures.empty() ? passing : failing);
        }
        QVERIFY(passing > 100 && failing > 5);
    }

    void batchesHoldWhatTheirMapsGive() {
        int compared = 0;
        for (std::uint64_t seed = 0; seed < 200; ++seed) {
            const std::string code = randomMap(seed, "");
            const Plan plan = planOf(code);
            if (!plan.canRun(plan.output()))
                continue;
            const Result alone = ran(plan);
            if (!alone.failures.empty())
                continue;
            QVERIFY2(alone.texts == ran(planOf(code + ".batch(7).unbatch()")).texts, code.c_str());
            ++compared;
        }
        QVERIFY(compared > 100);
    }

    void aResultThatIsGivenTwiceFillsBothBatches() {
        const std::string code = "ds = D.range(20).map(lambda i: (lambda x: (x, x, x + 1))(tf.fill([300], i) * 2))";
        QVERIFY(ran(planOf(code)).texts == ran(planOf(code + ".batch(9).unbatch()")).texts);
    }
};

QTEST_GUILESS_MAIN(FusionTest)
#include "fusion_test.moc"
