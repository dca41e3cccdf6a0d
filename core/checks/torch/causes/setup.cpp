#include "core/checks/fixes/links.h"
#include "core/checks/torch/causes/origins.h"

#include <algorithm>

// Datasets, loaders, transforms and losses that are put together wrongly.

namespace shapescope::checks {
namespace {

/// The loader's dataset, or else the one that the failed call was given or the message names. Null if there is none.
const live::RecordedObject* datasetInQuestion(const Inquiry& inquiry) {
    const live::Recording& recording = inquiry.recorded.recording;
    if (const Lane* lane = inquiry.lane())
        return lane->dataset;
    const live::RecordedStep* step = recording.step(inquiry.mishap.error->step);
    for (const auto& [id, object] : recording.objects)
        if (object.role == live::RecordedObject::Role::Dataset &&
            (step && !step->arguments.empty() ? step->arguments[0].object == id
                                              : inquiry.says(live::shortNameOf(object.className))))
            return &object;
    return nullptr;
}

std::string lettersOf(std::string_view name) {
    std::string letters = lowered(name);
    std::erase(letters, '_');
    std::ranges::sort(letters);
    return letters;
}

/// `self.rows` of the first `self.rows[index]` in `__getitem__`; empty if there is none.
std::string_view indexedMemberOf(const Inquiry& inquiry, const syntax::FunctionDefinition& method) {
    for (const syntax::Expression* part : inquiry.codeOf(method.span).expressions())
        if (const auto* item = method.span.contains(part->span) ? part->as<syntax::Subscript>() : nullptr;
            item && item->object->span.text().starts_with("self.") && method.function.parameters.size() > 1 &&
            item->index->span.text().starts_with(method.function.parameters[1].name)) {
            const std::string_view text = item->object->span.text();
            return text.substr(0, text.find_first_of(".[", std::string_view("self.").size()));
        }
    return {};
}

bool missingMethod(Inquiry& inquiry) {
    const std::string name = inquiry.says("missing the required forward")                        ? "forward"
                             : inquiry.says("has no len()")                                      ? "__len__"
                             : inquiry.says("should implement __getitem__|is not subscriptable") ? "__getitem__"
                                                                                                 : "";
    const live::RecordedObject* object = name != "forward" ? datasetInQuestion(inquiry)
                                         : inquiry.op      ? inquiry.recorded.objectOf(*inquiry.op)
                                                           : nullptr;
    const syntax::ClassDefinition* definition = name.empty() ? nullptr : inquiry.classOf(object);
    if (!definition || inquiry.methodOf(object, name) ||
        !(inquiry.says(definition->name) || inquiry.says("should implement")))
        return false;
    for (const syntax::StatementPtr& member : definition->body) {
        const auto* method = member->as<syntax::FunctionDefinition>();
        const std::string letters = method ? lettersOf(method->function.name) : "", wanted = lettersOf(name);
        if (letters.size() + 1 < wanted.size() || letters.size() > wanted.size() + 3 ||
            !(std::ranges::includes(letters, wanted) || std::ranges::includes(wanted, letters)))
            continue;
        inquiry.blame(method->nameSpan, method->function.name, "is spelled differently");
        inquiry.offer("Call it " + name, wrapped(method->nameSpan, name));
    }
    inquiry.blame(firstLineOf(definition->span), "the class", "lacks it");
    const syntax::FunctionDefinition* getter = name == "__len__" ? inquiry.methodOf(object, "__getitem__") : nullptr;
    if (getter && syntax::startsLine(getter->span) && !indexedMemberOf(inquiry, *getter).empty())
        inquiry.offer("Add __len__",
                      wrapped(spanIn(getter->span, getter->span.begin, getter->span.begin),
                              fmt::format("def __len__(self):\n{0}{0}return len({1})\n\n{0}",
                                          syntax::leadOf(getter->span), indexedMemberOf(inquiry, *getter))));
    return inquiry.state(code::PythonError, fmt::format("{} has no method {}", definition->name, name));
}

bool emptyDataset(Inquiry& inquiry) {
    const live::RecordedObject* dataset = datasetInQuestion(inquiry);
    if (inquiry.found.code != code::NothingLeft || !dataset || dataset->length != 0)
        return false;
    const syntax::ClassDefinition* definition = inquiry.classOf(dataset);
    std::vector<Span> places{definition ? definition->span : Span()};
    for (const live::RecordedArgument& argument : dataset->arguments)
        places.push_back(argument.made ? argument.made : argument.at);
    for (const Span& place : places)
        for (const syntax::Call* call : listingsIn(inquiry, place))
            inquiry.blame(call->span, call->function->span.text(), "may have found no file");
    inquiry.blame(dataset->at, live::shortNameOf(dataset->className), "has the length 0");
    return inquiry.state(code::NothingLeft, "The dataset is empty",
                         fmt::format("Paths start at {}", inquiry.recorded.recording.folder));
}

/// `nn.MSELoss(x, y)` makes a loss, and computes none.
bool unmadeLoss(Inquiry& inquiry) {
    const Step& step = *inquiry.op->step;
    const syntax::Expression* written = inquiry.expressionAt(step.span);
    if (!step.is(OpKind::Loss) || !step.op.ends_with("Loss") || inquiry.op->operands.size() < 2 || !written ||
        !written->as<syntax::Call>())
        return false;
    const Span& callee = written->to<syntax::Call>().function->span;
    const Span named = inquiry.definitionOf(callee) ? inquiry.definitionOf(callee) : callee;
    if (named != callee)
        inquiry.blame(named, spellingOf(step), "is the class itself");
    inquiry.offer("Add the brackets", wrapped(named, "$()"));
    return inquiry.state(code::WrongArguments,
                         fmt::format("{} is a class, and is used as if it were a loss", spellingOf(step)));
}

bool uncomposedList(Inquiry& inquiry) {
    const live::RecordedObject* dataset =
        inquiry.says("list object is not callable|tuple object is not callable") ? datasetInQuestion(inquiry) : nullptr;
    for (const live::RecordedArgument& argument : dataset ? dataset->arguments : live::RecordedArguments()) {
        const live::RecordedObject* first =
            argument.items.empty() ? nullptr : inquiry.recorded.recording.object(argument.items[0].object);
        if (!first || first->role != live::RecordedObject::Role::Transform)
            continue;
        const Span list = argument.made ? argument.made : argument.at;
        inquiry.blame(list, "the list", "is in no Compose");
        inquiry.offer("Put them in a Compose", wrapped(list, "transforms.Compose($)"));
        return inquiry.state(code::WrongArguments, "A dataset takes one transform, and no list of them");
    }
    return false;
}

/// `Resize(32, 32)`
bool looseSides(Inquiry& inquiry) {
    const Step& call = *inquiry.op->step;
    const StepPtr made = constructionOf(inquiry.op->step);
    const syntax::Expression* written = inquiry.expressionAt(made ? made->span : call.span);
    const std::vector<Operand>& given = made ? made->operands : call.operands;
    if (!call.op.starts_with("torchvision.") || !call.is({OpKind::Resize, OpKind::Crop}) || !written ||
        !written->as<syntax::Call>() || given.size() < 2 || !numberOf(&given[0]) || !(numberOf(&given[1]) > 5.0))
        return false;
    const std::vector<syntax::Argument>& arguments = written->to<syntax::Call>().arguments;
    if (arguments.size() < 2 || arguments[1].kind != syntax::Argument::Kind::Positional ||
        spellingOf(call) == "RandomCrop")
        return false;
    inquiry.blame(*inquiry.op, "has the sides as two arguments");
    inquiry.offer("Pass the sides as a pair",
                  wrapped(spanIn(written->span, arguments[0].span.begin, arguments[1].span.end),
                          fmt::format("({}, {})", arguments[0].span.text(), arguments[1].span.text())));
    return inquiry.state(code::WrongArguments,
                         fmt::format("{} takes the height and the width as one pair", spellingOf(call)));
}

bool refusedOption(Inquiry& inquiry) {
    if (inquiry.says("mutually exclusive with shuffle|expected unspecified shuffle option"))
        inquiry.offer("Leave shuffle out", withArgument(inquiry.op->step, "shuffle", ""),
                      inquiry.says("Iterable") ? "The records come in the dataset's own order" : "");
    else if (inquiry.says("array must be sorted in decreasing order"))
        inquiry.offer("Let it sort them", withArgument(inquiry.op->step, "enforce_sorted", "False"));
    return inquiry.found.code == code::WrongArguments;
}

} // namespace

std::vector<const syntax::Call*> listingsIn(const Inquiry& inquiry, const Span& place) {
    std::vector<const syntax::Call*> found;
    for (const syntax::Expression* part :
         place ? inquiry.codeOf(place).expressions() : std::vector<const syntax::Expression*>())
        if (const auto* call = place.contains(part->span) ? part->as<syntax::Call>() : nullptr;
            call && isAmong(live::shortNameOf(call->function->span.text()), "listdir glob iglob rglob iterdir"))
            found.insert(found.begin(), call);
    return found;
}

bool causeInSetup(Inquiry& inquiry) {
    return missingMethod(inquiry) || emptyDataset(inquiry) || uncomposedList(inquiry) ||
           (inquiry.op && (unmadeLoss(inquiry) || looseSides(inquiry) || refusedOption(inquiry)));
}

} // namespace shapescope::checks
