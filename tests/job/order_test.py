"""Streams, repeats and races."""

import command
from jobs import JobTest, buffer, expect, job, launch

WRITE = launch("scale", "x", 2, 256, threads=256, id="write")
READ = launch("copy", "x", "y", threads=256, stream="other")


class Races(JobTest):
    def races(self, *steps, on="x", **keys):
        self.fails(job(*steps, **keys), "race", f'"{on}"')

    def orders(self, *steps, **keys):
        self.write("job.json", job(*steps, **keys))
        self.culaunch("check", "job.json", "--arch", "sm_90")

    def test_each_kind_of_conflict(self):
        self.races(WRITE, READ)
        self.races(READ, WRITE)
        self.races(WRITE, {**WRITE, "id": "again", "stream": "other"})
        self.races(READ, {"fill": "x", "with": 1})
        self.races(WRITE, {"fill": "y", "with": "x[i]", "stream": "other"})
        self.races(WRITE, {"copy": "x", "to": "y", "stream": "other"})
        self.orders(READ, launch("copy", "x", "z", threads=256))

    def test_what_orders(self):
        self.passes(job(WRITE, {**READ, "after": ["write"]}, expect("y", "2 * i")))
        self.passes(job(WRITE, {"barrier": "all"}, READ, expect("y", "2 * i")))
        self.passes(job(WRITE, expect("n", 0), READ, expect("y", "2 * i")))
        self.races(WRITE, expect("n", 0, **{"if": False}), READ)

    def test_order_passes_through_a_third_stream_and_a_skipped_step(self):
        between = launch("add", "n", 1, stream="third", after="write", id="between", **{"if": 0})
        self.passes(job(WRITE, between, {**READ, "after": "between"}, expect("y", "2 * i"), expect("n", 0)))

    def test_after_covers_only_what_came_before(self):
        self.races(WRITE, {**WRITE, "id": "later"}, {**READ, "after": "write"})

    def test_iterations_join(self):
        turns = [{**WRITE, "if": "t % 2 == 0"}, {**READ, "if": "t % 2"}]
        self.passes(job({"repeat": 40, "as": "t", "steps": turns}, expect("y", "i * pow(2, 20)")))
        self.races({"repeat": 9, "as": "t", "steps": [WRITE, {**READ, "if": "t == 8"}]})
        self.races({"repeat": 2, "steps": [WRITE]}, READ)
        self.passes(job({"repeat": 2, "steps": [WRITE]}, {**READ, "after": "write"}, expect("y", "4 * i")))

    def test_a_repeat_starts_after_its_own_stream_alone(self):
        elsewhere = launch("add", "n", 1, stream="other")
        self.orders(WRITE, {"repeat": 2, "steps": [READ]})
        self.races(READ, {"repeat": 2, "steps": [elsewhere, WRITE]})

    def test_an_empty_launch_uses_nothing(self):
        self.orders({**WRITE, "threads": 0}, READ)

    def test_stated_uses(self):
        self.orders({**WRITE, "reads": ["x"]}, READ)
        self.races(launch("count", writes=["x"]), READ)
        self.orders(WRITE, READ, buffers={"x": buffer(concurrent=True), "y": buffer()})

    def test_ptr_buffers_count_as_their_pointees(self):
        buffers = {"x": buffer(), "y": buffer(), "z": buffer(), "p": buffer("ptr", 1, init="x"), "q": buffer("ptr", 1)}
        self.orders(READ, launch("heads", "p", "z"), buffers=buffers)
        self.races(READ, launch("clear_heads", "p"), buffers=buffers)
        self.orders(READ, launch("clear_heads", "p", reads=["p"]), buffers=buffers)
        self.races(READ, {"copy": "p", "to": "q"}, launch("clear_heads", "q"), buffers=buffers)

    def test_tensor_maps_count_as_their_access(self):
        def use(**access):
            return launch("takes_map", {"tensor_map": {"buffer": "x", "box": [16], **access}})

        self.orders(READ, use(access="read"))
        self.races(READ, use(access="write"))
        self.races(READ, use())


class Execution(JobTest):
    def test_streams_run_side_by_side(self):
        buffers = {"flag": buffer("i32", 1, init=0, concurrent=True), "saw": buffer("i32", 1)}
        self.passes(
            job(
                launch("await", "flag", "saw"),
                launch("add", "flag", 5, stream="other"),
                expect("saw", 5),
                buffers=buffers,
            )
        )

    def test_a_full_stream_holds_up_no_other(self):
        buffers = {name: buffer("i32", 1, init=0, concurrent=name == "flag") for name in ("flag", "saw", "n")}
        wait, release = launch("await", "flag", "saw", stream="other"), launch("add", "flag", 5)
        count = launch("add", "n", 1, stream="other")
        behind = {
            "steps": [count] * 300,
            "a repeat": [{"repeat": 300, "stream": "other", "steps": [count]}],
            "a fill by the host": [{"fill": "n", "with": "saw[0] * 60", "stream": "other"}],
        }
        for name, steps in behind.items():
            for body in ([wait, *steps, release], [{"repeat": 1, "steps": [wait, *steps, release]}]):
                with self.subTest(name):
                    self.passes(job(*body, expect("saw", 5), expect("n", 300), buffers=buffers))
        self.passes(job(wait, {"repeat": 1, "steps": [release, count]}, expect("saw", 5), buffers=buffers))

    def test_order_holds_where_a_stream_is_overtaken(self):
        buffers = {name: buffer("i32", 1, init=0, concurrent=name == "flag") for name in ("flag", "saw", "n", "m")}
        steps = [
            launch("await", "flag", "saw", stream="other"),
            {"repeat": 600, "stream": "other", "id": "count", "steps": [launch("add", "n", 1)]},
            {"copy": "n", "to": "m", "stream": "third", "after": "count"},
            launch("add", "flag", 5),
        ]
        self.passes(job(*steps, expect("saw", 5), expect("m", 600), buffers=buffers), "--no-graphs")

    def test_graphs_change_nothing(self):
        buffers = {name: buffer("u32", 1, init=k + 1) for k, name in enumerate("abc")}
        body = [
            launch("mix", "a", "t % 3 ? b : c", id="first"),
            {"fill": "c", "with": "t % 3 + i"},
            launch("mix", "b", "a", stream="other", after="first"),
            {"repeat": 2, "steps": [launch("mix", "c", "a")]},
        ]
        a, b, c = 1, 2, 3
        for t in range(1001):
            a = (a * 31 + (b if t % 3 else c)) % 2**32
            b = (b * 31 + a) % 2**32
            c = ((t % 3 * 31 + a) * 31 + a) % 2**32
        content = job(
            {"repeat": 1001, "as": "t", "steps": body}, expect("a", a), expect("b", b), expect("c", c), buffers=buffers
        )
        self.passes(content)
        self.passes(content, "--no-graphs")

    def test_nested_iteration_numbers(self):
        inner = {"repeat": "s % 4", "as": "t", "steps": [launch("add", "n", "s % 8 * t")]}
        total = sum(s % 8 * t for s in range(200) for t in range(s % 4))
        self.passes(job({"repeat": 200, "as": "s", "steps": [inner]}, expect("n", total)))

    def test_one_odd_iteration(self):
        self.passes(
            job({"repeat": 700, "as": "t", "steps": [launch("add", "n", "t == 650 ? 1000 : 1")]}, expect("n", 1699))
        )

    def test_no_iterations(self):
        self.passes(job({"repeat": 0, "steps": [launch("add", "n", 1)]}, {"repeat": 1e15, "steps": []}, expect("n", 0)))

    def test_checks_within_a_repeat(self):
        def content(wanted):
            return job({"repeat": 6, "as": "t", "steps": [launch("add", "n", 1), expect("n", wanted)]})

        self.assertEqual(self.passes(content("t + 1"))["elements_verified"], 6)
        steps = self.run_job(content("min(t, 2) + 1"), "--json", code=1).job["steps"]
        self.assertEqual([step["iteration"] for step in steps if step["step"] == "expect"], [3])

    def test_a_fill_sees_the_buffer_as_it_was(self):
        self.passes(
            job(WRITE, {"fill": "x", "with": "x[255 - i]"}, WRITE | {"id": "again"}, expect("x", "4 * (255 - i)"))
        )

    def test_launch_attributes(self):
        hints = [
            {"priority": -1},
            {"carveout": 0},
            {"sync_domain": "remote"},
            {"programmatic": True},
            {"cooperative": True},
        ]
        steps = [launch("add", name, 1, **hint) for name, hint in zip("abcde", hints, strict=True)]
        self.passes(
            job(
                *steps,
                *[expect(name, 1) for name in "abcde"],
                buffers={name: buffer("i32", 1, init=0) for name in "abcde"},
            )
        )

    def test_every_expectation_is_reported(self):
        steps = self.run_job(job(expect("n", 1), expect("n", 0), expect("x", 0)), "--json", code=1).job["steps"]
        self.assertEqual(
            [(step["passed"], step["mismatches"]) for step in steps], [(False, 1), (True, 0), (False, 255)]
        )


class Pes(JobTest):
    def test_vars_shapes_and_defines_may_depend_on_the_pe(self):
        module = {"code": "__global__ void put(int *n) { *n = VALUE; }", "defines": {"VALUE": "{next % 2}"}}
        content = job(
            launch("put", "n"),
            expect("n", "i ? pe : next % 2"),
            modules=[module],
            pes="k",
            vars={"k": 3, "next": "(pe + 1) % npes"},
            buffers={"n": buffer("i32", "pe + 1", init="pe")},
        )
        self.assertEqual(self.passes(content)["elements_verified"], 6)
        self.assertEqual(self.passes(content, "--pes", "4")["elements_verified"], 10)

    def test_pes_that_cannot_wait_need_no_queues_of_their_own(self):
        fills = [{"fill": name, "with": "pe", "stream": name} for name in "xyz"]
        self.passes(job(*fills, {"barrier": "all"}, expect("z", "pe"), pes=16))

    def test_a_check_on_one_pe(self):
        self.assertEqual(
            self.passes(job(launch("add", "n", "pe"), expect("n", 2, **{"if": "pe == 2"}), pes=3))["elements_verified"],
            1,
        )

    def test_mistakes(self):
        relay = launch("wait_signal", "s", 0, sync_domain="remote")
        signal = {"s": buffer("u64", 1, init=0, symmetric=True)}
        self.fails(job(relay, modules=["builtin:put_signal"], buffers=signal), "attribute", "sync_domain")
        self.fails(job(pes=33), "value-range", "32")
        self.fails(job(pes="npes"), "expr-syntax", "npes")
        self.fails(job(pes=2, buffers={"s": buffer(shape="pe + 1", symmetric=True)}), "buffer-size", "PE 1")
        self.fails(job({"repeat": "pe + 1", "steps": [{"barrier": "all"}]}, pes=2), "key-value", "all PEs")
        self.fails(job({"save": "x", "to": "x.npy"}, pes=2), "key-value", "{pe}")


if __name__ == "__main__":
    command.main()
