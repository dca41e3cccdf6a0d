#include "core/formats/example.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <cstring>

namespace shapescope {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

/// By the number of the field that holds the list.
constexpr DType listDTypes[] = {DType::String, DType::Float32, DType::Int64};

constexpr unsigned valuesField = 1;

[[gnu::noinline]] Error malformed(std::string_view message) {
    return {code::FileCorrupt, "{} is not a serialized tf.train.Example, or a part of one", excerpt(message, 30)};
}

std::string_view viewOf(pbf_reader& reader) {
    if (reader.wire_type() != pbf_wire_type::length_delimited)
        throw protozero::unknown_pbf_wire_type_exception();
    const protozero::data_view view = reader.get_view();
    return {view.data(), view.size()};
}

/// Calls `visit` with the reader at each field, which it has to read or skip.
template <typename Visit>
void forEachField(std::string_view message, Visit visit) {
    try {
        for (pbf_reader reader(message.data(), message.size()); reader.next();)
            visit(reader);
    } catch (const protozero::exception&) {
        throw malformed(message);
    }
}

/// The bytes of a field of numbers, which may be packed or single.
std::string_view numbersIn(pbf_reader& reader, DType dtype) {
    if (reader.wire_type() != (dtype == DType::Int64 ? pbf_wire_type::varint : pbf_wire_type::fixed32))
        return viewOf(reader);
    const char* start = reader.data().data();
    reader.skip();
    return {start, reader.data().data()};
}

} // namespace

[[gnu::flatten]] Feature::Feature(std::string_view message) {
    forEachField(message, [&](pbf_reader& reader) {
        if (reader.tag() > std::size(listDTypes))
            return m_dtype ? reader.skip() : throw malformed(message);
        m_dtype = listDTypes[reader.tag() - 1];
        m_list = viewOf(reader);
    });
    forEachField(m_list, [&](pbf_reader& reader) {
        if (reader.tag() != valuesField)
            return reader.skip();
        const std::string_view bytes = m_dtype == DType::String ? viewOf(reader) : numbersIn(reader, *m_dtype);
        if (m_dtype == DType::String)
            ++m_size;
        else if (m_dtype == DType::Float32)
            m_size += std::ssize(bytes) / 4;
        else
            m_size += std::ranges::count_if(bytes, [](char byte) { return (byte & 0x80) == 0; });
    });
}

[[gnu::flatten]] void Feature::copyTo(Tensor& target, Index at, const Bytes& record) const {
    forEachField(m_list, [&](pbf_reader& reader) {
        if (reader.tag() != valuesField)
            return reader.skip();
        const std::string_view bytes = m_dtype == DType::String ? viewOf(reader) : numbersIn(reader, *m_dtype);
        if (m_dtype == DType::String) {
            target.mutableData<Bytes>()[at++] = record.part(bytes);
        } else if (m_dtype == DType::Float32) {
            std::memcpy(target.mutableData<float>() + at, bytes.data(), bytes.size() / 4 * 4);
            at += std::ssize(bytes) / 4;
        } else {
            for (const char *next = bytes.data(), *end = next + bytes.size(); next != end;) {
                const auto number = static_cast<Index>(protozero::decode_varint(&next, end));
                target.mutableData<Index>()[at++] = number;
            }
        }
    });
}

std::string Feature::text() const {
    return m_dtype ? fmt::format("{} [{}]", nameOf(*m_dtype), m_size) : "empty";
}

[[gnu::flatten]] void readEntries(std::string_view record, ExamplePart part, std::vector<NamedMessage>& entries) {
    entries.clear();
    forEachField(record, [&](pbf_reader& example) {
        if (example.tag() != static_cast<unsigned>(part) || example.wire_type() != pbf_wire_type::length_delimited)
            return example.skip();
        forEachField(viewOf(example), [&](pbf_reader& map) {
            if (map.tag() != valuesField)
                throw malformed(record);
            NamedMessage& entry = entries.emplace_back();
            forEachField(viewOf(map), [&](pbf_reader& pair) {
                if (pair.tag() > 2)
                    throw malformed(record);
                std::string_view& part = pair.tag() == 1 ? entry.name : entry.message;
                part = viewOf(pair);
            });
        });
    });
}

void appendSteps(std::string_view featureList, std::vector<Feature>& steps) {
    forEachField(featureList, [&](pbf_reader& reader) { steps.emplace_back(viewOf(reader)); });
}

std::string exampleText(std::string_view record) {
    constexpr std::size_t mostListed = 12;
    std::vector<std::string> parts;
    std::vector<NamedMessage> entries;
    readEntries(record, ExamplePart::Features, entries);
    for (const NamedMessage& entry : entries)
        parts.push_back(excerpt(entry.name) + " " + Feature(entry.message).text());
    readEntries(record, ExamplePart::FeatureLists, entries);
    for (const NamedMessage& entry : entries) {
        std::vector<Feature> steps;
        appendSteps(entry.message, steps);
        parts.push_back(fmt::format("the sequence {} of {}{}", excerpt(entry.name), counted(std::ssize(steps), "step"),
                                    steps.empty() ? "" : " like " + steps[0].text()));
    }
    std::ranges::sort(parts);
    if (const std::size_t count = parts.size(); count > mostListed) {
        parts.resize(mostListed);
        parts.push_back(fmt::format("and {} more", count - mostListed));
    }
    return parts.empty() ? "no features" : joined(parts);
}

std::string encodeFeature(const Tensor& values) {
    const int kind = values.dtype() == DType::String ? 1 : isFloating(values.dtype()) ? 2 : 3;
    const Tensor stored = castTo(values, listDTypes[kind - 1]);
    std::string list;
    protozero::pbf_writer writer(list);
    if (kind == 1)
        for (const Bytes& item : stored.values<Bytes>())
            list += encodeField(1, item.view());
    else if (kind == 2)
        writer.add_packed_float(1, stored.data<float>(), stored.data<float>() + stored.size());
    else
        writer.add_packed_int64(1, stored.data<Index>(), stored.data<Index>() + stored.size());
    return encodeField(kind, list);
}

std::string encodeField(int number, std::string_view message) {
    std::string field;
    protozero::pbf_writer(field).add_bytes(number, message.empty() ? "" : message.data(), message.size());
    return field;
}

std::string encodeEntries(std::span<const std::pair<std::string, std::string>> entries) {
    std::string map;
    for (const auto& [name, message] : entries)
        map += encodeField(1, encodeField(1, name) + encodeField(2, message));
    return map;
}

} // namespace shapescope
