#include "core/formats/pickle.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/npy.h"

#include <deque>
#include <unordered_map>

namespace shapescope {
namespace {

struct Item {
    enum class Kind { Other, Integer, Text, Sequence, Dict, Global, DType, Array };

    Kind kind = Kind::Other;
    Index integer = 0;
    /// Of a Global, its name without the module; of a DType, NumPy's description.
    Bytes text;
    /// Of a Dict: keys and values in turn.
    std::vector<Item*> items;
    std::shared_ptr<const Tensor> array;
};
using Kind = Item::Kind;

/// The pickle machine, without the instructions that run code.
class Unpickler {
public:
    explicit Unpickler(ByteReader& reader) : m_reader(reader) {}

    const Item& load() {
        for (char opcode; (opcode = take(1).view()[0]) != '.';)
            if (!pushValue(opcode) && !fillContainer(opcode))
                step(opcode);
        return *pop();
    }

private:
    bool pushValue(char opcode) {
        switch (opcode) {
        case 'N': push({}); break;
        case 'G': take(8), push({}); break;
        case '\x88': push({Kind::Integer, 1}); break;
        case '\x89': push({Kind::Integer, 0}); break;
        case 'K': push({Kind::Integer, number(1)}); break;
        case 'M': push({Kind::Integer, number(2)}); break;
        case 'J': push({Kind::Integer, static_cast<std::int32_t>(number(4))}); break;
        case '\x8a': {
            const Index length = number(1);
            require(length <= 8);
            const Index unused = length == 0 ? 0 : 64 - 8 * length;
            push({Kind::Integer, number(length) << unused >> unused});
            break;
        }
        case 'U':
        case 'C':
        case '\x8c': pushText(1); break;
        case 'T':
        case 'B':
        case 'X': pushText(4); break;
        case '\x8d':
        case '\x8e':
        case '\x96': pushText(8); break;
        default: return false;
        }
        return true;
    }

    bool fillContainer(char opcode) {
        switch (opcode) {
        case '}': push({Kind::Dict}); break;
        case ']':
        case ')': push({Kind::Sequence}); break;
        case 't': push({.kind = Kind::Sequence, .items = popMany(sinceMark())}); break;
        case '\x85':
        case '\x86':
        case '\x87': push({.kind = Kind::Sequence, .items = popMany(opcode - '\x84')}); break;
        case 'a': extend(1); break;
        case 's': extend(2); break;
        case 'e':
        case 'u': extend(sinceMark()); break;
        default: return false;
        }
        return true;
    }

    void step(char opcode) {
        switch (opcode) {
        case '\x80': take(1); break;
        case '\x95': take(8); break;
        case '\x98': break;
        case '(': m_marks.push_back(m_stack.size()); break;
        case 'q':
        case 'r': m_memo[number(opcode == 'q' ? 1 : 4)] = top(); break;
        case '\x94': m_memo.emplace(std::ssize(m_memo), top()); break;
        case 'h':
        case 'j':
            m_stack.push_back(m_memo[number(opcode == 'h' ? 1 : 4)]);
            require(m_stack.back());
            break;
        case 'c': {
            const Bytes module = m_reader.line().value_or(Bytes());
            pushGlobal(module, m_reader.line().value_or(Bytes()));
            break;
        }
        case '\x93': {
            const std::vector<Item*> names = popMany(2);
            pushGlobal(names[0]->text, names[1]->text);
            break;
        }
        case 'R': reduce(popMany(2)); break;
        case 'b': build(pop()->items); break;
        default: refuse("something else");
        }
    }

    void pushGlobal(const Bytes& module, const Bytes& name) {
        const std::string_view from = module.view(), what = name.view();
        const bool isNumPy = (from == "numpy" || from.starts_with("numpy.core.") || from.starts_with("numpy._core.")) &&
                             (what == "ndarray" || what == "dtype" || what == "_reconstruct" || what == "_frombuffer" ||
                              what == "scalar");
        const bool makesBytes = (from == "_codecs" && what == "encode") || (from == "__builtin__" && what == "bytes");
        if (!isNumPy && !makesBytes)
            refuse(excerpt(fmt::format("{}.{}", from, what)));
        push({.kind = Kind::Global, .text = name});
    }

    void reduce(const std::vector<Item*>& call) {
        const std::string_view function = call[0]->text.view();
        const std::vector<Item*>& arguments = call[1]->items;
        require(call[0]->kind == Kind::Global &&
                (function == "bytes" ? arguments.empty() : arguments.size() >= (function == "_frombuffer" ? 4 : 2)));
        if (function == "bytes") {
            push({Kind::Text});
        } else if (function == "dtype") {
            push({.kind = Kind::DType, .text = arguments[0]->text});
        } else if (function == "encode") {
            // Python 3 writes bytes as Latin-1 text under protocol 2.
            std::string bytes;
            for (std::string_view text = arguments[0]->text.view(); !text.empty();)
                bytes += static_cast<char>(takeCharacter(text));
            push({.kind = Kind::Text, .text = Bytes(bytes)});
        } else if (function == "scalar") {
            const auto value = array(*arguments[0], {}, false, *arguments[1]);
            push(isInteger(value->dtype()) ? Item{Kind::Integer, value->integerAt()} : Item{});
        } else if (function == "_frombuffer") {
            push({.kind = Kind::Array,
                  .array = array(*arguments[1], *arguments[2], arguments[3]->text.view() == "F", *arguments[0])});
        } else {
            push({Kind::Array});
        }
    }

    void build(const std::vector<Item*>& state) {
        Item& target = *top();
        require(state.size() >= 5 && (target.kind == Kind::DType || target.kind == Kind::Array));
        if (target.kind == Kind::Array)
            target.array = array(*state[2], *state[1], state[3]->integer != 0, *state[4]);
        else if (state[1]->text.view() == ">")
            target.text = Bytes(fmt::format(">{}", target.text.view()));
    }

    std::shared_ptr<const Tensor> array(const Item& dtype, const Item& sizes, bool columnMajor,
                                        const Item& data) const {
        Shape shape;
        for (const Item* size : sizes.items)
            shape.append(size->integer);
        ArrayLayout layout = ArrayLayout::of(dtype.text.view(), shape, m_reader.name());
        layout.columnMajor = columnMajor;
        require(data.text.size() == layout.byteSize());
        return std::make_shared<Tensor>(layout.decode(data.text));
    }

    Bytes take(std::size_t count) {
        Bytes bytes = m_reader.take(count);
        if (bytes.size() < count)
            throw Error(code::FileCorrupt, "The pickle {} is cut off", m_reader.name())
                .helping("Download or copy it again");
        return bytes;
    }
    Index number(std::size_t width) {
        char bytes[8] = {};
        take(width).view().copy(bytes, width);
        return littleEndian<Index>(bytes);
    }
    void push(Item item) { m_stack.push_back(&m_items.emplace_back(std::move(item))); }
    void pushText(std::size_t lengthBytes) { push({.kind = Kind::Text, .text = take(number(lengthBytes))}); }
    Item* top() const {
        require(!m_stack.empty());
        return m_stack.back();
    }
    Item* pop() { return popMany(1)[0]; }
    std::vector<Item*> popMany(std::size_t count) {
        require(count <= m_stack.size());
        std::vector<Item*> items(m_stack.end() - static_cast<std::ptrdiff_t>(count), m_stack.end());
        m_stack.resize(m_stack.size() - count);
        return items;
    }
    std::size_t sinceMark() {
        require(!m_marks.empty());
        const std::size_t mark = m_marks.back();
        m_marks.pop_back();
        return m_stack.size() - mark;
    }
    void extend(std::size_t count) {
        const std::vector<Item*> added = popMany(count);
        top()->items.insert(top()->items.end(), added.begin(), added.end());
    }

    void require(bool holds) const {
        if (!holds)
            throw Error(code::FileCorrupt, "The pickle {} is damaged", m_reader.name());
    }
    [[noreturn]] void refuse(std::string_view what) const {
        throw Error(code::Unsupported,
                    "Shapescope reads only plain containers and NumPy arrays from a pickle, and {} holds {}",
                    m_reader.name(), what);
    }

    ByteReader& m_reader;
    /// Owns them all, so that items may refer to one another in any way.
    std::deque<Item> m_items;
    std::vector<Item*> m_stack;
    std::vector<std::size_t> m_marks;
    std::unordered_map<Index, Item*> m_memo;
};

template <typename T>
std::optional<Tensor> vectorOf(const Item& list, Kind kind, T Item::*member) {
    std::vector<T> values;
    for (const Item* item : list.items) {
        if (item->kind != kind)
            return std::nullopt;
        values.push_back(item->*member);
    }
    return Tensor::vector(values);
}

} // namespace

bool isPickle(std::string_view head) {
    return head.size() >= 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

std::map<std::string, Tensor> readPickledArrays(ByteReader& reader) {
    Unpickler unpickler(reader);
    const Item& dict = unpickler.load();
    std::map<std::string, Tensor> arrays;
    for (std::size_t i = 0; dict.kind == Kind::Dict && i + 1 < dict.items.size(); i += 2) {
        const std::string key(dict.items[i]->text.view());
        const Item& value = *dict.items[i + 1];
        if (value.array)
            arrays[key] = *value.array;
        else if (value.kind == Kind::Text)
            arrays[key] = Tensor::scalar(value.text);
        else if (value.kind == Kind::Integer)
            arrays[key] = Tensor::scalar(value.integer);
        else if (value.kind != Kind::Sequence)
            continue;
        else if (const auto integers = vectorOf(value, Kind::Integer, &Item::integer))
            arrays[key] = *integers;
        else if (const auto texts = vectorOf(value, Kind::Text, &Item::text))
            arrays[key] = *texts;
    }
    return arrays;
}

} // namespace shapescope
