#include "tests/support/running.h"

#include "core/tensor/composite.h"

namespace shapescope::testing {

Plan planOf(const std::string& code) {
    return {Script{"test.py", "import tensorflow as tf\nD = tf.data.Dataset\n" + code + "\n"}, {}};
}

Result ran(const Plan& plan, RunSettings settings, std::optional<Index> limit) {
    Run run(plan.environment(), std::move(settings));
    Result result;
    result.ended = run.drain(*plan.dataset(plan.output(), run), limit, [&](const Element& element) {
        std::string& text = result.texts.emplace_back(element.failure ? element.failure->code.name : "");
        for (const Tensor& component : element.components)
            if (storedValues(component).dtype() != DType::Variant)
                text += outerShape(component).text() + valuesText(storedValues(component), 10'000);
        if (element.failure)
            result.failures.push_back(element.failure);
        return true;
    });
    result.observations = run.observations();
    result.wasCutShort = run.wasCutShort();
    return result;
}

} // namespace shapescope::testing
