#include "core/base/files.h"

#include "core/formats/pickle.h"
#include "core/ops/python/support.h"
#include "core/trace/python/characters.h"

#include <nlohmann/json.hpp>

#include <filesystem>

// Reading small files from Python. Nothing is ever opened for writing.

namespace shapescope::python {
namespace {

struct File : PythonObject {
    std::string typeName() const override { return "file"; }

    const std::string& content() const {
        if (text.isNone())
            throw unsupported("Reading more than " + counted(maxTextBytes, "byte") + " in Python");
        return text.text();
    }
    Value take(std::size_t count) {
        std::string piece = content().substr(position, count);
        position += piece.size();
        return textLike(text, std::move(piece));
    }
    Value line() {
        const std::size_t end = content().find('\n', position);
        return take(end == std::string::npos ? end : end + 1 - position);
    }

    std::string path;
    /// None if it is too long.
    Value text;
    std::size_t position = 0;
};

Value open(Call& call, const std::string& mode, const Value* encoding = nullptr) {
    if (mode.find_first_of("wax+") != std::string::npos)
        throw Error(code::Unsupported, "Shapescope does not write a script's files");
    const std::string name = pythonText(call, call[0]);
    const std::string path = call.environment().resolve(name);
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error)
        throw Error(code::Unsupported, "The file {} is not here", excerpt(name));
    const auto file = std::make_shared<File>();
    file->path = path;
    if (size > maxTextBytes)
        return Value::object(file);
    file->text = Value::bytes(readFile(path));
    if (mode.find('b') == std::string::npos) {
        const Value text =
            call.use("bytes.decode", {file->text, encoding && !encoding->isNone() ? *encoding : "utf-8"});
        file->text = call.use("str.replace", {text, "\r\n", "\n"});
    }
    stateOf(call).spend(static_cast<Index>(size / 256));
    return Value::object(file);
}

Value lines(Call& call) {
    Values all;
    for (Value line; !(line = call[0].as<File>()->line()).text().empty();)
        all.push_back(line);
    return stateOf(call).bounded(Value::list(std::move(all)), call.site().span);
}

/// Only of CIFAR is it known which entries are lists, and which arrays.
Value unpickled(Call& call) {
    const auto file = call[0].as<File>();
    if (!file)
        throw unsupported("Unpickling " + call[0].description());
    ByteReader reader(file->path);
    const std::map<std::string, Tensor> entries = readPickledArrays(reader);
    if (!entries.contains("data") || (!entries.contains("labels") && !entries.contains("fine_labels")))
        throw unsupported("A pickle that is not one of CIFAR's");
    interpreterOf(call).loseCertainty();
    Value dict = Value::dict();
    for (const auto& [name, tensor] : entries)
        dict.set(call["encoding"].equals("bytes") ? Value::bytes(name) : Value(name),
                 name == "data" ? Value::array(call.constant(tensor)) : toPython(tensor));
    return dict;
}

Value fromJson(const nlohmann::ordered_json& json, int depth) {
    if (depth > maxContainerDepth)
        throw unsupported("JSON that is nested this deeply");
    if (json.is_structured()) {
        Value nest = json.is_array() ? Value::list(Values()) : Value::dict();
        for (const auto& entry : json.items()) {
            if (json.is_array())
                nest.items().push_back(fromJson(entry.value(), depth + 1));
            else
                nest.entries().emplace_back(entry.key(), fromJson(entry.value(), depth + 1));
        }
        return nest;
    }
    if (json.is_number())
        return json.is_number_float() ? Value(json.get<double>()) : Value(json.get<Index>());
    return json.is_null() ? Value() : json.is_boolean() ? Value(json.get<bool>()) : Value(json.get<std::string>());
}

} // namespace

void defineFiles(const Definer& define) {
    define.function("open io.open Path.open tf.io.gfile.GFile tf.compat.v1.gfile.GFile tf.compat.v1.gfile.Open",
                    "file, mode='r', **kwargs", "A file, for reading.",
                    [](Call& call) { return open(call, call.text(1), call["kwargs"].find("encoding")); });
    define.function("Path.read_text", "self, encoding=None", "A file's text.",
                    [](Call& call) { return open(call, "r", &call["encoding"]).as<File>()->take(std::string::npos); });
    define.function("file.read", "self, size=-1", "The rest of a file.",
                    [](Call& call) { return call[0].as<File>()->take(call.integer(1)); });
    define.function("file.readline file.__next__", "self", "The next line.",
                    [](Call& call) { return call[0].as<File>()->line(); });
    define.function("file.readlines file.__iter__", "self", "The remaining lines.", lines);
    define.function("pickle.load", "file, encoding='ASCII'", "The arrays in a pickle of CIFAR. Nothing in it is run.",
                    unpickled);
    define.ignored("file.close", "Closes a file.");
    define.function("json.loads", "s", "The value that JSON text describes.", [](Call& call) {
        const auto json = nlohmann::ordered_json::parse(call.text(0), nullptr, false);
        if (json.is_discarded())
            throw unsupported("Text that is not strict JSON");
        return stateOf(call).bounded(fromJson(json, 0), call.site().span);
    });
    define.function("json.load", "fp", "The value that a JSON file describes.", [](Call& call) {
        if (!call[0].as<File>())
            throw unsupported("Reading JSON from " + call[0].description());
        return call.use("json.loads", {call[0].as<File>()->take(std::string::npos)});
    });
}

} // namespace shapescope::python
