"""Live runs of tf.data scripts, in the Python that runs these tests. Each costs an import of TensorFlow."""

import importlib.util
import json
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
from support import InFolder


@unittest.skipUnless(all(map(importlib.util.find_spec, ("tensorflow", "pandas", "PIL"))), "needs TensorFlow and pandas")
class LiveRun(InFolder):
    def live(self, command, code, *flags):
        words = [command, self.script(code), "--json", "--live", "--python", sys.executable, *flags]
        return json.loads(subprocess.run([sys.executable, "-m", "shapescope", *words], capture_output=True).stdout)

    def test_writes_the_real_data_without_training(self):
        Path("t.csv").write_text("a,b\n1,2\n3,4\n5,6\n")
        report = self.live("run", """import pandas as pd, sys, time
frame = pd.read_csv(sys.argv[1]).cumsum()
ds = D.from_tensor_slices(dict(frame)).batch(2)
for epoch in range(2):
    for batch in ds:
        time.sleep(999)""", "--output", "out.npz", "--", "t.csv")
        self.assertEqual((report["diagnostics"], report["coverage"]["complete"]), ([], True))
        self.assertEqual(np.load("out.npz")["b"].tolist(), [2, 6, 12])

    def test_repairs_a_table_and_pictures(self):
        from PIL import Image

        Path("t.csv").write_text("a,file\n1,RGB.png\n2,L.png\n")
        for mode in ("RGB", "L"):
            Image.new(mode, (4, 4), "grey").save(f"{mode}.png")
        report = self.live("fix", """import pandas as pd
from PIL import Image
def read(path):
    image = Image.open(path.decode())
    return np.asarray(image)
frame = pd.read_csv("t.csv")
rows = D.from_tensor_slices(frame.values)
ds = D.from_tensor_slices(frame.file).map(lambda f: tf.numpy_function(read, [f], tf.uint8)).batch(2)
""", "--output", "fixed.py")
        fixed = Path("fixed.py").read_text()
        self.assertIn('frame.select_dtypes("number").values', fixed, report)
        self.assertIn('Image.open(path.decode()).convert("RGB")', fixed, report)

    def test_asks_a_loaded_model(self):
        report = self.live("check", """model = tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(1)])
model.compile(loss="mse")
model.save("stored.keras")
ds = D.from_tensor_slices((np.ones((8, 5)), np.ones(8))).batch(2)
tf.keras.models.load_model("stored.keras").fit(ds, epochs=99999)""")
        self.assertEqual([(one["severity"], one["line"]) for one in report["diagnostics"]], [("error", 8)], report)
        self.assertIn("expected axis -1", report["diagnostics"][0]["message"])
        self.assertFalse(Path("stored.keras").exists())


if __name__ == "__main__":
    unittest.main()
