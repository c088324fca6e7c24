import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from herdsim.errors import InputError
from herdsim.herd import HerdScenario, simulate_herd
from herdsim.runs.scenarios import built_in_scenarios, load_scenario

HERDS = [name for name, text in built_in_scenarios().items() if 'model = "herd"' in text]


def test_the_built_in_herd_is_table_one_and_the_python_default():
    herd = load_scenario("herd")
    assert herd.model_dump() == HerdScenario().model_dump()
    values = (herd.alpha, herd.rho, herd.sigma, herd.sigma_bm, herd.lambda12, herd.lambda21)
    assert values == (1.2, 5, 0.7, 2, 0.1, 0.4)


@pytest.mark.parametrize("name", HERDS)
def test_each_herd_scenario_runs_and_explains_its_keys(name):
    assert len(simulate_herd(load_scenario(name), seed=1).tracks) >= 250
    keys = re.findall(r"^(?!model)\w+ = .*", built_in_scenarios()[name], re.MULTILINE)
    assert [line for line in keys if " # " not in line] == []


def test_the_manual_lists_every_key_and_scenario():
    docs = Path(__file__).parents[2] / "docs"
    page = "".join(
        (docs / f"{name}.md").read_text("utf-8") for name in ("scenarios", "interacting")
    )
    assert [key for key in [*HerdScenario.model_fields, *HERDS] if f"`{key}`" not in page] == []


def test_overrides_as_people_type_them():
    texts = ["alpha = 2", "rho=.5", "start=first_fix", "synchronised=False", "followers=2"]
    texts += ["ids=[7, 8]", "animals.8.sigma=3", "effects.lambda12_day_cos=-1e-1"]
    herd = load_scenario("Herd", texts)
    assert (herd.alpha, herd.rho, herd.start, herd.synchronised) == (2, 0.5, "first_fix", False)
    assert [own.sigma for own in herd.follower_parameters()] == [0.7, 3]
    assert herd.effects == {"lambda12_day_cos": -0.1}


def test_the_model_is_named_in_any_letter_case(tmp_path):
    (tmp_path / "mine.toml").write_text('model = "HERD"')
    assert load_scenario(tmp_path / "mine.toml").model == "herd"
    assert load_scenario(tmp_path / "mine.toml", ["model=Colony"]).model == "colony"


def test_a_dotted_key_keeps_the_rest_of_its_table():
    herd = load_scenario("varying-rates").replace(**{"animals.M3.alpha": 2})
    assert (herd.animals["M3"].alpha, herd.animals["M3"].sigma) == (2, 1.4)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("lamda12=1", "Did you mean 'lambda12'"),
        ("Alpha=1", "Did you mean 'alpha'"),
        ("animals.1.sigmabm=1", "animals.1: Unknown key 'sigmabm'. Did you mean 'sigma_bm'"),
        ("effects.lambda12_daycos=1", "Did you mean 'lambda12_day_cos'"),
        ("animals.9.alpha=1", "no follower has the id '9'"),
        ("model=heard", "Did you mean 'herd'"),
        ("alpha", "KEY=VALUE"),
        ("alpha.x=1", "not a table"),
        ("alpha=-1", "alpha should be greater"),
        ("alpha=1,5", "alpha should be a valid number"),
        ("alpha=nan", "alpha should be"),
        ("followers=true", "followers: true or false"),
        ("followers=2.5", "followers should be a valid integer"),
        ("rest_pace=0", "rest_pace should be greater than 0"),
        ("fix_jitter=3", "longer than fix_interval"),
        ("collared=6", "followers is 5"),
        ("ids=a,b", "square brackets"),
        ("ids=[1,2]", "followers is 5"),
        ("ids=[1,2,3,4,4]", "more than once"),
        ("ids=[1,2,3,4,'leader']", "cannot be a follower's id"),
        ("animals.1.x=1", "both x and y"),
        ("animals.1.fix_times=[2,1]", "must increase"),
        ("animals.1.fix_times=[200]", "past the duration"),
        ("animal_covariates.male=[1]", "has 1 values"),
        ("animal_covariates.day_cos=[1,1,1,1,1]", "is taken"),
        ("time_covariates.snow.times=[1]", "values is missing"),
        ("time_covariates.snow={times=[2,1],values=[0,1]}", "times must increase"),
        ("followers=1000000000", "200000"),
        ("fix_interval=1e-9", "positions, and the limit"),
        ("lambda21=1e9", "switches, and the limit"),
        ("rest_start=1e9", "switches, and the limit"),
        ("effects.lambda21_day_cos=50", "switches, and the limit"),
        ("effects.lambda21_day_cos=1e6", "multiply a rate by exp(1e+06)"),
    ],
)
def test_bad_settings_name_their_cause(setting, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_scenario("herd", [setting])


def test_too_many_alphas_are_refused():
    with pytest.raises(InputError, match="65 different alphas"):
        HerdScenario(followers=65, animals={str(n): {"alpha": n} for n in range(1, 66)})


@given(
    st.sampled_from(list(HerdScenario.model_fields)),
    st.recursive(
        st.floats() | st.integers() | st.booleans() | st.text(max_size=3),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=2), inner),
        max_leaves=4,
    ),
)
def test_any_value_is_taken_or_refused_clearly(key, value):
    try:
        scenario = load_scenario("herd", {key: value})
    except InputError as error:
        assert key in str(error)
    else:
        assert HerdScenario(**scenario.model_dump()).model_dump() == scenario.model_dump()


def test_a_file_as_notepad_saves_it_with_no_model_key(tmp_path):
    (tmp_path / "mine.toml").write_bytes("alpha = 2 # größer\r\n".encode("utf-8-sig"))
    assert load_scenario(tmp_path / "mine.toml").alpha == 2
    (tmp_path / "mine.toml").write_text("bats = 9")
    assert load_scenario(tmp_path / "mine.toml").model == "colony"


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "no keys"), (b"alpha = 1,5", "line 1"), ("alpha = 1".encode("utf-16"), "UTF-8")],
)
def test_unreadable_files(tmp_path, content, message):
    (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_scenario(tmp_path / "mine.toml")


def test_an_unknown_name_suggests_a_built_in():
    with pytest.raises(InputError, match="Did you mean 'home-range'"):
        load_scenario("home_range")
