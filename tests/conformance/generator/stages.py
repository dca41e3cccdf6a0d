"""Sources, and the stages that follow them."""
import math
from collections.abc import Callable
from typing import Any

from generator.draw import ANY, EVERY, INDEX, USUAL, Code, Draw, arguments as args, constant, tf_type
from generator.recipes import PIPELINES, Writer, add
from generator.text_ops import csv_default, features

# Every element here has a number as its first leaf, so that these work whatever the stages above did to it.
FIRST = "tf.nest.flatten(e)[0]"
KEY = f"tf.cast(tf.reduce_sum({FIRST}), tf.int64)"
DATASET = "tf.data.Dataset"


def nest(d: Draw, first: Code, other: Callable[[], Code]) -> Any:
    return d.pick(lambda: first, lambda: (first, other()), lambda: {"x": first, "y": other()},
                  lambda: ({"b": other(), "a": first}, other()), lambda: (first, (other(), other())))()


def literal(d: Draw, dtype: str, shape: list[int]) -> Code:
    return Code(constant([d.value(dtype, 0, 9) for _ in range(math.prod(shape))], dtype, shape))


def slices(d: Draw, method: str = "from_tensor_slices") -> str:
    rows = d.pick(0, 1, 3, 4, 5, 7)

    def other() -> Code:
        length, dtype = d.unless_slip(rows, rows + 1), d.dtype(EVERY)
        return d.pick(literal(d, dtype, [length, *d.shape(0, 1)]), literal(d, dtype, [length]),
                      Code(repr([d.value("string") for _ in range(length)])), Code(f"np.arange({length}) / 2"),
                      Code(d.ragged_literal(d.dtype(USUAL), [length, 1, 1][:d.pick(2, 3)], 1)),
                      Code(d.sparse_literal(d.dtype(USUAL), [length, 3])), d.unless_slip(Code(f"np.ones([{length}, 2])"), 1))

    return f"{DATASET}.{method}({nest(d, literal(d, d.dtype(USUAL[:3]), [rows, *d.shape(0, 2)][:d.pick(1, 2, 3)]), other)})"


def computed(d: Draw) -> str:
    """Elements whose sizes are unknown and may vary."""
    def other() -> Code:
        return Code(d.pick("i", f"tf.fill([i % 3, 2], {literal(d, d.dtype(ANY), [])})", "tf.strings.as_string(i)",
                           str(literal(d, d.dtype(EVERY), d.shape(0, 2))), "tf.ragged.range([i, 1])",
                           "tf.sparse.from_dense(tf.range(i))", "tf.compat.v1.placeholder_with_default([i, i], None)"))

    first = Code(d.pick("i", "tf.range(i)", "tf.range(i % 3 + 1)", "tf.fill([2, i // 4 + 1], i)", "tf.stack([i, -i])"))
    return f"{DATASET}.range({d.pick(0, 1, 4, 6, 9)})\nds = ds.map(lambda i: {nest(d, first, other)})"


def padded_batch(d: Draw) -> str:
    shapes = f"tf.nest.map_structure(lambda s: [{d.pick(None, -1, 9, d.unless_slip(12, 1))}] * len(s.shape), ds.element_spec)"
    values = "tf.nest.map_structure(lambda s: tf.ones([], s.dtype), ds.element_spec)"
    return "ds.padded_batch({})".format(args(
        d.integer(1, 4), padded_shapes=d.unless_slip(d.maybe(Code(shapes)), [None], ([None], []), [2, 2]),
        padding_values=d.pick(None, None, None, Code(values), -1), drop_remainder=d.flag()))


def window(d: Draw) -> str:
    size = d.integer(1, 3)
    options = args(size, shift=d.maybe(d.integer(1, 3)), stride=d.maybe(d.integer(1, 2)), drop_remainder=d.flag())
    return f"ds.window({options})\nds = ds.flat_map(lambda *w: {DATASET}.zip(w){d.pick('', f'.batch({size})')})"


def inner(d: Draw) -> str:
    return d.unless_slip(d.pick(f"{DATASET}.range({KEY} % 4)", f"{DATASET}.from_tensors(e).repeat(2)",
                                f"{DATASET}.from_tensor_slices(tf.reshape({FIRST}, [-1]))",
                                f"{DATASET}.range(3).map(lambda j: j + {KEY})", f"{DATASET}.from_tensor_slices(e)"), "e")


def bucket(d: Draw) -> str:
    return "ds.bucket_by_sequence_length({})".format(args(
        Code(f"lambda *e: tf.size({FIRST})"), [2, d.pick(4, 20)], d.unless_slip([2, 3, 1], [2, 2], [2, 0, 2]),
        pad_to_bucket_boundary=d.pick(None, None, True), drop_remainder=d.flag(), no_padding=d.pick(None, None, True)))


STAGES: dict[str, Writer] = {
    "batch": lambda d: f"ds.batch({args(d.integer(1, 4), drop_remainder=d.flag())})",
    "padded_batch": padded_batch,
    "ragged_batch": lambda d: f"ds.ragged_batch({args(d.integer(1, 4), drop_remainder=d.flag())})",
    "dense_to_ragged_batch": lambda d: f"ds.apply(tf.data.experimental.dense_to_ragged_batch({d.integer(1, 3)}))",
    "sparse_batch": lambda d: f"ds.map(lambda *e: tf.reshape({FIRST}, [-1]))\n"
                              f"ds = ds.sparse_batch({d.integer(1, 3)}, {d.unless_slip([40], [2, 9], [1], [None])})",
    "unbatch": lambda d: d.pick("ds.unbatch()", "ds.batch(2)\nds = ds.unbatch()"),
    "rebatch": lambda d: f"ds.batch(3)\nds = ds.rebatch({args(max(1, d.integer(1, 4)), drop_remainder=d.flag())})",
    "take": lambda d: f"ds.take({d.integer(-1, 5)})",
    "skip": lambda d: f"ds.skip({d.integer(-1, 3)})",
    "repeat": lambda d: f"ds.repeat({d.pick('', d.integer(0, 3), 2)})",
    "shard": lambda d: f"ds.shard({(shards := d.integer(1, 3))}, {d.integer(0, shards - 1)})",
    "shuffle": lambda d: f"ds.shuffle({args(d.integer(1, 9), seed=d.maybe(1), reshuffle_each_iteration=d.flag())})",
    "shuffle_and_repeat": lambda d: f"ds.apply(tf.data.experimental.shuffle_and_repeat(4, {d.integer(1, 2)}))",
    "prefetch": lambda d: f"ds.prefetch({d.pick('tf.data.AUTOTUNE', d.integer(0, 2))})",
    "cache": lambda d: "ds.cache()",
    "with_options": lambda d: "ds.with_options(tf.data.Options())",
    "enumerate": lambda d: f"ds.enumerate({args(start=d.maybe(1, -3))})",
    "assert_cardinality": lambda d: f"ds.apply(tf.data.experimental.assert_cardinality({d.pick(1, 3, 4, 4, 6)}))",
    "cardinality": lambda d: f"{DATASET}.from_tensors(ds.cardinality())",
    "map": lambda d: "ds.map(lambda *e: {}{})".format(
        d.pick("e", "e[0]", f"{{'key': {KEY}, 'rest': e}}", f"({FIRST} + 1, 'text', 2.5)", f"[{FIRST}, None]"),
        d.pick("", ", num_parallel_calls=tf.data.AUTOTUNE")),
    "filter": lambda d: f"ds.filter(lambda *e: {d.unless_slip(f'{KEY} % 3 > 0', KEY, f'{FIRST} > 1', 'True')})",
    "take_while": lambda d: f"ds.take_while(lambda *e: {d.unless_slip(f'{KEY} < 7', KEY, f'{FIRST} < 3')})",
    "ignore_errors": lambda d: f"ds.map(lambda *e: 12 // ({KEY} % 3))\nds = ds.ignore_errors()",
    "unique": lambda d: f"ds.map(lambda *e: tf.cast({KEY} % 3, {d.type(INDEX)}))\nds = ds.unique()",
    "scan": lambda d: "ds.scan({}, lambda s, e: (s + {}, (s, e)))".format(
        d.unless_slip("tf.constant(0, tf.int64)", "0", "np.zeros(2, np.int64)"), d.pick(KEY, "1")),
    "window": window,
    "flat_map": lambda d: f"ds.flat_map(lambda *e: {inner(d)})",
    "interleave": lambda d: "ds.interleave(lambda *e: {}, {})".format(
        inner(d), args(cycle_length=d.integer(1, 3), block_length=d.maybe(d.integer(1, 3)))),
    "group_by_window": lambda d: "ds.group_by_window(lambda *e: {}, lambda k, w: w.batch(3), {})".format(
        d.unless_slip(f"{KEY} % 2", f"tf.size({FIRST})"), d.integer(1, 3)),
    "bucket_by_sequence_length": bucket,
    "zip": lambda d: "{}.zip({})".format(DATASET, d.pick("(ds, {})", "ds, {}", "{{'a': ds, 'b': {}}}").format(
        d.pick("ds", f"{DATASET}.range(3)", slices(d)))),
    "concatenate": lambda d: "ds.concatenate({})".format(d.unless_slip(
        d.pick("ds", "ds.take(1)", "ds.batch(2)"), f"{DATASET}.range(2)", slices(d))),
    "sample_from_datasets": lambda d: "{}.sample_from_datasets({})".format(DATASET, args(
        [Code("ds"), Code(d.unless_slip("ds.take(2)", f"{DATASET}.range(2)"))],
        weights=d.maybe(d.unless_slip([0.25, 0.75], [1.0])))),
    "choose_from_datasets": lambda d: "{0}.choose_from_datasets([ds, ds.skip(1)], {0}.range({1}).repeat(3), {2})".format(
        DATASET, d.integer(2, 2), d.chance()),
}
# After these, which elements come first is left to chance, and with it what later stages do.
UNORDERED = ("shuffle", "shuffle_and_repeat", "sample_from_datasets")
# These need no number in the element.
GENERAL = ("batch", "batch", "padded_batch", "ragged_batch", "unbatch", "take", "repeat", "enumerate", "cardinality")


def csv_dataset(d: Draw) -> str:
    columns = d.pick(None, [0, 2], [1, 3], d.unless_slip([3], [2, 0], [9]))
    dtypes = [("int32", "float32", "string", "int64")[i % 4] for i in columns or range(d.integer(4, 4))]
    return "tf.data.experimental.CsvDataset({})".format(args(
        "table.csv", [csv_default(d, dtype) for dtype in dtypes], header=d.unless_slip(True, None), select_cols=columns))


def records(d: Draw) -> str:
    suffix, compression = d.pick(("", None), (".gz", "GZIP"), (".z", "ZLIB"))
    options = args("examples.tfrecord" + suffix, compression_type=d.unless_slip(compression, None, "GZIP"))
    parse = d.pick("ds.map(lambda r: tf.io.parse_single_example(r, {}))",
                   "ds.batch(2)\nds = ds.map(lambda r: tf.io.parse_example(r, {}))")
    return f"tf.data.TFRecordDataset({options})\nds = {parse.format(features(d))}"


SOURCES: dict[str, Writer] = {
    "from_tensor_slices": slices,
    "from_tensors": lambda d: slices(d, "from_tensors"),
    "range": lambda d: "{}.range({})".format(DATASET, args(*[d.integer(-3, 8) for _ in range(d.pick(1, 2, 3))],
                                                           output_type=d.maybe(*map(tf_type, USUAL[:3])))),
    "counter": lambda d: f"{DATASET}.counter({args(d.integer(-2, 2), d.integer(-2, 2), dtype=d.maybe(d.type(INDEX)))})",
    "list_files": lambda d: f"{DATASET}.list_files({d.unless_slip('photos/*/*.png', 'photos/*.bmp')!r}, shuffle=False)",
    "TextLineDataset": lambda d: "tf.data.TextLineDataset({})".format(d.unless_slip(d.pick(
        args("lines.txt"), args(["vocab.txt", "lines.txt"]), args("lines.txt.gz", "GZIP")), args("absent.txt"), "3")),
    "FixedLengthRecordDataset": lambda d: "tf.data.FixedLengthRecordDataset({})".format(args(
        "bytes.bin", d.unless_slip(d.pick(4, 8), 0, 7), header_bytes=d.maybe(8), footer_bytes=d.maybe(16))),
    "TFRecordDataset": records,
    "CsvDataset": csv_dataset,
    "make_csv_dataset": lambda d: "tf.data.experimental.make_csv_dataset({})".format(args(
        "table.csv", d.integer(1, 3), label_name=d.maybe(d.unless_slip("label", "class")), shuffle=False,
        num_epochs=d.maybe(1, 2), select_columns=d.maybe(["size", "label"], [0, 3]))),
    "image_dataset_from_directory": lambda d: "tf.keras.utils.image_dataset_from_directory({})".format(args(
        "photos", image_size=(3, 4), batch_size=d.pick(2, 3, Code("None")), shuffle=False,
        label_mode=d.maybe("int", "categorical", d.unless_slip("int", "binary")),
        color_mode=d.maybe("grayscale", "rgb", "rgba"))),
    "np.load": lambda d: f"{DATASET}.from_tensor_slices(np.load('array.npy'){d.pick('', '[1:]', '[:, 0]', ' * 2')})",
}


def general_stage(d: Draw) -> str:
    return f"ds = {STAGES[d.pick(*GENERAL)](d)}\n"


def chain_around(name: str) -> Writer:
    def writer(d: Draw) -> str:
        others = [other for other in STAGES if other not in (*UNORDERED, "sparse_batch", "assert_cardinality")]
        before = [d.pick(*others) for _ in range(d.pick(0, 0, 1))]
        after = [] if name in UNORDERED else [d.pick(*others) for _ in range(d.pick(0, 1, 1, 2))]
        source = d.pick(slices, computed)(d)
        return f"ds = {source}\n" + "".join(f"ds = {STAGES[stage](d)}\n" for stage in [*before, name, *after])

    return writer


for _ in range(2):
    for stage_name in STAGES:
        add(PIPELINES, stage_name, chain_around(stage_name))
    for source_name, source_writer in SOURCES.items():
        add(PIPELINES, source_name, lambda d, write=source_writer: f"ds = {write(d)}\n" + d.pick("", general_stage(d)))
