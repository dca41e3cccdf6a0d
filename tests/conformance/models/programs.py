"""Whole programs: data, a model called `model`, a loss and metrics. Those of odd seeds have one fault injected."""
import ast
from pathlib import Path

from layers import Dice, Layer, Shape, any_layer, dense, misfit, to_vector

HEAD = ["import numpy as np", "import tensorflow as tf", "import keras", "from keras import layers as L"]
EXAMPLES = 5
WORDS = 9
FAULTS = ["misfit", "misfit", "missing layer", "sequences", "merge", "feature size", "feature rank", "no batch",
          "strings", "units", "loss", "label form", "label range", "metric", "ids", "lengths", "structure"]
LOSSES = {
    "sparse": ["'sparse_categorical_crossentropy'", "keras.losses.SparseCategoricalCrossentropy()"],
    "one-hot": ["'categorical_crossentropy'", "keras.losses.CategoricalCrossentropy()", "'kl_divergence'"],
    "binary": ["'binary_crossentropy'", "keras.losses.BinaryCrossentropy()", "'hinge'"],
    "numbers": ["'mse'", "'mae'", "keras.losses.Huber()", "lambda t, p: tf.reduce_mean(tf.square(t - p), axis=-1)"],
}
METRICS = {
    "sparse": ["'accuracy'", "keras.metrics.SparseCategoricalAccuracy()", "'sparse_top_k_categorical_accuracy'"],
    "one-hot": ["'accuracy'", "keras.metrics.CategoricalAccuracy()", "keras.metrics.Precision()"],
    "binary": ["'accuracy'", "keras.metrics.Recall()", "'binary_accuracy'"],
    "numbers": ["'mae'", "keras.metrics.RootMeanSquaredError()"],
}


class Program:
    def __init__(self, seed: int) -> None:
        dice = self.dice = Dice(seed)
        self.fault = dice.pick(FAULTS) if seed % 2 else ""
        self.style = dice.pick(["sequential", "sequential", "deferred", "functional", "functional", "shared", "nested",
                                "subclassed"])
        if self.fault == "merge":
            self.style = "functional"
        self.has_ids = self.fault == "ids" or dice.chance(0.15)
        rank = 1 if self.has_ids else 2 if self.fault == "sequences" else dice.pick([1, 1, 2, 2, 3, 3, 3, 4])
        sizes = [dice.between(3, 4 if rank == 4 else 6) for _ in range(rank)]
        self.shape = (*sizes[:-1], dice.pick([1, 3])) if rank > 2 else tuple(sizes)
        self.task = "sparse" if self.fault == "label range" else dice.pick(list(LOSSES))
        self.units = 1 if self.task == "binary" else dice.between(1 + (self.task != "numbers"), 4)
        self.layers = self.draw_layers()
        self.text = "\n".join(HEAD + self.model() + self.training()) + "\n"

    def draw_layers(self) -> list[Layer]:
        dice = self.dice
        layers = [Layer(f"L.Embedding({WORDS}, 4{dice.option('mask_zero=True', 0.1)})", (*self.shape, 4))]
        if not self.has_ids:
            layers = [any_layer(dice, self.shape)]
        for _ in range(dice.between(0, 3)):
            layers.append(any_layer(dice, layers[-1].shape))
        if self.fault == "sequences" and len(layers[-1].shape) == 2:
            layers += dice.pick([[Layer("L.LSTM(3)", (3,)), Layer("L.GRU(3)", (3,))],
                                 [Layer("L.GRU(3, return_sequences=True)", (3,))]])
        if len(layers[-1].shape) > 1 and dice.chance(0.9):
            layers.append(to_vector(dice, layers[-1].shape))
        if dice.chance(0.3):
            layers.append(dense(dice, layers[-1].shape))
        last = {"binary": ", activation='sigmoid'", "numbers": ""}.get(self.task, ", activation='softmax'")
        units = max(self.units + dice.pick([-1, 1, 2]), 1) if self.fault == "units" else self.units
        layers.append(Layer(f"L.Dense({units}{last})", (*layers[-1].shape[:-1], self.units)))
        at = dice.between(0, len(layers) - 2)
        if self.fault == "misfit":
            layers.insert(at + 1, Layer(misfit(dice, layers[at].shape), layers[at].shape))
        if self.fault == "missing layer":
            ranks = [len(self.shape)] + [len(layer.shape) for layer in layers]
            del layers[next((i for i in range(len(layers) - 1) if ranks[i + 1] < ranks[i]), at)]
        return layers

    def branch(self, shape: Shape) -> str:
        """Merges x with something of its own making, and leaves its shape as it is."""
        size = shape[-1] + (self.fault == "merge")
        other = f"L.Dense({size})(x)"
        choices = [f"L.Add()([x, {other}])", f"L.multiply([x, {other}])", f"x + {other}", f"L.Maximum()([{other}, x])",
                   f"L.Lambda(lambda t: t[0] - t[1])([x, {other}])",
                   f"L.Dense({shape[-1]})(L.Concatenate()([x, {other}]))"]
        if self.fault == "merge":
            choices[-1] = f"L.concatenate([x, {other}], axis={self.dice.pick([0, 1])})"
        if len(shape) == 2:
            choices += [f"L.MultiHeadAttention(2, 3)(x, {other})", f"L.Attention()([x, {other}])",
                        f"L.AdditiveAttention()([x, {other}])", f"L.GroupQueryAttention(2, 4, 2)(x, {other})",
                        f"L.Dot((2, 1))([L.Dot(2)([x, {other}]), x])",
                        f"L.GRU({shape[-1]}, return_sequences=True)(x, initial_state=L.GRU({size})(x))"]
        return self.dice.pick(choices)

    def model(self) -> list[str]:
        dice, codes = self.dice, [layer.code for layer in self.layers]
        start = f"keras.Input({self.shape}{', dtype=' + repr('int32') if self.has_ids else ''})"
        if self.style == "nested":
            cut = dice.between(1, max(len(codes) - 1, 1))
            own = dice.pick(["", start + ", "])
            codes[:cut] = [f"keras.Sequential([{own}{', '.join(codes[:cut])}])"]
        if self.style == "sequential" and dice.chance(0.5):
            codes[0] = f"{codes[0][:-1]}{'' if codes[0].endswith('()') else ', '}input_shape={self.shape})"
            return ["model = keras.Sequential()", *(f"model.add({code})" for code in codes)]
        if self.style in ("sequential", "deferred") or (self.style == "nested" and dice.chance(0.5)):
            items = codes if self.style == "deferred" else [start, *codes]
            return ["model = keras.Sequential([", *(f"    {item}," for item in items), "])"]
        if self.style == "subclassed":
            return ["class Net(keras.Model):", "    def __init__(self):", "        super().__init__()",
                    *(f"        self.layer{i} = {code}" for i, code in enumerate(codes)),
                    "    def call(self, x):", *(f"        x = self.layer{i}(x)" for i in range(len(codes))),
                    "        return x", "model = Net()"]
        if self.style == "shared":
            return [f"a = {start}", f"b = {start}", f"first = {codes[0]}", "x = L.Average()([first(a), first(b)])",
                    *(f"x = {code}(x)" for code in codes[1:]), "model = keras.Model([a, b], x)"]
        lines = [f"x = {code}(x)" for code in codes]
        if self.style == "functional" and len(codes) > 1:
            at = dice.between(1, len(codes) - 1)
            lines.insert(at, f"x = {self.branch(self.layers[at - 1].shape)}")
        return [f"x = inputs = {start}", *lines, "model = keras.Model(inputs, x)"]

    def features(self) -> str:
        shape = [EXAMPLES, *self.shape]
        if self.fault == "feature size":
            shape[self.dice.between(1, len(self.shape))] += self.dice.pick([1, 2])
        if self.fault == "feature rank":
            shape = self.dice.pick([shape[:-1], [*shape, 1], [*shape, 2], [EXAMPLES, 1, *self.shape]])
        if self.fault == "strings":
            return f"tf.fill({shape}, 'word')"
        if self.has_ids:
            return f"np.full({tuple(shape)}, {WORDS if self.fault == 'ids' else WORDS - 1}, 'int32')"
        return f"np.ones({tuple(shape)}, '{self.dice.pick(['float32', 'float32', 'float64'])}')"

    def labels(self) -> str:
        shape = (EXAMPLES - (self.fault == "lengths"), *self.layers[-1].shape[:-1])
        task = self.task
        if self.fault == "label form":
            task = "one-hot" if task == "sparse" else "sparse"
        if task == "numbers":
            return f"np.ones({(*shape, self.units)}, 'float32')"
        if task == "binary":
            return f"np.ones({self.dice.pick([shape, (*shape, 1)])}, 'float32')"
        ids = f"np.full({shape}, {self.units - (self.fault != 'label range')})"
        return ids if task == "sparse" else f"np.eye({self.units}, dtype='float32')[{ids}]"

    def training(self) -> list[str]:
        dice = self.dice
        other = dice.pick([task for task in LOSSES if task != self.task])
        loss = dice.pick(LOSSES[other if self.fault == "loss" else self.task])
        metric = dice.pick(METRICS[other if self.fault == "metric" else self.task])
        metrics = dice.option(f"metrics=[{metric}]", 1 if self.fault == "metric" else 0.5)
        lines = [f"model.compile('sgd', {loss}{metrics})", f"xs = {self.features()}", f"ys = {self.labels()}"]
        features = "(xs, xs)" if (self.style == "shared") != (self.fault == "structure") else "xs"
        method = dice.pick(["fit", "evaluate"])
        if self.fault != "no batch" and dice.chance(0.4):
            return [*lines, f"model.{method}({features}, ys, verbose=0)"]
        lines.append(f"ds = tf.data.Dataset.from_tensor_slices(({features}, ys))")
        if self.fault != "no batch":
            lines.append(f"ds = ds.batch({EXAMPLES}{dice.option('drop_remainder=True')})")
        return [*lines, f"model.{method}(ds, verbose=0)"]


def written_program(case: str) -> str:
    """The program of a line of cases.txt."""
    shapes, outputs = case.split(" => ")
    inputs = dict(zip("xyz", ast.literal_eval(f"[{shapes}]"), strict=False))
    arrays = [f"np.ones({(2, *(size or 7 for size in shape))}, 'float32')" for shape in inputs.values()]
    lines = [*HEAD, "K = tf.keras.backend", *(f"{name} = keras.Input({shape})" for name, shape in inputs.items()),
             f"model = keras.Model([{', '.join(inputs)}], {outputs})",
             f"model.predict([{', '.join(arrays)}], verbose=0)"]
    return "\n".join(lines) + "\n"


def written_cases() -> list[str]:
    return [line for line in Path(__file__).with_name("cases.txt").read_text().splitlines() if " => " in line]


def text_of(case: int | str) -> str:
    """The program of a seed, or of a written case."""
    return Program(case).text if isinstance(case, int) else written_program(case)
