#include "core/live/stages/lane.h"

#include <algorithm>

namespace shapescope::live {
namespace {

using StageKind = RecordedStage::Kind;

std::string titleOfOp(const std::string& op) {
    constexpr std::pair<std::string_view, std::string_view> operators[] = {
        {"[]", "Subscript"}, {"[]=", "Assign"},  {"+", "Add"},       {"-", "Subtract"}, {"*", "Multiply"},
        {"/", "Divide"},     {"//", "Divide"},   {"**", "Power"},    {"==", "Compare"}, {"!=", "Compare"},
        {"<", "Compare"},    {">", "Compare"},   {"<=", "Compare"},  {">=", "Compare"}, {"neg", "Negate"},
        {"+=", "Add"},       {"*=", "Multiply"}, {"-=", "Subtract"}, {"/=", "Divide"},  {"T", "Transpose"}};
    const auto found = std::ranges::find(operators, op, &std::pair<std::string_view, std::string_view>::first);
    return found == std::end(operators) ? op : std::string(found->second);
}

/// "Image.open", "Resize", "permute": a function keeps the last part of its module.
std::string opOf(const RecordedStep& call) {
    const std::string_view name = shortNameOf(call.op);
    if (call.kind != RecordedStep::Kind::Call || name.size() == call.op.size())
        return std::string(name);
    const std::string_view module = std::string_view(call.op).substr(0, call.op.size() - name.size() - 1);
    return (shortNameOf(module) == "functional" ? "" : std::string(shortNameOf(module)) + ".") + std::string(name);
}

OpKind opKindOf(const RecordedStage& stage) {
    switch (stage.kind) {
    case StageKind::Source: return OpKind::FromSlices;
    case StageKind::Subset: return OpKind::Subset;
    case StageKind::Concat: return OpKind::Concatenate;
    case StageKind::Sampler: return stage.loader->shuffles ? OpKind::Shuffle : OpKind::Prefetch;
    case StageKind::Collate: return OpKind::Batch;
    case StageKind::Loader: return OpKind::Prefetch;
    default: return OpKind::Map;
    }
}

} // namespace

void nameStage(RecordedStage& stage, const RecordedStep* call) {
    const RecordedObject* object = stage.object;
    const bool isLoader = stage.kind == StageKind::Loader;
    stage.op = isLoader                          ? "DataLoader"
               : stage.kind == StageKind::Item   ? (object && object->isIterable ? "__iter__" : "__getitem__")
               : call                            ? opOf(*call)
               : object                          ? std::string(shortNameOf(object->className))
               : stage.kind == StageKind::Source ? "Dataset"
                                                 : "collate";
    stage.title = stage.op = titleOfOp(stage.op);
    if (isLoader || (object && stage.kind != StageKind::Item && stage.kind != StageKind::Step))
        stage.name = isLoader ? stage.loader->name : object->name;

    const bool isMade = object && object->at && stage.kind != StageKind::Item;
    const Span defined = object ? object->defined : Span();
    stage.span = isLoader           ? stage.loader->at
                 : isMade           ? object->at
                 : call && call->at ? call->at
                 : defined          ? defined
                                    : stage.span;
    stage.nameSpan = isMade ? object->nameAt : call ? call->nameAt : Span();
    if (!stage.nameSpan)
        stage.nameSpan = stage.span;
    stage.arguments.clear();
    if (isMade && (isLoader || object->at != stage.loader->at)) {
        for (const RecordedArgument& argument : object->arguments)
            if (argument.at)
                stage.arguments.push_back({argument.isKeyword ? argument.name : "", std::string(argument.at.text())});
    } else if (call && call->at) {
        stage.arguments.push_back({"", std::string(call->at.text())});
    }
    stage.step = std::make_shared<const Step>(Step{.op = stage.op,
                                                   .span = stage.span,
                                                   .name = stage.nameSpan,
                                                   .stage = stage.number,
                                                   .semantics = opKindOf(stage)});
}

} // namespace shapescope::live
