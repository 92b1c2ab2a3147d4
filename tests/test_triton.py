import os
import sys
from pathlib import Path

import pytest
from helpers import run

pytest.importorskip("triton", reason="Triton is not installed")

CASES = Path(__file__).with_name("triton_cases.py")


def test_the_fused_kernels_agree_with_numpy_under_the_interpreter():
    done = run(sys.executable, CASES, "agree", env={**os.environ, "TRITON_INTERPRET": "1"})
    assert done.returncode == 0, done.stderr


def test_the_fused_kernels_compile_for_a_gpu_once_for_all_sizes(tmp_path):
    done = run(
        sys.executable, CASES, "compile_once", env={**os.environ, "TRITON_CACHE_DIR": str(tmp_path)}
    )
    assert done.returncode == 0, done.stderr
