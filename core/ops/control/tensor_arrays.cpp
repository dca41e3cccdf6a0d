#include "core/ops/array/support.h"
#include "core/ops/composite/ragged.h"
#include "core/ops/control/control_ops.h"
#include "core/trace/control_flow.h"

#include <algorithm>

// tf.TensorArray: a list of tensors that a traced loop can fill.

namespace shapescope::control {
namespace {

constexpr Index mostItems = 1'000'000;

/// The list while running. A write makes a new one, unless nothing else sees the old.
struct Items : Object {
    std::vector<std::optional<Tensor>> all;

    static Tensor make(std::vector<std::optional<Tensor>> all) {
        const auto items = std::make_shared<Items>();
        items->all = std::move(all);
        return Tensor::holding(items);
    }
};

/// What is known of the list before running. All its versions share it, so a write inside a loop informs them.
struct Layout {
    TensorType item;
    Dim size;
    bool grows = false;
    bool infersShape = true;
    Symbol statedSize;
};

class TensorArray : public Carrier {
public:
    TensorArray(std::shared_ptr<Layout> layout, Symbol list) : layout(std::move(layout)), m_list(std::move(list)) {}

    std::string typeName() const override { return "TensorArray"; }
    Symbol cargo() const override { return m_list; }
    Value withCargo(Symbol cargo) const override {
        return Value::object(std::make_shared<TensorArray>(layout, std::move(cargo)));
    }

    const std::shared_ptr<Layout> layout;

private:
    Symbol m_list;
};

const TensorArray& selfOf(const Call& call) {
    const auto self = call["self"].as<TensorArray>();
    if (!self)
        throw Error(code::WrongArguments, "{} needs a TensorArray, but gets {}", call.title(),
                    call["self"].description());
    return *self;
}

Index checkedSize(Index size) {
    if (size < 0)
        throw Error(code::NegativeSize, "A TensorArray cannot have {} items", size);
    if (size > mostItems)
        throw Error(code::LimitExceeded, "A TensorArray of {} items is larger than the limit of {}", grouped(size),
                    grouped(mostItems));
    return size;
}

Error noSuchItem(Index index, std::size_t size) {
    return Error(code::IndexOutOfRange, "The TensorArray has no item {}, since its size is {}", index, size)
        .helping(index >= 0 ? "With dynamic_size=True it grows as it is written" : "")
        .blaming(valueOf("index"));
}

/// What an item that was never written reads as: zeros, of the shape that the others have.
Tensor unwrittenItem(const Items& items, const TensorType& type) {
    const auto first = std::ranges::find_if(items.all, [](const auto& item) { return item.has_value(); });
    if (first == items.all.end() && !type.shape.isFull())
        throw Error(code::EmptyInput, "Nothing was written to the TensorArray, so the shape of its items is not known");
    return Tensor::zeros(type.dtype, first == items.all.end() ? type.shape.sizes() : (*first)->shape());
}

std::vector<Tensor> allItems(const Items& items, const TensorType& type) {
    std::optional<Tensor> zeros;
    std::vector<Tensor> all;
    for (const std::optional<Tensor>& item : items.all) {
        if (!item && !zeros)
            zeros = unwrittenItem(items, type);
        all.push_back(item ? *item : *zeros);
    }
    return all;
}

constexpr EmitOptions onList{.effect = Effect::Deferred, .keepsHalves = true};

Value create(Call& call) {
    const Symbol size = call.has("size") ? call.tensor("size", DType::Int32) : call.constant(Tensor::scalar(0));
    const bool grows = call.flag("dynamic_size");
    const Dim count =
        size.staticValue() && !grows ? array::sizeFrom(size, "size") : Dim::unknown("It is the size of a TensorArray");
    const auto layout = std::make_shared<Layout>(
        Layout{{call.dtype("dtype"), call.shape("element_shape")}, count, grows, call.flag("infer_shape"), size});
    const Symbol list = call.emit(
        {size}, {DType::Variant, {}},
        [](Frame& in) {
            return Items::make(std::vector<std::optional<Tensor>>(checkedSize(array::integerIn(in[0], "size"))));
        },
        onList);
    return Value::object(std::make_shared<TensorArray>(layout, list));
}

void learnShape(Layout& layout, const StaticShape& shape) {
    if (!layout.item.shape.compatibleWith(shape))
        throw array::shapesDiffer("The items of a TensorArray need one shape", layout.item.shape, valueOf("self"),
                                  shape, valueOf("value"))
            .helping("Pass infer_shape=False for items of several shapes");
    if (layout.infersShape)
        layout.item.shape = layout.item.shape.merged(shape);
}

Value write(Call& call) {
    const TensorArray& self = selfOf(call);
    const DType dtype = self.layout->item.dtype;
    const Symbol index = call.tensor("index", DType::Int32), value = call.tensorLike("value", dtype);
    learnShape(*self.layout, value.shape());
    if (value.dtype() != dtype)
        return self.withCargo(array::doomed(
            call, {self.cargo()}, {DType::Variant, {}},
            Error(code::DTypeMismatch, "The TensorArray holds {}, but gets {}", nameOf(dtype), value.type().text())
                .blaming(dtypeOf("value"))));
    return self.withCargo(call.emit(
        {self.cargo(), index, value}, {DType::Variant, {}},
        [grows = self.layout->grows](Frame& in) {
            const Index at = array::integerIn(in[1], "index"), size = std::ssize(in[0].object<Items>()->all);
            if (at < 0 || (at >= size && !grows))
                throw noSuchItem(at, size);
            const Tensor list = in.take(0);
            auto& earlier = const_cast<Items*>(list.object<Items>())->all;
            std::vector<std::optional<Tensor>> all;
            if (list.isUnique() && list.data<ObjectPtr>()->use_count() == 1)
                all.swap(earlier);
            else
                all = earlier;
            all.resize(checkedSize(std::max(size, at + 1)));
            all[at] = in[2];
            return Items::make(std::move(all));
        },
        onList));
}

Value unstack(Call& call) {
    const TensorArray& self = selfOf(call);
    const Symbol value = call.tensor("value", self.layout->item.dtype);
    call.requireRank("value", value, 1, -1);
    learnShape(*self.layout, value.shape().slice(1));
    return self.withCargo(call.emit(
        {value}, {DType::Variant, {}},
        [](Frame& in) {
            requireRank("value", in[0], 1, -1);
            std::vector<std::optional<Tensor>> all(checkedSize(in[0].dim(0)));
            for (Index i = 0; i < std::ssize(all); ++i)
                all[i] = in[0].row(i);
            return Items::make(std::move(all));
        },
        onList));
}

Value read(Call& call) {
    const TensorArray& self = selfOf(call);
    return call.emit(
        {self.cargo(), call.tensor("index", DType::Int32)}, self.layout->item,
        [type = self.layout->item](Frame& in) {
            const Items& items = *in[0].object<Items>();
            const Index at = array::integerIn(in[1], "index");
            if (at < 0 || at >= std::ssize(items.all))
                throw noSuchItem(at, items.all.size());
            return items.all[at] ? *items.all[at] : unwrittenItem(items, type);
        },
        onList);
}

Symbol stack(Call& call) {
    const TensorArray& self = selfOf(call);
    const TensorType item = self.layout->item, type = item.withShape(item.shape.inserted(0, self.layout->size));
    return call.emit(
        {self.cargo()}, type,
        [item, type](Frame& in) { return composite::stackedAs(type, allItems(*in[0].object<Items>(), item), "self"); },
        onList);
}

Value concat(Call& call) {
    const TensorArray& self = selfOf(call);
    const TensorType item = self.layout->item;
    if (item.rank() == 0)
        throw Error(code::RankMismatch, "concat joins along the first axis, and the items are single values")
            .helping("Use stack");
    return call.emit(
        {self.cargo()},
        item.withShape(item.shape.replaced(0, Dim::unknown("It is the sum over the items of a TensorArray"))),
        [item](Frame& in) {
            const std::vector<Tensor> parts = allItems(*in[0].object<Items>(), item);
            if (parts.empty())
                return composite::stackedAs(item, {}, "self");
            for (const Tensor& part : parts)
                if (part.rank() == 0 || part.shape().slice(1) != parts[0].shape().slice(1))
                    throw array::shapesDiffer("concat needs the same sizes after the first axis", parts[0].shape(),
                                              valueOf("self"), part.shape(), valueOf("self"));
            return concatenated(parts);
        },
        onList);
}

} // namespace

void defineTensorArrays(const Definer& define) {
    define.function("tf.TensorArray",
                    "dtype, size=None, dynamic_size=None, clear_after_read=None, tensor_array_name=None, handle=None, "
                    "flow=None, infer_shape=True, element_shape=None, colocate_with_first_write_call=True, name=None",
                    "A list of tensors that a traced loop can fill.", create);
    define.function("TensorArray.write", "self, index, value, name=None", "The array with one item set.", write);
    define.function("TensorArray.unstack", "self, value, name=None", "The array of a tensor's rows.", unstack);
    define.function("TensorArray.read", "self, index, name=None", "One item.", read);
    define.function("TensorArray.stack", "self, name=None", "All items, along a new first axis.", stack);
    define.function("TensorArray.concat", "self, name=None", "All items, joined along their first axis.", concat);
    define.function("TensorArray.gather", "self, indices, name=None", "Some items, along a new first axis.",
                    [](Call& call) {
                        return call.use("tf.gather", {stack(call), call["indices"]});
                    });
    define.function("TensorArray.size", "self, name=None", "The number of items.", [](Call& call) {
        if (const Layout& layout = *selfOf(call).layout; !layout.grows)
            return layout.statedSize;
        return call.emit(
            {selfOf(call).cargo()}, {DType::Int32, {}},
            [](Frame& in) { return Tensor::scalar(static_cast<std::int32_t>(in[0].object<Items>()->all.size())); },
            onList);
    });
    define.property("TensorArray.dtype", "The dtype of the items.",
                    [](Call& call) { return selfOf(call).layout->item.dtype; });
}

} // namespace shapescope::control
