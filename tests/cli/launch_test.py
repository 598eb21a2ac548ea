"""launch: the job that its words come to, and running that."""

import json
import shlex
import struct

import command
from command import DEVICE
from fixtures import KERNELS


class Launch(command.CommandTest):
    def launch(self, line, **options):
        return self.culaunch("launch", KERNELS, *shlex.split(line), *DEVICE, **options)

    def job_of(self, line):
        return json.loads(self.launch(f"k --grid 1 --print-job {line}").out)

    def test_the_example_in_the_help_passes(self):
        example = self.culaunch("help", "launch").out.split("\n  culaunch ")[1].split("\n\n")[0]
        self.assertIn("1000 elements verified", self.culaunch(*shlex.split(example.replace("\\\n", "")), *DEVICE).out)

    def test_print_expect_and_save(self):
        line = "scale --threads 6 x:f32:2,3=i y:f32:2,3 -1.5 6 --print y --save y=y.bin --expect 'y=-1.5*x[i]'"
        self.assertRegex(self.launch(line).out, r"\[1, 0\] +-4.5 +-6(\.0)? +-7.5\nsaved y to .*y.bin\npassed")
        self.assertEqual(struct.unpack("6f", (self.folder / "y.bin").read_bytes())[5], -7.5)
        again = "scale --threads 6 x:f32=@y.bin y:f32:6 2 6 --expect y=0,-3,-6,-9,-12,-15.5"
        self.launch(again, code=1)
        self.launch(again + " --atol 0.5")

    def test_the_printed_job_does_the_same(self):
        line = "spread --grid 1 --block n --set n=4 o:i32:n 1,2,3,n true --print o:1,3"
        printed = self.launch(line + " --print-job").out
        for result in (self.launch(line + " --json"), self.culaunch("run", "-", "--json", *DEVICE, stdin=printed)):
            self.assertEqual(result.job["steps"][-1]["values"], [-2, -3])

    def test_source_from_standard_input_with_a_define(self):
        code = '__global__ void put(int *o) { *o = VALUE + sizeof "\\\\"; }'
        words = ["launch", "-", "put", "-DVALUE=40", "--threads=1", "--block=1", "o:i32:1", "--expect", "o=42"]
        self.culaunch(*words, *DEVICE, stdin=code)

    def test_a_type_is_known_by_all_of_its_names(self):
        job = self.job_of("--set t=Float32 x:short:4=random")
        self.assertEqual((job["vars"], job["buffers"]["x"]["init"]), ({"t": {"text": "Float32"}}, {"random": [0, 100]}))

    def test_arguments(self):
        forms = {
            "18446744073709551615": 2**64 - 1,
            "-2.5e3": -2500.0,
            "0x10": "0x10",
            "-inf": "-inf",
            ".5": ".5",
            "y+16": "y+16",
            "t?u:v": "t?u:v",
            "n==1": "n==1",
            "min(1,2),3": ["min(1,2)", 3],
            "null": None,
            "u32:7": {"u32": 7},
            "f32:t?u:v": {"f32": "t?u:v"},
            "ptr:y": {"ptr": "y"},
            '{"struct": [1, 2]}': {"struct": [1, 2]},
            'a"b': 'a"b',
        }
        self.assertEqual(self.job_of(shlex.join(forms))["steps"][0]["args"], list(forms.values()))

    def test_buffers(self):
        forms = {
            "a:f32:n": {"type": "f32", "shape": "n"},
            "b:half:2,cdiv(n,4)=i==3?1:0": {"type": "half", "shape": [2, "cdiv(n,4)"], "init": "i==3?1:0"},
            "c:i32=1,2,3": {"type": "i32", "shape": 3, "init": [1, 2, 3]},
            "d=@a=b:c.npy": {"init": {"file": "a=b:c.npy"}},
            "e:u8:4=random": {"type": "u8", "shape": 4, "init": {"random": [0, 100]}},
            "f:{t}:4=random:-1,1": {"type": "{t}", "shape": 4, "init": {"random": [-1, 1]}},
        }
        made = self.job_of(shlex.join(forms) + " --buffer g:f64:1 --set t=f16 --set n=1 --set n=8")
        self.assertEqual(
            made["buffers"], {"g": {"type": "f64", "shape": 1}, **dict(zip("abcdef", forms.values(), strict=True))}
        )
        self.assertEqual(made["steps"][0]["args"], list("abcdef"))
        self.assertEqual(made["vars"], {"t": {"text": "f16"}, "n": 8})

    def test_mistakes(self):
        mistakes = {
            "scale": "--threads",
            "scale --grid 1 --threads 1": "--threads",
            "scale --grid 1 x:f32": "x:f32:1024",
            "scale --grid 1 n=5": "--set",
            "scale --grid 1 --atol 1": "no --expect",
            "scale --grid 1 x:f64:4 x 1 1": "[arg-type]",
        }
        for line, wanted in mistakes.items():
            self.assertIn(wanted, self.launch(line, code=2).err)


command.main()
