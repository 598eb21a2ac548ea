"""What run says of a job, as text, JSON and JUnit."""

import json
import os
from xml.etree import ElementTree

import command
import fixtures
from command import DEVICE
from fixtures import FAILS, PASSES, job, scale_job


class Run(command.CommandTest):
    def test_a_pass_counts_what_was_verified(self):
        result = self.run_job(PASSES)
        self.assertRegex(result.out, r"^passed job.json: 32 elements verified \(.*sm_\d+.*\)\n$")
        self.assertEqual(result.err, "")
        self.assertEqual("simulated" in result.out, not command.ON_GPU)

    def test_a_job_with_no_expectation_does_not_claim_one(self):
        self.assertIn("no expectations", self.run_job(job()).out)

    def test_every_verdict_has_its_exit_code_and_a_document(self):
        verdicts = [
            (PASSES, "passed", []),
            (FAILS, "failed", []),
            (fixtures.INVALID, "invalid", ["arg-count"]),
            (fixtures.BROKEN, "build-failed", ["compile"]),
            (fixtures.FAULTS, "faulted", ["kernel-fault"]),
            (fixtures.HANGS, "timed-out", ["deadline"]),
            (fixtures.TOO_LARGE, "unavailable", ["device-memory"]),
        ]
        for code, (given, verdict, rules) in enumerate(verdicts):
            with self.subTest(verdict):
                result = self.run_job(given, "--json", code=code)
                self.assertEqual(result.rules, rules, result)
                for report in (result.document, result.job):
                    self.assertEqual((report["verdict"], report["exit_code"]), (verdict, code))
                self.assertEqual(result.job["device"]["simulated"], not command.ON_GPU)

    def test_errors_have_a_place_and_a_rule(self):
        result = self.run_job('{\n  "steps": [],\n  "varz": {}\n}', code=2)
        self.assertRegex(result.err, r"^job.json:3:3: error: .*varz.* \[key-unknown\]\n")

    def test_errors_of_parsing_and_of_planning_come_together(self):
        result = self.run_job(fixtures.DOUBLY_INVALID, "--json", code=2)
        self.assertCountEqual(result.rules, ["key-unknown", "arg-count"])

    def test_a_mismatch_gives_the_first_and_the_worst(self):
        out = self.run_job(FAILS, code=1).out
        self.assertRegex(out, r"job.json:\d+:\d+: failed: y differs in 31 of 32 elements\n")
        self.assertRegex(out, r"first at index 1 = \[0, 1\]: got 2(\.0)?, wanted 3(\.0)?\n")
        self.assertRegex(out, r"worst at index 31 = \[3, 7\]: got 62(\.0)?, wanted 93(\.0)?\n")

    def test_elements_that_were_never_written(self):
        self.assertIn("12 of them never written", self.run_job(scale_job(written=20), code=1).out)
        steps = self.run_job(scale_job(written=20), "--json", code=1).job["steps"]
        (expect,) = [step for step in steps if step["step"] == "expect"]
        self.assertEqual((expect["mismatches"], expect["never_written"]), (12, 12))
        self.assertEqual((expect["first"]["coordinates"], expect["first"]["want"]), ([2, 4], 40))

    def test_print_keeps_every_digit(self):
        largest = 2**64 - 1
        launch = {"launch": "store", "grid": 1, "block": 1, "args": ["o", largest]}
        given = job(launch, {"print": "o"}, buffers={"o": {"type": "u64", "shape": 1}})
        self.assertIn(f"[0]  {largest}\n", self.run_job(given).out)
        self.assertEqual(self.run_job(given, "--json").job["steps"][-1]["values"], [largest])

    def test_verbose_lists_launches(self):
        self.assertRegex(self.run_job(PASSES, "-v").out, r"launch: scale: grid 1, block 256(.*\n)+.*ok: y: 32 elem")

    def test_set_may_be_repeated(self):
        self.run_job(scale_job("i < 16 ? 3 * i : 0"), "--set", "by=3", code=1)
        given = scale_job("3 * i", written="n + 16")
        self.run_job(given, "--set", "by=3", "--set=n=16", "--no-guards", "--no-graphs", "--no-cache")

    def test_options_reach_the_job(self):
        self.assertEqual(self.run_job(fixtures.STALLS, "--timeout", 100, "--json", code=5).rules, ["deadline"])
        report = self.run_job(PASSES, "--pes", 2, "--driver-version", "11.4", "--json").job
        self.assertEqual(
            (report["pes"], report["elements_verified"], report["device"]["driver_version"]), (2, 64, "11.4")
        )

    def test_a_list_of_devices(self):
        self.write("job.json", PASSES)
        self.assertIn("2 PEs", self.culaunch("run", "job.json", "--device", "sim0,sim1", "--pes", 2).out)
        missing = self.culaunch("run", "job.json", "--device", "sim0,sim7", "--pes", 2, "--json", code=6)
        self.assertEqual(missing.rules, ["no-device"])

    def test_standard_input(self):
        text = json.dumps(PASSES)
        self.assertIn("passed <stdin>", self.culaunch("run", "-", *DEVICE, stdin=text.encode("utf-16")).out)
        self.assertRegex(self.culaunch("run", "-", *DEVICE, code=2).err, r"^<stdin>.*error")

    def test_printf_comes_before_the_result_and_stays_out_of_json(self):
        given = job({"launch": "greet", "grid": 1, "block": 1})
        self.assertRegex(self.run_job(given).out, r'^a kernel says "hello" {\npassed')
        for jobs in ([], ["job.json"]):
            result = self.run_job(given, *jobs, "--json")
            self.assertEqual(result.document["verdict"], "passed")
            self.assertEqual(result.err.count("hello"), 1 + len(jobs))

    def test_junit(self):
        for name, given in {"a": PASSES, "b": FAILS, "c": fixtures.INVALID}.items():
            self.write(f"{name}.json", given)
        self.write("out.xml", "old")
        self.culaunch("run", "a.json", "b.json", "c.json", "--junit", "out.xml", *DEVICE, code=2)
        suites = ElementTree.parse(self.folder / "out.xml").getroot()
        counts = [[suite.get(key) for key in ("name", "tests", "failures", "errors")] for suite in suites]
        self.assertEqual(counts, [["a.json", "2", "0", "0"], ["b.json", "2", "1", "0"], ["c.json", "1", "0", "1"]])
        self.assertIn("31 of 32", suites.find(".//failure").get("message"))
        self.assertIn("[arg-count]", suites.find(".//error").text)
        self.assertCountEqual(os.listdir(self.folder), ["a.json", "b.json", "c.json", "out.xml"])

    def test_junit_that_cannot_be_written(self):
        self.assertEqual(self.run_job(PASSES, "--junit", "absent/out.xml", "--json", code=2).rules, ["file-write"])
        self.assertIn("would replace", self.run_job(PASSES, "--junit", "./job.json", code=2).err)

    def test_hostile_names_stay_text(self):
        name = os.fsdecode(b'a\x1b[31m\n"<&\\\xff\xc2\x9b.json')
        self.write(name, {**FAILS, "name": "]]>\x07\u202e"})
        out = self.culaunch("run", name, "--junit", "out.xml", *DEVICE, code=1).out
        self.assertIn('failed a\\x1b[31m\\n"<&\\\\xff\\u009b.json "]]>\\x07\\u202e"', out)
        self.assertEqual(ElementTree.parse(self.folder / "out.xml").getroot()[0].get("name"), "]]>\\x07\\u202e")
        report = self.culaunch("run", name, "--json", *DEVICE, code=1).job
        self.assertEqual((report["path"], report["name"]), ('a\x1b[31m\n"<&\\\ufffd\x9b.json', "]]>\x07\u202e"))
        for words in (["inspect", name + ".cu"], [name], ["run", "--" + name]):
            self.assertNotIn("\x1b", self.culaunch(*words, code=2).err)

    def test_info_shows_the_path_of_each_feature(self):
        def paths(*words):
            (device,) = self.culaunch("info", "--json", *DEVICE, *words).document["devices"]
            return {feature["name"]: feature["path"] for feature in device["features"]}

        self.assertEqual(paths()["cooperative"], "cuLaunchKernelEx")
        old = paths("--driver-version", "11.4")
        self.assertEqual((old["cooperative"], old["cluster"]), ("cuLaunchCooperativeKernel", None))
        out = self.culaunch("info", *DEVICE, "--driver-version", "11.4").out
        self.assertRegex(out, r"held to 11.4\nnvrtc +\d+\.\d+ at /(.*\n)+ +cluster +refused: needs driver 11.8")

    def test_info_spells_versions_and_architectures_as_a_report_does(self):
        (device,) = self.culaunch("info", "--json", *DEVICE).document["devices"]
        needs = {each["name"]: (each["needs_driver_version"], each["needs_arch"]) for each in device["features"]}
        self.assertEqual((needs["cluster"], needs["priority"]), (("11.8", "sm_90"), ("11.8", None)))


command.main()
