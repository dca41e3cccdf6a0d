#include "core/ops/python/support.h"
#include "core/trace/control_flow.h"

#include <thread>

// functools, dataclasses, copy and tf.nest, and the calls of Python's library that change nothing.

namespace shapescope::python {
namespace {

Value identityDecorator() {
    return NativeFunction::make([](Interpreter&, const Arguments& arguments, const CallSite&) {
        return arguments.empty() ? Value() : arguments[0].value;
    });
}

Value dataclass(Call& call) {
    if (!call.has("cls"))
        return Value::name("dataclasses.dataclass");
    if (const auto type = call[0].as<UserClass>())
        type->form = UserClass::Form::Dataclass;
    return call[0];
}

Value namespaceOf(const Value& dict) {
    Fields::Entries entries;
    for (const auto& [key, value] : dict.entries())
        entries.emplace_back(key.text(), value);
    return Fields::make("Namespace", std::move(entries));
}

Value shallowCopy(Call& call, const Value& value) {
    if (value.is(Kind::List))
        return Value::list(value.items());
    if (value.is(Kind::Dict))
        return Value::dict(value.entries());
    if (value.is(Kind::Array))
        return call.use("ndarray.copy", {value, "K"});
    if (const auto set = value.as<Set>())
        return set->isFrozen ? value : Set::make(set->items());
    if (value.is(Kind::Object) || value.asMutable())
        throw unsupported("Copying " + value.description());
    return value;
}

/// `copies` pairs what has been met with its copy, so that what was one object stays one.
Value deepCopy(Call& call, const Value& value, DictEntries& copies) {
    if (const Value* opaque = value.taint())
        return *opaque;
    if (!value.isSequence() && !value.is(Kind::Dict) && !value.is(Kind::Array) && !value.is(Kind::Object))
        return shallowCopy(call, value);
    stateOf(call).spend(std::ssize(copies) / 64);
    for (const auto& [original, copy] : copies)
        if (original.identical(value))
            return copy;
    Value copy = value.is(Kind::Tuple) ? Value::tuple(value.items(), value.fields()) : shallowCopy(call, value);
    copies.emplace_back(value, copy);
    if (copy.isSequence())
        for (Value& item : copy.items())
            item = deepCopy(call, item, copies);
    if (copy.is(Kind::Dict))
        for (auto& entry : copy.entries())
            entry.second = deepCopy(call, entry.second, copies);
    return copy;
}

Value mapStructure(Call& call) {
    const Values& nests = call["structure"].items();
    if (nests.empty())
        throw Error(code::WrongArguments, "map_structure needs a structure");
    std::vector<Values> columns;
    for (const Value& nest : nests) {
        if (!sameNest(nests[0], known(call, nest)))
            throw Error(code::StructureMismatch, "map_structure needs one structure, but gets {} and {}",
                        nests[0].description(), nest.description())
                .blaming(structureOf("structure"));
        columns.push_back(leavesOf(nest));
    }
    Values results;
    for (std::size_t leaf = 0; leaf < columns[0].size(); ++leaf) {
        Arguments arguments;
        for (const Values& column : columns)
            arguments.emplace_back(column[leaf]);
        results.push_back(call.invoke(call["func"], arguments));
    }
    return withLeaves(nests[0], results);
}

void defineNests(const Definer& define) {
    define.function("tf.nest.flatten", "structure, expand_composites=False",
                    "The leaves of nested tuples, lists and dicts.",
                    [](Call& call) { return Value::list(leavesOf(call[0])); });
    define.tolerant("tf.nest.map_structure", "func, *structure, **kwargs", "Applies a function to every leaf.",
                    mapStructure);
    define.function("tf.nest.is_nested", "seq", "Whether it is a tuple, list or dict.",
                    [](Call& call) { return call[0].isSequence() || call[0].is(Kind::Dict); });
    define.function("tf.nest.pack_sequence_as", "structure, flat_sequence, expand_composites=False",
                    "Leaves, in the form of a structure.", [](Call& call) {
                        const Values leaves = itemsOf(call, call[1]);
                        const Index places = std::ssize(leavesOf(call[0]));
                        if (std::ssize(leaves) != places)
                            throw Error(code::StructureMismatch, "The structure has {}, but gets {}",
                                        counted(places, "leaf", "leaves"), leaves.size())
                                .blaming(structureOf(1));
                        return withLeaves(call[0], leaves);
                    });
}

} // namespace

void defineModules(const Definer& define) {
    defineNests(define);
    define.tolerant("functools.partial", "func, *args, **kwargs", "A function with some arguments filled in.",
                    [](Call& call) { return BoundFunction::make(known(call, call[0]), forwarded(call)); });
    define.function("tf.data.experimental.service.distribute", "processing_mode, service, **kwargs",
                    "Changes nothing: Shapescope computes the elements itself.",
                    [](Call&) { return identityDecorator(); });
    define.tolerant("functools.wraps", "wrapped", "Leaves a function as it is.",
                    [](Call&) { return identityDecorator(); });
    define.tolerant("functools.lru_cache functools.cache abc.abstractmethod typing.final", "function=None, **kwargs",
                    "Leaves a function as it is.",
                    [](Call& call) { return stateOf(call).isCallable(call[0]) ? call[0] : identityDecorator(); });
    define.tolerant("dataclasses.dataclass", "cls=None, **kwargs", "Makes a class of its annotated fields.", dataclass);
    define.tolerant("dataclasses.field", "default=None, default_factory=None, **kwargs", "A field's default.",
                    [](Call& call) {
                        return call.has(1) ? Fields::make("Field", {{"default_factory", call[1]}}) : call[0];
                    });
    define.tolerant("types.SimpleNamespace argparse.Namespace", "**kwargs", "An object with these attributes.",
                    [](Call& call) { return namespaceOf(call[0]); });
    define.tolerant("InstanceDict.update", "self, other=None, **kwargs", "Sets an object's attributes from a dict.",
                    [](Call& call) {
                        const auto instance = (*call[0].as<Fields>())["instance"].as<Instance>();
                        for (const Value& given : {call["other"], call["kwargs"]}) {
                            if (given.is(Kind::Opaque))
                                instance->missing = given;
                            else if (!given.isNone())
                                for (const Value dict = call.use("dict", {given}); const auto& entry : dict.entries())
                                    instance->members->variables[pythonText(call, entry.first)] = entry.second;
                        }
                        return Value();
                    });
    define.tolerant("copy.copy", "x", "A new container of the same items, or a new array.",
                    [](Call& call) { return shallowCopy(call, call[0]); });
    define.tolerant("copy.deepcopy", "x", "A copy of nested containers and arrays.", [](Call& call) {
        DictEntries copies;
        return deepCopy(call, call[0], copies);
    });
    define.tolerant("tqdm.tqdm tqdm.auto.tqdm tqdm.notebook.tqdm", "iterable, **kwargs",
                    "The items, without a progress bar.", [](Call& call) { return call[0]; });
    define.function("os.cpu_count multiprocessing.cpu_count", "", "The number of processors.",
                    [](Call&) { return static_cast<Index>(std::thread::hardware_concurrency()); });
    define.function("sys.path.append sys.path.insert", "*args", "Adds a folder in which modules are looked for.",
                    [](Call& call) {
                        if (!call[0].items().empty())
                            interpreterOf(call).moduleFolders().push_back(
                                call.environment().resolve(pythonText(call, call[0].items().back())));
                        return Value();
                    });
    define.ignored(namesUnder("logging. absl.logging. tf.compat.v1.logging.",
                              "info debug warning warn error set_verbosity basicConfig") +
                       " warnings.warn warnings.filterwarnings warnings.simplefilter time.sleep",
                   "Logs and waits are passed over.");
}

} // namespace shapescope::python
