"""Prints the seconds that tf.data takes over each of these scripts, one a line.

Building the dataset is left out, and so is the time after its last element: an iterator that ends may wait for seconds
for its tuning thread.
"""
import runpy
import sys
import time

for script in sys.argv[1:]:
    dataset = runpy.run_path(script)["ds"]
    start = end = time.perf_counter()
    for _ in dataset:
        end = time.perf_counter()
    print(end - start, flush=True)
