#!/usr/bin/env python3
"""Records what Keras builds for each of keras.applications, for applications_test.

    record_applications.py [LISTING] > applications.txt

A line has a call, its numbers of layers and of parameters, and a digest of its layers' classes, names, shapes and
parameter counts. LISTING gets the text that is digested.
"""
import hashlib
import math
import sys

import keras

PLAIN = """VGG16 VGG19 ResNet50 ResNet101 ResNet152 ResNet50V2 ResNet101V2 ResNet152V2 MobileNet MobileNetV2
    MobileNetV3Small MobileNetV3Large DenseNet121 DenseNet169 DenseNet201 Xception InceptionV3 InceptionResNetV2
    NASNetMobile NASNetLarge EfficientNetV2S EfficientNetV2M EfficientNetV2L""".split()
PLAIN += [f"EfficientNetB{i}" for i in range(8)] + [f"EfficientNetV2B{i}" for i in range(4)]
PLAIN += [f"ConvNeXt{size}" for size in "Tiny Small Base Large XLarge".split()]
VARIED = {
    "VGG16": "include_top=False, pooling='max'",
    "ResNet50": "include_top=False, input_shape=(75, 100, 1), pooling='avg'",
    "ResNet50V2": "include_top=False, pooling='max'",
    "MobileNet": "alpha=0.25, depth_multiplier=2, input_shape=(65, 64, 3), include_top=False, pooling='avg'",
    "MobileNetV2": "alpha=1.4, input_shape=(97, 96, 3), include_top=False, pooling='avg'",
    "MobileNetV3Small": "alpha=0.75, minimalistic=True, include_preprocessing=False, dropout_rate=0, classes=7",
    "MobileNetV3Large": "alpha=1.25, input_shape=(99, 96, 3), include_top=False, pooling='avg'",
    "DenseNet121": "input_tensor=keras.Input((64, 64, 3)), classes=5",
    "Xception": "include_top=False, input_shape=(71, 150, 3), pooling='avg'",
    "InceptionV3": "include_top=False, pooling='avg'",
    "InceptionResNetV2": "include_top=False, input_shape=(75, 75, 3), pooling='max'",
    "NASNetMobile": "include_top=False, input_shape=(65, 64, 3), pooling='avg'",
    "EfficientNetB0": "include_top=False, input_shape=(33, 32, 1), pooling='avg'",
    "EfficientNetV2B0": "include_top=False, input_shape=(33, 32, 1), pooling='max'",
    "EfficientNetV2S": "include_top=False, include_preprocessing=False",
    "ConvNeXtTiny": "include_top=False, include_preprocessing=False, input_shape=(64, 64, 3), pooling='avg'",
}


def lines_of(model: keras.Model) -> str:
    def shape(layer: keras.Layer) -> str:
        return ", ".join("?" if size is None else str(size) for size in layer._inbound_nodes[0].outputs[0].shape)

    return "".join(f"{type(x).__name__} {x.name} [{shape(x)}] {x.count_params()}\n" for x in model.layers)


def is_read(weight: keras.Variable) -> bool:
    return math.prod(weight.shape) < 4 or "layer_scale" in weight.path


def main() -> None:
    # Drawing the weights would take most of the time. Only Normalization and LayerScale read theirs.
    variable = keras.src.backend.Variable
    draw = variable._initialize_with_initializer
    variable._initialize_with_initializer = lambda self, way: draw(self, way) if is_read(self) else None
    listing = []
    for call in [f"{n}(weights=None)" for n in PLAIN] + [f"{n}(weights=None, {a})" for n, a in VARIED.items()]:
        keras.backend.clear_session(free_memory=False)
        model = eval("keras.applications." + call)
        text = f"{model.name}\n{lines_of(model)}"
        listing.append(f"## {call}\n{text}")
        digest = hashlib.sha1(text.encode()).hexdigest()[:10]
        print(f"{call} | {len(model.layers)} | {model.count_params()} | {digest}", flush=True)
    if len(sys.argv) > 1:
        with open(sys.argv[1], "w") as file:
            file.writelines(listing)


if __name__ == "__main__":
    main()
