#include "core/types/op_kind.h"

namespace shapescope {
namespace {

/// What every op of the kind has.
Traits traitsOf(OpKind kind) {
    using enum OpKind;
    using enum Trait;
    switch (kind) {
    case Identity:
    case Cast: return {Elementwise, KeepsValues};
    case Add:
    case Subtract:
    case Multiply:
    case FloorDivide:
    case Maximum:
    case Minimum:
    case Clip:
    case Round:
    case Equal:
    case NotEqual:
    case Compare:
    case Math: return Elementwise;
    case Divide: return {Elementwise, Partial};
    case Where: return {Elementwise, SizedByData};

    case Component:
    case AssertShape:
    case ExpandDims:
    case Squeeze:
    case Split:
    case Stack: return KeepsValues;
    case Reshape:
    case Subscript:
    case Slice:
    case Gather:
    case Tile: return {KeepsValues, TakesIndices};
    case Transpose:
    case Reverse: return {KeepsValues, MovesPixels};
    case BooleanMask: return {KeepsValues, SizedByData};
    case Pad: return {MovesPixels, TakesIndices};
    case OneHot: return TakesIndices;
    case Fill:
    case Sequence: return {Generates, TakesIndices};

    case ConvertRange: return {Elementwise, OnImages};
    case Resize: return {OnImages, MovesPixels, Interpolates, TakesIndices};
    case Warp: return {OnImages, MovesPixels, Interpolates};
    case Crop: return {OnImages, MovesPixels, KeepsValues, TakesIndices};
    case Flip:
    case Rotate: return {OnImages, MovesPixels, KeepsValues};
    case EncodeImage:
    case Brightness:
    case JpegQuality:
    case Colour:
    case Grayscale:
    case ToRgb:
    case Standardize: return OnImages;

    case Uniform:
    case Normal:
    case Draw: return {Random, Generates};
    case Permute: return {Random, KeepsValues};

    case Load:
    case ReadFile:
    case DecodeCsv: return ReadsData;
    case DecodeRaw: return {ReadsData, SizedByData};
    case ParseTensor:
    case SplitText:
    case SplitBytes: return SizedByData;

    case Map:
    case Enumerate:
    case Cache:
    case Prefetch:
    case AssertCount:
    case ModelExpects: return {KeepsOrder, OneToOne};
    case Filter:
    case IgnoreErrors:
    case Unique: return {KeepsOrder, Drops};
    case Take:
    case TakeWhile:
    case Skip:
    case Shard:
    case Repeat:
    case Window:
    case Zip: return KeepsOrder;
    case Batch:
    case PaddedBatch:
    case Rebatch: return {KeepsOrder, Batches};
    case Bucket: return Batches;
    case FlatMap:
    case Unbatch: return {KeepsOrder, Regroups};
    case Group: return Regroups;
    case Concatenate: return {KeepsOrder, Joins};
    case Sample: return Joins;
    default: return {};
    }
}

} // namespace

Semantics::Semantics(OpKind kind, Traits own) : kind(kind), traits(traitsOf(kind) | own) {}

} // namespace shapescope
