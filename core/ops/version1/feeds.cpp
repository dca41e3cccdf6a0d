#include "core/ops/version1/feeds.h"

#include "core/ops/array/support.h"
#include "core/ops/version1/support.h"
#include "core/syntax/parse.h"
#include "core/trace/control_flow.h"
#include "core/trace/mutable.h"

#include <algorithm>

namespace shapescope::version1 {
namespace {

/// As np.asarray would make it; nothing if that is not known. An empty list is taken for data that has not been read.
std::optional<StaticShape> shapeOfData(const Value& data) {
    if (data.is(Kind::Array) && data.symbol().dtype() != DType::Variant)
        return data.symbol().shape().count() == 0 ? std::nullopt : std::optional(data.symbol().shape());
    if (data.isNumber() || data.isText())
        return StaticShape();
    if (!data.isSequence() || data.taint() || data.items().empty())
        return std::nullopt;
    std::optional<StaticShape> row;
    for (const Value& item : data.items()) {
        if (item.isNumber() && row && row->rank() == 0)
            continue;
        const std::optional<StaticShape> next = shapeOfData(item);
        if (!next)
            return std::nullopt;
        if (row && !row->compatibleWith(*next))
            throw Error(code::ModelInput, "A feed becomes one array, but this one holds both {} and {}", row->text(),
                        next->text())
                .helping("Pad its items to one shape")
                .blaming(valueOf("value"));
        row = row ? row : next;
    }
    return row->inserted(0, std::ssize(data.items()));
}

void requireFittingItems(const Symbol& target, const Value& given) {
    const Value* item = &given;
    while (item->isSequence() && !item->items().empty())
        item = &item->items().front();
    // A tensor that stands for something unknown may be an array.
    if (item->is(Kind::Tensor) && item->symbol().type().isDense() && item->symbol().type().maker)
        throw Error(code::ModelInput, "A feed is a Python value or an array, not a tensor")
            .helping("Make it with NumPy, or run it in the session first")
            .blaming(structureOf("value"));
    const bool isNumber = item->isNumber() || (item->is(Kind::Array) && isReal(item->symbol().dtype()));
    if (isNumber && target.dtype() == DType::String)
        throw Error(code::DTypeMismatch, "Numbers cannot be fed to {}", target.type().text()).blaming(dtypeOf("value"));
    // NumPy reads text as numbers if it can.
    const auto isWord = [](const std::string& text) {
        return text.find_first_of("0123456789") == std::string::npos && !isAmong(lowered(text), "nan inf -inf");
    };
    if (item->isText() && isReal(target.dtype()) && isWord(item->text()))
        throw Error(code::DTypeMismatch, "The text {} cannot be fed to {}", excerpt(item->text()), target.type().text())
            .blaming(dtypeOf("value"));
}

/// Gives the data's shape, or None.
Value fitFeed(Call& call) {
    const Symbol target = call["target"].symbol();
    requireFittingItems(target, call["value"]);
    const std::optional<StaticShape> shape = shapeOfData(call["value"]);
    if (!shape)
        return {};
    if (target.shape().compatibleWith(*shape))
        return call.stamped({target.dtype(), *shape}).shape;
    Error error = array::shapesDiffer("", *shape, valueOf("value"), target.shape(), valueOf("target"));
    const std::string_view name = call.argument("target").span.text();
    error.code = code::ModelInput;
    error.message = fmt::format("A value of shape {} cannot be fed to {}, which has the shape {}", shape->text(),
                                name.empty() || name.size() > 40 ? "a tensor" : name, target.shape().text());
    throw error;
}

class FeedReader {
public:
    explicit FeedReader(Call& call) : m_call(call), m_state(GraphState::of(call)) {}

    Feeds read() && {
        const Value& dict = m_call["feed_dict"];
        if (const Value* opaque = dict.is(Kind::Opaque) ? &dict : dict.taint()) {
            m_state.doubt(opaque->opaque());
            return {{}, false};
        }
        if (!dict.is(Kind::Dict))
            return {{}, dict.isNone()};
        const syntax::ExpressionPtr written = dict.made ? syntax::parseExpression(dict.made).expression : nullptr;
        const auto* display = written ? written->as<syntax::Dictionary>() : nullptr;
        const auto isPlain = [](const syntax::Dictionary::Entry& entry) { return entry.key != nullptr; };
        const bool isListed = display && std::ranges::all_of(display->entries, isPlain);
        for (std::size_t i = 0; i < dict.entries().size(); ++i) {
            const auto& [key, value] = dict.entries()[i];
            const auto* entry = isListed && i < display->entries.size() ? &display->entries[i] : nullptr;
            add({key, entry ? entry->key->span : Span()}, {value, entry ? entry->value->span : value.made});
        }
        return std::move(m_feeds);
    }

private:
    /// "x:0" stands for the placeholder named x, unless a scope or another op has changed that name.
    Value named(const std::string& name) const {
        const auto isIt = [&](const auto& entry) { return entry.second.name + ":0" == name; };
        return std::ranges::count_if(m_state.placeholders, isIt) == 1
                   ? std::ranges::find_if(m_state.placeholders, isIt)->second.tensor
                   : Value();
    }

    void add(const Argument& key, const Argument& data) {
        const Value &target = key.value, &given = data.value;
        if (target.isText())
            return add({named(target.text()), key.span}, data);
        // The state of a recurrent cell is fed as a whole.
        if (target.is(Kind::Tuple)) {
            const bool isAlike = given.isSequence() && given.items().size() == target.items().size();
            for (std::size_t i = 0; i < target.items().size(); ++i)
                add(target.items()[i], isAlike ? given.items()[i] : given.findOpaque() ? *given.findOpaque() : Value());
            return;
        }
        if (!target.is(Kind::Tensor) || isUnknown(target.symbol())) {
            m_state.doubt({m_call.site().span, "Not all that is fed to it is known"});
            m_feeds.areAll = false;
            return;
        }
        static const Op feeding{.name = "feed_dict",
                                .parameters = "target, value",
                                .trace = fitFeed,
                                .takesOpaque = true,
                                .semantics = OpKind::ModelInput};
        const Symbol tensor = target.symbol();
        const Value shape =
            tensor.type().isDense() ? m_call.tracer().call(feeding, {key, data}, m_call.site()) : Value();
        Feed feed{tensor, given, tensor.type()};
        if (shape.is(Kind::Shape)) {
            feed.type.shape = shape.shape().merged(tensor.shape());
            feed.isKnown = shape.shape().isFull();
        }
        if (!feed.isKnown && tensor.rank() != 0) {
            const Value* opaque = given.findOpaque();
            m_state.doubt(opaque ? opaque->opaque() : Opaque{{}, "The shape of some data that it is fed is not known"});
        }
        const int slot = tensor.data().slot;
        if (const auto found = m_state.placeholders.find(slot); found != m_state.placeholders.end() && key.span) {
            found->second.lastKey = key.span;
            found->second.lastValue = data.span;
        }
        // What has been computed from a constant cannot be taken back.
        if (slot < 0)
            m_feeds.areAll = false;
        else
            m_feeds.entries[slot] = std::move(feed);
    }

    /// It stands for a tensor that is not known, which may be any placeholder.
    static bool isUnknown(const Symbol& tensor) {
        const Symbol::Data& data = tensor.data();
        if (!data.graph || data.graph->parent() || data.slot < 0)
            return false;
        const std::vector<Node>& nodes = data.graph->nodes();
        const auto node = std::ranges::lower_bound(nodes, data.slot, {}, &Node::firstOutput);
        return node != nodes.end() && node->firstOutput == data.slot && node->kernel.target<UnknownValues>();
    }

    Call& m_call;
    GraphState& m_state;
    Feeds m_feeds;
};

} // namespace

Feeds feedsOf(Call& call) {
    return FeedReader(call).read();
}

std::optional<Tensor> valuesOf(const Feed& feed, Index most) {
    const auto isAbsent = [](const Value& leaf) { return leaf.hasSymbol() && !leaf.symbol().isConstant(); };
    if (!feed.isKnown || feed.type.shape.count() > most || std::ranges::any_of(leavesOf(feed.given), isAbsent))
        return std::nullopt;
    const DType dtype = feed.target.dtype();
    try {
        const Tensor values =
            feed.given.is(Kind::Array) ? *feed.given.symbol().constant() : toTensor(feed.given, {dtype, true});
        if ((values.dtype() == DType::String) == (dtype == DType::String))
            return castTo(values, dtype);
    } catch (const Error&) { // NumPy converts more than TensorFlow does.
    }
    return std::nullopt;
}

} // namespace shapescope::version1
