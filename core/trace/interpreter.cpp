#include "core/trace/interpreter.h"

#include "core/trace/plugins/autograph/autograph.h"
#include "core/trace/plugins/bodies.h"
#include "core/trace/plugins/bypasses.h"
#include "core/trace/plugins/journal.h"
#include "core/trace/plugins/keras.h"
#include "core/trace/plugins/libraries/op_library.h"
#include "core/trace/plugins/libraries/tensor_values.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/plugins/questions/unknown_datasets.h"
#include "core/trace/plugins/version1.h"
#include "core/trace/python/runtime.h"

namespace shapescope {

struct Interpreter::Parts {
    Parts(Interpreter& owner, Tracer& tracer) : runtime(owner, tracer) {
        // The journal has a statement's entry before the datasets that it leaves unknown become stages.
        runtime.plugins = {
            &library,
            &tensors,
            &autoGraph,
            &questions,
            {bypasses.first(), &journal, &version1, &questions, &unknownDatasets, &keras, &bypasses, bypasses.last()}};
    }

    python::Runtime runtime;
    python::AutoGraph autoGraph{runtime};
    python::TensorValues tensors{runtime};
    python::Version1 version1{runtime.tracer};
    python::JournalKeeper journal{runtime};
    python::KerasDialect keras{runtime.interpreter};
    python::Questions questions{runtime};
    python::Stages stages{runtime, questions, journal};
    python::UnknownDatasets unknownDatasets{runtime, questions, stages};
    python::Bypasses bypasses{runtime, stages};
    python::Bodies bodies{runtime, journal};
    python::OpLibrary library{runtime, version1, stages};
};

Interpreter::Interpreter(Tracer& tracer) : m_parts(std::make_unique<Parts>(*this, tracer)) {
    tracer.setInterpreter(this);
}

Interpreter::~Interpreter() = default;

Tracer& Interpreter::tracer() const {
    return m_parts->runtime.tracer;
}

void Interpreter::run(const SourcePtr& module) {
    m_parts->runtime.modules.runMain(module);
}

Value Interpreter::evaluate(const SourcePtr& expression, const Bindings& bindings) {
    return m_parts->runtime.modules.evaluate(expression, bindings);
}

Value Interpreter::call(const Value& callee, const Arguments& arguments, const CallSite& site) {
    // TensorFlow converts the functions that it traces.
    return m_parts->runtime.calls.call(callee, arguments, site,
                                       tracer().inFunction() ? python::Calls::Conversion::On
                                                             : python::Calls::Conversion::Off);
}

bool Interpreter::isCallable(const Value& value) const {
    return m_parts->runtime.calls.isCallable(value);
}

Value Interpreter::attribute(const Value& object, std::string_view name, const CallSite& site) {
    return operations().attribute(object, name, site);
}

Values Interpreter::iterate(const Value& iterable, const Span& span) {
    return operations().iterate(iterable, span);
}

python::Operations& Interpreter::operations() const {
    return m_parts->runtime.operations;
}

bool Interpreter::isConverted(const Value& value) const {
    return m_parts->autoGraph.converts(value);
}

std::optional<FunctionInfo> Interpreter::describeFunction(const Value& function) const {
    if (const auto bound = function.as<python::BoundFunction>())
        return describeFunction(bound->function);
    if (const auto native = function.as<python::NativeFunction>())
        return describeFunction(native->wrapped);
    const auto user = function.as<python::UserFunction>();
    if (!user)
        return std::nullopt;
    FunctionInfo info{user->definition, user->name == "<lambda>" ? "" : user->name};
    for (const syntax::Parameter& parameter : user->code->parameters)
        info.parameters.push_back(parameter.name);
    info.results = syntax::resultNames(*user->code);
    for (const std::string& name : syntax::freeNames(*user->code)) {
        for (const python::Namespace* names = user->closure.get(); names; names = names->parent.get()) {
            const auto found = names->variables.find(name);
            if (found == names->variables.end())
                continue;
            (names->parent ? info.closure : info.globals).emplace_back(name, found->second);
            break;
        }
    }
    return info;
}

const python::Namespace& Interpreter::globals() const {
    return *m_parts->runtime.scopes.main();
}

std::optional<Value> Interpreter::global(std::string_view name) const {
    const auto found = globals().variables.find(name);
    return found == globals().variables.end() ? std::nullopt : std::optional(found->second);
}

void Interpreter::setGlobal(const std::string& name, std::optional<Value> value) {
    Variables& variables = m_parts->runtime.scopes.main()->variables;
    if (value)
        variables[name] = std::move(*value);
    else
        variables.erase(name);
}

void Interpreter::pinGlobal(const std::string& name, const Value& value) {
    m_parts->runtime.scopes.pin(name, value);
}

const Interpreter::Variables& Interpreter::pinned() const {
    return m_parts->runtime.scopes.pinned();
}

const std::vector<Assignment>& Interpreter::assignments() const {
    return m_parts->runtime.scopes.assignments();
}

void Interpreter::amendAssignment(std::size_t position, Value value) {
    m_parts->runtime.scopes.amend(position, std::move(value));
}

std::vector<std::string>& Interpreter::moduleFolders() const {
    return m_parts->runtime.modules.folders;
}

void Interpreter::setModuleReader(std::function<std::string(const std::string& file)> read) {
    m_parts->runtime.modules.read = std::move(read);
}

std::vector<SourcePtr> Interpreter::sources() const {
    std::vector<SourcePtr> sources;
    for (const syntax::Module& module : m_parts->runtime.modules.parsed())
        sources.push_back(module.source);
    return sources;
}

const std::vector<LibraryImport>& Interpreter::libraryImports() const {
    return m_parts->runtime.modules.libraryImports();
}

Interpreter::Variables& Interpreter::libraryState() const {
    return m_parts->library.state;
}

const std::vector<Opaque>& Interpreter::unknowns() const {
    return m_parts->runtime.faults.unknowns();
}

bool Interpreter::isCertain() const {
    return m_parts->runtime.faults.isCertain();
}

void Interpreter::loseCertainty() {
    m_parts->runtime.faults.loseCertainty();
}

const std::vector<Span>& Interpreter::lateErrors() const {
    return m_parts->runtime.faults.lateErrors();
}

const std::shared_ptr<python::WrittenFiles>& Interpreter::writtenFiles() const {
    return m_parts->runtime.taint.files();
}

python::Questions& Interpreter::questions() const {
    return m_parts->questions;
}

python::Bodies& Interpreter::bodies() const {
    return m_parts->bodies;
}

python::Stages& Interpreter::stages() const {
    return m_parts->stages;
}

const python::UnknownDatasets& Interpreter::unknownDatasets() const {
    return m_parts->unknownDatasets;
}

python::JournalKeeper& Interpreter::journalKeeper() const {
    return m_parts->journal;
}

python::Version1& Interpreter::version1() const {
    return m_parts->version1;
}

const python::KerasDialect& Interpreter::kerasDialect() const {
    return m_parts->keras;
}

} // namespace shapescope
