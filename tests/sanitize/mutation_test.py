"""Each barrier, fence, wait and scope in the bundled kernels is needed, and the checks say so when it is weakened.

All mutants of a source are compiled together, and a constant picks one. So each costs a run and no compile.
"""

import json
import re
from dataclasses import dataclass, field

import command
from jobs import launch

# A statement that matches is removed, and also changed in each way that applies to it.
SYNCHRONISES = re.compile(
    r"__syncthreads\(|__syncwarp|__threadfence|cluster\.sync|nvshmem_(fence|quiet)|_wait\(|wait_until|\.wait\(|await_slabs"
    r"|fence_\w*for_tma|wait_for|meet_same_block|\.meet\(|start_round"
    r"|asm volatile\(\"(fence\.proxy|wgmma\.fence|[\w.]*wait_group)"
)
WEAKER = {
    r"__syncthreads\(\)": "__syncwarp()",
    r"__threadfence\(\)": "__threadfence_block()",
    r"cluster\.sync\(\)": "__syncthreads()",
    r"nvshmem_fence\(\)": "__threadfence()",
    r"atomicAdd\(": "atomicAdd_block(",
    r"\.(release|acquire)\.cta": ".relaxed.cta",
    r"barrier\.cluster\.arrive;": "barrier.cluster.arrive.relaxed;",
    r"(wgmma\.wait_group\S*) 0;": r"\1 1;",
    r"wait_group\.read 1;": "wait_group.read 2;",
    r"bulk\.wait_group 0;": "bulk.wait_group.read 0;",
    r"await_slabs<STAGES - 2>": "await_slabs<STAGES - 1>",
}
STATEMENT = re.compile(r"(?m)^ +(?!return|if|for|while|static_assert)([a-z_][\w.]*( volatile|<.*>)?\(.*\);)")

SEED = 1


@dataclass
class Trial:
    """An example, and the headers whose mutants it tries beside its own source's."""

    example: str
    vars: dict = field(default_factory=dict)
    headers: str = ""
    pes: int = 2
    # A wait shows only if later work relies on it: a copy of this buffer, and then these steps.
    uses: str = ""
    then: list = field(default_factory=list)


SMALL = {"m": 40, "n": 72, "k": 8, "gemm_blocks": 1}
TRIALS = [
    Trial("cluster"),
    Trial("matmul", {"m": 16, "n": 16, "k": 40}),
    Trial("tma_copy", {"m": 16, "n": 32}),
    Trial("reduction", {"n": 1000}),
    Trial("gemm", {"m": 8, "n": 264}, "gemm_tile"),
    Trial("gemm_sm90", {"m": 8, "n": 392, "k": 264, "blocks": 2}, "gemm_sm90_ptx gemm_sm90_tile"),
    Trial("put_signal", {"n": 1000}, uses="inbox"),
    Trial("ping_pong", {"rounds": 4}),
    Trial("ring_relay", {"n": 1000}, pes=3, then=[{"fill": "data", "with": 0}]),
    Trial("ring", {"messages": 6}, "overlap", pes=4),
    Trial("all_gather", uses="all", then=[launch("all_gather", "all", "mine", "4 * n", "signals", 2, grid="blocks")]),
    Trial("all_reduce", {"n": 1000}, "shmem_slices shmem_sums"),
    Trial("all_reduce", {"n": 1000}, pes=4),
    Trial("all_reduce_multimem", {"n": 1000}, uses="total"),
    Trial("reduce_scatter", {"n": 100}),
    Trial("reduce_scatter", then=[{"fill": "input", "with": 0}]),
    Trial("all_gather_gemm_atomic", SMALL, "gemm_tile", pes=3),
    Trial("gemm_reduce_scatter_atomic", SMALL, "shmem_slices"),
    Trial("all_gather_gemm_sm90", {"m": 8, "n": 8, "k": 8}, "gemm_sm90_ptx overlap_sm90"),
    Trial("gemm_reduce_scatter_sm90", {"m": 21, "n": 8, "k": 8}, "gemm_sm90_ptx overlap_sm90"),
    Trial("gemm_reduce_scatter_sm90", {"m": 21, "n": 8, "k": 8, "movers": 1}),
]

# Why a mutant that is not named does no harm. The pattern is for its file, the line before it, and its change.
HARMLESS = {
    r"all_reduce\.cu: float \*part": "a put by a whole block starts with a barrier",
    r"all_reduce_multimem\.cu: .* nvshmem_quiet\(\); ->": "the meeting that follows has a fence",
    r"gemm_reduce_scatter_sm90\.cu: __nanosleep": "a put by a whole warp starts with a barrier",
    r"gemm_reduce_scatter_sm90\.cu: .* it starts late": "it only spares the GEMM a tight loop",
    r"gemm_reduce_scatter_sm90\.cu: store_release": "it only brings the lanes together again",
    r"gemm_sm90_tile\.cuh: assist": "it only brings the lanes together again",
    r"(gemm_tile|overlap)\.cuh: \} __syncthreads": "it only holds the block back while one thread checks the launch",
    r"overlap_sm90\.cuh: nvshmem_uint64_wait_until.* __syncwarp": "a put by a whole warp starts with a barrier",
    r"ring_relay\.cu: if \(me == 0": "no data come back to PE 0, which only learns that the relay is over",
}

# The fences that docs/sanitize.md lists as not checked.
UNCHECKED = [r".*fence\.proxy\.alias[^(]* -> $", r".*fence\.proxy\.tensormap", r"gemm_sm90_tile\.cuh: \} fence_for_tma"]


def without_host(steps, buffers):
    """Leaves out the steps for which the host waits, since those order all work and complete all puts."""
    kept = []
    for step in steps:
        if "fill" in step and "[" in str(step["with"]):
            buffers[step["fill"]]["init"] = 1
        elif "expect" not in step:
            kept.append(step | {"steps": without_host(step["steps"], buffers)} if "repeat" in step else step)
    return kept


class Mutation(command.CommandTest):
    def copy_with_mutants(self, path):
        text = re.sub(r"<culaunch/(.*)>", r'"\1"', path.read_text())

        def with_mutants(found):
            statement, choices = found[1], ""
            changed = [re.sub(old, new, statement) for old, new in WEAKER.items() if re.search(old, statement)]
            before = text[: found.start()].splitlines()[-1].strip()
            for each in changed + ([""] if SYNCHRONISES.search(statement) else []):
                self.mutants.append(f"{path.name}: {before} {statement} -> {each}")
                choices += f"if (mutant == {len(self.mutants)}) {{ {each} }} else "
            return f"{{ {choices}{statement} }}" if choices else found[0]

        self.write(path.name, '#include "mutant.cuh"\n#line 1\n' + STATEMENT.sub(with_mutants, text))

    def write_job(self, trial):
        """Gives the names of the files whose mutants it tries."""
        job = json.loads((command.SOURCE / "examples" / f"{trial.example}.json").read_text())
        first = job["modules"][0] if isinstance(job["modules"][0], dict) else {"file": job["modules"][0]}
        job["modules"][0] = first | {"file": re.sub(r"builtin:(.*)", r"\1.cu", first["file"])}
        job["vars"] |= {"mutant": 0, **trial.vars}
        job["buffers"]["chosen"] = {"symbol": "mutant", "type": "i32", "shape": 1, "init": "mutant"}
        job["steps"] = without_host(job["steps"], job["buffers"])
        if trial.uses:
            job["buffers"]["used"] = job["buffers"][trial.uses]
            job["steps"].append({"copy": trial.uses, "to": "used"})
        job["steps"] += trial.then
        if "pes" in job:
            job |= {"pes": trial.pes, "pes_per_node": 2}
        self.write("job.json", job | {"timeout_ms": 4000})
        return (job["modules"][0]["file"], *(f"{name}.cuh" for name in trial.headers.split()))

    def sanitize(self, number, code):
        words = ["--set", f"mutant={number}", "--seed", SEED]
        return self.culaunch("sanitize", "job.json", "--strict", "--json", *words, code=code)

    def test_each_mutant(self):
        self.mutants = []
        self.write("mutant.cuh", "#pragma once\n__constant__ int mutant;\n")
        sources = ["examples/*.cu", "kernels/*.cu", "kernels/include/*/gemm*", "kernels/include/*/overlap*"]
        for pattern in [*sources, *(f"kernels/include/*/shmem_{name}.cuh" for name in ("mapped", "slices", "sums"))]:
            for path in sorted(command.SOURCE.glob(pattern)):
                self.copy_with_mutants(path)
        left = dict(enumerate(self.mutants, 1))
        for trial in TRIALS:
            files = self.write_job(trial)
            self.sanitize(0, code=0)
            for number in [number for number, name in left.items() if name.split(":")[0] in files]:
                if any(each.get("finding") for each in self.sanitize(number, code=None).job["problems"]):
                    del left[number]
        print(f"{len(self.mutants) - len(left)} of {len(self.mutants)} mutants were named")
        self.assertGreater(len(self.mutants), 80)
        excuses = [*HARMLESS, *UNCHECKED]
        self.assertEqual([name for name in left.values() if not any(re.match(each, name) for each in excuses)], [])
        self.assertEqual([each for each in excuses if not any(re.match(each, name) for name in left.values())], [])


command.main()
