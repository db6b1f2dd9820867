"""The checks that need a real GPU. They need only Python 3.8 and one built binary:

    CUWHY=/path/to/cuwhy python3 tests/gpu/test_gpu.py

nvidia-smi and the frameworks of this Python are the witnesses. Nothing on the machine is changed.
"""

import json
import os
import subprocess
import sys
import unittest

CUWHY = os.environ.get("CUWHY", "build/cuwhy")
PLAIN = {name: value for name, value in os.environ.items() if not name.startswith("CUDA_DEVICE_ORDER")}


def cuwhy(*arguments, **variables):
    done = subprocess.run([CUWHY, *arguments, "--json"], env={**PLAIN, **variables}, capture_output=True, text=True)
    return json.loads(done.stdout)


def problems(report):
    return [finding["cause"] for finding in report["findings"] if finding["severity"] != "note"]


def smi(field):
    command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


class RealGpu(unittest.TestCase):
    def test_facts_equal_those_of_nvidia_smi(self):
        facts = cuwhy("probe")["facts"]
        gpus = {gpu["uuid"]: gpu for gpu in facts["gpus"] if "memory_mib" in gpu}
        self.assertEqual(facts["driver"]["version"], smi("driver_version")[0])
        self.assertEqual([gpus[uuid]["compute_capability"] for uuid in smi("uuid")], smi("compute_cap"))
        self.assertEqual([str(gpus[uuid]["memory_mib"]["total"]) for uuid in smi("uuid")], smi("memory.total"))

    def test_the_kernel_runs_and_nothing_is_blamed(self):
        report = cuwhy("probe")
        self.assertEqual(problems(report), [])
        self.assertEqual({trial["passed"] for trial in report["trials"]}, {True})

    def test_check_is_quiet_exactly_when_the_frameworks_compute(self):
        trials = [t for t in cuwhy("probe", "--framework", "--python", sys.executable)["trials"] if "framework" in t]
        if not trials:
            self.skipTest("this Python has no framework with CUDA")
        self.assertEqual(problems(cuwhy("--python", sys.executable)) == [], all(trial["passed"] for trial in trials))

    def test_the_device_list_is_read_as_the_driver_reads_it(self):
        uuid = smi("uuid")[0]
        counts = {"0": 1, uuid: 1, uuid[:12]: 1, "0,99,1": 1, " 0": 1, "0x": 1, "": 0, "-1": 0, "99": 0, '"0"': 0}
        for value, count in {**counts, "all": 0, "0,0": 0}.items():
            with self.subTest(value):
                report = cuwhy("probe", CUDA_VISIBLE_DEVICES=value)
                self.assertEqual(len(report["trials"]), count)
                self.assertEqual(problems(report), [] if count else ["gpu-hidden"])

    def test_an_unknown_order_is_named(self):
        self.assertEqual(problems(cuwhy("probe", CUDA_DEVICE_ORDER="BY_COLOUR")), ["gpu-hidden"])


if __name__ == "__main__":
    unittest.main(verbosity=2)
