"""A run ends by itself, and says how much it saw."""

import importlib.util
import unittest

from probing import ProbeTest

COUNTING = """
    class Counting(Dataset):
        def __init__(self, length): self.length = length
        def __len__(self): return self.length
        def __getitem__(self, i): return torch.full((2,), float(i))
    model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))
"""


class EndingTest(ProbeTest):
    def ends(self, recording):
        names = {loader["id"]: loader.get("name") for loader in recording.all("loader")}
        passes = {started["id"]: names[started["loader"]] for started in recording.all("pass")}
        return [(passes[end["pass"]], end["reason"], end.get("model", False)) for end in recording.all("pass_end")]

    def test_a_bare_except_cannot_keep_it_going(self):
        recording = self.record(COUNTING + """
    loader = DataLoader(Counting(10), 4)
    while True:
        try:
            for x in loader: model(x)
        except: pass
        """)  # fmt: skip
        self.assertEqual(recording.first("end")["reason"], "seen")
        self.assertEqual(self.ends(recording)[0], ("loader", "complete", True))

    def test_the_model_meets_the_last_batch_of_any_epoch(self):
        for arguments in ("Counting(10**10 + 1), 10", "Counting(200_001), 10, shuffle=True, num_workers=2"):
            with self.subTest(arguments):
                recording = self.record(COUNTING + f"    for x in DataLoader({arguments}): model(x)", fails=True)
                self.assertIn("more than 1 value", recording.first("failure")["message"])
                self.assertNotIn("after_skip", recording.first("failure"))
                end = recording.first("pass_end")
                self.assertEqual((end["reason"], end["last"]), ("shortened", True))
                self.assertLess(end["records"], 1100)

    def test_neither_a_peek_nor_statistics_are_training(self):
        recording = self.record(COUNTING + """
    loader = DataLoader(Counting(9), 4)
    next(iter(loader))
    mean = sum(x.mean() for x in loader)
    for x in loader: model(x)
        """, fails=True)  # fmt: skip
        self.assertEqual(
            [end[1:] for end in self.ends(recording)], [("abandoned", False), ("complete", False), ("complete", True)]
        )

    def test_loaders_that_come_after_training_are_waited_for(self):
        recording = self.record(COUNTING + """
    train, valid = DataLoader(Counting(5000), 50), DataLoader(Counting(8), 4)
    for epoch in range(8):
        for x in train: model(x).sum().backward()
        if epoch == 5:
            for x in valid: model(x)
    test = DataLoader(Counting(6), 4)
    for x in test: model(x)
    while True: pass
        """)  # fmt: skip
        self.assertLessEqual({("valid", "complete", True), ("test", "complete", True)}, set(self.ends(recording)))
        self.assertEqual(recording.first("end")["reason"], "seen")

    def test_loops_without_an_end(self):
        endless = "    class Endless(IterableDataset):\n        def __iter__(self):\n            while True: yield torch.rand(2)\n"
        for loop in (
            endless + "    for x in DataLoader(Endless(), 4): model(x)",
            endless + "    batches = iter(DataLoader(Endless(), 4))\n    while True: model(next(batches))",
            "    import itertools\n    for x in itertools.cycle(DataLoader(Counting(8), 4)): model(x).sum().backward()",
            "    loader = DataLoader(Counting(80), 4)\n    while True: model(next(iter(loader)))",
            "    data = Counting(8)\n    while True:\n        for x in DataLoader(data, 4): model(x)",
            "    while True:\n        for x in DataLoader(Counting(8), 4): model(x)",
        ):
            with self.subTest(loop):
                self.assertTrue(self.record(COUNTING + loop).all("loop"))

    def test_what_shortening_breaks_is_not_laid_on_the_script(self):
        for loop in (
            "    outputs = torch.cat([model(x) for x in DataLoader(Counting(9000), 16)])\n    outputs - torch.zeros(9000, 2)",
            "    outputs = torch.zeros(9000, 2)\n"
            "    for n, x in enumerate(DataLoader(Counting(9000), 16)): outputs[16 * n : 16 * n + 16] = model(x)",
        ):
            with self.subTest(loop):
                self.assertTrue(self.record(COUNTING + loop, fails=True).first("failure")["after_skip"])

    def test_a_slow_model_still_meets_a_label_beyond_the_others(self):
        recording = self.record("""
            import time
            labels = torch.arange(400) % 3; labels[333] = 3
            model = nn.Linear(2, 3)
            for x, y in DataLoader(TensorDataset(torch.ones(400, 2), labels), 40):
                time.sleep(0.3); F.cross_entropy(model(x), y)
        """, fails=True)  # fmt: skip
        self.assertEqual(recording.first("failure")["message"], "Target 3 is out of bounds.")
        self.assertEqual(recording.first("pass_end")["given"], 3)

    def test_batches_that_are_fetched_ahead(self):
        for ahead in (
            """
    def ahead(loader):
        batches = iter(loader); held = next(batches)
        for batch in batches:
            yield held; held = batch
        yield held
""",
            """
    import queue, threading
    def ahead(loader):
        held = queue.Queue(1)
        threading.Thread(target=lambda: [*map(held.put, loader), held.put(None)], daemon=True).start()
        while (batch := held.get()) is not None: yield batch
""",
        ):
            with self.subTest(ahead):
                recording = self.record(
                    COUNTING + ahead + "    for x in ahead(DataLoader(Counting(25), 4)): model(x)", fails=True
                )
                step = recording.steps[recording.first("failure")["step"]]
                self.assertEqual(
                    recording.history(step["args"][0]), ["torch.utils.data.default_collate", "torch.nn.Linear"]
                )

    def test_a_model_that_no_loader_feeds_fills_no_memory(self):
        recording = self.record(
            COUNTING + "    for n in range(20_000): model(torch.ones(2, 2))\n    model(torch.ones(2, 3))", fails=True
        )
        step = recording.steps[recording.first("failure")["step"]]
        self.assertEqual(recording.value(step["args"][0])["shape"], [2, 3])
        self.assertLess(len(recording.values), 5000)

    def test_two_loaders_in_step(self):
        recording = self.record(
            COUNTING + "    for a, b in zip(DataLoader(Counting(8), 4), DataLoader(Counting(8), 4)): model(a + b)"
        )
        self.assertEqual(recording.first("loop")["batches"], [batch["id"] for batch in recording.all("batch")[:2]])

    @unittest.skipUnless(importlib.util.find_spec("pytorch_lightning"), "Lightning is not installed")
    def test_lightning(self):
        recording = self.record(COUNTING + """
    import pytorch_lightning as L
    class Task(L.LightningModule):
        def __init__(self): super().__init__(); self.model = model
        def training_step(self, x): return self.model(x).mean()
        def validation_step(self, x): self.log("loss", self.model(x).mean())
        def configure_optimizers(self): return torch.optim.SGD(self.parameters(), 0.1)
        def train_dataloader(self): return DataLoader(Counting(50_002), 10, shuffle=True)
        def val_dataloader(self): return DataLoader(Counting(30), 4)
    stopping = L.callbacks.EarlyStopping("loss", patience=10**9)
    L.Trainer(max_epochs=10**6, accelerator="gpu", devices=2, callbacks=[stopping], logger=False).fit(Task())
        """)  # fmt: skip
        self.assertLessEqual(
            {("train_dataloader", "shortened", True), ("val_dataloader", "complete", True)}, set(self.ends(recording))
        )
        self.assertEqual(recording.first("end")["reason"], "seen")
        self.assertTrue(any(loop.get("backward") for loop in recording.all("loop")))
