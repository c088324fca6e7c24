import re

import pytest

import herdsim
from herdsim.errors import InputError
from herdsim.runs.catalogue import resolve


def changed(model, hour, **keys):
    """A model at its end, with keys that were set at an hour."""
    model.advance(hour)
    model.set_parameters(**keys)
    model.run()
    return model


def usable_part(model):
    return resolve(model.analysis)().usable_part(model.result(), model.settings)


def answer(model):
    progress = []
    html = resolve(model.analysis)().explain(progress.append, *usable_part(model), 1, "m")
    return html, progress


def test_a_fit_takes_the_latest_fixes_since_the_last_change():
    def part(hour, **keys):
        return usable_part(
            changed(herdsim.HerdModel(rng=1, followers=9, duration=300), hour, **keys)
        )[0]

    assert part(251, miss_chance=1e-9).tracks.groupby("id")["time"].min().tolist() == [200] * 6
    later = part(251, alpha=2)
    assert (later.tracks["time"].min(), later.scenario.alpha) == (252, 2)
    with pytest.raises(InputError, match="there are 4 since the herd last changed"):
        part(291, alpha=2)


def test_a_herds_estimates_stand_beside_the_truth(monkeypatch):
    monkeypatch.setattr("herdsim.fitting.explanation.MINUTES", 60)  # However busy the machine is.
    html, progress = answer(changed(herdsim.HerdModel(rng=1, duration=20, fix_interval=0.5), 0))
    rows = re.findall(r"<samp>(\w+)</samp></td>\s*<td>(.*?)</td>\s*<td>(.*?)</td>", html)
    table = {key: (float(true), float(estimate)) for key, true, estimate in rows}
    assert set(table) == {"alpha", "rho", "sigma", "sigma_bm", "lambda12", "lambda21"}
    for key, true in [("alpha", 1.2), ("rho", 5), ("sigma", 0.7)]:
        assert table[key] == (true, pytest.approx(true, rel=0.3))
    fitted, centroid = map(float, re.findall(r"([\d.]+) m\b", html.partition("placed")[2]))
    assert fitted < centroid
    assert progress and "did not converge" not in html


def test_a_colonys_rule_is_tested_on_the_events_since_it_changed():
    model = herdsim.ColonyModel(rng=1, nights=8, hanging_nights=0, lead_rate=0.3, rule="M1")
    html, _ = answer(changed(model, 48, rule="M4"))
    run = model.result()
    later = (run.true_events["Leader_TS"] >= "2024-06-03 12:00").sum()
    assert 0 < later < len(run.true_events)
    assert f"There were {later} true events" in html
    assert re.findall(r"<b>(M\d)</b>(?:(?!<tr>).)*the truth", html, re.S) == ["M4"]
    with pytest.raises(InputError, match="fewer than 5 leading events since"):
        answer(changed(model, 0, rule="M2"))
