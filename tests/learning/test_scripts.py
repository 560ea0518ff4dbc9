import subprocess
import sys

import pytest

from helpers import ROOT


@pytest.mark.parametrize(
    ("extra", "module"),
    [("sb3", "sb3_contrib"), ("rllib", "ray"), ("tianshou", "tianshou"), ("torchrl", "tensordict")],
)
def test_a_missing_library_gives_the_command_that_installs_it(extra, module):
    script = str(ROOT / "training" / f"{extra}_ppo.py")
    program = f"import runpy, sys; sys.modules[{module!r}] = None; runpy.run_path({script!r})"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (
        done.returncode == 1
        and done.stderr.endswith(f'pip install ".[{extra}]"\n')
        and done.stderr.count("\n") == 1
    )
