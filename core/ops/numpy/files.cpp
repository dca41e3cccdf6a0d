#include "core/base/files.h"

#include "core/formats/npy.h"
#include "core/ops/numpy/numpy_ops.h"
#include "core/ops/python/support.h"

// Arrays from files and from bytes.

namespace shapescope::numpy {
namespace {

/// What tells a .npz from a .npy is its content, which is a zip archive, and not its name.
bool isArchive(const std::string& path) {
    return ByteReader(path).peek(2).starts_with("PK");
}

Value load(Call& call) {
    const std::string path = pathIn(call);
    if (!isArchive(path))
        return call.constant(readNpy(path));
    const Value arrays = Value::dict(), refusals = Value::dict(), names = Value::list(Values());
    // NumPy reads an array only when it is asked for.
    const auto skipped = [&](const std::string& name, const std::string& reason) {
        refusals.set(name, reason);
        names.items().emplace_back(name);
    };
    for (auto& [name, array] : readNpz(path, skipped)) {
        arrays.set(name, Value::array(call.constant(std::move(array))));
        names.items().emplace_back(name);
    }
    return Fields::make("NpzFile", {{"files", names}, {"arrays", arrays}, {"refusals", refusals}});
}

Value archived(const Call& call, const char* field) {
    return (*call[0].as<Fields>())[field];
}

Value arrayNamed(Call& call) {
    const Value arrays = archived(call, "arrays");
    if (const Value* found = arrays.find(call[1]))
        return newArray(found->symbol());
    if (const Value refusals = archived(call, "refusals"); const Value* reason = refusals.find(call[1]))
        throw Error(code::Unsupported, "{}", reason->text());
    throw Error(code::PythonError, "The archive has no array named {}", call[1].repr())
        .helping("It holds " + archived(call, "files").repr())
        .blaming(valueOf(1));
}

Value allArrays(const Call& call) {
    if (const Value refusals = archived(call, "refusals"); !refusals.entries().empty())
        throw Error(code::Unsupported, "{}", refusals.entries().front().second.text());
    Value arrays = Value::dict(archived(call, "arrays").entries());
    for (auto& entry : arrays.entries())
        entry.second = newArray(entry.second.symbol());
    return arrays;
}

Value fromBytes(Call& call, std::string_view bytes) {
    const DType dtype = dtypeIn(call, "dtype", DType::Float64);
    if (!isPlain(dtype))
        throw unsupported("Reading strings from raw bytes");
    const auto each = static_cast<Index>(itemSize(dtype));
    const Index offset = call.integer("offset"), left = std::ssize(bytes) - offset;
    const Index count = call.integer("count") < 0 ? left / each : call.integer("count");
    if (offset < 0 || left < 0 || count > left / each)
        throw Error(code::RecordSize, "There are {}, which is too few for that offset and count",
                    counted(std::ssize(bytes), "byte"))
            .blaming(valueOf(0));
    return call.constant(Tensor::over(dtype, {count}, Bytes(bytes.substr(offset, count * each))));
}

} // namespace

std::string pathIn(const Call& call) {
    if (call[0].is(Value::Kind::Tensor) && !call[0].symbol().isEager())
        throw Error(code::TensorAsPythonValue, "{} needs a file name now, but a traced tensor has no value yet",
                    call.title())
            .helping("Move this code into tf.numpy_function")
            .blaming(valueOf(0));
    return call.environment().resolve(python::pythonText(call, call[0]));
}

void defineFiles(const Definer& define) {
    define.as(OpKind::Load)
        .function("np.load", "file, mmap_mode=None, allow_pickle=False, fix_imports=True, encoding='ASCII'",
                  "The array in a .npy file, or those in a .npz.", byNumPy(load));
    define.as(OpKind::Load).function("NpzFile.__getitem__", "self, key", "One array of the archive.", arrayNamed);
    define.function("NpzFile.keys NpzFile.__iter__", "self", "The names of the arrays.",
                    [](Call& call) { return archived(call, "files"); });
    for (const std::string name : {"items", "values"})
        define.function("NpzFile." + name, "self", "As a dict's.",
                        [name](Call& call) { return call.use("dict." + name, {allArrays(call)}); });
    define.ignored("NpzFile.close np.set_printoptions", "Changes nothing that a pipeline can see.");
    define.function("np.frombuffer", "buffer, dtype=None, count=-1, offset=0", "The items that some bytes spell.",
                    byNumPy([](Call& call) { return fromBytes(call, call.text(0)); }));
    define.as(OpKind::Load)
        .function("np.fromfile", "file, dtype=None, count=-1, *, offset=0", "The items that a file's bytes spell.",
                  byNumPy([](Call& call) { return fromBytes(call, readFile(pathIn(call))); }));
}

} // namespace shapescope::numpy
