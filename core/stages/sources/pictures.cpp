#include "core/formats/picture.h"
#include "core/stages/sources/sources.h"
#include "core/stages/support.h"
#include "core/trace/definer.h"

// Decoding the formats that TensorFlow's own ops refuse, beside those that they take.

namespace shapescope::sources {
namespace {

Value traceDecodePicture(Call& call) {
    const Symbol contents = call.tensor("contents", DType::String);
    call.requireRank("contents", contents, 0);
    const StaticShape shape{Dim::unknown("Each file has its own height", 1),
                            Dim::unknown("Each file has its own width", 1), 3};
    return call.emit({contents}, asImage({DType::UInt8, shape}), [](Frame& in) {
        requireRank("contents", in[0], 0);
        try {
            return decodePicture(in[0].stringAt());
        } catch (Error& error) {
            throw std::move(error).blaming(valueOf("contents"));
        }
    });
}

/// The function that is mapped over a path and whatever follows it.
class PictureLoader : public PythonObject {
public:
    explicit PictureLoader(Call& call) : m_call(call) {}

    std::string typeName() const override { return "function"; }
    std::optional<Value> call(Interpreter&, const Arguments& arguments, const CallSite&) override {
        Values parts;
        for (const Argument& argument : arguments)
            parts.push_back(argument.value);
        parts[0] = m_call.use("shapescope.decode_picture", {m_call.use("tf.io.read_file", {parts[0]})});
        return parts.size() == 1 ? parts[0] : Value::tuple(std::move(parts));
    }

private:
    Call& m_call;
};

} // namespace

void registerPictures(Registry& registry) {
    Definer(registry)
        .as(OpKind::DecodeImage)
        .function("shapescope.decode_picture", "contents", "What the stage load_pictures does with a file's bytes.",
                  traceDecodePicture);
    registry.add({.name = "shapescope.load_pictures",
                  .parameters = "self",
                  .help = "Replaces the path at the start of each element by its image. It reads WebP and TIFF too.",
                  .trace =
                      [](Call& call) {
                          return call.use("Dataset.map", {datasetArgument(call, "self"),
                                                          Value::object(std::make_shared<PictureLoader>(call))});
                      },
                  .stage = StageInfo{"load_pictures", "Load images", StageInfo::Group::Transform},
                  .semantics = {OpKind::Other, {Trait::KeepsOrder, Trait::OneToOne}}});
}

} // namespace shapescope::sources
