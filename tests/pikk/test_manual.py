import re
import subprocess
import sys

import pytest

from tests.running import ROOT


@pytest.mark.slow
def test_the_examples_run_as_one_script(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "examples.py").write_text("\n".join(examples), "utf-8")
    done = subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert "tuned is stronger than first try." in done.stdout
