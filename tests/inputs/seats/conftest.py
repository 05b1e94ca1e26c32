import pytest

from harness.inputs import prepare
from harness.study import load

# Another election altogether: three parties and three voter groups.
FILES = {
    "polls.csv": """\
poll,pollster,date,group,red,blue,gold
1,Acme,2030-05-01,Young,50,30,20
1,Acme,2030-05-01,Middle,80,100,21
1,Acme,2030-05-01,Old,40,150,10
2,Brio,2030-05-03,Young,70,30,31
2,Brio,2030-05-03,Middle,90,90,20
2,Brio,2030-05-03,Old,50,140,11
""",
    "seats.csv": """\
name,nation,red,blue,gold,young,old,holder,result
Ash,North,5000,3000,2000,0.5,0.2,red,red
Birch,North,2000,7000,1000,0.1,0.6,blue,blue
Cedar,South,3980,4020,0,0.3,0.3,blue,red
Damson,South,1000,4000,5000,0.2,0.4,gold,blue
""",
    "history.csv": "year,red,blue,gold\n2026,300,600,100\n2022,600,300,100\n",
    "study.toml": """\
kind = "seats"
model = "uk_shares"
monitor = ["share"]
recipe = { polls = "polls.csv", seats = "seats.csv", history = "history.csv" }
""",
}


@pytest.fixture
def small_study(tmp_path):
    """Loads the small election, with settings changed and `edits` of {file: (old, new)} made."""

    def make(edits=None, **settings):
        for name, text in FILES.items():
            old, new = (edits or {}).get(name, ("", ""))
            assert old in text
            (tmp_path / name).write_text(text.replace(old, new), encoding="utf-8")
        return load(tmp_path / "study.toml", **settings)

    return make


@pytest.fixture
def small(small_study):
    return lambda edits=None, **settings: prepare(small_study(edits, **settings))
