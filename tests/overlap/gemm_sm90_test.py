"""Hopper's GEMM, as its example job with other sizes and grids."""

import json

import command
from forms_test import Jobs

EXAMPLE = command.SOURCE / "examples" / "gemm_sm90.json"


def example(**settings):
    job = json.loads(EXAMPLE.read_text())
    job["vars"].update(settings)
    job["timeout_ms"] = 3000 if command.ON_GPU else 120000
    return job


class Results(Jobs):
    def test_every_kind_of_edge(self):
        sizes = [(1, 8, 8), (256, 256, 64), (129, 136, 72), (257, 264, 456), (2309, 8, 24), (17, 1032, 136)]
        self.check_all({f"gemm_{m}_{n}_{k}": example(m=m, n=n, k=k) for m, n, k in sizes})

    def test_a_block_goes_on_from_tile_to_tile(self):
        """With fewer steps of k than a tile has boxes to store, with as many, and with more than there are stages."""
        self.check_all({f"gemm_{k}": example(m=140, n=520, k=k, blocks=2) for k in (8, 136, 256, 456)})

    def test_every_grid_gives_the_same_bits(self):
        """The 6 pairs of tiles are all whole, whole and then halved, whole with idle blocks, and all halved."""
        grids = (2, 8, 14, 24)
        jobs = {f"grid_{blocks}": example(m=300, n=712, k=72, blocks=blocks) for blocks in grids}
        for name, job in jobs.items():
            job["steps"].append({"save": "c", "to": f"{name}.bin"})
        self.run_all(jobs)
        self.assertEqual(len({(self.folder / f"{name}.bin").read_bytes() for name in jobs}), 1)

    def test_several_rounds_of_a_full_grid(self):
        self.run_all({f"gemm_{m}": example(m=m, n=4104, k=k) for m, k in ((2049, 72), (2561, 40))})


class Refusals(Jobs):
    def test_rows_that_tma_cannot_address(self):
        job = example(n=300)
        del job["require"]
        self.assertIn("multiple of 16", self.run_job(job, code=2).text)

    def test_an_odd_grid(self):
        self.assertIn("cluster-divides", self.run_all({"odd": example(blocks=3)}, code=2).rules)

    def test_a_launch_of_the_wrong_shape_traps(self):
        for key, value in (("block", 256), ("shared_bytes", 229376 - 16)):
            with self.subTest(key):
                job = example()
                job["steps"][0][key] = value
                del job["steps"][1]
                self.run_job(job, code=4)


def main():
    if command.ON_GPU:
        command.require_device()
        if command.culaunch("info", "--json", *command.DEVICE).document["devices"][0]["arch"] != "sm_90":
            command.skip("this needs a GPU of sm_90")
    command.main()


if __name__ == "__main__":
    main()
