#include "core/checks/torch/lowering/spellings.h"

#include "core/base/text.h"

// The spellings of PyTorch, torchvision, albumentations, PIL, OpenCV, NumPy and pandas. The first row that fits counts.

namespace shapescope::checks {
namespace {

struct SpellingRow {
    /// The first parts of the qualified names that it holds for; empty for any library.
    std::string_view libraries;
    std::string_view names;
    OpKind kind;
    std::string_view parameters;
    Traits traits;
};

using enum OpKind;

constexpr std::string_view knownLibraries =
    "torch torchvision albumentations PIL cv2 numpy pandas skimage imageio matplotlib builtins random copy";

constexpr SpellingRow spellingRows[] = {
    // Names that mean something else in each library
    {"PIL", "transpose mirror flip", Flip, "self method"},
    {"PIL", "resize", Resize, "self size resample"},
    {"PIL", "rotate", Warp, "self angle resample"},
    {"PIL", "thumbnail fit contain", Resize, "self size"},
    {"PIL", "transform", Warp, "self size"},
    {"PIL", "convert", ToRgb, "self mode"},
    {"PIL", "open", DecodeImage, "fp"},
    {"PIL", "enhance filter point invert", Colour, "self"},
    {"cv2", "resize", Resize, "src dsize dst fx fy interpolation"},
    {"cv2", "flip", Flip, "src flipCode"},
    {"cv2", "rotate", Rotate, "src rotateCode"},
    {"cv2", "cvtColor", ToRgb, "src code"},
    {"cv2", "normalize", Standardize, "src"},
    {"numpy", "resize", Reshape, "a shape"},
    {"torchvision albumentations", "normalize Normalize", Standardize, "tensor mean std"},
    {"torchvision albumentations", "pad Pad PadIfNeeded", Pad, "img padding", Trait::OnImages},
    {"albumentations", "Transpose RandomRotate90 D4", Rotate},
    {"albumentations", "ToTensorV2", Transpose},
    {"torch", "type_as view_as reshape_as expand_as", Identity, "self other"},

    // Reading
    {"", "imread imdecode read_image decode_image decode_png decode_jpeg pil_loader default_loader", DecodeImage,
     "path mode"},
    {"", "load loadtxt genfromtxt fromfile read_csv read_excel read_parquet read_json read_pickle", Load, "file"},

    // The same numbers in another holder or dtype
    {"", "to type", Cast, "self target"},
    {"", "array asarray ascontiguousarray tensor as_tensor astype to_numpy", Cast, "data dtype"},
    {"",
     "float double half long int short byte bool float32 float64 int64 uint8 Tensor FloatTensor LongTensor "
     "DoubleTensor IntTensor ByteTensor ToDtype to_dtype",
     Cast, "self dtype"},
    {"",
     "from_numpy numpy values data cpu cuda detach clone copy deepcopy contiguous item tolist pin_memory "
     "requires_grad_ fromarray Image Mask Variable Identity ToPureTensor reset_index",
     Identity, "data"},
    {"", "ToTensor to_tensor ConvertImageDtype convert_image_dtype ToPILImage to_pil_image ToFloat", ConvertRange},
    {"", "PILToTensor pil_to_tensor ToImage to_image", Transpose},

    // Item by item
    {"", "+ += add add_", Add, "input other"},
    {"", "- -= sub sub_ subtract", Subtract, "input other"},
    {"", "* *= mul mul_ multiply", Multiply, "input other"},
    {"", "/ /= div div_ divide true_divide", Divide, "input other"},
    {"", "// //= floor_divide", FloorDivide, "input other"},
    {"", "maximum", Maximum},
    {"", "minimum", Minimum},
    {"", "clip clamp clamp_", Clip, "input min max"},
    {"", "round rint floor ceil", Round},
    {"", "== eq", Equal},
    {"", "!= ne", NotEqual},
    {"", "< <= > >= lt le gt ge", Compare},
    {"", "** % neg ~ & | ^ abs pow square exp nan_to_num fillna", Math},
    {"", "log log2 log10 log1p sqrt", Math, "", Trait::Partial},

    // Axes
    {"", "view reshape flatten ravel Flatten Unflatten unflatten", Reshape, "self shape"},
    {"", "unsqueeze unsqueeze_ expand_dims", ExpandDims, "input dim"},
    {"", "squeeze squeeze_", Squeeze, "input dim"},
    {"", "permute transpose T mT t swapaxes moveaxis movedim", Transpose, "input dims"},
    {"", "flip", Reverse, "input dim"},
    {"", "fliplr flipud", Flip},
    {"", "rot90", Rotate},
    {"", "[] iloc[] loc[] at[] iat[]", Subscript, "self key"},
    {"", "cat concat concatenate hstack vstack dstack", Concat, "tensors dim"},
    {"", "stack", Stack, "tensors dim"},
    {"", "repeat expand tile", Tile},
    {"", "pad pad_sequence", Pad},
    {"", "zeros ones full empty zeros_like ones_like full_like new_zeros new_ones", Fill},
    {"", "arange linspace", Sequence},
    {"", "one_hot", OneHot, "tensor num_classes"},
    {"", "sum mean std var amax amin max min any all norm", Reduce, "input dim"},
    {"", "argmax argmin", ArgMax, "input dim"},
    {"", "@ matmul mm bmm", MatMul},
    {"", "shape size width height len numel dim", ShapeOf},

    // Images
    {"",
     "Resize resize RandomResizedCrop resized_crop RandomResize RandomShortestSize ScaleJitter LongestMaxSize "
     "SmallestMaxSize RandomScale RandomSizedCrop",
     Resize, "img size interpolation"},
    {"", "interpolate Upsample UpsamplingBilinear2d UpsamplingNearest2d", Resize, "input size scale_factor mode"},
    {"", "crop center_crop CenterCrop RandomCrop RandomIoUCrop Crop", Crop},
    {"",
     "hflip vflip horizontal_flip vertical_flip RandomHorizontalFlip RandomVerticalFlip HorizontalFlip "
     "VerticalFlip Flip",
     Flip},
    {"",
     "rotate affine perspective warpAffine warpPerspective RandomRotation RandomAffine RandomPerspective "
     "ElasticTransform Rotate Affine ShiftScaleRotate Perspective GridDistortion OpticalDistortion",
     Warp},
    {"",
     "ColorJitter GaussianBlur GaussianNoise RandomErasing RandomGrayscale RandomInvert RandomPosterize "
     "RandomSolarize RandomAdjustSharpness RandomAutocontrast RandomEqualize RandomPhotometricDistort AutoAugment "
     "RandAugment TrivialAugmentWide AugMix adjust_brightness adjust_contrast adjust_saturation adjust_hue "
     "adjust_gamma gaussian_blur RandomBrightnessContrast HueSaturationValue RGBShift GaussNoise Blur MotionBlur "
     "CLAHE RandomGamma CoarseDropout",
     Colour},
    {"", "Grayscale rgb_to_grayscale to_grayscale grayscale", Grayscale},
    {"", "RGB grayscale_to_rgb", ToRgb},

    // Random numbers
    {"", "rand rand_like random uniform randint randrange integers", Uniform},
    {"", "randn randn_like normal standard_normal gauss", Normal},
    {"", "bernoulli beta multinomial", Draw},
    {"", "randperm permutation shuffle", Permute},

    // Models
    {"torch", "Linear LazyLinear linear", Dense},
    {"torch", "Conv1d Conv2d Conv3d ConvTranspose1d ConvTranspose2d ConvTranspose3d LazyConv2d conv1d conv2d",
     Convolution},
    {"torch", "MaxPool1d MaxPool2d MaxPool3d AvgPool1d AvgPool2d AvgPool3d max_pool1d max_pool2d avg_pool1d avg_pool2d",
     Pooling},
    {"torch",
     "AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveMaxPool1d AdaptiveMaxPool2d adaptive_avg_pool2d "
     "adaptive_max_pool2d",
     GlobalPooling},
    {"torch", "RNN LSTM GRU RNNCell LSTMCell GRUCell", Recurrent, "input hx"},
    {"torch", "Embedding EmbeddingBag embedding", Embedding},
    {"torch", "Softmax Softmax2d softmax", Softmax, "input dim"},
    {"torch", "LogSoftmax log_softmax", LogSoftmax, "input dim"},
    {"torch", "Sigmoid sigmoid", Sigmoid},
    {"torch", "ReLU ReLU6 LeakyReLU PReLU ELU GELU SiLU Tanh relu leaky_relu elu gelu silu tanh", Activation},
    {"torch", "Dropout Dropout1d Dropout2d dropout dropout2d", Dropout},
    {"torch", "BatchNorm1d BatchNorm2d BatchNorm3d InstanceNorm1d InstanceNorm2d LayerNorm GroupNorm", Normalisation},
    {"torch", "MultiheadAttention TransformerEncoderLayer TransformerEncoder", Layer},
    {"torch", "cross_entropy binary_cross_entropy binary_cross_entropy_with_logits kl_div", Loss, "input target"}};

} // namespace

Spelling spellingNamed(std::string_view op) {
    const std::string_view name = live::shortNameOf(op);
    const std::string_view library = op.substr(0, op.find('.'));
    if (name != op && !library.empty() && !isAmong(library, knownLibraries))
        return {};
    for (const SpellingRow& row : spellingRows)
        if (isAmong(name, row.names) && (row.libraries.empty() || isAmong(library, row.libraries)))
            return {{row.kind, row.traits}, row.parameters};
    if (library == "torch" && (name.ends_with("Loss") || name.ends_with("_loss")))
        return {Loss, "input target"};
    return {};
}

} // namespace shapescope::checks
