"""What a recording says of datasets, records, batches and models."""

import importlib.util
import unittest

import numpy
from PIL import Image
from probing import ProbeTest

PICTURES = """
    import glob
    class Pictures(Dataset):
        def __init__(self, transform):
            self.paths, self.transform = sorted(glob.glob("pictures/*/*")), transform
        def __len__(self): return len(self.paths)
        def __getitem__(self, i):
            return self.transform(Image.open(self.paths[i])), i % 2
"""


class StepsTest(ProbeTest):
    def test_a_record_is_followed_from_its_file_to_the_loss(self):
        self.write_pictures()
        self.write("data.py", PICTURES)
        recording = self.record("""
            from data import Pictures
            SIZE = (8, 8)
            def to_rgb(image): return image.convert("RGB")
            class Net(nn.Module):
                def __init__(self):
                    super().__init__()
                    self.head = nn.Linear(192, 2)
                def forward(self, x): return self.head(x.view(len(x), -1)).softmax(1)
            def make(): return DataLoader(Pictures(T.Compose([to_rgb, T.Resize(SIZE), T.ToTensor()])), batch_size=5)
            def train(batches, net):
                for x, y in batches: F.cross_entropy(net(x), y).backward()
            train_loader = make()
            train(train_loader, Net())
        """)
        loader, record, loop = recording.first("loader"), recording.first("record"), recording.first("loop")
        self.assertEqual((loader["name"], loader["batches"], loader["at"][1]), ("train_loader", 3, 10))
        image = record["output"]["items"][0]
        self.assertEqual(
            [op.rpartition(".")[2] for op in recording.history(image)], ["[]", "open", "convert", "Resize", "ToTensor"]
        )
        opened = recording.step(record, "PIL.Image.open")
        self.assertEqual(recording.text(opened["at"]), "Image.open(self.paths[i])")
        self.assertTrue(recording.files[opened["at"][0]]["path"].endswith("data.py"))
        self.assertEqual(record["files"], ["pictures/a/00.png"])
        pixels = numpy.asarray(Image.open(self.folder / record["files"][0]))
        numpy.testing.assert_array_equal(recording.samples[opened["result"]["value"]], pixels)
        self.assertEqual(recording.step(record, "__main__.to_rgb")["kind"], "transform")
        size = recording.objects[recording.step(record, "torchvision.transforms.Resize")["object"]]["args"][0]
        self.assertEqual((size["name"], size["const"], recording.text(size["made"])), ("size", [8, 8], "(8, 8)"))

        loss = recording.step(loop, "torch.nn.functional.cross_entropy")
        self.assertEqual(
            recording.history(loss["args"][0]),
            ["torch.utils.data.default_collate", "torch.Tensor.view", "torch.nn.Linear", "torch.Tensor.softmax"],
        )
        head = recording.objects[recording.step(loop, "torch.nn.Linear")["object"]]
        self.assertEqual((head["name"], head["at"][1], head["parameters"][0]["shape"]), ("head", 8, [2, 192]))
        self.assertTrue(loop["backward"])

    def test_a_late_odd_record_has_its_steps(self):
        recording = self.record(
            """
            class Rows(Dataset):
                def __len__(self): return 100
                def __getitem__(self, i): return torch.ones(3 + (i == 70)) * 2
            for x in DataLoader(Rows(), 8, num_workers=2): pass
            """,
            fails=True,
        )
        failure = recording.first("failure")
        self.assertIn("stack expects", failure["message"])
        self.assertNotIn("Caught", failure["message"])
        self.assertEqual(recording.steps[failure["step"]]["kind"], "collate")
        odd = next(record for record in recording.all("record") if record["index"]["const"] == 70)
        self.assertIn(odd["id"], recording.all("batch")[-1]["records"])
        self.assertEqual(recording.history(odd["output"]), ["==", "+", "torch.ones", "*"])
        self.assertEqual(recording.samples[odd["output"]["value"]].tolist(), [2] * 4)

    def test_a_failure_names_its_step_and_a_caught_one_is_none(self):
        script = """
            import contextlib
            model = nn.Sequential(nn.Linear(3, 4), nn.Linear(5, 1))
            @contextlib.contextmanager
            def timed():
                try: yield
                finally: torch.zeros(1).sum()
            for (x,) in DataLoader(TensorDataset(torch.ones(4, 3)), 2):
                try: x.view(7)
                except RuntimeError: pass
                with timed(): %s
        """
        recording = self.record(script % "x.t()")
        self.assertTrue(recording.step(recording.first("loop"), "torch.Tensor.view")["failed"])
        self.assertNotIn("parent", recording.step(recording.first("loop"), "torch.Tensor.t"))
        for statement, op, shape in (("model(x)", "torch.nn.Linear", [2, 4]), ("x @ x", "@", [2, 3])):
            recording = self.record(script % statement, fails=True)
            failure = recording.first("failure")
            step = recording.steps[failure["step"]]
            self.assertEqual((step["op"], recording.value(step["args"][0])["shape"]), (op, shape))
            self.assertEqual(failure["batches"], [recording.first("batch")["id"]])
            self.assertNotIn("shapescope_probe", (self.folder / "errors").read_text())

    def test_draws_conditions_and_changes_in_place(self):
        recording = self.record("""
            class Pairs(Dataset):
                def __len__(self): return 2
                def __getitem__(self, i):
                    image, mask = np.ones((4, 4)), np.full((4, 4), 255)
                    flip = random.random() < 2
                    if flip: image = image[:, ::-1].copy()
                    mask[mask == 255] = 1
                    image /= 2
                    state = torch.get_rng_state(); a = T.RandomCrop(2)(torch.tensor(image))
                    torch.set_rng_state(state); b = T.RandomCrop(2)(torch.tensor(mask))
                    return image, mask, a, b
            list(DataLoader(Pairs()))
        """)
        record = recording.first("record")
        image, mask, *crops = record["output"]["items"]
        self.assertEqual(recording.history(image), ["numpy.ones", "[]", "numpy.ndarray.copy", "/="])
        self.assertEqual((recording.history(mask), recording.value(mask)["distinct"]), (["numpy.full", "[]="], [1]))
        (condition,) = recording.step(record, "numpy.ndarray.copy")["under"]
        self.assertEqual(recording.history({"value": condition}), ["random.random", "<"])
        first, second = (recording.steps[recording.value(crop)["step"]]["draws"] for crop in crops)
        self.assertEqual((list(first), first), (["torch"], second))

    def test_the_index_is_followed_through_text_and_tuples(self):
        recording = self.record("""
            class Sentences(Dataset):
                texts, table = ["one three"], np.ones((1, 2))
                def __len__(self): return 1
                def __getitem__(self, i):
                    return torch.tensor([len(word) for word in self.texts[i].split()]), self.table[i, 1]
            list(DataLoader(Sentences()))
        """)
        record = recording.first("record")
        tokens, label = record["output"]["items"]
        self.assertEqual(recording.history(tokens), ["[]", "str.split", "for", "torch.tensor"])
        key = recording.steps[recording.value(label)["step"]]["args"][1]
        self.assertEqual(key["items"], [record["steps"][0]["args"][0], {"const": 1}])

    def test_subsets_concatenations_and_library_datasets(self):
        self.write_pictures()
        recording = self.record("""
            import copy
            folder = datasets.ImageFolder("pictures", T.ToTensor())
            loaders = {name: DataLoader(ConcatDataset([Subset(folder, [7, 2]), copy.deepcopy(folder)]), 3) for name in "xy"}
            for batch in loaders["x"]: pass
        """)
        self.assertEqual([loader["name"] for loader in recording.all("loader")], ["loaders['x']", "loaders['y']"])
        records = recording.all("record")
        self.assertEqual([record["source"][1] for record in records[:3]], [7, 2, 0])
        folder, twin = (recording.objects[records[position]["source"][0]] for position in (0, 2))
        self.assertEqual((folder["labels"], folder["classes"]), ([0] * 6 + [1] * 6, ["a", "b"]))
        self.assertEqual(recording.objects[twin["attributes"]["transform"]["object"]]["at"][1], 3)
        self.assertEqual([step["kind"] for step in records[0]["steps"]], ["dataset", "hidden", "transform"])
        self.assertEqual([started["by"] for started in recording.all("pass")], ["script", "probe"])

    def test_other_ways_to_read(self):
        recording = self.record("""
            class Many(Dataset):
                def __len__(self): return 3
                def __getitems__(self, indices): return [{"x": torch.ones(i + 1)} for i in indices]
            class Stream(IterableDataset):
                def __iter__(self):
                    for n in range(3): yield np.float32(n) * np.ones(2)
            def pad(records): return nn.utils.rnn.pad_sequence([r["x"] for r in records], batch_first=True)
            print([tuple(x.shape) for x in DataLoader(Subset(Many(), [0, 1, 2]), 2, collate_fn=pad)])
            print([len(x) for x in DataLoader(Stream(), 2, num_workers=2)], list(DataLoader([4, 5], None)))
        """)
        self.assertEqual(recording.output, "[(2, 2), (1, 3)]\n[2, 2, 1, 1] [4, 5]\n")
        padded = recording.step(recording.first("batch"), "torch.nn.utils.rnn.pad_sequence")["args"][0]["items"]
        self.assertEqual(padded, [record["output"]["items"][0] for record in recording.all("record")[:2]])
        streamed = [record for record in recording.all("record") if "worker" in record]
        digests = [[record["digest"] for record in streamed if record["worker"] == worker] for worker in (0, 1)]
        self.assertEqual((digests[0], len(set(digests[0]))), (digests[1], 3))

    def test_the_ops_between_a_librarys_modules(self):
        recording = self.record("""
            from torchvision.models.resnet import BasicBlock
            block = BasicBlock(2, 2).eval()
            with torch.no_grad():
                for (x,) in DataLoader(TensorDataset(torch.ones(2, 2, 4, 4)), 2): block(x)
        """)
        outer = recording.first("loop")["steps"][0]
        self.assertEqual(
            recording.history(outer["result"])[-3:], ["torch.nn.BatchNorm2d", "torch.Tensor.add_", "torch.nn.ReLU"]
        )
        self.assertEqual((outer.get("training"), outer["no_grad"]), (None, True))

    def test_unsaved_text_runs_in_place_of_the_file(self):
        self.write("settings.py", "\nSIZE = 1")
        recording = self.record(
            "\nimport settings; print(settings.SIZE)", texts={str(self.folder / "settings.py"): "SIZE = 2"}
        )
        self.assertEqual(recording.output, "2\n")

    def test_a_scan_lists_every_bad_record(self):
        self.write_pictures(120)
        (self.folder / "pictures/b/99.png").write_bytes(b"no picture")
        for workers in (0, 2):
            loop = f"    for x in DataLoader(Pictures(T.ToTensor()), 4, num_workers={workers}): pass"
            recording = self.record(PICTURES + loop, fails=True, mode="scan")
            end = recording.all("pass_end")[-1]
            self.assertEqual((end["reason"], end["records"], end["failed"]), ("complete", 120, 1))
            self.assertEqual([kind["count"] for kind in end["kinds"]], [118, 1])
            listed = [record for record in recording.all("record") if record["pass"] == end["pass"]]
            files = [record["files"][0] for record in listed]
            # The first of each worker, the odd one and its neighbour in the batch, and the broken one.
            self.assertLessEqual({"pictures/a/05.png", "pictures/b/99.png"}, set(files))
            self.assertEqual(len(files), max(workers, 1) + 3, files)

    def test_one_record_is_drawn_several_times(self):
        self.write_pictures()
        loop = "    for x in DataLoader(Pictures(T.Compose([T.RandomCrop(4), T.ToTensor()])), 4): pass"
        recording = self.record(PICTURES + loop, mode="follow", index=7, draws=5)
        records = recording.all("record")
        self.assertEqual([record["index"]["const"] for record in records], [7] * 5)
        self.assertEqual(len({record["digest"] for record in records}), 5)

    def test_an_export_has_every_batch(self):
        recording = self.record("\nfor x in DataLoader(range(3000), 7): pass", mode="export")
        batches = [recording.samples[batch["output"]["value"]] for batch in recording.all("batch")]
        self.assertEqual(numpy.concatenate(batches).tolist(), list(range(3000)))

    def test_an_export_of_all_loaders_goes_on_after_a_failure(self):
        script = """
            class Texts(Dataset):
                def __len__(self): return 7
                def __getitem__(self, i): return 6 // (i - 4), "a" * 3000
            first, second = DataLoader(Texts(), 3), DataLoader(range(2), 2)
            list(first)
        """
        recording = self.record(script, fails=True, mode="export", loader=-1)
        own = {started["id"] for started in recording.all("pass") if started["by"] == "probe"}
        batches = [batch for batch in recording.all("batch") if batch["pass"] in own]
        self.assertEqual([batch["size"] for batch in batches], [3, 2, 1, 2])
        self.assertEqual(recording.samples[batches[1]["output"]["items"][0]["value"]].tolist(), [-6, 6])
        self.assertEqual(len(batches[2]["output"]["items"][1]["items"][0]["const"]), 3000)
        self.assertEqual([end["failed"] for end in recording.all("pass_end") if end["pass"] in own], [1, 0])

    def test_an_audit_reads_each_record_once_with_its_original(self):
        script = """
            class Noisy(Dataset):
                images = torch.arange(7.0)[:, None, None, None].repeat(1, 3, 8, 8)
                def __len__(self): return 7
                def __getitem__(self, i): return self.images[i] + torch.rand(3, 8, 8)
            weighted = DataLoader(Noisy(), 3, sampler=WeightedRandomSampler([1, 1, 0, 1, 1, 9, 1], 30), drop_last=True)
            shuffled = DataLoader(Noisy(), 3, shuffle=True, drop_last=True)
            for epoch in range(2): list(weighted)
        """
        recording = self.record(script, mode="export", loader=-2)
        own = {started["id"] for started in recording.all("pass") if started["by"] == "probe"}
        records = [record for record in recording.all("record") if record["pass"] in own]
        self.assertTrue(all("draws" in record for record in records))
        self.assertEqual([record["source"][1] for record in records], [0, 1, 3, 4, 5, 6, *range(7)])
        self.assertEqual(
            [(original["record"], original["shape"]) for original in recording.all("original")],
            [(record["id"], [3, 8, 8]) for record in records],
        )

    @unittest.skipUnless(importlib.util.find_spec("albumentations"), "albumentations is not installed")
    def test_albumentations_and_opencv(self):
        self.write_pictures()
        recording = self.record("""
            import albumentations as A, cv2
            augment = A.Compose([A.Resize(8, 8), A.HorizontalFlip(p=1)])
            class Pictures(Dataset):
                def __len__(self): return 1
                def __getitem__(self, i): return augment(image=cv2.imread("pictures/a/00.png"))["image"]
            list(DataLoader(Pictures()))
        """)
        record = recording.first("record")
        self.assertEqual(record["files"], ["pictures/a/00.png"])
        self.assertEqual(
            recording.history(record["output"]),
            ["cv2.imread", "albumentations.Resize", "albumentations.HorizontalFlip"],
        )
