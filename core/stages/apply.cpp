#include "core/base/text.h"
#include "core/stages/support.h"
#include "core/trace/definer.h"
#include "core/trace/interpreter.h"
#include "core/trace/tracer.h"

#include <cstring>

// Dataset.apply, and the older spellings of stages that are made for it.

namespace shapescope {
namespace {

struct OldSpelling {
    /// Under tf.data.experimental and tf.contrib.data.
    std::string_view name;
    /// Empty for those of the stage.
    std::string_view parameters;
    /// The stages that it stands for, each of which gets the arguments that it has a parameter for.
    std::string_view stages;
};

constexpr OldSpelling oldSpellings[] = {
    {"assert_cardinality", "", "assert_cardinality"},
    {"batch_and_drop_remainder", "batch_size, *, drop_remainder=True", "batch"},
    {"bucket_by_sequence_length", "", "bucket_by_sequence_length"},
    {"copy_to_device", "target_device, source_device=None, *, buffer_size=1", "prefetch"},
    {"dense_to_ragged_batch", "", "ragged_batch"},
    {"dense_to_sparse_batch", "", "sparse_batch"},
    {"enumerate_dataset", "", "enumerate"},
    {"group_by_window", "", "group_by_window"},
    {"ignore_errors", "", "ignore_errors"},
    {"map_and_batch", "map_func, batch_size, num_parallel_batches=None, drop_remainder=False, num_parallel_calls=None",
     "map batch"},
    {"padded_batch_and_drop_remainder", "batch_size, padded_shapes, padding_values=None, *, drop_remainder=True",
     "padded_batch"},
    {"parallel_interleave",
     "map_func, cycle_length, block_length=1, sloppy=False, buffer_output_elements=None, prefetch_input_elements=None",
     "interleave"},
    {"prefetch_to_device", "device, buffer_size=-1", "prefetch"},
    {"rejection_resample", "", "rejection_resample"},
    {"scan", "", "scan"},
    {"shuffle_and_repeat", "buffer_size, count=None, seed=None", "shuffle repeat"},
    {"snapshot", "", "snapshot"},
    {"take_while", "", "take_while"},
    {"unbatch", "", "unbatch"},
    {"unique", "", "unique"}};

/// The function from dataset to dataset that an old spelling returns.
class Transformation : public PythonObject {
public:
    Transformation(const Call& call, std::string_view stages) : m_stages(stages) {
        for (const Argument& argument : call.arguments())
            m_arguments.emplace_back(argument, call.wasPassed(argument.keyword));
    }

    std::string typeName() const override { return "function"; }

    std::optional<Value> call(Interpreter& interpreter, const Arguments& arguments, const CallSite& site) override {
        Tracer& tracer = interpreter.tracer();
        if (arguments.size() != 1)
            throw tracer.faultAt(site.span, Error(code::WrongArguments, "A transformation takes one dataset"));
        Argument dataset = arguments[0];
        for (const std::string_view name : split(m_stages, ' '))
            if (const Op* stage = tracer.registry().findStage(name))
                dataset.value = tracer.call(*stage, argumentsFor(*stage, dataset), site);
        return dataset.value;
    }

private:
    Arguments argumentsFor(const Op& stage, const Argument& dataset) const {
        Arguments given{dataset};
        for (const Parameter& parameter : parametersOf(stage))
            for (const auto& [argument, wasPassed] : m_arguments)
                if (argument.keyword == parameter.name &&
                    (wasPassed || parameter.defaultText.empty() || argument.value.identical(true)))
                    given.push_back(argument);
        return given;
    }

    std::string_view m_stages;
    /// Each with whether it was passed.
    std::vector<std::pair<Argument, bool>> m_arguments;
};

/// A function that is written for the elements fails on the dataset, or on its one argument. That is the fault of
/// apply.
void requireDatasetFunction(const Call& call, const Fault& fault, const std::function<void()>& withdraw) {
    const bool isAboutDataset = fault.message.find(call["self"].description()) != std::string::npos ||
                                (fault.code == code::WrongArguments && fault.span == call.site().span);
    if (!isAboutDataset || fault.code == code::Unsupported || fault.help.starts_with("Did you mean"))
        return;
    const Error error = Error(fault.code, fault.message)
                            .helping("apply hands its function the whole dataset, and map hands it each element")
                            .blaming(valueOf("transformation_func"));
    withdraw();
    throw error;
}

Value transformed(Call& call) {
    const Argument& dataset = call.argument("self");
    std::vector<Finding>& findings = call.tracer().trace().findings;
    const std::size_t known = findings.size();
    Value result;
    try {
        result = call.invoke(call["transformation_func"], {{dataset.value, dataset.span}});
    } catch (const Fault& fault) {
        requireDatasetFunction(call, fault, [] {});
        throw;
    }
    // Plain Python goes on after an error.
    if (findings.size() > known && findings[known].kind == Finding::Kind::Error && findings[known].fault.stage == 0)
        requireDatasetFunction(call, findings[known].fault, [&] {
            findings.erase(findings.begin() + static_cast<std::ptrdiff_t>(known), findings.end());
        });
    return result;
}

Value apply(Call& call) {
    Value result = transformed(call);
    if (result.is(Value::Kind::Opaque))
        call.tracer().reportNeeded(result.opaque());
    else if (!result.isDataset())
        throw Error(code::NotADataset, "The function of apply must return a dataset, but returns {}",
                    result.description())
            .blaming(valueOf("transformation_func"));
    return result;
}

} // namespace

void registerApply(Registry& registry) {
    const Definer define(registry);
    define.tolerant("Dataset.apply tf.data.Dataset.apply", "self, transformation_func",
                    "Calls a function from dataset to dataset.", apply);
    for (const OldSpelling& old : oldSpellings) {
        const std::string parameters = old.parameters.empty()
                                           ? registry.findStage(old.stages)->parameters.substr(std::strlen("self, "))
                                           : std::string(old.parameters);
        define.tolerant(namesUnder("tf.data.experimental. tf.contrib.data.", old.name), parameters,
                        "An older spelling of a stage, for Dataset.apply.", [stages = old.stages](Call& call) {
                            return Value::object(std::make_shared<Transformation>(call, stages));
                        });
    }
}

} // namespace shapescope
