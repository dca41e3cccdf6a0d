import json
import os
import subprocess
import sys
import unittest
from pathlib import Path
from unittest import mock

import shapescope
from support import InFolder

FAULTY = "ds = D.range(9).batch(2)\nds = ds.filter(lambda x: x > 1)"


class Check(InFolder):
    def test_gives_what_the_command_prints(self):
        file = os.path.abspath(self.script(FAULTY))
        report = shapescope.check(file)
        command = [sys.executable, "-m", "shapescope", "check", file]
        self.assertEqual(str(report) + "\n", subprocess.run(command, capture_output=True, text=True).stdout)
        self.assertEqual(report, json.loads(subprocess.run([*command, "--json"], capture_output=True).stdout))
        self.assertEqual((report.ok, report.diagnostics[0]["cause"]["line"]), (False, 4))

    def test_html_has_shapes_and_thumbnails_and_keeps_text_as_text(self):
        Path("images.toml").write_text(
            "[[stage]]\nop = 'sample'\n[[stage]]\nop = 'map'\n"
            "map_func = 'lambda image, label: {\"<img src=x>\": image, \"label\": label}'\n"
            "[[stage]]\nop = 'batch'\nbatch_size = 7\n"
        )
        page = shapescope.check("images.toml")._repr_html_()
        self.assertIn("uint8 [<b>?</b>, 32, 32, 3]", page)
        self.assertEqual(page.count("<img "), page.count('src="data:image/png;base64,iVBOR'))
        self.assertGreater(page.count("<img "), 7)
        self.assertIn("&lt;img src=x&gt;", page)


class Show(InFolder):
    def test_starts_the_window_without_waiting(self):
        Path("shapescope-gui").write_text('#!/bin/sh\necho "$@" >arguments\nuntil [ -e closed ]; do /bin/sleep 0.1; done\n')
        os.chmod("shapescope-gui", 0o755)
        with mock.patch.dict(os.environ, PATH=os.getcwd(), QT_QPA_PLATFORM="offscreen"):
            window = shapescope.show(self.script(FAULTY, "--stage.py"))
        self.assertIsNone(window.poll())
        Path("closed").touch()
        self.assertEqual(window.wait(), 0)
        self.assertEqual(Path("arguments").read_text(), os.path.abspath("--stage.py") + "\n")

    def test_says_how_to_get_the_window(self):
        with mock.patch("shutil.which", return_value=None):
            self.assertRaisesRegex(FileNotFoundError, "bootstrap run", shapescope.show, self.script(FAULTY))


if __name__ == "__main__":
    unittest.main()
