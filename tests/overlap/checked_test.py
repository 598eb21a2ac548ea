"""The largest of the jobs that the other tests here run, under the simulator's checks."""

import collectives_test
import command
import forms_sm90_test
from forms_test import Jobs


class Checked(Jobs):
    def test_every_kind_of_edge_on_hopper(self):
        self.check_all(forms_sm90_test.shapes())

    def test_sums_in_passes(self):
        self.check_all(collectives_test.passes())


command.main()
