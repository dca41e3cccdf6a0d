"""Decoding, resizing, cropping and colouring pictures; and the ops that have shape rules only."""
from generator.draw import FLOAT, FLOAT32, INT32, NUMBER, STRING, Code, Draw, Dtypes, Tensor, arguments as args
from generator.math_ops import seed
from generator.recipes import calls, form

PIXELS = ("uint8", "float32")
METHODS = ("bilinear", "nearest", "bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic")
PNGS, JPEGS = ("grey.png", "rgb.png", "rgba.png"), ("grey.jpg", "rgb.jpg")


def image(d: Draw, dtypes: Dtypes = PIXELS * 4 + NUMBER, channels: int = 0, batches: bool = True) -> Tensor:
    dtype = d.dtype(dtypes)
    batch = [d.pick(1, 2)] if batches and d.chance(0.3) else []
    shape = [*batch, d.size(d.unless_slip(1, 0)), d.size(1), channels or d.pick(1, 3)]
    return d.tensor([dtype], shape, low=0, high=1 if dtype in FLOAT else 255)


def colour(d: Draw) -> Tensor:
    return image(d, PIXELS, channels=3)


def target(d: Draw) -> list[int]:
    return [d.integer(1, 6), d.integer(1, 6)]


def sizes(d: Draw) -> list[object]:
    return [d.given(size) for size in target(d)]


def encoded(d: Draw, names: tuple[str, ...]) -> Code:
    return Code(f"tf.io.read_file({d.tensor(STRING, [], d.unless_slip(names, PNGS + JPEGS, ('lines.txt',)))})")


def box(d: Draw, grow: bool) -> str:
    x = image(d)
    offsets = [d.integer(0, 2 if grow else size - 1) for size in x.shape[-3:-1]]
    lengths = [d.integer(size + offset, size + offset + 2) if grow else d.integer(1, size - offset)
               for size, offset in zip(x.shape[-3:-1], offsets)]
    return args(x, *map(d.given, offsets + lengths))


def crop(d: Draw, stateless: bool) -> str:
    x = image(d)
    return args(x, d.given([d.integer(1, size) for size in x.shape]), *[seed(d)][:stateless])


for _ in range(4):
    calls("tf.image", "resize", lambda d: args(
        image(d), d.given(d.unless_slip(target(d), [4], [4, 4, 3])), method=d.maybe(*METHODS[:4], *METHODS),
        antialias=d.pick(None, None, True), preserve_aspect_ratio=d.pick(None, None, None, True)))
calls("tf.compat.v1.image", "resize_images", lambda d: args(image(d), d.given(target(d)), method=d.maybe(0, 1, 2, 3),
                                                            align_corners=d.flag()))
calls("tf.compat.v1.image", "resize_bilinear resize_nearest_neighbor", lambda d: args(
    d.ranked(PIXELS, 4, 4, 1), d.given(target(d)), align_corners=d.flag()))
calls("tf.image", "resize_with_pad resize_with_crop_or_pad", lambda d: args(image(d), *sizes(d)))
calls("tf.image", "pad_to_bounding_box", lambda d: box(d, grow=True))
calls("tf.image", "crop_to_bounding_box", lambda d: box(d, grow=False))
calls("tf.image", "central_crop", lambda d: args(image(d), d.unless_slip(d.pick(0.3, 0.5, 0.8, 1.0), 0.0, 1.5)))
calls("tf.image", "crop_and_resize", lambda d: args(d.ranked(PIXELS, 4, 4, 1), d.tensor(FLOAT32, [2, 4], low=0, high=1),
                                                    d.given([0, d.integer(0, 0)]), d.given(target(d))))
calls("tf.image", "random_crop", lambda d: crop(d, stateless=False))
calls("tf.image", "stateless_random_crop", lambda d: crop(d, stateless=True))
calls("tf.image", "flip_left_right flip_up_down transpose random_flip_left_right random_flip_up_down "
      "per_image_standardization", lambda d: args(image(d)))
calls("tf.image", "rot90", lambda d: args(image(d), k=d.given(d.maybe(0, 1, 2, 3, -1, 6))))
calls("tf.image", "convert_image_dtype", lambda d: args(image(d), d.type(PIXELS * 4 + NUMBER), saturate=d.flag()))
calls("tf.image", "rgb_to_grayscale", lambda d: args(colour(d)))
calls("tf.image", "grayscale_to_rgb", lambda d: args(image(d, channels=1)))
calls("tf.image", "rgb_to_hsv hsv_to_rgb rgb_to_yuv yuv_to_rgb rgb_to_yiq yiq_to_rgb",
      lambda d: args(image(d, FLOAT32, channels=3)))
calls("tf.image", "adjust_brightness adjust_hue", lambda d: args(colour(d), d.given(d.pick(-0.2, 0.1, 0.4), FLOAT32)))
calls("tf.image", "adjust_contrast adjust_saturation adjust_gamma",
      lambda d: args(colour(d), d.given(d.pick(0.3, 1.0, 1.7), FLOAT32)))
calls("tf.image", "random_brightness random_hue", lambda d: args(colour(d), d.unless_slip(0.2, -0.1, 0.7)))
calls("tf.image", "random_contrast random_saturation", lambda d: args(colour(d), d.unless_slip(0.5, -1.0, 2.0), 1.5))
calls("tf.image", "stateless_random_brightness stateless_random_hue", lambda d: args(colour(d), 0.2, seed(d)))
calls("tf.image", "stateless_random_contrast stateless_random_saturation", lambda d: args(colour(d), 0.5, 1.5, seed(d)))
calls("tf.image", "stateless_random_flip_left_right stateless_random_flip_up_down", lambda d: args(image(d), seed(d)))
calls("tf.image", "random_jpeg_quality", lambda d: args(image(d, PIXELS, batches=False), d.integer(0, 50), 90))
calls("tf.image", "sample_distorted_bounding_box", lambda d: args(
    d.given(d.unless_slip([20, 30, 3], [20, 30]), INT32), d.given([[[0.0, 0.0, 1.0, 1.0]]], FLOAT32)), "tuple({})")

calls("tf.io", "decode_png", lambda d: args(encoded(d, PNGS), channels=d.maybe(0, 1, 3, 4, d.integer(3, 4)),
                                            dtype=d.pick(None, None, d.type(("uint8", "uint16")))))
calls("tf.io", "decode_jpeg", lambda d: args(encoded(d, JPEGS), channels=d.maybe(0, 1, d.integer(3, 3)),
                                             ratio=d.pick(None, None, 2), dct_method=d.maybe("INTEGER_ACCURATE")))
calls("tf.io", "decode_image", lambda d: args(encoded(d, PNGS + JPEGS), channels=d.maybe(0, 1, 3),
                                              dtype=d.maybe(d.type(PIXELS)), expand_animations=d.flag()))
calls("tf.io", "decode_and_crop_jpeg", lambda d: args(encoded(d, JPEGS), d.given([1, 2, d.integer(1, 8), 4]),
                                                      channels=d.maybe(1, 3)))
calls("tf.io", "is_jpeg", lambda d: args(encoded(d, PNGS + JPEGS)))
calls("tf.io", "extract_jpeg_shape", lambda d: args(encoded(d, JPEGS)))
form("tf.io.encode_png", lambda d: f"tf.io.decode_png(tf.io.encode_png({image(d, PIXELS[:1], batches=False)}))")
form("tf.io.encode_jpeg", lambda d: f"tf.io.decode_jpeg(tf.io.encode_jpeg({image(d, PIXELS[:1], batches=False)}))")
