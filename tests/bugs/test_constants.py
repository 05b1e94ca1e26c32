import pytest

from harness.bugs.constants import named_constants, with_constants
from harness.bugs.parser import parse
from harness.errors import InputError

TEXT = """data { k = 3; }
model {
  tight.ness <- (2 * # doubled
     25000) # tight.ness <- 1
  tau <- pow(0.5, -2)e5 <- tau * 2
  log(l) <- 1  v[1] <- 1  bad <- 1 / 0
  for (i in 1:1) { inner <- 1 }
  last <- -1}
"""


def test_only_plain_scalars_of_numbers_are_constants():
    assert named_constants(parse(TEXT)) == {"k": 3, "tight.ness": 50000, "tau": 4, "last": -1}


def test_new_values_leave_everything_else_in_place():
    values = {"k": 4, "tight.ness": 35000, "tau": -1e-9, "last": 0.1}
    text = with_constants(TEXT, values, "m.bug")
    assert named_constants(parse(text)) == values
    assert [s.line for s in parse(text).body] == [s.line for s in parse(TEXT).body]
    assert parse(text).body[2:-1] == parse(TEXT).body[2:-1]
    assert "# tight.ness <- 1" in text
    assert with_constants(TEXT, {}, "m.bug") == TEXT


@pytest.mark.parametrize(
    ("values", "message"),
    [({"inner": 1}, "m.bug: has no constant `inner`.*k, tight.ness, tau, last"), ({"k": float("nan")}, "finite")],
)
def test_refusals(values, message):
    with pytest.raises(InputError, match=message):
        with_constants(TEXT, values, "m.bug")
