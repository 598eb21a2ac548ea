"""Hopper's overlap kernels, as their example jobs with other sizes and grids, and with mishaps added."""

import command
import gemm_sm90_test
from forms_test import Jobs, delay, example, expectations, round_of

GATHER, SCATTER = "all_gather_gemm_sm90", "gemm_reduce_scatter_sm90"

SHAPES = [
    (1, {"m": 3, "n": 8, "k": 8}),
    (2, {"m": 256, "n": 256, "k": 64, "rounds": 1}),
    (2, {"m": 301, "n": 264, "k": 24, "blocks": 2, "movers": 1}),
    (3, {"m": 130, "n": 520, "k": 8, "blocks": 4, "movers": 3, "rounds": 1}),
    (2, {"m": 5, "n": 264, "k": 584, "blocks": 2, "movers": 9}),
    (2, {"m": 3, "n": 1032, "k": 72, "rounds": 1}),
    (8, {"m": 33, "n": 16, "k": 16, "rounds": 1}),
]


def shapes():
    """Among them are panels of several PEs, tiles with no rows, more steps than stores, and more parts than loads."""
    return {
        f"{name}_{case}": example(name, pes, **shape)
        for name in (GATHER, SCATTER)
        for case, (pes, shape) in enumerate(SHAPES)
    }


class Results(Jobs):
    def test_every_kind_of_edge(self):
        self.run_all(shapes())

    def test_several_groups_of_panels(self):
        sizes = {"m": 1400, "n": 8, "k": 8, "blocks": 6, "rounds": 1}
        self.run_all({f"tall_{movers}": example(GATHER, 2, movers=movers, **sizes) for movers in (0, 2)})

    def test_more_tiles_than_the_producer_has_lanes(self):
        self.run_all({"wide": example(SCATTER, 2, m=1, n=4104, k=8, blocks=2, rounds=1)})

    def test_tiles_are_put_to_pes_that_are_not_mapped(self):
        self.check_all({"nodes": {**example(SCATTER, 2), "pes_per_node": 1}})

    def test_every_grid_gives_the_same_bits(self):
        for name in (GATHER, SCATTER):
            jobs = {
                f"grid_{blocks}": example(name, 3, m=140, n=264, k=72, rounds=1, blocks=blocks, movers=movers)
                for blocks, movers in ((2, 1), (14, 0))
            }
            for title, job in jobs.items():
                job["steps"].append({"save": "c", "to": f"{name}_{title}_{{pe}}.bin"})
            self.run_all(jobs)
            self.assertEqual(len({(self.folder / f"{name}_{title}_1.bin").read_bytes() for title in jobs}), 1, name)

    def test_without_columns_it_only_gathers(self):
        job = example(GATHER, 3, m=100)
        round_of(job)[1]["args"][5] = 0
        job["steps"].remove(expectations(job)[1])
        self.check_all({"gather": job})

    def test_a_pe_may_be_late_for_each_round(self):
        jobs = {name: example(name, 3, m=9, n=16, k=8, rounds=3) for name in (GATHER, SCATTER)}
        self.run_all({name: delay(job, 0, **{"if": "pe == 1"}) for name, job in jobs.items()})


class Mistakes(Jobs):
    def test_a_pe_that_never_comes_is_named_and_the_kernel_ends(self):
        for name in (GATHER, SCATTER):
            with self.subTest(name):
                job = example(name, 2, m=9, n=8, k=8, rounds=1)
                round_of(job)[1]["if"] = "pe == 0"
                job["timeout_ms"] = 300 if command.ON_GPU else 2000
                self.assertIn("counters[0] >= 2", self.run_job(job, code=5).text)

    def test_negative_movers_and_no_round_trap(self):
        for name, position, value in ((GATHER, -3, -1), (SCATTER, -1, 0)):
            with self.subTest(name):
                job = example(name, 1, rounds=1)
                round_of(job)[1]["args"][position] = value
                self.run_job(job, code=4)

    def test_a_grid_that_would_fill_the_device(self):
        self.assertIn("world-residency", self.run_all({"wide": example(GATHER, blocks="sms / 2 * 2")}, code=2).rules)


if __name__ == "__main__":
    gemm_sm90_test.main()
