"""Prints the seconds that tf.data takes over each of these scripts, one a line. Building the dataset is left out."""
import runpy
import sys
import time

for script in sys.argv[1:]:
    dataset = runpy.run_path(script)["ds"]
    start = time.perf_counter()
    for _ in dataset:
        pass
    print(time.perf_counter() - start, flush=True)
