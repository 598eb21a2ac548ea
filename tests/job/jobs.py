"""Short ways to write the jobs of these tests."""

import command

KERNELS = str(command.SOURCE / "tests" / "job" / "kernels.cu")


def buffer(element="f32", shape=256, **keys):
    return {"type": element, "shape": shape, **keys}


def launch(kernel, *args, **keys):
    size = {} if "grid" in keys or "threads" in keys else {"grid": 1, "block": 1}
    return {"launch": kernel, **size, "args": list(args), **keys}


def expect(name, equals, **keys):
    return {"expect": name, "equals": equals, **keys}


def job(*steps, **keys):
    """With the buffers x, y, z and n unless others are given, and the kernels if a step launches one."""
    buffers = {"x": buffer(init="i"), "y": buffer(), "z": buffer(), "n": buffer("i32", 1, init=0)}
    modules = [KERNELS] if "'launch'" in str(steps) else []
    return {"modules": modules, "buffers": buffers, "steps": list(steps), **keys}


class JobTest(command.CommandTest):
    def passes(self, content, *words):
        report = self.run_job(content, "--json", *words).job
        self.assertGreater(report["elements_verified"], 0)
        return report

    def fails(self, content, rule, *parts, code=2, words=()):
        """Asserts that the job has exactly one error, and returns it."""
        result = self.run_job(content, "--json", *words, code=code)
        self.assertEqual(result.rules, [rule], result)
        (problem,) = (each for each in result.job["problems"] if each["severity"] == "error")
        for part in parts:
            self.assertIn(part, problem["message"])
        return problem
