"""The script does under the probe what it does alone."""

from probing import ProbeTest

NOISY = """
    class Noisy(Dataset):
        augment = T.Compose([T.RandomCrop(4), T.RandomHorizontalFlip(), lambda x: x + torch.rand(())])
        own = np.random.default_rng(1)
        def __len__(self): return 11
        def __getitem__(self, i):
            image = self.augment(torch.arange(36.0).view(1, 6, 6) + i)
            return image.flatten(), random.random(), np.random.rand() + self.own.random(), os.environ.get("WORKER", "")
    def prepare(worker): os.environ["WORKER"] = str(worker)
    if __name__ == "__main__":
        model = nn.Sequential(nn.Dropout(), nn.Linear(16, 1))
        optimizer = torch.optim.SGD(model.parameters(), 1e-4)
        loader = DataLoader(Noisy(), 4, shuffle=True, worker_init_fn=prepare, %s)
        print(next(iter(loader))[1].tolist(), len(loader))
        for x, a, b, worker in loader:
            loss = model(x).mean(); loss.backward(); optimizer.step()
            print(x.sum().item(), a.tolist(), b.tolist(), worker, loss.item())
        print(torch.rand(1).item(), random.random(), np.random.rand(), loader.collate_fn.__name__)
"""


class TransparencyTest(ProbeTest):
    def assert_same(self, script):
        expected = self.alone(script)
        self.assertNotIn("Traceback", (self.folder / "errors").read_text())
        self.assertTrue(expected)
        recording = self.record(script)
        self.assertEqual(recording.output, expected)
        return recording

    def test_numbers_and_batches(self):
        for arguments in ("", "num_workers=2", "generator=torch.Generator().manual_seed(3), drop_last=True"):
            with self.subTest(arguments):
                self.assert_same(NOISY % arguments)

    def test_persistent_workers_serve_each_pass(self):
        recording = self.record(NOISY % "num_workers=2, persistent_workers=True")
        self.assertEqual([end["reason"] for end in recording.all("pass_end")], ["abandoned", "complete"])
        self.assertEqual(len({record["id"] for record in recording.all("record")}), 15)

    def test_spawned_workers_are_traced_too(self):
        script = NOISY.replace("print(next(iter(loader))[1].tolist(), len(loader))", "")
        recording = self.assert_same(script % "num_workers=1, multiprocessing_context='spawn'")
        record = recording.first("record")
        self.assertEqual(record["worker"], 0)
        self.assertEqual(recording.text(recording.step(record, "torch.Tensor.flatten")["at"]), "image.flatten()")
        self.assertEqual(record["source"][0], recording.first("loader")["dataset"])

    def test_python_means_the_same(self):
        self.assert_same('''
            import asyncio, collections, dataclasses, enum, inspect, pickle, sys, warnings
            order = []
            def say(x): order.append(x); return x
            class Base:
                def name(self): return "base"
            class Child(Base):
                """Documented."""
                __hidden = [say(n) * 2 for n in range(3)]
                def name(self, suffix=str(1)): return super().name() + suffix + str(self.__hidden[1:])
            @dataclasses.dataclass
            class Settings:
                sizes: list = dataclasses.field(default_factory=lambda: [1 + 1])
            class Colour(enum.Enum):
                RED = enum.auto()
            def generate():
                got = say((yield say(1) + 1))
                yield from map(str, [got, (n := len(order)), n])
            async def wait(): return abs(await asyncio.sleep(0, -3))
            def counter():
                total = 0
                def add(n):
                    nonlocal total
                    total += n
                    return sorted(locals())
                return add(2), total
            table = {"a": [0, 1, 2]}
            say(table)[say("a")][say(0):say(2)] = say([7])
            say(table)[say("a")] += say([8])
            grid = np.arange(6).reshape(2, 3); grid[..., 1:] *= -grid[0, 1]
            source = generate(); next(source)
            print(Child().name(), Child.__doc__, Settings(), Colour.RED, source.send(5), list(source), asyncio.run(wait()))
            print(counter(), table, grid.T, order, max(*(n for n in (1, 2)), **dict(key=lambda n: -n)), 1 < say(2) < 3)
            print(collections.namedtuple("P", "x").__module__, eval("grid.size"), pickle.loads(pickle.dumps(say)) is say)
            try:
                (grid
                    .astype(int)
                    .reshape(5))
            except ValueError as error:
                print(error.__traceback__.tb_lineno, inspect.getsource(say))
        ''')

    def test_tensors_stay_as_they_were(self):
        self.assert_same("""
            class Scripted(nn.Module):
                def forward(self, x): return torch.zeros(1) * x.size(0) + x.relu()[:, :1]
            buffer = torch.zeros(1)
            for (x,) in DataLoader(TensorDataset(torch.randn(6, 3)), 4):
                print(buffer.resize_as_(x).copy_(x).sum().item(), x.to_sparse().sum().item())
                print(torch.jit.script(Scripted())(x).sum().item(), torch.jit.trace(Scripted(), x).code)
                print(torch.fx.symbolic_trace(Scripted()).code, torch.vmap(lambda row: row * 2)(x).sum().item())
                with torch.inference_mode(): print((x.bfloat16() * 2).sum().item())
        """)

    def test_a_gpu_is_not_needed(self):
        recording = self.record("""
            device = torch.device("cuda:0")
            torch.cuda.set_device(0)
            model = torch.compile(nn.DataParallel(nn.Linear(3, 2).cuda().to(device).to("cuda")))
            optimizer, scaler = torch.optim.Adam(model.parameters()), torch.amp.GradScaler("cuda")
            torch.save(model.state_dict(), "weights"); model.load_state_dict(torch.load("weights", map_location="cuda"))
            for (x,) in DataLoader(TensorDataset(torch.randn(6, 3)), 4, pin_memory=True):
                x = x.pin_memory().cuda(non_blocking=True).to(0).to(device=device).type(torch.cuda.FloatTensor)
                with torch.autocast("cuda"):
                    loss = (model(x) + torch.ones(2, device="cuda") + torch.tensor(1.0, device=device)).sum()
                scaler.scale(loss).backward(); scaler.step(optimizer); scaler.update(); torch.cuda.synchronize()
            print(loss.device, torch.cuda.is_available())
        """)
        self.assertEqual(recording.output, "cpu False\n")
        self.assertTrue(recording.first("loop")["optimized"])

    def test_distributed_training_runs_as_one_rank(self):
        recording = self.record("""
            os.environ["GLOO_SOCKET_IFNAME"] = "lo"
            def work(rank, size):
                torch.distributed.init_process_group("nccl", rank=rank, world_size=size)
                model = nn.parallel.DistributedDataParallel(nn.Linear(3, 1).to(rank), device_ids=[rank])
                data = TensorDataset(torch.ones(6, 3))
                for (x,) in DataLoader(data, 4, sampler=DistributedSampler(data)): model(x.to(rank)).sum().backward()
            torch.multiprocessing.spawn(work, args=(4,), nprocs=4)
        """)
        self.assertEqual([recording.first("pass_end")[name] for name in ("records", "model")], [6, True])
