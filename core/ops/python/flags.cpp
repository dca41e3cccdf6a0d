#include "core/ops/python/support.h"
#include "core/trace/plugins/questions/live_answers.h"
#include "core/trace/plugins/questions/questions.h"

#include <algorithm>

// Command-line flags of absl and argparse. Each has its default, unless `--set` gives it a value.

namespace shapescope::python {
namespace {

struct Flags : PythonObject {
    explicit Flags(std::string type) : type(std::move(type)) {}
    std::string typeName() const override { return type; }
    std::optional<Value> attribute(std::string_view name) const override {
        const auto found = values.find(name);
        return found == values.end() ? std::nullopt : std::optional(found->second);
    }
    bool setAttribute(std::string_view name, const Value& value) override {
        values[std::string(name)] = value;
        return true;
    }

    std::string type;
    Variables values;
};

Value sharedFlags(Call& call) {
    return interpreterOf(call)
        .libraryState()
        .try_emplace("FLAGS", Value::object(std::make_shared<Flags>("FLAGS")))
        .first->second;
}

/// A flag without a default is one that its user is likely to give.
Value flagValue(Call& call, const std::string& name, const Value& fallback) {
    call.tracer().trace().flags.push_back(name);
    if (const auto given = interpreterOf(call).pinned().find(name); given != interpreterOf(call).pinned().end())
        return given->second;
    const auto& live = interpreterOf(call).questions().live;
    if (const std::optional<Value> real = live ? live->flag(name) : std::nullopt)
        return *real;
    if (fallback.isNone())
        return Opaque{call.site().span, fmt::format("The flag {0} has no value; give one with --set {0}=VALUE", name)};
    return fallback;
}

Value addArgument(Call& call) {
    std::string name;
    for (const Value& spelling : call["names"].items())
        if (!name.starts_with("--"))
            name = pythonText(call, spelling);
    name = call.has("dest") ? call.text("dest") : name.erase(0, name.find_first_not_of('-'));
    std::ranges::replace(name, '-', '_');
    Value fallback = call["default"];
    if (fallback.isNone() && (call["action"].equals("store_true") || call["action"].equals("store_false")))
        fallback = call["action"].equals("store_false");
    if (fallback.isText() && call.has("type"))
        fallback = call.invoke(call["type"], {fallback});
    call[0].as<Flags>()->values[name] = flagValue(call, name, fallback);
    return {};
}

Value parsedArguments(Call& call) {
    const auto parsed = std::make_shared<Flags>("Namespace");
    parsed->values = call[0].as<Flags>()->values;
    return Value::object(parsed);
}

} // namespace

void defineFlags(const Definer& define) {
    define.function("vars", "object", "An object's attributes as a dict.", [](Call& call) {
        const auto flags = call[0].as<Flags>();
        const auto instance = call[0].as<Instance>();
        if (!flags && !instance)
            throw unsupported("vars of " + call[0].description());
        const Variables& variables = flags ? flags->values : instance->members->variables;
        return Value::dict(DictEntries(variables.begin(), variables.end()));
    });
    define.constant("absl.flags.FLAGS", "The flags that have been defined.", sharedFlags);
    define.tolerant(
        namesUnder("absl.flags.DEFINE_", "string integer float bool boolean enum list multi_string multi_integer"),
        "name, default=None, *args, **kwargs", "Defines a flag.", [](Call& call) {
            const std::string name = pythonText(call, call[0]);
            const Value value = flagValue(call, name, call[1]);
            sharedFlags(call).as<Flags>()->values[name] = value;
            return Fields::make("FlagHolder", {{"value", value}});
        });
    define.ignored("absl.flags.mark_flag_as_required absl.flags.mark_flags_as_required",
                   "Changes nothing: a flag without a value is asked for.");
    define.tolerant("absl.app.run", "main=None, argv=None", "Calls the main function.", [](Call& call) {
        const Value main = call.has(0) ? call[0] : interpreterOf(call).global("main").value_or(Value());
        call.invoke(main, {Value::list(Values{"script"})});
        return Value();
    });
    define.tolerant("argparse.ArgumentParser", "*args, **kwargs", "Collects flags.",
                    [](Call&) { return Value::object(std::make_shared<Flags>("ArgumentParser")); });
    define.tolerant("ArgumentParser.add_argument_group ArgumentParser.add_mutually_exclusive_group",
                    "self, *args, **kwargs", "A heading for some flags.", [](Call& call) { return call[0]; });
    define.tolerant("ArgumentParser.add_argument",
                    "self, *names, default=None, action=None, type=None, dest=None, **kwargs", "Defines a flag.",
                    addArgument);
    define.tolerant("ArgumentParser.parse_args", "self, args=None", "The flags' values.", parsedArguments);
    define.tolerant("ArgumentParser.parse_known_args", "self, args=None", "The flags' values, and no other arguments.",
                    [](Call& call) {
                        return Value::tuple({parsedArguments(call), Value::list(Values())});
                    });
}

} // namespace shapescope::python
