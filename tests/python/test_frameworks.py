"""Each class needs its framework, and is skipped without it."""

import importlib.util
import json
import re
import runpy
import subprocess
import sys
import unittest
from pathlib import Path

from support import ROOT, InFolder, flat, listed

# A JPEG, a regular expression and threads: libraries that the frameworks bring too.
SHARED_LIBRARIES = """
image = tf.io.encode_jpeg(tf.zeros([16, 16, 3], tf.uint8))
ds = D.from_tensors((image, 'a-b')).repeat(300)
ds = ds.map(lambda x, t: (tf.image.resize(tf.io.decode_jpeg(x), [8, 8]), tf.strings.regex_replace(t, '-', '+')))
ds = ds.batch(9)
"""
USE_OURS = """
import shapescope
image, text = list(shapescope.load("pipeline.py"))[0]
assert image.shape == (9, 8, 8, 3) and text[0] == b"a+b"
"""
RANKS = """
import json, shapescope, torch, torch.distributed as dist
dist.init_process_group("gloo")
seen = []
for name, workers in (("even", {}), ("uneven", {"num_workers": 2, "multiprocessing_context": "fork"})):
    dataset = shapescope.load("pipeline.py", pipeline=name).to_torch()
    seen.append([])
    for batch in torch.utils.data.DataLoader(dataset, batch_size=None, **workers):
        dist.all_reduce(torch.ones(1))
        seen[-1].append(batch.tolist())
with open(f"rank{dist.get_rank()}.json", "w") as file:
    json.dump(seen, file)
dist.destroy_process_group()
"""


def has(module):
    return importlib.util.find_spec(module) is not None


def needs(module):
    return unittest.skipUnless(has(module), f"{module} is not installed")


class WithFramework(InFolder):
    def assert_trains(self, example):
        """On real images if they are there, and otherwise on drawn ones in CIFAR's format."""
        data = ROOT.parent / "shared/data/cifar-100-binary/test.bin"
        if not data.exists():
            data = Path("train.bin")
            Path("drawn.toml").write_text("[[stage]]\nop = 'sample'\n")
            command = [sys.executable, "-m", "shapescope", "run", "drawn.toml", "--output", data]
            subprocess.run(command, check=True, capture_output=True)
        output = subprocess.check_output([sys.executable, ROOT / "docs/examples" / example, data], text=True)
        first, second, third = map(float, re.findall(r"loss: ([\d.]+)", output))
        self.assertTrue(third < second < first, output)

    def assert_shares_a_process(self, use_theirs):
        self.script(SHARED_LIBRARIES)
        for code in (USE_OURS + use_theirs + USE_OURS, use_theirs + USE_OURS + use_theirs):
            self.assertEqual(self.output_of(code + "print('done')"), "done\n")


@needs("torch")
class PyTorch(WithFramework):
    def test_the_example_trains(self):
        self.assert_trains("train_torch.py")

    def test_either_can_be_imported_first(self):
        self.assert_shares_a_process(
            "import torch, torchvision.io as io\n"
            "assert io.decode_jpeg(io.encode_jpeg(torch.ones(3, 9, 9).byte())).shape == (3, 9, 9)\n"
            "assert (torch.ones(300, 300) @ torch.ones(300, 300)).mean() == 300\n"
        )

    def test_workers_give_the_same_epochs(self):
        from torch.utils.data import DataLoader

        dataset = "D.range(23).shuffle(23).batch(3)"
        alone = self.load(dataset)
        epochs = [listed(alone) for _ in range(3)]
        for workers, start, stays in ((0, None, False), (2, "fork", False), (2, "fork", True), (1, "spawn", True)):
            with self.subTest(workers=workers, start=start, stays=stays):
                loader = DataLoader(self.load(dataset).to_torch(), batch_size=None, num_workers=workers,
                                    multiprocessing_context=start, persistent_workers=stays)
                self.assertEqual([listed(loader) for _ in range(3)], epochs)
                self.assertEqual(len(loader), 8)

    def test_two_ranks_end_together(self):
        self.script("even = D.range(41).shuffle(41).batch(4)\nuneven = even.unbatch().filter(lambda x: x % 3 > 0).batch(3)")
        Path("ranks.py").write_text(RANKS)
        # torchrun's store listens on every interface, so it gets a network that has only the loopback.
        alone = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && GLOO_SOCKET_IFNAME=lo "$@"', "-"]
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
        subprocess.run([*alone, *torchrun, "--master-port=29500", "ranks.py"], check=True, timeout=300)
        ranks = [json.loads(Path(f"rank{rank}.json").read_text()) for rank in range(2)]
        for (first, second), steps in zip(zip(*ranks), (5, 4)):
            self.assertEqual((len(first), len(second)), (steps, steps))
            records = sum(first + second, [])
            self.assertEqual(len(set(records)), len(records))


@needs("tensorflow")
class TensorFlow(WithFramework):
    def test_the_example_trains(self):
        self.assert_trains("train_keras.py")

    def test_either_can_be_imported_first(self):
        self.assert_shares_a_process("import runpy\nassert len(list(runpy.run_path('pipeline.py')['ds'])) == 34\n")

    def test_gives_tensorflows_own_elements(self):
        batches = self.load(
            "D.range(1, 6).map(lambda n: {'r': tf.range(n), 'text': tf.as_string(n), "
            "'s': tf.sparse.from_dense([[0, 1], [2, 0]])}).ragged_batch(2)"
        )
        ours, theirs = batches.to_tensorflow(), runpy.run_path("pipeline.py")["ds"]
        self.assertEqual((ours.element_spec, len(ours)), (theirs.element_spec, len(theirs)))
        self.assertEqual([str(sorted(one.items())) for one in ours], [str(sorted(one.items())) for one in theirs])


@needs("jax")
class Jax(InFolder):
    def test_takes_arrays_through_dlpack(self):
        import jax

        batches = self.load("D.range(6, output_type=tf.int32).batch(4)")
        self.assertEqual(flat(map(jax.dlpack.from_dlpack, batches)), list(range(6)))


class Manual(InFolder):
    def test_its_examples_run(self):
        Path("saved.toml").write_text("[[stage]]\nop = 'sample'\n[[stage]]\nop = 'batch'\nbatch_size = 1000\n")
        self.script("ds = D.range(3)", "train.py")
        for page in ("docs/python.md", "README.md"):
            blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
            code = "".join(block for block in blocks if all(map(has, re.findall(r"^import (\w+)", block, re.M))))
            self.assertIn("(400, 32, 32, 3)", self.output_of("import shapescope\nshapescope.show = print\n" + code))


if __name__ == "__main__":
    unittest.main()
