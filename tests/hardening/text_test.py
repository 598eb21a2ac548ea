"""Names and paths that look like markup, code or options stay text wherever they go."""

import json
import re
from xml.etree import ElementTree

import command
from command import DEVICE

AWKWARD = [
    "a\"b'c\\",
    "%s%n%1$s",
    "</testsuite><!--&amp;]]>",
    '"; #error "no',
    "two\nlines\r#error",
    "\x1b[2J\x07\x7f\x9b\u202e",
    "=cmd|x,+1;@y",
    "--help",
    "$(touch made)`touch made`",
    "\uffff\u2028é😀",
]
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
KERNEL = '#include "number.h"\n__global__ void k(int *x) { *x = NUMBER; }\n'
PTX = [".version 7.0", ".target sm_80", ".address_size 64", ".visible .entry k(.param .u64 x) { ret; }"]
ALL = " ".join(AWKWARD)
FILE_NAME = "-" + ALL.replace("/", "")


class Reports(command.CommandTest):
    def reported(self, job, code):
        """Runs the job, checks the terminal and JUnit, and returns the report from JSON."""
        result = self.run_job(job, "--verbose", "--junit", "out.xml", code=code)
        self.assertNotRegex(result.text, UNSAFE)
        self.assertNotRegex(result.text, "(?m)^lines", "a name started a line of its own")
        self.assertIn("%s%n%1$s", result.text)
        (suite,) = ElementTree.parse(self.folder / "out.xml").getroot()
        self.assertIn("</testsuite><!--&amp;]]>", str([(each.attrib, each.text) for each in suite.iter()]))
        return self.run_job(job, "--json", code=code).job

    def test_results(self):
        steps = [{"launch": "k", "module": ALL, "grid": 1, "args": [None], "stream": ALL, "id": ALL}]
        for name in AWKWARD:
            path = name.replace("/", "")
            steps += [{"print": name}, {"save": name, "to": path}, {"expect": name, "equals": 2, "id": name}]
        buffers = {name: {"type": "u8", "shape": 1, "init": 1} for name in AWKWARD}
        job = {"name": ALL, "modules": [{"name": ALL, "code": PTX}], "buffers": buffers, "steps": steps}
        report = self.reported(job, 1)
        self.assertEqual(report["name"], ALL)
        for name in AWKWARD:
            self.assertIn(json.dumps(name), json.dumps({**report, "name": ""}))
            self.assertEqual((self.folder / name.replace("/", "")).read_bytes(), b"\1")

    def test_problems(self):
        buffer = {"type": "u8", "shape": 1}
        jobs = {
            "key": {ALL: 1, "steps": []},
            "type": {"buffers": {"x": {**buffer, "type": ALL}}, "steps": []},
            "expression": {"vars": {ALL: ALL}, "steps": []},
            "data": {"buffers": {"x": {**buffer, "init": {"file": ALL}}}, "steps": []},
            "module": {"modules": [ALL], "steps": []},
            "kernel": {"modules": [{"code": PTX}], "steps": [{"launch": ALL, "grid": 1}]},
            "buffer": {"steps": [{"print": ALL}]},
            "after": {"steps": [{"barrier": "all", "after": [ALL]}]},
        }
        for place, job in jobs.items():
            with self.subTest(place):
                messages = [each["message"] for each in self.reported({**job, "name": ALL}, 2)["problems"]]
                self.assertIn("%s%n%1$s", messages[0])


class Sources(command.CommandTest):
    """The source, its folder, a header's folder and the job all have the name."""

    def setUp(self):
        super().setUp()
        self.source = f"{FILE_NAME}/{FILE_NAME}.cu"
        self.write(self.source, KERNEL)
        self.write(f"{FILE_NAME}/{FILE_NAME}/number.h", "#define NUMBER (sizeof TEXT)\n")

    def passes(self, compiler):
        text = "\"; #error %s%n $(touch made) `touch made`, /* // */ '"
        keys = {"include": [FILE_NAME], "defines": {"TEXT": json.dumps(text)}, "compiler": compiler}
        buffers = {"x": {"type": "i32", "shape": 1}}
        steps = [{"launch": "k", "grid": 1, "args": ["x"]}, {"expect": "x", "equals": len(text) + 1}]
        code = {"code": "#include <number.h>\n__global__ void other() {}"}
        modules = [{"file": FILE_NAME + ".cu", **keys}, *([{**code, **keys}] if compiler == "nvrtc" else [])]
        job = f"{FILE_NAME}/{FILE_NAME}.json"
        self.write(job, {"modules": modules, "buffers": buffers, "steps": steps})
        result = self.culaunch("run", *DEVICE, "--no-cache", "--json", "--", job, code=None)
        if result.rules == ["no-compiler"]:
            self.skipTest(f"there is no {compiler}")
        self.assertEqual((result.code, result.job["elements_verified"]), (0, 1), result)
        self.assertEqual(list(self.folder.rglob("made")), [])

    def test_nvrtc(self):
        self.passes("nvrtc")

    def test_nvcc(self):
        self.passes("nvcc")

    def test_a_compile_error(self):
        result = self.culaunch("inspect", "--arch", "sm_80", "--no-cache", "--", self.source, code=3)
        self.assertNotRegex(result.text, UNSAFE)
        self.assertIn("number.h", result.err)

    def test_written_jobs(self):
        name = FILE_NAME + "{1}.ptx"
        self.write(name, "\n".join(PTX))
        started = self.culaunch("init", "--", name).out
        printed = self.culaunch("launch", "--print-job", "--grid", "1", "--", name, "k", "null").out
        for job in (started, printed):
            self.assertNotRegex(job, UNSAFE)
            self.run_job(job)


if __name__ == "__main__":
    command.main()
