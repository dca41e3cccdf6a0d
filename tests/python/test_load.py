import gc
import itertools
import json
import os
import pickle
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import shapescope
from support import InFolder, flat, listed

SHUFFLED = "D.range(50).shuffle(50).map(lambda x: tf.cast(x, tf.float32) + tf.random.uniform([])).batch(4)"


class Elements(InFolder):
    def test_keep_their_structure(self):
        batches = self.load(
            "D.from_tensors(({'z': tf.ones([2], tf.float16), 'a': [b'x\\0', b'']}, True, None, tf.zeros([0, 3]),"
            " tf.ragged.constant([[[1], []], [[2, 3]]]), tf.sparse.from_dense([[0, 5], [6, 0]])))"
        )
        ((features, flag, nothing, empty, ragged, sparse),) = batches
        self.assertEqual((features["z"].dtype, features["z"].tolist()), (np.float16, [1, 1]))
        self.assertEqual(features["a"].tolist(), [b"x\0", b""])
        self.assertEqual((flag.shape, flag.item(), nothing, empty.shape), ((), True, None, (0, 3)))
        self.assertEqual(ragged.to_list(), [[[1], []], [[2, 3]]])
        self.assertEqual(listed(sparse), [[[0, 1], [1, 0]], [5, 6], [2, 2]])
        self.assertEqual(batches.element_spec[0]["z"], shapescope.ArraySpec(np.dtype("float16"), (2,)))
        self.assertEqual(batches.element_spec[4].ragged_rank, 2)

    def test_are_those_of_a_run(self):
        batches = self.load(SHUFFLED, seed=3)
        command = [sys.executable, "-m", "shapescope", "run", "pipeline.py", "--seed", "3", "--output", "all.npz"]
        subprocess.run(command, check=True, capture_output=True)
        with np.load("all.npz") as written:
            self.assertEqual(flat(batches), next(iter(written.values())).tolist())

    def test_outlive_their_pipeline(self):
        held = list(self.load("D.range(40).map(lambda x: tf.fill([300, 300], x)).batch(2)"))
        gc.collect()
        list(self.load("D.range(40).map(lambda x: tf.fill([300, 300], -x)).batch(2)"))
        self.assertFalse(held[0].flags.owndata)
        self.assertEqual([np.unique(batch).tolist() for batch in held], [[i, i + 1] for i in range(0, 40, 2)])

    def test_can_be_changed_without_harm(self):
        for dataset in ("D.range(4).batch(2).cache()", "D.from_tensor_slices([[0, 1], [2, 3]])"):
            batches = self.load(dataset + ".map(lambda x: (x, x))")
            for _ in range(3):
                seen = []
                for first, second in batches:
                    first += 7
                    seen += second.tolist()
                    second += 7
                self.assertEqual(seen, [0, 1, 2, 3])

    def test_a_failure_names_its_cause_and_record(self):
        code = "ds = D.from_tensor_slices([2, 2, 2, 3, 1, 1]).map(tf.range)\nds = ds.batch(2)"
        elements = iter(shapescope.load(self.script(code)))
        next(elements)
        with self.assertRaises(shapescope.PipelineError) as raised:
            next(elements)
        failure = pickle.loads(pickle.dumps(raised.exception))
        self.assertEqual((failure.diagnostic["code"], failure.cause["line"]), ("batch-shapes-differ", 4))
        self.assertEqual([record["index"] for record in failure.records], [2, 3])
        self.assertEqual(listed(elements), [[[0], [0]]])

    def test_what_cannot_run_is_refused_at_once(self):
        refusals = {
            "D.range(4).batch(2).filter(lambda x: x > 1)": "one True or False",
            "D.range(4).window(2)": "No array can hold",
            "D.from_tensor_slices(__import__('pandas').read_csv('a').values)": "unsupported",
        }
        for dataset, message in refusals.items():
            self.assertRaisesRegex(shapescope.PipelineError, message, self.load, dataset)
        self.assertRaisesRegex(shapescope.PipelineError, "No such file", shapescope.load, "absent.toml")
        self.assertRaisesRegex(shapescope.PipelineError, "no variable", self.load, "D.range(2)", set={"n": 1})
        self.assertRaises(ValueError, self.load, "D.range(2)", shard=(2, 2))

    def test_options_and_paths(self):
        Path("it's.txt").write_text("a\nb\nc\n")
        file = self.script("NAME, SIZE = '', 1\nlines = tf.data.TextLineDataset(NAME).batch(SIZE)\nother = D.range(1)")
        batches = shapescope.load(Path(file), set={"NAME": Path("it's.txt"), "SIZE": np.int64(2)}, pipeline="lines")
        os.chdir("/")
        self.assertEqual(listed(batches), [[b"a", b"b"], [b"c"]])


class Epochs(InFolder):
    def test_differ_and_follow_from_the_seed(self):
        def epochs(**options):
            batches = self.load(SHUFFLED, **options)
            return [flat(batches) for _ in range(3)]

        first = epochs(seed=1)
        self.assertEqual(len({tuple(epoch) for epoch in first}), 3)
        self.assertEqual(sorted(map(int, first[2])), list(range(50)))
        self.assertEqual(first, epochs(seed=1, threads=1))
        self.assertNotEqual(first, epochs(seed=2))

    def test_a_fixed_order_stays(self):
        batches = self.load("D.range(30).shuffle(30, reshuffle_each_iteration=False).batch(4)")
        self.assertEqual(flat(batches), flat(batches))

    def test_two_passes_at_once(self):
        batches = self.load("D.range(3)")
        self.assertEqual([(int(a), int(b)) for a, b in zip(batches, batches)], [(0, 0), (1, 1), (2, 2)])

    def test_length(self):
        self.assertEqual(len(self.load(SHUFFLED)), 13)
        self.assertRaisesRegex(TypeError, "never ends", len, self.load("D.range(3).repeat()"))
        self.assertRaisesRegex(TypeError, "Only running", len, self.load("D.range(3).filter(lambda x: x > 0)"))

    def test_resume_anywhere(self):
        for dataset in (SHUFFLED, SHUFFLED + ".cache().shuffle(5)", SHUFFLED + ".repeat(3).take(20)"):
            batches = self.load(dataset)
            next(iter(batches))
            for stop in (0, 5, len(batches)):
                elements = iter(batches)
                list(itertools.islice(elements, stop))
                resumed = self.load(dataset)
                resumed.load_state_dict(json.loads(json.dumps(batches.state_dict())))
                self.assertEqual(listed(resumed), listed(elements))
                self.assertEqual(listed(resumed), listed(batches))

    def test_refuse_the_state_of_another_run(self):
        state = self.load(SHUFFLED, seed=1).state_dict()
        self.assertRaisesRegex(ValueError, "seed 1", self.load(SHUFFLED).load_state_dict, state)

    def test_a_killed_run_gives_the_rest(self):
        batches = self.load(SHUFFLED)
        whole = [batch for _ in range(3) for batch in listed(batches)]
        killed = self.start("""
            import json, os, signal, shapescope
            batches, step = shapescope.load("pipeline.py"), 0
            while True:
                for batch in batches:
                    print(json.dumps([batch.tolist(), batches.state_dict()]), flush=True)
                    if (step := step + 1) == 18:
                        os.kill(os.getpid(), signal.SIGKILL)
        """)
        before, states = zip(*map(json.loads, killed.stdout))
        self.assertEqual(killed.wait(), -signal.SIGKILL)
        resumed = shapescope.load("pipeline.py")
        resumed.load_state_dict(states[-1])
        self.assertEqual([*before, *listed(resumed), *listed(resumed)], whole)


class Shards(InFolder):
    DATASETS = [
        f"D.range({count}){stages}"
        for count in (24, 25, 37)
        for stages in (
            ".shuffle(40).batch(4)",
            ".shuffle(40).map(lambda x: x + tf.random.uniform([], 0, 1, tf.int64)).batch(4, drop_remainder=True)",
            ".filter(lambda x: x % 3 == 0).batch(2)",
            ".cache().concatenate(D.range(100, 105)).batch(3).prefetch(1)",
            ".batch(5).unbatch().batch(2)",
            ".batch(2).take(7)",
        )
    ]

    def test_together_they_are_the_whole(self):
        for dataset in self.DATASETS:
            with self.subTest(dataset):
                parts = [item for index in range(3) for item in flat(self.load(dataset, shard=(index, 3)))]
                self.assertEqual(sorted(parts), sorted(flat(self.load(dataset))))

    def test_equal_steps(self):
        for dataset, count in itertools.product(self.DATASETS, (2, 3)):
            with self.subTest(dataset, count=count):
                shards = [self.load(dataset, shard=(index, count), equal_steps=True) for index in range(count)]
                whole = len(listed(self.load(dataset)))
                for _ in range(2):
                    parts = [list(shard) for shard in shards]
                    (steps,) = set(map(len, parts))
                    self.assertGreaterEqual(steps, whole // count - 1)
                    records = [item for part in parts for item in flat(part)]
                    self.assertEqual(len(records), len(set(records)))
                if "filter" not in dataset and "unbatch" not in dataset:
                    self.assertEqual(len(shards[0]), steps)

    def test_follow_the_rank(self):
        self.script("ds = D.range(7)")
        code = "import shapescope; print(*map(int, shapescope.load('pipeline.py')))"
        self.assertEqual(self.output_of(code, env={**os.environ, "RANK": "0", "WORLD_SIZE": "2"}), "0 2 4\n")


class Processes(InFolder):
    def test_a_forked_child_goes_on(self):
        self.script("ds = D.range(400).shuffle(400).map(lambda x: tf.fill([200, 200], x)).batch(2)")
        output = self.output_of("""
            import os, sys, shapescope
            batches = shapescope.load("pipeline.py")
            elements = iter(batches)
            held = next(elements)
            for _ in range(4):
                if child := os.fork():
                    assert os.waitpid(child, 0)[1] == 0
                    continue
                break
            print([int(batch[0, 0, 0]) for batch in (held, *elements, *batches)], flush=True)
        """)
        self.assertEqual((len(output.splitlines()), len(set(output.splitlines()))), (5, 1))

    def test_a_search_without_end_lets_threads_run_and_answers_ctrl_c(self):
        self.script("ds = D.range(5).repeat().filter(lambda x: x > 7)")
        process = self.start("""
            import signal, threading, shapescope
            signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with it ignored.
            elements = iter(shapescope.load("pipeline.py"))
            try:
                threading.Timer(0.3, print, ["waiting"], {"flush": True}).start()
                next(elements)
            except KeyboardInterrupt:
                print("interrupted")
        """)
        self.assertEqual(process.stdout.readline(), "waiting\n")
        process.send_signal(signal.SIGINT)
        self.assertEqual((process.stdout.read(), process.wait()), ("interrupted\n", 0))

    def test_the_library_shows_only_its_own_functions(self):
        library = Path(shapescope.__file__).parent / "lib" / "libshapescope.so"
        symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split()
        self.assertEqual([name for name in symbols if not name.startswith("shapescope")], [])
        self.assertNotRegex(subprocess.check_output(["ldd", library], text=True), "Qt|mimalloc|\tlib(tbb|jpeg|re2)")


if __name__ == "__main__":
    unittest.main()
