"""Strings, lookup tables and the parsing of records."""
import sample_files
from generator.draw import (ANY, BOOL, FLOAT32, INDEX, INT32, INT64, INTEGER, NUMBER, STRING, USUAL, Code, Draw, Tensor,
                            arguments as args, tf_type)
from generator.recipes import calls, form

PATTERNS = (r"[a-z]+", r"\s+", r"(\w)(\w)", "", ".*o.*")
FEATURES = {"id": ("int64", []), "score": ("float32", []), "name": ("string", []), "pair": ("float32", [2]),
            "tokens": ("int64", [2]), "tags": ("string", [1]), "absent": ("int64", [])}
EXAMPLES = [sample_files.example(id=[i], score=[i / 2], name=[b"n"], pair=[0.5, -1.0], tokens=list(range(i)),
                                 **({"tags": [b"t"]} if i % 2 else {})) for i in (1, 2, 4)]
SEQUENCES = [sample_files.sequence_example({"id": [i]}, {"steps": [[k, i] for k in range(i)],
                                                         "words": [[b"w"] * k for k in range(i)]}) for i in (1, 3)]


def text(d: Draw, high: int = 2) -> Tensor:
    return d.ranked(STRING, 0, high)


def csv_default(d: Draw, dtype: str) -> object:
    value = d.value(dtype)
    options = [[value], value, tf_type(dtype), Code(f"tf.constant([], tf.{dtype})"),
               Code(f"tf.constant({value!r}, tf.{dtype})"), Code(f"tf.constant([{value!r}], tf.{dtype})")]
    return d.unless_slip(d.pick(*options), [[value]], [value, value], [0], [True])


def decode_csv(d: Draw) -> str:
    dtypes = [d.pick("int32", "int64", "float32", "float64", "string") for _ in range(d.size(1))]
    delimiter = d.pick(",", ",", ";", "\t")

    def cell(dtype: str) -> str:
        usual = d.pick("a", '"b,c"', '"d""e"', " f ") if dtype == "string" else str(d.value(dtype))
        return d.unless_slip(usual if d.chance(0.85) else d.pick("", " 3", '"4"', "NA"), "x", 'a"b', "1.5", '"open')

    lines = [delimiter.join(map(cell, dtypes)) for _ in range(3)]
    columns = sorted(d.random.sample(range(len(dtypes)), d.random.randint(1, len(dtypes)))) if d.chance(0.25) else None
    defaults = [csv_default(d, dtypes[i]) for i in columns or range(len(dtypes))]
    return args(d.tensor(STRING, d.shape(0, 2), lines), d.unless_slip(defaults, [*defaults, [0]]), select_cols=columns,
                field_delim=None if delimiter == "," else delimiter, na_value=d.maybe("NA"),
                use_quote_delim=d.pick(None, None, None, False))


def features(d: Draw) -> dict[str, Code]:
    def one(name: str) -> Code:
        dtype, shape = FEATURES[name]
        dtype, shape = d.unless_slip(dtype, "float32", "int32", "string"), d.unless_slip(shape, [3], [None], [1, 1])
        filler = d.value(dtype)
        default = [filler] * shape[0] if shape and shape[0] else filler
        return Code(d.pick(
            f"tf.io.FixedLenFeature({args(shape, tf_type(dtype), default_value=d.maybe(default))})",
            f"tf.io.FixedLenFeature({args(shape, tf_type(dtype), default_value=default)})",
            f"tf.io.VarLenFeature(tf.{dtype})",
            f"tf.io.RaggedFeature({args(tf_type(dtype), row_splits_dtype=d.maybe(tf_type('int64')))})",
            "tf.io.FixedLenSequenceFeature({})".format(args(
                d.pick([], shape), tf_type(dtype), allow_missing=d.unless_slip(True, False),
                default_value=d.maybe(filler)))))

    return {name: one(name) for name in d.random.sample(sorted(FEATURES), d.size(1))}


def parse_sequence(d: Draw, shape: list[int]) -> str:
    steps = d.pick(f"tf.io.FixedLenSequenceFeature([{d.integer(2, 2)}], tf.int64)", "tf.io.VarLenFeature(tf.int64)",
                   "tf.io.RaggedFeature(tf.int64)")
    words = d.pick("tf.io.VarLenFeature(tf.string)", "tf.io.RaggedFeature(tf.string)",
                   "tf.io.FixedLenSequenceFeature([], tf.string)")
    absent = f"tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing={d.unless_slip(True, False)})"
    lists = dict(d.random.sample([("steps", Code(steps)), ("words", Code(words)), ("absent", Code(absent))], 2))
    return args(d.tensor(STRING, shape, SEQUENCES), sequence_features=lists,
                context_features=d.maybe({"id": Code("tf.io.FixedLenFeature([], tf.int64)")}))


def lookup(d: Draw) -> str:
    keys, values, default = d.pick((["a", "fox", "b"], "tf.constant([1, 2, 3], tf.int64)", -1),
                                   (["a", "12"], [0.5, 2.0], 0.0), (["b", ""], ["x", "y"], "?"),
                                   ("tf.constant([0, 3], tf.int64)", ["x", "y"], ""))
    initializer = f"tf.lookup.KeyValueTensorInitializer({keys}, {values})"
    table = d.define(f"table = tf.lookup.StaticHashTable({initializer}, {default!r})", "table")
    dtypes = INT64 if isinstance(keys, str) else STRING
    return f"{table}.lookup({d.pick(d.tensor, d.tensor, d.ragged, d.sparse)(dtypes)})"


def vocabulary(d: Draw) -> str:
    initializer = ('tf.lookup.TextFileInitializer("vocab.txt", tf.string, tf.lookup.TextFileIndex.WHOLE_LINE, '
                   "tf.int64, tf.lookup.TextFileIndex.LINE_NUMBER)")
    maker = d.pick("StaticHashTable", "StaticVocabularyTable")
    return f"{d.define(f'table = tf.lookup.{maker}({initializer}, {d.integer(1, 4)})', 'table')}.lookup({text(d)})"


calls("tf.strings", "lower upper strip length bytes_split", lambda d: args(text(d)))
calls("tf.strings", "length", lambda d: args(text(d), unit="UTF8_CHAR"))
for _ in range(2):
    calls("tf.strings", "split", lambda d: args(text(d), sep=d.maybe(",", " ", "/", "", "o"), maxsplit=d.maybe(-1, 1)))
calls("tf.compat.v1", "string_split", lambda d: args(d.ranked(STRING, 1, 1), d.pick(" ", ", "), skip_empty=d.flag()))
calls("tf.strings", "join", lambda d: args([x := text(d), d.same(x, d.pick(x.shape, [])), "z"], separator=d.maybe("-")))
calls("tf.strings", "reduce_join", lambda d: args(x := d.ranked(STRING, 1, 3), axis=d.maybe(d.axis(x.rank)),
                                                  keepdims=d.flag(), separator=d.maybe(" ")))
calls("tf.strings", "substr", lambda d: args(text(d), d.given(d.pick(0, 0, 1, -1)), d.given(d.pick(0, 2, 9, -1)),
                                             unit=d.maybe("BYTE", "UTF8_CHAR")))
calls("tf.strings", "regex_replace", lambda d: args(text(d), d.unless_slip(d.pick(*PATTERNS), "("),
                                                    d.pick("", "_", r"<\0>"), replace_global=d.flag()))
calls("tf.strings", "regex_full_match", lambda d: args(text(d), d.unless_slip(d.pick(*PATTERNS), "[")))
calls("tf.strings", "to_number", lambda d: args(
    d.tensor(STRING, d.shape(0, 1), ["1", "-20", " 3 ", "007", *d.pick([], ["1.5", "1e3", "inf"], ["", "x", "+4"])]),
    out_type=d.maybe(d.type(("float32", "float64", *INDEX)))))
calls("tf.strings", "as_string", lambda d: args(d.tensor(USUAL + BOOL), precision=d.pick(None, None, 2),
                                                width=d.maybe(6), fill=d.pick(None, None, "0")))
calls("tf.strings", "to_hash_bucket_fast to_hash_bucket", lambda d: args(text(d), d.integer(1, 1000)))
calls("tf.strings", "unicode_decode unicode_split", lambda d: args(text(d), "UTF-8"))
calls("tf.strings", "unicode_encode", lambda d: args(d.tensor(INT32, d.shape(1, 2), [97, 233, 8364]), "UTF-8"))
calls("tf.strings", "ngrams", lambda d: args(d.ranked(STRING, 1, 2), d.integer(1, 3)))
calls("tf.strings", "format", lambda d: args("{} and {}", (d.ranked(INDEX, 0, 1), d.ranked(INDEX, 0, 0))))
calls("tf.io", "encode_base64", lambda d: args(text(d), pad=d.flag()))
calls("tf.io", "decode_base64", lambda d: args(d.tensor(STRING, d.shape(0, 1), ["", "Zm94", d.unless_slip("YQ", "!")])))
calls("tf.io", "read_file", lambda d: args(d.tensor(STRING, [], [d.unless_slip("lines.txt", "absent.txt")])))
calls("tf.io", "decode_raw", lambda d: args(
    d.tensor(STRING, d.shape(0, 2), [b"\1\2\3\4\5\6\7\x08", d.unless_slip(b"abcdefgh", b"abc", b"")]),
    d.type(INTEGER[:6] + FLOAT32), little_endian=d.flag(), fixed_length=d.pick(None, None, 4, 16)))
calls("tf.io", "serialize_tensor", lambda d: args(d.tensor()))
form("tf.io.parse_tensor", lambda d: f"tf.io.parse_tensor(tf.io.serialize_tensor({(x := d.tensor(ANY))}), "
                                     f"{d.type([x.dtype])})")
for _ in range(4):
    calls("tf.io", "decode_csv", decode_csv)
    calls("tf.io", "parse_single_example", lambda d: args(d.tensor(STRING, [], EXAMPLES), features(d)))
    calls("tf.io", "parse_example", lambda d: args(d.tensor(STRING, d.pick([d.size()], [2], []), EXAMPLES), features(d)))
calls("tf.io", "parse_single_sequence_example", lambda d: parse_sequence(d, []))
calls("tf.io", "parse_sequence_example", lambda d: parse_sequence(d, [d.size()]))
form("tf.lookup.StaticHashTable", lookup)
form("tf.lookup.TextFileInitializer", vocabulary)
calls("tf.debugging", "check_numerics", lambda d: args(d.tensor(NUMBER[:2], special=True), "bad"))
