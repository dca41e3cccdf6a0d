"""Small files that any case may read, and the makers that tables use for files of their own."""
import gzip
import io
import struct
import wave
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

Values = Sequence[int] | Sequence[float] | Sequence[bytes]


def varint(number: int) -> bytes:
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(tag: int, content: bytes) -> bytes:
    return varint(tag << 3 | 2) + varint(len(content)) + content


def feature(values: Values) -> bytes:
    """A tf.train.Feature whose kind is that of the first value; without values it has no kind."""
    if not values:
        return b""
    if isinstance(values[0], bytes):
        return field(1, b"".join(field(1, value) for value in values))
    if isinstance(values[0], float):
        return field(2, field(1, struct.pack(f"<{len(values)}f", *values)))
    return field(3, field(1, b"".join(map(varint, values))))


def named(messages: Mapping[str, bytes]) -> bytes:
    return b"".join(field(1, field(1, name.encode()) + field(2, message)) for name, message in messages.items())


def example(**features: Values) -> bytes:
    return field(1, named({name: feature(values) for name, values in features.items()}))


def sequence_example(context: Mapping[str, Values], lists: Mapping[str, Sequence[Values]]) -> bytes:
    steps = {name: b"".join(field(1, feature(step)) for step in values) for name, values in lists.items()}
    return example(**context) + field(2, named(steps))


def masked_crc32c(content: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def tfrecord(records: Iterable[bytes]) -> bytes:
    return b"".join(part + masked_crc32c(part) for item in records for part in (struct.pack("<Q", len(item)), item))


def gzipped(content: bytes) -> bytes:
    return gzip.compress(content, mtime=0)


def npy(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def picture(height: int, width: int, channels: int) -> np.ndarray:
    rows, columns, planes = np.indices((height, width, channels))
    return ((rows * 29 + columns * 17 + planes * 71 + rows * columns * 3) % 256).astype(np.uint8)


def png(pixels: np.ndarray) -> bytes:
    """From uint8 or uint16 pixels with one to four channels."""
    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    height, width, channels = pixels.shape
    head = struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, [0, 4, 2, 6][channels - 1], 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(pixels.dtype.newbyteorder(">")).tobytes() for row in pixels)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def wav(length: int, channels: int = 1, rate: int = 16_000, width: int = 2) -> bytes:
    """Of that many samples, each of `width` bytes."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes((np.arange(length * channels * width) * 37 % 256).astype(np.uint8).tobytes())
    return buffer.getvalue()


def standard_files() -> dict[str, bytes]:
    examples = tfrecord(example(id=[i], score=[i / 2], name=[b"n%d" % i], pair=[i + 0.5, -1.0], tokens=list(range(i)),
                                **({"tags": [b"a", b"bc"][:i]} if i % 2 else {})) for i in range(1, 6))
    sequences = tfrecord(sequence_example({"id": [i]}, {"steps": [[k, i] for k in range(i)],
                                                        "words": [[b"w"] * (k + 1) for k in range(i)]})
                         for i in range(1, 4))
    lines = b"the quick fox\n\njumps  over\r\n12 7.5\ncaf\xc3\xa9 au lait"
    pictures = Path(__file__).parent / "pictures"
    return {
        "lines.txt": lines, "lines.txt.gz": gzipped(lines), "vocab.txt": b"the\nfox\nover\nb\n",
        "table.csv": b'id,size,name,label\n1,2.5,ant,0\n2,,"b,ee",1\n3,-4,"c""at",0\n4,1e2,,1\n5,0.25,eel,2\n',
        "numbers.csv": b"1,2,3\n4,5,6\n7,8,9\n10,11,12\n",
        "bytes.bin": bytes(range(0, 240, 5)),
        "array.npy": npy(np.arange(24, dtype=np.float32).reshape(4, 2, 3) / 4),
        "examples.tfrecord": examples, "examples.tfrecord.gz": gzipped(examples),
        "examples.tfrecord.z": zlib.compress(examples), "sequences.tfrecord": sequences,
        "grey.png": png(picture(4, 5, 1)), "rgb.png": png(picture(4, 5, 3)), "rgba.png": png(picture(3, 4, 4)),
        "photos/ant/1.png": png(picture(4, 6, 3)), "photos/ant/2.png": png(picture(5, 3, 3)),
        "photos/bee/1.png": png(picture(4, 6, 1)), "photos/cat/1.png": png(picture(6, 6, 4)),
    } | {path.name: path.read_bytes() for path in sorted(pictures.iterdir())}
