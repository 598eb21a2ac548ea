"""Every example is clean under the checks, and the bundled protocols are so with other numbers of PEs too."""

import json

import command

EXAMPLES = sorted((command.SOURCE / "examples").glob("*.json"))


def is_bundled_protocol(path):
    job = json.loads(path.read_text())
    return job.get("pes", 0) > 2 and "builtin:" in json.dumps(job["modules"])


PROTOCOLS = list(filter(is_bundled_protocol, EXAMPLES))
OVERLAPS = [path for path in PROTOCOLS if "gemm" in path.stem]


class Checks(command.CommandTest):
    def assert_clean(self, path, *words):
        with self.subTest(path.name, words=words):
            report = self.culaunch("sanitize", path, "--strict", "--json", *words, cwd=path.parent).job
            self.assertGreater(report["elements_verified"], 0)
            self.assertGreater(report["schedules"], 0)

    def assert_clean_with_other_pes(self, paths):
        self.assertGreater(len(PROTOCOLS), 10)
        self.assertGreater(len(paths), 3)
        for path in paths:
            for pes in "238":
                self.assert_clean(path, "--pes", pes, "--seed", pes)


class Examples(Checks):
    def test_as_written(self):
        self.assertGreater(len(EXAMPLES), 20)
        for path in EXAMPLES:
            self.assert_clean(path, *(["--schedules", 1] if path in OVERLAPS else []))

    def test_other_numbers_of_pes(self):
        self.assert_clean_with_other_pes([path for path in PROTOCOLS if path not in OVERLAPS])


class Overlaps(Checks):
    """Whole tiles for every pair of PEs take minutes, so these are among the thorough tests."""

    def test_with_all_their_schedules(self):
        self.assertTrue(OVERLAPS)
        for path in OVERLAPS:
            self.assert_clean(path)

    def test_other_numbers_of_pes(self):
        self.assert_clean_with_other_pes(OVERLAPS)

    def test_tiles_that_are_put(self):
        """As written, this example stores its tiles straight into their owners' inboxes."""
        path = command.SOURCE / "examples" / "gemm_reduce_scatter_sm90.json"
        for pes in "2348":
            self.assert_clean(path, "--pes", pes, "--seed", pes, "--set", "movers=2")


command.main()
