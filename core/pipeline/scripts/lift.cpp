#include "core/pipeline/scripts/lift.h"

#include "core/base/cells.h"
#include "core/base/text.h"
#include "core/pipeline/questions.h"
#include "core/pipeline/scripts/script_code.h"
#include "core/pipeline/scripts/script_comments.h"
#include "core/pipeline/scripts/script_slice.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"
#include "core/trace/convert.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/trace/python/limits.h"
#include "core/trace/python/unfollowed/written_files.h"

#include <algorithm>
#include <filesystem>
#include <map>

namespace shapescope {
namespace {

[[noreturn]] void refuse(const TracedStage& stage, std::string_view reason) {
    throw Error(code::Unsupported, "A pipeline file cannot hold the stage {} on {}: {}", stage.op->stage->op,
                placeWords(stage.site.name), reason);
}

Field::Kind kindOf(const Op& op, std::string_view parameter) {
    const auto field = std::ranges::find(op.stage->fields, parameter, &Field::parameter);
    return parameter == "self"               ? Field::Kind::Input
           : field == op.stage->fields.end() ? Field::Kind::Expression
                                             : field->kind;
}

/// `fit` or its like has made it of data that is no dataset, and it is not what runs.
bool isSideFeed(const Plan& plan, const TracedStage& stage) {
    return stage.op->semantics.is(OpKind::Feed) && stage.number != plan.output();
}

/// Such a statement would bring a copy of its datasets into the definitions, which no edit to a stage reaches.
bool feedsModel(const Plan& plan, const Finding& finding) {
    return std::ranges::any_of(plan.trace().feeds, [&](const TracedFeed& feed) {
        return finding.statement.contains(feed.step->span) || finding.fault.span == feed.step->span;
    });
}

enum class SideFeeds { Kept, LeftOut };

class Lifter {
public:
    explicit Lifter(const Plan& plan) : m_plan(plan), m_slice(plan.interpreter()) {}

    /// A stage that is left out has one without arguments in its place.
    Pipeline lift(SideFeeds feeds) {
        m_pipeline.stages.resize(m_plan.stages().size());
        for (const TracedStage& stage : m_plan.stages())
            if (feeds == SideFeeds::Kept || !isSideFeed(m_plan, stage))
                addStage(stage);
            else
                m_pipeline.stages[stage.number - 1].op = "counter";
        for (const Finding& finding : m_plan.trace().findings)
            if (finding.kind == Finding::Kind::Error && finding.fault.stage == 0 && !feedsModel(m_plan, finding))
                m_slice.needStatementAt(finding.statement);
            else if (finding.kind == Finding::Kind::Unsupported && finding.fault.stage != 0)
                m_slice.needTaintAt(finding.fault.span);
        m_slice.settle();
        for (const Pending& argument : m_arguments) {
            m_pipeline.stages[argument.stage - 1].arguments.set(argument.name, m_slice.text(argument.code));
            renameAnswers(argument.code);
        }
        for (const TracedStage& stage : m_plan.stages())
            m_pipeline.stages[stage.number - 1].bindings = m_slice.bindings(stage.number);
        m_pipeline.definitions = m_slice.definitions();
        if (m_plan.output() != 0 && m_plan.output() != std::ssize(m_plan.stages()))
            m_pipeline.output = idOf(m_plan.output());
        return std::move(m_pipeline);
    }

private:
    struct Pending {
        int stage;
        std::string name;
        ScriptIndex::Code code;
    };

    /// An answer is named by its expression, whose variables may have other names in the pipeline.
    void renameAnswers(const ScriptIndex::Code& code) {
        const Settings& given = m_plan.options().overrides;
        const syntax::ExpressionPtr written =
            code.span && !given.empty() ? syntax::parseExpression(code.span).expression : nullptr;
        if (!written)
            return;
        syntax::forEachExpression(*written, [&](const syntax::Expression& part) {
            const Setting* answer = given.find(python::questionName(part.span.text()));
            const std::string name = answer ? python::questionName(m_slice.text({"", part.span, code.scope})) : "";
            if (answer && name != answer->name)
                m_pipeline.answers.set(name, answer->code);
        });
    }

    void addStage(const TracedStage& traced) {
        if (!traced.step)
            refuse(traced, "its arguments do not fit its parameters");
        Stage& stage = m_pipeline.stages[traced.number - 1];
        stage.op = writtenOp(traced).stage->op;
        stage.enabled = &writtenOp(traced) == traced.op;
        if (!stage.enabled) {
            const ScriptCode code(m_plan);
            for (const WrittenArgument& argument : code.stage(traced.number).arguments)
                stage.arguments.set(argument.name, argument.code);
        }
        stage.line = traced.site.name.line();
        Structure nest;
        std::vector<int> inputs;
        for (const Argument& argument : traced.arguments) {
            const Field::Kind kind = kindOf(*traced.op, argument.keyword);
            const Flattened flat = flatten(argument.value, Lists::AreTuples);
            const auto stageOf = [&](const Value& leaf) { return m_plan.interpreter().tracer().stageOf(leaf); };
            if ((kind != Field::Kind::Input && kind != Field::Kind::Inputs) ||
                !std::ranges::all_of(flat.leaves, stageOf)) {
                addArgument(traced, argument);
                continue;
            }
            for (const Value& leaf : flat.leaves)
                inputs.push_back(stageOf(leaf));
            if (kind == Field::Kind::Inputs)
                nest = flat.structure;
        }
        const bool isNested = nest.kind != Structure::Kind::Leaf && nest.leafCount() == std::ssize(inputs);
        if (!isNested && (inputs.empty() || inputs == std::vector{traced.number - 1}))
            return;
        std::vector<std::string> ids;
        for (const int input : inputs)
            ids.push_back(idOf(input));
        stage.inputs = isNested ? StageInputs{nest, ids} : StageInputs::list(ids);
    }

    void addArgument(const TracedStage& stage, const Argument& argument) {
        const std::vector<Parameter> parameters = parametersOf(*stage.op);
        const Parameter::Kind kind = std::ranges::find(parameters, argument.keyword, &Parameter::name)->kind;
        if (kind != Parameter::Kind::ExtraKeywords)
            return add(stage, argument.keyword, codeOf(stage, argument, kind == Parameter::Kind::ExtraPositional));
        const syntax::ExpressionPtr call = syntax::parseExpression(stage.site.span).expression;
        for (const auto& entry : argument.value.entries()) {
            Argument extra{entry.first.text(), entry.second};
            if (call && call->as<syntax::Call>())
                for (const syntax::Argument& written : call->to<syntax::Call>().arguments)
                    if (written.name == extra.keyword)
                        extra.span = written.value->span;
            add(stage, extra.keyword, codeOf(stage, extra, false));
        }
    }

    void add(const TracedStage& stage, const std::string& name, const ScriptIndex::Code& code) {
        m_slice.needForStage(stage.number, code);
        m_arguments.push_back({stage.number, name, code});
    }

    /// The script's own words, unless they stand for a plain value that only a longer story would explain.
    ScriptIndex::Code codeOf(const TracedStage& stage, const Argument& argument, bool isList) const {
        const std::string_view text = argument.span.text();
        ScriptIndex::Code written{"", argument.span, m_slice.index().journal().moments.at(stage.number).scope.get()};
        const bool isWritten = stage.site.span.contains(argument.span) && (isList || !text.starts_with('*'));
        const auto isConstant = [&](const auto& variable) { return m_slice.index().isConstant(variable); };
        if (const auto literal = python::literalOf(argument.value);
            literal && (!isWritten || isList || !std::ranges::all_of(m_slice.index().reads(written), isConstant)))
            return {*literal};
        if (isWritten)
            return isList ? ScriptIndex::Code{"[", written.span, written.scope, "]"} : written;
        if (text.starts_with("**")) {
            written.span.begin += 2;
            written.after = "['" + argument.keyword + "']";
            return written;
        }
        if (const auto literal = python::literalOf(argument.value, python::maxTextBytes))
            return {*literal};
        refuse(stage, argument.keyword + " is not written in the call");
    }

    /// The script's own name for the dataset, where it has one.
    std::string idOf(int number) {
        Stage& stage = m_pipeline.stages[number - 1];
        if (!stage.id.empty())
            return stage.id;
        std::string stem(m_plan.stage(number).op->stage->op);
        for (const Assignment& assignment : m_plan.interpreter().assignments())
            if (assignment.name != "_" && m_plan.interpreter().tracer().stageOf(assignment.value) == number)
                stem = assignment.name;
        std::string id = stem;
        for (int suffix = 2; std::ranges::count(m_pipeline.stages, id, &Stage::id) > 0; ++suffix)
            id = fmt::format("{}_{}", stem, suffix);
        return stage.id = id;
    }

    const Plan& m_plan;
    ScriptSlice m_slice;
    Pipeline m_pipeline;
    std::vector<Pending> m_arguments;
};

/// A pipeline file sets its seeds before the first stage, where a script may set them between two.
void requireSameSharedDraws(const Plan& script, const Plan& lifted) {
    const auto& before = script.interpreter().tracer().seeds.stageStreams();
    const auto& after = lifted.interpreter().tracer().seeds.stageStreams();
    std::map<Index, std::size_t> firstBefore, firstAfter;
    for (std::size_t i = 0; i < before.size() && before.size() == after.size(); ++i)
        if (firstBefore.try_emplace(before[i].stream, i).first->second !=
            firstAfter.try_emplace(after[i].stream, i).first->second)
            refuse(script.stage(before[i].stage), "what it draws depends on a seed that is set between the stages");
}

/// The first thing that keeps the output from being followed; null if there is none.
const Finding* unfollowedIn(const Plan& plan) {
    const std::vector<int> read = plan.output() == 0 ? std::vector<int>() : plan.ancestry(plan.output());
    for (const Finding& finding : plan.trace().findings)
        if (finding.kind == Finding::Kind::Unsupported && std::ranges::count(read, finding.fault.stage) > 0 &&
            !plan.stage(finding.fault.stage).isBuilt)
            return &finding;
    return nullptr;
}

/// Taking code out of its place can change its meaning, so the result is traced, and compared.
void requireSameTypes(const Plan& script, const Pipeline& pipeline, SideFeeds feeds) {
    const Plan lifted(pipeline, {.seed = script.options().seed, .cancel = script.options().cancel});
    requireSameSharedDraws(script, lifted);
    if (const Finding* doubt = unfollowedIn(script); doubt && lifted.canRun(script.output()))
        refuse(script.stage(doubt->fault.stage), doubt->fault.message);
    for (const TracedStage& stage : script.stages()) {
        const DatasetType* before = script.typeOf(stage.number);
        const DatasetType* after = lifted.typeOf(stage.number);
        if (!before || (feeds == SideFeeds::LeftOut && isSideFeed(script, stage)) ||
            (after && before->element.text() == after->element.text()))
            continue;
        const std::vector<Finding>& findings = lifted.trace().findings;
        refuse(stage, "its code gives other shapes once it is taken out of the script" +
                          (findings.empty() ? "" : " (" + findings.back().fault.message + ")"));
    }
}

Pipeline liftedWith(const Plan& plan, SideFeeds feeds) {
    const Script& script = std::get<Script>(plan.subject());
    Pipeline pipeline = plan.stages().empty() ? Pipeline{.definitions = script.text} : Lifter(plan).lift(feeds);
    pipeline.origin = script.file;
    adoptComments(plan, pipeline);
    const std::string& base = plan.environment().base;
    pipeline.base = base.empty() ? std::filesystem::current_path().string() : base;
    for (const Setting& setting : plan.options().overrides)
        (plan.interpreter().pinned().contains(setting.name) ? pipeline.parameters : pipeline.answers)
            .set(setting.name, setting.code);
    requireSameTypes(plan, pipeline, feeds);
    for (int number = static_cast<int>(plan.stages().size()); feeds == SideFeeds::LeftOut && number > 0; --number)
        if (isSideFeed(plan, plan.stage(number)))
            pipeline.stages.erase(pipeline.stages.begin() + (number - 1));
    return pipeline;
}

} // namespace

void requireCertain(const Plan& plan) {
    const Finding* doubt = unfollowedIn(plan);
    if (!doubt) {
        if (const std::optional<Opaque> stale = plan.interpreter().writtenFiles()->takeStaleRead())
            throw Fault(Error(code::Unsupported, stale->reason), stale->span, 0);
        return;
    }
    const std::vector<Question> questions = questionsOf(plan);
    Error error(code::Unsupported, "The dataset depends on {}, which Shapescope cannot follow: {}",
                placeWords(doubt->fault.span ? doubt->fault.span : plan.stage(doubt->fault.stage).site.name),
                doubt->fault.message);
    if (!questions.empty())
        error.help = fmt::format("Give a value or a type for {}, with --set", questions[0].name);
    throw Fault(std::move(error), doubt->fault.span, doubt->fault.stage);
}

Pipeline liftScript(const Plan& plan) {
    try {
        return liftedWith(plan, SideFeeds::Kept);
    } catch (const Error&) {
        if (std::ranges::none_of(plan.stages(), [&](const TracedStage& stage) { return isSideFeed(plan, stage); }))
            throw;
    }
    return liftedWith(plan, SideFeeds::LeftOut);
}

} // namespace shapescope
