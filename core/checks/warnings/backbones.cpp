#include "core/checks/blame.h"
#include "core/checks/fixes/scalings.h"
#include "core/checks/warnings/warnings.h"

// Pixels that reach a ready-made network in another range than it is made for.

namespace shapescope::checks {
namespace {

/// The pixels of one feed, where the network takes them.
struct Arrival {
    const FlowValue* statement = nullptr;
    Preparation preparation;
};

std::string statedText(const FlowValue& statement, const char* name) {
    const Operand* operand = statement.step->operand(name);
    return operand && operand->constant ? std::string(operand->constant->stringAt()) : "";
}

/// With samples, the check of ranges says this better, under the same code and at the same place.
void scaledTwiceOnTheWay(const Facts& facts, Warnings& warnings, const Preparation& given) {
    const FlowValue& op = *given.second;
    const FlowValues earlier(given.scalings.begin(), std::ranges::find(given.scalings, &op));
    if (earlier.empty() || facts.rangeOf(*op.data).count > 0)
        return;
    const StepPtr first = settingOf(*earlier.front());
    warnings
        .add(scalesToUnit(op) ? code::ScaledTwice : code::RangeMismatch, op,
             "This is meant for pixels from 0 to 255, but they are scaled already")
        .causedBy(first, fmt::format("{} scales the pixels first", whereIs(facts.flow, first)),
                  "scales the pixels first")
        .fixedBy("Scale only once", withoutScalings({earlier}));
}

void scaledForScaler(const Facts& facts, Warnings& warnings, const std::vector<Arrival>& arrivals) {
    const FlowValue &statement = *arrivals[0].statement, &first = *arrivals[0].preparation.scalings.front();
    std::vector<FlowValues> all;
    for (const Arrival& one : arrivals)
        all.push_back(one.preparation.scalings);
    const std::string network = statedText(statement, "network");
    warnings
        .add(code::ScaledTwice, statement,
             fmt::format("{} scales pixels from 0 to 255 itself, but gets them from {}", network,
                         arrivals[0].preparation.pixels->text()))
        .causedBy(settingOf(first), fmt::format("{} scales them first", whereIs(facts.flow, settingOf(first))),
                  "scales the pixels first")
        .fixedBy("Leave the scaling to " + network, withoutScalings(all));
}

void unlikeItsTraining(const Facts& facts, Warnings& warnings, const std::vector<Arrival>& arrivals,
                       const Interval& wanted) {
    const FlowValue& statement = *arrivals[0].statement;
    const Preparation& given = arrivals[0].preparation;
    Warning warning = warnings.add(code::RangeMismatch, statement,
                                   fmt::format("The weights of {} are for pixels from {}, but it gets them from {}",
                                               statedText(statement, "network"), wanted.text(), given.pixels->text()));
    const std::string pattern = wanted.least == 0 ? "$" : statedText(statement, "preprocess_input");
    const std::string title = wanted.least == 0 ? "Leave the pixels as they are" : "Use the network's preprocess_input";
    const std::optional<FedComponent> fed = fedComponentOf(facts.flow, statement.data->type);
    // The first scalings may be the right ones.
    const auto comesTooLate = [&](const FlowValue* op) {
        const Preparation before = preparationOf(facts, *op->data);
        return !before.scalings.empty() && before.pixels && !before.pixels->differsFrom(wanted);
    };
    if (const auto extra = std::ranges::find_if(given.scalings, comesTooLate); extra != given.scalings.end()) {
        std::vector<FlowValues> all;
        for (const Arrival& one : arrivals)
            all.emplace_back(std::ranges::find_if(one.preparation.scalings, comesTooLate),
                             one.preparation.scalings.end());
        warning.causedBy(settingOf(**extra), "this scales them once more", "scales once more")
            .fixedBy("Scale only once", withoutScalings(all));
    } else if (!given.scalings.empty()) {
        const StepPtr step = settingOf(*given.scalings.front());
        std::vector<FlowValues> all;
        for (const Arrival& one : arrivals)
            all.push_back(one.preparation.scalings);
        warning.causedBy(step, fmt::format("{} scales them otherwise", whereIs(facts.flow, step)), "scales otherwise")
            .fixedBy(title, withoutScalings(all, pattern));
    } else if (fed) {
        const std::string levels = given.pixels->least < 0 ? "($ + 1) * 127.5" : "$ * 255.0";
        const bool isLevels = given.pixels->width() > 10;
        const std::string floats = isInteger(fed->type().dtype) ? "tf.cast($, tf.float32)" : "$";
        // On an array of floats, preprocess_input would work in place.
        warning.helping("Nothing scales the pixels on their way")
            .fixedBy(wanted.least == 0 ? "Scale the pixels to 0-255" : title,
                     changeOfFeeds(facts.flow, *fed, filledIn(pattern, isLevels ? floats : levels),
                                   filledIn(pattern, isLevels ? "$ * 1.0" : levels)));
    }
}

} // namespace

void checkBackbones(const Facts& facts, Warnings& warnings) {
    FlowValues statements = facts.values(OpKind::ModelInput);
    std::erase_if(statements, [](const FlowValue* one) { return !one->data || !one->attribute(Attr::ValueRange); });
    // Beside fit and its like, a direct call is a look at the shapes.
    if (std::ranges::any_of(statements, &FlowValue::feed))
        std::erase_if(statements, [](const FlowValue* one) { return !one->feed; });
    while (!statements.empty()) {
        const FlowValue& first = *statements.front();
        const ValueRange stated = ValueRange::of(*first.attribute(Attr::ValueRange)->constant);
        const Interval wanted{stated.least, stated.most};
        std::vector<Arrival> wrong;
        std::erase_if(statements, [&](const FlowValue* one) {
            if (one->step->span != first.step->span)
                return false;
            Preparation given = preparationOf(facts, *one->data);
            if (given.second)
                scaledTwiceOnTheWay(facts, warnings, given);
            else if (given.pixels && given.pixels->differsFrom(wanted) && !(given.isMadeUp() && given.scalings.empty()))
                wrong.push_back({one, std::move(given)});
            return true;
        });
        if (wrong.empty())
            continue;
        const Preparation& given = wrong[0].preparation;
        if (wanted.least == 0 && given.pixels->width() < 10 && facts.scalingOf(*wrong[0].statement->data).toUnit &&
            !given.scalings.empty())
            scaledForScaler(facts, warnings, wrong);
        else if (numberOf(first.step->operand("pretrained")) == 1.0)
            unlikeItsTraining(facts, warnings, wrong, wanted);
    }
}

} // namespace shapescope::checks
