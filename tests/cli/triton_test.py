"""A kernel that Triton compiled runs from a job, with its block, shared memory and hidden arguments filled in."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import command

JOB = {
    "vars": {"rows": 37, "columns": 300},
    "modules": [{"file": "softmax.cubin", "triton": "softmax.json"}],
    "buffers": {
        "x": {"type": "f32", "shape": ["rows", "columns"], "init": {"random": [-3, 3]}},
        "y": {"type": "f32", "shape": ["rows", "columns"]},
    },
    "steps": [
        {"launch": "softmax", "grid": "rows", "args": ["x", "y", {"i32": "columns"}]},
        {"expect": "y", "equals": "exp(x[i]) / sum(k, columns, exp(x[i0, k]))", "rtol": 1e-5},
    ],
}


class Triton(command.CommandTest):
    def test_softmax_verifies(self):
        (device,) = self.culaunch("info", "--json", *command.DEVICE).document["devices"]
        script = Path(__file__).with_name("triton_kernel.py")
        env = {**os.environ, "TRITON_CACHE_DIR": str(self.folder / "cache")}
        subprocess.run([sys.executable, script, device["arch"][3:]], cwd=self.folder, env=env, check=True)
        report = self.run_job(JOB, "--json").job
        self.assertEqual((report["elements_verified"], report["steps"][0]["block"]), (37 * 300, [256, 1, 1]))
        self.assertGreater(report["steps"][0]["shared_bytes"], 0)


command.require_device()
if not importlib.util.find_spec("triton"):
    command.skip(f"{sys.executable} has no Triton")
command.main()
