// Compares what the random ops and stages draw with histograms of TensorFlow's draws. See README.md.
#include "tests/support/running.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace shapescope;

namespace {

constexpr Index drawCount = 10'000;
/// Chance goes this many deviations beyond the mean once in 300,000 comparisons.
constexpr double mostDeviations = 4.5;

/// How far two histograms are from having one distribution: Pearson's χ², as a normal deviate (Wilson and Hilferty).
double deviationsBetween(const std::vector<double>& first, const std::vector<double>& second) {
    const double ratio = std::sqrt(std::reduce(second.begin(), second.end()) / std::reduce(first.begin(), first.end()));
    double statistic = 0, freedom = -1;
    for (std::size_t bin = 0; bin < first.size(); ++bin) {
        if (first[bin] + second[bin] == 0)
            continue;
        statistic += std::pow(first[bin] * ratio - second[bin] / ratio, 2) / (first[bin] + second[bin]);
        ++freedom;
    }
    const double variance = 2 / (9 * freedom);
    return freedom == 0 ? 0 : (std::cbrt(statistic / freedom) - 1 + variance) / std::sqrt(variance);
}

std::vector<double> numbersIn(const QJsonValue& list) {
    std::vector<double> numbers;
    for (const QJsonValue number : list.toArray())
        numbers.push_back(number.toDouble());
    return numbers;
}

/// Empty unless the script gives `drawCount` tensors of that many items.
std::vector<Tensor> drawsOf(const QString& script, Index items) {
    const Plan plan = testing::planOf(script.toStdString());
    std::vector<Tensor> draws;
    if (!plan.canRun(plan.output()))
        return draws;
    Run run(plan.environment(), {.observes = false});
    run.drain(*plan.dataset(plan.output(), run), drawCount, [&](const Element& element) {
        if (!element.failure && element.components[0].size() == items)
            draws.push_back(castTo(element.components[0], DType::Float64));
        return true;
    });
    return std::ssize(draws) == drawCount ? draws : std::vector<Tensor>();
}

/// The items whose distribution is not the recorded one.
QString misfitsAmong(const std::vector<Tensor>& draws, const QJsonArray& items) {
    std::string misfits;
    for (Index item = 0; item < items.size(); ++item) {
        const std::vector<double> edges = numbersIn(items[item]["edges"]), theirs = numbersIn(items[item]["counts"]);
        std::vector<double> ours(theirs.size());
        for (const Tensor& draw : draws)
            ++ours[std::ranges::lower_bound(edges, draw.realAt(item)) - edges.begin()];
        if (deviationsBetween(ours, theirs) > mostDeviations)
            misfits += fmt::format("\nitem {}, between {}:\n  {}; TensorFlow has\n  {}", item, fmt::join(edges, " "),
                                   fmt::join(ours, " "), fmt::join(theirs, " "));
    }
    return QString::fromStdString(misfits);
}

} // namespace

class DistributionsTest : public QObject {
    Q_OBJECT

private slots:
    void drawsAsTensorFlow_data() {
        QTest::addColumn<QJsonObject>("recorded");
        QFile file(SHAPESCOPE_SOURCE_DIR "/tests/conformance/distributions.json");
        QVERIFY(file.open(QIODevice::ReadOnly));
        for (const QJsonValue recorded : QJsonDocument::fromJson(file.readAll()).array())
            QTest::newRow(qPrintable(recorded["name"].toString())) << recorded.toObject();
    }

    void drawsAsTensorFlow() {
        QFETCH(QJsonObject, recorded);
        const QJsonArray items = recorded["items"].toArray();
        const std::vector<Tensor> draws = drawsOf(recorded["script"].toString(), items.size());
        QVERIFY(!draws.empty());
        const QString misfits = misfitsAmong(draws, items);
        QVERIFY2(misfits.isEmpty(), qPrintable(misfits));

        for (const QJsonValue script : recorded["biased"].toArray()) {
            const std::vector<Tensor> biased = drawsOf(script.toString(), items.size());
            QVERIFY2(!biased.empty() && !misfitsAmong(biased, items).isEmpty(), qPrintable(script.toString()));
        }
    }
};

QTEST_GUILESS_MAIN(DistributionsTest)
#include "distributions_test.moc"
