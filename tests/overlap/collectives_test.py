"""Each way that all_reduce and reduce_scatter can take: by pointer or by put, in place or not, in wide words or not."""

import json

import command
from forms_test import Jobs, example

SUMS = ("all_reduce", "reduce_scatter")


def launches(job):
    return [step for step in job["steps"] if "launch" in step]


def with_ordinary_input(job):
    job["buffers"]["input"]["symmetric"] = False
    return job


def scatter_within(n, start, to):
    """The input begins at `start` in its buffer, and the sum goes to `to` in the same buffer."""
    job = example("reduce_scatter", 3, n=n)
    job["buffers"]["input"].update(shape="4 * n + 16", init=f"(pe + 1) * (i - ({start}))")
    launches(job)[0]["args"][:2] = [f"input + {to}", f"input + {start}"]
    job["steps"][1] = {"expect": "input", "range": [to, f"{to} + n"], "equals": f"6 * (pe * n + i - ({to}))"}
    return job


def with_one_ordinary_input(job):
    job["buffers"]["plain"] = {**job["buffers"]["input"], "symmetric": False}
    first = launches(job)[0]
    job["steps"].insert(0, {**first, "if": "pe == 1", "args": ["total", "plain", *first["args"][2:]]})
    first["if"] = "pe != 1"
    return job


def into_scratch(n, to):
    """Only PE 1 puts its sum there, so the other must learn of it."""
    job = example("reduce_scatter", 2, n=n)
    launch, expect = job["steps"]
    job["steps"] = [
        {**launch, "if": "pe == 0"},
        {**launch, "if": "pe == 1", "args": [f"scratch + {to}", *launch["args"][1:]]},
        {**expect, "if": "pe == 0"},
        {"expect": "scratch", "if": "pe == 1", "range": [to, f"{to} + n"], "equals": f"3 * ((n + i - {to}) % 1000)"},
    ]
    return job


def passes():
    """Each share takes three passes and a little of a fourth."""
    return {
        "gathered": with_ordinary_input(example("all_reduce", 3, n=2600001)),
        "scattered": with_ordinary_input(example("reduce_scatter", 2, n=1300000)),
        "some_offer": with_one_ordinary_input(example("all_reduce", 2, n=2600000)),
    }


def ways():
    """Each block's share is large enough for a symmetric input to be read where it lies."""
    jobs = {}
    for n in (5200, 5201):
        for name in SUMS:
            jobs[f"{name}_{n}"] = example(name, 5, n=n)
            jobs[f"{name}_{n}_ordinary"] = with_ordinary_input(example(name, 3, n=n))
            jobs[f"{name}_{n}_nodes"] = {**example(name, 4, n=n), "pes_per_node": 2}
        jobs[f"some_offer_{n}"] = with_one_ordinary_input(example("all_reduce", 3, n=n * 3))
        jobs[f"some_are_unaligned_{n}"] = scatter_within(n, "pe", "3 * n + 8")
        jobs[f"starts_differ_{n}"] = scatter_within(n, "4 * pe", "3 * n + 8")
        jobs[f"over_own_part_{n}"] = scatter_within(n, "0", "pe * n")
        jobs[f"over_first_part_{n}"] = scatter_within(n, "0", "0")
    return jobs


class Results(Jobs):
    def test_every_way(self):
        self.check_all(ways())

    def test_a_large_input_is_sent_in_passes(self):
        self.run_all(passes())

    def test_a_sum_may_replace_a_part_of_the_scratch(self):
        self.check_all({"own": into_scratch(3000, "pe * n")})
        self.run_all({"first": with_ordinary_input(into_scratch(900000, "0"))})

    def test_any_block(self):
        jobs = {}
        for name in (*SUMS, "all_gather"):
            for case, block in enumerate((1, 33, [8, 3, 2], 1024)):
                job = jobs[f"{name}_{case}"] = example(name, 3, n=3084)
                for step in launches(job):
                    step["block"] = block
        self.run_all(jobs)

    def test_floats_are_added_in_the_order_of_the_pes(self):
        """In that order the 3 is lost to rounding, and the last two terms are not."""
        jobs = {}
        for name in SUMS:
            job = example(name, 5, n=40)
            job["buffers"]["input"]["init"] = "pe == 0 ? 1e8 : pe == 1 ? 3 : pe == 2 ? -1e8 : pe == 3 ? 1 : 0.25"
            job["steps"] = [launches(job)[0], {"expect": "total", "equals": 1.25}]
            jobs[name], jobs[f"{name}_ordinary"] = job, with_ordinary_input(json.loads(json.dumps(job)))
        self.run_all(jobs)


class Mistakes(Jobs):
    def test_a_sum_that_straddles_two_parts_is_refused(self):
        self.assertIn("one whole part", self.run_job(scatter_within(40, "0", "4"), code=4).text)

    def test_a_symmetric_buffer_that_is_too_small_is_named(self):
        for name, buffer in (
            *((name, "scratch") for name in SUMS),
            ("all_reduce", "total"),
            ("reduce_scatter", "input"),
        ):
            with self.subTest(name=name, buffer=buffer):
                job = example(name, n=2048)
                job["buffers"][buffer]["shape"] = 2044
                self.assertRegex(self.run_job(job, code=4).text, rf"{name} .*\b{buffer}\b")


if __name__ == "__main__":
    command.main()
